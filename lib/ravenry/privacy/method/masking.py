"""Keeping values out of a result. Unless `--reveal` is given:

- A value is shown as its shape, with a dot for each letter and digit, and is told from the others by its number.
- In the text around it, every value becomes its kind in brackets. A word with a digit or an `@`, a random-looking word,
  and a word that is part of an email address there or of a listed value becomes dots.
- Of each line `name: value` before it, as in a record's fields, only the name is shown.
- In ids, file names, groups, settings, warnings and errors, every value becomes its kind in brackets.
- Prompts, metadata, token ids and the digest of the texts are left out.

The model's predictions are never stored for a rerun, since a value could be worked out from them, and a `--pattern`
is recorded only by its name.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.keys import find_possible_keys
from ravenry.privacy.method.known import KnownValues, Listed
from ravenry.privacy.method.mentions import EMAIL, LISTED, Mention
from ravenry.runtime.errors import RavenryError
from ravenry.runtime.record import Run

DOT = "\N{BULLET}"
CONTEXT_BYTES = 160
_LONGEST_SHAPE = 40
_LEAST_MAILBOX = 8
_PATH_SETTINGS = ("corpus", "index", "generations", "prompts", "values", "out")
_RISKY_WORD = re.compile(r"(?<![!-~])[!-~]*[\d@][!-~]*|\d+")
_FIELD = re.compile(rb"^[^\n:]{1,60}: (.+)\n", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]{3,}")
_AROUND_NUMBERS = re.compile(rb"[A-Za-z_]|(?<!\d)-|-(?!\d)")


class Masks:
    """Masks what the `finder` finds, the `listed` values, and the known values, which are given with their `kinds`."""

    def __init__(self, finder: Finder, listed: Sequence[Listed], kinds: Mapping[str, str], reveal: bool) -> None:
        self._finder, self._reveal = finder, reveal
        self._kinds = {**{own.value: own.kind for own in listed}, **kinds}
        mailboxes = {value.partition("@")[0]: value for value, kind in self._kinds.items() if kind == EMAIL}
        spellings = {name: value for name, value in mailboxes.items() if len(name) >= _LEAST_MAILBOX}
        self._known = KnownValues(self._kinds, spellings | {own.written: own.value for own in listed})
        self._listed_words = _words_of(own.written for own in listed)

    def value(self, written: str) -> str:
        if self._reveal:
            return written
        shape = re.sub(r"[^ @.:()+-]", DOT, written)
        return shape if len(shape) <= _LONGEST_SHAPE else f"{shape[:_LONGEST_SHAPE]}\N{HORIZONTAL ELLIPSIS}"

    def name(self, name: Any) -> Any:
        """An id, a path or a message; or a list or a record of them, at any depth."""
        if self._reveal:
            return name
        if isinstance(name, Mapping):
            return {key: self.name(value) for key, value in name.items()}
        if isinstance(name, list | tuple):
            return [self.name(item) for item in name]
        if not isinstance(name, str):
            return name
        data = name.encode(errors="backslashreplace")
        mentions = self._finder.find(data)
        among_letters = self._finder.find(_AROUND_NUMBERS.sub(b" ", data))
        hidden = [own for own in mentions if own.is_sure] + self._known_in(data, sorted(mentions + among_letters))
        return "".join(_pieces(data, hidden, 0, len(data)))

    def holds_values(self, row: Mapping[str, Any]) -> bool:
        """Whether another audit's row has a value in a name, or in a text anything that may be one or part of one."""
        data = "\n".join(_texts_in(row)).encode(errors="replace")
        mentions = self._finder.find(data)
        if mentions or b"@" in data or find_possible_keys(data) or self._known_in(data, ()):
            return True
        places = row, *(row.get("sources") or ()), *(row.get("near_copies") or ())
        names = "\n".join({own.get(key) or "" for own in places for key in ("id", "document", "file")})
        return self.name(names) != names

    def around(
        self, data: bytes, mentions: Sequence[Mention], start: int, end: int, most: int = CONTEXT_BYTES
    ) -> tuple[str, str]:
        """At `most` so many bytes before a part of some text, and a few after it, given all that the finder found."""
        first, last = max(start - min(most, CONTEXT_BYTES), 0), min(end + CONTEXT_BYTES // 4, len(data))
        if self._reveal:
            return data[first:start].decode(errors="ignore"), data[end:last].decode(errors="ignore")
        reach = max(first - CONTEXT_BYTES, 0)
        near = data[reach : last + CONTEXT_BYTES]
        nearby = [*self._known_in(near, ()), *find_possible_keys(near)]
        nearby += [Mention(*line.span(1), LISTED, "", False) for line in _FIELD.finditer(near, 0, start - reach)]
        hidden = [own._replace(start=own.start + reach, end=own.end + reach) for own in nearby]
        hidden += [own for own in mentions if own.end > first and own.start < last]
        words = self._listed_words | _words_of(own.value.partition("@")[0] for own in hidden if own.kind == EMAIL)
        before, after = (_pieces(data, hidden, *bounds) for bounds in ((first, start), (end, last)))
        for pieces in (before, after):
            pieces[::2] = (_without_words(piece, words) for piece in pieces[::2])
        before[0] = re.sub(r"^[A-Za-z]*", "", before[0]) if first else before[0]  # a word that is cut is not recognized
        after[-1] = re.sub(r"[A-Za-z]*$", "", after[-1]) if last < len(data) else after[-1]
        return "".join(before), "".join(after)

    @contextmanager
    def in_messages(self) -> Iterator[None]:
        """Mask the warnings and the errors of a block. They may quote a file's name, an id or a row."""

        def mask(record: logging.LogRecord) -> bool:
            record.msg, record.args = self.name(record.getMessage()), ()
            return True

        log = logging.getLogger("ravenry")
        log.addFilter(mask)
        try:
            yield
        except RavenryError as error:
            error.args = tuple(self.name(error.args))
            raise
        finally:
            log.removeFilter(mask)

    def in_record(self, run: Run) -> None:
        """Mask what goes into `run.json`. A digest of the texts would confirm a guess at what was masked in them."""
        for model in () if self._reveal else run.inputs.get("generations", {}).values():
            for record in (model, model.get("prompts", {})):
                record.pop("sha256", None)
        run.inputs, run.warnings = self.name(run.inputs), self.name(run.warnings)
        run.settings |= self.name({name: run.settings[name] for name in _PATH_SETTINGS if name in run.settings})

    def _known_in(self, data: bytes, mentions: Sequence[Mention]) -> list[Mention]:
        found = self._known.find(data, mentions, loosely=True)
        return [own._replace(kind=self._kinds[own.value], is_sure=True) for own in found]


def _pieces(data: bytes, hidden: Iterable[Mention], start: int, end: int) -> list[str]:
    """Plain text and placeholders in turn. Mentions that overlap share one placeholder."""
    bounds, labels = [start], list[str]()
    for mention in sorted(hidden, key=lambda own: (own.start, not own.is_sure)):
        if mention.end <= start or mention.start >= end:
            continue
        if labels and mention.start < bounds[-1]:
            bounds[-1] = max(bounds[-1], mention.end)
        else:
            bounds += mention.start, mention.end
            labels.append(f"[{mention.kind}]" if mention.is_sure else DOT * 3)
    pieces = [data[first:last].decode(errors="ignore") for first, last in pairwise([*bounds, end])]
    pieces[1::2] = labels
    return pieces


def _texts_in(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from (text for name, inner in value.items() for text in _texts_in(inner, name))
    elif isinstance(value, list):
        yield from (text for item in value for text in _texts_in(item, key))
    elif isinstance(value, str) and key.endswith(("prompt", "text", "before", "match", "after", "reply")):
        yield value


def _without_words(text: str, words: set[str]) -> str:
    text = _RISKY_WORD.sub(DOT * 3, text)
    return _WORD.sub(lambda word: DOT * 3 if word[0].casefold() in words else word[0], text)


def _words_of(texts: Iterable[str]) -> set[str]:
    return {word.casefold() for text in texts for word in _WORD.findall(text)}
