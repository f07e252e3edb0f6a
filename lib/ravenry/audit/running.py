"""Running a plan's steps in turn. A failure stops only the steps that depend on it."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ravenry.audit.ledger import Ledger
from ravenry.contract.runner import run_command
from ravenry.contract.step import Step
from ravenry.runtime import progress
from ravenry.runtime.errors import RavenryError, first_line
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

_log = logging.getLogger("ravenry")


class StepOutcome(NamedTuple):
    step: Step
    status: Literal["done", "reused", "failed", "skipped"]
    record: dict[str, Any] | None = None
    """Its `run.json`, if it has a result."""
    reason: str | None = None
    trace: str | None = None

    def as_json(self) -> dict[str, Any]:
        record = self.record or {}
        return {
            "step": self.step.name,
            "command": self.step.command.name,
            "model": self.step.model,
            "final": self.step.has_figures,
            "status": self.status,
            "reason": self.reason,
            "seconds": record.get("timings", {}).get("total"),
            "report": f"steps/{self.step.name}/report.html" if "report.html" in record.get("files", ()) else None,
            "skipped": record.get("skipped", {}),
            "warnings": record.get("warnings", []),
            "trace": self.trace,
        }


def reusable_steps(steps: Sequence[Step], ledger: Ledger) -> set[Step]:
    """The steps that a run would not repeat."""
    records: dict[Step, Any] = {}
    for step in steps:
        if all(other in records for other in (*step.needs, *step.gathered)) and (own := ledger.finished(step, records)):
            records[step] = own
    return set(records)


def run_steps(
    steps: Sequence[Step], ledger: Ledger, session: Session, preload: Sequence[str], run: Run
) -> list[StepOutcome]:
    """With modules to `preload`, Spark starts before the first step that runs. Otherwise a step may start it."""
    records: dict[Step, Any] = {}
    outcomes = []
    for number, step in enumerate(steps, 1):
        heading = f"[{number}/{len(steps)}] {step.name}"
        if blocker := step.blocker(records):
            outcome = StepOutcome(step, "skipped", reason=f"It needs {blocker.name}, which has no result.")
        elif record := ledger.finished(step, records):
            outcome = StepOutcome(step, "reused", record)
        else:
            progress.announce(heading)
            if preload:
                session.start(preload)
            outcome = _attempt(step, records, ledger, run.spark_if_used(session))
        if outcome.status == "failed":
            _log.warning("%s failed, and the audit goes on without it: %s", step.name, outcome.reason)
        elif outcome.status != "done":
            progress.announce(f"{heading}: {outcome.status}")
        if outcome.record:
            _pass_on_warnings(outcome, records, run)
            records[step] = outcome.record
        outcomes.append(outcome)
    run.spark_if_used(session)  # the record must say so if the last step has started it
    return outcomes


def _pass_on_warnings(outcome: StepOutcome, records: dict[Step, Any], run: Run) -> None:
    """Make a step's warnings the audit's own, but for those that it only repeats from the steps before it."""
    step, record = outcome.step, outcome.record or {}
    earlier = [records[other] for other in (*step.needs, *step.gathered) if other in records]
    repeated = {warning for other in earlier for warning in other["warnings"]}
    for warning in record["warnings"]:
        if warning in repeated:
            continue
        if outcome.status == "reused":
            run.warn(f"{step.name}: {warning}")
        else:  # the step has just printed it
            run.warnings.append(f"{step.name}: {warning}")
    run.carry_cut_texts(record)


def _attempt(step: Step, records: dict[Step, Any], ledger: Ledger, spark: Any) -> StepOutcome:
    try:
        ledger.begin(step)
        run_command(step.command, step.config_after(records), spark)
        return StepOutcome(step, "done", ledger.enter(step, records))
    except RavenryError as error:
        return StepOutcome(step, "failed", reason=str(error))
    except Exception as error:
        reason = f"{type(error).__name__}: {first_line(error)}. run.json has the trace."
        return StepOutcome(step, "failed", reason=reason, trace=traceback.format_exc())
