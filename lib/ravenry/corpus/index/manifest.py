"""`ravenry-index.json`: what an index holds. Replacing this one file is what commits a change."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from ravenry.corpus.census import Census
from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.io.walk import INDEX_FILE
from ravenry.runtime.config import TableFormat
from ravenry.runtime.errors import InputError, check_format, first_line, require
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.record import Run
from ravenry.runtime.results import to_json

FORMAT = 1
"""An index: `format` in `ravenry-index.json`."""
LOOKUP_FOLDER = "lookup"
_FIXED = ("tokenizer", "casefold", "eos", "line_documents")


class IndexedFile(BaseModel):
    path: str
    size: int
    modified: int
    digest: str | None
    """Of the content. Remote files have none."""


class ShardFile(BaseModel):
    name: str
    size: int
    tokens: int
    digest: str | None = None
    """The SHA-256 of its file of checksums. A shard of format 1 has none."""


class LookupSegment(BaseModel):
    """Shards that were built together, in `lookup/NAME`. They hold all that was added since the segment before."""

    format: int
    name: str
    shards: list[ShardFile]


class Version(BaseModel):
    """One build or append. Its rows in the tokens table have its number as their `batch`."""

    version: int
    created: str
    files: list[IndexedFile]
    tables: list[str]
    skipped: dict[str, int]
    census: Census
    """Of the whole index at this version."""
    digest: str | None = None
    """Of the content of the whole index at this version. An index that was begun before 0.2.0 has none."""
    ngram_rows: dict[int, int] = {}
    """Distinct n-grams of the whole index at this version, by n."""
    parquet_files: dict[str, int] = {}
    """For Parquet, how many files this version wrote to each table."""
    delta_versions: dict[str, int] = {}
    """For Delta, the version of each table that holds this version of the index."""
    lookup: LookupSegment | None = None


class Manifest(BaseModel):
    format: int = FORMAT
    table_format: TableFormat
    settings: dict[str, Any]
    versions: list[Version] = []
    """Empty while the first build is unfinished."""

    @classmethod
    def read(cls, store: FileSystem, folder: str) -> Manifest | None:
        path = f"{folder}/{INDEX_FILE}"
        if not store.exists(path):
            return None
        try:
            data = json.loads(store.cat_file(path))
            check_format(f"The index {folder}", data["format"], FORMAT)
            return cls.model_validate(data)
        except InputError:
            raise
        except (OSError, ValueError, ValidationError, KeyError, TypeError) as error:
            raise InputError(f"Cannot read {path}: {first_line(error)}. Restore it, or build a new index.") from None

    def commit(self, store: FileSystem, folder: str) -> None:
        store.pipe_file(f"{folder}/{INDEX_FILE}", to_json(self.model_dump(mode="json")).encode())

    def until(self, version: int | None, folder: str) -> Manifest:
        """The manifest as it was at a version; by default, the latest."""
        numbers = [entry.version for entry in self.versions]
        if not numbers:
            raise InputError(f"The first build of the index {folder} did not finish. Run `ravenry index` again.")
        if version is None:
            return self
        if version not in numbers:
            raise InputError(f"The index {folder} has no version {version}. It has: {', '.join(map(str, numbers))}.")
        return self.model_copy(update={"versions": self.versions[: numbers.index(version) + 1]})

    def lookup_segments(self) -> list[LookupSegment]:
        """Those that hold the last version whole; none if it has no lookup shards."""
        return [version.lookup for version in self.versions if version.lookup] if self.versions[-1].lookup else []

    def check(self, given: BaseModel, folder: str, also: tuple[str, ...] = ()) -> None:
        """Refuse settings that the user gave and that differ from those the index was built with."""
        stored = {**self.settings, "format": self.table_format}
        conflicts = [
            f"The index {folder} was built {_phrase(name, stored[name])}, so it cannot be used "
            f"{_phrase(name, getattr(given, name))}. Leave the flag out, or build another index."
            for name in (*_FIXED, *also)
            if name in given.model_fields_set and getattr(given, name) != stored[name]
            if (name, getattr(given, name)) != ("casefold", None)
        ]
        if conflicts:
            raise InputError("\n".join(conflicts))

    def tokenizer(self, store: FileSystem, folder: str, run: Run) -> Tokenizer:
        """The tokenizer that built the index. A Hugging Face one is read from the index, not from the hub."""
        name, casefold, eos = (self.settings[key] for key in _FIXED[:3])
        if name.startswith("hf:"):
            path = definition_path(folder, self.settings)
            if not store.exists(path):
                raise InputError(f"The index's tokenizer, {path}, is missing. Restore it, or build a new index.")
            require("tokenizers", "tokenizers", "This index's tokenizer")
            tokenizer = Tokenizer(name, casefold, eos, store.cat_file(path).decode())
        else:
            tokenizer = Tokenizer.load(TokenizerSettings(tokenizer=name, casefold=casefold or None, eos=eos))
        for key, value in tokenizer.describe().items():
            if self.settings.get(key) != value:
                run.warn(f"The index was tokenized with {key} {self.settings.get(key)}, and this machine has {value}.")
        return tokenizer


def definition_path(folder: str, settings: dict[str, Any]) -> str:
    return f"{folder}/tokenizers/{settings['sha256']}.json"


def _phrase(name: str, value: object) -> str:
    flag = "--" + name.replace("_", "-")
    return (
        f"without {flag}" if value is None or value is False else f"with {flag}{'' if value is True else f' {value}'}"
    )
