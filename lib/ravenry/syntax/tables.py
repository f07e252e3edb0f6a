"""The result's tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ravenry.syntax.method.counting import History
from ravenry.syntax.method.findings import Findings
from ravenry.syntax.method.items import spelled_out
from ravenry.syntax.method.parses import place_of

_PASSAGES = pa.schema(
    {
        "model": pa.string(),
        "measure": pa.string(),
        "passage": pa.int64(),
        "novel": pa.int64(),
        "total": pa.int64(),
        "id": pa.string(),
    }
)
_EXAMPLES = pa.schema(
    {
        "model": pa.string(),
        "measure": pa.string(),
        "category": pa.string(),
        "passage": pa.int64(),
        "sentence_index": pa.int64(),
        "item": pa.string(),
        "training_had": pa.list_(pa.string()),
        "sentence": pa.string(),
        "id": pa.string(),
    }
)


def passages_table(findings: Sequence[Findings]) -> pa.Table:
    """A row per model, measure and passage."""
    batches = []
    for own in findings:
        ids = pa.array(map(own.model.ids.get, own.passages.tolist()), pa.string())
        for name, tally in own.tallies.items():
            keys = (np.full(len(own.passages), key) for key in (own.model.name, name))
            batches.append(pa.record_batch([*keys, own.passages, tally.novel, tally.total, ids], _PASSAGES))
    return pa.Table.from_batches(batches, _PASSAGES)


def examples_table(findings: Sequence[Findings], history: History) -> pa.Table:
    """Every example of each category, and each measure's sample, which has no category."""
    rows = [
        {
            "model": own.model.name,
            "measure": example.measure,
            "category": category,
            "passage": place_of(example.sentence).passage,
            "sentence_index": place_of(example.sentence).sentence,
            "item": spelled_out(example.item),
            "training_had": history.behind(example),
            "sentence": example.sentence.text,
            "id": example.sentence.passage_id,
        }
        for own in findings
        for category, examples in (*own.categories.items(), *((None, sample) for sample in own.samples.values()))
        for example in examples
    ]
    return pa.Table.from_pylist(rows, _EXAMPLES)
