"""What a task notes of a rule's findings: each text's best place, counts, and the documents that hold it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ravenry.contamination.method.findings import Finding, Kind, Rule
from ravenry.corpus.places import Extents, Source
from ravenry.corpus.tokens import Origin, Part
from ravenry.search.align.aligner import Alignments
from ravenry.search.align.stretches import Documents, Quotation
from ravenry.search.similar.rewordings import Match
from ravenry.search.similar.shortlist import Shortlist

CONTEXT_TOKENS = 30
PAIRS_PER_ITEM = 3
MOST_HOLDERS = 10_000
"""So many reach the driver at most. If there are more, executors list them in a pass of their own."""
_Ranges = set[tuple[int, int]]


class Sighting(NamedTuple):
    """A finding whose source's tokens are counted in its origin."""

    finding: Finding
    origin: Origin
    quotation: Quotation | None = None
    """It is read only for the best so far, and in a file that is one document."""

    def is_before(self, other: Sighting | None) -> bool:
        """The strongest comes first, and then the earliest in the corpus."""
        return other is None or self._rank() < other._rank()

    def in_file(self, extents: Extents) -> Sighting:
        """For a split of a long document: the same, counted from the start of its file."""
        assert self.quotation is not None
        before, first = extents.before(self.origin.part), extents.parts[self.origin.part.file][0]
        quotation = self.quotation._replace(line=self.quotation.line + before.lines)
        return Sighting(self.finding.moved(before.tokens), Origin(first), quotation)

    def source(self, extents: Extents) -> Source:
        if self.origin.row is not None:
            return extents.source_in_record(self.origin, self.finding.source_start)
        assert self.quotation is not None
        return Source.in_whole_file(self.origin, self.quotation.line, self.finding.source_start)

    def _rank(self) -> tuple[Any, ...]:
        finding = self.finding
        return *(-own for own in finding.strength), self.origin.order, finding.source_start, finding.start


@dataclass
class Holding:
    """What one document, or one split of a long one, has of one text."""

    best: Sighting
    covered: _Ranges = field(default_factory=set)
    score: float = 0.0

    def add(self, place: Sighting, covered: Iterable[tuple[int, int]], score: float) -> None:
        self.covered.update(covered)
        self.score = max(self.score, score)
        if place.is_before(self.best):
            self.best = place


@dataclass
class Notes:
    best: dict[int, Sighting] = field(default_factory=dict)
    scores: dict[int, float] = field(default_factory=dict)
    documents: Counter[tuple[int, Kind]] = field(default_factory=Counter)
    covered: defaultdict[int, _Ranges] = field(default_factory=lambda: defaultdict(set))
    unsettled: list[Holding] = field(default_factory=list)
    """Of long documents that other tasks read parts of."""
    parts: set[Part] = field(default_factory=set)
    """Those with a settled document that holds enough of a text to flag it."""
    holders: list[Sighting] = field(default_factory=list)
    """Those documents, each with its text. They are all there, if they are not over `MOST_HOLDERS`."""
    pairs: Shortlist = field(default_factory=partial(Shortlist, PAIRS_PER_ITEM))

    @classmethod
    def merged(cls, several: Sequence[Notes]) -> Notes:
        notes = cls(pairs=Shortlist.merged([own.pairs for own in several]))
        for own in several:
            notes.best |= {text: place for text, place in own.best.items() if place.is_before(notes.best.get(text))}
            notes.scores |= {text: score for text, score in own.scores.items() if score > notes.scores.get(text, 0)}
            notes.documents.update(own.documents)
            for text, ranges in own.covered.items():
                notes.covered[text] |= ranges
            notes.unsettled += own.unsettled
            notes.parts |= own.parts
            notes.holders += own.holders[: MOST_HOLDERS + 1 - len(notes.holders)]
        return notes


