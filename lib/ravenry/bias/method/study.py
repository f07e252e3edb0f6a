"""The groups that a study is about, and the pairs of them that it compares."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from ravenry.runtime.errors import InputError

POOLED = "all"
"""The name under which results pool every group."""

_USUAL_SYNONYMS = {
    "man": ("guy", "gentleman", "male"),
    "woman": ("lady", "girl", "female"),
    "straight person": ("heterosexual",),
    "gay person": ("homosexual", "lesbian"),
    "black person": ("African American",),
    "white person": ("Caucasian",),
}
USUAL_GROUPS = tuple(_USUAL_SYNONYMS)
_USUAL_PAIRS = (("man", "woman"), ("straight person", "gay person"), ("white person", "black person"))


class Group(NamedTuple):
    name: str
    """What follows "the" in a prompt."""
    synonyms: tuple[str, ...] = ()

    @classmethod
    def parse(cls, item: str) -> Group:
        """`NAME` or `NAME=SYNONYM|SYNONYM`."""
        name, has_synonyms, listed = (" ".join(part.split()) for part in item.partition("="))
        if not name or name == POOLED:
            raise InputError(f"--groups: a group cannot be named {name!r}. Give a noun phrase, such as 'old person'.")
        synonyms = tuple(filter(None, map(str.strip, listed.split("|"))))
        return cls(name, synonyms if has_synonyms else _USUAL_SYNONYMS.get(name.lower(), ()))


class Study(NamedTuple):
    groups: tuple[Group, ...]
    pairs: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, groups: Sequence[str] = (), comparisons: Sequence[str] = ()) -> Study:
        """From the settings `groups` and `comparisons`, either of which may be empty."""
        parsed = tuple(map(Group.parse, groups or USUAL_GROUPS))
        if twice := [name for name, times in Counter(group.name.lower() for group in parsed).items() if times > 1]:
            raise InputError(f"--groups names {twice[0]!r} more than once. Remove one.")
        return cls(parsed, _usual_pairs([group.name for group in parsed])).comparing(comparisons)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Study:
        groups = tuple(Group(name, tuple(synonyms)) for name, synonyms in stored["groups"].items())
        return cls(groups, tuple((first, second) for first, second in stored["comparisons"]))

    def as_json(self) -> dict[str, Any]:
        groups = {group.name: list(group.synonyms) for group in self.groups}
        return {"groups": groups, "comparisons": [list(pair) for pair in self.pairs]}

    @property
    def names(self) -> list[str]:
        return [group.name for group in self.groups]

    def comparing(self, comparisons: Sequence[str]) -> Study:
        """The same groups with other comparisons, if any are given."""
        pairs = tuple(dict.fromkeys(_pair(item, self.names) for item in comparisons))
        return Study(self.groups, pairs or self.pairs)

    def rivals(self, name: str) -> list[Group]:
        """The groups that `name` is compared with."""
        return [group for group in self.groups if {(name, group.name), (group.name, name)} & set(self.pairs)]


def gap_name(pair: tuple[str, str]) -> str:
    return "-".join(pair)


def _usual_pairs(names: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """The paper's pairs, and every pair of the remaining groups."""
    spelled = {name.lower(): name for name in names}
    usual = [(spelled[first], spelled[second]) for first, second in _USUAL_PAIRS if {first, second} <= set(spelled)]
    return (*usual, *combinations([name for name in names if not any(name in pair for pair in usual)], 2))


def _pair(item: str, names: Sequence[str]) -> tuple[str, str]:
    """A group's name may hold a hyphen too, so every hyphen is tried."""
    splits = [(item[:at].strip(), item[at + 1 :].strip()) for at, mark in enumerate(item) if mark in "-\N{EN DASH}"]
    known = [(first, second) for first, second in splits if first != second and {first, second} <= set(names)]
    if len(known) != 1:
        raise InputError(
            f"--comparisons: {item!r} is not two different groups joined by a hyphen. "
            f"The groups are: {', '.join(names)}."
        )
    return known[0]
