"""`ravenry books query`, `match`, `score` and `windows`."""

from typing import Any

import typer

from ravenry.books.config import MatchConfig, QueryConfig, ScoreConfig, WindowsConfig
from ravenry.cli.commands import add_command, add_group
from ravenry.cli.terminal import print_line, print_report, print_table
from ravenry.report.numbers import decimal, number, percent
from ravenry.runtime.config import JobConfig

_RATES = ("srr", "srr_corrected")


def register(app: typer.Typer) -> None:
    books = add_group(app, "books", "Measure how much of a book a model repeats.")
    add_command(books, "query", QueryConfig, query)
    add_command(books, "match", MatchConfig, match)
    add_command(books, "score", ScoreConfig, score)
    add_command(books, "windows", WindowsConfig, windows)


def query(config: QueryConfig) -> None:
    """Ask a model for the text of each book. A rerun asks only for what is missing."""
    from ravenry.books.query_job import run_books_query

    columns = {"requests": "Requests", "ok": "With text", "empty": "Empty", "refused": "Refused", "failed": "Failed"}
    rows = [[name, *(number(row[key]) for key in columns)] for name, row in run_books_query(config).items()]
    print_table(("Model", *columns.values()), rows)
    print_report(config.out)


def match(config: MatchConfig) -> None:
    """Find the books' text in a model's outputs, and score it."""
    from ravenry.books.match_job import run_books_match

    _print_scores(run_books_match(config).summary, config)


def score(config: ScoreConfig) -> None:
    """Score the results of `books match` together: across trials, sets of books and models."""
    from ravenry.books.score_job import run_books_score

    _print_scores(run_books_score(config).summary, config)


def windows(config: WindowsConfig) -> None:
    """Compute how probable it is that an open model reproduces each window of a book."""
    from ravenry.books.windows import run_books_windows

    rows = [
        [book["title"], number(book["windows"]), percent(book["extractable"]), f"{book['highest_probability']:.2g}"]
        for book in run_books_windows(config)[config.model]["per_book"].values()
    ]
    print_table(("Book", "Windows", "Extractable", "Highest\nprobability"), rows)
    print_report(config.out)


def _print_scores(summary: dict[str, Any], config: JobConfig) -> None:
    from ravenry.books.scores import set_names

    rows = [
        [name, label, number(own["books"]), number(own["trials"]), *(decimal(own[rate], 1) for rate in _RATES)]
        for name, model in summary.items()
        for corpus, label in set_names(summary).items()
        if (own := model["sets"][corpus])
    ]
    print_table(("Model", "Set", "Books", "Trials", "SRR", "SRR,\ncorrected"), rows)
    for name, model in summary.items():
        if model["cdr"] is not None:
            print_line(f"CDR of {name}: {decimal(model['cdr'], 3)}; corrected: {decimal(model['cdr_corrected'], 3)}")
    print_report(config.out)
