"""Drawing prompts, generating and measuring perplexity, from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.generation import GENERATE, PERPLEXITY, PROMPTS
from ravenry.generation.config import (
    GenerateConfig,
    GenerateOptions,
    PerplexityConfig,
    PerplexityOptions,
    PromptsConfig,
    PromptsOptions,
)
from ravenry.generation.jobs.generate import generate_from
from ravenry.generation.jobs.perplexity import score_texts
from ravenry.generation.jobs.prompts import draw_from
from ravenry.io.generations import given_texts
from ravenry.io.sources import InMemory, TextSource
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import GenerateKeywords, PerplexityKeywords, PromptsKeywords


run_prompts = run_function(PROMPTS, PromptsConfig, Result, 'source="held-out.txt", count=100, out="out/prompts"')
run_generate = run_function(
    GENERATE, GenerateConfig, Result, 'model="hf:distilbert/distilgpt2", prompts="out/prompts", out="out/generate"'
)
run_perplexity = run_function(
    PERPLEXITY,
    PerplexityConfig,
    Result,
    'model="hf:distilbert/distilgpt2", generations=["out/generate"], out="out/perplexity"',
)


def draw_prompts(spark: SparkSession | None, held_out: TextSource, **settings: Unpack[PromptsKeywords]) -> DataFrame:
    """A row per prompt, with the human continuation as `text`.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        held_out: A DataFrame or a list with a document per row, or a location.
        **settings: The flags of `ravenry prompts`, with underscores for hyphens.

    Example:
        ravenry.draw_prompts(spark, "held-out.txt", count=100).show()
    """
    options = load_settings(PromptsOptions, settings)
    with open_job(PROMPTS, options, spark) as job:
        return job.frame(draw_from(job, held_out, options))


def generate_texts(
    spark: SparkSession | None,
    prompts: TextSource,
    model: str,
    *,
    resume: Folder = None,
    **settings: Unpack[GenerateKeywords],
) -> DataFrame:
    """Generate now, and return the rows of `tables/generations`.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        prompts: A DataFrame, a list or a location.
        model: `hf:NAME_OR_FOLDER` or `openai:NAME`.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry generate`, with underscores for hyphens.

    Example:
        ravenry.generate_texts(spark, ["Once upon"], "hf:distilbert/distilgpt2", top_k=[10, 40]).show()
    """
    options = load_settings(GenerateOptions, settings)
    with open_job(GENERATE, options, spark, resume) as job:
        return job.frame(generate_from(job, prompts, model, options))


def score_perplexity(
    spark: SparkSession | None,
    generations: DataFrame | InMemory,
    model: str,
    *,
    resume: Folder = None,
    **settings: Unpack[PerplexityKeywords],
) -> DataFrame:
    """Score now, and return the rows of `tables/perplexity`.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        generations: Rows with `text`, and perhaps `prompt`, `passage` and `model`.
        model: `hf:NAME_OR_FOLDER`, or `openai:NAME` on a server that can score.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry perplexity`, with underscores for hyphens.

    Example:
        ravenry.score_perplexity(spark, frame, "hf:distilbert/distilgpt2", window=512).show()
    """
    options = load_settings(PerplexityOptions, settings)
    with open_job(PERPLEXITY, options, spark, resume) as job:
        texts = given_texts(job.session, generations, None, options, job.run)
        return job.frame(score_texts(job, texts, model, options))
