"""What ravenry's file systems share."""

from contextlib import AbstractContextManager
from typing import IO, Any

from fsspec import AbstractFileSystem
from fsspec.spec import AbstractBufferedFile

from ravenry.runtime.errors import InputError, first_line

Info = dict[str, Any]
_READ_AHEAD_BYTES = 1 << 20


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
        return _RangeFile(self, path, mode, block_size=_READ_AHEAD_BYTES)


class _RangeFile(AbstractBufferedFile):
    def _fetch_range(self, start: int, end: int) -> bytes:
        """A store that fails to deliver is not an OSError, which readers would take for a damaged file, and skip."""
        try:
            return self.fs.cat_file(self.path, start, min(end, self.size)) if start < min(end, self.size) else b""
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {first_line(error)}. Run the job again.") from None
