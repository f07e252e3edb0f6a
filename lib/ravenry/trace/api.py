"""The trace audit from Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.corpus.index.index_corpus import CorpusSource, open_source
from ravenry.io.generations import given_texts
from ravenry.io.sources import TextSource
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings
from ravenry.trace import TRACE
from ravenry.trace.config import TraceConfig, TraceOptions
from ravenry.trace.jobs import output_of, trace_models

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import TraceKeywords


class TraceResult(Result):
    """Its tables are `alignments`, `texts`, `documents`, `pairs` and, with `by`, `groups`."""

    corpus: dict[str, Any]
    """The corpus's name and size."""


run_trace = run_function(
    TRACE, TraceConfig, TraceResult, 'corpus=["train/"], generations=["answers.jsonl"], out="out/trace"'
)


def trace_texts(
    spark: SparkSession | None,
    corpus: CorpusSource,
    generations: TextSource | Mapping[str, TextSource],
    prompts: TextSource | Mapping[str, TextSource] | None = None,
    *,
    resume: Folder = None,
    **settings: Unpack[TraceKeywords],
) -> TraceResult:
    """Find the documents that texts reproduce, exactly, edited or reworded, in one pass for all models.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        generations: One model's texts, or a mapping from models' names to texts. Put a single text in a list.
        prompts: For all models or, as a mapping, for each. By default, the `prompt` column of the generations.
        resume: A folder for the finished work of an embedder or a judge, which a second call reuses.
        **settings: The flags of `ravenry trace`, with underscores for hyphens.

    Example:
        ravenry.trace_texts(spark, "train/", ["The answer to trace"], min_words=15).to_pandas("alignments")
    """
    options = load_settings(TraceOptions, settings)
    with open_job(TRACE, options, spark, resume) as job:
        opened = open_source(job.session, corpus, options, job.run)
        models = given_texts(job.session, generations, prompts, options, job.run)
        return job.finish(output_of(job, trace_models(job, opened, models, options)), TraceResult)
