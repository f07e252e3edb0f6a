"""Whole files and their records, through the guarded reader."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ravenry.corpus.reading import files
from ravenry.corpus.reading.blocks import Faults, Records
from ravenry.corpus.reading.columns import Wanted
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.runtime.storage import RemoteStore, is_remote, local_path


def read_blocks(session: Session, path: str, reading: files.Reading, faults: Faults) -> Iterator[bytes | Records]:
    remote = is_remote(path)
    with io.BytesIO(RemoteStore(session.get(), path).read(path)) if remote else files.opened(local_path(path)) as file:
        yield from files.read(path, file, reading, faults)


def read_text(session: Session, path: str) -> str:
    """A file's text, whatever its compression and Unicode encoding, with line feeds for line ends."""
    blocks = read_blocks(session, path, files.Reading(Wanted(), "text", passages=True), Faults())
    text = b"".join(block for block in blocks if isinstance(block, bytes)).decode()
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str, source: str) -> dict[str, Any]:
    """A JSON object. A repeated key is refused, since one of its values would be lost."""

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
            raise InputError(f"{source}: {repeated[0]!r} is given more than once. Remove or rename one.")
        return dict(pairs)

    try:
        value = json.loads(text, object_pairs_hook=once_each)
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError(f"{source}: the JSON holds half of a surrogate pair. Remove that \\u escape.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: broken JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{source}: the JSON is nested too deeply.") from None
    if not isinstance(value, dict):
        raise InputError(f"{source}: expected a JSON object, in curly braces.")
    return value
