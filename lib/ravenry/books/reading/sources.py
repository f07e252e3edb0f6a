"""Whole files of text and of JSON, and telling the user by name what was left out."""

import json
import os
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from ravenry.io.config import Encoding
from ravenry.io.listing import Listing
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def read_text(session: Session, path: str, encoding: Encoding) -> str:
    """A file's text, whatever its compression, with line feeds for line ends."""
    return text_of(path, read_bytes(session, path), encoding).replace("\r\n", "\n").replace("\r", "\n")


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


def skip_listed(run: Run, kind: str, items: Sequence[str], what: str, consequence: str) -> None:
    """Count the items, if there are any, and name the first few after `consequence`."""
    if items:
        run.skip({kind: len(items)}, what, f"{consequence} {some(items)}.")


def skip_other_files(run: Run, location: str, listing: Listing, used: Collection[str]) -> None:
    others = sorted({*(file.path for file in listing.files), *listing.ignored, *listing.notes} - set(used))
    names = [os.path.basename(path) for path in others]
    skip_listed(run, "other_files", names, f"{location} holds files of other kinds", "Not read:")
