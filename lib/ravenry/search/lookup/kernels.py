"""Binary searches in one shard. A query's ids are the shard's own, and a word that it lacks is `UNKNOWN`.

A kernel that takes the shard's `Blocks` checks what it reads of the shard.
"""

import heapq

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.lookup.checksums import Blocks, Bytes, check_items, checked_item
from ravenry.corpus.lookup.shard import id_at
from ravenry.corpus.lookup.sorting import Positions
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.vocabulary import UNKNOWN
from ravenry.runtime.jit import inline, kernel, prefetch

Suffixes = tuple[Bytes, int, Positions, Positions]
"""A shard's ids, their width, its suffix array, and where each id's suffixes start."""
SHORT = 32
"""Matches of up to this length are measured at every token. Longer ones mostly follow from their neighbours."""
CELL_BITS = 5
_AT_ONCE = 128


@kernel
def find_words(blocks: Blocks, known: Bytes, known_starts: Longs, data: Bytes, starts: Ints, ends: Ints) -> Ints:
    """The id of each word."""
    ids = np.full(len(starts), UNKNOWN, np.int32)
    for word in range(len(starts)):
        low, high, size = 0, len(known_starts) - 1, ends[word] - starts[word]
        while low < high:
            middle = (low + high) >> 1
            first, same = checked_item(blocks, known_starts, middle), 0
            other_size = checked_item(blocks, known_starts, middle + 1) - first
            check_items(blocks, known, first, first + other_size)
            while same < min(size, other_size) and known[first + same] == data[starts[word] + same]:
                same += 1
            if same == size == other_size:
                ids[word] = middle + 1
                break
            if same < size and (same == other_size or known[first + same] < data[starts[word] + same]):
                low = middle + 1
            else:
                high = middle
    return ids


@inline
def _compare(
    blocks: Blocks, ids: Bytes, width: int, position: int, query: Ints, start: int, same: int, size: int
) -> tuple[int, bool]:
    """How many tokens a suffix shares with an n-gram, given that it shares `same`; and whether it sorts before it."""
    while same < size:
        own, wanted = id_at(blocks, ids, width, position + same), query[np.uint64(start + same)]
        if own != wanted:
            return same, own < wanted
        same += 1
    return same, False


@inline
def _suffixes_of_word(blocks: Blocks, shard: Suffixes, id: int) -> tuple[int, int]:
    _, _, _, word_suffixes = shard
    return checked_item(blocks, word_suffixes, id), checked_item(blocks, word_suffixes, id + 1)


@inline
def _bisect(
    blocks: Blocks, shard: Suffixes, low: int, high: int, query: Ints, start: int, size: int, after: bool
) -> tuple[int, int]:
    """The first suffix that starts with an n-gram, or the first `after` those; and the most tokens that one shares."""
    ids, width, suffixes, _ = shard
    below = above = 1
    while low < high:
        middle = (low + high) >> 1
        position = checked_item(blocks, suffixes, middle)
        same, is_before = _compare(blocks, ids, width, position, query, start, min(below, above), size)
        if is_before or (after and same == size):
            low, below = middle + 1, same
        else:
            high, above = middle, same
    return low, max(below, above)


@kernel
def find_ranges(blocks: Blocks, shard: Suffixes, query: Ints, starts: Longs, sizes: Longs) -> tuple[Longs, Longs]:
    """For each n-gram, the range of the suffixes that start with it."""
    lows, highs = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    for number in range(len(starts)):
        start, size = starts[number], sizes[number]
        if query[start] != UNKNOWN:
            low, high = _suffixes_of_word(blocks, shard, query[start])
            low, same = _bisect(blocks, shard, low, high, query, start, size, False)
            if same == size:
                lows[number], highs[number] = low, _bisect(blocks, shard, low, high, query, start, size, True)[0]
    return lows, highs


@kernel
def short_matches(blocks: Blocks, shard: Suffixes, query: Ints, room: Ints, most: int) -> Ints:
    """How many tokens occur from each one on, up to `most` and to the `room` that its sequence has left.

    A search waits on memory at every step, so many take their steps in turn.
    """
    ids, width, suffixes, _ = shard
    lengths, searches = np.zeros(len(query), np.int32), np.empty((_AT_ONCE, 4), np.int64)
    following = active = 0
    while active or following < len(query):
        while active < _AT_ONCE and following < len(query):
            if query[following] != UNKNOWN:
                low, high = _suffixes_of_word(blocks, shard, query[following])
                searches[active, 0], searches[active, 1], searches[active, 2] = following, low, high
                prefetch(suffixes, (low + high) >> 1)
                lengths[following], active = 1, active + 1
            following += 1
        for search in range(active):
            position = checked_item(blocks, suffixes, (searches[search, 1] + searches[search, 2]) >> 1)
            searches[search, 3] = position
            prefetch(ids, (position + 1) * width)
        kept = 0
        for search in range(active):
            start, low, high, position = (
                searches[search, 0],
                searches[search, 1],
                searches[search, 2],
                searches[search, 3],
            )
            size, middle = min(most, room[np.uint64(start)]), (low + high) >> 1
            same, is_before = _compare(blocks, ids, width, position, query, start, 1, size)
            lengths[np.uint64(start)] = max(lengths[np.uint64(start)], same)
            low, high = low + (middle + 1 - low) * is_before, middle + (high - middle) * is_before
            searches[kept, 0], searches[kept, 1], searches[kept, 2] = start, low, high
            prefetch(suffixes, (low + high) >> 1)
            kept += (low < high) & (same < size)
        active = kept
    return lengths


