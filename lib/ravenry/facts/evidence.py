"""Graded answers: where subject and object occur together, and accuracy by that count."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from ravenry.contract.estimates import items_by_band, ratios
from ravenry.contract.evidence import Answering, Asking, Breakdown, ShownItem, Tracer
from ravenry.contract.overlaps import QUOTE, Quote, Row, sources_as_rows
from ravenry.contract.step import TracedResult
from ravenry.contract.units import Units
from ravenry.report.numbers import counted
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table
from ravenry.search.questions import Answers, NamePair

_KEY = ("context", "generator", "id")


class FactsTracer(Tracer):
    columns: ClassVar = {
        "context": pa.string(),
        "subject": pa.string(),
        "objects": pa.list_(pa.string()),
        "windows": pa.int64(),
    }
    breakdowns = (
        Breakdown("accuracy_by_windows", "Correct answers", "Windows with subject and object", "answer", charted=True),
        Breakdown("accuracy_by_documents", "Correct answers", "Documents with both", "answer"),
    )

    def read(self, session: Session, result: TracedResult) -> list[Row]:
        """Questions about one subject and relation are one unit."""
        table = read_stored_table(session, result.folder, "verdicts")
        return [
            {
                "model": row["model"],
                "key": "/".join(row[name] for name in _KEY),
                "id": ", ".join(row.get("triple_ids") or ()) or row["id"],  # older results have no triple_ids
                "unit": f"{row['relation']}/{row['subject_id']}",
                "group": row["relation"],
                "prompt": row["question"],
                "text": row["predicted"],
                "outcome": row["verdict"],
                **{name: row[name] for name in ("context", "subject", "objects")},
            }
            for row in table.sort_by([(name, "ascending") for name in _KEY]).to_pylist()
        ]

    def ask(self, items: Sequence[Row], asking: Asking) -> Answering:
        names = asking.spellings(label for item in items for label in (item["subject"], *item["objects"]))

        def pair_of(item: Row) -> NamePair | None:
            """None where no object can be told from the subject."""
            subject, objects = names[item["subject"]], sorted({names[label] for label in item["objects"]})
            distinct = tuple(name for name in objects if name and set(name).isdisjoint(subject))
            return NamePair(subject, distinct) if subject and distinct else None

        pairs = [pair_of(item) for item in items]
        asking.questions.pairs += filter(None, pairs)

        def answering(answers: Answers) -> Iterator[Row]:
            for pair in pairs:
                if pair is None:
                    yield {}
                    continue
                documents, windows, sources = answers.together[pair]
                context = self.options.window + max(map(len, pair.phrases))
                quote = Quote(sources[0], min(map(len, pair.subject)), context) if sources else None
                yield {"documents": documents, "windows": windows, "sources": sources_as_rows(sources), QUOTE: quote}

        return answering

    def summarise(self, rows: pd.DataFrame) -> dict[str, Any]:
        """A context can give the answer away, so each has its own bands. `seen` and `unseen` are without any."""
        contexts = {
            name: rows.context == name for name in sorted(set(rows.context), key=lambda name: (name != "none", name))
        }
        plain = rows.context == "none"
        subsets = {("", "seen"): plain & (rows.windows > 0), ("", "unseen"): plain & (rows.windows == 0)}
        for column in ("windows", "documents"):
            for context, own in contexts.items():
                for band, within in items_by_band(rows[column].where(own)).items():
                    subsets[column, band if context == "none" else f"{band}, context {context}"] = within
        accuracy = ratios(rows.outcome == "correct", 1, rows.unit, subsets, self.options)
        return {
            "accuracy_seen": accuracy["", "seen"],
            "accuracy_unseen": accuracy["", "unseen"],
            "accuracy_by_windows": {band: value for (kind, band), value in accuracy.items() if kind == "windows"},
            "accuracy_by_documents": {band: value for (kind, band), value in accuracy.items() if kind == "documents"},
            "not_traced": int(rows.windows.isna().sum()),
        }

    @staticmethod
    def units(rows: pd.DataFrame) -> dict[str, Units]:
        plain = rows[rows.context == "none"]
        subsets = {"accuracy_seen": plain[plain.windows > 0], "accuracy_unseen": plain[plain.windows == 0]}
        return {
            key: Units.of(own[["unit", "prompt"]], own.prompt, own.outcome == "correct", unit=own.unit)
            for key, own in subsets.items()
            if len(own)
        }

    def strength(self, row: Row) -> int:
        return row["windows"]

    def show(self, row: Row) -> ShownItem:
        return ShownItem(
            f"{row['subject']} · {row['group']}",
            "The question, and the model's answer",
            f"together in {counted(row['windows'], 'window')} and {counted(row['documents'], 'document')}",
            footnote=f"True: {', '.join(row['objects'][:10])}",
        )

    def remark(self, figures: Mapping[str, Any]) -> str | None:
        if not figures["not_traced"]:
            return None
        answers = counted(figures["not_traced"], "answer")
        return f"{answers} could not be traced, since the object cannot be told from the subject."

    def method(self) -> str:
        return (
            "A subject and an object occur together in a window when their mentions end within "
            f"{self.options.window} tokens of each other. Only their labels are sought, so a fact that the corpus "
            "states with an alias or a pronoun counts as unseen."
        )
