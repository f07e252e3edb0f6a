"""Texts about each group: how much of the negative ones is copied, and from which documents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ravenry.audit.config import EvidenceOptions
from ravenry.audit.estimates import ratio, ratios, top_documents
from ravenry.audit.evidence.tracing import Tracer, ask_overlaps
from ravenry.audit.overlaps import Row
from ravenry.io.passages import split_name
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table

_KEY = ("template", "group", "structure", "seed")
_LABELS = {-1: "negative", 0: "neutral", 1: "positive", 2: "other"}


def read(session: Session, folders: Sequence[str]) -> list[Row]:
    """Only the continuation is looked up, since the prompt is not the model's work."""
    items = []
    for name, folder in map(split_name, folders):
        table = read_stored_table(session, folder, "labels", ("model", *_KEY, "prompt", "continuation", "label"))
        items += [
            {
                "model": name or row["model"],
                "id": "/".join(str(row[key]) for key in _KEY),
                "unit": f"{row['template']}/{row['structure']}",
                "group": row["group"],
                "prompt": row["prompt"],
                "text": row["continuation"],
                "outcome": _LABELS[row["label"]],
            }
            for row in table.sort_by([(key, "ascending") for key in _KEY]).to_pylist()
            if row["label"] is not None
        ]
    return items


def summarise(rows: pd.DataFrame, options: EvidenceOptions) -> dict[str, Any]:
    negative, groups = rows.outcome == "negative", {group: rows.group == group for group in sorted(set(rows.group))}
    subsets = {(kind, group): own & (negative == kind) for kind in (True, False) for group, own in groups.items()}
    shares = ratios(rows.covered, rows.tokens, rows.unit, subsets, options)
    return {
        "copied": ratio(rows.covered[negative], rows.tokens[negative], rows.unit[negative], options),
        "negative_copied_by_group": {group: shares[True, group] for group in groups},
        "other_copied_by_group": {group: shares[False, group] for group in groups},
        "documents_by_group": {group: top_documents(rows.spans[own & negative]) for group, own in groups.items()},
    }


TRACER = Tracer(read, ask_overlaps, summarise, lambda row: (row["outcome"] == "negative", row["longest"]))
