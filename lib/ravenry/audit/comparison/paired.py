"""The difference between two models in one figure, and its interval, from the items that both were given.

The standard error is the jackknife's, from leaving out one unit at a time, and the interval is Student's. It is widened
as if the models differed in one more unit, which keeps it honest when they differ in few (Agresti and Min, 2005). So
two models that agree on every item still get an interval for a share. That of `bias.largest_gap` takes each model's
largest gap as given.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravenry.contract.units import Units, Weigh
from ravenry.runtime.intervals import Interval, student_quantile, unanimous_interval

_LEAST_SHARE_OF_ROWS = 0.9
"""Texts that are known only by their rows pair up if they are about as many. A text may have dropped out."""
_ROUNDING = 1e-12


class Paired(NamedTuple):
    baseline_value: float
    value: float
    standard_error: float
    units: int
    items: pd.DataFrame
    """The `label` of each, its `baseline_value` and `value`, the two replies, and its `weight` in the figure."""
    unshared: int
    """Items that only one of the models has."""

    @property
    def difference(self) -> float:
        return round(self.value - self.baseline_value, 12)

    def interval(self, confidence: float, of_shares: bool) -> Interval:
        if self.units < 2:
            return None
        if self.standard_error < _ROUNDING:
            return unanimous_interval(self.difference, self.units, (-1, 1), confidence) if of_shares else None
        reach = student_quantile(self.units - 1, confidence) * self.standard_error
        ends = self.difference - reach, self.difference + reach
        return [round(min(max(end, -1), 1) if of_shares else end, 9) for end in ends]

    def changed(self) -> pd.DataFrame:
        """The items in which the models differ, those that move the figure most first."""
        items = self.items.assign(change=self.items.value - self.items.baseline_value)
        items = items[items.change.abs() > _ROUNDING]
        return items.iloc[np.argsort(-(items.change * items.weight).abs().round(12).to_numpy(), kind="stable")]


def paired(baseline: Units, other: Units) -> Paired | None:
    """None if the two have no item in common, or one has no value on those that they have."""
    shared = baseline.items.index.intersection(other.items.index, sort=False)
    most = max(len(baseline.items), len(other.items))
    if not len(shared) or (baseline.by_row and len(shared) < _LEAST_SHARE_OF_ROWS * most):
        return None
    first = baseline.items.loc[shared]
    second = other.items.loc[shared].assign(unit=first.unit)
    if not (first.below.any() and second.below.any()):
        return None
    before, after = _Figure(first, baseline.weigh), _Figure(second, other.weigh)
    shifts = after.shifts.sub(before.shifts, fill_value=0)
    differing = first.unit[(first.above != second.above) | (first.below != second.below)]
    items = pd.DataFrame(
        {
            "label": first.label,
            "baseline_value": first.above / first.below,
            "value": second.above / second.below,
            "baseline_reply": first.reply,
            "reply": second.reply,
            "weight": before.item_weights + after.item_weights,
        }
    )
    unshared = len(baseline.items) + len(other.items) - 2 * len(shared)
    error = _standard_error(shifts, shifts[shifts.index.isin(differing)])
    return Paired(before.value, after.value, error, len(shifts), items, unshared)


class _Figure:
    def __init__(self, items: pd.DataFrame, weigh: Weigh) -> None:
        cells = items[items.below > 0].groupby(["unit", "part"], as_index=False)[["above", "below"]].sum()
        parts = cells.groupby("part")[["above", "below"]].sum()
        ratios = parts.above / parts.below
        weights = weigh(ratios)
        self.value = math.fsum(weights * ratios)
        rest = cells.part.map(parts.below) - cells.below
        moved = (cells.above - cells.part.map(ratios) * cells.below) / rest.where(rest > _ROUNDING)
        self.shifts: Any = (cells.part.map(weights) * moved).groupby(cells.unit).sum()
        """By how much the figure falls when each unit is left out."""
        self.item_weights = items.below * items.part.map(weights.abs() / parts.below).fillna(0)


def _standard_error(shifts: pd.Series, of_differing: pd.Series) -> float:
    """The jackknife's, as if the models differed in one more unit.

    Alone, the jackknife is too sure of itself when they differ in few. For outcomes of right or wrong, the addition
    is that of Agresti and Min (2005).
    """
    one_more = float((of_differing**2).mean()) if len(of_differing) else 0.0
    return math.sqrt((len(shifts) - 1) * float(shifts.var(ddof=0)) + one_more)
