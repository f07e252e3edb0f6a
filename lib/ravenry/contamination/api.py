"""The contamination audit from Python."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ravenry.contamination import CONTAMINATION
from ravenry.contamination.config import ContaminationConfig, ContaminationOptions
from ravenry.contamination.jobs import check_corpus
from ravenry.contamination.reading.benchmark import name_benchmarks
from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.corpus.index.index_corpus import CorpusSource, open_source
from ravenry.io.sources import TextSource
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import ContaminationKeywords


class ContaminationResult(Result):
    """The result of checking benchmarks against a corpus."""

    cleaned: dict[str, int] | None
    """How many documents the clean corpus left out and kept, if one was written."""

    @property
    def items(self) -> DataFrame:
        """A row per item, with its verdict, score and source."""
        return self.table("items")

    @property
    def documents(self) -> DataFrame:
        """A row for each flagged item and each document that holds it."""
        return self.table("documents")


run_contamination = run_function(
    CONTAMINATION,
    ContaminationConfig,
    ContaminationResult,
    'corpus=["train/"], benchmark=["test.jsonl"], out="out/contamination"',
)


def find_contamination(
    spark: SparkSession | None,
    corpus: CorpusSource,
    benchmark: TextSource,
    *,
    resume: Folder = None,
    **settings: Unpack[ContaminationKeywords],
) -> ContaminationResult:
    """Look up each item of a benchmark.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        benchmark: A location, a DataFrame or a list, with an item per row.
        resume: A folder for the finished work of an embedder or a judge, which a second call reuses.
        **settings: The flags of `ravenry contamination`, with underscores for hyphens.

    Example:
        ravenry.find_contamination(spark, "train/", "test.jsonl", column="question").items.show()
    """
    options = load_settings(ContaminationOptions, settings)
    sources: Mapping[str, TextSource] = {"benchmark": benchmark}
    if isinstance(benchmark, str | os.PathLike):
        sources = name_benchmarks([os.fspath(benchmark)])
    with open_job(CONTAMINATION, options, spark, resume) as job:
        opened = open_source(job.session, corpus, options, job.run)
        return job.finish(check_corpus(job, opened, sources, options), ContaminationResult)
