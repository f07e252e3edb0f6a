"""A result that is held on the driver as tables, a summary and a report."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ravenry.report.notebook import NotebookResult
from ravenry.runtime.config import JobConfig, TableFormat, load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(repr=False, eq=False)
class TabularResult(NotebookResult):
    session: Session
    run: Run

    @property
    def warnings(self) -> list[str]:
        return self.run.warnings

    def table(self, name: str) -> DataFrame:
        """One of the result's tables."""
        return as_frame(self.session.get(), self._arrow(name))

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet") -> None:
        """Write the result folder, as the command does."""
        self.write_to(self._folder(out, format))

    def write_to(self, folder: ResultFolder) -> None:
        self._write(folder)

    def _folder(self, out: str | os.PathLike[str], format: TableFormat) -> ResultFolder:
        config = load_settings(JobConfig, {"out": out, "format": format})
        return ResultFolder(self.session, config.out, self.run.job, config.format)

    def _write(self, folder: ResultFolder, write_more: Callable[[Draft], None] | None = None) -> None:
        with folder.writing(self.run) as draft, self.run.step("Writing the result"):
            for name, table in self.to_arrow().items():
                draft.write_table(name, table)
            self._write_files(draft)
            draft.write_text("report.html", self.html())
            if write_more:
                write_more(draft)

    @abstractmethod
    def _write_files(self, draft: Draft) -> None:
        """Write the summary, and any files of the audit's own."""


class RavenResult(TabularResult):
    """One that can also be written in RAVEN's formats."""

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet", raven_files: bool = False) -> None:
        """Write the result folder, as the command does."""
        self.write_to(self._folder(out, format), raven_files)

    def write_to(self, folder: ResultFolder, raven_files: bool = False) -> None:
        self._write(folder, self._write_raven_files if raven_files else None)

    @abstractmethod
    def _write_raven_files(self, draft: Draft) -> None: ...
