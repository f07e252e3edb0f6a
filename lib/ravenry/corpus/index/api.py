"""Building and querying an index from Python."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import pyarrow as pa

from ravenry.corpus.index.config import CorpusOptions, CountOptions, IndexOptions
from ravenry.corpus.index.count import SCHEMA, counted
from ravenry.corpus.index.index_corpus import IndexCorpus, is_index, open_corpus
from ravenry.corpus.index.job import write_index
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.io.sources import InMemory, Path, locations_or_frame
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

CorpusSource = Union["DataFrame", Path, Sequence[Path], InMemory]
"""A DataFrame or a list with a document per row, one or more locations of text, or the folder of an index."""


class IndexTables(NamedTuple):
    tokens: DataFrame
    ngrams: DataFrame | None


def build_index(spark: SparkSession | None, corpus: CorpusSource, out: Path, **settings: Any) -> dict[str, Any]:
    """Tokenize a corpus into an index, and return its summary. `settings` are the flags of `ravenry index`."""
    options = load_settings(IndexOptions, {**settings, "out": out})
    session = Session(spark, options.spark_conf, delta=options.format == "delta")
    return write_index(session, locations_or_frame(corpus, "corpus", session), options)


def read_index(spark: SparkSession | None, index: Path, as_of: int | None = None) -> IndexTables:
    """An index's tables, as of its latest version or an earlier one."""
    options = load_settings(CorpusOptions, {"as_of": as_of})
    opened = IndexCorpus.open(Session(spark), os.fspath(index), options, Run("index", options))
    return IndexTables(opened.tokens(), opened.ngrams() if opened.has_ngrams else None)


def count_phrases(
    spark: SparkSession | None, corpus: CorpusSource, phrases: Sequence[str], **settings: Any
) -> DataFrame:
    """A row per phrase: `query`, `count`, `documents` and `samples`. `settings` are the flags of `ravenry count`."""
    options, session = load_settings(CountOptions, settings), Session(spark, brief=True)
    run = Run("count", options)
    rows = counted(
        session,
        open_source(session, corpus, options, run),
        [phrases] if isinstance(phrases, str) else phrases,
        options,
        run,
    )
    return as_frame(session.get(), pa.Table.from_pylist(rows, SCHEMA))


def open_source(session: Session, corpus: CorpusSource, options: CorpusOptions, run: Run) -> TextCorpus | IndexCorpus:
    source = locations_or_frame(corpus, "corpus", session)
    index = source[0] if isinstance(source, list) and len(source) == 1 and is_index(session, source[0]) else None
    return open_corpus(session, source, index, options, run)
