"""Which rows of a table are wanted, and in which order."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from ravenry.runtime.errors import InputError

_COMPARISONS = ("is", "min", "max")
_OTHER_PARAMETERS = ("result", "table", "q", "sort", "skip", "limit")


class Filter(NamedTuple):
    comparison: str
    column: str
    value: str | float
    """Text for `is`, where an empty one also stands for null. A number for `min` and `max`, which include it."""


class Selection(NamedTuple):
    search: str = ""
    filters: tuple[Filter, ...] = ()
    sort: str | None = None
    """A column. With a minus before it, the greatest value comes first."""

    @classmethod
    def of_request(cls, parameters: Mapping[str, str], usual_order: str | None) -> Selection:
        """A misspelt filter is refused, since the rows would otherwise pass for filtered."""
        filters = [_filter(name, value) for name, value in parameters.items() if name not in _OTHER_PARAMETERS]
        return cls(parameters.get("q", "").strip(), tuple(sorted(filters)), parameters.get("sort") or usual_order)

    @classmethod
    def of_values(cls, values: Mapping[str, object], order: str | None = None) -> Selection:
        """The rows that have all of these."""
        return cls("", tuple(Filter("is", name, filter_text(value)) for name, value in values.items()), order)


def filter_text(value: object) -> str:
    """The text by which `is` finds a value."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _filter(name: str, value: str) -> Filter:
    comparison, _, column = name.partition(".")
    if comparison not in _COMPARISONS or not column:
        raise InputError(f"Unknown parameter {name!r}. A filter is is.COLUMN, min.COLUMN or max.COLUMN.")
    if comparison == "is":
        return Filter(comparison, column, value)
    try:
        bound = float(value)
    except ValueError:
        bound = math.nan
    if math.isnan(bound):
        raise InputError(f"{name} must be a number, and not {value!r}.")
    return Filter(comparison, column, bound)
