"""Counterbalancing: choosing words that are, taken together, equally frequent in several corpora.

A list's summed frequencies must differ by less than `--tolerance`, or seven times that in the transitive paradigm. Up
to 100,000 weighted samples are drawn, and the smallest size that qualifies is taken, from Zorro's starting sizes up. If
none does, words are swapped while that narrows the gap. Nouns or adjectives that stay unbalanced are an error. The
other lists are short, so their gap is a warning.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SAMPLES = 100_000
SIZES = 100
_SAMPLES_AT_ONCE = 1000


class Balance(NamedTuple):
    corpora: list[str]
    """The first one's frequencies weight the draw."""
    tolerance: int
    seed: int


class Sample(NamedTuple):
    positions: list[int]
    gap: int
    """Between the largest and the smallest of the corpora's summed frequencies."""


def counterbalanced(frequencies: NDArray[np.int64], size: int, tolerance: int, rng: np.random.Generator) -> Sample:
    """The smallest sample of at least `size` words whose gap is under `tolerance`; failing that, the closest, mended.

    `frequencies` has an axis for words, one for their forms and one for corpora. Every form must occur in the first
    corpus. Sorting by exponential keys draws without replacement, and one such order holds a sample of every size.
    """
    weights = np.log10(frequencies[:, :, 0] + 1).prod(1).astype(np.float32)
    summed, largest = frequencies.sum(1), min(len(weights), size + SIZES - 1)
    best: tuple[tuple[int, int], Sample] | None = None
    for _ in range(SAMPLES // _SAMPLES_AT_ONCE):
        keys = rng.standard_exponential((_SAMPLES_AT_ONCE, len(weights)), np.float32) / weights
        first = np.argpartition(keys, largest - 1)[:, :largest]
        orders = np.take_along_axis(first, np.take_along_axis(keys, first, 1).argsort(kind="stable"), 1)
        sums = [summed[:, corpus][orders].cumsum(1)[:, size - 1 :] for corpus in range(summed.shape[1])]
        gaps = np.ptp(sums, axis=0).T
        excess = np.maximum(gaps - tolerance + 1, 0)
        extra, row = map(int, np.unravel_index(excess.argmin(), excess.shape))
        rank = int(excess[extra, row]), extra
        if best is None or rank < best[0]:
            best = rank, Sample(sorted(orders[row, : size + extra].tolist()), int(gaps[extra, row]))
        if best[0] == (0, 0) or size == len(weights):
            break
    assert best is not None
    return _mended(best[1], summed, tolerance)


def _mended(sample: Sample, summed: NDArray[np.int64], tolerance: int) -> Sample:
    """Where one corpus favours most words, chance may never balance them. Swap words while that narrows the gap."""
    while sample.gap >= tolerance and len(others := np.setdiff1d(np.arange(len(summed)), sample.positions)):
        own = summed[sample.positions]
        gaps = np.ptp(own.sum(0) - own[:, None] + summed[others], axis=2)
        leaves, enters = map(int, np.unravel_index(gaps.argmin(), gaps.shape))
        if gaps[leaves, enters] >= sample.gap:
            break
        kept = sample.positions[:leaves] + sample.positions[leaves + 1 :]
        sample = Sample(sorted([*kept, int(others[enters])]), int(gaps[leaves, enters]))
    return sample
