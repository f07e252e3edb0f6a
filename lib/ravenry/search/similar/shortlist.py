"""Each text's best few rewordings and doubtful pairs, with their sources as they were written."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ravenry.corpus.places import Extents, Source
from ravenry.corpus.tokens import Origin
from ravenry.search.align.stretches import Documents, Quotation
from ravenry.search.similar.rewordings import CONTEXT, Match, digest, matched_text

ACCEPTED, DOUBTFUL, REJECTED = "reworded", "doubtful", "rejected"
BY_WORDS = "words"


class Pair(NamedTuple):
    """A text and a stretch of the corpus that may be a rewording of it."""

    text: int
    score: float
    decision: str
    origin: Origin
    start: int
    """The stretch's first token, counted in its origin."""
    quotation: Quotation
    decided_by: str = BY_WORDS
    similarity: float | None = None
    """Under the embedder, from 0 for unrelated sentences to 1."""
    is_swept: bool = False
    """Whether the embedder came upon it, and not the search for its words."""
    source: Source | None = None
    """It is known once the pass has ended."""

    @property
    def source_text(self) -> str:
        return matched_text(self.quotation.excerpt)

    @property
    def digest(self) -> str:
        return digest(self.quotation.excerpt)

    @property
    def rank(self) -> tuple[Any, ...]:
        return -self.score, self.origin.order, self.start, self.quotation.excerpt.length

    def with_source(self, extents: Extents) -> Pair:
        """For a pair that is counted in its whole file."""
        if self.origin.row is None:
            return self._replace(source=Source.in_whole_file(self.origin, self.quotation.line, self.start))
        return self._replace(source=extents.source_in_record(self.origin, self.start))

    def in_file(self, extents: Extents) -> Pair:
        """The same, counted from the start of its file if that is one document."""
        part = self.origin.part
        if self.origin.row is not None or not part.split:
            return self
        before, (excerpt, line) = extents.before(part), self.quotation
        quotation = Quotation(excerpt._replace(written=excerpt.written.moved(before.characters)), line + before.lines)
        origin = Origin(extents.parts[part.file][0])
        return self._replace(origin=origin, start=self.start + before.tokens, quotation=quotation)


@dataclass
class Shortlist:
    """Up to `limit` accepted pairs of each text, and as many doubtful ones.

    They are in different documents if it is `by_document`, and otherwise they have different words.
    """

    limit: int
    by_document: bool = False
    _pairs: dict[tuple[int, bool], list[Pair]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Pair]:
        """By text, and then the best first."""
        return (pair for text, is_doubtful in sorted(self._pairs) for pair in self._pairs[text, is_doubtful])

    def note(self, documents: Documents, match: Match) -> None:
        """The source is read only if the match may be among the best."""
        kept = self._pairs.get((match.text, not match.is_accepted), [])
        if len(kept) < self.limit or match.score >= kept[-1].score:
            (origin,) = documents.origins(np.array([match.document]))
            quotation = documents.quote(match.document, match.source_start, match.source_stop, CONTEXT)
            start = documents.offset + match.source_start
            self.add(
                [Pair(match.text, match.score, ACCEPTED if match.is_accepted else DOUBTFUL, origin, start, quotation)]
            )

    def add(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            key, best = (pair.text, pair.decision != ACCEPTED), dict[Hashable, Pair]()
            for own in sorted([*self._pairs.get(key, ()), pair], key=lambda own: own.rank):
                best.setdefault(self._identity(own), own)
            self._pairs[key] = list(best.values())[: self.limit]

    @classmethod
    def merged(cls, several: Sequence[Shortlist]) -> Shortlist:
        shortlist = cls(several[0].limit, several[0].by_document)
        for own in several:
            shortlist.add(own)
        return shortlist

    def settled(self, across_parts: Shortlist, extents: Extents) -> list[Pair]:
        """The tasks' shortlist joined with the driver's, and counted in whole files."""
        shortlist = Shortlist.merged([across_parts])
        shortlist.add(pair.in_file(extents) for pair in self)
        return [pair.with_source(extents) for pair in shortlist]

    def _identity(self, pair: Pair) -> Hashable:
        if not self.by_document:
            return pair.digest
        return pair.origin.part.file if pair.origin.row is None else pair.origin
