"""Writing the corpus without the documents that hold a flagged item."""

from __future__ import annotations

import io
import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ravenry.contamination.tables import CORPUS_FILES
from ravenry.corpus.table_feeds import row_keys
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokens import Corpus
from ravenry.io import files, spark_tables
from ravenry.io.blocks import Faults, Records
from ravenry.io.listing import TABLE_PREFIX, changed_during_run
from ravenry.io.rewriting import write_without
from ravenry.io.streams import Damaged
from ravenry.io.tree import is_glob, split_glob
from ravenry.runtime.config import TableFormat
from ravenry.runtime.devices import task_slots
from ravenry.runtime.errors import InputError, RavenryError, first_line, from_executors, on_executor
from ravenry.runtime.filesystems.access import file_system_for_tasks, tasks_may_write
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.frames import as_frame, spark_schema
from ravenry.runtime.paths import common_folder, folder_path, store_of
from ravenry.runtime.record import HALF_CHARACTERS
from ravenry.runtime.results import open_store
from ravenry.runtime.session import Session
from ravenry.runtime.sharing import check_shared
from ravenry.runtime.tables import read_table, write_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_TASK_SCHEMA = CORPUS_FILES.append(pa.field("content", pa.binary()))
_MOST_BYTES_THROUGH_SPARK = 1 << 30
_TASKS_PER_SLOT = 4


class _Contents(NamedTuple):
    documents: int
    unchecked: int
    """Bad records and damaged ends that the user asked to skip."""
    lines: dict[int, int]
    """Of the rows that were asked for."""


@dataclass
class CorpusCleaner:
    """Making one checks that the corpus can be written again."""

    session: Session
    corpus: TextCorpus
    copies: dict[str, str]
    """The path of each file's or table's copy, below the clean corpus's folder."""

    @classmethod
    def of(cls, session: Session, corpus: Corpus, locations: Sequence[str], out: str) -> CorpusCleaner:
        if not isinstance(corpus, TextCorpus):
            raise InputError("--clean-corpus copies the corpus's own files, which an index lacks. Give --corpus.")
        if corpus.token_files:
            raise InputError(
                f"--clean-corpus cannot write token files such as {corpus.token_files[0].name}. Clean the text that "
                "they were made from, or leave the flag out and use tables/documents."
            )
        cleaner = cls(session, corpus, _copy_names(corpus, locations))
        for file in corpus.listing.files:
            if file.size > _MOST_BYTES_THROUGH_SPARK and cleaner._passes_through_spark(file.path, out):
                raise InputError(
                    f"--clean-corpus cannot bring {file.path} to {out}: it is over 1 GB, and tasks cannot open both "
                    "places themselves. Use S3 without fs.s3a.encryption, or folders that all machines mount."
                )
        return cleaner

    def write(self, documents: DataFrame, folder: str, format: TableFormat) -> pa.Table:
        """`documents` has the `file`, `document` and `row` of those to leave out. Returns a row per file or table."""
        spark, dropped = self.session.get(), documents.select("file", "document", "row")
        check_shared(spark, os.path.dirname(folder))
        open_store(self.session, folder).make_folder(folder)
        with from_executors():
            rows = [*self._write_files(dropped, folder), *self._write_tables(dropped, folder, format)]
        self.corpus.check_unchanged(spark)
        if sorted(row["file"] for row in rows) != sorted(self.copies):
            raise RavenryError("Spark did not copy every file of the corpus once. Give the corpus by its full URI.")
        return pa.Table.from_pylist(sorted(rows, key=lambda row: row["file"]), CORPUS_FILES)

    def _passes_through_spark(self, path: str, out: str) -> bool:
        return not tasks_may_write(self.session, out) or self._sources[store_of(path)] is None

    @cached_property
    def _sources(self) -> Mapping[str, FileSystem | None]:
        samples = {store_of(file.path): file for file in self.corpus.listing.files}
        return {store: file_system_for_tasks(self.session, own.path, own.size) for store, own in samples.items()}

    def _write_files(self, dropped: DataFrame, folder: str) -> Iterator[dict[str, Any]]:
        from pyspark.sql import functions as F

        spark, paths = self.session.get(), [file.path for file in self.corpus.listing.files]
        if not paths:
            return
        by_file = dropped.groupBy("file").agg(F.to_json(F.collect_set(F.struct("row", "document"))).alias("dropped"))
        work = as_frame(spark, pa.table({"file": paths, "copy": [self.copies[path] for path in paths]}))
        work = work.join(by_file, "file", "left")
        if brought := [path for path in paths if self._sources[store_of(path)] is None]:
            contents = spark_tables.load(spark, "binaryFile", brought)
            work = work.join(contents.select(spark_tables.file_path().alias("file"), "content"), "file", "left")
        target = _target(self.session, folder)
        tasks = len(paths) if brought or target is None else min(len(paths), _TASKS_PER_SLOT * task_slots(spark))
        copier = _Copier(replace(self.corpus.reading, cuts_at_spaces=True), self._sources, target, folder)
        done = work.repartition(tasks).mapInArrow(partial(_copy_task, copier), spark_schema(_TASK_SCHEMA))
        for row in done.collect() if target else done.toLocalIterator():
            if row["content"] is not None:
                open_store(self.session, folder).replace(f"{folder}/{row['copy']}", bytes(row["content"]))
            yield {name: row[name] for name in CORPUS_FILES.names}

    def _write_tables(self, dropped: DataFrame, folder: str, format: TableFormat) -> Iterator[dict[str, Any]]:
        from pyspark.sql import functions as F

        spark = self.session.get()
        in_folders = {table.name for table in self.corpus.listing.tables if not table.in_catalog}
        for name, frame in self.corpus.tables(spark).items():
            keys = dropped.where(F.col("file") == name).toDF("_ravenry_file", "_ravenry_id", "_ravenry_row")
            id, row = row_keys(frame, name, self.corpus.reading)
            is_dropped = (id == keys["_ravenry_id"]) & (row == keys["_ravenry_row"])
            location, own_format = f"{folder}/{self.copies[name]}", "delta" if name in in_folders else format
            write_table(self.session, frame.join(keys, is_dropped, "left_anti"), location, own_format)
            counts = {
                "documents": frame.count(),
                "removed": frame.join(keys, is_dropped, "left_semi").count(),
                "kept": read_table(spark, location, own_format).count(),
            }
            if counts["documents"] != counts["removed"] + counts["kept"] or counts["removed"] < keys.distinct().count():
                raise changed_during_run(name)
            yield {"file": name, "copy": self.copies[name], **counts, "unchecked": 0}


