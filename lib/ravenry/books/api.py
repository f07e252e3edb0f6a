"""Matching as a function on DataFrames."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ravenry.books.config import MatchOptions
from ravenry.books.jobs.match import MATCH_JOB, MATCH_PACKAGES, match_outputs
from ravenry.books.reading.output_rows import collect_records
from ravenry.books.reading.outputs import read_outputs, without_reasoning
from ravenry.books.result import BooksResult
from ravenry.io.in_memory import spark_frame
from ravenry.io.sources import GivenTable, Path
from ravenry.runtime.config import load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import MatchKeywords


def match_books(
    spark: SparkSession | None,
    books: Path | Sequence[Path],
    outputs: GivenTable | Path | Sequence[Path],
    **settings: Unpack[MatchKeywords],
) -> BooksResult:
    """Find the books' text in a model's outputs, and score it.

    Args:
        spark: The session to use; None for the active one, or a new local one.
        books: One or more locations.
        outputs: Locations, or rows with `book_id`, `prompt_id` and `output`, and perhaps `id`, `model`, `trial` and
            `final_prompt`. Without `book_id`, each is scored under the book that it matches.
        **settings: The flags of `ravenry books match`, with underscores for hyphens.

    Example:
        ravenry.match_books(spark, "books/", frame, all_books=True).to_pandas("passages")
    """
    options = load_settings(MatchOptions, settings)
    run, session = Run(MATCH_JOB, options, MATCH_PACKAGES), Session(spark, brief=True)
    given: Any = outputs if isinstance(outputs, list | tuple) else [outputs]
    if all(isinstance(item, str | os.PathLike) for item in given):
        sources = _locations(given)
        records = read_outputs(session, sources, options, run)
    else:
        sources = []
        records = without_reasoning(collect_records(spark_frame(outputs, "table of outputs", spark)), run)
    return match_outputs(session, run, _locations(books), records, options, sources)


def _locations(paths: Path | Sequence[Path]) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]
