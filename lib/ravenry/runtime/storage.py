"""Local and remote paths. Remote ones go through Hadoop's file systems or, under Spark Connect, an S3 client."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.hadoop_files import HadoopFiles
from ravenry.runtime.session import is_connect

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ravenry.runtime.s3_files import S3Files

_CLIENT_REMEDY = (
    " Under Spark Connect the client reaches S3 itself, so it needs credentials of its own, such as AWS_ACCESS_KEY_ID "
    "and AWS_SECRET_ACCESS_KEY."
)
_JAR_REMEDY = " Add org.apache.hadoop:hadoop-aws, at the version of Spark's Hadoop, to spark.jars.packages."


def is_remote(location: str) -> bool:
    """Whether this is a URI, such as s3a://bucket/key or dbfs:/folder, that only Spark can open."""
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", location)) and not location.startswith("file:")


def local_path(location: str) -> str:
    """The absolute path of a local location, which may be a `file:` URI or start with `~`."""
    if location.startswith("file:/"):
        location = unquote(urlsplit(location).path)
    return os.path.abspath(os.path.expanduser(location))


def folder_path(location: str) -> str:
    """The location with no slash at its end, and absolute if it is local."""
    return location.rstrip("/") if is_remote(location) else local_path(location)


def spark_path(location: str) -> str:
    """The location as Spark's writers take it: a local path stays local whatever the default file system is."""
    return location if is_remote(location) else f"file://{local_path(location)}"


def literal_path(location: str) -> str:
    """The location as Spark's file readers take it, with nothing in it read as a glob."""
    return re.sub(r"([\[\]{}*?\\])", r"\\\1", spark_path(location))


def common_folder(paths: Iterable[str]) -> str:
    """The deepest folder that holds all the paths or URIs, with no slash at its end."""
    levels = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


class LocalStore:
    """The few operations that ravenry needs on the files of a folder."""

    def exists(self, path: str) -> bool:
        return os.path.exists(local_path(path))

    def names(self, path: str) -> list[str]:
        return sorted(os.listdir(local_path(path))) if os.path.isdir(local_path(path)) else []

    def read(self, path: str) -> bytes:
        return Path(local_path(path)).read_bytes()

    def replace(self, path: str, data: bytes) -> None:
        """Write a file so that a reader sees either all of the old content or all of the new."""
        target = Path(local_path(path))
        self.make_folder(str(target.parent))
        with open(draft := target.with_name(f".ravenry-{target.name}"), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)

    def make_folder(self, path: str) -> None:
        os.makedirs(local_path(path), exist_ok=True)

    def rename(self, source: str, target: str) -> None:
        os.rename(local_path(source), local_path(target))

    def delete(self, path: str) -> None:
        if os.path.isdir(path := local_path(path)):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)


class RemoteStore:
    """The same operations, and more, on remote storage."""

    def __init__(self, spark: SparkSession, location: str) -> None:
        self._location, self._from_client = location, is_connect(spark)
        with self._explained():
            self._files = _client_files(spark, location) if self._from_client else HadoopFiles(spark, location)

    def exists(self, path: str) -> bool:
        with self._explained():
            return self._files.exists(path)

    def names(self, path: str) -> list[str]:
        with self._explained():
            return sorted(self._files.names(path))

    def read(self, path: str, limit: int | None = None) -> bytes:
        with self._explained():
            return self._files.read(path, limit)

    def write(self, path: str, data: bytes) -> None:
        with self._explained():
            self._files.write(path, data)

    def replace(self, path: str, data: bytes) -> None:
        """Atomic on object stores, where an upload appears whole; on HDFS the file is briefly empty."""
        self.write(path, data)

    def make_folder(self, path: str) -> None:
        with self._explained():
            self._files.make_folder(path)

    def rename(self, source: str, target: str) -> None:
        """Some stores go on listing a folder whose files have gone. Such a target is filled, entry by entry."""
        if not self.exists(target):
            with self._explained():
                if not self._files.rename(source, target):
                    raise InputError(f"Cannot move {source} to {target}. Check the folder's permissions.")
            return
        if not any(self.walk(target)):
            for name in self.names(source):
                if self.exists(f"{source}/{name}"):
                    self.rename(f"{source}/{name}", f"{target}/{name}")
        if any(self.walk(source)):
            raise InputError(f"Cannot move {source} to {target}, which exists. Move that away.")
        self.delete(source)

    def delete(self, path: str) -> None:
        with self._explained():
            self._files.delete(path)

    def walk(self, pattern: str) -> Iterator[tuple[str, int, int]]:
        """The path, size and modification time in nanoseconds of each file at or under a path or glob."""
        with self._explained():
            yield from self._files.walk(pattern)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from py4j.protocol import Py4JError
        from pyarrow import ArrowException
        from pyspark.errors import PySparkException

        try:
            yield
        except (Py4JError, PySparkException, OSError, ArrowException) as error:
            cause = first_line(error)
            remedy = _CLIENT_REMEDY if self._from_client else _JAR_REMEDY if "S3AFileSystem not found" in cause else ""
            raise InputError(f"Cannot reach {self._location}: {cause}.{remedy}") from None


def _client_files(spark: SparkSession, location: str) -> S3Files:
    from ravenry.runtime.s3_files import SCHEMES, S3Files

    if not location.startswith(SCHEMES):
        raise InputError(
            f"Spark Connect cannot manage files at {location}. Use s3a://, a table, or a folder that is mounted on "
            "the client and the executors, such as a Databricks volume."
        )
    return S3Files(spark, location)
