"""What a job returns to the runner, and the one result that users get."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from ravenry.contract.tables import Row, Table
from ravenry.corpus.index.manifest import Manifest
from ravenry.corpus.index.storage import Tables, open_tables
from ravenry.report.page import in_iframe, write_report
from ravenry.runtime.config import JobConfig, TableFormat, load_settings
from ravenry.runtime.errors import InputError, RavenryError, check_format
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.frames import Pieces, as_frame, collected
from ravenry.runtime.paths import folder_path
from ravenry.runtime.results import RUN_FILE, TABLES_FORMAT, Draft, ResultFolder, read_run, read_summary, summary_json
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import StoredTable
from ravenry.runtime.swap import PREFIX

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession


Rows: TypeAlias = "list[Row] | pa.Table | Pieces | DataFrame"


@dataclass
class Output:
    """What a job found. The runner writes it, and calls its functions only when they are needed."""

    summary: dict[str, Any] = field(default_factory=dict)
    """The figures of each model or input, which go under `results` in `summary.json`."""
    tables: Mapping[Table, Rows] = field(default_factory=dict)
    page: Callable[[], str] | None = None
    """Renders the report."""
    terminal: Callable[[], None] | None = None
    """Prints what the command shows."""
    details: dict[str, Any] = field(default_factory=dict)
    """The other keys of `summary.json`."""
    files: Callable[[Draft], None] | None = None
    """Writes any further files, after the tables."""
    raven_files: Callable[[Draft], None] | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    """The values of the attributes that the result's class documents."""
    failure: Callable[[Any], RavenryError] | None = None
    """From the result, makes the error to raise once everything is written."""
    writes: bool = True
    """False leaves the folder as it was."""

    def write(self, draft: Draft, raven_files: bool = False) -> None:
        for table, rows in self.tables.items():
            draft.write_table(table.name, table.of(rows) if isinstance(rows, list) else rows)
        if self.files:
            self.files(draft)
        if self.raven_files and raven_files:
            self.raven_files(draft)
        draft.write_text("summary.json", summary_json(self.summary, **self.details))
        if self.page:
            write_report(draft, self.page())


class Result:
    """What every job returns, and what `open_result` gives. A notebook shows it as its report.

    Attributes:
        summary: The figures of each model or input, as under `results` in `summary.json`.
        details: The other keys of `summary.json`, such as `corpus`.
        record: What `run.json` holds: the job, its settings, inputs, versions and timings.
        warnings: Those of the run.

    Example:
        result = ravenry.open_result("out/novelty")
        result.to_pandas("spans").nlargest(5, "length")
    """

    def __init__(self, session: Session, record: dict[str, Any], output: Output, folder: str = "") -> None:
        """A result with a `folder` reads its tables and its report from there. Any other holds them."""
        self.session, self.record, self.folder, self._output = session, record, folder, output
        self.summary, self.details = output.summary, output.details
        vars(self).update(output.attributes)

    @property
    def warnings(self) -> list[str]:
        return self.record["warnings"]

    @property
    def table_names(self) -> list[str]:
        if not self.folder:
            return [table.name for table in self._output.tables]
        self._check_not_replaced()
        return [name for name in self._files.names(f"{self.folder}/tables") if not name.startswith((".", "_"))]

    def table(self, name: str) -> DataFrame:
        """One of the tables, as a Spark DataFrame. Spark starts if it is not running."""
        rows = self._rows(name)
        if isinstance(rows, StoredTable):
            index = self._index
            return self._index_tables(index).frame(index, name) if index else rows.frame()
        if isinstance(rows, pa.Table | Pieces):
            return as_frame(self.session.get(), self._arrow(name))
        return rows

    def to_arrow(self) -> dict[str, pa.Table]:
        """All tables by name, in this process's memory."""
        return {name: self._arrow(name) for name in self.table_names}

    def to_pandas(self, table: str | None = None) -> pd.DataFrame:
        """The named table. With no name, the summary: a row per model or input, and a dotted column per figure."""
        import pandas as pd

        if table is None:
            return pd.json_normalize(list(self.summary.values())).set_axis(pd.Index(list(self.summary), name="name"))
        return _as_pandas(self._arrow(table))

    def html(self) -> str:
        """The report, as one self-contained page."""
        if not self.folder and self._output.page:
            return self._output.page()
        self._check_not_replaced()
        path = f"{self.folder}/report.html"
        if not self._files.exists(path):
            raise InputError(f"{self.folder} has no report.")
        return self._files.cat_file(path).decode()

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet", raven_files: bool = False) -> None:
        """Write the result folder, as the command does. A novelty or syntax audit can add RAVEN's files."""
        if raven_files and (self.folder or not self._output.raven_files):
            raise InputError("Only a novelty or syntax audit that has just run can be written as RAVEN's files.")
        config = load_settings(JobConfig, {"out": out, "format": format})
        folder = ResultFolder(self.session, config.out, self.record["job"], config.format)
        settings = self.record["settings"]
        if "format" in settings:
            settings = settings | {"format": format}
        with folder.writing(self.record | {"settings": settings}) as draft:
            if self.folder:
                self._copy_folder(draft, format)
            else:
                self._output.write(draft, raven_files)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(self.summary)}>"

    def _repr_html_(self) -> str:
        return in_iframe(self.html())

    def _rows(self, name: str) -> pa.Table | Pieces | DataFrame | StoredTable:
        names = self.table_names
        if name not in names:
            raise InputError(f"This result has no table {name!r}. Its tables are: {', '.join(names) or 'none'}.")
        if self.folder:
            return StoredTable.of_result(self.session, self.folder, name)
        table, rows = list(self._output.tables.items())[names.index(name)]
        return table.of(rows) if isinstance(rows, list) else rows

    def _arrow(self, name: str) -> pa.Table:
        rows = self._rows(name)
        if isinstance(rows, StoredTable):
            return self._of_index(rows, name, self._index) if self._index else rows.arrow()
        if isinstance(rows, Pieces):
            return rows.whole()
        return rows if isinstance(rows, pa.Table) else collected(rows)

    def _of_index(self, stored: StoredTable, name: str, index: Manifest) -> pa.Table:
        """An index names the files that are its tables. Others may be left from a build that died."""
        if stored.format == "delta":
            return replace(stored, delta_version=index.versions[-1].delta_versions[name]).arrow()
        files = self._index_tables(index).local_files(index, name)
        return collected(self.table(name)) if files is None else replace(stored, files=files).arrow()

    @cached_property
    def _index(self) -> Manifest | None:
        return Manifest.read(self._files, self.folder)

    def _index_tables(self, index: Manifest) -> Tables:
        return open_tables(self.session, self._files, self.folder, index.table_format)

    @cached_property
    def _files(self) -> FileSystem:
        return file_system(self.session, self.folder)

    def _copy_folder(self, draft: Draft, format: TableFormat) -> None:
        """Files are copied. So are tables, unless their format is to change."""
        stored = {name: StoredTable.of_result(self.session, self.folder, name) for name in self.table_names}
        converts = any(table.format != format for table in stored.values())
        if converts and self._index:
            own = self._index.table_format
            raise InputError(f"An index is copied in its own format. Give format={own!r}, or build another index.")
        for entry in sorted(self.record.get("files") or self._files.names(self.folder)):  # an index lists none
            if entry == "tables" and converts:
                for name, table in stored.items():
                    draft.write_table(name, table.frame())
            elif entry != RUN_FILE and not entry.startswith(PREFIX):
                self._copy(entry, draft)

    def _copy(self, name: str, draft: Draft) -> None:
        path = f"{self.folder}/{name}"
        if self._files.info(path)["type"] == "directory":
            for inner in self._files.names(path):
                self._copy(f"{name}/{inner}", draft)
        else:
            draft.write_bytes(name, self._files.cat_file(path))

    def _check_not_replaced(self) -> None:
        """Without this check, the summary of one run could stand beside the tables of another."""
        if read_run(self.session, self.folder) != self.record:
            raise InputError(
                f"The result in {self.folder} has been replaced or removed. Open it again with open_result."
            )


