"""What the corpus holds for a text, as columns of a table, and the source passages that reports show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from ravenry.audit.config import TraceOptions
from ravenry.corpus.cooccurrence import Phrase
from ravenry.corpus.excerpts import Excerpt, read_excerpts
from ravenry.corpus.inquiry import Answers, Limits, Overlap
from ravenry.corpus.places import SOURCE_TYPE, Source
from ravenry.corpus.tokens import Corpus
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

Row = dict[str, Any]
_SOURCES = pa.list_(SOURCE_TYPE)
_SPAN = {"start": pa.int64(), "length": pa.int64(), "text": pa.string(), "count": pa.int64(), "sources": _SOURCES}
OVERLAP_COLUMNS = {
    **dict.fromkeys(("tokens", "count", "documents", "longest", "covered"), pa.int64()),
    "coverage": pa.float64(),
    "sources": _SOURCES,
    "spans": pa.list_(pa.struct(_SPAN)),
    "excerpt": pa.struct(dict.fromkeys(("before", "match", "after"), pa.string())),
}
LOOK = "look"
"""A key of a row that is no column: the source to quote, the tokens to mark there, and the context to give."""
_CONTEXT = 15


def limits_of(options: TraceOptions) -> Limits:
    return Limits(options.min_span, options.max_sources, batch_tokens=options.batch_tokens)


def listed(sources: Sequence[Source]) -> list[Row]:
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
        "sources": listed(longest.sources) if longest else [],
        "spans": [
            {
                "start": start,
                "length": length,
                "text": " ".join(tokens[start : start + length]),
                "count": count,
                "sources": listed(sources),
            }
            for start, length, count, sources in overlap.spans
        ],
        LOOK: longest and (longest.sources[0], longest.length, _CONTEXT),
    }


def add_excerpts(session: Session, corpus: Corpus, answers: Answers, rows: Sequence[Row], run: Run) -> None:
    """Give each of the rows the passage at its first source. Only the parts of the corpus that hold them are read."""
    if not rows or answers.scanned is None:
        return
    looks = [row[LOOK] for row in rows]
    with run.step("Reading the source passages", session.get()):
        matches, most = [look[:2] for look in looks], max(context for _, _, context in looks)
        excerpts = read_excerpts(session.get(), corpus, answers.scanned.extents, matches, most)
    for row, (_, _, context), (before, match, after) in zip(rows, looks, excerpts, strict=True):
        row["excerpt"] = Excerpt(before[-context:], match, after[:context]).shown(corpus.tokenizer)


def shown_rows(table: pa.Table, strength: Callable[[Row], Any]) -> list[Row]:
    """The rows that have an excerpt, the strongest first."""
    return sorted(table.filter(table["excerpt"].is_valid()).to_pylist(), key=strength, reverse=True)
