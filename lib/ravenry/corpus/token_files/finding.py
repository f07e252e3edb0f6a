"""Which of a corpus's files hold token ids, and which files beside them belong to them. Only names are looked at."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ravenry.io.listing import File
from ravenry.io.tree import Entry, FolderTree
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system, reading
from ravenry.runtime.paths import store_of
from ravenry.runtime.session import Session

_TOKEN_NAME = re.compile(r"(?P<stem>.*)(?P<suffix>\.bin|\.idx|\.npy|\.ds)(?P<side>\.index|\.metadata|\.loss)?")
_PIECE = re.compile(r"(?P<stem>.*)-\d+-of-\d+\.bin")


class TokenFile(NamedTuple):
    """One run of token ids, and what describes it."""

    name: str
    """What sources call it: its path or, where several pieces make one file, the path of their index."""
    pieces: tuple[File, ...]
    bounds: File | None = None
    """The index of where its documents end: a Megatron `.idx`, a `.ds.index` or a `.csv.gz`."""
    metadata: File | None = None

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @property
    def files(self) -> list[File]:
        return [*self.pieces, *filter(None, (self.bounds, self.metadata))]


def find_token_files(
    session: Session, files: Sequence[File], all_are_tokens: bool
) -> tuple[list[TokenFile], list[File]]:
    """The token files, and the other files. Naming any part of a token file brings the rest."""
    found: dict[str, TokenFile] = {}
    trees: dict[str, FolderTree] = {}
    claimed: set[str] = set()
    for file in files:
        folder, _, name = file.path.rpartition("/")
        if file.path not in claimed and (parts := _TOKEN_NAME.fullmatch(name)):
            store = store_of(file.path)
            tree = trees[store] = trees.get(store) or FolderTree(file_system(session, store))
            with reading(file.path):
                token_file = _token_file(file, parts["stem"], parts["suffix"], tree.children(folder))
            found[token_file.name] = token_file
            claimed |= {file.path, *(own.path for own in token_file.files)}
    others = [file for file in files if file.path not in claimed]
    if all_are_tokens:
        return [*found.values(), *(TokenFile(file.path, (file,)) for file in others)], []
    return list(found.values()), others


def _token_file(file: File, stem: str, suffix: str, beside: Mapping[str, Entry]) -> TokenFile:
    def sibling(name: str) -> File | None:
        entry = beside.get(name)
        return File(entry.path, entry.size, entry.modified) if entry and not entry.is_folder else None

    if suffix == ".npy":
        return TokenFile(file.path, (file,), sibling(f"{stem}.csv.gz"))
    if suffix == ".ds":
        data = _required(sibling(f"{stem}.ds"), file, f"{stem}.ds")
        return TokenFile(data.path, (data,), sibling(f"{stem}.ds.index"), sibling(f"{stem}.ds.metadata"))
    piece = _PIECE.fullmatch(f"{stem}{suffix}")
    if piece and f"{stem}.idx" not in beside and f"{piece['stem']}.idx" in beside:
        stem = piece["stem"]
    index, whole = sibling(f"{stem}.idx"), sibling(f"{stem}.bin")
    if whole:  # Pythia's script joins the pieces into this file, and leaves them beside it
        return TokenFile(whole.path, (whole,), index)
    names = [name for name in beside if (own := _PIECE.fullmatch(name)) and own["stem"] == stem]
    pieces = tuple(filter(None, map(sibling, names)))
    _required(pieces[0] if pieces else None, file, f"{stem}.bin")
    return TokenFile(_required(index, file, f"{stem}.idx").path, pieces, index)


def _required(sibling: File | None, file: File, name: str) -> File:
    if sibling is None:
        raise InputError(f"{file.path} describes a token file, {name}, which is not beside it. Fetch that too.")
    return sibling
