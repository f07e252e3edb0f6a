"""A table as a result stores it, in Parquet or Delta, read a little at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from ravenry.runtime.errors import InputError, first_line, require

_FEWEST_BATCH_ROWS, _MOST_BATCH_ROWS = 128, 8192
_BUFFER_BYTES = 1 << 20


class StoredTable:
    def __init__(self, path: Path, check_file: Callable[[Path], None]) -> None:
        self._path = path
        check_file(path)
        if (path / "_delta_log").exists():
            self._files, self._schema = self._delta_files(check_file)
        else:
            self._files = sorted(file for file in path.iterdir() if not file.name.startswith((".", "_")))
            self._schema = None
        for file in self._files:
            check_file(file)

    def size(self) -> int:
        with self._reading():
            return sum(pq.read_metadata(file).num_rows for file in self._files)

    def schema(self) -> pa.Schema:
        with self._reading():
            if not self._files:
                return self._schema or pa.schema([])
            return pq.read_schema(self._files[0]).remove_metadata()

    def batches(self) -> Iterator[pa.Table]:
        schema = self.schema()
        with self._reading():
            for file in self._files:
                with pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False) as parquet:
                    for batch in parquet.iter_batches(_batch_rows(parquet.metadata), use_threads=False):
                        yield pa.table(batch).cast(schema)

    def _delta_files(self, check_file: Callable[[Path], None]) -> tuple[list[Path], pa.Schema]:
        """Those of its latest version. deltalake refuses a table whose files are not simply its rows."""
        require("deltalake", "explorer", "Reading a Delta table")
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError

        for entry in (self._path / "_delta_log").rglob("*"):
            check_file(entry)
        with self._reading(DeltaError):
            dataset: ds.FileSystemDataset = DeltaTable(self._path).to_pyarrow_dataset()
        return sorted(self._path / file for file in dataset.files), dataset.schema

    @contextmanager
    def _reading(self, *errors: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, pa.ArrowException, *errors) as error:
            raise InputError(
                f"Cannot read {self._path}: {first_line(error)}. Run the command that wrote it again."
            ) from None


def _batch_rows(metadata: pq.FileMetaData) -> int:
    """Fewer where rows are long, as those with a score for every token are."""
    stored_bytes = sum(metadata.row_group(number).total_byte_size for number in range(metadata.num_row_groups))
    return max(_FEWEST_BATCH_ROWS, min(_MOST_BATCH_ROWS, 2 * _BUFFER_BYTES * metadata.num_rows // max(stored_bytes, 1)))
