"""The result of matching or scoring."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ravenry.books import tables as stored
from ravenry.books.config import MatchOptions, ScoreOptions
from ravenry.books.csv_files import labelling_csv, matches_csv
from ravenry.books.reading.skipping import some
from ravenry.books.report import render
from ravenry.books.scores import summarise
from ravenry.books.tables import Tables
from ravenry.report.notebook import NotebookResult
from ravenry.runtime.config import JobConfig, TableFormat, load_settings
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class BooksResult(NotebookResult):
    """Use `summary`, `warnings`, `table`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(self, session: Session, run: Run, options: ScoreOptions, tables: Tables) -> None:
        self._session, self._run, self._options, self._tables = session, run, options, tables
        with run.step("Scoring"):
            self.summary = summarise(tables, options)
            """Each model's figures, as under `results` in `summary.json`."""
        if lacking := list(self._lacking_outputs()):
            run.warn(f"Books have no outputs in some or all trials, and count as 0 there: {some(lacking)}.")

    @property
    def warnings(self) -> list[str]:
        return self._run.warnings

    def table(self, name: str) -> DataFrame:
        """One of the result's tables, such as `matches` or `passages`."""
        return self._session.get().createDataFrame(self._tables[name])

    def to_arrow(self) -> Tables:
        """All tables by name, without a Spark job."""
        return dict(self._tables)

    def html(self) -> str:
        """The report, as one self-contained page."""
        return render(self._tables, self.summary, self._options, self._run)

    def write(self, out: str | os.PathLike[str], *, format: TableFormat = "parquet") -> None:
        """Write the result folder, as the command does."""
        config = load_settings(JobConfig, {"out": out, "format": format})
        self.write_to(ResultFolder(self._session, config.out, self._run.job, config.format))

    def write_to(self, folder: ResultFolder) -> None:
        with folder.writing(self._run) as draft, self._run.step("Writing the result"):
            for name, table in self._tables.items():
                draft.write_table(name, table)
            draft.write_summary(self.summary, **{stored.FORMAT_KEY: stored.FORMAT})
            draft.write_text("report.html", self.html())
            if isinstance(self._options, MatchOptions):
                draft.write_text("matches.csv", matches_csv(self._tables))
                if self._options.mode == "output":
                    draft.write_text("labelling.csv", labelling_csv(self._tables))

    def _lacking_outputs(self) -> Iterator[str]:
        for model, figures in self.summary.items():
            for id, book in figures["per_book"].items():
                if book["trials"] < figures["sets"][book["corpus"]]["trials"]:
                    yield f"{id} ({model})" if len(self.summary) > 1 else id
