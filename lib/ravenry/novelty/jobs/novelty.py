"""`ravenry novelty`: check the input, run the audit and write the result folder."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.io.generations import read_texts
from ravenry.io.passages import split_name
from ravenry.io.stored import stored_eos
from ravenry.models.model import PACKAGES
from ravenry.novelty.config import NoveltyConfig
from ravenry.novelty.method.passages import Passages
from ravenry.novelty.originals import read_pointwise
from ravenry.novelty.pipeline.analysis import analyse
from ravenry.novelty.pipeline.finished_batches import forget_batches
from ravenry.novelty.pipeline.fluency import Fluency
from ravenry.novelty.pipeline.searching import checked_method
from ravenry.novelty.result import NoveltyResult
from ravenry.report import charts
from ravenry.report.numbers import MISSING, decimal, number, percent
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.config import JobConfig
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.search.methods import start_for_search

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_novelty(config: NoveltyConfig, spark: SparkSession | None = None) -> NoveltyResult:
    """Run `ravenry novelty`.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.NoveltyConfig(corpus=["train/"], generations=["answers.jsonl"], out="out/novelty")
        ravenry.run_novelty(config, spark).summary
    """
    run, options = Run("novelty", config, PACKAGES if config.perplexity else ()), config.options()
    session = Session(spark, config.spark_conf, brief=True)
    small_side = [split_name(item)[1] for item in (*config.generations, *config.prompts, *config.pointwise)]
    folder = ResultFolder(session, config.out, run.job, config.format, [*config.corpus, *small_side])
    corpus = open_corpus(session, config.corpus, config.index, options, run) if config.corpus or config.index else None
    options = checked_method(corpus, options, run)
    fluency = None
    if options.perplexity:
        tokens = [corpus.tokenizer.eos if corpus else options.eos, *(stored_eos(session, path) for path in small_side)]
        fluency = Fluency(options.perplexity, options, next(filter(None, tokens), None))
    given, texts = None, []
    if config.pointwise:
        passages, given = read_pointwise(session, config.pointwise, config.encoding_of_passages, run)
    else:
        assert corpus is not None
        texts = read_texts(session, config.generations, config.prompts, options, run)
        if isinstance(corpus, TextCorpus):
            corpus.leave_out_generations(run)
        start_for_search(session, corpus)
        with run.step("Tokenizing the passages"):
            passages = Passages.tokenized(texts, corpus.tokenizer)
        texts = texts if fluency else []  # the passages have them on disk
        threading.Thread(target=charts.load).start()
    result = analyse(session, corpus, passages, options, run, given, folder.location)
    if fluency:
        fluency.add_to(result, texts or passages.as_texts(), folder.location)
    result.write_to(folder, config.raven_files)
    forget_batches(session, folder.location)
    return result


def print_summary(result: NoveltyResult, config: JobConfig) -> None:
    summary = result.summary
    header = (
        "Model",
        "Tokens",
        "Novel\n2-grams",
        "Novel\n4-grams",
        "Novel\n8-grams",
        "Creativity\nIndex",
        "Longest\ncopy",
    )
    source = next(source for source in ("training", "both", "context") if next(iter(summary.values()))[source])
    print_table(header, [_table_row(name, model, source) for name, model in summary.items()])
    against = {"training": "the training corpus", "context": "each passage's context", "both": "corpus and context"}
    print_line(f"Figures are against {against[source]}. The report has their intervals.")
    print_report(config.out)


def _table_row(name: str, model: dict[str, Any], source: str) -> list[str]:
    novel = dict(zip(model[source]["ngrams"]["n"], model[source]["ngrams"]["novelty"], strict=True))
    spans = model["spans"]
    longest = MISSING if spans is None else number(spans["longest"]) if spans["count"] else f"<{spans['min_length']}"
    index = decimal(model[source]["creativity_index"]["value"])
    return [name, number(model["tokens"]), *(percent(novel.get(n)) for n in (2, 4, 8)), index, longest]
