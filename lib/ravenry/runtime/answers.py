"""A model's answers by key, in a `WorkStore`.

An answer may have cost money, so a task notes each at once in a journal, a JSON Lines file of its own. The driver moves
journals into the store. Format 1 kept every answer in such files, and so is taken in the same way.
"""

import json
import os
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ravenry.runtime.lock import run_lock
from ravenry.runtime.paths import folder_path, is_remote
from ravenry.runtime.results import open_store
from ravenry.runtime.resume import WorkStore
from ravenry.runtime.rows import rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.storage import LocalStore, RemoteStore
from ravenry.runtime.swap import PREFIX

FORMAT = 2
_JOURNAL_SUFFIX = ".v1.jsonl"
_MARKER = "shared"
Folder = str | os.PathLike[str] | None
"""Where a function keeps a model's finished work, so that a second call computes only what is missing."""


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
        files = LocalStore()
        entries = (entry for path in _journals(files, self.folder) for entry in _entries(files.read(path)))
        return {key: value for key, value in entries if key in keys}

    @contextmanager
    def appending(self) -> Iterator[Callable[[str, Any], None]]:
        """A function that stores one result at once. Each writer has its own file, so none waits for another."""
        with open(os.path.join(self.folder, uuid.uuid4().hex + _JOURNAL_SUFFIX), "wb") as file:

            def append(key: str, value: Any) -> None:
                file.write(json.dumps({"key": key, "value": value}).encode() + b"\n")
                file.flush()

            yield append


class AnswerStore:
    """JSON values by key, under `<folder>/.ravenry-answers`."""

    def __init__(self, session: Session, folder: str) -> None:
        self._folder = f"{folder_path(folder)}/{PREFIX}-answers"
        self._files, self._store = open_store(session, self._folder), WorkStore(session, f"{self._folder}/v{FORMAT}")

    def read(self, keys: Collection[str], usable: Callable[[str, Any], bool] = lambda *_: True) -> dict[str, Any]:
        """The stored values of `keys`, less those that are not `usable`."""
        self.take_in_journals()
        stored = ((key, json.loads(value)) for rows in self._store.find("key", keys) for key, value in rows_of(rows))
        return {key: value for key, value in stored if usable(key, value)}

    def add(self, values: Mapping[str, Any]) -> None:
        """Store results from the driver."""
        if values:
            self._store.add(pa.table({"key": list(values), "value": list(map(json.dumps, values.values()))}))

    def take_in_journals(self) -> None:
        """Move them into the store. No task may be running."""
        paths = _journals(self._files, self._folder)
        self.add(dict(entry for path in paths for entry in _entries(self._files.read(path))))
        for path in paths:
            self._files.delete(path)

    def clear(self) -> None:
        self._files.delete(self._folder)

    def journal(self) -> Journal | None:
        """What tasks need to store results themselves. None for a remote folder, which only the driver can write."""
        if is_remote(self._folder):
            return None
        os.makedirs(self._folder, exist_ok=True)
        journal = Journal(self._folder, uuid.uuid4().hex)
        Path(self._folder, _MARKER).write_text(journal.token)
        return journal


@contextmanager
def locked_store(session: Session, folder: Folder) -> Iterator[AnswerStore | None]:
    """The store in `folder`, which no other run may use until the block ends. None if there is no folder."""
    if folder is None:
        yield None
        return
    with run_lock(session, os.fspath(folder)):
        yield AnswerStore(session, os.fspath(folder))


def _journals(files: LocalStore | RemoteStore, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in files.names(folder) if name.endswith(_JOURNAL_SUFFIX)]


def _entries(journal: bytes) -> Iterator[tuple[str, Any]]:
    """A line that a killed task left unfinished is passed over."""
    for line in journal.splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            yield entry["key"], entry["value"]
