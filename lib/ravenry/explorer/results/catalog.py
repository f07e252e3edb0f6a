"""The results that the explorer was given, by name. Requests reach folders only through it."""

from __future__ import annotations

import logging
import shutil
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from ravenry.explorer.results.folder import Folder, NotFound
from ravenry.explorer.results.selection import Selection
from ravenry.explorer.results.table import Table
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.stored_tables import StoredTable

_REPORT_FILES = (".html", ".svg", ".pdf", ".csv", ".json")
_log = logging.getLogger("ravenry")


class Catalog:
    """A result that a command replaces meanwhile is opened again."""

    def __init__(self, locations: Sequence[str]) -> None:
        self._given: dict[str, Folder] = {}
        for path in dict.fromkeys(map(_local_folder, locations)):
            name = self._unused_name(path.name)
            self._given[name] = Folder(name, path, path)
        self._scratch = Path(tempfile.mkdtemp(prefix="ravenry-explorer-"))
        self._tables: dict[tuple[str, str], tuple[Folder, Table]] = {}
        self._locks: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._closing = threading.Event()
        self._preparing = threading.Thread(target=self._prepare_main_tables, daemon=True)

    @property
    def names(self) -> list[str]:
        return list(self._given)

    def folder(self, name: str) -> Folder:
        first = name.partition("/")[0]
        if first in self._given:
            given = self._given[first] = self._given[first].reopened()
            if name == first:
                return given
            if name in given.steps:
                step = given.steps[name] = given.steps[name].reopened()
                return step
        raise NotFound(f"No result named {name!r} is open. Name its folder when you start ravenry serve.")

    def like(self, folder: Folder) -> list[Folder]:
        """The other open results of the same command that can still be read."""
        every = []
        for name in self._given:
            with suppress(InputError, OSError):
                given = self.folder(name)
                every += [given, *given.steps.values()]
        return [own for own in every if own.record["job"] == folder.record["job"] and own.name != folder.name]

    def table(self, result: str, name: str) -> Table:
        """The first request for a table waits for its working copy."""
        folder = self.folder(result)
        folder.check_has(name)
        with self._locks[result, name]:
            source, table = self._tables.get((result, name), (None, None))
            if table is None or source is not folder:
                table = self._copy(folder, name)
                self._tables[result, name] = folder, table
            return table

    def report_file(self, address: str) -> Path:
        """A report or a file that it links to, by `RESULT/PATH`."""
        name, *parts = address.split("/")
        folder = self.folder(name)
        path = folder.path.joinpath(*parts)
        if parts and not any(part.startswith(".") for part in parts) and path.suffix in _REPORT_FILES:
            with suppress(InputError, OSError, ValueError):
                folder.check_inside(path)
                if path.is_file():
                    return path
        raise NotFound(f"{name} has no such report or chart.")

    def prepare_in_background(self) -> None:
        """Have each result's first page ready by the time that it is asked for."""
        self._preparing.start()

    def close(self) -> None:
        self._closing.set()
        if self._preparing.is_alive():
            self._preparing.join()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _copy(self, folder: Folder, name: str) -> Table:
        stored, scratch = folder.stored(name), Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            table = Table(folder.tables[name], stored.schema(), self._until_closing(stored), scratch)
            if not folder.is_current:
                raise InputError(f"{folder.name} was replaced while it was being read. Load the page again.")
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        weakref.finalize(table.rows, shutil.rmtree, scratch, ignore_errors=True)  # once a newer copy has replaced it
        return table

    def _until_closing(self, stored: StoredTable) -> Iterator[pa.Table]:
        for part in stored.batches():
            if self._closing.is_set():
                raise RavenryError("The explorer is stopping.")
            yield part

    def _prepare_main_tables(self) -> None:
        for result in self._given:
            try:
                for name in list(self.folder(result).tables)[:1]:
                    table = self.table(result, name)
                    table.select(Selection(sort=table.order), 0, 1)
            except (RavenryError, OSError) as error:
                if not self._closing.is_set():
                    _log.warning("%s", error)

    def _unused_name(self, name: str) -> str:
        candidates = (name, *(f"{name}-{number}" for number in range(2, len(self._given) + 2)))
        return next(own for own in candidates if own not in self._given)


def _local_folder(location: str) -> Path:
    if is_remote(location):
        raise InputError(f"The explorer reads only local folders, so {location} must be copied or mounted here first.")
    return Path(local_path(location)).resolve()
