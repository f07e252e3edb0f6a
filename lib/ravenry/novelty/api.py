"""The novelty audit as a function on DataFrames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ravenry.corpus.index.api import CorpusSource, open_source
from ravenry.io.generations import default_name, prompts_at, split_by_model, texts_at
from ravenry.io.passages import Rows
from ravenry.io.sources import Source, location_of
from ravenry.novelty.analysis import analyse
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.fluency import Fluency
from ravenry.novelty.method import checked_method
from ravenry.novelty.passages import Passages
from ravenry.novelty.result import NoveltyResult
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def audit_novelty(
    spark: SparkSession | None,
    corpus: CorpusSource,
    generations: Source | Mapping[str, Source],
    prompts: Source | Mapping[str, Source] | None = None,
    **settings: Any,
) -> NoveltyResult:
    """Score generated text against a corpus, in one pass for all models.

    `corpus` is a DataFrame with a document per row, one or more locations, or the folder of an index. A pandas frame,
    or a list of strings or dicts, may stand for any DataFrame.
    `generations` is one model's text or a mapping from model names to texts; a DataFrame with a `model` column is
    split by it. `prompts` is for all models or, as a mapping, for each; without it, a `prompt` column of the
    generations is used. `settings` are the flags of `ravenry novelty`, such as `eos="<eos>"` or `max_n=10`.
    """
    options = load_settings(NoveltyOptions, settings)
    run, session = Run("novelty", options), Session(spark, brief=True)
    opened = open_source(session, corpus, options, run)
    options = checked_method(opened, options, run)
    fluency = Fluency(options.perplexity, options, opened.tokenizer.eos) if options.perplexity else None
    models = dict(generations) if isinstance(generations, Mapping) else _by_model(session, generations)
    if not models:
        raise InputError("There are no generations.")
    if isinstance(prompts, Mapping) and (unknown := set(prompts) - set(models)):
        raise InputError(f"There are prompts for {min(unknown)!r}, but the models are: {', '.join(models)}.")
    inputs = []
    for name, texts in models.items():
        given = _prompts(session, prompts.get(name) if isinstance(prompts, Mapping) else prompts, options)
        inputs += texts_at(session, name, texts, given, options, run)
    result = analyse(session, opened, Passages.tokenized(inputs, opened.tokenizer), options, run)
    if fluency:
        fluency.add_to(result, inputs)
    return result


def _prompts(session: Session, source: Source | None, options: NoveltyOptions) -> tuple[str, Rows] | None:
    return None if source is None else (location_of(source) or "prompts", prompts_at(session, source, options))


def _by_model(session: Session, generations: Source) -> dict[str, Source]:
    if (location := location_of(generations)) is not None:
        return {default_name(session, location): location}
    return split_by_model(generations)
