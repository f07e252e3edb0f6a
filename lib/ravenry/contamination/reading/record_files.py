"""A small file as records, in a way that can write it again without some of them."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.io import delimited, files
from ravenry.io.arrow_records import arrow_writer, open_arrow, open_parquet
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.columns import Wanted, plain
from ravenry.io.config import Encoding
from ravenry.io.json_records import json_values, spans_lines
from ravenry.io.names import suffixes
from ravenry.io.signatures import binary_format, refuse_pointer
from ravenry.io.streams import Damaged, count_lines
from ravenry.io.whole_files import text_of
from ravenry.io.workbook import csv_rows, workbook_without
from ravenry.runtime.errors import InputError, first_line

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


@contextmanager
def explaining(path: str) -> Iterator[None]:
    try:
        yield
    except BadInput as fault:
        raise fault.explained(path, offer_skip=False) from None
    except (Damaged, pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: {first_line(error)}. Restore the file.") from None


def read_records(path: str, name: str, data: bytes, reading: FileReading) -> RecordFile:
    named_format, compression = suffixes(path)
    format = binary_format(data[:16]) or reading.format or named_format
    name = os.path.splitext(name)[0] if compression else name
    with explaining(path):
        refuse_pointer(data)
        if format == "parquet":
            return table_records(path, name, open_parquet(io.BytesIO(data)).read())
        if format == "arrow":
            table = open_arrow(io.BytesIO(data)).read_all()
            return table_records(path, name, table, partial(arrow_writer, io.BytesIO(data)))
        if format == "xlsx":
            return _read_workbook(path, name, data, reading)
        text = text_of(path, data, reading.encoding)
        if reading.format is None and format in (None, "text"):
            unnamed = files.Reading(Wanted(), None, reading.format_flag, encoding=reading.encoding)
            files.probe(path, io.BytesIO(data), unnamed)
        if format == "jsonl":
            return _read_json(path, name, text, reading)
        lines = _lines_of(text)
        is_table = format in ("csv", "tsv")
        if named_format in ("csv", "tsv") and not is_table:  # reading it as text was once the way to say "no header"
            is_table, format = _headerless_rows(lines, named_format == "tsv", reading) is not None, named_format
        if is_table:
            records, rows, has_header = _read_delimited(lines, format == "tsv", reading)
            ranges = [row.lines for row in rows]
            return _of_lines(path, name, records, lines, ranges, has_header=has_header, is_delimited=True)
    ranges = [range(number, number + 1) for number, line in enumerate(lines) if line.strip()]
    return _of_lines(path, name, [lines[own.start].strip() for own in ranges], lines, ranges, is_plain_text=True)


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


def _lines_of(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def _of_lines(
    path: str, name: str, records: list[Any], lines: list[str], ranges: list[range], **kind: bool
) -> RecordFile:
    """A file in which each record has lines of its own. All other lines stay."""

    def write(kept: Kept) -> bytes:
        copy = list(lines)
        for new, old, own in zip(kept, records, ranges, strict=True):
            if new is not old:
                copy[own.start : own.stop] = ["" if new is None else _json_text(new), *[""] * (len(own) - 1)]
        return _encoded("".join(copy))

    return RecordFile(path, name, records, [own.start + 1 for own in ranges], write, **kind)


def _read_delimited(
    lines: list[str], tabs: bool, reading: FileReading
) -> tuple[list[dict[str, str]], list[delimited.Row], bool]:
    """The records, their rows, and whether there is a header."""
    rows = _headerless_rows(lines, tabs, reading)
    has_header = rows is None
    if rows is None:
        names, found = delimited.rows_under_header(iter(lines), tabs, reading.wanted)
        rows = [row for row in found if not row.is_blank]
    else:
        names = [str(number) for number in range(1, len(rows[0].cells) + 1)]
    filled = [plain(name) for name in names if name]
    if twice := next((name for name in filled if filled.count(name) > 1 and name in reading.wanted.names), None):
        raise BadInput(f"{filled.count(twice)} columns are named {twice!r}", remedy="Rename all but one.")
    width = max((number for number, name in enumerate(names, 1) if name), default=0)
    for row in rows:
        if delimited.is_ragged(row, width):
            delimited.report_ragged(row, width, Faults(), "the header" if has_header else "the first")
    records = [{name: cell for name, cell in zip(names, row.cells, strict=False) if name} for row in rows]
    return records, rows, has_header


def _headerless_rows(lines: list[str], tabs: bool, reading: FileReading) -> list[delimited.Row] | None:
    for separator in delimited.separators_of(tabs):
        with suppress(BadInput):  # the quotes pair up only around the right separator
            rows = [row for row in delimited.rows_without_header(lines, separator) if not row.is_blank]
            if rows and reading.lacks_header([row.cells for row in rows]):
                return rows
    return None


def _read_workbook(path: str, name: str, data: bytes, reading: FileReading) -> RecordFile:
    sheet = csv_rows(io.BytesIO(data), reading.wanted)
    row_at = {line: number for number, line in enumerate(accumulate(map(count_lines, sheet), initial=0))}
    records, rows, has_header = _read_delimited(_lines_of(b"".join(sheet).decode()), False, reading)
    numbers = [row_at[row.lines.start] for row in rows]

    def write(kept: Kept) -> bytes:
        dropped = [number for number, record in zip(numbers, kept, strict=True) if record is None]
        return workbook_without(io.BytesIO(data), reading.wanted, dropped)

    return RecordFile(path, name, records, [number + 1 for number in numbers], write, has_header, is_delimited=True)


def _read_json(path: str, name: str, text: str, reading: FileReading) -> RecordFile:
    """JSON Lines, an array, or an object whose one list of records holds the items."""
    placed = list(json_values(text))
    values, starts = [value for value, _ in placed], [line for _, line in placed]
    lone = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
    in_array = text.lstrip().startswith("[")
    lists = [key for key, own in lone.items() if own and isinstance(own, list) and isinstance(own[0], dict)]
    if len(lists) == 1 and not in_array and not reading.is_record(lone):
        records = lone[lists[0]]
        return RecordFile(
            path, name, records, [None] * len(records), lambda kept: _json_file(lone | {lists[0]: _left(kept)})
        )
    if spans_lines(text[:1000].encode()) or len(set(starts)) < len(starts):
        return RecordFile(path, name, values, [line + 1 for line in starts], lambda kept: _json_file(_left(kept)))
    lines = _lines_of(text)
    return _of_lines(path, name, values, lines, list(map(range, starts, [*starts[1:], len(lines)])))


def _left(kept: Kept) -> list[Any]:
    return [record for record in kept if record is not None]


def _json_text(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent) + "\n"


def _json_file(value: Any) -> bytes:
    return _encoded(_json_text(value, 1))


def _encoded(text: str) -> bytes:
    """Half of a surrogate pair can only have come from a JSON escape, and becomes one again."""
    return text.encode(errors="backslashreplace")
