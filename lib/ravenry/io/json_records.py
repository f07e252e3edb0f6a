"""JSON Lines, and JSON files that hold an array or a run of indented objects."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from ravenry.io.blocks import (
    MAX_RECORD_BYTES,
    NOT_UTF8,
    BadInput,
    Faults,
    Record,
    Records,
    block_of,
    gathered,
    invalid_utf8,
    report_utf8,
)
from ravenry.io.columns import Columns, Wanted, plain
from ravenry.io.json_columns import plain_columns
from ravenry.io.plain_text import Numbered
from ravenry.io.row_text import KINDS, RowText, label, mended

MAX_DEPTH = 1024
_SAMPLED = 50
_MOST_ODD_BLOCKS = 3
_TOO_DEEP = f"JSON nested deeper than the limit of {MAX_DEPTH} levels"
_SPREAD = re.compile(rb"\s*(\[|\{\s*[\r\n])")
_GAP = re.compile(r"[ \t\r\n]*")
_BROKEN = object()
_ABSENT = object()


def spans_lines(head: bytes) -> bool:
    """Whether a file that starts like this is one JSON text rather than a record per line."""
    return bool(_SPREAD.match(head))


def first_columns(head: bytes, wanted: Wanted) -> Columns | None:
    """The columns that the first objects among these lines have."""
    return _columns((_parsed(line, 0, Faults(skip=True)) for line in head.splitlines()[:_SAMPLED]), wanted)


def json_lines(pieces: Numbered, wanted: Wanted, columns: Columns | None, faults: Faults) -> Iterator[Records]:
    fields = _Fields(wanted, columns, faults)
    for piece, first, stop in pieces:
        fields.columns = fields.columns or first_columns(piece, wanted)
        if block := fields.plain_block(piece, first, stop):
            yield block
            continue
        records = []
        for line, data in enumerate(piece.splitlines(), first):
            if data and not data.isspace():
                value = _parsed(data, line, faults)
                if isinstance(value, dict) and fields.has_float_id(value):
                    value = json.loads(data)  # orjson rounds integers beyond 64 bits
                records += fields.records(value, line)
        block = block_of(records, wanted.extras)
        block.row_count, block.line_count = fields.rows, stop
        yield block


def json_text(pieces: Numbered, wanted: Wanted, faults: Faults) -> Iterator[Records]:
    data = bytearray()
    for piece, _, _ in pieces:
        data += piece
        if len(data) > MAX_RECORD_BYTES:
            limit = f"{MAX_RECORD_BYTES >> 20} MiB"
            raise BadInput(f"a JSON array is larger than the limit of {limit}", remedy="Write one record per line.")
    if error := invalid_utf8(bytes(data)):
        raise BadInput("invalid UTF-8", data.count(b"\n", 0, error.start), NOT_UTF8)
    text = data.decode()
    fields = _Fields(wanted, _columns((value for value, _ in islice(json_values(text), _SAMPLED)), wanted), faults)
    records = (record for value, line in json_values(text) for record in fields.records(value, line))
    yield from gathered(records, wanted.extras)


def listed_records(values: Sequence[Any], wanted: Wanted, faults: Faults) -> Iterator[Records]:
    """A program's own dicts or strings, which are read as the items of a JSON array are."""
    fields = _Fields(wanted, _columns(values[:_SAMPLED], wanted), faults)
    yield from gathered((record for value in values for record in fields.records(value, None)), wanted.extras)


def json_values(text: str) -> Iterator[tuple[Any, int]]:
    """The items of a top-level array, or the top-level values, each with its line."""
    return ((value, line) for value, line, _ in placed_json_values(text))


