"""Questions about the tree that an automaton's suffix links form. A state's ancestors hold its suffixes."""

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import kernel
from ravenry.search.scan.automaton import Automaton


class SuffixTree:
    def __init__(self, automaton: Automaton) -> None:
        self._links, self._lengths = automaton.links, automaton.lengths
        self.order, self._jumps, self._entries, self._sizes = _prepare(self._links, self._lengths)
        """`order` lists the states so that each comes after its suffix link."""

    def longest_suffixes(self, longest: Ints) -> Ints:
        """Given the longest match that ended in each state, the longest matched suffix of each state's n-grams."""
        return _spread(self._links, self._lengths, self.order, longest.copy())

    def suffix_states(self, states: Ints, lengths: Longs) -> Ints:
        """The state of the last `length` tokens of each state's longest n-gram."""
        return _climb(self._links, self._lengths, self._jumps, states, lengths.astype(np.int64))

    def tails(self, length: int) -> Ints:
        """The same for every state, and one length."""
        return _tails(self._links, self._lengths, self.order, length)

    def ranks(self, states: Ints | Longs, lengths: Longs) -> Longs:
        """Numbers for n-grams, such that all those that end with one n-gram follow it directly."""
        return self._entries[states].astype(np.int64) << 32 | lengths

    def rank_ranges(self, states: Ints, lengths: Longs) -> tuple[Longs, Longs]:
        """The start and stop of the ranks of the n-grams that end with each given one, itself included."""
        return self.ranks(states, lengths), (self._entries[states] + self._sizes[states]).astype(np.int64) << 32


@kernel
def _prepare(links: Ints, lengths: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    firsts = np.zeros(len(links) + 1, np.int32)
    for length in lengths:
        firsts[length + 1] += 1
    for length in range(len(links)):
        firsts[length + 1] += firsts[length]
    order = np.empty(len(links), np.int32)
    for state in range(len(links)):
        order[firsts[lengths[state]]] = state
        firsts[lengths[state]] += 1

    sizes = np.ones(len(links), np.int32)
    for state in order[:0:-1]:
        sizes[links[state]] += sizes[state]
    # Skew-binary jump pointers reach any ancestor in a logarithmic number of steps.
    jumps, depths = np.zeros(len(links), np.int32), np.zeros(len(links), np.int32)
    entries, free = np.zeros(len(links), np.int32), np.ones(len(links), np.int32)
    for state in order[1:]:
        parent = links[state]
        far = jumps[parent]
        depths[state] = depths[parent] + 1
        jumps[state] = jumps[far] if depths[parent] - depths[far] == depths[far] - depths[jumps[far]] else parent
        entries[state], free[state] = free[parent], free[parent] + 1
        free[parent] += sizes[state]
    return order, jumps, entries, sizes


@kernel
def _spread(links: Ints, lengths: Ints, order: Ints, longest: Ints) -> Ints:
    for state in order[:0:-1]:
        if longest[state]:
            longest[links[state]] = lengths[links[state]]
    for state in order[1:]:
        if not longest[state]:
            longest[state] = longest[links[state]]
    return longest


@kernel
def _tails(links: Ints, lengths: Ints, order: Ints, length: int) -> Ints:
    tails = np.zeros(len(links), np.int32)
    for state in order[1:]:
        tails[state] = tails[links[state]] if lengths[links[state]] >= length else state
    return tails


@kernel
def _climb(links: Ints, lengths: Ints, jumps: Ints, states: Ints, wanted: Longs) -> Ints:
    found = np.empty(len(states), np.int32)
    for index in range(len(states)):
        state = states[index]
        while state and lengths[links[state]] >= wanted[index]:
            state = jumps[state] if lengths[jumps[state]] >= wanted[index] else links[state]
        found[index] = state
    return found
