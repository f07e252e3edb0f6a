"""JSON Lines, and JSON files that hold an array or a run of indented objects.

One record, or one array, may have 256 MiB. Nesting may be 1,024 levels deep, or about 950 in an array. Half of a
surrogate pair, as when an emoji was cut in two, becomes U+FFFD and is counted.
"""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from ravenry.io.arrow_values import flattened
from ravenry.io.blocks import MAX_RECORD_BYTES, NOT_UTF8, BadInput, Faults, Records, Row, invalid_utf8, report_utf8
from ravenry.io.column_blocks import ColumnRows, column_blocks, rows_to_compose
from ravenry.io.columns import SAMPLED_ROWS, Columns, Wanted
from ravenry.io.json_columns import line_ends, parsed_columns, schema_of
from ravenry.io.plain_text import Numbered
from ravenry.io.row_text import RowText, mended_value

MAX_DEPTH = 1024
_MOST_ODD_BLOCKS = 3
_SAMPLED_BYTES = 1 << 16
_TOO_DEEP = f"JSON nested deeper than the limit of {MAX_DEPTH} levels"
_SPREAD = re.compile(rb"\s*(\[|\{\s*[\r\n]|\{[^\r\n]*(\[\s*[\r\n]|[,:{]\s*[\r\n][\s\"]))")
_LINES_OF_LISTS = re.compile(rb"\s*\[\{[^\r\n]*\}\]\s*[\r\n]\[")
_GAP = re.compile(r"[ \t\r\n]*")
_NEEDS_MENDING = re.compile(r"\\u[dD][89a-fA-F]|NaN")
_BROKEN = object()


def spans_lines(head: bytes) -> bool:
    """Whether a file that starts like this is one JSON text rather than a record per line."""
    return bool(_SPREAD.match(head)) and not _LINES_OF_LISTS.match(head)


def first_columns(head: bytes, wanted: Wanted) -> Columns | None:
    """The columns that the first objects among these lines have."""
    return wanted.choose_among(_parsed(line, 0, Faults(skip=True)) for line in head.splitlines()[:SAMPLED_ROWS])


def json_line_rows(pieces: Numbered, faults: Faults, *, mend: bool = False, first_number: int = 0) -> Iterator[Row]:
    """The value on each line that is not blank. With `mend`, none holds NaN or half of a surrogate pair."""
    number = first_number
    for piece, first, _ in pieces:
        for line, data in enumerate(piece.splitlines(), first):
            if data and not data.isspace():
                value = _parsed(data, line, faults, mend)
                if value is not _BROKEN:
                    yield Row(value, number, range(line, line + 1))
                number += 1


def json_text_rows(pieces: Numbered, faults: Faults, *, mend: bool = False) -> Iterator[Row]:
    """The items of an array, or the values of a file that has each on several lines."""
    data = bytearray()
    for piece, _, _ in pieces:
        data += piece
        if len(data) > MAX_RECORD_BYTES:
            limit = f"{MAX_RECORD_BYTES >> 20} MiB"
            raise BadInput(f"a JSON array is larger than the limit of {limit}", remedy="Write one record per line.")
    if error := invalid_utf8(bytes(data)):
        raise BadInput("invalid UTF-8", data.count(b"\n", 0, error.start), NOT_UTF8)
    text = data.decode()
    for number, (value, line, place) in enumerate(placed_json_values(text)):
        if mend and _NEEDS_MENDING.search(text, place.start, place.stop):
            value = mended_value(value, faults)
        yield Row(value, number, range(line, line + text.count("\n", place.start, place.stop) + 1))


def json_text(pieces: Numbered, wanted: Wanted, faults: Faults) -> Iterator[Records]:
    rows = json_text_rows(pieces, faults)
    first = list(islice(rows, SAMPLED_ROWS))
    columns = wanted.choose_among(row.values for row in first)
    yield from RowText(wanted, columns, faults).blocks(chain(first, rows))


