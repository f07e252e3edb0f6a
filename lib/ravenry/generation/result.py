"""The result of drawing prompts, of generating, or of measuring perplexity."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.released_results import OneTableResult
from ravenry.generation.method.drawing import one_line
from ravenry.io.stored import TABLES
from ravenry.report.items import MOST_ITEMS
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session


class TextsResult(OneTableResult):
    @classmethod
    def of(cls, session: Session, run: Run, rows: pa.Table, summary: dict[str, Any]) -> "TextsResult":
        return cls(session, run, TABLES.get(run.job, run.job), rows, summary)

    def html(self) -> str:
        early = self.rows.filter(pc.less(self.rows["passage"], MOST_ITEMS))
        first = early.sort_by("passage")[:MOST_ITEMS].to_pylist()
        values = {"summary": self.summary, "examples": first, "total": len(self.rows), "whole": f"tables/{self.name}"}
        return render_page(__package__, f"{self.run.job}.html", self.run, **values)

    def _write_files(self, draft: Draft) -> None:
        super()._write_files(draft)
        if self.run.job == "prompts":
            for name, column in (("prompts.txt", "prompt"), ("continuations.txt", "text")):
                lines = (one_line(text, self.run.settings["eos"]) + "\n" for text in self.rows[column].to_pylist())
                draft.write_text(name, lines)
