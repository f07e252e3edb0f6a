"""From a file's bytes to pieces of UTF-8 that end at line ends: decompressing, decoding and splitting."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np
from isal import igzip, isal_zlib

from ravenry.io.blocks import BLOCK_BYTES, MAX_RECORD_BYTES, TOO_LARGE, BadInput
from ravenry.io.config import Encoding
from ravenry.io.cuts import LONGEST_LOOK_BACK, Unfinished, may_cut

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAGIC = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "bzip2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
}
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": lambda: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31}),
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
}
ENCODINGS_BY_MARK = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LINE_CUT, _SPACE_CUT = re.compile(rb"\n|\r(?=[^\n])"), re.compile(rb"[\n \t]|\r(?=[^\n])")
_SEARCH_BYTES = 1 << 14


class Damaged(Exception):
    """The rest of the file cannot be read."""

    def __init__(self, cause: str, remedy: str = "Restore the file.") -> None:
        super().__init__(cause)
        self.remedy = remedy


def compression_of(head: bytes) -> str | None:
    """The compression that a file's first bytes show."""
    return next((name for name, magic in _MAGIC.items() if magic.match(head)), None)


def has_long_window(head: bytes) -> bool:
    """Whether zstd data starts with a window of over 128 MiB, as `zstd --long=28` and above write."""
    try:
        if compression_of(head) == "zstd":
            zstd.ZstdDecompressor().decompress(head)
    except zstd.ZstdError:
        return True
    return False


def encoding_of(head: bytes, named: str) -> str:
    """What a file's byte-order mark says, or else the encoding that the user named."""
    mark = mark_of(head)
    return ENCODINGS_BY_MARK[mark].removesuffix("-le").removesuffix("-be") if mark else named


def mark_of(head: bytes) -> bytes:
    """The byte-order mark with which a file starts, if any."""
    return next((mark for mark in ENCODINGS_BY_MARK if head.startswith(mark)), b"")


def raw_chunks(file: IO[bytes], start: int = 0, stop: int | None = None, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    file.seek(start)
    while (stop is None or start < stop) and (chunk := file.read(size if stop is None else min(size, stop - start))):
        start += len(chunk)
        yield chunk


def decompressed(file: IO[bytes], compression: str | None, size: int = BLOCK_BYTES, start: int = 0) -> Iterator[bytes]:
    """The file's content. Every stream of a concatenated file is read, and must be whole."""
    if compression is None:
        yield from raw_chunks(file, start, size=size)
        return
    try:
        if compression == "gzip":
            yield from _gunzipped(file, start, size)
        else:
            yield from _streams(raw_chunks(file, start, size=size), _DECOMPRESSORS[compression], size)
    except EOFError:
        raise Damaged(f"the {compression} data is cut short") from None
    except (OSError, zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError) as error:  # type: ignore[misc]
        raise Damaged(f"the {compression} data is damaged ({error})") from None


def _gunzipped(file: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    """ISA-L is the faster, but it drops the last chunk of a file that is cut short. The standard library reads that."""
    done = 0
    try:
        file.seek(start)
        with igzip.IGzipFile(fileobj=file, mode="rb") as stream:
            while chunk := stream.read1(size):
                done += len(chunk)
                yield chunk
    except EOFError:
        file.seek(start)
        with gzip.GzipFile(fileobj=file, mode="rb") as slower:
            slower.seek(done)
            yield from iter(lambda: slower.read1(size), b"")
        raise


def _streams(chunks: Iterable[bytes], new: Callable[[], Any], size: int) -> Iterator[bytes]:
    # The standard library's file objects drop a later stream silently if its start is damaged.
    decompressor = None
    for chunk in chunks:
        while chunk or (decompressor is not None and not decompressor.needs_input):
            if decompressor is None:
                if not (chunk := chunk.lstrip(b"\0")):
                    break
                decompressor = new()
            yield decompressor.decompress(chunk, size)
            chunk = b""
            if decompressor.eof:
                chunk, decompressor = decompressor.unused_data, None
    if decompressor is not None:
        raise EOFError


class ChunkStream(io.RawIOBase):
    """Chunks of bytes as a file."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._current, self._position = filter(None, chunks), io.BytesIO(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._current.readinto(buffer)
        if not size and len(buffer):
            self._current = io.BytesIO(next(self._chunks, b""))
            size = self._current.readinto(buffer)
        self._position += size
        return size

    def tell(self) -> int:
        return self._position


def as_utf8(chunks: Iterable[bytes], encoding: Encoding) -> Iterator[bytes]:
    if encoding.name == "utf-8":
        yield from chunks
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(chunks, encoding.name))
    except UnicodeError as error:
        cause = f"invalid {encoding.name.upper()} ({getattr(error, 'reason', error)})"
        raise Damaged(cause, encoding.remedy) from None


def without_mark(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Drop the byte-order mark from the start of a file."""
    return filter(None, chain([next(pieces, b"").removeprefix(codecs.BOM_UTF8)], pieces))


def cut(chunks: Iterable[bytes], at_spaces: bool, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Regroup the bytes into pieces that end at a line end or, with `at_spaces`, failing that at a space or tab."""
    pending: list[bytes] = []
    held = unbroken = 0
    try:
        for chunk in chunks:
            stop = _last_cut(chunk, at_spaces)
            if unbroken + (0 if stop else len(chunk)) > MAX_RECORD_BYTES:
                raise BadInput(TOO_LARGE, 0, "Break it into lines.")
            unbroken = len(chunk) - stop if stop else unbroken + len(chunk)
            held += len(chunk)
            if stop and held >= size:
                piece = b"".join([*pending, memoryview(chunk)[:stop]])
                pending, held = [chunk[stop:]], len(chunk) - stop
                yield piece
            else:
                pending.append(chunk)
    except Damaged:
        rest = b"".join(pending)
        if whole := rest[: _last_cut(rest, False)]:
            yield whole
        raise
    rest = b"".join(pending)
    pending.clear()
    if rest:
        yield rest


def _last_cut(chunk: bytes, at_spaces: bool) -> int:
    stop = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, len(chunk) - 1) + 1
    return stop or (max(chunk.rfind(b" "), chunk.rfind(b"\t")) + 1 if at_spaces else 0)


def split_range(
    file: IO[bytes], start: int, stop: int, size: int, at_spaces: bool, unfinished: Unfinished | None = None
) -> tuple[int, int]:
    """The bytes that a split owns: from the first cut at or after `start` to the first one at or after `stop`."""
    next_cut = partial(_next_cut, file, _SPACE_CUT if at_spaces else _LINE_CUT, unfinished if at_spaces else None)
    first = next_cut(start, stop) if start else 0
    if first >= stop:
        return first, first
    return first, size if stop >= size else min(size, next_cut(stop, stop + 2 * MAX_RECORD_BYTES))


def _next_cut(
    file: IO[bytes], pattern: re.Pattern[bytes], unfinished: Unfinished | None, position: int, limit: int
) -> int:
    for start in range(position - 1, limit, _SEARCH_BYTES):
        before = min(start, LONGEST_LOOK_BACK) if unfinished else 0
        file.seek(start - before)
        window = file.read(before + _SEARCH_BYTES + 1)  # one byte more, to see what follows a carriage return
        for found in pattern.finditer(window, before):
            if may_cut(window, found.end(), unfinished):
                return start - before + found.end()
        if len(window) <= before + _SEARCH_BYTES:
            break
    return limit


def count_lines(data: bytes) -> int:
    """How many line ends (LF, CRLF or CR) the bytes hold."""
    feeds = int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))
    return feeds + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)
