"""The `passages` and `spans` tables."""

import numpy as np
import pyarrow as pa

from ravenry.corpus.places import SOURCE_TYPE
from ravenry.corpus.tokens import Ints
from ravenry.novelty.method.passages import SOURCES, Passages
from ravenry.novelty.pipeline.copies import CopiedSpan

_TEXTS_PER_CHUNK = 4096


def passages_table(passages: Passages, scores: dict[str, Ints]) -> pa.Table:
    """A row per passage, with its text, its tokens and their scores. A source that was not scored is null."""
    chunks = []
    for model in passages.models:
        tokens, count = passages.token_range(model), model.rows.stop - model.rows.start
        bounds = pa.array(np.append(0, passages.sequences.stops[model.rows] - tokens.start), pa.int32())
        columns = {
            "model": pa.repeat(model.name, count),
            "passage": pa.array(np.arange(count), pa.int64()),
            "prompt_length": pa.array(passages.prompt_lengths[model.rows], pa.int32()),
        }
        for source in SOURCES:
            scored = source in scores
            columns[source] = (
                pa.ListArray.from_arrays(bounds, scores[source][tokens])
                if scored
                else pa.nulls(count, pa.list_(pa.int32()))
            )
        columns["tokens"] = pa.ListArray.from_arrays(
            bounds, passages.sequences.words.take(passages.sequences.ids[tokens])
        )
        columns["id"] = pa.array(model.ids, pa.string())
        for half, name in enumerate(("prompt", "text")):
            columns[name] = (
                pa.array(passages.texts[half::2][model.rows], pa.string())
                if passages.texts
                else pa.nulls(count, pa.string())
            )
        columns["reasoning"] = (
            pa.array(model.reasoning, pa.string()) if model.reasoning else pa.nulls(count, pa.string())
        )
        chunks.append(pa.table(columns))
    return pa.concat_tables(chunks)


def spans_table(passages: Passages, spans: list[CopiedSpan]) -> pa.Table:
    """A row per copied span. `start` indexes the passage's arrays; `generation_start` leaves the prompt out."""
    sequences = passages.sequences
    rows = np.array([span.row for span in spans], np.int64)
    starts = np.array([span.start for span in spans], np.int64)
    firsts = np.array([model.rows.start for model in passages.models])
    owners = np.searchsorted(firsts, rows, side="right") - 1
    texts = [
        pa.array(
            [sequences.text(span.start, span.start + span.length) for span in spans[at : at + _TEXTS_PER_CHUNK]],
            pa.string(),
        )
        for at in range(0, len(spans), _TEXTS_PER_CHUNK)
    ]
    return pa.table(
        {
            "model": pa.array([model.name for model in passages.models]).take(owners),
            "passage": rows - firsts[owners],
            "start": pa.array(starts - sequences.starts[rows], pa.int32()),
            "generation_start": pa.array(starts - passages.generation_starts[rows], pa.int32()),
            "length": pa.array([span.length for span in spans], pa.int32()),
            "text": pa.chunked_array([c for text in texts for c in getattr(text, "chunks", [text])], pa.string()),
            "count": pa.array([span.count for span in spans], pa.int64()),
            "sources": pa.array(
                [[source.as_json() for source in span.sources] for span in spans], pa.list_(SOURCE_TYPE)
            ),
            "id": pa.array([id for model in passages.models for id in model.ids], pa.string()).take(rows),
            "from_prompt": pa.array([span.from_prompt for span in spans], pa.bool_()),
        }
    )
