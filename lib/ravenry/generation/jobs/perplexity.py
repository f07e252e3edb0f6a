"""`ravenry perplexity`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.generation.config import PerplexityConfig
from ravenry.generation.pipeline.perplexity import measure_perplexity
from ravenry.generation.result import TextsResult
from ravenry.io.generations import read_texts
from ravenry.io.passages import split_name
from ravenry.io.stored import stored_eos
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report.numbers import MISSING, decimal, number
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_perplexity(config: PerplexityConfig, spark: SparkSession | None = None) -> TextsResult:
    """Run `ravenry perplexity`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.PerplexityConfig(
            model="hf:distilbert/distilgpt2", generations=["out/generate"], out="out/perplexity"
        )
        ravenry.run_perplexity(config, spark).summary
    """
    session = Session(spark, config.spark_conf, brief=True)
    locations = [split_name(item)[1] for item in (*config.generations, *config.prompts)]
    folder = ResultFolder(session, config.out, "perplexity", config.format, locations)
    eos = config.eos or next(filter(None, (stored_eos(session, location) for location in locations)), None)
    config = config.model_copy(update={"eos": eos})
    run = Run("perplexity", config, PACKAGES)
    inputs = read_texts(session, config.generations, config.prompts, config, run)
    with run.step("Checking the model"):
        backend = open_backend(config.model, "score", config)
    with locked_store(session, folder.location) as store:
        result = measure_perplexity(Model(backend, session, run, store), inputs, config, run)
        result.write_to(folder)
    return result


def print_summary(result: TextsResult, config: PerplexityConfig) -> None:
    rows = [
        [
            name,
            decimal(row["value"]),
            " to ".join(map(decimal, row["interval"] or ())) or MISSING,
            number(row["tokens"]),
        ]
        for name, row in result.summary.items()
    ]
    print_table(("Text", "Perplexity", "95% interval", "Tokens"), rows)
    print_report(config.out)
