"""Building and querying an index from Python."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.index.index_corpus import CorpusSource, IndexCorpus, open_source
from ravenry.indexing import COUNT, INDEX
from ravenry.indexing.config import CountConfig, CountOptions, IndexConfig, IndexOptions
from ravenry.indexing.jobs.count import COUNTS, count_with_samples
from ravenry.indexing.jobs.index import write_index
from ravenry.io.sources import Path, locations_or_frame
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import CountKeywords, IndexKeywords


class IndexTables(NamedTuple):
    tokens: DataFrame
    ngrams: DataFrame | None


class IndexResult(Result):
    """The result of building an index, or of adding to one."""

    changed: bool
    """False if the index already held all of the corpus."""


run_index = run_function(INDEX, IndexConfig, IndexResult, 'corpus=["train/"], out="out/index"')
run_count = run_function(COUNT, CountConfig, Result, 'index="out/index", phrases=["of the"]')


def build_index(
    spark: SparkSession | None, corpus: CorpusSource, out: Path, **settings: Unpack[IndexKeywords]
) -> IndexResult:
    """Tokenize a corpus into an index.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, or one or more locations.
        out: The folder to write.
        **settings: The flags of `ravenry index`, with underscores for hyphens.

    Example:
        ravenry.build_index(spark, "train/", "out/index").summary
    """
    options = load_settings(IndexOptions, {**settings, "out": out})
    with open_job(INDEX, options, spark) as job:
        return job.finish(write_index(job, locations_or_frame(corpus, "corpus", job.session), options), IndexResult)


def read_index(spark: SparkSession | None, index: Path, as_of: int | None = None) -> IndexTables:
    """An index's tables.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        index: Its folder.
        as_of: An earlier version. By default, the latest.

    Example:
        ravenry.read_index(spark, "out/index").tokens.count()
    """
    options = load_settings(CorpusOptions, {"as_of": as_of})
    with open_job(INDEX, options, spark) as job:
        opened = IndexCorpus.open(job.session, os.fspath(index), options, job.run)
        return IndexTables(opened.tokens(), opened.ngrams() if opened.has_ngrams else None)


def count_phrases(
    spark: SparkSession | None, corpus: CorpusSource, phrases: Sequence[str], **settings: Unpack[CountKeywords]
) -> DataFrame:
    """A row per phrase: `query`, `count`, `documents` and `samples`.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        phrases: The texts to count.
        **settings: The flags of `ravenry count`, with underscores for hyphens.

    Example:
        ravenry.count_phrases(spark, "out/index", ["of the"], samples=1).show()
    """
    options, listed = load_settings(CountOptions, settings), [phrases] if isinstance(phrases, str) else phrases
    with open_job(COUNT, options, spark) as job:
        opened = open_source(job.session, corpus, options, job.run)
        rows = count_with_samples(job.session, opened, listed, options, job.run)
        return as_frame(job.spark(), COUNTS.of(rows).drop_columns("id"))
