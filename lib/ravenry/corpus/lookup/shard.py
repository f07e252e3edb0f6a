"""One shard: its arrays, and the tokens and text that they hold.

A shard holds *pieces*: whole records, and stretches of files that are one document. A *position* counts its tokens and
the separator before each piece. Its text is cut into *chunks*, which are compressed one by one.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.index.manifest import ShardFile
from ravenry.corpus.lookup.checksums import Blocks, Bytes, check_item, check_items
from ravenry.corpus.lookup.shard_file import MappedShard
from ravenry.corpus.lookup.sorting import Positions
from ravenry.corpus.splitting import Spans, padded
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints, Longs, Part, Raw, TokenBlock, no_longs
from ravenry.corpus.vocabulary import spans_of
from ravenry.corpus.written import Written
from ravenry.io.blocks import BLOCK_BYTES
from ravenry.runtime.jit import inline, kernel, load_word

NONE = -1
"""For a row or a line that a piece does not have."""
CODEC = pa.Codec("zstd", 3)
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


class _CheckedArrays:
    """Stands for `Arrays`, and checks the whole of each when it is first asked for."""

    def __init__(self, file: MappedShard, arrays: Arrays) -> None:
        self._file, self._arrays = file, arrays

    def __getattr__(self, name: str) -> NDArray:
        array = getattr(self._arrays, name)
        self._file.check(array)
        setattr(self, name, array)
        return array


class Shard:
    def __init__(self, folder: str, file: ShardFile, format: int, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._latest: tuple[tuple[int, int, int], BlockText] | None = None
        self.file = MappedShard(folder, file, format)
        self.unchecked = Arrays(*(_numbers(self.file.columns[name]) for name in Arrays._fields))
        """For the arrays that grow with the tokens. Whoever reads a part of one checks that part."""
        self.arrays = cast(Arrays, _CheckedArrays(self.file, self.unchecked))
        self.word_count, self.piece_count = len(self.unchecked.word_starts) - 1, len(self.unchecked.piece_rows)
        self.width = id_width(self.word_count)
        self.parts = self.arrays.parts.reshape(-1, len(ShardPart._fields))
        if len(self.unchecked.suffixes) - len(self.unchecked.piece_positions) != file.tokens:
            raise self.file.unusable("is not the one that was written")

    @cached_property
    def files(self) -> pa.Array:
        """The file of each part."""
        return self.file.checked_strings("files")

    @cached_property
    def names(self) -> pa.Array:
        """The id of each piece."""
        return self.file.checked_strings("names")

    def meta(self, piece: int) -> str:
        """A piece's stored metadata. A shard of format 1 has none."""
        if self._metas is None:
            return ""
        bounds, data = self._metas
        start, stop = self._part_of(bounds, piece, piece + 2)
        return self._part_of(data, start, stop).tobytes().decode() if start < stop else ""

    @cached_property
    def _metas(self) -> tuple[Longs, Bytes] | None:
        columns = self.file.columns
        if "meta_bytes" not in columns or not len(columns["meta_bytes"]):
            return None
        return _numbers(columns["meta_starts"]), _numbers(columns["meta_bytes"])

    def unmap_pages(self) -> None:
        self.file.unmap_pages()

    def suffixes_between(self, lows: Longs, highs: Longs) -> Positions:
        """The whole suffix array, of which these ranges may be read."""
        self.file.check(self.unchecked.suffixes, lows, highs)
        return self.unchecked.suffixes

    def part(self, number: int) -> ShardPart:
        return ShardPart(*self.parts[number].tolist())

    def parts_where(self, field: str) -> NDArray[np.bool_]:
        return self.parts[:, ShardPart._fields.index(field)] > 0

    def pieces_of(self, part: int) -> range:
        stop = self.parts[part + 1, 0] if part + 1 < len(self.parts) else self.piece_count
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
        return self.file.run(_unpack, self.unchecked.ids, self.width, starts, stops)

    def ids_of(self, piece: int, start: int, stop: int) -> Ints:
        """What lies outside the piece is left out."""
        bounds = np.array([max(start, 0), min(stop, self.size(piece))]) + int(self.arrays.piece_positions[piece])
        return self.ids_between(bounds[:1], bounds[1:])

    def words(self, ids: Ints) -> list[str]:
        bounds, spelled = self.unchecked.word_starts, self.unchecked.word_bytes
        self.file.check(bounds, ids - 1, ids + 1)
        starts, stops = bounds[ids - 1], bounds[ids]
        self.file.check(spelled, starts, stops)
        return [str(spelled.data[start:stop], "utf-8") for start, stop in zip(starts, stops, strict=True)]

    def line_stops(self, piece: int) -> Positions:
        return self._part_of(self.unchecked.line_stops, *self.arrays.piece_lines[piece : piece + 2])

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

    def stretches(self, piece: int, as_written: bool) -> Iterator[bytes]:
        """A piece's text in blocks of whole chunks. `as_written` leaves out a line end that the reader added."""
        start, stop = self.arrays.piece_bytes[piece : piece + 2].tolist()
        if as_written:
            stop -= int(self.arrays.piece_added_ends[piece])
        cuts = self.arrays.chunk_bytes
        cuts = cuts[slice(*np.searchsorted(cuts, np.array([start + 1, stop], np.uint32)))]
        cuts = cuts[np.unique((cuts - start) // BLOCK_BYTES, return_index=True)[1][1:]]
        return (self._text_between(*bounds) for bounds in pairwise([start, *cuts.tolist(), stop]))

    def written(self, piece: int, start: int, stop: int) -> Written:
        """As `Written.cut`. Characters are counted from the start of the piece."""
        arrays = self.arrays
        if not self.part(arrays.piece_parts[piece]).has_text:
            return self._rebuilt(piece, start, stop)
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
        key, latest = (piece, int(first_byte), int(stop_byte)), self._latest
        if latest is None or latest[0] != key:  # a chunk ends at a line end, so it may be long and hold many matches
            raw = Raw(self._text_between(*key[1:]), no_longs())
            line_stops = self._part_of(self.unchecked.line_stops, first_line, stop_line).astype(np.int64) - tokens
            # A block's length is that of its indices. Here they stand only for the tokens up to the piece's end.
            length = np.broadcast_to(np.int32(0), self.size(piece) - tokens)
            block = TokenBlock(Part(""), _NO_SPANS, length, line_stops=line_stops, raw=raw)
            self._latest = latest = key, BlockText(block, self._tokenizer)
        return latest[1].written(0, start - tokens, stop - tokens).moved(characters)

    def _rebuilt(self, piece: int, start: int, stop: int) -> Written:
        """The same from the tokens alone."""
        start = max(start, 0)
        words = self.words(self.ids_of(piece, start, stop))
        line_stops = self.line_stops(piece)
        line_stops = line_stops[slice(*np.searchsorted(line_stops, np.array([start, stop], np.uint32), side="right"))]
        block = TokenBlock(
            Part(""), spans_of(pa.array(words, pa.string())), line_stops=line_stops.astype(np.int64) - start
        )
        return BlockText(block, self._tokenizer).written(0, 0, len(words))

    def _part_of(self, array: NDArray, start: int, stop: int) -> NDArray:
        self.file.check(array, start, stop)
        return array[start:stop]

    def _chunk_at(self, position: int) -> int:
        return int(np.searchsorted(self.arrays.chunk_positions, np.uint32(position), side="right")) - 1

    def _text_between(self, start: int, stop: int) -> bytes:
        bounds, packed = self.arrays.chunk_bytes, self.arrays.chunk_starts
        first = int(np.searchsorted(bounds, np.uint32(start), side="right")) - 1
        last = int(np.searchsorted(bounds, np.uint32(stop)))
        chunks = self.unchecked.chunks
        self.file.check(chunks, packed[first], packed[last])
        data = b"".join(
            CODEC.decompress(chunks[packed[at] : packed[at + 1]], int(bounds[at + 1] - bounds[at]), True)
            for at in range(first, last)
        )
        return data[start - int(bounds[first]) : stop - int(bounds[first])]


def _numbers(values: pa.Array) -> NDArray:
    return np.frombuffer(values.buffers()[1] or b"", np.dtype(str(values.type)), len(values))


@inline
def _unchecked_id(ids: Bytes, width: int, position: int) -> int:
    return np.int64(load_word(ids, position * width) & np.uint64((1 << 8 * width) - 1))  # type: ignore[return-value]


@inline
def id_at(blocks: Blocks, ids: Bytes, width: int, position: int) -> int:
    check_item(blocks, ids, position * width)
    return _unchecked_id(ids, width, position)


@kernel
def _unpack(blocks: Blocks, ids: Bytes, width: int, starts: Longs, stops: Longs) -> Ints:
    out, count = np.empty(np.maximum(stops - starts, 0).sum(), np.int32), 0
    for number in range(len(starts)):
        check_items(blocks, ids, starts[number] * width, stops[number] * width)
        for position in range(starts[number], stops[number]):
            out[count] = _unchecked_id(ids, width, position)
            count += 1
    return out
