"""Feeds whose rows come through the JVM: tables, DataFrames, and Parquet files that only Hadoop reaches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.corpus.tokens import Part, Read
from ravenry.io import files, spark_tables
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.spark_tables import TableText
from ravenry.runtime.errors import InputError
from ravenry.runtime.tasks import Feed

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession


def table_feed(
    frame: DataFrame,
    name: str,
    reading: files.Reading,
    ids: Collection[str | None] | None,
    known: DataFrame | None,
) -> Feed:
    """A table's rows: only those with `ids`, and none that is `known`."""
    from pyspark.sql import functions as F

    text = TableText.choose(frame, name, reading.wanted)
    filled = frame.where(F.coalesce(*(column.cast("string") for column in text.text_columns(frame))).isNotNull())
    if reading.skip_bad and ids is None and filled.isEmpty() and not frame.isEmpty():
        column = text.columns.text
        raise InputError(f"{name}: the column {column!r} is null in every row. Name another with --text-column.")
    rows = _rows(frame, F.lit(name), *row_keys(frame, name, reading), text.selected(frame))
    if ids is not None:
        rows = rows.where(rows["id"].isin(list(ids)))
    if known is not None:
        keys = known.where(known["file"] == name).select(known["document"].alias("id"), "row")
        rows = rows.join(keys, ["id", "row"], "left_anti").select(*rows.columns)
    return Feed(rows, partial(_row_blocks, text, True, reading.skip_bad))


def row_keys(frame: DataFrame, name: str, reading: files.Reading) -> tuple[Column, Column]:
    """The `id` and the `row` of each row's origin. A row with no id is named by its text's hash."""
    from pyspark.sql import functions as F

    text = TableText.choose(frame, name, reading.wanted)
    row = F.xxhash64(*(column.cast("string").cast("binary") for column in text.text_columns(frame)))
    return F.coalesce(_id(frame, text), F.lower(F.hex(row))), row


def parquet_feed(spark: SparkSession, paths: list[str], reading: files.Reading) -> Feed:
    from pyspark.sql import functions as F

    frame = spark_tables.load(spark, "parquet", paths)
    text = TableText.choose(frame, paths[0], reading.wanted)
    rows = _rows(frame, spark_tables.file_path(), _id(frame, text), F.col("_metadata.row_index"), text.selected(frame))
    return Feed(rows, partial(_row_blocks, text, False, reading.skip_bad))


def runs(batch: pa.RecordBatch, keys: int) -> Iterator[tuple[tuple, pa.RecordBatch]]:
    """Cut a batch wherever one of its first `keys` columns changes."""
    changes = np.zeros(max(len(batch) - 1, 0), np.bool_)
    for column in batch.columns[:keys]:
        changes |= pc.not_equal(column[1:], column[:-1]).to_numpy(zero_copy_only=False)
    starts = [0, *(np.flatnonzero(changes) + 1).tolist()] if len(batch) else []
    for start, stop in zip(starts, [*starts[1:], len(batch)], strict=False):
        yield tuple(column[start].as_py() for column in batch.columns[:keys]), batch.slice(start, stop - start)


def _id(frame: DataFrame, text: TableText) -> Column:
    from pyspark.sql import functions as F

    id = spark_tables.leaf(frame, text.columns.id) if text.columns.id else F.lit(None)
    return F.make_valid_utf8(id.cast("string"))


def _rows(frame: DataFrame, file: Column, id: Column, row: Column, fields: list[Column]) -> DataFrame:
    others = (field.alias(f"field_{number}") for number, field in enumerate(fields))
    return frame.select(file.alias("file"), id.alias("id"), row.alias("row"), *others)


def _row_blocks(
    text: TableText, is_table: bool, skip: bool, batches: Iterator[pa.RecordBatch], skipped: Counter[str]
) -> Iterator[Read]:
    for batch in batches:
        for (file,), run in runs(batch, 1):
            ordered = run.sort_by([("id", "ascending"), ("row", "ascending")]) if is_table else run
            _, ids, rows, *columns = ordered.columns
            try:
                blocks = text.records(columns, ids, rows.to_numpy(), Faults(skip, skipped), None if is_table else 0)
                yield from zip(repeat(Part(file, is_table=is_table)), blocks)
            except BadInput as fault:
                raise fault.explained(file) from None
