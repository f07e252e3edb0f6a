"""Any of Hadoop's file systems, through the driver's JVM and with Spark's own credentials. Tasks cannot use it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException

from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.filesystems.base import FileSystem, Info, file_info, folder_info, unreachable

_JAR_REMEDY = "Add org.apache.hadoop:hadoop-aws, at the version of Spark's Hadoop, to spark.jars.packages."


def hadoop_settings(spark: Any) -> Any:
    return spark._jsparkSession.sessionState().newHadoopConf()


class HadoopFiles(FileSystem):
    def __init__(self, spark: Any, location: str) -> None:
        super().__init__()
        self._hadoop = spark._jvm.org.apache.hadoop
        self._path = self._hadoop.fs.Path
        with _reaching(location):
            self._fs = self._path(location).getFileSystem(hadoop_settings(spark))

    def info(self, path: str, **_: Any) -> Info:
        with _reaching(path):
            return _described(self._fs.getFileStatus(self._path(path)))

    def exists(self, path: str, **_: Any) -> bool:
        with _reaching(path):
            return self._fs.exists(self._path(path))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Info]:
        with _reaching(path):
            return [_described(status) for status in self._fs.listStatus(self._path(path))]

    def find(self, path: str, **_: Any) -> dict[str, Info]:
        with _reaching(path):
            files = self._hadoop.util.functional.RemoteIterators.toList(self._fs.listFiles(self._path(path), True))
            return {info["name"]: info for info in map(_described, files)}

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        with _reaching(path):
            stream = self._fs.open(self._path(path))
            try:
                if start:
                    stream.seek(start)
                return bytes(stream.readAllBytes() if end is None else stream.readNBytes(end - (start or 0)))
            finally:
                stream.close()

    def pipe_file(self, path: str, value: bytes, **_: Any) -> None:
        with _reaching(path):
            stream = self._fs.create(self._path(path), True)
            stream.write(value)
            stream.close()

    def makedirs(self, path: str, exist_ok: bool = True) -> None:
        with _reaching(path):
            self._fs.mkdirs(self._path(path))

    def _move(self, source: str, target: str) -> None:
        with _reaching(source):
            if not self._fs.rename(self._path(source), self._path(target)):
                raise InputError(f"The store refuses to move {source} to {target}. Check the folder's permissions.")

    def rm(self, path: str, **_: Any) -> None:
        with _reaching(path):
            self._fs.delete(self._path(path), True)


def _described(status: Any) -> Info:
    path = status.getPath().toString()
    if status.isDirectory():
        return folder_info(path)
    return file_info(path, status.getLen(), status.getModificationTime() * 1_000_000)


@contextmanager
def _reaching(path: str) -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        cause = first_line(error)
        if isinstance(error, Py4JJavaError) and "FileNotFoundException" in cause:
            raise FileNotFoundError(cause) from None
        raise unreachable(path, error, _JAR_REMEDY if "S3AFileSystem not found" in cause else "") from None
