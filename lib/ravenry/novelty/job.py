"""`ravenry novelty`: check the input, run the audit and write the result folder."""

from __future__ import annotations

import threading
from importlib import import_module
from typing import TYPE_CHECKING

from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.scan import WARM
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.io.generations import read_texts
from ravenry.io.passages import split_name
from ravenry.io.stored import stored_eos
from ravenry.models.model import PACKAGES
from ravenry.novelty.analysis import analyse
from ravenry.novelty.config import NoveltyConfig
from ravenry.novelty.fluency import Fluency
from ravenry.novelty.method import checked_method
from ravenry.novelty.passages import Passages
from ravenry.novelty.raven_files import read_pointwise
from ravenry.novelty.result import NoveltyResult
from ravenry.report import charts
from ravenry.report.lists import some
from ravenry.runtime.paths import local_path
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_novelty(config: NoveltyConfig, spark: SparkSession | None = None) -> NoveltyResult:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    run, options = Run("novelty", config, PACKAGES if config.perplexity else ()), config.options()
    session = Session(spark, config.spark_conf, brief=options.method != "join")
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
            _warn_of_generations_in(corpus, config, run)
        session.start([WARM])  # the JVM comes up while the driver builds the automaton
        with run.step("Tokenizing the passages"):
            passages = Passages.tokenized(texts, corpus.tokenizer)
            import_module(WARM)  # or else the driver and each worker would compile the same kernels
        threading.Thread(target=charts.load).start()
    result = analyse(session, corpus, passages, options, run, given)
    if fluency:
        fluency.add_to(result, texts or passages.as_texts(), folder.location)
    result.write_to(folder, config.raven_files)
    return result


def _warn_of_generations_in(corpus: TextCorpus, config: NoveltyConfig, run: Run) -> None:
    """A folder or a glob may take in the generations by accident."""
    locations = [split_name(item)[1] for item in config.generations]
    paths = {local_path(location) for location in locations} - set(map(local_path, config.corpus))
    if inside := [file.path for file in corpus.listing.files if file.path in paths]:
        run.warn(f"The corpus includes the generations {some(inside)}, which match themselves. Narrow --corpus.")
