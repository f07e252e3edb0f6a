"""The items of every measure. Generated and training sentences go through the same code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ravenry.syntax.method.inventory import Coder, Ids
from ravenry.syntax.method.measures import LONGEST_PATH, Item, path_measure
from ravenry.syntax.method.parses import Arcs, Tree

ROOT = "\tROOT"
"""The head of a sentence's top word. No real word holds a tab."""
LEAVES, WORDS = "leaves", "words"
"""The tables of the words in trees and in arcs."""
_ARGUMENTS = frozenset(("nsubj", "nsubjpass", "dobj", "iobj"))


class Occurrences(NamedTuple):
    """One measure's items, in the order of their parses."""

    table: str
    ids: Ids
    parses: Ids
    positions: Ids
    """Where in its parse each one is, as `item_at` takes it."""
    words: tuple[str, Ids] | None = None
    """If the measure counts only known words: each item's word, and the table that it is in."""


def tree_items(trees: Sequence[Tree], coder: Coder) -> dict[str, Occurrences]:
    tags = _flat(tree.tags for tree in trees)
    words = coder.strings(LEAVES, _flat(tree.words for tree in trees))
    coder.note("tags", words, tags)
    tagged = coder.pairs("tagged", words, coder.strings("tags", tags))

    def whole(table: str, values: list[Sequence[str]]) -> Occurrences:
        return Occurrences(table, coder.strings(table, _flat(values)), *_places(values))

    return {
        "pos_tags": Occurrences("tagged", tagged, *_places([tree.words for tree in trees]), (LEAVES, words)),
        "cfg_rules": whole("rules", [tree.rules for tree in trees]),
        "pos_sequences": whole("sequences", [(" ".join(tree.tags),) for tree in trees]),
        "constituency_structures": whole("shapes", [(tree.shape,) if tree.shape else () for tree in trees]),
    }


def arc_items(all_arcs: Sequence[Arcs], coder: Coder) -> dict[str, Occurrences]:
    """All the parses are taken as one forest, under a single root that follows their last word."""
    parses, positions = _places([arcs.words for arcs in all_arcs])
    spelled, labels = _flat(arcs.words for arcs in all_arcs), _flat(arcs.labels for arcs in all_arcs)
    heads = np.fromiter(chain.from_iterable(arcs.heads for arcs in all_arcs), np.int64, len(parses))
    heads = np.where(heads > 0, np.arange(len(heads)) - positions + heads - 1, len(heads))
    nodes = coder.strings(WORDS, [*spelled, ROOT])
    words, head_words = nodes[:-1], nodes[heads]

    ends = np.column_stack([words, head_words]).ravel()
    sides = np.tile(np.array([0, 1], np.int32), len(words))
    roles = coder.pairs("roles", ends, coder.strings("labels", labels).repeat(2) * 2 + sides)
    items = {
        "dependency_roles": Occurrences(
            "roles", roles, parses.repeat(2), positions.repeat(2) * 2 + sides, (WORDS, ends)
        )
    }

    for kind, steps in (("labeled", roles[::2]), ("unlabeled", words)):
        items[path_measure(kind, 1)], paths = Occurrences(WORDS, words, parses, positions), nodes
        for length in range(2, LONGEST_PATH + 1):
            name = path_measure(kind, length)
            items[name] = Occurrences(name, coder.pairs(name, steps, paths[heads]), parses, positions)
            paths = np.append(items[name].ids, np.int32(-1))
        items[f"dependency_arcs_{kind}"] = items[path_measure(kind, 2)]

    frames = _frames(heads.tolist(), labels, len(heads))
    at = np.array(list(frames), np.int64)
    framed = coder.pairs("framed", words[at], coder.strings("frames", list(frames.values())))
    items["argument_structures"] = Occurrences("framed", framed, parses[at], positions[at], (WORDS, words[at]))

    arguments = [at for at, label in enumerate(labels) if label in _ARGUMENTS]
    determiners = [at for at, label in enumerate(labels) if label == "det"]
    coder.note("frames", words[at], frames.values())
    coder.note("roles", words[arguments], (_role(labels[at], False) for at in arguments))
    coder.note("roles", head_words[arguments], (_role(labels[at], True) for at in arguments))
    coder.note("determiners", head_words[determiners], (spelled[at].lower() for at in determiners))
    return items


def item_at(measure: str, parse: Tree | Arcs, position: int) -> Item:
    """Spell out an occurrence of a measure that has examples."""
    if isinstance(parse, Tree):
        if measure == "pos_tags":
            return parse.tags[position], parse.words[position]
        if measure == "cfg_rules":
            return tuple(parse.rules[position].split(" "))
        if measure == "pos_sequences":
            return tuple(parse.tags)
        return (parse._replace(words=["w"] * len(parse.words)).brackets(),)
    if measure == "argument_structures":
        return parse.words[position], _frames([head - 1 for head in parse.heads], parse.labels, -1)[position]
    at, as_head = divmod(position, 2) if measure == "dependency_roles" else (position, 0)
    label, word, head = parse.labels[at], parse.words[at], parse.words[parse.heads[at] - 1] if parse.heads[at] else ROOT
    if measure == "dependency_roles":
        return head if as_head else word, _role(label, bool(as_head))
    return (label, word, head) if measure == "dependency_arcs_labeled" else (word, head)


def spelled_out(item: Item) -> str:
    return " ".join(part.strip() for part in item)


def arcs_at(measure: str, arcs: Arcs, position: int) -> set[int]:
    """The dependents, counted from 0, of the arcs that make up an occurrence."""
    if measure != "argument_structures":
        return {position // 2 if measure == "dependency_roles" else position}
    heads = [head - 1 for head in arcs.heads]
    own = {at for at in _frame_members(heads, arcs.labels) if heads[at] == position}
    return own | {at for at, label in enumerate(arcs.labels) if label == "pobj" and heads[at] in own}


def _role(label: str, as_head: bool) -> str:
    """RAVEN's notation: `_nsubj` is a subject, and `nsubj_` is a word that has one."""
    return f"{label}_" if as_head else f"_{label}"


def _frame_members(heads: Sequence[int], labels: Sequence[str]) -> list[int]:
    with_object = {head for head, label in zip(heads, labels, strict=True) if label == "pobj"}
    return [at for at, label in enumerate(labels) if label in _ARGUMENTS or (label == "prep" and at in with_object)]


def _frames(heads: Sequence[int], labels: Sequence[str], root: int) -> dict[int, str]:
    """The frame of each word that has an argument, in the order of the words."""
    members: dict[int, list[str]] = {}
    for at in _frame_members(heads, labels):
        members.setdefault(heads[at], []).append("pobj" if labels[at] == "prep" else labels[at])
    members.pop(root, None)
    return {head: ",".join(sorted(own)) for head, own in sorted(members.items()) if not _ARGUMENTS.isdisjoint(own)}


def _flat(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(chain.from_iterable(lists))


def _places(lists: Sequence[Sequence[str]]) -> tuple[Ids, Ids]:
    """For each element of the lists: which list it is in, and where."""
    sizes = np.fromiter(map(len, lists), np.int32, len(lists))
    owners = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    return owners, (np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]).astype(np.int32)
