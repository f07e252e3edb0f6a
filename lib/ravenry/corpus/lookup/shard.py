"""One shard: an Arrow file with a single row, whose columns are the arrays below.

A shard holds *pieces*: whole records, and stretches of files that are one document. A *position* counts its tokens and
the separator before each piece. Its text is cut into *chunks*, which are compressed one by one.
"""

from __future__ import annotations

import mmap
import os
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.index.manifest import ShardFile
from ravenry.corpus.lookup.sorting import Positions
from ravenry.corpus.splitting import Spans, padded
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints, Longs, Part, Raw, TokenBlock, no_longs
from ravenry.corpus.vocabulary import spans_of
from ravenry.corpus.written import Written
from ravenry.runtime.errors import InputError, check_format, first_line
from ravenry.runtime.jit import inline, kernel, load_word

FORMAT = 1
NONE = -1
"""For a row or a line that a piece does not have."""
CODEC = pa.Codec("zstd", 3)
Bytes = NDArray[np.uint8]
_NO_SPANS = Spans(padded(b""), np.zeros(0, np.int32), np.zeros(0, np.int32))


class Arrays(NamedTuple):
    """Those that give where something starts have one more entry, for the end of the last."""

    ids: Bytes
    """For each position, the place of its word in the sorted words, from 1, in as few bytes as hold them all."""
    suffixes: Positions
    word_suffixes: Positions
    """Where each id's suffixes start."""
    word_starts: Longs
    word_bytes: Bytes
    line_stops: Positions
    """For each line end, the tokens of its piece before it."""
    parts: Longs
    """The fields of each `ShardPart`."""
    piece_positions: Positions
    piece_lines: Positions
    piece_bytes: Positions
    piece_characters: Positions
    piece_parts: Positions
    piece_orders: Positions
    """Each piece's place in the order of sources."""
    piece_rows: Longs
    piece_file_lines: Longs
    piece_added_ends: Bytes
    """1 if the reader gave the record its last line end."""
    chunk_positions: Positions
    chunk_lines: Positions
    chunk_bytes: Positions
    chunk_characters: Positions
    chunk_starts: Positions
    chunks: Bytes


class ShardPart(NamedTuple):
    """What a shard holds of a `Part`, in a row. The counts are from the start of that part."""

    first_piece: int
    start: int
    split: int
    is_table: int
    has_text: int
    shared: int
    """Whether it is a stretch of a document that has other pieces too."""
    tokens_before: int
    lines_before: int
    characters_before: int
    tokens: int
    """This and the rest are an `Extent`, up to the end of what the shard holds."""
    lines: int
    rows: int
    characters: int


