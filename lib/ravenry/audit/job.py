"""`ravenry audit`: check the whole config, run what is not finished, and give one result."""

from __future__ import annotations

from functools import partial
from typing import Any

from ravenry import registry
from ravenry.audit.config import AuditConfig
from ravenry.audit.gathering import gather
from ravenry.audit.ledger import Ledger
from ravenry.audit.planning import Plan, checked_plan
from ravenry.audit.running import reusable_steps, run_steps
from ravenry.contract.headlines import Estimate
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.models.hf.backend import LocalBackend
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import RavenryError
from ravenry.search.methods import SEARCH_KERNELS


class AuditFailed(RavenryError):
    """A step failed or a threshold was crossed. All else was written, and is in `result`."""

    def __init__(self, result: Any) -> None:
        super().__init__("\n".join(result.problems))
        self.result = result


def audit(job: Job, config: AuditConfig) -> Output:
    if config.dry_run:
        return Output(terminal=partial(_print_plan, describe_plan(job, config)), writes=False)
    plan, _ = _check_config(job, config)
    has_local_model = any("kind" in model for model in plan.models.values())
    preload = [*SEARCH_KERNELS, *(LocalBackend.preload if has_local_model else ())]
    out = job.claim_folder()
    ledger = Ledger(job.session, out)
    outcomes = run_steps(plan.steps, ledger, job.session, preload, job.run)
    if all(outcome.record for outcome in outcomes):
        job.after_writing(partial(ledger.close, plan.steps))
    output = gather(job, config, plan, outcomes)
    output.terminal = partial(_print_figures, output.summary)
    output.failure = AuditFailed if output.details["problems"] else None
    return output


def describe_plan(job: Job, config: AuditConfig) -> dict[str, Any]:
    plan, out = _check_config(job, config)
    reused = reusable_steps(plan.steps, Ledger(job.session, out))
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


def _check_config(job: Job, config: AuditConfig) -> tuple[Plan, str]:
    """Returns the plan, and the audit's folder."""
    assert job.out is not None
    with job.run.step("Checking the config"):
        plan = checked_plan(config, job.session, job.out, job.run)
    job.run.inputs["models"] = plan.models
    return plan, job.out


def _print_plan(plan: dict[str, Any]) -> None:
    rows = [
        [step["step"], "reuse" if step["reused"] else "run", number(step["model_calls"]) if step["model_calls"] else ""]
        for step in plan["steps"]
    ]
    print_table(("Step", "Action", "Model calls"), rows, 2)
    for note in plan["left_out"]:
        print_line(note)
    print_line(f"The config is in order. At most {counted(plan['model_calls'], 'model call')}. Nothing was run.")


def _print_figures(summary: dict[str, Any]) -> None:
    rows = [
        [key, *(headline.text(own["figures"].get(key, {}).get("value")) for own in summary.values())]
        for key, headline in registry.headlines().items()
        if any(key in own["figures"] for own in summary.values())
    ]
    print_table(("Figure", *summary), rows)
    for model, own in summary.items():
        for key, row in own.get("differences", {}).items():
            if row["differs"]:
                change = registry.headlines()[key].change
                interval = Estimate.read(row, "difference").interval_text(change)
                print_line(f"{model} differs from {row['baseline']} in {key}: {change(row['difference'])} ({interval})")
