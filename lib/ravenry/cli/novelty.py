"""`ravenry novelty` and `ravenry demo`."""

from typing import Any

import typer

from ravenry.cli.commands import add_command
from ravenry.cli.terminal import print_line, print_report, print_table
from ravenry.novelty.config import NoveltyConfig
from ravenry.report.numbers import MISSING, decimal, number, percent
from ravenry.runtime.config import JobConfig, Location, option
from ravenry.sample import novelty_inputs


class DemoConfig(JobConfig):
    out: Location = option("out/demo", "The folder to write.", metavar="DIR")


def register(app: typer.Typer) -> None:
    add_command(app, "novelty", NoveltyConfig, novelty)
    add_command(app, "demo", DemoConfig, demo)


def novelty(config: NoveltyConfig) -> None:
    """Measure how much generated text was copied, and from where."""
    from ravenry.novelty.job import run_novelty

    summary = run_novelty(config).summary
    header = (
        "Model",
        "Tokens",
        "Novel\n2-grams",
        "Novel\n4-grams",
        "Novel\n8-grams",
        "Creativity\nIndex",
        "Longest\ncopy",
    )
    source = next(source for source in ("training", "both", "context") if next(iter(summary.values()))[source])
    print_table(header, [_row(name, model, source) for name, model in summary.items()])
    against = {"training": "the training corpus", "context": "each passage's context", "both": "corpus and context"}
    print_line(f"Figures are against {against[source]}. The report has their intervals.")
    print_report(config.out)


def demo(config: DemoConfig) -> None:
    """Run the novelty audit on the bundled sample."""
    novelty(NoveltyConfig(**novelty_inputs(), **config.model_dump()))


def _row(name: str, model: dict[str, Any], source: str) -> list[str]:
    novel = dict(zip(model[source]["ngrams"]["n"], model[source]["ngrams"]["novelty"], strict=True))
    spans = model["spans"]
    longest = MISSING if spans is None else number(spans["longest"]) if spans["count"] else f"<{spans['min_length']}"
    index = decimal(model[source]["creativity_index"]["value"])
    return [name, number(model["tokens"]), *(percent(novel.get(n)) for n in (2, 4, 8)), index, longest]
