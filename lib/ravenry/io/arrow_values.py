"""Arrow's columns as the values of rows, in the form that JSON would give them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from ravenry.io.chat import are_fields_of_turn
from ravenry.io.field_kinds import is_text_name

_JSON = {b"ravenry": b"json"}
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary())


def json_field(name: str) -> pa.Field:
    """A column of strings that hold lists or objects as JSON."""
    return pa.field(name, pa.large_string(), metadata=_JSON)


def is_json(field: pa.Field) -> bool:
    return field.metadata == _JSON


def is_string(kind: pa.DataType) -> bool:
    """Bytes count too, since some writers do not mark their strings as text."""
    return _stored_type(kind) in (*_STRINGS, *_BYTES)


def holds_text(kind: pa.DataType) -> bool:
    return is_string(kind) or any(holds_text(kind.field(number).type) for number in range(kind.num_fields))


def flattened(table: pa.Table) -> pa.Table:
    """The table with each field of a struct as a column, under its dotted name. A chat's turn stays whole."""
    if not any(map(pa.types.is_struct, table.schema.types)):
        return table
    flat = [leaf for own in zip(table.column_names, table.columns, strict=True) for leaf in _leaves(*own)]
    return pa.table([column for _, column in flat], [name for name, _ in flat])


def python_rows(table: pa.Table, places: Sequence[int] | None = None, main: str = "") -> list[dict[str, Any]]:
    """The rows at these places, or all of them. Text that is not valid UTF-8 stays bytes.

    Other bytes, such as a picture's, become None, unless they are the `main` column or are named like text.
    """
    chosen: dict[str, list[Any]] = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        values = _python_values(field, column, places, field.name == main or is_text_name(field.name))
        chosen[f"{field.name} ({len(chosen)})" if field.name in chosen else field.name] = values
    count = len(table) if places is None else len(places)
    return [dict(zip(chosen, row, strict=True)) for row in zip(*chosen.values(), strict=True)] or [{}] * count


def as_labels(values: pa.Array) -> pa.Array:
    """Ids of any type as strings."""
    try:
        labels = values.cast(pa.string())
        labels.validate(full=True)
    except pa.ArrowException:
        values = values.cast(pa.large_binary()) if is_string(values.type) else values
        shown = (value.hex() if isinstance(value, bytes) else value for value in values.to_pylist())
        return pa.array([None if value is None else str(value) for value in shown], pa.string())
    return labels


def _stored_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _leaves(name: str, column: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    if not pa.types.is_struct(column.type) or are_fields_of_turn([field.name for field in column.type]):
        yield name, column
        return
    for field, inner in zip(column.type, column.flatten(), strict=True):
        yield from _leaves(f"{name}.{field.name}", inner)


def _python_values(field: pa.Field, column: pa.ChunkedArray, places: Sequence[int] | None, is_text: bool) -> list[Any]:
    stored = _stored_type(field.type)
    if is_string(stored):
        column = column.cast(stored).cast(pa.large_binary())
    elif pa.types.is_timestamp(stored):  # Python's dates end at the year 9999, and have no nanoseconds
        column = column.cast(pa.timestamp(stored.unit)).cast(pa.string())
    if places is not None:
        column = column.take(pa.array(places, pa.int64()))
    values = column.to_pylist()
    if is_json(field):
        return [value and _parsed(value) for value in values]
    if is_string(stored):
        return [value if value is None else _decoded(value, is_text or stored in _STRINGS) for value in values]
    return list(map(_with_objects, values)) if _holds_map_or_bytes(stored) else values


def _decoded(data: bytes, is_text: bool) -> str | bytes | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data if is_text else None


def _parsed(data: bytes) -> Any:
    text = _decoded(data, True)
    return json.loads(text) if isinstance(text, str) else text


def _holds_map_or_bytes(kind: pa.DataType) -> bool:
    inner = (kind.field(number).type for number in range(kind.num_fields))
    return pa.types.is_map(kind) or kind in _BYTES or any(map(_holds_map_or_bytes, inner))


def _with_objects(value: Any) -> Any:
    """Arrow gives a map as a list of pairs, and Spark stores a list of Python dicts as maps."""
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = {str(name): item for name, item in value}
    if isinstance(value, list):
        return [_with_objects(item) for item in value]
    if isinstance(value, dict):
        return {name: _with_objects(item) for name, item in value.items()}
    return _decoded(value, False) if isinstance(value, bytes) else value
