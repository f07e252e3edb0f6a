"""Grouping the items that were found for one reason."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from ravenry.contamination.method.findings import Grade
from ravenry.corpus.places import Source

_LEAST_NEIGHBOURS = 3
_LINES_PER_NEIGHBOUR = 4


class Found(NamedTuple):
    grade: Grade
    source: Source


def causes_of(found: Mapping[int, Found]) -> dict[int, str]:
    """For items of one benchmark, by their numbers. An item that has its cause to itself is left out."""
    causes: dict[int, str] = {}

    def groups(key: Callable[[Found], Hashable | None]) -> list[tuple[Found, list[int]]]:
        items = defaultdict(list)
        for item, own in found.items():
            if item not in causes and key(own) is not None:
                items[key(own)].append(item)
        return [(found[own[0]], own) for own in items.values() if len(own) > 1]

    for (grade, _), items in groups(lambda own: own.grade.wording):
        causes |= dict.fromkeys(items, f"The wording “{grade.wording}”")
    for (grade, _), items in groups(lambda own: own.grade.text if own.grade.part in ("passage", "answer") else None):
        causes |= dict.fromkeys(items, f"The {grade.part} of item {items[0]}")
    for (_, source), items in groups(lambda own: own.source[:2]):
        is_whole_file = source.origin.row is None
        causes |= dict.fromkeys(items, source.file if is_whole_file else f"Document {source.document} of {source.file}")
    for (_, source), items in groups(lambda own: own.source.file if own.source.line else None):
        lines = [found[item].source.line or 0 for item in items]
        if len(items) >= _LEAST_NEIGHBOURS and max(lines) - min(lines) < _LINES_PER_NEIGHBOUR * len(items):
            causes |= dict.fromkeys(items, f"Lines {min(lines):,} to {max(lines):,} of {source.file}")
    return causes
