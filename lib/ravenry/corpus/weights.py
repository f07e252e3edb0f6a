"""How much of a word a token is, for rules that count words. Scripts without spaces have a token per character."""

import re

import numpy as np
import pyarrow as pa

from ravenry.corpus.tokens import Longs

WHOLE_WORD, HALF_WORD, THIRD_WORD = 6, 3, 2
"""Weights are in sixths of a word."""
_HAN_OR_KANA = re.compile("[\u3005-\u30ff\u31f0-\u9fff\uf900-\ufaff\U00020000-\U000323af]\\W*")
_THAI_LAO_MYANMAR_OR_KHMER = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]\\W*")


def script_sixths(words: pa.Array) -> Longs:
    """A character of Chinese or Japanese is half a word, and one of Thai, Lao, Khmer or Myanmar a third."""
    return np.array([WHOLE_WORD if word.isascii() else _sixths(word) for word in words.to_pylist()], np.int64)


def _sixths(word: str) -> int:
    if _HAN_OR_KANA.fullmatch(word):
        return HALF_WORD
    return THIRD_WORD if _THAI_LAO_MYANMAR_OR_KHMER.fullmatch(word) else WHOLE_WORD
