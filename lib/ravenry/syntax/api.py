"""Parsing and the syntax audit as functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ravenry.corpus.index.api import CorpusSource, Path
from ravenry.io.sources import locations_or_frame
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.syntax.analysis import analyse
from ravenry.syntax.config import SyntaxOptions
from ravenry.syntax.formats.table import GENERATIONS, TRAINING
from ravenry.syntax.parsing.config import ParseOptions
from ravenry.syntax.parsing.job import ParseResult, write_parses
from ravenry.syntax.result import SyntaxResult
from ravenry.syntax.sources import Source

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import SparkSession

    Parses: TypeAlias = CorpusSource | pd.DataFrame | pa.Table | Sequence[Mapping[str, Any]]


def parse_text(spark: SparkSession | None, corpus: CorpusSource | None, out: Path, **settings: Any) -> ParseResult:
    """Parse a corpus, and any `generations=` with their `prompts=`, into the folder `out`.

    `corpus` is a DataFrame with a document per row, one or more locations, or None. `settings` are the flags of
    `ravenry parse`.
    """
    options = load_settings(ParseOptions, {**settings, "out": out})
    return write_parses(spark, [] if corpus is None else locations_or_frame(corpus, "corpus", Session(spark)), options)


def audit_syntax(
    spark: SparkSession | None, training: Parses, generations: Parses | Mapping[str, Parses], **settings: Any
) -> SyntaxResult:
    """Compare parsed generations with parsed training text, in one pass for all models.

    Each side is a location that `ravenry syntax` reads, or a table from `parse_text`: a Spark or pandas DataFrame,
    an Arrow table or a list of dicts. `generations` may also map names to those. `settings` are the command's
    flags, such as `seed=1`.
    """
    options, session = load_settings(SyntaxOptions, settings), Session(spark, brief=True)
    named = list(generations.items()) if isinstance(generations, Mapping) else [(None, generations)]
    if not named:
        raise InputError("There are no generations.")

    def opened(given: Parses, side: str) -> Source:
        return Source.open(session, locations_or_frame(given, side, session), side, options)

    models = [(name, opened(given, GENERATIONS)) for name, given in named]
    return analyse(session, opened(training, TRAINING), models, options, Run("syntax", options))
