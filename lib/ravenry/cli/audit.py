"""`ravenry audit` and `ravenry contamination`."""

import os
from typing import Any

import typer

from ravenry.audit.config import AuditConfig, ContaminationConfig
from ravenry.cli.commands import add_command
from ravenry.cli.terminal import print_line, print_report, print_table
from ravenry.report.numbers import MISSING, counted, number, percent


def register(app: typer.Typer) -> None:
    add_command(app, "audit", AuditConfig, audit)
    add_command(app, "contamination", ContaminationConfig, contamination)


def audit(config: AuditConfig) -> None:
    """Run the audits that a config names, and trace every item to the corpus. A rerun reuses finished steps."""
    from ravenry.audit.job import AuditFailed, plan_audit, run_audit

    if config.dry_run:
        _print_plan(plan_audit(config))
        return
    try:
        _print_figures(run_audit(config).summary, config)
    except AuditFailed as failure:
        _print_figures(failure.result.summary, config)
        raise


def contamination(config: ContaminationConfig) -> None:
    """Find which items of a benchmark are in the corpus, and write the clean subset."""
    from ravenry.audit.contamination.job import run_contamination

    summary = run_contamination(config).summary
    rows = [
        [
            name,
            ", ".join(own["columns"]) or MISSING,
            *(number(own[key]) for key in ("items", "contaminated", "clean")),
            percent(own["coverage"]["value"]),
            number(own["longest"]),
        ]
        for name, own in summary.items()
    ]
    print_table(("Benchmark", "Columns", "Items", "Flagged", "Clean", "Coverage", "Longest\noverlap"), rows, 2)
    print_line(f"Clean subset: {os.path.join(config.out, 'clean')}")
    print_report(config.out)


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
    from ravenry.audit.headlines import HEADLINES

    rows = [
        [key, *(headline.text(own["figures"].get(key, {}).get("value")) for own in summary.values())]
        for key, headline in HEADLINES.items()
        if any(key in own["figures"] for own in summary.values())
    ]
    print_table(("Figure", *summary), rows)
    print_report(config.out)
