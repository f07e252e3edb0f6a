"""The scan kernel: the longest match in the automaton at every token of a block of the corpus.

Walking an automaton token by token waits on memory at every step. So the kernel works by n instead: it looks up
all the bigrams of a block, then the trigrams whose two bigrams both matched, and so on. The look-ups of one round
do not depend on each other, so they are interleaved, with many prefetches in flight. Few positions survive each
round, and the runs that keep surviving, which are real copies, are walked in order.
"""

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints
from ravenry.runtime.jit import bytes_between, inline, kernel, list_bits, prefetch
from ravenry.search.scan.automaton import Automaton, home, step, target_from

_IN_FLIGHT = 96
_TILE = 1 << 14
"""Tokens matched together. Their working arrays fit the processor's second-level cache."""


Scratch = tuple[NDArray[np.uint8], Ints, Ints, NDArray[np.uint64]]


@inline
def _candidates(lengths: Ints, joined: NDArray[np.bool_], n: int, scratch: Scratch) -> int:
    """List the positions that may end a match longer than n: those where two matches of n overlap."""
    flags, positions, _, _ = scratch
    size = len(lengths)
    before, after, may_join, marks = lengths[: size - 1], lengths[1:], joined[1:], flags[1:]
    for index in range(size - 1):
        marks[index] = (before[index] == n) & (after[index] == n) & may_join[index]
    for index in range(size, size + 64):
        flags[index] = 0
    count = 0
    for base in range(0, size, 64):
        count = list_bits(bytes_between(flags, base, 1, 1), base, positions, count)
    return count


@inline
def _round(edges: Ints, ids: Ints, states: Ints, lengths: Ints, count: int, scratch: Scratch) -> None:
    """Lengthen by one each candidate's match that can be."""
    _, positions, targets, homes = scratch
    for index in range(count):
        position = np.uint64(positions[index])
        targets[index] = states[position - np.uint64(1)]
        homes[index] = home(edges, targets[index], ids[position])
    for ahead in range(count + _IN_FLIGHT):
        if ahead < count:
            prefetch(edges, homes[ahead])
        if ahead >= _IN_FLIGHT:
            due = np.uint64(ahead - _IN_FLIGHT)
            targets[due] = target_from(edges, homes[due], targets[due], ids[np.uint64(positions[due])])
    for index in range(count):
        position, missing = np.uint64(positions[index]), (targets[index] - 1) >> 31  # all ones or zero: no branch
        states[position] = states[position] & missing | targets[index]
        lengths[position] += missing + 1


@inline
def _match_tile(
    automaton: Automaton, ids: Ints, joined: NDArray[np.bool_], states: Ints, lengths: Ints, scratch: Scratch
) -> None:
    for position in range(len(ids)):
        state = automaton.roots[ids[position]]
        states[position], lengths[position] = state, state != 0
    n, count = 1, _candidates(lengths, joined, 1, scratch)
    thinning = True
    while count and thinning:
        _round(automaton.edges, ids, states, lengths, count, scratch)
        n += 1
        survivors = _candidates(lengths, joined, n, scratch)
        thinning, count = survivors < count - (count >> 3) and survivors > _IN_FLIGHT, survivors
    for position in scratch[1][:count]:
        states[position], lengths[position] = step(
            automaton, states[position - 1], lengths[position - 1], ids[position]
        )


@kernel
def match(automaton: Automaton, ids: Ints, stops: NDArray[np.int64], state: int, length: int) -> tuple[Ints, Ints]:
    """The state and length of the longest match that ends at each token.

    Documents end at `stops`, and no match crosses one. The first continues from the match `state` and `length`.
    """
    states, lengths = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    joined = np.ones(len(ids) + 1, np.bool_)
    for stop in stops:
        joined[stop] = False
    room = min(_TILE, len(ids)) + 64
    scratch = np.zeros(room, np.uint8), np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.uint64)
    for start in range(0, len(ids), _TILE):
        stop = min(start + _TILE, len(ids))
        _match_tile(automaton, ids[start:stop], joined[start:stop], states[start:stop], lengths[start:stop], scratch)
        # The tile was matched with no past. Redo its start, for as long as the match reaches back before it.
        position = start
        while position < stop and joined[position] and length > position - start:
            state, length = step(automaton, state, length, ids[position])
            states[position], lengths[position] = state, length
            position += 1
        state, length = states[stop - 1], lengths[stop - 1]
    return states, lengths


@kernel
def keep_longest(longest: Ints, states: Ints, lengths: Ints) -> None:
    """Raise each state's entry of `longest` to the longest match that ended in it."""
    for position in range(len(states)):
        if position + _IN_FLIGHT < len(states):
            prefetch(longest, states[position + _IN_FLIGHT])
        state = np.uint64(states[position])
        longest[state] = max(longest[state], lengths[position])
