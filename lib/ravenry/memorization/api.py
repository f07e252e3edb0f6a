"""The memorization audit as a function on DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ravenry.corpus.index.index_corpus import CorpusSource, is_index
from ravenry.io.sources import locations_or_frame
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.pipeline.analysis import analyse
from ravenry.memorization.pipeline.documents import open_held_out, open_indexed, open_text
from ravenry.memorization.pipeline.subjects import open_subjects
from ravenry.memorization.result import MemorizationResult
from ravenry.models.model import PACKAGES
from ravenry.runtime.answers import Folder, locked_store
from ravenry.runtime.config import load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import MemorizationKeywords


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
    run, session = Run("memorization", options, PACKAGES), Session(spark, brief=True)
    subjects = open_subjects(options)
    source = locations_or_frame(corpus, "corpus", session)
    tokenizer, template = subjects.tokenizer, subjects.chat_template
    if isinstance(source, list) and len(source) == 1 and is_index(session, source[0]):
        documents = open_indexed(session, source[0], tokenizer, options, run, template)
    else:
        documents = open_text(session, source, tokenizer, options, run, template)
    unseen = None
    if held_out is not None:
        unseen_source = locations_or_frame(held_out, "held-out text", session)
        unseen = open_held_out(session, unseen_source, tokenizer, options, run, template)
    with locked_store(session, resume, resumed=True) as store:
        return analyse(session, documents, unseen, subjects, options, run, store)
