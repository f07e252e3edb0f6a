"""Graded answers: where subject and object occur together, and accuracy by that count."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ravenry.audit.config import EvidenceOptions
from ravenry.audit.estimates import banded, ratios
from ravenry.audit.evidence.tracing import Answering, Asking, Tracer
from ravenry.audit.overlaps import LOOK, Row, listed
from ravenry.corpus.cooccurrence import Pair
from ravenry.corpus.inquiry import Answers
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table

_KEY = ("context", "generator", "id")


def read(session: Session, folders: Sequence[str]) -> list[Row]:
    """Questions about one subject and relation are one unit."""
    return [
        {
            "model": row["model"],
            "id": "/".join(row[name] for name in _KEY),
            "own_id": ", ".join(row.get("triple_ids") or ()) or row["id"],  # older results have no triple_ids
            "unit": f"{row['relation']}/{row['subject_id']}",
            "group": row["relation"],
            "prompt": row["question"],
            "text": row["predicted"],
            "outcome": row["verdict"],
            **{name: row[name] for name in ("context", "subject", "objects")},
        }
        for table in (read_stored_table(session, folder, "verdicts") for folder in folders)
        for row in table.sort_by([(name, "ascending") for name in _KEY]).to_pylist()
    ]


def ask(items: Sequence[Row], asking: Asking) -> Answering:
    names = asking.spellings(label for item in items for label in (item["subject"], *item["objects"]))

    def pair_of(item: Row) -> Pair | None:
        """None where no object can be told from the subject."""
        subject, objects = names[item["subject"]], sorted({names[label] for label in item["objects"]})
        distinct = tuple(name for name in objects if name and set(name).isdisjoint(subject))
        return Pair(subject, distinct) if subject and distinct else None

    pairs = [pair_of(item) for item in items]
    asking.questions.pairs += filter(None, pairs)

    def answering(answers: Answers) -> Iterator[Row]:
        for pair in pairs:
            if pair is None:
                yield {}
                continue
            documents, windows, sources = answers.together[pair]
            context = asking.options.window + max(map(len, pair.phrases))
            look = (sources[0], min(map(len, pair.subject)), context) if sources else None
            yield {"documents": documents, "windows": windows, "sources": listed(sources), LOOK: look}

    return answering


def summarise(rows: pd.DataFrame, options: EvidenceOptions) -> dict[str, Any]:
    """A context can give the answer away, so each has its own bands. `seen` and `unseen` are without any."""
    contexts = {
        name: rows.context == name for name in sorted(set(rows.context), key=lambda name: (name != "none", name))
    }
    plain = rows.context == "none"
    subsets = {("", "seen"): plain & (rows.windows > 0), ("", "unseen"): plain & (rows.windows == 0)}
    for column in ("windows", "documents"):
        for context, own in contexts.items():
            for band, within in banded(rows[column].where(own)).items():
                subsets[column, band if context == "none" else f"{band}, context {context}"] = within
    accuracy = ratios(rows.outcome == "correct", 1, rows.unit, subsets, options)
    return {
        "accuracy_seen": accuracy["", "seen"],
        "accuracy_unseen": accuracy["", "unseen"],
        "accuracy_by_windows": {band: value for (kind, band), value in accuracy.items() if kind == "windows"},
        "accuracy_by_documents": {band: value for (kind, band), value in accuracy.items() if kind == "documents"},
        "not_traced": int(rows.windows.isna().sum()),
    }


TRACER = Tracer(read, ask, summarise, lambda row: row["windows"])
