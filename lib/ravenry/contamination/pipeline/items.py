"""From a search to the table of items, and to the passages that the report shows beside them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from ravenry.contamination.method.causes import Found, causes_of
from ravenry.contamination.method.findings import CLEAN, FLAGGED, SHARED
from ravenry.contamination.pipeline.recording import CONTEXT_TOKENS
from ravenry.contamination.pipeline.searching import Searched
from ravenry.contamination.reading.benchmark import Benchmark
from ravenry.contamination.tables import ITEMS
from ravenry.contract.overlaps import overlap_columns
from ravenry.contract.tables import Row
from ravenry.corpus.places import Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.written import Excerpt
from ravenry.search.interface import LocatingSearch

_ROWS_AT_ONCE = 10_000


class Match(NamedTuple):
    """Some tokens of a part of an item, and the corpus's."""

    start: int
    stop: int
    excerpt: Excerpt


class GradedItems(NamedTuple):
    table: pa.Table
    matches: dict[int, Match]
    """By row."""


def graded_items(
    search: LocatingSearch, benchmarks: Sequence[Benchmark], texts: Sequences, searched: Searched, examples: int
) -> GradedItems:
    found, causes, first = _found(searched), dict[int, str](), 0
    for benchmark in benchmarks:
        own = {item: found[first + item] for item in range(len(benchmark.items)) if first + item in found}
        for is_flagged in (True, False):
            alike = {item: one for item, one in own.items() if (one.grade.verdict in FLAGGED) == is_flagged}
            causes |= {first + item: cause for item, cause in causes_of(alike).items()}
        first += len(benchmark.items)
    matches = _matches(search, searched, found, examples) if examples else {}

    def rows() -> Iterator[Row]:
        named = (
            (benchmark.name, number, path, item)
            for benchmark in benchmarks
            for number, (path, item) in enumerate(
                (own.source.path, one) for own in benchmark.files for one in own.items
            )
        )
        for row, (name, number, path, item) in enumerate(named):
            grade, tokens = searched.grades[row], tuple(texts.tokens(texts.starts[row], texts.stops[row]))
            yield {
                "benchmark": name,
                "item": number,
                "file": path,
                **item._asdict(),
                **overlap_columns(tokens, searched.overlaps[row]),
                "contaminated": grade.verdict in FLAGGED,
                "verdict": grade.verdict,
                "score": grade.score,
                "part": grade.part,
                "source": found[row].source.as_json() if row in found else None,
                "found_in": None if grade.span else grade.documents,
                "cause": causes.get(row),
                "excerpt": matches[row].excerpt.shown() if row in matches else None,
            }

    remaining = rows()
    batches = (list(islice(remaining, _ROWS_AT_ONCE)) for _ in range(0, len(texts), _ROWS_AT_ONCE))
    return GradedItems(
        pa.Table.from_batches([pa.RecordBatch.from_pylist(own, ITEMS.schema) for own in batches]), matches
    )


def _found(searched: Searched) -> dict[int, Found]:
    best, extents = searched.notes.best, searched.extents
    return {
        row: Found(grade, grade.span.sources[0] if grade.span else best[grade.text].source(extents))
        for row, grade in enumerate(searched.grades)
        if grade.text is not None and grade.verdict != CLEAN
    }


def _matches(search: LocatingSearch, searched: Searched, found: dict[int, Found], examples: int) -> dict[int, Match]:
    """Of the items that have one wording, only a few get one."""
    matches, shown = {}, Counter[str | None]()
    unread: dict[int, tuple[int, int, Source, int]] = {}
    """The item's tokens, and the source with its length."""
    for row, (grade, source) in found.items():
        shown[grade.wording] += 1
        if grade.verdict == SHARED and grade.wording and shown[grade.wording] > examples:
            continue
        if span := grade.span:
            unread[row] = span.start, span.start + span.length, source, span.length
        elif grade.text is not None and (place := searched.notes.best[grade.text]).quotation:
            finding = place.finding
            if search.keeps_text:
                unread[row] = finding.start, finding.stop, source, finding.source_stop - finding.source_start
            else:
                matches[row] = Match(finding.start, finding.stop, place.quotation.excerpt)
    excerpts = search.excerpts([(source, length) for _, _, source, length in unread.values()], CONTEXT_TOKENS)
    for (row, (start, stop, _, _)), excerpt in zip(unread.items(), excerpts, strict=True):
        matches[row] = Match(start, stop, excerpt)
    return matches