def _copy_names(corpus: TextCorpus, locations: Sequence[str]) -> dict[str, str]:
    """Paths keep what they have below the folders that the user named. Each of several stores gets a folder."""
    paths = [file.path for file in corpus.listing.files]
    paths += [table.name for table in corpus.listing.tables if not table.in_catalog]
    named = [folder_path(own) for own in locations if not own.startswith(TABLE_PREFIX)]
    tops = [f"{split_glob(own.partition('{')[0])[0] if is_glob(own) else own}/" for own in named if own not in paths]
    tops = [top for top in tops if any(path.startswith(top) for path in paths)]
    base = len(common_folder([*paths, *tops])) if len(set(map(store_of, paths))) == 1 else 0
    copies = {path: "/".join(filter(None, path[base:].replace(":/", "/").split("/"))) for path in paths}
    return copies | {table.name: table.name for table in corpus.listing.tables if table.in_catalog}


def _target(session: Session, folder: str) -> FileSystem | None:
    """A file system with which tasks can write in the folder, if there is one."""
    if not tasks_may_write(session, folder):
        return None
    store, marker = open_store(session, folder), f"{folder}/.ravenry-marker"
    store.replace(marker, b"-")
    target = file_system_for_tasks(session, marker, 1)
    store.delete(marker)
    return target


@dataclass(frozen=True)
class _Copier:
    reading: files.Reading
    sources: Mapping[str, FileSystem | None]
    target: FileSystem | None
    """Without one, each copy goes to the driver."""
    folder: str

    def copy(self, file: str, copy: str, dropped: str | None, content: bytes | None = None) -> dict[str, Any]:
        """Copy one file, and read the copy back to count what it holds."""
        names = {own.get("row"): own["document"] for own in json.loads(dropped or "[]")}
        opened = files.opened(file, self.sources[store_of(file)]) if content is None else io.BytesIO(content)
        with opened as source, tempfile.TemporaryFile() as draft:
            before = self._contents(file, source, names)
            row = {"file": file, "documents": before.documents, "removed": len(names), "unchecked": before.unchecked}
            if None in names:  # the whole file is the document
                return row | {"kept": 0}
            if not names:
                return row | {"copy": copy, "kept": before.documents, "content": self._deliver(source, copy)}
            shape = files.probe(file, source, self.reading)
            assert shape is not None
            try:
                write_without(source, draft, shape, self.reading, before.lines)
            except (Damaged, pa.ArrowException, OSError) as error:
                raise InputError(f"Cannot write {file} without its flagged documents: {first_line(error)}.") from None
            kept = self._contents(file, draft, {}).documents if before.documents > len(names) else 0
            if kept != before.documents - len(names):
                raise InputError(
                    f"The copy of {file} would be read as {kept:,} documents, not {before.documents - len(names):,}. "
                    "Name its columns with --text-column."
                )
            return row | {"copy": copy, "kept": kept, "content": self._deliver(draft, copy)}

    def _contents(self, path: str, file: IO[bytes], names: Mapping[int | None, str]) -> _Contents:
        """`names` are the documents that some rows must be."""
        faults, documents, lines = Faults(self.reading.skip_bad, Counter()), 0, {}
        for block in files.read(path, file, self.reading, faults):
            if not isinstance(block, Records):
                documents = 1
                continue
            documents += len(block.rows)
            for number, row in enumerate(block.rows.tolist() if names else ()):
                if row in names:
                    id = None if block.ids is None else block.ids[number].as_py()
                    if names[row] == (str(row) if id is None else id):
                        lines[row] = row if block.lines is None else int(block.lines[number])
        if lines.keys() != names.keys() - {None}:
            raise changed_during_run(path)
        return _Contents(documents, sum(n for kind, n in faults.counts.items() if kind != HALF_CHARACTERS), lines)

    def _deliver(self, file: IO[bytes], copy: str) -> bytes | None:
        file.seek(0)
        if self.target is None:
            return file.read()
        with self.target.created(f"{self.folder}/{copy}") as written:
            shutil.copyfileobj(file, written, 1 << 22)
        return None


def _copy_task(copier: _Copier, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with on_executor():
        for batch in batches:
            for row in batch.to_pylist():
                yield pa.RecordBatch.from_pylist([copier.copy(**row)], _TASK_SCHEMA)
