"""The kernels of the co-occurrence search: listing the mentions in a run of tokens, and pairing them up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ravenry.corpus.automaton import Ints
from ravenry.corpus.phrases import AHEAD, Endings
from ravenry.corpus.tokens import Longs
from ravenry.runtime.jit import inline, kernel, prefetch


class Lists(NamedTuple):
    """Lists of numbers laid end to end. List i is `values[bounds[i] : bounds[i + 1]]`."""

    bounds: Longs
    values: Longs

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Lists:
        values = np.array([value for own in lists for value in own], np.int64)
        return cls(np.cumsum([0, *map(len, lists)], dtype=np.int64), values)


@inline
def _inside(endings: Endings, outer: int, size: int, end: int, states: Ints, lengths: Ints) -> bool:
    """Whether the `size` tokens that stop at `end` are part of an occurrence of the phrase `outer`."""
    for position in range(end, min(end + endings.sizes[outer] - size + 1, len(states))):
        phrase = endings.nearest[states[position]]
        while phrase >= 0 and phrase != outer:
            phrase = endings.shorter[phrase]
        if phrase == outer and endings.sizes[outer] <= lengths[position]:
            return True
    return False


@kernel
def list_mentions(endings: Endings, named: Lists, outers: Lists, states: Ints, lengths: Ints) -> Longs:
    """A row per mention, in order: its entity, its last position and its length.

    `named` lists each phrase's entities, and `outers` the phrases within which an entity's name does not count.
    """
    mentions, count = np.empty((len(states) + len(named.values), 3), np.int64), 0
    end = 0
    while end < len(states):
        if count + len(named.values) > len(mentions):
            mentions = np.concatenate((mentions, mentions))
        end, count = _fill(mentions, count, end, endings, named, outers, states, lengths)
    return mentions[:count]


@inline
def _fill(
    mentions: Longs, count: int, end: int, endings: Endings, named: Lists, outers: Lists, states: Ints, lengths: Ints
) -> tuple[int, int]:
    """Add mentions for as long as there is room for all that one token can end."""
    while end < len(states) and count + len(named.values) <= len(mentions):
        if end + AHEAD < len(states):
            prefetch(endings.nearest, states[end + AHEAD])
        phrase = endings.nearest[states[end]]
        while phrase >= 0:
            size = endings.sizes[phrase]
            for slot in range(named.bounds[phrase], named.bounds[phrase + 1] if size <= lengths[end] else 0):
                entity, hidden = named.values[slot], False
                for at in range(outers.bounds[entity], outers.bounds[entity + 1]):
                    hidden = hidden or _inside(endings, outers.values[at], size, end, states, lengths)
                if not hidden:
                    mentions[count, 0], mentions[count, 1], mentions[count, 2] = entity, end, size
                    count += 1
            phrase = endings.shorter[phrase]
        end += 1
    return end, count


@kernel
def pair_up(mentions: Longs, stops: Longs, reach: int, once: bool, pairs: Lists, objects: Lists, notes: Longs) -> Longs:
    """A row per mention of a pair's subject that ends within `reach` of one of its objects: the pair and the mention.

    Documents end at `stops`. With `once`, a subject that was mentioned within reach already is passed over. `pairs`
    lists each entity's pairs and `objects` each pair's entities. `notes` is two rows of -1, and is left that way.
    """
    latest, taken = notes[0], notes[1]
    found = [0][:0]  # an empty list whose type numba can tell
    ahead = document = 0
    for mention in range(len(mentions)):
        entity, end = mentions[mention, 0], mentions[mention, 1]
        while stops[document] <= end:
            document += 1
        first = max(end - reach, stops[document - 1] if document else 0)
        while ahead < len(mentions) and mentions[ahead, 1] < min(end + reach + 1, stops[document]):
            latest[mentions[ahead, 0]] = mentions[ahead, 1]
            ahead += 1
        if once and taken[entity] >= first:
            continue
        taken[entity] = end
        for slot in range(pairs.bounds[entity], pairs.bounds[entity + 1]):
            pair = pairs.values[slot]
            for at in range(objects.bounds[pair], objects.bounds[pair + 1]):
                if latest[objects.values[at]] >= first:
                    found.append(pair)
                    found.append(mention)
                    break
    for mention in range(len(mentions)):
        latest[mentions[mention, 0]] = taken[mentions[mention, 0]] = -1
    return np.array(found, np.int64).reshape(-1, 2)
