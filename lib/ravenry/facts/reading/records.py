"""Rows of named fields from a user's files and tables. A bad row is named by its file and line."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from textwrap import shorten
from typing import IO, TYPE_CHECKING, Any, TypeVar

import orjson
import pyarrow as pa

from ravenry.io import files
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.cells import items
from ravenry.io.columns import Columns, Wanted, plain
from ravenry.io.config import Encoding
from ravenry.io.json_records import spans_lines
from ravenry.io.names import suffixes
from ravenry.io.row_text import mended
from ravenry.io.whole_files import opened
from ravenry.runtime.errors import from_executors
from ravenry.runtime.frames import mapped, quoted
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

T = TypeVar("T")
_QUOTED_CHARACTERS = 160
Values = dict[str, Any]
_Placed = Iterator[tuple[int | str, Values]]
"""Rows, each with its zero-based line or the words that place it."""


@dataclass(frozen=True)
class Fields:
    """The fields to read, each with the column names that it may have, best first."""

    required: Mapping[str, Sequence[str]]
    """The first of them must hold text."""
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)
    hints: Mapping[str, str] = field(default_factory=dict)
    """What to do about a missing field."""

    def among(self, columns: Iterable[str]) -> dict[str, str]:
        """The column of each field that is there. A missing required field is refused."""
        present = {plain(column): column for column in reversed(list(columns))}
        chosen = {}
        for name, spellings in {**self.required, **self.optional}.items():
            if column := next(filter(None, (present.get(plain(spelling)) for spelling in spellings)), None):
                chosen[name] = column
            elif name in self.required:
                found = f"The fields are: {', '.join(list(reversed(present.values()))[:40]) or 'none'}."
                raise BadInput(f"there is no {spellings[0]!r}", remedy=f"{found} {self.hints.get(name, '')}".strip())
        return chosen


@dataclass(frozen=True)
class _Columns(Wanted):
    """Has the guarded reader bring every field as an extra column."""

    fields: Fields = field(default_factory=lambda: Fields({}))

    def choose(self, columns: Sequence[str], strings: Sequence[str] = ()) -> Columns:
        self.fields.among(columns)
        return super().choose(columns)._replace(id=None)


def read_file(
    session: Session,
    path: str,
    encoding: Encoding,
    fields: Fields,
    parse: Callable[[Values], T],
    faults: Faults | None = None,
) -> Iterator[T]:
    """Parse each row of a JSON file or a table's file. `parse` raises `BadInput` for a bad one.

    With `faults`, the user may ask for bad rows to be skipped and counted.
    """
    counted = faults or Faults()
    with opened(session, path) as file:
        try:
            yield from _parsed(_rows(path, file, encoding, fields, counted, faults is not None), parse, counted)
        except BadInput as fault:
            raise fault.explained(path, offer_skip=faults is not None) from None


def parsed_frame(
    frame: DataFrame, name: str, fields: Fields, parse: Callable[[Values], Values], schema: pa.Schema
) -> DataFrame:
    """Parse each row of a table on the executors, which keep the result."""
    try:
        columns = fields.among(frame.columns)
    except BadInput as fault:
        raise fault.explained(name, offer_skip=False) from None
    rows = frame.select(*(frame[quoted(column)].alias(own) for own, column in columns.items()))
    with from_executors():
        return mapped(rows, partial(_parsed_table, name, parse, schema), schema).localCheckpoint()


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


def _parsed(rows: _Placed, parse: Callable[[Values], T], faults: Faults) -> Iterator[T]:
    for where, values in rows:
        try:
            yield parse(values)
        except BadInput as fault:
            faults.report("bad_rows", fault.cause, where, fault.remedy)


def _rows(path: str, file: IO[bytes], encoding: Encoding, fields: Fields, faults: Faults, skippable: bool) -> _Placed:
    format = suffixes(path)[0]
    if format in ("jsonl", "text", None):
        as_lines = files.Reading(Wanted(), "text", line_documents=True, passages=not skippable, encoding=encoding)
        first = next(files.read(path, file, as_lines, Faults(skip=True)), None)
        head = "\n".join(first.texts[:50].to_pylist()).encode() if isinstance(first, Records) else b""
        format = "jsonl" if format == "jsonl" or head.lstrip().startswith(b"{") else "csv"
        if format == "jsonl" and not spans_lines(head):
            return _json_lines(files.read(path, file, as_lines, faults), fields, faults)
    names = tuple(name for spellings in {**fields.required, **fields.optional}.values() for name in spellings)
    usual = [(plain(name),) for name in next(iter(fields.required.values()))]
    wanted = _Columns(text_flag="another header", usual=usual, extras=tuple(dict.fromkeys(names)), fields=fields)
    reading = files.Reading(wanted, format, passages=not skippable, encoding=encoding)
    return _cells(files.read(path, file, reading, faults), fields)


def _json_lines(blocks: Iterable[Any], fields: Fields, faults: Faults) -> _Placed:
    """Each line is parsed once, and its lists and objects stay as they are."""
    known: dict[tuple[str, ...], dict[str, str]] = {}
    for block in blocks:
        for line, text in zip(block.lines.tolist(), block.texts.to_pylist(), strict=True):
            if text and not text.isspace():
                try:
                    record = _object_in(text, faults)
                    columns = known.get(keys := tuple(record)) or known.setdefault(keys, fields.among(keys))
                except BadInput as fault:
                    faults.report("bad_rows", fault.cause, line, fault.remedy)
                else:
                    yield line, {name: record[column] for name, column in columns.items()}


def _object_in(text: str, faults: Faults) -> Values:
    try:
        record = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:  # Python writes NaN for a missing value, and joined files keep their byte-order marks
            loose = json.dumps(
                json.loads(text.removeprefix("\ufeff"), parse_constant=lambda _: None), ensure_ascii=False
            )
            record = orjson.loads(mended(loose, faults))
        except (ValueError, TypeError, RecursionError):
            raise BadInput(f"broken JSON ({error.msg})") from None
    if not isinstance(record, dict):
        raise BadInput("the line is not a JSON object", remedy="Write one object, in curly braces, per line.")
    return record


def _cells(blocks: Iterable[Any], fields: Fields) -> _Placed:
    spelled = {**fields.required, **fields.optional}
    for block in blocks:
        filled = {name: cells for name, cells in block.extras.items() if cells.count(None) < len(cells)}
        columns = {
            own: next((filled[name] for name in names if name in filled), None) for own, names in spelled.items()
        }
        places = [f"row {row + 1}" for row in block.rows] if block.lines is None else block.lines.tolist()
        for at, where in enumerate(places):
            yield where, {own: cells[at] for own, cells in columns.items() if cells}


def optional_text(value: Any, name: str) -> str | None:
    """A string or a number as one line of text. None if it is missing or blank."""
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).split()) or None
    if isinstance(value, list | dict):
        raise BadInput(f"{name} is {'a list' if isinstance(value, list) else 'an object'}, not text")
    return None if value is None else json.dumps(value, default=str).strip('"')


def row_id(value: Any) -> str | None:
    """The user's name for a row. It decides nothing, so any value will do."""
    return optional_text(json.dumps(value) if isinstance(value, list | dict) else value, "id")


def text(value: Any, name: str) -> str:
    if (found := optional_text(value, name)) is None:
        raise BadInput(f"{name} is empty", remedy="Fill it in, or remove the row.")
    return found


def texts(value: Any, name: str) -> list[str]:
    """A list of texts, without the blank ones."""
    return [found for item in items(value) if (found := optional_text(item, f"an item of {name}"))]
