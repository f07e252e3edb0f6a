"""What the steps before the analysis give: one table, a summary and a page."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.study import Study
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder

_EXAMPLES = 24


@dataclass
class Outcome:
    table: pa.Table = field(repr=False)
    study: Study
    summary: dict[str, dict[str, Any]]
    """As under `results` in `summary.json`."""

    def write(self, folder: ResultFolder, run: Run) -> None:
        name, rows = tables.TABLE_OF[run.job], len(self.table)
        run.inputs["study"] = self.study.as_json()
        examples = self.table.take(np.linspace(0, rows - 1, min(rows, _EXAMPLES)).astype(int)).to_pylist()
        with folder.writing(run) as draft, run.step("Writing the result"):
            draft.write_table(name, self.table)
            draft.write_summary(self.summary, rows=rows, **tables.VERSION)
            values = {"summary": self.summary, "examples": examples, "label_names": tables.LABEL_NAMES}
            draft.write_text("report.html", render_page(__package__, f"{name}.html", run, **values))
