"""From what the user typed to the files and tables that it names. Nothing is left out silently.

A location is a file, a folder, a glob, a URI or `table:catalog.schema.name`. In a Spark session that is already
running, a table's bare name works too. `*`, `?`, `[...]`, `**`, `{a,b}` and `{00..29}` work alike on every store, and a
path that exists is never taken as a glob.

A file that is named twice is read once. Marker files such as `_SUCCESS` are passed over. Hidden files, except in a
source tree, and ravenry's own folders are left out with a warning. So are the generations under audit, where a folder
or a glob takes them in.

A Delta table stays at one version for the whole run, also in a catalog. A view, or a catalog table of another kind,
cannot be held so. A file whose size or time changes during the run stops it.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ravenry.io.data_sets import attribute_files, data_files, missing_shards
from ravenry.io.folders import Kind, LooseFolders, kind_of_folder
from ravenry.io.names import COMPRESSIONS, FORMATS, holds_tokens, is_hidden, is_media, is_packed
from ravenry.io.splits import EVERY_SPLIT, SplitChoice
from ravenry.io.tree import Entry, FolderTree, is_glob, split_glob, without_braces
from ravenry.io.walk import Walk
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system, file_systems, reading
from ravenry.runtime.filesystems.hub import HubFiles
from ravenry.runtime.paths import is_remote, local_path, real_path, store_of
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

TABLE_PREFIX = "table:"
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
    notes: list[str] = field(default_factory=list)
    """READMEs, licences and metadata, found likewise."""
    unchosen: list[str] = field(default_factory=list)
    """The files of a data set's other splits."""
    remarks: list[str] = field(default_factory=list)
    """What the user should know about the data sets."""
    gaps: list[str] = field(default_factory=list)
    """A message for each series of shards that is not all there."""
    others: list[str] = field(default_factory=list)
    """Pictures, archives and other files of a corpus that are not read, by their names."""
    loose: LooseFolders = field(default_factory=LooseFolders)

    def fingerprint(self) -> dict[str, Any]:
        """What to record about the input: its files, and a digest of their paths, sizes and times."""
        return {
            "files": len(self.files),
            "bytes": sum(file.size for file in self.files),
            "listing_sha256": hashlib.sha256(json.dumps(self.files).encode()).hexdigest(),
            "first_files": [file._asdict() for file in self.files[:_LISTED_FILES]],
            "tables": [table.name for table in self.tables],
            "ignored": self.ignored[:_LISTED_FILES],
            "notes": self.notes[:_LISTED_FILES],
            "other_splits": self.unchosen[:_LISTED_FILES],
            **({"other_files": self.others[:_LISTED_FILES]} if self.others else {}),
        }

    def tell(self, run: Run, what: str) -> None:
        """Count what was left out of the input called `what`, and warn where it may have been meant as data."""
        if self.gaps:
            raise InputError(self.gaps[0])
        left_out = {"ignored_paths": self.ignored, "notes_and_metadata": self.notes, "unchosen_files": self.unchosen}
        run.skipped.update({kind: len(paths) for kind, paths in left_out.items() if paths})
        if self.ignored:
            run.warn(
                f"Left out of the {what}, as hidden, unfinished or written by ravenry: {some(self.ignored)}. "
                "To read a hidden file, name it by itself."
            )
        kinds = Counter(f"{os.path.splitext(path)[1][1:].lower() or 'other'}_files" for path in self.others)
        run.skipped.update(kinds)
        if packed := [path for path in self.others if not is_media(path)]:
            run.warn(
                f"Left out of the {what}, as archives, programs or other files that cannot be read: {some(packed, 3)}. "
                "If one holds text, unpack it, or save it as text or PDF."
            )
        for remark in self.remarks:
            run.warn(remark)


def list_inputs(
    session: Session, locations: Iterable[str], what: str, splits: SplitChoice | None = None, *, all_text: bool = False
) -> Listing:
    """Each file once, in order of path. `what` names the input in messages. Without `splits`, all splits are read.

    With `all_text`, as for a corpus, only a data set has splits and notes, and any other folder gives all its text.
    Spark starts only for the remote stores that Hadoop reaches.
    """
    finder = _Finder(session, what, splits, all_text)
    for location in locations:
        finder.add_location(location)
    if splits and splits.asked and EVERY_SPLIT not in splits.asked and not finder.found_splits:
        raise InputError(
            f"No folder of the {what} has files that are named as splits, so {splits.flag} cannot choose. Leave it out."
        )
    listing = finder.listing
    by_real_path = {real_path(file.path): file for file in sorted(listing.files, reverse=True)}
    listing.files, listing.tables = sorted(by_real_path.values()), sorted(set(listing.tables))
    session.delta |= any(not table.in_catalog for table in listing.tables)
    session.brief &= not listing.tables
    return listing


def check_unchanged(session: Session, files: Sequence[File]) -> None:
    """Refuse to go on if a file is no longer as it was listed, since figures would then mix two versions of it."""
    stores = file_systems(session, (file.path for file in files))
    trees = {name: FolderTree(store) for name, store in stores.items()}
    for file in files:
        folder, _, name = file.path.rpartition("/")
        tree = trees[store_of(file.path)]
        with reading(file.path):
            now = tree.children(folder).get(name) if is_remote(file.path) else tree.entry(file.path)
        if now is None or (now.size, now.modified) != (file.size, file.modified):
            raise changed_during_run(file.path)


