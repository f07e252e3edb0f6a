"""Reading one file, or one split of it, whatever its format, compression and encoding."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

from ravenry.io import streams
from ravenry.io.arrow_records import open_parquet, parquet_columns, parquet_records
from ravenry.io.blocks import BLOCK_BYTES, MAX_RECORD_BYTES, NOT_UTF8, BadInput, Faults, Records
from ravenry.io.columns import Columns, Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.io.delimited import delimited_records
from ravenry.io.json_records import first_columns, json_lines, json_text, spans_lines
from ravenry.io.plain_text import Numbered, line_records, running_text
from ravenry.io.streams import Damaged
from ravenry.runtime.errors import InputError

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".xz": "xz"}
FORMATS = {
    **dict.fromkeys((".txt", ".text", ".tokens", ".raw", ".md"), "text"),
    **dict.fromkeys((".jsonl", ".json", ".ndjson", ".jsonlines"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    ".csv": "csv",
}
_HEAD_BYTES = 1 << 16
_NOT_TEXT = {
    "a zip archive or an Office file": rb"PK\x03\x04",
    "a tar archive": rb"(?s).{257}ustar[\x00 ]",
    "a PDF file": rb"%PDF-\d",
    "an Arrow file": rb"ARROW1\x00|\xff\xff\xff\xff",
    "an LZ4, 7z or RAR archive": rb"\x04\x22\x4d\x18|7z\xbc\xaf|Rar!\x1a",
    "a Git LFS pointer, not the data itself": rb"version https://git-lfs",
}


@dataclass(frozen=True)
class Reading:
    """How to read a file."""

    wanted: Wanted
    format: str | None = None
    format_flag: str = "--corpus-format"
    line_documents: bool = False
    cuts_at_spaces: bool = False
    skip_bad: bool = False
    passages: bool = False
    """Rows pair up with another file's: blank ones count, and none may be skipped."""
    block_bytes: int = BLOCK_BYTES
    encoding: Encoding = UTF8


class Shape(NamedTuple):
    """What a look at the start of a file showed."""

    format: str
    compression: str | None = None
    encoding: str = "utf-8"
    columns: Columns | None = None

    @property
    def splittable(self) -> bool:
        by_lines = self.format == "text" or (self.format == "jsonl" and self.columns is not None)
        return self.format == "parquet" or (by_lines and self.compression is None and self.encoding == "utf-8")


def suffixes(path: str) -> tuple[str | None, str | None]:
    """The format and the compression that a file's name declares."""
    stem, suffix = os.path.splitext(path.lower())
    compression = COMPRESSIONS.get(suffix)
    return FORMATS.get(os.path.splitext(stem)[1] if compression else suffix), compression


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        hint = " On a cluster, every executor must see it at this path." if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"Cannot open {path}: {error.strerror}.{hint}") from None
    with file:
        yield file


def probe(path: str, file: IO[bytes], reading: Reading) -> Shape | None:
    """Look at the start of a file. None if it is too damaged to tell, which `read` will report."""
    try:
        return _probe(path, file, reading)
    except BadInput as fault:
        raise fault.explained(path) from None
    except Damaged:
        return None


def read(
    path: str,
    file: IO[bytes],
    reading: Reading,
    faults: Faults,
    shape: Shape | None = None,
    split: tuple[int, int, int] | None = None,
) -> Iterator[bytes | Records]:
    """The file as blocks of records, or as pieces of one long document. `split` is its start, stop and file size."""
    start = 0
    try:
        try:
            shape = shape or _probe(path, file, reading)
            if shape.format == "parquet":
                first, last = split[:2] if split else (0, None)
                yield from parquet_records(file, first, last, reading.wanted, faults)
                return
            at_spaces = reading.cuts_at_spaces and shape.format == "text" and not reading.line_documents
            if split is None:
                content = streams.decompressed(file, shape.compression, reading.block_bytes)
                chunks, ends_file = streams.as_utf8(content, reading.encoding._replace(name=shape.encoding)), True
            else:
                start, stop = streams.split_range(file, *split, at_spaces)
                chunks, ends_file = streams.raw_chunks(file, start, stop, reading.block_bytes), stop == split[2]
            pieces = streams.cut(chunks, at_spaces, reading.block_bytes)
            yield from parse(pieces if start else streams.without_mark(pieces), ends_file, shape, reading, faults)
        except Damaged as damage:
            faults.report("damaged_files", str(damage), None, damage.remedy)
    except BadInput as fault:
        if fault.remedy == NOT_UTF8:
            fault.remedy = reading.encoding.remedy
        before = streams.cut(streams.raw_chunks(file, 0, start), True)
        raise fault.explained(
            path, 1 + sum(map(streams.count_lines, before)), offer_skip=not reading.passages
        ) from None


