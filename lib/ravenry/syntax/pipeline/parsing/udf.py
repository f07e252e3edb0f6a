"""The pandas UDF that parses a chunk of sentences on an executor."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ravenry.runtime.devices import Share, assigned_device, claim_device
from ravenry.runtime.errors import on_executor
from ravenry.runtime.shipping import Shipped
from ravenry.syntax.pipeline.parsing.parsers import LoadedPipeline, Pipeline
from ravenry.syntax.reading.table import PARSE_COLUMNS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

SCHEMA = ", ".join(f"{name} {kind}" for name, kind in {**PARSE_COLUMNS, "seconds": "float"}.items())
_loaded: dict[tuple[str, str], LoadedPipeline] = {}


@dataclass(frozen=True)
class ChunkParser:
    pipeline: Shipped[Pipeline]
    device: str

    def parse(self, sentences: DataFrame, tasks: int) -> DataFrame:
        """Parse the column `sentence`. Batches depend only on the column `chunk`, so the parses do too."""

        def parse_chunk(chunk: pd.DataFrame) -> pd.DataFrame:  # Spark would take a method's `self` for a group's key
            return self._parsed(chunk)

        chunks = sentences.repartitionByRange(tasks, "chunk").groupBy("chunk")
        return chunks.applyInPandas(parse_chunk, SCHEMA)

    def _parsed(self, chunk: pd.DataFrame) -> pd.DataFrame:
        with on_executor():
            parser = self._parser()
        start = time.perf_counter()
        rows = parser.rows(chunk["sentence"].tolist())
        columns = {name: pd.Series([row.get(name) for row in rows], dtype=object) for name in PARSE_COLUMNS}
        return pd.DataFrame({**columns, "seconds": (time.perf_counter() - start) / len(rows)})

    def _parser(self) -> LoadedPipeline:
        """Loaded once per worker. Only the latest one stays in memory."""
        pipeline = self.pipeline.get()
        if pipeline.supar:
            device = claim_device(Share(), self.device)
        else:  # spaCy alone does not need torch
            assigned = assigned_device() if self.device != "cpu" else "cpu"
            device = self.device if assigned == "cpu" and self.device != "auto" else assigned
        if (key := (pipeline.name, device)) not in _loaded:
            _loaded.clear()
            _loaded[key] = pipeline.load(device)
        return _loaded[key]
