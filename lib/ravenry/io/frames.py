"""Documents that Spark reads for us: Delta and catalog tables, DataFrames, and remote files."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ravenry.io.blocks import BadInput
from ravenry.io.columns import Columns, Wanted
from ravenry.io.listing import File, Table
from ravenry.runtime.errors import InputError, first_line, from_executors
from ravenry.runtime.frames import quoted
from ravenry.runtime.storage import literal_path
from ravenry.runtime.tables import delta_version, read_table

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession
    from pyspark.sql.types import StructType

MAX_WHOLE_FILE_BYTES = (1 << 31) - (1 << 20)
_TEXT_TYPE = re.compile(r"\b(string|binary|varchar|char)\b")


def open_table(spark: SparkSession, table: Table) -> DataFrame:
    """A table as it is now. A Delta folder is pinned to its current version, so that every pass reads the same rows."""
    from pyspark.errors import PySparkException

    if not table.in_catalog:
        return read_table(spark, table.name, "delta", delta_version(spark, table.name))
    try:
        frame = spark.table(table.name)
        _ = frame.schema
    except PySparkException as error:
        raise InputError(f"Cannot open the table {table.name}: {first_line(error)}.") from None
    return frame


def choose_columns(frame: DataFrame, name: str, wanted: Wanted) -> tuple[Columns, dict[str, Column]]:
    """The wanted columns of a table called `name`, and every column by its name. Nested ones have dotted names."""
    from pyspark.sql import functions as F

    fields = _leaves(frame.schema)
    try:
        columns = wanted.choose(list(fields), [field for field, (_, kind) in fields.items() if _TEXT_TYPE.search(kind)])
        if not _TEXT_TYPE.match(fields[columns.text][1]):
            cause = f"the column {columns.text!r} holds {fields[columns.text][1]}, not text"
            raise BadInput(cause, remedy=f"Name another with {wanted.text_flag}.")
    except BadInput as fault:
        raise fault.explained(name) from None
    return columns, {field: F.col(quoted) for field, (quoted, _) in fields.items()}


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


def whole_files(spark: SparkSession, files: list[File]) -> DataFrame:
    """A row per remote file: `file` and `content`."""
    for file in files:
        if file.size > MAX_WHOLE_FILE_BYTES:
            raise InputError(
                f"{file.path} is over 2 GB, the limit for a remote file that Spark cannot stream. "
                "Split it, or store it as Parquet, or as text or JSON Lines in gzip, bzip2 or no compression."
            )
    return load(spark, "binaryFile", [file.path for file in files]).select(file_path().alias("file"), "content")


def load(spark: SparkSession, format: str, paths: list[str]) -> DataFrame:
    """Open remote files with one of Spark's readers."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        with from_executors():
            return spark.read.format(format).load([literal_path(path) for path in paths])
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Spark cannot open {paths[0]} and the files beside it: {first_line(error)}.") from None
