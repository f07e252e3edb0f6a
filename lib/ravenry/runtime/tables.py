"""Reading and writing Parquet and Delta tables."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, first_line, from_executors
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.frames import Pieces, as_frame, quoted
from ravenry.runtime.paths import is_remote, literal_path, local_path, spark_path
from ravenry.runtime.session import Session, is_connect, spark_setting
from ravenry.runtime.sharing import check_shared

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

_OF_ONE_TABLE = "delta.columnMapping.", "delta.constraints.", "delta.rowTracking.", "delta.inCommitTimestampEnablement"
"""Properties that Delta sets by itself."""


def write_table(session: Session, table: pa.Table | Pieces | DataFrame, location: str, format: TableFormat) -> None:
    """Write a new table. What the driver has goes to local Parquet without a Spark job."""
    import pyarrow as pa

    if not isinstance(table, pa.Table | Pieces):
        _save(session, table, location, format, "error")
        return
    pieces = table.make() if isinstance(table, Pieces) else iter([table])
    if format == "parquet" and not is_remote(location):
        _write_local_parquet(pieces, local_path(location))
        return
    for number, piece in enumerate(pieces):
        frame = as_frame(session.get(), piece).coalesce(1)
        _save(session, frame, location, format, "append" if number else "error")


def write_like(session: Session, frame: DataFrame, location: str, original: str) -> None:
    """Write a new Delta table with the partitioning, comment and properties of the one in the folder `original`."""
    spark = session.get()
    detail = spark.sql(f"DESCRIBE DETAIL {delta_name(original)}").collect()[0]
    _save(session, frame, location, "delta", "error", detail["partitionColumns"])
    properties = {name: value for name, value in detail["properties"].items() if not name.startswith(_OF_ONE_TABLE)}
    properties |= {"comment": detail["description"]} if detail["description"] else {}
    if properties:
        pairs = ", ".join(f"{json.dumps(name)} = {json.dumps(value)}" for name, value in properties.items())
        spark.sql(f"ALTER TABLE {delta_name(location)} SET TBLPROPERTIES ({pairs})")


def _write_local_parquet(pieces: Iterator[pa.Table], folder: str) -> None:
    import pyarrow.parquet as pq

    os.makedirs(folder)
    first = next(pieces)
    with pq.ParquetWriter(os.path.join(folder, "part-00000.parquet"), first.schema, compression="zstd") as file:
        for piece in chain([first], pieces):
            file.write_table(piece)


def _save(
    session: Session, frame: DataFrame, location: str, format: TableFormat, mode: str, partitions: Sequence[str] = ()
) -> None:
    spark = session.get()
    if format == "delta":
        check_delta(spark)
    check_shared(spark, os.path.dirname(location))
    with from_executors():
        frame.write.save(spark_path(location), format, mode, list(partitions) or None)
    if is_remote(location) and is_connect(spark) and not file_system(session, location).exists(location):
        raise InputError(
            f"Spark wrote {location}, but this client does not find it there. Point AWS_ENDPOINT_URL at Spark's store."
        )


def read_table(spark: SparkSession, location: str, format: TableFormat, version: int | None = None) -> DataFrame:
    """Open a table by its folder; for Delta, as of `version` if one is given."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    reader = spark.read.format(format)
    if format == "delta":
        check_delta(spark)
        if version is not None:
            reader = reader.option("versionAsOf", version)
    try:
        frame = reader.load(spark_path(location) if format == "delta" else literal_path(location))
        _ = frame.schema  # Spark Connect reports a bad table only when asked about it
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Cannot open the {format} table {location}: {first_line(error)}.") from None
    return frame


def check_delta(spark: SparkSession) -> None:
    """Refuse, with the settings to add, when the caller's session cannot use Delta."""
    if "DATABRICKS_RUNTIME_VERSION" in os.environ or "Delta" in spark_setting(spark, "spark.sql.extensions"):
        return
    minor = ".".join(spark.version.split(".")[:2])
    raise InputError(
        "This Spark session was started without Delta. Start it with "
        f"--packages io.delta:delta-spark_{minor}_2.13:4.4.1 "
        "--conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension "
        "--conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog"
    )


def allow_old_versions(spark: SparkSession) -> None:
    """Delta refuses a version that is over a week old, even if no VACUUM has removed its files."""
    from pyspark.errors import PySparkException

    with suppress(PySparkException):  # where a platform fixes the setting, Delta's own refusal is shown
        spark.conf.set("spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration", False)


def delta_version(spark: SparkSession, location: str) -> int:
    """The latest version of the Delta table in a folder."""
    read_table(spark, location, "delta")
    return latest_version(spark, delta_name(location))


def latest_version(spark: SparkSession, name: str) -> int:
    """The latest version of a Delta table, by its name in SQL."""
    return spark.sql(f"DESCRIBE HISTORY {name} LIMIT 1").collect()[0]["version"]


def delta_name(location: str) -> str:
    """How SQL names the Delta table in a folder."""
    return f"delta.{quoted(spark_path(location))}"
