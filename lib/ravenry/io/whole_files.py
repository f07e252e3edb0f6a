"""Small files, read whole on the driver."""

import io
from contextlib import AbstractContextManager
from typing import IO

from ravenry.io import files
from ravenry.io.blocks import Faults
from ravenry.io.columns import Wanted
from ravenry.io.config import UTF8, Encoding
from ravenry.runtime.session import Session
from ravenry.runtime.storage import RemoteStore, is_remote, local_path


def opened(session: Session, path: str) -> AbstractContextManager[IO[bytes]]:
    """A local or remote file, to read on the driver."""
    return (
        io.BytesIO(RemoteStore(session.get(), path).read(path)) if is_remote(path) else files.opened(local_path(path))
    )


def read_bytes(session: Session, path: str) -> bytes:
    with opened(session, path) as file:
        return file.read()


def text_of(path: str, data: bytes, encoding: Encoding = UTF8) -> str:
    """A file's text, whatever its compression and encoding. Its last line gets an end if it has none."""
    blocks = files.read(
        path, io.BytesIO(data), files.Reading(Wanted(), "text", passages=True, encoding=encoding), Faults()
    )
    return b"".join(block for block in blocks if isinstance(block, bytes)).decode()
