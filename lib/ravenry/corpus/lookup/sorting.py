"""Sorting the suffixes of token ids, by the prefix doubling of Larsson and Sadakane (2007).

Few runs of eight words recur in prose, so most suffixes are in place after three rounds. A round looks only at the
groups of suffixes that are still equal.
"""

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.jit import inline, kernel, prefetch

Positions = NDArray[np.uint32]
SEPARATOR = 0
_AHEAD, _FEW = 24, 40
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
_FIRST = np.uint32(1 << 31)
"""Marks the first of a group in a list of places in the suffix array."""


@kernel
def sort_suffixes(ids: Positions, distinct: int) -> tuple[Positions, Positions]:
    """The suffix array, and where each id's suffixes start in it. `ids` must end in a separator, and is overwritten.

    Suffixes that are equal up to a separator are in the order of their positions.
    """
    starts = np.zeros(distinct + 1, np.uint32)
    for id in ids:
        starts[id + 1] += 1
    largest = starts.max()
    starts = np.cumsum(starts).astype(np.uint32)
    suffixes, free, ranks = np.empty(len(ids), np.uint32), starts.copy(), ids
    for position in range(len(ids)):
        id = ids[position]
        suffixes[free[id]] = position
        ranks[position] = free[id] if id == SEPARATOR else starts[id]
        free[id] += 1
    tied, count = np.empty(len(ids), np.uint32), 0
    for id in range(1, distinct):
        if starts[id + 1] - starts[id] > 1:
            for place in range(starts[id], starts[id + 1]):
                tied[count] = place | (_FIRST if place == starts[id] else 0)
                count += 1
    keys, spare, tally = np.empty(largest, np.uint64), np.empty(largest, np.uint64), np.empty(256, np.uint32)
    depth = 1
    while count:
        count = _refine(suffixes, ranks, tied[:count], depth, keys, spare, tally)
        depth *= 2
    return suffixes, starts


@inline
def _refine(
    suffixes: Positions, ranks: Positions, tied: Positions, depth: int, keys: NDArray, spare: NDArray, tally: Positions
) -> int:
    """Sort each group by what follows its first `depth` tokens. Those still tied move to the front of `tied`."""
    kept = at = 0
    while at < len(tied):
        first, size = tied[at] & ~_FIRST, 0
        while size == 0 or (at < len(tied) and tied[at] < _FIRST):
            if at + 2 * _AHEAD < len(tied):
                prefetch(suffixes, tied[at + 2 * _AHEAD] & ~_FIRST)
                prefetch(ranks, suffixes[tied[at + _AHEAD] & ~_FIRST] + depth)
            position = suffixes[first + size]
            keys[size] = np.uint64(ranks[np.uint64(position + depth)]) << _HALF | np.uint64(position)
            size, at = size + 1, at + 1
        if size <= _FEW:
            _insertion_sort(keys[:size])
        else:
            _radix_sort(keys[:size], spare[:size], tally, len(ranks))
        start = 0
        for member in range(size):
            if member + _AHEAD < size:
                prefetch(ranks, np.int64(keys[member + _AHEAD] & _LOW))
            suffixes[first + member] = position = np.uint32(keys[member] & _LOW)
            if start:
                ranks[position] = first + start
            is_last = member + 1 == size or keys[member + 1] >> _HALF != keys[member] >> _HALF
            if not (is_last and member == start):
                tied[kept] = (first + member) | (_FIRST if member == start else 0)
                kept += 1
            if is_last:
                start = member + 1
    return kept


@inline
def _insertion_sort(keys: NDArray) -> None:
    for stop in range(1, len(keys)):
        key, at = keys[stop], stop
        while at and keys[np.uint64(at - 1)] > key:
            keys[np.uint64(at)] = keys[np.uint64(at - 1)]
            at -= 1
        keys[np.uint64(at)] = key


@inline
def _radix_sort(keys: NDArray, spare: NDArray, tally: Positions, ranks: int) -> None:
    """By the upper half of each key, which is below `ranks`."""
    bits = 7 if ranks <= 1 << 28 else 8
    for shift in range(32, 32 + 4 * bits, 2 * bits):
        _sort_by_digit(keys, spare, tally[: 1 << bits], np.uint64(shift))
        _sort_by_digit(spare, keys, tally[: 1 << bits], np.uint64(shift + bits))


@inline
def _sort_by_digit(keys: NDArray, out: NDArray, tally: Positions, shift: np.uint64) -> None:
    mask, total = np.uint64(len(tally) - 1), 0
    for digit in range(len(tally)):
        tally[digit] = 0
    for key in keys:
        tally[key >> shift & mask] += 1
    for digit in range(len(tally)):
        tally[digit], total = total, total + tally[digit]
    for key in keys:
        out[tally[key >> shift & mask]] = key
        tally[key >> shift & mask] += 1
