"""Headline figures, which the joint report leads with, thresholds bound, and the history keeps."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ravenry.report.numbers import decimal, percent

Figure = dict[str, Any]
"""A `value` and its `interval`. Either may be None."""


class Headline(NamedTuple):
    title: str
    read: Callable[[Any], Figure]
    """From one model's entry in the audit's summary; or if `traced`, from what its tracer made of that model."""
    traced: bool = False
    digits: int | None = None
    """None for a share, which is from 0 to 1."""
    meaning: str = ""
    """For a reader who does not know the term in its title."""
    paired: bool = True
    """Whether the audit supplies its `Units`, so that models can be compared in it."""

    def text(self, value: float | None) -> str:
        return percent(value) if self.digits is None else decimal(value, self.digits)

    def change(self, difference: float) -> str:
        """With its sign. That of two shares is in percentage points."""
        return f"{100 * difference:+.1f}" if self.digits is None else f"{difference:+,.{self.digits}f}"


def figure_of(value: float | None, interval: list[float] | None = None) -> Figure:
    return {"value": value, "interval": interval}


def read_key(key: str) -> Callable[[Any], Figure]:
    """For an entry with the keys `KEY` and `KEY_interval`."""
    return lambda entry: figure_of(entry[key], entry[f"{key}_interval"])


def read_percentage(key: str) -> Callable[[Any], Figure]:
    """The same for a percentage, which becomes a share."""

    def read(entry: Any) -> Figure:
        value, interval = entry[key], entry[f"{key}_interval"]
        return figure_of(None if value is None else value / 100, interval and [bound / 100 for bound in interval])

    return read


def read_estimate(*keys: str, value: str = "value") -> Callable[[Any], Figure]:
    """For an estimate with a value and an `interval`, which the keys lead to."""

    def read(entry: Any) -> Figure:
        for key in keys:
            entry = entry[key]
        return figure_of(entry[value], entry["interval"])

    return read
