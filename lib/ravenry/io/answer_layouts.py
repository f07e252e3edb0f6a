"""The known layouts of answers and of requests. They are data, and `answer_layouts.yaml` explains their keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import yaml

from ravenry.io.fields import by_plain_name, plain, value_at

Side = Literal["answers", "requests"]


class AnswerLayout(NamedTuple):
    has: Sequence[str] = ()
    answers: Sequence[str] = ()
    form: Literal["parts", "turns", "tree"] | None = None
    prompt: Sequence[str] = ()
    later: str | None = None
    id: Sequence[str] = ()
    model: Sequence[str] = ()
    models: Sequence[str] = ()
    may_fail: bool = False
    repeats: bool = False
    history: bool = False


def layout_of(row: Any, side: Side, plain_columns: tuple[str, ...]) -> AnswerLayout | None:
    """The first known layout that fits a row. None fits one that has a string in any of the `plain_columns`."""
    if not isinstance(row, dict):
        return None
    for layout in _candidates(tuple(row), side):
        if all(value_at(row, path) is not None for path in layout.has):
            return None if any(isinstance(value_at(row, name), str) for name in plain_columns) else layout
    return None


def each_at(value: Any, path: str) -> Iterator[Any]:
    """The values at a path, in which `*` stands for each item of a list. A value that is no list is its only item."""
    before, star, after = path.partition("*")
    found = value_at(value, before.strip(".")) if before.strip(".") else value
    if not star:
        yield found
    elif found is not None:
        for item in found if isinstance(found, list) else [found]:
            yield from each_at(item, after)


@lru_cache(256)
def _candidates(keys: tuple[str, ...], side: Side) -> list[AnswerLayout]:
    """The layouts that a row with these keys may have."""
    names = by_plain_name(keys)
    return [own for own in _layouts()[side] if all(plain(path.partition(".")[0]) in names for path in own.has)]


@cache
def _layouts() -> dict[str, list[AnswerLayout]]:
    described = yaml.safe_load(files(__package__).joinpath("answer_layouts.yaml").read_bytes())
    return {side: [AnswerLayout(**keys) for keys in layouts.values()] for side, layouts in described.items()}
