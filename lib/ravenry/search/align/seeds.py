"""Seeds: the short exact matches from which alignments grow, and the runs that they form in a block of the corpus."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel, prefetch
from ravenry.search.align.monotony import LONGEST_START, LOOP, Lengths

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
_HASHED_AT_ONCE = 1 << 16


class Seeds(NamedTuple):
    """The n-grams of some texts, grouped by their hash. Positions count the tokens of all texts.

    Where a run needs more than `length` tokens, its place is in the group of that longer n-gram. The short n-gram has a
    group all the same, which may have no places, since other runs go on through it.
    """

    length: int
    ids: Ints
    bounds: Longs
    """Where each text starts, and where the last one ends."""
    owners: Ints
    """The text at each position."""
    seeded: NDArray[np.bool_]
    """Whether a seed starts at each position. One more entry, which is false, serves both ends."""
    least: Lengths
    """How many tokens a run needs if it starts at each position."""
    filter: NDArray[np.uint8]
    directory: Ints
    """The first group for each value of a hash's leading bits."""
    hashes: Hashes
    group_bounds: Ints
    positions: Ints
    is_common: NDArray[np.bool_]
    longer: NDArray[np.uint32]
    """For each group, the lengths of the longer n-grams that start with its own. Bit `n - 1` stands for `n`."""

    @classmethod
    def of(
        cls,
        ids: Ints,
        stops: Longs,
        length: int,
        wanted: NDArray[np.bool_] | bool = True,
        most: int = MOST_PER_TEXT,
        least: Lengths | None = None,
    ) -> Seeds:
        """Those that start at the `wanted` positions, and the `most` occurrences of each in one text."""
        owners = np.repeat(np.arange(len(stops), dtype=np.int32), np.diff(stops, prepend=0))
        least = np.full(len(ids), length, np.uint8) if least is None else least
        short = hash_ngrams(ids, stops, length)
        known = np.flatnonzero(np.logical_and(short, wanted))
        seeded = np.zeros(len(ids) + 1, np.bool_)
        seeded[known] = least[known] != LOOP
        positions = known[seeded[known] & (known + least[known] <= stops[owners[known]])]
        keys = _hash_starts(ids, positions, least[positions])
        order = np.argsort(keys, kind="stable")
        positions, keys = positions[order], keys[order]
        late = np.zeros(len(positions), np.bool_)
        late[most:] = keys[most:] == keys[:-most]
        late[most:] &= owners[positions[most:]] == owners[positions[:-most]]
        seeded[positions[late]] = False
        positions, keys = positions[~late], keys[~late]

        monotonous = known[least[known] != length]
        hashes = np.sort(np.append(keys, short[monotonous]), kind="stable")
        hashes = hashes[np.diff(hashes, prepend=np.uint64(0)) != 0]
        group_bounds = np.append(0, np.cumsum(_count_in(hashes, keys))).astype(np.int32)
        sizes = np.diff(group_bounds) + _count_in(hashes, short[monotonous[seeded[monotonous]]])
        long, longer = positions[least[positions] > length], np.zeros(len(hashes), np.uint32)
        np.bitwise_or.at(longer, np.searchsorted(hashes, short[long]), np.uint32(1) << least[long] - np.uint32(1))
        table = *_index_hashes(hashes, 1 << max(len(hashes) - 1, 1).bit_length()), hashes, group_bounds
        groups = *table, positions.astype(np.int32), sizes > COMMON, longer
        return cls(length, ids, np.append(0, stops), owners, seeded, least, *groups)


def _count_in(hashes: Hashes, members: Hashes) -> Longs:
    return np.bincount(np.searchsorted(hashes, members), minlength=len(hashes))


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
                out[np.uint64(at - length + 1)] = _mixed(rolling) * np.uint64(known >= length)
        start = stop
    return hashes


@kernel
def _hash_starts(ids: Ints, positions: Longs, lengths: Lengths) -> Hashes:
    """Give the same hashes for n-grams of any lengths."""
    hashes = np.empty(len(positions), np.uint64)
    for number, position in enumerate(positions):
        rolling = np.uint64(0)
        for id in ids[position : position + lengths[number]]:
            rolling = rolling * _BASE + np.uint64(id + 1)
        hashes[number] = _mixed(rolling)
    return hashes


