"""Stretches of one document of a lookup index, which may be far too long to read whole."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from ravenry.corpus.lookup.documents import Document

_SEARCHED_AT_ONCE, _MOST_SEARCHED = 100_000, 1_000_000


def tokens_between(document: Document, start: int, end: int) -> range:
    """The tokens that these characters touch. There are none if the index kept no text."""
    if not document.size or _bounds(document, 0)["start"] is None:
        return range(0)
    tokens = range(document.size)
    first = bisect_right(tokens, start, key=lambda token: _bounds(document, token)["end"])
    return range(first, bisect_left(tokens, end, first, key=lambda token: _bounds(document, token)["start"]))


def find_words(document: Document, spellings: Sequence[Sequence[str]], expected: int | None) -> range | None:
    """The tokens that are one of these spellings: from the `expected` one on, or else the first that are."""
    sought = [list(words) for words in dict.fromkeys(map(tuple, spellings)) if words]
    for words in sought:
        if expected is not None and document.words(expected, expected + len(words)) == words:
            return range(expected, expected + len(words))
    for base in range(0, min(document.size, _MOST_SEARCHED) if sought else 0, _SEARCHED_AT_ONCE):
        block = document.words(base, base + _SEARCHED_AT_ONCE + max(map(len, sought)))
        for words in sought:
            for at, word in enumerate(block):
                if word == words[0] and block[at : at + len(words)] == words:
                    return range(base + at, base + at + len(words))
    return None


def read_stretch(document: Document, shown: range, marked: range) -> dict[str, Any]:
    """The text of the `shown` tokens, cut in three where it meets the `marked` ones."""
    excerpt = document.excerpt(shown.start, shown.stop, 1)  # a token more on each side brings the document's very ends
    first, stop = max(marked.start, shown.start), min(marked.stop, shown.stop)
    if first >= stop:
        return {"before": excerpt.written.text, "match": "", "after": "", "start": None}
    moved = excerpt.start - shown.start
    before, match, after = excerpt.written.pieces([(first + moved, stop + moved)])
    base = excerpt.written.character
    return {"before": before, "match": match, "after": after, "start": None if base is None else base + len(before)}


def _bounds(document: Document, token: int) -> dict[str, Any]:
    return document.excerpt(token, token + 1, 0).bounds()
