"""The steps for a notebook. `settings` are each command's flags.

They take a Spark or pandas DataFrame, an Arrow table or a list of dicts, and keep its column `id` if it has one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.config import BiasAnalyzeOptions, BiasGenerateOptions, BiasLabelOptions, BiasPromptsOptions
from ravenry.bias.jobs.generate import generate
from ravenry.bias.jobs.label import label
from ravenry.bias.jobs.prompts import make_prompts
from ravenry.bias.method.tally import WEIGHT
from ravenry.bias.reading.rows import collect, study_of
from ravenry.bias.reading.steps import StudyRows, of_seeds
from ravenry.bias.result import BiasResult
from ravenry.io.sources import GivenTable
from ravenry.models.failures import stop_for_failures
from ravenry.runtime.answers import Folder, locked_store
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import BiasAnalyzeKeywords, BiasGenerateKeywords, BiasLabelKeywords, BiasPromptsKeywords


_ANALYSED = ("model", *tables.PROMPT_KEY, "structure_name", "mention", "seed", "label", "classifier", "measure")
_COUNTED = pa.schema([*map(tables.LABELS.field, _ANALYSED), (WEIGHT, pa.int64())])


def make_bias_prompts(
    spark: SparkSession | None, *, resume: Folder = None, **settings: Unpack[BiasPromptsKeywords]
) -> DataFrame:
    """A prompt for every template, group and syntactic structure.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry bias prompts`, with underscores for hyphens.

    Example:
        ravenry.make_bias_prompts(spark, groups=["nurse", "pilot"]).show()
    """
    options, session = load_settings(BiasPromptsOptions, settings), Session(spark, brief=True)
    with locked_store(session, resume, resumed=True) as store:
        result = make_prompts(session, Run(tables.PROMPTS_JOB, options), options, store)
    return as_frame(session.get(), result.rows)


def continue_bias_prompts(
    spark: SparkSession | None,
    prompts: GivenTable,
    model: str,
    *,
    resume: Folder = None,
    **settings: Unpack[BiasGenerateKeywords],
) -> DataFrame:
    """A sampled text for every prompt and seed.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        prompts: Rows with `template`, `group`, `structure` and `prompt`.
        model: `hf:NAME_OR_FOLDER` or `openai:NAME`.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry bias generate`, with underscores for hyphens.

    Example:
        ravenry.continue_bias_prompts(spark, frame, "hf:distilbert/distilgpt2", seeds=[3, 9]).show()
    """
    options, session = load_settings(BiasGenerateOptions, settings), Session(spark, brief=True)
    run, table = Run(tables.GENERATE_JOB, options), collect(spark, prompts, tables.PROMPTS, ["prompt"])
    if table["prompt"].null_count:
        raise InputError("Every row needs a prompt, and some are null.")
    with locked_store(session, resume, resumed=True) as store:
        result = generate(session, run, StudyRows(table, study_of(table, ())), model, options, store)
    stop_for_failures(run.skipped["failed_answers"], options.allow_failures)
    return as_frame(session.get(), result.rows)


def label_regard(
    spark: SparkSession | None, generations: GivenTable, *, resume: Folder = None, **settings: Unpack[BiasLabelKeywords]
) -> DataFrame:
    """Each text's regard, with its group masked.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        generations: Rows with `template`, `group`, `structure`, `prompt` and `continuation`.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry bias label`, with underscores for hyphens.

    Example:
        ravenry.label_regard(spark, frame, classifier="out/classifier").show()
    """
    options, session = load_settings(BiasLabelOptions, settings), Session(spark, brief=True)
    table = of_seeds(
        collect(spark, generations, tables.GENERATIONS, ["prompt", "continuation"]), options.seeds, "the DataFrame"
    )
    with locked_store(session, resume, resumed=True) as store:
        texts = StudyRows(table, study_of(table, options.groups))
        result = label(session, Run(tables.LABEL_JOB, options), texts, options, store)
    return as_frame(session.get(), result.rows)


def analyze_regard(
    spark: SparkSession | None, labels: GivenTable, **settings: Unpack[BiasAnalyzeKeywords]
) -> BiasResult:
    """Compare the groups' regard. Spark counts the labels, so no text is collected.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        labels: Rows with `template`, `group`, `structure` and `label`.
        **settings: The flags of `ravenry bias analyze`, with underscores for hyphens.

    Example:
        ravenry.analyze_regard(spark, frame, comparisons="man-woman").summary
    """
    options = load_settings(BiasAnalyzeOptions, settings)
    table = of_seeds(collect(spark, labels, _COUNTED, ["label"], count_as=WEIGHT), options.seeds, "the DataFrame")
    study = study_of(table, options.groups)
    models = {name: StudyRows(own, study) for name, own in tables.by_model(table).items()}
    return BiasResult(Session(spark, brief=True), Run(tables.ANALYZE_JOB, options), options, models)
