"""What leaked items add to a score: the estimated performance gain of Singh et al. (2024)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.intervals import bounded_intervals, percentile_intervals, resample_ratios
from ravenry.runtime.seeding import generator

THRESHOLDS = tuple(step / 10 for step in range(1, 11))
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Scored(NamedTuple):
    """The items that have a score for one metric."""

    totals: Floats
    weights: Floats
    flagged: Flags
    leak_scores: Floats
    """The item is flagged at any threshold up to this."""


def gain_figures(items: Scored, resamples: int, seed: int) -> dict[str, Any]:
    """The metric on all, clean and flagged items, and the gain: all minus clean. A figure of no items is None."""
    subsets = np.column_stack(
        [np.ones_like(items.flagged), ~items.flagged, items.flagged, *(items.leak_scores < own for own in THRESHOLDS)]
    )
    totals, weights = subsets * items.totals[:, None], subsets * items.weights[:, None]
    with np.errstate(invalid="ignore"):
        means = totals.sum(axis=0) / weights.sum(axis=0)
    samples = resample_ratios(len(totals), lambda some: (totals[some], weights[some]), resamples, seed)
    sizes, gains = subsets.sum(axis=0).tolist(), means[0] - means
    are_shares = np.all((items.totals >= 0) & (items.totals <= items.weights))
    of_means = bounded_intervals(samples, means, sizes) if are_shares else percentile_intervals(samples)
    intervals, gain_intervals = (
        [interval if size > 1 else None for interval, size in zip(own, sizes, strict=True)]
        for own in (of_means, percentile_intervals(samples[:, :1] - samples))
    )
    names = ("all", "clean", "flagged")
    return {
        **{name: _figure(mean) for name, mean in zip(names, means, strict=False)},
        "gain": _figure(gains[1]),
        "intervals": dict(zip(names, intervals, strict=False)) | {"gain": gain_intervals[1]},
        "p_value": _permutation_test(items, resamples, seed),
        "items": dict(zip(names, sizes, strict=False)),
        "by_threshold": [
            {"threshold": threshold, "flagged": sizes[0] - size, "gain": _figure(gain), "interval": interval}
            for threshold, size, gain, interval in zip(
                THRESHOLDS, sizes[3:], gains[3:], gain_intervals[3:], strict=True
            )
        ],
    }


def _permutation_test(items: Scored, permutations: int, seed: int) -> float | None:
    """How often as many items, flagged at random, give a gain as far from zero."""
    size, flagged = len(items.flagged), int(items.flagged.sum())
    if flagged in (0, size):
        return None
    rng, total, weight = generator(seed, "permutation", size, flagged), items.totals.sum(), items.weights.sum()

    def gain(chosen: NDArray) -> float:
        with np.errstate(invalid="ignore", divide="ignore"):
            return total / weight - (total - items.totals[chosen].sum()) / (weight - items.weights[chosen].sum())

    observed = abs(gain(items.flagged))
    drawn = np.abs([gain(rng.choice(size, flagged, replace=False, shuffle=False)) for _ in range(permutations)])
    return (1 + int(np.count_nonzero(drawn >= observed - 1e-12))) / (1 + permutations)


def _figure(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
