"""Files that are read on the driver."""

import io
from contextlib import AbstractContextManager
from typing import IO

from ravenry.io import files
from ravenry.io.blocks import Faults
from ravenry.io.columns import Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.session import Session


def opened(session: Session, path: str) -> AbstractContextManager[IO[bytes]]:
    """A local or remote file."""
    return files.opened(path if is_remote(path) else local_path(path), file_system(session, path))


def read_bytes(session: Session, path: str) -> bytes:
    with opened(session, path) as file:
        return file.read()


def text_of(path: str, data: bytes, encoding: Encoding = UTF8) -> str:
    """A file's text, whatever its compression and encoding. Its last line gets an end if it has none."""
    reading = files.Reading(Wanted(), "text", passages=True, encoding=encoding)
    return b"".join(b for b in files.read(path, io.BytesIO(data), reading, Faults()) if isinstance(b, bytes)).decode()
