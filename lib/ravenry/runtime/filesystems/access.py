"""Which file system reaches a location, from the driver and from a task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems import hub
from ravenry.runtime.filesystems.base import FileSystem, unreachable
from ravenry.runtime.filesystems.local import LocalFiles
from ravenry.runtime.paths import is_remote, store_of
from ravenry.runtime.session import Session, is_connect, spark_setting

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ravenry.runtime.filesystems.s3 import Bucket

_CLIENT_REMEDY = (
    "Under Spark Connect the client reaches S3 itself, so it needs credentials of its own, such as AWS_ACCESS_KEY_ID "
    "and AWS_SECRET_ACCESS_KEY."
)


def is_on_hub(location: str) -> bool:
    return location.startswith(hub.SCHEME)


def file_system(session: Session, location: str) -> FileSystem:
    """The driver's way to a location. Local files and the hub need no Spark."""
    if not is_remote(location):
        return LocalFiles()
    if is_on_hub(location):
        return hub.HubFiles.of_this_user()
    from ravenry.runtime.filesystems import hadoop, s3

    spark = session.get()
    if not is_connect(spark):
        return hadoop.HadoopFiles(spark, location)
    if not location.startswith(s3.SCHEMES):
        raise InputError(
            f"Spark Connect cannot manage files at {location}. Use s3a://, a table, or a folder that is mounted on "
            "the client and the executors, such as a Databricks volume."
        )
    return s3.S3Files(_bucket(spark, location).for_client(), _CLIENT_REMEDY)


def file_systems(session: Session, paths: Iterable[str]) -> dict[str, FileSystem]:
    """The driver's way to each of these paths' stores, by `store_of`."""
    return {store: file_system(session, store) for store in set(map(store_of, paths))}


def file_system_for_tasks(session: Session, path: str, size: int) -> FileSystem | None:
    """A file system with which a task can open this file itself. None if only Spark's own readers can reach it.

    Spark may have its S3 credentials from a provider that only the JVM has, so one task tries the file first.
    """
    if not is_remote(path) or is_on_hub(path):
        return file_system(session, path)
    from ravenry.runtime.filesystems import s3

    if not path.startswith(s3.SCHEMES):
        return None
    spark = session.get()
    files = s3.S3Files(_bucket(spark, path))
    (trial,) = spark.range(1, numPartitions=1).mapInArrow(partial(_try, files, path, size), "opens boolean").collect()
    return files if trial["opens"] else None


def tasks_may_write(session: Session, location: str) -> bool:
    """Whether tasks may write at a location without Hadoop. On S3 they cannot apply Spark's encryption settings."""
    if not is_remote(location):
        return True
    from ravenry.runtime.filesystems import s3

    return location.startswith(s3.SCHEMES) and not _bucket(session.get(), location).encryption


@contextmanager
def reading(location: str) -> Iterator[None]:
    """Turn an input that is missing or may not be read into a message."""
    try:
        yield
    except OSError as error:
        if is_remote(location):
            raise unreachable(location, error, hub.REMEDY if is_on_hub(location) else "") from None
        raise InputError(f"Cannot read {error.filename or location}: {error.strerror}.") from None


def _bucket(spark: SparkSession, location: str) -> Bucket:
    from ravenry.runtime.filesystems import hadoop, s3

    if not is_connect(spark):
        return s3.Bucket.of_spark(location, hadoop.hadoop_settings(spark).get)
    return s3.Bucket.of_spark(
        location, lambda key: spark_setting(spark, key) or spark_setting(spark, f"spark.hadoop.{key}")
    )


def _try(files: FileSystem, path: str, size: int, batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    try:
        opens = files.info(path)["size"] == size and len(files.cat_file(path, 0, 1)) == min(size, 1)
    except (OSError, InputError, pa.ArrowException):
        opens = False
    return (pa.record_batch({"opens": [opens]}) for _ in batches)
