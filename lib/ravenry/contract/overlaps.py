"""What the corpus holds for a text, as columns of a table, and the source passages that reports show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ravenry.contract.config import OverlapOptions
from ravenry.contract.tables import INTEGER, REAL, Column, Row
from ravenry.corpus.places import SOURCE_TYPE, Source
from ravenry.corpus.written import Excerpt
from ravenry.search.interface import LocatingSearch
from ravenry.search.questions import Answers, Limits, Overlap, Phrase, Questions

_SOURCES = pa.list_(SOURCE_TYPE)
_SPAN = {"start": pa.int64(), "length": pa.int64(), "text": pa.string(), "count": pa.int64(), "sources": _SOURCES}
OVERLAP_COLUMNS = {
    "tokens": INTEGER,
    "count": Column(INTEGER, help="How often the whole text occurs in the corpus."),
    "documents": Column(INTEGER, help="How many documents hold the whole text."),
    "longest": Column(INTEGER, "Longest overlap", help="The most tokens in a row that are also in the corpus."),
    "covered": Column(INTEGER, help="How many of its tokens lie in copied spans."),
    "coverage": Column(REAL, "In overlaps", "share", "The share of its tokens that lie in copied spans."),
    "sources": Column(_SOURCES, help="The first places of its longest span."),
    "spans": Column(pa.list_(pa.struct(_SPAN)), help="Its runs of `--min-span` tokens or more that the corpus has."),
    "excerpt": Column(
        pa.struct(dict.fromkeys(("before", "match", "after", "text"), pa.string())),
        help="The corpus's text around a match.",
    ),
}
QUOTE = "quote"
"""A key of a row that is no column. It holds a `Quote`, or None."""


class Quote(NamedTuple):
    """What to show of the corpus beside an item: the tokens to mark at a source, and the tokens on each side."""

    source: Source
    length: int
    context: int = 15


def ask_corpus(search: LocatingSearch, questions: Questions, limits: Limits) -> Answers:
    answers = search.answer(questions, limits)
    tell_skipped(search)
    return answers


def tell_skipped(search: LocatingSearch) -> None:
    search.run.skip(search.skipped, "Part of the corpus was skipped", "Nothing is found there.")


def limits_of(options: OverlapOptions) -> Limits:
    return Limits(options.min_span, options.max_sources, batch_tokens=options.batch_tokens)


def sources_as_rows(sources: Sequence[Source]) -> list[Row]:
    return [source.as_json() for source in sources]


def overlap_columns(tokens: Phrase, overlap: Overlap) -> Row:
    """`count` and `documents` are of the whole text. `sources` are those of its longest span."""
    longest = overlap.longest_span
    return {
        "tokens": len(tokens),
        "count": overlap.whole.count,
        "documents": overlap.whole.documents,
        "longest": overlap.longest,
        "covered": overlap.covered,
        "coverage": overlap.covered / len(tokens) if tokens else None,
        "sources": sources_as_rows(longest.sources) if longest else [],
        "spans": [
            {
                "start": start,
                "length": length,
                "text": " ".join(tokens[start : start + length]),
                "count": count,
                "sources": sources_as_rows(sources),
            }
            for start, length, count, sources in overlap.spans
        ],
        QUOTE: longest and Quote(longest.sources[0], longest.length),
    }


def add_excerpts(search: LocatingSearch, rows: Sequence[Row]) -> None:
    """Give each of the rows the passage at its first source. Only the parts of the corpus that hold them are read."""
    if not rows:
        return
    quotes: list[Quote] = [row[QUOTE] for row in rows]
    matches = [(quote.source, quote.length) for quote in quotes]
    excerpts = search.excerpts(matches, max(quote.context for quote in quotes))
    for row, quote, excerpt in zip(rows, quotes, excerpts, strict=True):
        row["excerpt"] = Excerpt.around(*excerpt, quote.context).shown()


def shown_rows(table: pa.Table, strength: Callable[[Row], Any]) -> list[Row]:
    """The rows that have an excerpt, the strongest first."""
    return sorted(table.filter(table["excerpt"].is_valid()).to_pylist(), key=strength, reverse=True)
