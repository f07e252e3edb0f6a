"""The result of a trace."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ravenry.contract.result import HeldResult
from ravenry.report.spreadsheets import table_as_csv, with_maps_as_columns
from ravenry.runtime.results import Draft
from ravenry.search.questions import NearCopyRule
from ravenry.trace.report.page import render
from ravenry.trace.tables import ModelRows


@dataclass(repr=False, eq=False)
class TraceResult(HeldResult):
    """Its tables are `alignments`, `texts`, `documents` and, with `by`, `groups`.

    `corpus` holds the corpus's name and size.
    """

    rule: NearCopyRule
    rows: dict[str, ModelRows]
    summary: dict[str, dict[str, Any]]
    corpus: dict[str, Any]

    def html(self) -> str:
        return render(self.run, self.rule, self.rows, self.summary, self.corpus)

    def _make_tables(self) -> dict[str, pa.Table]:
        by_model = [own.tables() for own in self.rows.values()]
        return {name: pa.concat_tables([own[name] for own in by_model]) for name in by_model[0]}

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, corpus=self.corpus)
        for name, table in self.to_arrow().items():
            flat = with_maps_as_columns(table)
            columns = [field.name for field in flat.schema if not pa.types.is_nested(field.type)]
            draft.write_text(f"{name}.csv", table_as_csv(flat, columns, quote_text=True))
