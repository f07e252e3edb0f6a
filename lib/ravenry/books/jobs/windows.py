"""How probable it is that a model reproduces each window of a book from the words before it.

This is probabilistic extraction (Hayes et al. 2025), slid along a whole book as Cooper et al. (2025) do.

The probability is that of a sample at temperature 1. A window with line breaks inside a paragraph is scored with and
without them, and the likelier form counts. `--unwrap` or `--no-unwrap` tries one form, in half the time.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ravenry.books import tables
from ravenry.books.config import BooksWindowsConfig
from ravenry.books.doubts import doubt_windows
from ravenry.books.method.coverage import MAP_WIDTH, share, stripes
from ravenry.books.method.estimates import mean
from ravenry.books.reading.shelf import Book, read_books
from ravenry.books.reading.sources import skip_listed
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Row
from ravenry.models.interface import Continuation, Scores
from ravenry.report.numbers import number, percent
from ravenry.report.terminal import print_table
from ravenry.runtime.errors import InputError

_WRAP = re.compile(r"(?<=\S)[ \t]*\n[ \t]*(?=\S)")


class BookWindow(NamedTuple):
    """`word` counts the book's words, split at white space. `text` starts with the space after `prefix`."""

    book_id: str
    word: int
    book_start: int
    prefix: str
    text: str
    unwrapped: bool = False
    """Whether line breaks inside a paragraph were replaced with spaces."""


def score_windows(job: Job, config: BooksWindowsConfig) -> Output:
    session, run = job.session, job.run
    books = read_books(session, config.books, config, run)
    windows = [window for book in books.values() for window in windows_of(book, config)]
    if not windows:
        raise InputError("Every book is shorter than --prefix-words and --window-words together. Lower them.")
    short = sorted(set(books) - {window.book_id for window in windows})
    skip_listed(run, "short_books", short, "Books are too short for one window", "They are")
    model = job.open_model(config.model, "score", config)
    scores = model.score([Continuation(one.prefix, one.text) for one in windows])
    rows = _likeliest_forms(_row(*pair) for pair in zip(windows, scores, strict=True))
    summary, shown = _summarise(books, rows, config)
    run.warn_of(doubt_windows(config.model, summary))
    page = job.page("windows.html", summary=summary, shown=shown, options=config, map_width=MAP_WIDTH)
    terminal = partial(_print_summary, summary)
    return Output({config.model: summary}, {tables.BOOK_WINDOWS: rows}, page, terminal, tables.VERSION)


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
        **mean([book["extractable"] for book in per_book.values()], config.resamples, config.seed)
        .estimate(is_share=True)
        .as_keys("extractable"),
        "per_book": per_book,
    }
    return summary, shown


def _print_summary(summary: Row) -> None:
    rows = [
        [book["title"], number(book["windows"]), percent(book["extractable"]), f"{book['highest_probability']:.2g}"]
        for book in summary["per_book"].values()
    ]
    print_table(("Book", "Windows", "Extractable", "Highest\nprobability"), rows)
