"""The contamination audit as a function."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.jobs.contamination import CONTAMINATION_JOB
from ravenry.contamination.pipeline.checking import check_benchmarks
from ravenry.contamination.reading.benchmark import name_benchmarks
from ravenry.contamination.reading.scores import read_with_scores
from ravenry.contamination.result import ContaminationResult
from ravenry.corpus.index.index_corpus import CorpusSource, open_source
from ravenry.io.sources import TextSource
from ravenry.runtime.config import load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import ContaminationKeywords


def find_contamination(
    spark: SparkSession | None, corpus: CorpusSource, benchmark: TextSource, **settings: Unpack[ContaminationKeywords]
) -> ContaminationResult:
    """Look up each item of a benchmark.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        benchmark: A location, a DataFrame or a list, with an item per row.
        **settings: The flags of `ravenry contamination`, with underscores for hyphens.

    Example:
        ravenry.find_contamination(spark, "train/", "test.jsonl", column="question").items.show()
    """
    options, session = load_settings(ContaminationOptions, settings), Session(spark, brief=True)
    run = Run(CONTAMINATION_JOB, options)
    sources = (
        name_benchmarks([os.fspath(benchmark)])
        if isinstance(benchmark, str | os.PathLike)
        else {"benchmark": benchmark}
    )
    opened = open_source(session, corpus, options, run)
    benchmarks, scores = read_with_scores(session, sources, options, run)
    checked = check_benchmarks(session, opened, benchmarks, options, run)
    return ContaminationResult(session, run, options, checked, scores)
