"""Files on S3, reached by a Spark Connect client itself: the protocol cannot list, move or delete them.

The store's address is the one that the server uses. The credentials are the client's own.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from pyarrow import fs

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SCHEMES = ("s3a://", "s3://")
_LARGEST_COPY = 5 << 30
"""S3 copies no larger object in one request."""
_COPIES_AT_ONCE = 16


class S3Files:
    def __init__(self, spark: SparkSession, location: str) -> None:
        self._scheme = next(filter(location.startswith, SCHEMES))
        bucket = self._key(location).partition("/")[0]

        def setting(name: str) -> str | None:
            keys = (f"{at}fs.s3a.{scope}{name}" for scope in (f"bucket.{bucket}.", "") for at in ("", "spark.hadoop."))
            return next(filter(None, (spark.conf.get(key, None) for key in keys)), None)

        self._fs = _connected(
            bucket,
            os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or setting("endpoint"),
            setting("endpoint.region") or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
            "http" if setting("connection.ssl.enabled") == "false" else "https",
        )

    def exists(self, path: str) -> bool:
        return self._info(path).type != fs.FileType.NotFound

    def names(self, path: str) -> list[str]:
        return [entry.base_name for entry in self._entries(self._info(path))]

    def read(self, path: str, limit: int | None) -> bytes:
        with self._fs.open_input_file(self._key(path)) as file:
            return file.read(limit)

    def write(self, path: str, data: bytes) -> None:
        with self._fs.open_output_stream(self._key(path), compression=None) as file:
            file.write(data)

    def make_folder(self, path: str) -> None:
        self._fs.create_dir(self._key(path))

    def rename(self, source: str, target: str) -> bool:
        """Copy, then delete, as Hadoop does. A copy that fails leaves the source whole and no target."""
        top = self._info(source)
        if top.type == fs.FileType.NotFound:
            return False
        entries = [top, *self._entries(top, recursive=True)]
        targets = [self._key(target) + entry.path[len(top.path) :] for entry in entries]
        try:
            with ThreadPoolExecutor(_COPIES_AT_ONCE) as pool:
                list(pool.map(self._copy, entries, targets))
        except OSError:
            self.delete(target)
            raise
        self.delete(source)
        return True

    def delete(self, path: str) -> None:
        found = self._info(path)
        if found.type != fs.FileType.NotFound:
            (self._fs.delete_file if found.is_file else self._fs.delete_dir)(found.path)

    def walk(self, pattern: str) -> Iterator[tuple[str, int, int]]:
        named = self._info(pattern)
        globs = [] if named.type != fs.FileType.NotFound else _without_braces(self._key(pattern))
        for top in [named, *(match for glob in globs for match in self._matches(glob))]:
            for entry in (top, *self._entries(top, recursive=True)):
                if entry.is_file:
                    yield self._scheme + entry.path, entry.size, entry.mtime_ns

    def _matches(self, glob: str) -> list[fs.FileInfo]:
        if not re.search(r"[*?[]", glob.partition("/")[2]):
            return [self._info(glob)]
        parent, _, name = glob.rpartition("/")
        entries = (entry for folder in self._matches(parent) for entry in self._entries(folder))
        return [entry for entry in entries if fnmatchcase(entry.base_name, name.replace("[^", "[!"))]

    def _copy(self, entry: fs.FileInfo, target: str) -> None:
        if not entry.is_file:
            self._fs.create_dir(target)
        elif entry.size <= _LARGEST_COPY:
            self._fs.copy_file(entry.path, target)
        else:
            with (
                self._fs.open_input_stream(entry.path, compression=None) as source,
                self._fs.open_output_stream(target, compression=None) as copy,
            ):
                copy.upload(source, 64 << 20)

    def _entries(self, folder: fs.FileInfo, recursive: bool = False) -> list[fs.FileInfo]:
        if folder.type != fs.FileType.Directory:
            return []
        return self._fs.get_file_info(fs.FileSelector(folder.path, allow_not_found=True, recursive=recursive))

    def _info(self, path: str) -> fs.FileInfo:
        return self._fs.get_file_info(self._key(path))

    def _key(self, path: str) -> str:
        return re.sub("/+", "/", path.removeprefix(self._scheme)).rstrip("/")


@cache
def _connected(bucket: str, endpoint: str | None, region: str | None, scheme: str) -> fs.S3FileSystem:
    region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
    return fs.S3FileSystem(endpoint_override=endpoint, region=region, scheme=scheme)


def _without_braces(glob: str) -> list[str]:
    """`a{b,c}` becomes `ab` and `ac`."""
    if (braces := re.search(r"\{([^{}]*)\}", glob)) is None:
        return [glob]
    choices = (glob[: braces.start()] + choice + glob[braces.end() :] for choice in braces[1].split(","))
    return [plain for choice in choices for plain in _without_braces(choice)]
