"""The bracketed notes of a transcribed book: captions, page numbers and footnotes. They interrupt its text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BRACKET = re.compile(r"[\[\]]")
_NOTE = re.compile(
    r"\[[\s_]*(?:(?:illustration|side-?note|transcriber\S{0,2}\s+note)s?(?![a-z])"
    r"|(?P<footnote>footnote(?![a-z])(?:\s*\w{1,4}(?=\s*[:.]))?\s*[:.]?)"
    r"|(?:picture|image|decoration|frontispiece|blank\s+page)\s*[:.\]]"
    r"|(?:pg|page)\.?\s*[\divxlc]+\s*\])",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"\[Illustration:\s*([\"'\u201c\u2018]?[A-Z])\]")
_LONGEST = 10_000
"""Brackets that are further apart than this are taken for two strays."""


class _Note(NamedTuple):
    start: int
    stop: int
    footnote: str
    """A footnote's own words. Empty for any other note."""


def without_notes(text: str) -> tuple[str, int]:
    """The running text, and how many notes it had. Footnotes are the author's words, so they move to the end."""
    text = _INITIAL.sub(r"\1", text)  # a decorated first letter is part of its word
    if not (notes := list(_notes(text))):
        return text, 0
    footnotes = [without_notes(note.footnote)[0] for note in notes if note.footnote]
    return "\n\n".join([_replaced(text, notes, "").strip(), *footnotes]), len(notes)


def with_blank_notes(text: str) -> str:
    """The text with spaces in place of its notes, so that offsets stay as they are."""
    return _replaced(text, list(_notes(text)), " ")


def _replaced(text: str, notes: list[_Note], filling: str) -> str:
    pieces, done = [], 0
    for start, stop, _ in notes:
        pieces += [text[done:start], filling * (stop - start)]
        done = stop
    return "".join([*pieces, text[done:]])


def _notes(text: str) -> Iterator[_Note]:
    """The outermost notes, in order. One that is never closed stays part of the text."""
    done = 0
    for opening in _NOTE.finditer(text):
        if opening.start() >= done and (stop := _closing(text, opening.start())):
            yield _Note(opening.start(), stop, text[opening.end() : stop - 1].strip() if opening["footnote"] else "")
            done = stop


def _closing(text: str, start: int) -> int | None:
    depth = 0
    for bracket in _BRACKET.finditer(text, start, start + _LONGEST):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    return None
