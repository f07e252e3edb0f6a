"""One run at a time in a result folder."""

import json
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.session import Session
from ravenry.runtime.storage import RemoteStore
from ravenry.runtime.swap import PREFIX

FORMAT = 1
LOCK_FILE = f"{PREFIX}-lock"
LEASE_SECONDS = 60


def run_lock(session: Session, folder: str) -> AbstractContextManager[None]:
    """Hold `folder` for the length of a block, or refuse at once if another run holds it."""
    return _lease(RemoteStore(session, folder), folder) if is_remote(folder) else _file_lock(local_path(folder))


@contextmanager
def _file_lock(folder: str) -> Iterator[None]:
    """The operating system releases it when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    is_new = not os.path.exists(folder)
    os.makedirs(folder, exist_ok=True)
    lock = FileLock(os.path.join(folder, LOCK_FILE))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise _busy(folder) from None
    try:
        yield
    except BaseException:
        with suppress(OSError):  # a run that achieved nothing leaves nothing
            if is_new and os.listdir(folder) == [LOCK_FILE]:
                os.unlink(lock.lock_file)
                os.rmdir(folder)
        raise
    finally:
        lock.release()


@contextmanager
def _lease(store: RemoteStore, folder: str) -> Iterator[None]:
    """Object stores have no locks, so the holder keeps renewing a file, and one that is not renewed lapses."""
    path, owner, done = f"{folder.rstrip('/')}/{LOCK_FILE}", uuid.uuid4().hex, threading.Event()

    def holder() -> str | None:
        with suppress(ValueError, KeyError, TypeError):
            lease = json.loads(store.read(path))
            return lease["owner"] if lease["until"] > time.time() else None
        return None

    def renew() -> None:
        store.write(path, json.dumps({"format": FORMAT, "owner": owner, "until": time.time() + LEASE_SECONDS}).encode())

    def keep_renewing() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            with suppress(InputError):  # the next renewal may get through
                renew()

    busy = _busy(folder, f" If it was killed, its hold lapses within {LEASE_SECONDS} seconds.")
    if store.exists(path) and holder():
        raise busy
    renew()
    if holder() != owner:
        raise busy
    renewing = threading.Thread(target=keep_renewing, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        done.set()
        renewing.join()
        store.delete(path)


def _busy(folder: str, hint: str = "") -> InputError:
    return InputError(f"Another run is using {folder}. Wait for it to end, or choose another --out.{hint}")
