"""Tracing texts to their sources: each text's near copies, word by word, apart from what only repeats its prompt."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.census import mismatch
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.weights import WHOLE_WORD, script_sixths
from ravenry.corpus.written import Written
from ravenry.search.align.echoes import find_echoes
from ravenry.search.interface import LocatingSearch
from ravenry.search.questions import CopyGroup, Limits, Match, NearCopy, NearCopyRule


@dataclass
class TracedText:
    text: str
    tokenizer: Tokenizer
    echoed: NDArray[np.bool_]
    """Which of its tokens repeat the prompt."""
    is_short: bool
    """Whether it has too few words to hold a copy."""
    listed: list[NearCopy]
    """The copies that are shown, the longest first."""
    groups: list[CopyGroup]
    """All copies, shown or not. Every total is of these."""

    @property
    def words(self) -> int:
        return len(self.echoed)

    @cached_property
    def written(self) -> Written:
        return Written.of_text(self.text, self.tokenizer)

    @cached_property
    def copies(self) -> list[CopyGroup]:
        """Those that count."""
        counted = (tuple(place for place in group.places if not place.match.from_prompt) for group in self.groups)
        return [
            CopyGroup(places, group.documents) for places, group in zip(counted, self.groups, strict=True) if places
        ]

    def count_alignments(self, from_prompt: bool = False) -> int:
        return sum(
            len(documents)
            for places, documents in self.groups
            for place in places
            if place.match.from_prompt == from_prompt
        )

    @cached_property
    def documents(self) -> int:
        """How many hold a copy that counts."""
        return len({document for group in self.copies for document in group.documents})

    @cached_property
    def copied_words(self) -> int:
        """Those that one of the copies has in common with its source, and that do not repeat the prompt."""
        return self.words_copied_by({place.match for group in self.copies for place in group.places})

    def words_copied_by(self, matches: Iterable[Match]) -> int:
        copied = np.zeros(self.words, np.bool_)
        for match in matches:
            for run in match.copied:
                copied[match.start + run.start : match.start + run.stop] = True
        return int(np.count_nonzero(copied))


def trace_to_sources(
    search: LocatingSearch, prompts: Sequence[str], texts: Sequence[str], rule: NearCopyRule, limits: Limits
) -> list[TracedText]:
    """A text that has no prompt has an empty one."""
    run, tokenizer = search.run, search.corpus.tokenizer
    with run.step("Tokenizing the texts"):
        sequences = Sequences.of_texts(texts, tokenizer)
        echoed = _echoed_tokens(prompts, texts, sequences, tokenizer, rule)
    found = search.near_copies(sequences, ~echoed, rule, limits)
    if search.census and (warning := mismatch(search.census, sequences.census(0, len(sequences.ids)), "the text")):
        run.warn(warning)
    traced, sixths = [], script_sixths(sequences.words)
    for number, (text, copies) in enumerate(zip(texts, found, strict=True)):
        is_short = bool(sixths[sequences.ids_of(number)].sum() < WHOLE_WORD * rule.min_words)
        own_echoed = echoed[sequences.starts[number] : sequences.stops[number]]
        traced.append(TracedText(text, tokenizer, own_echoed, is_short, *copies))
    return traced


def _echoed_tokens(
    prompts: Sequence[str], texts: Sequence[str], sequences: Sequences, tokenizer: Tokenizer, rule: NearCopyRule
) -> NDArray[np.bool_]:
    echoed = np.zeros(len(sequences.ids), np.bool_)
    if prompted := [number for number, prompt in enumerate(prompts) if prompt]:
        pairs = Sequences.of_texts([own for number in prompted for own in (prompts[number], texts[number])], tokenizer)
        for number, own in zip(prompted, find_echoes(pairs, rule), strict=True):
            echoed[sequences.starts[number] : sequences.stops[number]] = own
    return echoed
