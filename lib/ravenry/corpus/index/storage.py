"""The index's two tables, as Parquet or as Delta.

A change is written first and committed afterwards, in the manifest. Readers take only what the manifest names, so a
build that dies leaves rows that nobody reads, and the next build clears them.

Until then, plain SQL may see them. A Delta index keeps every version's n-grams until `VACUUM` removes their files, and
`OPTIMIZE` is safe. A Parquet index keeps only the latest n-grams. An index that has lost a file is refused.
"""

from __future__ import annotations

import os
from collections import Counter
from itertools import takewhile
from typing import TYPE_CHECKING, Protocol

import pyarrow.parquet as pq

from ravenry.corpus.index.manifest import Manifest, Version
from ravenry.corpus.index.writing import ParquetLayout, Produced
from ravenry.report.numbers import counted
from ravenry.runtime.errors import InputError, from_executors
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import is_remote, literal_path, local_path, spark_path
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX
from ravenry.runtime.tables import allow_old_versions, check_delta, delta_name, delta_version, read_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, DataFrameWriter

TOKENS, NGRAMS = "tokens", "ngrams"
_SMALL_COLUMNS = ["file", "document", "line", "token_offset", "row"]
_LAYOUTS = {
    # Row groups of a few million tokens, each with one dictionary: a task decodes ids and looks each word up once.
    TOKENS: ParquetLayout(
        {
            "parquet.block.size": str(12 << 20),
            "parquet.dictionary.page.size": str(64 << 20),
            "parquet.page.size": str(4 << 20),
            "parquet.page.size.row.check.min": "1",
            "parquet.column.statistics.enabled#tokens.list.element": "false",
        },
        {"dictionary_pagesize_limit": 64 << 20, "write_batch_size": 1 << 16, "write_statistics": _SMALL_COLUMNS},
        row_group_bytes=32 << 20,
    ),
    # N-grams come in sorted runs, so neighbours share prefixes, and a page index lets a look-up skip most pages.
    NGRAMS: ParquetLayout(
        {"parquet.enable.dictionary#ngram": "false", "parquet.compression.codec.zstd.level": "1"},
        {"use_dictionary": ["n", "count"], "column_encoding": {"ngram": "DELTA_BYTE_ARRAY"}, "write_page_index": True},
        row_group_bytes=24 << 20,
        grouped_by="n",
    ),
}
_MAINTENANCE = ("OPTIMIZE", "VACUUM", "REORG", "SET TBLPROPERTIES", "COMPUTE STATS", "UPGRADE PROTOCOL")


class Tables(Protocol):
    def frame(self, manifest: Manifest, table: str) -> DataFrame:
        """The table as of the manifest's last version."""

    def local_files(self, manifest: Manifest, table: str) -> list[str] | None:
        """The Parquet files of the table, if tasks can open them themselves."""

    def ngram_rows(self, manifest: Manifest) -> dict[int, int]:
        """The number of rows in the n-gram table for each n."""

    def write(self, committed: Manifest, pending: Manifest, table: str, rows: Produced) -> None:
        """Write the last version of `pending`: its new tokens, or all its n-grams. `committed` stays readable."""

    def publish(self, pending: Manifest) -> None:
        """Put what was written in its place, just before the commit."""

    def tidy(self, committed: Manifest) -> None:
        """Remove what the manifest does not name."""


def open_tables(session: Session, store: FileSystem, folder: str, format: str) -> Tables:
    session.delta |= format == "delta"
    return (_Delta if format == "delta" else _Parquet)(session, store, folder)


def _writer(frame: DataFrame, table: str) -> DataFrameWriter:
    return frame.write.options(compression="zstd", **_LAYOUTS[table].spark_options)


def _rows_by_n(ngrams: DataFrame) -> dict[int, int]:
    return {row[0]: row[1] for row in ngrams.groupBy("n").count().collect()}


