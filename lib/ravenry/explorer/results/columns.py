"""Columns and their values as people see them."""

from __future__ import annotations

import math
from typing import Any

import orjson
import pyarrow as pa

from ravenry.contract.tables import CATEGORY, Column, Kind, Row
from ravenry.report.numbers import decimal, number, percent
from ravenry.report.sources import meta_in_words


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind))


def is_plain(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind)


def column_for(field: pa.Field) -> Column:
    """For a column that no command has declared."""
    return (CATEGORY if field.name == "model" else Column(field.type)).named(field.name)


def shown(value: Any, column: Column, row: Row | None = None) -> str:
    """Empty for a value that is missing."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if column.show and row:
        return column.show(value, row)
    if value and isinstance(value, list) and all(isinstance(item, tuple) for item in value):
        return meta_in_words(value)
    if isinstance(value, list) and not any(isinstance(item, list | dict | tuple) for item in value):
        return "; ".join(shown(item, column) for item in value)
    if isinstance(value, list | dict):
        return as_json(value)
    if value in column.labels:
        return column.labels[value]
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float) and column.kind in ("count", "number", "share"):
        return _figure(value, column.kind)
    return str(value)


def as_json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()


def _figure(value: float, kind: Kind | None) -> str:
    if kind == "share":
        return percent(value)
    if isinstance(value, int):
        return number(value)
    if kind == "count" and value.is_integer():
        return number(int(value))
    return f"{value:.2e}" if 0 < abs(value) < 0.001 else decimal(value, 3)
