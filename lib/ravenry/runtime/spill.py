"""Arrays, tables and lists that may be far larger than the driver's memory. Large ones live in temporary files.

What a command holds in the driver's memory all the same:

- `novelty`: the texts, while it reads them.
- `generate`, `perplexity` and `facts answer`: the prompts, texts or questions.
- `facts grade`: about 60 bytes for each answer.
- `books match`: the books, the outputs and the matches.
- `grammar score` and `bias`: the pairs or texts, with their scores or labels.
- `trace`, `contamination` and a joint audit's evidence: the texts or items, and what is listed for each.
"""

from __future__ import annotations

import ctypes
import mmap
import operator
import os
import pickle
import platform
import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import IO, Any, TypeVar, overload

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

T = TypeVar("T")
LEAST_SPILLED_BYTES = 8 << 20
ITEMS_PER_CHUNK = 4096
PIECE_ROWS = 50_000
"""How many items the driver works on at once."""
_maps: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()


def spilled_zeros(size: int, dtype: DTypeLike) -> NDArray:
    """An ordinary array. Only what has been used of it since the last `release` takes memory."""
    length = size * np.dtype(dtype).itemsize
    if length < LEAST_SPILLED_BYTES:
        return np.zeros(size, dtype)
    with tempfile.TemporaryFile() as file:
        file.truncate(length)
        if hasattr(os, "posix_fallocate"):  # or else a full disk would end the process without a word
            os.posix_fallocate(file.fileno(), 0, length)
        _maps.add(mapped := mmap.mmap(file.fileno(), length))
    return np.frombuffer(mapped, dtype)


def spilled_table(rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    """An ordinary table, which takes memory as a spilled array does. Read a large one `in_pieces`."""
    remaining = iter(rows)
    if len(some := list(islice(remaining, ITEMS_PER_CHUNK))) < ITEMS_PER_CHUNK:
        return pa.Table.from_pylist(some, schema)
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, schema) as writer:
            while some:
                writer.write_table(pa.Table.from_pylist(some, schema))
                some = list(islice(remaining, ITEMS_PER_CHUNK))
        file.flush()
        _maps.add(mapped := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()


def in_pieces(table: pa.Table) -> Iterator[pa.Table]:
    """At least one piece. The memory of each is handed back when the next is asked for."""
    for start in range(0, max(len(table), 1), PIECE_ROWS):
        yield table.slice(start, PIECE_ROWS)
        release()


def release() -> None:
    """Hand the pages of all spilled arrays and tables back to the system. Their content stays."""
    for mapped in list(_maps) if hasattr(mmap, "MADV_DONTNEED") else ():
        mapped.madvise(mmap.MADV_DONTNEED)


def trim() -> None:
    """Also hand back the freed memory that allocators keep. Call it between steps that each need much."""
    release()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Spool(Sequence[T]):
    """A list that only grows. It is kept in chunks, of which the last, and the one last read, are in memory."""

    def __init__(self, items: Iterable[T] = (), per_chunk: int | None = None) -> None:
        self._per_chunk = per_chunk or ITEMS_PER_CHUNK
        self._file: IO[bytes] | None = None
        self._offsets, self._firsts = [0], [0]
        self._last: list[T] = []
        self._read: tuple[int, list[T]] = (-1, [])
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        remaining = iter(items)
        while some := list(islice(remaining, self._per_chunk - len(self._last))):
            self._last += some
            if len(self._last) == self._per_chunk:
                self._store_last()

    def __len__(self) -> int:
        return self._firsts[-1] + len(self._last)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Spool) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __iter__(self) -> Iterator[T]:
        for number in range(len(self._firsts)):
            yield from self._chunk(number)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        wanted = range(len(self))[index]
        if isinstance(wanted, range):
            return [self[at] for at in wanted]
        number = bisect_right(self._firsts, wanted) - 1
        return self._chunk(number)[wanted - self._firsts[number]]

    def _store_last(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._file.seek(self._offsets[-1])
        pickle.dump(self._last, self._file, protocol=5)
        self._offsets.append(self._file.tell())
        self._firsts.append(len(self))
        self._last = []

    def _chunk(self, number: int) -> list[T]:
        if self._file is None or number == len(self._firsts) - 1:
            return self._last
        if self._read[0] != number:
            self._file.seek(self._offsets[number])
            self._read = number, pickle.load(self._file)
        return self._read[1]
