"""Counting a text's tokens and noting its style, to warn when two texts were not tokenized alike."""

from __future__ import annotations

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.jit import kernel

_ALONE, _ATTACHED, _CAPITAL, _SUBWORD, _WORD = 1, 2, 4, 8, 16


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

    def __add__(self, other: Census) -> Census:
        return Census(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def mismatch(corpus: Census, text: Census, name: str) -> str | None:
    """A warning if `text` looks tokenized differently from the corpus, which would hide copying."""
    sides = {"the corpus": corpus, name: text}
    for (first, one), (second, other) in (sides.items(), reversed(sides.items())):
        if one.marks_alone > 4 * one.marks_attached and other.marks_attached > 4 * other.marks_alone:
            cause = f'{first} has punctuation as separate tokens ("word ,") and {second} has it attached ("word,")'
            remedy = "Tokenize both alike, or use --tokenizer word."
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
        start, size = np.uint64(starts[token]), ends[token] - starts[token]
        first, second, third = data[start], data[start + np.uint64(1)], data[start + np.uint64(2)]
        last, before = data[np.uint64(max(ends[token] - 1, 0))], data[np.uint64(max(ends[token] - 2, 0))]
        mark = (last == ord(",")) | (last == ord("."))
        subword = (
            ((first == 0xC4) & (second == 0xA0))  # byte-level BPE's Ġ
            | ((first == 0xE2) & (second == 0x96) & (third == 0x81))  # SentencePiece's ▁
            | ((first == ord("#")) & (second == ord("#")) & (third >= ord("a")) & (size > 2))  # WordPiece's ##
        )
        flags[token] = (
            _ALONE * (mark & (size == 1))
            + _ATTACHED * (mark & (size > 1) & (before >= ord("a")) & (before <= ord("z")))
            + _CAPITAL * ((first >= ord("A")) & (first <= ord("Z")))
            + _SUBWORD * subword
            + _WORD * (first != ord("\n"))
        )
    return flags
