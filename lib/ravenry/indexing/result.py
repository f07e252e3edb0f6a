"""The result of counting phrases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ravenry.contract.result import HeldResult
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

_SAMPLE = pa.struct([*SOURCE_TYPE, *(pa.field(name, pa.string()) for name in ("before", "match", "after"))])
_GROUP = {"group": pa.string(), "count": pa.int64(), "documents": pa.int64()}
SCHEMA = pa.schema(
    {
        "query": pa.string(),
        "count": pa.int64(),
        "documents": pa.int64(),
        "samples": pa.list_(_SAMPLE),
        "longest_part": pa.struct({"text": pa.string(), "tokens": pa.int64(), "of": pa.int64()}),
        "groups": pa.list_(pa.struct(_GROUP)),
    }
)


class CountResult(HeldResult, list[dict[str, Any]]):
    """It is also a list, with an item per phrase: `query`, `count`, `documents` and `samples`."""

    def __init__(self, session: Session, run: Run, corpus: str, counts: Sequence[dict[str, Any]]) -> None:
        super().__init__(session, run)
        self.extend(counts)
        self.summary = {corpus: {"phrases": len(self), "found": sum(item["count"] > 0 for item in self)}}

    def html(self) -> str:
        (corpus,) = self.summary
        return render_page(__package__, "counts.html", self.run, counts=self, corpus=corpus)

    def _make_tables(self) -> dict[str, pa.Table]:
        tables = {"counts": pa.Table.from_pylist(list(self), SCHEMA.append(pa.field("id", pa.string())))}
        if self.run.settings["by"]:
            rows = [{"query": item["query"]} | group for item in self for group in item["groups"]]
            tables["groups"] = pa.Table.from_pylist(rows, pa.schema({"query": pa.string(), **_GROUP}))
        return tables

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
