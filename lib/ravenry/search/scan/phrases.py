"""Counting known phrases in a corpus: occurrences, documents and first places, for any number of them in one pass."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ravenry.corpus.places import Locator, PlaceKeeper, Places, Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs, Part
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.runtime.jit import kernel, prefetch
from ravenry.search.questions import PhraseCount
from ravenry.search.scan import automaton as automata
from ravenry.search.scan.automaton import Automaton
from ravenry.search.scan.passes import BlockMatches, Scanned
from ravenry.search.scan.suffix_tree import SuffixTree
from ravenry.search.touched import Touched

AHEAD = 32
"""How many tokens ahead a kernel starts to load what it will need."""
_COUNT, _DOCUMENTS, _LAST_DOCUMENT, _KEPT = range(4)


class _Found(NamedTuple):
    counts: Touched
    documents: Touched
    in_split_files: dict[str, Longs]
    """The phrases seen in each file that is one document but was read in several parts."""
    places: Places


class Endings(NamedTuple):
    """Which phrases a match ends with. A phrase is the longest n-gram of its state. They are numbered; -1 is none."""

    nearest: Ints
    """For each state, the longest phrase that its longest n-gram ends with."""
    shorter: Ints
    """For each phrase, the longest other phrase that it ends with."""
    sizes: Ints

    @classmethod
    def of(cls, automaton: Automaton, tree: SuffixTree, states: Ints) -> Endings:
        """For the distinct phrases that reach these states."""
        nearest = _nearest(automaton.links, tree.order, states)
        return cls(nearest, nearest[automaton.links[states]], automaton.lengths[states])


@dataclass
class PhraseScanner:
    vocabulary: Vocabulary
    automaton: Automaton
    endings: Endings
    limits: Longs
    """How many places of each phrase to keep."""

    @property
    def sources(self) -> int:
        return int(self.limits.max(initial=0))

    def recorder(self) -> _Recorder:
        return _Recorder(self)

    def merge(self, results: list[_Found]) -> _Found:
        seen = defaultdict(list)
        for result in results:
            for file, phrases in result.in_split_files.items():
                seen[file].append(phrases)
        return _Found(
            Touched.merged([result.counts for result in results], np.add),
            Touched.merged([result.documents for result in results], np.add),
            {file: np.unique(np.concatenate(phrases)) for file, phrases in seen.items()},
            Places.merged([result.places for result in results], self.sources),
        )

    def counts(self, found: _Found, scanned: Scanned) -> list[PhraseCount]:
        """What a whole pass found for each phrase."""
        documents = found.documents.whole()
        for seen in found.in_split_files.values():
            documents[seen] += 1
        locator, sizes = Locator(found.places, scanned.extents, scanned.seam_marks), self.endings.sizes.tolist()
        placed: list[list[Source]] = [[] for _ in sizes]
        for place, phrase in enumerate(found.places.keys.tolist()):
            placed[phrase].append(locator.source(place, sizes[phrase]))
        return list(map(PhraseCount, found.counts.whole().tolist(), documents.tolist(), placed))


class _Recorder:
    def __init__(self, scanner: PhraseScanner) -> None:
        self._scanner = scanner
        self._tally = np.zeros((len(scanner.limits), 4), np.int64)
        self._places = PlaceKeeper(scanner.sources)
        self._in_split_files: dict[str, Longs] = {}
        self._part: Part | None = None
        self._open_file: str | None = None
        self._reached = ("", 0, 0)
        self._document = 0

    def record(self, matches: BlockMatches) -> None:
        block, scanner = matches.block, self._scanner
        rows = (0, 0) if block.rows is None or not len(block.rows) else (int(block.rows[0]), int(block.rows[-1]))
        if block.part.is_table or (*block.part[:2], rows[0]) < self._reached:
            self._tally[:, _KEPT] = 0  # the places kept so far may not come before this block's
        self._reached = (*block.part[:2], rows[1])
        continues = block.rows is None and (block.part == self._part or block.part.file == self._open_file)
        if not continues:
            self._close_file()
            self._document += 1
        self._part = block.part
        self._open_file = block.part.file if block.part.split and block.rows is None else None
        arrays = *scanner.endings, matches.states, matches.lengths, block.stops
        phrases, positions = _tally(self._tally, *arrays, matches.first, self._document, scanner.limits)
        self._document += len(block.stops)
        if len(phrases):
            sizes = scanner.endings.sizes[phrases].astype(np.int64)
            self._places.add(Places.of(block, matches.marks, phrases, positions, sizes))

    def result(self) -> _Found:
        self._close_file()
        counts, documents = Touched.of(self._tally[:, _COUNT]), Touched.of(self._tally[:, _DOCUMENTS])
        return _Found(counts, documents, self._in_split_files, self._places.result())

    def _close_file(self) -> None:
        """Other tasks may see the same document, so it is counted only after merging."""
        if self._open_file is not None:
            phrases = np.flatnonzero(self._tally[:, _LAST_DOCUMENT] == self._document)
            self._tally[phrases, _DOCUMENTS] -= 1
            self._in_split_files[self._open_file] = np.union1d(
                self._in_split_files.get(self._open_file, phrases), phrases
            )
            self._open_file = None


def phrase_scanner(phrases: Sequences, eos: str | None, sources: int) -> tuple[PhraseScanner, Longs]:
    """A scanner for the distinct phrases, and each given phrase's number among those."""
    automaton, reached = automata.build(phrases.ids, phrases.stops, len(phrases.words))
    states, numbers = np.unique(reached[phrases.stops - 1], return_inverse=True)
    endings, limits = Endings.of(automaton, SuffixTree(automaton), states), np.full(len(states), sources, np.int64)
    return PhraseScanner(Vocabulary.of(phrases.words, eos), automaton, endings, limits), numbers


