"""Exact questions, put to every shard and every seam: counts, places and longest matches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from ravenry.corpus.lookup.documents import Document
from ravenry.corpus.places import Source
from ravenry.corpus.tokens import Ints, Longs
from ravenry.search.lookup.kernels import SHORT, lengthen_matches, short_matches, visit_ranges
from ravenry.search.lookup.query import Query, suffixes_of
from ravenry.search.lookup.workers import Workers
from ravenry.search.questions import PhraseCount

R = TypeVar("R")


@dataclass
class ExactMatches:
    """Positions count the tokens of the query's sequences."""

    query: Query
    workers: Workers

    def longest(self, patience: int) -> Ints | None:
        """For each token, the length of the longest n-gram that ends there and occurs.

        None if a loop in both the query and the corpus would take more than `patience` comparisons.
        """
        positions = np.arange(len(self.query.sequences.ids), dtype=np.int32)
        stops = positions.copy()
        for lengths in self._in_shards(partial(_lengths_from, self.query, patience), len(positions)):
            if lengths is None:
                return None
            np.maximum(stops, positions + lengths, out=stops)
        for _, at, before, after in self.query.crossings:
            stops[at - before] = max(stops[at - before], at + after)
        return positions + 1 - np.searchsorted(np.maximum.accumulate(stops), positions, side="right").astype(np.int32)

    def counts(self, ends: Longs, lengths: Longs) -> Longs:
        starts = ends - lengths + 1
        counts = np.sum(self._in_shards(partial(_counts, self.query, starts, lengths), len(starts)), axis=0)
        for number, _, _ in self.query.across_seams(starts, lengths):
            counts[number] += 1
        return counts

    def find(self, starts: Longs, sizes: Longs, limit: int) -> list[PhraseCount]:
        """Each n-gram's occurrences and documents, and its first `limit` places."""
        lookup, counts, documents = self.query.lookup, np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
        files: dict[int, set[str]] = defaultdict(set)
        places: dict[int, list[tuple[Document, int]]] = defaultdict(list)
        found = self._in_shards(partial(_visit, self.query, starts, sizes, limit), len(starts))
        for shard, own in zip(lookup.shards, found, strict=True):
            if own is None:
                continue
            own_counts, own_documents, in_shared, firsts = own
            counts += own_counts
            documents += own_documents
            for number, piece in in_shared.tolist():
                files[number].add(shard.files[int(shard.arrays.piece_parts[piece])].as_py())
            for number, position in firsts.tolist():
                places[number].append(lookup.place_of(shard, position))
        for number, document, token in self.query.across_seams(starts, sizes):
            counts[number] += 1
            files[number].add(document.origin.part.file)
            places[number].append((document, token))
        return [
            PhraseCount(count, whole + len(files.get(number, ())), first_sources(places.get(number, []), limit))
            for number, (count, whole) in enumerate(zip(counts.tolist(), documents.tolist(), strict=True))
        ]

    def _in_shards(self, work: Callable[[int], R], tokens: int) -> list[R]:
        return self.workers.over_shards(self.query.lookup, work, tokens)


@dataclass
class LookupOccurrences:
    """The `Occurrences` of a batch."""

    matches: ExactMatches
    limit: int

    def counts(self, ends: Longs, lengths: Longs) -> Longs:
        return self.matches.counts(ends, lengths)

    def sources(self, ends: Longs, lengths: Longs) -> list[list[Source]]:
        return [found.sources for found in self.matches.find(ends - lengths + 1, lengths, self.limit)]


def first_sources(places: list[tuple[Document, int]], limit: int) -> list[Source]:
    places.sort(key=lambda place: (place[0].origin.order, place[1]))
    return [document.source(token) for document, token in places[:limit]]


def _lengths_from(query: Query, patience: int, number: int) -> Ints | None:
    shard = query.lookup.shards[number]
    arguments = suffixes_of(shard), query.ids_in(shard), query.room
    lengths = shard.file.run(short_matches, *arguments, SHORT)
    are_exact = lengths.max(initial=0) < SHORT or shard.file.run(lengthen_matches, *arguments, lengths, patience)
    return lengths if are_exact else None


def _counts(query: Query, starts: Longs, sizes: Longs, number: int) -> Longs:
    lows, highs = query.ranges_in(query.lookup.shards[number], starts, sizes)
    return highs - lows


def _visit(query: Query, starts: Longs, sizes: Longs, limit: int, number: int) -> tuple[Longs, ...] | None:
    shard = query.lookup.shards[number]
    arrays, (lows, highs) = shard.arrays, query.ranges_in(shard, starts, sizes)
    if not highs.any():
        return None
    pieces = arrays.piece_positions, arrays.piece_orders, shard.shared_pieces
    return highs - lows, *visit_ranges(shard.suffixes_between(lows, highs), *pieces, lows, highs, limit)
