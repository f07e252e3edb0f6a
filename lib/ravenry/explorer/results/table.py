"""A table that is open: its working copy, its columns, and the selections that were last asked for."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract import tables
from ravenry.contract.tables import Column, Row
from ravenry.explorer.results import queries
from ravenry.explorer.results.columns import column_for, is_list, is_plain
from ravenry.explorer.results.folder import NotFound
from ravenry.explorer.results.row_file import RowFile
from ravenry.explorer.results.selection import Selection

MOST_CHOICES = 200
"""A category with more values than this is found by searching."""
_KEPT_SELECTIONS = 32
_NUMBER = np.dtype(np.int64)


class Selected(NamedTuple):
    total: int
    numbers: list[int]
    """Of the rows of one page, as they are counted in the stored table."""


class Table:
    """Making one writes the working copy.

    Attributes:
        columns: Those of the list. One that holds nothing in any row is left out.
        plain: The names of all columns that hold single values.
        choices: For each column that is a filter, its values and how many rows have each.
    """

    def __init__(self, declared: tables.Table, schema: pa.Schema, parts: Iterable[pa.Table], scratch: Path) -> None:
        self.declared, self._scratch = declared, scratch
        self._filled: set[str] = set()
        self.rows = RowFile(scratch / "rows.arrow", schema, self._noting_filled(parts))
        self.plain = [field.name for field in self.rows.schema if is_plain(field.type)]
        self.columns = self._listed_columns()
        self.searched = [own.name for own in self.columns if own.kind in ("text", "name", "category")]
        self.order = declared.order if (declared.order or "").removeprefix("-") in schema.names else None
        self.choices = dict(self._count_choices())
        self._selections: OrderedDict[Selection, Path] = OrderedDict()
        self._lock, self._file_numbers = threading.Lock(), count()

    def has(self, column: str) -> bool:
        return column in self.rows.schema.names

    def select(self, selection: Selection, skip: int, limit: int) -> Selected:
        """The first page of a selection passes over the table. Its other pages read only their own rows."""
        if selection == Selection():
            return Selected(self.rows.size, list(range(self.rows.size)[skip : skip + limit]))
        with self._lock:
            path = self._selections.pop(selection, None) or self._write_selection(selection)
            self._selections[selection] = path
            if len(self._selections) > _KEPT_SELECTIONS:
                self._selections.popitem(last=False)[1].unlink()
            total = path.stat().st_size // _NUMBER.itemsize
            return Selected(
                total, np.fromfile(path, _NUMBER, limit, offset=min(skip, total) * _NUMBER.itemsize).tolist()
            )

    def whole_rows(self, numbers: Sequence[int]) -> list[Row]:
        if max(numbers, default=-1) >= self.rows.size:
            raise NotFound(f"The table {self.declared.name} has {self.rows.size:,} rows, which are counted from 0.")
        return self.rows.take(numbers, self.rows.schema.names).to_pylist()

    def _write_selection(self, selection: Selection) -> Path:
        batches = queries.row_numbers(self.rows, selection, self.searched)
        path = self._scratch / f"selection-{next(self._file_numbers)}"
        with open(path, "wb") as file:
            for numbers in batches:
                file.write(numbers.to_numpy().tobytes())
        return path

    def _noting_filled(self, parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for part in parts:
            self._filled.update(
                name for name in part.column_names if name not in self._filled and _is_filled(part[name])
            )
            yield part

    def _listed_columns(self) -> list[Column]:
        declared = [own for own in self.declared.listed if self.has(own.name)]
        plain = [field for field in self.rows.schema if is_plain(field.type)]
        columns = declared or [self.declared.columns.get(field.name) or column_for(field) for field in plain]
        return [own for own in columns if own.name in self._filled] or columns

    def _count_choices(self) -> Iterator[tuple[str, list[tuple[Any, int]]]]:
        for column in self.columns:
            if column.kind in ("category", "flag") and is_plain(self.rows.schema.field(column.name).type):
                counts = queries.value_counts(self.rows, column.name, MOST_CHOICES + 1)
                if len(counts) <= MOST_CHOICES:
                    yield column.name, counts


def _is_filled(values: pa.ChunkedArray) -> bool:
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        return bool(pc.max(pc.binary_length(values)).as_py())
    if pa.types.is_map(values.type):
        return any(len(chunk.keys) for chunk in values.chunks)
    if is_list(values.type):
        return bool(pc.max(pc.list_value_length(values)).as_py())
    return bool(values.null_count < len(values))
