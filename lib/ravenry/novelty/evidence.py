"""Generated passages: their copied spans, and how copying varies with how often text occurs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from ravenry.contract.estimates import items_by_band, ratio, ratios, top_documents
from ravenry.contract.evidence import Answering, Asking, Breakdown, ShownItem, Tracer
from ravenry.contract.overlaps import overlap_columns
from ravenry.contract.step import TracedResult
from ravenry.contract.tables import Row
from ravenry.contract.units import Units
from ravenry.novelty.method.passages import SOURCES
from ravenry.novelty.tables import PASSAGES
from ravenry.runtime.session import Session
from ravenry.search.questions import Answers, Overlap, Phrase, PhraseCount


class NoveltyTracer(Tracer):
    columns: ClassVar = {"prompt_count": pa.int64(), "from_prompt": pa.int64()}
    seeks_near_copies = True
    counts_short_texts = False
    breakdowns = (
        Breakdown(
            "copied_by_prompt_count",
            "Generated tokens in copied spans",
            "Times the prompt occurs",
            "passage",
            charted=True,
        ),
        Breakdown("length_by_span_count", "Mean tokens in a copied span", "Times the span occurs", "span", digits=1),
    )

    def read(self, session: Session, result: TracedResult) -> list[Row]:
        table = PASSAGES.stored(session, result.folder).arrow().drop_columns(list(SOURCES))
        items = []
        for row in table.sort_by("passage").to_pylist():
            tokens, number = tuple(row["tokens"]), str(row["passage"])
            prompt, text = tokens[: row["prompt_length"]], tokens[row["prompt_length"] :]
            names = {"model": row["model"], "key": number, "id": row.get("id"), "unit": number}
            # Pointwise files, and results of version 0.1.0, hold only tokens.
            written = {"prompt": row.get("prompt") or " ".join(prompt), "text": row.get("text") or " ".join(text)}
            items.append(names | written | {"halves": (prompt, text)})
        return items

    def ask(self, items: Sequence[Row], asking: Asking) -> Answering:
        halves = [item["halves"] for item in items]
        asking.questions.phrases += [prompt for prompt, _ in halves]
        asking.questions.texts += [text for _, text in halves]
        return lambda answers: (
            _columns(prompt, text, self.overlap_of(text, answers), answers) for prompt, text in halves
        )

    def summarise(self, rows: pd.DataFrame) -> dict[str, Any]:
        spans = pd.DataFrame(
            [
                (unit, span["length"], span["count"])
                for unit, own in zip(rows.unit, rows.spans, strict=True)
                for span in own
            ],
            columns=["unit", "length", "times"],
        )
        sought, measured = self.options.near_copy_words > 0, rows[rows.near_copied.notna()]
        return {
            "copied": ratio(rows.covered, rows.tokens, rows.unit, self.options),
            "longest": int(rows.longest.max()),
            "near_copied": ratio(measured.near_copied, measured.words, measured.unit, self.options) if sought else None,
            "copied_by_prompt_count": ratios(
                rows.covered, rows.tokens, rows.unit, items_by_band(rows.prompt_count), self.options
            ),
            "length_by_span_count": ratios(
                spans.length, 1, spans.unit, items_by_band(spans.times), self.options, shares=False
            ),
            "documents": top_documents(rows.spans),
        }

    @staticmethod
    def units(rows: pd.DataFrame) -> dict[str, Units]:
        passages = rows.assign(passage=rows.unit)
        units = {"copied": Units.of_passages(passages, rows.covered, rows.tokens)}
        if "near_copied" in rows and rows.near_copied.notna().any():
            units["near_copied"] = Units.of_passages(passages, rows.near_copied, rows.words * rows.near_copied.notna())
        return units

    def show(self, row: Row) -> ShownItem:
        return ShownItem(f"Passage {row['unit']}")

    def method(self) -> str:
        return "A span that only repeats its prompt is not counted as copied."


def _columns(prompt: Phrase, text: Phrase, overlap: Overlap, answers: Answers) -> Row:
    own = _without_the_prompts(overlap, prompt, text)
    counts = {"prompt_count": answers.counts[prompt] if prompt else None, "from_prompt": overlap.covered - own.covered}
    return overlap_columns(text, own) | counts


def _without_the_prompts(overlap: Overlap, prompt: Phrase, text: Phrase) -> Overlap:
    """The overlap without the spans that only repeat the prompt, which the model needs no training to write."""
    spaced = f" {' '.join(prompt)} "
    spans = [
        span
        for span in overlap.spans
        if span.length > len(prompt) or f" {' '.join(text[span.start : span.start + span.length])} " not in spaced
    ]
    if len(spans) == len(overlap.spans):
        return overlap
    stops = [0, *(span.start + span.length for span in spans)]
    covered = sum(min(span.length, stop - before) for span, (before, stop) in zip(spans, pairwise(stops), strict=True))
    return Overlap(PhraseCount(0, 0, []), max((span.length for span in spans), default=0), covered, spans)
