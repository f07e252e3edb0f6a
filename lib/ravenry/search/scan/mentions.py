"""The kernels of the co-occurrence search: listing the mentions in a run of tokens, and pairing them up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel, prefetch
from ravenry.search.scan.phrases import AHEAD, Endings

WHOLE_DOCUMENT = 1 << 60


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


class Links(NamedTuple):
    """For each entity, a link to every object of every pair whose subject it is. One pair's links are adjacent."""

    objects: Lists
    pairs: Longs
    """The pair of each link."""


class Notes(NamedTuple):
    """Room for `pair_up` to work in, which it leaves as it found it."""

    latest: Longs
    taken: Longs
    kept: Longs

    @classmethod
    def of(cls, entities: int, pairs: int) -> Notes:
        return cls(np.full(entities, -1, np.int64), np.full(entities, -1, np.int64), np.zeros(pairs, np.int64))


@kernel
def pair_up(
    counts: Longs, mentions: Longs, stops: Longs, own: Longs, reach: int, limit: int, links: Links, notes: Notes
) -> Longs:
    """For each pair, count the mentions of its subject that end within `reach` of the end of one of its objects.

    With `WHOLE_DOCUMENT` for `reach`, a document counts once. Documents end at `stops`, and only the mentions in the
    range `own` are counted. Returns a row for each pair's first `limit`: the pair and the mention.
    """
    (bounds, objects), (latest, taken, kept) = links.objects, notes
    found = [0][:0]  # an empty list whose type numba can tell
    ahead = document = 0
    for mention in range(own[0], own[1]):
        entity, end = mentions[mention, 0], mentions[mention, 1]
        if bounds[entity] == bounds[entity + 1]:
            continue
        while stops[document] <= end:
            document += 1
        first, stop = max(end - reach, stops[document - 1] if document else 0), min(end + reach + 1, stops[document])
        if reach == WHOLE_DOCUMENT and taken[entity] >= first:
            continue
        while ahead < len(mentions) and mentions[ahead, 1] < stop:
            latest[mentions[ahead, 0]] = mentions[ahead, 1]
            ahead += 1
        taken[entity], counted = end, -1
        for link in range(bounds[entity], bounds[entity + 1]):
            if latest[np.uint64(objects[np.uint64(link)])] >= first and links.pairs[link] != counted:
                counted = links.pairs[link]
                counts[counted] += 1
                if kept[counted] < limit:
                    kept[counted] += 1
                    found.append(counted)
                    found.append(mention)
    for mention in range(len(mentions)):
        latest[mentions[mention, 0]] = taken[mentions[mention, 0]] = -1
    for pair in found[::2]:
        kept[pair] = 0
    return np.array(found, np.int64).reshape(-1, 2)
