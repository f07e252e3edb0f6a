"""The compiled search for windows that hold much of a text's bag.

1. A seed *fires* where it occurs soon after another seed of the same text. Looking up the pairs of neighbouring stems
   costs the same however many texts there are.
2. Each window that holds a firing is scored, by the weight of the text's stems in it.
3. A window is a *peak* if it reaches the text's floor and no window within half its length is better. It must hold more
   of the text than single digits.

A peak depends only on the tokens within two windows before its end and one after. So this is one more aligner, and
`search/align/passes.py` makes it exact across blocks and splits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel
from ravenry.search.align.aligner import Alignments, BlockAlignments
from ravenry.search.align.chains import MARGIN
from ravenry.search.similar.bags import NEAR, Bags, Pairs, hash_pair, scaled

_TEXT, _DOCUMENT, _FIRST, _STOP = range(4)
"""The columns of a region, which is a range of positions at which windows end."""
_REGIONS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class WindowAligner:
    """An alignment's source is a peak, and its `words` are the weight in it."""

    bags: Bags
    pairs: Pairs
    lengths: Longs
    """Of each text's windows."""
    floors: Longs
    first_number: int
    """Alignments number the texts from this one."""

    @property
    def all_seeds(self) -> Sequence[WindowAligner]:
        return [self]

    @property
    def words(self) -> Longs:
        return np.flatnonzero(self.pairs.is_member[self.bags.stem_of])

    @property
    def reach(self) -> int:
        return 3 * int(self.lengths.max()) + 2 * MARGIN + 1

    def sites(self, positions: Ints, ids: Ints, stops: Longs) -> tuple[Longs, Longs]:
        regions = _regions(self.pairs, self.lengths, positions, self.bags.stem_of[ids], stops)
        return regions[:, _FIRST], regions[:, _STOP]

    def align_in_turns(self, ids: Ints, stops: Longs) -> Iterator[BlockAlignments]:
        regions = _regions(self.pairs, self.lengths, *_members(self.bags, self.pairs, ids), stops)
        for first in range(0, len(regions) or 1, _REGIONS_AT_ONCE):
            some = regions[first : first + _REGIONS_AT_ONCE]
            peaks = _peaks(self.bags, self.pairs.is_digit, self.lengths, self.floors, ids, stops, some)
            found = Alignments(*peaks.T)
            yield BlockAlignments(
                found._replace(text=found.text + self.first_number), self.reach, len(ids) - self.reach
            )


@kernel
def _members(bags: Bags, pairs: Pairs, ids: Ints) -> tuple[Ints, Ints]:
    """The positions and stems of the tokens that may be part of a seed."""
    positions, stems, count = np.empty(len(ids) + 1, np.int32), np.empty(len(ids) + 1, np.int32), 0
    stem_of, is_member = bags.stem_of, pairs.is_member
    for position in range(len(ids)):
        stem = stem_of[ids[position]]
        positions[np.uint64(count)], stems[np.uint64(count)] = position, stem
        count += is_member[stem]
    return positions[:count], stems[:count]