def changed_during_run(path: str) -> InputError:
    return InputError(f"{path} changed during the run. Wait until it is complete, and run again.")


class _Finder:
    def __init__(self, session: Session, what: str, splits: SplitChoice | None, all_text: bool) -> None:
        self._session, self._what, self._splits, self._all_text = session, what, splits, all_text
        self.listing, self.found_splits = Listing(), False

    def add_location(self, location: str) -> None:
        if location.startswith(TABLE_PREFIX):
            self.listing.tables.append(Table(location.removeprefix(TABLE_PREFIX), True))
            return
        files = file_system(self._session, location)
        path = location if is_remote(location) else local_path(location)
        tree = FolderTree(files)
        with reading(location):
            if isinstance(files, HubFiles):
                path = files.pinned(path)
            entry = tree.entry(path)
            if entry or is_glob(location):
                self._add_path(location, path, tree, entry)
            elif _in_catalog(self._session, location):
                self.listing.tables.append(Table(location, True))
            else:
                hint = f" For a catalog table, write {TABLE_PREFIX}{location}." if _may_be_table(location) else ""
                if tree.entry(f"{path}.idx"):
                    hint = f" For Megatron's token files, write {location}.idx."
                raise InputError(f"The {self._what} {location} does not exist.{hint}")

    def _add_path(self, location: str, path: str, tree: FolderTree, entry: Entry | None) -> None:
        """Add a file, a folder or, if no `entry` has that path, the matches of a glob."""
        walk = _walked(Walk(self._session, tree), path, entry)
        if not entry and not walk.matched:
            raise InputError(f"The {self._what} {location} does not exist. No file matches it as a pattern.")
        top = entry or tree.entry(f"{split_glob(path)[0]}/")
        folder = top.path if top and top.is_folder else None
        kind: Kind = "data set"
        if folder is not None and self._all_text and not walk.delta_tables:
            kind = kind_of_folder(tree, folder, [own[len(folder) + 1 :] for own in walk.files])
        if kind == "source tree":
            walk = _walked(Walk(self._session, tree, in_source_tree=True), path, entry)
            walk.ignored.update(own.path for own in walk.unreadable)
        elif walk.unreadable:
            raise InputError(f"Cannot read {walk.unreadable[0].path}: {walk.unreadable[0].unreadable}.")
        if folder is not None and self._all_text:
            self._sort_out(walk, kind)
        if not walk.files and not walk.delta_tables:
            notes = f" Notes and metadata are read only when named by themselves: {some(sorted(walk.notes), 3)}."
            hint = notes if walk.notes else ""
            raise InputError(f"The {self._what} {location} is empty: no file to read was found there.{hint}")
        if folder is not None and kind != "data set":
            self.listing.loose.add(tree, folder, kind, walk.files)
        is_asked = self._splits is not None and bool(self._splits.asked)
        chosen = self._add_found(walk, folder if kind == "data set" or is_asked else None)
        if entry and folder is not None and kind != "source tree":
            self.listing.gaps += missing_shards(folder, [own[len(folder) + 1 :] for own in chosen])

    def _sort_out(self, walk: Walk, kind: Kind) -> None:
        """Move a corpus's files between those to read, its notes, and those that have no text."""
        if kind == "data set":
            walk.notes |= {path: walk.files.pop(path) for path in attribute_files(walk.files)}
        elif kind == "loose files":
            readable = [path for path, note in walk.notes.items() if not (note.unreadable or is_hidden(note.name))]
            walk.files |= {path: walk.notes.pop(path) for path in readable}
        for path in list(walk.files):
            if is_media(path) or (kind != "data set" and (is_packed(path) or holds_tokens(path))):
                self.listing.others.append(walk.files.pop(path).path)

    def _add_found(self, walk: Walk, folder: str | None) -> list[str]:
        """Add what the walk found, and of the data set in `folder` only the chosen splits. Returns the files added."""
        listing, start = self.listing, 0 if folder is None else len(folder) + 1
        found = {path[start:]: File(path, entry.size, entry.modified) for path, entry in walk.files.items()}
        kept = set(found)
        if folder is not None and found and self._splits:
            (kept, remarks), has_splits = data_files(walk.tree, folder, list(found), self._splits)
            self.found_splits |= has_splits
            listing.remarks += remarks
        listing.files += [file for path, file in found.items() if path in kept]
        listing.unchosen += [file.path for path, file in found.items() if path not in kept]
        listing.tables += [Table(path, False) for path in walk.delta_tables]
        listing.ignored += sorted(walk.ignored)
        listing.notes += sorted(walk.notes)
        return sorted(found[path].path for path in kept)


def _walked(walk: Walk, path: str, entry: Entry | None) -> Walk:
    """The walk, once it has been through the `entry` or, without one, through the glob `path`."""
    if entry:
        walk.add(entry, named=True)
        return walk
    for pattern in without_braces(path):
        folder, levels = split_glob(pattern)
        if (top := walk.tree.entry(f"{folder}/")) and top.is_folder:
            walk.add_matches(top.path, levels)
    return walk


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
