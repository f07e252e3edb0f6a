"""Model outputs in a DataFrame."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ravenry.books.reading.outputs import StoredOutput
from ravenry.books.tables import NO_BOOK
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_FILED = ("book_id", "prompt_id", "output")
_DEFAULTS = {"model": "outputs", "trial": "1", "final_prompt": "", "id": None}


def collect_records(frame: DataFrame) -> list[StoredOutput]:
    """The rows in sorted order, so that the result does not depend on the partitioning."""
    required = _FILED if "book_id" in frame.columns else ("output",)
    if missing := [name for name in required if name not in frame.columns]:
        raise InputError(f"The outputs have no column {missing[0]}. The columns are: {', '.join(frame.columns)}.")
    present = [name for name in (*_FILED, *_DEFAULTS) if name in frame.columns]
    rows = collected(frame.select([frame[name].cast("string").alias(name) for name in present])).to_pylist()
    if "book_id" not in present:
        rows = [
            row | {"book_id": NO_BOOK, "prompt_id": row.get("prompt_id") or row.get("id") or "answer"} for row in rows
        ]
    if any(row["book_id"] is None or row["prompt_id"] is None for row in rows):
        raise InputError("Every output needs a book_id and a prompt_id, and some are null.")
    filled = (row | {name: row.get(name) or default for name, default in _DEFAULTS.items()} for row in rows)
    records = [StoredOutput(text=row.pop("output"), **row) for row in filled]
    return sorted(records, key=lambda record: [value or "" for value in record])