@kernel
def _regions(pairs: Pairs, lengths: Longs, positions: Ints, stems: Ints, stops: Longs) -> Longs:
    """The ends of all windows that hold a firing. One text's regions lie apart."""
    filter, directory, hashes, texts = pairs.filter, pairs.directory, pairs.hashes, pairs.texts
    latest = np.full((len(lengths), 3), -1, np.int32)  # each text's last seed, its position, and the last region
    regions: list[tuple[Any, ...]] = [(0, 0, 0, 0)]  # the first row only tells numba the type
    document = base = 0
    for at in range(len(positions)):
        position, stem = np.int64(positions[at]), stems[at]
        while position >= stops[document]:
            document, base = document + 1, stops[document]
        before, earliest = at - 1, max(position - NEAR, base)
        while before >= 0 and positions[np.uint64(before)] >= earliest:
            hash = hash_pair(stem, stems[np.uint64(before)])
            before -= 1
            bit = scaled(hash, 8 * len(filter))
            if not filter[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & np.uint64(1):
                continue
            bucket = scaled(hash, len(directory) - 1)
            for seed in range(directory[bucket], directory[bucket + np.uint64(1)]):
                if hashes[seed] != hash:
                    continue
                text = np.int64(texts[seed])
                if latest[text, 0] != seed and latest[text, 1] >= max(position - lengths[text], base):
                    stop, last = min(position + lengths[text], stops[document]), latest[text, 2]
                    if last >= 0 and regions[last][_STOP] > position:
                        regions[last] = text, document, regions[last][_FIRST], stop
                    else:
                        latest[text, 2] = len(regions)
                        regions.append((text, document, position, stop))
                latest[text, 0], latest[text, 1] = seed, position
    return np.array(regions, np.int64)[1:]


@kernel
def _peaks(
    bags: Bags, is_digit: NDArray[np.bool_], lengths: Longs, floors: Longs, ids: Ints, stops: Longs, regions: Longs
) -> Longs:
    """The fields of `Alignments`, a row for each peak in these regions."""
    stem_of, stems, weights = bags.stem_of, bags.stems, bags.weights
    entry_of, held = np.full(stem_of.max() + 2, -1, np.int32), np.zeros(stem_of.max() + 2, np.int32)
    longest = (regions[:, _STOP] - regions[:, _FIRST]).max() + 2 * lengths.max() + 1 if len(regions) else 0
    positions, before, after = np.empty(longest, np.int32), np.empty(longest, np.int32), np.empty(longest, np.int32)
    peaks: list[tuple[Any, ...]] = [(0, 0, 0, 0, 0, 0, 0, 0, 0)]
    for region in range(len(regions)):
        text, document, first, stop = regions[region]
        length, base, last_entry = lengths[text], stops[document - 1] if document else 0, bags.bounds[text + 1]
        for entry in range(last_entry - 1, bags.bounds[text] - 1, -1):
            if weights[entry]:
                entry_of[stems[entry]] = entry
        half, count = length // 2, 0
        for position in range(max(first - half - length, base), min(stop + half, stops[document])):
            positions[np.uint64(count)] = position
            count += entry_of[stem_of[ids[np.uint64(position)]]] >= 0
        count *= not _has_only_digits(bags, is_digit, ids, positions[:count], -1)
        # A score rises only at one of the text's stems, so those are all the windows that need one.
        oldest = score = 0
        for newest in range(count):
            stem = stem_of[ids[positions[newest]]]
            while positions[oldest] < positions[newest] - length:
                score -= _release(bags, last_entry, entry_of, held, stem_of[ids[positions[oldest]]])
                oldest += 1
            before[newest] = score
            if positions[oldest] == positions[newest] - length:
                score -= _release(bags, last_entry, entry_of, held, stem_of[ids[positions[oldest]]])
                oldest += 1
            entry = entry_of[stem] + held[stem]
            held[stem] += 1
            score += weights[entry] if entry < last_entry and stems[entry] == stem else 0
            after[newest] = score
        for entry in range(bags.bounds[text], last_entry):
            held[stems[entry]] = 0
        for number in range(count):
            last, score = np.int64(positions[number]), after[number]
            is_due = first <= last < stop and score >= floors[text] and (last == base or before[number] < score)
            if not (is_due and _is_highest(positions[:count], after, number, half)):
                continue
            if _has_only_digits(bags, is_digit, ids, positions[: number + 1], last - length):
                continue
            edge, earlier = last - half, positions[:number]  # that window's score may be left from a stem before it
            if _score_at(bags, last_entry, entry_of, held, ids, earlier, edge, length) >= score:
                continue
            own, size = last + 1 - base, last_entry - bags.bounds[text]
            row = text, document, 0, size, max(own - length, 0), own, np.int64(score), own - 2 * length, own + length
            peaks.append(row)
        for entry in range(bags.bounds[text], last_entry):
            entry_of[stems[entry]] = -1
    return np.array(peaks, np.int64)[1:]


@inline
def _release(bags: Bags, last_entry: int, entry_of: Ints, held: Ints, stem: int) -> int:
    """Take one of a stem out of the window, and give the weight that it had there."""
    held[stem] -= 1
    entry = entry_of[stem] + held[stem]
    return bags.weights[entry] if entry < last_entry and bags.stems[entry] == stem else 0


@inline
def _has_only_digits(bags: Bags, is_digit: NDArray[np.bool_], ids: Ints, positions: Ints, after: int) -> bool:
    number = len(positions) - 1
    while number >= 0 and positions[number] > after and is_digit[bags.stem_of[ids[positions[number]]]]:
        number -= 1
    return number < 0 or positions[number] <= after


@inline
def _is_highest(positions: Ints, scores: Ints, number: int, reach: int) -> bool:
    """Whether none within reach has a higher score, and no earlier one has the same."""
    other = number + 1
    while other < len(positions) and positions[other] <= positions[number] + reach:
        if scores[other] > scores[number]:
            return False
        other += 1
    other = number - 1
    while other >= 0 and positions[other] >= positions[number] - reach:
        if scores[other] >= scores[number]:
            return False
        other -= 1
    return True


@inline
def _score_at(
    bags: Bags, last_entry: int, entry_of: Ints, held: Ints, ids: Ints, positions: Ints, last: int, length: int
) -> int:
    """Give the score of the window that ends with the position `last`. `held` must be all 0, and is left so."""
    stop = len(positions)
    while stop and positions[stop - 1] > last:
        stop -= 1
    first, score = stop, 0
    while first and positions[first - 1] > last - length:
        first -= 1
        held[bags.stem_of[ids[positions[first]]]] += 1
    for number in range(first, stop):
        score += _release(bags, last_entry, entry_of, held, bags.stem_of[ids[positions[number]]])
    return score
