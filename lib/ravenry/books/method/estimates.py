"""Means over independent units, with their bootstrap intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ravenry.contract.headlines import Estimate
from ravenry.runtime.intervals import CONFIDENCE, bounded_intervals, percentile_intervals, resample_ratios


class Resampled(NamedTuple):
    value: float | None = None
    samples: NDArray[np.float64] | None = None
    """Its value in each resample. None where there are too few units to resample."""
    units: int = 0

    def estimate(self, is_share: bool = False) -> Estimate:
        if self.samples is None or self.value is None:
            return Estimate(self.value)
        column = self.samples[:, None]
        intervals = bounded_intervals(column, self.value, self.units) if is_share else percentile_intervals(column)
        return Estimate(self.value, intervals[0])


def mean(values: ArrayLike, resamples: int, seed: int) -> Resampled:
    column = np.asarray(values, np.float64).reshape(-1, 1)
    if len(column) < 2:
        return Resampled(float(column[0, 0]) if len(column) else None)
    samples = resample_ratios(len(column), lambda units: (column[units], np.ones_like(column[units])), resamples, seed)
    return Resampled(math.fsum(column[:, 0]) / len(column), samples[:, 0], len(column))


def ratio(above: Resampled, below: Resampled) -> Resampled:
    """Of estimates that were resampled independently. There is no interval if it would have no upper end."""
    if above.value is None or not below.value:
        return Resampled()
    value = above.value / below.value
    if above.samples is None or below.samples is None or np.mean(below.samples == 0) >= (1 - CONFIDENCE) / 2:
        return Resampled(value)
    undefined = np.full_like(above.samples, np.nan)
    return Resampled(value, np.divide(above.samples, below.samples, out=undefined, where=below.samples > 0))
