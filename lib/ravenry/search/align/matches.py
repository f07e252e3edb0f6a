"""From an alignment to a match: the two stretches compared word by word, without what they share only by chance.

A copy has `--min-words` words in common with its source, in order. They are `--min-identity` of the longer stretch, and
five of them in a row are unchanged.

- It can bridge 120 words that the text leaves out, and 40 that it adds. Beyond that, each side of the gap must be a
  copy by itself.
- It goes on past an edit only if three more words agree.
- A loop is no copy unless it has five different words, or a quarter of a smaller `--min-words`.
- A character of Chinese or Japanese is half a word, and one of Thai, Lao, Khmer or Myanmar a third. The tables count
  characters for these scripts.
- In a passage of 8 or more of the text's own words, a stray word or two that the source has at the same place are not
  copied words, if they are under a third of the passage.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints
from ravenry.corpus.weights import WHOLE_WORD, script_sixths
from ravenry.search.align.differences import Run, common_runs
from ravenry.search.questions import Match, NearCopyRule

_TELLING = 3 * WHOLE_WORD
"""Unrelated texts often have a word or two in common at the right place, and seldom three."""
_OWN_PASSAGE = 8
"""So many tokens or more are the text's own, if the source has under a third of them and no telling run."""
_USUALLY_VARIED = 64


class Matcher:
    """Judges the alignments of some texts. `counted` marks their tokens that do not repeat the prompt."""

    def __init__(self, texts: Sequences, counted: NDArray[np.bool_], rule: NearCopyRule) -> None:
        self._ids, self._starts, self._counted = texts.ids, texts.starts, counted
        self._sixths = script_sixths(texts.words).astype(np.int8)[texts.ids]
        self._least_sixths = WHOLE_WORD * rule.min_words
        self._least_different = rule.least_different

    def match(self, text: int, start: int, stop: int, source: Ints | None) -> tuple[Match, int] | None:
        """The match, and how many tokens of the source come before it. A `source` that equals the text may be None."""
        tokens = slice(self._starts[text] + start, self._starts[text] + stop)
        ids, sixths, counted = self._ids[tokens], self._sixths[tokens], self._counted[tokens]
        runs = [Run(0, 0, len(ids))] if source is None else _without_chance_ends(common_runs(ids, source), sixths)
        matched = slice(None) if source is None else np.concatenate([np.arange(own.start, own.stop) for own in runs])
        if sixths[matched].sum() < self._least_sixths or not self._is_varied(ids[matched]):
            return None
        from_prompt = bool(sixths[matched][counted[matched]].sum() < self._least_sixths)
        copied = [] if from_prompt else list(_counted_parts(_without_strays(runs, sixths), counted))
        first, last = runs[0], runs[-1]
        stretch = ids if source is None else source[first.other_start : last.other_stop]
        match = Match(
            start + first.start,
            start + last.stop,
            stretch.tobytes(),
            _counted_from(first, runs),
            _counted_from(first, copied),
            sum(run.length for run in runs),
            from_prompt,
        )
        return match, first.other_start

    def _is_varied(self, ids: Ints) -> bool:
        return any(len(set(own.tolist())) >= self._least_different for own in (ids[:_USUALLY_VARIED], ids))


def _weights(runs: Sequence[Run], sixths: NDArray) -> list[int]:
    return [int(sixths[run.start : run.stop].sum()) for run in runs]


def _telling(weights: Sequence[int]) -> list[int]:
    """The numbers of the runs that are too long for chance; or else of the longest."""
    return [number for number, weight in enumerate(weights) if weight >= min(_TELLING, max(weights))]


def _without_chance_ends(runs: list[Run], sixths: NDArray) -> list[Run]:
    """Otherwise a word that happens to follow a quotation in both texts would make it an edited one."""
    weights = _weights(runs, sixths)
    telling = _telling(weights)
    first, stop = telling[0], telling[-1] + 1
    return runs[0 if sum(weights[:first]) >= _TELLING else first : None if sum(weights[stop:]) >= _TELLING else stop]


def _without_strays(runs: list[Run], sixths: NDArray) -> list[Run]:
    """A passage of the text's own has a few words, such as "the", in common with whatever it replaces."""
    strays: set[int] = set()
    for before, after in pairwise(_telling(_weights(runs, sixths))):
        tokens = runs[after].start - runs[before].stop
        if tokens >= _OWN_PASSAGE and 3 * sum(run.length for run in runs[before + 1 : after]) < tokens:
            strays.update(range(before + 1, after))
    return [run for number, run in enumerate(runs) if number not in strays]


def _counted_parts(runs: Sequence[Run], counted: NDArray[np.bool_]) -> Iterator[Run]:
    if counted.all():
        yield from runs
        return
    for run in runs:
        edges = np.flatnonzero(np.diff(counted[run.start : run.stop], prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2).tolist():
            yield Run(run.start + first, run.other_start + first, stop - first)


def _counted_from(first: Run, runs: Sequence[Run]) -> tuple[Run, ...]:
    return tuple(Run(run.start - first.start, run.other_start - first.other_start, run.length) for run in runs)
