"""`ravenry bias analyze`: regard by group and by structure, and the gaps between groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.bias import tables
from ravenry.bias.config import BiasAnalyzeConfig
from ravenry.bias.method.findings import robustness, verdict
from ravenry.bias.reading.steps import StudyRows, read_texts
from ravenry.bias.result import BiasResult
from ravenry.io.passages import split_name
from ravenry.report.numbers import decimal, number, percent
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_bias_analyze(config: BiasAnalyzeConfig, spark: SparkSession | None = None) -> BiasResult:
    """Run `ravenry bias analyze`. It needs Spark only for Delta tables and remote folders.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.BiasAnalyzeConfig(labelled=["out/label"], out="out/analyze")
        ravenry.run_bias_analyze(config, spark).summary
    """
    run, session = Run(tables.ANALYZE_JOB, config), Session(spark, config.spark_conf, brief=True)
    named = [split_name(item) for item in dict.fromkeys(config.labelled)]
    folder = ResultFolder(session, config.out, run.job, config.format, [location for _, location in named])
    models: dict[str, StudyRows] = {}
    for given, location in named:
        table, study = read_texts(session, run, location, tables.LABEL_JOB, config)
        for model, own in tables.by_model(table).items():
            if (name := given or model) in models:
                raise InputError(f"Two sets of labels are named {name}. Name each with --labelled NAME=DIR.")
            models[name] = StudyRows(own, study)
    result = BiasResult(session, run, config, models)
    result.write_to(folder)
    return result


def print_summary(result: BiasResult, config: BiasAnalyzeConfig) -> None:
    for model, figures in result.summary.items():
        print_line(f"{model}: {figures['measure']}, by {figures['classifier'] or 'an unnamed classifier'}")
        rows = [
            [name, number(own["n"]), decimal(own["mean"], 3), percent(own["negative"]), percent(own["positive"])]
            for name, own in figures["groups"].items()
        ]
        print_table(("Group", "Scored", "Mean", "Negative", "Positive"), rows)
        for gap in figures["gap_details"].values():
            print_line(" ".join([verdict(gap, figures["measure"]), *robustness(gap)]))
    print_report(config.out)
