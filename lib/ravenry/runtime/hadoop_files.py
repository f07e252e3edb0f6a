"""Files on any of Hadoop's file systems, through the driver's JVM and with Spark's own credentials."""

from collections.abc import Iterator
from typing import Any


class HadoopFiles:
    def __init__(self, spark: Any, location: str) -> None:
        self._path = spark._jvm.org.apache.hadoop.fs.Path
        self._fs = self._path(location).getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())

    def exists(self, path: str) -> bool:
        return self._fs.exists(self._path(path))

    def names(self, path: str) -> list[str]:
        return [status.getPath().getName() for status in self._entries(self._path(path))]

    def read(self, path: str, limit: int | None) -> bytes:
        stream = self._fs.open(self._path(path))
        try:
            return bytes(stream.readAllBytes() if limit is None else stream.readNBytes(limit))
        finally:
            stream.close()

    def write(self, path: str, data: bytes) -> None:
        stream = self._fs.create(self._path(path), True)
        stream.write(data)
        stream.close()

    def make_folder(self, path: str) -> None:
        self._fs.mkdirs(self._path(path))

    def rename(self, source: str, target: str) -> bool:
        return self._fs.rename(self._path(source), self._path(target))

    def delete(self, path: str) -> None:
        self._fs.delete(self._path(path), True)

    def walk(self, pattern: str) -> Iterator[tuple[str, int, int]]:
        path = self._path(pattern)
        pending = [self._fs.getFileStatus(path)] if self._fs.exists(path) else list(self._fs.globStatus(path) or ())
        while pending:
            status = pending.pop()
            if status.isDirectory():
                pending.extend(self._entries(status.getPath()))
            else:
                yield status.getPath().toString(), status.getLen(), status.getModificationTime() * 1_000_000

    def _entries(self, folder: Any) -> list[Any]:
        """An S3-compatible store may list an emptied folder in its parent, and yet not find it."""
        from py4j.protocol import Py4JJavaError

        try:
            return list(self._fs.listStatus(folder))
        except Py4JJavaError:
            if self._fs.exists(folder):
                raise
            return []
