"""A suffix automaton over many token sequences, in flat arrays.

A state stands for the n-grams that end at the same places in the sequences. They are suffixes of its longest one,
down to one more than the length of its suffix link's. So a state and a length name one n-gram. State 0 is the root.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints
from ravenry.runtime.jit import inline, ints_equal, kernel, lowest_bit, prefetch

_MULTIPLIER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
# A bucket is one cache line: five states, their five tokens, their five targets, and -1 if it overflowed into the next.
_ROOM, _BUCKET = 5, np.uint64(16)
_TOKEN, _TARGET, _OVERFLOW = np.uint64(5), np.uint64(10), np.uint64(15)


class Automaton(NamedTuple):
    roots: Ints
    """The state after each token alone, or 0. An extra last entry serves the unknown token, -1."""
    edges: Ints
    """Every other edge, in a hash table of buckets."""
    links: Ints
    lengths: Ints


def build(ids: Ints, stops: NDArray[np.int64], vocabulary_size: int) -> tuple[Automaton, Ints]:
    """The automaton of the sequences that end at `stops`, and the state that each position's prefix reaches."""
    work = _workspace(len(ids), np.zeros(vocabulary_size + 1, np.int32), _buckets(len(ids) + 1))
    reached = _add_sequences(work, ids, stops)
    roots, edges, links, lengths, *_, (states, _) = work
    return Automaton(roots, edges, links[: states + 1], lengths[: states + 1]), reached  # the rest was never touched


