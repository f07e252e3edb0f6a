"""One place in a document that is aligned with a text, and how much of the text it has."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from ravenry.contamination.method.findings import Finding, Kind
from ravenry.contamination.method.surroundings import Words
from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel
from ravenry.search.align.chains import MARGIN

if TYPE_CHECKING:
    from ravenry.search.align.stretches import Documents

_STRAY_TOKENS, _STRAY_SIXTHS = 3, 15
"""Runs of this size count in any order, since sentences may have changed places."""
_SLACK = 12
_TAKEN = -2


class Place(NamedTuple):
    """An alignment, with the tokens around it that every split of the corpus shows alike."""

    finding: Finding
    before: Words
    source: Words
    after: Words

    @classmethod
    def of(cls, documents: Documents, row: list[int]) -> Place:
        text, document, start, stop, source_start, source_stop, _, chain_start, chain_stop = row
        first = max(chain_start - MARGIN, 0)
        ids = documents.ids_between(document, first, chain_stop + MARGIN).tolist()
        finding = Finding(Kind.FRAGMENT, 0.0, text, start, stop, document, source_start, source_stop)
        cuts = source_start - first, source_stop - first
        return cls(finding, ids[: cuts[0]], ids[cuts[0] : cuts[1]], ids[cuts[1] :])

    def covered(self, words: Words, sixths: Longs) -> tuple[NDArray[np.bool_], Words]:
        """Which of the text's tokens it has, and what follows them. Each of its own tokens stands for one at most."""
        start, stop = self.finding.start, self.finding.stop
        reach = len(words) - (stop - start) + _SLACK
        before = self.before[-reach:]
        near = np.array([*before, *self.source, *self.after[:reach]], np.int32)
        covered = np.zeros(len(words), np.bool_)
        for ours, theirs, size in LCSseq.editops(words[start:stop], self.source).as_matching_blocks():
            covered[start + ours : start + ours + size] = True
            near[len(before) + theirs : len(before) + theirs + size] = _TAKEN
        end = _cover_strays(covered, np.array(words, np.int32), sixths, near)
        return covered, self.after[max(end - len(before) - len(self.source), 0) :]


@kernel
def _cover_strays(covered: NDArray[np.bool_], words: Ints, sixths: Longs, near: Ints) -> int:
    """The longest runs are taken first, and marked in `near`. Returns where the last of them ends there."""
    runs, end = _common_runs(np.where(covered, np.int32(_TAKEN - 1), words), near), 0
    runs.sort()
    for negative_size, first, at in runs:
        free = [step for step in range(-negative_size) if near[at + step] != _TAKEN and not covered[first + step]]
        weight = 0
        for step in free:
            weight += sixths[first + step]
        if len(free) >= _STRAY_TOKENS and weight >= _STRAY_SIXTHS:
            for step in free:
                covered[first + step], near[at + step] = True, _TAKEN
            end = max(end, at + free[-1] + 1)
    return end


@kernel
def _common_runs(words: Ints, near: Ints) -> list[tuple[int, int, int]]:
    """The longest runs that the two share, as minus their size and their start in each."""
    latest, earlier = np.full(2 * len(near) + 1, -1), np.empty(len(near), np.int64)
    for at in range(len(near) - _STRAY_TOKENS + 1):
        slot = _hash(near, at) % len(latest)
        earlier[at], latest[slot] = latest[slot], at
    runs = [(0, 0, 0)][:0]
    for first in range(len(words) - _STRAY_TOKENS + 1):
        at = latest[_hash(words, first) % len(latest)]
        while at >= 0:
            if not (first and at and words[first - 1] == near[at - 1]):
                size, room = 0, min(len(words) - first, len(near) - at)
                while size < room and words[first + size] == near[at + size]:
                    size += 1
                if size >= _STRAY_TOKENS:
                    runs.append((-size, first, at))
            at = earlier[at]
    return runs


@inline
def _hash(words: Ints, first: int) -> int:
    hashed = 0
    for at in range(first, first + _STRAY_TOKENS):
        hashed = (hashed + words[at]) * 1_000_003 & 0xFFFFFFFF
    return hashed
