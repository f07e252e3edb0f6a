"""`ravenry audit`: check the whole config, run what is not finished, and write one result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ravenry.audit.config import AuditConfig
from ravenry.audit.history import append_history
from ravenry.audit.ledger import Ledger
from ravenry.audit.planning import Plan, checked_plan
from ravenry.audit.result import AuditResult
from ravenry.audit.running import reusable_steps, run_steps
from ravenry.models.hf.backend import LocalBackend
from ravenry.models.model import PACKAGES
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.runtime.lock import run_lock
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder, read_run
from ravenry.runtime.session import Session
from ravenry.search.methods import SEARCH_KERNELS

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class AuditFailed(RavenryError):
    """A step failed or a threshold was crossed. All else was written, and is in `result`."""

    def __init__(self, result: AuditResult) -> None:
        super().__init__("\n".join(result.problems))
        self.result = result


def plan_audit(config: AuditConfig, spark: SparkSession | None = None) -> dict[str, Any]:
    """Check the config and write nothing. Returns the `steps`, the most `model_calls`, and what is `left_out`.

    Args:
        config: The settings that `docs/audit.md` describes.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.AuditConfig(**yaml.safe_load(open("audit.yaml")))
        ravenry.plan_audit(config, spark)["model_calls"]
    """
    _, session, folder, plan = _check_config(config, spark)
    reused = reusable_steps(plan.steps, Ledger(session, folder.location))
    steps = [
        {
            "step": step.name,
            "command": step.command.name,
            "reused": step in reused,
            "model_calls": 0 if step in reused else step.most_calls(),
        }
        for step in plan.steps
    ]
    return {"steps": steps, "model_calls": sum(step["model_calls"] for step in steps), "left_out": plan.left_out}


def run_audit(config: AuditConfig, spark: SparkSession | None = None) -> AuditResult:
    """Run `ravenry audit`. If a step fails or a threshold is crossed, write the result and raise `AuditFailed`.

    Args:
        config: The settings that `docs/audit.md` describes.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.AuditConfig(**yaml.safe_load(open("audit.yaml")))
        ravenry.run_audit(config, spark).evidence.show()
    """
    if config.dry_run:
        raise InputError("For a dry run, call plan_audit.")
    run, session, folder, plan = _check_config(config, spark)
    preload = [
        *SEARCH_KERNELS,
        *(LocalBackend.preload if any("kind" in model for model in plan.models.values()) else ()),
    ]
    with run_lock(session, folder.location):
        if read_run(session, folder.location) is None:
            with folder.writing(run):  # so that the folder is known as ours, should this run be cut off
                pass
        ledger = Ledger(session, folder.location)
        outcomes = run_steps(plan.steps, ledger, session, preload, run)
        result = AuditResult(session, run, config, plan, outcomes)
        if config.history:
            try:
                with run.step("Appending to the history"):
                    rows = result.history_rows(folder.location)
                    result.history = append_history(session, config.history, config.format, rows)
            except InputError as error:
                result.problems.append(str(error))
        result.write_to(folder)
        if all(outcome.record for outcome in outcomes):
            ledger.close(plan.steps)
    if result.problems:
        raise AuditFailed(result)
    return result


def _check_config(config: AuditConfig, spark: SparkSession | None) -> tuple[Run, Session, ResultFolder, Plan]:
    run, session = Run("audit", config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, config.corpus)
    with run.step("Checking the config"):
        plan = checked_plan(config, session, folder.location, run)
    run.inputs["models"] = plan.models
    return run, session, folder, plan
