"""Whether an item's answer, choices or passage stand near its question in a document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

Words = list[int]
_COMPARED_TOKENS = 80
_LEAST_SHARE = 0.6
_SHORT_TOKENS = 8
_NEXT_TOKENS = 4
_ANNOUNCED_WITHIN = 40
_TAKEN = -2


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
    """The tokens of "answer"."""
    answer_letter: Words
    """Those of the "A" that stands for it."""

    def has_answer(self, parts: Parts) -> bool:
        """A list of all the choices does not tell which is right."""
        if not parts.answer:
            return False
        if parts.choices:
            listed, end = self._listed(parts.choices)
            rest = self.after[end:] if listed > 1 else self.after
            is_lettered = rest[: len(parts.label)] == parts.label != self.answer_letter
            has_mark = rest[: len(self.answer_letter) + len(parts.label)] == self.answer_letter + parts.label
            if bool(parts.label) and listed > 1 and (is_lettered or has_mark):
                return True
            return self._announces(parts.label, rest[:_ANNOUNCED_WITHIN]) or _comes_next(parts.answer, rest)
        if any(self._announces(own, self.after) or _comes_next(own, self.after) for own in (parts.answer, parts.label)):
            return True
        return len(parts.answer) >= _SHORT_TOKENS and _is_within(parts.answer[:_COMPARED_TOKENS], self.after)

    def has_context(self, parts: Parts) -> bool:
        """Its passage, or most of its choices."""
        if parts.passage and (
            _is_within(parts.passage[-_COMPARED_TOKENS:][::-1], self.before[::-1])
            or _is_within(parts.passage[:_COMPARED_TOKENS], self.after)
        ):
            return True
        return sum(holds(self.after, choice) for choice in parts.choices) * 3 > 2 * len(parts.choices)

    def has_telling_context(self, parts: Parts) -> bool:
        """Choices such as yes and no tell nothing."""
        return len(parts.passage) + sum(map(len, parts.choices)) >= _SHORT_TOKENS and self.has_context(parts)

    def _listed(self, choices: Sequence[Words]) -> tuple[int, int]:
        """How many of the choices follow the question, in any order, and where the last of them ends."""
        near = self.after[: sum(map(len, choices)) + 2 * len(choices) + _NEXT_TOKENS]
        ends = []
        for choice in sorted(choices, key=len, reverse=True):
            if (at := _find(near, choice)) is not None:
                near[at : at + len(choice)] = [_TAKEN] * len(choice)
                ends.append(at + len(choice))
        return len(ends), max(ends, default=0)

    def _announces(self, words: Words, among: Words) -> bool:
        """As in "Answer: B" and "the answer is 18"."""
        size = len(self.answer_word)
        places = (at + size for at in range(len(among)) if among[at : at + size] == self.answer_word)
        return any(holds(among[at : at + len(words) + 1], words) for at in places)


def holds(among: Words, words: Words) -> bool:
    return _find(among, words) is not None


def _find(among: Words, words: Words) -> int | None:
    starts = (at for at, word in enumerate(among) if word == words[0]) if words else ()
    return next((at for at in starts if among[at : at + len(words)] == words), None)


def _comes_next(words: Words, among: Words) -> bool:
    return holds(among[: len(words) + _NEXT_TOKENS], words)


def _is_within(words: Words, among: Words) -> bool:
    return LCSseq.similarity(words, among[: 2 * len(words) + 30]) >= _LEAST_SHARE * len(words)
