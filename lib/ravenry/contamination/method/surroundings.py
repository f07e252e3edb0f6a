"""Whether an item's answer, choices or passage stand near its question in a document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

Words = list[int]
_COMPARED_TOKENS = 80
_LEAST_SHARE = 0.6
_SHORT_TOKENS = 8
_NEXT_TOKENS = 5


class Parts(NamedTuple):
    """An item's tokens, apart from its question's."""

    passage: Words
    answer: Words
    label: Words
    choices: Sequence[Words]


class Surroundings(NamedTuple):
    before: Words
    after: Words
    answer_word: Words
    """The tokens of the word "answer"."""

    def has_answer(self, parts: Parts) -> bool:
        """A list of all the choices does not tell which is right."""
        if not parts.answer:
            return False
        if self._announces(parts.label) or (not parts.choices and self._announces(parts.answer)):
            return True
        if parts.choices:
            near = self.after[: sum(map(len, parts.choices)) + 2 * len(parts.choices) + len(parts.answer) + 10]
            others = [_count(choice, near) for choice in parts.choices if choice and choice != parts.answer]
            is_listed = sum(map(bool, others)) * 2 > len(others)
            is_next = _count(parts.answer, near[: len(parts.answer) + _NEXT_TOKENS]) > 0
            return _count(parts.answer, near) > 1 + max(others, default=1) // 2 if is_listed else is_next
        if len(parts.answer) >= _SHORT_TOKENS and _is_within(parts.answer[:_COMPARED_TOKENS], self.after):
            return True
        return any(_count(own, self.after[: len(own) + _NEXT_TOKENS]) for own in (parts.answer, parts.label))

    def has_context(self, parts: Parts) -> bool:
        """Its passage, or most of its choices."""
        if parts.passage and (
            _is_within(parts.passage[-_COMPARED_TOKENS:][::-1], self.before[::-1])
            or _is_within(parts.passage[:_COMPARED_TOKENS], self.after)
        ):
            return True
        return sum(_count(choice, self.after) > 0 for choice in parts.choices) * 3 > 2 * len(parts.choices)

    def _announces(self, words: Words) -> bool:
        """As in "Answer: B" and "the answer is 18"."""
        size = len(self.answer_word)
        places = (at + size for at in range(len(self.after)) if self.after[at : at + size] == self.answer_word)
        return any(_count(words, self.after[at : at + len(words) + 1]) for at in places)


def _count(words: Words, among: Words) -> int:
    return (
        sum(among[at : at + len(words)] == words for at, word in enumerate(among) if word == words[0]) if words else 0
    )


def _is_within(words: Words, among: Words) -> bool:
    return LCSseq.similarity(words, among[: 2 * len(words) + 30]) >= _LEAST_SHARE * len(words)
