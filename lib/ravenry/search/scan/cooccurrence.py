"""Counting where a subject and its objects occur together: in one document, and within a window of tokens.

Whether a mention counts depends only on the tokens within a margin of it. So each stretch of a long document settles
all but its margins, and keeps its edges. Joining two stretches settles what lies around the joint.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ravenry.corpus.places import Locator, PlaceKeeper, Places
from ravenry.corpus.tokens import Ints, Longs, Origin, Part, no_longs
from ravenry.corpus.vocabulary import UNKNOWN, Vocabulary
from ravenry.search.questions import Name, NamePair, Phrase, Together
from ravenry.search.scan.automaton import Automaton
from ravenry.search.scan.matching import match
from ravenry.search.scan.mentions import WHOLE_DOCUMENT, Links, Lists, Notes, list_mentions, pair_up
from ravenry.search.scan.passes import BlockMatches, Scanned
from ravenry.search.scan.phrases import Endings
from ravenry.search.touched import Touched

_ID, _PART, _OFFSET, _LINE = range(4)


class _Stretch(NamedTuple):
    """Edges have a column per token: its id, the start of its part, and its offset and line there."""

    size: int
    head: Longs
    tail: Longs


class _Found(NamedTuple):
    documents: Touched
    windows: Touched
    places: Places
    stretches: dict[Part, _Stretch]
    seen: dict[str, Longs]
    """The entities in each file that is one document but was read in several parts."""


@dataclass
class PairScanner:
    """An entity is a name, less its mentions inside the other side's name: York is not mentioned by New York."""

    vocabulary: Vocabulary
    automaton: Automaton
    endings: Endings
    named: Lists
    outers: Lists
    links: Links
    window: int
    sources: int

    @staticmethod
    def linked(pairs: Sequence[NamePair], numbers: Mapping[Phrase, int]) -> tuple[Lists, Lists, Links]:
        """`named`, `outers` and `links`, given the number of each phrase."""
        entities: dict[tuple[Name, Name], int] = {}

        def entity(name: Name, others: Sequence[Name]) -> int:
            outers = tuple(outer for other in others for outer in other if any(_holds(outer, own) for own in name))
            return entities.setdefault((name, outers), len(entities))

        subjects = [entity(pair.subject, pair.objects) for pair in pairs]
        objects = [[entity(name, [pair.subject]) for name in pair.objects] for pair in pairs]
        named: list[list[int]] = [[] for _ in numbers]
        for (name, _), number in entities.items():
            for phrase in name:
                if not any(len(other) < len(phrase) and phrase[-len(other) :] == other for other in name):
                    named[numbers[phrase]].append(number)  # or else one mention would count for two spellings
        links: list[list[int]] = [[] for _ in entities]
        for subject, own in zip(subjects, objects, strict=True):
            links[subject] += own
        by_subject = np.argsort(subjects, kind="stable")
        linked = np.repeat(by_subject, np.array([len(own) for own in objects])[by_subject])
        outers = [[numbers[outer] for outer in own] for _, own in entities]
        return Lists.of(named), Lists.of(outers), Links(Lists.of(links), linked)

    def recorder(self) -> _Recorder:
        return _Recorder(self)

    def merge(self, results: list[_Found]) -> _Found:
        seen: dict[str, Longs] = {}
        for file, entities in (item for result in results for item in result.seen.items()):
            seen[file] = np.union1d(seen.get(file, entities), entities)
        return _Found(
            Touched.merged([result.documents for result in results], np.add),
            Touched.merged([result.windows for result in results], np.add),
            Places.merged([result.places for result in results], self.sources),
            {part: stretch for result in results for part, stretch in result.stretches.items()},
            seen,
        )

    def counts(self, found: _Found, scanned: Scanned) -> list[Together]:
        """What a whole pass found for each pair."""
        recorder = _Recorder(self)
        for file, parts in groupby(sorted(found.stretches), key=lambda part: part.file):
            recorder.end_document({part: found.stretches[part] for part in parts}, found.seen[file])
        found = self.merge([found, recorder.result()])
        locator, placed = Locator(found.places, scanned.extents, scanned.seam_marks), defaultdict(list)
        for place, pair in enumerate(found.places.keys.tolist()):
            placed[pair].append(locator.source(place, 1))
        counts = zip(found.documents.whole().tolist(), found.windows.whole().tolist(), strict=True)
        return [Together(documents, windows, placed[pair]) for pair, (documents, windows) in enumerate(counts)]


def _holds(outer: Phrase, inner: Phrase) -> bool:
    return inner[0] in outer and any(outer[at : at + len(inner)] == inner for at in range(len(outer)))


