"""Reading one file, or one split of it, whatever its format, compression and encoding."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO

from ravenry.io import signatures, streams
from ravenry.io.arrow_records import arrow_columns, arrow_records, open_arrow, open_parquet, parquet_records
from ravenry.io.blocks import (
    BLOCK_BYTES,
    NOT_UTF8,
    BadInput,
    DescribedText,
    Faults,
    Record,
    Records,
    block_of,
    gathered,
    invalid_utf8,
)
from ravenry.io.cuts import WithAddedLineEnd
from ravenry.io.delimited import delimited_sheet, sheet_records
from ravenry.io.detection import MAGIC_BYTES, NO_TEXT, Reading, Shape, detect, plain_shape
from ravenry.io.documents import (
    BINARY_DOCUMENTS,
    DOCUMENT_FORMATS,
    Document,
    html_document,
    with_title,
)
from ravenry.io.json_records import first_columns, json_lines, json_text
from ravenry.io.metadata import Meta
from ravenry.io.names import holds_records, suffixes
from ravenry.io.plain_text import Numbered, line_records, running_text
from ravenry.io.row_text import mended
from ravenry.io.signatures import HEAD_BYTES
from ravenry.io.streams import Damaged
from ravenry.io.warc import warc_records
from ravenry.io.workbook import workbook_sheet
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.filesystems.local import LocalFiles

_LARGEST_FIXTURE_BYTES = 1 << 20
Split = tuple[int, int, int]
"""A split's first byte, its end, and the size of its file."""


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
    """The file as blocks of records, or as pieces of one long document.

    A source tree mixes encodings and holds files that are broken on purpose, so that no flag could be right for it.
    Its faults are counted, but for those of a large shard of records.
    """
    if reading.loose.kind_of(path) == "source tree" and not _is_shard(path, file):
        faults = Faults(True, faults.counts)
    try:
        try:
            shape = shape or _probe(path, file, reading)
            yield from described(_blocks(path, file, reading, faults, shape, split), path, shape, reading)
        except Damaged as damage:
            faults.report("damaged_files", str(damage), None, damage.remedy)
    except BadInput as fault:
        first_line = 1
        if shape and split and isinstance(fault.where, int):
            start, _ = streams.split_range(file, *split, _cuts_at_spaces(reading, shape), reading.unfinished)
            first_line += lines_before(file, start)
        raise explained(fault, path, reading, first_line) from None


def lines_before(file: IO[bytes], start: int) -> int:
    """How many lines end before this byte."""
    return sum(map(streams.count_lines, streams.cut(streams.raw_chunks(file, 0, start), True)))


def described(
    blocks: Iterator[bytes | Records], path: str, shape: Shape, reading: Reading
) -> Iterator[bytes | Records]:
    """The blocks of a file that is one document, or a document per line, with the metadata of the file."""
    if shape.format not in ("text", *DOCUMENT_FORMATS):
        return blocks
    header = dict(shape.header)
    meta = header if "license" in header else reading.loose.license_of(path) | header
    return (_with_meta(block, meta) for block in blocks) if meta else blocks


def _with_meta(block: bytes | Records, meta: Meta) -> bytes | Records:
    if isinstance(block, Records):
        own = block.meta or (lambda numbers: [{}] * len(numbers))
        return replace(block, meta=lambda numbers: [meta | fields for fields in own(numbers)])
    piece = block if isinstance(block, DescribedText) else DescribedText(block)
    piece.meta = meta
    return piece


def explained(fault: BadInput, path: str, reading: Reading, first_line: int = 1) -> InputError:
    if fault.remedy == NOT_UTF8:
        fault.remedy = reading.encoding.remedy
    return fault.explained(path, first_line, offer_skip=not reading.passages)


def _cuts_at_spaces(reading: Reading, shape: Shape) -> bool:
    return reading.cuts_at_spaces and shape.format == "text" and not reading.line_documents


def _blocks(
    path: str, file: IO[bytes], reading: Reading, faults: Faults, shape: Shape, split: Split | None
) -> Iterator[bytes | Records]:
    if shape.format == NO_TEXT:
        faults.counts["files_without_text"] += 1
        return iter(())
    if shape.format in DOCUMENT_FORMATS:
        text, meta = document(file, reading, shape)
        return iter([block_of([Record(mended(text, faults), os.path.basename(path), 0, None, meta)])])
    if shape.format == "warc":
        return gathered(warc_records(streams.decompressed(file, shape.compression), faults))
    if shape.format == "parquet":
        first, last = split[:2] if split else (0, None)
        return parquet_records(file, first, last, reading.wanted, faults)
    if shape.format == "arrow":
        return arrow_records(file, reading.wanted, faults)
    if shape.format == "xlsx":
        return sheet_records(workbook_sheet(file, reading.wanted, faults, reading.passages), reading.wanted, faults)
    at_spaces = _cuts_at_spaces(reading, shape)
    if split is None:
        start, ends_file, chunks = 0, True, content(file, reading, shape, reading.block_bytes)
    else:
        start, stop = streams.split_range(file, *split, at_spaces, reading.unfinished)
        ends_file, chunks = stop == split[2], streams.raw_chunks(file, start, stop, reading.block_bytes)
    pieces = streams.cut(chunks, at_spaces, reading.block_bytes)
    return parse(pieces if start else streams.without_mark(pieces), ends_file, shape, reading, faults)


