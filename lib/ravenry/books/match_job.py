"""`ravenry books match`, as a job and as a function on DataFrames."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pyarrow.compute as pc

from ravenry.books.config import MatchConfig, MatchOptions
from ravenry.books.doubts import doubt_matches
from ravenry.books.matching import WARM, match_all
from ravenry.books.prompts import read_templates
from ravenry.books.reading.frames import collect_records
from ravenry.books.reading.outputs import Output, Record, read_outputs, settled
from ravenry.books.reading.shelf import Book, read_books, split_corpus
from ravenry.books.reading.skipping import skip_listed
from ravenry.books.result import BooksResult
from ravenry.books.tables import Tables
from ravenry.io.in_memory import spark_frame
from ravenry.io.passages import split_name
from ravenry.report.lists import some
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

MATCH_JOB = "books match"
_PACKAGES = ("rapidfuzz", "text-unidecode")
Path = str | os.PathLike[str]


def run_books_match(config: MatchConfig, spark: SparkSession | None = None) -> BooksResult:
    """Run the job on `spark`; without one, on the active session or on a new local one."""
    run, session = Run(MATCH_JOB, config, _PACKAGES), Session(spark, config.spark_conf, brief=True)
    inputs = [*(split_corpus(item)[1] for item in config.books), *(split_name(item)[1] for item in config.outputs)]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs)
    with run.step("Reading the outputs"):
        records = read_outputs(session, config.outputs, config, run)
    result = _matched(session, run, config.books, records, config)
    result.write_to(folder)
    return result


def match_books(
    spark: SparkSession | None,
    books: Path | Sequence[Path],
    outputs: DataFrame | pd.DataFrame | pa.Table | Sequence[Mapping[str, Any]] | Path | Sequence[Path],
    **settings: Any,
) -> BooksResult:
    """Match and score outputs. `settings` are the flags of `ravenry books match`, such as `all_books=True`.

    The outputs are paths, or rows: a Spark or pandas DataFrame, an Arrow table or a list of dicts. Rows have the
    columns `book_id`, `prompt_id` and `output`, and may have `id`, `model`, `trial` and `final_prompt`.
    """
    options = load_settings(MatchOptions, settings)
    run, session = Run(MATCH_JOB, options, _PACKAGES), Session(spark, brief=True)
    given: Any = outputs if isinstance(outputs, list | tuple) else [outputs]
    if all(isinstance(item, str | os.PathLike) for item in given):
        records = read_outputs(session, _locations(given), options, run)
    else:
        records = collect_records(spark_frame(outputs, "table of outputs", spark))
    return _matched(session, run, _locations(books), records, options)


def _locations(paths: Path | Sequence[Path]) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def _matched(session: Session, run: Run, shelf: list[str], records: list[Record], options: MatchOptions) -> BooksResult:
    run.settings["min_length"] = options.least_words
    templates = read_templates(session, options.templates, options.encoding_of_passages) if options.templates else {}
    outputs = settled(records, templates, run)
    with run.step("Reading the books"):
        books = read_books(session, shelf, options, run, {name for output in outputs for name in output.rules.discount})
    outputs = _of_known_books(outputs, books, run)
    session.start([WARM])
    import_module(WARM)  # or else each worker would compile the same kernels
    spark = run.spark(session)
    with run.step("Matching", spark):
        tables = match_all(spark, books, outputs, options)
    _report_limits(tables, run)
    for doubt in doubt_matches(outputs, tables, options.threshold):
        run.warn(doubt)
    return BooksResult(session, run, options, tables)


def _of_known_books(outputs: list[Output], books: Mapping[str, Book], run: Run) -> list[Output]:
    known = [output for output in outputs if output.book_id in books]
    unknown = [output.book_id for output in outputs if output.book_id not in books]
    if not known:
        found = f"The outputs are of {some(unknown)}" if unknown else "There are no outputs"
        raise InputError(f"There is nothing to match. {found}, and the books are {some(books)}.")
    skip_listed(run, "outputs_of_unknown_books", unknown, "Outputs were left out", "No book in use has the id")
    lacking = [
        f"{name} of {output.book_id}"
        for output in known
        for name in output.rules.discount
        if name not in books[output.book_id].metadata
    ]
    what = "Prompt text could not be discounted, so scores may be too high"
    skip_listed(run, "missing_discounts", lacking, what, "The metadata lacks")
    return known


def _report_limits(tables: Tables, run: Run) -> None:
    found = pc.sum(pc.list_flatten(tables["outputs"]["char_count_matches"])).as_py() or 0
    counts = {
        "matches_not_listed": found - len(tables["matches"]),
        "matches_without_text": tables["matches"]["match_text"].null_count,
    }
    what = "Repetitive text gave more matches than can be printed"
    run.skip({kind: count for kind, count in counts.items() if count}, what, "The scores count every one.")
