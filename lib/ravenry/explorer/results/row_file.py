"""A working copy of a table, in blocks so small that any row is read at once.

Parquet has to decode up to a million rows to reach one. With this copy, a page costs the same in a table of any size.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

_BLOCK_ROWS, _SCANNED_BYTES = 128, 1 << 20


class RowFile:
    def __init__(self, path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
        """Write the copy."""
        self.path, self.size = path, 0
        self.schema = pa.schema([field.with_type(_plain(field.type)) for field in schema])
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_file(str(path), self.schema, options=options) as writer:
            waiting = self.schema.empty_table()
            for part in parts:
                self.size += len(part)
                waiting = pa.concat_tables([waiting, part.cast(self.schema)]).combine_chunks()
                whole = len(waiting) - len(waiting) % _BLOCK_ROWS
                if whole:
                    writer.write_table(waiting[:whole], _BLOCK_ROWS)
                waiting = waiting[whole:]
            if len(waiting):
                writer.write_table(waiting)

    def take(self, rows: Sequence[int], columns: Sequence[str]) -> list[dict[str, object]]:
        """Some rows, by their numbers."""
        with pa.OSFile(str(self.path)) as file:
            reader = self._reader(file, columns)
            blocks = {number: reader.get_batch(number) for number in {row // _BLOCK_ROWS for row in rows}}
        return [blocks[row // _BLOCK_ROWS].slice(row % _BLOCK_ROWS, 1).to_pylist()[0] for row in rows]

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
