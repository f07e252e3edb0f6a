"""`ravenry books score`: pool the results of `books match`, and score them together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.books.config import UNDECLARED, BooksScoreConfig, BooksScoreOptions
from ravenry.books.jobs.match import MATCH_JOB
from ravenry.books.jobs.match import print_summary as print_summary
from ravenry.books.result import BooksResult
from ravenry.books.tables import FORMAT, KEY, SCHEMAS, Tables, read_tables
from ravenry.io.passages import split_name
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import open_step

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_NEEDED = ("books", "outputs", "passages", "misattributed")


def run_books_score(config: BooksScoreConfig, spark: SparkSession | None = None) -> BooksResult:
    """Run `ravenry books score`. It needs Spark only for Delta tables and remote folders.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.BooksScoreConfig(matches=["out/match"], out="out/score")
        ravenry.run_books_score(config, spark).summary
    """
    run, session = Run("books score", config), Session(spark, config.spark_conf, brief=True)
    named = [split_name(item) for item in dict.fromkeys(config.matches)]
    folder = ResultFolder(session, config.out, run.job, config.format, [location for _, location in named])
    records = {location: open_step(session, location, MATCH_JOB, FORMAT).record for _, location in named}
    if len({record["settings"]["min_length"] for record in records.values()}) > 1:
        raise InputError("The results were matched with different values of --min-length, so they do not compare.")
    options = _options(config, {location: record["settings"] for location, record in records.items()})
    run.settings |= options.model_dump()
    session.delta |= any(record["settings"].get("format") == "delta" for record in records.values())
    parts = []
    for name, location in named:
        record = records[location]
        run.carry_warnings(record)
        run.inputs[location] = {"matched": record["started"], "settings": record["settings"], **record["inputs"]}
        parts.append(_rename_model(read_tables(session, location, _NEEDED), name, location))
    result = BooksResult(session, run, options, _pool_tables(parts))
    result.write_to(folder)
    return result


def _options(config: BooksScoreConfig, matched: Mapping[str, Mapping[str, Any]]) -> BooksScoreOptions:
    """The flags, or else the settings that the matches share. Only the threshold changes a rate, so it must be one."""
    thresholds = {location: settings["threshold"] for location, settings in matched.items()}
    if config.threshold is None and len(set(thresholds.values())) > 1:
        listed = ", ".join(f"{threshold} in {location}" for location, threshold in thresholds.items())
        raise InputError(f"The results were matched with different thresholds: {listed}. Choose one with --threshold.")
    values = {name: {settings[name] for settings in matched.values()} for name in BooksScoreOptions.model_fields}
    shared = {name: own.pop() for name, own in values.items() if len(own) == 1}
    return BooksScoreOptions(**shared | config.model_dump(include=set(values), exclude_none=True))


def _rename_model(tables: Tables, model: str | None, location: str) -> Tables:
    if model is None:
        return tables
    if len(tables["books"]["model"].unique()) > 1:
        raise InputError(f"{location} holds several models, so it cannot be named {model}.")
    return {name: table.set_column(0, "model", pa.repeat(model, len(table))) for name, table in tables.items()}


def _pool_tables(parts: Sequence[Tables]) -> Tables:
    tables = {name: pa.concat_tables(part[name] for part in parts) for name in _NEEDED}
    outputs, books = tables["outputs"].select(KEY).to_pandas(), tables["books"].to_pandas()
    if len(twice := outputs[outputs.duplicated()]):
        first = twice.iloc[0]
        raise InputError(f"Two of the results hold the outputs of {first.book_id} in {first.trial}. Leave one out.")
    declared = books[books.corpus != UNDECLARED].groupby("book_id").corpus.first()
    books.corpus = books.corpus.where(books.corpus != UNDECLARED, books.book_id.map(declared)).fillna(UNDECLARED)
    versions = books.drop_duplicates(["book_id", "sha256", "corpus"])
    if len(changed := versions.book_id[versions.book_id.duplicated()]):
        raise InputError(f"The results disagree on the text or the set of the book {changed.iloc[0]}. Match again.")
    books.blocked = books.groupby(["model", "book_id"]).blocked.transform("sum")
    distinct = books.drop_duplicates(["model", "book_id"])
    return tables | {"books": pa.Table.from_pandas(distinct, SCHEMAS["books"], preserve_index=False)}