def parse(
    pieces: Iterable[bytes], ends_file: bool, shape: Shape, reading: Reading, faults: Faults
) -> Iterator[bytes | Records]:
    """Read pieces of UTF-8 in a text format."""
    numbered = _numbered(iter(pieces), ends_file)
    if shape.format == "text":
        return line_records(numbered, faults) if reading.line_documents else running_text(numbered, faults)
    if shape.format == "jsonl":
        return json_lines(numbered, reading.wanted, shape.columns, faults)
    if shape.format == "json":
        return json_text(numbered, reading.wanted, faults)
    return delimited_records(numbered, shape.format == "tsv", reading.wanted, faults, reading.passages)


def _numbered(pieces: Iterator[bytes], ends_file: bool) -> Numbered:
    """Count the lines, and give the file's last line an end if it has none."""
    line, held = 0, b""
    try:
        for piece in pieces:
            if held:
                yield held, line, (line := line + streams.count_lines(held))
            held = b"" if piece.endswith((b"\n", b"\r")) else piece
            if not held:
                yield piece, line, (line := line + streams.count_lines(piece))
    except BadInput as fault:
        fault.where = line + streams.count_lines(held)
        raise
    if held:
        held += b"\n" * ends_file
        yield held, line, line + streams.count_lines(held)


def _probe(path: str, file: IO[bytes], reading: Reading) -> Shape:
    named_format, named_compression = suffixes(path)
    file.seek(0)
    start = file.read(16)
    compression = streams.compression_of(start)
    if not start and not named_compression and named_format != "parquet":
        return Shape("text")
    if named_compression and not compression and (not start or b"\x1f".startswith(start)):
        raise Damaged(f"the {named_compression} data is cut short")
    format = reading.format or named_format
    if format == "parquet" or re.match(rb"PAR1[\x15\x00]", start):
        return Shape("parquet", columns=parquet_columns(open_parquet(file).schema_arrow, reading.wanted))
    head = b""
    for chunk in streams.decompressed(file, compression, _HEAD_BYTES):
        if len(head := head + chunk) >= _HEAD_BYTES:
            break
    encoding = streams.encoding_of(head, reading.encoding.name)
    _refuse_binary(head, reading.encoding._replace(name=encoding), named_compression if not compression else None)
    head = head.decode(encoding, "replace").encode().removeprefix(codecs.BOM_UTF8)
    if format is None and re.match(rb'\s*\{\s*"[^"\n]*"\s*:', head):
        remedy = f"Say which it is with {reading.format_flag} jsonl or {reading.format_flag} text."
        raise BadInput("it looks like JSON Lines, but its name does not say so", remedy=remedy)
    if format != "jsonl":
        return Shape(format or "text", compression, encoding)
    if spans_lines(head):
        return Shape("json", compression, encoding)
    columns = None
    if compression is None and encoding == "utf-8":
        with suppress(StopIteration):
            chunks = streams.raw_chunks(file, 0, MAX_RECORD_BYTES, _HEAD_BYTES)
            columns = first_columns(next(streams.cut(chunks, False, _HEAD_BYTES)), reading.wanted)
    return Shape("jsonl", compression, encoding, columns)


def _refuse_binary(head: bytes, encoding: Encoding, missing_compression: str | None) -> None:
    kind = next((kind for kind, magic in _NOT_TEXT.items() if re.match(magic, head)), None)
    if kind is None and streams.compression_of(head):
        kind = "compressed twice"
    text = head[:4096].decode(encoding.name, "replace")
    if kind is None and len(re.findall("[\x00-\x08\x0e-\x1a]", text)) * 16 > max(len(text), 16):
        if missing_compression:
            raise Damaged(f"it is named as {missing_compression} data but does not start like it")
        raise BadInput(f"it is binary data, not {encoding.name.upper()} text", remedy=encoding.remedy)
    if kind:
        raise BadInput(
            f"it is {kind}", remedy="Give text, JSON Lines, CSV, TSV or Parquet, or leave the file out with a glob."
        )
