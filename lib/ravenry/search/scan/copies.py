"""Finding what sequences share with a corpus: the longest match at every token, and the long matches' sources."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ravenry.corpus.places import Locator, PlaceKeeper, Places, Source, first_of_each
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs, no_longs
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.runtime.jit import kernel
from ravenry.search.scan import automaton as automata
from ravenry.search.scan.automaton import Automaton
from ravenry.search.scan.matching import keep_longest
from ravenry.search.scan.passes import BlockMatches, Scanned
from ravenry.search.scan.suffix_tree import SuffixTree
from ravenry.search.touched import Touched

_NONE_YET, _SEVERAL = -2, -3
_LENGTH_BITS = (1 << 32) - 1


class Found(NamedTuple):
    """A key is a state and a length, which together name the n-gram of one long match."""

    longest: Touched
    keys: Longs
    counts: Longs
    places: Places


@dataclass
class CopyScanner:
    vocabulary: Vocabulary
    automaton: Automaton
    min_length: int
    """Matches at least this long are counted and placed."""
    sources: int
    followers: Ints
    """For each state, the token that follows its last `min_length` tokens everywhere in the sequences, if one does.

    Where the corpus goes on with that token, every copy that ends here goes on too, so its place is not needed.
    """

    def recorder(self) -> _Recorder:
        return _Recorder(self)

    def merge(self, results: list[Found]) -> Found:
        longest = Touched.merged([result.longest for result in results], np.maximum)
        keys, counts = _sum_by_key([(result.keys, result.counts) for result in results])
        return Found(longest, keys, counts, Places.merged([result.places for result in results], self.sources))


class _Recorder:
    def __init__(self, scanner: CopyScanner) -> None:
        self._scanner = scanner
        self._longest = np.zeros(len(scanner.automaton.links), np.int32)
        self._counts = [(no_longs(), no_longs())]
        self._places = PlaceKeeper(scanner.sources)

    def record(self, matches: BlockMatches) -> None:
        block, marks, ids, states, lengths, first, _ = matches
        keep_longest(self._longest, states, lengths)
        hits = first + np.flatnonzero(lengths[first:] >= self._scanner.min_length)
        if not len(hits):
            return
        keys = states[hits].astype(np.int64) << 32 | lengths[hits]
        self._counts.append(np.unique(keys, return_counts=True))
        if len(self._counts) > 32:
            self._counts = [_sum_by_key(self._counts)]
        after = np.minimum(hits + 1, len(ids) - 1)
        goes_on = (after > hits) & (lengths[after] > 1) & (ids[after] == self._scanner.followers[states[hits]])
        hits, keys = hits[~goes_on], keys[~goes_on]
        chosen = first_of_each(keys, self._scanner.sources)
        if len(chosen):
            self._places.add(Places.of(block, marks, keys[chosen], hits[chosen], keys[chosen] & _LENGTH_BITS))

    def result(self) -> Found:
        return Found(Touched.of(self._longest), *_sum_by_key(self._counts), self._places.result())


def _sum_by_key(parts: list[tuple[Longs, Longs]]) -> tuple[Longs, Longs]:
    keys, inverse = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    counts = np.zeros(len(keys), np.int64)
    np.add.at(counts, inverse, np.concatenate([counts for _, counts in parts]))
    return keys, counts


class Copies:
    """The result of one pass for one batch of sequences. Positions count through the batch."""

    def __init__(self, tree: SuffixTree, reached: Ints, found: Found, scanned: Scanned, sources: int) -> None:
        self._tree, self._reached, self._limit = tree, reached, sources
        self.lengths = tree.longest_suffixes(found.longest.whole())[reached]
        """The length of the longest n-gram that ends at each position and occurs in one document."""
        ranks = tree.ranks(found.keys >> 32, found.keys & _LENGTH_BITS)
        order = np.argsort(ranks)
        self._ranks, self._totals = ranks[order], np.concatenate([[0], np.cumsum(found.counts[order])])
        ranks = tree.ranks(found.places.keys >> 32, found.places.keys & _LENGTH_BITS)
        self._places = np.argsort(ranks)
        self._place_ranks = ranks[self._places]
        self._locator = Locator(found.places, scanned.extents, scanned.seam_marks)

    def counts(self, ends: Longs, lengths: Longs) -> Longs:
        """How often the n-grams with these last positions and lengths occur. None may be under `min_length`."""
        starts, stops = np.searchsorted(self._ranks, self._rank_ranges(ends, lengths))
        return self._totals[stops] - self._totals[starts]

    def sources(self, ends: Longs, lengths: Longs) -> list[list[Source]]:
        """The first places of copies that are maximal: one more token of the sequence would make them novel."""
        starts, stops = np.searchsorted(self._place_ranks, self._rank_ranges(ends, lengths)).tolist()
        known: dict[tuple[int, int, int], list[Source]] = {}
        queries = list(zip(starts, stops, lengths.tolist(), strict=True))
        for start, stop, length in set(queries):
            places = self._places[start:stop]
            first = np.partition(places, self._limit)[: self._limit] if len(places) > self._limit else places
            known[start, stop, length] = [self._locator.source(place, length) for place in sorted(first.tolist())]
        return [known[query] for query in queries]

    def _rank_ranges(self, ends: Longs, lengths: Longs) -> tuple[Longs, Longs]:
        return self._tree.rank_ranges(self._tree.suffix_states(self._reached[ends], lengths), lengths)


class CopyFinder:
    """Builds the automaton of a batch of sequences, and reads the copies out of what its `scanner` found."""

    def __init__(self, sequences: Sequences, eos: str | None, min_length: int, sources: int) -> None:
        automaton, self.reached = automata.build(sequences.ids, sequences.stops, len(sequences.words))
        self.tree = SuffixTree(automaton)
        followers = _followers(self.tree.tails(min_length), self.reached, sequences.ids, sequences.stops)
        self.scanner = CopyScanner(Vocabulary.of(sequences.words, eos), automaton, min_length, sources, followers)

    def copies(self, found: Found, scanned: Scanned) -> Copies:
        return Copies(self.tree, self.reached, found, scanned, self.scanner.sources)


@kernel
def _followers(tails: Ints, reached: Ints, ids: Ints, stops: Longs) -> Ints:
    followers = np.full(len(tails), _NONE_YET, np.int32)
    start = 0
    for stop in stops:
        for position in range(start, stop):
            tail, token = tails[reached[position]], ids[position + 1] if position + 1 < stop else _SEVERAL
            followers[tail] = token if followers[tail] == _NONE_YET or followers[tail] == token else _SEVERAL
        start = stop
    for state in range(len(tails)):
        followers[state] = followers[tails[state]]
    return followers
