"""Headline figures, which the joint report leads with, thresholds bound, and the history keeps.

In a joint audit, shares run from 0 to 1, also where an audit's own summary gives percentages. They stand under
`figures` in `summary.json` and in `tables/figures`. `books.srr` is that audit's `srr_corrected`, and
`books.srr_published` is its `srr`. The interval of `bias.largest_gap` is widened to hold for all the gaps together.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ravenry.report.numbers import MISSING, decimal, percent


class Estimate(NamedTuple):
    """A figure with its 95% interval. Either may be None.

    A summary holds one under `KEY` and `KEY_interval`, or under `KEY` and `interval` in an entry of its own.
    """

    value: float | None = None
    interval: list[float] | None = None

    @classmethod
    def read(cls, entry: Mapping[str, Any], key: str = "value") -> "Estimate":
        return cls(entry[key], entry[f"{key}_interval" if f"{key}_interval" in entry else "interval"])

    def as_entry(self, key: str = "value", **more: Any) -> dict[str, Any]:
        return {key: self.value, "interval": self.interval, **more}

    def as_keys(self, key: str) -> dict[str, Any]:
        return {key: self.value, f"{key}_interval": self.interval}

    def divided_by(self, divisor: float) -> "Estimate":
        value = None if self.value is None else self.value / divisor
        return Estimate(value, self.interval and [bound / divisor for bound in self.interval])

    def interval_text(self, show: Callable[[float], str]) -> str:
        return " to ".join(map(show, self.interval)) if self.interval else MISSING


class Headline(NamedTuple):
    title: str
    read: Callable[[Any], Estimate]
    """From one model's entry in the audit's summary; or if `traced`, from what its tracer made of that model."""
    traced: bool = False
    digits: int | None = None
    """None for a share, which is from 0 to 1."""
    meaning: str = ""
    """For a reader who does not know the term in its title."""
    paired: bool = True
    """Whether the audit supplies its `Units`, so that models can be compared in it."""
    part: str | None = None
    """The key under which an entry holds the figure, if a model may lack that part of the audit."""

    def is_in(self, entry: Any) -> bool:
        return entry is not None and (self.part is None or self.part in entry)

    def text(self, value: float | None) -> str:
        return percent(value) if self.digits is None else decimal(value, self.digits)

    def change(self, difference: float) -> str:
        """With its sign. That of two shares is in percentage points."""
        return f"{100 * difference:+.1f}" if self.digits is None else f"{difference:+,.{self.digits}f}"


def read_estimate(*path: str, key: str = "value", per: int = 1) -> Callable[[Any], Estimate]:
    """Reads the estimate that a path leads to in a model's entry. One that is stored `per` 100 becomes a share."""

    def read(entry: Any) -> Estimate:
        for step in path:
            entry = entry[step]
        if entry is None:
            return Estimate()
        estimate = Estimate.read(entry, key)
        return estimate if per == 1 else estimate.divided_by(per)

    return read
