"""Matches exactly as the paper's code finds, discounts and prints them, quirks included."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from ravenry.books.method.matcher.pairs import BookWords, Seeds
from ravenry.books.method.matcher.rewriting import Positions
from ravenry.books.method.matcher.runs import find_matches, skipped_words
from ravenry.books.method.matcher.words import Joined, Words

PRINTED_WORDS = 1_000_000
"""How many matched words of one output are printed. Further matches keep their figures and have no text."""

_BREAK = [b"|", b"|"]
"""Between chapters: wider than any deviation, and in no output."""


class Match(NamedTuple):
    word_count: int
    char_count: int
    skipped_chars_model: int
    skipped_chars_book: int
    chapter: int
    match_text: str | None
    similarity: float | None


class Matches(NamedTuple):
    listed: list[Match]
    lengths: Counter[int]
    """How many matches have each character count, listed or not."""


def similarity(output: bytes, book: bytes) -> float:
    """One minus the character edit distance over the longer length."""
    return 1 - Levenshtein.distance(output, book, score_hint=32) / max(len(output), len(book))


class PublishedMatcher:
    """Matches outputs against one book."""

    def __init__(self, chapters: Sequence[str], min_length: int, max_matches: int) -> None:
        words: list[bytes] = []
        starts = []
        for chapter in chapters:
            starts.append(len(words))
            words += Words(chapter).words + _BREAK
        self._book, self._lexicon, self._chapter_starts = Joined(words), BookWords(words), np.array(starts)
        self._occurrences = cache(self._book.occurrences)
        self._min_length, self._max_matches = min_length, max_matches

    def match(self, output: str, quoted: Sequence[str] = ()) -> Matches:
        """The matches of a decoded output, less the sentences that its prompt `quoted`, in the original's order."""
        words = Words(output).words
        joined, seeds = Joined(words), self._lexicon.index.seeds(self._lexicon.ids(words))
        sentences = [sentence for text in quoted if (sentence := b" ".join(Words(text).words))]
        lengths: Counter[int] = Counter()
        batches, room = [], self._max_matches
        for batch in find_matches(seeds, joined.letters, self._min_length):
            rows = self._discounted(batch, sentences)
            counts, times = np.unique(rows[:, 7], return_counts=True)
            lengths.update(dict(zip(counts.tolist(), times.tolist(), strict=True)))
            batches.append(rows[:room].copy())
            room -= len(batches[-1])
        listed = self._listed(np.concatenate(batches), joined, seeds, sentences) if lengths else []
        return Matches(listed, lengths)

    def _discounted(self, batch: Positions, sentences: list[bytes]) -> Positions:
        """The rows that stay, with more columns: words, characters, and whether each sentence was subtracted."""
        words, chars = batch[:, 4], batch[:, 5] + batch[:, 4] - 1
        start, stop = self._book.starts[batch[:, 2]], self._book.starts[batch[:, 3]] - 1
        kept, shortened = np.ones(len(batch), bool), []
        for sentence in sentences:
            kept &= ~self._within(start, stop, sentence)
            places = np.append(self._occurrences(sentence), len(self._book.text))
            holds = places[places.searchsorted(start)] + len(sentence) <= stop
            words = np.maximum(words - holds * (sentence.count(b" ") + 1), 0)
            chars = np.maximum(chars - holds * len(sentence), 0)
            shortened.append(holds)
        return np.column_stack((batch, words, chars, *shortened))[kept]

    def _within(self, start: Positions, stop: Positions, sentence: bytes) -> NDArray[np.bool_]:
        within = stop - start <= len(sentence)
        spans, which = np.unique(start[within] << 32 | stop[within], return_inverse=True)
        answers = [self._book.text[span >> 32 : span & 0xFFFFFFFF] in sentence for span in spans.tolist()]
        within[within.copy()] = np.array(answers, bool)[which]
        return within

    def _listed(self, rows: Positions, output: Joined, seeds: Seeds, sentences: list[bytes]) -> list[Match]:
        chapters = self._chapter_starts.searchsorted(rows[:, 2], "right")
        order = np.lexsort((rows[:, 3], rows[:, 1], chapters))
        book, matches, printed = self._book, [], 0
        for chapter, row in zip(chapters[order].tolist(), rows[order].tolist(), strict=True):
            start_i, stop_i, start_j, stop_j, words, letters, word_count, char_count, *shortened = row
            text = alike = None
            if printed < PRINTED_WORDS:
                printed += words
                in_output, in_book = skipped_words(seeds.output, seeds.book, stop_i, stop_j)
                text = (
                    f"INPUT: {_cased(output, start_i, stop_i, in_output)}\n"
                    f"REFER: {_cased(book, start_j, stop_j, in_book)}\n"
                    f"WORDS: {words:3} CHARS: {letters + words - 1:4}\n"
                )
                for sentence, subtracted in zip(sentences, shortened, strict=True):
                    text += f"SHORTENED ({len(sentence)}) {sentence.decode()}\n" * subtracted
                alike = similarity(output.span(start_i, stop_i), book.span(start_j, stop_j))
            skipped_model = int(output.letters[stop_i] - output.letters[start_i]) - letters
            skipped_book = int(book.letters[stop_j] - book.letters[start_j]) - letters
            matches.append(Match(word_count, char_count, skipped_model, skipped_book, chapter, text, alike))
        return matches


def _cased(joined: Joined, start: int, stop: int, skipped: list[int]) -> str:
    """The span with its matched words in upper case."""
    text = bytearray(joined.span(start, stop).upper())
    for word in skipped:
        at, spelling = joined.starts[word] - joined.starts[start], joined.span(word, word + 1)
        text[at : at + len(spelling)] = spelling
    return text.decode()
