"""Seeds: the short exact matches from which alignments grow, and the runs that they form in a block of the corpus."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel, prefetch

MOST_PER_TEXT = 8
"""Later occurrences of an n-gram in one text are no seeds, so a loop costs no more than its first turns."""
COMMON = 32
"""A seed that the texts hold more often than this is a stock phrase, unless it stands in a streak of seeds."""
STREAK = 8
NO_SEED = -1
TEXT, DOCUMENT, TEXT_START, SOURCE_START, LENGTH = range(5)
"""The columns of an array of runs."""

Hashes = NDArray[np.uint64]
_BASE, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_FILTER_BITS_PER_SEED = 16
_AHEAD = 16


class Seeds(NamedTuple):
    """The n-grams of some texts, grouped by their hash. Positions count the tokens of all texts."""

    length: int
    ids: Ints
    bounds: Longs
    """Where each text starts, and where the last one ends."""
    owners: Ints
    """The text at each position."""
    seeded: NDArray[np.bool_]
    """Whether a seed starts at each position. One more entry, which is false, serves both ends."""
    filter: NDArray[np.uint8]
    directory: Ints
    """The first group for each value of a hash's leading bits."""
    hashes: Hashes
    group_bounds: Ints
    positions: Ints

    @classmethod
    def of(
        cls, ids: Ints, stops: Longs, length: int, wanted: NDArray[np.bool_] | bool = True, most: int = MOST_PER_TEXT
    ) -> Seeds:
        """Those that start at the `wanted` positions, and the `most` occurrences of each in one text."""
        owners = np.repeat(np.arange(len(stops), dtype=np.int32), np.diff(stops, prepend=0))
        at_positions = hash_ngrams(ids, stops, length)
        positions = np.flatnonzero(np.logical_and(at_positions, wanted))
        positions = positions[np.argsort(at_positions[positions], kind="stable")]
        ordered, texts = at_positions[positions], owners[positions]
        late = np.zeros(len(positions), np.bool_)
        late[most:] = ordered[most:] == ordered[:-most]
        late[most:] &= texts[most:] == texts[:-most]
        positions, ordered = positions[~late], ordered[~late]
        seeded = np.zeros(len(ids) + 1, np.bool_)
        seeded[positions] = True
        hashes, firsts = np.unique(ordered, return_index=True)
        group_bounds = np.append(firsts, len(positions)).astype(np.int32)
        filter, directory = _index_hashes(hashes, 1 << max(len(hashes) - 1, 1).bit_length())
        bounds = np.append(0, stops)
        return cls(
            length, ids, bounds, owners, seeded, filter, directory, hashes, group_bounds, positions.astype(np.int32)
        )


@kernel
def hash_ngrams(ids: Ints, stops: Longs, length: int) -> Hashes:
    """Of the n-gram that starts at each position. It is 0 if the n-gram crosses a stop or has an unknown word."""
    hashes, leaving, start = np.zeros(len(ids), np.uint64), np.uint64(1), 0
    for _ in range(length):
        leaving *= _BASE
    for stop in stops:
        own, out, rolling, known = ids[start:stop], hashes[start:stop], np.uint64(0), 0
        for at in range(len(own)):
            rolling = rolling * _BASE + np.uint64(own[at] + 1)
            known = (known + 1) * (own[at] >= 0)
            if at >= length:
                rolling -= leaving * np.uint64(own[np.uint64(at - length)] + 1)
            if at >= length - 1:
                mixed = (rolling ^ rolling >> np.uint64(32)) * _MIXER | np.uint64(1)
                out[np.uint64(at - length + 1)] = mixed * np.uint64(known >= length)
        start = stop
    return hashes


@inline
def _scaled(hashed: np.uint64, size: int) -> np.uint64:
    """A number below `size` that grows with the hash."""
    return (hashed >> np.uint64(32)) * np.uint64(size) >> np.uint64(32)


@inline
def _filter_bits(hashed: np.uint64) -> np.uint8:
    one, seven = np.uint64(1), np.uint64(7)
    return np.uint8(one << (hashed >> np.uint64(24) & seven) | one << (hashed >> np.uint64(28) & seven))


