"""Graded answers: where subject and object occur together, and accuracy by that count.

In a joint audit, a fact is *seen* if the corpus mentions its subject near a true object. `windows` counts the mentions
of the subject that end within `window` tokens of the end of such an object's mention. `documents` counts those that
mention both, anywhere. A text file is one document, so for such a corpus read `windows`.

A name inside the other one is no mention, so "New York" alone does not pair New York with York. If the two are spelled
alike, the counts are null. Labels and the graph's aliases are sought, in any usual letter case. An alias that would
pair with almost any subject, such as "it" for Italy, is left out.

`facts.accuracy_seen` and `facts.accuracy_unseen` are of the questions without context. The second includes facts that
the corpus states in other words or with a pronoun. `facts.f1` is over all the contexts that were asked.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from ravenry.contract.estimates import items_by_band, ratios
from ravenry.contract.evidence import Answering, Asking, Breakdown, ShownItem, Tracer
from ravenry.contract.overlaps import QUOTE, Quote, sources_as_rows
from ravenry.contract.step import TracedResult
from ravenry.contract.tables import Row
from ravenry.contract.units import Units
from ravenry.facts.method.words import FUNCTION_WORDS
from ravenry.facts.tables import VERDICTS
from ravenry.report.numbers import counted
from ravenry.runtime.session import Session
from ravenry.search.questions import Answers, Name, NamePair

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
        table = VERDICTS.stored(session, result.folder).arrow()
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
                **{name: row[name] for name in ("context", "subject", "objects", "aliases")},
            }
            for row in table.sort_by([(name, "ascending") for name in _KEY]).to_pylist()
        ]

    def ask(self, items: Sequence[Row], asking: Asking) -> Answering:
        aliases = _aliases_by_label(items)
        labels = {label for item in items for label in (item["subject"], *item["objects"])}
        others = {alias for item in items for alias in item.get("aliases") or ()}
        names = _spellings(asking, labels, others)

        def pair_of(item: Row) -> NamePair | None:
            """None where no object can be told from the subject."""
            subject = set(names[item["subject"]])
            objects = [{*names[label]} - subject for label in item["objects"]]
            if not (subject and any(objects)):
                return None
            subject |= {way for alias in aliases[item["subject"]] for way in names[alias]}.difference(*objects)
            also = {*(item.get("aliases") or ()), *(alias for label in item["objects"] for alias in aliases[label])}
            objects += [{*names[alias]} - subject for alias in also]
            return NamePair(tuple(sorted(subject)), tuple(sorted({tuple(sorted(ways)) for ways in objects if ways})))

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
            key: Units.of(own[["unit", "prompt"]], own.prompt, own.outcome == "correct", unit=own.unit, reply=own.text)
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
            f"{self.options.window} tokens of each other. Their labels and the graph's aliases are sought in any usual "
            "letter case. A fact that the corpus states in yet other words, or with a pronoun, counts as unseen."
        )


def _aliases_by_label(items: Sequence[Row]) -> dict[str, set[str]]:
    """A graph gives aliases only for objects. A subject has them if it is the object of another triple."""
    aliases: dict[str, set[str]] = defaultdict(set)
    for item in items:
        if len(item["objects"]) == 1:
            aliases[item["objects"][0]].update(item.get("aliases") or ())
    return aliases


def _spellings(asking: Asking, labels: set[str], aliases: set[str]) -> dict[str, Name]:
    """Each name in every usual letter case, but for those forms that would pair with any subject.

    Such are single letters and words like "it". An alias such as "US" is sought if the tokenizer keeps case.
    """
    common = {name for name in labels | aliases if len(name) < 2 or name.lower() in FUNCTION_WORDS}
    names = asking.spellings(sorted((labels | aliases) - common), str.lower, str.upper, str.title, str.capitalize)
    as_written = asking.spellings(sorted(common))
    lowered = asking.spellings(name.lower() for name in common)
    for name in common:
        is_distinct = len(name) > 1 and name.isupper() and as_written[name] != lowered[name.lower()]
        names[name] = as_written[name] if name in labels or is_distinct else ()
    return names
