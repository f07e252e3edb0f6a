"""Tracing texts to their sources: each text's near copies, word by word, apart from what only repeats its prompt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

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
from ravenry.search.similar.deciding import Deciders
from ravenry.search.similar.passages import Passages, Place
from ravenry.search.similar.shortlist import ACCEPTED, Pair, Shortlist

_MOSTLY = 0.5
_ECHO_CHARACTERS = 4_000_000


class Rewording(NamedTuple):
    """Some tokens of a text, and the stretches of the corpus that may say the same."""

    start: int
    stop: int
    pairs: list[Pair]
    """The best is first."""
    from_prompt: bool
    """Whether the prompt has the one side or the other. It does not count then."""
    passage: str
    """The whole passage that those tokens are in."""

    @property
    def counts(self) -> bool:
        return self.pairs[0].decision == ACCEPTED and not self.from_prompt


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
    rewordings: list[Rewording] = field(default_factory=list)
    """Of the passages that it does not copy, whether they were accepted, doubted or rejected."""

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

    @cached_property
    def in_copies(self) -> NDArray[np.bool_]:
        """Which of its tokens lie within a copy, whether they were changed or not."""
        inside = np.zeros(self.words, np.bool_)
        for match in {place.match for group in self.groups for place in group.places}:
            inside[match.start : match.stop] = True
        return inside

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

    @cached_property
    def reworded_words(self) -> int:
        """Those in reworded passages that count, apart from the copied ones."""
        reworded = np.zeros(self.words, np.bool_)
        for own in self.rewordings:
            reworded[own.start : own.stop] |= own.counts
        copied = self._copied_by({place.match for group in self.copies for place in group.places})
        return int(np.count_nonzero(reworded & ~copied & ~self.echoed))

    def words_copied_by(self, matches: Iterable[Match]) -> int:
        return int(np.count_nonzero(self._copied_by(matches)))

    def _copied_by(self, matches: Iterable[Match]) -> NDArray[np.bool_]:
        copied = np.zeros(self.words, np.bool_)
        for match in matches:
            for run in match.copied:
                copied[match.start + run.start : match.start + run.stop] = True
        return copied


def trace_to_sources(
    search: LocatingSearch,
    prompts: Sequence[str],
    texts: Sequence[str],
    rule: NearCopyRule,
    limits: Limits,
    deciders: Deciders | None = None,
) -> list[TracedText]:
    """A text that has no prompt has an empty one. Rewordings are sought only if there are `deciders`."""
    run, tokenizer = search.run, search.corpus.tokenizer
    with run.step("Tokenizing the texts"):
        sequences = Sequences.of_texts(texts, tokenizer)
        echoed = _echoed_tokens(prompts, texts, sequences, tokenizer, rule)
        passages = Passages.of(texts, sequences, tokenizer, rule.min_words) if deciders and tokenizer.folds else None
    found = search.near_copies(sequences, ~echoed, rule, limits, passages)
    if search.census and (warning := mismatch(search.census, sequences.census(0, len(sequences.ids)), "the text")):
        run.warn(warning)
    traced, sixths = [], script_sixths(sequences.words)
    for number, (text, copies) in enumerate(zip(texts, found, strict=True)):
        is_short = bool(sixths[sequences.ids_of(number)].sum() < WHOLE_WORD * rule.min_words)
        own_echoed = echoed[sequences.starts[number] : sequences.stops[number]]
        traced.append(TracedText(text, tokenizer, own_echoed, is_short, *copies))
    if deciders and passages:
        _add_rewordings(search, traced, prompts, passages, deciders, limits.sources, rule.min_words)
    return traced


def _add_rewordings(
    search: LocatingSearch,
    traced: Sequence[TracedText],
    prompts: Sequence[str],
    passages: Passages,
    deciders: Deciders,
    sources: int,
    min_words: int,
) -> None:
    tokenizer, sixths = search.corpus.tokenizer, script_sixths(passages.sequences.words)

    def places(pair: Pair) -> Iterator[Place]:
        """Where the texts have what the source rewords, unless that is too short or lies mostly in copies."""
        first, last = passages.reworded_part(pair, tokenizer)
        for text, start, _ in passages.places[pair.text]:
            place = Place(text, start + first, start + last)
            size = sixths[passages.sequences.ids_of(text)[place.start : place.stop]].sum()
            if size >= WHOLE_WORD * min_words and traced[text].in_copies[place.start : place.stop].mean() < _MOSTLY:
                yield place

    pairs = [pair for own in _by_passage(passages.pairs) if any(places(own[0])) for pair in own]
    for own in _by_passage(deciders.decide(search, passages.subjects(), pairs, Shortlist(sources, by_document=True))):
        best = own[0]  # it alone sets the totals, so that they do not depend on how many sources are listed
        for text, start, stop in places(best):
            is_echo = traced[text].echoed[start:stop].mean() >= _MOSTLY
            from_prompt = bool(is_echo or _is_mostly_in(best.source_text, prompts[text], tokenizer))
            traced[text].rewordings.append(Rewording(start, stop, own, from_prompt, passages.written[best.text]))
    for each in traced:
        each.rewordings.sort(key=lambda own: own.start)


def _by_passage(pairs: Iterable[Pair]) -> list[list[Pair]]:
    """Each passage's pairs, the best accepted one first."""
    ordered = sorted(pairs, key=lambda pair: (pair.text, pair.decision != ACCEPTED, -pair.score))
    return [list(own) for _, own in groupby(ordered, key=lambda pair: pair.text)]


def _is_mostly_in(source: str, prompt: str, tokenizer: Tokenizer) -> bool:
    ours, theirs = (set(pairwise(own)) for own in Sequences.of_texts([source, prompt], tokenizer).as_tuples())
    return len(ours & theirs) > _MOSTLY * len(ours)


def _echoed_tokens(
    prompts: Sequence[str], texts: Sequence[str], sequences: Sequences, tokenizer: Tokenizer, rule: NearCopyRule
) -> NDArray[np.bool_]:
    echoed = np.zeros(len(sequences.ids), np.bool_)
    prompted = [number for number, prompt in enumerate(prompts) if prompt]
    batches = np.cumsum([len(prompts[number]) + len(texts[number]) for number in prompted]) // _ECHO_CHARACTERS
    for _, numbered in groupby(zip(batches, prompted, strict=True), key=itemgetter(0)):
        batch = [number for _, number in numbered]
        pairs = Sequences.of_texts([own for number in batch for own in (prompts[number], texts[number])], tokenizer)
        for number, own in zip(batch, find_echoes(pairs, rule), strict=True):
            echoed[sequences.starts[number] : sequences.stops[number]] = own
    return echoed
