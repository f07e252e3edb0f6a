"""The books audit from Python."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ravenry.books import MATCH, QUERY, SCORE, WINDOWS
from ravenry.books.config import BooksMatchConfig, BooksQueryConfig, BooksScoreConfig, BooksWindowsConfig, MatchOptions
from ravenry.books.jobs.match import match_outputs
from ravenry.books.reading.outputs import collect_records, read_outputs, without_reasoning
from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.io.in_memory import spark_frame
from ravenry.io.sources import GivenTable, Path
from ravenry.runtime.config import load_settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import MatchKeywords


class BooksResult(Result):
    """The result of matching or scoring."""


run_books_query = run_function(
    QUERY, BooksQueryConfig, Result, 'books=["books/"], model="hf:distilbert/distilgpt2", out="out/query"'
)
run_books_match = run_function(
    MATCH, BooksMatchConfig, BooksResult, 'books=["books/"], outputs=["out/query"], out="out/match"'
)
run_books_score = run_function(SCORE, BooksScoreConfig, BooksResult, 'matches=["out/match"], out="out/score"')
run_books_windows = run_function(
    WINDOWS, BooksWindowsConfig, Result, 'books=["books/"], model="hf:distilbert/distilgpt2", out="out/windows"'
)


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
    given: Any = outputs if isinstance(outputs, list | tuple) else [outputs]
    with open_job(MATCH, options, spark) as job:
        if all(isinstance(item, str | os.PathLike) for item in given):
            sources = _locations(given)
            records = read_outputs(job.session, sources, options, job.run)
        else:
            sources = []
            records = without_reasoning(collect_records(spark_frame(outputs, "table of outputs", spark)), job.run)
        return job.finish(match_outputs(job, _locations(books), records, options, sources), BooksResult)


def _locations(paths: Path | Sequence[Path]) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]
