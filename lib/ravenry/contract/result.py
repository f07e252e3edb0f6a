"""The result of any job."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.report.page import in_iframe, write_report
from ravenry.runtime.config import JobConfig, TableFormat, load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import Pieces, as_frame, collected
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame


class Result(ABC):
    """What every job returns, and what `open_result` gives. A notebook shows it as its report.

    Attributes:
        summary: The figures of each model or input, as under `results` in `summary.json`.

    Example:
        result = ravenry.open_result("out/novelty")
        result.to_pandas("spans").nlargest(5, "length")
    """

    session: Session
    summary: dict[str, Any]

    @property
    @abstractmethod
    def record(self) -> dict[str, Any]:
        """What `run.json` holds: the job, its settings, inputs, versions and timings."""

    @property
    def warnings(self) -> list[str]:
        return self.record["warnings"]

    @property
    @abstractmethod
    def table_names(self) -> list[str]: ...

    def table(self, name: str) -> DataFrame:
        """One of the tables, as a Spark DataFrame. Spark starts if it is not running."""
        return self._frame(self._known_table(name))

    def to_arrow(self) -> dict[str, pa.Table]:
        """All tables by name, in this process's memory."""
        return {name: self._arrow(name) for name in self.table_names}

    def to_pandas(self, table: str | None = None) -> pd.DataFrame:
        """The named table. With no name, the summary: a row per model or input, and a dotted column per figure."""
        import pandas as pd

        if table is None:
            return pd.json_normalize(list(self.summary.values())).set_axis(pd.Index(list(self.summary), name="name"))
        return _as_pandas(self._arrow(self._known_table(table)))

    @abstractmethod
    def html(self) -> str:
        """The report, as one self-contained page."""

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet") -> None:
        """Write the result folder, as the command does."""
        self.write_to(self._folder(out, format))

    @abstractmethod
    def write_to(self, folder: ResultFolder) -> None:
        """The same, for a folder that was checked before the work."""

    @abstractmethod
    def _arrow(self, name: str) -> pa.Table: ...

    @abstractmethod
    def _frame(self, name: str) -> DataFrame: ...

    def _known_table(self, name: str) -> str:
        if name not in (names := self.table_names):
            raise InputError(f"This result has no table {name!r}. Its tables are: {', '.join(names) or 'none'}.")
        return name

    def _folder(self, out: str | os.PathLike[str], format: TableFormat) -> ResultFolder:
        config = load_settings(JobConfig, {"out": out, "format": format})
        return ResultFolder(self.session, config.out, self.record["job"], config.format)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(self.summary)}>"

    def _repr_html_(self) -> str:
        return in_iframe(self.html())


@dataclass(repr=False, eq=False)
class HeldResult(Result):
    """One that this process holds. A subclass sets `summary`, and defines `html` and `_make_tables`."""

    session: Session
    run: Run

    @property
    def record(self) -> dict[str, Any]:
        return self.run.as_json()

    @property
    def table_names(self) -> list[str]:
        return list(self._tables)

    def write_to(self, folder: ResultFolder) -> None:
        self._write(folder)

    @abstractmethod
    def _make_tables(self) -> Mapping[str, pa.Table | Pieces | DataFrame]:
        """It is called once, when a table is first needed."""

    def _write_files(self, draft: Draft) -> None:
        """Write the summary, and any files of the audit's own."""
        draft.write_summary(self.summary)

    @cached_property
    def _tables(self) -> Mapping[str, pa.Table | Pieces | DataFrame]:
        return self._make_tables()

    def _arrow(self, name: str) -> pa.Table:
        table = self._tables[name]
        if isinstance(table, Pieces):
            return table.whole()
        return table if isinstance(table, pa.Table) else collected(table)

    def _frame(self, name: str) -> DataFrame:
        table = self._tables[name]
        return as_frame(self.session.get(), self._arrow(name)) if isinstance(table, pa.Table | Pieces) else table

    def _write(self, folder: ResultFolder, write_more: Callable[[Draft], None] | None = None) -> None:
        with folder.writing(self.run) as draft, self.run.step("Writing the result"):
            for name, table in self._tables.items():
                draft.write_table(name, table)
            self._write_files(draft)
            write_report(draft, self.html())
            if write_more:
                write_more(draft)


class RavenResult(HeldResult):
    """One that can also be written in RAVEN's formats."""

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet", raven_files: bool = False) -> None:
        """Write the result folder, as the command does."""
        self.write_to(self._folder(out, format), raven_files)

    def write_to(self, folder: ResultFolder, raven_files: bool = False) -> None:
        self._write(folder, self._write_raven_files if raven_files else None)

    @abstractmethod
    def _write_raven_files(self, draft: Draft) -> None: ...


def _as_pandas(table: pa.Table) -> pd.DataFrame:
    """Whole numbers stay whole, and exact, in a column that has nulls."""
    import pandas as pd

    frame = table.to_pandas(integer_object_nulls=True)
    gapped = [field.name for field in table.schema if pa.types.is_integer(field.type) and table[field.name].null_count]
    return frame.astype(dict.fromkeys(gapped, pd.Int64Dtype()))
