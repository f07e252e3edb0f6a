"""The result of checking benchmarks against a corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.reading.benchmark import BenchmarkFile
from ravenry.contract.estimates import ratio, top_documents
from ravenry.contract.overlaps import OVERLAP_COLUMNS, Row, shown_rows
from ravenry.contract.result import HeldResult
from ravenry.report.charts import Axis, Line, line_chart
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

SCHEMA = pa.schema(
    {
        "benchmark": pa.string(),
        "item": pa.int64(),
        **dict.fromkeys(("id", "file"), pa.string()),
        "line": pa.int64(),
        "text": pa.string(),
        "contaminated": pa.bool_(),
        **OVERLAP_COLUMNS,
    }
)
_CHARTED_LENGTH = 40


def strength(row: Row) -> tuple[bool, int]:
    """The report shows the items for which this is greatest."""
    return row["contaminated"], row["longest"]


class ContaminationResult(HeldResult):
    """Use `summary`, `warnings`, `items`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(
        self,
        session: Session,
        run: Run,
        options: ContaminationOptions,
        benchmarks: Mapping[str, Sequence[BenchmarkFile]],
        items: pa.Table,
        corpus: dict[str, Any],
    ) -> None:
        super().__init__(session, run)
        self._options, self._benchmarks = options, benchmarks
        self._items, self._corpus = items, corpus
        with run.step("Measuring"):
            self.summary = {name: self._figures(name) for name in benchmarks}

    @property
    def items(self) -> DataFrame:
        """A row per item, with its overlap, coverage, sources and flag."""
        return self.table("items")

    def _make_tables(self) -> dict[str, pa.Table]:
        return {"items": self._items}

    def html(self) -> str:
        lengths, lines = range(1, max(_CHARTED_LENGTH, min(2 * self._options.ngram, 1000)) + 1), []
        for name in self.summary:
            longest = self._of(name)["longest"].to_numpy()
            lines.append(Line(name, lengths, [float(np.mean(longest >= length)) for length in lengths]))
        chart = line_chart({"": lines}, Axis("Tokens in a row", whole=True), Axis("Items with such an overlap", True))
        shown = {name: shown_rows(self._of(name), strength) for name in self.summary}
        values = {"summary": self.summary, "options": self._options, "corpus": self._corpus}
        return render_page("ravenry.contamination", "report.html", self.run, chart=chart, shown=shown, **values)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, corpus=self._corpus)
        for name, benchmark in self._benchmarks.items():
            clean = iter(pc.invert(self._of(name)["contaminated"]).to_pylist())
            for file in benchmark:
                draft.write_bytes(f"clean/{name}/{file.name}", file.keeping(list(islice(clean, len(file.items)))))

    def _of(self, name: str) -> pa.Table:
        return self._items.filter(pc.field("benchmark") == name)

    def _figures(self, name: str) -> dict[str, Any]:
        rows = self._of(name).select(["item", "contaminated", "tokens", "longest", "covered", "spans"]).to_pandas()
        return {
            "items": len(rows),
            "contaminated": int(rows.contaminated.sum()),
            "clean": int((~rows.contaminated).sum()),
            "short": int((rows.tokens < self._options.ngram).sum()),
            "rate": ratio(rows.contaminated, 1, rows["item"], self._options),
            "coverage": ratio(rows.covered, rows.tokens, rows["item"], self._options),
            "longest": int(rows.longest.max()),
            "columns": list(dict.fromkeys(column for file in self._benchmarks[name] for column in file.columns)),
            "documents": top_documents(rows.spans[rows.contaminated]),
        }
