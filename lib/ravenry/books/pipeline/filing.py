"""Giving answers that name no book the books that they match."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ravenry.books.config import MatchOptions
from ravenry.books.pipeline.matching import match_all
from ravenry.books.reading.outputs import Output
from ravenry.books.reading.shelf import Book
from ravenry.books.tables import KEY
from ravenry.runtime.rows import rows_of

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_Passage = tuple[int, int, int]
"""Its characters as the scores count them, and its start and its stop in the answer."""


def file_by_match(
    spark: SparkSession, books: Mapping[str, Book], outputs: Sequence[Output], options: MatchOptions
) -> list[Output]:
    """The outputs in order. An unfiled one comes once for each of its books, and stays as it is if it has none."""
    unfiled = [output for output in outputs if output.unfiled]
    passages = match_all(spark, books, unfiled, options.model_copy(update={"all_books": True}))["misattributed"]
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
