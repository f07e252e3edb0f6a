"""Code whose names were changed. It keeps its other words, and its shape, as in Baker's (1993) parameterized match."""

from __future__ import annotations

import keyword
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.written import Written
from ravenry.search.similar.comparing import densest

DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async|export|pub) )?(?:def|function|func|fn) [\w(].*[(){:,][ \t\r]*$", re.MULTILINE
)
_STATEMENT = re.compile(r"\) ?[{;][ \t\r]*$|^[ \t]*[\w.\[\]]+ [-+:]?= [\w.]+\(.*\)[ \t\r]*$", re.MULTILINE)
_DOCSTRING = r"""(?<=\n)[ \t]*r?(?P<quotes>"{3}|'{3})(?=[^\n]*\w|\r?\n[ \t]*[A-Z]).*?(?P=quotes)"""
"""Quotes that close one are not taken to open another, as an excerpt may start within it."""
_REMARK = rf"(?:#|(?<!\S)// )[^\n]*|/\*.*?\*/|{_DOCSTRING}"
_STRING = r""" "[^"\n]*" | '[^'\n]*' """.replace(" ", "")
_NAME = re.compile(rf"(?P<remark>{_REMARK})|{_STRING}|(?P<name>(?<![\w.])[^\W\d]\w*)(?P<call>\()?", re.DOTALL)
_FORMATTING = r"\)|(?<![\w\])])\(|,(?=\s*[)\]}])"
_SYMBOL = re.compile(rf"(?P<skipped>{_REMARK}|{_FORMATTING})|(?<=\.)\w+|\d+|(?P<name>\w+)|[^\w\s]", re.DOTALL)
_DEFINERS = ("def ", "function ", "func ", "fn ")
_KEYWORDS = {*keyword.kwlist, "case", "catch", "const", "false", "let", "new", "null", "switch", "true", "var", "void"}
_SHINGLE, _LEAST_SHINGLES = 4, 16


class SameShape(NamedTuple):
    share: float
    """Of the text's shingles."""
    start: int
    """The characters of the source that have them."""
    end: int


def is_code(text: str) -> bool:
    """Whether some line defines a function, opens a block, or is a statement with a call."""
    return bool(DEFINITION.search(text) or _STATEMENT.search(text))


def changeable_words(written: Written) -> NDArray[np.bool_]:
    """Which tokens lie in a remark, or in the name of a variable or of a function that the code defines."""
    is_changeable, found = np.zeros(len(written), np.bool_), list(_NAME.finditer(written.text))
    names = {own["name"] for own in found if not own["call"] or written.text.endswith(_DEFINERS, 0, own.start())}
    names -= {None, *_KEYWORDS}
    for own in found:
        if own["remark"] or own["name"] in names:
            is_changeable[slice(*np.searchsorted(written.starts, own.span()))] = True
    return is_changeable


def shape_of(code: str) -> frozenset[str]:
    """Its shingles. There are none if it is so short that other code has them by chance."""
    shingles = frozenset(shingle for shingle, _, _ in _shingles(code))
    return shingles if len(shingles) >= _LEAST_SHINGLES else frozenset()


def same_shape(shape: frozenset[str], source: str) -> SameShape:
    shingles = _shingles(source)
    first, stop = densest(np.array([1 if own in shape else -1 for own, _, _ in shingles], np.int64), 0.3)
    if first == stop:
        return SameShape(0, 0, 0)
    held = shape.intersection(own for own, _, _ in shingles[first:stop])
    return SameShape(len(held) / len(shape), shingles[first][1], shingles[stop - 1][2])


def _shingles(code: str) -> list[tuple[str, int, int]]:
    """Each run of a few symbols, with its characters. All names are one symbol. Remarks and formatting are none."""
    symbols: list[tuple[str, int, int]] = []
    for found in _SYMBOL.finditer(code):
        symbol = "$" if found["name"] and found[0] not in _KEYWORDS else found[0].replace("'", '"')
        if not found["skipped"] and not (symbol == "$" and symbols and symbols[-1][0] == "$"):
            symbols.append((symbol, *found.span()))
    runs = zip(*(symbols[offset:] for offset in range(_SHINGLE)), strict=False)
    return [(" ".join(own[0] for own in run), run[0][1], run[-1][2]) for run in runs]
