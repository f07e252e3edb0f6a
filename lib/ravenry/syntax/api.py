"""Parsing and the syntax audit as functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ravenry.corpus.index.index_corpus import CorpusSource
from ravenry.indexing.api import Path
from ravenry.io.sources import locations_or_frame
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.syntax.config import ParseOptions, SyntaxOptions
from ravenry.syntax.jobs.parse import write_parses
from ravenry.syntax.pipeline.analysis import analyse
from ravenry.syntax.reading.sources import ParseSource
from ravenry.syntax.reading.table import GENERATIONS, TRAINING
from ravenry.syntax.result import ParseResult, SyntaxResult

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import ParseKeywords, SyntaxKeywords


def parse_text(
    spark: SparkSession | None, corpus: CorpusSource | None, out: Path, **settings: Unpack[ParseKeywords]
) -> ParseResult:
    """Parse a corpus, and any `generations=` with their `prompts=`.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        corpus: A DataFrame with a document per row, one or more locations, or None.
        out: The folder to write.
        **settings: The flags of `ravenry parse`, with underscores for hyphens.

    Example:
        ravenry.parse_text(spark, "train/", "out/parses", generations="answers.txt").training.show()
    """
    options = load_settings(ParseOptions, {**settings, "out": out})
    return write_parses(spark, [] if corpus is None else locations_or_frame(corpus, "corpus", Session(spark)), options)


def audit_syntax(
    spark: SparkSession | None,
    training: CorpusSource,
    generations: CorpusSource | Mapping[str, CorpusSource],
    **settings: Unpack[SyntaxKeywords],
) -> SyntaxResult:
    """Compare parsed generations with parsed training text, in one pass for all models.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        training: A location that `ravenry syntax` reads, or a table from `parse_text` in Spark, pandas, Arrow or a
            list.
        generations: The same, or a mapping from models' names to those.
        **settings: The flags of `ravenry syntax`, with underscores for hyphens.

    Example:
        ravenry.audit_syntax(spark, "out/parses", "out/parses", seed=1).summary
    """
    options, session = load_settings(SyntaxOptions, settings), Session(spark, brief=True)
    named = list(generations.items()) if isinstance(generations, Mapping) else [(None, generations)]
    if not named:
        raise InputError("There are no generations.")

    def opened(given: CorpusSource, side: str) -> ParseSource:
        return ParseSource.open(session, locations_or_frame(given, side, session), side, options)

    models = [(name, opened(given, GENERATIONS)) for name, given in named]
    return analyse(session, opened(training, TRAINING), models, options, Run("syntax", options))
