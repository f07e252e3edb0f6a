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
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, frame_of_feeds, over_feeds, task_number

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Producer = Callable[[Iterator[Any]], Iterator[pa.RecordBatch]]


class ParquetLayout(NamedTuple):
    """How a table's Parquet files are laid out, in each writer's terms."""

    spark_options: dict[str, str]
    arrow_options: dict[str, Any]
    row_group_bytes: int
    """As Arrow data."""
    grouped_by: str | None = None
    """A column that is constant in each batch, and is kept so in each row group."""


class Produced(NamedTuple):
    """A table that does not exist yet: feeds, and the function that turns a task's blocks into its rows."""

    feeds: list[Feed]
    rows: Producer
    schema: str

    def frame(self, spark: SparkSession) -> DataFrame:
        return frame_of_feeds(spark, self.feeds, self.rows, self.schema)

    def write_files(self, session: Session, folder: str, layout: ParquetLayout) -> None:
        os.makedirs(folder)
        over_feeds(session, self.feeds, partial(_write_file, self.rows, folder, layout), lambda _: None)


def _write_file(producer: Producer, folder: str, layout: ParquetLayout, blocks: Iterator[Any]) -> None:
    """The file is hidden until it is whole, and is named after its task, so a repeated task replaces its own."""
    draft, writer = os.path.join(folder, f".{uuid.uuid4().hex}"), None
    with ExitStack() as stack:
        if not os.path.isdir(folder):
            raise InputError(f"An executor cannot see {folder}. Choose an --out that all machines share.")
        for group in _row_groups(producer(blocks), layout):
            options = {
                "compression": "zstd",
                "write_page_checksum": True,
                "store_schema": False,
                **layout.arrow_options,
            }
            writer = writer or stack.enter_context(pq.ParquetWriter(draft, group.schema, **options))
            writer.write_table(group, row_group_size=len(group))
    if writer:
        os.replace(draft, os.path.join(folder, f"part-{task_number():05}.parquet"))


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
