"""The fields of a row: their names, and taking values out of it by their paths."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

_SLICE = re.compile(r"(\d*):(\d*)")
_LISTED = 40


@lru_cache(4096)
def plain(name: str) -> str:
    """A column's name without the differences that typing and spreadsheets bring."""
    return "_".join(name.replace("\ufeff", "").replace("-", " ").split()).casefold()


@lru_cache(256)
def by_plain_name(names: tuple[Any, ...]) -> dict[str, Any]:
    """Each of these names under its plain form. Of several that are alike, the first is taken."""
    return {plain(str(name)): name for name in reversed(names)}


def value_at(value: Any, path: str) -> Any:
    """The value at a dotted path, in any letter case, or None.

    In a list, `0` picks an item, `1:` picks several, and a name is looked up in every item.
    """
    name, _, rest = path.partition(".")
    if isinstance(value, dict):
        if path in value:
            return value[path]
        keys = by_plain_name(tuple(value))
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


def first_value(row: Any, paths: Iterable[str]) -> Any:
    """The value at the first of these paths that has one, or None."""
    for path in paths:
        value = value_at(row, path)
        if value is not None:
            return value
    return None


def leaves(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each field that is no object, under its dotted name."""
    pending = [(prefix, iter(row.items()))]
    while pending:
        outer, fields = pending[-1]
        for name, value in fields:
            if isinstance(value, dict):
                pending.append((f"{outer}{name}.", iter(value.items())))
                break
            yield f"{outer}{name}", value
        else:
            pending.pop()


def column_names(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """The fields that any row has, and those of the objects in them under dotted names."""
    names: dict[str, str] = {}
    for row in rows:
        for name, value in row.items():
            inner = (f"{name}.{key}" for key in value) if isinstance(value, Mapping) else ()
            for own in (name, *inner):
                names.setdefault(plain(own), own)
    return list(names.values())


def listed_columns(names: Sequence[str]) -> str:
    """The sentence with which a refusal shows what a file has."""
    return f"The columns are: {', '.join(name[:_LISTED] for name in names[:_LISTED]) or 'none'}."
