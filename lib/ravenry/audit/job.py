"""`ravenry audit`: check the whole config, run what is not finished, and give one result."""

from __future__ import annotations

from functools import partial
from typing import Any

from ravenry import registry
from ravenry.audit.config import AuditConfig
from ravenry.audit.gathering import gather
from ravenry.audit.keeping import keep_report, report_files, resolved_models
from ravenry.audit.ledger import Ledger
from ravenry.audit.planning import Plan, checked_plan
from ravenry.audit.running import reusable_steps, run_steps
from ravenry.audit.tracking import TrackedRun
from ravenry.contract.headlines import Estimate
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.models.hf.backend import LocalBackend
from ravenry.report.numbers import MISSING, counted, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.results import RUN_FILE
from ravenry.search.methods import SEARCH_KERNELS


class AuditFailed(RavenryError):
    """A step failed or a threshold was crossed. All else was written, and is in `result`."""

    def __init__(self, result: Any) -> None:
        super().__init__("\n".join(result.problems))
        self.result = result


class ThresholdCrossed(AuditFailed):
    """Every step ran, and a figure is outside its threshold. Running the audit again would change nothing."""

    exit_status = 3


def audit(job: Job, config: AuditConfig) -> Output:
    if config.dry_run:
        return Output(terminal=partial(_print_plan, describe_plan(job, config)), writes=False)
    plan, _ = _check_config(job, config)
    has_local_model = any("kind" in model for model in plan.models.values())
    preload = [*SEARCH_KERNELS, *LocalBackend.preload] if has_local_model else []
    tracked = job.hold(_tracked_run(job, config, plan)) if config.mlflow else None
    out = job.claim_folder()
    ledger = Ledger(job.session, out)
    outcomes = run_steps(plan.steps, ledger, job.session, preload, job.run)
    if all(outcome.record for outcome in outcomes):
        job.after_writing(partial(ledger.close, plan.steps))
    output = gather(job, config, plan, outcomes)
    output.terminal = partial(_print_result, output)
    output.failure = {"failed": ThresholdCrossed, "incomplete": AuditFailed}.get(output.details["verdict"])
    if config.label or tracked:
        job.after_writing(partial(_keep, job, config.label, tracked, output))
    return output


def _tracked_run(job: Job, config: AuditConfig, plan: Plan) -> TrackedRun:
    assert config.mlflow
    parameters = job.run.as_json()["settings"] | {"resolved": resolved_models(plan.models)}
    with job.run.step("Starting the MLflow run"):
        return TrackedRun(config.mlflow, config.label, parameters)


def _keep(job: Job, label: str | None, tracked: TrackedRun | None, output: Output) -> None:
    """Keep the written result under its label and in MLflow. A failure to do so is one that a retry can mend."""
    assert job.out
    details = output.details
    files = report_files(job.session, job.out, details["steps"])
    if label:
        keep_report(job.session, job.out, label, files)
    if not tracked:
        return
    files[RUN_FILE] = file_system(job.session, job.out).cat_file(f"{job.out}/{RUN_FILE}")
    tags = {
        "verdict": details["verdict"],
        "problems": "\n".join(details["problems"]),
        "corpus_digest": (details["corpus"] or {}).get("digest"),
        "result": job.out,
    }
    try:
        tracked.log_result(output.summary, tags, files)
    except InputError as error:
        output.attributes["problems"].append(f"{error} The result is in {job.out}.")
        output.failure = AuditFailed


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


def _print_result(output: Output) -> None:
    _print_figures(output.summary)
    _print_differences(output.summary)
    checks = output.attributes["checks"]
    if checks and output.details["verdict"] == "passed":
        print_line(f"Passed: {counted(len(checks), 'threshold check')}.")


def _print_figures(summary: dict[str, Any]) -> None:
    """A table per audit, of the models that it measured, with a row for each model."""
    for name, audit in registry.audits().items():
        cells = {
            model: {
                key: headline.text(own["figures"][f"{name}.{key}"]["value"])
                for key, headline in audit.headlines.items()
                if own["figures"].get(f"{name}.{key}", {}).get("value") is not None
            }
            for model, own in summary.items()
        }
        keys = [key for key in audit.headlines if any(key in own for own in cells.values())]
        rows = [[model, *(own.get(key, MISSING) for key in keys)] for model, own in cells.items() if own]
        if rows:
            print_table((name, *keys), rows)


def _print_differences(summary: dict[str, Any]) -> None:
    for model, own in summary.items():
        for key, row in own.get("differences", {}).items():
            if row["differs"]:
                change = registry.headlines()[key].change
                interval = Estimate.read(row, "difference").interval_text(change)
                print_line(f"{model} differs from {row['baseline']} in {key}: {change(row['difference'])} ({interval})")
