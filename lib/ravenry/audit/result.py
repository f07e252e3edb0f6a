"""The result of a whole audit: each model's headline figures and evidence, and what became of each step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.audit import report
from ravenry.audit.config import AuditConfig
from ravenry.audit.evidence.tracing import SCHEMA
from ravenry.audit.headlines import HEADLINES, audit_of, figures_of
from ravenry.audit.plan.checking import EVIDENCE, Plan
from ravenry.audit.running import Outcome
from ravenry.audit.thresholds import checks
from ravenry.report.notebook import NotebookResult
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table, read_summary

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_FIGURES = pa.schema(
    {**dict.fromkeys(("model", "figure"), pa.string()), **dict.fromkeys(("value", "low", "high"), pa.float64())}
)


class AuditResult(NotebookResult):
    """Use `summary`, `steps`, `checks`, `problems`, `history`, `evidence`, `to_arrow`, `to_pandas` and `html`."""

    def __init__(
        self, session: Session, run: Run, config: AuditConfig, plan: Plan, outcomes: Sequence[Outcome]
    ) -> None:
        self._session, self._run, self._config, self._plan = session, run, config, plan
        self._evidence, self._corpus = SCHEMA.empty_table(), None
        self._records: dict[tuple[str, str], Any] = {}
        """The `run.json` behind each model's entry for an audit, or for the evidence."""
        entries: dict[str, dict[str, Any]] = defaultdict(dict, {name: {} for name in config.models})
        for step, _, record, *_ in outcomes:
            if record and (step.has_figures or step.name == EVIDENCE):
                summary = read_summary(session, step.out)
                for model, entry in summary["results"].items():
                    entries[model][step.audit], self._records[model, step.audit] = entry, record
                if step.name == EVIDENCE:
                    self._evidence, self._corpus = read_stored_table(session, step.out, EVIDENCE), summary["corpus"]
        self._measures = {own["bias"]["measure"] for own in entries.values() if "bias" in own}
        self.summary = {
            model: {"figures": figures_of(own, own.get(EVIDENCE, {})), "evidence": own.get(EVIDENCE, {})}
            for model, own in entries.items()
        }
        self.steps = [outcome.as_json() for outcome in outcomes]
        self.checks = list(checks(plan.thresholds, self.summary))
        self.problems = [f"{own.step.name} failed: {own.reason}" for own in outcomes if own.status == "failed"]
        """Why the audit counts as failed: steps, thresholds and the history."""
        self.problems += [f"Threshold not met: {check}." for check in self.checks if not check.passed]
        self.history: pa.Table | None = None
        for described in self.steps:
            run.skipped.update(described["skipped"])

    @property
    def evidence(self) -> DataFrame:
        """A row per item, with what the corpus holds for it."""
        return as_frame(self._session.get(), self._evidence)

    def to_arrow(self) -> dict[str, pa.Table]:
        """`evidence` and `figures`, without a Spark job."""
        return {"evidence": self._evidence, "figures": pa.Table.from_pylist(self._figure_rows(), _FIGURES)}

    def html(self) -> str:
        page = report.Page(self._config, self.summary, self.steps, self.checks, self.problems, self._plan.left_out)
        return report.render(page, self._evidence, self._corpus, self._measures, self.history, self._run)

    def history_rows(self, location: str) -> list[dict[str, Any]]:
        now, rows = datetime.now(timezone.utc), []
        for row in self._figure_rows():
            model, figure = row["model"], row["figure"]
            identity = self._plan.models.get(model.partition(" (")[0], {})
            record = self._records[model, EVIDENCE if HEADLINES[figure].traced else audit_of(figure)]
            described = {"source": identity.get("name"), "fingerprint": identity.get("fingerprint"), "result": location}
            key = work_key(self._config.label, model, figure, record["started"], record["timings"])
            corpus = self._run.inputs["corpus"]["name"]
            rows.append(row | described | {"time": now, "label": self._config.label, "corpus": corpus, "key": key})
        return rows

    def write_to(self, folder: ResultFolder) -> None:
        self._run.inputs["steps"] = {
            step["step"]: {key: step[key] for key in ("status", "reason", "trace") if step[key]} for step in self.steps
        }
        with folder.writing(self._run) as draft, self._run.step("Writing the result"):
            for name, table in self.to_arrow().items():
                draft.write_table(name, table)
            steps = [{key: value for key, value in step.items() if key != "trace"} for step in self.steps]
            more = {"thresholds": [check._asdict() for check in self.checks], "problems": self.problems}
            draft.write_summary(self.summary, corpus=self._corpus, steps=steps, left_out=self._plan.left_out, **more)
            draft.write_text("report.html", self.html())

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
