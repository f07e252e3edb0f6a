"""Telling which item of a benchmark a logged sample is, by its content."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ravenry.contamination.method.items import Item

_WORD_OR_SIGN = re.compile(r"\w+|[^\w\s]")


class ItemFinder:
    """A sample holds its item's question, perhaps inside a prompt's template."""

    def __init__(self, items: Sequence[Item]) -> None:
        by_question: dict[str, dict[int, Item]] = defaultdict(dict)
        for number, item in enumerate(items):
            by_question[_spaced(item.question)][number] = item
        self._askers = {question: _Askers(question, own) for question, own in by_question.items()}
        self._questions = _Phrases(by_question)

    def find(self, sample: str) -> list[int]:
        """The items of which the sample holds most. There are several only if it cannot tell them apart."""
        text = _spaced(sample)
        askers = (self._askers[question] for question in self._questions.held_by(text))
        held = {number: own.held(number, text) for own in askers for number in own.likeliest(text)}
        most = max(held.values(), default=None)
        return sorted(number for number, size in held.items() if size == most)


class _Phrases:
    """Finds which of many phrases a text holds, in a time that does not grow with their number."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = set(phrases)
        frequency = Counter(word for phrase in self._phrases for word in set(phrase.split()))
        self._places: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """For a word, how many characters stand before it and in all, in each phrase of which it is the rarest."""
        for phrase in self._phrases:
            if words := phrase.split():
                rarest = min(words, key=frequency.__getitem__)
                self._places[rarest].add((phrase.index(f" {rarest} "), len(phrase)))

    def held_by(self, text: str) -> set[str]:
        held, at = set(), 0
        for word in text.split():
            for before, size in self._places.get(word, ()):
                if before <= at and text[at - before : at - before + size] in self._phrases:
                    held.add(text[at - before : at - before + size])
            at += len(word) + 1
        return held


class _Askers:
    """The items that ask one question. A whole benchmark may do that, and differ in its passages or its choices."""

    def __init__(self, question: str, items: dict[int, Item]) -> None:
        self._question, self._items = question, items

    def held(self, number: int, text: str) -> tuple[int, int, bool]:
        """The question with its passage counts first, then its choices, then their order."""
        item = self._items[number]
        passage = _spaced(item.passage)
        asked = len(self._question) + (len(passage) if item.passage and passage in text else 0)
        places = [text.rfind(_spaced(choice)) for choice in item.choices]
        return asked, -places.count(-1), places == sorted(places)

    def likeliest(self, text: str) -> Iterable[int]:
        """Some of the items, among which are all of which the text holds most."""
        if len(self._items) == 1:
            return self._items
        by_passage, passages = self._by_passage
        if held := passages.held_by(text):
            return [number for passage in held for number in by_passage[passage]]
        by_choice, choices = self._by_rarest_choice
        likely = [number for choice in (*choices.held_by(text), "") for number in by_choice.get(choice, ())]
        return [number for number in likely if self.held(number, text)[1] == 0] or self._items

    @cached_property
    def _by_passage(self) -> tuple[dict[str, list[int]], _Phrases]:
        by_passage = defaultdict(list)
        for number, item in self._items.items():
            by_passage[_spaced(item.passage)].append(number)
        return by_passage, _Phrases(by_passage)

    @cached_property
    def _by_rarest_choice(self) -> tuple[dict[str, list[int]], _Phrases]:
        """An item that has no choices is filed under the empty string."""
        choices = {number: list(map(_spaced, item.choices)) for number, item in self._items.items()}
        frequency, by_choice = Counter(choice for own in choices.values() for choice in own), defaultdict(list)
        for number, own in choices.items():
            by_choice[min(own, key=frequency.__getitem__, default="")].append(number)
        return by_choice, _Phrases(by_choice)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD_OR_SIGN.findall(unicodedata.normalize('NFKC', text).casefold()))} "
