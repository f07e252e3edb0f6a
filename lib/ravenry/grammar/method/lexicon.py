"""The words that may fill a slot: its class, narrowed by the legal words, the vocabulary and counterbalancing.

With a vocabulary, every word is an unexcluded entry, as written or in lower case, or a built-in stop word. A template
that needs another word is left out, with a warning.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ravenry.grammar.method.balance import Balance, counterbalanced
from ravenry.grammar.method.inflection import VERB_TAGS, forms_of
from ravenry.grammar.method.patterns import Need
from ravenry.grammar.reading.definitions import Definitions
from ravenry.grammar.reading.lists import built_in
from ravenry.grammar.reading.vocabulary import CountedWords
from ravenry.grammar.reading.word_files import WordFiles
from ravenry.runtime.errors import InputError
from ravenry.runtime.seeding import generator

Word = dict[str, str]
"""A word's forms by name, its dictionary form first."""


class WordPool(NamedTuple):
    words: list[Word]
    candidates: int
    gap: int | None = None
    balanced: bool = True
    """False if the gap is not under the tolerance."""


def head_of(word: Word) -> str:
    """Two slots of a sentence never get words with the same head."""
    return next(iter(word.values())).split()[0].lower()


@dataclass
class Lexicon:
    definitions: Definitions
    files: WordFiles = field(default_factory=WordFiles)
    vocabulary: CountedWords | None = None
    balance: Balance | None = None
    _pools: dict[Need, WordPool] = field(default_factory=dict)

    def allows(self, text: str) -> bool:
        """Whether each of its words is a stop word, punctuation or an unexcluded entry."""
        vocabulary, stop_words = self.vocabulary, built_in("stop_words")
        return vocabulary is None or all(
            word.lower() in stop_words or not any(map(str.isalnum, word)) or vocabulary.entry(word)
            for word in text.split()
        )

    def pool(self, need: Need) -> WordPool:
        if need not in self._pools:
            self._pools[need] = self._chosen(need, list(self._candidates(need)))
        return self._pools[need]

    def choices(self, needs: Iterable[Need]) -> list[dict[str, Any]]:
        """The rows of `tables/choices`."""
        return [
            {**need._asdict(), **pool._asdict(), "words": [word[need.forms[0]] for word in pool.words]}
            for need, pool in ((need, self.pool(need)) for need in needs)
        ]

    def _candidates(self, need: Need) -> Iterator[Word]:
        own = self.definitions.classes[need.word_class]
        words = self.files.words_for(own.source, self.definitions.words_of(need.word_class))
        legal = self.files.legal.get(VERB_TAGS.get(need.forms[0], "")) if own.kind == "verb" else None
        for word in (forms_of(word, own.kind, self.definitions.verbs) for word in words):
            used = [word[form] for form in need.forms]
            is_legal = legal is None or legal.get(used[0].split()[0], False)
            if is_legal and len(set(used)) == len(used) and all(map(self.allows, used)):
                yield word

    def _chosen(self, need: Need, words: list[Word]) -> WordPool:
        own, balance = self.definitions.classes[need.word_class], self.balance
        size = own.size.get(need.forms[0]) if isinstance(own.size, dict) else own.size
        if not (balance and size and words):
            return WordPool(words, len(words))
        counts = np.array([[self._frequencies(word[form], balance) for form in need.forms] for word in words])
        drawable = np.flatnonzero(counts[:, :, 0].all(1))
        if not len(drawable):
            return WordPool([], len(words))
        tolerance, start = balance.tolerance * own.slack, min(size, len(drawable))
        if size >= len(drawable) and np.ptp(counts[drawable].sum((0, 1))) >= tolerance:
            start = -(-start // 2)  # a short list cannot grow, so it may lose up to half of its words
        sample = counterbalanced(counts[drawable], start, tolerance, generator(balance.seed, need[0], *need.forms))
        if sample.gap >= tolerance and own.source in ("NN", "JJ"):
            raise InputError(
                f"No sample of the {len(drawable):,} legal {own.source} words is balanced between "
                f"{' and '.join(balance.corpora)}: the closest differs by {sample.gap:,} occurrences. Raise "
                "--tolerance above that, accept more words, use corpora of equal size, or use --no-counterbalance."
            )
        return WordPool(
            [words[at] for at in drawable[sample.positions]], len(words), sample.gap, sample.gap < tolerance
        )

    def _frequencies(self, text: str, balance: Balance) -> list[int]:
        entry = self.vocabulary.entry(text.split()[0]) if self.vocabulary else None
        return [entry.corpora[name] if entry else 0 for name in balance.corpora]
