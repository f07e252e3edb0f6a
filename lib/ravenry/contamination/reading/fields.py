"""The text in a benchmark's fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ravenry.io.fields import value_at

Record = Mapping[str, Any]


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
