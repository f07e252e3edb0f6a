"""How a file is to be read, and what its name and its first bytes show of its format, compression and encoding.

- `.jsonl`, `.json` and `.ndjson` hold an object or a string for each document, on lines or in an array.
- `.csv`, `.tsv`, `.xlsx`, `.parquet` and `.arrow` hold a document in each row. Of a workbook, the one sheet that has
  the text column is read.
- Any other name is text, unless it is that of a crawl, a web page, a book or a notebook. Only LF, CRLF and CR end a
  line.

Where any text may be meant, JSON under another name is refused until a format flag says which it is. An input that must
have named fields, such as a graph, is read as JSON or CSV under any name. gzip, zstd, bzip2 and xz are known by their
content.

A file is UTF-8, or what its byte-order mark or a web page's `charset` says. Under an encoding flag, a file that is
valid UTF-8 beyond ASCII is refused, since it would be garbled.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import IO, Literal, NamedTuple

from ravenry.io import signatures, streams
from ravenry.io.blocks import (
    BLOCK_BYTES,
    BadInput,
)
from ravenry.io.columns import Columns, Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.io.cuts import Unfinished
from ravenry.io.documents import (
    BINARY_DOCUMENTS,
    declared_encoding,
)
from ravenry.io.fields import plain
from ravenry.io.folders import LooseFolders
from ravenry.io.json_records import spans_lines
from ravenry.io.metadata import header_fields
from ravenry.io.names import suffixes
from ravenry.io.signatures import HEAD_BYTES
from ravenry.io.streams import Damaged

_CORPUS_FORMAT_FLAG = "--corpus-format"
MAGIC_BYTES = 64
NO_TEXT = "no text"
"""The format of a loose file that turns out to be binary. It is counted, and gives nothing."""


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
    takes: Literal["text", "fields", "either"] = "text"
    """What a file may hold if its name says no more than text. Where any text may be meant, nothing else is assumed."""
    loose: LooseFolders = field(default_factory=LooseFolders)


class Shape(NamedTuple):
    """What a look at the start of a file showed."""

    format: str
    compression: str | None = None
    encoding: str = "utf-8"
    columns: Columns | None = None
    has_long_window: bool = False
    """Whether it is zstd data that needs more memory to decompress than other programs allow."""
    header: tuple[tuple[str, str], ...] = ()
    """The metadata at the start of a text file."""

    @property
    def splittable(self) -> bool:
        by_lines = self.format == "text" or (self.format == "jsonl" and self.columns is not None)
        return self.format == "parquet" or (by_lines and self.compression is None and self.encoding == "utf-8")


def detect(path: str, file: IO[bytes], reading: Reading) -> Shape:
    """A file's format, compression and encoding. Every reader decides them here."""
    named_format, named_compression = suffixes(path)
    file.seek(0)
    start = file.read(MAGIC_BYTES)
    signatures.refuse_pointer(start)
    compression = streams.compression_of(start)
    given = "warc" if reading.format == "wet" else reading.format
    format = signatures.binary_format(start) or given or signatures.document_format(start) or named_format
    if not start and not named_compression and named_format not in ("parquet", "arrow", "xlsx"):
        return Shape("text")
    if named_compression and not compression and (not start or b"\x1f".startswith(start)):
        raise Damaged(f"the {named_compression} data is cut short")
    if format in ("warc", *BINARY_DOCUMENTS) or (format in ("parquet", "arrow", "xlsx") and not compression):
        return Shape(format, compression, has_long_window=streams.has_long_window(start))
    head = head_of(file, compression)
    if not given and head.startswith((b"WARC/1.", b"WARC/0.")):
        return Shape("warc", compression, has_long_window=streams.has_long_window(start))
    named_encoding = (format == "html" and _encoding_of_page(head)) or reading.encoding.name
    encoding = reading.encoding._replace(name=streams.encoding_of(head, named_encoding))
    is_corpus = reading.format_flag == _CORPUS_FORMAT_FLAG and not reading.passages
    signatures.refuse_other_than_text(head, encoding, None if compression else named_compression, is_corpus)
    text = head.decode(encoding.name, "replace").removeprefix("\ufeff")
    if not given and format in (None, "text"):
        format = _format_of_unnamed(text, len(head) < HEAD_BYTES, format is None, reading)
    if format == "jsonl" and spans_lines(text.encode()):
        format = "json"
    header = tuple(header_fields(text).items()) if format == "text" else ()
    return Shape(format or "text", compression, encoding.name, None, streams.has_long_window(start), header)


def head_of(file: IO[bytes], compression: str | None) -> bytes:
    """The start of the content. Damage after its first lines is met again by whoever reads those."""
    head = b""
    try:
        for chunk in streams.decompressed(file, compression, HEAD_BYTES):
            head += chunk
            if len(head) >= HEAD_BYTES:
                break
    except Damaged:
        if b"\n" not in head:
            raise
    return head


def _encoding_of_page(head: bytes) -> str | None:
    """What a web page says of its encoding. One that was saved again as UTF-8 may still name its old one."""
    return "utf-8" if signatures.is_utf8_beyond_ascii(head) else declared_encoding(head)


def _format_of_unnamed(head: str, is_whole: bool, has_no_suffix: bool, reading: Reading) -> str:
    """JSON read as text would hide its documents behind escapes and field names, so that is never assumed."""
    is_json = signatures.looks_like_json(head, is_whole) or (has_no_suffix and signatures.starts_with_object(head))
    if reading.takes == "text":
        if is_json:
            remedy = f"Say which it is with {reading.format_flag} jsonl or {reading.format_flag} text."
            raise BadInput("it looks like JSON Lines or JSON, but its name does not say so", remedy=remedy)
        return "text"
    if is_json or signatures.starts_with_object(head):
        return "jsonl"
    first_line = re.split("[\r\n]", head.lstrip(), maxsplit=1)[0]
    cells = [plain(cell) for cell in re.split(r"[,;\t|]", first_line.replace('"', ""))]
    has_header = sum(cell in reading.wanted.names for cell in cells) > 1
    return "csv" if reading.takes == "fields" or has_header else "text"


def plain_shape(file: IO[bytes], reading: Reading) -> Shape:
    """The file as plain text, unless it is binary."""
    file.seek(0)
    compression = streams.compression_of(file.read(MAGIC_BYTES))
    head = head_of(file, compression)
    encoding = streams.encoding_of(head, reading.encoding.name)
    if signatures.is_binary(head, encoding):
        return Shape(NO_TEXT)
    return Shape("text", compression, encoding, header=tuple(header_fields(head.decode(encoding, "replace")).items()))
