"""Counting novel items passage by passage, once the training text's evidence is in. No Spark is involved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.syntax.method.inventory import Inventory, Sightings
from ravenry.syntax.method.items import LEAVES, WORDS, arc_items, item_at, tree_items
from ravenry.syntax.method.measures import MEASURES, Item
from ravenry.syntax.method.parses import Arcs, ParsedSentence, Tree, place_of


class Example(NamedTuple):
    """A novel item, at its earliest occurrence in a passage."""

    measure: str
    item: Item
    sentence: ParsedSentence
    parse: Tree | Arcs
    position: int


class Tally(NamedTuple):
    """One measure over one model. `novel` and `total` have an entry per passage."""

    novel: NDArray[np.int64]
    total: NDArray[np.int64]
    firsts: NDArray[np.intp]
    """The occurrences that `novel` counts, in the order of the text."""


class GeneratedItems:
    """The items of every model's sentences, which come in order of passage and index."""

    def __init__(self, models: Sequence[Sequence[ParsedSentence]]) -> None:
        self._sentences = [sentence for sentences in models for sentence in sentences]
        trees = [tree for sentence in self._sentences for tree in sentence.trees]
        arcs = [arcs for sentence in self._sentences for arcs in sentence.arcs]
        self.inventory = Inventory()
        self._occurrences = {**tree_items(trees, self.inventory), **arc_items(arcs, self.inventory)}
        numbers = np.arange(len(self._sentences))
        self._trees = trees, numbers.repeat([len(sentence.trees) for sentence in self._sentences])
        self._arcs = arcs, numbers.repeat([len(sentence.arcs) for sentence in self._sentences])
        self._generated = np.array([place_of(sentence).generated for sentence in self._sentences], np.bool_)

        found = [np.unique([place_of(own).passage for own in sentences], return_inverse=True) for sentences in models]
        self.passages = [passages for passages, _ in found]
        """Each model's passage numbers."""
        self._bounds = np.cumsum([0, *map(len, self.passages)])
        self._units = np.concatenate([own + start for (_, own), start in zip(found, self._bounds, strict=False)])

    def tallies(self, measure: str, evidence: Sightings) -> list[Tally]:
        """A tally per model."""
        found = self._occurrences[measure]
        counted = found.ids >= 0
        if found.words:
            counted &= evidence.seen[found.words[0]][found.words[1]]
        at = np.flatnonzero(counted)
        sentences = self._parses(measure)[1][found.parses[at]]
        ids, units, generated = found.ids[at], self._units[sentences], self._generated[sentences]
        unseen = np.flatnonzero(~evidence.seen[found.table][ids])
        firsts = np.sort(unseen[np.unique(units[unseen] << 32 | ids[unseen], return_index=True)[1]])
        firsts = firsts[generated[firsts]]  # prompts come first, so an item of the prompt is first met there
        novel, total = (np.bincount(units[chosen], minlength=self._bounds[-1]) for chosen in (firsts, generated))
        cuts = self._bounds[1:-1]
        own_firsts = np.split(at[firsts], np.searchsorted(units[firsts], cuts))
        return list(map(Tally, np.split(novel, cuts), np.split(total, cuts), own_firsts))

    def examples(self, measure: str, occurrences: NDArray[np.intp]) -> Iterator[Example]:
        found, (parses, owners) = self._occurrences[measure], self._parses(measure)
        numbers = found.parses[occurrences]
        places = zip(numbers.tolist(), owners[numbers].tolist(), found.positions[occurrences].tolist(), strict=True)
        for number, owner, position in places:
            parse = parses[number]
            yield Example(measure, item_at(measure, parse, position), self._sentences[owner], parse, position)

    def _parses(self, measure: str) -> tuple[Sequence[Tree | Arcs], NDArray[np.intp]]:
        """The parses that a measure counts in, and the sentence of each."""
        return self._arcs if MEASURES[measure].layer == "arcs" else self._trees


class History:
    """What each generated word had in training. It is the `Had` that the categories ask."""

    def __init__(self, inventory: Inventory, evidence: Sightings) -> None:
        self._inventory, self._known = inventory, evidence.seen[WORDS]
        self._values = {kind: _by_word(facts) for kind, facts in evidence.history.items()}

    def __call__(self, kind: str, word: str) -> Collection[str]:
        number = self._inventory.numbers[LEAVES if kind == "tags" else WORDS][word]
        if kind == "known":
            return [word] if self._known[number] else []
        return self._values.get(kind, {}).get(number, [])

    def behind(self, example: Example) -> list[str]:
        """What training had in place of the example's item, where that says something."""
        measure, item = example.measure, example.item
        if measure == "pos_tags":
            return list(self("tags", item[1]))
        if measure == "dependency_arcs_labeled" and item[0] == "det":
            return list(self("determiners", item[2]))
        kind = {"dependency_roles": "roles", "argument_structures": "frames"}.get(measure)
        return list(self(kind, item[0])) if kind else []


def _by_word(facts: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    values = defaultdict(list)
    for word, value in sorted(facts):
        values[word].append(value)
    return values
