"""Telling which item of a benchmark a logged sample is, by its content."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from ravenry.contamination.method.items import Item

_WORD_OR_SIGN = re.compile(r"\w+|[^\w\s]")


class ItemFinder:
    """A sample holds its item's question, perhaps inside a prompt's template."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items
        self._questions = [_spaced(item.question) for item in items]
        frequency = Counter(word for question in self._questions for word in set(question.split()))
        self._by_rarest_word: dict[str, list[int]] = defaultdict(list)
        for number, question in enumerate(self._questions):
            if words := question.split():
                self._by_rarest_word[min(words, key=frequency.__getitem__)].append(number)

    def find(self, sample: str) -> list[int]:
        """The items of which the sample holds most. There are several only if it cannot tell them apart."""
        text = _spaced(sample)
        candidates = (number for word in set(text.split()) for number in self._by_rarest_word.get(word, ()))
        held = {number: self._held(number, text) for number in candidates if self._questions[number] in text}
        most = max(held.values(), default=None)
        return sorted(number for number, size in held.items() if size == most)

    def _held(self, number: int, text: str) -> tuple[int, int, bool]:
        """The question with its passage counts first, then its choices, then their order."""
        item = self._items[number]
        passage = _spaced(item.passage)
        asked = len(self._questions[number]) + (len(passage) if item.passage and passage in text else 0)
        places = [text.rfind(_spaced(choice)) for choice in item.choices]
        return asked, -places.count(-1), places == sorted(places)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD_OR_SIGN.findall(unicodedata.normalize('NFKC', text).casefold()))} "
