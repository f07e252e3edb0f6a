"""Generated passages: their copied spans, and how copying varies with how often text occurs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ravenry.audit.config import EvidenceOptions
from ravenry.audit.estimates import banded, ratio, ratios, top_documents
from ravenry.audit.evidence.tracing import Answering, Asking, Tracer
from ravenry.audit.overlaps import Row, overlap_columns
from ravenry.corpus.cooccurrence import Phrase
from ravenry.corpus.inquiry import Answers, Overlap
from ravenry.corpus.phrases import PhraseCount
from ravenry.novelty.passages import SOURCES
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table


def read(session: Session, folders: Sequence[str]) -> list[Row]:
    items = []
    for folder in folders:
        table = read_stored_table(session, folder, "passages").drop_columns(list(SOURCES))
        for row in table.sort_by("passage").to_pylist():
            before, generated = (
                tuple(row["tokens"][: row["prompt_length"]]),
                tuple(row["tokens"][row["prompt_length"] :]),
            )
            named = {
                "model": row["model"],
                "id": str(row["passage"]),
                "own_id": row.get("id"),
                "unit": str(row["passage"]),
            }
            items.append(
                {**named, "prompt": " ".join(before), "text": " ".join(generated), "halves": (before, generated)}
            )
    return items


def ask(items: Sequence[Row], asking: Asking) -> Answering:
    halves = [item["halves"] for item in items]
    asking.questions.phrases += [prompt for prompt, _ in halves]
    asking.questions.texts += [text for _, text in halves]
    return lambda answers: (_columns(prompt, text, answers) for prompt, text in halves)


def _columns(prompt: Phrase, text: Phrase, answers: Answers) -> Row:
    overlap = answers.overlaps[text]
    own = _without_the_prompts(overlap, prompt, text)
    counts = {"prompt_count": answers.counts[prompt] if prompt else None, "from_prompt": overlap.covered - own.covered}
    return overlap_columns(text, own) | counts


def _without_the_prompts(overlap: Overlap, prompt: Phrase, text: Phrase) -> Overlap:
    """The overlap without the spans that only repeat the prompt, which the model needs no training to write."""
    spaced = f" {' '.join(prompt)} "
    spans = [s for s in overlap.spans if f" {' '.join(text[s.start : s.start + s.length])} " not in spaced]
    if len(spans) == len(overlap.spans):
        return overlap
    covered = {token for span in spans for token in range(span.start, span.start + span.length)}
    return Overlap(PhraseCount(0, 0, []), max((span.length for span in spans), default=0), len(covered), spans)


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
