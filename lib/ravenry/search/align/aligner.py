"""Aligning some texts with one block of tokens."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.checkpoints import checkpoint
from ravenry.search.align.chains import ALIGNMENT_COLUMNS, LONGEST_SEED, MARGIN, align_chains, link_runs
from ravenry.search.align.loops import loops_at_ends, streaks_of, whole_runs
from ravenry.search.align.monotony import Bits, least_lengths
from ravenry.search.align.seeds import SOURCE_START, STREAK, TEXT, TEXT_START, Seeds, find_hits, find_runs
from ravenry.search.questions import NearCopyRule

_RUNS_AT_ONCE = 1 << 20


class Alignments(NamedTuple):
    """An entry for each. A position counts the tokens of its own text, or of what the block holds of its document."""

    text: Longs
    document: Longs
    start: Longs
    stop: Longs
    source_start: Longs
    source_stop: Longs
    words: Longs
    """How many were matched."""
    chain_start: Longs
    chain_stop: Longs

    @classmethod
    def joined(cls, several: Sequence[Alignments]) -> Alignments:
        return cls(*np.concatenate([np.zeros((ALIGNMENT_COLUMNS, 0), np.int64), *several], axis=1))

    def take(self, chosen: NDArray) -> Alignments:
        return Alignments(*(column[chosen] for column in self))

    def cross(self, cuts: Sequence[int]) -> NDArray[np.bool_]:
        """Which depend on tokens from both sides of one of these positions, which are in order."""
        before_start = np.searchsorted(cuts, self.chain_start - MARGIN, side="right")
        return np.searchsorted(cuts, self.chain_stop + MARGIN) > before_start


class BlockAlignments(NamedTuple):
    """The bounds matter if the block is a stretch of a longer document."""

    alignments: Alignments
    head_stop: int
    """Whatever depends on the tokens before the block needs none of its own from here on."""
    tail_start: int
    """Whatever depends on the tokens after the block needs none of its own before this."""


class LooseSeeds(Protocol):
    """Seeds whose words need not be neighbours."""

    @property
    def words(self) -> Longs:
        """Those of the vocabulary that they are made of."""

    @property
    def reach(self) -> int:
        """Nothing that they start depends on a token this far from their sites."""

    def sites(self, positions: Ints, ids: Ints, stops: Longs) -> tuple[Longs, Longs]:
        """The ranges in which they occur, given every occurrence of their words in some documents, in order."""


class BlockAligner(Protocol):
    @property
    def all_seeds(self) -> Sequence[Seeds | LooseSeeds]:
        """It finds nothing further than `MARGIN`, or their own reach, from where one of these occurs."""

    def align_in_turns(self, ids: Ints, stops: Longs) -> Iterator[BlockAlignments]: ...


@dataclass(frozen=True)
class Several:
    """Aligners of texts that have one vocabulary, as one."""

    aligners: Sequence[BlockAligner]

    @property
    def all_seeds(self) -> Sequence[Seeds | LooseSeeds]:
        return [seeds for aligner in self.aligners for seeds in aligner.all_seeds]

    def align_in_turns(self, ids: Ints, stops: Longs) -> Iterator[BlockAlignments]:
        for aligner in self.aligners:
            yield from aligner.align_in_turns(ids, stops)


@dataclass(frozen=True)
class Aligner:
    seeds: Seeds
    rule: NearCopyRule
    follows_loops: bool = False
    """Whether a run goes on through the turns of a text's loop that have no seeds."""
    least_different: int = 0
    """An alignment is left out if one of its sides has fewer different words."""

    @classmethod
    def of(cls, ids: Ints, stops: Longs, rule: NearCopyRule, bits: Bits | None = None) -> Aligner:
        """For texts that are laid end to end. Given the `bits` of their words, it finds only what may be a copy."""
        length, least, different = min(rule.seed, rule.min_words, LONGEST_SEED), None, 0
        if bits is not None:
            different = rule.least_different
            least = least_lengths(ids, stops, bits, length, np.full(len(stops), rule.min_words), different - 1)
        seeds = Seeds.of(ids, stops, length, least=least)
        ngrams = np.maximum(np.diff(seeds.bounds) - seeds.length + 1, 0).sum()
        return cls(seeds, rule, bool(np.count_nonzero(seeds.seeded) < ngrams), different)

    @property
    def all_seeds(self) -> Sequence[Seeds]:
        return [self.seeds]

    def align(self, ids: Ints, stops: Longs) -> Alignments:
        """With whole documents that are laid end to end."""
        return Alignments.joined([found.alignments for found in self.align_in_turns(ids, stops)])

    def align_in_turns(self, ids: Ints, stops: Longs) -> Iterator[BlockAlignments]:
        """The same in bounded memory. All of a text's alignments come in one turn, and there is at least one turn."""
        seeds, rule = self.seeds, self.rule
        streak = min(STREAK, rule.min_words - seeds.length + 1)
        hits, groups = find_hits(seeds, ids, stops, streak)
        streaks = streaks_of(hits if self.follows_loops else hits[:0], seeds.length)
        loop_stop, loop_start = loops_at_ends(seeds, streaks, len(ids))
        ranges = [(0, len(seeds.bounds) - 1, _RUNS_AT_ONCE)]
        while ranges:
            first, stop, limit = ranges.pop()
            runs, are_all = find_runs(seeds, ids, stops, hits, groups, (first, stop), limit)
            checkpoint(runs=len(runs))
            if not are_all:
                halves = [((first + stop) // 2, stop, limit), (first, (first + stop) // 2, limit)]
                ranges += halves if stop - first > 1 else [(first, stop, sys.maxsize)]
                continue
            runs = runs[np.lexsort((runs[:, TEXT_START], runs[:, SOURCE_START], runs[:, TEXT]))]
            if self.follows_loops:
                runs = whole_runs(seeds, ids, stops, groups, runs)
            following = link_runs(runs, seeds.length)
            found, head_stop, tail_start = align_chains(
                seeds, ids, stops, runs, following, streaks, rule.min_words, rule.min_identity, self.least_different
            )
            yield BlockAlignments(Alignments(*found.T), max(head_stop, loop_stop), min(tail_start, loop_start))
