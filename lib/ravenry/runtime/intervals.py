"""Intervals over independent units: a seeded bootstrap for ratios of sums, and formulas for where it fails.

A bootstrap fails at the edges, since no resample holds what no unit showed. So where a share's interval would reach 0%
or 100%, it is Wilson's over the units: 9 of 9 is 70.1% to 100%. Where all units have the same value, the interval
allows for as many different ones as could have gone unseen. A figure with no bounds, such as a mean length, then has no
interval.
"""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ravenry.runtime.seeding import generator

CONFIDENCE = 0.95
_UNITS_PER_BLOCK = 2048
Interval = list[float] | None
Bounds = tuple[float, float]
"""The least and the greatest value that a figure can have."""
SHARE: Bounds = (0, 1)
PERCENT: Bounds = (0, 100)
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
    """The central 95% of each column of `samples`, ignoring NaN. Resamples that are all alike give no interval."""
    return [own if own and own[0] < own[1] else None for own in map(_central, samples.T)]


def bounded_intervals(
    samples: NDArray[np.float64], values: ArrayLike, units: ArrayLike, bounds: Bounds = SHARE
) -> list[Interval]:
    """The same for figures that have `bounds`, given each one's value and how many units it rests on.

    No resample holds what no unit showed, so 9 of 9 would be "100% to 100%". Where the resamples are all alike or
    reach a bound, a formula takes their place.
    """
    least, most = bounds
    columns = samples.shape[1]
    figures = np.broadcast_to(np.asarray(values, float), columns).tolist()
    intervals: list[Interval] = []
    for own, value, count in zip(map(_central, samples.T), figures, np.broadcast_to(units, columns), strict=True):
        if own is None or not count:
            intervals.append(None)
        elif own[0] == own[1]:
            intervals.append(unanimous_interval(value, int(count), bounds))
        elif own[0] <= least or own[1] >= most:
            share = (value - least) / (most - least)
            intervals.append([round(least + end * (most - least), 9) for end in wilson_interval(share * count, count)])
        else:
            intervals.append(own)
    return intervals


def unanimous_interval(value: float, units: int, bounds: Bounds, confidence: float = CONFIDENCE) -> list[float]:
    """For a value that every unit has. It allows for as many other units as could have gone unseen, at either bound."""
    unseen = wilson_interval(0, units, confidence)[1]
    return [round(value + unseen * (bound - value), 9) for bound in bounds]


def wilson_interval(count: float, total: float, confidence: float = CONFIDENCE) -> list[float]:
    """For the share of units that have some property (Wilson, 1927). It has a width also at none and at all."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    middle, spread = count + z**2 / 2, z * math.sqrt(max(count * (total - count), 0) / total + z**2 / 4)
    return [round(float(max(bound, 0) / (total + z**2)), 9) for bound in (middle - spread, middle + spread)]


def student_quantile(freedom: int, confidence: float) -> float:
    """The standard errors that an interval reaches on each side, by Student's t. Its angle has a cosine's density."""
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 50_001)
    mass = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return math.sqrt(freedom) * math.tan(np.interp(confidence, mass / mass[-1], angles))


def _central(resamples: NDArray[np.float64]) -> Interval:
    tail, known = (1 - CONFIDENCE) / 2, resamples[~np.isnan(resamples)]
    # Rounding hides the last bits, which depend on how the linear algebra library orders its sums.
    return np.quantile(known, [tail, 1 - tail]).round(9).tolist() if len(known) else None
