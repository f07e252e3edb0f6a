"""Counting a text's tokens and noting its style, to warn when two texts were not tokenized alike."""

from __future__ import annotations

from dataclasses import dataclass
from operator import add

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.jit import kernel, load_word

_ALONE, _ATTACHED, _CAPITAL, _SUBWORD, _WORD = 1, 2, 4, 8, 16
# What a token's first byte, its last one and the one before that allow it to be.
_BY_FIRST = np.array([_WORD * (byte != 10) | _CAPITAL * (65 <= byte <= 90) for byte in range(256)], np.uint8)
_BY_LAST = np.array([(_ALONE | _ATTACHED) * (byte in b",.") for byte in range(256)], np.uint8)
_BY_BEFORE = np.array([_ATTACHED * (97 <= byte <= 122) for byte in range(256)], np.uint8)


@dataclass
class Census:
    tokens: int = 0
    documents: int = 0
    words: int = 0
    """Tokens that are not line ends."""
    marks_alone: int = 0
    """Commas and full stops that are tokens by themselves."""
    marks_attached: int = 0
    """Tokens that end in a lower-case letter and then a comma or full stop."""
    capitals: int = 0
    subwords: int = 0
    """Tokens that start with a subword tokenizer's mark."""

    @classmethod
    def of(cls, flags: NDArray[np.uint8], documents: int = 0) -> Census:
        """The census of tokens with these `style_flags`."""
        styles = (int(np.count_nonzero(flags & flag)) for flag in (_WORD, _ALONE, _ATTACHED, _CAPITAL, _SUBWORD))
        return cls(len(flags), documents, *styles)

    def times(self, factor: float) -> Census:
        return Census(*(round(count * factor) for count in vars(self).values()))

    def __add__(self, other: Census) -> Census:
        return Census(*map(add, vars(self).values(), vars(other).values()))


def mismatch(corpus: Census, text: Census, name: str) -> str | None:
    """A warning if `text` looks tokenized differently from the corpus, which would hide copying."""
    sides = {"the corpus": corpus, name: text}
    for (first, one), (second, other) in (sides.items(), reversed(sides.items())):
        if one.marks_alone > 4 * one.marks_attached and other.marks_attached > 4 * other.marks_alone:
            cause = f'{first} has punctuation as separate tokens ("word ,") and {second} has it attached ("word,")'
            remedy = "Tokenize both alike, or use --tokenizer standard."
        elif one.subwords > one.tokens / 10 and other.subwords * 1000 < other.tokens:
            cause, remedy = f"{first} is in subword tokens and {second} is not", "Use --tokenizer hf:NAME on raw text."
        elif one.capitals > one.tokens / 20 and other.capitals * 500 < other.tokens - 200:
            cause, remedy = f"{first} has capital letters and {second} is in lower case", "Use --casefold."
        else:
            continue
        return f"Tokenization mismatch: {cause}, so copying will be missed and novelty overstated. {remedy}"
    return None


@kernel
def style_flags(data: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32]) -> NDArray[np.uint8]:
    """A byte per token, with a bit for each thing that a census counts."""
    flags = np.empty(len(starts), np.uint8)
    for token in range(len(starts)):
        start, end = int(starts[token]), int(ends[token])
        head = load_word(data, start)
        first, size = head & np.uint64(0xFF), end - start
        last, before = data[np.uint64(max(end - 1, 0))], data[np.uint64(max(end - 2, 0))]
        own = _BY_FIRST[first] | _BY_LAST[last] & (_ALONE * (size == 1) | _BY_BEFORE[before] * (size > 1))
        two, three = head & np.uint64(0xFFFF), head & np.uint64(0xFFFFFF)
        subword = (two == 0xA0C4) | (two == 0xA1C4)  # byte-level BPE's Ġ, also in folded case
        subword |= three == 0x8196E2  # SentencePiece's ▁
        subword |= (two == 0x2323) & (three >> np.uint64(16) >= ord("a")) & (size > 2)  # WordPiece's ##
        flags[token] = own | _SUBWORD * subword
    return flags