def placed_json_values(text: str) -> Iterator[tuple[Any, int, slice]]:
    """The same, each with its characters."""
    decoder, line, counted = json.JSONDecoder(), 0, 0

    def skip(position: int) -> int:
        gap = _GAP.match(text, position)
        return gap.end() if gap else position

    at = skip(0)
    in_array = text.startswith("[", at)
    at = skip(at + in_array)
    try:
        while not (text.startswith("]", at) if in_array else at == len(text)):
            line, counted = line + text.count("\n", counted, at), at
            value, at = decoder.raw_decode(text, at)
            yield value, line, slice(counted, at)
            at = skip(at)
            if in_array and not text.startswith((",", "]"), at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            at = skip(at + (in_array and text[at] == ","))
        if in_array and skip(at + 1) < len(text):
            raise json.JSONDecodeError(
                "More follows the array; a record must be an object or a string", text, skip(at + 1)
            )
    except json.JSONDecodeError as error:
        raise BadInput(f"broken JSON ({error.msg})", text.rstrip().count("\n", 0, error.pos)) from None
    except RecursionError:
        raise BadInput(_TOO_DEEP, line) from None


def _parsed(data: bytes, line: int, faults: Faults) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        cause = _TOO_DEEP if "depth" in error.msg or "recursion" in error.msg else f"broken JSON ({error.msg})"
    if fault := invalid_utf8(data):
        report_utf8(faults, fault, line)
        return _BROKEN
    try:  # Python writes NaN, and joined files keep their byte-order marks
        if cause != _TOO_DEEP:
            return json.loads(data.removeprefix(codecs.BOM_UTF8).decode())
    except (ValueError, RecursionError):
        pass
    faults.report("broken_json_lines", cause, line)
    return _BROKEN


def _columns(values: Iterable[Any], wanted: Wanted) -> Columns | None:
    """Choose among the fields of several records, so that a first record that lacks its text misleads nobody."""
    records = [value for value in values if isinstance(value, dict)]
    names: dict[str, str] = {}
    strings = set()
    for record in records:
        paths = {name: _field(record, name) for name in (*wanted.named, wanted.id) if name and "." in name}
        for name, value in (record | paths).items():
            if value is not _ABSENT:
                first = names.setdefault(plain(name), name)
                strings |= {first} if _may_hold_text(value) else set()
    return wanted.choose(list(names.values()), sorted(strings)) if records else None


def _may_hold_text(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return any(isinstance(item, str | list | dict) for item in items)


def _field(record: Any, name: str) -> Any:
    """A field by its name in any letter case, or by a dotted path, in which a number picks an item of a list."""
    if isinstance(record, list):
        record = {str(number): item for number, item in enumerate(record)}
    if name in record:
        return record[name]
    sought = plain(name)
    for key, value in record.items():
        if plain(key) == sought:
            return value
    outer, dot, inner = name.partition(".")
    return _field(record[outer], inner) if dot and isinstance(record.get(outer), dict | list) else _ABSENT


def _value(record: dict[str, Any], name: str | None) -> Any:
    value = _ABSENT if name is None else _field(record, name)
    return None if value is _ABSENT else value


class _Fields:
    """Takes the wanted fields from parsed records, and numbers the records."""

    def __init__(self, wanted: Wanted, columns: Columns | None, faults: Faults) -> None:
        self._wanted, self.columns, self._faults = wanted, columns, faults
        self.rows = self._odd_blocks = 0
        self._sources_by_keys: dict[tuple[str, ...], list[str | None]] = {}

    def plain_block(self, piece: bytes, first: int, stop: int) -> Records | None:
        """The lines from `first` to `stop`, if Arrow can read them. After a few failures it is no longer tried."""
        columns = self.columns
        if not columns or columns.speakers or self._wanted.extras or self._odd_blocks > _MOST_ODD_BLOCKS:
            return None
        sample = _parsed(piece[: piece.find(b"\n")], first, Faults(skip=True))
        has_number = isinstance(sample, dict) and isinstance(sample.get(columns.id), int)
        found = plain_columns(piece, stop - first, columns, pa.int64() if has_number else pa.string())
        self._odd_blocks = 0 if found else self._odd_blocks + 1
        if not found:
            return None
        rows = np.arange(self.rows, self.rows + stop - first)
        self.rows += len(rows)
        return Records(found[0], rows, found[1], np.arange(first, stop), {}, self.rows, stop)

    def has_float_id(self, value: dict[str, Any]) -> bool:
        return self.columns is not None and isinstance(value.get(self.columns.id or ""), float)

    def records(self, value: Any, line: int | None) -> list[Record]:
        """Without a `line`, messages name the record by its number."""
        self.rows += 1
        row, where = self.rows - 1, f"row {self.rows}" if line is None else line
        if not isinstance(value, dict):
            if isinstance(value, str) and not self._wanted.roles:
                return [Record(mended(value, self._faults), None, row, line, (None,) * len(self._wanted.extras))]
            if value is not _BROKEN:
                kind = KINDS.get(type(value), "a string")
                self._faults.report("records_without_text", f"the record is {kind}, not an object", where)
            return []
        columns = self.columns = self.columns or _columns([value], self._wanted)
        assert columns is not None
        text, id = _field(value, columns.text), label(_value(value, columns.id))
        if text is _ABSENT and not (len(self._wanted.named) > 1 and any(self._sources(value, columns))):
            remedy = f"Its fields are: {', '.join(list(value)[:40]) or 'none'}."
            self._faults.report("records_without_text", f"the record has no field {columns.text!r}", where, remedy)
            return []
        if isinstance(text, str) and not columns.speakers and not self._wanted.extras:
            return [Record(mended(text, self._faults), id and mended(id, self._faults), row, line)]
        extras = tuple(label(_value(value, name)) for name in self._wanted.extras)
        sources = [_value(value, name) for name in self._sources(value, columns)]
        return RowText(self._wanted, columns, self._faults).records(sources, Record("", id, row, line, extras), where)

    def _sources(self, record: dict[str, Any], columns: Columns) -> list[str | None]:
        """The name of each of the text's sources, or None where records with these keys cannot have it."""
        keys = tuple(record)
        if keys not in self._sources_by_keys:
            if len(self._sources_by_keys) > _SAMPLED:
                self._sources_by_keys.clear()
            names = [speaker.column for speaker in columns.sources]
            self._sources_by_keys[keys] = [
                name if "." in name or _field(record, name) is not _ABSENT else None for name in names
            ]
        return self._sources_by_keys[keys]
