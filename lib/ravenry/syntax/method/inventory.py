"""Exact numbers for the generated items, and what training text shows about them.

Every item is a string or a pair of numbers, and a long item is a pair of shorter ones. No hash is involved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field
from itertools import repeat
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
"""Numbers within one table. -1 stands for no item, or for one that was never generated."""


class Coder(Protocol):
    def strings(self, table: str, values: Sequence[str]) -> Ids: ...

    def pairs(self, table: str, left: Ids, right: Ids) -> Ids: ...

    def note(self, kind: str, words: Ids, values: Iterable[str]) -> None:
        """Take note that each of the words occurred with a value, such as a tag."""


@dataclass
class Inventory:
    """Numbers the generated items. Each table of pairs is filled by one call."""

    numbers: dict[str, dict[str, int]] = field(default_factory=dict)
    keys: dict[str, NDArray[np.int64]] = field(default_factory=dict)

    def strings(self, table: str, values: Sequence[str]) -> Ids:
        numbers = self.numbers.setdefault(table, {})
        return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)

    def pairs(self, table: str, left: Ids, right: Ids) -> Ids:
        at, keys = _keys(left, right)
        ids = np.full(len(left), -1, np.int32)
        self.keys[table], ids[at] = np.unique(keys, return_inverse=True)
        return ids

    def note(self, kind: str, words: Ids, values: Iterable[str]) -> None:
        """Only training text makes a word's history."""


@dataclass
class Sightings:
    """What some training text holds of an inventory. Its size depends on the inventory, not on that text."""

    seen: dict[str, NDArray[np.bool_]]
    history: defaultdict[str, set[tuple[int, str]]] = field(default_factory=lambda: defaultdict(set))

    def absorb(self, other: Sightings) -> None:
        for table, seen in other.seen.items():
            self.seen[table] = self.seen[table] | seen
        for kind, facts in other.history.items():
            self.history[kind] |= facts


class Sieve:
    """Looks training items up in an inventory, keeps the evidence and drops the rest."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        tables: dict[str, Sized] = {**inventory.numbers, **inventory.keys}
        self.evidence = Sightings({table: np.zeros(len(items), np.bool_) for table, items in tables.items()})

    def strings(self, table: str, values: Sequence[str]) -> Ids:
        ids = np.fromiter(map(self._inventory.numbers[table].get, values, repeat(-1)), np.int32, len(values))
        self.evidence.seen[table][ids[ids >= 0]] = True
        return ids

    def pairs(self, table: str, left: Ids, right: Ids) -> Ids:
        known, ids = self._inventory.keys[table], np.full(len(left), -1, np.int32)
        if len(known):
            at, keys = _keys(left, right)
            nearest = np.searchsorted(known, keys).clip(max=len(known) - 1)
            found = known[nearest] == keys
            ids[at[found]] = nearest[found]
            self.evidence.seen[table][nearest[found]] = True
        return ids

    def note(self, kind: str, words: Ids, values: Iterable[str]) -> None:
        self.evidence.history[kind].update(zip(words.tolist(), values, strict=True))


def _keys(left: Ids, right: Ids) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    at = np.flatnonzero((left >= 0) & (right >= 0))
    return at, left[at].astype(np.int64) << 32 | right[at]
