"""The compiled search for windows that hold much of a text's bag.

1. A seed *fires* where it occurs soon after another seed of the same text. Looking up the pairs of neighbouring stems
   costs the same however many texts there are.
2. Each window that holds a firing is scored, by the weight of the text's stems in it.
3. A window is a *peak* if it reaches the text's floor and no window within half its length is better.

A peak depends only on the tokens within two windows before its end and one after. So this is one more aligner, and
`search/align/passes.py` makes it exact across blocks and splits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import kernel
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
            peaks = _peaks(self.bags, self.lengths, self.floors, ids, stops, regions[first : first + _REGIONS_AT_ONCE])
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
def _peaks(bags: Bags, lengths: Longs, floors: Longs, ids: Ints, stops: Longs, regions: Longs) -> Longs:
    """The fields of `Alignments`, a row for each peak in these regions."""
    stem_of, stems, weights = bags.stem_of, bags.stems, bags.weights
    entry_of, held = np.full(stem_of.max() + 2, -1, np.int32), np.zeros(stem_of.max() + 2, np.int32)
    scores, peaks = np.empty(len(ids), np.int32), [(0, 0, 0, 0, 0, 0, 0, 0, 0)]
    for region in range(len(regions)):
        text, document, first, stop = regions[region]
        length, base, last_entry = lengths[text], stops[document - 1] if document else 0, bags.bounds[text + 1]
        for entry in range(last_entry - 1, bags.bounds[text] - 1, -1):
            if weights[entry]:
                entry_of[stems[entry]] = entry
        half = length // 2
        start, end, score = max(first - half - length, base), min(stop + half, stops[document]), 0
        for position in range(start, end):
            stem = stem_of[ids[position]]
            if entry_of[stem] >= 0:
                entry = entry_of[stem] + held[stem]
                held[stem] += 1
                score += weights[entry] if entry < last_entry and stems[entry] == stem else 0
            stem = stem_of[ids[position - length]] if position - length >= start else -1
            if entry_of[stem] >= 0:
                held[stem] -= 1
                entry = entry_of[stem] + held[stem]
                score -= weights[entry] if entry < last_entry and stems[entry] == stem else 0
            scores[position] = score
        for entry in range(bags.bounds[text], last_entry):
            entry_of[stems[entry]], held[stems[entry]] = -1, 0
        for last in range(first, stop):
            score = scores[last]
            if score < floors[text] or (last > base and scores[last - 1] >= score):
                continue
            earlier, later = scores[max(last - half, base) : last], scores[last : min(last + half + 1, end)]
            if later.max() == score and (len(earlier) == 0 or earlier.max() < score):
                own, size = last + 1 - base, last_entry - bags.bounds[text]
                peaks.append(
                    (text, document, 0, size, max(own - length, 0), own, score, own - 2 * length, own + length)
                )
    return np.array(peaks, np.int64)[1:]
