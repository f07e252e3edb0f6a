"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from ravenry.runtime.rows import rows_of

_FORMULA = re.compile(r"[\t\r]|[\s\x00\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_BATCH_ROWS = 4096


def table_as_csv(table: pa.Table, columns: Sequence[str], *, quote_text: bool = False) -> Iterator[str]:
    """The header, and then some rows at a time."""
    yield rows_as_csv([columns])
    for batch in table.to_batches(_BATCH_ROWS):
        yield rows_as_csv(rows_of([batch], columns), quote_text=quote_text)


def rows_as_csv(rows: Iterable[Sequence[Any]], *, quote_text: bool = False) -> str:
    """Quoting all text keeps it in one cell where a spreadsheet also splits at semicolons or tabs."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL)
    writer.writerows(map(_disarm_formula, row) for row in rows)
    return text.getvalue()


def _disarm_formula(cell: Any) -> Any:
    """An apostrophe makes a spreadsheet show what it would otherwise run."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
