"""What lies between two runs, and beyond the last: the edited words.

A matched word scores 2, a replaced one -1, and one that a side lacks -2.
"""

import numpy as np

from ravenry.corpus.tokens import Ints
from ravenry.runtime.jit import inline

LONGEST_GAP = 120
"""The most words that a copy may leave out at once. That is about five sentences."""
LONGEST_ASIDE = 40
"""The most words that it may add at once."""
LONGEST_EXTENSION = 100
SCRATCH = 4 * LONGEST_GAP
"""How many numbers these functions need to work in."""
_GIVE_UP = 12
"""An extension ends once its score is this far below its best."""
_DEAD = -1000


@inline
def skew_cost(one: int, other: int) -> int:
    """For sides of unequal length. A long omission is one edit, so it costs little more than a short one."""
    skew = abs(one - other)
    return min(skew, 6 + skew // 16)


@inline
def gap_score(one: int, other: int, common: int) -> int:
    return 3 * common - min(one, other) - skew_cost(one, other)


@inline
def count_common(one: Ints, other: Ints, scratch: Ints) -> int:
    """The length of the longest common subsequence of two short stretches."""
    for column in range(len(other) + 1):
        scratch[column] = 0
    for word in one:
        diagonal = 0
        for column in range(len(other)):
            above = scratch[column + 1]
            scratch[column + 1] = diagonal + 1 if word == other[column] else max(above, scratch[column])
            diagonal = above
    return scratch[len(other)]


@inline
def extend(one: Ints, other: Ints, scratch: Ints) -> tuple[int, int]:
    """How many of the first words of each side give the best score.

    This is the greedy method of Zhang et al. (2000): for each number of edits, the furthest point on each diagonal.
    """
    one_room, other_room = min(len(one), LONGEST_EXTENSION), min(len(other), LONGEST_EXTENSION)
    middle = low = high = LONGEST_GAP
    best = best_one = best_other = edits = 0
    scratch[middle - 1], scratch[middle], scratch[middle + 1] = _DEAD, -1, _DEAD
    while low <= high:
        first_alive, last_alive, left = SCRATCH, 0, _DEAD
        for diagonal in range(low, high + 1):
            here = scratch[np.uint64(diagonal)]
            at = max(here + 1, scratch[np.uint64(diagonal + 1)] + 1, left)
            at_other, left = at + diagonal - middle, here
            if at >= 0 and 0 <= at_other <= other_room and at <= one_room:
                while at < one_room and at_other < other_room and one[np.uint64(at)] == other[np.uint64(at_other)]:
                    at += 1
                    at_other += 1
                score = at + at_other - 3 * edits
                if score > best:
                    best, best_one, best_other = score, at, at_other
                if score >= best - _GIVE_UP:
                    scratch[np.uint64(diagonal)] = at
                    first_alive, last_alive = min(first_alive, diagonal), diagonal
                    continue
            scratch[np.uint64(diagonal)] = _DEAD
        low, high, edits = first_alive - 1, last_alive + 1, edits + 1
        if low <= high:
            scratch[low] = scratch[high] = scratch[high + 1] = _DEAD
    return best_one, best_other
