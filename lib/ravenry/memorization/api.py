"""The memorization audit from Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.corpus.index.index_corpus import CorpusSource
from ravenry.indexing.documents import source_and_index
from ravenry.io.sources import locations_or_frame
from ravenry.memorization import MEMORIZATION
from ravenry.memorization.config import MemorizationConfig, MemorizationOptions
from ravenry.memorization.jobs import measure
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import MemorizationKeywords


class MemorizationResult(Result):
    """Its tables are `samples`, `documents` and, if there is such text, `held_out`."""

    corpus: dict[str, Any]
    """Its name and size, in the model's tokens."""


run_memorization = run_function(
    MEMORIZATION,
    MemorizationConfig,
    MemorizationResult,
    'corpus=["train/"], model=["hf:my-model"], out="out/memorization"',
)


def measure_memorization(
    spark: SparkSession | None,
    corpus: CorpusSource,
    model: str | Sequence[str],
    *,
    held_out: CorpusSource | None = None,
    resume: Folder = None,
    **settings: Unpack[MemorizationKeywords],
) -> MemorizationResult:
    """Find which parts of a corpus each model continues word for word.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        model: One or more, each as `hf:NAME_OR_FOLDER` or `openai:NAME`, which `NAME=` may precede.
        held_out: Text like the corpus that the models never saw, to test the membership scores.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry memorization`, with underscores for hyphens.

    Example:
        ravenry.measure_memorization(spark, "train/", "hf:my-model", by="source").to_pandas("documents")
    """
    options = load_settings(MemorizationOptions, {**settings, "model": model})
    with open_job(MEMORIZATION, options, spark, resume) as job:
        source, index = source_and_index(job.session, corpus)
        unseen = None if held_out is None else locations_or_frame(held_out, "held-out text", job.session)
        return job.finish(measure(job, source, index, unseen, options), MemorizationResult)
