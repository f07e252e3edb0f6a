"""Reading a Parquet column of very long texts in flat memory.

pyarrow and `datasets` write 1,024 values to a page however long they are, and Parquet libraries hold a page in memory
two or three times over. A shelf of books then takes many gigabytes in each task. Here a page is decompressed to a
temporary file, and its values are read from there one at a time.

That is done for pages of over 64 MiB, in plain text columns under Snappy, zstd, gzip or no compression. It needs room
in `TMPDIR` for about three pages a task. Other pages are held in memory.
"""

from __future__ import annotations

import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice, repeat
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ravenry.io import streams
from ravenry.io.blocks import MAX_RECORD_BYTES
from ravenry.io.streams import Damaged
from ravenry.runtime.jit import kernel

_PAGE_VALUES = 1024
_LARGE_PAGE_BYTES = 64 << 20
_CODECS = {"UNCOMPRESSED": None, "GZIP": "gzip", "ZSTD": "zstd", "SNAPPY": "snappy"}
_ENCODINGS = {"PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE"}
_DATA_PAGE, _DICTIONARY_PAGE, _DATA_PAGE_V2 = 0, 2, 3
_PLAIN = 0
_UNCOUNTED_HEADER_BYTES = 100
"""Early writers left the header of the dictionary's page out of a column's size."""
_SNAPPY_BLOCK_BYTES = 1 << 16
_SNAPPY_PIECE_BYTES = 4 << 20


def has_long_values(chunk: pq.ColumnChunkMetaData, column: pq.ColumnSchema) -> bool:
    """Whether a column's pages may be too large to hold, and are of a kind that `long_values` reads."""
    is_long = chunk.total_uncompressed_size > _LARGE_PAGE_BYTES * max(chunk.num_values / _PAGE_VALUES, 1)
    is_flat_text = chunk.physical_type == "BYTE_ARRAY" and not column.max_repetition_level
    return is_long and is_flat_text and chunk.compression in _CODECS and set(chunk.encodings) <= _ENCODINGS


def long_values(file: IO[bytes], chunk: pq.ColumnChunkMetaData, column: pq.ColumnSchema) -> Iterator[bytes | None]:
    """The values of one column in one row group."""
    try:
        yield from _values_of_pages(file, chunk, column)
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, RecursionError):
        raise Damaged("the Parquet data is damaged (a page is not as its header says)") from None


def _values_of_pages(file: IO[bytes], chunk: pq.ColumnChunkMetaData, column: pq.ColumnSchema) -> Iterator[bytes | None]:
    at, left = chunk.dictionary_page_offset or chunk.data_page_offset, chunk.num_values
    end = at + chunk.total_compressed_size + _UNCOUNTED_HEADER_BYTES
    with ExitStack() as stack:
        stored, dictionary, page = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        entries: list[int] = []
        while left > 0:
            file.seek(at)
            header = _struct(file)
            kind, start, at = header[1], file.tell(), file.tell() + header[3]
            if header[3] < 0 or at > end or not 0 <= header[2] <= chunk.total_uncompressed_size:
                raise Damaged("the Parquet data is damaged (a page is larger than its column)")
            _copy_page(file, start, at, header.get(4), stored)
            codec = _CODECS[chunk.compression]
            if kind == _DICTIONARY_PAGE:
                _decompress(stored, 0, codec, header[2], dictionary)
                entries = _value_offsets(dictionary, header[7][1])
            elif kind in (_DATA_PAGE, _DATA_PAGE_V2):
                if not 0 <= header[5 if kind == _DATA_PAGE else 8][1] <= left:
                    raise Damaged("the Parquet data is damaged (a page has more values than its column)")
                present, encoding = _open_data_page(header, stored, codec, page, column.max_definition_level)
                values = _plain_values(page) if encoding == _PLAIN else _looked_up(page, dictionary, entries)
                yield from (next(values) if is_there else None for is_there in present)
                left -= len(present)


def _open_data_page(
    header: dict[int, Any], stored: IO[bytes], codec: str | None, page: IO[bytes], top_level: int
) -> tuple[list[bool], int]:
    """Which rows have a value, and the values' encoding. `page` is left at the first value."""
    if header[1] == _DATA_PAGE:
        count, encoding = header[5][1], header[5][2]
        _decompress(stored, 0, codec, header[2], page)
        levels = _value(page) if top_level else b""
    else:
        count, encoding, level_bytes, is_compressed = header[8][1], header[8][4], header[8][5], header[8].get(7, True)
        stored.seek(0)
        levels = stored.read(level_bytes)
        _decompress(stored, level_bytes, codec if is_compressed else None, header[2] - level_bytes, page)
    found = _runs(io.BytesIO(levels), top_level.bit_length()) if top_level else repeat(0)
    return [level == top_level for level in islice(found, count)], encoding


