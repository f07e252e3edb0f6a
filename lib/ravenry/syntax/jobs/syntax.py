"""`ravenry syntax`: check the input, run the audit and write the result folder."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ravenry.io.passages import split_name
from ravenry.report.numbers import number, percent
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.syntax.config import SyntaxConfig
from ravenry.syntax.method.measures import MEASURES
from ravenry.syntax.pipeline.analysis import analyse
from ravenry.syntax.reading.sources import ParseSource
from ravenry.syntax.reading.table import GENERATIONS, TRAINING
from ravenry.syntax.result import SyntaxResult

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_syntax(config: SyntaxConfig, spark: SparkSession | None = None) -> SyntaxResult:
    """Run `ravenry syntax`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.SyntaxConfig(training=["out/parse"], generations=["out/parse"], out="out/syntax")
        ravenry.run_syntax(config, spark).summary
    """
    run, session = Run("syntax", config), Session(spark, config.spark_conf, brief=True)
    named = [split_name(item) for item in config.generations]
    folder = ResultFolder(session, config.out, run.job, config.format, [*config.training, *(at for _, at in named)])
    training = ParseSource.open(session, config.training, TRAINING, config)
    generations = [(name, ParseSource.open(session, [location], GENERATIONS, config)) for name, location in named]
    result = analyse(session, training, generations, config, run)
    result.write_to(folder, config.raven_files)
    return result


def print_summary(result: SyntaxResult, config: SyntaxConfig) -> None:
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
