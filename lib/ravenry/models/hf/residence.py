"""Keeping a loaded model between tasks, with no more copies on a device than tasks that use it at once.

Spark hands each task to the worker that has been idle longest, so every idle worker would end up with a copy. Here an
idle worker offers its copy up, as a file in the executor's own folder. A worker that has to load takes one offer
first, by renaming the file, and the owner then frees its memory and deletes it.
"""

from __future__ import annotations

import gc
import os
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import psutil
import torch

T = TypeVar("T")
_POLL_SECONDS = 0.05
_LONGEST_WAIT = 30


class Residence(Generic[T]):
    """The one model that this process holds."""

    def __init__(self) -> None:
        self._key: Hashable = None
        self._model: T | None = None
        self._folder: Path | None = None
        self._offer: Path | None = None
        self._lock = threading.Lock()

    def claim(self, key: Hashable, device: str, load: Callable[[], T]) -> T:
        """The model, which no other worker can evict until it is offered again."""
        with self._lock:
            self._folder = _offers_folder(device)
            had_place = self._withdraw_offer() == self._folder
            if self._model is None or self._key != key:
                self._free()
                if self._folder and not had_place:
                    _evict_one(self._folder)
                self._key, self._model = key, load()
            return self._model

    def offer(self) -> None:
        if self._folder and self._model is not None:
            self._offer = self._folder / f"{os.getpid()}.idle"
            self._offer.touch()
            threading.Thread(target=self._watch, args=(self._offer,), daemon=True).start()

    def _withdraw_offer(self) -> Path | None:
        """The folder that it was in. None if there was none, or if it has been taken."""
        offer, self._offer = self._offer, None
        if offer is None:
            return None
        try:
            offer.unlink()
        except FileNotFoundError:
            self._free()
            offer.with_suffix(".taken").unlink(missing_ok=True)
            return None
        return offer.parent

    def _watch(self, offer: Path) -> None:
        while self._offer is offer and offer.exists():
            time.sleep(_POLL_SECONDS)
        with self._lock:
            if self._offer is offer:
                self._withdraw_offer()

    def _free(self) -> None:
        if self._model is not None:
            self._model = None
            gc.collect()
            torch.cuda.empty_cache()


def _offers_folder(device: str) -> Path | None:
    """Spark names the executor's scratch folders to its workers, and deletes them at its end. None outside Spark."""
    if not (scratch := os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0]):
        return None
    folder = Path(scratch, "ravenry-models", device.replace(":", ""))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _evict_one(folder: Path) -> None:
    for offer in folder.glob("*.idle"):
        with suppress(FileNotFoundError):  # another worker was first
            taken, deadline = offer.rename(offer.with_suffix(".taken")), time.monotonic() + _LONGEST_WAIT
            while taken.exists() and psutil.pid_exists(int(offer.stem)) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            if not taken.exists():
                return
