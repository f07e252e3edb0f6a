"""What the reader yields: blocks of documents, and how it reports what it cannot read.

Invalid UTF-8, a cut-off compressed file, broken JSON, a ragged row or a null text stops the job. `--skip-bad-records`
skips and counts them instead. In a text file, invalid bytes then become U+FFFD, so that no match runs across them.
These stop it even so:

- A file with no good record, which is being read in the wrong way.
- Unbalanced quotes in CSV, after which the next record cannot be found.
- A bad prompt or generation, since their rows may pair by number.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.runtime.errors import InputError

BLOCK_BYTES = 1 << 21
MAX_RECORD_BYTES = 256 << 20
_RECORD_OVERHEAD_BYTES = 64
TOO_LARGE = f"a record is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB"
NOT_UTF8 = "Save it as UTF-8."
"""The remedy for invalid bytes. The reader of a file puts one in its place that names the encoding's flag."""


Describer = Callable[[Sequence[int]], list[dict[str, str]]]
"""Gives the metadata of the records with these numbers in a block. Nothing is worked out until it is called."""


@dataclass
class Records:
    """Whole documents from one file or table, in order."""

    texts: pa.Array
    rows: NDArray[np.int64]
    """Record numbers from the start of the split."""
    ids: pa.Array | None = None
    lines: NDArray[np.int64] | None = None
    """Zero-based lines of the file, from the start of the split."""
    extras: dict[str, list[str | None]] = field(default_factory=dict)
    row_count: int = 0
    line_count: int = 0
    """Records and lines from the start of the split to the end of this block, skipped ones included."""
    meta: Describer | None = None
    in_full: list[str] | None = None
    """Each record with every one of its fields, if that was wanted."""

    def meta_of(self, record_number: int) -> dict[str, str]:
        """The short fields of a record, by its place in this block."""
        return self.meta([record_number])[0] if self.meta else {}


class DescribedText(bytes):
    """A piece of a file that is one document, with the file's metadata. A file that has none comes as plain bytes."""

    meta: dict[str, str] | None = None


def meta_of(block: object, record_number: int = 0) -> dict[str, str]:
    """The metadata of a document in whatever the reader yields: one of a block's records, or a piece of a file."""
    if isinstance(block, Records):
        return block.meta_of(record_number)
    return (block.meta if isinstance(block, DescribedText) else None) or {}


class Row(NamedTuple):
    """A row of a file, a table or a list, as it was written."""

    values: Any
    """Its fields by name; or a line of text, or whatever else a JSON file has in place of an object."""
    number: int
    """From 0."""
    lines: range | None = None
    """From 0. For a workbook, the row of the sheet."""

    @property
    def line(self) -> int | None:
        return None if self.lines is None else self.lines.start

    @property
    def where(self) -> int | str:
        """Its place, as `BadInput` takes it."""
        return f"row {self.number + 1}" if self.lines is None else self.lines.start


class Record(NamedTuple):
    text: str
    id: str | None
    row: int
    line: int | None
    fields: Any = None
    """Its metadata, or the row from which that can be taken."""


def gathered(records: Iterable[Record]) -> Iterator[Records]:
    """Group records into blocks."""
    return map(block_of, in_groups(records))


def in_groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Lists of records that each hold about a block of text."""
    pending: list[Record] = []
    size = 0
    for record in records:
        pending.append(record)
        size += len(record.text) + _RECORD_OVERHEAD_BYTES
        if size >= BLOCK_BYTES:
            yield pending
            pending, size = [], 0
    if pending:
        yield pending


def block_of(records: list[Record]) -> Records:
    texts, ids, rows, lines, fields = zip(*records, strict=True) if records else ((),) * 5
    return Records(
        pa.array(texts, pa.string()),
        np.array(rows, np.int64),
        pa.array(ids, pa.string()),
        None if None in lines else np.array(lines, np.int64),
        meta=lambda numbers: [fields[number] or {} for number in numbers],
    )


def string_array(texts: list[bytes]) -> pa.Array:
    """Valid UTF-8 as Arrow strings. Unlike `pa.array`, this does not import pandas, which would delay Spark's start."""
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    return pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))])


class BadInput(Exception):
    """A fault that the reader can place: at a zero-based line of the split, or in a named record."""

    def __init__(
        self, cause: str, where: int | str | None = None, remedy: str = "", *, skippable: bool = False
    ) -> None:
        self.cause, self.where, self.remedy, self.skippable = cause, where, remedy, skippable

    def explained(self, file: str, first_line: int = 1, *, offer_skip: bool = True) -> InputError:
        where = f"line {first_line + self.where}" if isinstance(self.where, int) else self.where
        skip = "--skip-bad-records skips and counts what is damaged." if self.skippable and offer_skip else ""
        return InputError(
            " ".join(filter(None, (f"{file}{f', {where}' if where else ''}: {self.cause}.", self.remedy, skip)))
        )


@dataclass
class Faults:
    """Raises each fault in a record, or counts it when the user asked to skip them."""

    skip: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    first_skipped: BadInput | None = None

    def report(self, kind: str, cause: str, where: int | str | None, remedy: str = "") -> None:
        if not self.skip:
            raise BadInput(cause, where, remedy, skippable=True)
        self.counts[kind] += 1
        self.first_skipped = self.first_skipped or BadInput(cause, where, remedy)


def invalid_utf8(data: bytes) -> UnicodeDecodeError | None:
    """The first fault in the bytes, if any."""
    if data.isascii():
        return None
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        try:
            data.decode()
        except UnicodeDecodeError as error:
            return error
    return None


def report_utf8(
    faults: Faults, error: UnicodeDecodeError, where: int | str, kind: str = "records_with_invalid_utf8"
) -> None:
    byte = f"0x{error.object[error.start]:02X}"
    faults.report(kind, f"invalid UTF-8 at the byte {byte}", where, NOT_UTF8)
