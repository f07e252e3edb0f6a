"""The steps for a notebook. `settings` are each command's flags.

They take a Spark or pandas DataFrame, an Arrow table or a list of dicts, and keep its column `id` if it has one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.config import AnalyzeOptions, GenerateOptions, LabelOptions, PromptsOptions
from ravenry.bias.generate_job import generate
from ravenry.bias.label_job import label
from ravenry.bias.prompts_job import make_prompts
from ravenry.bias.reading.frames import collect, study_of
from ravenry.bias.reading.steps import Rows, of_seeds
from ravenry.bias.result import BiasResult
from ravenry.bias.tally import WEIGHT
from ravenry.models.failures import stop_for_failures
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.resume import Folder, locked_store
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

    GivenRows: TypeAlias = DataFrame | pd.DataFrame | pa.Table | Sequence[Mapping[str, Any]]

_ANALYSED = ("model", *tables.PROMPT_KEY, "structure_name", "mention", "seed", "label", "classifier", "measure")
_COUNTED = pa.schema([*map(tables.LABELS.field, _ANALYSED), (WEIGHT, pa.int64())])


def make_bias_prompts(spark: SparkSession | None, *, resume: Folder = None, **settings: Any) -> DataFrame:
    """The rows of `tables/prompts`. A model's answers are stored in the folder `resume`, and found there next time."""
    options, session = load_settings(PromptsOptions, settings), Session(spark, brief=True)
    with locked_store(session, resume) as store:
        outcome = make_prompts(session, Run(tables.PROMPTS_JOB, options), options, store)
    return as_frame(session.get(), outcome.table)


def continue_bias_prompts(
    spark: SparkSession | None, prompts: GivenRows, model: str, *, resume: Folder = None, **settings: Any
) -> DataFrame:
    """The rows of `tables/generations`, from the columns `template`, `group`, `structure` and `prompt`."""
    options, session = load_settings(GenerateOptions, settings), Session(spark, brief=True)
    run, table = Run(tables.GENERATE_JOB, options), collect(spark, prompts, tables.PROMPTS, ["prompt"])
    if table["prompt"].null_count:
        raise InputError("Every row needs a prompt, and some are null.")
    with locked_store(session, resume) as store:
        outcome = generate(session, run, Rows(table, study_of(table, ())), model, options, store)
    stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    return as_frame(session.get(), outcome.table)


def label_regard(
    spark: SparkSession | None, generations: GivenRows, *, resume: Folder = None, **settings: Any
) -> DataFrame:
    """The rows of `tables/labels`, from the columns `template`, `group`, `structure`, `prompt` and `continuation`."""
    options, session = load_settings(LabelOptions, settings), Session(spark, brief=True)
    table = of_seeds(
        collect(spark, generations, tables.GENERATIONS, ["prompt", "continuation"]), options.seeds, "the DataFrame"
    )
    with locked_store(session, resume) as store:
        texts = Rows(table, study_of(table, options.groups))
        outcome = label(session, Run(tables.LABEL_JOB, options), texts, options, store)
    return as_frame(session.get(), outcome.table)


def analyze_regard(spark: SparkSession | None, labels: GivenRows, **settings: Any) -> BiasResult:
    """Analyse the columns `template`, `group`, `structure` and `label`. Spark counts them, so no text is collected."""
    options = load_settings(AnalyzeOptions, settings)
    table = of_seeds(collect(spark, labels, _COUNTED, ["label"], count_as=WEIGHT), options.seeds, "the DataFrame")
    study = study_of(table, options.groups)
    models = {name: Rows(own, study) for name, own in tables.by_model(table).items()}
    return BiasResult(Session(spark, brief=True), Run(tables.ANALYZE_JOB, options), options, models)
