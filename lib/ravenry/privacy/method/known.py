"""Counting given values wherever they stand, also where nothing around them says what they are.

A key or a pattern's value counts wherever its exact characters stand. A value from `--values` that is of a built-in
kind counts in every spelling of that kind, and any other in any letter case and across a line end. None counts as part
of a longer word, number or key.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from ravenry.privacy.method.escapes import unescaped
from ravenry.privacy.method.finder import Finder, enclosing
from ravenry.privacy.method.mentions import LISTED, NORMALIZED_KINDS, Mention, text_after, text_before
from ravenry.privacy.method.numbers import shorter_forms

_FOLDED = bytes.maketrans(bytes(range(65, 91)) + b"\n\t", bytes(range(97, 123)) + b"  ")
_IN_WORD = "[^\\W_\u2e80-\ud7ff]"  # Chinese, Japanese and Korean put no space around a value
_GOES_ON = re.compile(rf"{_IN_WORD}[-_]?{_IN_WORD}|\d[.,]\d")
_LEAST_UNBOUNDED = 8


class Listed(NamedTuple):
    """A value that the user gave."""

    row: int
    """From 1."""
    written: str
    kind: str
    value: str

    @classmethod
    def of(cls, row: int, written: str, finder: Finder) -> Listed:
        data = (written := " ".join(written.split())).encode()
        whole = [mention for mention in finder.find(data) if (mention.start, mention.end) == (0, len(data))]
        if not whole:
            return cls(row, written, LISTED, written.casefold())
        return cls(row, written, whole[0].kind if whole[0].is_sure else LISTED, whole[0].value)


class _Literal(NamedTuple):
    value: str
    exact: bytes | None
    """Its bytes, if letter case matters."""


class KnownValues:
    """Some values, given with their kinds. `spellings` has further ones in any case, each with the value it spells."""

    def __init__(self, kinds: Mapping[str, str], spellings: Mapping[str, str]) -> None:
        by_form = forms_of(kinds)
        spellings = {written: by_form[value] for written, value in spellings.items()}
        self._by_form = by_form | spellings
        self._literals: dict[bytes, list[_Literal]] = {}
        for value, kind in kinds.items():
            if kind not in (*NORMALIZED_KINDS, LISTED) and value not in spellings:
                data = unescaped(value.encode(errors="surrogateescape")).data
                self._literals.setdefault(data.translate(_FOLDED), []).append(_Literal(value, data))
        for written, value in spellings.items():
            for variant in _variants(written):
                self._literals.setdefault(unescaped(variant.encode()).data.translate(_FOLDED), []).append(
                    _Literal(value, None)
                )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_automaton"}

    def identify(self, value: str) -> str | None:
        """The known value that this one is a form of. Numbers with different country codes are different."""
        if value in self._by_form:
            return self._by_form[value]
        shorter = (self._by_form.get(form) for form in shorter_forms(value))
        return next((own for own in shorter if own and not (own[0] == value[0] == "+")), None)

    def find(self, data: bytes, mentions: Sequence[Mention], loosely: bool = False) -> list[Mention]:
        """Their mentions in order, given all that a `Finder` found. `loosely` also finds them inside longer words."""
        identified = ((mention, self.identify(mention.value)) for mention in mentions)
        found = [mention._replace(value=value) for mention, value in identified if value]
        found += self._find_literals(data, mentions, loosely)
        kept, ends = [], dict[str, int]()
        for mention in sorted(found, key=lambda own: (own.start, not own.is_sure, -own.end)):
            if mention.start >= ends.get(mention.value, 0):
                kept.append(mention)
                ends[mention.value] = mention.end
        return kept

    @cached_property
    def _automaton(self) -> tuple[BytesAhoCorasick, list[list[_Literal]]]:
        return BytesAhoCorasick(list(self._literals)), list(self._literals.values())

    def _find_literals(self, data: bytes, mentions: Sequence[Mention], loosely: bool) -> Iterator[Mention]:
        if not self._literals:
            return
        automaton, literals = self._automaton
        plain = unescaped(data)
        for number, start, end in automaton.find_matches_as_indexes(plain.data.translate(_FOLDED), overlapping=True):
            if not (loosely and end - start >= _LEAST_UNBOUNDED) and _is_part_of_longer(plain.data, start, end):
                continue
            for value, exact in literals[number]:
                (mention,) = plain.as_written([Mention(start, end, LISTED, value, is_sure=False)])
                outer = enclosing(mentions, mention)
                is_within = (
                    outer is not None and outer.is_sure and outer.end - outer.start > mention.end - mention.start
                )
                if exact is None or loosely or (exact == plain.data[start:end] and not is_within):
                    yield mention


def forms_of(values: Iterable[str]) -> dict[str, str]:
    """Each value by its forms. A phone number without its country code goes under the one that has it."""
    by_form: dict[str, str] = {}
    for value in sorted(values, key=lambda own: (not own.startswith("+"), -len(own), own)):
        for form in (value, *shorter_forms(value)):
            by_form.setdefault(form, by_form.get(value, value))
    return by_form


def _variants(written: str) -> set[str]:
    """Only ASCII is folded in the text, so other letters are sought in each usual case."""
    cased = {written, written.lower(), written.upper(), written.title()}
    quoted = {own.replace(old, new) for own in cased for old, new in ("'\u2019", "\u2019'")}
    return {unicodedata.normalize(form, own) for own in quoted for form in ("NFC", "NFD")}


def _is_part_of_longer(data: bytes, start: int, end: int) -> bool:
    written = data[start:end].decode(errors="replace")
    return bool(
        _GOES_ON.match(written[-1] + text_after(data, end))
        or _GOES_ON.match(written[0] + text_before(data, start)[::-1])
    )
