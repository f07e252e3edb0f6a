"""The result of a whole audit: each model's headline figures and evidence, and what became of each step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry import registry
from ravenry.audit import report
from ravenry.audit.comparison.differences import Differences
from ravenry.audit.comparison.models import Models, models_of_audit
from ravenry.audit.comparison.report import report_values
from ravenry.audit.config import AuditConfig
from ravenry.audit.evidence import evidence_schema, open_tracers
from ravenry.audit.planning import EVIDENCE, Plan
from ravenry.audit.running import StepOutcome
from ravenry.audit.thresholds import checks
from ravenry.contract.headlines import Figure
from ravenry.contract.result import HeldResult
from ravenry.contract.step import Step
from ravenry.contract.stored_result import StoredResult
from ravenry.registry import audit_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table, read_summary

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_FIGURES = pa.schema(
    {**dict.fromkeys(("model", "figure"), pa.string()), **dict.fromkeys(("value", "low", "high"), pa.float64())}
)


class AuditResult(HeldResult):
    """Use `summary`, `steps`, `checks`, `problems`, `history`, `evidence`, `to_arrow`, `to_pandas` and `html`."""

    def __init__(
        self, session: Session, run: Run, config: AuditConfig, plan: Plan, outcomes: Sequence[StepOutcome]
    ) -> None:
        super().__init__(session, run)
        self._config, self._plan, self._corpus = config, plan, None
        self._evidence = evidence_schema(open_tracers(config)).empty_table()
        self._entries: dict[str, dict[str, Any]] = defaultdict(dict)
        """By audit, and for the evidence: each model's entry in its summary."""
        self._records: dict[tuple[str, str], Any] = {}
        """The `run.json` behind each of those entries, by model and audit."""
        for outcome in outcomes:
            if outcome.record and (outcome.step.has_figures or outcome.step.name == EVIDENCE):
                self._read_step(outcome.step, outcome.record)
        models = dict.fromkeys([*config.models, *(model for model, _ in self._records)])
        self.summary = {
            model: {"figures": self._figures_of(model), "evidence": self._entries[EVIDENCE].get(model, {})}
            for model in models
        }
        self._differences = self._compare([own.step for own in outcomes if own.record and own.step.has_figures])
        for model, differences in self._differences.by_model().items():
            self.summary[model]["differences"] = differences
        self.steps = [outcome.as_json() for outcome in outcomes]
        self.checks = list(checks(plan.thresholds, self.summary, config.baseline))
        self.problems = [f"{own.step.name} failed: {own.reason}" for own in outcomes if own.status == "failed"]
        """Why the audit counts as failed: steps, thresholds and the history."""
        self.problems += [f"Threshold not met: {check}." for check in self.checks if not check.passed]
        self.history: pa.Table | None = None
        run.inputs["steps"] = {
            step["step"]: {key: step[key] for key in ("status", "reason", "trace") if step[key]} for step in self.steps
        }
        for described in self.steps:
            run.skipped.update(described["skipped"])

    @property
    def evidence(self) -> DataFrame:
        """A row per item, with what the corpus holds for it."""
        return self.table("evidence")

    def html(self) -> str:
        entries = {audit: list(by_model.values()) for audit, by_model in self._entries.items()}
        page = report.Page(
            self._config,
            self.summary,
            self.steps,
            self.checks,
            self.problems,
            self._plan.left_out,
            self._corpus,
            entries,
            report_values(self._differences) if self._differences.rows else None,
        )
        return report.render(page, self._evidence, self.history, self.run)

    def history_rows(self, location: str) -> list[dict[str, Any]]:
        now, rows = datetime.now(timezone.utc), []
        for row in self._figure_rows():
            model, figure = row["model"], row["figure"]
            identity = self._plan.models.get(model.partition(" (")[0], {})
            record = self._records[model, EVIDENCE if registry.headlines()[figure].traced else audit_of(figure)]
            described = {"source": identity.get("name"), "fingerprint": identity.get("fingerprint"), "result": location}
            key = work_key(self._config.label, model, figure, record["started"], record["timings"])
            corpus = self.run.inputs["corpus"]["name"]
            rows.append(row | described | {"time": now, "label": self._config.label, "corpus": corpus, "key": key})
        return rows

    def _read_step(self, step: Step, record: dict[str, Any]) -> None:
        summary = read_summary(self.session, step.out)
        for model, entry in summary["results"].items():
            self._entries[step.audit][model], self._records[model, step.audit] = entry, record
        if step.name == EVIDENCE:
            self._evidence, self._corpus = read_stored_table(self.session, step.out, EVIDENCE), summary["corpus"]

    def _compare(self, steps: Sequence[Step]) -> Differences:
        models: Models = {}
        if len(self.summary) > 1:
            try:
                with self.run.step("Comparing the models"):
                    models = models_of_audit([StoredResult(self.session, step.out) for step in steps], self._evidence)
            except InputError as error:
                self.run.warn(f"The models were not compared. {error}")
        differences = Differences(models, self._config.baseline or next(iter(self.summary), ""))
        for doubt in differences.doubts():
            self.run.warn(doubt)
        return differences

    def _figures_of(self, model: str) -> dict[str, Figure]:
        figures, traced = {}, self._entries[EVIDENCE].get(model, {})
        for key, headline in registry.headlines().items():
            audit = audit_of(key)
            entry = traced.get(audit) if headline.traced else self._entries[audit].get(model)
            if entry is not None:
                figures[key] = headline.read(entry)
        return figures

    def _make_tables(self) -> dict[str, pa.Table]:
        tables = {"evidence": self._evidence, "figures": pa.Table.from_pylist(self._figure_rows(), _FIGURES)}
        return tables | (self._differences.tables() if self._differences.rows else {})

    def _write_files(self, draft: Draft) -> None:
        steps = [{key: value for key, value in step.items() if key != "trace"} for step in self.steps]
        more = {"thresholds": [check._asdict() for check in self.checks], "problems": self.problems}
        draft.write_summary(self.summary, corpus=self._corpus, steps=steps, left_out=self._plan.left_out, **more)

    def _figure_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "model": model,
                "figure": key,
                "value": own["value"],
                **dict(zip(("low", "high"), own["interval"] or (None, None), strict=True)),
            }
            for model, entry in self.summary.items()
            for key, own in entry["figures"].items()
        ]
