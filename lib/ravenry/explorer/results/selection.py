"""Which rows of a table are wanted, and in which order.

A selection is any of these parameters. Any other is refused, since the rows would otherwise pass for filtered.

| Parameter | Selects |
|---|---|
| `q=WORDS` | Rows that have all these words in their listed texts. Words in double quotes must stand together. Case, spacing and the shape of apostrophes and dashes do not matter. |
| `is.COLUMN=VALUE` | Rows with this value, or with any of them if it is repeated. A flag is `true` or `false`, and an empty value also finds null. |
| `min.COLUMN=X`, `max.COLUMN=X` | Rows within these bounds, which are included. A share is from 0 to 1. |
| `sort=COLUMN`, `sort=-COLUMN` | The order, ascending or descending. Missing values come last. |
"""  # noqa: E501

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ravenry.runtime.errors import InputError

DIGEST_SEPARATOR = "\x1f"
_COMPARISONS = ("is", "min", "max")
_OTHER_PARAMETERS = ("result", "table", "run", "skip", "limit", "key", "row")

# A pattern is read by DuckDB, by Python and by the page, so it has only what their regular expressions share.
_SPECIAL = "\\^$.*+?()[]{}|/"
_APOSTROPHES, _QUOTES, _DASHES = "'\u2018\u2019\u02bc\u2032`\u00b4", '"\u201c\u201d\u201e', "-\u2010\u2011\u2013\u2014"
_SPACE = "[\\s\u00a0\u2000-\u200a\u202f\u3000]"
_TERM = re.compile(f"[{_QUOTES}]([^{_QUOTES}]+)[{_QUOTES}]|(\\S+)")
_WITHIN_WORD = re.compile(rf"(?<=\w)[{_DASHES}{_APOSTROPHES}](?=\w)")


class Filter(NamedTuple):
    comparison: str
    column: str
    value: tuple[str, ...] | float
    """Texts for `is`, where an empty one also stands for null. A number for `min` and `max`, which include it."""


class Selection(NamedTuple):
    search: str = ""
    filters: tuple[Filter, ...] = ()
    sort: str | None = None
    """A column. With a minus before it, the greatest value comes first."""
    digest: tuple[tuple[str, ...], str] | None = None
    """Some columns, and the start of the MD5 digest of their values, each followed by `DIGEST_SEPARATOR`."""

    @classmethod
    def of_request(cls, parameters: Iterable[tuple[str, str]], usual_order: str | None) -> Selection:
        given: dict[str, list[str]] = defaultdict(list)
        for name, value in parameters:
            if name not in _OTHER_PARAMETERS:
                given[name].append(value)
        search, orders = " ".join(given.pop("q", ())).strip(), given.pop("sort", [""])
        if len(orders) > 1:
            raise InputError("Rows are sorted by one column, so give sort once.")
        filters = [own for name, values in given.items() for own in _filters(name, values)]
        return cls(search, tuple(sorted(filters)), orders[0] or usual_order)

    @classmethod
    def of_values(cls, values: Mapping[str, object], order: str | None = None) -> Selection:
        """The rows that have all of these."""
        return cls("", tuple(Filter("is", name, (filter_text(value),)) for name, value in values.items()), order)

    @property
    def patterns(self) -> list[str]:
        """A regular expression for each word or quoted phrase of the search. A row must match all, in any case."""
        terms = ((phrase or word).strip() for phrase, word in _TERM.findall(self.search))
        return [_pattern_of(term) for term in dict.fromkeys(terms) if term]


def filter_text(value: object) -> str:
    """The text by which `is` finds a value."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _filters(name: str, values: list[str]) -> list[Filter]:
    comparison, _, column = name.partition(".")
    if comparison not in _COMPARISONS or not column:
        raise InputError(f"Unknown parameter {name!r}. A filter is is.COLUMN, min.COLUMN or max.COLUMN.")
    if comparison == "is":
        return [Filter(comparison, column, tuple(sorted(values)))]
    return [Filter(comparison, column, _bound(name, value)) for value in values]


def _bound(name: str, value: str) -> float:
    try:
        bound = float(value)
    except ValueError:
        bound = math.nan
    if math.isnan(bound):
        raise InputError(f"{name} must be a number, and not {value!r}.")
    return bound


def _pattern_of(term: str) -> str:
    """Accents may be composed or not. Some tables hold a text as its tokens, where "don't" is "don t"."""
    spellings = [_spelled(unicodedata.normalize(form, term)) for form in ("NFC", "NFD")]
    if _WITHIN_WORD.search(term):
        end = r"\b" if term[-1].isascii() and term[-1].isalnum() else ""
        spellings.append(_spelled(_WITHIN_WORD.sub(" ", term)) + end)
    return "|".join(dict.fromkeys(spellings))


def _spelled(term: str) -> str:
    return f"{_SPACE}+".join("".join(map(_character_pattern, word)) for word in term.split())


def _character_pattern(character: str) -> str:
    for alike in (_APOSTROPHES, _QUOTES, _DASHES):
        if character in alike:
            return f"[{alike}]"
    return f"\\{character}" if character in _SPECIAL else character
