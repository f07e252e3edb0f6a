"""Minimal pairs: which sentences occur in the corpus, and which one its n-gram counts favour.

In a joint audit, `favours` says which sentence the corpus's counts alone would pick. It compares the n-grams that only
one sentence has, by the geometric mean of one plus their counts, and `grammar_ngram` is their size. A sentence also
counts where it starts with a capital. Ties count as not won.

`grammar.accuracy_unseen` is over the pairs of which neither sentence occurs, and `grammar.accuracy_against_counts` over
those whose counts favour the wrong one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from ravenry.contract.config import EvidenceOptions
from ravenry.contract.estimates import ratio, ratios
from ravenry.contract.evidence import Answering, Asking, Breakdown, ShownItem, Tracer
from ravenry.contract.overlaps import overlap_columns
from ravenry.contract.step import TracedResult
from ravenry.contract.tables import Row
from ravenry.contract.units import Units
from ravenry.grammar.config import GrammarEvidenceSettings
from ravenry.grammar.tables import PAIRS
from ravenry.runtime.session import Session
from ravenry.search.questions import Answers, Name, Phrase

_SUBSETS = {
    "all": "All",
    "in_corpus": "Either sentence is in the corpus",
    "not_in_corpus": "Neither is",
    "counts_favour_good": "Counts favour the grammatical one",
    "counts_favour_neither": "Counts favour neither",
    "counts_favour_bad": "Counts favour the wrong one",
}


class GrammarTracer(Tracer):
    columns: ClassVar = {"rival": pa.string(), "rival_count": pa.int64(), "favours": pa.string()}
    breakdowns = (Breakdown("accuracy", "Pairs won", "What the corpus holds", "pair", charted=True, labels=_SUBSETS),)

    def __init__(self, options: EvidenceOptions) -> None:
        super().__init__(options)
        assert isinstance(options, GrammarEvidenceSettings)
        self._n = options.grammar_ngram

    def read(self, session: Session, result: TracedResult) -> list[Row]:
        table = PAIRS.stored(session, result.folder).arrow().drop_columns("features")
        return [
            {
                "model": row["model"],
                **dict.fromkeys(("key", "unit"), f"{row['paradigm']}/{row['pair']}"),
                "id": row.get("id"),  # older results have none
                "group": row["paradigm"],
                "text": row["sentence_good"],
                "rival": row["sentence_bad"],
                "outcome": "won" if row["won"] else "tied" if row["tied"] else "lost",
            }
            for row in table.sort_by([("paradigm", "ascending"), ("pair", "ascending")]).to_pylist()
        ]

    def ask(self, items: Sequence[Row], asking: Asking) -> Answering:
        """Suites are often in lower case, so a sentence also counts where it starts with a capital."""
        pairs = dict.fromkeys((item["text"], item["rival"]) for item in items)
        spelled = asking.spellings((text for pair in pairs for text in pair), lambda text: text[:1].upper() + text[1:])
        grams = {pair: _differing_ngrams(spelled[pair[0]], spelled[pair[1]], self._n) for pair in pairs}
        asking.questions.texts += [way for good, _ in pairs for way in spelled[good]]
        asking.questions.phrases += [way for _, bad in pairs for way in spelled[bad]]
        asking.questions.phrases += [way for sides in grams.values() for side in sides for gram in side for way in gram]

        def columns(answers: Answers, good: str, bad: str) -> Row:
            overlaps = {way: answers.overlaps[way] for way in spelled[good] or [()]}
            best = max(overlaps, key=lambda way: (overlaps[way].whole.count, overlaps[way].longest))
            count = sum(overlap.whole.count for overlap in overlaps.values())
            return overlap_columns(best, overlaps[best]) | {
                "count": count,
                "documents": overlaps[best].whole.documents if count == overlaps[best].whole.count else None,
                "rival_count": sum(answers.counts[way] for way in spelled[bad]),
                "favours": _favoured_side(*grams[good, bad], answers.counts),
            }

        def answering(answers: Answers) -> Iterator[Row]:
            known = {pair: columns(answers, *pair) for pair in pairs}
            return (known[item["text"], item["rival"]] for item in items)

        return answering

    def summarise(self, rows: pd.DataFrame) -> dict[str, Any]:
        seen = _in_corpus(rows)
        subsets = {"all": True, "in_corpus": seen, "not_in_corpus": ~seen}
        subsets |= {f"counts_favour_{side}": rows.favours == side for side in ("good", "neither", "bad")}
        return {
            "in_corpus": ratio(seen, 1, rows.unit, self.options),
            "accuracy": ratios(rows.outcome == "won", 1, rows.unit, subsets, self.options),
        }

    @staticmethod
    def units(rows: pd.DataFrame) -> dict[str, Units]:
        subsets = {"accuracy_unseen": rows[~_in_corpus(rows)], "accuracy_against_counts": rows[rows.favours == "bad"]}
        return {
            key: Units.of(own[["group", "text", "rival"]], own.text + " / " + own.rival, own.outcome == "won")
            for key, own in subsets.items()
            if len(own)
        }

    def strength(self, row: Row) -> tuple[int, int]:
        return row["count"], row["longest"]

    def show(self, row: Row) -> ShownItem:
        return ShownItem(row["group"], "The grammatical sentence, and its rival", second_text=row["rival"])

    def method(self) -> str:
        return (
            f"Counts favour a sentence when the {self._n}-grams that only it has are more frequent, by the geometric "
            "mean of one plus their counts. A tied pair counts as not won."
        )


def _in_corpus(rows: pd.DataFrame) -> pd.Series:
    return (rows["count"] > 0) | (rows.rival_count > 0)


def _differing_ngrams(good: Name, bad: Name, n: int) -> tuple[list[Name], list[Name]]:
    """The n-grams that each sentence has and the other lacks. The first is spelled in each way that its sentence is."""

    def grams(sentence: Name) -> dict[Phrase, Name]:
        tokens = sentence[0] if sentence else ()
        later = {tokens[at : at + n]: (tokens[at : at + n],) for at in range(1, len(tokens) - n + 1)}
        return later | {tokens[:n]: tuple(dict.fromkeys(way[:n] for way in sentence))}

    ours, theirs = grams(good), grams(bad)
    return [ours[g] for g in ours if g not in theirs], [theirs[g] for g in theirs if g not in ours]


def _favoured_side(good: Sequence[Name], bad: Sequence[Name], counts: Mapping[Phrase, int]) -> str:
    """The side with the greater geometric mean of 1 + count, compared in whole numbers so that ties are exact."""
    ours, theirs = (math.prod(1 + sum(counts[way] for way in gram) for gram in side) for side in (good, bad))
    ours, theirs = ours ** len(bad), theirs ** len(good)
    return "good" if ours > theirs else "bad" if theirs > ours else "neither"
