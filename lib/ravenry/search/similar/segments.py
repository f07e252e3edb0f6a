"""Cutting text into passages: its paragraphs, of which the long ones are cut again, mostly between sentences.

No cut depends on text that is over 170 words away, so a piece of a document is cut as the whole is.
"""

from __future__ import annotations

import re
import zlib

import numpy as np

from ravenry.corpus.tokens import Longs
from ravenry.corpus.weights import WHOLE_WORD
from ravenry.corpus.written import Written
from ravenry.runtime.jit import kernel

_REACH = 55 * WHOLE_WORD
"""A paragraph of under twice this length stays whole."""
_LINE_BREAK = re.compile(r"\n(?![ \t]*[a-z\xe0-\xff\u0430-\u044f])|\n\s*\n")
"""A line that starts in lower case goes on with a wrapped paragraph."""
_SENTENCE_END = re.compile(r"[.!?][\"'\u201d\u2019)]*\s|[\u3002\uff01\uff1f]")


def tokens_after(pattern: re.Pattern[str], written: Written) -> Longs:
    """The tokens that come first after a match of the pattern."""
    return np.unique(np.searchsorted(written.starts, [found.start() + 1 for found in pattern.finditer(written.text)]))


def paragraph_bounds(written: Written) -> Longs:
    """The first token of each, and the end of the last."""
    return np.union1d(tokens_after(_LINE_BREAK, written), [0, len(written)]).astype(np.int64)


def sentence_bounds(written: Written) -> Longs:
    return np.union1d(tokens_after(_SENTENCE_END, written), paragraph_bounds(written)).astype(np.int64)


def segment_bounds(written: Written, sixths: Longs, paragraphs: Longs) -> Longs:
    """The same of the segments of these paragraphs, given how much of a word each token is."""
    reached = np.append(0, np.cumsum(sixths))
    if np.diff(reached[paragraphs]).max(initial=0) < 2 * _REACH:
        return paragraphs
    pairs = (written.text[start:end] for start, end in zip(np.append(0, written.starts), written.ends, strict=False))
    ranks = np.array([zlib.crc32(pair.encode(errors="replace")) for pair in pairs], np.int64)
    ranks[np.setdiff1d(tokens_after(_SENTENCE_END, written), [len(written)])] -= 1 << 32
    return np.union1d(paragraphs, _cuts(reached, paragraphs, ranks))


@kernel
def _cuts(reached: Longs, paragraphs: Longs, ranks: Longs) -> Longs:
    """The tokens of the lowest rank within their reach. Ranks are a fixed random order, sentences' starts first."""
    is_cut = np.zeros(len(ranks), np.bool_)
    for number in range(len(paragraphs) - 1):
        low = np.searchsorted(reached, reached[paragraphs[number]] + _REACH)
        high = np.searchsorted(reached, reached[paragraphs[number + 1]] - _REACH + 1)
        for token in range(low, high):
            if ranks[token] >= 0 and reached[high - 1] - reached[low] < _REACH:
                continue  # it is not so long that a sentence must be cut
            start = max(np.searchsorted(reached, reached[token] - _REACH), low)
            stop = min(np.searchsorted(reached, reached[token] + _REACH), high)
            is_cut[token] = start + ranks[start:stop].argmin() == token
    return np.flatnonzero(is_cut)
