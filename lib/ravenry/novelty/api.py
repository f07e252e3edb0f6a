"""The novelty audit from Python."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.corpus.index.index_corpus import CorpusSource, open_source
from ravenry.io.generations import given_texts
from ravenry.io.sources import TextSource
from ravenry.novelty import NOVELTY
from ravenry.novelty.config import NoveltyConfig, NoveltyOptions
from ravenry.novelty.jobs import score_texts
from ravenry.novelty.pipeline.searching import checked_method
from ravenry.runtime.config import load_settings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import NoveltyKeywords


class NoveltyResult(Result):
    """The result of a novelty audit."""

    corpus: dict[str, Any]
    """The corpus's size, and its random counts if they were asked for."""

    @property
    def passages(self) -> DataFrame:
        """A row per passage, with its tokens and their scores."""
        return self.table("passages")

    @property
    def spans(self) -> DataFrame:
        """A row per copied span, with its count and sources."""
        return self.table("spans")


run_novelty = run_function(
    NOVELTY, NoveltyConfig, NoveltyResult, 'corpus=["train/"], generations=["answers.jsonl"], out="out/novelty"'
)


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
    with open_job(NOVELTY, options, spark) as job:
        opened = open_source(job.session, corpus, options, job.run)
        options = checked_method(opened, options, job.run)
        read = partial(given_texts, job.session, generations, prompts, options, job.run)
        return job.finish(score_texts(job, opened, read, options, options.eos), NoveltyResult)
