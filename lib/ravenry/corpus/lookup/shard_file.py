"""A shard as a file: an Arrow file with a single row, whose columns are its arrays, and a file of checksums beside it.

The manifest holds a digest of the checksums, so no byte of either file can change unnoticed.

The arrays are the shard's own sorted dictionary, the token ids in one to four bytes, their suffix array, the bounds,
ids and metadata of its documents, and their text in zstd chunks of 32 kB. Every 16 kB have a 64-bit checksum. A shard
that is missing, cut off, damaged or of a newer format is refused by name.
"""

from __future__ import annotations

import hashlib
import mmap
import os
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from ravenry.corpus.index.manifest import ShardFile
from ravenry.corpus.lookup.checksums import Blocks, DamagedBlock, check_ranges, checksums_of
from ravenry.runtime.errors import InputError, check_format, first_line

FORMAT = 2
"""A lookup shard: `format` in its metadata, and under `lookup` in the manifest. Version 1 has no checksums."""
FORMAT_WITHOUT_CHECKSUMS = 1
CHECKSUMS_SUFFIX = ".checksums"
_DESCRIPTION_BYTES = 16 << 10
"""Arrow describes the columns within so many bytes of each end of the file."""
R = TypeVar("R")


def write_shard(path: str, columns: Mapping[str, pa.Array], tokens: int) -> ShardFile:
    """Each file is hidden until it is whole."""
    row = {name: pa.LargeListArray.from_arrays([0, len(own)], own) for name, own in columns.items()}
    batch = pa.record_batch(row, metadata={"format": str(FORMAT)})
    folder, name = os.path.split(path)
    hidden = f"{folder}/.{uuid.uuid4().hex}"
    with pa.ipc.new_file(hidden, batch.schema) as writer:
        writer.write_batch(batch)
    checksums = checksums_of(np.frombuffer(_mapped(hidden), np.uint8)).tobytes()
    Path(hidden + CHECKSUMS_SUFFIX).write_bytes(checksums)
    for suffix in (CHECKSUMS_SUFFIX, ""):
        with open(hidden + suffix, "rb") as file:
            os.fsync(file.fileno())
        os.replace(hidden + suffix, path + suffix)
    return ShardFile(name=name, size=os.path.getsize(path), tokens=tokens, digest=_digest(checksums))


class MappedShard:
    """Nothing may be read from its `columns` before `check` or a kernel has checked it."""

    def __init__(self, folder: str, file: ShardFile, format: int) -> None:
        self.path = f"{folder}/{file.name}"
        if not os.path.isfile(self.path):
            raise self.unusable("is missing")
        try:
            self._mapped = _mapped(self.path)
            reader = pa.ipc.open_file(pa.py_buffer(self._mapped))
            stored_format = reader.schema.metadata[b"format"].decode()
            if stored_format != str(format):
                check_format(f"The index's shard {self.path}", stored_format, FORMAT)
            if len(self._mapped) != file.size:
                raise self.unusable(f"should have {file.size:,} bytes, but has {len(self._mapped):,}")
            data = np.frombuffer(self._mapped, np.uint8)
            self.blocks = Blocks.of(data, None if format == FORMAT_WITHOUT_CHECKSUMS else self._checksums(file))
            self.check(data[:_DESCRIPTION_BYTES])
            self.check(data[-_DESCRIPTION_BYTES:])
            batch = reader.get_batch(0)
        except InputError:
            raise
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
            raise self.unusable(f"is cut off or damaged ({first_line(error)})") from None
        self.columns = {name: batch[name].values for name in batch.schema.names}

    def run(self, kernel: Callable[..., R], *arguments: Any) -> R:
        """Call a kernel that takes the `Blocks` first, and checks what it reads."""
        try:
            return kernel(self.blocks, *arguments)
        except DamagedBlock:
            raise self.unusable("is damaged: a part of it does not have its checksum") from None

    def check(self, array: NDArray, starts: ArrayLike = 0, stops: ArrayLike | None = None) -> None:
        """Check these ranges of an array that lies in the file; by default, all of it."""
        bounds = starts, len(array) if stops is None else stops
        self.run(
            check_ranges, array.view(np.uint8), *(np.array(own, np.int64, ndmin=1) * array.itemsize for own in bounds)
        )

    def checked_strings(self, name: str) -> pa.Array:
        for buffer in filter(None, self.columns[name].buffers()):
            self.check(np.frombuffer(memoryview(buffer).toreadonly(), np.uint8))
        return self.columns[name]

    def unmap_pages(self) -> None:
        """Take what has been read out of this process's memory, where the system can. It still caches the pages."""
        with suppress(AttributeError, OSError):
            self._mapped.madvise(mmap.MADV_DONTNEED)

    def unusable(self, cause: str) -> InputError:
        return InputError(f"The index's shard {self.path} {cause}. Restore it, or build the index again.")

    def _checksums(self, file: ShardFile) -> bytes:
        path = Path(self.path + CHECKSUMS_SUFFIX)
        if not path.is_file() or _digest(checksums := path.read_bytes()) != file.digest:
            raise self.unusable(f"cannot be checked, because {path} is missing or damaged")
        return checksums


def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _digest(checksums: bytes) -> str:
    return hashlib.sha256(checksums).hexdigest()
