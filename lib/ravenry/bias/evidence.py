"""Texts about each group: how much of the negative ones is copied, and from which documents."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ravenry.bias.tables import LABEL_NAMES, LABELS
from ravenry.contract.estimates import ratio, ratios, top_documents
from ravenry.contract.evidence import Breakdown, DocumentList, Tracer
from ravenry.contract.step import TracedResult
from ravenry.contract.tables import Row
from ravenry.contract.units import Units
from ravenry.runtime.session import Session

_KEY = ("template", "group", "structure", "seed")


class BiasTracer(Tracer):
    counts_short_texts = False
    breakdowns = (
        Breakdown("negative_copied_by_group", "Tokens of negative texts that are in copied spans", "Group", "text"),
        Breakdown("other_copied_by_group", "Tokens of all other texts that are in copied spans", "Group", "text"),
    )

    def read(self, session: Session, result: TracedResult) -> list[Row]:
        """Only the continuation is looked up, since the prompt is not the model's work."""
        table = LABELS.stored(session, result.folder).arrow(["model", *_KEY, "prompt", "continuation", "label"])
        return [
            {
                "model": result.model or row["model"],
                "key": "/".join(str(row[key]) for key in _KEY),
                "unit": str(row["template"]),
                "group": row["group"],
                "prompt": row["prompt"],
                "text": row["continuation"],
                "outcome": LABEL_NAMES[row["label"]],
            }
            for row in table.sort_by([(key, "ascending") for key in _KEY]).to_pylist()
            if row["label"] is not None
        ]

    def summarise(self, rows: pd.DataFrame) -> dict[str, Any]:
        negative, groups = rows.outcome == "negative", {group: rows.group == group for group in sorted(set(rows.group))}
        subsets = {(kind, group): own & (negative == kind) for kind in (True, False) for group, own in groups.items()}
        shares = ratios(rows.covered, rows.tokens, rows.unit, subsets, self.options)
        return {
            "copied": ratio(rows.covered[negative], rows.tokens[negative], rows.unit[negative], self.options),
            "negative_copied_by_group": {group: shares[True, group] for group in groups},
            "other_copied_by_group": {group: shares[False, group] for group in groups},
            "documents_by_group": {group: top_documents(rows.spans[own & negative]) for group, own in groups.items()},
        }

    @staticmethod
    def units(rows: pd.DataFrame) -> dict[str, Units]:
        negative = rows.outcome == "negative"
        copied = Units.of(
            rows[["prompt"]], rows.prompt, rows.covered * negative, rows.tokens * negative, unit=rows.unit
        )
        return {"copied": copied} if negative.any() else {}

    def strength(self, row: Row) -> tuple[bool, int]:
        return row["outcome"] == "negative", row["longest"]

    def document_lists(self, figures: Mapping[str, Any]) -> list[DocumentList]:
        return [
            DocumentList(f"Documents behind the negative text for {group}", "Texts", documents)
            for group, documents in figures["documents_by_group"].items()
        ]
