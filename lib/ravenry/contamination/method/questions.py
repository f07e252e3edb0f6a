"""The items as the graded rule looks for them: their parts as tokens, and what each word weighs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from ravenry.contamination.method.items import Item
from ravenry.contamination.method.own_words import Floats, core_of, own_words, word_sixths
from ravenry.contamination.method.surroundings import Parts, Words
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.written import Written
from ravenry.search.questions import Phrase

ENOUGH_WORDS = 16
"""A question with fewer own words is scored as if it had this many, unless it occurs whole."""
_TINY_WORDS = 3.5
_GENERIC_WORDS = 25
_QUOTATION = re.compile(r'(?<!")["\u201c\u00ab][^"\u201c\u201d\u00ab\u00bb\n]{30,}["\u201d\u00bb](?!")')


@dataclass
class WeighedQuestions:
    texts: Sequences
    """Each item's question; each benchmark's distinct passages and answers; then labels, choices and `answer_words`."""
    sought: int
    """How many of them are questions, passages and answers. The arrays of tokens cover only those."""
    weights: Floats
    sharers: Ints
    sixths: Longs
    benchmarks: Longs
    """The number of each item's."""
    passages: Longs
    """The text of each item's. So are the answers and the labels."""
    answers: Longs
    labels: Longs
    choice_bounds: Longs
    needs_context: NDArray[np.bool_]
    """Whether the question is too common to name its item without the passage or the choices."""
    cores: dict[int, tuple[int, int]]
    """For questions with few own words, the tokens that must occur whole."""
    as_written: dict[int, str]
    """Those questions."""
    quoted: dict[int, NDArray[np.bool_]]
    """For questions that are mostly a quotation, its tokens."""

    @classmethod
    def of(cls, benchmarks: Sequence[Sequence[Item]], tokenizer: Tokenizer) -> WeighedQuestions:
        items = [item for own in benchmarks for item in own]
        strings, groups = [item.question for item in items], [0, *accumulate(map(len, benchmarks))]
        passages = _add_distinct(strings, groups, [[item.passage for item in own] for own in benchmarks])
        answers = _add_distinct(strings, groups, [[item.answer for item in own] for own in benchmarks])
        sought, numbers = len(strings), dict[str, int]()
        identities = np.array([numbers.setdefault(" ".join(text.split()), len(numbers)) for text in strings])
        strings += [item.label for item in items]
        choice_bounds = len(strings) + np.cumsum([0, *(len(item.choices) for item in items)])
        texts = Sequences.of_texts(
            [*strings, *(own for item in items for own in item.choices), "answer", "A"], tokenizer
        )
        sixths, bounds = word_sixths(texts.words)[texts.ids[: texts.starts[sought]]], np.append(0, texts.stops)
        weighed = []
        for first, stop in pairwise(groups):
            tokens = slice(bounds[first], bounds[stop])
            stops = texts.stops[first:stop] - bounds[first]
            weighed.append(own_words(texts.ids[tokens], stops, sixths[tokens], identities[first:stop]))
        weights, sharers = map(np.concatenate, zip(*weighed, strict=True))
        words = np.diff(np.append(0, np.cumsum(sixths))[bounds[: len(items) + 1]]) / 6
        needs_context = _needing_context(benchmarks, words)
        labels = np.arange(sought, sought + len(items))
        owners = np.repeat(np.arange(len(benchmarks)), list(map(len, benchmarks)))
        of_items = owners, passages, answers, labels, choice_bounds, needs_context
        questions = cls(texts, sought, weights, sharers, sixths, *of_items, {}, {}, {})
        questions._note_special_questions(items, tokenizer)
        return questions

    def __len__(self) -> int:
        return len(self.passages)

    @cached_property
    def answer_words(self) -> tuple[Words, Words]:
        return self.words_of(len(self.texts) - 2), self.words_of(len(self.texts) - 1)

    def tokens_of(self, text: int) -> slice:
        return slice(int(self.texts.starts[text]), int(self.texts.stops[text]))

    def words_of(self, text: int) -> Words:
        return self.texts.ids[self.tokens_of(text)].tolist()

    def parts_of(self, item: int) -> Parts:
        choices = map(self.words_of, range(self.choice_bounds[item], self.choice_bounds[item + 1]))
        passage, answer, label = (self.words_of(own[item]) for own in (self.passages, self.answers, self.labels))
        return Parts(passage, answer, label, list(choices))

    def with_shared_words(self) -> dict[int, Phrase]:
        """The questions that have wording in common with others."""
        shared = np.append(0, np.cumsum(self.sharers > 1))
        starts, stops = self.texts.starts[: len(self)], self.texts.stops[: len(self)]
        items = np.flatnonzero(shared[stops] > shared[starts]).tolist()
        return {item: tuple(self.texts.tokens(starts[item], stops[item])) for item in items}

    def _note_special_questions(self, items: Sequence[Item], tokenizer: Tokenizer) -> None:
        for number, item in enumerate(items):
            tokens = self.tokens_of(number)
            if 0 < self.weights[tokens].sum() < ENOUGH_WORDS:
                self.cores[number] = core_of(self.sharers[tokens], self.sixths[tokens])
                self.as_written[number] = item.question
            if quotations := [found.span() for found in _QUOTATION.finditer(item.question)]:
                starts = Written.of_text(item.question, tokenizer).starts[: tokens.stop - tokens.start]
                quoted = np.any([(first <= starts) & (starts < stop) for first, stop in quotations], axis=0)
                sixths = self.sixths[tokens]
                if len(quoted) == len(sixths) and 6 < sixths[~quoted].sum() < sixths[quoted].sum():
                    self.quoted[number] = quoted


def _add_distinct(strings: list[str], groups: list[int], texts_by_benchmark: Sequence[Sequence[str]]) -> Longs:
    """Add each benchmark's distinct texts as a group. Returns the number that each text got."""
    numbers = []
    for texts in texts_by_benchmark:
        distinct = {text: number for number, text in enumerate(dict.fromkeys(texts), len(strings))}
        numbers += [distinct[text] for text in texts]
        strings += distinct
        groups.append(len(strings))
    return np.array(numbers, np.int64)


def _needing_context(benchmarks: Sequence[Sequence[Item]], words: NDArray) -> NDArray[np.bool_]:
    has_context, is_repeated = [], []
    for items in benchmarks:
        contexts = defaultdict(set)
        for item in items:
            contexts[item.question].add((item.passage, frozenset(item.choices)))
        has_context += [bool(item.passage or item.choices) for item in items]
        is_repeated += [len(contexts[item.question]) > 1 for item in items]
    return np.array(has_context) & ((words < _TINY_WORDS) | (np.array(is_repeated) & (words < _GENERIC_WORDS)))
