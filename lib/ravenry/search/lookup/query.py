"""Sequences as a lookup index sees them: in the ids of each shard, and against its seams."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ravenry.corpus.lookup.documents import Document, Lookup, Seam
from ravenry.corpus.lookup.shard import Shard
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.vocabulary import UNKNOWN, spans_of
from ravenry.search.lookup.kernels import Suffixes, find_ranges, find_words, match_across


def suffixes_of(shard: Shard) -> Suffixes:
    """For the kernels, which check what they read."""
    return shard.unchecked.ids, shard.width, shard.unchecked.suffixes, shard.unchecked.word_suffixes


class Crossing(NamedTuple):
    """A match that crosses a seam, as far as it goes both ways."""

    seam: Seam
    at: int
    """The position in the query of the first token after the seam."""
    before: int
    after: int


class Query:
    def __init__(self, lookup: Lookup, sequences: Sequences) -> None:
        self.lookup, self.sequences = lookup, sequences
        self._spans = spans_of(sequences.words)
        self._word_ids: dict[Shard, Ints] = {}
        self._translations: dict[Shard, Ints] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Query, (self.lookup, self.sequences)

    @cached_property
    def room(self) -> Ints:
        """For each token, how many its sequence has from there on."""
        stops = np.repeat(self.sequences.stops, self.sequences.sizes)
        return (stops - np.arange(len(stops))).astype(np.int32)

    def ids_in(self, shard: Shard) -> Ints:
        return self._words_in(shard)[self.sequences.ids]

    def ranges_in(self, shard: Shard, starts: Longs, sizes: Longs) -> tuple[Longs, Longs]:
        """Of the suffixes that start with each of these n-grams."""
        return shard.file.run(find_ranges, suffixes_of(shard), self.ids_in(shard), starts, sizes)

    def translate(self, shard: Shard, ids: Ints) -> Ints:
        """A shard's ids in the query's vocabulary."""
        if shard not in self._translations:
            own = np.full(shard.word_count + 2, UNKNOWN, np.int32)  # the unknown words land on the last
            own[self._words_in(shard)] = np.arange(len(self.sequences.words))
            self._translations[shard] = own
        return self._translations[shard].take(ids)

    def read(self, document: Document, start: int, stop: int) -> Ints:
        """Tokens of a document, in the query's vocabulary. There must be one."""
        shares = document.shares(start, stop)
        return np.concatenate([self.translate(own.shard, own.shard.ids_of(own.number, *at)) for own, *at in shares])

    @cached_property
    def crossings(self) -> list[Crossing]:
        words, found = set(self.sequences.words.to_pylist()) if self.lookup.seams else (), []
        for seam in self.lookup.seams:
            if seam.word_before in words and seam.word_after in words:
                longest = int(self.sequences.sizes.max())
                before = self.read(seam.document, seam.token - longest, seam.token)
                after = self.read(seam.document, seam.token, seam.token + longest)
                found += [
                    Crossing(seam, *row) for row in match_across(self.sequences.ids, self.room, before, after).tolist()
                ]
        return found

    def across_seams(self, starts: Longs, sizes: Longs) -> Iterator[tuple[int, Document, int]]:
        """Each occurrence of these n-grams that crosses a seam: its n-gram, its document and its first token there."""
        shortest = sizes.min() if self.crossings and len(sizes) else np.inf
        if not (crossings := [own for own in self.crossings if own.before + own.after >= shortest]):
            return
        order = np.argsort(starts)
        ordered = starts[order]
        for seam, at, before, after in crossings:
            near = order[slice(*np.searchsorted(ordered, [at - min(before, seam.reach), at]))]
            beyond = starts[near] + sizes[near] - at
            for number in near[(beyond > 0) & (beyond <= after)].tolist():
                yield number, seam.document, seam.token - at + int(starts[number])

    def _words_in(self, shard: Shard) -> Ints:
        if shard not in self._word_ids:
            known = shard.unchecked.word_bytes, shard.unchecked.word_starts
            self._word_ids[shard] = shard.file.run(find_words, *known, *self._spans)
        return self._word_ids[shard]
