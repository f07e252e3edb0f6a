"""`ravenry perplexity`, as a job and as a function on DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ravenry.io.generations import read_texts, split_by_model, texts_at
from ravenry.io.passages import split_name
from ravenry.io.sources import InMemory
from ravenry.io.stored import stored_eos
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.novelty.workflow.config import PerplexityConfig, PerplexityOptions
from ravenry.novelty.workflow.outcome import Outcome
from ravenry.novelty.workflow.perplexity import measure_perplexity
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.resume import Folder, locked_store
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def run_perplexity(config: PerplexityConfig, spark: SparkSession | None = None) -> Outcome:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    session = Session(spark, config.spark_conf, brief=True)
    locations = [split_name(item)[1] for item in (*config.generations, *config.prompts)]
    folder = ResultFolder(session, config.out, "perplexity", config.format, locations)
    eos = config.eos or next(filter(None, (stored_eos(session, location) for location in locations)), None)
    config = config.model_copy(update={"eos": eos})
    run = Run("perplexity", config, PACKAGES)
    inputs = read_texts(session, config.generations, config.prompts, config, run)
    with run.step("Checking the model"):
        backend = open_backend(config.model, "score", config)
    with locked_store(session, folder.location) as store:
        outcome = measure_perplexity(Model(backend, session, run, store), inputs, config, run)
        outcome.write(folder)
    return outcome


def score_perplexity(
    spark: SparkSession | None,
    generations: DataFrame | InMemory,
    model: str,
    *,
    resume: Folder = None,
    **settings: Any,
) -> DataFrame:
    """Score now, and return the rows of `tables/perplexity`.

    `generations` has a `text` column, and may have `prompt`, `passage` and `model`. Scores are stored in the folder
    `resume`, if one is given. `settings` are the flags of `ravenry perplexity`, such as `window=512`.
    """
    options, session = load_settings(PerplexityOptions, settings), Session(spark, brief=True)
    run = Run("perplexity", options)
    backend, by_model = open_backend(model, "score", options), split_by_model(generations)
    texts = [one for name, rows in by_model.items() for one in texts_at(session, name, rows, None, options, run)]
    with locked_store(session, resume) as store:
        table = measure_perplexity(Model(backend, session, run, store), texts, options, run).table
    return as_frame(session.get(), table)
