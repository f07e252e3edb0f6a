"""Drawing false objects: uniformly, by the question's own seed, and never a true one under another name.

A draw excludes whatever shares an id, a label or an alias with an object that the graph gives for the subject or a
namesake, in the relation or in another with the same template. A relation may be symmetric, so triples are also read
backwards. A question with too few candidates is skipped and counted.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ravenry.facts.method.words import key_of

_MULTIPLIER, _INCREMENT, _BITS = 6364136223846793005, 1442695040888963407, 64
"""Knuth's linear congruential generator. It starts far faster than a library's, and there is one per question."""


class Entity(NamedTuple):
    label: str
    id: str
    aliases: Sequence[str] = ()
    evidence: str | None = None


class ObjectPool:
    """The objects of one relation. Those that share a name count as one."""

    def __init__(self, objects: Iterable[Entity]) -> None:
        self._objects: list[Entity] = []
        self._by_label: dict[str, int] = {}
        by_alias, by_id = defaultdict(set), defaultdict(list)
        for entity in sorted(objects, key=lambda entity: entity[:2]):
            place = self._by_label.setdefault(key_of(entity.label), len(self._objects))
            if place == len(self._objects):
                self._objects.append(entity._replace(aliases=()))
            by_id[entity.id].append(place)
            for alias in entity.aliases:
                by_alias[key_of(alias)].add(place)
        self._by_alias, self._by_id = dict(by_alias), dict(by_id)

    def __contains__(self, key: str) -> bool:
        return key in self._by_label

    def without(self, true: Iterable[Entity]) -> Candidates:
        """All but those that share an id with a true object, or whose label or alias is its label, or the reverse."""
        excluded = set[int | None]()
        for entity in true:
            key = key_of(entity.label)
            excluded.update(self._by_id.get(entity.id, ()), self._by_alias.get(key, ()))
            excluded.update(map(self._by_label.get, (key, *map(key_of, entity.aliases))))
        places = sorted(place for place in excluded if place is not None)
        return Candidates(self._objects, [place - rank for rank, place in enumerate(places)])


class Candidates(NamedTuple):
    objects: list[Entity]
    gaps: list[int]
    """How many candidates precede each excluded object. With it, a draw costs the same however many are excluded."""

    def shuffled(self, seed: int) -> Iterator[Entity]:
        """Each candidate once, in random order: a Fisher-Yates shuffle that does only the steps asked for."""
        moved: dict[int, int] = {}
        for remaining in range(len(self.objects) - len(self.gaps), 0, -1):
            seed = (seed * _MULTIPLIER + _INCREMENT) % (1 << _BITS)
            pick = seed * remaining >> _BITS
            rank, moved[pick] = moved.get(pick, pick), moved.get(remaining - 1, remaining - 1)
            yield self.objects[rank + bisect_right(self.gaps, rank)]
