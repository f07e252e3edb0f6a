"""`ravenry audit` in the terminal."""

from typing import Any

from ravenry import registry
from ravenry.audit.config import AuditConfig
from ravenry.audit.job import AuditFailed, plan_audit, run_audit
from ravenry.audit.result import AuditResult
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_line, print_report, print_table


def run_or_plan(config: AuditConfig) -> AuditResult | dict[str, Any]:
    """An audit that fails still shows its figures."""
    try:
        return plan_audit(config) if config.dry_run else run_audit(config)
    except AuditFailed as failure:
        print_summary(failure.result, config)
        raise


def print_summary(result: AuditResult | dict[str, Any], config: AuditConfig) -> None:
    if isinstance(result, AuditResult):
        _print_figures(result.summary, config)
    else:
        _print_plan(result)


def _print_plan(plan: dict[str, Any]) -> None:
    rows = [
        [step["step"], "reuse" if step["reused"] else "run", number(step["model_calls"]) if step["model_calls"] else ""]
        for step in plan["steps"]
    ]
    print_table(("Step", "Action", "Model calls"), rows, 2)
    for note in plan["left_out"]:
        print_line(note)
    print_line(f"The config is in order. At most {counted(plan['model_calls'], 'model call')}. Nothing was run.")


def _print_figures(summary: dict[str, Any], config: AuditConfig) -> None:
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
                interval = " to ".join(map(change, row["interval"]))
                print_line(f"{model} differs from {row['baseline']} in {key}: {change(row['difference'])} ({interval})")
    print_report(config.out)
