"""The one reader of rows, for the small side of every job. Files, tables, frames and lists all give the same `Row`s.

`Fields` names the values that a job wants of each row, and `ravenry.io.cells` gives them their types.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from textwrap import shorten
from typing import IO, TYPE_CHECKING, Any, Literal, TypeVar

import pyarrow as pa

from ravenry.io import files
from ravenry.io.arrow_records import open_arrow, open_parquet, reading_of
from ravenry.io.arrow_values import python_rows
from ravenry.io.blocks import BadInput, Faults, Row, invalid_utf8, report_utf8
from ravenry.io.columns import Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.io.delimited import HeaderTest, delimited_sheet
from ravenry.io.documents import DOCUMENT_FORMATS
from ravenry.io.fields import by_plain_name, listed_columns, plain
from ravenry.io.json_records import json_line_rows, json_text_rows
from ravenry.io.plain_text import line_records
from ravenry.io.row_text import mended_value
from ravenry.io.spark_tables import collected_rows
from ravenry.io.streams import Damaged, decompressed
from ravenry.io.warc import warc_records
from ravenry.io.whole_files import opened
from ravenry.io.workbook import workbook_sheet
from ravenry.runtime.errors import from_executors
from ravenry.runtime.frames import mapped, quoted
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

T = TypeVar("T")
Values = dict[str, Any]
BY_LINES = files.Reading(Wanted(), "text", passages=True)
_BATCH_ROWS = 1024
_QUOTED_CHARACTERS = 160


@dataclass
class RowSource:
    """A file, a table or a list, while it is read. Its rows can be gone through once."""

    name: str
    format: str
    """As `files.Shape` has it; or `table` for rows that have no order of their own, or `list`."""
    rows: Iterator[Row]
    columns: list[str] | None = None
    """Where a header or a schema declares them."""
    has_header: bool = True
    """If not, its columns are named by their numbers, from 1."""

    @property
    def is_delimited(self) -> bool:
        return self.format in ("csv", "tsv", "xlsx")

    def place_of(self, row: Row) -> str:
        """The file and the line or row, for a message."""
        return f"{self.name}, {row.where if row.line is None else f'line {row.line + 1}'}"


@dataclass(frozen=True)
class Fields:
    """The fields to read, each with the column names that it may have, best first."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)
    flags: Mapping[str, str] = field(default_factory=dict)
    """The flag that names a field's column."""

    @classmethod
    def named(cls, required: Iterable[str], optional: Iterable[str] = ()) -> Fields:
        """Fields that each have one name."""
        return cls({name: (name,) for name in required}, {name: (name,) for name in optional})

    def reading(
        self, encoding: Encoding = UTF8, takes: Literal["fields", "either"] = "fields", *, skippable: bool = False
    ) -> files.Reading:
        """How to read a file of these fields. Its header is known by the required ones."""
        required, optional = (
            [name for own in side.values() for name in own] for side in (self.required, self.optional)
        )
        wanted = Wanted(usual=([plain(name) for name in required],), extras=tuple(optional))
        return files.Reading(wanted, passages=not skippable, encoding=encoding, takes=takes)

    def among(self, columns: Sequence[str]) -> dict[str, str]:
        """The column of each field that is there. A missing required field is refused."""
        spelled, chosen = by_plain_name(tuple(columns)), {}
        for name, spellings in {**self.required, **self.optional}.items():
            found = [own if own in columns else spelled[plain(own)] for own in spellings if plain(own) in spelled]
            if found:
                chosen[name] = found[0]
        missing = [name for name in self.required if name not in chosen]
        if missing:
            flags = [self.flags[name] for name in missing if name in self.flags]
            remedy = f" Name {'it' if len(flags) == 1 else 'them'} with {' and '.join(flags)}." if flags else ""
            cause = (
                f"there is no {' and no '.join(repr(self.required[name][0]) for name in missing[: len(flags) or 1])}"
            )
            raise BadInput(cause, remedy=listed_columns(columns) + remedy)
        return chosen

    def read(self, source: RowSource, parse: Callable[[Values, Row], T], faults: Faults | None = None) -> Iterator[T]:
        """What `parse` makes of each row's fields. It raises `BadInput` for a bad row, which `faults` may skip."""
        faults = faults or Faults()
        if source.columns:
            self.among(source.columns)
        known: dict[tuple[str, ...], dict[str, str]] = {}
        for row in source.rows:
            try:
                if not isinstance(row.values, dict):
                    raise BadInput(
                        "the line is not a JSON object", remedy="Write one object, in curly braces, per line."
                    )
                keys = tuple(row.values)
                if keys not in known:
                    known[keys] = self.among(keys)
                yield parse({name: row.values[column] for name, column in known[keys].items()}, row)
            except BadInput as fault:
                faults.report("bad_rows", fault.cause, row.where, fault.remedy)

    def read_file(
        self,
        session: Session,
        path: str,
        encoding: Encoding,
        parse: Callable[[Values], T],
        faults: Faults | None = None,
    ) -> Iterator[T]:
        """The same for a file. With `faults`, the user may ask for bad rows to be skipped and counted."""
        reading = self.reading(encoding, skippable=faults is not None)
        return self.read_opened(open_rows(session, path, reading, faults), parse, faults)

    def read_opened(
        self, opening: AbstractContextManager[RowSource], parse: Callable[[Values], T], faults: Faults | None
    ) -> Iterator[T]:
        """The same for whatever `opening` opens, such as a split of a file."""
        with opening as source:
            yield from self.read(source, lambda values, _: parse(values), faults)
        if faults and "broken_json_lines" in faults.counts:
            faults.counts["bad_rows"] += faults.counts.pop("broken_json_lines")

    def read_on_executors(
        self, frame: DataFrame, name: str, parse: Callable[[Values], Values], schema: pa.Schema
    ) -> DataFrame:
        """The same for a table that is too large for the driver. The executors keep the result."""
        with explaining(name):
            columns = self.among(frame.columns)
        rows = frame.select(*(frame[quoted(column)].alias(own) for own, column in columns.items()))
        with from_executors():
            return mapped(rows, partial(_parsed_table, name, parse, schema), schema).localCheckpoint()