def json_lines(pieces: Numbered, wanted: Wanted, columns: Columns | None, faults: Faults) -> Iterator[Records]:
    """A block for each piece. Arrow reads it if it can, and is no longer tried after a few failures in a row."""
    row_text, schema = RowText(wanted, columns, faults), None
    examples: dict[tuple[str, ...], Any] = {}
    row_count = odd_blocks = 0
    for piece, first, stop in pieces:
        row_text.columns = row_text.columns or first_columns(piece, wanted)
        blocks = None
        if row_text.columns and not row_text.columns.speakers and odd_blocks <= _MOST_ODD_BLOCKS:
            if schema is None:
                head = piece[: piece.find(b"\n", min(_SAMPLED_BYTES, len(piece) - 1))].splitlines()[:SAMPLED_ROWS]
                sample = [_parsed(line, 0, Faults(skip=True)) for line in head]
                schema = schema_of([*sample, *examples.values()], row_text.columns.id)
            blocks = _quick_blocks(piece, range(first, stop), row_count, schema, row_text)
            odd_blocks = 0 if blocks else odd_blocks + 1
        if blocks:
            row_count += stop - first
        else:
            rows = list(json_line_rows([(piece, first, stop)], faults, first_number=row_count))
            blocks = [row_text.block(list(row_text.records(rows)))]
            is_whole = len(rows) == stop - first  # blank lines are not numbered, and broken ones are
            row_count += len(rows) if is_whole else sum(bool(line.strip()) for line in piece.splitlines())
            if odd_blocks <= _MOST_ODD_BLOCKS and len(examples) < SAMPLED_ROWS:  # the next schema has their fields too
                examples |= {tuple(row.values): row.values for row in rows if isinstance(row.values, dict)}
            schema = None
        for block in blocks:
            block.row_count, block.line_count = row_count, stop
            yield block


def _quick_blocks(
    piece: bytes, lines: range, first_row: int, schema: pa.Schema | None, row_text: RowText
) -> list[Records] | None:
    """None if Arrow cannot read the lines, or if most of them would have to be parsed again."""
    assert row_text.columns is not None
    ends = None if schema is None else line_ends(piece, len(lines))
    table = None if ends is None else parsed_columns(piece, len(lines), schema)
    if ends is None or table is None:
        return None
    table, id = flattened(table), row_text.columns.id
    composed = rows_to_compose(table, row_text, is_validated=True)
    has_ids = id in table.column_names and not table[id].null_count and table[id].type in (pa.string(), pa.int64())
    if 2 * composed.from_objects.sum() > len(lines) or (id and not has_ids):
        return None
    ids = table[id].combine_chunks().cast(pa.string()) if id else pa.nulls(len(lines), pa.string())

    def rows_of(places: Sequence[int]) -> list[Any]:
        found = (piece[ends[place - 1] + 1 if place else 0 : ends[place]] for place in places)
        return [_parsed(line, 0, Faults(skip=True)) for line in found]

    numbers = np.arange(len(lines))
    rows = ColumnRows(table, numbers + first_row, ids, rows_of, lines.__getitem__, numbers + lines.start)
    return list(column_blocks(rows, row_text, composed))


def placed_json_values(text: str) -> Iterator[tuple[Any, int, slice]]:
    """The items of a top-level array, or the top-level values, each with its line and its characters."""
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


def _parsed(data: bytes, line: int, faults: Faults, mend: bool = False) -> Any:
    try:
        value = orjson.loads(data)
        return json.loads(data) if _was_rounded(value) else value
    except orjson.JSONDecodeError as error:
        cause = _TOO_DEEP if "depth" in error.msg or "recursion" in error.msg else f"broken JSON ({error.msg})"
    if fault := invalid_utf8(data):
        report_utf8(faults, fault, line)
        return _BROKEN
    try:  # Python writes NaN, and joined files keep their byte-order marks
        if cause != _TOO_DEEP:
            value = json.loads(data.removeprefix(codecs.BOM_UTF8).decode())
            return mended_value(value, faults) if mend else value
    except (ValueError, RecursionError):
        pass
    faults.report("broken_json_lines", cause, line)
    return _BROKEN


def _was_rounded(row: Any) -> bool:
    """orjson makes a float of an integer beyond 64 bits, which an id may be."""
    values = row.values() if isinstance(row, dict) else ()
    return float in map(type, values) and any(type(value) is float and abs(value) >= 2**63 for value in values)