def _buckets(count: int) -> Ints:
    """Empty buckets on cache-line boundaries. One per token is room for the three edges that a token can add."""
    memory = np.zeros((count + 1) * int(_BUCKET), np.int32)
    return memory[-memory.ctypes.data % 64 // 4 :][: count * int(_BUCKET)]


@inline
def home(edges: Ints, state: int, token: int) -> np.uint64:
    """The bucket where the search for an edge starts."""
    mixed = (np.uint64(state) << _HALF | np.uint64(np.uint32(token))) * _MULTIPLIER
    mixed = (mixed ^ mixed >> _HALF) * _MULTIPLIER >> _HALF
    return (mixed * (np.uint64(len(edges)) // _BUCKET) >> _HALF) * _BUCKET


@inline
def _next(edges: Ints, bucket: np.uint64) -> np.uint64:
    return bucket + _BUCKET if bucket + _BUCKET < np.uint64(len(edges)) else np.uint64(0)


@inline
def target_from(edges: Ints, bucket: np.uint64, state: int, token: int) -> int:
    """Where an edge leads, or 0, given its `home`. Not for the root."""
    while True:
        found = ints_equal(edges, bucket, state) & ints_equal(edges, bucket, token) >> _TOKEN
        # With no such edge, this reads the overflow mark as a sixth target.
        target = edges[bucket + _TARGET + np.uint64(lowest_bit(found | np.uint64(1 << _ROOM)))]
        if target >= 0:
            return target
        bucket = _next(edges, bucket)


@inline
def _target(roots: Ints, edges: Ints, state: int, token: int) -> int:
    return roots[token] if state == 0 else target_from(edges, home(edges, state, token), state, token)


@inline
def step(automaton: Automaton, state: int, length: int, token: int) -> tuple[int, int]:
    """The longest match after one more token."""
    if automaton.roots[token] == 0:
        return 0, 0
    while True:
        target = _target(automaton.roots, automaton.edges, state, token)
        if target:
            return target, length + 1
        state = automaton.links[state]
        length = automaton.lengths[state]


@inline
def _point(roots: Ints, edges: Ints, state: int, token: int, target: int) -> None:
    """Add an edge, or change its target."""
    if state == 0:
        roots[token] = target
        return
    bucket = home(edges, state, token)
    while True:
        for offset in range(_ROOM):
            slot = bucket + np.uint64(offset)
            if edges[slot] == 0:
                edges[slot], edges[slot + _TOKEN] = state, token
            if edges[slot] == state and edges[slot + _TOKEN] == token:
                edges[slot + _TARGET] = target
                return
        edges[bucket + _OVERFLOW] = -1
        bucket = _next(edges, bucket)


@inline
def _add_edge(work: tuple[Ints, ...], state: int, token: int, target: int) -> None:
    roots, edges, _, _, newest, labels, older, counts = work
    _point(roots, edges, state, token, target)
    if state:
        counts[1] += 1
        labels[counts[1]], older[counts[1]], newest[state] = token, newest[state], counts[1]


@inline
def _add_state(work: tuple[Ints, ...], length: int, link: int) -> int:
    _, _, links, lengths, newest, _, _, counts = work
    counts[0] += 1
    links[counts[0]], lengths[counts[0]], newest[counts[0]] = link, length, 0
    return counts[0]


@inline
def _extend(work: tuple[Ints, ...], last: int, token: int) -> int:
    """Blumer's online step, for several sequences. Returns the state of the prefix that ends with `token`."""
    roots, edges, links, lengths, newest, labels, older, _ = work
    state, new = last, 0
    target = _target(roots, edges, state, token)
    if target == 0:
        new = _add_state(work, lengths[last] + 1, 0)
    while target == 0:
        _add_edge(work, state, token, new)
        if state == 0:
            return new
        state = links[state]
        target = _target(roots, edges, state, token)
    if lengths[target] != lengths[state] + 1:
        clone = _add_state(work, lengths[state] + 1, links[target])
        edge = newest[target]
        while edge:
            _add_edge(work, clone, labels[edge], _target(roots, edges, target, labels[edge]))
            edge = older[edge]
        while _target(roots, edges, state, token) == target:
            _point(roots, edges, state, token, clone)
            state = links[state]
        links[target], target = clone, clone
    if new == 0:
        return target
    links[new] = target
    return new


@kernel
def _workspace(tokens: int, roots: Ints, edges: Ints) -> tuple[Ints, ...]:
    """Room for at most two states and three edges per token. Each state lists its edges, for cloning."""
    links, lengths = np.zeros(2 * tokens + 1, np.int32), np.zeros(2 * tokens + 1, np.int32)
    labels, older = np.empty(3 * tokens + 1, np.int32), np.empty(3 * tokens + 1, np.int32)
    return roots, edges, links, lengths, np.zeros(2 * tokens + 1, np.int32), labels, older, np.zeros(2, np.int32)


@kernel
def _add_sequence(work: tuple[Ints, ...], ids: Ints, reached: Ints, repeats: Ints) -> None:
    links, lengths = work[2], work[3]
    last = 0
    for position in range(len(ids)):
        if position + 1 < len(
            ids
        ):  # the next step starts from the newest state or its clone, and falls back to a unigram
            prefetch(work[1], home(work[1], work[7][0] + 1, ids[position + 1]))
            prefetch(work[1], home(work[1], work[7][0] + 2, ids[position + 1]))
            prefetch(work[1], home(work[1], work[0][ids[position]], ids[position + 1]))
        last = _extend(work, last, ids[position])
        reached[position], repeats[position] = last, lengths[links[last]]


@kernel
def _add_sequences(work: tuple[Ints, ...], ids: Ints, stops: NDArray[np.int64]) -> Ints:
    reached, unused = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    start = 0
    for stop in stops:
        _add_sequence(work, ids[start:stop], reached[start:stop], unused[start:stop])
        start = stop
    return reached


@kernel
def repeats(ids: Ints, starts: NDArray[np.int64], middles: NDArray[np.int64], stops: NDArray[np.int64]) -> Ints:
    """For each position of each range `start:stop`, the longest n-gram ending there that also ends earlier in
    `start:middle`. Positions outside the ranges get 0."""
    found, reached = np.zeros(len(ids), np.int32), np.empty(len(ids), np.int32)
    roots = np.zeros((ids.max() if len(ids) else 0) + 2, np.int32)
    for row in range(len(starts)):
        start, middle = starts[row], middles[row]
        work = _workspace(middle - start, roots, np.zeros((middle - start + 1) * np.int64(_BUCKET), np.int32))
        _add_sequence(work, ids[start:middle], reached[start:middle], found[start:middle])
        automaton = Automaton(roots, work[1], work[2], work[3])
        state, length = reached[middle - 1] if middle > start else 0, middle - start
        for position in range(middle, stops[row]):
            state, length = step(automaton, state, length, ids[position])
            found[position] = length
        for position in range(start, middle):
            roots[ids[position]] = 0
    return found
