"""Rows that a program holds itself: pandas frames and series, Arrow tables, and lists of dicts."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.frames import as_frame
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def is_spark_frame(given: Any) -> bool:
    return hasattr(type(given), "sparkSession")


def records_of(given: Any) -> list[dict[str, Any]] | None:
    """A dict per row, with None for what pandas has as missing. None if `given` is not rows in memory.

    A series is the column `text`. An index that has a name is a column too, and one of labels is the column `id`.
    """
    if isinstance(given, pa.Table):
        return given.to_pylist()
    if isinstance(given, list | tuple) and given and all(isinstance(row, Mapping) for row in given):
        return [dict(row) for row in given]
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(given, pandas.DataFrame | pandas.Series):
        return None
    frame = given.to_frame("text") if isinstance(given, pandas.Series) else given.rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"Several columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename them.")
    if frame.index.nlevels == 1:
        name = frame.index.name or ("id" if pandas.api.types.is_string_dtype(frame.index) else None)
        if name is not None and name not in frame.columns:
            frame = frame.reset_index(names=str(name))
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [{name: _without_arrays(value) for name, value in row.items()} for row in rows]


def spark_frame(given: Any, what: str, spark: Any = None) -> DataFrame:
    """A Spark DataFrame as it is, or rows in memory as one: on `spark`, the active session or a new local one."""
    if is_spark_frame(given):
        return given
    table = arrow_table(given, what)
    return as_frame(Session(spark).get(), table)


def arrow_table(given: Any, what: str) -> pa.Table:
    """Rows in memory, of which there is at least one."""
    records = records_of(given)
    if records is None:
        raise InputError(
            f"The {what} must be a Spark or pandas DataFrame, an Arrow table or a list of dicts, "
            f"not {'an empty list' if given == [] else type(given).__name__}."
        )
    if not records:
        raise InputError(f"The {what} has no rows.")
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: _column(records, name, what) for name in names})


def _column(records: list[dict[str, Any]], name: str, what: str) -> pa.Array:
    try:
        values = pa.array([record.get(name) for record in records])
    except (pa.ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(f"The column {name!r} of the {what} mixes types: {first_line(error)}.") from None
    return values.cast(pa.string()) if pa.types.is_null(values.type) else values


def _without_arrays(value: Any) -> Any:
    """pandas holds the lists that it reads from Parquet as NumPy arrays."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return [_without_arrays(item) for item in value]
    if isinstance(value, dict):
        return {name: _without_arrays(item) for name, item in value.items()}
    return value
