"""One run at a time in a result folder.

A second run is refused. On a URI the hold is a lease, which lapses within a minute of a kill, and two runs that start
in the same instant may both get it.
"""

import os
import random
import re
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX

FORMAT = 2
"""The lock of a result folder."""
LOCK_FILE = f"{PREFIX}-lock"
LEASE_PREFIX = f"{PREFIX}-lease-v{FORMAT}-"
LEASE_SECONDS = 60
_LEASE = re.compile(re.escape(LEASE_PREFIX) + r"(?P<owner>\w+)-(?P<until>\d+)")
_ATTEMPTS = 3


def run_lock(session: Session, folder: str) -> AbstractContextManager[None]:
    """Hold `folder` for the length of a block, or refuse at once if another run holds it."""
    return _lease(file_system(session, folder), folder) if is_remote(folder) else _file_lock(local_path(folder))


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
def _lease(store: FileSystem, folder: str) -> Iterator[None]:
    """Object stores have no locks, so the holder keeps renewing a lease, and one that is not renewed lapses."""
    lease, done = _Lease(store, folder.rstrip("/")), threading.Event()

    def keep_renewing() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            with suppress(InputError):  # the next renewal may get through
                lease.renew()

    if not lease.acquire():
        raise _busy(folder, f" If it was killed, its hold lapses within {LEASE_SECONDS} seconds.")
    renewing = threading.Thread(target=keep_renewing, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        done.set()
        renewing.join()
        lease.release()


class _Lease:
    """An empty file whose name gives its owner and its end.

    A run writes its own file first and looks for others afterwards. So of two runs, at least one sees the other.
    """

    def __init__(self, store: FileSystem, folder: str) -> None:
        self._store, self._folder, self._owner = store, folder, uuid.uuid4().hex
        self._path: str | None = None

    def acquire(self) -> bool:
        for _ in range(_ATTEMPTS):
            if self._has_rival():
                return False
            self.renew()
            if not self._has_rival():
                return True
            self.release()  # the two may have seen each other
            time.sleep(random.SystemRandom().random())
        return False

    def renew(self) -> None:
        path = f"{self._folder}/{LEASE_PREFIX}{self._owner}-{int(time.time()) + LEASE_SECONDS}"
        if path != self._path:
            self._store.pipe_file(path, b"")
            self.release()
            self._path = path

    def release(self) -> None:
        if self._path:
            self._store.rm(self._path)
        self._path = None

    def _has_rival(self) -> bool:
        """Leases that have lapsed are removed."""
        for name in self._store.names(self._folder):
            if (lease := _LEASE.fullmatch(name)) and lease["owner"] != self._owner:
                if int(lease["until"]) > time.time():
                    return True
                self._store.rm(f"{self._folder}/{name}")
        return False


def _busy(folder: str, hint: str = "") -> InputError:
    return InputError(f"Another run is using {folder}. Wait for it to end, or choose another --out.{hint}")
