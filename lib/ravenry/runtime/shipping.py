"""Sending large read-only objects to executors once, without `sparkContext`."""

from __future__ import annotations

import atexit
import mmap
import os
import pickle
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.local import LocalFiles
from ravenry.runtime.session import Session, is_connect, local_cores

T = TypeVar("T")

SHARED_DIR = "RAVENRY_SHARED_DIR"
"""Names a folder that the driver and all executors see, such as a Databricks volume. It replaces Spark's artifacts."""

_PREFIX = "ravenry-ship-"
_ALIGNMENT = 64
_PRIVATE_BYTES = 256 << 20
_loaded: dict[str, Any] = {}


class Shipped(Generic[T]):
    """A handle to put in a task's closure. On the driver it holds the object, and elsewhere only its file."""

    def __init__(self, value: T | None, file: _File[T] | None) -> None:
        self._value, self._file = value, file

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipped, (None if self._file else self._value, self._file)

    def get(self) -> T:
        return self._file.get() if self._value is None and self._file else cast(T, self._value)


@dataclass(frozen=True)
class _File(Generic[T]):
    path: str
    is_artifact: bool
    extents: tuple[tuple[int, int], ...]

    def get(self) -> T:
        """The object, loaded once per worker. Only the latest one stays in memory."""
        if self.path not in _loaded:
            _loaded.clear()
            _loaded[self.path] = self._load()
        return _loaded[self.path]

    def _load(self) -> T:
        import numpy as np

        path = self.path
        if self.is_artifact:
            from pyspark import SparkFiles

            path = SparkFiles.get(os.path.basename(path))
        if not os.path.exists(path):
            raise InputError(f"An executor cannot see {path}. Set {SHARED_DIR} to a folder that all machines share.")
        # A private copy gets huge pages, which speed up random access. Large objects are mapped and shared instead.
        size = os.path.getsize(path)
        with open(path, "rb") as file:
            if size <= _PRIVATE_BYTES:
                memory = np.empty(size + _ALIGNMENT, np.uint8)
                data = memory[-memory.ctypes.data % _ALIGNMENT :].data
                file.readinto(data)
            else:
                data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        head, *buffers = (data[start:stop] for start, stop in self.extents)
        return pickle.loads(head, buffers=buffers)


@contextmanager
def ship(session: Session, value: T) -> Iterator[Shipped[T]]:
    """Make `value` available to the tasks that run inside the block. Its arrays travel as raw bytes."""
    if not session.uses_spark:
        yield Shipped(value, None)
        return
    spark, shared = session.get(), os.environ.get(SHARED_DIR)
    if shared and not os.path.isdir(shared):
        raise InputError(f"{SHARED_DIR} is {shared}, which is not a folder.")
    is_artifact = not shared and local_cores(spark) is None
    with _served_file() if is_artifact and not is_connect(spark) else _temporary_file(shared) as path:
        buffers: list[pickle.PickleBuffer] = []
        head = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        extents = []
        with open(path, "wb") as file:
            for data in (memoryview(head), *(buffer.raw() for buffer in buffers)):
                file.write(bytes(-file.tell() % _ALIGNMENT))
                start = file.tell()
                extents.append((start, start + file.write(data)))
        if is_artifact:
            spark.addArtifacts(path, file=True)
        yield Shipped(value, _File(path, is_artifact, tuple(extents)))


def ship_until_exit(session: Session, value: T) -> Shipped[T]:
    """The same, for the tasks of a DataFrame that is handed to the caller."""
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(ship(session, value))


@contextmanager
def _temporary_file(shared: str | None) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=shared) as folder:
        if shared:
            os.chmod(folder, 0o755)
        yield os.path.join(folder, f"{uuid.uuid4().hex}.bin")


@contextmanager
def _served_file() -> Iterator[str]:
    """A file that the driver serves. It is emptied afterwards, and lasts as long as Spark does.

    An executor that joins later, such as one that replaces a lost one, fetches every file that was ever added, and
    cannot start if one has gone.
    """
    from pyspark import SparkFiles

    path = os.path.join(tempfile.mkdtemp(prefix=_PREFIX, dir=SparkFiles.getRootDirectory()), f"{uuid.uuid4().hex}.bin")
    try:
        yield path
    finally:
        LocalFiles().pipe_file(path, b"")
