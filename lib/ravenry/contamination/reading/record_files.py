"""A small file as records, in a way that can write it again without some of them."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.io import files
from ravenry.io.arrow_records import arrow_writer, open_arrow, open_parquet, reading_of
from ravenry.io.blocks import Faults, Row
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.io.delimited import is_total
from ravenry.io.names import suffixes
from ravenry.io.rows import RowSource, explaining, file_rows
from ravenry.io.whole_files import text_of
from ravenry.io.workbook import workbook_without

Kept = Sequence[Any]
"""For each record: itself, what is left of it, or None if it is dropped."""


@dataclass
class RecordFile:
    path: str
    name: str
    """What to call its copy, which is not compressed."""
    records: list[Any]
    lines: list[int | None]
    write: Callable[[Kept], bytes]
    has_header: bool = True
    """If not, its columns are named by their numbers, from 1."""
    is_delimited: bool = False
    is_plain_text: bool = False


@dataclass(frozen=True)
class FileReading:
    wanted: Wanted
    """The names by which a header is known."""
    encoding: Encoding
    format: str | None = None
    format_flag: str = "--benchmark-format"
    lacks_header: Callable[[list[list[str]]], bool] = lambda rows: False
    is_record: Callable[[dict[str, Any]], bool] = lambda value: True
    """Whether a file's only object is a record, and not a wrapper around a list of them."""


def read_records(path: str, name: str, data: bytes, reading: FileReading) -> RecordFile:
    name = os.path.splitext(name)[0] if suffixes(path)[1] else name
    options = files.Reading(
        reading.wanted, reading.format, reading.format_flag, passages=True, encoding=reading.encoding
    )
    with explaining(path, options):
        source = file_rows(path, data, options, faults=Faults(), lacks_header=reading.lacks_header, as_written=True)
        if source.format in ("parquet", "arrow"):
            return _of_table(path, name, data, source.format)
        rows = [row for row in source.rows if not _is_blank(row, source)]
    if source.is_delimited and rows and is_total(list(rows[-1].values.values())):
        rows.pop()
    records = [row.values.strip() if source.format == "text" else row.values for row in rows]
    lines = [None if row.line is None else row.line + 1 for row in rows]
    file = RecordFile(
        path, name, records, lines, _json_file, source.has_header, source.is_delimited, source.format == "text"
    )
    if source.format == "xlsx":
        return replace(file, write=partial(_workbook_keeping, data, reading.wanted, rows))
    if source.format in ("json", "jsonl") and (unwrapped := _unwrapped(file, data, reading)):
        return unwrapped
    if source.format in ("jsonl", "csv", "tsv", "text"):
        return replace(file, write=partial(_lines_keeping, text_of(path, data, reading.encoding), rows, records))
    return file


def _is_blank(row: Row, source: RowSource) -> bool:
    if source.format == "text":
        return not row.values.strip()
    return source.is_delimited and not any(map(str.strip, row.values.values()))


def _of_table(path: str, name: str, data: bytes, format: str) -> RecordFile:
    """The table is read whole, so that its copy keeps every type."""
    with reading_of(format):
        if format == "parquet":
            return table_records(path, name, open_parquet(io.BytesIO(data)).read())
        return table_records(
            path, name, open_arrow(io.BytesIO(data)).read_all(), partial(arrow_writer, io.BytesIO(data))
        )


def table_records(path: str, name: str, table: pa.Table, new_writer: Callable[..., Any] | None = None) -> RecordFile:
    """Its copy is Parquet, unless `new_writer` makes another writer of a sink and a schema."""
    records = table.to_pylist()

    def write(kept: Kept) -> bytes:
        left = table.filter(pa.array([record is not None for record in kept], pa.bool_()))
        if any(new is not None and new is not old for new, old in zip(kept, records, strict=True)):
            left = pa.Table.from_pylist([record for record in kept if record is not None], table.schema)
        with (new_writer or partial(pq.ParquetWriter, compression="zstd"))(copy := io.BytesIO(), left.schema) as writer:
            writer.write_table(left)
        return copy.getvalue()

    return RecordFile(path, name, records, [None] * len(records), write)


def _unwrapped(file: RecordFile, data: bytes, reading: FileReading) -> RecordFile | None:
    """The items of a file that is one object around one list of them."""
    lone = file.records[0] if len(file.records) == 1 and isinstance(file.records[0], dict) else {}
    lists = [key for key, own in lone.items() if own and isinstance(own, list) and isinstance(own[0], dict)]
    if len(lists) != 1 or reading.is_record(lone) or text_of(file.path, data, reading.encoding).lstrip()[0] == "[":
        return None

    def write(kept: Kept) -> bytes:
        return _encoded(_json_text(lone | {lists[0]: _left(kept)}, 1))

    return replace(file, records=lone[lists[0]], lines=[None] * len(lone[lists[0]]), write=write)


def _lines_keeping(text: str, rows: list[Row], records: list[Any], kept: Kept) -> bytes:
    """The copy of a file in which each record has lines of its own. All other lines stay."""
    copy = list(io.StringIO(text, newline=""))
    for new, old, row in zip(kept, records, rows, strict=True):
        if new is not old and row.lines:
            blanks = [""] * (len(row.lines) - 1)
            copy[row.lines.start : row.lines.stop] = ["" if new is None else _json_text(new), *blanks]
    return _encoded("".join(copy))


def _workbook_keeping(data: bytes, wanted: Wanted, rows: list[Row], kept: Kept) -> bytes:
    dropped = [row.line or 0 for row, record in zip(rows, kept, strict=True) if record is None]
    return workbook_without(io.BytesIO(data), wanted, dropped)


def _left(kept: Kept) -> list[Any]:
    return [record for record in kept if record is not None]


def _json_text(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent) + "\n"


def _json_file(kept: Kept) -> bytes:
    return _encoded(_json_text(_left(kept), 1))


def _encoded(text: str) -> bytes:
    """Half of a surrogate pair can only have come from a JSON escape, and becomes one again."""
    return text.encode(errors="backslashreplace")
