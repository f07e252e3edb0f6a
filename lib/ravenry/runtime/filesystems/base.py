"""What ravenry's file systems share."""

from contextlib import AbstractContextManager
from typing import IO, Any

from fsspec import AbstractFileSystem
from fsspec.spec import AbstractBufferedFile

from ravenry.runtime.errors import InputError, first_line

Info = dict[str, Any]
_GLANCE_BYTES = 1 << 20
_KEPT_REQUESTS = 4


def file_info(path: str, size: int, modified: int) -> Info:
    """`modified` is in nanoseconds."""
    return {"name": path, "type": "file", "size": size, "modified": modified}


def folder_info(path: str) -> Info:
    return {"name": path.rstrip("/"), "type": "directory", "size": 0, "modified": 0}


def unreachable(location: str, error: Exception, remedy: str = "") -> InputError:
    return InputError(f"Cannot reach {location}: {first_line(error)}. {remedy}".strip())


class FileSystem(AbstractFileSystem):
    """Paths are absolute paths or whole URIs, and are never taken as globs. Listings always come with details.

    A back end has `info`, `ls` and `cat_file`. A remote one also has `find`, which lists every file below a folder
    in as few requests as the store allows. One that can hold results has `pipe_file`, `makedirs`, `mv` and `rm`.
    `pipe_file` makes the file's folders, and a reader sees all of its old content or all of the new, except on HDFS.
    A remote store that cannot be reached raises an `InputError`, which no reader takes for a damaged file.
    """

    cachable = False
    read_ahead = 4 << 20
    """The bytes of a request, where a file is read in order."""
    split_bytes = 32 << 20
    """Those of a split of a remote file. Finding each of its ends takes a request."""

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def exists(self, path: str, **_: Any) -> bool:
        """Unlike fsspec's own, this does not take a store that cannot be reached for a missing file."""
        try:
            self.info(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def names(self, path: str) -> list[str]:
        """The sorted names in a folder, if there is one. An S3-compatible store may not find one that it lists."""
        try:
            return sorted(entry["name"].rpartition("/")[2] for entry in self.ls(path))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def mv(self, path1: str, path2: str, **_: Any) -> None:
        """Some stores go on listing a folder whose files have gone. Such a target is filled, entry by entry."""
        if not self.exists(path2):
            self._move(path1, path2)
            return
        if not self._holds_files(path2):
            for name in self.names(path1):
                if self.exists(f"{path1}/{name}"):
                    self.mv(f"{path1}/{name}", f"{path2}/{name}")
        if self._holds_files(path1):
            raise InputError(f"Cannot move {path1} to {path2}, which exists. Move that away.")
        self.rm(path1)

    def _move(self, source: str, target: str) -> None:
        """Move a file or a folder to a path that does not exist."""
        raise NotImplementedError

    def _holds_files(self, path: str) -> bool:
        try:
            return bool(self.find(path))
        except FileNotFoundError:
            return False

    def created(self, path: str) -> AbstractContextManager[IO[bytes]]:
        """A new file of any size, with its folders. Only the stores that tasks can write have this."""
        raise NotImplementedError

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        return _RangeFile(self, path, mode, cache_type="none")


class _RangeFile(AbstractBufferedFile):
    """A request for a new place is small, since a glance may be all. One that goes on from an earlier one is large."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.wanted_until = 0
        """Reading ahead stops a little after this byte, unless reading itself has passed it."""
        self._fetched: list[tuple[int, bytes]] = []
        """The start and the bytes of the latest few requests. The columns of a Parquet file are read in turns."""

    def _fetch_range(self, start: int, end: int) -> bytes:
        pieces, end = [], min(end, self.size)
        while start < end:
            first, data = self._fetched_at(start, end)
            pieces.append(data[start - first : end - first])
            start = first + len(data)
        return b"".join(pieces)

    def _fetched_at(self, start: int, end: int) -> tuple[int, bytes]:
        for first, data in self._fetched:
            if first <= start < first + len(data):
                return first, data
        others = [(first, data) for first, data in self._fetched if first + len(data) != start]
        stop = start + (self.fs.read_ahead if len(others) < len(self._fetched) else _GLANCE_BYTES)
        if start < self.wanted_until:
            stop = min(stop, self.wanted_until + _GLANCE_BYTES)
        self._fetched = others[1 - _KEPT_REQUESTS :]
        self._fetched.append((start, self._request(start, min(max(stop, end), self.size))))
        return self._fetched[-1]

    def _request(self, start: int, stop: int) -> bytes:
        """A store that fails to deliver is not an OSError, which readers would take for a damaged file, and skip."""
        try:
            data = self.fs.cat_file(self.path, start, stop)
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {first_line(error)}. Run the job again.") from None
        if not data:
            raise InputError(f"Cannot read {self.path}: it ends before its {self.size:,} bytes. Run the job again.")
        return data


def expect_until(file: IO[bytes], stop: int) -> None:
    """Tell a remote file where its split ends, so that it does not fetch the next one too."""
    if isinstance(file, _RangeFile):
        file.wanted_until = stop
