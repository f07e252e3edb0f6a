"""The one reader of a result's stored tables, in Parquet or Delta, local or remote."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.runtime import spill
from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.frames import collected, in_schema
from ravenry.runtime.paths import folder_path, is_remote
from ravenry.runtime.results import damaged
from ravenry.runtime.session import Session
from ravenry.runtime.tables import read_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


_FEWEST_BATCH_ROWS, _MOST_BATCH_ROWS = 128, 8192
_BUFFER_BYTES = 1 << 20


@dataclass
class StoredTable:
    """A table's folder. A local one needs no Spark, except for `frame`, and for Delta without the extra `delta`."""

    session: Session
    path: str
    declared: pa.Schema | None = None
    """The columns and types to give. By default, they are given as they were stored."""
    added: Collection[str] = ()
    """The declared columns that an earlier version did not store. They are null where they are missing."""
    delta_version: int | None = None
    """By default, the latest."""
    files: Sequence[str] | None = None
    """The Parquet files that are the table, if the folder may hold others too."""

    def __post_init__(self) -> None:
        is_delta = file_system(self.session, self.path).exists(f"{self.path}/_delta_log")
        self.format: TableFormat = "delta" if is_delta else "parquet"
        self.session.delta |= is_delta

    @classmethod
    def of_result(cls, session: Session, folder: str, name: str, **more: Any) -> StoredTable:
        return cls(session, f"{folder_path(folder)}/tables/{name}", **more)

    def arrow(self, columns: Sequence[str] | None = None) -> pa.Table:
        """All rows, with those of the `columns` that the table has."""
        if self._needs_spark:
            frame = self._stored_frame()
            table = collected(frame.select(*_among(frame.columns, columns)))
        else:
            with self._reading():
                dataset = self._dataset
                table = dataset.to_table(_among(dataset.schema.names, columns))
        return self._as_declared(table, columns)

    def batches(self, rows: int | None = None) -> Iterator[pa.Table]:
        """The rows in their stored order, some at a time. The table must be local."""
        schema = self.schema()
        with self._reading():
            for file in self.local_files():
                with pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False) as parquet:
                    for batch in parquet.iter_batches(rows or _batch_rows(parquet.metadata), use_threads=False):
                        yield self._as_declared(pa.table(batch).cast(schema))

    def sorted_pieces(self, column: str) -> Iterator[pa.Table]:
        """The rows in order of a column, a piece at a time. A local table in that order is never held whole."""
        keys = self.arrow([column])
        if self._needs_spark or not keys.equals(keys.sort_by(column)):
            return spill.in_pieces(self.arrow().sort_by(column))
        return self.batches(spill.PIECE_ROWS)

    def frame(self) -> DataFrame:
        frame = self._stored_frame()
        if self.declared is None:
            return frame
        self._check_has(frame.columns, self.declared.names)
        return in_schema(frame, self.declared)

    def local_files(self) -> list[str]:
        """The Parquet files that hold a local table's rows."""
        with self._reading():
            return sorted(os.path.join(self.path, file) for file in self._dataset.files)

    def schema(self) -> pa.Schema:
        """The schema of a local table's files."""
        files = self.local_files()
        with self._reading():
            return (pq.read_schema(files[0]) if files else self._dataset.schema).remove_metadata()

    def size(self) -> int:
        """The number of rows in a local table."""
        with self._reading():
            return sum(pq.read_metadata(file).num_rows for file in self.local_files())

    @property
    def _needs_spark(self) -> bool:
        """A platform's own Spark may write Delta with features that only it can read."""
        if is_remote(self.path):
            return True
        if self.format == "parquet":
            return False
        return self.session.provided or importlib.util.find_spec("deltalake") is None

    @cached_property
    def _dataset(self) -> Any:
        import pyarrow.dataset as ds

        if self.format == "parquet":
            return ds.dataset(self.path if self.files is None else list(self.files), format="parquet")
        require("deltalake", "delta", "Reading a Delta table without Spark")
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError

        try:  # deltalake refuses a table whose files are not simply its rows
            return DeltaTable(self.path, self.delta_version).to_pyarrow_dataset()
        except DeltaError as error:
            raise damaged(self.path, error) from None

    def _stored_frame(self) -> DataFrame:
        return read_table(self.session.get(), self.path, self.format, self.delta_version)

    def _as_declared(self, table: pa.Table, columns: Sequence[str] | None = None) -> pa.Table:
        if self.declared is None:
            return table
        schema = pa.schema(map(self.declared.field, columns or self.declared.names))
        self._check_has(table.column_names, schema.names)
        for name in set(schema.names) - set(table.column_names):
            table = table.append_column(name, pa.nulls(len(table)))
        return table.select(schema.names).cast(schema)

    def _check_has(self, stored: Collection[str], needed: Sequence[str]) -> None:
        missing = [name for name in needed if name not in stored and name not in self.added]
        if missing:
            raise InputError(f"{self.path} has no column {missing[0]}. Run the command that wrote it again.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise damaged(self.path, error) from None


def _among(stored: Sequence[str], wanted: Sequence[str] | None) -> list[str]:
    return [name for name in wanted or stored if name in stored]


def _batch_rows(metadata: pq.FileMetaData) -> int:
    """A batch has fewer rows where they are long, as those with a score for every token are."""
    stored_bytes = sum(metadata.row_group(number).total_byte_size for number in range(metadata.num_row_groups))
    return max(_FEWEST_BATCH_ROWS, min(_MOST_BATCH_ROWS, 2 * _BUFFER_BYTES * metadata.num_rows // max(stored_bytes, 1)))
