"""Rows that Spark reads for us: Delta and catalog tables, DataFrames, and Parquet files that only Hadoop reaches."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.io.arrow_records import table_records
from ravenry.io.arrow_values import json_field, python_rows
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.chat import are_fields_of_turn
from ravenry.io.columns import Columns, Wanted
from ravenry.io.field_kinds import is_label, is_text_name
from ravenry.io.listing import Table
from ravenry.io.row_text import RowText
from ravenry.runtime.errors import InputError, first_line, from_executors
from ravenry.runtime.frames import collected, quoted
from ravenry.runtime.paths import literal_path
from ravenry.runtime.tables import delta_version, latest_version, read_table

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession
    from pyspark.sql.types import StructType

_TEXT_TYPE = re.compile(r"\b(string|binary|varchar|char)\b")
_PLAIN_TYPE = re.compile(r"(tiny|small|big)?int|float|double|boolean")
_NESTED_TYPE = re.compile(r"array|map|struct")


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
    """How a table's rows cross to Python: as a column of bytes for each field, with lists and maps as JSON.

    Spark's strings may hold invalid UTF-8, and its nested columns can crash Arrow.
    """

    wanted: Wanted
    columns: Columns
    types: dict[str, str]
    """Of the fields that are read, in the table's order."""

    @classmethod
    def choose(cls, frame: DataFrame, name: str, wanted: Wanted) -> TableText:
        """The wanted columns of a table called `name`."""
        types = {field: kind for field, (_, kind) in _leaves(frame.schema).items()}
        strings = [field for field, kind in types.items() if _TEXT_TYPE.search(kind)]
        try:
            columns = wanted.choose(list(types), strings)
            may_hold_turns = wanted.chat and columns.text in strings
            if columns.text and not (_TEXT_TYPE.match(types[columns.text]) or may_hold_turns or len(wanted.named) > 1):
                cause = f"the column {columns.text!r} holds {types[columns.text]}, not text"
                raise BadInput(cause, remedy=f"Name another with {wanted.text_flag}.")
        except BadInput as fault:
            raise fault.explained(name) from None
        needed = {
            field: kind
            for field, kind in types.items()
            if wanted.needs(columns, field, holds_text=field in strings, is_scalar=not _NESTED_TYPE.match(kind))
            and not field.endswith(".bytes")
        }
        return cls(wanted, columns, needed)

    def selected(self, frame: DataFrame) -> list[Column]:
        """Every field that is read."""
        paths = _leaves(frame.schema)
        return [_crossing(*paths[name]) for name in self.types]

    def text_columns(self, frame: DataFrame) -> list[Column]:
        """The main text's columns, and then the others with null for each value that is no text."""
        from pyspark.sql import functions as F

        paths = _leaves(frame.schema)
        sources = [name for name, _ in self.columns.sources if name in self.types]
        texts = [_crossing(*paths[name]) for name in sources]
        for name, kind in self.types.items() if self.wanted.reads_other_fields else ():
            if name not in (*sources, self.columns.id) and not is_label(name) and _TEXT_TYPE.search(kind):
                column = _crossing(*paths[name])
                is_text = is_text_name(name) or not sources
                texts.append(column if is_text else F.when(column.cast("string").rlike(r"[^!-~]"), column))
        return texts or self.selected(frame)

    def records(
        self,
        fields: Sequence[pa.Array],
        ids: pa.Array | None,
        rows: NDArray[np.int64],
        faults: Faults,
        rows_before: int | None = 0,
    ) -> Iterator[Records]:
        """Blocks of the rows, given the `selected` columns."""
        row_text = RowText(self.wanted, self.columns, faults)
        return table_records(_crossed(fields, self.types), ids, rows, row_text, rows_before)


def collected_rows(frame: DataFrame) -> list[dict[str, Any]]:
    """A DataFrame's rows on the driver."""
    types = dict(frame.dtypes)
    if len(types) < len(frame.columns):
        raise BadInput("several of its columns have one name", remedy="Rename all but one.")
    crossing = (_crossing(quoted(name), kind).alias(f"column_{at}") for at, (name, kind) in enumerate(types.items()))
    table = collected(frame.select(*crossing))
    return python_rows(_crossed([column.combine_chunks() for column in table.columns], types))


def _crossing(path: str, kind: str) -> Column:
    """Numbers and truth values cross as they are."""
    from pyspark.sql import functions as F

    column = F.col(path)
    if _PLAIN_TYPE.fullmatch(kind):
        return column
    return (F.to_json(column) if _NESTED_TYPE.match(kind) else column.cast("string")).cast("binary")


def _crossed(columns: Sequence[pa.Array], types: dict[str, str]) -> pa.Table:
    """The columns that `_crossing` gave, under their own names. Their strings are not yet checked."""
    fields, arrays = [], []
    for column, (name, kind) in zip(columns, types.items(), strict=True):
        if not (_PLAIN_TYPE.fullmatch(kind) or kind == "binary"):
            column = column.cast(pa.large_binary()).view(pa.large_string())
        fields.append(json_field(name) if _NESTED_TYPE.match(kind) else pa.field(name, column.type))
        arrays.append(column)
    return pa.table(arrays, pa.schema(fields))


def leaf(frame: DataFrame, name: str) -> Column:
    """A column by its name. A nested one has a dotted name."""
    from pyspark.sql import functions as F

    return F.col(_leaves(frame.schema)[name][0])


def _leaves(schema: StructType, prefix: str = "", quoted_prefix: str = "") -> dict[str, tuple[str, str]]:
    from pyspark.sql.types import StructType

    leaves: dict[str, tuple[str, str]] = {}
    for field in schema:
        name, path = prefix + field.name, quoted_prefix + quoted(field.name)
        if isinstance(field.dataType, StructType) and not are_fields_of_turn(field.dataType.names):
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
