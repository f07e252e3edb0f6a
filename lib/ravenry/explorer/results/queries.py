"""Searching, filtering and sorting a working copy with DuckDB, in bounded memory.

DuckDB sees a stream of the columns that it needs, named by their numbers, and may open no file but its own scratch.
No text of a request or a result becomes part of the SQL.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ravenry.explorer.results.columns import is_list, is_number, is_plain
from ravenry.explorer.results.row_file import RowFile
from ravenry.explorer.results.selection import DIGEST_SEPARATOR, Filter, Selection
from ravenry.runtime.errors import InputError

_SETTINGS: dict[str, Any] = {
    "memory_limit": "256MB",
    "threads": 1,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_BATCH_ROWS = 4096


def row_numbers(rows: RowFile, selection: Selection, searched: Sequence[str]) -> Iterator[pa.Array]:
    """Of the selected rows, in order."""
    query = _Query(rows)
    return (batch[0] for batch in query.run(f"SELECT number FROM rows {query.clauses(selection, searched)}"))


def value_counts(rows: RowFile, column: str, limit: int) -> list[tuple[Any, int]]:
    """The column's first values in their order, and how many rows have each."""
    query = _Query(rows)
    batches = query.run(f"SELECT {query.column(column)}, count(*) FROM rows GROUP BY 1 ORDER BY 1 LIMIT {limit:d}")
    return [pair for batch in batches for pair in zip(batch[0].to_pylist(), batch[1].to_pylist(), strict=True)]


class _Query:
    """Gathers the columns and the values that its SQL refers to."""

    def __init__(self, rows: RowFile) -> None:
        self._rows = rows
        self._aliases: dict[str, str] = {}
        self._values: list[Any] = []

    def column(self, name: str) -> str:
        self._type_of(name)
        return self._aliases.setdefault(name, f"c{len(self._aliases)}")

    def clauses(self, selection: Selection, searched: Sequence[str]) -> str:
        conditions = [self._condition(own) for own in selection.filters]
        for pattern in selection.patterns:
            found = [f"regexp_matches({self._text(name)}, {self._value(pattern)}, 'i')" for name in searched]
            conditions.append(f"({' OR '.join(found) or 'false'})")
        if selection.digest and selection.digest[0]:
            names, digest = selection.digest
            values = ", ".join(f"{self._text(name)}, {self._value(DIGEST_SEPARATOR)}" for name in names)
            conditions.append(f"starts_with(md5(concat({values})), {self._value(digest)})")
        where = f"WHERE {' AND '.join(conditions)}" if conditions else ""
        if selection.sort is None:
            return where
        name, direction = selection.sort.removeprefix("-"), "DESC" if selection.sort.startswith("-") else "ASC"
        key = self.column(name)
        if pa.types.is_floating(self._type_of(name)):
            key = f"nullif({key}, 'NaN')"
        return f"{where} ORDER BY {key} {direction} NULLS LAST, number"

    def run(self, sql: str) -> Iterator[pa.RecordBatch]:
        with (
            tempfile.TemporaryDirectory(dir=self._rows.path.parent) as scratch,
            duckdb.connect(config=_SETTINGS | {"temp_directory": scratch}) as database,
        ):
            database.execute("SET enable_external_access = false")
            database.register("rows", self._stream().__arrow_c_stream__())
            yield from database.sql(sql, params=self._values).to_arrow_reader(_BATCH_ROWS)

    def _stream(self) -> pa.RecordBatchReader:
        fields = {alias: self._type_of(name) for name, alias in self._aliases.items()}
        schema = pa.schema({**fields, "number": pa.int64()})

        def numbered() -> Iterator[pa.RecordBatch]:
            first = 0
            for batch in self._rows.scan(list(self._aliases)):
                yield pa.record_batch([*batch.columns, np.arange(first, first + len(batch))], schema=schema)
                first += len(batch)

        return pa.RecordBatchReader.from_batches(schema, numbered())

    def _condition(self, own: Filter) -> str:
        if isinstance(own.value, tuple):
            if not is_plain(self._type_of(own.column)):
                raise InputError(f"The column {own.column} cannot be filtered, since it holds no single values.")
            return f"coalesce({self._text(own.column)}, '') IN ({', '.join(map(self._value, own.value))})"
        if not is_number(self._type_of(own.column)):
            raise InputError(f"The column {own.column} holds no numbers, so it has no {own.comparison}.")
        column, operator = self.column(own.column), ">=" if own.comparison == "min" else "<="
        return f"({column} {operator} {self._value(own.value)} AND NOT isnan({column}))"

    def _text(self, name: str) -> str:
        column = self.column(name)
        return f"array_to_string({column}, '; ')" if is_list(self._type_of(name)) else f"CAST({column} AS VARCHAR)"

    def _value(self, value: Any) -> str:
        self._values.append(value)
        return f"${len(self._values)}"

    def _type_of(self, name: str) -> pa.DataType:
        if name not in self._rows.schema.names:
            raise InputError(f"The table has no column {name!r}. It has: {', '.join(self._rows.schema.names)}.")
        return self._rows.schema.field(name).type
