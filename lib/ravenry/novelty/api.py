"""The novelty audit as a function on DataFrames."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Union

from ravenry.corpus.index.api import CorpusSource, Path, open_source
from ravenry.corpus.reading.columns import Wanted
from ravenry.corpus.reading.passages import Rows, collect_rows, file_stem, read_rows
from ravenry.novelty.analysis import analyse
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.inputs import paired, wanted_generations, wanted_prompts
from ravenry.novelty.method import checked_method
from ravenry.novelty.passages import Passages
from ravenry.novelty.result import NoveltyResult
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

TextSource = Union["DataFrame", Path, Sequence[str]]
"""A DataFrame, the location of a file or table, or the texts themselves in a list."""


def audit_novelty(
    spark: SparkSession | None,
    corpus: CorpusSource,
    generations: TextSource | Mapping[str, TextSource],
    prompts: TextSource | Mapping[str, TextSource] | None = None,
    **settings: Any,
) -> NoveltyResult:
    """Score generated text against a corpus, in one pass for all models.

    `corpus` is a DataFrame with a document per row, one or more locations, or the folder of an index.
    `generations` is one model's text or a mapping from model names to texts; a DataFrame with a `model` column is
    split by it. `prompts` is for all models or, as a mapping, for each; without it, a `prompt` column of the
    generations is used. `settings` are the flags of `ravenry novelty`, such as `eos="<eos>"` or `max_n=10`.
    """
    options = load_settings(NoveltyOptions, settings)
    run, session = Run("novelty", options), Session(spark, brief=True)
    opened = open_source(session, corpus, options, run)
    options = checked_method(opened, options, run)

    def read(texts: TextSource, what: str, wanted: Wanted) -> tuple[str, Rows]:
        if isinstance(texts, str | os.PathLike):
            return os.fspath(texts), read_rows(session, os.fspath(texts), what, wanted, options.passage_format)
        if not isinstance(texts, Sequence):
            return what, collect_rows(_frame(texts, what), what, wanted)
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"Every item of {what} must be a string.")
        return what, Rows(list(texts))

    models = dict(generations) if isinstance(generations, Mapping) else _by_model(generations)
    if not models:
        raise InputError("There are no generations.")
    if isinstance(prompts, Mapping) and (unknown := set(prompts) - set(models)):
        raise InputError(
            f"There are prompts for {min(unknown)!r}, which is no model. The models are: {', '.join(models)}."
        )
    inputs = []
    for name, texts in models.items():
        own = prompts.get(name) if isinstance(prompts, Mapping) else prompts
        given = None if own is None else read(own, "prompts", wanted_prompts(options))
        inputs.append(paired(name, *read(texts, name, wanted_generations(options)), given, options, run))
    return analyse(session, opened, Passages.tokenized(inputs, opened.tokenizer), options, run)


def _frame(value: Any, what: str) -> DataFrame:
    if not hasattr(value, "sparkSession"):
        raise InputError(f"Expected a Spark DataFrame, a path or a list for {what}, and got {type(value).__name__}.")
    return value


def _by_model(generations: TextSource) -> dict[str, TextSource]:
    if isinstance(generations, str | os.PathLike):
        return {file_stem(os.fspath(generations)): generations}
    if isinstance(generations, Sequence) or "model" not in _frame(generations, "generations").columns:
        return {"generations": generations}
    names = [row[0] for row in generations.select("model").distinct().collect()]
    return {
        str(name): generations.where(generations["model"].eqNullSafe(name)).drop("model")
        for name in sorted(names, key=str)
    }