class _Recorder:
    def __init__(self, scanner: PairScanner) -> None:
        self._scanner = scanner
        self._margin = scanner.window + int(scanner.endings.sizes.max())
        pairs, entities = int(scanner.links.pairs.max()) + 1, len(scanner.outers.bounds) - 1
        self._documents, self._windows = np.zeros(pairs, np.int64), np.zeros(pairs, np.int64)
        self._stretches: dict[Part, _Stretch] = {}
        self._seen_in_files: dict[str, Longs] = {}
        self._places = PlaceKeeper(scanner.sources)
        self._notes = Notes.of(entities, pairs)
        self._seen = np.zeros(entities, np.bool_)
        self._parts: dict[int, Part] = {}
        self._open: tuple[Part, _Stretch] | None = None

    def record(self, matches: BlockMatches) -> None:
        block = matches.block
        if matches.replayed or not len(block):
            return
        if self._open and self._open[0] != block.part:
            self._end_part()
        mentions = self._mentions(matches.states, matches.lengths)
        if block.rows is None:
            pairs, starts = self._settle(mentions, len(block), self._margin, len(block) - self._margin)
            self._parts, stretch = {block.part.start: block.part}, self._edges(matches)
            self._open = block.part, self._joined(self._open[1], stretch) if self._open else stretch
        else:
            self._count_documents(mentions, block.stops)
            pairs, starts = self._count_windows(mentions, block.stops, np.array([0, len(mentions)], np.int64))
        if len(pairs):
            self._places.add(Places.of(block, matches.marks, pairs, starts, np.ones(len(pairs), np.int64)))

    def result(self) -> _Found:
        if self._open:
            self._end_part()
        counts = Touched.of(self._documents), Touched.of(self._windows)
        return _Found(*counts, self._places.result(), self._stretches, self._seen_in_files)

    def end_document(self, stretches: Mapping[Part, _Stretch], seen: Longs) -> None:
        """Settle what is left of a long document, given all its parts in order, and count it."""
        self._parts = {part.start: part for part in stretches}
        blank = np.full((4, self._margin), UNKNOWN, np.int64)
        padding = _Stretch(self._margin, blank, blank)
        reduce(self._joined, [padding, *stretches.values(), padding])
        self._seen[seen] = True
        entities = self._take_seen()
        mentions = np.zeros((len(entities), 3), np.int64)
        mentions[:, 0] = entities
        self._count_documents(mentions, np.ones(1, np.int64))

    def _end_part(self) -> None:
        assert self._open is not None
        (part, stretch), self._open = self._open, None
        if part.split:
            self._stretches[part] = stretch
            earlier = self._seen_in_files.get(part.file, no_longs())
            self._seen_in_files[part.file] = np.union1d(earlier, self._take_seen())
        else:
            self.end_document({part: stretch}, no_longs())

    def _take_seen(self) -> Longs:
        entities = np.flatnonzero(self._seen)
        self._seen[entities] = False
        return entities

    def _edges(self, matches: BlockMatches) -> _Stretch:
        block, size = matches.block, len(matches.ids)
        kept = min(size, 2 * self._margin)

        def edge(positions: Longs) -> Longs:
            offsets = positions + block.offset
            lines = matches.marks[1, np.searchsorted(matches.marks[0], offsets, side="right") - 1]
            return np.stack([matches.ids[positions], np.full(kept, block.part.start), offsets, lines])

        return _Stretch(size, edge(np.arange(kept)), edge(np.arange(size - kept, size)))

    def _joined(self, first: _Stretch, second: _Stretch) -> _Stretch:
        margin, size = self._margin, first.size + second.size
        run, base = np.concatenate([first.tail, second.head], axis=1), first.size - first.tail.shape[1]
        start, stop = max(margin, first.size - margin) - base, min(first.size + margin, size - margin) - base
        if start < stop:
            mentions = self._mentions(*match(self._scanner.automaton, run[_ID].astype(np.int32), no_longs(), 0, 0))
            pairs, starts = self._settle(mentions, run.shape[1], start, stop)
            if len(pairs):
                tokens = run[:, starts]
                origins = [Origin(self._parts[part]) for part in tokens[_PART].tolist()]
                marks = np.hsplit(tokens[[_OFFSET, _LINE]], len(pairs))
                self._places.add(Places(pairs, np.arange(len(pairs)), tokens[_OFFSET], origins, [*marks]))
        head = np.concatenate([first.head, second.head], axis=1)[:, : 2 * margin]
        return _Stretch(size, head, np.concatenate([first.tail, second.tail], axis=1)[:, -2 * margin :])

    def _mentions(self, states: Ints, lengths: Ints) -> Longs:
        return list_mentions(self._scanner.endings, self._scanner.named, self._scanner.outers, states, lengths)

    def _settle(self, mentions: Longs, size: int, start: int, stop: int) -> tuple[Longs, Longs]:
        """Take in the mentions that end from `start` to `stop` in a run of a long document."""
        own = np.searchsorted(mentions[:, 1], [start, stop])
        self._seen[mentions[own[0] : own[1], 0]] = True
        return self._count_windows(mentions, np.array([size], np.int64), own)

    def _count_windows(self, mentions: Longs, stops: Longs, own: Longs) -> tuple[Longs, Longs]:
        """Returns the pair and the first position of those that are among each pair's first."""
        scanner, counts = self._scanner, self._windows
        pairs, hits = pair_up(
            counts, mentions, stops, own, scanner.window, scanner.sources, scanner.links, self._notes
        ).T
        return pairs, mentions[hits, 1] - mentions[hits, 2] + 1

    def _count_documents(self, mentions: Longs, stops: Longs) -> None:
        own = np.array([0, len(mentions)], np.int64)
        pair_up(self._documents, mentions, stops, own, WHOLE_DOCUMENT, 0, self._scanner.links, self._notes)
