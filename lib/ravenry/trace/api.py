"""The trace audit as a function on DataFrames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ravenry.corpus.index.index_corpus import CorpusSource, open_source
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.io.generations import given_texts
from ravenry.io.sources import TextSource
from ravenry.runtime.config import load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.trace.config import TraceOptions
from ravenry.trace.pipeline.analysis import analyse
from ravenry.trace.result import TraceResult

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import TraceKeywords


def trace_texts(
    spark: SparkSession | None,
    corpus: CorpusSource,
    generations: TextSource | Mapping[str, TextSource],
    prompts: TextSource | Mapping[str, TextSource] | None = None,
    **settings: Unpack[TraceKeywords],
) -> TraceResult:
    """Find the documents that texts reproduce, exactly or with edits, in one pass for all models.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        generations: One model's texts, or a mapping from models' names to texts. Put a single text in a list.
        prompts: For all models or, as a mapping, for each. By default, the `prompt` column of the generations.
        **settings: The flags of `ravenry trace`, with underscores for hyphens.

    Example:
        ravenry.trace_texts(spark, "train/", ["The answer to trace"], min_words=15).to_pandas("alignments")
    """
    options = load_settings(TraceOptions, settings)
    run, session = Run("trace", options), Session(spark, brief=True)
    opened = open_source(session, corpus, options, run)
    models = given_texts(session, generations, prompts, options, run)
    if isinstance(opened, TextCorpus):
        opened.leave_out_generations(run)
    return analyse(session, opened, models, options, run)
