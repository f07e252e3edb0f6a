"""The result of checking benchmarks against a corpus."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.findings import SHARED, VERDICTS
from ravenry.contamination.method.gain import Scored, gain_figures
from ravenry.contamination.pipeline.checking import Checked
from ravenry.contamination.pipeline.cleaning import CorpusCleaner
from ravenry.contamination.pipeline.documents import totals_by_group
from ravenry.contamination.reading.benchmark import Benchmark
from ravenry.contamination.reading.scores import Metrics
from ravenry.contamination.report import render_report
from ravenry.contamination.tables import CORPUS_COUNTS
from ravenry.contract.estimates import ratio, top_documents
from ravenry.contract.groups import doubt_field
from ravenry.contract.result import HeldResult
from ravenry.report.page import write_report
from ravenry.runtime.record import Run
from ravenry.runtime.results import CLEAN_CORPUS, Draft, ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.tables import read_table

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame

_MEASURED = ["item", "contaminated", "verdict", "score", "tokens", "longest", "covered", "found_in"]


class ContaminationResult(HeldResult):
    """Use `summary`, `warnings`, `items`, `documents`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(
        self,
        session: Session,
        run: Run,
        options: ContaminationOptions,
        checked: Checked,
        scores: Mapping[str, Metrics],
        cleaner: CorpusCleaner | None = None,
    ) -> None:
        super().__init__(session, run)
        self._options, self._checked, self._cleaner = options, checked, cleaner
        self._corpus_files: pa.Table | None = None
        with run.step("Measuring"):
            self.summary = {own.name: self._figures(own, scores[own.name]) for own in checked.benchmarks}

    @property
    def items(self) -> DataFrame:
        """A row per item, with its verdict, score and source."""
        return self.table("items")

    @property
    def documents(self) -> DataFrame:
        """A row for each flagged item and each document that holds it."""
        return self.table("documents")

    @property
    def cleaned(self) -> dict[str, int] | None:
        """How many documents the clean corpus left out and kept, if one was written."""
        if (files := self._corpus_files) is None:
            return None
        return {name: sum(files[name].to_pylist()) for name in CORPUS_COUNTS}

    def groups_of(self, benchmark: str) -> list[dict[str, Any]]:
        """A benchmark's rows of the table `groups`; none without `by`."""
        rows = self._arrow("groups").to_pylist() if self._options.by else []
        return [row for row in rows if row["benchmark"] == benchmark]

    def first_item(self, benchmark: str) -> dict[str, str]:
        """Its parts, as they were read."""
        item = next(own for own in self._checked.benchmarks if own.name == benchmark).items[0]
        parts = {"id": item.id, "passage": item.passage, "question": item.question}
        parts |= {"choices": " | ".join(item.choices), "answer": item.answer}
        return {name: text for name, text in parts.items() if text}

    def html(self) -> str:
        groups = {name: self.groups_of(name) for name in self.summary}
        return render_report(self.run, self._options, self._checked, self.summary, self.cleaned, groups)

    def write_to(self, folder: ResultFolder) -> None:
        with folder.writing(self.run) as draft:
            listed = self._tables["documents"]
            with self.run.step("Listing the documents", None if isinstance(listed, pa.Table) else self.session.get()):
                draft.write_table("documents", listed)
                self._checked.documents.check_unchanged()
            if self._cleaner:
                with self.run.step("Writing the clean corpus", self.session.get()):
                    documents = read_table(self.session.get(), draft.claim("tables/documents"), folder.format)
                    self._corpus_files = self._cleaner.write(
                        self._checked, documents, draft.claim(CLEAN_CORPUS), folder.format
                    )
                self._tables = {**self._tables, "corpus_files": self._corpus_files}
                draft.write_table("corpus_files", self._corpus_files)
            with self.run.step("Writing the result"):
                for name in {"items", "groups"} & self._tables.keys():
                    draft.write_table(name, self._tables[name])
                self._write_files(draft)
                write_report(draft, self.html())

    def _make_tables(self) -> Mapping[str, pa.Table | DataFrame]:
        tables = {"items": self._checked.items.table, "documents": self._checked.documents.table()}
        if by := self._options.by:
            tables["groups"] = groups = totals_by_group(tables["documents"])
            doubt_field(by, groups["group"].to_pylist(), self.run)
        return tables

    def _write_files(self, draft: Draft) -> None:
        cleaned = {"clean_corpus": self.cleaned} if self.cleaned else {}
        draft.write_summary(self.summary, corpus=self._checked.corpus, **cleaned)
        for benchmark in self._checked.benchmarks:
            clean = iter(pc.invert(self._of(benchmark.name)["contaminated"]).to_pylist())
            for file in benchmark.files:
                kept = list(islice(clean, len(file.items)))
                draft.write_bytes(f"clean/{benchmark.name}/{file.source.name}", file.keeping(kept))

    def _of(self, name: str) -> pa.Table:
        return self._checked.items.table.filter(pc.field("benchmark") == name)

    def _figures(self, benchmark: Benchmark, metrics: Metrics) -> dict[str, Any]:
        table = self._of(benchmark.name)
        rows = table.select(_MEASURED).to_pandas()
        return {
            "rule": self._options.rule,
            "items": len(rows),
            "contaminated": int(rows.contaminated.sum()),
            "clean": int((~rows.contaminated).sum()),
            "verdicts": {verdict: int((rows.verdict == verdict).sum()) for verdict in VERDICTS},
            "short": int((rows.tokens < self._options.ngram).sum()),
            "rate": ratio(rows.contaminated, 1, rows["item"], self._options),
            "coverage": ratio(rows.covered, rows.tokens, rows["item"], self._options),
            "longest": int(rows.longest.max()),
            "layouts": list(dict.fromkeys(file.layout.name for file in benchmark.files if file.items)),
            "columns": list(dict.fromkeys(column for file in benchmark.files for column in file.columns)),
            "documents": top_documents(table.filter(table["contaminated"])["spans"].to_pylist()),
            "scores": {name: self._gain(rows, metrics, name) for name in metrics},
        }

    def _gain(self, rows: pd.DataFrame, metrics: Metrics, name: str) -> dict[str, Any]:
        items = sorted(metrics[name])
        totals, weights = np.array([metrics[name][item] for item in items], float).T
        scored = rows.iloc[items]
        leak_scores = scored.score.where(scored.verdict != SHARED, 0).to_numpy()
        figures = Scored(totals, weights, scored.contaminated.to_numpy(), leak_scores)
        return gain_figures(figures, self._options.resamples, self._options.seed)
