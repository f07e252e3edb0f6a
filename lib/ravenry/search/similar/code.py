"""Telling code from prose, and the words that a copy of code may change: its remarks and its own names."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.written import Written
from ravenry.search.similar.shapes import KEYWORDS

DEFINITION = re.compile(
    r"^[ \t]*(?:(?:async|export|pub) )?(?:def|function|func|fn) [\w(].*[(){:,][ \t\r]*$", re.MULTILINE
)
_STATEMENT = re.compile(r"\) ?[{;][ \t\r]*$|^[ \t]*[\w.\[\]]+ [-+:]?= [\w.]+\(.*\)[ \t\r]*$", re.MULTILINE)
_DOCSTRING = r"""(?<=\n)[ \t]*r?(?P<quotes>"{3}|'{3})(?=[^\n]*\w|\r?\n[ \t]*[A-Z]).*?(?P=quotes)"""
"""Quotes that close one are not taken to open another, as an excerpt may start within it."""
_REMARK = rf"(?:#|(?<!\S)// )[^\n]*|/\*.*?\*/|{_DOCSTRING}"
_STRING = r""" "[^"\n]*" | '[^'\n]*' """.replace(" ", "")
_NAME = re.compile(rf"(?P<remark>{_REMARK})|{_STRING}|(?P<name>(?<![\w.])[^\W\d]\w*)(?P<call>\()?", re.DOTALL)
_DEFINERS = ("def ", "function ", "func ", "fn ")


def is_code(text: str) -> bool:
    """Whether some line defines a function, opens a block, or is a statement with a call."""
    return bool(DEFINITION.search(text) or _STATEMENT.search(text))


def changeable_words(written: Written) -> NDArray[np.bool_]:
    """Which tokens lie in a remark, or in the name of a variable or of a function that the code defines."""
    is_changeable, found = np.zeros(len(written), np.bool_), list(_NAME.finditer(written.text))
    names = {own["name"] for own in found if not own["call"] or written.text.endswith(_DEFINERS, 0, own.start())}
    names -= {None, *KEYWORDS}
    for own in found:
        if own["remark"] or own["name"] in names:
            is_changeable[slice(*np.searchsorted(written.starts, own.span()))] = True
    return is_changeable
