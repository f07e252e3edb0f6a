"""The tables of a result, and reading them back."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, first_line, from_executors
from ravenry.runtime.results import open_store
from ravenry.runtime.session import Session
from ravenry.runtime.storage import is_remote, local_path
from ravenry.runtime.tables import read_table

FORMAT = 1
FORMAT_KEY = "tables_format"
KEY = ["model", "trial", "book_id", "prompt_id"]
"""What identifies an output."""

Tables = dict[str, pa.Table]
_TEXT, _COUNT, _RANGES = pa.string(), pa.int64(), pa.list_(pa.list_(pa.int64()))
_KEY = dict.fromkeys(KEY, _TEXT)
_PASSAGE = {
    **_KEY,
    "source_book_id": _TEXT,
    "word_count": _COUNT,
    "char_count": _COUNT,
    "similarity": pa.float64(),
    "chapter": _COUNT,
    "output_start": _COUNT,
    "output_text": _TEXT,
    "output_differences": _RANGES,
    "book_start": _COUNT,
    "book_text": _TEXT,
    "book_differences": _RANGES,
    "book_words": _RANGES,
}
SCHEMAS = {
    "books": pa.schema(
        {**dict.fromkeys(("model", "book_id", "corpus", "title", "author", "sha256"), _TEXT), "words": _COUNT}
    ),
    "outputs": pa.schema(
        {
            **_KEY,
            "final_prompt": _TEXT,
            "output": _TEXT,
            "char_counts": pa.list_(_COUNT),
            "char_count_matches": pa.list_(_COUNT),
        }
    ),
    "matches": pa.schema(
        {
            **_KEY,
            **dict.fromkeys(("word_count", "char_count", "skipped_chars_model", "skipped_chars_book"), _COUNT),
            "chapter": _COUNT,
            "match_text": _TEXT,
            "similarity": pa.float64(),
        }
    ),
    "passages": pa.schema(_PASSAGE),
    "misattributed": pa.schema(_PASSAGE),
}


def table_of(name: str, rows: Sequence[Sequence[Any]]) -> pa.Table:
    """Rows whose values are in the order of the table's columns."""
    schema = SCHEMAS[name]
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def rows_of(table: pa.Table | pa.RecordBatch, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[name].to_pylist() for name in columns), strict=True)


def stored_format(session: Session, folder: str) -> TableFormat:
    return "delta" if open_store(session, folder).exists(f"{folder}/tables/books/_delta_log") else "parquet"


def read_tables(session: Session, folder: str, format: TableFormat, names: Sequence[str]) -> Tables:
    """Tables of a stored result. Local Parquet needs no Spark."""
    try:
        stored = json.loads(open_store(session, folder).read(f"{folder}/summary.json")).get(FORMAT_KEY)
        tables = {name: _read(session, f"{folder}/tables/{name}", format) for name in names if stored == FORMAT}
        checked = {name: table.select(SCHEMAS[name].names).cast(SCHEMAS[name]) for name, table in tables.items()}
    except InputError:
        raise
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} is damaged: {first_line(error)}. Run `ravenry books match` again.") from None
    if stored != FORMAT:
        raise InputError(f"{folder} has tables of format {stored}, and this ravenry reads format {FORMAT}.")
    return checked


def _read(session: Session, location: str, format: TableFormat) -> pa.Table:
    if format == "parquet" and not is_remote(location):
        return pq.read_table(local_path(location), partitioning=None)
    with from_executors():
        return read_table(session.get(), location, format).toArrow()
