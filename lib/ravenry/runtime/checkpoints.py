"""The points at which a search can be stopped, for a caller that serves others and must bound its work.

A search reports what it is about to take on. Without a watcher that does nothing, so a job has no such limits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Load(NamedTuple):
    """What the next step of a search holds in memory."""

    tokens: int = 0
    """Of the corpus."""
    runs: int = 0
    """Exact matches of a few words."""
    alignments: int = 0
    """These are kept until the search ends."""


Watcher = Callable[[Load], None]
"""It stops the search by raising an error."""
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Report each checkpoint within the block to the watcher."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def is_watched() -> bool:
    return _watcher.get() is not None


def checkpoint(tokens: int = 0, runs: int = 0, alignments: int = 0) -> None:
    """Let the watcher, if there is one, stop the search here."""
    watcher = _watcher.get()
    if watcher is not None:
        watcher(Load(tokens, runs, alignments))
