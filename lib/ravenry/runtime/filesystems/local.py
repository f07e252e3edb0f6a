"""The files of this machine. Links are followed."""

import os
import shutil
import stat
from typing import IO, Any

from ravenry.runtime.filesystems.base import FileSystem, Info, file_info, folder_info
from ravenry.runtime.paths import local_path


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

    def exists(self, path: str, **_: Any) -> bool:
        return os.path.exists(local_path(path))

    def names(self, path: str) -> list[str]:
        folder = local_path(path)
        return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

    def pipe_file(self, path: str, value: bytes, **_: Any) -> None:
        folder, name = os.path.split(local_path(path))
        draft = f"{folder}/.ravenry-{name}"
        with self.created(draft) as file:
            file.write(value)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, f"{folder}/{name}")

    def makedirs(self, path: str, exist_ok: bool = True) -> None:
        os.makedirs(local_path(path), exist_ok=exist_ok)

    def mv(self, path1: str, path2: str, **_: Any) -> None:
        os.rename(local_path(path1), local_path(path2))

    def rm(self, path: str, **_: Any) -> None:
        path = local_path(path)
        if os.path.isdir(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)

    def created(self, path: str) -> IO[bytes]:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return open(path, "wb")

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        return open(local_path(path), mode)


def _unreadable(path: str, cause: str) -> Info:
    return {**file_info(path, 0, 0), "type": "other", "cause": cause}
