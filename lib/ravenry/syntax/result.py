"""The results of a syntax audit, and of parsing."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.result import HeldResult, RavenResult
from ravenry.report.page import render_page, write_report
from ravenry.runtime.results import Draft
from ravenry.runtime.tables import read_table
from ravenry.syntax.config import ParseOptions, SyntaxOptions
from ravenry.syntax.method.counting import History
from ravenry.syntax.method.findings import Findings
from ravenry.syntax.originals.parsed import parsed_name, write_line
from ravenry.syntax.originals.syntax_report import report_lines
from ravenry.syntax.reading.table import GENERATIONS, TRAINING
from ravenry.syntax.report.page import render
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

    def _make_tables(self) -> dict[str, pa.Table]:
        return {"passages": passages_table(self.findings), "examples": examples_table(self.findings, self.history)}

    def html(self) -> str:
        figures = {"summary": self.summary, "training": self.training, "missing": self.not_computed}
        return render(self.findings, self.history, self.options, self.run, **figures)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, training=self.training)

    def _write_raven_files(self, draft: Draft) -> None:
        clash = max(Counter(own.model.file_name for own in self.findings).values()) > 1
        for own in self.findings:
            name = parsed_name(own.model.name) if clash else own.model.file_name
            draft.write_text(name, map(write_line, own.model.sentences))
            figures = self.summary[own.model.name]["measures"]
            draft.write_text(f"{name}.syntax_report", report_lines(own, figures, self.history))


@dataclass(repr=False, eq=False)
class ParseResult(HeldResult):
    """Use `summary`, `parsing`, `training` and `generations`. A large corpus's parses will not fit `to_pandas`."""

    options: ParseOptions
    summary: dict[str, dict[str, Any]]
    """The counts of the training text and of each model, as under `results` in `summary.json`."""
    parsing: dict[str, Any]
    """The parser, how many distinct sentences were parsed, reused and failed, and any `estimate`."""

    @property
    def training(self) -> DataFrame:
        """A row per distinct sentence of the corpus."""
        return self.table(TRAINING)

    @property
    def generations(self) -> DataFrame:
        """A row per sentence of each model's prompts and generations."""
        return self.table(GENERATIONS)

    def html(self) -> str:
        return render_page("ravenry.syntax", "parse.html", self.run, summary=self.summary, parsing=self.parsing)

    def write_overview(self, draft: Draft) -> None:
        self._write_files(draft)
        write_report(draft, self.html())

    def _make_tables(self) -> dict[str, DataFrame]:
        written = [name for name in (TRAINING, GENERATIONS) if name in self.run.inputs and not self.options.sample]
        folder, format = self.options.out, self.options.format
        return {name: read_table(self.session.get(), f"{folder}/tables/{name}", format) for name in written}

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, parsing=self.parsing)
