"""CSV that is safe to open in a spreadsheet.

A cell that a spreadsheet would run as a formula gets a leading apostrophe.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.runtime.rows import rows_of

_FORMULA = re.compile(r"[\t\r]|[\s\x00\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_BATCH_ROWS = 4096
_MOST_KEYS = 100


def table_as_csv(table: pa.Table, columns: Sequence[str], *, quote_text: bool = False) -> Iterator[str]:
    """The header, and then some rows at a time."""
    yield rows_as_csv([columns])
    for batch in table.to_batches(_BATCH_ROWS):
        yield rows_as_csv(rows_of([batch], columns), quote_text=quote_text)


def flat_csv(table: pa.Table) -> Iterator[str]:
    """A result's table for people, with its maps as columns and without its lists."""
    flat = with_maps_as_columns(table)
    return table_as_csv(
        flat, [field.name for field in flat.schema if not pa.types.is_nested(field.type)], quote_text=True
    )


def with_maps_as_columns(table: pa.Table) -> pa.Table:
    """The table with a further column, such as `meta.title`, for each of the most frequent keys of its maps."""
    for field in [field for field in table.schema if pa.types.is_map(field.type)]:
        maps = table[field.name].combine_chunks()
        keys = sorted(maps.keys.value_counts().to_pylist(), key=lambda own: -own["counts"])[:_MOST_KEYS]
        for key in (own["values"] for own in keys):
            table = table.append_column(f"{field.name}.{key}", pc.map_lookup(maps, key, "first"))
    return table


def rows_as_csv(rows: Iterable[Sequence[Any]], *, quote_text: bool = False) -> str:
    """Quoting all text keeps it in one cell where a spreadsheet also splits at semicolons or tabs."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL)
    writer.writerows(map(_disarm_formula, row) for row in rows)
    return text.getvalue()


def _disarm_formula(cell: Any) -> Any:
    """An apostrophe makes a spreadsheet show what it would otherwise run."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