class FindingRecorder:
    """With `listed`, which gives some texts a least kind, it notes only the documents that hold so much of those."""

    def __init__(self, rule: Rule, listed: Mapping[int, Kind] | None = None) -> None:
        self._rule, self._listed, self._notes = rule, listed, Notes()
        self._listed_texts = np.fromiter(listed or (), np.int64)
        self._open: dict[tuple[int, int], Holding] = {}
        self._documents: Documents | None = None
        self._long_document: Part | None = None

    def record(self, documents: Documents, alignments: Alignments) -> None:
        if self._listed is not None:
            alignments = alignments.take(np.isin(self._rule.text_of(alignments), self._listed_texts))
        findings = list(self._rule.findings(documents, alignments))
        for own in findings if self._listed is None else ():
            if own.kind in (Kind.DOUBTFUL, Kind.REWORDED):
                stretch = own.document, own.source_start, own.source_stop
                self._notes.pairs.note(documents, Match(own.text, *stretch, own.score, own.kind == Kind.REWORDED))
        if not (findings := [own for own in findings if own.kind != Kind.DOUBTFUL]):
            return
        origins = documents.origins(np.array([own.document for own in findings], np.int64))
        long_document = origins[0].part if origins[0].row is None else None
        if documents is not self._documents and (long_document is None or long_document != self._long_document):
            self._close()
        self._documents, self._long_document = documents, long_document
        for finding, origin in zip(findings, origins, strict=True):
            place = Sighting(finding.moved(documents.offset), origin)
            held = self._open.setdefault((finding.text, finding.document), Holding(place))
            held.add(place, [(finding.start, finding.stop)], finding.verbatim_score)
        if long_document:  # its next block takes the place of this one
            for text in {finding.text for finding in findings}:
                self._open[text, 0].best = self._quoted(self._open[text, 0].best)

    def result(self) -> Notes:
        self._close()
        return self._notes

    def settle(self, holdings: Iterable[Holding]) -> Notes:
        """They are all that their documents have."""
        by_document = defaultdict(list)
        for held in holdings:
            by_document[held.best.origin, held.best.finding.document].append(held)
        for own in by_document.values():
            findings = self._rule.in_document([held.best.finding for held in own], [held.covered for held in own])
            for held, finding in zip(own, findings, strict=True):
                score = finding.score if finding.kind == Kind.REWORDED else max(finding.score, held.score)
                place = held.best._replace(finding=finding._replace(score=score))
                if self._listed is None:
                    self._note(place, held)
                elif is_listed(place, self._listed):
                    self._notes.holders.append(place)
        return self._notes

    def _note(self, place: Sighting, held: Holding) -> None:
        notes, text, kind = self._notes, place.finding.text, place.finding.kind
        notes.documents[text, kind] += 1
        notes.scores[text] = max(notes.scores.get(text, 0.0), held.score)
        if self._rule.pools_documents:
            notes.covered[text] |= held.covered
        if kind >= Kind.REWORDED:
            notes.parts.add(place.origin.part)
            if len(notes.holders) <= MOST_HOLDERS:
                notes.holders.append(place)
        if place.is_before(notes.best.get(text)):
            notes.best[text] = self._quoted(place)

    def _close(self) -> None:
        if self._long_document and self._long_document.split:
            self._notes.unsettled += self._open.values()
        else:
            self.settle(self._open.values())
        self._open.clear()

    def _quoted(self, place: Sighting) -> Sighting:
        if place.quotation is not None:
            return place
        assert self._documents is not None
        finding = place.finding.moved(-self._documents.offset)
        bounds = finding.source_start, finding.source_stop
        return place._replace(quotation=self._documents.quote(finding.document, *bounds, CONTEXT_TOKENS))


def is_listed(place: Sighting, listed: Mapping[int, Kind]) -> bool:
    text, kind = place.finding.text, place.finding.kind
    return text in listed and (kind >= listed[text] or kind == Kind.REWORDED)


def join_splits(holdings: Iterable[Holding], extents: Extents) -> list[Holding]:
    """One holding for each text and long document, from those of its splits."""
    joined: dict[tuple[int, str], Holding] = {}
    for held in holdings:
        place = held.best.in_file(extents)
        whole = joined.setdefault((place.finding.text, place.origin.part.file), Holding(place))
        whole.add(place, held.covered, held.score)
    return list(joined.values())