@inline
def _mixed(rolling: np.uint64) -> np.uint64:
    return (rolling ^ rolling >> np.uint64(32)) * _MIXER | np.uint64(1)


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


def find_hits(seeds: Seeds, ids: Ints, stops: Longs, streak: int) -> tuple[Ints, Ints]:
    """The positions of a block that hold a seed, and for every position the seed's group or `NO_SEED`."""
    hits, groups, count = np.empty(len(ids) + 1, np.int32), np.full(len(ids) + 1, NO_SEED, np.int32), 0
    for start in range(0, len(ids), _HASHED_AT_ONCE):
        own = ids[start : start + _HASHED_AT_ONCE + seeds.length - 1]
        first, last = np.searchsorted(stops, [start, start + len(own)])
        hashes = hash_ngrams(own, np.append(stops[first:last] - start, len(own)), seeds.length)
        found = _look_up(seeds, hashes[:_HASHED_AT_ONCE], hits[count:], groups[start:])
        hits[count : count + found] += start
        count += found
    _drop_stock_phrases(seeds.is_common, hits[:count], groups, streak)
    return hits[:count], groups


@kernel
def _look_up(seeds: Seeds, hashes: Hashes, hits: Ints, groups: Ints) -> int:
    filter, directory, slots, count = seeds.filter, seeds.directory, len(seeds.directory) - 1, 0
    for at in range(len(hashes)):
        bits = _filter_bits(hashes[at])
        hits[np.uint64(count)] = at
        count += (filter[_scaled(hashes[at], len(filter))] & bits == bits) & (hashes[at] != 0)
    candidates, count = count, 0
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
    return count


@kernel
def _drop_stock_phrases(is_common: NDArray[np.bool_], hits: Ints, groups: Ints, streak: int) -> None:
    first = 0
    for last in range(len(hits)):
        if last + 1 == len(hits) or hits[last + 1] != hits[last] + 1:
            if last + 1 - first < streak:
                for at in hits[first : last + 1]:
                    if is_common[groups[at]]:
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
    runs, count, document = np.empty((1024, 5), np.int32), 0, 0
    starting = np.empty(LONGEST_START + 1, np.int32)
    for at in hits:
        if groups[at] == NO_SEED:
            continue
        while stops[document] <= at:
            document += 1
        starting[0], found = groups[at], 1
        if seeds.longer[groups[at]]:
            found += _longer_groups(seeds, ids, at, stops[document], seeds.longer[groups[at]], starting[1:])
        follows_seed = groups[at - 1] != NO_SEED and (document == 0 or at > stops[document - 1])
        for number in range(found):
            first, stop = seeds.group_bounds[starting[number]], seeds.group_bounds[starting[number] + 1]
            if count + stop - first > len(runs):
                if count > limit:
                    return runs[:count], False
                runs = np.concatenate((runs, np.empty((len(runs) + stop - first, 5), np.int32)))
            for entry in range(first, stop):
                place = seeds.positions[entry]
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
                agreed = length
                while agreed < min(seeds.least[place], room) and own[place + agreed] == ids[at + agreed]:
                    agreed += 1
                if agreed >= seeds.least[place]:  # or else two n-grams only share their hash
                    runs[count, TEXT], runs[count, DOCUMENT], runs[count, LENGTH] = text, document, length
                    runs[count, TEXT_START], runs[count, SOURCE_START] = place, at
                    count += 1
    return runs[:count], True


@inline
def _longer_groups(seeds: Seeds, ids: Ints, start: int, stop: int, lengths: int, out: Ints) -> int:
    """Write to `out` the groups of the n-grams with these lengths at a position. Gives how many they are."""
    rolling, count, left = np.uint64(0), 0, np.int64(lengths)
    for at in range(start, stop):
        rolling = rolling * _BASE + np.uint64(ids[np.uint64(at)] + 1)
        if left & 1:
            hashed = _mixed(rolling)
            bits = _filter_bits(hashed)
            if seeds.filter[_scaled(hashed, len(seeds.filter))] & bits == bits:
                slot = _scaled(hashed, len(seeds.directory) - 1)
                for group in range(seeds.directory[slot], seeds.directory[slot + np.uint64(1)]):
                    if seeds.hashes[group] == hashed:
                        out[count] = group
                        count += 1
        left >>= 1
        if not left:
            break
    return count
