"""The result's tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ravenry.contract.tables import CATEGORY, INTEGER, OWN_ID, PASSAGE, PASSAGE_KEY, TEXT, TEXTS, Column, Table
from ravenry.syntax.method.counting import History
from ravenry.syntax.method.findings import Findings
from ravenry.syntax.method.items import spelled_out
from ravenry.syntax.method.parses import place_of

_MEASURE = CATEGORY._replace(help="The kind of structure that is counted.")

PASSAGES = Table(
    "passages",
    {
        "model": CATEGORY,
        "measure": _MEASURE,
        "passage": PASSAGE,
        "novel": Column(INTEGER, "New", help="Each novel item counts once."),
        "total": Column(INTEGER, "All", help="Every occurrence counts."),
        "id": OWN_ID,
    },
    about="A row per model, passage and measure.",
    listed="model passage id measure novel total",
    key=["passage", "measure"],
    parts=["examples"],
)
EXAMPLES = Table(
    "examples",
    {
        "model": CATEGORY,
        "measure": _MEASURE,
        "category": CATEGORY._replace(help="The kind of generalization. Null for a plain sample of the measure."),
        **dict.fromkeys(("passage", "sentence_index"), INTEGER),
        "item": Column(TEXT, "Structure"),
        "training_had": Column(TEXTS, "The corpus had"),
        "sentence": TEXT,
        "id": OWN_ID,
    },
    "New structures",
    "A row per example of a structure that the corpus lacks.",
    listed="model measure category item sentence training_had",
    traced="sentence",
)

_PARSE = {
    "sentence": TEXT,
    "tags": Column(TEXTS, help="Each word's part of speech."),
    "error": Column(TEXT, help="Why it could not be parsed, if so."),
}
"""The columns of a parse that are shown. `reading/table.py` has the format of these tables."""
PARSED_GENERATIONS = Table(
    "generations",
    PASSAGE_KEY | _PARSE,
    "Generated sentences",
    "A row per sentence of a prompt or a generation.",
    listed="model passage id sentence tags error",
    traced="sentence",
)
PARSED_TRAINING = Table(
    "training", _PARSE, "Training sentences", "A row per sentence of the corpus.", listed="sentence tags error"
)


def passages_table(findings: Sequence[Findings]) -> pa.Table:
    """A row per model, measure and passage."""
    batches = []
    for own in findings:
        ids = pa.array(map(own.model.ids.get, own.passages.tolist()), pa.string())
        for name, tally in own.tallies.items():
            keys = (np.full(len(own.passages), key) for key in (own.model.name, name))
            batches.append(pa.record_batch([*keys, own.passages, tally.novel, tally.total, ids], PASSAGES.schema))
    return pa.Table.from_batches(batches, PASSAGES.schema)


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
    return EXAMPLES.of(rows)