@kernel
def lengthen_matches(blocks: Blocks, shard: Suffixes, query: Ints, room: Ints, lengths: Ints, patience: int) -> bool:
    """Correct the lengths that stopped at `SHORT`. It gives up once those that it measured add up to `patience`.

    Where a match ends never moves back, so between two matches that end together, all do.
    """
    first, pending = 0, [(0, 0)][:0]
    for last in range(len(query)):
        if lengths[last] < SHORT:
            first = last + 1
        elif last + 1 == len(query) or lengths[last + 1] < SHORT:
            lengths[first] = _longest(blocks, shard, query, first, room)
            lengths[last] = _longest(blocks, shard, query, last, room)
            pending.append((first, last))
            while pending and patience > 0:
                left, right = pending.pop()
                if left + lengths[left] == right + lengths[right]:
                    for start in range(left + 1, right):
                        lengths[start] = lengths[start - 1] - 1
                elif right - left > 1:
                    middle = (left + right) >> 1
                    lengths[middle] = _longest(blocks, shard, query, middle, room)
                    patience -= lengths[middle]
                    pending.append((left, middle))
                    pending.append((middle, right))
    return patience > 0


@inline
def _longest(blocks: Blocks, shard: Suffixes, query: Ints, start: int, room: Ints) -> int:
    low, high = _suffixes_of_word(blocks, shard, query[start])
    return _bisect(blocks, shard, low, high, query, start, room[start], False)[1]


@inline
def _count_up_to(ordered: Positions, value: int) -> int:
    """As `np.searchsorted`, for which numba imports SciPy when it loads a kernel."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        if ordered[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def visit_ranges(
    suffixes: Positions,
    bounds: Positions,
    orders: Positions,
    shared: NDArray[np.bool_],
    lows: Longs,
    highs: Longs,
    keep: int,
) -> tuple[Longs, Longs, Longs]:
    """Go through the occurrences of n-grams, given the pieces' bounds, their order, and which are `shared`.

    Gives each n-gram's number of pieces that are not shared; a row of n-gram and piece for those that are; and a row of
    n-gram and position for its first `keep` occurrences.
    """
    documents, seen = np.zeros(len(lows), np.int64), np.zeros(len(orders), np.int32)
    in_shared, firsts = [0][:0], [0][:0]
    for number in range(len(lows)):
        earliest, unseen = [0][:0], len(orders)  # a heap of negated keys
        for position in suffixes[lows[number] : highs[number]]:
            piece = _count_up_to(bounds, position) - 1
            if seen[piece] <= number:
                seen[piece], unseen = number + 1, unseen - 1
                if shared[piece]:
                    in_shared.append(number)
                    in_shared.append(piece)
                else:
                    documents[number] += 1
                if not (unseen or keep):
                    break
            key = int(np.int64(orders[piece]) << 32 | np.int64(position))
            if len(earliest) < keep:
                heapq.heappush(earliest, -key)
            elif keep and -key > earliest[0]:
                heapq.heapreplace(earliest, -key)
        latest_first = [-heapq.heappop(earliest) for _ in range(len(earliest))]
        for kept in latest_first[::-1]:
            firsts.append(number)
            firsts.append(kept & 0xFFFFFFFF)
    return documents, np.array(in_shared, np.int64).reshape(-1, 2), np.array(firsts, np.int64).reshape(-1, 2)


@kernel
def mark_cells(suffixes: Positions, lows: Longs, highs: Longs) -> NDArray[np.bool_]:
    """For each cell of consecutive positions, whether one of these suffixes starts in it."""
    marked = np.zeros((len(suffixes) >> CELL_BITS) + 1, np.bool_)
    for number in range(len(lows)):
        for position in suffixes[lows[number] : highs[number]]:
            marked[position >> CELL_BITS] = True
    return marked


@kernel
def match_across(query: Ints, room: Ints, before: Ints, after: Ints) -> Longs:
    """Where the query matches the tokens on both sides of a seam.

    A row has the position of the first token after it, and how many match before and after it.
    """
    found = [0][:0]
    for at in range(1, len(query)):
        if query[at] == after[0] and query[at - 1] == before[-1] and room[at - 1] > 1:
            back = ahead = 1
            while back < min(at, len(before)) and room[at - back - 1] > 1 and query[at - back - 1] == before[-back - 1]:
                back += 1
            while ahead < min(room[at], len(after)) and query[at + ahead] == after[ahead]:
                ahead += 1
            found += [at, back, ahead]
    return np.array(found, np.int64).reshape(-1, 3)
