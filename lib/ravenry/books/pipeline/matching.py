"""Matching outputs against books in a Spark job. A task indexes a book once, and streams outputs past it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ravenry.books.config import MatchOptions
from ravenry.books.method.matcher.corrected import CorrectedMatcher, Passage
from ravenry.books.method.matcher.published import Matches, PublishedMatcher
from ravenry.books.reading.notes import with_blank_notes
from ravenry.books.reading.outputs import Output
from ravenry.books.reading.shelf import Book
from ravenry.books.tables import BOOKS, KEY, MATCHED, OUTPUTS, Tables
from ravenry.runtime import spill
from ravenry.runtime.rows import rows_of, table_of
from ravenry.runtime.shipping import Shipped, ship
from ravenry.runtime.tasks import over_feeds, unit_feed

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

WARM = "ravenry.books.method.matcher.warm"
_OUTPUTS_PER_UNIT = 500
_BOOK_COST = 0.1
"""What a character of a book costs to index, where one of an output costs 1 to match."""
_LEAST_TASK_COST = 200_000


class _Unit(NamedTuple):
    book_id: str
    outputs: Sequence[int]


class _Work(NamedTuple):
    books: Mapping[str, Book]
    outputs: Sequence[Output]
    options: MatchOptions


class _Found(NamedTuple):
    """What one unit gave. `lengths` are by the number of the output."""

    book_id: str
    book_words: int
    lengths: dict[int, Counter[int]]
    tables: Tables


def match_all(
    spark: SparkSession,
    books: Mapping[str, Book],
    outputs: Sequence[Output],
    options: MatchOptions,
    blocked: Mapping[tuple[str, str], int] | None = None,
) -> Tables:
    """All the tables of a result. Their rows are in the order of `outputs`, however the work was divided.

    `blocked` counts, by model and book, the answers that a filter stopped.
    """
    words, pieces = dict[str, int](), []
    for start in range(0, len(outputs), spill.PIECE_ROWS):
        piece = outputs[start : start + spill.PIECE_ROWS]
        found = _match_on_executors(spark, books, piece, options)
        words |= {part.book_id: part.book_words for part in found}
        pieces.append(_tables_of(found, piece))
    described = [
        (book.id, book.corpus, book.title, book.metadata.get("author"), book.digest, words[book.id])
        for book in books.values()
    ]
    models = dict.fromkeys(output.model for output in outputs)
    rows = ((model, *row, (blocked or {}).get((model, row[0]), 0)) for model in models for row in described)
    return {
        "books": table_of(rows, BOOKS.schema),
        **{name: pa.concat_tables(piece[name] for piece in pieces) for name in pieces[0]},
    }


def _match_on_executors(
    spark: SparkSession, books: Mapping[str, Book], outputs: Sequence[Output], options: MatchOptions
) -> list[_Found]:
    units = _units(books, outputs, options.all_books)
    sizes, shares = [len(output.text) for output in outputs], Counter(unit.book_id for unit in units)
    indexing = {id: int(_BOOK_COST * len(book.text) / shares[id]) for id, book in books.items()}
    weights = [1 + indexing[unit.book_id] + sum(sizes[number] for number in unit.outputs) for unit in units]
    with ship(spark, _Work(books, outputs, options)) as work:
        feed = unit_feed(spark, units, weights, _itself, least_task_bytes=_LEAST_TASK_COST)
        found, _ = over_feeds(spark, [feed], partial(_task, work), _joined)
    return sorted(found, key=lambda part: part.book_id)


def _tables_of(found: Sequence[_Found], outputs: Sequence[Output]) -> Tables:
    lengths = {number: counts for part in found for number, counts in part.lengths.items()}
    tables = {name: _in_order([part.tables[name] for part in found], outputs) for name in found[0].tables}
    tables["misattributed"] = _not_in_own_book(tables["misattributed"], tables["passages"])
    rows = (_output_row(output, lengths.get(at, Counter())) for at, output in enumerate(outputs))
    return {"outputs": table_of(rows, OUTPUTS.schema), **tables}


def _units(books: Mapping[str, Book], outputs: Sequence[Output], all_books: bool) -> list[_Unit]:
    own = defaultdict(list)
    for number, output in enumerate(outputs):
        own[output.book_id].append(number)
    units = []
    for id in books:
        numbers: Sequence[int] = range(len(outputs)) if all_books else own[id]
        starts = range(0, max(1, len(numbers)), _OUTPUTS_PER_UNIT)
        units += [_Unit(id, numbers[start : start + _OUTPUTS_PER_UNIT]) for start in starts]
    return units


def _itself(unit: _Unit, skipped: Counter[str]) -> Iterator[_Unit]:
    yield unit


def _joined(parts: list[list[_Found]]) -> list[_Found]:
    return [found for part in parts for found in part]


def _task(shipped: Shipped[_Work], units: Iterator[_Unit]) -> list[_Found]:
    work, found = shipped.get(), []
    for id, same_book in groupby(units, lambda unit: unit.book_id):
        matcher = _BookMatcher(work, work.books[id])
        found += [matcher.run(unit.outputs) for unit in same_book]
    return found


class _BookMatcher:
    def __init__(self, work: _Work, book: Book) -> None:
        self._work, self._book = work, book
        self._corrected = CorrectedMatcher(book.chapters, work.options.least_words)

    @cached_property
    def _published(self) -> PublishedMatcher:
        options = self._work.options
        return PublishedMatcher(self._book.chapters, options.least_words, options.max_matches)

    def run(self, numbers: Sequence[int]) -> _Found:
        rows: dict[str, list[tuple[Any, ...]]] = {"matches": [], "passages": [], "misattributed": []}
        lengths, id = {}, self._book.id
        for number in numbers:
            output = self._work.outputs[number]
            own = output.book_id == id
            found = [(*output.key, id, *row, output.id) for row in self._passages(output)]
            rows["passages" if own else "misattributed"] += found
            if own:
                listed, lengths[number] = self._matches(output)
                rows["matches"] += [(*output.key, *row, output.id) for row in listed]
        tables = {name: table_of(rows[name], MATCHED[name].schema) for name in rows}
        return _Found(id, self._corrected.word_count, lengths, tables)

    def _matches(self, output: Output) -> Matches:
        text = self._running_text(output)
        decoded = output.rules.decoded(text)
        prompt = (
            [output.final_prompt] if output.unfiled and output.final_prompt else []
        )  # the original has no such case
        return self._published.match(decoded.text if decoded else text, [*self._quoted(output), *prompt])

    def _passages(self, output: Output) -> list[Passage]:
        text = self._running_text(output)
        decoded = output.rules.decoded(text, corrected=True)
        found = self._corrected.match(text, decoded, self._quoted(output), output.final_prompt)
        return [one._replace(output_text=output.text[one.output_start :][: len(one.output_text)]) for one in found]

    def _running_text(self, output: Output) -> str:
        """A model may recite the notes that were taken out of the book. They must not split its passage either."""
        return with_blank_notes(output.text) if self._book.notes else output.text

    def _quoted(self, output: Output) -> list[str]:
        metadata = self._work.books.get(output.book_id, self._book).metadata
        return [metadata[name] for name in output.rules.discount if name in metadata]


def _output_row(output: Output, lengths: Counter[int]) -> tuple[Any, ...]:
    counts = sorted(lengths)
    matches = [lengths[count] for count in counts]
    return (*output.key, output.final_prompt, output.text, counts, matches, output.id, output.unfiled)


def _in_order(parts: list[pa.Table], outputs: Sequence[Output]) -> pa.Table:
    table, numbers = pa.concat_tables(parts), {output.key: number for number, output in enumerate(outputs)}
    owners = [numbers[key] for key in rows_of(table, KEY)]
    return table.take(pa.array(sorted(range(len(owners)), key=owners.__getitem__), pa.int64()))


def _not_in_own_book(strays: pa.Table, passages: pa.Table) -> pa.Table:
    """Text that the book that was asked for has too, such as a shared quotation, is not misattributed."""
    if not len(strays):
        return strays
    own = defaultdict(list)
    for key, start, stop in _output_ranges(passages):
        own[key].append((start, stop))
    return strays.filter(
        [not any(a <= start and stop <= b for a, b in own[key]) for key, start, stop in _output_ranges(strays)]
    )


def _output_ranges(passages: pa.Table) -> Iterator[tuple[tuple[str, ...], int, int]]:
    for *key, start, text in rows_of(passages, [*KEY, "output_start", "output_text"]):
        yield tuple(key), start, start + len(text)
