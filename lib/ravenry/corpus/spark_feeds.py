"""Feeds whose text comes through the JVM: tables, DataFrames and files on remote storage."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import groupby, repeat
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.corpus.tokens import Feed, Origin, Part, Read
from ravenry.io import files, frames, streams
from ravenry.io.arrow_records import checked_records
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.listing import File
from ravenry.runtime.errors import InputError
from ravenry.runtime.storage import RemoteStore

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession

_WHOLE_FILE_BYTES = 128 << 20
"""A remote file up to this size reaches its task in one piece. A larger one is streamed, if Spark can."""
_HEAD_BYTES = 1 << 20
_STREAMED = {None: "", "gzip": ".gz", "bzip2": ".bz2"}


def table_feed(
    frame: DataFrame,
    name: str,
    reading: files.Reading,
    ids: Collection[str | None] | None,
    known: DataFrame | None,
) -> Feed:
    """A table's rows: only those with `ids`, and none that is `known`. A row with no id is named by its text's hash."""
    from pyspark.sql import functions as F

    id, text = _id_and_text(frame, name, reading)
    id = F.coalesce(id, F.lower(F.hex(F.xxhash64(text))))
    rows = frame.select(F.lit(name).alias("file"), id.alias("id"), F.xxhash64(text).alias("row"), text.alias("text"))
    if ids is not None:
        rows = rows.where(rows["id"].isin(list(ids)))
    if known is not None:
        keys = known.where(known["file"] == name).select(known["document"].alias("id"), "row")
        rows = rows.join(keys, ["id", "row"], "left_anti").select(*rows.columns)
    return Feed(rows, partial(_row_blocks, True, reading.skip_bad))


def remote_feeds(
    spark: SparkSession,
    remote: list[File],
    reading: files.Reading,
    split_bytes: int | None,
    only: Collection[Origin] | None,
) -> list[Feed]:
    from pyspark.sql import functions as F

    wanted = {file.path for file in remote} if only is None else {origin.part.file for origin in only}
    parquet, whole, streamed = [], [], {}
    for file in remote:
        if (reading.format or files.suffixes(file.path)[0]) == "parquet":
            parquet.append(file)
        elif file.size > (split_bytes or _WHOLE_FILE_BYTES) and (shape := _streamed_shape(spark, file, reading)):
            streamed[file.path] = shape
        else:
            whole.append(file)
    feeds = []
    if whole := [file for file in whole if file.path in wanted]:
        feeds.append(Feed(frames.whole_files(spark, whole), partial(_whole_file_blocks, reading)))
    if paths := [file.path for file in parquet if file.path in wanted]:
        frame = frames.load(spark, "parquet", paths)
        id, text = _id_and_text(frame, paths[0], reading)
        rows = frame.select(frames.file_path().alias("file"), id.alias("id"), "_metadata.row_index", text.alias("text"))
        feeds.append(Feed(rows, partial(_row_blocks, False, reading.skip_bad)))
    if wanted & set(streamed):
        # Always every streamed file: Spark would choose other splits for fewer, and parts are named by their split.
        lines = frames.load(spark, "text", list(streamed)).select(
            frames.file_path().alias("file"), "_metadata.file_block_start", F.col("value").cast("binary")
        )
        if only is not None:
            parts = [f"{origin.part.start} {origin.part.file}" for origin in only]
            lines = lines.where(F.concat_ws(" ", "file_block_start", "file").isin(parts))
        feeds.append(Feed(lines, partial(_streamed_blocks, streamed, reading)))
    return feeds


def _id_and_text(frame: DataFrame, name: str, reading: files.Reading) -> tuple[Column, Column]:
    from pyspark.sql import functions as F

    columns, by_name = frames.choose_columns(frame, name, reading.wanted)
    id = by_name[columns.id] if columns.id else F.lit(None)
    # Text crosses to Python as bytes, because Spark's strings may hold invalid UTF-8.
    return F.make_valid_utf8(id.cast("string")), by_name[columns.text].cast("binary")


def _streamed_shape(spark: SparkSession, file: File, reading: files.Reading) -> files.Shape | None:
    """The file's shape, if Spark's line reader can decode it."""
    head = RemoteStore(spark, file.path).read(file.path, _HEAD_BYTES)
    shape = files.probe(file.path, io.BytesIO(head), reading)
    if shape is None or shape.format not in ("text", "jsonl") or shape.encoding != "utf-8":
        return None
    suffix = _STREAMED.get(shape.compression)
    named_as_it_is = (
        suffix is not None and file.path.endswith(suffix) and files.suffixes(file.path)[1] == shape.compression
    )
    return shape if named_as_it_is else None


def runs(batch: pa.RecordBatch, keys: int) -> Iterator[tuple[tuple, pa.RecordBatch]]:
    """Cut a batch wherever one of its first `keys` columns changes."""
    changes = np.zeros(max(len(batch) - 1, 0), np.bool_)
    for column in batch.columns[:keys]:
        changes |= pc.not_equal(column[1:], column[:-1]).to_numpy(zero_copy_only=False)
    starts = [0, *(np.flatnonzero(changes) + 1).tolist()] if len(batch) else []
    for start, stop in zip(starts, [*starts[1:], len(batch)], strict=False):
        yield tuple(column[start].as_py() for column in batch.columns[:keys]), batch.slice(start, stop - start)


def _row_blocks(is_table: bool, skip: bool, batches: Iterator[pa.RecordBatch], skipped: Counter[str]) -> Iterator[Read]:
    for batch in batches:
        for (file,), run in runs(batch, 1):
            _, ids, rows, texts = (
                run.sort_by([("id", "ascending"), ("row", "ascending")]) if is_table else run
            ).columns
            try:
                blocks = checked_records(
                    texts, ids, rows.to_numpy(), {}, Faults(skip, skipped), None if is_table else 0
                )
                yield from zip(repeat(Part(file, is_table=is_table)), blocks)
            except BadInput as fault:
                raise fault.explained(file) from None


def _whole_file_blocks(
    reading: files.Reading, batches: Iterator[pa.RecordBatch], skipped: Counter[str]
) -> Iterator[Read]:
    for batch in batches:
        for file, content in zip(batch[0].to_pylist(), batch[1], strict=True):
            blocks = files.read(file, io.BytesIO(content.as_py()), reading, Faults(reading.skip_bad, skipped))
            yield from zip(repeat(Part(file)), blocks)


def _streamed_blocks(
    shapes: dict[str, files.Shape],
    reading: files.Reading,
    batches: Iterator[pa.RecordBatch],
    skipped: Counter[str],
) -> Iterator[Read]:
    for (file, start), group in groupby((run for batch in batches for run in runs(batch, 2)), key=lambda run: run[0]):
        if file not in shapes:
            raise InputError(
                f"Spark reports rows from {file}, which is not how the corpus listed it. Give its full URI."
            )
        pieces = streams.cut(_line_bytes(rows for _, rows in group), False, reading.block_bytes)
        try:
            blocks = files.parse(pieces, True, shapes[file], reading, Faults(reading.skip_bad, skipped))
            yield from zip(repeat(Part(file, start, True)), blocks)
        except BadInput as fault:
            raise fault.explained(f"{file} (counting lines from byte {start})" if start else file) from None


def _line_bytes(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    return (b"\n".join([*batch[2].to_pylist(), b""]) for batch in batches)
