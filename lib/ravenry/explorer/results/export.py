"""A selection as CSV, with every column and every value in full."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ravenry.explorer.results.columns import as_json
from ravenry.explorer.results.selection import Selection
from ravenry.explorer.results.table import Table
from ravenry.report.spreadsheets import rows_as_csv
from ravenry.runtime.rows import rows_of

_READ_BYTES, _SENT_BYTES = 1 << 24, 1 << 18
_UTF8_MARK = "\ufeff"
"""Without it, Excel assumes a local encoding."""


def csv_of(table: Table, selection: Selection) -> Iterator[str]:
    """A bad selection is refused now, before any line is sent."""
    return _lines(table, selection, table.select(selection, 0, 0).total)


def _lines(table: Table, selection: Selection, total: int) -> Iterator[str]:
    columns = table.rows.schema.names
    row_bytes = 1 + table.rows.bytes_in_memory // max(table.rows.size, 1)
    read_at_once, sent_at_once = (1 + size // row_bytes for size in (_READ_BYTES, _SENT_BYTES))
    yield _UTF8_MARK + rows_as_csv([columns])
    for skip in range(0, total, read_at_once):
        rows = table.rows.take(table.select(selection, skip, read_at_once).numbers, columns)
        for batch in rows.to_batches(sent_at_once):
            yield rows_as_csv((list(map(_cell, row, batch.schema.types)) for row in rows_of([batch])), quote_text=True)


def _cell(value: Any, kind: pa.DataType) -> Any:
    if value is not None and pa.types.is_map(kind):
        value = dict(value)
    return as_json(value) if isinstance(value, list | dict) else value
