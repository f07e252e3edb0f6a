"""What kind of folder a corpus is, and the licences of its files.

A *data set* keeps its text in records, shards or files that are named as splits, and its READMEs only describe it.
*Loose files*, such as books, are all text to read. So is a *source tree*, in which even data files are often code.

- A data set has a card with `configs`, the files of `save_to_disk`, a training split, or only records or token files.
- A source tree has code, and no training split at its top. Its hidden files are read, but not `.git`, `.env`, `.venv`
  or caches. Its damaged files are skipped and counted, except shards of records over 1 MiB. Its HTML is plain text.

Pictures, sound and fonts are counted by kind in `run.json`. Outside a data set so are archives, programs and Office
documents, with a warning, and a JSON or CSV file that holds no records is plain text.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ravenry.io.data_sets import is_published
from ravenry.io.licenses import is_license_file, license_in
from ravenry.io.metadata import Meta
from ravenry.io.names import holds_records, holds_tokens, is_code, is_media, suffixes
from ravenry.io.splits import kind_of, splits_by_name
from ravenry.io.tree import FolderTree

Kind = Literal["data set", "loose files", "source tree"]
_TRIED = 20
_LICENSE_BYTES = 1 << 16


@dataclass
class LooseFolders:
    """The folders of a corpus that are no data sets. Tasks get this, to read each file as its folder calls for."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    licenses: dict[str, Meta] = field(default_factory=dict)
    """Of each folder that has a licence file."""

    def kind_of(self, path: str) -> Kind:
        folder = _nearest(path, self.kinds)
        return "data set" if folder is None else self.kinds[folder]

    def license_of(self, path: str) -> Meta:
        """The `license` in the nearest folder above the file that has one, and its `license_file`."""
        folder = _nearest(path, self.licenses)
        return {} if folder is None else self.licenses[folder]

    def add(self, tree: FolderTree, top: str, kind: Kind, paths: Collection[str]) -> None:
        """Note a folder, and the licences between it and these files in it. None is sought above it."""
        self.kinds[top] = kind
        folders = set()
        for path in paths:
            folder = path.rpartition("/")[0]
            while len(folder) >= len(top) and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        for folder in folders:
            if found := _licenses_in(tree, folder):
                files = ", ".join(path[len(top) + 1 :] for path in found)
                self.licenses[folder] = {"license": ", ".join(sorted(set(found.values()))), "license_file": files}


def kind_of_folder(tree: FolderTree, folder: str, paths: Collection[str]) -> Kind:
    """`paths` are its files, from the folder, without notes and hidden files."""
    if is_published(tree, folder, paths):
        return "data set"
    splits = splits_by_name(list(paths), every_mention=False)
    training = [path for path, split in splits.items() if kind_of(split) == "train"]
    code = sum(map(is_code, paths))
    if code > sum(map(holds_tokens, paths)):
        on_top = [path for path in training if kind_of(path.partition("/")[0]) == "train"]
        return "data set" if any(_is_split_beside_code(path, paths) for path in on_top[:_TRIED]) else "source tree"
    are_data = [holds_records(path) or holds_tokens(path) for path in paths if not is_media(path)]
    return "data set" if training or any(map(holds_tokens, paths)) or (are_data and all(are_data)) else "loose files"


def _is_split_beside_code(path: str, paths: Collection[str]) -> bool:
    """Whether a training file is the folder's own, as `train.jsonl` and `train/` beside a loading script are."""
    if not (holds_records(path) or holds_tokens(path) or suffixes(path)[0] == "text"):
        return False
    return "/" not in path or not any(is_code(other) and "/" in other for other in paths)


def _licenses_in(tree: FolderTree, folder: str) -> dict[str, str]:
    found = {}
    for entry in tree.children(folder).values():
        if is_license_file(entry.name) and not entry.is_folder and not entry.unreadable:
            with tree.files.open(entry.path) as file:
                found[entry.path] = license_in(file.read(_LICENSE_BYTES).decode("utf-8-sig", "replace"))
    return found


def _nearest(path: str, folders: Mapping[str, object]) -> str | None:
    while folders and "/" in path:
        path = path.rpartition("/")[0]
        if path in folders:
            return path
    return None
