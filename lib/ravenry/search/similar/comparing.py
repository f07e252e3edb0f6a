"""Comparing a text with one window, in compiled code."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints
from ravenry.runtime.jit import kernel
from ravenry.search.similar.bags import NAT, Bags

_PAIR_NATS = 2
"""What it adds to the evidence that two words of the text are still neighbours."""
_ORDER_SHARE = 0.6


class Comparison(NamedTuple):
    """The stretch of a window in which a text's stems are dense, and what it has of the text. Weights are in nats."""

    source_start: int
    source_stop: int
    held: float
    total: float
    poorer_half: float
    """The share that it holds of the text's first half or of its second, whichever is less."""
    in_order: int
    """How many tokens both have in the same order."""
    identity: float
    """Those, as a share of the mean length of the two."""
    longest_run: int
    neighbours: int
    """How many pairs of neighbouring tokens both have."""
    surprise: float
    """How unlikely the stems that it has are in unrelated text."""
    lost_numbers: float
    """The share of the text's numbers, by weight, that it lacks."""

    @property
    def similarity(self) -> float:
        """From 0 to 1: mostly its identity, and for the rest the weight that it holds, less the numbers it lost."""
        return _ORDER_SHARE * self.identity + (1 - _ORDER_SHARE) * (self.held / self.total - self.lost_numbers)

    @property
    def evidence(self) -> float:
        return self.surprise + _PAIR_NATS * self.neighbours

    @property
    def fit(self) -> float:
        """Of several texts, the window is most likely a rewording of the one with the best fit."""
        return self.held - (self.total - self.held) / 2


@kernel
def compare(bags: Bags, is_number: NDArray[np.bool_], text: int, core: Ints, window: Ints) -> Comparison:
    """`core` and `window` are stems. The core is the text without the weightless tokens at its ends."""
    first, stop = bags.bounds[text], bags.bounds[text + 1]
    stems, weights, places = bags.stems[first:stop], bags.weights[first:stop], bags.places[first:stop]
    entries = np.searchsorted(stems, window)
    gains = np.zeros(len(window), np.int64)
    for at, entry in enumerate(entries):
        gains[at] = weights[entry] if entry < len(stems) and stems[entry] == window[at] else -1
    start, end = densest(gains, weights.sum() / len(core))
    used, is_held = np.zeros(len(stems), np.int32), np.zeros(len(stems), np.bool_)
    for at in range(start, end):
        if gains[at] >= 0:
            entry = entries[at] + used[entries[at]]
            if entry < len(stems) and stems[entry] == window[at]:
                is_held[entry] = True
                used[entries[at]] += 1
    middle, halves = (places.astype(np.int64) * weights).sum() / max(weights.sum(), 1), np.ones((2, 2))
    surprise = numbers = lost = 0
    has_stem = False
    for entry in range(len(stems)):
        if entry == 0 or stems[entry] != stems[entry - 1]:
            has_stem = is_held[entry]
            surprise += bags.surprises[first + entry] * has_stem
            numbers += weights[entry] * is_number[stems[entry]]
            lost += weights[entry] * (is_number[stems[entry]] and not has_stem)
        halves[int(places[entry] > middle), 0] += weights[entry] * has_stem
        halves[int(places[entry] > middle), 1] += weights[entry]
    source = window[start:end]
    in_order = common_in_order(core, source)
    return Comparison(
        start,
        end,
        (weights * is_held).sum() / NAT,
        weights.sum() / NAT,
        min(halves[0, 0] / halves[0, 1], halves[1, 0] / halves[1, 1]),
        in_order,
        2 * in_order / (len(core) + len(source)),
        _longest_run(core, source),
        common_neighbours(core, source),
        surprise / NAT,
        lost / (numbers + 2 * NAT),  # a "one" or a "two" is easily reworded away
    )


@kernel
def densest(gains: NDArray[np.int64], mean: float) -> tuple[int, int]:
    """The range with the most gain, where a token that is not shared has -1 and costs a third of the `mean` weight."""
    best = total = 0.0
    start = best_start = best_stop = 0
    for at, gain in enumerate(gains):
        if total <= 0:
            total, start = 0.0, at
        total += gain if gain >= 0 else -mean / 3
        if total > best:
            best, best_start, best_stop = total, start, at + 1
    return best_start, best_stop


@kernel
def common_neighbours(one: Ints, other: Ints) -> int:
    """How many different pairs of neighbouring stems both have. Only `other` may have `NO_STEM`."""
    ours = np.sort(one[:-1].astype(np.int64) << 32 | one[1:])
    is_met = np.zeros(len(ours), np.bool_)
    for at in range(len(other) - 1):
        pair = np.int64(other[at]) << 32 | other[at + 1]
        entry = np.searchsorted(ours, pair)
        if entry < len(ours) and ours[entry] == pair:
            is_met[entry] = True
    return is_met.sum()


@kernel
def _longest_run(one: Ints, other: Ints) -> int:
    runs, longest = np.zeros(len(other) + 1, np.int32), 0
    for stem in one:
        for at in range(len(other), 0, -1):
            runs[at] = runs[at - 1] + 1 if other[at - 1] == stem else 0
            longest = max(longest, runs[at])
    return longest


@kernel
def common_in_order(one: Ints, other: Ints) -> int:
    lengths = np.zeros(len(other) + 1, np.int32)
    for stem in one:
        diagonal = 0
        for at in range(len(other)):
            above = lengths[at + 1]
            lengths[at + 1] = diagonal + 1 if other[at] == stem else max(above, lengths[at])
            diagonal = above
    return lengths[-1]
