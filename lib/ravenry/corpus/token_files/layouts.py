"""How each kind of token file lays out its ids, and where its documents end. All are little-endian."""

from __future__ import annotations

import io
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.token_files.finding import TokenFile
from ravenry.io import streams
from ravenry.io.blocks import BadInput
from ravenry.io.listing import File
from ravenry.io.signatures import refuse_pointer
from ravenry.io.streams import Damaged
from ravenry.runtime.errors import first_line

Open = Callable[[File], IO[bytes]]
WIDTH_FLAG = "--token-width"
_WIDTH_REMEDY = f"Give the bytes per token: {WIDTH_FLAG} 2 or {WIDTH_FLAG} 4."
_MEGATRON_HEADER = struct.Struct("<9sQBQQ")
_MEGATRON_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2"}
_LLM_C_HEADER_BYTES = 1024
_LLM_C_WIDTHS = {(20240520, 1): 2, (20240801, 7): 4}
_NUMPY_MAGIC = b"\x93NUMPY"


class Bounds(NamedTuple):
    """Where some documents start, in tokens, and where the last one ends."""

    offsets: NDArray[np.int64]
    ids: pa.Array | None = None


class DocumentIndex(Protocol):
    def __len__(self) -> int: ...

    def bounds(self, first: int, stop: int) -> Bounds: ...


@dataclass
class TokenLayout:
    type: np.dtype
    header_bytes: int = 0
    documents: DocumentIndex | None = None
    """None where only the end token tells documents apart."""
    is_recorded: bool = True
    """Whether the files say how wide an id is."""


def read_layout(token_file: TokenFile, open: Open, width: int | None, vocabulary: int) -> TokenLayout:
    """`width` is the user's, and counts only where the files record none."""
    data, index = token_file.pieces[0], token_file.bounds
    head = _bytes_at(open(data), 0, _LLM_C_HEADER_BYTES)
    refuse_pointer(head)
    if index and index.path.endswith(".idx"):
        megatron = _MegatronIndex(open(index), index, token_file)
        return TokenLayout(megatron.type, 0, megatron)
    layout = _by_header(head, open(data), data.size)
    if index:
        ends = _Ends(open(index), index) if index.path.endswith(".index") else _olmo_table(open, index)
        tokens = int(ends.bounds(len(ends), len(ends)).offsets[0])
        layout = layout or TokenLayout(_unsigned(_recorded_width(token_file, open) or _width_of(token_file, tokens)))
        if layout.header_bytes + tokens * layout.type.itemsize != token_file.size:
            raise Damaged(f"its size is not that of the {tokens:,} tokens that {index.path} lists", "Fetch both again.")
        layout.documents = ends
    if layout is None and (recorded := _recorded_width(token_file, open)):
        layout = TokenLayout(_unsigned(recorded))
    if layout is None:
        is_nano_gpt = data.path.endswith(".bin") and vocabulary <= 1 << 16
        if width is None and not is_nano_gpt:
            raise BadInput("nothing records how wide its token ids are", remedy=_WIDTH_REMEDY)
        layout = TokenLayout(_unsigned(width or 2), is_recorded=False)
    if (token_file.size - layout.header_bytes) % layout.type.itemsize:
        remedy = "Fetch it again." if layout.is_recorded else f"Fetch it again, or correct {WIDTH_FLAG}."
        raise Damaged(f"it ends inside a token of {layout.type.itemsize} bytes", remedy)
    return layout


def recorded_tokenizer(token_file: TokenFile, open: Open) -> tuple[str, str]:
    """The name and the width in datatrove's metadata, each empty if it is not there."""
    if token_file.metadata is None:
        return "", ""
    line = _bytes_at(open(token_file.metadata), 0, 4096).decode("utf-8-sig", "replace").partition("\n")[0].strip()
    name, *widths = line.split("|")
    return "" if name == "Unknown Tokenizer" else name, widths[-1] if widths else ""


def _recorded_width(token_file: TokenFile, open: Open) -> int | None:
    return {"2": 2, "4": 4}.get(recorded_tokenizer(token_file, open)[1])


def _width_of(token_file: TokenFile, tokens: int) -> int:
    """The width that an index proves, by its count of tokens."""
    return 4 if token_file.size == 4 * tokens else 2


def _unsigned(width: int) -> np.dtype:
    return np.dtype(f"<u{width}")


