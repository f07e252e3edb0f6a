"""Reproduced passages of books: whether each is in the corpus, how often and where."""

from __future__ import annotations

import os
from typing import Any

import pandas as pd

from ravenry.books.tables import PASSAGES
from ravenry.contract.estimates import items_by_band, ratio, ratios, top_documents
from ravenry.contract.evidence import Breakdown, ShownItem, Tracer
from ravenry.contract.step import TracedResult
from ravenry.contract.tables import Row
from ravenry.runtime.session import Session

_KEY = ("trial", "book_id", "prompt_id", "output_start", "book_start")


class BooksTracer(Tracer):
    breakdowns = (
        Breakdown("in_corpus_by_book", "Reproduced passages that are in the corpus whole", "Book", "passage"),
        Breakdown("length_by_count", "Mean tokens in a reproduced passage", "Times it occurs", "passage", digits=1),
    )
    without_items = "No passage was reproduced, so there is nothing to trace."

    def read(self, session: Session, result: TracedResult) -> list[Row]:
        """A passage is looked up in the book's own spelling. One that several outputs repeat is one unit."""
        table = PASSAGES.stored(session, result.folder).arrow()
        return [
            {
                "model": row["model"],
                "key": "/".join([os.path.basename(row["trial"]), *(str(row[name]) for name in _KEY[1:])]),
                "id": row["id"],
                "unit": f"{row['book_id']}/{row['book_start']}",
                "group": row["book_id"],
                "text": row["book_text"],
            }
            for row in table.sort_by([(name, "ascending") for name in _KEY]).to_pylist()
        ]

    def summarise(self, rows: pd.DataFrame) -> dict[str, Any]:
        found, books = rows["count"] > 0, {book: rows.group == book for book in sorted(set(rows.group))}
        return {
            "in_corpus": ratio(found, 1, rows.unit, self.options),
            "copied": ratio(rows.covered, rows.tokens, rows.unit, self.options),
            "in_corpus_by_book": ratios(found, 1, rows.unit, books, self.options),
            "length_by_count": ratios(
                rows.tokens, 1, rows.unit, items_by_band(rows["count"]), self.options, shares=False
            ),
            "documents": top_documents(rows.spans),
        }

    def show(self, row: Row) -> ShownItem:
        return ShownItem(row["group"], "The book, where the model reproduced it")