class _Parquet:
    """Each version's rows are in a folder `batch=VERSION`, which SQL sees as a column."""

    def __init__(self, session: Session, store: FileSystem, folder: str) -> None:
        self._session, self._store, self._folder = session, store, folder
        self._drafts: dict[tuple[str, int], str] = {}

    def frame(self, manifest: Manifest, table: str) -> DataFrame:
        """The versions of an older index may lack the column `meta`."""
        reader = self._session.get().read.option("mergeSchema", table == TOKENS and len(manifest.versions) > 1)
        return reader.parquet(*map(literal_path, self._folders(manifest, table)))

    def local_files(self, manifest: Manifest, table: str) -> list[str] | None:
        if is_remote(self._folder):
            return None
        return self._files(manifest, table)

    def ngram_rows(self, manifest: Manifest) -> dict[int, int]:
        if is_remote(self._folder):
            return _rows_by_n(self.frame(manifest, NGRAMS))
        rows: Counter[int] = Counter()
        for metadata in map(pq.read_metadata, self._files(manifest, NGRAMS)):
            for group in map(metadata.row_group, range(metadata.num_row_groups)):
                rows[group.column(0).statistics.min] += group.num_rows
        return rows

    def write(self, committed: Manifest, pending: Manifest, table: str, rows: Produced) -> None:
        draft = self._drafts[table, pending.versions[-1].version] = f"{self._folder}/{PREFIX}-draft/{table}"
        if is_remote(draft):
            with from_executors():
                _writer(rows.frame(self._session.get()), table).parquet(draft)
        else:
            rows.write_files(self._session, draft, _LAYOUTS[table])
        pending.versions[-1].parquet_files[table] = len(self._files_in(draft))

    def publish(self, pending: Manifest) -> None:
        for (table, batch), draft in self._drafts.items():
            self._store.makedirs(f"{self._folder}/tables/{table}")
            self._store.mv(draft, self._batch(table, batch))
        self._drafts.clear()

    def tidy(self, committed: Manifest) -> None:
        self._store.rm(f"{self._folder}/{PREFIX}-draft")
        for table in (TOKENS, NGRAMS):
            kept = {f"batch={version.version}" for version in _versions_in(committed, table)}
            folder = f"{self._folder}/tables/{table}"
            for stale in (
                [f"{folder}/{name}" for name in self._store.names(folder) if name not in kept] if kept else [folder]
            ):
                self._store.rm(stale)

    def _files(self, manifest: Manifest, table: str) -> list[str]:
        return [file for folder in self._folders(manifest, table) for file in self._files_in(folder)]

    def _files_in(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in self._store.names(folder) if not name.startswith(("_", "."))]

    def _batch(self, table: str, batch: int) -> str:
        return f"{self._folder}/tables/{table}/batch={batch}"

    def _folders(self, manifest: Manifest, table: str) -> list[str]:
        """Those that hold the table and have files. A lost file would inflate novelty, so they are counted."""
        folders = []
        for version in _versions_in(manifest, table):
            folder = self._drafts.get((table, version.version)) or self._batch(table, version.version)
            found, written = len(self._files_in(folder)), version.parquet_files[table]
            if found != written:
                raise InputError(
                    f"The index's folder {folder} should hold {counted(written, 'file')}, but holds {found}. "
                    "Restore it, or build a new index."
                )
            folders += [folder] if found else []
        return folders


def _versions_in(manifest: Manifest, table: str) -> list[Version]:
    """The versions whose rows make up a table."""
    return manifest.versions if table == TOKENS else manifest.versions[-1:] * bool(manifest.settings["ngrams"])


class _Delta:
    """Each version of the index names a version of each Delta table."""

    def __init__(self, session: Session, store: FileSystem, folder: str) -> None:
        self._session, self._store, self._folder = session, store, folder

    def frame(self, manifest: Manifest, table: str) -> DataFrame:
        return read_table(self._session.get(), self._path(table), "delta", self._version(manifest, table))

    def local_files(self, manifest: Manifest, table: str) -> list[str] | None:
        if is_remote(self._folder):
            return None
        files = sorted(map(local_path, self.frame(manifest, table).inputFiles()))
        if missing := next((file for file in files if not os.path.exists(file)), None):
            raise InputError(f"Part of the index is missing: {missing}. VACUUM removes the files of old versions.")
        return files

    def ngram_rows(self, manifest: Manifest) -> dict[int, int]:
        return _rows_by_n(self.frame(manifest, NGRAMS))

    def write(self, committed: Manifest, pending: Manifest, table: str, rows: Produced) -> None:
        from pyspark.sql import functions as F

        spark, path, version = self._session.get(), self._path(table), pending.versions[-1]
        check_delta(spark)
        appending = table == TOKENS and len(pending.versions) > 1
        if appending and (last := self._version(committed, table)) != delta_version(spark, path):
            spark.sql(f"RESTORE TABLE {delta_name(path)} TO VERSION AS OF {last}")
        frame = rows.frame(spark)
        if table == TOKENS:
            frame = frame.withColumn("batch", F.lit(version.version))
        # Without deletion vectors, a version's rows are exactly those of its files.
        writer = _writer(frame, table).format("delta").option("delta.enableDeletionVectors", "false")
        writer = writer.option("delta.logRetentionDuration", "interval 36500 days")  # or else versions last 30 days
        writer = writer.option("mergeSchema", "true")  # an older index lacks the column `meta`
        with from_executors():
            writer.mode("append" if appending else "overwrite").save(spark_path(path))
        version.delta_versions[table] = delta_version(spark, path)

    def publish(self, pending: Manifest) -> None:
        """Each write was its table's own atomic commit."""

    def tidy(self, committed: Manifest) -> None:
        for table in (TOKENS, NGRAMS):
            if not _versions_in(committed, table):
                self._store.rm(self._path(table))

    def _path(self, table: str) -> str:
        return f"{self._folder}/tables/{table}"

    def _version(self, manifest: Manifest, table: str) -> int:
        """The version that the manifest names, or a later one that only maintenance separates from it."""
        spark, named = self._session.get(), manifest.versions[-1].delta_versions[table]
        if delta_version(spark, self._path(table)) == named:
            return named
        allow_old_versions(spark)
        history = spark.sql(f"DESCRIBE HISTORY {delta_name(self._path(table))}").where(f"version > {named}")
        later = sorted(history.select("version", "operation").collect())
        return max((row[0] for row in takewhile(lambda row: row[1].startswith(_MAINTENANCE), later)), default=named)
