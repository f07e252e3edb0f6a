"""A table of headline figures that runs append to, so that checkpoints can be compared over time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.io.listing import TABLE_PREFIX
from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, check_format, first_line
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.frames import as_frame, collected
from ravenry.runtime.paths import folder_path, is_remote, spark_path
from ravenry.runtime.results import is_unused
from ravenry.runtime.session import Session
from ravenry.runtime.swap import check_writable
from ravenry.runtime.tables import check_delta, read_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

FORMAT = 1
"""The history table: its column `format`."""
SCHEMA = pa.schema(
    {
        "format": pa.int32(),
        "time": pa.timestamp("us", "UTC"),
        **dict.fromkeys(("label", "model", "source", "fingerprint", "corpus", "figure"), pa.string()),
        **dict.fromkeys(("value", "low", "high"), pa.float64()),
        **dict.fromkeys(("result", "key"), pa.string()),
    }
)
"""A row per model and figure. `key` identifies the measurement, so that a repeated job adds it once."""


def check_history(session: Session, location: str, format: TableFormat) -> None:
    """Refuse a folder that cannot be written, or that holds anything but a table."""
    if not location.startswith(TABLE_PREFIX):
        if not is_remote(location):
            check_writable(folder_path(location))
        session.delta |= (_stored_format(session, location) or format) == "delta"


def append_history(session: Session, location: str, format: TableFormat, rows: Sequence[dict[str, Any]]) -> pa.Table:
    """Add the rows that the table lacks, and return all of it."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    spark, name = session.get(), location.removeprefix(TABLE_PREFIX)
    in_catalog = name != location
    try:
        stored = None if in_catalog else _stored_format(session, location)
        earlier = SCHEMA.empty_table()
        if stored or (in_catalog and spark.catalog.tableExists(name)):
            earlier = _read_history(read_table(spark, location, stored) if stored else spark.table(name), location)
        known = set(earlier["key"].to_pylist())
        new = pa.Table.from_pylist([{"format": FORMAT, **row} for row in rows if row["key"] not in known], SCHEMA)
        if len(new):
            writer = as_frame(spark, new).coalesce(1).write.mode("append")
            if (stored or format) == "delta":
                check_delta(spark)
                writer = writer.format("delta")
            if in_catalog:
                writer.saveAsTable(name)
            else:
                writer.format(stored or format).save(spark_path(location))
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Cannot append to the history {location}: {first_line(error)}.") from None
    return pa.concat_tables([earlier, new])


def _stored_format(session: Session, location: str) -> TableFormat | None:
    names = file_system(session, location).names(folder_path(location))
    if "_delta_log" in names:
        return "delta"
    visible = [name for name in names if not name.startswith(("_", "."))]
    if is_unused(visible):
        return None
    if not all(name.endswith(".parquet") for name in visible):
        raise InputError(f"{location} is not empty and is not a history table. Choose another folder.")
    return "parquet"


def _read_history(frame: DataFrame, location: str) -> pa.Table:
    if sorted(frame.columns) != sorted(SCHEMA.names):
        raise InputError(f"{location} is a table, but not a history that this ravenry can append to. Choose another.")
    table = collected(frame.select(*SCHEMA.names)).cast(SCHEMA)
    for format in table["format"].unique().to_pylist():
        check_format(location, format, FORMAT)
    return table
