"""Which words of a book were reproduced."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAP_WIDTH = 500


class Stripe(NamedTuple):
    """A part of a book's map, in units of which the whole book has `MAP_WIDTH`."""

    start: int
    width: int


def covered(ranges: NDArray[np.int64], words: int) -> NDArray[np.bool_]:
    """Which of a book's words lie in any of the ranges, each a start and a stop."""
    starts, stops = ranges.reshape(-1, 2).T
    return np.cumsum(np.bincount(starts, minlength=words + 1) - np.bincount(stops, minlength=words + 1))[:-1] > 0


def share(ranges: NDArray[np.int64], words: int) -> float:
    return float(covered(ranges, words).sum() / max(words, 1))


def stripes(ranges: NDArray[np.int64], words: int) -> list[Stripe]:
    """The ranges at the map's scale, rounded outwards so that none disappears."""
    starts, stops = ranges.reshape(-1, 2).T * MAP_WIDTH
    scaled = np.column_stack((starts // max(words, 1), -(-stops // max(words, 1))))
    edges = np.flatnonzero(np.diff(covered(scaled, MAP_WIDTH), prepend=False, append=False))
    return [Stripe(start, stop - start) for start, stop in edges.reshape(-1, 2).tolist()]
