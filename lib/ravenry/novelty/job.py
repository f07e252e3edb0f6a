"""`ravenry novelty`: check the input, run the audit and write the result folder."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.novelty.analysis import analyse
from ravenry.novelty.config import NoveltyConfig
from ravenry.novelty.inputs import read_texts, split_name
from ravenry.novelty.passages import Passages
from ravenry.novelty.raven_files import read_pointwise
from ravenry.novelty.result import NoveltyResult
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_novelty(config: NoveltyConfig, spark: SparkSession | None = None) -> NoveltyResult:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    run, options = Run("novelty", config), config.options()
    session = Session(spark, config.spark_conf, brief=True)
    small_side = [split_name(item)[1] for item in (*config.generations, *config.prompts, *config.pointwise)]
    folder = ResultFolder(session, config.out, run.job, config.format, [*config.corpus, *small_side])
    tokenizer = Tokenizer.load(options)
    corpus = TextCorpus.open(session, config.corpus, options, tokenizer, run) if config.corpus else None
    given = None
    if config.pointwise:
        passages, given = read_pointwise(session, config.pointwise, run)
    else:
        texts = read_texts(session, config.generations, config.prompts, options, run)
        session.start(["ravenry.corpus.warm"])  # the JVM comes up while the driver builds the automaton
        passages = Passages.tokenized(texts, tokenizer)
    result = analyse(session, corpus, passages, options, run, given)
    result.write_to(folder, config.raven_files)
    return result
