"""Feeds for remote files that only Hadoop reaches. A task has no way into the JVM, so Spark's readers bring the bytes.

Parquet comes as rows, and a small file whole. A large file of lines comes as lines, in Spark's splits. Any other
large file, and a token file with its index, is put together again on the task's disk and read from there.

Tasks open files on the hub and on S3 themselves, and one task tries that first. This route is for when it fails, and
for other stores such as HDFS. A small file has up to 128 MiB. Lines may be plain or in gzip, bzip2 or zstd. The route
has these limits:

- A cut-off file of lines cannot be skipped, and the report's excerpts read such a file a second time.
- A hyphenated word at the edge of one of Spark's splits stays in two.
- Names that start with `_` are refused, since Spark passes over them.
- A zstd file is refused if it was written with `--long=28` or more, or on Spark 4.0 has over 2 GB.
"""

from __future__ import annotations

import codecs
import io
import os
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, repeat
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.corpus.table_feeds import parquet_feed, runs
from ravenry.corpus.token_files.finding import TokenFile
from ravenry.corpus.tokens import Origin, Part, Read
from ravenry.corpus.units import Shapes, Unit, UnitReader
from ravenry.io import files, spark_tables, streams
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.listing import File, changed_during_run
from ravenry.io.names import suffixes
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import store_of
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_WHOLE_FILE_BYTES = 128 << 20
_MOST_WHOLE_FILE_BYTES = (1 << 31) - (1 << 20)
_HADOOP_CODECS = {".gz": "gzip", ".bz2": "bzip2", ".zst": "zstd", ".zstd": "zstd"}
"""Spark's line reader decompresses a file by its suffix, and cannot be told not to."""


@dataclass
class HadoopPlan:
    """The way in which each file comes."""

    parquet: list[File] = field(default_factory=list)
    whole: list[File] = field(default_factory=list)
    by_lines: dict[str, files.Shape] = field(default_factory=dict)
    spooled: list[Unit] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        session: Session,
        text_files: Sequence[File],
        token_files: Sequence[TokenFile],
        reading: files.Reading,
        shapes: Shapes,
        split_bytes: int | None,
    ) -> HadoopPlan:
        plan = cls()
        large: list[File] = []
        for file in text_files:
            if (reading.format or suffixes(file.path)[0]) == "parquet":
                plan.parquet.append(file)
            else:
                (large if file.size > (split_bytes or _WHOLE_FILE_BYTES) else plan.whole).append(file)
        probed = shapes.of(session, [file.path for file in large + plan.parquet * reading.skip_bad], reading)
        for file in large:
            shape = probed[file.path]
            if shape is None or not _spark_can_decompress(session, file.path, shape):
                plan.whole.append(file)
            elif (
                shape.format in ("text", "jsonl")
                and shape.encoding == "utf-8"
                and _codec(file.path) == shape.compression
            ):
                plan.by_lines[file.path] = shape
            else:
                plan.spooled.append(Unit(Part(file.path), file.size, file.size))
        plan.spooled += [Unit(Part(own.name), own.size, own.size, None, own) for own in token_files]
        for file in (*text_files, *(file for own in token_files for file in own.files)):
            if os.path.basename(file.path).startswith(("_", ".")):
                raise InputError(
                    f"Spark will not read {file.path}, because its name starts with _ or a dot. Rename it."
                )
        for file in plan.whole:
            if file.size > _MOST_WHOLE_FILE_BYTES:
                raise InputError(
                    f"{file.path} is over 2 GB, and Spark cannot stream it. Check that its suffix names its "
                    "compression. For zstd, use Spark 4.1 or later, and compress without --long."
                )
        return plan

    def feeds(self, session: Session, reader: UnitReader, only: Collection[Origin] | None) -> list[Feed]:
        names = None if only is None else {origin.part.file for origin in only}

        def wanted(paths: Iterable[str]) -> list[str]:
            return [path for path in paths if names is None or path in names]

        feeds = []
        if paths := wanted(file.path for file in self.whole):
            contents = spark_tables.load(session.get(), "binaryFile", paths).select(
                spark_tables.file_path().alias("file"), "content"
            )
            feeds.append(Feed(contents, partial(_whole_file_blocks, reader.reading)))
        if paths := wanted(file.path for file in self.parquet):
            feeds.append(parquet_feed(session.get(), paths, reader.reading))
        if wanted(self.by_lines):
            feeds.append(_line_feed(session.get(), self.by_lines, reader.reading, only))
        if units := [unit for unit in self.spooled if wanted([unit.part.file])]:
            feeds.append(_spooling_feed(session.get(), units, reader))
        return feeds


def _codec(path: str) -> str | None:
    return _HADOOP_CODECS.get(os.path.splitext(path)[1])


def _spark_can_decompress(session: Session, path: str, shape: files.Shape) -> bool:
    """Whether Spark's line reader would either leave the file's bytes alone or decompress them rightly."""
    codec = _codec(path)
    if codec is None:
        return True
    if codec != shape.compression or shape.encoding.startswith(("utf-16", "utf-32")):
        return False
    return codec != "zstd" or (not session.get().version.startswith("4.0") and not shape.has_long_window)


