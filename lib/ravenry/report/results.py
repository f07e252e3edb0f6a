"""A result that is held on the driver as tables, a summary and a report."""

from __future__ import annotations

import os
from abc import abstractmethod
from typing import TYPE_CHECKING

from ravenry.report.notebook import NotebookResult
from ravenry.runtime.config import JobConfig, TableFormat, load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft, ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class TabularResult(NotebookResult):
    def __init__(self, session: Session, run: Run) -> None:
        self._session, self._run = session, run

    @property
    def warnings(self) -> list[str]:
        return self._run.warnings

    def table(self, name: str) -> DataFrame:
        """One of the result's tables."""
        return as_frame(self._session.get(), self._arrow(name))

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet") -> None:
        """Write the result folder, as the command does."""
        config = load_settings(JobConfig, {"out": out, "format": format})
        self.write_to(ResultFolder(self._session, config.out, self._run.job, config.format))

    def write_to(self, folder: ResultFolder) -> None:
        with folder.writing(self._run) as draft, self._run.step("Writing the result"):
            for name, table in self.to_arrow().items():
                draft.write_table(name, table)
            self._write_files(draft)
            draft.write_text("report.html", self.html())

    @abstractmethod
    def _write_files(self, draft: Draft) -> None:
        """Write the summary, and any files of the audit's own."""
