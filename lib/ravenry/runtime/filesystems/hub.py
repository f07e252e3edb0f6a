"""Data sets on the Hugging Face hub, to read only: `hf://datasets/OWNER/NAME[@REVISION]/PATH`.

The path may end in a glob. `HF_TOKEN` opens a gated data set, and `HF_ENDPOINT` names a mirror. A branch or tag is
resolved to its commit once, and every source's `file` has that commit. A loading script is never run.

The hub allows a few thousand requests in five minutes. So a large file is read 64 MiB at a time, and a request that is
over the allowance waits as long as the hub says, for up to 15 minutes in all.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import unquote

from ravenry.runtime.errors import InputError, require
from ravenry.runtime.filesystems.base import FileSystem, Info, file_info, folder_info, unreachable

SCHEME = "hf://"
REMEDY = "Check its name and revision. A gated or private data set needs HF_TOKEN."
_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:convert|pr)/\w+|[^/]+))?(/.*)?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_RESET = re.compile(r"\bt=(\d+)")
_USUAL_WAIT, _LONGEST_WAIT = 30, 900
T = TypeVar("T")


class HubFiles(FileSystem):
    """The driver's address of the hub and its token travel with this to the tasks."""

    read_ahead, split_bytes = 64 << 20, 256 << 20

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
            api = HfApi(**self._options)
            revision = _asked(location, lambda: api.dataset_info(name, revision=revision)).sha or revision
        return f"hf://datasets/{name}@{revision}{path}"

    @property
    def _hub(self) -> Any:
        from huggingface_hub import HfFileSystem

        return HfFileSystem(**self._options)

    def info(self, path: str, **_: Any) -> Info:
        return _described(_asked(path, lambda: self._hub.info(path)))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Info]:
        return list(map(_described, _asked(path, lambda: self._hub.ls(path, detail=True))))

    def find(self, path: str, **_: Any) -> dict[str, Info]:
        found = _asked(path, lambda: self._hub.find(path, detail=True))
        return {info["name"]: info for info in map(_described, found.values())}

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        def read() -> bytes:
            with self._hub.open(path, "rb", cache_type="none") as file:
                file.seek(start or 0)
                return file.read((file.size if end is None else end) - (start or 0))

        return _asked(path, read)


def _described(entry: Info) -> Info:
    """A file needs no time, since its path names the commit."""
    path = SCHEME + entry["name"]
    return file_info(path, entry["size"], 0) if entry["type"] == "file" else folder_info(path)


def _asked(path: str, request: Callable[[], T]) -> T:
    """The library waits for the allowance only in its later versions, and only in some requests."""
    waited = 0
    while True:
        try:
            return request()
        except FileNotFoundError:
            raise
        except Exception as error:  # the library's versions use several HTTP clients, each with errors of its own
            response: Any = getattr(error, "response", None)
            if getattr(response, "status_code", None) != 429:
                raise unreachable(path, error, REMEDY) from None
            seconds = _seconds_to_wait(response.headers)
            waited += seconds
            if waited > _LONGEST_WAIT:
                raise unreachable(path, error, "Set HF_TOKEN for a larger allowance, or download the files.") from None
        time.sleep(seconds)


def _seconds_to_wait(headers: Any) -> int:
    reset, retry = _RESET.search(headers.get("RateLimit", "")), headers.get("Retry-After", "")
    return 1 + (int(reset[1]) if reset else int(retry) if retry.isdecimal() else _USUAL_WAIT)
