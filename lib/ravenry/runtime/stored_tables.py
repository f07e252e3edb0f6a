"""Reading the summary and the tables of a stored result onto the driver."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.runtime.errors import InputError, check_format, first_line
from ravenry.runtime.frames import collected
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.results import SUMMARY_FORMAT, open_store, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.tables import read_table

TABLES_FORMAT = "tables_format"
"""The key of `summary.json` that holds the version of the tables which one step hands to the next."""


class Earlier(NamedTuple):
    """The `run.json` and `summary.json` of an earlier step."""

    record: dict[str, Any]
    summary: dict[str, Any]


def find_step(session: Session, folder: str, jobs: Sequence[str], tables_format: int) -> Earlier | None:
    """None if ravenry did not write the folder. The result of another job, or in another format, is refused."""
    if (record := read_run(session, folder)) is None:
        return None
    if record.get("job") not in jobs:
        raise InputError(
            f"{folder} is a result of `ravenry {record.get('job')}`, not of `ravenry {jobs[0]}`. "
            "Give that command's --out folder."
        )
    summary = read_summary(session, folder)
    check_format(f"Each table of {folder}", summary.get(TABLES_FORMAT), tables_format)
    return Earlier(record, summary)


def open_step(session: Session, folder: str, job: str, tables_format: int) -> Earlier:
    """Like `find_step`, where nothing but a result of `job` will do."""
    if (earlier := find_step(session, folder, [job], tables_format)) is None:
        raise InputError(f"{folder} is not a result of `ravenry {job}`. Give that command's --out folder.")
    return earlier


def read_stored_table(
    session: Session, folder: str, name: str, columns: Sequence[str] | None = None, *, skip_missing: bool = False
) -> pa.Table:
    """`tables/<name>` of a result folder, in whichever format it has. Local Parquet needs no Spark."""

    def chosen(stored: Sequence[str]) -> list[str]:
        return [column for column in columns or stored if column in stored or not skip_missing]

    path = f"{folder.rstrip('/')}/tables/{name}"
    is_delta = open_store(session, path).exists(f"{path}/_delta_log")
    if is_delta or is_remote(path):
        session.delta |= is_delta
        frame = read_table(session.get(), path, "delta" if is_delta else "parquet")
        return collected(frame.select(*chosen(frame.columns)) if columns else frame)
    try:
        files = pq.ParquetDataset(local_path(path), partitioning=None)
        return files.read(chosen(files.schema.names) if columns else None)
    except (OSError, pa.ArrowException) as error:
        raise _damaged(path, error) from None


def read_local_delta(path: str, version: int | None = None) -> pa.Table:
    """A Delta table, without Spark. It needs the extra `delta`."""
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        return DeltaTable(path, version).to_pyarrow_table()
    except (DeltaError, OSError, pa.ArrowException) as error:
        raise _damaged(path, error) from None


def read_in_schema(
    session: Session, folder: str, name: str, schema: pa.Schema, optional: Collection[str] = ("id",)
) -> pa.Table:
    """`tables/<name>` of a result folder in `schema`. An `optional` column that it lacks is null."""
    return _in_schema(read_stored_table(session, folder, name), folder, name, schema, optional)


def pieces_in_schema(
    session: Session, folder: str, name: str, schema: pa.Schema, optional: Collection[str], order: str, rows: int
) -> Iterator[pa.Table]:
    """The same, sorted by a column, so many `rows` at a time. Local Parquet in that order is never held whole."""
    path = f"{folder.rstrip('/')}/tables/{name}"
    files = [] if is_remote(path) else sorted(Path(local_path(path)).glob("[!._]*.parquet"))
    try:
        if files and not Path(local_path(path), "_delta_log").exists() and _is_in_order(files, order):
            for batch in (batch for file in files for batch in pq.ParquetFile(file).iter_batches(rows)):
                yield _in_schema(pa.table(batch), folder, name, schema, optional)
            return
    except (OSError, pa.ArrowException) as error:
        raise _damaged(path, error) from None
    table = read_in_schema(session, folder, name, schema, optional).sort_by(order)
    yield from (table.take(list(range(len(table))[start : start + rows])) for start in range(0, len(table), rows))


def _is_in_order(files: Sequence[Path], column: str) -> bool:
    keys = pa.concat_tables(pq.read_table(file, columns=[column], partitioning=None) for file in files)
    return keys.equals(keys.sort_by(column))


def _in_schema(table: pa.Table, folder: str, name: str, schema: pa.Schema, optional: Collection[str]) -> pa.Table:
    for column in set(optional) - set(table.column_names):
        table = table.append_column(column, pa.nulls(len(table)))
    if missing := [column for column in schema.names if column not in table.column_names]:
        raise InputError(f"{folder}/tables/{name} has no column {missing[0]}. Run the command that wrote it again.")
    return table.select(schema.names).cast(schema)


def read_summary(session: Session, folder: str) -> dict[str, Any]:
    """`summary.json` of a result folder."""
    path = f"{folder.rstrip('/')}/summary.json"
    try:
        summary = json.loads(open_store(session, path).read(path))
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise _damaged(path, error) from None
    check_format(path, summary.get("format"), SUMMARY_FORMAT)
    return summary


def _damaged(path: str, error: Exception) -> InputError:
    return InputError(f"Cannot read {path}: {first_line(error)}. Run the command that wrote it again.")
