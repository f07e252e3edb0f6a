"""The corrected matching rule, compiled: the longest chain wins, and each output word belongs to at most one.

A chain is a series of exact stretches with a one-word deviation between neighbours. Every stretch but the last has
two words or more. Of two chains the longer has more words or, failing that, more characters.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ravenry.books.method.matcher.pairs import STEPS, Ids, PairIndex
from ravenry.books.method.matcher.rewriting import Positions
from ravenry.runtime.jit import inline, kernel

_WORD = 1 << 32
"""A word's share of a chain's score. Characters count in the bits below."""
_ROWS = 4
_USUAL_LINKS = 1 << 16


class Chain(NamedTuple):
    """The positions of the matched words."""

    output: Positions
    book: Positions


class ChainFinder:
    """Finds chains in one book, in working memory that it keeps between outputs."""

    def __init__(self, index: PairIndex, links: int = _USUAL_LINKS) -> None:
        self._index = index
        self._cells = np.empty((_ROWS, len(index.ids), 2), np.int64)
        self._links = np.empty((links, 4), np.int32)

    def cover(self, ids: Ids, lengths: Positions, min_length: int) -> Iterator[Chain]:
        """The longest chain, then the longest on either side of it, and so on. `lengths` are the words' lengths."""
        weights, ranges = lengths + _WORD, [(0, len(ids))]
        while ranges:
            start, stop = ranges.pop()
            if stop - start >= min_length and (
                chain := self._longest(ids[start:stop], weights[start:stop], min_length)
            ):
                yield Chain(chain.output + start, chain.book)
                ranges += [(start + chain.output[-1] + 1, stop), (start, start + chain.output[0])]

    def _longest(self, ids: Ids, weights: Positions, min_length: int) -> Chain | None:
        score, i, j, link = _best(*self._index.seeds(ids), weights, self._cells, self._links)
        words = score // _WORD
        if words < min_length:
            return None
        if link < len(self._links):
            return self._traced(words, i, j, link)
        # Repetitive text has filled the links. Search again only where this chain can lie, with more room.
        start_i, start_j = max(0, i - words * 3 // 2), max(0, j - words * 3 // 2)
        narrow = ChainFinder(PairIndex(self._index.ids[start_j : j + 1]), 4 * len(self._links))
        chain = narrow._longest(ids[start_i : i + 1], weights[start_i : i + 1], min_length)
        assert chain is not None
        return Chain(chain.output + start_i, chain.book + start_j)

    def _traced(self, words: int, i: int, j: int, link: int) -> Chain:
        output, book = np.empty(words, np.int64), np.empty(words, np.int64)
        while words:
            link, start, end_i, end_j = self._links[link].tolist() if link >= 0 else (link, i + 1 - words, 0, 0)
            stretch = slice(words - (i + 1 - start), words)
            output[stretch] = np.arange(start, i + 1)
            book[stretch] = output[stretch] + (j - i)
            words, i, j = stretch.start, end_i, end_j
        return Chain(output, book)


@inline
def _is_pair(output: Ids, book: Ids, i: int, j: int) -> bool:
    return output[i] == book[j] and output[i - 1] == book[j - 1]


@inline
def _note(links: Ids, at: int, earlier: int, start: int, end_i: int, end_j: int) -> None:
    """Record a deviation: the one before it, where the output resumes, and where the stretch before it ends."""
    if at < len(links):
        links[at, 0], links[at, 1], links[at, 2], links[at, 3] = earlier, start, end_i, end_j


@kernel
def _best(
    output: Ids,
    book: Ids,
    places: Ids,
    first: Positions,
    last: Positions,
    weights: Positions,
    cells: Positions,
    links: Ids,
) -> tuple[int, int, int, int]:
    """The longest chain's score, its last positions and its last link, which may lie beyond the end of `links`.

    `cells` holds the score and last link of the best chain that ends with each matching pair of the latest rows.
    """
    best, best_i, best_j, best_link, used = 0, 0, 0, -1, 0
    for i in range(1, len(first) + 1):
        # Among equals the one nearest the middle wins, so that covering a repetitive output halves it each time.
        central = abs(2 * i - len(weights)) < abs(2 * best_i - len(weights))
        for seed in range(first[i - 1], last[i - 1]):
            j = places[seed] + 1
            score, link, taken = weights[i - 1], -1, -1
            if output[i - 2] == book[j - 2]:
                score, link = cells[(i - 1) % _ROWS, j - 1, 0], cells[(i - 1) % _ROWS, j - 1, 1]
            for step in range(len(STEPS)):
                end_i, end_j = i - 1 - STEPS[step][0], j - 1 - STEPS[step][1]
                if _is_pair(output, book, end_i, end_j) and cells[end_i % _ROWS, end_j, 0] + weights[i - 1] > score:
                    score, taken = cells[end_i % _ROWS, end_j, 0] + weights[i - 1], step
            if taken >= 0:
                end_i, end_j = i - 1 - STEPS[taken][0], j - 1 - STEPS[taken][1]
                _note(links, used, cells[end_i % _ROWS, end_j, 1], i - 1, end_i, end_j)
                link, used = used, used + 1
            score += weights[i]
            cells[i % _ROWS, j, 0], cells[i % _ROWS, j, 1] = score, link
            if score > best or (central and score == best):
                best, best_i, best_j, best_link, central = score, i, j, link, False
            if score + 2 * _WORD > best and output[i + 1] != book[j + 1]:
                for step in range(len(STEPS)):
                    tail_i, tail_j = i + STEPS[step][0], j + STEPS[step][1]
                    if output[tail_i] != book[tail_j]:
                        continue
                    if score + weights[tail_i] > best or (central and score + weights[tail_i] == best):
                        _note(links, used, link, tail_i, i, j)
                        best, best_i, best_j, best_link = score + weights[tail_i], tail_i, tail_j, used
                        used, central = used + 1, False
    return best, best_i, best_j, best_link
