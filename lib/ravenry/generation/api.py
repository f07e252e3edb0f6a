"""Drawing prompts, generating and measuring perplexity, as functions on DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.generation.config import GenerateOptions, PerplexityOptions, PromptsOptions
from ravenry.generation.jobs.generate import generate_all, read_given_prompts
from ravenry.generation.jobs.prompts import draw_from
from ravenry.generation.pipeline.perplexity import measure_perplexity
from ravenry.io.generations import given_texts
from ravenry.io.sources import InMemory, TextSource, location_of
from ravenry.io.stored import stored_eos
from ravenry.models.failures import stop_for_failures
from ravenry.models.model import Model, open_backend
from ravenry.runtime.answers import Folder, locked_store
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import GenerateKeywords, PerplexityKeywords, PromptsKeywords


def draw_prompts(spark: SparkSession | None, held_out: TextSource, **settings: Unpack[PromptsKeywords]) -> DataFrame:
    """A row per prompt, with the human continuation as `text`.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        held_out: A DataFrame or a list with a document per row, or a location.
        **settings: The flags of `ravenry prompts`, with underscores for hyphens.

    Example:
        ravenry.draw_prompts(spark, "held-out.txt", count=100).show()
    """
    options, session = load_settings(PromptsOptions, settings), Session(spark, brief=True)
    table = draw_from(session, Run("prompts", options), held_out, options).rows
    return as_frame(session.get(), table)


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
    options, session = load_settings(GenerateOptions, settings), Session(spark, brief=True)
    if not options.eos and (location := location_of(prompts)):
        options = options.model_copy(update={"eos": stored_eos(session, location)})
    run = Run("generate", options)
    texts, backend = read_given_prompts(session, run, prompts, options), open_backend(model, "generate", options)
    with locked_store(session, resume, resumed=True) as store:
        table = generate_all(Model(backend, session, run, store), run, model, texts, options).rows
    stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    return as_frame(session.get(), table)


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
    options, session = load_settings(PerplexityOptions, settings), Session(spark, brief=True)
    run = Run("perplexity", options)
    backend, texts = open_backend(model, "score", options), given_texts(session, generations, None, options, run)
    with locked_store(session, resume, resumed=True) as store:
        table = measure_perplexity(Model(backend, session, run, store), texts, options, run).rows
    return as_frame(session.get(), table)
