"""The compiled steps of n-gram counting. A window is the K tokens from one position, padded with `NONE`."""

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel

NONE = -1
Bytes = NDArray[np.uint8]
_MULTIPLIER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


@inline
def _mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _MULTIPLIER
    return state ^ state >> _HALF


@inline
def _copy(data: Bytes, start: int, stop: int, out: Bytes, at: int) -> int:
    for offset in range(stop - start):
        out[np.uint64(at + offset)] = data[np.uint64(start + offset)]
    return at + stop - start


@kernel
def by_bucket(stream: Ints, weights: Ints, data: Bytes, starts: Ints, ends: Ints, buckets: int) -> tuple[Ints, Longs]:
    """The positions with a weight, grouped by a hash of their first two words, and the groups' bounds."""
    hashes = np.zeros(len(starts) + 1, np.uint64)  # the last serves NONE
    for word in range(len(starts)):
        for byte in data[starts[word] : ends[word]]:
            hashes[word] = _mixed(hashes[word], np.uint64(byte + 1))
    positions = np.flatnonzero(weights)
    chosen, bounds = np.empty(len(positions), np.int32), np.zeros(buckets + 1, np.int64)
    for index, position in enumerate(positions):
        pair = _mixed(_mixed(_MULTIPLIER, hashes[stream[position]]), hashes[stream[position + 1]])
        chosen[index] = (pair >> _HALF) * np.uint64(buckets) >> _HALF
        bounds[chosen[index] + 1] += 1
    bounds = np.cumsum(bounds)
    free, grouped = bounds.copy(), np.empty(len(positions), np.int32)
    for index, position in enumerate(positions):
        grouped[free[chosen[index]]] = position
        free[chosen[index]] += 1
    return grouped, bounds


@kernel
def distinct_windows(stream: Ints, weights: Ints, positions: Ints, k: int, local: Ints) -> tuple[Ints, Ints]:
    """A row for each distinct window, with its weight last, and the words that the rows number from 0.

    `local` is scratch space with `NONE` for each word, and is left that way.
    """
    rows, words = np.empty((len(positions), k + 1), np.int32), np.empty(min(k * len(positions), len(local)), np.int32)
    table = np.full(2 * len(positions) + 1, NONE, np.int32)
    count = used = 0
    for position in positions:
        mixed, token = _MULTIPLIER, 0
        for offset in range(k):
            token = NONE if token == NONE else stream[position + offset]
            if token != NONE and local[token] == NONE:
                local[token], words[used] = used, token
                used += 1
            rows[count, offset] = NONE if token == NONE else local[token]
            mixed = _mixed(mixed, np.uint64(np.uint32(token)))
        slot = int(np.int64((mixed >> _HALF) * np.uint64(len(table)) >> _HALF))
        while table[slot] != NONE and _shared(rows, table[slot], count, k) < k:
            slot = slot + 1 if slot + 1 < len(table) else 0
        if table[slot] == NONE:
            table[slot], rows[count, k] = count, 0
            count += 1
        rows[table[slot], k] += weights[position]
    for word in words[:used]:
        local[word] = NONE
    return rows[:count], words[:used]


@inline
def _shared(rows: Ints, one: int, other: int, k: int) -> int:
    length = 0
    while length < k and rows[one, length] == rows[other, length]:
        length += 1
    return length


@kernel
def sorted_windows(rows: Ints, bases: Longs, ranks: Ints, words: int) -> tuple[Ints, Ints]:
    """The rows with `ranks[base + word]` for each word, sorted, and the tokens each shares with the one before."""
    k = rows.shape[1] - 1
    current, spare = np.empty_like(rows), np.empty_like(rows)
    for row in range(len(rows)):
        for column in range(k):
            current[row, column] = NONE if rows[row, column] == NONE else ranks[bases[row] + rows[row, column]]
        current[row, k] = rows[row, k]
    for column in range(k - 1, -1, -1):  # a radix sort, last token first
        free = np.zeros(words + 2, np.int64)
        for row in range(len(rows)):
            free[current[row, column] + 2] += 1
        free = np.cumsum(free)
        for row in range(len(rows)):
            target = free[current[row, column] + 1]
            free[current[row, column] + 1] += 1
            for field in range(k + 1):
                spare[target, field] = current[row, field]
        current, spare = spare, current
    shared = np.zeros(len(rows), np.int32)
    for row in range(1, len(rows)):
        shared[row] = _shared(current, row - 1, row, k)
    return current, shared


@kernel
def ngram_counts(rows: Ints, shared: Ints, n: int) -> tuple[Longs, Longs]:
    """The first row and the count of each n-gram. Windows of one token carry the unigrams, and no others do."""
    k = rows.shape[1] - 1
    firsts, counts = np.empty(len(rows), np.int64), np.zeros(len(rows), np.int64)
    count = 0
    for row in range(len(rows)):
        if rows[row, n - 1] != NONE and (n > 1 or k == 1 or rows[row, 1] == NONE):
            if shared[row] < n:
                firsts[count] = row
                count += 1
            counts[count - 1] += rows[row, k]
    return firsts[:count], counts[:count]


@kernel
def spelled(rows: Ints, chosen: Longs, n: int, data: Bytes, starts: Ints, ends: Ints) -> tuple[Longs, Bytes]:
    """The first n words of the chosen rows, joined by spaces: the offsets and the bytes of an Arrow array."""
    offsets = np.zeros(len(chosen) + 1, np.int64)
    for index, row in enumerate(chosen):
        size = n - 1
        for column in range(n):
            size += ends[rows[row, column]] - starts[rows[row, column]]
        offsets[index + 1] = offsets[index] + size
    out = np.full(offsets[-1], ord(" "), np.uint8)
    for index, row in enumerate(chosen):
        at = offsets[index]
        for column in range(n):
            at = _copy(data, starts[rows[row, column]], ends[rows[row, column]], out, at) + 1
    return offsets, out
