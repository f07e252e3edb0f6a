"""Joint audits and comparisons from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.audit import COMMAND, COMPARE
from ravenry.audit.config import AuditConfig, CompareConfig
from ravenry.audit.job import describe_plan
from ravenry.audit.thresholds import Check
from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_command, run_function
from ravenry.runtime.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class AuditResult(Result):
    """The result of a joint audit."""

    steps: list[dict[str, Any]]
    """What became of each step."""
    checks: list[Check]
    """Each threshold, for each model."""
    problems: list[str]
    """Why the audit counts as failed: steps, thresholds and the history."""
    history: pa.Table | None
    """All of the history table, if there is one."""

    @property
    def evidence(self) -> DataFrame:
        """A row per item, with what the corpus holds for it."""
        return self.table("evidence")


class CompareResult(Result):
    """Its tables are `differences` and `changes`. Its summary has each model's differences by figure."""


run_compare = run_function(
    COMPARE, CompareConfig, CompareResult, 'results=["out/before", "out/after"], out="out/compare"'
)


def plan_audit(config: AuditConfig, spark: SparkSession | None = None) -> dict[str, Any]:
    """Check the config and write nothing. Returns the `steps`, the most `model_calls`, and what is `left_out`.

    Args:
        config: The settings that `docs/audit.md` describes.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.AuditConfig(**yaml.safe_load(open("audit.yaml")))
        ravenry.plan_audit(config, spark)["model_calls"]
    """
    with open_job(COMMAND, config, spark) as job:
        return describe_plan(job, config)


def run_audit(config: AuditConfig, spark: SparkSession | None = None) -> AuditResult:
    """Run `ravenry audit`. If a step fails or a threshold is crossed, write the result and raise `AuditFailed`.

    If thresholds alone were crossed, that is its subclass `ThresholdCrossed`.

    Args:
        config: The settings that `docs/audit.md` describes.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.AuditConfig(**yaml.safe_load(open("audit.yaml")))
        ravenry.run_audit(config, spark).evidence.show()
    """
    if config.dry_run:
        raise InputError("For a dry run, call plan_audit.")
    return run_command(COMMAND, config, spark, AuditResult)
