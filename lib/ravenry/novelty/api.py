"""The novelty audit as a function on DataFrames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ravenry.corpus.index.index_corpus import CorpusSource, open_source
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.io.generations import given_texts
from ravenry.io.sources import TextSource
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.passages import Passages
from ravenry.novelty.pipeline.analysis import analyse
from ravenry.novelty.pipeline.fluency import Fluency
from ravenry.novelty.pipeline.searching import checked_method
from ravenry.novelty.result import NoveltyResult
from ravenry.runtime.config import load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import NoveltyKeywords


def audit_novelty(
    spark: SparkSession | None,
    corpus: CorpusSource,
    generations: TextSource | Mapping[str, TextSource],
    prompts: TextSource | Mapping[str, TextSource] | None = None,
    **settings: Unpack[NoveltyKeywords],
) -> NoveltyResult:
    """Score generated text against a corpus, in one pass for all models.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        generations: One model's texts, or a mapping from models' names to texts. A `model` column splits a table.
        prompts: For all models or, as a mapping, for each. By default, the `prompt` column of the generations.
        **settings: The flags of `ravenry novelty`, with underscores for hyphens.

    Example:
        ravenry.audit_novelty(spark, "train/", {"mine": "answers.jsonl"}, max_n=10).summary
    """
    options = load_settings(NoveltyOptions, settings)
    run, session = Run("novelty", options), Session(spark, brief=True)
    opened = open_source(session, corpus, options, run)
    options = checked_method(opened, options, run)
    fluency = Fluency(options.perplexity, options, opened.tokenizer.eos) if options.perplexity else None
    inputs = given_texts(session, generations, prompts, options, run)
    if isinstance(opened, TextCorpus):
        opened.leave_out_generations(run)
    passages = Passages.tokenized(inputs, opened.tokenizer)
    inputs = inputs if fluency else []  # the passages have them on disk
    result = analyse(session, opened, passages, options, run)
    if fluency:
        fluency.add_to(result, inputs)
    return result
