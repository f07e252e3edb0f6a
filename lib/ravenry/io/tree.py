"""The folders and files of one file system, and what a glob matches among them, the same way on every store."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from ravenry.runtime.filesystems.base import FileSystem, Info, folder_info
from ravenry.runtime.filesystems.local import LocalFiles

_WILDCARD = re.compile(r"[*?[{\\]")


class Entry(NamedTuple):
    path: str
    is_folder: bool
    size: int
    modified: int
    unreadable: str | None
    """Why it is neither a folder nor a file."""

    @classmethod
    def of(cls, info: Info) -> Entry:
        return cls(info["name"], info["type"] == "directory", info["size"], info["modified"], info.get("cause"))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class FolderTree:
    """Each folder is listed once."""

    def __init__(self, files: FileSystem) -> None:
        self.files = files
        self._children: dict[str, dict[str, Entry]] = {}
        self._loaded: set[str] = set()

    def entry(self, path: str) -> Entry | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return Entry.of(self.files.info(path))
        return None

    def children(self, folder: str) -> dict[str, Entry]:
        """A folder's entries, in order of name."""
        if folder not in self._children:
            try:
                entries = sorted(map(Entry.of, self.files.ls(f"{folder}/")))
            except FileNotFoundError:  # an object store may list an emptied folder in its parent, and not find it
                entries = []
            self._children[folder] = {entry.name: entry for entry in entries}
        return self._children[folder]

    def load(self, folder: str) -> None:
        """List everything below a remote folder in bulk, which spares a request for each folder inside it."""
        if isinstance(self.files, LocalFiles) or folder in self._loaded:
            return
        found: dict[str, dict[str, Entry]] = defaultdict(dict, {folder: {}})
        with suppress(FileNotFoundError):
            for entry in map(Entry.of, self.files.find(f"{folder}/").values()):
                while len(entry.path) > len(folder):
                    parent = entry.path.rpartition("/")[0]
                    is_linked = parent in found
                    found[parent][entry.name] = entry
                    if is_linked:
                        break
                    entry = Entry.of(folder_info(parent))
        self._children |= {path: dict(sorted(entries.items())) for path, entries in found.items()}
        self._loaded |= set(found)


def is_glob(location: str) -> bool:
    return bool(_WILDCARD.search(location))


def split_glob(pattern: str) -> tuple[str, list[str]]:
    """The folder before the first wildcard, and the pattern of each level below it. It has no braces."""
    levels = pattern.rstrip("/").split("/")
    plain = next((number for number, level in enumerate(levels) if is_glob(level)), len(levels) - 1)
    return "/".join(levels[:plain]), list(filter(None, levels[plain:]))


def matches_name(name: str, pattern: str) -> bool:
    """`*`, `?` and `[...]` as in a shell, which negates with `!` or `^`. A backslash escapes the next character."""
    escaped = re.sub(r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], pattern)
    return fnmatchcase(name, escaped.replace("[^", "[!"))


def matches_path(names: Sequence[str], levels: Sequence[str]) -> bool:
    """Whether the path with these names matches a glob, or lies in a folder that does."""
    if not levels or not names:
        return not levels
    if levels[0] == "**":
        return matches_path(names, levels[1:]) or matches_path(names[1:], levels)
    return matches_name(names[0], levels[0]) and matches_path(names[1:], levels[1:])


def without_braces(pattern: str) -> Iterator[str]:
    """`a{b,c}` becomes `ab` and `ac`, and `{08..10}` becomes `08`, `09` and `10`."""
    braces = re.search(r"(?<!\\)\{([^{}]*,[^{}]*|(\d{1,6})\.\.(\d{1,6}))\}", pattern)
    if braces is None:
        yield pattern
        return
    if braces[2]:
        choices = [str(number).zfill(len(braces[2])) for number in range(int(braces[2]), int(braces[3]) + 1)]
    else:
        choices = braces[1].split(",")
    for choice in choices:
        yield from without_braces(pattern[: braces.start()] + choice + pattern[braces.end() :])
