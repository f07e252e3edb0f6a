"""`ravenry bias analyze`: regard by group and by structure, and the gaps between groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.bias import tables
from ravenry.bias.config import AnalyzeConfig
from ravenry.bias.reading.steps import Rows, read_texts
from ravenry.bias.result import BiasResult
from ravenry.io.passages import split_name
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_bias_analyze(config: AnalyzeConfig, spark: SparkSession | None = None) -> BiasResult:
    """Run the job. It needs Spark only for Delta tables and remote folders."""
    run, session = Run(tables.ANALYZE_JOB, config), Session(spark, config.spark_conf, brief=True)
    named = [split_name(item) for item in dict.fromkeys(config.labelled)]
    folder = ResultFolder(session, config.out, run.job, config.format, [location for _, location in named])
    models: dict[str, Rows] = {}
    for given, location in named:
        table, study = read_texts(session, run, location, tables.LABEL_JOB, config)
        for model, own in tables.by_model(table).items():
            if (name := given or model) in models:
                raise InputError(f"Two sets of labels are named {name}. Name each with --labelled NAME=DIR.")
            models[name] = Rows(own, study)
    result = BiasResult(session, run, config, models)
    result.write_to(folder)
    return result