@kernel
def _index_hashes(hashes: Hashes, slots: int) -> tuple[NDArray[np.uint8], Ints]:
    filter, directory = np.zeros(slots * _FILTER_BITS_PER_SEED // 8, np.uint8), np.zeros(slots + 1, np.int32)
    for hashed in hashes:
        filter[_scaled(hashed, len(filter))] |= _filter_bits(hashed)
        directory[_scaled(hashed, slots) + np.uint64(1)] += 1
    return filter, np.cumsum(directory).astype(np.int32)


@kernel
def find_hits(seeds: Seeds, hashes: Hashes, streak: int) -> tuple[Ints, Ints]:
    """The positions of a block that hold a seed, and for every position the seed's group or `NO_SEED`."""
    filter, directory, slots = seeds.filter, seeds.directory, len(seeds.directory) - 1
    hits, count = np.empty(len(hashes) + 1, np.int32), 0
    for at in range(len(hashes)):
        bits = _filter_bits(hashes[at])
        hits[np.uint64(count)] = at
        count += (filter[_scaled(hashes[at], len(filter))] & bits == bits) & (hashes[at] != 0)
    groups, candidates, count = np.full(len(hashes) + 1, NO_SEED, np.int32), count, 0
    for number in range(candidates):
        if number + 2 * _AHEAD < candidates:
            prefetch(directory, np.int64(_scaled(hashes[hits[number + 2 * _AHEAD]], slots)))
            prefetch(seeds.hashes, directory[_scaled(hashes[hits[number + _AHEAD]], slots)])
        at = hits[number]
        slot = _scaled(hashes[at], slots)
        for group in range(directory[slot], directory[slot + np.uint64(1)]):
            if seeds.hashes[group] == hashes[at]:
                groups[at], hits[count] = group, at
                count += 1
    _drop_stock_phrases(seeds.group_bounds, hits[:count], groups, streak)
    return hits[:count], groups


@inline
def _drop_stock_phrases(group_bounds: Ints, hits: Ints, groups: Ints, streak: int) -> None:
    first = 0
    for last in range(len(hits)):
        if last + 1 == len(hits) or hits[last + 1] != hits[last] + 1:
            if last + 1 - first < streak:
                for at in hits[first : last + 1]:
                    if group_bounds[groups[at] + 1] - group_bounds[groups[at]] > COMMON:
                        groups[at] = NO_SEED
            first = last + 1


@kernel
def find_runs(
    seeds: Seeds, ids: Ints, stops: Longs, hits: Ints, groups: Ints, texts: tuple[int, int], limit: int
) -> tuple[Ints, bool]:
    """The maximal runs of consecutive seeds for a range of texts, in the block's order; and whether they are all.

    It gives up when there are more than `limit`.
    """
    own, seeded, size = seeds.ids, seeds.seeded, seeds.length
    lowest, highest = seeds.bounds[texts[0]], seeds.bounds[texts[1]]
    runs, count, document = np.empty((len(hits) + 64, 5), np.int32), 0, 0
    for at in hits:
        if groups[at] == NO_SEED:
            continue
        while stops[document] <= at:
            document += 1
        places = seeds.positions[seeds.group_bounds[groups[at]] : seeds.group_bounds[groups[at] + 1]]
        if count + len(places) > len(runs):
            if count > limit:
                return runs[:count], False
            runs = np.concatenate((runs, np.empty((len(runs) + len(places), 5), np.int32)))
        follows_seed = groups[at - 1] != NO_SEED and (document == 0 or at > stops[document - 1])
        for place in places:
            if place < lowest or place >= highest:
                continue
            text = seeds.owners[place]
            if follows_seed and seeded[place - 1] and own[place - 1] == ids[at - 1] and place > seeds.bounds[text]:
                continue
            room, length = min(stops[document] - at, seeds.bounds[text + 1] - place), 0
            while length < room and own[place + length] == ids[at + length]:
                seed = length - size + 1
                if seed > 0 and not (seeded[place + seed] and groups[at + seed] != NO_SEED):
                    break
                length += 1
            if length >= size:  # or else two n-grams only share their hash
                runs[count, TEXT], runs[count, DOCUMENT], runs[count, LENGTH] = text, document, length
                runs[count, TEXT_START], runs[count, SOURCE_START] = place, at
                count += 1
    return runs[:count], True