def _by_header(head: bytes, file: IO[bytes], size: int) -> TokenLayout | None:
    """llm.c's files have a header. So have those that NumPy saved, though OLMo's `.npy` files have none."""
    if head.startswith(_NUMPY_MAGIC):
        file.seek(0)
        try:
            version = np.lib.format.read_magic(file)
            read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            shape, by_columns, type = read(file)
        except ValueError as error:
            raise Damaged(f"its NumPy header is damaged ({first_line(error)})") from None
        if type.kind not in "iu" or (by_columns and len(shape) > 1):
            raise BadInput(f"it is an array of {type}, not rows of token ids", remedy="Leave it out with a glob.")
        layout, tokens = TokenLayout(type, file.tell()), int(np.prod(shape))
        if len(shape) > 1 and tokens:
            layout.documents = _Rows(tokens // shape[-1], shape[-1])
    elif len(head) >= 12 and (width := _LLM_C_WIDTHS.get(struct.unpack_from("<2i", head))):
        layout, tokens = TokenLayout(_unsigned(width), _LLM_C_HEADER_BYTES), struct.unpack_from("<I", head, 8)[0]
    else:
        return None
    if size != layout.header_bytes + tokens * layout.type.itemsize:
        raise Damaged(f"its size is not that of the {tokens:,} tokens that its header counts", "Fetch it again.")
    return layout


class _MegatronIndex:
    """After the header: each sequence's length, each sequence's byte offset, and each document's first sequence."""

    def __init__(self, file: IO[bytes], index: File, token_file: TokenFile) -> None:
        head = _bytes_at(file, 0, _MEGATRON_HEADER.size).ljust(_MEGATRON_HEADER.size)
        refuse_pointer(head)
        magic, version, code, self._sequences, marks = _MEGATRON_HEADER.unpack(head)
        if magic != b"MMIDIDX\0\0" or version != 1 or code not in _MEGATRON_TYPES:
            remedy = f"To read the ids without it, move it away and give {WIDTH_FLAG}."
            raise BadInput(f"{index.path} is not a Megatron index of token ids, in version 1", remedy=remedy)
        self._file, self._size, self.type = file, token_file.size, np.dtype(_MEGATRON_TYPES[code])
        self._offsets_at = _MEGATRON_HEADER.size + 4 * self._sequences
        self._marks_at = self._offsets_at + 8 * self._sequences
        if index.size < self._marks_at + 8 * marks:
            raise Damaged(f"its index, {index.path}, is cut short", "Fetch that again.")
        if (listed := self._listed_bytes()) != token_file.size:
            cause = f"its index lists {listed:,} bytes of tokens, and {token_file.size:,} are there"
            raise Damaged(cause, f"Fetch all of it, or move {index.path} away to read what is there.")
        # Indexes that were merged by older tools have no marks, and then each sequence is a document.
        has_marks = marks > 1 and _longs(file, self._marks_at, marks - 1, marks)[0] == self._sequences
        self._documents = marks - 1 if has_marks else None

    def __len__(self) -> int:
        return self._sequences if self._documents is None else self._documents

    def bounds(self, first: int, stop: int) -> Bounds:
        is_marked = self._documents is not None
        marks = _longs(self._file, self._marks_at, first, stop + 1) if is_marked else np.arange(first, stop + 1)
        if marks[0] < 0 or marks[-1] > self._sequences or (np.diff(marks) < 0).any():
            raise Damaged("its index lists documents out of order")
        offsets = _longs(self._file, self._offsets_at, marks[0], min(marks[-1] + 1, self._sequences))
        return Bounds(np.append(offsets, self._size)[marks - marks[0]] // self.type.itemsize)

    def _listed_bytes(self) -> int:
        if not self._sequences:
            return 0
        length = int.from_bytes(_bytes_at(self._file, self._offsets_at - 4, 4), "little")
        offset = _longs(self._file, self._offsets_at, self._sequences - 1, self._sequences)[0]
        return int(offset) + length * self.type.itemsize


class _Ends:
    """datatrove's index: each document's end."""

    def __init__(self, file: IO[bytes], index: File) -> None:
        self._file, self._documents = file, index.size // 8

    def __len__(self) -> int:
        return self._documents

    def bounds(self, first: int, stop: int) -> Bounds:
        ends = _longs(self._file, 0, max(first - 1, 0), stop)
        return Bounds(ends if first else np.append(0, ends))


@dataclass
class _Rows:
    """An array with a document in each row."""

    rows: int
    length: int

    def __len__(self) -> int:
        return self.rows

    def bounds(self, first: int, stop: int) -> Bounds:
        return Bounds(np.arange(first, stop + 1) * self.length)


@dataclass
class _OlmoTable:
    offsets: NDArray[np.int64]
    ids: pa.Array

    def __len__(self) -> int:
        return len(self.ids)

    def bounds(self, first: int, stop: int) -> Bounds:
        return Bounds(self.offsets[first : stop + 1], self.ids[first:stop])


_latest_table: dict[File, _OlmoTable] = {}
"""A compressed table can only be read whole, and a task reads many splits of one file in a row."""


def _olmo_table(open: Open, index: File) -> _OlmoTable:
    """Rows of start, end, id, source path and line, with no header."""
    from pyarrow import csv

    if index not in _latest_table:
        file = open(index)
        text = b"".join(streams.decompressed(file, streams.compression_of(_bytes_at(file, 0, 16))))
        try:
            table = csv.read_csv(
                io.BytesIO(text),
                csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
                csv.ParseOptions(newlines_in_values=True),
                csv.ConvertOptions(column_types={"f1": pa.int64(), "f2": pa.string()}, include_columns=["f1", "f2"]),
            )
        except pa.ArrowException as error:
            raise Damaged(f"{index.path} is not rows of start, end and id ({first_line(error)})") from None
        _latest_table.clear()
        _latest_table[index] = _OlmoTable(np.append(0, table["f1"].fill_null(-1)), table["f2"].combine_chunks())
    return _latest_table[index]


def _longs(file: IO[bytes], at: int, first: int, stop: int) -> NDArray[np.int64]:
    """Some of the 64-bit numbers that start at a byte."""
    return np.frombuffer(_bytes_at(file, at + 8 * int(first), 8 * int(stop - first)), "<i8")


def _bytes_at(file: IO[bytes], start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)