@contextmanager
def explaining(name: str, reading: files.Reading = BY_LINES) -> Iterator[None]:
    """Turn a fault in the input called `name` into the message that the user sees."""
    try:
        yield
    except BadInput as fault:
        raise files.explained(fault, name, reading) from None
    except Damaged as damage:
        raise files.explained(BadInput(str(damage), None, damage.remedy), name, reading) from None


@contextmanager
def open_rows(session: Session, path: str, reading: files.Reading, faults: Faults | None = None) -> Iterator[RowSource]:
    """The rows of a file. A `BadInput` that is raised meanwhile is told as one of this file."""
    with opened(session, path) as file, explaining(path, reading):
        yield file_rows(path, file, reading, faults or Faults())


def read_lines(session: Session, path: str, encoding: Encoding) -> list[str]:
    """Every line of a file, blank ones included."""
    with open_rows(session, path, replace(BY_LINES, encoding=encoding)) as source:
        return [row.values for row in source.rows]


def file_rows(
    path: str,
    file: IO[bytes] | bytes,
    reading: files.Reading,
    faults: Faults,
    *,
    lacks_header: HeaderTest | None = None,
    as_written: bool = False,
) -> RowSource:
    """A row per record, or per line of plain text. Unless they are wanted `as_written`, half characters are mended."""
    file = io.BytesIO(file) if isinstance(file, bytes) else file
    try:
        source = _source(path, file, reading, faults, lacks_header, not as_written)
    except Damaged as damage:
        faults.report("damaged_files", str(damage), None, damage.remedy)
        return RowSource(path, "text", iter(()))
    return replace(source, rows=checked_rows(source.rows, faults))


