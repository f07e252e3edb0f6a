"""What the workflow's jobs give: one table, a summary and a page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.io.stored import TABLES
from ravenry.report.notebook import NotebookResult
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_EXAMPLES = 20


@dataclass(repr=False)
class Outcome(NotebookResult):
    run: Run
    table: pa.Table
    summary: dict[str, dict[str, Any]]
    """As under `results` in `summary.json`."""

    def to_arrow(self) -> dict[str, pa.Table]:
        """The table, under its name in the result folder."""
        return {TABLES.get(self.run.job, self.run.job): self.table}

    def html(self) -> str:
        """The report, as one self-contained page."""
        first = self.table.filter(self.table["passage"].to_numpy() < _EXAMPLES).sort_by("passage").to_pylist()
        return render_page(__package__, f"{self.run.job}.html", self.run, summary=self.summary, examples=first)

    def write(self, folder: ResultFolder, files: Mapping[str, Iterable[str]] | None = None) -> None:
        with folder.writing(self.run) as draft, self.run.step("Writing the result"):
            for name, table in self.to_arrow().items():
                draft.write_table(name, table)
            draft.write_summary(self.summary)
            for name, lines in (files or {}).items():
                draft.write_text(name, lines)
            draft.write_text("report.html", self.html())
