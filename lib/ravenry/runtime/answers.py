"""A model's answers by key, in a `WorkStore`.

An answer may have cost money, so a task notes each at once in a journal, a JSON Lines file of its own. The driver moves
journals into the store. Format 1 kept every answer in such files, and so is taken in the same way.

The model behind an API can change unseen, so its answers are kept by *round*. A round lasts until a run has all its
answers, and the next run begins a new one.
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
import pyarrow.compute as pc

from ravenry.runtime.errors import check_format
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.filesystems.local import LocalFiles
from ravenry.runtime.paths import folder_path, is_remote
from ravenry.runtime.results import read_run
from ravenry.runtime.resume import WorkStore
from ravenry.runtime.rows import rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX

FORMAT = 2
"""Answers to resume from: the folder `v2`. Those of version 1 are moved into it, and any other is computed again."""
_JOURNAL_SUFFIX = ".v1.jsonl"
_MARKER = "shared"
_ROUND_FILE, _ROUND_PREFIX = "round.json", "round-"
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
        files = LocalFiles()
        entries = (entry for path in _journals(files, self.folder) for entry in _entries(files.cat_file(path)))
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
    """JSON values by key, under `<folder>/.ravenry-answers`. Later rounds than the first have folders in that.

    A store that is `resumed` stays in the latest round, whether or not that is finished.
    """

    def __init__(self, session: Session, folder: str, resumed: bool = False, round: int = 0) -> None:
        self._session, self._out, self._resumed, self._round = session, folder, resumed, round
        self._of_api: AnswerStore | None = None
        self._is_unfinished = False
        self._folder = f"{folder_path(folder)}/{PREFIX}-answers" + (f"/{_ROUND_PREFIX}{round}" if round else "")
        self._files, self._store = file_system(session, self._folder), WorkStore(session, f"{self._folder}/v{FORMAT}")

    def read(self, keys: Collection[str], usable: Callable[[str, Any], bool] = lambda *_: True) -> dict[str, Any]:
        """The stored values of `keys`, less those that are not `usable`."""
        self.take_in_journals()
        stored = ((key, json.loads(value)) for rows in self._store.find("key", keys) for key, value in rows_of(rows))
        return {key: value for key, value in stored if usable(key, value)}

    def read_all(self, prefix: str) -> dict[str, Any]:
        """The values whose keys start so, for work that only its tasks can name."""
        self.take_in_journals()
        tables = self._store.where(pc.starts_with(pc.field("key"), prefix))
        return {key: json.loads(value) for rows in tables for key, value in rows_of(rows)}

    def add(self, values: Mapping[str, Any]) -> None:
        """Store results from the driver."""
        if values:
            self._store.add(pa.table({"key": list(values), "value": list(map(json.dumps, values.values()))}))

    def take_in_journals(self) -> None:
        """Move them into the store. No task may be running."""
        paths = _journals(self._files, self._folder)
        self.add(dict(entry for path in paths for entry in _entries(self._files.cat_file(path))))
        for path in paths:
            self._files.rm(path)

    def of_api(self, reuse: bool) -> "AnswerStore":
        """The store of the round that this run belongs to. With `reuse`, that is the latest one."""
        if self._of_api is None:
            round, finished = self._latest_round()
            if finished and not (reuse or self._resumed):
                round += 1
                self._note_round(round, finished=False)
            self._of_api = AnswerStore(self._session, self._out, round=round)
        return self._of_api

    def leave_unfinished(self) -> None:
        """Keep this round open, since some of its requests are to be made again."""
        self._is_unfinished = True

    def finish(self) -> None:
        """End the round, if an API was asked and nothing is left to ask, and drop the rounds before it."""
        if self._of_api is None or self._of_api._is_unfinished or self._resumed:
            return
        self._note_round(self._of_api._round, finished=True)
        for name in self._files.names(self._folder):
            if name.startswith(_ROUND_PREFIX) and name != f"{_ROUND_PREFIX}{self._of_api._round}":
                self._files.rm(f"{self._folder}/{name}")

    def _latest_round(self) -> tuple[int, bool]:
        """Its number, and whether it is finished. Until a round is noted, the folder's result tells."""
        path = f"{self._folder}/{_ROUND_FILE}"
        if self._files.exists(path):
            noted = json.loads(self._files.cat_file(path))
            check_format(path, noted["format"], FORMAT)
            return noted["round"], noted["finished"]
        record = read_run(self._session, self._out)
        if record is None:
            return 0, False
        return 0, not record["skipped"].get("failed_answers") or bool(record["settings"].get("allow_failures"))

    def _note_round(self, round: int, finished: bool) -> None:
        noted = {"format": FORMAT, "round": round, "finished": finished}
        self._files.pipe_file(f"{self._folder}/{_ROUND_FILE}", json.dumps(noted).encode())

    def clear(self) -> None:
        self._files.rm(self._folder)

    def journal(self) -> Journal | None:
        """What tasks need to store results themselves. None for a remote folder, which only the driver can write."""
        if is_remote(self._folder):
            return None
        os.makedirs(self._folder, exist_ok=True)
        journal = Journal(self._folder, uuid.uuid4().hex)
        Path(self._folder, _MARKER).write_text(journal.token)
        return journal


def _journals(files: FileSystem, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in files.names(folder) if name.endswith(_JOURNAL_SUFFIX)]


def _entries(journal: bytes) -> Iterator[tuple[str, Any]]:
    """A line that a killed task left unfinished is passed over."""
    for line in journal.splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            yield entry["key"], entry["value"]
