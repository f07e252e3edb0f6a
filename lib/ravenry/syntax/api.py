"""Parsing and the syntax audit as functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_command, run_function
from ravenry.corpus.index.index_corpus import CorpusSource
from ravenry.indexing.api import Path
from ravenry.io.sources import locations_or_frame
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.syntax import PARSE, SYNTAX, TRAIN
from ravenry.syntax.config import ParseConfig, ParseOptions, SyntaxConfig, SyntaxOptions, TrainConfig
from ravenry.syntax.jobs.parse import parse_corpus
from ravenry.syntax.jobs.syntax import analyse, not_computed
from ravenry.syntax.reading.sources import ParseSource
from ravenry.syntax.reading.table import GENERATIONS, TRAINING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import ParseKeywords, SyntaxKeywords


class SyntaxResult(Result):
    """The result of a syntax audit."""

    training: dict[str, Any]
    """The name and size of the training parses."""

    @property
    def not_computed(self) -> list[str]:
        """Why some measures are missing, and how to get them."""
        return not_computed(self.summary)

    @property
    def passages(self) -> DataFrame:
        """A row per model, measure and passage, with its counts."""
        return self.table("passages")

    @property
    def examples(self) -> DataFrame:
        """A row per example."""
        return self.table("examples")


class ParseResult(Result):
    """The result of parsing. A large corpus's parses will not fit `to_pandas`."""

    parsing: dict[str, Any]
    """The parser, how many distinct sentences were parsed, reused and failed, and any `estimate`."""

    @property
    def training(self) -> DataFrame:
        """A row per distinct sentence of the corpus."""
        return self.table("training")

    @property
    def generations(self) -> DataFrame:
        """A row per sentence of each model's prompts and generations."""
        return self.table("generations")


run_parse = run_function(
    PARSE, ParseConfig, ParseResult, 'corpus=["train/"], generations=["answers.txt"], out="out/parse"'
)
run_syntax = run_function(
    SYNTAX, SyntaxConfig, SyntaxResult, 'training=["out/parse"], generations=["out/parse"], out="out/syntax"'
)


def run_train_parser(config: TrainConfig) -> Result:
    """Run `ravenry train-parser`. It trains in this process, and writes `model.pt`.

    Args:
        config: The command's flags, with underscores for hyphens.

    Example:
        config = ravenry.TrainConfig(treebank="train.conllu", out="out/parser")
        ravenry.run_train_parser(config).summary
    """
    return run_command(TRAIN, config, None)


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
    with open_job(PARSE, options, spark) as job:
        source = [] if corpus is None else locations_or_frame(corpus, "corpus", job.session)
        return job.finish(parse_corpus(job, source, options), ParseResult)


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
    options = load_settings(SyntaxOptions, settings)
    named = list(generations.items()) if isinstance(generations, Mapping) else [(None, generations)]
    if not named:
        raise InputError("There are no generations.")

    with open_job(SYNTAX, options, spark) as job:

        def opened(given: CorpusSource, side: str) -> ParseSource:
            return ParseSource.open(job.session, locations_or_frame(given, side, job.session), side, options)

        models = [(name, opened(given, GENERATIONS)) for name, given in named]
        return job.finish(analyse(job, opened(training, TRAINING), models, options), SyntaxResult)
