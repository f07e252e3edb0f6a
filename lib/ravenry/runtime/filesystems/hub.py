"""Data sets on the Hugging Face hub, to read only: `hf://datasets/OWNER/NAME[@REVISION]/PATH`.

The path may end in a glob. `HF_TOKEN` opens a gated data set, and `HF_ENDPOINT` names a mirror. A branch or tag is
resolved to its commit once, and every source's `file` has that commit. A loading script is never run.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from ravenry.runtime.errors import InputError, require
from ravenry.runtime.filesystems.base import FileSystem, Info, file_info, folder_info, unreachable

SCHEME = "hf://"
REMEDY = "Check its name and revision. A gated or private data set needs HF_TOKEN."
_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:convert|pr)/\w+|[^/]+))?(/.*)?")
_COMMIT = re.compile(r"[0-9a-f]{40}")


class HubFiles(FileSystem):
    """The driver's address of the hub and its token travel with this to the tasks."""

    def __init__(self, endpoint: str | None, token: str | None) -> None:
        super().__init__()
        self._options: dict[str, Any] = {"endpoint": endpoint, "token": token}

    @classmethod
    def of_this_user(cls) -> HubFiles:
        require("huggingface_hub", "hub", "A data set on the Hugging Face hub")
        from huggingface_hub import get_token

        return cls(os.environ.get("HF_ENDPOINT"), get_token())

    def pinned(self, location: str) -> str:
        """The location at the commit that its branch or tag has now, so that every task and pass reads the same."""
        from huggingface_hub import HfApi

        address = _ADDRESS.fullmatch(location)
        if address is None:
            raise InputError(f"{location} is not a data set's address. Write hf://datasets/OWNER/NAME[@REVISION]/PATH.")
        name, revision, path = address[1], unquote(address[2] or "main"), address[3] or ""
        if not _COMMIT.fullmatch(revision):
            with _reaching(location):
                revision = HfApi(**self._options).dataset_info(name, revision=revision).sha or revision
        return f"hf://datasets/{name}@{revision}{path}"

    @property
    def _hub(self) -> Any:
        from huggingface_hub import HfFileSystem

        return HfFileSystem(**self._options)

    def info(self, path: str, **_: Any) -> Info:
        with _reaching(path):
            return _described(self._hub.info(path))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Info]:
        with _reaching(path):
            return [_described(entry) for entry in self._hub.ls(path, detail=True)]

    def find(self, path: str, **_: Any) -> dict[str, Info]:
        with _reaching(path):
            return {info["name"]: info for info in map(_described, self._hub.find(path, detail=True).values())}

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        with _reaching(path), self._hub.open(path, "rb", cache_type="none") as file:
            file.seek(start or 0)
            return file.read((file.size if end is None else end) - (start or 0))


def _described(entry: Info) -> Info:
    """A file needs no time, since its path names the commit."""
    path = SCHEME + entry["name"]
    return file_info(path, entry["size"], 0) if entry["type"] == "file" else folder_info(path)


@contextmanager
def _reaching(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:  # the library's versions use several HTTP clients, each with errors of its own
        raise unreachable(path, error, REMEDY) from None
