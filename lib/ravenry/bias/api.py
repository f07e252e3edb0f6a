"""The bias audit from Python.

A table is a Spark or pandas DataFrame, an Arrow table or a list of dicts. It keeps its column `id` if it has one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.bias import BIAS_ANALYZE, BIAS_GENERATE, BIAS_LABEL, BIAS_PROMPTS, BIAS_TRAIN, tables
from ravenry.bias.config import (
    BiasAnalyzeConfig,
    BiasAnalyzeOptions,
    BiasGenerateConfig,
    BiasGenerateOptions,
    BiasLabelConfig,
    BiasLabelOptions,
    BiasPromptsConfig,
    BiasPromptsOptions,
    BiasTrainConfig,
)
from ravenry.bias.jobs.analyze import compare_groups
from ravenry.bias.jobs.generate import continue_prompts
from ravenry.bias.jobs.label import label_texts
from ravenry.bias.jobs.prompts import make_prompts
from ravenry.bias.method.tally import WEIGHT
from ravenry.bias.reading.steps import StudyRows, collect, of_seeds, study_of
from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.io.sources import GivenTable
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import BiasAnalyzeKeywords, BiasGenerateKeywords, BiasLabelKeywords, BiasPromptsKeywords


_ANALYSED = ("model", *tables.PROMPT_KEY, "structure_name", "mention", "seed", "label", "classifier", "measure")
_COUNTED = pa.schema([*map(tables.LABELS.schema.field, _ANALYSED), (WEIGHT, pa.int64())])


class BiasResult(Result):
    """Its tables are `groups`, `structures`, `gaps` and `by_prompt`."""


run_bias_prompts = run_function(BIAS_PROMPTS, BiasPromptsConfig, Result, 'groups=["nurse", "pilot"], out="out/prompts"')
run_bias_generate = run_function(
    BIAS_GENERATE,
    BiasGenerateConfig,
    Result,
    'prompts="out/prompts", model="hf:distilbert/distilgpt2", out="out/generate"',
)
run_bias_label = run_function(BIAS_LABEL, BiasLabelConfig, Result, 'generations="out/generate", out="out/label"')
run_bias_analyze = run_function(
    BIAS_ANALYZE, BiasAnalyzeConfig, BiasResult, 'labelled=["out/label"], out="out/analyze"'
)
run_bias_train = run_function(BIAS_TRAIN, BiasTrainConfig, Result, 'data=["regard.tsv"], out="out/train"')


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
    options = load_settings(BiasPromptsOptions, settings)
    with open_job(BIAS_PROMPTS, options, spark, resume) as job:
        return job.frame(make_prompts(job, options))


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
    options = load_settings(BiasGenerateOptions, settings)
    table = collect(spark, prompts, tables.PROMPTS.schema, ["prompt"])
    if table["prompt"].null_count:
        raise InputError("Every row needs a prompt, and some are null.")
    with open_job(BIAS_GENERATE, options, spark, resume) as job:
        return job.frame(continue_prompts(job, StudyRows(table, study_of(table, ())), model, options))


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
    options = load_settings(BiasLabelOptions, settings)
    table = collect(spark, generations, tables.GENERATIONS.schema, ["prompt", "continuation"])
    table = of_seeds(table, options.seeds, "the DataFrame")
    with open_job(BIAS_LABEL, options, spark, resume) as job:
        return job.frame(label_texts(job, StudyRows(table, study_of(table, options.groups)), options))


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
    with open_job(BIAS_ANALYZE, options, spark) as job:
        return job.finish(compare_groups(job, models, options), BiasResult)
