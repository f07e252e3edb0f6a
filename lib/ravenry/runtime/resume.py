"""Finished work, stored by key so that a rerun computes only what is missing."""

from __future__ import annotations

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ravenry.runtime.lock import run_lock
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.results import open_store
from ravenry.runtime.session import Session
from ravenry.runtime.storage import LocalStore, RemoteStore
from ravenry.runtime.swap import PREFIX

FORMAT = 1
_SUFFIX = f".v{FORMAT}.jsonl"
_MARKER = "shared"

Folder = str | os.PathLike[str] | None
"""Where a function keeps a model's finished work, so that a second call computes only what is missing."""


def work_key(*parts: Any) -> str:
    """A key for the work that `parts` describe. They must hold everything that its result depends on."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Journal:
    """The way into a store for tasks. It is small enough for a closure."""

    folder: str
    token: str
    """What the driver wrote in the folder. A task that cannot read it has a disk of its own."""

    def reachable(self) -> bool:
        with suppress(OSError):
            return Path(self.folder, _MARKER).read_text() == self.token and os.access(self.folder, os.W_OK)
        return False

    def read(self, keys: Collection[str]) -> dict[str, Any]:
        return _stored(LocalStore(), self.folder, keys)

    @contextmanager
    def appending(self) -> Iterator[Callable[[str, Any], None]]:
        """A function that stores one result at once. Each writer has its own file, so none waits for another."""
        with open(os.path.join(self.folder, _new_name()), "wb") as file:

            def append(key: str, value: Any) -> None:
                file.write(_line(key, value))
                file.flush()

            yield append


class WorkStore:
    """JSON values by key, in JSON Lines files under `<folder>/.ravenry-answers`. No file is ever changed."""

    def __init__(self, session: Session, folder: str) -> None:
        self._session = session
        self._folder = f"{folder.rstrip('/') if is_remote(folder) else local_path(folder)}/{PREFIX}-answers"

    def read(self, keys: Collection[str]) -> dict[str, Any]:
        """The stored values of `keys`. A line that a killed run left unfinished counts as missing."""
        return _stored(open_store(self._session, self._folder), self._folder, keys)

    def add(self, values: Mapping[str, Any]) -> None:
        """Store results from the driver."""
        if not values:
            return
        path, data = f"{self._folder}/{_new_name()}", b"".join(_line(*item) for item in values.items())
        if is_remote(path):
            RemoteStore(self._session, path).write(path, data)
        else:
            os.makedirs(self._folder, exist_ok=True)
            Path(path).write_bytes(data)

    def clear(self) -> None:
        open_store(self._session, self._folder).delete(self._folder)

    def journal(self) -> Journal | None:
        """What tasks need to store results themselves. None for a remote folder, which only the driver can write."""
        if is_remote(self._folder):
            return None
        os.makedirs(self._folder, exist_ok=True)
        journal = Journal(self._folder, uuid.uuid4().hex)
        Path(self._folder, _MARKER).write_text(journal.token)
        return journal


@contextmanager
def locked_store(session: Session, folder: Folder) -> Iterator[WorkStore | None]:
    """The store in `folder`, which no other run may use until the block ends. None if there is no folder."""
    if folder is None:
        yield None
        return
    with run_lock(session, os.fspath(folder)):
        yield WorkStore(session, os.fspath(folder))


def _stored(files: LocalStore | RemoteStore, folder: str, keys: Collection[str]) -> dict[str, Any]:
    found = {}
    for name in files.names(folder):
        for line in files.read(f"{folder}/{name}").splitlines() if name.endswith(_SUFFIX) else ():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                if record["key"] in keys:
                    found[record["key"]] = record["value"]
    return found


def _new_name() -> str:
    return f"{uuid.uuid4().hex}{_SUFFIX}"


def _line(key: str, value: Any) -> bytes:
    return json.dumps({"key": key, "value": value}, separators=(",", ":")).encode() + b"\n"
