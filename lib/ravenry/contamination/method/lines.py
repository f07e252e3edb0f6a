"""Which lines of a long text file are a leak: those of an item's question, and those beside them that go on with it."""

from __future__ import annotations

import string
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from rapidfuzz.fuzz import partial_ratio

from ravenry.contamination.method.findings import Kind, Rule
from ravenry.contamination.method.items import Item
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.search.align.passes import AlignmentPass, align_here

if TYPE_CHECKING:
    from ravenry.corpus.tokens import TokenBlock
    from ravenry.search.align.aligner import Alignments
    from ravenry.search.align.stretches import Documents

_REACH_LINES = 100
_LEAST_SHARE = 0.75
_LETTERS = set(string.ascii_lowercase) - {"q"}  # that starts the next question
_MARKS = {*_LETTERS, "answer", "choices", "context", "correct", "is", "options", "passage", "solution", "the"}
"""The words that introduce an item's parts."""


class Leak(NamedTuple):
    item: int
    lines: range
    """From 0."""


@dataclass(frozen=True)
class LeakedLines:
    """It is shipped to the executors."""

    plan: AlignmentPass[Any]
    rule: Rule
    items: Mapping[int, Item]
    """The flagged ones, by their numbers among the rule's texts."""

    def questions(self, blocks: Iterable[TokenBlock], items: Collection[int]) -> list[Leak]:
        """Every place of these items in one file, fragments too."""
        aligned = align_here(replace(self.plan, recorder=partial(_Recorder, self.rule, items)), blocks)
        return [*aligned.in_parts, *aligned.across_parts]

    def with_other_parts(self, leaks: Sequence[Leak], lines: Iterable[bytes]) -> set[int]:
        """The lines of these leaks, and the next ones on each side that have only their passage, choices or answer."""
        near = {at for _, own in leaks for at in range(own.start - _REACH_LINES, own.stop + _REACH_LINES)}
        texts = {at: line.decode(errors="replace") for at, line in enumerate(lines) if at in near}
        leaked = set(chain.from_iterable(leak.lines for leak in leaks))
        tokens = dict(zip(texts, _tokens(list(texts.values()), self.plan.tokenizer), strict=True))
        for item, own in leaks:
            parts = self.items[item]
            passage, *others = _tokens([parts.passage, *parts.choices, parts.answer, parts.label], self.plan.tokenizer)
            leaked.update(_continuing(range(own.start - 1, own.start - _REACH_LINES, -1), tokens, passage))
            following = range(own.stop, own.stop + _REACH_LINES)
            leaked.update(_continuing(following, tokens, [*passage, *chain.from_iterable(others)]))
        return leaked


class _Recorder:
    def __init__(self, rule: Rule, items: Collection[int]) -> None:
        self._rule, self._items = rule, items
        self._leaks: list[Leak] = []

    def record(self, documents: Documents, alignments: Alignments) -> None:
        for finding in self._rule.findings(documents, alignments):
            if finding.text in self._items and finding.kind > Kind.TEMPLATE:
                first, last = (
                    documents.quote(finding.document, token, token + 1, 0).line
                    for token in (finding.source_start, finding.source_stop - 1)
                )
                self._leaks.append(Leak(finding.text, range(first, last + 1)))

    def result(self) -> list[Leak]:
        return self._leaks


def _tokens(texts: Sequence[str], tokenizer: Tokenizer) -> list[list[str]]:
    return [[token.casefold() for token in own] for own in Sequences.of_texts(texts, tokenizer).as_tuples()]


def _continuing(numbers: range, tokens: Mapping[int, list[str]], parts: list[str]) -> list[int]:
    """The first of these lines, for as long as they repeat those parts. Blank lines are passed over."""
    wanted, found = [token for token in parts if token not in _MARKS], []
    room = len(wanted) / _LEAST_SHARE
    for number in (own for own in numbers if parts and tokens.get(own)):
        words = [token for token in tokens[number] if token not in _MARKS]
        room -= len(words)
        if room < 0 or (words and partial_ratio(words, wanted) < 100 * _LEAST_SHARE):
            break
        found.append(number)
    return found