def id_width(words: int) -> int:
    return max(1, (words.bit_length() + 7) // 8)


def write_shard(path: str, arrays: Arrays, files: pa.Array, names: pa.Array) -> None:
    """`files` has an entry per part, and `names` has each piece's id."""
    values = {name: pa.array(array) for name, array in arrays._asdict().items()} | {"files": files, "names": names}
    row = {name: pa.LargeListArray.from_arrays([0, len(own)], own) for name, own in values.items()}
    batch = pa.record_batch(row, metadata={"format": str(FORMAT)})
    with pa.ipc.new_file(path, batch.schema) as writer:
        writer.write_batch(batch)
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


class Shard:
    def __init__(self, folder: str, file: ShardFile, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._mapped, columns = _read_columns(path := f"{folder}/{file.name}", file.size)
        self.files, self.names = columns["files"], columns["names"]
        self.arrays = Arrays(*(_numbers(columns[name]) for name in Arrays._fields))
        self.width = id_width(len(self.arrays.word_starts) - 1)
        self.parts = self.arrays.parts.reshape(-1, len(ShardPart._fields))
        if len(self.arrays.suffixes) - len(self.arrays.piece_positions) != file.tokens:
            raise _unusable(path, "is not the one that was written")

    def unmap_pages(self) -> None:
        """Take what has been read out of this process's memory. The system still caches it."""
        self._mapped.madvise(mmap.MADV_DONTNEED)

    def part(self, number: int) -> ShardPart:
        return ShardPart(*self.parts[number].tolist())

    def parts_where(self, field: str) -> NDArray[np.bool_]:
        return self.parts[:, ShardPart._fields.index(field)] > 0

    def pieces_of(self, part: int) -> range:
        stop = self.parts[part + 1, 0] if part + 1 < len(self.parts) else len(self.names)
        return range(self.parts[part, 0], stop)

    @cached_property
    def shared_pieces(self) -> NDArray[np.bool_]:
        return self.parts_where("shared")[self.arrays.piece_parts]

    def are_stretches(self, pieces: Longs) -> NDArray[np.bool_]:
        return (self.arrays.piece_rows[pieces] == NONE) & ~self.parts_where("is_table")[self.arrays.piece_parts[pieces]]

    def piece_at(self, positions: NDArray) -> Longs:
        return np.searchsorted(self.arrays.piece_positions, positions.astype(np.uint32), side="right") - 1

    def size(self, piece: int) -> int:
        return int(self.arrays.piece_positions[piece + 1] - self.arrays.piece_positions[piece]) - 1

    def ids_between(self, starts: Longs, stops: Longs) -> Ints:
        """Of these ranges of positions, end to end."""
        return _unpack(self.arrays.ids, self.width, starts, stops)

    def ids_of(self, piece: int, start: int, stop: int) -> Ints:
        """What lies outside the piece is left out."""
        bounds = np.array([max(start, 0), min(stop, self.size(piece))]) + int(self.arrays.piece_positions[piece])
        return self.ids_between(bounds[:1], bounds[1:])

    def words(self, ids: Ints) -> list[str]:
        starts, spelled = self.arrays.word_starts, self.arrays.word_bytes.data
        return [str(spelled[start:stop], "utf-8") for start, stop in zip(starts[ids - 1], starts[ids], strict=True)]

    def line_stops(self, piece: int) -> Positions:
        return self.arrays.line_stops[self.arrays.piece_lines[piece] : self.arrays.piece_lines[piece + 1]]

    def text(self, piece: int) -> str:
        """The whole piece."""
        if not self.part(self.arrays.piece_parts[piece]).has_text:
            return self.written(piece, 0, self.size(piece)).text
        return self.texts(range(piece, piece + 1))[0]

    def texts(self, pieces: range) -> list[str]:
        """Of whole pieces that have their text. Each chunk is unpacked once."""
        bounds = self.arrays.piece_bytes[pieces.start : pieces.stop + 1].astype(np.int64)
        data, ends = (
            self._text_between(int(bounds[0]), int(bounds[-1])),
            bounds[1:] - self.arrays.piece_added_ends[pieces],
        )
        return [data[start:end].decode() for start, end in zip(bounds[:-1] - bounds[0], ends - bounds[0], strict=True)]

    def written(self, piece: int, start: int, stop: int) -> Written:
        """As `Written.cut`. Characters are counted from the start of the piece."""
        arrays = self.arrays
        if not self.part(arrays.piece_parts[piece]).has_text:
            return self.rebuilt(piece, start, stop)
        position, (first_byte, stop_byte) = int(arrays.piece_positions[piece]), arrays.piece_bytes[piece : piece + 2]
        first_line, stop_line = arrays.piece_lines[piece : piece + 2]
        tokens = characters = 0
        if start >= 0 and arrays.chunk_bytes[chunk := self._chunk_at(position + start)] > first_byte:
            first_byte, first_line = arrays.chunk_bytes[chunk], arrays.chunk_lines[chunk]
            tokens = int(arrays.chunk_positions[chunk]) - position
            characters = int(arrays.chunk_characters[chunk] - arrays.piece_characters[piece])
        if (
            stop <= self.size(piece)
            and arrays.chunk_bytes[chunk := self._chunk_at(position + stop - 1) + 1] < stop_byte
        ):
            stop_byte, stop_line = arrays.chunk_bytes[chunk], arrays.chunk_lines[chunk]
        raw = Raw(self._text_between(int(first_byte), int(stop_byte)), no_longs())
        line_stops = arrays.line_stops[first_line:stop_line].astype(np.int64) - tokens
        # A block's length is that of its indices. Here they stand only for the tokens up to the piece's end.
        length = np.broadcast_to(np.int32(0), self.size(piece) - tokens)
        text = BlockText(TokenBlock(Part(""), _NO_SPANS, length, line_stops=line_stops, raw=raw), self._tokenizer)
        return text.written(0, start - tokens, stop - tokens).moved(characters)

    def rebuilt(self, piece: int, start: int, stop: int) -> Written:
        """The same from the tokens alone."""
        start = max(start, 0)
        words = self.words(self.ids_of(piece, start, stop))
        line_stops = self.line_stops(piece)
        line_stops = line_stops[slice(*np.searchsorted(line_stops, np.array([start, stop], np.uint32), side="right"))]
        block = TokenBlock(
            Part(""), spans_of(pa.array(words, pa.string())), line_stops=line_stops.astype(np.int64) - start
        )
        return BlockText(block, self._tokenizer).written(0, 0, len(words))

    def _chunk_at(self, position: int) -> int:
        return int(np.searchsorted(self.arrays.chunk_positions, np.uint32(position), side="right")) - 1

    def _text_between(self, start: int, stop: int) -> bytes:
        bounds, packed = self.arrays.chunk_bytes, self.arrays.chunk_starts
        first = int(np.searchsorted(bounds, np.uint32(start), side="right")) - 1
        data = b"".join(
            CODEC.decompress(self.arrays.chunks[packed[at] : packed[at + 1]], int(bounds[at + 1] - bounds[at]), True)
            for at in range(first, int(np.searchsorted(bounds, np.uint32(stop))))
        )
        return data[start - int(bounds[first]) : stop - int(bounds[first])]


def _read_columns(path: str, size: int) -> tuple[mmap.mmap, Mapping[str, pa.Array]]:
    if not os.path.isfile(path):
        raise _unusable(path, "is missing")
    try:
        with open(path, "rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        batch = pa.ipc.open_file(pa.py_buffer(mapped)).get_batch(0)
        check_format(f"The index's shard {path}", batch.schema.metadata[b"format"].decode(), FORMAT)
        columns = {name: batch[name].values for name in (*Arrays._fields, "files", "names")}
    except InputError:
        raise
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
        raise _unusable(path, f"is cut off or damaged ({first_line(error)})") from None
    if (found := os.path.getsize(path)) != size:
        raise _unusable(path, f"should have {size:,} bytes, but has {found:,}")
    return mapped, columns


def _unusable(path: str, cause: str) -> InputError:
    return InputError(f"The index's shard {path} {cause}. Restore it, or build the index again.")


def _numbers(values: pa.Array) -> NDArray:
    return np.frombuffer(values.buffers()[1] or b"", np.dtype(str(values.type)), len(values))


@inline
def id_at(ids: Bytes, width: int, position: int) -> int:
    return np.int64(load_word(ids, position * width) & np.uint64((1 << 8 * width) - 1))  # type: ignore[return-value]


@kernel
def _unpack(ids: Bytes, width: int, starts: Longs, stops: Longs) -> Ints:
    out, count = np.empty(np.maximum(stops - starts, 0).sum(), np.int32), 0
    for number in range(len(starts)):
        for position in range(starts[number], stops[number]):
            out[count] = id_at(ids, width, position)
            count += 1
    return out
