"""`ravenry books match`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module

import pyarrow.compute as pc

from ravenry.books.config import BooksMatchConfig, MatchOptions
from ravenry.books.doubts import doubt_matches
from ravenry.books.jobs.score import scored
from ravenry.books.originals import labelling_csv, matches_csv
from ravenry.books.pipeline import WARM, file_by_match, match_all
from ravenry.books.reading.outputs import QUERY_JOB, BookOutput, StoredOutput, apply_rules, choose_rules, read_outputs
from ravenry.books.reading.prompts import read_templates
from ravenry.books.reading.shelf import Book, read_books
from ravenry.books.reading.sources import skip_listed
from ravenry.books.tables import NO_BOOK, QUERIED, Tables
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.io.passages import split_name
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, read_run
from ravenry.runtime.rows import rows_of
from ravenry.runtime.session import Session


def match(job: Job, config: BooksMatchConfig) -> Output:
    with job.run.step("Reading the outputs"):
        records = read_outputs(job.session, config.outputs, config, job.run)
    return match_outputs(job, config.books, records, config, config.outputs)


def match_outputs(
    job: Job,
    shelf: list[str],
    records: list[StoredOutput],
    options: MatchOptions,
    sources: Sequence[str],
) -> Output:
    """`sources` are the `[MODEL=]PATH` items that the records were read from, if any."""
    session, run = job.session, job.run
    run.settings["min_length"] = options.least_words
    templates = read_templates(session, options.templates, options.encoding_of_passages) if options.templates else {}
    with run.step("Reading the books"):
        discounts = {name for rules in map(choose_rules(templates), records) for name in rules.discount}
        books = read_books(session, shelf, options, run, discounts)
    named = [record.book_id for record in records]
    names_no_book = all(record.if_unfiled and record.book_id not in books for record in records)
    if options.unfiled or names_no_book:
        records = [record.as_unfiled() for record in records]
    outputs = _of_known_books(apply_rules(records, templates, run), books, run)
    session.start([WARM])
    import_module(WARM)  # or else each worker would compile the same kernels
    spark = run.spark(session)
    if any(output.unfiled for output in outputs):
        with run.step("Finding the book of each answer", spark):
            outputs = file_by_match(session, books, outputs, options)
    if names_no_book and not options.unfiled and all(output.book_id == NO_BOOK for output in outputs):
        raise _nothing_to_match(named, books)
    with run.step("Matching", spark):
        tables = match_all(session, books, outputs, options, _count_blocked(session, sources))
    _report_limits(tables, run)
    run.warn_of(doubt_matches(outputs, tables, options.threshold))
    output = scored(job, tables, options)
    output.files = partial(_write_original_files, tables, options)
    return output


def _write_original_files(tables: Tables, options: MatchOptions, draft: Draft) -> None:
    draft.write_text("matches.csv", matches_csv(tables))
    if options.mode == "output":
        draft.write_text("labelling.csv", labelling_csv(tables))


def _count_blocked(session: Session, sources: Sequence[str]) -> Counter[tuple[str, str]]:
    """By model and book, the answers that a filter stopped. A result of `books query` tells."""
    blocked: Counter[tuple[str, str]] = Counter()
    for name, location in map(split_name, dict.fromkeys(sources)):
        record = read_run(session, location)
        if record and record["job"] == QUERY_JOB:
            rows = rows_of(QUERIED.stored(session, location).arrow(["model", "book_id", "status"]))
            blocked.update((name or model, book_id) for model, book_id, status in rows if status == "blocked")
    return blocked


def _of_known_books(outputs: list[BookOutput], books: Mapping[str, Book], run: Run) -> list[BookOutput]:
    known = [output for output in outputs if output.unfiled or output.book_id in books]
    unknown = [output.book_id for output in outputs if not output.unfiled and output.book_id not in books]
    if not known:
        raise _nothing_to_match(unknown, books)
    skip_listed(run, "outputs_of_unknown_books", unknown, "Outputs were left out", "No book in use has the id")
    lacking = [
        f"{name} of {output.book_id}"
        for output in known
        for name in output.rules.discount
        if not output.unfiled and name not in books[output.book_id].metadata
    ]
    what = "Prompt text could not be discounted, so scores may be too high"
    skip_listed(run, "missing_discounts", lacking, what, "The metadata lacks")
    return known


def _nothing_to_match(named: list[str], books: Mapping[str, Book]) -> InputError:
    found = f"The outputs are of {some(named)}" if named else "There are no outputs"
    remedy = " If the answers are not filed by book, add --unfiled." * bool(named)
    return InputError(f"There is nothing to match. {found}, and the books are {some(books)}.{remedy}")


def _report_limits(tables: Tables, run: Run) -> None:
    found = pc.sum(pc.list_flatten(tables["outputs"]["char_count_matches"])).as_py() or 0
    counts = {
        "matches_not_listed": found - len(tables["matches"]),
        "matches_without_text": tables["matches"]["match_text"].null_count,
    }
    what = "Repetitive text gave more matches than can be printed"
    run.skip({kind: count for kind, count in counts.items() if count}, what, "The scores count every one.")


def warm_up(folder: str) -> None:
    import_module(WARM)
