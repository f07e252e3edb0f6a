"""Removing what Project Gutenberg adds to a book. Every model knows the licence, so it would count as memorized."""

import re

from ravenry.io.metadata import gutenberg_fields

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
