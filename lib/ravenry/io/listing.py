"""From what the user typed to the files and tables that it names. Nothing is left out silently."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ravenry.io.files import COMPRESSIONS, FORMATS
from ravenry.runtime.errors import InputError
from ravenry.runtime.results import RUN_FILE, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.storage import RemoteStore, common_folder, is_remote, local_path

TABLE_PREFIX = "table:"
INDEX_FILE = "ravenry-index.json"
_DELTA_LOG = "_delta_log"
_BOOKKEEPING = re.compile(
    r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|\..*\.crc|\._.*|\.DS_Store|Thumbs\.db|\.git.*|\.ravenry.*"
)
_UNFINISHED = ("_temporary", "_spark_metadata", "__MACOSX")
_CATALOG_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+){0,2}")
_LISTED_FILES = 1000


class File(NamedTuple):
    path: str
    size: int
    modified: int


class Table(NamedTuple):
    """A Delta folder, or a table in the catalog."""

    name: str
    in_catalog: bool


@dataclass
class Listing:
    files: list[File] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """Hidden files and ravenry's own folders, found inside a folder or by a glob."""

    def fingerprint(self) -> dict[str, Any]:
        """What to record about the input: its files, and a digest of their paths, sizes and times."""
        return {
            "files": len(self.files),
            "bytes": sum(file.size for file in self.files),
            "listing_sha256": hashlib.sha256(json.dumps(self.files).encode()).hexdigest(),
            "first_files": [file._asdict() for file in self.files[:_LISTED_FILES]],
            "tables": [table.name for table in self.tables],
            "ignored": self.ignored[:_LISTED_FILES],
        }


def list_inputs(session: Session, locations: Iterable[str], what: str) -> Listing:
    """Each file once, in order of path. `what` names the input in messages. Spark starts only for remote paths."""
    listing = Listing()
    for location in locations:
        before = len(listing.files), len(listing.tables)
        if location.startswith(TABLE_PREFIX):
            listing.tables.append(Table(location.removeprefix(TABLE_PREFIX), True))
        elif is_remote(location):
            _list_remote(session, location, listing)
        else:
            _list_local(session, location, listing, what)
        if before == (len(listing.files), len(listing.tables)):
            raise InputError(f"The {what} {location} is empty or does not exist: no file to read was found there.")
    real = {
        file.path if is_remote(file.path) else os.path.realpath(file.path): file for file in sorted(listing.files)[::-1]
    }
    listing.files, listing.tables = sorted(real.values()), sorted(set(listing.tables))
    session.delta |= any(not table.in_catalog for table in listing.tables)
    session.brief &= not listing.tables
    return listing


def _list_local(session: Session, location: str, listing: Listing, what: str) -> None:
    path = local_path(location)
    if os.path.exists(path):
        _add_local(session, path, listing, set(), named=True)
    elif matches := sorted(glob.glob(path, recursive=True)):
        seen: set[str] = set()
        for match in matches:
            _add_local(session, match, listing, seen, named=False)
    elif _in_catalog(session, location):
        listing.tables.append(Table(location, True))
    elif glob.has_magic(location):
        raise InputError(f"No file matches the {what} pattern {location}.")
    else:
        hint = f" For a catalog table, write {TABLE_PREFIX}{location}." if _may_be_table(location) else ""
        raise InputError(f"The {what} {location} does not exist.{hint}")


def _add_local(session: Session, path: str, listing: Listing, seen: set[str], *, named: bool) -> None:
    name = os.path.basename(path)
    if not named and _BOOKKEEPING.fullmatch(name):
        return
    if not named and (name.startswith(".") or name in _UNFINISHED):
        listing.ignored.append(path)
        return
    try:
        status = os.stat(path)
        entries = os.listdir(path) if stat.S_ISDIR(status.st_mode) else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if entries is None:
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save its content to a file.")
        listing.files.append(File(path, status.st_size, status.st_mtime_ns))
    elif _DELTA_LOG in entries:
        listing.tables.append(Table(path, False))
    elif INDEX_FILE in entries or (RUN_FILE in entries and read_run(session, path)):
        if named:
            remedy = "Pass it as --index." if INDEX_FILE in entries else "Name a table or a file inside it."
            raise InputError(f"{path} is a folder that ravenry wrote, not a folder of text. {remedy}")
        listing.ignored.append(path)
    elif (real := os.path.realpath(path)) not in seen:
        seen.add(real)
        for entry in sorted(entries):
            _add_local(session, os.path.join(path, entry), listing, seen, named=False)


def _list_remote(session: Session, location: str, listing: Listing) -> None:
    files = [File(*entry) for entry in RemoteStore(session.get(), location).walk(location)]
    deltas = {file.path.partition(f"/{_DELTA_LOG}/")[0] for file in files if f"/{_DELTA_LOG}/" in file.path}
    listing.tables += [Table(folder, False) for folder in deltas]
    base = len(common_folder([location, *(file.path for file in files)]))
    for file in _outside(files, deltas):
        names = file.path[base:].strip("/").split("/")
        if any(_BOOKKEEPING.fullmatch(name) for name in names):
            continue
        if any(name.startswith(".") or name in _UNFINISHED for name in names):
            listing.ignored.append(file.path)
        elif names[-1].startswith("_"):
            raise InputError(f"Spark will not read {file.path}, because its name starts with _. Rename it.")
        else:
            listing.files.append(file)


def _outside(files: list[File], folders: set[str]) -> Iterator[File]:
    prefixes = tuple(f"{folder}/" for folder in folders)
    return (file for file in files if not file.path.startswith(prefixes))


def _may_be_table(location: str) -> bool:
    suffix = os.path.splitext(location)[1].lower()
    return bool(_CATALOG_NAME.fullmatch(location)) and suffix not in FORMATS and suffix not in COMPRESSIONS


def _in_catalog(session: Session, location: str) -> bool:
    """A bare name is looked up only in a catalog that is already there, so that a mistyped path starts no Spark."""
    if not (_may_be_table(location) and session.provided):
        return False
    from pyspark.errors import PySparkException

    try:
        return session.get().catalog.tableExists(location)
    except PySparkException:
        return False
