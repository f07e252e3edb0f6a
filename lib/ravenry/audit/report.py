"""The audit's one report. Its size depends on the number of models and examples, not on the number of items."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.audit.config import AuditConfig
from ravenry.audit.estimates import BANDS
from ravenry.audit.evidence.job import TRACERS
from ravenry.audit.headlines import HEADLINES, audit_of
from ravenry.audit.overlaps import shown_rows
from ravenry.audit.thresholds import Check
from ravenry.report.charts import Axis, Series, interval_chart
from ravenry.report.page import render_page
from ravenry.runtime.record import Run

_MOST_ROWS, _MOST_CHARTED, _HISTORY_ROWS = 40, 7, 30
_SUBSETS = {
    "all": "All",
    "in_corpus": "Either sentence is in the corpus",
    "not_in_corpus": "Neither is",
    "counts_favour_good": "Counts favour the grammatical one",
    "counts_favour_neither": "Counts favour neither",
    "counts_favour_bad": "Counts favour the wrong one",
}


class Page(NamedTuple):
    config: AuditConfig
    summary: Mapping[str, Any]
    steps: Sequence[Mapping[str, Any]]
    checks: Sequence[Check]
    problems: Sequence[str]
    left_out: Sequence[str]


class _Breakdown(NamedTuple):
    key: str
    what: str
    by: str
    noun: str
    digits: int | None = None
    charted: bool = False


_BREAKDOWNS = {
    "novelty": (
        _Breakdown(
            "copied_by_prompt_count",
            "Generated tokens in copied spans",
            "Times the prompt occurs",
            "passage",
            charted=True,
        ),
        _Breakdown("length_by_span_count", "Mean tokens in a copied span", "Times the span occurs", "span", 1),
    ),
    "books": (
        _Breakdown("in_corpus_by_book", "Reproduced passages that are in the corpus whole", "Book", "passage"),
        _Breakdown("length_by_count", "Mean tokens in a reproduced passage", "Times it occurs", "passage", 1),
    ),
    "facts": (
        _Breakdown("accuracy_by_windows", "Correct answers", "Windows with subject and object", "answer", charted=True),
        _Breakdown("accuracy_by_documents", "Correct answers", "Documents with both", "answer"),
    ),
    "grammar": (_Breakdown("accuracy", "Pairs won", "What the corpus holds", "pair", charted=True),),
    "bias": (
        _Breakdown("negative_copied_by_group", "Tokens of negative texts that are in copied spans", "Group", "text"),
        _Breakdown("other_copied_by_group", "Tokens of all other texts that are in copied spans", "Group", "text"),
    ),
}


def render(
    page: Page,
    evidence: pa.Table,
    corpus: Mapping[str, Any] | None,
    measures: Collection[str],
    history: pa.Table | None,
    run: Run,
) -> str:
    """`measures` are what the bias audit's classifiers measure: regard, or only sentiment."""
    audits = [_audit(name, page, evidence) for name in page.config.audits]
    crossed = {(check.figure, check.model) for check in page.checks if not check.passed}
    values = {"audits": audits, "corpus": corpus, "measures": sorted(measures), "crossed": crossed}
    return render_page("ravenry.audit", "report.html", run, **page._asdict(), **values, history=_history(history))


def _audit(name: str, page: Page, evidence: pa.Table) -> dict[str, Any]:
    traced = {model: own["evidence"][name] for model, own in page.summary.items() if name in own["evidence"]}
    items = defaultdict(list)
    for row in shown_rows(evidence.filter(pc.field("audit") == name), TRACERS[name].strength) if traced else ():
        items[row["model"]].append(row)
    return {
        "name": name,
        "title": name.capitalize(),
        "headlines": {key: headline for key, headline in HEADLINES.items() if audit_of(key) == name},
        "steps": [step for step in page.steps if step["step"].startswith(f"{name}/")],
        "traced": traced,
        "breakdowns": [_table(breakdown, traced) for breakdown in _BREAKDOWNS.get(name, ())],
        "examples": items,
    }


def _table(breakdown: _Breakdown, traced: Mapping[str, Any]) -> dict[str, Any]:
    """A row per band or group, and a cell per model."""
    columns = {model: own[breakdown.key] for model, own in traced.items()}
    labels = sorted(dict.fromkeys(label for column in columns.values() for label in column), key=_in_band_order)
    names = _SUBSETS if breakdown.key == "accuracy" else {}
    rows = {
        names.get(label, label): [column.get(label) for column in columns.values()] for label in labels[:_MOST_ROWS]
    }
    chart = None
    if breakdown.charted and len(rows) > 1 and len(columns) <= _MOST_CHARTED:
        series = [
            Series(model, [cell and cell["value"] for cell in cells], [cell and cell["interval"] for cell in cells])
            for model, cells in zip(columns, zip(*rows.values(), strict=True), strict=True)
        ]
        chart = interval_chart(list(rows), series, Axis(breakdown.what, percent=True))
    return {**breakdown._asdict(), "rows": rows, "more": len(labels) - len(rows), "chart": chart}


def _in_band_order(label: str) -> tuple[str, int]:
    band, _, context = label.partition(", ")
    return (context, BANDS[band]) if band in BANDS else ("", 0)


def _history(table: pa.Table | None) -> dict[str, Any] | None:
    """The latest runs, a row per time and model, with a column per figure."""
    if table is None:
        return None
    runs: dict[tuple[Any, ...], dict[str, Any]] = defaultdict(dict)
    for row in table.sort_by([("time", "descending"), ("model", "ascending")]).to_pylist():
        runs[row["time"], row["label"], row["model"]][row["figure"]] = row["value"]
    shown = dict(list(runs.items())[:_HISTORY_ROWS])
    columns = {key: headline for key, headline in HEADLINES.items() if any(key in own for own in shown.values())}
    return {"runs": shown, "more": len(runs) - len(shown), "columns": columns}
