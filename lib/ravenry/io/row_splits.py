"""Dividing a large file of rows into splits that tasks open themselves."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.io import files, streams
from ravenry.io.arrow_records import open_parquet
from ravenry.io.blocks import BadInput, Faults, Row
from ravenry.io.json_records import json_line_rows
from ravenry.io.listing import File, changed_during_run
from ravenry.io.rows import RowSource, arrow_rows, checked_rows, explaining
from ravenry.io.streams import Damaged
from ravenry.io.whole_files import opened
from ravenry.runtime import spill
from ravenry.runtime.filesystems.access import file_system_for_tasks
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import is_remote
from ravenry.runtime.session import Session
from ravenry.runtime.sharing import executors_see

SPLIT_BYTES = 4 << 20
_LEAST_SPLITS = 3
_BATCH_ROWS = 1024


class RowSplit(NamedTuple):
    """A range of the bytes of a JSON Lines file, or of the rows of a Parquet file."""

    file: File
    store: FileSystem
    format: str
    start: int
    stop: int

    @contextmanager
    def open(self, reading: files.Reading, faults: Faults) -> Iterator[RowSource]:
        """The rows of the split. A `BadInput` that is raised meanwhile is told with its place in the whole file."""
        path, size = self.file.path, self.file.size
        with files.opened(path, self.store) as stream, explaining(path, reading):
            if stream.seek(0, 2) != size:
                raise changed_during_run(path)
            if self.format == "parquet":
                parquet = open_parquet(stream)
                values = arrow_rows(_batches(parquet, self.start, self.stop), self.format)
                rows = (Row(value, number) for number, value in enumerate(values, self.start))
                yield RowSource(path, self.format, checked_rows(rows, faults), parquet.schema_arrow.names)
                return
            start, stop = streams.split_range(stream, self.start, self.stop, size, at_spaces=False)
            lines = json_line_rows(files.numbered_range(stream, start, stop), faults, mend=True)
            try:
                yield RowSource(path, self.format, checked_rows(lines, faults))
            except BadInput as fault:
                if isinstance(fault.where, int):
                    fault.where += files.lines_before(stream, start)
                raise


def is_large(file: File) -> bool:
    """Whether a file has enough bytes to be worth splitting."""
    return file.size > _LEAST_SPLITS * SPLIT_BYTES


def row_splits(session: Session, file: File, reading: files.Reading) -> list[RowSplit]:
    """The splits of a file. One that is small, has a format that cannot be split or is hidden from tasks has none."""
    if not is_large(file):
        return []
    format, starts = "", range(0)
    with opened(session, file.path) as stream, explaining(file.path, reading), suppress(Damaged):
        format, starts = _starts(file, stream, reading)
    if not starts or not (is_remote(file.path) or executors_see(session.get(), file.path)):
        return []
    store = file_system_for_tasks(session, file.path, file.size)
    if store is None:
        return []
    return [RowSplit(file, store, format, start, min(start + starts.step, starts.stop)) for start in starts]


def _starts(file: File, stream: IO[bytes], reading: files.Reading) -> tuple[str, range]:
    """The file's format, and where its splits start."""
    shape = files.detect(file.path, stream, reading)
    if shape.compression or shape.format not in ("jsonl", "parquet"):
        return shape.format, range(0)
    if shape.format == "jsonl":
        return shape.format, range(0, file.size if shape.encoding == "utf-8" else 0, SPLIT_BYTES)
    metadata = open_parquet(stream).metadata
    unpacked = sum(metadata.row_group(number).total_byte_size for number in range(metadata.num_row_groups))
    rows = min(SPLIT_BYTES * metadata.num_rows // max(unpacked, 1), spill.PIECE_ROWS)
    return shape.format, range(0, metadata.num_rows, max(rows, 1))


def _batches(parquet: pq.ParquetFile, start: int, stop: int) -> Iterator[pa.RecordBatch]:
    """The rows from `start` up to `stop`. A row group can only be read from its first row."""
    sizes = [parquet.metadata.row_group(number).num_rows for number in range(parquet.num_row_groups)]
    firsts = list(accumulate(sizes, initial=0))
    groups = [number for number in range(len(sizes)) if firsts[number] < stop and firsts[number + 1] > start]
    at = firsts[groups[0]]
    for batch in parquet.iter_batches(_BATCH_ROWS, groups, use_threads=False):
        if at + len(batch) > start:
            yield batch[max(start - at, 0) : stop - at]
        at += len(batch)
        if at >= stop:
            return
