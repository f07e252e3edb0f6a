"""Writing the corpus without its leaks.

Each file keeps its name, folders, format, compression and encoding, and every changed copy is read back.

| What holds a flagged item | What goes |
|---|---|
| A record, a table's row or a crawled page | That document |
| A plain text file | The item's lines, and neighbouring lines that have only its passage, choices or answer |
| An HTML, EPUB or PDF file, a notebook, or a file of a source tree | The file |

- Every field of text is checked, also those that `--text-column` does not name. Only what was checked is copied, which
  leaves out other splits, a data set's READMEs, binary files and skipped records. The last two are counted as
  `unchecked`.
- Parquet and Arrow files keep their types, codecs and metadata; one with a type that Arrow cannot write, such as an
  enum, is refused. A pandas range index that does more than number the rows becomes a column.
- A Delta folder keeps its partitioning and properties, without its history or constraints. A catalog table is written
  in `--format`.
- With `--out` on SeaweedFS it works only through Spark Connect, since that store refuses Hadoop's conditional copy.
- Only another run with `--clean-corpus` replaces `corpus/`, and it refuses to delete files that you added there.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contamination.method.findings import FLAGGED
from ravenry.contamination.method.lines import LeakedLines
from ravenry.contamination.pipeline.checking import Checked
from ravenry.contamination.pipeline.copying import TASK_SCHEMA, Copier, copy_task
from ravenry.contamination.tables import CORPUS_FILES
from ravenry.corpus.table_feeds import row_keys
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokens import Corpus
from ravenry.io import spark_tables
from ravenry.io.listing import TABLE_PREFIX, changed_during_run
from ravenry.io.names import suffixes
from ravenry.io.tree import is_glob, split_glob
from ravenry.report.numbers import some
from ravenry.runtime.config import TableFormat
from ravenry.runtime.devices import task_slots
from ravenry.runtime.errors import InputError, RavenryError, from_executors
from ravenry.runtime.filesystems.access import file_system, file_system_for_tasks, tasks_may_write
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.frames import as_frame, spark_schema
from ravenry.runtime.paths import common_folder, folder_path, store_of
from ravenry.runtime.results import CLEAN_CORPUS, is_unused, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.sharing import check_shared
from ravenry.runtime.shipping import ship
from ravenry.runtime.stored_tables import StoredTable
from ravenry.runtime.tables import read_table, write_like, write_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_MOST_BYTES_THROUGH_SPARK = 1 << 30
_TASKS_PER_SLOT = 4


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
            if (corpus.settings.corpus_format or suffixes(file.path)[0]) == "xlsx":
                raise InputError(
                    f"--clean-corpus cannot copy the workbook {file.path} faithfully, since its formulas and links "
                    "depend on its rows. Save it as CSV."
                )
            if file.size > _MOST_BYTES_THROUGH_SPARK and cleaner._passes_through_spark(file.path, out):
                raise InputError(
                    f"--clean-corpus cannot bring {file.path} to {out}: it is over 1 GB, and tasks cannot open both "
                    "places themselves. Use S3 without fs.s3a.encryption, or folders that all machines mount."
                )
        cleaner._check_replaces_only_copies(folder_path(out))
        return cleaner

    def write(self, checked: Checked, documents: pa.Table | DataFrame, folder: str, format: TableFormat) -> pa.Table:
        """Write the corpus without the `documents`, which hold flagged items. Returns a row per file or table.

        They are a DataFrame, unless the corpus was scanned without Spark.
        """
        if not isinstance(documents, pa.Table):
            check_shared(self.session.get(), os.path.dirname(folder))
        file_system(self.session, folder).makedirs(folder)
        firsts = accumulate((len(own.items) for own in checked.benchmarks), initial=0)
        first_items = dict(zip((own.name for own in checked.benchmarks), firsts, strict=False))
        target = _target(self.session, folder)
        copier = Copier(self.corpus.reading, self._sources, target, folder, _leaked_lines(checked), first_items)
        if isinstance(documents, pa.Table):
            rows = list(self._write_files_directly(copier, documents))
        else:
            with from_executors():
                rows = [*self._write_files(copier, documents), *self._write_tables(documents, folder, format)]
        self.corpus.check_unchanged(self.session)
        if sorted(row["file"] for row in rows) != sorted(self.copies):
            raise RavenryError("Spark did not copy every file of the corpus once. Give the corpus by its full URI.")
        return pa.Table.from_pylist(sorted(rows, key=lambda row: row["file"]), CORPUS_FILES.schema)

    def _check_replaces_only_copies(self, out: str) -> None:
        """The user may have added files to an earlier clean corpus, such as a README."""
        others = list(_other_files(self.session, f"{out}/{CLEAN_CORPUS}", set(self.copies.values())))
        table = f"{out}/tables/corpus_files"
        if others and read_run(self.session, out) and file_system(self.session, out).exists(table):
            earlier = StoredTable(self.session, table).arrow(["copy"])["copy"].drop_null().to_pylist()
            copies = {*self.copies.values(), *earlier}
            others = list(_other_files(self.session, f"{out}/{CLEAN_CORPUS}", copies))
        if others:
            raise InputError(
                f"{out}/{CLEAN_CORPUS} holds {some(others)}, which a new clean corpus would delete. "
                "Move that away, or choose another --out."
            )

    def _passes_through_spark(self, path: str, out: str) -> bool:
        return not tasks_may_write(self.session, out) or self._sources[store_of(path)] is None

    @cached_property
    def _sources(self) -> Mapping[str, FileSystem | None]:
        samples = {store_of(file.path): file for file in self.corpus.listing.files}
        return {store: file_system_for_tasks(self.session, own.path, own.size) for store, own in samples.items()}

    def _write_files_directly(self, copier: Copier, documents: pa.Table) -> Iterator[dict[str, Any]]:
        holders = defaultdict(list)
        for own in documents.select(["file", "row", "document", "benchmark", "item"]).to_pylist():
            holders[own["file"]].append({name: value for name, value in own.items() if value is not None})
        for file in self.corpus.listing.files:
            yield copier.copy(file.path, self.copies[file.path], json.dumps(holders[file.path]))

    def _write_files(self, copier: Copier, documents: DataFrame) -> Iterator[dict[str, Any]]:
        from pyspark.sql import functions as F

        spark, paths = self.session.get(), [file.path for file in self.corpus.listing.files]
        if not paths:
            return
        items = [F.when(F.col("row").isNull(), F.col(name)).alias(name) for name in ("benchmark", "item")]
        holders = F.to_json(F.collect_set(F.struct("row", "document", *items)))
        by_file = documents.groupBy("file").agg(holders.alias("dropped"))
        work = as_frame(spark, pa.table({"file": paths, "copy": [self.copies[path] for path in paths]}))
        work = work.join(by_file, "file", "left")
        if brought := [path for path in paths if self._sources[store_of(path)] is None]:
            contents = spark_tables.load(spark, "binaryFile", brought)
            work = work.join(contents.select(spark_tables.file_path().alias("file"), "content"), "file", "left")
        target, folder = copier.target, copier.folder
        tasks = len(paths) if brought or target is None else min(len(paths), _TASKS_PER_SLOT * task_slots(spark))
        with ship(self.session, copier) as shipped:
            done = work.repartition(tasks).mapInArrow(partial(copy_task, shipped), spark_schema(TASK_SCHEMA))
            for row in done.collect() if target else done.toLocalIterator():
                if row["content"] is not None:
                    file_system(self.session, folder).pipe_file(f"{folder}/{row['copy']}", bytes(row["content"]))
                yield {name: row[name] for name in CORPUS_FILES.schema.names}

    def _write_tables(self, documents: DataFrame, folder: str, format: TableFormat) -> Iterator[dict[str, Any]]:
        from pyspark.sql import functions as F

        spark = self.session.get()
        in_folders = {table.name for table in self.corpus.listing.tables if not table.in_catalog}
        for name, frame in self.corpus.tables(self.session).items():
            keys = documents.where(F.col("file") == name).select("document", "row").toDF("_ravenry_id", "_ravenry_row")
            id, row = row_keys(frame, name, self.corpus.reading)
            is_dropped = (id == keys["_ravenry_id"]) & (row == keys["_ravenry_row"])
            location, own_format = f"{folder}/{self.copies[name]}", "delta" if name in in_folders else format
            if name in in_folders:
                write_like(self.session, frame.join(keys, is_dropped, "left_anti"), location, name)
            else:
                write_table(self.session, frame.join(keys, is_dropped, "left_anti"), location, format)
            counts = {
                "documents": frame.count(),
                "removed": frame.join(keys, is_dropped, "left_semi").count(),
                "kept": read_table(spark, location, own_format).count(),
            }
            if counts["documents"] != counts["removed"] + counts["kept"] or counts["removed"] < keys.distinct().count():
                raise changed_during_run(name)
            yield {"file": name, "copy": self.copies[name], **counts, "unchecked": 0, "removed_lines": 0}


def _other_files(session: Session, folder: str, copies: set[str]) -> Iterator[str]:
    """What the folder holds besides these copies. A folder that leads to none of them is named as a whole."""
    store, pending = file_system(session, folder), [""]
    leading = {str(parent) for copy in copies for parent in PurePosixPath(copy).parents}
    while pending:
        below = pending.pop()
        for name in store.names(f"{folder}/{below}".rstrip("/")):
            path = f"{below}{name}"
            if path in leading:
                pending.append(f"{path}/")
            elif not (path in copies or is_unused([name]) or name.endswith(".crc")):
                yield path


def _leaked_lines(checked: Checked) -> LeakedLines:
    searched, items = checked.documents.searched, [item for own in checked.benchmarks for item in own.items]
    flagged = {number: items[number] for number, grade in enumerate(searched.grades) if grade.verdict in FLAGGED}
    return LeakedLines(searched.plan, searched.rule, flagged)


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
    store, marker = file_system(session, folder), f"{folder}/.ravenry-marker"
    store.pipe_file(marker, b"-")
    target = file_system_for_tasks(session, marker, 1)
    store.rm(marker)
    return target
