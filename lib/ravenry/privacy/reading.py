"""Reading the file of `--values`.

A text file has a value on each line. A table has them in a column `value`, or else `canary`, `secret` or `text`. Blank
ones are passed over, and a value that is listed twice, in any spelling, keeps its first row. The file is left out of
the corpus if it lies in the corpus's folder.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ravenry.io.blocks import Row
from ravenry.io.field_kinds import number_text
from ravenry.io.fields import by_plain_name
from ravenry.io.passages import location_of
from ravenry.io.row_text import label
from ravenry.io.rows import Fields, open_rows
from ravenry.privacy.config import PrivacyOptions
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.known import Listed
from ravenry.privacy.method.masking import Masks
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

ValueSource = str | os.PathLike[str] | Sequence[str] | None
_COLUMNS = ("value", "values", "canary", "secret", "text")


def read_values(session: Session, given: ValueSource, options: PrivacyOptions, run: Run) -> list[Listed]:
    """The values of a file, or of a program's own list."""
    if given is None:
        return []
    finder, path = Finder(options.patterns), location_of(given)
    if path is None:
        rows = [str(value) for value in given]  # type: ignore[union-attr]
    else:
        reading = Fields({"value": _COLUMNS}).reading(options.encoding_of_passages, "either")
        with Masks(finder, (), {}, options.reveal).in_messages(), open_rows(session, path, reading) as source:
            rows = [_value_of(row, path) for row in source.rows]
    listed = [Listed.of(row, written, finder) for row, written in enumerate(rows, 1) if written.strip()]
    if not listed:
        raise InputError(f"There are no values in {path or 'the list'}.")
    run.inputs["values"] = {"location": path, "rows": len(listed)}
    return listed


def _value_of(row: Row, path: str) -> str:
    """The refusal does not name the columns, since in a file without a header those are values."""
    cell: Any = row.values
    if isinstance(cell, dict):
        names = by_plain_name(tuple(cell))
        column = next((names[name] for name in _COLUMNS if name in names), None)
        if column is None:
            raise InputError(f"{path} has no column `value`. Add that header, or save the values one a line as .txt.")
        cell = cell[column]
    if isinstance(cell, list | dict):
        raise InputError(f"{path}, row {row.number + 1}: it holds several values. Give each a row of its own.")
    return number_text(cell) if isinstance(cell, float) else label(cell) or ""