def _lines(spark: SparkSession, paths: list[str]) -> DataFrame:
    """Cut at line feeds and nowhere else, so that any bytes can be joined again, and offsets count carriage returns."""
    from pyspark.sql import functions as F

    return spark_tables.load(spark, "text", paths, lineSep="\n").select(
        spark_tables.file_path().alias("file"), "_metadata.file_block_start", F.col("value").cast("binary")
    )


def _line_feed(
    spark: SparkSession, shapes: dict[str, files.Shape], reading: files.Reading, only: Collection[Origin] | None
) -> Feed:
    from pyspark.sql import functions as F

    # Always every file: Spark would choose other splits for fewer, and parts are named by their split.
    lines = _lines(spark, list(shapes))
    if only is not None:
        parts = [f"{origin.part.start} {origin.part.file}" for origin in only]
        lines = lines.where(F.concat_ws(" ", "file_block_start", "file").isin(parts))
    return Feed(lines, partial(_line_blocks, shapes, reading))


def _spooling_feed(spark: SparkSession, units: list[Unit], reader: UnitReader) -> Feed:
    """A shuffle brings each unit's lines to one task."""
    from pyspark.sql import functions as F

    owners = [(file.path, number) for number, unit in enumerate(units) for file in _files_of(unit)]
    pieces = _lines(spark, [path for path, _ in owners]).withColumn("at", F.monotonically_increasing_id())
    pieces = pieces.join(F.broadcast(spark.createDataFrame(owners, "file string, unit long")), "file", "left")
    in_order = pieces.repartition(len(units), "unit").sortWithinPartitions("unit", "file", "file_block_start", "at")
    rows = in_order.select(F.coalesce("unit", F.lit(-1)).alias("unit"), "file", "value")
    return Feed(rows, partial(_spooled_blocks, units, reader), len(units))


def _files_of(unit: Unit) -> list[File]:
    return unit.token_file.files if unit.token_file else [File(unit.part.file, unit.size, 0)]


def _whole_file_blocks(
    reading: files.Reading, batches: Iterator[pa.RecordBatch], skipped: Counter[str]
) -> Iterator[Read]:
    for batch in batches:
        for file, content in zip(batch[0].to_pylist(), batch[1], strict=True):
            blocks = files.read(file, io.BytesIO(content.as_py()), reading, Faults(reading.skip_bad, skipped))
            yield from zip(repeat(Part(file)), blocks)


def _line_blocks(
    shapes: dict[str, files.Shape],
    reading: files.Reading,
    batches: Iterator[pa.RecordBatch],
    skipped: Counter[str],
) -> Iterator[Read]:
    for (file, start), group in groupby((run for batch in batches for run in runs(batch, 2)), key=lambda run: run[0]):
        if file not in shapes:
            raise _unlisted(file)
        pieces = streams.cut((_with_line_feeds(rows) for _, rows in group), False, reading.block_bytes)
        try:
            blocks = files.parse(pieces, True, shapes[file], reading, Faults(reading.skip_bad, skipped))
            yield from zip(repeat(Part(file, start, True)), files.described(blocks, file, shapes[file], reading))
        except BadInput as fault:
            name = f"{file} (counting lines from byte {start})" if start else file
            raise files.explained(fault, name, reading) from None


def _spooled_blocks(
    units: list[Unit], reader: UnitReader, batches: Iterator[pa.RecordBatch], skipped: Counter[str]
) -> Iterator[Read]:
    for number, group in groupby((run for batch in batches for run in runs(batch, 2)), key=lambda run: run[0][0]):
        with tempfile.TemporaryDirectory(prefix="ravenry-spool-") as folder:
            spool = _Spool(folder)
            for (_, path), rows in group:
                if number < 0:
                    raise _unlisted(path)
                with spool.open(path, "ab") as file:
                    file.write(_with_line_feeds(rows))
            unit = units[number]
            sizes = [spool.finish(file) for file in _files_of(unit)]
            unit = unit if unit.token_file else unit._replace(stop=sizes[0], size=sizes[0])
            yield from replace(reader, stores={store_of(unit.part.file): spool}).read(unit, skipped)


class _Spool(FileSystem):
    """Copies of remote files in a local folder, opened by their URIs."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder

    def _open(self, path: str, mode: str = "rb", **_: Any) -> IO[bytes]:
        return open(os.path.join(self._folder, os.path.basename(path)), mode)

    def finish(self, original: File) -> int:
        """Undo the line feed after a last piece that had none. Returns the size; Spark drops a byte-order mark."""
        with self.open(original.path, "ab") as file:
            size = file.tell()
            if _codec(original.path):
                return size
            for expected in (original.size, original.size - len(codecs.BOM_UTF8)):
                if size - expected in (0, 1):
                    return file.truncate(expected)
        raise changed_during_run(original.path)


def _with_line_feeds(rows: pa.RecordBatch) -> bytes:
    return b"\n".join([*rows[2].to_pylist(), b""])


def _unlisted(path: str) -> InputError:
    return InputError(f"Spark reports rows from {path}, which is not how the corpus listed it. Give its full URI.")
