"""The files of this machine. Links are followed."""

import os
import stat
from typing import IO, Any

from ravenry.runtime.filesystems.base import FileSystem, Info, file_info, folder_info


class LocalFiles(FileSystem):
    def info(self, path: str, **_: Any) -> Info:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return folder_info(path)
        if stat.S_ISREG(status.st_mode):
            return file_info(path, status.st_size, status.st_mtime_ns)
        return _unreadable(path, "it is a pipe or a device, which cannot be read twice. Save its content to a file")

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Info]:
        entries = []
        for name in os.listdir(path):
            try:
                entries.append(self.info(os.path.join(path, name)))
            except OSError as error:  # such as a link that leads nowhere
                entries.append(_unreadable(os.path.join(path, name), error.strerror or "unknown error"))
        return entries

    def created(self, path: str) -> IO[bytes]:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return open(path, "wb")

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        return open(path, mode)


def _unreadable(path: str, cause: str) -> Info:
    return {**file_info(path, 0, 0), "type": "other", "cause": cause}
