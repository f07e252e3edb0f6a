"""Walking a folder or a glob, and sorting what is there into data, tables, and what is left out."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ravenry.io.names import is_bookkeeping, is_hidden, is_note, is_of_tools
from ravenry.io.tree import Entry, FolderTree, matches_name
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import is_remote, real_path
from ravenry.runtime.results import RUN_FILE, read_run
from ravenry.runtime.session import Session

INDEX_FILE = "ravenry-index.json"
_DELTA_LOG = "_delta_log"


class Walk:
    """What one location holds."""

    def __init__(self, session: Session, tree: FolderTree, *, in_source_tree: bool = False) -> None:
        """In a source tree, notes and hidden files are source too."""
        self._session, self.tree, self._in_source_tree = session, tree, in_source_tree
        self.files: dict[str, Entry] = {}
        self.delta_tables: set[str] = set()
        self.ignored: set[str] = set()
        self.notes: dict[str, Entry] = {}
        self.unreadable: list[Entry] = []
        self.matched = False
        self._added: set[str] = set()
        self._searched: set[tuple[str, int]] = set()

    def add(self, entry: Entry, *, named: bool) -> None:
        """A file, or all that is in a folder. What the user `named` is read, whatever it is called."""
        if not named and self._leaves_out(entry):
            return
        if entry.unreadable:
            self.unreadable.append(entry)
        elif not entry.is_folder:
            self.files[entry.path] = entry
        elif (real := real_path(entry.path)) not in self._added:
            self._added.add(real)
            self._add_folder(entry.path, named)

    def add_matches(self, folder: str, levels: Sequence[str]) -> None:
        """Whatever matches the levels of a glob below a folder. `**` stands for any number of folders."""
        level, *deeper = levels
        if level == "**":
            if (visit := (real_path(folder), len(deeper))) in self._searched and self._is_link(folder):
                return
            self._searched.add(visit)
            self.tree.load(folder)
            self.add_matches(folder, deeper or ["*"])
        for entry in self.tree.children(folder).values():
            if level == "**":
                if deeper and entry.is_folder and not self._leaves_out(entry) and not self._is_ravenrys(entry.path):
                    self.add_matches(entry.path, levels)
            elif matches_name(entry.name, level):
                is_named = entry.name == level
                if not deeper:
                    self.matched = True
                    self.add(entry, named=is_named and not entry.is_folder)
                elif entry.is_folder and (is_named or not self._leaves_out(entry)):
                    self.add_matches(entry.path, deeper)

    def _add_folder(self, folder: str, named: bool) -> None:
        entries = self.tree.children(folder)
        if _DELTA_LOG in entries:
            self.delta_tables.add(folder)
        elif self._is_ravenrys(folder):
            if named:
                remedy = "Pass it as --index." if INDEX_FILE in entries else "Name a table or a file inside it."
                raise InputError(f"{folder} is a folder that ravenry wrote, not a folder of text. {remedy}")
        else:
            if any(entry.is_folder for entry in entries.values()):
                self.tree.load(folder)
            for entry in entries.values():
                self.add(entry, named=False)

    def _leaves_out(self, entry: Entry) -> bool:
        is_git_setting = entry.name.startswith(".git") and entry.name != ".git"
        if is_bookkeeping(entry.name) and not (self._in_source_tree and is_git_setting):
            return True
        if self._in_source_tree:
            if is_of_tools(entry.name):
                self.notes[entry.path] = entry
            return is_of_tools(entry.name)
        beside = self.tree.children(entry.path.rpartition("/")[0])
        if is_note(entry.name, beside) and (is_hidden(entry.name) or not entry.is_folder):
            self.notes[entry.path] = entry
        elif is_hidden(entry.name):
            self.ignored.add(entry.path)
        else:
            return False
        return True

    def _is_ravenrys(self, folder: str) -> bool:
        """Whether the folder is an index or a result, which is noted as left out."""
        entries = self.tree.children(folder)
        if INDEX_FILE in entries or (RUN_FILE in entries and read_run(self._session, folder)):
            self.ignored.add(folder)
            return True
        return False

    @staticmethod
    def _is_link(folder: str) -> bool:
        return not is_remote(folder) and os.path.islink(folder)
