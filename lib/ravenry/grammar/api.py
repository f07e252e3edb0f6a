"""The grammar audit from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.grammar import MAKE, SCORE, VOCAB, WORDS
from ravenry.grammar.config import (
    GrammarMakeConfig,
    GrammarScoreConfig,
    GrammarScoreOptions,
    GrammarVocabConfig,
    GrammarWordsConfig,
    MakeOptions,
    VocabOptions,
)
from ravenry.grammar.jobs.make import make
from ravenry.grammar.jobs.score import score_all
from ravenry.grammar.jobs.vocab import count_entries
from ravenry.grammar.jobs.words import choose_words
from ravenry.grammar.pipeline.review import Ask
from ravenry.grammar.reading.pairs import check_pairs, collect_pairs, sample_pairs
from ravenry.grammar.reading.score_files import read_scores
from ravenry.io.in_memory import is_spark_frame, spark_frame
from ravenry.io.sources import GivenTable
from ravenry.runtime.answers import Folder
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import as_frame

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import GrammarScoreKeywords, MakeKeywords, VocabKeywords


class GrammarResult(Result):
    """Its tables are `pairs`, `sentences` and `accuracy`."""

    baseline: dict[str, Any] | None
    """A model's figures for the frequency baseline, if there was a vocabulary."""


run_grammar_vocab = run_function(
    VOCAB, GrammarVocabConfig, Result, 'corpus=["train/"], tokenizer="hf:distilbert/distilgpt2", out="out/vocab"'
)
run_grammar_make = run_function(MAKE, GrammarMakeConfig, Result, 'pairs=100, out="out/make"')
run_grammar_score = run_function(
    SCORE, GrammarScoreConfig, GrammarResult, 'pairs=["out/make"], model=["hf:distilbert/distilgpt2"], out="out/score"'
)


def run_grammar_words(config: GrammarWordsConfig, spark: SparkSession | None = None, ask: Ask = input) -> Result:
    """Run `ravenry grammar words`. Local Parquet needs no Spark.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.
        ask: Puts a review's question to a person, and returns the answer.

    Example:
        config = ravenry.GrammarWordsConfig(vocab="out/vocab", out="out/words")
        ravenry.run_grammar_words(config, spark).summary
    """
    with open_job(WORDS, config, spark) as job:
        return job.finish(choose_words(job, config, ask))


def count_vocabulary(corpora: Mapping[str, GivenTable], tokenizer: str, **settings: Unpack[VocabKeywords]) -> DataFrame:
    """How often, and as what part of speech, each of a tokenizer's words occurs.

    Args:
        corpora: By name, a table with a document per row.
        tokenizer: `hf:NAME_OR_FOLDER`.
        **settings: The flags of `ravenry grammar vocab`, with underscores for hyphens.

    Example:
        ravenry.count_vocabulary({"wiki": frame}, "hf:distilbert/distilgpt2").show()
    """
    options = load_settings(VocabOptions, {"tokenizer": tokenizer, **settings})
    if not isinstance(corpora, Mapping) or not corpora:
        raise InputError("Give at least one corpus, as {name: DataFrame}.")
    spark = next((given.sparkSession for given in corpora.values() if is_spark_frame(given)), None)
    with open_job(VOCAB, options, spark) as job:
        frames = {name: spark_frame(given, f"corpus {name}", job.spark()) for name, given in corpora.items()}
        vocabulary, _ = count_entries(job.session, frames, options, job.run)
        return as_frame(job.spark(), vocabulary.to_arrow())


def make_pairs(spark: SparkSession, **settings: Unpack[MakeKeywords]) -> DataFrame:
    """A suite of minimal pairs, with a row per pair.

    Args:
        spark: The session to use.
        **settings: The flags of `ravenry grammar make`, with underscores for hyphens.

    Example:
        ravenry.make_pairs(spark, pairs=100).show()
    """
    options = load_settings(MakeOptions, settings)
    with open_job(MAKE, options, spark) as job:
        return job.frame(make(job, options))


def score_pairs(
    pairs: GivenTable,
    model: str | Sequence[str] = (),
    *,
    resume: Folder = None,
    **settings: Unpack[GrammarScoreKeywords],
) -> GrammarResult:
    """Measure how often models prefer the grammatical sentence of each pair.

    Args:
        pairs: Rows with `sentence_good` and `sentence_bad`, and perhaps `id` and the columns of `make_pairs`.
        model: One or more of `[NAME=]hf:NAME_OR_FOLDER`.
        resume: A folder in which finished work is kept, so that a second call computes only what is missing.
        **settings: The flags of `ravenry grammar score`, with underscores for hyphens.

    Example:
        ravenry.score_pairs(frame, "hf:distilbert/distilgpt2", ties="half").summary
    """
    options = load_settings(GrammarScoreOptions, {"model": model, **settings})
    frame = spark_frame(pairs, "pairs")
    with open_job(SCORE, options, frame.sparkSession, resume) as job:
        files = read_scores(job.session, options, job.run)
        chosen = sample_pairs(check_pairs(collect_pairs(frame, "The DataFrame", options)), options.sample, options.seed)
        return job.finish(score_all(job, chosen, files, options), GrammarResult)
