"""Reading one file, or one split of it, whatever its format, compression and encoding."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import IO, NamedTuple

from ravenry.io import signatures, streams
from ravenry.io.arrow_records import arrow_columns, arrow_records, open_arrow, open_parquet, parquet_records
from ravenry.io.blocks import BLOCK_BYTES, NOT_UTF8, BadInput, Faults, Records, gathered
from ravenry.io.columns import Columns, Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.io.cuts import Unfinished, WithAddedLineEnd
from ravenry.io.delimited import delimited_records
from ravenry.io.json_records import first_columns, json_lines, json_text, spans_lines
from ravenry.io.names import suffixes
from ravenry.io.plain_text import Numbered, line_records, running_text
from ravenry.io.signatures import HEAD_BYTES
from ravenry.io.streams import Damaged
from ravenry.io.wet import wet_records
from ravenry.io.workbook import workbook_records
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.filesystems.local import LocalFiles

_CORPUS_FORMAT_FLAG = "--corpus-format"
Split = tuple[int, int, int]
"""A split's first byte, its end, and the size of its file."""


@dataclass(frozen=True)
class Reading:
    """How to read a file."""

    wanted: Wanted
    format: str | None = None
    format_flag: str = _CORPUS_FORMAT_FLAG
    line_documents: bool = False
    cuts_at_spaces: bool = False
    unfinished: Unfinished | None = None
    """Where text that is cut at spaces may not be cut after all."""
    skip_bad: bool = False
    passages: bool = False
    """Rows pair up with another file's: blank ones count, and none may be skipped."""
    block_bytes: int = BLOCK_BYTES
    encoding: Encoding = UTF8
    as_written: bool = False
    """Whether a file that is one document may end without a line end."""


class Shape(NamedTuple):
    """What a look at the start of a file showed."""

    format: str
    compression: str | None = None
    encoding: str = "utf-8"
    columns: Columns | None = None
    has_long_window: bool = False
    """Whether it is zstd data that needs more memory to decompress than other programs allow."""

    @property
    def splittable(self) -> bool:
        by_lines = self.format == "text" or (self.format == "jsonl" and self.columns is not None)
        return self.format == "parquet" or (by_lines and self.compression is None and self.encoding == "utf-8")


@contextmanager
def opened(path: str, files: FileSystem | None = None) -> Iterator[IO[bytes]]:
    """A file of `files`, or a local one."""
    try:
        file = (files or LocalFiles()).open(path)
    except OSError as error:
        hint = " On a cluster, every executor must see it at this path." if isinstance(error, FileNotFoundError) else ""
        raise InputError(f"Cannot open {path}: {error.strerror or first_line(error)}.{hint}") from None
    with file:
        yield file


def probe(path: str, file: IO[bytes], reading: Reading) -> Shape | None:
    """Look at the start of a file. None if it is too damaged to tell, which `read` will report."""
    try:
        return _probe(path, file, reading)
    except BadInput as fault:
        raise explained(fault, path, reading) from None
    except Damaged:
        return None


def read(
    path: str,
    file: IO[bytes],
    reading: Reading,
    faults: Faults,
    shape: Shape | None = None,
    split: Split | None = None,
) -> Iterator[bytes | Records]:
    """The file as blocks of records, or as pieces of one long document."""
    try:
        try:
            shape = shape or _probe(path, file, reading)
            yield from _blocks(file, reading, faults, shape, split)
        except Damaged as damage:
            faults.report("damaged_files", str(damage), None, damage.remedy)
    except BadInput as fault:
        first_line = 1
        if shape and split and isinstance(fault.where, int):
            start, _ = streams.split_range(file, *split, _cuts_at_spaces(reading, shape), reading.unfinished)
            first_line += sum(map(streams.count_lines, streams.cut(streams.raw_chunks(file, 0, start), True)))
        raise explained(fault, path, reading, first_line) from None


def explained(fault: BadInput, path: str, reading: Reading, first_line: int = 1) -> InputError:
    if fault.remedy == NOT_UTF8:
        fault.remedy = reading.encoding.remedy
    return fault.explained(path, first_line, offer_skip=not reading.passages)


def _cuts_at_spaces(reading: Reading, shape: Shape) -> bool:
    return reading.cuts_at_spaces and shape.format == "text" and not reading.line_documents


def _blocks(
    file: IO[bytes], reading: Reading, faults: Faults, shape: Shape, split: Split | None
) -> Iterator[bytes | Records]:
    if shape.format == "parquet":
        first, last = split[:2] if split else (0, None)
        return parquet_records(file, first, last, reading.wanted, faults)
    if shape.format == "arrow":
        return arrow_records(file, reading.wanted, faults)
    if shape.format == "xlsx":
        return workbook_records(file, reading.wanted, faults, reading.passages)
    at_spaces = _cuts_at_spaces(reading, shape)
    if split is None:
        start, ends_file, chunks = 0, True, content(file, reading, shape, reading.block_bytes)
    else:
        start, stop = streams.split_range(file, *split, at_spaces, reading.unfinished)
        ends_file, chunks = stop == split[2], streams.raw_chunks(file, start, stop, reading.block_bytes)
    pieces = streams.cut(chunks, at_spaces, reading.block_bytes)
    return parse(pieces if start else streams.without_mark(pieces), ends_file, shape, reading, faults)


