"""Every run of tokens that a text shares with a document, as alignments. None is left out, however common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel
from ravenry.search.align.aligner import Alignments, BlockAlignments, Several
from ravenry.search.align.chains import ALIGNMENT_COLUMNS, MARGIN
from ravenry.search.align.seeds import Seeds, find_hits

_SEED_LENGTHS = np.array([1, 2, 4, 8])
_RUNS_AT_ONCE = 1 << 16


def exact_aligner(ids: Ints, starts: Longs, stops: Longs, numbers: Longs, least: Longs, mismatches: int = 0) -> Several:
    """For the texts at these ranges of `ids`. Alignments name them by their `numbers`.

    A run starts with at least `least` equal tokens. It may then differ in `mismatches` places, but not at its end.
    """
    aligners = []
    seed_lengths = _SEED_LENGTHS[np.searchsorted(_SEED_LENGTHS, least, side="right") - 1]
    for length in np.unique(seed_lengths).tolist():
        chosen = seed_lengths == length
        sizes = (stops - starts)[chosen]
        ends = np.cumsum(sizes)
        own = ids[np.arange(ends[-1]) + np.repeat(stops[chosen] - ends, sizes)]
        seeds = Seeds.of(own, ends, length, most=len(own))
        aligners.append(_ExactAligner(seeds, numbers[chosen], least[chosen], mismatches))
    return Several(aligners)


@dataclass(frozen=True)
class _ExactAligner:
    seeds: Seeds
    numbers: Longs
    least: Longs
    mismatches: int

    @property
    def all_seeds(self) -> Sequence[Seeds]:
        return [self.seeds]

    def align_in_turns(self, ids: Ints, stops: Longs) -> Iterator[BlockAlignments]:
        hits, groups = find_hits(self.seeds, ids, stops, 1)
        while True:
            runs, used, *bounds = _exact_runs(self.seeds, ids, stops, hits, groups, self.least, self.mismatches)
            found, hits = Alignments(*runs.T), hits[used:]
            yield BlockAlignments(found._replace(text=self.numbers[found.text]), *bounds)
            if not len(hits):
                return


@kernel
def _exact_runs(
    seeds: Seeds, ids: Ints, stops: Longs, hits: Ints, groups: Ints, least: Longs, mismatches: int
) -> tuple[Longs, int, int, int]:
    """The runs that start at the first few hits, how many hits those are, and the bounds of `BlockAlignments`."""
    runs, count, used = np.empty((64, ALIGNMENT_COLUMNS), np.int64), 0, 0
    head_stop, tail_start = 2 * MARGIN, len(ids) - 2 * MARGIN
    while used < len(hits) and count < _RUNS_AT_ONCE:
        at, used = hits[used], used + 1
        document = np.searchsorted(stops, at, side="right")
        base = stops[document - 1] if document else 0
        for place in seeds.positions[seeds.group_bounds[groups[at]] : seeds.group_bounds[groups[at] + 1]]:
            text = seeds.owners[place]
            start = place - seeds.bounds[text]
            if start > 0 and at > base and seeds.ids[place - 1] == ids[at - 1]:
                continue
            words, source = seeds.ids[place : seeds.bounds[text + 1]], ids[at : stops[document]]
            exact, length, matched = _measure_run(words, source, mismatches)
            if at < MARGIN:
                head_stop = max(head_stop, at + length + MARGIN)
            if at + length + MARGIN > len(ids):
                tail_start = min(tail_start, at - MARGIN)
            if exact >= least[text]:
                if count == len(runs):
                    runs = np.concatenate((runs, np.empty_like(runs)))
                first, last = at - base, at - base + length
                runs[count] = np.array([text, document, start, start + length, first, last, matched, first, last])
                count += 1
    return runs[:count], used, head_stop, tail_start


@inline
def _measure_run(words: Ints, source: Ints, mismatches: int) -> tuple[int, int, int]:
    """How many tokens are equal from the start; how far the run reaches; and how many of those are equal."""
    exact = length = matched = 0
    for at in range(min(len(words), len(source))):
        if words[at] == source[at]:
            exact += matched == at
            length, matched = at + 1, matched + 1
        elif at - matched == mismatches:
            break
    return exact, length, matched