def _copy_page(file: IO[bytes], start: int, stop: int, checksum: int | None, stored: IO[bytes]) -> None:
    _empty(stored)
    found = 0
    for chunk in streams.raw_chunks(file, start, stop):
        found = zlib.crc32(chunk, found) if checksum is not None else 0
        stored.write(chunk)
    if checksum is not None and found != checksum % (1 << 32):
        raise Damaged("the Parquet data is damaged (a page's checksum is wrong)")


def _decompress(stored: IO[bytes], start: int, codec: str | None, size: int, page: IO[bytes]) -> None:
    _empty(page)
    if codec == "snappy":
        _unsnap(stored, start, size, page)
    elif size:
        page.writelines(streams.decompressed(stored, codec, start=start))
    if page.tell() != size:
        raise Damaged("the Parquet data is damaged (a page is not as long as its header says)")
    page.seek(0)


def _unsnap(stored: IO[bytes], start: int, size: int, page: IO[bytes]) -> None:
    """Snappy has no streams, but its usual writers compress each 64 KiB by itself. Others' pages are taken whole."""
    stored.seek(start)
    if size:
        _varint(stored)
    pending = b""
    try:
        while page.tell() < size:
            pending += stored.read(_SNAPPY_PIECE_BYTES)
            used, length = _whole_snappy_blocks(np.frombuffer(pending, np.uint8), size - page.tell())
            if not used:
                raise OSError("the blocks overlap")
            page.write(pa.decompress(_as_varint(length) + pending[:used], length, "snappy"))
            pending = pending[used:]
    except OSError:
        _empty(page)
        stored.seek(start)
        page.write(pa.decompress(stored.read(), size, "snappy"))


@kernel
def _whole_snappy_blocks(data: NDArray[np.uint8], left: int) -> tuple[int, int]:
    """How many bytes of Snappy's literals and copies make whole blocks, or all that is `left`, and what they make."""
    at = made = used = length = 0
    while at < len(data):
        kind, count = int(np.int64(data[at])) & 3, int(np.int64(data[at])) >> 2
        step = (1, 2, 3, 5)[kind]
        if kind == 0 and count >= 60:
            step, count = count - 58, 0
            for byte in range(1, min(step, len(data) - at)):
                count |= int(np.int64(data[at + byte])) << 8 * (byte - 1)
        count = 4 + (count & 7) if kind == 1 else count + 1
        at, made = at + step + count * (kind == 0), made + count
        if at <= len(data) and (made % _SNAPPY_BLOCK_BYTES == 0 or made == left):
            used, length = at, made
    return used, length


def _plain_values(page: IO[bytes]) -> Iterator[bytes]:
    while True:
        yield _value(page)


def _looked_up(page: IO[bytes], dictionary: IO[bytes], entries: list[int]) -> Iterator[bytes]:
    for index in _runs(page, _exactly(page, 1)[0]):
        dictionary.seek(entries[index])
        yield _value(dictionary)


def _value_offsets(dictionary: IO[bytes], count: int) -> list[int]:
    offsets = []
    for _ in range(count):
        offsets.append(dictionary.tell())
        dictionary.seek(int.from_bytes(_exactly(dictionary, 4), "little"), io.SEEK_CUR)
    return offsets


def _value(file: IO[bytes]) -> bytes:
    return _exactly(file, int.from_bytes(_exactly(file, 4), "little"))


def _runs(file: IO[bytes], bits: int) -> Iterator[int]:
    """Parquet's mix of repeated numbers and groups of eight packed ones."""
    while True:
        count, is_packed = divmod(_varint(file), 2)
        if is_packed:
            for _ in range(count):
                group = int.from_bytes(file.read(bits), "little")
                yield from (group >> bits * place & (1 << bits) - 1 for place in range(8))
        else:
            yield from repeat(int.from_bytes(_exactly(file, (bits + 7) // 8), "little"), count)


def _struct(file: IO[bytes]) -> dict[int, Any]:
    """A page's header, in Thrift's compact protocol: each field by its number. Strings are passed over."""
    fields: dict[int, Any] = {}
    number = 0
    while head := _exactly(file, 1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _zigzag(file)
        if kind in (1, 2):
            fields[number] = kind == 1
        elif kind in (4, 5, 6):
            fields[number] = _zigzag(file)
        elif kind == 8:
            file.seek(_varint(file), io.SEEK_CUR)
        elif kind == 12:
            fields[number] = _struct(file)
        else:
            raise Damaged("the Parquet data is damaged (a page's header cannot be read)")
    return fields


def _zigzag(file: IO[bytes]) -> int:
    half, is_negative = divmod(_varint(file), 2)
    return ~half if is_negative else half


def _varint(file: IO[bytes]) -> int:
    number = shift = 0
    while (byte := _exactly(file, 1)[0]) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift


def _as_varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _as_varint(number >> 7)


def _exactly(file: IO[bytes], size: int) -> bytes:
    data = file.read(size) if size <= MAX_RECORD_BYTES else b""
    if len(data) < size:
        raise Damaged("the Parquet data is damaged (a page is cut short, or a text in it is too large)")
    return data


def _empty(file: IO[bytes]) -> None:
    file.seek(0)
    file.truncate()