def open_result(folder: str | os.PathLike[str], spark: SparkSession | None = None) -> Result:
    """Reopen the result of any command. A local one needs no Spark, except for `table`.

    Args:
        folder: The command's `--out`. Delta tables are read without Spark if the extra `delta` is installed.
        spark: The session for `table` and for remote storage. By default, the active one or a new local one.

    Example:
        result = ravenry.open_result("out/novelty")
        result.summary, result.to_pandas("spans")
    """
    return read_result(Session(spark, brief=True), os.fspath(folder))


def read_result(session: Session, folder: str) -> Result:
    path = folder_path(folder)
    record = read_run(session, path)
    if record is None:
        cause = f"has no {RUN_FILE} of ravenry's" if file_system(session, path).exists(path) else "does not exist"
        raise InputError(f"{folder} {cause}. Give the folder that was a command's --out.")
    details = read_summary(session, path)
    del details["format"]
    return Result(session, record, Output(details.pop("results"), details=details), path)


def find_step(session: Session, folder: str, jobs: Sequence[str], tables_format: int) -> Result | None:
    """The result of an earlier step, or None if ravenry did not write the folder. Another job's result is refused."""
    record = read_run(session, folder)
    if record is None:
        return None
    if record.get("job") not in jobs:
        raise InputError(
            f"{folder} is a result of `ravenry {record.get('job')}`, not of `ravenry {jobs[0]}`. "
            "Give that command's --out folder."
        )
    result = read_result(session, folder)
    check_format(f"Each table of {folder}", result.details.get(TABLES_FORMAT), tables_format)
    session.delta |= record["settings"].get("format") == "delta"
    return result


def open_step(session: Session, folder: str, job: str, tables_format: int) -> Result:
    """The result of an earlier step, where nothing but a result of `job` will do."""
    result = find_step(session, folder, [job], tables_format)
    if result is None:
        raise InputError(f"{folder} is not a result of `ravenry {job}`. Give that command's --out folder.")
    return result


def _as_pandas(table: pa.Table) -> pd.DataFrame:
    """Whole numbers stay whole, and exact, in a column that has nulls."""
    import pandas as pd

    frame = table.to_pandas(integer_object_nulls=True)
    gapped = [field.name for field in table.schema if pa.types.is_integer(field.type) and table[field.name].null_count]
    return frame.astype(dict.fromkeys(gapped, pd.Int64Dtype()))
