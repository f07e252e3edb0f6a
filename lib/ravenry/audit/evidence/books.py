"""Reproduced passages of books: whether each is in the corpus, how often and where."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ravenry.audit.config import EvidenceOptions
from ravenry.audit.estimates import banded, ratio, ratios, top_documents
from ravenry.audit.evidence.tracing import Tracer, ask_overlaps
from ravenry.audit.overlaps import Row
from ravenry.books.tables import read_tables
from ravenry.runtime.session import Session

_KEY = ("trial", "book_id", "prompt_id", "output_start", "book_start")


def read(session: Session, folders: Sequence[str]) -> list[Row]:
    """A passage is looked up in the book's own spelling. One that several outputs repeat is one unit."""
    tables = [read_tables(session, folder, ["passages"])["passages"] for folder in folders]
    return [
        {
            "model": row["model"],
            "id": "/".join([os.path.basename(row["trial"]), *(str(row[name]) for name in _KEY[1:])]),
            "own_id": row["id"],
            "unit": f"{row['book_id']}/{row['book_start']}",
            "group": row["book_id"],
            "text": row["book_text"],
        }
        for table in tables
        for row in table.sort_by([(name, "ascending") for name in _KEY]).to_pylist()
    ]


def summarise(rows: pd.DataFrame, options: EvidenceOptions) -> dict[str, Any]:
    found, books = rows["count"] > 0, {book: rows.group == book for book in sorted(set(rows.group))}
    return {
        "in_corpus": ratio(found, 1, rows.unit, options),
        "copied": ratio(rows.covered, rows.tokens, rows.unit, options),
        "in_corpus_by_book": ratios(found, 1, rows.unit, books, options),
        "length_by_count": ratios(rows.tokens, 1, rows.unit, banded(rows["count"]), options),
        "documents": top_documents(rows.spans),
    }


TRACER = Tracer(read, ask_overlaps, summarise, lambda row: row["longest"])
