"""`ravenry prompts`, `generate`, `perplexity` and `detokenize`."""

import sys

import typer

from ravenry.cli.commands import add_command
from ravenry.cli.terminal import print_line, print_report, print_table
from ravenry.novelty.workflow.config import DetokenizeConfig, GenerateConfig, PerplexityConfig, PromptsConfig
from ravenry.report.numbers import MISSING, counted, decimal, number


def register(app: typer.Typer) -> None:
    add_command(app, "prompts", PromptsConfig, prompts)
    add_command(app, "generate", GenerateConfig, generate)
    add_command(app, "perplexity", PerplexityConfig, perplexity)
    add_command(app, "detokenize", DetokenizeConfig, detokenize)


def prompts(config: PromptsConfig) -> None:
    """Draw prompts and their human continuations from held-out text."""
    from ravenry.novelty.workflow.prompts import run_prompts

    drawn = run_prompts(config).summary["human"]
    print_line(f"Drew {counted(drawn['passages'], 'prompt')} from {counted(drawn['starting_points'], 'place')}.")
    print_report(config.out)


def generate(config: GenerateConfig) -> None:
    """Generate a text for each prompt. A rerun asks only for what is missing."""
    from ravenry.novelty.workflow.generate import run_generate

    columns = {"ok": "With text", "empty": "Empty", "refused": "Refused", "failed": "Failed", "words": "Words"}
    rows = [[name, *(number(row[key]) for key in columns)] for name, row in run_generate(config).summary.items()]
    print_table(("Setting", *columns.values()), rows)
    print_report(config.out)


def perplexity(config: PerplexityConfig) -> None:
    """Measure how predictable generated text is to a model."""
    from ravenry.novelty.workflow.perplexity_job import run_perplexity

    rows = [
        [
            name,
            decimal(row["value"]),
            " to ".join(map(decimal, row["interval"] or ())) or MISSING,
            number(row["tokens"]),
        ]
        for name, row in run_perplexity(config).summary.items()
    ]
    print_table(("Text", "Perplexity", "95% interval", "Tokens"), rows)
    print_report(config.out)


def detokenize(config: DetokenizeConfig) -> None:
    """Print a file of WikiText tokens as ordinary text."""
    from ravenry.novelty.workflow.detokenize import detokenized_lines

    sys.stdout.writelines(f"{line}\n" for line in detokenized_lines(config))
