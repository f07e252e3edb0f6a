"""Building and querying an index from Python."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from ravenry.contract.released_results import DictResult
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.index.index_corpus import CorpusSource, IndexCorpus, open_source
from ravenry.indexing.config import CountOptions, IndexOptions
from ravenry.indexing.jobs.count import count_with_samples
from ravenry.indexing.jobs.index import write_index
from ravenry.indexing.result import SCHEMA
from ravenry.io.sources import Path, locations_or_frame
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import CountKeywords, IndexKeywords


class IndexTables(NamedTuple):
    tokens: DataFrame
    ngrams: DataFrame | None


def build_index(
    spark: SparkSession | None, corpus: CorpusSource, out: Path, **settings: Unpack[IndexKeywords]
) -> DictResult:
    """Tokenize a corpus into an index. The result is also a dict of its summary.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, or one or more locations.
        out: The folder to write.
        **settings: The flags of `ravenry index`, with underscores for hyphens.

    Example:
        ravenry.build_index(spark, "train/", "out/index")["tokens"]
    """
    options = load_settings(IndexOptions, {**settings, "out": out})
    session = Session(spark, options.spark_conf, delta=options.format == "delta")
    return write_index(session, locations_or_frame(corpus, "corpus", session), options)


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
    opened = IndexCorpus.open(Session(spark), os.fspath(index), options, Run("index", options))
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
    options, session = load_settings(CountOptions, settings), Session(spark, brief=True)
    run = Run("count", options)
    rows = count_with_samples(
        session,
        open_source(session, corpus, options, run),
        [phrases] if isinstance(phrases, str) else phrases,
        options,
        run,
    )
    return as_frame(session.get(), pa.Table.from_pylist(rows, SCHEMA))
