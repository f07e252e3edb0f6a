"""`ravenry trace`: read the texts, trace them, and show or write what was found."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.io.generations import Texts, read_texts
from ravenry.io.passages import Rows, split_name
from ravenry.io.whole_files import text_of
from ravenry.report.terminal import print_line, print_report
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.sample import FOLDER
from ravenry.trace.config import TraceConfig
from ravenry.trace.pipeline.analysis import analyse
from ravenry.trace.report.terminal import print_json_lines, print_one_text, print_totals
from ravenry.trace.result import TraceResult

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_trace(config: TraceConfig, spark: SparkSession | None = None) -> TraceResult:
    """Run `ravenry trace`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.TraceConfig(corpus=["train/"], generations=["answers.jsonl"], out="out/trace")
        ravenry.run_trace(config, spark).summary
    """
    run, session = Run("trace", config), Session(spark, config.spark_conf, brief=True)
    small_side = [split_name(item)[1] for item in (*config.generations, *config.prompts)]
    inputs = [*config.corpus, *small_side, *filter(None, [config.index])]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs) if config.out else None
    corpus = open_corpus(session, config.corpus, config.index, config, run)
    if config.text is None:
        models = read_texts(session, config.generations, config.prompts, config, run)
    else:
        models = [_read_one_text(config.text, config, run)]
    if isinstance(corpus, TextCorpus):
        corpus.leave_out_generations(run)
    result = analyse(session, corpus, models, config, run)
    if folder:
        result.write_to(folder)
    return result


def _read_one_text(given: str, config: TraceConfig, run: Run) -> Texts:
    location, text = "the argument", given
    if given == "-":
        location = "standard input"
        text = text_of(location, sys.stdin.buffer.read(), config.encoding_of_passages)
    if not text.strip():
        raise InputError(f"There is nothing to trace: {location} is empty.")
    run.inputs["generations"] = {"text": {"location": location, **Rows([text]).fingerprint()}}
    return Texts("text", location, [""], [text], [None])


def print_summary(result: TraceResult, config: TraceConfig) -> None:
    if config.json_lines:
        print_json_lines(result)
        return
    if config.text is None:
        print_totals(result)
    else:
        print_one_text(result)
    if config.out:
        print_report(config.out)
    elif config.text is None:
        print_line("Add --out DIR for the report, which shows every copy beside its source.")


def warm_up(folder: str) -> None:
    corpus = FOLDER / "corpus.jsonl"
    run_trace(TraceConfig(corpus=[str(corpus)], text=corpus.read_text("utf-8")[:1000], out=folder))
