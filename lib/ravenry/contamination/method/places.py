"""One place in a document that is aligned with a text, and how much of the text it has."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from ravenry.contamination.method.findings import Finding, Kind
from ravenry.contamination.method.surroundings import Words
from ravenry.corpus.tokens import Longs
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
        start, stop, left = self.finding.start, self.finding.stop, list(self.source)
        covered = np.zeros(len(words), np.bool_)
        for ours, theirs, size in LCSseq.editops(words[start:stop], self.source).as_matching_blocks():
            covered[start + ours : start + ours + size] = True
            left[theirs : theirs + size] = [_TAKEN] * size
        if covered.all():
            return covered, self.after
        reach = len(words) - (stop - start) + _SLACK
        leading = [*self.before[-reach:], *left]
        near = [*leading, *self.after[:reach]]
        _cover_strays(covered, words, sixths, near)
        end = max((at for at, word in enumerate(near[len(leading) :], 1) if word == _TAKEN), default=0)
        return covered, self.after[end:]


def _cover_strays(covered: NDArray[np.bool_], words: Words, sixths: Longs, near: Words) -> None:
    """The longest runs are taken first, and marked in `near`."""
    missing, places = np.where(covered, _TAKEN - 1, words).tolist(), defaultdict(list)
    for at, run in enumerate(zip(*(near[offset:] for offset in range(_STRAY_TOKENS)), strict=False)):
        places[run].append(at)
    runs = []
    for first, run in enumerate(zip(*(missing[offset:] for offset in range(_STRAY_TOKENS)), strict=False)):
        for at in places.get(run, ()):
            if not (first and at and missing[first - 1] == near[at - 1]):
                pairs = enumerate(zip(missing[first:], near[at:], strict=False))
                room = min(len(missing) - first, len(near) - at)
                runs.append((next((size for size, (one, other) in pairs if one != other), room), first, at))
    for size, first, at in sorted(runs, key=lambda run: -run[0]):
        free = [step for step in range(size) if near[at + step] != _TAKEN and not covered[first + step]]
        if len(free) >= _STRAY_TOKENS and sixths[first:][free].sum() >= _STRAY_SIXTHS:
            for step in free:
                covered[first + step], near[at + step] = True, _TAKEN
