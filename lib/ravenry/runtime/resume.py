"""Finished work, kept as Parquet, so that a rerun computes only what an anti-join with it leaves.

It is kept in waves, which are never changed. For parses Spark makes the join. For a model's answers the driver does, so
a rerun with nothing to ask starts no Spark. Tasks note each answer at once in a journal, which the driver moves into a
wave. A finished batch of novelty's scan is a wave too. An API's answers are kept by *round* (`runtime/answers.py`):
once a run has all of them, the next one begins a new round, since the model may have changed unseen.
"""

from __future__ import annotations

import hashlib
import io
import json
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.paths import literal_path
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX
from ravenry.runtime.tables import write_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


WAVE_SECONDS = 60
"""About how much work a killed run may lose."""
_WAVE = "wave-"


def work_key(*parts: Any) -> str:
    """A key for the work that `parts` describe. They must hold everything that its result depends on."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class WorkStore:
    """Rows in a folder, added a wave at a time. A wave appears whole, and is never changed."""

    def __init__(self, session: Session, folder: str) -> None:
        self._session, self._files, self.folder = session, file_system(session, folder), folder

    def waves(self) -> list[str]:
        return [name for name in self._files.names(self.folder) if name.startswith(_WAVE)]

    def add(self, rows: pa.Table | DataFrame) -> str:
        """Returns the new wave's name. The driver writes an Arrow table itself, and executors write a DataFrame."""
        name = f"{_WAVE}{uuid.uuid4().hex}"
        if isinstance(rows, pa.Table):
            pq.write_table(rows, file := io.BytesIO(), compression="zstd")
            self._files.pipe_file(f"{self.folder}/{name}/part-00000.parquet", file.getvalue())
        else:
            draft = f"{self.folder}/{PREFIX}-draft"
            self._files.rm(draft)
            write_table(self._session, rows, draft, "parquet")
            self._files.mv(draft, f"{self.folder}/{name}")
        return name

    def frame(self, waves: Sequence[str], schema: str) -> DataFrame:
        """The rows of these waves, for work that is too large for the driver."""
        spark = self._session.get()
        if not waves:
            return spark.createDataFrame([], schema).limit(0)
        return spark.read.schema(schema).parquet(*(literal_path(f"{self.folder}/{name}") for name in waves))

    def find(self, column: str, values: Collection[str]) -> Iterator[pa.Table]:
        """The rows with these values, for work that the driver holds. What a damaged file held counts as missing."""
        return self.where(pc.field(column).isin(pa.array(list(values), pa.string())))

    def where(self, wanted: pc.Expression) -> Iterator[pa.Table]:
        for wave in self.waves():
            for name in self._files.names(f"{self.folder}/{wave}"):
                if name.endswith(".parquet"):
                    with suppress(pa.ArrowException, OSError):
                        yield pq.read_table(
                            pa.BufferReader(self._files.cat_file(f"{self.folder}/{wave}/{name}")), filters=wanted
                        )
