"""Taking values out of a record by their paths."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ravenry.io.columns import plain

Record = Mapping[str, Any]
_SLICE = re.compile(r"(\d*):(\d*)")


def value_at(value: Any, path: str) -> Any:
    """The value at a dotted path, in any letter case, or None.

    In a list, `0` picks an item, `1:` picks several, and a name is looked up in every item.
    """
    name, _, rest = path.partition(".")
    if isinstance(value, Mapping):
        if path in value:
            return value[path]
        keys = {plain(str(key)): key for key in value}
        if plain(path) in keys:
            return value[keys[plain(path)]]
        inner = value.get(keys.get(plain(name))) if rest else None
    elif not isinstance(value, list):
        return None
    elif name.isdecimal():
        inner = value[int(name)] if int(name) < len(value) else None
    elif bounds := _SLICE.fullmatch(name):
        inner = value[int(bounds[1] or 0) : int(bounds[2] or len(value))]
    else:
        found = [value_at(item, path) for item in value]
        return found if any(own is not None for own in found) else None
    return value_at(inner, rest) if rest else inner


def strings_in(value: Any, numbers: bool = False) -> Iterator[str]:
    """The text in a field: a string, a list of choices, or messages. An answer or a choice may be one of `numbers`."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping):
            pending += [value[key] for key in ("text", "content") if key in value] or reversed(list(value.values()))
        elif isinstance(value, list):
            pending += reversed(value)
        elif numbers and isinstance(value, int | float):
            yield str(value)


def text_at(record: Record, paths: tuple[str, ...], between: str = "\n") -> str:
    texts = (text.strip() for path in paths for text in strings_in(value_at(record, path)))
    return between.join(filter(None, texts))


def column_names(records: list[Record]) -> list[str]:
    """The fields that any record has, and those of the objects in them under dotted names."""
    names: dict[str, str] = {}
    for record in records:
        for name, value in record.items():
            inner = (f"{name}.{key}" for key in value) if isinstance(value, Mapping) else ()
            for own in (name, *inner):
                names.setdefault(plain(own), own)
    return list(names.values())
