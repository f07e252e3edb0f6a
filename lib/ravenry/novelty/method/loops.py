"""A text that loops copies the same run again and again, each time a little further on.

Spans may overlap, but a loop is listed once: a span is left out if it overlaps an earlier one with the same tokens by
more than half.
"""

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import kernel

_BASE = np.uint64(0x9E3779B97F4A7C15)


def repeats_in_loops(ids: Ints, ends: Longs, lengths: Longs) -> NDArray[np.bool_]:
    """Which runs have the same tokens as an earlier one that they overlap by more than half. Runs are in order."""
    if not np.any(2 * np.diff(ends) < lengths[1:]):
        return np.zeros(len(ends), np.bool_)
    return _repeats(ids, ends + 1, lengths.astype(np.int64))


@kernel
def _repeats(ids: Ints, stops: Longs, lengths: Longs) -> NDArray[np.bool_]:
    """A hash finds the earlier run. Tokens are then compared, but only those that the last repeat did not settle."""
    hashes, powers = np.zeros(len(ids) + 1, np.uint64), np.ones(lengths.max() + 1, np.uint64)
    for position in range(len(ids)):
        hashes[position + 1] = hashes[position] * _BASE + np.uint64(ids[position] + 1)
    for length in range(1, len(powers)):
        powers[length] = powers[length - 1] * _BASE
    periods, latest = np.zeros(len(stops), np.int64), {np.uint64(0): -1}
    for run in range(len(stops)):
        stop, length = stops[run], lengths[run]
        key = hashes[stop] - hashes[stop - length] * powers[length]
        earlier = latest[key] if key in latest else -1  # noqa: SIM401
        latest[key] = run
        if earlier >= 0 and lengths[earlier] == length and 2 * (stop - stops[earlier]) < length:
            period = stop - stops[earlier]
            start = stop - (period if periods[earlier] == period else length)
            if np.array_equal(ids[start:stop], ids[start - period : stop - period]):
                periods[run] = period
    return periods > 0
