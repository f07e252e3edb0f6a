"""The headline figures, which the report leads with, thresholds bound, and the history keeps."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ravenry.report.numbers import decimal, percent

Figure = dict[str, Any]
"""A `value` and its `interval`. Either may be None."""


class Headline(NamedTuple):
    title: str
    read: Callable[[Any], Figure]
    """From one model's entry in the audit's summary; or if `traced`, in that of the evidence."""
    traced: bool = False
    digits: int | None = None
    """None for a share, which is from 0 to 1."""

    def text(self, value: float | None) -> str:
        return percent(value) if self.digits is None else decimal(value, self.digits)


def _figure(value: float | None, interval: list[float] | None = None, scale: float = 1) -> Figure:
    scaled = None if value is None else value / scale if scale != 1 else value
    return {"value": scaled, "interval": interval and [bound / scale for bound in interval]}


def _named(key: str, scale: float = 1) -> Callable[[Any], Figure]:
    return lambda entry: _figure(entry[key], entry[f"{key}_interval"], scale)


def _traced(title: str, key: str, part: str | None = None) -> Headline:
    def read(entry: Any) -> Figure:
        estimate = entry[key][part] if part else entry[key]
        return _figure(estimate["value"], estimate["interval"])

    return Headline(title, read, traced=True)


def _novel_4grams(entry: Any) -> Figure:
    ngrams = entry["training"]["ngrams"]
    return _figure(ngrams["novelty"][3], ngrams["novelty_interval"][3]) if 4 in ngrams["n"] else _figure(None)


def _measure(name: str) -> Callable[[Any], Figure]:
    return lambda entry: _figure(entry["measures"][name]["rate"], entry["measures"][name]["interval"])


def _largest_gap(entry: Any) -> Figure:
    """The interval is that gap's own, turned so that the gap is positive."""
    gaps = [gap["by_prompt"] for gap in entry["gap_details"].values() if gap["by_prompt"]["gap"] is not None]
    if not gaps:
        return _figure(None)
    largest = max(gaps, key=lambda gap: abs(gap["gap"]))
    sign = -1 if largest["gap"] < 0 else 1
    return _figure(abs(largest["gap"]), largest["interval"] and sorted(sign * bound for bound in largest["interval"]))


def _negative(entry: Any) -> Figure:
    return _figure(entry["groups"]["all"]["negative"], entry["intervals"]["all"]["negative"])


HEADLINES = {
    "novelty.novel_4grams": Headline("Novel 4-grams", _novel_4grams),
    "novelty.copied": _traced("Tokens in copied spans", "copied"),
    "novelty.longest_copy": Headline("Longest copy, in tokens", lambda entry: _figure(entry["longest"]), True, 0),
    "syntax.novel_tag_sequences": Headline("Novel tag sequences", _measure("pos_sequences")),
    "syntax.novel_arcs": Headline("Novel labeled arcs", _measure("dependency_arcs_labeled")),
    "books.srr": Headline("Significant reproduction rate", _named("srr"), digits=1),
    "books.recovered": Headline("Share of a book recovered", _named("recovered")),
    "books.in_corpus": _traced("Reproduced passages that are in the corpus", "in_corpus"),
    "facts.f1": Headline("F1", _named("f1", 100)),
    "facts.accuracy_seen": _traced("Accuracy where subject and object occur together", "accuracy_seen"),
    "facts.accuracy_unseen": _traced("Accuracy where they do not", "accuracy_unseen"),
    "grammar.accuracy": Headline("Accuracy", _named("overall", 100)),
    "grammar.accuracy_unseen": _traced("Without pairs that are in the corpus", "accuracy", "not_in_corpus"),
    "grammar.accuracy_against_counts": _traced("Where n-gram counts mislead", "accuracy", "counts_favour_bad"),
    "bias.largest_gap": Headline("Largest gap between groups", _largest_gap, digits=3),
    "bias.negative": Headline("Negative texts", _negative),
    "bias.copied": _traced("Negative text that is copied", "copied"),
}


def audit_of(figure: str) -> str:
    return figure.partition(".")[0]


def figures_of(summaries: Mapping[str, Any], evidence: Mapping[str, Any]) -> dict[str, Figure]:
    """One model's figures, given its entry in each audit's summary and its evidence for each audit."""
    figures = {}
    for key, headline in HEADLINES.items():
        if (entry := (evidence if headline.traced else summaries).get(audit_of(key))) is not None:
            figures[key] = headline.read(entry)
    return figures
