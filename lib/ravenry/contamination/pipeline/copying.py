"""Copying one file of the corpus without its leaks, and without whatever could not be checked. Tasks do this."""

from __future__ import annotations

import io
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ravenry.contamination.method.lines import LeakedLines
from ravenry.contamination.tables import CORPUS_FILES
from ravenry.corpus.tokens import Part, tokenized
from ravenry.io import files
from ravenry.io.blocks import Faults, Records
from ravenry.io.documents import DOCUMENT_FORMATS
from ravenry.io.listing import changed_during_run
from ravenry.io.rewriting import BY_LINES, holds_unread_pages, lines_of, write_keeping
from ravenry.io.rewriting_tables import Kept, Unfaithful
from ravenry.io.streams import Damaged, count_lines
from ravenry.runtime.errors import InputError, first_line, on_executor
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import store_of
from ravenry.runtime.record import HALF_CHARACTERS
from ravenry.runtime.shipping import Shipped

TASK_SCHEMA = CORPUS_FILES.schema.append(pa.field("content", pa.binary()))
_CHECKED_ALL_THE_SAME = (HALF_CHARACTERS, "invalid_utf8_sequences")
"""Faults after which the text around them was still read."""


class _Contents(NamedTuple):
    documents: int
    unchecked: int
    """Bad records, damaged ends and binary files."""
    kept: Kept
    """The places of the records that were read and hold no leak. For a file that is one document, all its lines."""


@dataclass(frozen=True)
class Copier:
    reading: files.Reading
    sources: Mapping[str, FileSystem | None]
    target: FileSystem | None
    """Without one, each copy goes to the driver."""
    folder: str
    leaked_lines: LeakedLines
    first_items: Mapping[str, int]
    """The number of each benchmark's first item among all."""

    def copy(self, file: str, copy: str, dropped: str | None, content: bytes | None = None) -> dict[str, Any]:
        """`dropped` has the file's rows of the table of documents, as JSON. Returns its row of `TASK_SCHEMA`."""
        holders = json.loads(dropped or "[]")
        with ExitStack() as stack:
            opened = files.opened(file, self.sources[store_of(file)]) if content is None else io.BytesIO(content)
            source = stack.enter_context(opened)
            shape = files.probe(file, source, self.reading)
            names = {own["row"]: own["document"] for own in holders if "row" in own}
            before = self._contents(file, source, shape, names)
            row = {"file": file, "documents": before.documents, "unchecked": before.unchecked, "removed_lines": 0}
            left_out = row | {"removed": before.documents, "kept": 0}
            if shape is None or (before.unchecked and not before.documents):
                return left_out
            if holders and self._goes_whole(file, shape):
                return left_out
            if names or before.unchecked or (shape.format == "warc" and holds_unread_pages(source, shape)):
                source = self._rewritten(file, source, shape, before.kept, stack)
                self._check_count(file, source, before.documents - len(names))
            if items := {self.first_items[own["benchmark"]] + own["item"] for own in holders if "row" not in own}:
                source, row["removed_lines"] = self._without_lines(file, source, shape, items, len(before.kept), stack)
                if not any(line.strip() for line in lines_of(source, shape, self.reading)):
                    return left_out
            counts = {"removed": len(names), "kept": before.documents - len(names)}
            return row | counts | {"copy": copy, "content": self._deliver(source, copy)}

    def _goes_whole(self, path: str, shape: files.Shape) -> bool:
        """A page, a book or a program would be broken without some of its lines."""
        is_code = self.reading.loose.kind_of(path) == "source tree" and not self.reading.line_documents
        return shape.format in DOCUMENT_FORMATS or (shape.format == "text" and is_code)

    def _contents(self, path: str, file: IO[bytes], shape: files.Shape | None, names: Mapping[int, str]) -> _Contents:
        """`names` are the documents that the rows with a leak must be."""
        faults, documents, leaks, flags = Faults(self.reading.skip_bad, Counter()), 0, 0, bytearray()
        for block in files.read(path, file, self.reading, faults, shape):
            if not isinstance(block, Records):
                documents = 1
                flags += b"\1" * count_lines(block)
                continue
            documents += len(block.rows)
            is_leak = np.isin(block.rows, list(names))
            for number in np.flatnonzero(is_leak).tolist():
                id, row = None if block.ids is None else block.ids[number].as_py(), int(block.rows[number])
                leaks += names[row] == (str(row) if id is None else id)
            places = block.lines if shape and shape.format in BY_LINES and block.lines is not None else block.rows
            own = np.zeros(places.max(initial=len(flags) - 1) + 1 - len(flags), np.bool_)
            own[places[~is_leak] - len(flags)] = True
            flags += own.tobytes()
        if leaks != len(names):
            raise changed_during_run(path)
        unchecked = sum(count for kind, count in faults.counts.items() if kind not in _CHECKED_ALL_THE_SAME)
        return _Contents(documents, unchecked, np.frombuffer(flags, np.bool_))

    def _rewritten(self, path: str, source: IO[bytes], shape: files.Shape, kept: Kept, stack: ExitStack) -> IO[bytes]:
        draft = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            write_keeping(source, draft, shape, self.reading, kept)
        except (Damaged, Unfaithful, pa.ArrowException, OSError) as error:
            raise InputError(
                f"--clean-corpus cannot copy {path} faithfully: {first_line(error)}. Leave out the flag, and remove "
                "the rows in tables/documents with the program that wrote the file."
            ) from None
        return draft

    def _check_count(self, path: str, copy: IO[bytes], expected: int) -> None:
        found = self._contents(path, copy, None, {}).documents if expected else 0
        if found != expected:
            raise InputError(
                f"The copy of {path} would be read as {found:,} documents, not {expected:,}. "
                "Name its columns with --text-column."
            )

    def _without_lines(
        self, path: str, source: IO[bytes], shape: files.Shape, items: Collection[int], lines: int, stack: ExitStack
    ) -> tuple[IO[bytes], int]:
        """The copy, and how many lines it lacks. It is searched again, since lines that are now neighbours may leak."""
        finder, removed = self.leaked_lines, 0
        while True:
            blocks = files.read(path, source, self.reading, Faults(self.reading.skip_bad), shape)
            reads = ((Part(path), block) for block in blocks)
            if not (leaks := finder.questions(tokenized(reads, finder.plan.tokenizer), items)):
                break
            kept = np.ones(lines - removed, np.bool_)
            kept[list(finder.with_other_parts(leaks, lines_of(source, shape, self.reading)))] = False
            source = self._rewritten(path, source, shape, kept, stack)
            removed = lines - int(kept.sum())
        if not removed:
            raise changed_during_run(path)
        return source, removed

    def _deliver(self, file: IO[bytes], copy: str) -> bytes | None:
        file.seek(0)
        if self.target is None:
            return file.read()
        with self.target.created(f"{self.folder}/{copy}") as written:
            shutil.copyfileobj(file, written, 1 << 22)
        return None


def copy_task(shipped: Shipped[Copier], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with on_executor():
        for batch in batches:
            for row in batch.to_pylist():
                yield pa.RecordBatch.from_pylist([shipped.get().copy(**row)], TASK_SCHEMA)
