"""Finding where a book has each pair of neighbouring words of an output.

Two words are the longest safe seed, because a match of any length can consist of two-word runs.
"""

from collections import defaultdict
from itertools import count, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.books.method.matcher.rewriting import Positions

Ids = NDArray[np.int32]

STEPS = ((2, 2), (1, 2), (2, 1))
"""How far the output and the book advance over a substituted, a dropped and an inserted word, in order of priority."""

_UNKNOWN, _OUTSIDE = -1, -2
_MARGIN = 3


class Seeds(NamedTuple):
    """What the kernels read. The book has the output's words i and i + 1 at `places[first[i]:last[i]]`.

    Both texts end with a margin that matches nothing. Negative positions wrap into it, so kernels check no bounds.
    """

    output: Ids
    book: Ids
    places: Ids
    first: Positions
    last: Positions


class PairIndex:
    """The places of each pair of word ids in a book."""

    def __init__(self, ids: Ids) -> None:
        self.ids = _with_margin(ids, _OUTSIDE)
        keys = _keys(ids)
        self._places = np.argsort(keys, kind="stable").astype(np.int32)
        self._keys = keys[self._places]

    def seeds(self, output: Ids) -> Seeds:
        keys = _keys(output)
        first, last = self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")
        return Seeds(_with_margin(output, _UNKNOWN), self.ids, self._places, first, last)


class BookWords:
    """A book's words, numbered and indexed."""

    def __init__(self, words: list[bytes]) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)
        self.index = PairIndex(np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words)))

    def ids(self, words: list[bytes]) -> Ids:
        return np.fromiter(map(self._numbers.get, words, repeat(_UNKNOWN)), np.int32, len(words))


def _keys(ids: Ids) -> Positions:
    return (ids[:-1].astype(np.int64) << 32) + ids[1:]


def _with_margin(ids: Ids, filler: int) -> Ids:
    return np.concatenate((ids, np.full(_MARGIN, filler, np.int32)))
