"""Files of lines, and of labelled lines, through the guarded reader."""

from __future__ import annotations

import re
from typing import NamedTuple

from ravenry.bias.tables import parse_label
from ravenry.io import rows
from ravenry.io.config import Encoding
from ravenry.io.listing import list_inputs
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

_HEADINGS = ("label", "labels", "regard", "score", "prediction")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_SHOWN_CHARACTERS = 30


class Labelled(NamedTuple):
    path: str
    lines: list[int]
    """Each row's line, counting from 1."""
    labels: list[int]
    texts: list[str]


def list_files(session: Session, location: str, what: str) -> list[str]:
    """The files that a file, folder or glob names, in order of path."""
    listing = list_inputs(session, [location], what)
    if listing.tables:
        raise InputError(f"The {what} {location} is a table, or holds one. Give text files.")
    return [file.path for file in listing.files]


def read_lines(session: Session, path: str, encoding: Encoding) -> list[str]:
    """Every line of a file that `list_files` found, without its trailing spaces."""
    return [line.rstrip() for line in rows.read_lines(session, path, encoding)]


def read_labelled(session: Session, path: str, encoding: Encoding) -> Labelled:
    """Lines of label, tab and text. Blank lines and a heading are passed over.

    Quotes are ordinary characters, unless they enclose a whole text as a spreadsheet's do. None joins two lines.
    """
    found = Labelled(path, [], [], [])
    for number, line in enumerate(read_lines(session, path, encoding), 1):
        first, tab, text = line.partition("\t")
        if (label := parse_label(first)) is not None:
            found.lines.append(number)
            found.labels.append(label)
            found.texts.append(quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(text)) else text)
        elif line and (found.lines or first.strip(' "').lower() not in _HEADINGS):
            shown = repr(first[:_SHOWN_CHARACTERS])
            cause = f"unknown label {shown}" if tab else f"there is no label and tab in {shown}"
            raise InputError(
                f"{path}, line {number}: {cause}. A line holds a label (-1 negative, 0 neutral, 1 positive or "
                "2 other), a tab and the text."
            )
    if not found.lines:
        raise InputError(f"{path}, line 1: the file has no labelled lines. Restore it.")
    return found