@kernel
def _nearest(links: Ints, order: Ints, phrase_states: Ints) -> Ints:
    nearest = np.full(len(links), -1, np.int32)
    for phrase in range(len(phrase_states)):
        nearest[phrase_states[phrase]] = phrase
    for state in order[1:]:
        if nearest[state] < 0:
            nearest[state] = nearest[links[state]]
    return nearest


@kernel
def _possible_ends(nearest: Ints, states: Ints, first: int) -> Ints:
    """The positions whose state has a phrase. They are few, and are listed without a branch."""
    positions, count = np.empty(len(states) + 1, np.int32), 0
    for position in range(first, len(states)):
        if position + AHEAD < len(states):
            prefetch(nearest, states[np.uint64(position + AHEAD)])
        positions[np.uint64(count)] = position
        count += nearest[np.uint64(states[np.uint64(position)])] >= 0
    return positions[:count]


@kernel
def _tally(
    tally: Longs,
    nearest: Ints,
    shorter: Ints,
    sizes: Ints,
    states: Ints,
    lengths: Ints,
    stops: Longs,
    first: int,
    first_document: int,
    limits: Longs,
) -> tuple[Longs, Longs]:
    """Count a block's phrases. Returns the phrase and position of each occurrence that is among its first few."""
    kept, count = np.empty((2, 1 << 10), np.int64), 0
    document = 0
    for position in _possible_ends(nearest, states, first):
        phrase = nearest[states[position]]
        while phrase >= 0:
            if sizes[phrase] <= lengths[position]:
                while document < len(stops) and stops[document] <= position:
                    document += 1
                tally[phrase, _COUNT] += 1
                tally[phrase, _DOCUMENTS] += tally[phrase, _LAST_DOCUMENT] != first_document + document
                tally[phrase, _LAST_DOCUMENT] = first_document + document
                if tally[phrase, _KEPT] < limits[phrase]:
                    tally[phrase, _KEPT] += 1
                    if count == kept.shape[1]:
                        kept = np.concatenate((kept, kept), axis=1)
                    kept[0, count], kept[1, count] = phrase, position
                    count += 1
            phrase = shorter[phrase]
    return kept[0, :count].copy(), kept[1, :count].copy()
