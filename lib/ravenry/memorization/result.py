"""The result of the memorization audit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from ravenry.contract.result import HeldResult
from ravenry.memorization import tables
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.method.summary import memorized_documents
from ravenry.memorization.report import render
from ravenry.runtime.results import Draft


@dataclass(repr=False, eq=False)
class MemorizationResult(HeldResult):
    """Its tables are `samples`, `documents` and, if there is such text, `held_out`."""

    options: MemorizationOptions
    rows: pd.DataFrame
    summary: dict[str, dict[str, Any]]
    corpus: dict[str, Any]
    """Its name and size, in the model's tokens."""

    def html(self) -> str:
        return render(self.run, self.options, self.summary, self.corpus, self.to_arrow())

    def _make_tables(self) -> dict[str, pa.Table]:
        is_held_out = self.rows["sample"] == "held_out"
        samples = self.rows[~is_held_out]
        documents = pd.concat(memorized_documents(own) for _, own in samples.groupby("model", sort=False))
        frames = {"samples": (samples, tables.SAMPLES), "documents": (documents, tables.DOCUMENTS)}
        if is_held_out.any():
            frames["held_out"] = self.rows[is_held_out], tables.SAMPLES
        return {
            name: pa.Table.from_pandas(frame, schema, preserve_index=False).replace_schema_metadata()
            for name, (frame, schema) in frames.items()
        }

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, corpus=self.corpus)
