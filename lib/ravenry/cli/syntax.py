"""`ravenry parse`, `ravenry train-parser` and `ravenry syntax`."""

from datetime import timedelta
from typing import Any

import typer

from ravenry.cli.commands import add_command
from ravenry.cli.terminal import print_line, print_report, print_table
from ravenry.report.numbers import counted, number, percent
from ravenry.syntax.config import SyntaxConfig
from ravenry.syntax.measures import MEASURES
from ravenry.syntax.parsing.config import ParseConfig, TrainConfig


def register(app: typer.Typer) -> None:
    add_command(app, "parse", ParseConfig, parse)
    add_command(app, "train-parser", TrainConfig, train_parser)
    add_command(app, "syntax", SyntaxConfig, syntax)


def parse(config: ParseConfig) -> None:
    """Split text into sentences and parse them, for `ravenry syntax`."""
    from ravenry.syntax.parsing.job import run_parse

    result = run_parse(config)
    counts = result.parsing
    print_table(("Text", "Sentences"), [(name, number(own["sentences"])) for name, own in result.summary.items()])
    if estimate := counts.get("estimate"):
        print_line(
            f"Estimated time to parse {counted(estimate['to_parse'], 'distinct sentence')}: "
            f"{timedelta(seconds=round(estimate['seconds']))}, with {counted(estimate['slots'], 'task')} at a time, "
            f"from a sample of {number(estimate['sampled'])}."
        )
        return
    outcomes = ", ".join(f"{number(counts[outcome])} {outcome}" for outcome in ("parsed", "reused", "failed"))
    print_line(f"{counted(counts['distinct'], 'distinct sentence')}: {outcomes}.")
    print_line(f"Parses: {config.out}")


def train_parser(config: TrainConfig) -> None:
    """Train a constituency or dependency parser from a treebank."""
    from ravenry.syntax.parsing.training import run_train_parser

    summary = run_train_parser(config)
    scores = (f"{split} {percent(summary[split])}" for split in ("dev", "test") if summary[split] is not None)
    print_line(f"Epoch {summary['best_epoch']} was best. Its {summary['metric']}: {', '.join(scores)}.")
    print_line(f"Use it with: ravenry parse --{summary['kind']} {config.out}")


def syntax(config: SyntaxConfig) -> None:
    """Measure how many of the generated sentence structures are new."""
    from ravenry.syntax.job import run_syntax

    result = run_syntax(config)
    rows = [
        (measure.title, *(_figure(model["measures"][name]) for model in result.summary.values()))
        for name, measure in MEASURES.items()
        if measure.has_examples
    ]
    print_table(("Novel", *result.summary), rows)
    for reason in result.not_computed:
        print_line(f"Not computed: {reason}")
    print_report(config.out)


def _figure(figure: dict[str, Any]) -> str:
    return "not computed" if figure["total"] is None else f"{percent(figure['rate'])} of {number(figure['total'])}"
