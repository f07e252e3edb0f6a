"""Which words two stretches have in common, and where they differ."""

from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from ravenry.corpus.tokens import Ints

_MOST_CELLS = 20_000**2
"""The longest common subsequence takes a bit for each pair of words. The fewest edits take linear memory."""


class Run(NamedTuple):
    """Consecutive words that both stretches have."""

    start: int
    other_start: int
    length: int

    @property
    def stop(self) -> int:
        return self.start + self.length

    @property
    def other_stop(self) -> int:
        return self.other_start + self.length


def common_runs(one: Ints, other: Ints) -> list[Run]:
    """In order. Only `other` may have unknown words."""
    words, other_words = (one + 1).tolist(), (other + 1).tolist()
    metric = Indel if len(one) * len(other) <= _MOST_CELLS else Levenshtein
    blocks = metric.editops(words, other_words).as_matching_blocks()
    return _join_strays([Run(block.a, block.b, block.size) for block in blocks if block.size], words, other_words)


def _join_strays(runs: list[Run], words: list[int], other_words: list[int]) -> list[Run]:
    """A word beside an omission may have been matched with the same word inside it. It rejoins its neighbours."""

    def holds(run: Run) -> bool:
        return words[run.start : run.stop] == other_words[run.other_start : run.other_stop]

    joined: list[Run] = []
    for run in runs:
        while joined and (joined[-1].stop == run.start or joined[-1].other_stop == run.other_start):
            last = joined[-1]
            if holds(Run(last.stop, last.other_stop, run.length)):
                run = last._replace(length=last.length + run.length)
            elif holds(moved := Run(run.start - last.length, run.other_start - last.length, last.length)):
                run = moved._replace(length=last.length + run.length)
            else:
                break
            joined.pop()
        joined.append(run)
    return joined
