"""The steps as functions on DataFrames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ravenry.grammar.config import GrammarScoreOptions, MakeOptions, VocabOptions
from ravenry.grammar.jobs.make import MAKE_JOB, fill_suite, open_lexicon, suite_table
from ravenry.grammar.jobs.score import SCORE_JOB, score_all
from ravenry.grammar.jobs.vocab import VOCAB_JOB, count_entries
from ravenry.grammar.reading.pairs import check_pairs, collect_pairs, sample_pairs
from ravenry.grammar.reading.score_files import read_scores
from ravenry.grammar.result import GrammarResult
from ravenry.io.in_memory import is_spark_frame, spark_frame
from ravenry.io.sources import GivenTable
from ravenry.models.model import PACKAGES
from ravenry.runtime.answers import Folder, locked_store
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import GrammarScoreKeywords, MakeKeywords, VocabKeywords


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
    spark = Session(next((given.sparkSession for given in corpora.values() if is_spark_frame(given)), None)).get()
    frames = {name: spark_frame(given, f"corpus {name}", spark) for name, given in corpora.items()}
    return as_frame(spark, count_entries(Session(spark), frames, options, Run(VOCAB_JOB, options))[0].to_arrow())


def make_pairs(spark: SparkSession, **settings: Unpack[MakeKeywords]) -> DataFrame:
    """A suite of minimal pairs, with a row per pair.

    Args:
        spark: The session to use.
        **settings: The flags of `ravenry grammar make`, with underscores for hyphens.

    Example:
        ravenry.make_pairs(spark, pairs=100).show()
    """
    options = load_settings(MakeOptions, settings)
    run = Run(MAKE_JOB, options)
    return as_frame(spark, suite_table(fill_suite(open_lexicon(Session(spark), options, run), options, run)))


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
    run, session = Run(SCORE_JOB, options, PACKAGES), Session(frame.sparkSession)
    files = read_scores(session, options, run)
    chosen = sample_pairs(check_pairs(collect_pairs(frame, "The DataFrame", options)), options.sample, options.seed)
    with locked_store(session, resume, resumed=True) as store:
        return score_all(session, chosen, files, options, run, store)
