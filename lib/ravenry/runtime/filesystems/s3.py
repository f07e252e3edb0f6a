"""S3 without a JVM: for tasks, and for a Spark Connect client, whose protocol cannot list, move or delete files.

It takes the endpoint, region and keys in Spark's S3A settings, or else the machine's own AWS variables, files or role.
`AWS_ENDPOINT_URL` overrides the endpoint.

With `fs.s3a.encryption.algorithm` set, everything is written through Hadoop, which applies it. A cleaned corpus then
passes through the driver, so none of its files may exceed 1 GB, and a Spark Connect client refuses to write. A bucket's
own default encryption has neither limit.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import IO, Any

from pyarrow import fs

from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.base import FileSystem, Info, file_info, folder_info, unreachable

SCHEMES = ("s3a://", "s3://")
_LARGEST_COPY = 5 << 30
"""S3 copies no larger object in one request."""
_COPIES_AT_ONCE = 16


@dataclass(frozen=True)
class Bucket:
    """How to reach a bucket. Without keys, the machine's own credentials are used."""

    scheme: str
    name: str
    endpoint: str | None
    region: str | None
    protocol: str
    keys: tuple[str | None, ...] = field(repr=False)
    """The access key, the secret key and the session token."""
    encryption: str | None = None
    """The algorithm that Spark's settings ask for. Only Hadoop can write with it."""

    @classmethod
    def of_spark(cls, location: str, hadoop_setting: Callable[[str], str | None]) -> Bucket:
        """The bucket of a location, as Spark's S3A settings describe it."""
        scheme = next(filter(location.startswith, SCHEMES))
        name = location.removeprefix(scheme).partition("/")[0]

        def setting(key: str) -> str | None:
            return hadoop_setting(f"fs.s3a.bucket.{name}.{key}") or hadoop_setting(f"fs.s3a.{key}") or None

        protocol = "http" if setting("connection.ssl.enabled") == "false" else "https"
        keys = tuple(map(setting, ("access.key", "secret.key", "session.token")))
        encryption = setting("encryption.algorithm") or setting("server-side-encryption-algorithm")
        return cls(scheme, name, setting("endpoint"), setting("endpoint.region"), protocol, keys, encryption)

    def for_client(self) -> Bucket:
        """A Spark Connect client has credentials of its own, and may know the store by another address."""
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or self.endpoint
        return replace(self, endpoint=endpoint, keys=(None, None, None))


class S3Files(FileSystem):
    def __init__(self, bucket: Bucket, remedy: str = "") -> None:
        """`remedy` tells the user what to do if the bucket cannot be reached."""
        super().__init__()
        self._bucket, self._remedy = bucket, remedy

    @property
    def _s3(self) -> fs.S3FileSystem:
        return _connected(self._bucket)

    def info(self, path: str, **_: Any) -> Info:
        return self._described(self._entry(path))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Info]:
        with self._reaching(path):
            return [self._described(entry) for entry in self._s3.get_file_info(fs.FileSelector(self._key(path)))]

    def find(self, path: str, **_: Any) -> dict[str, Info]:
        files = (self._described(entry) for entry in self._with_all_below(path) if entry.is_file)
        return {info["name"]: info for info in files}

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        with self._reaching(path), self._s3.open_input_file(self._key(path)) as file:
            file.seek(start or 0)
            return file.read(None if end is None else end - (start or 0))

    def pipe_file(self, path: str, value: bytes, **_: Any) -> None:
        with self._reaching(path), self.created(path) as file:
            file.write(value)

    def created(self, path: str) -> IO[bytes]:
        self._check_writable()
        return self._s3.open_output_stream(self._key(path), compression=None)

    def makedirs(self, path: str, exist_ok: bool = True) -> None:
        self._check_writable()
        with self._reaching(path):
            self._s3.create_dir(self._key(path))

    def mv(self, path1: str, path2: str, **_: Any) -> None:
        self._check_writable()
        super().mv(path1, path2)

    def _move(self, source: str, target: str) -> None:
        """Copy, then delete, as Hadoop does. A copy that fails leaves the source whole and no target."""
        entries = self._with_all_below(source)
        targets = [self._key(target) + entry.path[len(entries[0].path) :] for entry in entries]
        try:
            with ThreadPoolExecutor(_COPIES_AT_ONCE) as pool:
                list(pool.map(self._copy, entries, targets))
        except OSError as error:
            self.rm(target)
            raise unreachable(target, error, self._remedy) from None
        self.rm(source)

    def rm(self, path: str, **_: Any) -> None:
        with self._reaching(path):
            found = self._s3.get_file_info(self._key(path))
            if found.type != fs.FileType.NotFound:
                (self._s3.delete_file if found.is_file else self._s3.delete_dir)(found.path)

    @contextmanager
    def _reaching(self, path: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise unreachable(path, error, self._remedy) from None

    def _check_writable(self) -> None:
        if self._bucket.encryption:
            raise InputError(
                f"Spark's settings encrypt {self._bucket.scheme}{self._bucket.name} with {self._bucket.encryption}, "
                "which only a classic Spark session can apply. Use spark-submit, or write to another place, or make "
                "that encryption the bucket's default and remove fs.s3a.encryption.algorithm."
            )

    def _copy(self, entry: fs.FileInfo, target: str) -> None:
        if not entry.is_file:
            self._s3.create_dir(target)
        elif entry.size <= _LARGEST_COPY:
            self._s3.copy_file(entry.path, target)
        else:
            with (
                self._s3.open_input_stream(entry.path, compression=None) as source,
                self._s3.open_output_stream(target, compression=None) as copy,
            ):
                copy.upload(source, 64 << 20)

    def _entry(self, path: str) -> fs.FileInfo:
        with self._reaching(path):
            entry = self._s3.get_file_info(self._key(path))
        if entry.type == fs.FileType.NotFound:
            raise FileNotFoundError(f"{path} does not exist")
        return entry

    def _with_all_below(self, path: str) -> list[fs.FileInfo]:
        top = self._entry(path)
        if top.is_file:
            return [top]
        with self._reaching(path):
            return [top, *self._s3.get_file_info(fs.FileSelector(top.path, allow_not_found=True, recursive=True))]

    def _described(self, entry: fs.FileInfo) -> Info:
        path = self._bucket.scheme + entry.path
        return file_info(path, entry.size, entry.mtime_ns) if entry.is_file else folder_info(path)

    def _key(self, path: str) -> str:
        return re.sub("/+", "/", path.removeprefix(self._bucket.scheme)).rstrip("/")


@cache
def _connected(bucket: Bucket) -> fs.S3FileSystem:
    region = bucket.region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    access_key, secret_key, session_token = bucket.keys if all(bucket.keys[:2]) else (None, None, None)
    return fs.S3FileSystem(
        access_key=access_key,
        secret_key=secret_key,
        session_token=session_token,
        endpoint_override=bucket.endpoint,
        region=region or ("us-east-1" if bucket.endpoint else fs.resolve_s3_region(bucket.name)),
        scheme=bucket.protocol,
    )
