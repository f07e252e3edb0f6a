"""A table of headline figures that runs append to, so that checkpoints can be compared over time.

Each run adds a row per model and figure.

| Column | Holds |
|---|---|
| `time`, `label` | When the run ended, in UTC, and its `--label` |
| `model`, `source`, `fingerprint` | The model's name in the config, what that stood for with links followed, and the digest of its files or its commit on the hub |
| `corpus`, `corpus_digest` | The corpus's name, and the digest of its content |
| `figure`, `value`, `low`, `high` | The figure and its 95% interval. A bounded figure that could not be measured has no value. |
| `passed` | Whether it met its thresholds. It is null if it has none. |
| `verdict` | Of the whole run: `passed`, `failed` for a crossed threshold, or `incomplete` for a step that failed |
| `result`, `report` | The run's folder, and the report that is kept for its label |

A figure that was reused under the same label, with the same verdict, is not added again. Rows of format 1 lack
`corpus_digest`, `passed`, `verdict` and `report`. To read a Parquet folder that holds both formats, set Spark's option
`mergeSchema`.
"""  # noqa: E501

from __future__ import annotations

import io
import uuid
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.io.listing import TABLE_PREFIX
from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, check_format, first_line
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.frames import as_frame, collected
from ravenry.runtime.paths import folder_path, spark_path
from ravenry.runtime.results import check_writable, is_unused
from ravenry.runtime.session import Session
from ravenry.runtime.tables import check_delta, read_table

FORMAT = 2
"""The history table: its column `format`."""
_ADDED = {"corpus_digest": pa.string(), "passed": pa.bool_(), "verdict": pa.string(), "report": pa.string()}
"""The columns that format 1 lacks."""
SCHEMA = pa.schema(
    {
        "format": pa.int32(),
        "time": pa.timestamp("us", "UTC"),
        **dict.fromkeys(("label", "model", "source", "fingerprint", "corpus", "figure"), pa.string()),
        **dict.fromkeys(("value", "low", "high"), pa.float64()),
        **dict.fromkeys(("result", "key"), pa.string()),
        **_ADDED,
    }
)
"""`key` identifies the measurement and its verdict, so that a repeated job adds it once."""


def check_history(session: Session, location: str, format: TableFormat) -> None:
    """Refuse a folder that cannot be written, or that holds anything but a history."""
    if location.startswith(TABLE_PREFIX):
        return
    check_writable(location)
    if _folder_format(session, location, format) == "delta":
        session.delta = True
    else:
        _read_parquet(session, location)


def append_history(session: Session, location: str, format: TableFormat, rows: Sequence[dict[str, Any]]) -> pa.Table:
    """Add the rows that the table lacks, and return all of it."""
    try:
        if location.startswith(TABLE_PREFIX):
            return _append_in_catalog(session, location, format, rows)
        if _folder_format(session, location, format) == "delta":
            return _append_delta(session, location, rows)
        return _append_parquet(session, location, rows)
    except _errors_of_storage(session) as error:
        raise InputError(f"Cannot append to the history {location}: {first_line(error)}.") from None


def _errors_of_storage(session: Session) -> tuple[type[Exception], ...]:
    """Spark's are among them only if the run has used it, since it need not be installed otherwise."""
    if not session.version_used:
        return (OSError,)
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    return OSError, Py4JError, PySparkException


def _append_parquet(session: Session, location: str, rows: Sequence[dict[str, Any]]) -> pa.Table:
    earlier = _read_parquet(session, location)
    new = _new_rows(earlier, rows)
    if len(new):
        file = io.BytesIO()
        pq.write_table(new, file)
        path = f"{folder_path(location)}/part-{uuid.uuid4().hex}.parquet"
        file_system(session, location).pipe_file(path, file.getvalue())
    return pa.concat_tables([earlier, new])


def _append_delta(session: Session, location: str, rows: Sequence[dict[str, Any]]) -> pa.Table:
    spark, earlier = session.get(), SCHEMA.empty_table()
    check_delta(spark)
    if "_delta_log" in file_system(session, location).names(folder_path(location)):
        earlier = _in_this_format(collected(read_table(spark, location, "delta")), location)
    new = _new_rows(earlier, rows)
    if len(new):
        as_frame(spark, new).coalesce(1).write.save(spark_path(location), "delta", "append", mergeSchema="true")
    return pa.concat_tables([earlier, new])


def _append_in_catalog(
    session: Session, location: str, format: TableFormat, rows: Sequence[dict[str, Any]]
) -> pa.Table:
    spark, name, earlier = session.get(), location.removeprefix(TABLE_PREFIX), SCHEMA.empty_table()
    if spark.catalog.tableExists(name):
        stored = collected(spark.table(name))
        earlier = _in_this_format(stored, location)
        missing = [column for column in _ADDED if column not in stored.column_names]
        if missing:
            columns = ", ".join(f"{column} {'BOOLEAN' if column == 'passed' else 'STRING'}" for column in missing)
            spark.sql(f"ALTER TABLE {name} ADD COLUMNS ({columns})")  # Spark has just parsed the name as a table's
    new = _new_rows(earlier, rows)
    if len(new):
        if format == "delta":
            check_delta(spark)
        as_frame(spark, new).coalesce(1).write.saveAsTable(name, "delta" if format == "delta" else None, "append")
    return pa.concat_tables([earlier, new])


def _new_rows(earlier: pa.Table, rows: Sequence[dict[str, Any]]) -> pa.Table:
    """The rows that say something other than the latest row of their label, model and figure."""
    in_order = earlier.select(["time", "label", "model", "figure", "key"]).sort_by("time").to_pylist()
    latest = {(row["label"], row["model"], row["figure"]): row["key"] for row in in_order}
    known = set(latest.values())
    return pa.Table.from_pylist([{"format": FORMAT, **row} for row in rows if row["key"] not in known], SCHEMA)


def _folder_format(session: Session, location: str, of_new_table: TableFormat) -> TableFormat:
    if "_delta_log" in file_system(session, location).names(folder_path(location)):
        return "delta"
    return "parquet" if _parquet_files(session, location) else of_new_table


def _parquet_files(session: Session, location: str) -> list[str]:
    folder = folder_path(location)
    visible = [name for name in file_system(session, location).names(folder) if not name.startswith(("_", "."))]
    files = [name for name in visible if name.endswith(".parquet")]
    if not is_unused(set(visible) - set(files)):
        raise InputError(f"{location} is not empty and is not a history table. Choose another folder.")
    return [f"{folder}/{name}" for name in files]


def _read_parquet(session: Session, location: str) -> pa.Table:
    store, tables = file_system(session, location), [SCHEMA.empty_table()]
    for path in _parquet_files(session, location):
        try:
            stored = pq.read_table(pa.BufferReader(store.cat_file(path)))
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot read {path}: {first_line(error)}. Restore it, or move it away.") from None
        tables.append(_in_this_format(stored, location))
    return pa.concat_tables(tables)


def _in_this_format(stored: pa.Table, location: str) -> pa.Table:
    """The stored rows with today's columns, of which those that they lack are null."""
    if not set(SCHEMA.names) - set(_ADDED) <= set(stored.column_names):
        raise InputError(f"{location} is a table, but not a history that this ravenry can append to. Choose another.")
    check_format(location, max([FORMAT, *stored["format"].drop_null().to_pylist()]), FORMAT)
    for name, kind in _ADDED.items():
        if name not in stored.column_names:
            stored = stored.append_column(name, pa.nulls(len(stored), kind))
    return stored.select(SCHEMA.names).cast(SCHEMA)
