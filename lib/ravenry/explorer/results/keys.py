"""The keys by which addresses name items.

A key is a digest of what makes a row the item that it is, and a digest of the row's values. So an address still finds
its item after a rerun has moved or changed it. If the item is gone, or it has changed and nothing tells it from another
one, the address finds nothing.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

from ravenry.contract.tables import Row
from ravenry.explorer.results.folder import NotFound
from ravenry.explorer.results.selection import DIGEST_SEPARATOR, Selection, filter_text
from ravenry.explorer.results.table import Table

_KEY = re.compile(r"([a-z])([0-9a-f]{16})-([0-9a-f]{8})")
_ROWS_AT_ONCE = 1000
_KINDS_OF_TEXT = {"p": {"prompt": "any"}, "i": {"id": "any"}, "r": {}}
"""A key's first letter says which columns it is of. It stands for a text with a prompt, an id or neither."""


class Found(NamedTuple):
    number: int
    has_changed: bool


def key_of(table: Table, row: Row) -> str:
    """The row must have all of the table's `plain` columns."""
    key = table.declared.key_of({name: row[name] for name in table.plain})
    kind = next(kind for kind in _KINDS_OF_TEXT if _key_columns(table, kind) == key)
    identity = _digest(row[name] for name in _identity(table, kind))
    return f"{kind}{identity[:16]}-{_values_digest(table, row)}"


def find_key(table: Table, key: str) -> Found:
    parsed = _KEY.fullmatch(key)
    if not parsed or parsed[1] not in _KINDS_OF_TEXT:
        raise NotFound("This address names no item. It may have been cut short.")
    selection = Selection(digest=(tuple(_identity(table, parsed[1])), parsed[2]))
    total, first = table.select(selection, 0, 1)
    for skip in range(0, total, _ROWS_AT_ONCE):
        numbers = table.select(selection, skip, _ROWS_AT_ONCE).numbers
        for number, row in zip(numbers, table.rows.take(numbers, table.plain).to_pylist(), strict=True):
            if _values_digest(table, row) == parsed[3]:
                return Found(number, has_changed=False)
    if total != 1 or not table.declared.key:
        raise NotFound("The result no longer has this item as it was. It has been run again since the link was made.")
    return Found(first[0], has_changed=True)


def _key_columns(table: Table, kind: str) -> list[str]:
    known = {name: value for name, value in _KINDS_OF_TEXT[kind].items() if table.has(name)}
    return table.declared.key_of(dict.fromkeys(table.plain) | known)


def _identity(table: Table, kind: str) -> list[str]:
    """The model, the id and the key. If the key is only a row's number, or there is none, the row's texts and names."""
    key = _key_columns(table, kind)
    if not key or "passage" in key:
        key += [own.name for own in table.columns if own.kind in ("text", "name", "category")]
    names = dict.fromkeys(["model", "id", *key])
    return [name for name in names if table.has(name) and _is_exact(table.rows.schema.field(name).type)]


def _is_exact(kind: pa.DataType) -> bool:
    """Whether Python and DuckDB write its values alike."""
    tests = pa.types.is_string, pa.types.is_large_string, pa.types.is_integer, pa.types.is_boolean
    return any(test(kind) for test in tests)


def _values_digest(table: Table, row: Row) -> str:
    """A text that has only moved to another row of the input has not changed."""
    return _digest(row[name] for name in table.plain if name != "passage")[:8]


def _digest(values: Iterable[object]) -> str:
    text = "".join(filter_text(value) + DIGEST_SEPARATOR for value in values)
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
