"""`ravenry syntax`: check the input, run the audit and write the result folder."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.io.passages import split_name
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.syntax.analysis import analyse
from ravenry.syntax.config import SyntaxConfig
from ravenry.syntax.formats.table import GENERATIONS, TRAINING
from ravenry.syntax.result import SyntaxResult
from ravenry.syntax.sources import Source

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_syntax(config: SyntaxConfig, spark: SparkSession | None = None) -> SyntaxResult:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    run, session = Run("syntax", config), Session(spark, config.spark_conf, brief=True)
    named = [split_name(item) for item in config.generations]
    folder = ResultFolder(session, config.out, run.job, config.format, [*config.training, *(at for _, at in named)])
    training = Source.open(session, config.training, TRAINING, config)
    generations = [(name, Source.open(session, [location], GENERATIONS, config)) for name, location in named]
    result = analyse(session, training, generations, config, run)
    result.write_to(folder, config.raven_files)
    return result
