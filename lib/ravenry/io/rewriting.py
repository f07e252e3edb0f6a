"""Writing a file again with only some of its records, in its own format, compression and encoding."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import IO

import numpy as np

from ravenry.io import files, streams
from ravenry.io.blocks import BLOCK_BYTES
from ravenry.io.compressing import compressor_like
from ravenry.io.delimited import rows_under_header
from ravenry.io.detection import head_of
from ravenry.io.json_records import placed_json_values
from ravenry.io.rewriting_tables import Kept, Unfaithful, write_arrow, write_parquet
from ravenry.io.warc import placed_records

BY_LINES = ("text", "jsonl", "csv", "tsv")
"""In these formats a record is known by its first line, and in the others by its row."""


def write_keeping(source: IO[bytes], copy: IO[bytes], shape: files.Shape, reading: files.Reading, kept: Kept) -> None:
    """`kept` has a flag for each place. Records beyond its end are left out, as is whatever follows damage."""
    if shape.format == "parquet":
        write_parquet(source, copy, kept)
    elif shape.format == "arrow":
        write_arrow(source, copy, kept)
    elif shape.format == "warc":
        _write_crawl(source, copy, shape, kept)
    elif shape.format == "xlsx":
        raise Unfaithful("the formulas and links of a workbook depend on its rows")
    else:
        _write_text(source, copy, shape, reading, kept)


def lines_of(source: IO[bytes], shape: files.Shape, reading: files.Reading) -> Iterator[bytes]:
    """As UTF-8, with their line ends, up to any damage."""
    with suppress(streams.Damaged):
        yield from _lines_or_damage(source, shape, reading)


def holds_unread_pages(source: IO[bytes], shape: files.Shape) -> bool:
    """Whether a crawl has bodies that are no documents, such as error pages."""
    records = placed_records(streams.decompressed(source, shape.compression))
    return any(record.has_body and record.number is None for record in records)


def _lines_or_damage(source: IO[bytes], shape: files.Shape, reading: files.Reading) -> Iterator[bytes]:
    for piece in streams.without_mark(streams.cut(files.content(source, reading, shape, BLOCK_BYTES), False)):
        yield from piece.splitlines(keepends=True)


def _write_text(source: IO[bytes], copy: IO[bytes], shape: files.Shape, reading: files.Reading, kept: Kept) -> None:
    compress, head = compressor_like(source, shape.compression), head_of(source, shape.compression)
    if shape.format in ("csv", "tsv"):
        kept = _lines_of_rows(source, shape, reading, kept)
    lines = lines_of(source, shape, reading)
    pieces: Iterable[bytes]
    if shape.format == "json":
        pieces = [_json_keeping(b"".join(lines).decode(), kept).encode()]
    else:
        keeps_blanks = shape.format == "jsonl"
        pieces = (line for at, line in enumerate(lines) if _has(kept, at) or (keeps_blanks and line.isspace()))
    mark = streams.mark_of(head)
    encoding = streams.ENCODINGS_BY_MARK.get(mark, shape.encoding)
    if encoding != "utf-8":
        pieces = codecs.iterencode(map(bytes.decode, pieces), encoding)
    copy.writelines(compress(chain([mark], pieces)))


def _has(kept: Kept, place: int) -> bool:
    return place < len(kept) and bool(kept[place])


def _lines_of_rows(source: IO[bytes], shape: files.Shape, reading: files.Reading, firsts: Kept) -> Kept:
    """A flag for every line of a delimited file. Its title, its header and its blank rows stay."""
    flags = bytearray()
    lines = (line.decode(errors="surrogateescape") for line in _lines_or_damage(source, shape, reading))
    with suppress(streams.Damaged):
        for row in rows_under_header(lines, shape.format == "tsv", reading.wanted)[1]:
            flags += b"\1" * (row.lines.start - len(flags))
            flags += bytes([row.is_blank or _has(firsts, row.lines.start)]) * len(row.lines)
    return np.frombuffer(flags, np.bool_)


def _json_keeping(text: str, kept: Kept) -> str:
    """Each value that stays is followed by what followed it, so that the file keeps its layout."""
    places = [place for _, _, place in placed_json_values(text)]
    gaps = [*(text[one.stop : following.start] for one, following in pairwise(places)), ""]
    pieces = [piece for row, place in enumerate(places) if _has(kept, row) for piece in (text[place], gaps[row])]
    return "".join([text[: places[0].start], *pieces[:-1], text[places[-1].stop :]])


def _write_crawl(source: IO[bytes], copy: IO[bytes], shape: files.Shape, kept: Kept) -> None:
    """Each record is compressed by itself, as the tools for crawls require."""
    compress, records = compressor_like(source, shape.compression), []
    with suppress(streams.Damaged):
        for record in placed_records(streams.decompressed(source, shape.compression)):
            records.append(record)
    content = io.BufferedReader(streams.ChunkStream(streams.decompressed(source, shape.compression)))
    for record in records:
        data = content.read(record.stop - content.tell())
        if not record.has_body or (record.number is not None and _has(kept, record.number)):
            copy.writelines(compress([data]))
