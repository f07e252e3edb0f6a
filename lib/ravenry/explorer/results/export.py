"""A selection as CSV, with every column and every value in full."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from ravenry.explorer.results import queries
from ravenry.explorer.results.columns import as_json
from ravenry.explorer.results.selection import Selection
from ravenry.explorer.results.table import Table
from ravenry.report.spreadsheets import rows_as_csv
from ravenry.runtime.rows import rows_of


def csv_of(table: Table, selection: Selection) -> Iterator[str]:
    """A bad selection is refused now, before any line is sent."""
    batches = queries.whole_rows(table.rows, selection, table.searched)
    return chain([rows_as_csv([table.rows.schema.names])], map(_lines, batches))


def _lines(batch: pa.RecordBatch) -> str:
    return rows_as_csv(([_cell(value) for value in row] for row in rows_of([batch])), quote_text=True)


def _cell(value: Any) -> Any:
    return as_json(value) if isinstance(value, list | dict) else value
