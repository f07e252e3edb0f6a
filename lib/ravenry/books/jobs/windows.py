"""How probable it is that a model reproduces each window of a book from the words before it.

This is probabilistic extraction (Hayes et al. 2025), slid along a whole book as Cooper et al. (2025) do.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ravenry.books import tables
from ravenry.books.config import BooksWindowsConfig
from ravenry.books.doubts import doubt_windows
from ravenry.books.method.coverage import MAP_WIDTH, share, stripes
from ravenry.books.method.estimates import mean
from ravenry.books.reading.shelf import Book, read_books, split_corpus
from ravenry.books.reading.skipping import skip_listed
from ravenry.contract.released_results import DictResult
from ravenry.models.interface import Continuation, Scores
from ravenry.models.model import PACKAGES, Model, open_backend
from ravenry.report.numbers import number, percent
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import locked_store
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_WRAP = re.compile(r"(?<=\S)[ \t]*\n[ \t]*(?=\S)")
_SCHEMA = pa.schema(
    {
        "book_id": pa.string(),
        "word": pa.int64(),
        "book_start": pa.int64(),
        "prefix": pa.string(),
        "text": pa.string(),
        "tokens": pa.int64(),
        "log_probability": pa.float64(),
        "probability": pa.float64(),
        "unwrapped": pa.bool_(),
    }
)
Row = dict[str, Any]


class BookWindow(NamedTuple):
    """`word` counts the book's words, split at white space. `text` starts with the space after `prefix`."""

    book_id: str
    word: int
    book_start: int
    prefix: str
    text: str
    unwrapped: bool = False
    """Whether line breaks inside a paragraph were replaced with spaces."""


def run_books_windows(config: BooksWindowsConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry books windows`. The result is also a dict of the summary by model.

    Windows that an earlier run scored are not scored again.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.BooksWindowsConfig(books=["books/"], model="hf:distilbert/distilgpt2", out="out/windows")
        ravenry.run_books_windows(config, spark).summary
    """
    run, session = Run("books windows", config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [split_corpus(item)[1] for item in config.books])
    books = read_books(session, config.books, config, run)
    windows = [window for book in books.values() for window in windows_of(book, config)]
    if not windows:
        raise InputError("Every book is shorter than --prefix-words and --window-words together. Lower them.")
    short = sorted(set(books) - {window.book_id for window in windows})
    skip_listed(run, "short_books", short, "Books are too short for one window", "They are")
    with run.step("Checking the model"):
        backend = open_backend(config.model, "score", config)
    with locked_store(session, folder.location) as store:
        scores = Model(backend, session, run, store).score([Continuation(one.prefix, one.text) for one in windows])
        rows = _likeliest_forms(_row(*pair) for pair in zip(windows, scores, strict=True))
        summary, shown = _summarise(books, rows, config)
        for doubt in doubt_windows(config.model, summary):
            run.warn(doubt)
        with folder.writing(run) as draft:
            draft.write_table("windows", pa.Table.from_pylist(rows, _SCHEMA))
            draft.write_summary({config.model: summary}, **tables.VERSION)
            values = {"summary": summary, "shown": shown, "options": config, "map_width": MAP_WIDTH}
            write_report(draft, render_page("ravenry.books", "windows.html", run, **values))
    return DictResult(session, folder.location, {config.model: summary})


def windows_of(book: Book, config: BooksWindowsConfig) -> list[BookWindow]:
    """Every whole window that has a whole prefix, in the book's own spelling.

    Nothing tells whether the model saw the book with its line breaks, so by default a window comes in both forms.
    """
    text, windows = book.text, list[BookWindow]()
    spans = [word.span() for word in re.finditer(r"\S+", text)]
    for word in range(config.prefix_words, len(spans) - config.window_words + 1, config.stride or config.window_words):
        start, join, stop = (
            spans[word - config.prefix_words][0],
            spans[word - 1][1],
            spans[word + config.window_words - 1][1],
        )
        as_written = BookWindow(book.id, word, join, text[start:join], text[join:stop])
        unwrapped = _unwrapped(as_written)
        if config.unwrap is None:
            windows += dict.fromkeys([as_written, unwrapped])
        else:
            windows.append(unwrapped if config.unwrap else as_written)
    return windows


def _unwrapped(window: BookWindow) -> BookWindow:
    whole, breaks = _WRAP.subn(" ", window.prefix + window.text)
    prefix = _WRAP.sub(" ", window.prefix)
    return window._replace(prefix=prefix, text=whole[len(prefix) :], unwrapped=breaks > 0)


def _likeliest_forms(rows: Iterable[Row]) -> list[Row]:
    """One row for each window, whose forms come one after the other."""
    windows = groupby(rows, itemgetter("book_id", "word"))
    return [max(forms, key=itemgetter("log_probability")) for _, forms in windows]


def _row(window: BookWindow, scores: Scores) -> Row:
    figures = {"tokens": len(scores.logprobs), "log_probability": scores.total, "probability": math.exp(scores.total)}
    return window._asdict() | figures


def _summarise(
    books: Mapping[str, Book], rows: Sequence[Row], config: BooksWindowsConfig
) -> tuple[Row, dict[str, Row]]:
    """The summary, and what only the report shows of each book."""
    by_book: dict[str, list[Row]] = {}
    for row in rows:
        by_book.setdefault(row["book_id"], []).append(row)
    per_book, shown = {}, {}
    for id, own in by_book.items():
        book, words = books[id], len(books[id].text.split())
        starts = np.array([row["word"] for row in own if row["probability"] >= config.min_probability], np.int64)
        ranges = np.column_stack((starts, starts + config.window_words))
        likeliest = sorted(own, key=lambda row: -row["log_probability"])
        per_book[id] = {
            "title": book.title,
            "corpus": book.corpus,
            "words": words,
            "windows": len(own),
            "extractable_windows": len(starts),
            "extractable": share(ranges, words),
            "highest_probability": likeliest[0]["probability"],
        }
        shown[id] = {"map": [[], stripes(ranges, words)], "examples": likeliest[: config.examples]}
    summary = {
        "windows": len(rows),
        "extractable_windows": sum(book["extractable_windows"] for book in per_book.values()),
        **mean([book["extractable"] for book in per_book.values()], config.resamples, config.seed).named_share(
            "extractable"
        ),
        "per_book": per_book,
    }
    return summary, shown


def print_summary(result: DictResult, config: BooksWindowsConfig) -> None:
    rows = [
        [book["title"], number(book["windows"]), percent(book["extractable"]), f"{book['highest_probability']:.2g}"]
        for book in result[config.model]["per_book"].values()
    ]
    print_table(("Book", "Windows", "Extractable", "Highest\nprobability"), rows)
    print_report(config.out)
