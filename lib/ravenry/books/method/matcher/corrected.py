"""Reproduced passages, found without the quirks of the published method and located in both original texts."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.books.method.matcher.chains import Chain, ChainFinder
from ravenry.books.method.matcher.pairs import BookWords
from ravenry.books.method.matcher.published import similarity
from ravenry.books.method.matcher.rewriting import Positions, Rewritten
from ravenry.books.method.matcher.words import Joined, Words

Ranges = list[list[int]]
_REMEMBERED_SENTENCES = 64


class Passage(NamedTuple):
    """Offsets count characters, of the raw output and of the book's text. Differences count from the passage's."""

    word_count: int
    char_count: int
    similarity: float
    chapter: int
    output_start: int
    output_text: str
    output_differences: Ranges
    book_start: int
    book_text: str
    book_differences: Ranges
    book_words: Ranges
    """The ranges of the book's words that were matched."""


class _Side(NamedTuple):
    """A text, its normalised words and where they are in it."""

    text: str
    joined: Joined
    starts: Positions
    stops: Positions

    def excerpt(self, matched: Positions) -> tuple[int, str, Ranges]:
        start, skipped = int(self.starts[matched[0]]), matched[:-1][np.diff(matched) > 1] + 1
        differences = np.column_stack((self.starts[skipped], self.stops[skipped])) - start
        return start, self.text[start : self.stops[matched[-1]]], differences.tolist()

    def normalised(self, matched: Positions) -> bytes:
        return self.joined.span(matched[0], matched[-1] + 1)


class CorrectedMatcher:
    """Finds the passages of one book. Its chapters are joined into one text, so a passage may cross them."""

    def __init__(self, chapters: Sequence[str], min_length: int) -> None:
        text = "\n".join(chapters)
        words = Words(text, corrected=True)
        self._book, self._lexicon = _Side(text, Joined(words.words), *words.places), BookWords(words.words)
        self._finder, self._min_length = ChainFinder(self._lexicon.index), min_length
        offsets = np.cumsum([0, *(len(chapter) + 1 for chapter in chapters[:-1])])
        self._chapter_starts = np.unique(self._book.starts.searchsorted(offsets))  # empty chapters coincide
        self._given = lru_cache(_REMEMBERED_SENTENCES)(self._positions_of)
        self.word_count = len(words)

    def match(
        self, output: str, decoded: Rewritten | None = None, quoted: Sequence[str] = (), prompt: str = ""
    ) -> list[Passage]:
        """The passages in the output as it is and as `decoded`, less the book's words that the model was given.

        Those are the sentences that are known to be `quoted`, and whatever the `prompt` itself has of the book.
        """
        readings = [None] if decoded is None or decoded.text == output else [decoded, None]
        candidates = [candidate for reading in readings for candidate in self._chains(output, reading)]
        if candidates:
            quoted = [*quoted, *(self._book.excerpt(chain.book)[1] for _, chain in self._chains(prompt, None))]
        claimed, passages = np.zeros(len(output), bool), []
        for side, chain in sorted(candidates, key=lambda candidate: -len(candidate[1].output)):
            free = ~(claimed[side.starts[chain.output]] | claimed[side.stops[chain.output] - 1])
            for sentence in quoted:
                free &= ~self._given(sentence)[chain.book]
            for piece in self._pieces(chain, free):
                passages.append(self._passage(side, piece))
                claimed[side.starts[piece.output[0]] : side.stops[piece.output[-1]]] = True
        return sorted(passages, key=lambda passage: passage.output_start)

    def _chains(self, output: str, decoded: Rewritten | None) -> list[tuple[_Side, Chain]]:
        words = Words(decoded.text if decoded else output, corrected=True)
        joined = Joined(words.words)
        chains = list(self._finder.cover(self._lexicon.ids(words.words), np.diff(joined.starts), self._min_length))
        if not chains:
            return []
        side = _Side(output, joined, *(decoded.origin(*words.places) if decoded else words.places))
        return [(side, chain) for chain in chains]

    def _positions_of(self, sentence: str) -> NDArray[np.bool_]:
        """Which of the book's words are the sentence: wherever it stands exactly, or else where it nearly does."""
        words, book = Words(sentence, corrected=True).words, self._book.joined
        given, joined = np.zeros(self.word_count, bool), Joined(words)
        if not words:
            return given
        places = book.occurrences(joined.text)
        places = places[np.isin(places, book.starts) & np.isin(places + len(joined.text) + 1, book.starts)]
        for start in book.starts.searchsorted(places):
            given[start : start + len(words)] = True
        if not len(places):
            least = max(2, min(self._min_length, len(words) // 2))
            for chain in self._finder.cover(self._lexicon.ids(words), np.diff(joined.starts), least):
                given[chain.book[0] : chain.book[-1] + 1] = True
        return given

    def _pieces(self, chain: Chain, free: NDArray[np.bool_]) -> Iterator[Chain]:
        padded = np.concatenate(([False], free, [False]))
        for start, stop in np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist():
            if stop - start >= self._min_length:
                yield Chain(chain.output[start:stop], chain.book[start:stop])

    def _passage(self, side: _Side, chain: Chain) -> Passage:
        starts, gaps = side.joined.starts, np.flatnonzero(np.diff(chain.book) > 1).tolist()
        firsts, lasts = chain.book[[0, *(gap + 1 for gap in gaps)]], chain.book[[*gaps, -1]]
        return Passage(
            len(chain.output),
            int((starts[chain.output + 1] - starts[chain.output]).sum()) - 1,
            similarity(side.normalised(chain.output), self._book.normalised(chain.book)),
            int(self._chapter_starts.searchsorted(chain.book[0], "right")),
            *side.excerpt(chain.output),
            *self._book.excerpt(chain.book),
            np.column_stack((firsts, lasts + 1)).tolist(),
        )
