"""Every document that holds a flagged item. If they are many, executors read those parts again and keep the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from ravenry.contamination.method.findings import FLAGGED, QUESTION, QUESTION_AND_ANSWER, REWORDED, Kind
from ravenry.contamination.pipeline.recording import MOST_HOLDERS, FindingRecorder, Notes, Sighting, is_listed
from ravenry.contamination.pipeline.searching import Searched
from ravenry.contamination.tables import DOCUMENTS, GROUPS
from ravenry.corpus.places import Extents
from ravenry.corpus.stored_meta import group_of
from ravenry.corpus.tokens import Corpus, Origin, TokenBlock
from ravenry.runtime.frames import as_frame, collected
from ravenry.runtime.rows import rows_of, table_of
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship_until_exit
from ravenry.runtime.tasks import frame_of_feeds
from ravenry.search.align.passes import AlignmentPass, align_blocks

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class ItemName(NamedTuple):
    benchmark: str
    item: int
    id: str | None


@dataclass
class _Listing:
    plan: AlignmentPass[Notes]
    extents: Extents
    names: Mapping[int, ItemName]
    by: str | None

    def rows(self, places: Iterable[Sighting]) -> pa.RecordBatch:
        rows = []
        for place in places:
            finding, origin, source = place.finding, place.origin, place.source(self.extents)
            row = None if origin.row is None else self.extents.before(origin.part).rows + origin.row
            verdict = {Kind.ANSWERED: QUESTION_AND_ANSWER, Kind.REWORDED: REWORDED}.get(finding.kind, QUESTION)
            values = *self.names[finding.text], source.file, source.document, row, source.line, verdict, finding.score
            group = self.by and group_of(source.file, origin.meta, self.by)
            rows.append(dict(zip(DOCUMENTS.schema.names, (*values, source.meta, group), strict=True)))
        return pa.RecordBatch.from_pylist(rows, DOCUMENTS.schema)


@dataclass
class HoldingDocuments:
    session: Session
    corpus: Corpus
    searched: Searched
    names: Sequence[ItemName]
    by: str | None

    def table(self) -> pa.Table | DataFrame:
        searched = self.searched
        listed = {item: grade.least_kind for item, grade in enumerate(searched.grades) if grade.verdict in FLAGGED}
        recorder = partial(FindingRecorder, searched.rule, listed)
        names = {item: self.names[item] for item in listed}
        listing = _Listing(replace(searched.plan, recorder=recorder), searched.extents, names, self.by)
        if not self._are_many or not listed:
            places = sorted((own for own in searched.notes.holders if is_listed(own, listed)), key=_order)
            return pa.Table.from_batches([listing.rows(places)])
        split = pa.Table.from_batches([listing.rows(recorder().settle(searched.in_split_documents).holders)])
        if not searched.notes.parts:
            return split
        spark = self.session.get()
        work = partial(_list_task, ship_until_exit(self.session, listing))
        frame = frame_of_feeds(spark, self.corpus.feeds(self.session, self._origins()), work, DOCUMENTS.schema)
        return frame.unionAll(as_frame(spark, split)) if len(split) else frame

    def check_unchanged(self) -> None:
        """Call this once the table has been written."""
        for feed in self.corpus.feeds(self.session, self._origins()) if self._are_many else ():
            if feed.after:
                feed.after()

    @property
    def _are_many(self) -> bool:
        return len(self.searched.notes.holders) > MOST_HOLDERS

    def _origins(self) -> list[Origin] | None:
        """Tables, and files that only Hadoop reaches, have no units to pick from."""
        parts = self.searched.notes.parts
        return None if any(part.unit < 0 for part in parts) else [Origin(part) for part in parts]


def totals_by_group(documents: pa.Table | DataFrame) -> pa.Table:
    """From the table of documents: each benchmark's flagged items and their documents in each group, the most first."""
    if isinstance(documents, pa.Table):
        keys = ["benchmark", "group"]
        items = Counter(row[:2] for row in set(rows_of(documents, [*keys, "item"])))
        holders = Counter(row[:2] for row in set(rows_of(documents, [*keys, "file", "row", "document"])))
        rows = [(*key, items[key], holders[key]) for key in items]
    else:
        from pyspark.sql import functions as F

        totals = F.count_distinct("item"), F.count_distinct(F.struct("file", "row", "document"))
        rows = list(rows_of(collected(documents.groupBy("benchmark", "group").agg(*totals))))
    return table_of(sorted(rows, key=lambda row: (row[0], -row[2], -row[3], row[1] or "")), GROUPS.schema)


def _order(place: Sighting) -> tuple[object, ...]:
    return place.finding.text, place.origin.order


def _list_task(shipped: Shipped[_Listing], blocks: Iterator[TokenBlock]) -> Iterator[pa.RecordBatch]:
    listing = shipped.get()
    for _, own in groupby(blocks, key=lambda block: block.part):
        if holders := align_blocks(listing.plan, own).holders:
            yield listing.rows(holders)
