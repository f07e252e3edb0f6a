"""One result folder: its summary, what its command declares, and the files of its tables."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

from ravenry import audit, registry
from ravenry.contract.command import Command
from ravenry.contract.result import open_result
from ravenry.contract.tables import Table
from ravenry.io.walk import INDEX_FILE
from ravenry.runtime.errors import InputError
from ravenry.runtime.results import RUN_FILE
from ravenry.runtime.stored_tables import StoredTable


class NotFound(InputError):
    """No such result, table, row or file is open."""


class Folder:
    """As it was when it was opened.

    Attributes:
        name: What addresses call it. A step of a joint audit is `AUDIT/steps/STEP`.
        root: The folder that the user named. Nothing outside it is read, even through a link.
    """

    def __init__(self, name: str, path: Path, root: Path, was_open: bool = False) -> None:
        self.name, self.path, self.root = name, path, root
        self._stamp = self._current_stamp()
        if was_open and self._stamp is None:
            raise NotFound(f"{name} has been deleted or moved. It opens again once a result is written to {path}.")
        for file in (RUN_FILE, "summary.json", "tables"):
            self.check_inside(path / file)
        self._result = open_result(path)
        self.record, self.summary, self.details = self._result.record, self._result.summary, self._result.details

    def reopened(self) -> Folder:
        """As it is now."""
        return self if self.is_current else Folder(self.name, self.path, self.root, was_open=True)

    @property
    def is_current(self) -> bool:
        return self._stamp == self._current_stamp()

    @property
    def run(self) -> str:
        """Tells this run from any other that is written to the folder."""
        return "-".join(f"{number:x}" for number in self._stamp or ())

    @cached_property
    def findings(self) -> list[str]:
        """What its command says of it in sentences."""
        if self.command and self.command.findings:
            with suppress(LookupError):  # an earlier version did not store all that they need
                return list(resolve_name(self.command.findings)(self._result))
        return []

    @cached_property
    def command(self) -> Command | None:
        """None if this installation lacks the audit that wrote it."""
        return next(
            (own for own in (*audit.COMMANDS, *registry.commands()) if own.name == self.record.get("job")), None
        )

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Those that the command declares come first. The tables of an index hold no items."""
        stored = [] if (self.path / INDEX_FILE).exists() else sorted(self._result.table_names)
        declared = {
            own.name: own for own in (self.command.declared_tables() if self.command else ()) if own.name in stored
        }
        others = {name: Table(name, {}) for name in stored}
        return declared | {name: own for name, own in others.items() if name not in declared}

    @cached_property
    def steps(self) -> dict[str, Folder]:
        """Of a joint audit: those that have a result, by name."""
        return {own.name: own for own in self._open_steps()}

    def check_has(self, table: str) -> None:
        if table not in self.tables:
            raise NotFound(f"{self.name} has no table {table!r}. Its tables are: {', '.join(self.tables) or 'none'}.")

    def stored(self, table: str) -> StoredTable:
        path = self.path / "tables" / table
        for entry in (path, *path.rglob("*")):
            self.check_inside(entry)
        stored = StoredTable(self._result.session, str(path))
        for file in stored.local_files():
            self.check_inside(Path(file))
        return stored

    def step_name(self, step: str) -> str:
        return f"{self.name}/steps/{step}"

    def check_inside(self, path: Path) -> None:
        if not Path(os.path.realpath(path)).is_relative_to(self.root):
            raise InputError(f"{path} leads out of {self.root}, so it is not read. Copy it into that folder.")

    def _open_steps(self) -> Iterator[Folder]:
        if self.command is not audit.COMMAND:
            return
        for step in self.details.get("steps", ()):
            path = self.path / "steps" / step["step"]
            if step["status"] in ("done", "reused") and (path / RUN_FILE).exists():
                yield Folder(self.step_name(step["step"]), path, self.root)

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.path / RUN_FILE)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns
