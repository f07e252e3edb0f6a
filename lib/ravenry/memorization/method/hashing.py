"""Pseudo-random numbers for the windows of a corpus, by their content and by their place."""

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel

Hashes = NDArray[np.uint64]
NO_LIMIT = np.uint64(2**64 - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)


@inline
def _mixed(value: np.uint64) -> np.uint64:
    """The finalizer of SplitMix64 (Steele et al., 2014)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def content_hashes(ids: Ints, stops: Longs, size: int, seed: np.uint64) -> tuple[Longs, Hashes]:
    """Where each window that lies in one document starts, and a hash of its ids."""
    starts, hashes, count = np.empty(len(ids), np.int64), np.empty(len(ids), np.uint64), 0
    oldest = np.uint64(1)
    for _ in range(size):
        oldest *= _ODD
    first = 0
    for stop in stops:
        rolling = np.uint64(0)
        for at in range(first, stop if stop - first >= size else first):
            rolling = rolling * _ODD + _mixed(np.uint64(ids[at]) + seed)
            if at - first >= size:
                rolling -= oldest * _mixed(np.uint64(ids[at - size]) + seed)
            if at - first >= size - 1:
                starts[count], hashes[count] = at - size + 1, _mixed(rolling)
                count += 1
        first = stop
    return starts[:count], hashes[:count]


@kernel
def document_hashes(ids: Ints, starts: Longs, stops: Longs, seed: np.uint64) -> Hashes:
    """A hash of the ids of each of some documents."""
    hashes = np.empty(len(starts), np.uint64)
    for document in range(len(starts)):
        rolling = np.uint64(0)
        for at in range(starts[document], stops[document]):
            rolling = rolling * _ODD + _mixed(np.uint64(ids[at]) + seed)
        hashes[document] = _mixed(rolling)
    return hashes


@kernel
def place_hashes(starts: Longs, contents: Hashes, stops: Longs, documents: Hashes, offset: int) -> Hashes:
    """A hash of each window's content, its document's number among `documents`, and its offset there."""
    hashes, document, first = np.empty(len(starts), np.uint64), 0, 0
    for window in range(len(starts)):
        while starts[window] >= stops[document]:
            document, first = document + 1, stops[document]
        place = _mixed(documents[document]) + _ODD * np.uint64(offset + starts[window] - first)
        hashes[window] = _mixed(place ^ contents[window])
    return hashes
