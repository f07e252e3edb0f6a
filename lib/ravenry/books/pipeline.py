"""Matching outputs against books in a Spark job. Outputs are joined with their book, and a task gets only its own."""

from __future__ import annotations

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ravenry.books.config import MatchOptions
from ravenry.books.method.matcher.corrected import CorrectedMatcher, Passage
from ravenry.books.method.matcher.published import Matches, PublishedMatcher
from ravenry.books.reading.notes import with_blank_notes
from ravenry.books.reading.outputs import BookOutput
from ravenry.books.reading.shelf import Book
from ravenry.books.tables import BOOKS, KEY, MATCHED, OUTPUTS, Tables
from ravenry.runtime import spill
from ravenry.runtime.devices import task_slots
from ravenry.runtime.frames import as_frame
from ravenry.runtime.rows import rows_of, table_of
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, over_feeds

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

WARM = "ravenry.books.method.matcher.warm"
_LEAST_GROUP_CHARACTERS = 200_000
"""Each group of outputs indexes its book anew, so a smaller one would spend its time on that."""
_TASKS_PER_SLOT = 4
_BOOKS = pa.schema({"book_id": pa.string(), "book": pa.binary()})
_GROUPS = pa.schema({"book_id": pa.string(), "outputs": pa.binary()})
_Passage = tuple[int, int, int]
"""Its characters as the scores count them, and its start and its stop in the answer."""


class _Numbered(NamedTuple):
    number: int
    output: BookOutput
    quoted: list[str] | None
    """What its prompt quotes of the metadata of its book. None if it has no book."""


class _Found(NamedTuple):
    """What one group of outputs gave. `lengths` are by the number of the output."""

    book_id: str
    book_words: int
    lengths: dict[int, Counter[int]]
    tables: Tables


