"""From text to the normalised words that are compared."""

import re
import string
import unicodedata
from functools import cache, cached_property

import numpy as np
from text_unidecode import unidecode

from ravenry.books.method.matcher.rewriting import Positions, Rewritten

_HYPHENATION = r"(?<=[^\W\d_])[-\u2010\xad][ \t]*(?:\r\n?|\n)[ \t\f]*(?=[^\W\d_])"
_SPECIAL = re.compile(rf"{_HYPHENATION}|[^\x00-\x26\x28-\x7f]")
"""The break in a word that is hyphenated at a line end, the apostrophe, and all that is not ASCII."""
_DELETED = "'\u2019\u201c\u201d"
_OTHER_APOSTROPHES = "\u2018\u02bc"
_SEPARATORS = (string.punctuation + string.whitespace).encode()
_PLAIN = bytes.maketrans(
    _SEPARATORS + string.ascii_uppercase.encode(), b" " * len(_SEPARATORS) + string.ascii_lowercase.encode()
)


@cache
def _spelled(character: str) -> str:
    """A character in ASCII, or nothing for a break. The original uses Unidecode, whose tables are a later edition of
    text-unidecode's.
    """
    if len(character) > 1 or character in _DELETED:
        return ""
    spelled, parts = unidecode(character), unicodedata.normalize("NFKD", character)
    if spelled.strip() in ("", "[?]") and parts != character:
        return "".join(map(_spelled, parts))
    if "\N{FRACTION SLASH}" in parts:
        return f" {spelled.strip()}"
    return "" if spelled.startswith("[?]") else spelled


def _spelled_alike(character: str) -> str:
    return "" if character in _OTHER_APOSTROPHES else _spelled(character)


class Words:
    """A text as lower-case ASCII words. `corrected` deletes every kind of apostrophe, where the original keeps two."""

    def __init__(self, text: str, *, corrected: bool = False) -> None:
        self._ascii = Rewritten(text, _SPECIAL, _spelled_alike if corrected else _spelled)
        self._plain = self._ascii.text.encode().translate(_PLAIN)
        self.words = self._plain.split()

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def places(self) -> tuple[Positions, Positions]:
        """Where each word starts and stops in the text."""
        inside = np.frombuffer(b" %b " % self._plain, np.uint8) != ord(" ")
        edges = np.flatnonzero(inside[1:] != inside[:-1])
        return self._ascii.origin(edges[::2], edges[1::2])


class Joined:
    """Words with one space between them, so that a range of words is a slice."""

    def __init__(self, words: list[bytes]) -> None:
        self.text = b" ".join(words)
        self._bytes = np.frombuffer(b" %b " % self.text, np.uint8)
        self.starts = np.flatnonzero(self._bytes == ord(" "))[: len(words) + 1]
        """Where each word starts, and where one more would."""

    @cached_property
    def letters(self) -> Positions:
        """How many letters come before each of `starts`."""
        return np.cumsum(self._bytes - np.uint8(ord("a")) < 26, dtype=np.int64)[self.starts]

    def span(self, start: int, stop: int) -> bytes:
        return self.text[self.starts[start] : self.starts[stop] - 1]

    def occurrences(self, part: bytes) -> Positions:
        """Every place where these characters start, overlaps included."""
        places, at = [], -1
        while (at := self.text.find(part, at + 1)) >= 0:
            places.append(at)
        return np.array(places, np.int64)
