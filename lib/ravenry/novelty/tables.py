"""The `passages` and `spans` tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    INT32,
    INTEGER,
    OWN_ID,
    PASSAGE,
    REASONING,
    TEXT,
    TEXT_META,
    TEXTS,
    Column,
    Sources,
    Table,
)
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.corpus.sequences import PIECE_TOKENS
from ravenry.corpus.stored_meta import META_TYPE
from ravenry.corpus.tokens import Ints
from ravenry.novelty.method.matches import CopiedSpan
from ravenry.novelty.method.passages import SOURCES, ModelPassages, Passages
from ravenry.runtime.spill import release

_TOKENS_PER_SOURCE = 16
"""A source takes about as much memory as this many tokens."""


PASSAGES = Table(
    "passages",
    {
        "model": CATEGORY,
        "passage": PASSAGE,
        "prompt_length": Column(INT32, help="How many of its tokens are the prompt's."),
        **dict.fromkeys(SOURCES, Column(pa.list_(INT32), help="A score per token, the prompt's included.")),
        "tokens": TEXTS,
        "id": OWN_ID,
        **dict.fromkeys(("prompt", "text"), Column(TEXT, added="0.2.0")),
        "reasoning": REASONING,
        "meta": TEXT_META,
    },
    about="A row per text, with its prompt.",
    listed="model passage id prompt text",
    key=["passage", "prompt"],
    order="passage",
    parts=["spans"],
    traced="text",
)
SPANS = Table(
    "spans",
    {
        "model": CATEGORY,
        "passage": PASSAGE,
        "start": Column(INT32, help="Its first token, counted from the start of the prompt."),
        "generation_start": Column(INT32, help="The same, counted from the start of the generated text."),
        "length": Column(INT32, "Tokens"),
        "text": Column(TEXT, "Span"),
        "count": Column(INTEGER, "Times in the corpus", help="Overlapping occurrences are included."),
        "sources": Column(pa.list_(SOURCE_TYPE), help="Its first places in the corpus."),
        "id": OWN_ID,
        "from_prompt": Column(FLAG, "From the prompt", help="Whether the span only repeats the prompt."),
    },
    "Copied spans",
    "A row per stretch of a text that is in the corpus word for word.",
    listed="model passage id text length count from_prompt",
    order="-length",
    sources=[Sources("text", "sources")],
)


def passage_pieces(passages: Passages, scores: dict[str, Ints]) -> Iterator[pa.Table]:
    """A row per passage, with its text, its tokens and their scores. A source that was not scored is null."""
    for model in passages.models:
        for rows, tokens in passages.sequences.pieces(model.rows):
            yield _passages_table(passages, scores, model, rows, tokens)


def _passages_table(
    passages: Passages, scores: dict[str, Ints], model: ModelPassages, rows: slice, tokens: slice
) -> pa.Table:
    sequences, count = passages.sequences, rows.stop - rows.start
    own = slice(rows.start - model.rows.start, rows.stop - model.rows.start)
    bounds = pa.array(np.append(0, sequences.stops[rows] - tokens.start), pa.int32())
    texts, no_scores = passages.texts[2 * rows.start : 2 * rows.stop], pa.nulls(count, pa.list_(pa.int32()))

    def strings(values: Sequence[str | None]) -> pa.Array:
        return pa.array(values, pa.string()) if values else pa.nulls(count, pa.string())

    return pa.table(
        {
            "model": pa.repeat(model.name, count),
            "passage": pa.array(np.arange(own.start, own.stop), pa.int64()),
            "prompt_length": pa.array(passages.prompt_lengths[rows], pa.int32()),
            **{s: pa.ListArray.from_arrays(bounds, scores[s][tokens]) if s in scores else no_scores for s in SOURCES},
            "tokens": pa.ListArray.from_arrays(bounds, sequences.words.take(sequences.ids[tokens])),
            "id": strings(model.ids[own]),
            "prompt": strings(texts[::2]),
            "text": strings(texts[1::2]),
            "reasoning": strings(model.reasoning[own]),
            "meta": pa.array(model.meta[own] or [{}] * count, META_TYPE),
        }
    )


def span_pieces(passages: Passages, spans: Sequence[CopiedSpan]) -> Iterator[pa.Table]:
    """A row per copied span. `start` indexes the passage's arrays; `generation_start` leaves the prompt out."""
    ids = pa.array([id for model in passages.models for id in model.ids], pa.string())
    piece: list[CopiedSpan] = []
    tokens = 0
    for span in spans:
        if tokens > PIECE_TOKENS:
            yield _spans_table(passages, piece, ids)
            piece, tokens = [], 0
            release()
        piece.append(span)
        tokens += span.length + _TOKENS_PER_SOURCE * len(span.sources)
    yield _spans_table(passages, piece, ids)


def _spans_table(passages: Passages, spans: list[CopiedSpan], ids: pa.Array) -> pa.Table:
    sequences = passages.sequences
    rows = np.array([span.row for span in spans], np.int64)
    starts = np.array([span.start for span in spans], np.int64)
    firsts = np.array([model.rows.start for model in passages.models])
    owners = np.searchsorted(firsts, rows, side="right") - 1
    return pa.table(
        {
            "model": pa.array([model.name for model in passages.models]).take(owners),
            "passage": rows - firsts[owners],
            "start": starts - sequences.starts[rows],
            "generation_start": starts - passages.generation_starts[rows],
            "length": [span.length for span in spans],
            "text": [sequences.text(span.start, span.start + span.length) for span in spans],
            "count": [span.count for span in spans],
            "sources": [[source.as_json() for source in span.sources] for span in spans],
            "id": ids.take(rows),
            "from_prompt": [span.from_prompt for span in spans],
        },
        SPANS.schema,
    )
