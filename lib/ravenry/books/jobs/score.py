"""`ravenry books score`: pool the results of `books match`, and score them together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from ravenry.books import MATCH
from ravenry.books.config import UNDECLARED, BooksScoreConfig, BooksScoreOptions
from ravenry.books.doubts import doubt_scores
from ravenry.books.method.scores import SET_NAMES, summarise
from ravenry.books.report import render
from ravenry.books.tables import BOOKS, FORMAT, KEY, MATCHED, VERSION, Tables
from ravenry.contract.result import Output, open_step
from ravenry.contract.runner import Job
from ravenry.io.passages import split_name
from ravenry.report.numbers import decimal, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError

_NEEDED = ("books", "outputs", "passages", "misattributed")


def score(job: Job, config: BooksScoreConfig) -> Output:
    session, run = job.session, job.run
    named = [split_name(item) for item in dict.fromkeys(config.matches)]
    records = {location: open_step(session, location, MATCH.name, FORMAT).record for _, location in named}
    if len({record["settings"]["min_length"] for record in records.values()}) > 1:
        raise InputError("The results were matched with different values of --min-length, so they do not compare.")
    options = _options(config, {location: record["settings"] for location, record in records.items()})
    run.settings |= options.model_dump()
    parts = []
    for name, location in named:
        record = records[location]
        run.carry_warnings(record)
        run.inputs[location] = {"matched": record["started"], "settings": record["settings"], **record["inputs"]}
        stored = {table: MATCHED[table].stored(session, location).arrow() for table in _NEEDED}
        parts.append(_rename_model(stored, name, location))
    return scored(job, _pool_tables(parts), options)


def scored(job: Job, tables: Tables, options: BooksScoreOptions) -> Output:
    with job.run.step("Scoring"):
        summary = summarise(tables, options)
    job.run.warn_of(doubt_scores(summary))
    declared = {MATCHED[name]: rows for name, rows in tables.items()}
    page = partial(render, tables, summary, options, job.run)
    return Output(summary, declared, page, partial(_print_summary, summary), VERSION)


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
    return tables | {"books": pa.Table.from_pandas(distinct, BOOKS.schema, preserve_index=False)}


def _print_summary(summary: dict[str, Any]) -> None:
    rows = [
        [
            name,
            label,
            number(own["books"]),
            number(own["trials"]),
            *(decimal(own[rate], 1) for rate in ("srr_corrected", "srr")),
        ]
        for name, model in summary.items()
        for corpus, label in SET_NAMES.items()
        if (own := model["sets"][corpus])
    ]
    print_table(("Model", "Set", "Books", "Trials", "SRR", "SRR as\npublished"), rows)
    for name, model in summary.items():
        if (model["cdr_corrected"], model["cdr"]) != (None, None):
            print_line(f"CDR of {name}: {decimal(model['cdr_corrected'], 3)}; as published: {decimal(model['cdr'], 3)}")
