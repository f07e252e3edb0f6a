"""Writing a file again without some of its records, in its own format, compression and encoding."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.io import files, streams
from ravenry.io.arrow_records import arrow_writer, open_arrow, open_parquet
from ravenry.io.blocks import BLOCK_BYTES
from ravenry.io.delimited import rows_under_header
from ravenry.io.json_records import placed_json_values
from ravenry.io.warc import ranges_of_pages
from ravenry.io.workbook import workbook_without

_Lines = Callable[[], Iterator[bytes]]
_PARQUET_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}


def write_without(
    source: IO[bytes], copy: IO[bytes], shape: files.Shape, reading: files.Reading, dropped: Mapping[int, int]
) -> None:
    """`dropped` gives the line of each such record by its row, as the reader numbers them. All else stays as it is."""
    lines = set(dropped.values())
    if shape.format == "parquet":
        _write_parquet(source, copy, dropped)
    elif shape.format == "arrow":
        reader = open_arrow(source)
        _write_batches(reader, arrow_writer(source, copy, reader.schema), dropped)
    elif shape.format == "xlsx":
        copy.write(workbook_without(source, reading.wanted, lines))
    elif shape.format == "warc":
        ranges = ranges_of_pages(streams.decompressed(source, shape.compression), dropped)
        pages = _bytes_without(streams.decompressed(source, shape.compression), ranges)
        copy.writelines(streams.compressed(pages, shape.compression))
    else:
        read = partial(_lines, source, shape, reading)
        if shape.format == "json":
            kept: Iterable[bytes] = [_json_without(b"".join(read()).decode(), dropped).encode()]
        else:
            kept = _lines_without(read(), _line_ranges(read, shape, reading, lines))
        if shape.encoding != "utf-8":
            kept = codecs.iterencode(map(bytes.decode, kept), shape.encoding)
        copy.writelines(streams.compressed(kept, shape.compression))


def _lines(source: IO[bytes], shape: files.Shape, reading: files.Reading) -> Iterator[bytes]:
    """Those that can be read. Whoever chose records to drop has been told of any damage."""
    with suppress(streams.Damaged):
        for piece in streams.cut(files.content(source, reading, shape, BLOCK_BYTES), False):
            yield from piece.splitlines(keepends=True)


def _line_ranges(read: _Lines, shape: files.Shape, reading: files.Reading, firsts: set[int]) -> list[range]:
    """The lines of the records that start on the lines `firsts`, in order."""
    if shape.format in ("csv", "tsv"):
        lines = (line.decode(errors="surrogateescape") for line in streams.without_mark(read()))
        _, rows = rows_under_header(lines, shape.format == "tsv", reading.wanted)
        return [row.lines for row in rows if row.lines.start in firsts]
    return [range(line, line + 1) for line in sorted(firsts)]


def _bytes_without(chunks: Iterator[bytes], ranges: list[tuple[int, int | None]]) -> Iterator[bytes]:
    """The bytes outside these ranges, which are in order. The last may have no end."""
    pending = [(start, sys.maxsize if stop is None else stop) for start, stop in reversed(ranges)]
    base = done = 0
    with suppress(streams.Damaged):
        for chunk in chunks:
            while pending and pending[-1][0] < base + len(chunk):
                start, stop = pending.pop()
                yield chunk[max(done - base, 0) : start - base]
                done = stop
            yield chunk[max(done - base, 0) :]
            base += len(chunk)


def _lines_without(lines: Iterator[bytes], ranges: list[range]) -> Iterator[bytes]:
    numbered = enumerate(lines)
    for dropped in chain(ranges, [range(sys.maxsize, sys.maxsize)]):
        for number, line in numbered:
            if number < dropped.start:
                yield line
            elif number == dropped.stop - 1:
                break


def _json_without(text: str, rows: Collection[int]) -> str:
    text = text.removeprefix("\ufeff")
    kept = [text[place] for row, (_, _, place) in enumerate(placed_json_values(text)) if row not in rows]
    return "[\n" + ",\n".join(kept) + "\n]\n" if text.lstrip().startswith("[") else "\n".join([*kept, ""])


def _write_parquet(source: IO[bytes], copy: IO[bytes], rows: Collection[int]) -> None:
    parquet = open_parquet(source)
    first = parquet.metadata.row_group(0)
    codec = first.column(0).compression
    has_int96 = any(first.column(number).physical_type == "INT96" for number in range(first.num_columns))
    writer = pq.ParquetWriter(
        copy,
        parquet.schema_arrow,
        compression=_PARQUET_CODECS.get(codec, codec),
        use_deprecated_int96_timestamps=has_int96,
    )
    _write_batches(_bounded_groups(parquet), writer, rows)


def _bounded_groups(parquet: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """The row groups, with the large ones in several batches."""
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        rows = max(1, min(32 * BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1), 1 << 14))
        yield from parquet.iter_batches(rows, [number], use_threads=False)


def _write_batches(batches: Iterable[pa.RecordBatch], writer: Any, rows: Collection[int]) -> None:
    dropped, first = np.fromiter(rows, np.int64), 0
    with writer:
        for batch in batches:
            kept = batch.filter(pa.array(~np.isin(np.arange(first, first + len(batch)), dropped)))
            first += len(batch)
            if len(kept):
                writer.write_batch(kept)
