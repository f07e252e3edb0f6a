"""The files of a result folder, local or remote."""

from __future__ import annotations

import os
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system, reaching
from ravenry.runtime.paths import local_path
from ravenry.runtime.session import Session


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
    """The same operations on remote storage."""

    def __init__(self, session: Session, location: str) -> None:
        self._session, self._location = session, location
        self._files = file_system(session, location)

    def exists(self, path: str) -> bool:
        with self._explained():
            return self._files.exists(path)

    def names(self, path: str) -> list[str]:
        """An S3-compatible store may list an emptied folder in its parent, and yet not find it."""
        with self._explained(), suppress(FileNotFoundError):
            return sorted(entry["name"].rpartition("/")[2] for entry in self._files.ls(path))
        return []

    def read(self, path: str) -> bytes:
        with self._explained():
            return self._files.cat_file(path)

    def write(self, path: str, data: bytes) -> None:
        with self._explained():
            self._files.pipe_file(path, data)

    def replace(self, path: str, data: bytes) -> None:
        """Atomic on object stores, where an upload appears whole; on HDFS the file is briefly empty."""
        self.write(path, data)

    def make_folder(self, path: str) -> None:
        with self._explained():
            self._files.makedirs(path)

    def rename(self, source: str, target: str) -> None:
        """Some stores go on listing a folder whose files have gone. Such a target is filled, entry by entry."""
        if not self.exists(target):
            with self._explained():
                self._files.mv(source, target)
            return
        if not self._holds_files(target):
            for name in self.names(source):
                if self.exists(f"{source}/{name}"):
                    self.rename(f"{source}/{name}", f"{target}/{name}")
        if self._holds_files(source):
            raise InputError(f"Cannot move {source} to {target}, which exists. Move that away.")
        self.delete(source)

    def delete(self, path: str) -> None:
        with self._explained():
            self._files.rm(path)

    def _holds_files(self, path: str) -> bool:
        with self._explained(), suppress(FileNotFoundError):
            return bool(self._files.find(path))
        return False

    def _explained(self) -> AbstractContextManager[None]:
        return reaching(self._session, self._location)
