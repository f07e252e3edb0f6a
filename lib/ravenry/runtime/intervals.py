"""Intervals over independent units: a seeded bootstrap for ratios of sums, and a formula for shares."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.seeding import generator

CONFIDENCE = 0.95
_UNITS_PER_BLOCK = 2048
Interval = list[float] | None
Sums = Callable[[slice], tuple[NDArray, NDArray]]
"""The numerators and the denominators of a range of units, each with a row per unit and a column per figure."""


def resample_ratios(units: int, sums: Sums, resamples: int, seed: int) -> NDArray[np.float64]:
    """Each figure in each resample of the units; NaN where its denominator is zero.

    Units are taken a block at a time, so memory does not grow with their number. The draws depend only on `seed`
    and `units`, so that figures over the same units are paired across calls.
    """
    rng = generator(seed, "bootstrap", units)
    blocks = [slice(start, min(start + _UNITS_PER_BLOCK, units)) for start in range(0, units, _UNITS_PER_BLOCK)]
    draws = rng.multinomial(units, [(block.stop - block.start) / units for block in blocks], size=resamples)
    above = below = np.zeros(())
    for block, counts in zip(blocks, draws.T, strict=True):
        size = block.stop - block.start
        cells = np.repeat(np.arange(resamples) * size, counts) + rng.integers(size, size=counts.sum())
        weights = np.bincount(cells, minlength=resamples * size).reshape(resamples, size).astype(np.float64)
        numerators, denominators = sums(block)
        above, below = above + weights @ numerators, below + weights @ denominators
    return np.divide(above, below, out=np.full_like(above, np.nan), where=below > 0)


def percentile_intervals(samples: NDArray[np.float64]) -> list[Interval]:
    """The central 95% of each column of `samples`, ignoring NaN; None for a column that has nothing else."""
    tail = (1 - CONFIDENCE) / 2
    columns = (column[~np.isnan(column)] for column in samples.T)
    # Rounding hides the last bits, which depend on how the linear algebra library orders its sums.
    return [np.quantile(column, [tail, 1 - tail]).round(9).tolist() if len(column) else None for column in columns]


def wilson_interval(count: int, total: int) -> list[float]:
    """For the share of units that have some property (Wilson, 1927). It has a width also at none and at all."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    middle, spread = count + z**2 / 2, z * math.sqrt(count * (total - count) / total + z**2 / 4)
    return [round(max(bound, 0) / (total + z**2), 9) for bound in (middle - spread, middle + spread)]