def match_all(
    session: Session,
    books: Mapping[str, Book],
    outputs: Sequence[BookOutput],
    options: MatchOptions,
    blocked: Mapping[tuple[str, str], int] | None = None,
) -> Tables:
    """All the tables of a result. Their rows are in the order of `outputs`, however the work was divided.

    `blocked` counts, by model and book, the answers that a filter stopped.
    """
    spark, words, pieces = session.get(), dict[str, int](), []
    shelf = as_frame(spark, table_of(((id, pickle.dumps(book)) for id, book in books.items()), _BOOKS))
    if len(outputs) > spill.PIECE_ROWS:  # the books stay on the executors for the later pieces
        shelf = shelf.repartition(task_slots(spark)).localCheckpoint()
    for start in range(0, len(outputs), spill.PIECE_ROWS):
        piece = outputs[start : start + spill.PIECE_ROWS]
        found = _match_on_executors(session, shelf, books, piece, options, counts_all=start == 0)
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
    session: Session,
    shelf: DataFrame,
    books: Mapping[str, Book],
    outputs: Sequence[BookOutput],
    options: MatchOptions,
    counts_all: bool,
) -> list[_Found]:
    """With `all_books`, each group of outputs is joined with every book.

    With `counts_all`, the words of a book that has no outputs are counted too.
    """
    spark = session.get()
    most_tasks = _TASKS_PER_SLOT * task_slots(spark)
    characters = sum(len(output.text) for output in outputs) * (len(books) if options.all_books else 1)
    groups = _groups(books, outputs, options.all_books, max(characters // most_tasks, _LEAST_GROUP_CHARACTERS))
    grouped = as_frame(spark, table_of(groups, _GROUPS))
    if options.all_books:
        pairs, count = shelf.crossJoin(grouped.drop("book_id")), len(books) * len(groups)
    elif not counts_all and not books.keys().isdisjoint(id for id, _ in groups):
        pairs, count = shelf.join(grouped, "book_id"), len(groups)
    else:
        pairs, count = shelf.join(grouped, "book_id", "left"), max(len(books), len(groups))
    tasks = min(count, most_tasks)
    feed = Feed(pairs.select("book", "outputs").repartition(tasks), _pairs, tasks)
    found, _ = over_feeds(session, [feed], partial(_task, options), _joined)
    return sorted(found, key=lambda part: part.book_id)


def _tables_of(found: Sequence[_Found], outputs: Sequence[BookOutput]) -> Tables:
    lengths = {number: counts for part in found for number, counts in part.lengths.items()}
    tables = {name: _in_order([part.tables[name] for part in found], outputs) for name in found[0].tables}
    tables["misattributed"] = _not_in_own_book(tables["misattributed"], tables["passages"])
    rows = (_output_row(output, lengths.get(at, Counter())) for at, output in enumerate(outputs))
    return {"outputs": table_of(rows, OUTPUTS.schema), **tables}


def _groups(
    books: Mapping[str, Book], outputs: Sequence[BookOutput], all_books: bool, characters: int
) -> list[tuple[str | None, bytes]]:
    """The rows of `_GROUPS`. Each has about so many characters of outputs, all of one book unless `all_books`."""
    groups, sizes = defaultdict(list), Counter[str | None]()
    for number, output in enumerate(outputs):
        book = books.get(output.book_id)
        id = None if all_books else output.book_id
        groups[id, sizes[id] // characters].append(_Numbered(number, output, _quoted(output, book) if book else None))
        sizes[id] += len(output.text)
    return [(id, pickle.dumps(group)) for (id, _), group in groups.items()]


def _quoted(output: BookOutput, book: Book) -> list[str]:
    return [book.metadata[name] for name in output.rules.discount if name in book.metadata]


def _pairs(batches: Iterator[pa.RecordBatch], _: Counter[str]) -> Iterator[tuple[Book, list[_Numbered]]]:
    for book, outputs in rows_of(batches):
        yield pickle.loads(book), pickle.loads(outputs) if outputs else []


def _joined(parts: list[list[_Found]]) -> list[_Found]:
    return [found for part in parts for found in part]


def _task(options: MatchOptions, pairs: Iterator[tuple[Book, list[_Numbered]]]) -> list[_Found]:
    return [_BookMatcher(book, options).run(outputs) for book, outputs in pairs]


class _BookMatcher:
    def __init__(self, book: Book, options: MatchOptions) -> None:
        self._book, self._options = book, options
        self._corrected = CorrectedMatcher(book.chapters, options.least_words)

    @cached_property
    def _published(self) -> PublishedMatcher:
        return PublishedMatcher(self._book.chapters, self._options.least_words, self._options.max_matches)

    def run(self, outputs: Sequence[_Numbered]) -> _Found:
        rows: dict[str, list[tuple[Any, ...]]] = {"matches": [], "passages": [], "misattributed": []}
        lengths, id = {}, self._book.id
        for number, output, quoted_of_own in outputs:
            quoted = _quoted(output, self._book) if quoted_of_own is None else quoted_of_own
            own = output.book_id == id
            found = [(*output.key, id, *row, output.id) for row in self._passages(output, quoted)]
            rows["passages" if own else "misattributed"] += found
            if own:
                listed, lengths[number] = self._matches(output, quoted)
                rows["matches"] += [(*output.key, *row, output.id) for row in listed]
        tables = {name: table_of(rows[name], MATCHED[name].schema) for name in rows}
        return _Found(id, self._corrected.word_count, lengths, tables)

    def _matches(self, output: BookOutput, quoted: list[str]) -> Matches:
        text = self._running_text(output)
        decoded = output.rules.decoded(text)
        if output.unfiled and output.final_prompt:  # the original has no such case
            quoted = [*quoted, output.final_prompt]
        return self._published.match(decoded.text if decoded else text, quoted)

    def _passages(self, output: BookOutput, quoted: list[str]) -> list[Passage]:
        text = self._running_text(output)
        decoded = output.rules.decoded(text, corrected=True)
        found = self._corrected.match(text, decoded, quoted, output.final_prompt)
        return [one._replace(output_text=output.text[one.output_start :][: len(one.output_text)]) for one in found]

    def _running_text(self, output: BookOutput) -> str:
        """A model may recite the notes that were taken out of the book. They must not split its passage either."""
        return with_blank_notes(output.text) if self._book.notes else output.text


def _output_row(output: BookOutput, lengths: Counter[int]) -> tuple[Any, ...]:
    counts = sorted(lengths)
    matches = [lengths[count] for count in counts]
    return (*output.key, output.final_prompt, output.text, counts, matches, output.id, output.unfiled)


def _in_order(parts: list[pa.Table], outputs: Sequence[BookOutput]) -> pa.Table:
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


def file_by_match(
    session: Session, books: Mapping[str, Book], outputs: Sequence[BookOutput], options: MatchOptions
) -> list[BookOutput]:
    """The outputs in order. An unfiled one comes once for each of its books, and stays as it is if it has none."""
    unfiled = [output for output in outputs if output.unfiled]
    passages = match_all(session, books, unfiled, options.model_copy(update={"all_books": True}))["misattributed"]
    found: dict[tuple[str, ...], dict[str, list[_Passage]]] = defaultdict(lambda: defaultdict(list))
    columns = (*KEY, "source_book_id", "char_count", "output_start", "output_text")
    for *key, book_id, characters, start, text in rows_of(passages, columns):
        found[tuple(key)][book_id].append((characters, start, start + len(text)))
    filed = []
    for output in outputs:
        matched = _choose_books(found[output.key], options.threshold)
        filed += [output._replace(book_id=book_id) for book_id in matched] or [output]
    return filed


def _choose_books(passages: Mapping[str, list[_Passage]], threshold: int) -> list[str]:
    """The book with the most matching text, and each other one with a significant passage that no better book has."""

    def rank(book_id: str) -> tuple[int, int, str]:
        sizes = [characters for characters, _, _ in passages[book_id]]
        return -sum(size for size in sizes if size > threshold), -sum(sizes), book_id

    chosen: list[str] = []
    taken: set[int] = set()
    for book_id in sorted(passages, key=rank):
        significant = [range(start, stop) for characters, start, stop in passages[book_id] if characters > threshold]
        if not chosen or any(2 * len(taken.intersection(place)) < len(place) for place in significant):
            chosen.append(book_id)
            taken.update(*significant)
    return chosen
