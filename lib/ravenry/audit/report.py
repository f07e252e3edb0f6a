"""The audit's one report. Its size is bounded by the number of models and examples, however many items there are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ravenry import registry
from ravenry.audit.config import AuditConfig
from ravenry.audit.evidence import open_tracers
from ravenry.audit.thresholds import Check, Verdict
from ravenry.audit.trend import history_values
from ravenry.contract.command import Audit
from ravenry.contract.estimates import BANDS
from ravenry.contract.evidence import Breakdown, Tracer
from ravenry.contract.overlaps import shown_rows
from ravenry.contract.runner import Job
from ravenry.contract.tables import Row
from ravenry.report.charts import Axis, Series, interval_chart
from ravenry.report.items import in_turn
from ravenry.report.numbers import some
from ravenry.report.page import render_page
from ravenry.report.pairs import Pair, fold_pairs

_MOST_ROWS, _MOST_CHARTED = 40, 7
_MOST_LISTED = 500
"""Items of one audit, over all models."""
_HELD_MOST = [(name, "descending") for name in ("longest", "windows", "count")]


class Page(NamedTuple):
    config: AuditConfig
    summary: Mapping[str, Any]
    steps: Sequence[Mapping[str, Any]]
    checks: Sequence[Check]
    problems: Sequence[str]
    verdict: Verdict
    models: Mapping[str, Row]
    """The `source` and `fingerprint` of each."""
    left_out: Sequence[str]
    corpus: Mapping[str, Any] | None
    entries: Mapping[str, Sequence[Any]]
    """By audit, each model's entry in its own summary."""
    comparison: Mapping[str, Any] | None = None
    """Of the models with the baseline, if any has items in common with it."""


def render(page: Page, evidence: pa.Table, history: pa.Table | None, job: Job) -> str:
    tracers = open_tracers(page.config)
    audits = [_audit_part(registry.audits()[name], tracers.get(name), page, evidence) for name in page.config.audits]
    crossed = {(check.figure, check.model) for check in page.checks if not check.passed}
    not_run = [name for name in registry.audits() if name not in page.config.audits]
    trend = None if history is None else history_values(history, page.checks, job.out or "")
    values = {"audits": audits, "crossed": crossed, "history": trend, "not_run": not_run}
    return render_page("ravenry.audit", "report.html", job.run, **page._asdict(), **values)


def _audit_part(audit: Audit, tracer: Tracer | None, page: Page, evidence: pa.Table) -> dict[str, Any]:
    name = audit.name
    traced = {model: own["evidence"][name] for model, own in page.summary.items() if name in own["evidence"]}
    examples, of_audit = defaultdict(list), evidence.filter(pc.field("audit") == name)
    if tracer and traced:
        for row in shown_rows(of_audit, tracer.strength):
            examples[row["model"]].append(row)
    return {
        "name": name,
        "title": name.capitalize(),
        "finding": _finding(audit, page.summary),
        "note": audit.note,
        "qualifiers": sorted(set(map(audit.qualifier, page.entries.get(name, ())))) if audit.qualifier else [],
        "headlines": {f"{name}.{key}": headline for key, headline in audit.headlines.items()},
        "steps": [step for step in page.steps if step["step"].startswith(f"{name}/")],
        "tracer": tracer,
        "traced": traced,
        "breakdowns": [_breakdown_table(breakdown, traced) for breakdown in (tracer.breakdowns if tracer else ())],
        "examples": examples,
        "is_screened": len(of_audit) < sum(own["items"] for own in traced.values()),
        "item_count": sum(own["items"] for own in traced.values()),
        "listed": _listed(evidence, name, list(traced)) if page.config.examples else [],
        "near_copies": {model: _longest_near_copies(evidence, name, model, page.config.examples) for model in traced},
    }


def _finding(audit: Audit, summary: Mapping[str, Any]) -> str | None:
    """The audit's first figure that was measured: what it is in plain words, and each model's value."""
    for key, headline in audit.headlines.items():
        values = {model: own["figures"].get(f"{audit.name}.{key}", {}).get("value") for model, own in summary.items()}
        stated = [f"{headline.text(value)} for {model}" for model, value in values.items() if value is not None]
        if stated:
            return f"{headline.meaning or headline.title}: {some(stated, _MOST_CHARTED)}."
    return None


def _listed(evidence: pa.Table, audit: str, models: Sequence[str]) -> list[Row]:
    """Each model's items that the corpus holds most of, with an equal share of the list for each."""
    order = [key for key in _HELD_MOST if key[0] in evidence.column_names]
    ranked = []
    for model in models:
        own = evidence.filter((pc.field("audit") == audit) & (pc.field("model") == model))
        first = own.take(pc.sort_indices(own, order)[:_MOST_LISTED])
        ranked.append(first.drop_columns(["spans", "excerpt", "near_copies"]).to_pylist())
    return in_turn(ranked)[:_MOST_LISTED]


def _longest_near_copies(evidence: pa.Table, audit: str, model: str, examples: int) -> list[tuple[Row, Pair]]:
    """The items with the most words in near copies, each with its longest one."""
    own = evidence.filter((pc.field("audit") == audit) & (pc.field("model") == model) & (pc.field("near_copied") > 0))
    shown = []
    for row in own.sort_by([("near_copied", "descending")]).slice(0, examples).to_pylist():
        pairs = [pair for pair in fold_pairs(row["near_copies"]) if not pair.row["from_prompt"]]
        shown.append((row, max(pairs, key=lambda pair: pair.row["words"])))
    return shown


def _breakdown_table(breakdown: Breakdown, traced: Mapping[str, Any]) -> dict[str, Any]:
    """A row per band or group, and a cell per model."""
    columns = {model: own[breakdown.key] for model, own in traced.items()}
    labels = sorted(dict.fromkeys(label for column in columns.values() for label in column), key=_in_band_order)
    rows = {
        breakdown.labels.get(label, label): [column.get(label) for column in columns.values()]
        for label in labels[:_MOST_ROWS]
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
