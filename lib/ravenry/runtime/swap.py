"""Putting a finished draft in a result folder's place.

Only the entries that the earlier `run.json` lists are replaced. On Linux and macOS the swap is one atomic step. On
remote storage, or when the folder is a mount point or the working folder, entries move one by one, and `run.json`
arrives last.

A command that is killed leaves a `.ravenry-draft-*` folder. The machine's next run that writes beside it removes it,
except on a URI.
"""

import atexit
import ctypes
import glob
import os
import shutil
import socket
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ravenry.runtime.errors import InputError, RavenryError, first_line
from ravenry.runtime.filesystems.base import FileSystem

PREFIX = ".ravenry"
DRAFT_PREFIX = f"{PREFIX}-draft-"
Staged = tuple[str, Callable[[set[str]], None]]
"""Where to write the draft, and the function that publishes it, given the entries it replaces."""

_AT_FDCWD, _RENAME_EXCHANGE, _RENAME_SWAP = -100, 2, 2


def check_writable(folder: str) -> None:
    """Refuse a local folder that cannot be made or written."""
    nearest = folder
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not os.path.isdir(nearest):
        raise InputError(f"Cannot write to {folder}: {nearest} is a file, not a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {folder}: no permission for {nearest}. Choose another --out.")


@contextmanager
def local(folder: str, name: str) -> Iterator[Staged]:
    """Stage beside the folder, so that one rename publishes; inside it, if the folder itself cannot move."""
    parent = os.path.dirname(folder)
    os.makedirs(parent, exist_ok=True)
    pinned = os.path.isdir(folder) and (
        os.path.ismount(folder) or not os.access(parent, os.W_OK) or os.path.samefile(folder, ".")
    )
    _remove_abandoned_drafts(place := folder if pinned else parent)
    draft = os.path.join(place, f"{name}-{_machine()}")

    def publish(replaced: set[str]) -> None:
        if not os.path.exists(folder):
            os.rename(draft, folder)
        elif pinned or not _exchange_keeping(draft, folder, set(os.listdir(folder)) - replaced):
            entries = os.listdir(draft)
            os.mkdir(f"{draft}/{PREFIX}-old")
            _move_entries(os.rename, folder, draft, replaced, entries)

    with _in_use(draft), _removed_afterwards(partial(shutil.rmtree, draft, ignore_errors=True)):
        os.mkdir(draft)
        try:
            yield draft, publish
        except KeyboardInterrupt:  # Spark's tasks may go on writing for a moment
            atexit.register(shutil.rmtree, draft, ignore_errors=True)
            raise


@contextmanager
def _in_use(draft: str) -> Iterator[None]:
    """Hold a lock beside the draft, which ends with the process. Raises `TimeoutError` if another run holds it."""
    from filelock import FileLock

    with FileLock(path := f"{draft}.lock", timeout=0):
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                os.unlink(path)


def _remove_abandoned_drafts(place: str) -> None:
    """Those of runs that were killed. One that holds part of an earlier result stays."""
    for draft in glob.glob(f"{glob.escape(place)}/{DRAFT_PREFIX}*-{_machine()}"):
        with suppress(OSError), _in_use(draft):
            if not os.path.exists(f"{draft}/{PREFIX}-old"):
                shutil.rmtree(draft)


def _machine() -> str:
    """A lock may not show on another machine that mounts the folder, so each machine tidies only its own drafts."""
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"


@contextmanager
def remote(store: FileSystem, folder: str, name: str) -> Iterator[Staged]:
    """Stage inside the folder: object stores have no atomic rename."""
    draft = f"{folder}/{name}"

    def publish(replaced: set[str]) -> None:
        entries = store.names(draft)
        store.pipe_file(f"{draft}/{PREFIX}-old/{PREFIX}", b"")
        _move_entries(store.mv, folder, draft, replaced, entries)

    with _removed_afterwards(partial(store.rm, draft)):
        yield draft, publish


class _Stranded(RavenryError):
    """A swap could be neither finished nor undone, so the draft holds part of the earlier result."""


@contextmanager
def _removed_afterwards(remove_draft: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except _Stranded:
        raise
    except BaseException:
        remove_draft()
        raise
    remove_draft()


def _move_entries(
    rename: Callable[[str, str], None], folder: str, draft: str, old: Iterable[str], new: Iterable[str]
) -> None:
    """Swap entry by entry, and undo it on failure. `run.json` is absent for as long as the folder is incomplete."""
    record_last = partial(sorted, key=lambda entry: entry == "run.json")
    moves = [(f"{folder}/{entry}", f"{draft}/{PREFIX}-old/{entry}") for entry in reversed(record_last(old))]
    moves += [(f"{draft}/{entry}", f"{folder}/{entry}") for entry in record_last(new)]
    done = []
    try:
        for source, target in moves:
            rename(source, target)
            done.append((source, target))
    except BaseException as cause:
        try:
            for source, target in reversed(done):
                rename(target, source)
        except (OSError, RavenryError):
            raise _Stranded(
                f"Could not replace the result in {folder}: {first_line(cause)}. What is missing of the earlier one "
                f"is in {draft}/{PREFIX}-old. Move it back, or remove the folder."
            ) from None
        raise


def _exchange_keeping(draft: str, folder: str, kept: set[str]) -> bool:
    """Exchange the two folders in one step, with the `kept` entries linked into the draft. False if that cannot be."""
    libc = ctypes.CDLL(None) if os.name == "posix" else None
    paths = os.fsencode(draft), os.fsencode(folder)
    try:
        for entry in kept:
            source, target = os.path.join(folder, entry), os.path.join(draft, entry)
            if os.path.isdir(source) and not os.path.islink(source):
                shutil.copytree(source, target, symlinks=True, copy_function=os.link)
            else:
                os.link(source, target, follow_symlinks=False)
        shutil.copymode(folder, draft)
        if sys.platform == "darwin":
            exchanged = libc is not None and libc.renamex_np(*paths, _RENAME_SWAP) == 0
        else:
            exchanged = (
                libc is not None and libc.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _RENAME_EXCHANGE) == 0
            )
    except (OSError, AttributeError, NotImplementedError):
        exchanged = False
    if not exchanged:
        for entry in kept & set(os.listdir(draft)):
            link = os.path.join(draft, entry)
            (shutil.rmtree if os.path.isdir(link) and not os.path.islink(link) else os.unlink)(link)
    return exchanged
