"""Removing what is not the book's own text.

Every model knows Project Gutenberg's licence, so it would count as memorized. A transcriber's bracketed captions, page
numbers and footnotes interrupt the text.

So a plain book loses notes such as `[Illustration: ...]` and `[Pg 12]`, its footnotes move to the end, and the same
notes in an output are passed over. A file in the original's format keeps them, as it does in the original.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ravenry.io.metadata import gutenberg_fields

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
_FLAGS = re.IGNORECASE | re.MULTILINE
_START = re.compile(
    r"\*{3} *START OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG(?:[^*]{0,400}\*+|.*)"
    r"|^[ *]*END[ *]+(?:THE )?SMALL PRINT.*",
    _FLAGS,
)
_END = re.compile(r"^[ *]*END OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG", _FLAGS)
_CREDITS = re.compile(
    r"\A\s*(?:Produced by|Transcribed (?:by|from)|(?:This )?E-?(?:text|book) (?:was )?(?:prepared|produced) by)"
    r"(?:.+\n){1,8}\n",
    re.IGNORECASE,
)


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


def without_boilerplate(text: str) -> tuple[str, dict[str, str]]:
    """The book alone, and the title and author from the header. Any other text comes back as it is."""
    if "gutenberg" not in text.lower():
        return text, {}
    spaced = text.replace("\N{NO-BREAK SPACE}", " ")
    end = _END.search(spaced)
    start = _START.search(spaced, 0, end.start() if end else len(text))
    if not start and not end:
        return text, {}
    header = spaced[: start.start()] if start else ""
    body = text[start.end() if start else 0 : end.start() if end else None]
    return _CREDITS.sub("", body).strip(), gutenberg_fields(header)
