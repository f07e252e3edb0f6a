"""The quick way through JSON Lines: Arrow parses a block of lines without making a Python object of any."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json
from numpy.typing import NDArray

_MOST_FIELDS = 200
_MOST_LEVELS = 6


def schema_of(rows: Iterable[Any], id: str | None) -> pa.Schema | None:
    """The fields of these parsed rows. None if they are too many or too deep, or if one has several types."""
    try:
        kind = _type_of([row for row in rows if isinstance(row, dict)], _MOST_LEVELS, id)
    except (TypeError, UnicodeError):
        return None
    return pa.schema(list(kind)) if pa.types.is_struct(kind) else None


def line_ends(piece: bytes, lines: int) -> NDArray[np.int64] | None:
    """Where each line ends, if every one starts and ends with a brace. No JSON value then goes on to the next line."""
    data = np.frombuffer(piece, np.uint8)
    feeds = np.flatnonzero(data == ord("\n"))
    if not lines or len(feeds) != lines or feeds[-1] != len(data) - 1:
        return None
    firsts, lasts = np.append(0, feeds[:-1] + 1), feeds - 1 - (data[feeds - 1] == ord("\r"))
    return feeds if (data[firsts] == ord("{")).all() and (data[lasts] == ord("}")).all() else None


def parsed_columns(piece: bytes, lines: int, schema: pa.Schema) -> pa.Table | None:
    """The rows, if each of the lines is one sound object with no other fields than the schema's.

    None for anything else. Reading line by line then accepts what it can, and says where a fault is.
    """
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(piece),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(piece)),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # the bytes may be no UTF-8, and an escape may have spelled half a character
    except pa.ArrowInvalid:
        return None
    return table if len(table) == lines else None


def _type_of(values: list[Any], levels: int, id: str | None = None) -> pa.DataType:
    """Numbers are floats, since only their presence matters. The `id` alone must be exact."""
    values = [value for value in values if value is not None]
    kinds = {float if type(value) is int else type(value) for value in values}
    if len(kinds) > 1 or not levels:
        raise TypeError
    if kinds == {list}:
        return pa.list_(_type_of([item for value in values for item in value], levels - 1))
    if kinds != {dict}:
        return pa.float64() if kinds == {float} else pa.bool_() if kinds == {bool} else pa.string()
    names = dict.fromkeys(name for value in values for name in value)
    if len(names) > _MOST_FIELDS:
        raise TypeError
    types = {name: _type_of([value.get(name) for value in values], levels - 1) for name in names}
    return pa.struct(
        {name: pa.int64() if name == id and kind == pa.float64() else kind for name, kind in types.items()}
    )