def document(file: IO[bytes], reading: Reading, shape: Shape) -> Document:
    """The text of a file in one of the `DOCUMENT_FORMATS`."""
    if shape.format in BINARY_DOCUMENTS:
        return BINARY_DOCUMENTS[shape.format](b"".join(streams.decompressed(file, shape.compression)))
    page = b"".join(content(file, reading, shape, BLOCK_BYTES))
    if error := invalid_utf8(page):
        line = page.count(b"\n", 0, error.start) + 1
        raise Damaged(f"invalid UTF-8 on line {line}", reading.encoding.remedy)
    return with_title(html_document(page.decode("utf-8-sig")))


def numbered_content(file: IO[bytes], reading: Reading, shape: Shape) -> Numbered:
    """A whole file in a text format, in pieces that end at line ends."""
    pieces = streams.cut(content(file, reading, shape, reading.block_bytes), False, reading.block_bytes)
    return _numbered(streams.without_mark(pieces), True)


def numbered_range(file: IO[bytes], start: int, stop: int) -> Numbered:
    """The same for whole lines of a plain UTF-8 file, which are numbered from `start`."""
    pieces = streams.cut(streams.raw_chunks(file, start, stop), False)
    return _numbered(pieces if start else streams.without_mark(pieces), True)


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
    sheet = delimited_sheet(numbered, shape.format == "tsv", reading.wanted, faults, reading.passages)
    return sheet_records(sheet, reading.wanted, faults)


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
    kind = reading.loose.kind_of(path)
    shape = _shape_with_columns(path, file, reading) if kind == "data set" else _loose_shape(path, file, reading)
    has_turns = shape.format not in ("text", "warc", *DOCUMENT_FORMATS)
    if reading.wanted.roles and not has_turns and file.seek(0, 2):
        raise BadInput("it is not chat data, so --roles cannot choose in it", remedy="Leave out --roles.")
    if reading.skip_bad and has_turns and kind != "source tree":
        _check_some_record_is_good(path, file, reading, shape)
    return shape


def _check_some_record_is_good(path: str, file: IO[bytes], reading: Reading, shape: Shape) -> None:
    """A file whose records are all bad is not damaged: it is being read in the wrong way."""
    faults = Faults(skip=True)
    with suppress(Damaged):
        blocks = _blocks(path, file, replace(reading, block_bytes=HEAD_BYTES), faults, shape, None)
        if not any(isinstance(block, Records) and len(block.texts) for block in blocks) and faults.first_skipped:
            faults.first_skipped.cause += ", and no record of the file is any better, so they are not skipped"
            raise faults.first_skipped


def _is_shard(path: str, file: IO[bytes]) -> bool:
    """Whether a file of records is too large to be a test's fixture."""
    return holds_records(path) and not _may_be_text(path) and file.seek(0, 2) > _LARGEST_FIXTURE_BYTES


def _may_be_text(path: str) -> bool:
    """Whether a file's name is one that settings, catalogues and tables of figures have as well as records."""
    return path.lower().endswith((".json", ".csv", ".tsv"))


def _loose_shape(path: str, file: IO[bytes], reading: Reading) -> Shape:
    """A file among loose files. One that need not be records, and is not, is plain text, unless it is binary."""
    named, is_source = suffixes(path)[0], reading.loose.kind_of(path) == "source tree"
    is_strict = _is_shard(path, file) if is_source else named is not None and not _may_be_text(path)
    if reading.format or is_strict:
        return _shape_with_columns(path, file, reading)
    if named == "html":  # in a source tree it is code, and so are its scripts
        return plain_shape(file, reading)
    if holds_records(path):
        file.seek(0)
        signatures.refuse_pointer(file.read(MAGIC_BYTES))
    try:
        shape = _shape_with_columns(path, file, reading)
        if shape.format in ("jsonl", "json", "csv", "tsv"):
            _check_holds_documents(path, file, reading, shape)
        return shape
    except BadInput:
        shape = plain_shape(file, reading)
        if is_source or (named is None and shape.format == NO_TEXT):
            return shape
        if named is None:
            raise
        return detect(path, file, replace(reading, format="text"))


def _check_holds_documents(path: str, file: IO[bytes], reading: Reading, shape: Shape) -> None:
    """Refuse a file whose first records are bad, and one that is a single JSON object, as `package.json` is."""
    blocks = _blocks(path, file, replace(reading, block_bytes=HEAD_BYTES), Faults(), shape, None)
    first = next(blocks, None)
    count = len(first.rows) if isinstance(first, Records) else 0
    if count < 1 + path.lower().endswith(".json") and next(blocks, None) is None:
        raise BadInput("it holds no records")


def _shape_with_columns(path: str, file: IO[bytes], reading: Reading) -> Shape:
    shape = detect(path, file, reading)
    if shape.format in ("parquet", "arrow"):
        schema = open_parquet(file).schema_arrow if shape.format == "parquet" else open_arrow(file).schema
        return shape._replace(columns=arrow_columns(schema, reading.wanted))
    if shape.format == "jsonl":
        with suppress(Damaged):  # reading will meet it again, after the records that come before it
            lines = next(streams.cut(content(file, reading, shape, HEAD_BYTES), False, HEAD_BYTES), b"")
            return shape._replace(columns=first_columns(lines.removeprefix(codecs.BOM_UTF8), reading.wanted))
    return shape