def frame_rows(frame: DataFrame, name: str) -> RowSource:
    """The rows of a Spark DataFrame, in whatever order they come."""
    return RowSource(name, "table", checked_rows(_numbered(collected_rows(frame)), Faults()), frame.columns)


def listed_rows(values: Iterable[Any], name: str, faults: Faults) -> RowSource:
    """A program's own dicts or strings, which are read as the items of a JSON array are."""
    return RowSource(name, "list", _numbered(mended_value(value, faults) for value in values))


def _source(
    path: str, file: IO[bytes], reading: files.Reading, faults: Faults, lacks_header: HeaderTest | None, mend: bool
) -> RowSource:
    shape = files.detect(path, file, reading)
    format, has_blank_rows = shape.format, reading.passages and reading.takes == "text"
    if format == "parquet":
        parquet = open_parquet(file)
        rows = arrow_rows(parquet.iter_batches(_BATCH_ROWS), format)
        return RowSource(path, format, _numbered(rows), parquet.schema_arrow.names)
    if format == "arrow":
        reader = open_arrow(file)
        return RowSource(path, format, _numbered(arrow_rows(reader, format)), reader.schema.names)
    if format in DOCUMENT_FORMATS:
        return RowSource(path, format, _numbered([files.document(file, reading, shape).text]))
    if format == "warc":
        pages = warc_records(decompressed(file, shape.compression), faults)
        return RowSource(path, format, _numbered({"id": page.id, "text": page.text} for page in pages))
    if format == "xlsx":
        sheet = workbook_sheet(file, reading.wanted, faults, has_blank_rows, lacks_header)
        return RowSource(path, format, sheet.rows, sheet.columns, sheet.has_header)
    pieces = files.numbered_content(file, reading, shape)
    if format in ("csv", "tsv"):
        sheet = delimited_sheet(pieces, format == "tsv", reading.wanted, faults, has_blank_rows, lacks_header)
        return RowSource(path, format, sheet.rows, sheet.columns, sheet.has_header)
    if format in ("jsonl", "json"):
        return RowSource(
            path, format, (json_line_rows if format == "jsonl" else json_text_rows)(pieces, faults, mend=mend)
        )
    lines = (
        Row(text, number, range(number, number + 1))
        for block in line_records(pieces, faults)
        for text, number in zip(block.texts.to_pylist(), block.rows.tolist(), strict=True)
    )
    return RowSource(path, format, lines)


def arrow_rows(batches: Iterable[pa.RecordBatch], format: str) -> Iterator[Values]:
    with reading_of(format):
        for batch in batches:
            yield from python_rows(pa.Table.from_batches([batch]))


def _numbered(values: Iterable[Any]) -> Iterator[Row]:
    return (Row(value, number) for number, value in enumerate(values))


def checked_rows(rows: Iterator[Row], faults: Faults) -> Iterator[Row]:
    """The rows whose text is all valid. Text that is not comes from the formats as bytes."""
    try:
        for row in rows:
            values = row.values.values() if isinstance(row.values, dict) else ()
            broken = [value for value in values if type(value) is bytes]
            if broken and (error := invalid_utf8(broken[0])):
                report_utf8(faults, error, row.where)
            else:
                yield row
    except Damaged as damage:
        faults.report("damaged_files", str(damage), None, damage.remedy)


def _parsed_table(name: str, parse: Callable[[Values], Values], schema: pa.Schema, table: pa.Table) -> pa.Table:
    """A table's rows have no numbers, so a bad one is quoted."""
    parsed = []
    for row in table.to_pylist():
        try:
            parsed.append(parse(row))
        except BadInput as fault:
            known = {key: row[key] for key in ("id", *row) if row.get(key) is not None}
            fault.where = f"the row {shorten(str(known), _QUOTED_CHARACTERS, placeholder=' ...')}"
            raise fault.explained(name, offer_skip=False) from None
    return pa.Table.from_pylist(parsed, schema)
