"""Rows that Spark reads for us: Delta and catalog tables, DataFrames, and Parquet files that only Hadoop reaches."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.io.arrow_records import checked_records, composed_records
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import Columns, Wanted
from ravenry.io.listing import Table
from ravenry.io.row_text import RowText
from ravenry.runtime.errors import InputError, first_line, from_executors
from ravenry.runtime.frames import quoted
from ravenry.runtime.paths import literal_path
from ravenry.runtime.tables import delta_version, latest_version, read_table

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession
    from pyspark.sql.types import StructType

_TEXT_TYPE = re.compile(r"\b(string|binary|varchar|char)\b")
_NESTED_TYPE = re.compile(r"array|map")


def open_table(spark: SparkSession, table: Table) -> DataFrame:
    """A table as it is now. A Delta table is pinned to its current version, so that every pass reads the same rows."""
    from pyspark.errors import PySparkException

    if not table.in_catalog:
        return read_table(spark, table.name, "delta", delta_version(spark, table.name))
    try:
        frame = spark.table(table.name)
        _ = frame.schema
    except PySparkException as error:
        raise InputError(f"Cannot open the table {table.name}: {first_line(error)}.") from None
    with suppress(PySparkException):  # a shared table may keep its history from us
        described = spark.sql(f"DESCRIBE TABLE EXTENDED {table.name}").collect()
        if any((row[0], (row[1] or "").lower()) == ("Provider", "delta") for row in described):
            pinned = spark.read.option("versionAsOf", latest_version(spark, table.name)).table(table.name)
            _ = pinned.schema
            return pinned
    return frame


@dataclass(frozen=True)
class TableText:
    """How a table's text crosses to Python: as a column of bytes for each source, with lists and maps as JSON.

    Spark's strings may hold invalid UTF-8, and its nested columns can crash Arrow.
    """

    wanted: Wanted
    columns: Columns
    types: dict[str, str]
    """Of the sources that the table has."""

    @classmethod
    def choose(cls, frame: DataFrame, name: str, wanted: Wanted) -> TableText:
        """The wanted columns of a table called `name`."""
        types = {field: kind for field, (_, kind) in _leaves(frame.schema).items()}
        strings = [field for field, kind in types.items() if _TEXT_TYPE.search(kind)]
        try:
            columns = wanted.choose(list(types), strings)
            may_hold_turns = wanted.chat and columns.text in strings
            if not (_TEXT_TYPE.match(types[columns.text]) or may_hold_turns or len(wanted.named) > 1):
                cause = f"the column {columns.text!r} holds {types[columns.text]}, not text"
                raise BadInput(cause, remedy=f"Name another with {wanted.text_flag}.")
        except BadInput as fault:
            raise fault.explained(name) from None
        return cls(wanted, columns, {column: types[column] for column, _ in columns.sources if column in types})

    def selected(self, frame: DataFrame) -> list[Column]:
        from pyspark.sql import functions as F

        selected = []
        for name, kind in self.types.items():
            column = leaf(frame, name)
            column = F.to_json(column) if _NESTED_TYPE.match(kind) else column.cast("string")
            selected.append(column.cast("binary"))
        return selected

    def records(
        self,
        texts: Sequence[pa.Array],
        ids: pa.Array | None,
        rows: NDArray[np.int64],
        extras: dict[str, pa.Array],
        faults: Faults,
        rows_before: int | None = 0,
    ) -> Iterator[Records]:
        """Blocks of the rows, given the `selected` columns."""
        if not self.columns.speakers and _TEXT_TYPE.match(self.types[self.columns.text]):
            return checked_records(texts[0], ids, rows, extras, faults, rows_before)
        by_name = {name: self._values(name, column, faults) for name, column in zip(self.types, texts, strict=True)}
        values = zip(*(by_name.get(name, [None] * len(rows)) for name, _ in self.columns.sources), strict=True)
        return composed_records(RowText(self.wanted, self.columns, faults), values, ids, rows, extras, rows_before)

    def _values(self, name: str, column: pa.Array, faults: Faults) -> list[Any]:
        values = []
        for data in column.to_pylist():
            try:
                values.append(None if data is None else data.decode())
            except UnicodeDecodeError:
                faults.report("invalid_utf8_sequences", f"the column {name!r} holds invalid UTF-8", None)
                values.append(data.decode(errors="replace"))
        return [value and json.loads(value) for value in values] if _NESTED_TYPE.match(self.types[name]) else values


def leaf(frame: DataFrame, name: str) -> Column:
    """A column by its name. A nested one has a dotted name."""
    from pyspark.sql import functions as F

    return F.col(_leaves(frame.schema)[name][0])


def _leaves(schema: StructType, prefix: str = "", quoted_prefix: str = "") -> dict[str, tuple[str, str]]:
    from pyspark.sql.types import StructType

    leaves: dict[str, tuple[str, str]] = {}
    for field in schema:
        name, path = prefix + field.name, quoted_prefix + quoted(field.name)
        if isinstance(field.dataType, StructType):
            leaves |= _leaves(field.dataType, f"{name}.", f"{path}.")
        else:
            leaves[name] = path, field.dataType.simpleString()
    return leaves


def file_path() -> Column:
    """The path of the file that a row was read from, without Spark's percent-encoding."""
    from pyspark.sql import functions as F

    return F.url_decode(F.replace(F.col("_metadata.file_path"), F.lit("+"), F.lit("%2B")))


def load(spark: SparkSession, format: str, paths: list[str], **options: str) -> DataFrame:
    """Open remote files with one of Spark's readers."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        with from_executors():
            return spark.read.format(format).options(**options).load([literal_path(path) for path in paths])
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Spark cannot open {paths[0]} and the files beside it: {first_line(error)}.") from None
