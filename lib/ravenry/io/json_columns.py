"""The quick way through JSON Lines: Arrow reads a block's texts and ids without making a Python object of any."""

import numpy as np
import pyarrow as pa
import pyarrow.json

from ravenry.io.blocks import invalid_utf8
from ravenry.io.columns import Columns


def plain_columns(piece: bytes, lines: int, columns: Columns, id_type: pa.DataType) -> tuple[pa.Array, pa.Array] | None:
    """The texts and the ids, if each of the lines is one sound object that has both under their exact names.

    None for anything else. Reading line by line then accepts what it can, and says where a fault is.
    """
    if not _has_an_object_per_line(piece, lines) or invalid_utf8(piece):
        return None
    schema = pa.schema({**({columns.id: id_type} if columns.id else {}), columns.text: pa.string()})
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(piece),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(piece)),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)  # an escape may have spelled half a character
    except pa.ArrowInvalid:
        return None
    if len(table) != lines or any(column.null_count for column in table.columns):
        return None
    ids = table[columns.id].combine_chunks().cast(pa.string()) if columns.id else pa.nulls(lines, pa.string())
    return table[columns.text].combine_chunks(), ids


def _has_an_object_per_line(piece: bytes, lines: int) -> bool:
    """Whether every line starts and ends with a brace. No JSON value goes on from one such line to the next."""
    data = np.frombuffer(piece, np.uint8)
    feeds = np.flatnonzero(data == ord("\n"))
    if not lines or len(feeds) != lines or feeds[-1] != len(data) - 1:
        return False
    firsts, lasts = np.append(0, feeds[:-1] + 1), feeds - 1 - (data[feeds - 1] == ord("\r"))
    return bool((data[firsts] == ord("{")).all() and (data[lasts] == ord("}")).all())
