"""What the workflow's jobs give: one table, a summary and a page."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_EXAMPLES = 20


@dataclass
class Outcome:
    table: pa.Table = field(repr=False)
    summary: dict[str, dict[str, Any]]
    """As under `results` in `summary.json`."""

    def write(
        self, folder: ResultFolder, run: Run, table: str, files: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        first = self.table.filter(self.table["passage"].to_numpy() < _EXAMPLES).sort_by("passage").to_pylist()
        with folder.writing(run) as draft, run.step("Writing the result"):
            draft.write_table(table, self.table)
            draft.write_summary(self.summary)
            for name, lines in (files or {}).items():
                draft.write_text(name, lines)
            page = render_page(__package__, f"{run.job}.html", run, summary=self.summary, examples=first)
            draft.write_text("report.html", page)
