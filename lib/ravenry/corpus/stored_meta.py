"""A document's metadata as it travels with its origin and lies in an index: as JSON, or blank if there is none.

That of a PDF also has `page starts`, the tokens before each of its later pages, from which a source gets its `page`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import orjson
import pyarrow as pa

from ravenry.io.blocks import Describer
from ravenry.io.metadata import Meta, field_of

META_TYPE = pa.map_(pa.string(), pa.string())
PAGE_STARTS = "page starts"


def packed(meta: Mapping[str, Any] | None) -> str:
    return orjson.dumps(meta).decode() if meta else ""


def unpacked(stored: str | None) -> dict[str, Any]:
    return orjson.loads(stored) if stored else {}


def stored_describer(stored: pa.Array) -> Describer | None:
    """For a block of records that have these metadata."""
    if stored.null_count == len(stored):
        return None
    return lambda numbers: [unpacked(stored[number].as_py()) for number in numbers]


def meta_at(stored: str, token: int | None) -> Meta:
    """The metadata of a place in a document, or with no `token` of the whole of it."""
    meta = unpacked(stored)
    if isinstance(meta.get(PAGE_STARTS), list):
        page_starts = meta.pop(PAGE_STARTS)
        if token is not None:
            meta["page"] = str(bisect_right(page_starts, token) + 1)
    return meta


def group_of(file: str, stored: str, by: str) -> str | None:
    """A document's value of a field. Unless its metadata has one of that name, `file` is its file."""
    return field_of(meta_at(stored, None), by) or (file if by == "file" else None)
