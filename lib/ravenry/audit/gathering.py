"""Gathering the steps' results into each model's headline figures, evidence, differences and checks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

import pyarrow as pa

from ravenry import registry
from ravenry.audit import report
from ravenry.audit.comparison.differences import Differences
from ravenry.audit.comparison.models import Models, models_of_audit
from ravenry.audit.comparison.report import report_values
from ravenry.audit.config import AuditConfig
from ravenry.audit.evidence import evidence_schema, open_tracers
from ravenry.audit.history import append_history
from ravenry.audit.keeping import history_rows, kept_folder, resolved_models
from ravenry.audit.planning import EVIDENCE, Plan
from ravenry.audit.running import StepOutcome
from ravenry.audit.tables import EVIDENCE_ROWS, FIGURES
from ravenry.audit.thresholds import Verdict, checks
from ravenry.contract.evidence import Screen
from ravenry.contract.result import Output, Result, read_result
from ravenry.contract.rewordings import review_notes
from ravenry.contract.runner import Job
from ravenry.contract.step import Step
from ravenry.contract.tables import Row
from ravenry.registry import audit_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run

Finished = Mapping[Step, Result]
"""The steps whose summaries hold figures, and the evidence step."""


def gather(job: Job, config: AuditConfig, plan: Plan, outcomes: Sequence[StepOutcome]) -> Output:
    done = [outcome.step for outcome in outcomes if outcome.record]
    results = {step: read_result(job.session, step.out) for step in done if step.has_figures or step.name == EVIDENCE}
    entries: dict[str, dict[str, Any]] = defaultdict(dict)
    evidence, corpus = evidence_schema(open_tracers(config)).empty_table(), None
    for step, result in results.items():
        for model, entry in result.summary.items():  # several steps may each measure a part of one model
            entries[step.audit][model] = entries[step.audit].get(model, {}) | entry
        job.run.warn_of(f"{step.name}: {note}" for note in review_notes(result.summary))
        if step.name == EVIDENCE:
            evidence, corpus = result.to_arrow()[EVIDENCE], result.details["corpus"]
    models = dict.fromkeys([*config.models, *(model for result in results.values() for model in result.summary)])
    summary = {model: _model_summary(model, entries) for model in models}
    differences = _compare(job.run, config, list(models), results, evidence)
    for model, by_figure in differences.by_model().items():
        summary[model]["differences"] = by_figure

    steps = [outcome.as_json() for outcome in outcomes]
    _record_steps(job.run, steps)
    checked = list(checks(plan.thresholds, summary, config.baseline))
    problems = [f"{outcome.step.name} failed: {outcome.reason}" for outcome in outcomes if outcome.status == "failed"]
    crossed = [f"Threshold not met: {check}." for check in checked if not check.passed]
    verdict: Verdict = "incomplete" if problems else "failed" if crossed else "passed"
    figures, resolved, history = _figure_rows(summary), resolved_models(plan.models), None
    corpus = corpus or _first_corpus(results)
    if config.history:
        records = {(model, step.audit): result.record for step, result in results.items() for model in result.summary}
        of_run = _of_run(job, config) | {"verdict": verdict, "corpus_digest": (corpus or {}).get("digest")}
        try:
            with job.run.step("Appending to the history"):
                rows = history_rows(figures, checked, records, resolved, of_run)
                history = append_history(job.session, config.history, config.format, rows)
        except InputError as error:
            problems.append(str(error))
            verdict = "incomplete"
    problems += crossed

    by_audit = {audit: list(by_model.values()) for audit, by_model in entries.items()}
    comparison = report_values(differences) if differences.rows else None
    quoted = evidence
    for screen in _screens(job, plan):
        quoted = _screened(quoted, summary, comparison, screen)
    page = report.Page(
        config, summary, steps, checked, problems, verdict, resolved, plan.left_out, corpus, by_audit, comparison
    )
    return Output(
        summary,
        {EVIDENCE_ROWS: evidence, FIGURES: figures, **(differences.tables() if differences.rows else {})},
        partial(report.render, page, quoted, history, job),
        details={
            "verdict": verdict,
            "models": resolved,
            "corpus": corpus,
            "steps": [{key: value for key, value in step.items() if key != "trace"} for step in steps],
            "left_out": plan.left_out,
            "thresholds": [check._asdict() for check in checked],
            "problems": problems,
        },
        attributes={"steps": steps, "checks": checked, "problems": problems, "history": history},
    )


def _model_summary(model: str, entries: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """`entries` has, by audit and for the evidence, each model's entry in that summary."""
    figures, traced = {}, entries[EVIDENCE].get(model, {})
    for key, headline in registry.headlines().items():
        entry = traced.get(audit_of(key)) if headline.traced else entries[audit_of(key)].get(model)
        if headline.is_in(entry):
            figures[key] = headline.read(entry).as_entry()
    return {"figures": figures, "evidence": traced}


def _compare(run: Run, config: AuditConfig, names: Sequence[str], results: Finished, evidence: pa.Table) -> Differences:
    models: Models = {}
    if len(names) > 1:
        try:
            with run.step("Comparing the models"):
                models = models_of_audit([result for step, result in results.items() if step.has_figures], evidence)
        except InputError as error:
            run.warn(f"The models were not compared. {error}")
    differences = Differences(models, config.baseline or next(iter(names), ""))
    run.warn_of(differences.doubts())
    return differences


def _screens(job: Job, plan: Plan) -> Iterator[Screen]:
    for name, audit in registry.audits().items():
        steps = [step for step in plan.steps if step.audit == name]
        if audit.screen and steps:
            yield resolve_name(audit.screen)(job, steps)


def _screened(evidence: pa.Table, summary: Mapping[str, Any], comparison: Row | None, screen: Screen) -> pa.Table:
    """The evidence that the report may quote. The summary's documents and the changed items are screened in place."""
    for entry in summary.values():
        entry["evidence"] = screen.name(entry["evidence"])
    if comparison:
        comparison["changes"] = [
            row for row in comparison["changes"] if not screen.holds_values(row | {"id": row["item"]})
        ]
    is_safe = [not screen.holds_values(row) for batch in evidence.to_batches(1024) for row in batch.to_pylist()]
    return evidence.filter(pa.array(is_safe, pa.bool_()))


def _record_steps(run: Run, steps: Sequence[Row]) -> None:
    run.inputs["steps"] = {
        step["step"]: {key: step[key] for key in ("status", "reason", "trace") if step[key]} for step in steps
    }
    for step in steps:
        run.skipped.update(step["skipped"])


def _figure_rows(summary: Mapping[str, Any]) -> list[Row]:
    rows = []
    for model, entry in summary.items():
        for key, figure in entry["figures"].items():
            low, high = figure["interval"] or (None, None)
            rows.append({"model": model, "figure": key, "value": figure["value"], "low": low, "high": high})
    return rows


def _first_corpus(results: Finished) -> Row | None:
    """The corpus as a step describes it, for an audit that has no evidence."""
    described = (result.details.get("corpus") for result in results.values())
    return next((corpus for corpus in described if corpus and {"name", "tokens", "documents"} <= corpus.keys()), None)


def _of_run(job: Job, config: AuditConfig) -> Row:
    report = f"{job.out}/{kept_folder(config.label)}/report.html" if config.label else None
    return {"label": config.label, "corpus": job.run.inputs["corpus"]["name"], "result": job.out, "report": report}
