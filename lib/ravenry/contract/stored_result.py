"""A result that is read from its folder."""

from __future__ import annotations

import importlib.util
import os
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.contract.result import Result
from ravenry.corpus.index.manifest import Manifest
from ravenry.corpus.index.storage import open_tables
from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.frames import collected
from ravenry.runtime.paths import folder_path, is_remote
from ravenry.runtime.results import RUN_FILE, Draft, ResultFolder, open_store, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_local_delta, read_stored_table, read_summary
from ravenry.runtime.swap import PREFIX
from ravenry.runtime.tables import read_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def open_result(folder: str | os.PathLike[str], spark: SparkSession | None = None) -> Result:
    """Reopen the result of any command. A local one needs no Spark, except for `table`.

    Args:
        folder: The command's `--out`. Delta tables are read without Spark if the extra `delta` is installed.
        spark: The session for `table` and for remote storage. By default, the active one or a new local one.

    Example:
        result = ravenry.open_result("out/novelty")
        result.summary, result.to_pandas("spans")
    """
    return StoredResult(Session(spark, brief=True), os.fspath(folder))


class StoredResult(Result):
    def __init__(self, session: Session, folder: str) -> None:
        self.session, self.folder = session, folder_path(folder)
        self._store = open_store(session, self.folder)
        if (record := read_run(session, self.folder)) is None:
            cause = f"has no {RUN_FILE} of ravenry's" if self._store.exists(self.folder) else "does not exist"
            raise InputError(f"{folder} {cause}. Give the folder that was a command's --out.")
        self._record, self.summary = record, read_summary(session, self.folder)["results"]
        self._index = Manifest.read(self._store, self.folder)
        """An index names the files that are its tables. Others may be left from a build that died."""

    @property
    def record(self) -> dict[str, Any]:
        return self._record

    @property
    def table_names(self) -> list[str]:
        self._check_not_replaced()
        return [name for name in self._store.names(f"{self.folder}/tables") if not name.startswith((".", "_"))]

    def html(self) -> str:
        self._check_not_replaced()
        if not self._store.exists(path := f"{self.folder}/report.html"):
            raise InputError(f"{self.folder} has no report.")
        return self._store.read(path).decode()

    def write_to(self, folder: ResultFolder) -> None:
        """Files are copied. So are tables, unless their format is to change."""
        converted = [name for name in self.table_names if self._format_of(name) != folder.format]
        if converted and self._index:
            format = self._index.table_format
            raise InputError(f"An index is copied in its own format. Give format={format!r}, or build another index.")
        entries = set(self._record.get("files") or self._store.names(self.folder))  # an index lists none
        entries = {name for name in entries if not name.startswith(PREFIX)} - {
            RUN_FILE,
            *(["tables"] if converted else []),
        }
        settings = self._record["settings"]
        record = self._record | {"settings": settings | {"format": folder.format} if "format" in settings else settings}
        with folder.writing(record) as draft:
            for name in converted:
                draft.write_table(name, self._frame(name))
            for name in sorted(entries):
                self._copy(name, draft)

    def _copy(self, name: str, draft: Draft) -> None:
        path = f"{self.folder}/{name}"
        if file_system(self.session, path).info(path)["type"] == "directory":
            for inner in self._store.names(path):
                self._copy(f"{name}/{inner}", draft)
        else:
            draft.write_bytes(name, self._store.read(path))

    def _frame(self, name: str) -> DataFrame:
        format = self._format_of(name)
        self.session.delta |= format == "delta"
        if self._index:
            return open_tables(self.session, self._store, self.folder, format).frame(self._index, name)
        return read_table(self.session.get(), self._path_of(name), format)

    def _arrow(self, name: str) -> pa.Table:
        path, format = self._path_of(name), self._format_of(name)
        if is_remote(path) or (format == "delta" and not self._reads_delta_itself):
            return collected(self._frame(name))
        if format == "delta":
            return read_local_delta(path, self._index.versions[-1].delta_versions[name] if self._index else None)
        if self._index:
            files = open_tables(self.session, self._store, self.folder, format).local_files(self._index, name)
            return pq.read_table(files, partitioning=None) if files else pa.table({})
        return read_stored_table(self.session, self.folder, name)

    @property
    def _reads_delta_itself(self) -> bool:
        """A platform's own Spark may write Delta with features that only it can read."""
        return not self.session.provided and importlib.util.find_spec("deltalake") is not None

    def _path_of(self, table: str) -> str:
        return f"{self.folder}/tables/{table}"

    def _format_of(self, table: str) -> TableFormat:
        return "delta" if self._store.exists(f"{self._path_of(table)}/_delta_log") else "parquet"

    def _check_not_replaced(self) -> None:
        """Or else the summary of one run would stand beside the tables of another."""
        if read_run(self.session, self.folder) != self._record:
            raise InputError(
                f"The result in {self.folder} has been replaced or removed. Open it again with open_result."
            )
