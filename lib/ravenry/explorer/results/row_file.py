"""A working copy of a table, in blocks so small that any row is read at once.

Parquet has to decode up to a million rows to reach one. With this copy, a page costs the same in a table of any size.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

_BLOCK_ROWS, _SCANNED_BYTES = 128, 1 << 20


class RowFile:
    def __init__(self, path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
        """Write the copy."""
        self.path, self.size, self.bytes_in_memory = path, 0, 0
        self.schema = pa.schema([field.with_type(_plain(field.type)) for field in schema])
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_file(str(path), self.schema, options=options) as writer:
            waiting = self.schema.empty_table()
            for part in parts:
                self.size += len(part)
                self.bytes_in_memory += part.nbytes
                waiting = pa.concat_tables([waiting, part.cast(self.schema)]).combine_chunks()
                whole = len(waiting) - len(waiting) % _BLOCK_ROWS
                if whole:
                    writer.write_table(waiting[:whole], _BLOCK_ROWS)
                waiting = waiting[whole:]
            if len(waiting):
                writer.write_table(waiting)

    def take(self, rows: ArrayLike, columns: Sequence[str]) -> pa.Table:
        """Some rows, by their numbers. Each block is read once, and only its wanted rows are kept."""
        numbers = np.asarray(rows, np.int64)
        if not len(numbers):
            return self.schema.empty_table().select(columns)
        order = np.argsort(numbers)
        blocks, firsts = np.unique(numbers[order] // _BLOCK_ROWS, return_index=True)
        within_blocks = np.split(numbers[order] % _BLOCK_ROWS, firsts[1:])
        with pa.OSFile(str(self.path)) as file:
            reader = self._reader(file, columns)
            kept = [
                reader.get_batch(block).take(own) for block, own in zip(blocks.tolist(), within_blocks, strict=True)
            ]
        return pa.Table.from_batches(kept).take(np.argsort(order)).select(columns)

    def scan(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """All rows in order, about a megabyte at a time."""
        with pa.OSFile(str(self.path)) as file:
            reader = self._reader(file, columns)
            blocks, size = [], 0
            for number in range(reader.num_record_batches):
                blocks.append(reader.get_batch(number))
                size += blocks[-1].get_total_buffer_size()
                if size >= _SCANNED_BYTES or number == reader.num_record_batches - 1:
                    yield pa.concat_batches(blocks).select(columns)
                    blocks, size = [], 0

    def _reader(self, file: pa.OSFile, columns: Sequence[str]) -> pa.ipc.RecordBatchFileReader:
        fields = sorted(map(self.schema.get_field_index, columns))
        return pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False))


def _plain(kind: pa.DataType) -> pa.DataType:
    """An Arrow file holds one dictionary for a column, where Parquet has many."""
    return kind.value_type if pa.types.is_dictionary(kind) else kind
