"""Compressing as another file was compressed."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

from ravenry.io.streams import zstd

_HEADER_BYTES = 4096
_GZIP_HAS_ONLY_A_NAME, _ZSTD_HAS_CHECKSUM = 8, 4
_GZIP_LEVELS = {2: 9, 4: 1}
"""By the byte in which the header says that the slowest or the fastest level was used."""


def compressor_like(original: IO[bytes], compression: str | None) -> Callable[[Iterable[bytes]], Iterator[bytes]]:
    """What the original's header records stays: its name, time and level, or its kind of checksum."""
    original.seek(0)
    header = original.read(_HEADER_BYTES)
    if compression is None:
        return iter
    if compression == "gzip":
        return partial(_gzipped, header)
    new: Callable[[], Any]
    if compression == "zstd":
        options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: bool(header[4] & _ZSTD_HAS_CHECKSUM)}
        new = partial(zstd.ZstdCompressor, options=options)
    elif compression == "bzip2":
        new = partial(bz2.BZ2Compressor, int(header[3:4]))
    else:
        new = partial(lzma.LZMACompressor, check=header[7])
    return partial(_compressed, new)


def _compressed(new: Callable[[], Any], chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = new()
    yield compressor.compress(b"")
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def _gzipped(header: bytes, chunks: Iterable[bytes]) -> Iterator[bytes]:
    name = header[10:].partition(b"\0")[0].decode("latin-1") if header[3] == _GZIP_HAS_ONLY_A_NAME else ""
    level, time, written = _GZIP_LEVELS.get(header[8], 6), int.from_bytes(header[4:8], "little"), io.BytesIO()
    with gzip.GzipFile(name, "wb", level, written, time) as file:
        for chunk in chunks:
            file.write(chunk)
            yield written.getvalue()
            written.seek(0)
            written.truncate()
    yield written.getvalue()
