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
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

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
        self._listed: dict[str, list[str]] = {}
        self._indexes: dict[str, _Index] = defaultdict(_Index)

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
        """The rows with these values, for work that the driver holds. What a damaged file held counts as missing.

        A long job asks again for each piece of its items, so a file is read again only if it has one of them.
        """
        wanted, index = pc.field(column).isin(pa.array(list(values), pa.string())), self._indexes[column]
        paths = self._paths()
        holders = index.holders(values)
        for path in paths:
            if (path in holders or path not in index.files) and (table := self._read(path)) is not None:
                index.add(path, table[column])
                yield table.filter(wanted)

    def where(self, wanted: pc.Expression) -> Iterator[pa.Table]:
        return (table.filter(wanted) for table in map(self._read, self._paths()) if table is not None)

    def _paths(self) -> list[str]:
        waves = self.waves()
        for wave in waves:
            if not self._listed.get(wave):
                names = self._files.names(f"{self.folder}/{wave}")
                self._listed[wave] = [f"{self.folder}/{wave}/{name}" for name in names if name.endswith(".parquet")]
        return [path for wave in waves for path in self._listed[wave]]

    def _read(self, path: str) -> pa.Table | None:
        with suppress(pa.ArrowException, OSError):
            return pq.read_table(pa.BufferReader(self._files.cat_file(path)))
        return None


class _Index:
    """Which files may hold a value, by its hash. That takes 12 bytes for each row."""

    def __init__(self) -> None:
        self.files: dict[str, int] = {}
        self._hashes, self._numbers = np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._added: list[tuple[NDArray[np.int64], NDArray[np.int32]]] = []

    def add(self, path: str, values: pa.ChunkedArray) -> None:
        if path not in self.files:
            self._added.append((_hashes(values.to_pylist()), np.full(len(values), len(self.files), np.int32)))
            self.files[path] = len(self.files)

    def holders(self, values: Collection[str]) -> set[str]:
        hashes, numbers = map(np.concatenate, zip((self._hashes, self._numbers), *self._added, strict=True))
        order = np.argsort(hashes, kind="stable")  # this only merges, as most are in order
        self._hashes, self._numbers, self._added = hashes[order], numbers[order], []
        wanted, paths = _hashes(values), list(self.files)
        starts, stops = np.searchsorted(self._hashes, wanted), np.searchsorted(self._hashes, wanted, side="right")
        entries = np.arange((stops - starts).sum()) + np.repeat(stops - np.cumsum(stops - starts), stops - starts)
        return {paths[number] for number in np.unique(self._numbers[entries]).tolist()}


def _hashes(values: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, values), np.int64, len(values))
