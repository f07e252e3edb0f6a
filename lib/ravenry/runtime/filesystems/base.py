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


class FileSystem(AbstractFileSystem):
    """Paths are absolute paths or whole URIs, and are never taken as globs. Listings always come with details.

    A back end has `info`, `ls` and `cat_file`. A remote one also has `find`, which lists every file below a folder
    in as few requests as the store allows. One that can hold results has `pipe_file`, `makedirs`, `mv` and `rm`.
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
