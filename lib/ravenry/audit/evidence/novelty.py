"""Generated passages: their copied spans, and how copying varies with how often text occurs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ravenry.audit.config import EvidenceOptions
from ravenry.audit.estimates import banded, ratio, ratios, top_documents
from ravenry.audit.evidence.tracing import Answering, Asking, Tracer
from ravenry.audit.overlaps import Row, overlap_columns
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table


def read(session: Session, folders: Sequence[str]) -> list[Row]:
    items = []
    for folder in folders:
        table = read_stored_table(session, folder, "passages", ("model", "passage", "prompt_length", "tokens"))
        for row in table.sort_by("passage").to_pylist():
            before, generated = (
                tuple(row["tokens"][: row["prompt_length"]]),
                tuple(row["tokens"][row["prompt_length"] :]),
            )
            named = {"model": row["model"], "id": str(row["passage"]), "unit": str(row["passage"])}
            items.append(
                {**named, "prompt": " ".join(before), "text": " ".join(generated), "halves": (before, generated)}
            )
    return items


def ask(items: Sequence[Row], asking: Asking) -> Answering:
    halves = [item["halves"] for item in items]
    asking.questions.phrases += [prompt for prompt, _ in halves]
    asking.questions.texts += [text for _, text in halves]
    return lambda answers: (
        overlap_columns(text, answers.overlaps[text]) | {"prompt_count": answers.counts[prompt] if prompt else None}
        for prompt, text in halves
    )


def summarise(rows: pd.DataFrame, options: EvidenceOptions) -> dict[str, Any]:
    spans = pd.DataFrame(
        [
            (unit, span["length"], span["count"])
            for unit, own in zip(rows.unit, rows.spans, strict=True)
            for span in own
        ],
        columns=["unit", "length", "times"],
    )
    return {
        "copied": ratio(rows.covered, rows.tokens, rows.unit, options),
        "longest": int(rows.longest.max()),
        "copied_by_prompt_count": ratios(rows.covered, rows.tokens, rows.unit, banded(rows.prompt_count), options),
        "length_by_span_count": ratios(spans.length, 1, spans.unit, banded(spans.times), options),
        "documents": top_documents(rows.spans),
    }


TRACER = Tracer(read, ask, summarise, lambda row: row["longest"])