def content(file: IO[bytes], reading: Reading, shape: Shape, size: int) -> Iterator[bytes]:
    """The whole file, decompressed and as UTF-8."""
    chunks = streams.decompressed(file, shape.compression, size)
    return streams.as_utf8(chunks, reading.encoding._replace(name=shape.encoding))


def parse(
    pieces: Iterable[bytes], ends_file: bool, shape: Shape, reading: Reading, faults: Faults
) -> Iterator[bytes | Records]:
    """Read pieces of UTF-8 in a text format."""
    stays_open = reading.as_written and shape.format == "text" and not reading.line_documents
    numbered = _numbered(iter(pieces), ends_file and not stays_open)
    if shape.format == "text":
        return line_records(numbered, faults) if reading.line_documents else running_text(numbered, faults)
    if shape.format == "jsonl":
        return json_lines(numbered, reading.wanted, shape.columns, faults)
    if shape.format == "json":
        return json_text(numbered, reading.wanted, faults)
    if shape.format == "wet":
        return gathered(wet_records(numbered, faults), reading.wanted.extras)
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
        held = WithAddedLineEnd(held + b"\n") if ends_file else held
        yield held, line, line + streams.count_lines(held)


def _probe(path: str, file: IO[bytes], reading: Reading) -> Shape:
    shape = _shape(path, file, reading)
    if reading.wanted.roles and shape.format in ("text", "wet") and file.seek(0, 2):
        raise BadInput("it is not chat data, so --roles cannot choose in it", remedy="Leave out --roles.")
    if reading.skip_bad and shape.format != "text":
        _check_some_record_is_good(file, reading, shape)
    return shape


def _check_some_record_is_good(file: IO[bytes], reading: Reading, shape: Shape) -> None:
    """A file whose records are all bad is not damaged: it is being read in the wrong way."""
    faults = Faults(skip=True)
    with suppress(Damaged):
        blocks = _blocks(file, replace(reading, block_bytes=HEAD_BYTES), faults, shape, None)
        if not any(isinstance(block, Records) and len(block.texts) for block in blocks) and faults.first_skipped:
            faults.first_skipped.cause += ", and no record of the file is any better, so they are not skipped"
            raise faults.first_skipped


def _shape(path: str, file: IO[bytes], reading: Reading) -> Shape:
    named_format, named_compression = suffixes(path)
    file.seek(0)
    start = file.read(32)
    signatures.refuse_pointer(start)
    compression, format = (
        streams.compression_of(start),
        signatures.binary_format(start) or reading.format or named_format,
    )
    if not start and not named_compression and named_format not in ("parquet", "arrow", "xlsx"):
        return Shape("text")
    if named_compression and not compression and (not start or b"\x1f".startswith(start)):
        raise Damaged(f"the {named_compression} data is cut short")
    if format in ("parquet", "arrow") and not compression:
        schema = open_parquet(file).schema_arrow if format == "parquet" else open_arrow(file).schema
        return Shape(format, columns=arrow_columns(schema, reading.wanted))
    if format == "xlsx" and not compression:
        return Shape(format)
    head = b""
    for chunk in streams.decompressed(file, compression, HEAD_BYTES):
        if len(head := head + chunk) >= HEAD_BYTES:
            break
    encoding = reading.encoding._replace(name=streams.encoding_of(head, reading.encoding.name))
    is_corpus = reading.format_flag == _CORPUS_FORMAT_FLAG and not reading.passages
    signatures.refuse_other_than_text(head, encoding, None if compression else named_compression, is_corpus)
    text = head.decode(encoding.name, "replace").removeprefix("\ufeff")
    if not reading.format and format in (None, "text"):
        format = _format_of_unnamed(text, len(head) < HEAD_BYTES, format is None, reading.format_flag)
    shape = Shape(format or "text", compression, encoding.name, None, streams.has_long_window(start))
    if format != "jsonl":
        return shape
    if spans_lines(text.encode()):
        return shape._replace(format="json")
    with suppress(Damaged):  # reading will meet it again, after the records that come before it
        lines = next(streams.cut(content(file, reading, shape, HEAD_BYTES), False, HEAD_BYTES), b"")
        return shape._replace(columns=first_columns(lines.removeprefix(codecs.BOM_UTF8), reading.wanted))
    return shape


def _format_of_unnamed(head: str, is_whole: bool, has_no_suffix: bool, format_flag: str) -> str:
    """Text, unless it is a WET file. JSON read as text would hide its documents behind escapes and field names."""
    if head.startswith(("WARC/1.", "WARC/0.")):
        return "wet"
    if signatures.looks_like_json(head, is_whole) or (has_no_suffix and signatures.starts_with_object(head)):
        remedy = f"Say which it is with {format_flag} jsonl or {format_flag} text."
        raise BadInput("it looks like JSON Lines or JSON, but its name does not say so", remedy=remedy)
    return "text"
