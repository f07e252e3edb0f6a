"""`ravenry memorization`: draw windows of the corpus, and test whether each model continues them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.memorization.config import MemorizationConfig
from ravenry.memorization.pipeline.analysis import analyse
from ravenry.memorization.pipeline.documents import open_held_out, open_indexed, open_text
from ravenry.memorization.pipeline.subjects import open_subjects
from ravenry.memorization.report import curves_of, membership_verdict
from ravenry.memorization.result import MemorizationResult
from ravenry.models.model import PACKAGES
from ravenry.report.numbers import counted, number, percent
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_memorization(config: MemorizationConfig, spark: SparkSession | None = None) -> MemorizationResult:
    """Run `ravenry memorization`. Windows that a model has read in an earlier run are not read again.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.MemorizationConfig(corpus=["train/"], model=["hf:my-model"], out="out/memorization")
        ravenry.run_memorization(config, spark).summary
    """
    run, session = Run("memorization", config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    inputs = [*config.corpus, *config.held_out, *filter(None, [config.index])]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs)
    if config.as_of is not None and not config.index:
        raise InputError("--as-of picks a version of an index, so it needs --index.")
    with run.step("Checking the models"):
        subjects = open_subjects(config)
    tokenizer, template = subjects.tokenizer, subjects.chat_template
    held_out = open_held_out(session, config.held_out, tokenizer, config, run, template) if config.held_out else None
    if config.index:
        corpus = open_indexed(session, config.index, tokenizer, config, run, template)
    else:
        corpus = open_text(session, config.corpus, tokenizer, config, run, template)
    with locked_store(session, folder.location) as store:
        result = analyse(session, corpus, held_out, subjects, config, run, store)
        result.write_to(folder)
    return result


def print_summary(result: MemorizationResult, config: MemorizationConfig) -> None:
    curves = curves_of(result.summary)
    rows = [
        [band, number(own["items"]), *(percent(curve[band]["value"]) for curve in curves.values())]
        for band, own in next(iter(curves.values())).items()
    ]
    print_table(("Copies", "Windows", *curves), rows)
    for model, figures in result.summary.items():
        share = figures["extractable"]
        interval, windows = " to ".join(map(percent, share["interval"])), counted(share["items"], "window")
        print_line(f"{model}: {percent(share['value'])} of the corpus is extractable ({interval}, from {windows}).")
        if short := figures["extractable_in_short_documents"]:
            print_line(
                f"In documents shorter than a window, it is {percent(short['value'])}, from {number(short['items'])}."
            )
        if figures["untested_share"]:
            print_line(
                f"Not tested, in documents too short for that: {percent(figures['untested_share'])} of the corpus."
            )
        if figures["membership"]:
            print_line(membership_verdict(figures["membership"]))
    print_report(config.out)
