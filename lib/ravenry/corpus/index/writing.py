"""Rows that Python tasks produce, and the two ways to store them.

Spark's writer reaches any storage and Delta, but takes every row apart in the JVM. For Parquet on a mounted file
system, each task writes its own file instead, which is several times quicker.
"""

from __future__ import annotations

import os
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.runtime.errors import InputError, from_executors, on_executor

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Producer = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]


class ParquetLayout(NamedTuple):
    """How a table's Parquet files are laid out, in each writer's terms."""

    spark_options: dict[str, str]
    arrow_options: dict[str, Any]
    row_group_bytes: int
    """As Arrow data."""
    grouped_by: str | None = None
    """A column that is constant in each batch, and is kept so in each row group."""


class Produced(NamedTuple):
    """A table that does not exist yet: DataFrames, each with the function that turns its rows into the table's."""

    steps: list[tuple[DataFrame, Producer]]
    schema: str

    def frame(self) -> DataFrame:
        return _union(frame.mapInArrow(partial(_produce, producer), self.schema) for frame, producer in self.steps)

    def write_files(self, folder: str, layout: ParquetLayout) -> None:
        os.makedirs(folder)
        writers = (
            frame.mapInArrow(partial(_write_file, producer, folder, layout), "unused int")
            for frame, producer in self.steps
        )
        with from_executors():
            _union(writers).collect()


def _union(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.unionAll(right), frames)


def _produce(producer: Producer, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with on_executor():
        yield from producer(iter(batches))


def _write_file(
    producer: Producer, folder: str, layout: ParquetLayout, batches: Iterable[pa.RecordBatch]
) -> Iterator[Any]:
    """The file is hidden until it is whole, and is named after its partition, so a repeated task replaces its own."""
    from pyspark import TaskContext

    context, draft, writer = TaskContext.get(), os.path.join(folder, f".{uuid.uuid4().hex}"), None
    assert context is not None
    with on_executor(), ExitStack() as stack:
        if not os.path.isdir(folder):
            raise InputError(f"An executor cannot see {folder}. Choose an --out that all machines share.")
        for group in _row_groups(producer(iter(batches)), layout):
            options = {
                "compression": "zstd",
                "write_page_checksum": True,
                "store_schema": False,
                **layout.arrow_options,
            }
            writer = writer or stack.enter_context(pq.ParquetWriter(draft, group.schema, **options))
            writer.write_table(group, row_group_size=len(group))
    if writer:
        os.replace(draft, os.path.join(folder, f"part-{context.partitionId():05}.parquet"))
    yield from ()


def _row_groups(batches: Iterable[pa.RecordBatch], layout: ParquetLayout) -> Iterator[pa.Table]:
    waiting: dict[Any, list[pa.RecordBatch]] = defaultdict(list)
    sizes: Counter[Any] = Counter()
    for batch in filter(len, batches):
        key = layout.grouped_by and batch[layout.grouped_by][0].as_py()
        waiting[key].append(batch)
        sizes[key] += batch.nbytes
        if sizes[key] >= layout.row_group_bytes:
            del sizes[key]
            yield pa.Table.from_batches(waiting.pop(key))
    yield from map(pa.Table.from_batches, waiting.values())
