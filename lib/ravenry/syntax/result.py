"""The result of a syntax audit."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.report.results import RavenResult
from ravenry.runtime.results import Draft
from ravenry.syntax.config import SyntaxOptions
from ravenry.syntax.counting import History
from ravenry.syntax.findings import Findings
from ravenry.syntax.formats.parsed import parsed_name, write_line
from ravenry.syntax.formats.syntax_report import report_lines
from ravenry.syntax.report import paths_chart, render
from ravenry.syntax.tables import examples_table, passages_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(repr=False, eq=False)
class SyntaxResult(RavenResult):
    """Use `summary`, `training`, `not_computed`, `warnings`, `passages`, `examples` and the public methods."""

    options: SyntaxOptions
    findings: list[Findings]
    history: History
    summary: dict[str, dict[str, Any]]
    """Each model's figures, as under `results` in `summary.json`."""
    training: dict[str, Any]
    """The name and size of the training parses."""

    @property
    def not_computed(self) -> list[str]:
        """Why some measures are missing, and how to get them."""
        return list(dict.fromkeys(reason for own in self.findings for reason in own.not_computed.values()))

    @cached_property
    def passages(self) -> DataFrame:
        """A row per model, measure and passage, with its counts."""
        return self.table("passages")

    @cached_property
    def examples(self) -> DataFrame:
        """A row per example."""
        return self.table("examples")

    def to_arrow(self) -> dict[str, pa.Table]:
        """Both tables by name, without a Spark job."""
        return {"passages": passages_table(self.findings), "examples": examples_table(self.findings, self.history)}

    def html(self) -> str:
        """The report, as one self-contained page."""
        return render(self, self._chart)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, training=self.training)
        draft.write_text("figures/dependency-paths.svg", self._chart)

    @cached_property
    def _chart(self) -> str:
        return paths_chart(self.summary)

    def _write_raven_files(self, draft: Draft) -> None:
        clash = max(Counter(own.model.file_name for own in self.findings).values()) > 1
        for own in self.findings:
            name = parsed_name(own.model.name) if clash else own.model.file_name
            draft.write_text(name, map(write_line, own.model.sentences))
            figures = self.summary[own.model.name]["measures"]
            draft.write_text(f"{name}.syntax_report", report_lines(own, figures, self.history))
