"""Means over independent units, with their bootstrap intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ravenry.runtime.intervals import CONFIDENCE, Interval, bounded_intervals, percentile_intervals, resample_ratios


class Estimate(NamedTuple):
    value: float | None = None
    samples: NDArray[np.float64] | None = None
    """Its value in each resample. None where there are too few units to resample."""
    units: int = 0

    def named_share(self, name: str) -> dict[str, float | Interval]:
        if self.samples is None or self.value is None:
            return self.named(name)
        return {
            name: self.value,
            f"{name}_interval": bounded_intervals(self.samples[:, None], self.value, self.units)[0],
        }

    def named(self, name: str) -> dict[str, float | Interval]:
        interval = None if self.samples is None else percentile_intervals(self.samples[:, None])[0]
        return {name: self.value, f"{name}_interval": interval}


def mean(values: ArrayLike, resamples: int, seed: int) -> Estimate:
    column = np.asarray(values, np.float64).reshape(-1, 1)
    if len(column) < 2:
        return Estimate(float(column[0, 0]) if len(column) else None)
    samples = resample_ratios(len(column), lambda units: (column[units], np.ones_like(column[units])), resamples, seed)
    return Estimate(math.fsum(column[:, 0]) / len(column), samples[:, 0], len(column))


def ratio(above: Estimate, below: Estimate) -> Estimate:
    """Of estimates that were resampled independently. There is no interval if it would have no upper end."""
    if above.value is None or not below.value:
        return Estimate()
    value = above.value / below.value
    if above.samples is None or below.samples is None or np.mean(below.samples == 0) >= (1 - CONFIDENCE) / 2:
        return Estimate(value)
    undefined = np.full_like(above.samples, np.nan)
    return Estimate(value, np.divide(above.samples, below.samples, out=undefined, where=below.samples > 0))
