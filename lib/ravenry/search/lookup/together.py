"""Co-occurrence by lookup. The suffix arrays give every mention of the names, and the scan's kernel pairs them up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ravenry.corpus.lookup.documents import Document, Lookup
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Longs
from ravenry.search.lookup.exact import ExactMatches, first_sources
from ravenry.search.lookup.query import Query
from ravenry.search.lookup.workers import Workers
from ravenry.search.questions import Limits, NamePair, Together
from ravenry.search.scan.cooccurrence import PairScanner
from ravenry.search.scan.mentions import WHOLE_DOCUMENT, Links, Lists, Notes, pair_up

_PIECE_BITS = 32
"""A place in a shard is its piece's order, followed by this many bits for the token."""


class _Counted(NamedTuple):
    documents: Longs
    windows: Longs
    firsts: Longs
    """A row for each pair's first mentions: the pair, and where the mention starts."""


@dataclass
class _Pairing:
    sizes: Longs
    """Of each phrase."""
    named: Lists
    outers: Lists
    links: Links
    pairs: int
    limits: Limits

    def count(self, phrases: Longs, starts: Longs, document_stops: Longs) -> _Counted:
        """From every occurrence of the phrases in some documents."""
        mentions, limits = self._mentions(phrases, starts + self.sizes[phrases] - 1), self.limits
        documents, windows = np.zeros((2, self.pairs), np.int64)
        notes, every = Notes.of(len(self.outers.bounds) - 1, self.pairs), np.array([0, len(mentions)], np.int64)
        pair_up(documents, mentions, document_stops, every, WHOLE_DOCUMENT, 0, self.links, notes)
        firsts = pair_up(windows, mentions, document_stops, every, limits.window, limits.sources, self.links, notes)
        _, ends, sizes = mentions[firsts[:, 1]].T
        return _Counted(documents, windows, np.column_stack([firsts[:, 0], ends - sizes + 1]))

    def _mentions(self, phrases: Longs, ends: Longs) -> Longs:
        """As `list_mentions` gives them."""
        order = np.lexsort((ends, phrases))
        phrases, ends = phrases[order], ends[order]
        occurrences, slots = _expand(self.named.bounds[phrases], self.named.bounds[phrases + 1])
        mentions = np.column_stack([self.named.values[slots], ends[occurrences], self.sizes[phrases[occurrences]]])
        doubted, slots = _expand(self.outers.bounds[mentions[:, 0]], self.outers.bounds[mentions[:, 0] + 1])
        outers = self.outers.values[slots]
        # An outer phrase hides a mention if the first that ends with it or after it also starts early enough.
        distinct_ends, ranks = np.unique(ends, return_inverse=True)
        keys = phrases * len(distinct_ends) + ranks
        _, own_ends, own_sizes = mentions[doubted].T
        following = np.searchsorted(keys, outers * len(distinct_ends) + np.searchsorted(distinct_ends, own_ends))
        is_outer = np.append(phrases, -1)[following] == outers
        is_inside = is_outer & (np.append(ends, 0)[following] - self.sizes[outers] <= own_ends - own_sizes)
        mentions = np.delete(mentions, doubted[is_inside], axis=0)
        return mentions[np.lexsort((-mentions[:, 2], mentions[:, 1]))]


class PairLookup:
    def __init__(self, lookup: Lookup, pairs: Sequence[NamePair], limits: Limits, workers: Workers) -> None:
        phrases = list(dict.fromkeys(phrase for pair in pairs for phrase in pair.phrases))
        self._query, self._workers = Query(lookup, names := Sequences.of_tokens(phrases)), workers
        linked = PairScanner.linked(pairs, {phrase: number for number, phrase in enumerate(phrases)})
        self._pairing = _Pairing(names.sizes, *linked, len(pairs), limits)
        counts = ExactMatches(self._query, workers).counts(names.stops - 1, names.sizes)
        self.mentions = int(counts @ np.maximum(np.diff(self._pairing.named.bounds), 1))
        """Time and memory grow with them."""

    def together(self) -> list[Together]:
        """Of each pair."""
        query, pairing, lookup = self._query, self._pairing, self._query.lookup
        documents, windows = np.zeros((2, pairing.pairs), np.int64)
        places: dict[int, list[tuple[Document, int]]] = defaultdict(list)
        found = self._workers.over_shards(lookup, partial(_in_shard, query, pairing), self.mentions)
        for shard, (counted, _) in zip(lookup.shards, found, strict=True):
            documents += counted.documents
            windows += counted.windows
            for pair, position in counted.firsts.tolist():
                places[pair].append(lookup.place_of(shard, position))
        for document, (phrases, starts) in self._in_long_documents([shared for _, shared in found]):
            counted = pairing.count(phrases, starts, np.array([document.size], np.int64))
            documents += counted.documents
            windows += counted.windows
            for pair, token in counted.firsts.tolist():
                places[pair].append((document, token))
        return [
            Together(*counts, first_sources(places[pair], pairing.limits.sources))
            for pair, counts in enumerate(zip(documents.tolist(), windows.tolist(), strict=True))
        ]

    def _in_long_documents(self, by_shard: Sequence[dict[int, Longs]]) -> Iterator[tuple[Document, Longs]]:
        """Each that has several pieces, with a row of phrases and a row of their first tokens."""
        lookup, names = self._query.lookup, self._query.sequences
        found: dict[str, list[Longs]] = defaultdict(list)
        for shard, by_piece in zip(lookup.shards, by_shard, strict=True):
            for piece, (phrases, tokens) in by_piece.items():
                document, before = lookup.place_of(shard, int(shard.arrays.piece_positions[piece]))
                found[document.origin.part.file].append(np.stack([phrases, tokens + before]))
        for phrase, document, token in self._query.across_seams(names.starts, names.sizes):
            found[document.origin.part.file].append(np.array([[phrase], [token]], np.int64))
        return ((lookup.long_documents[file], np.concatenate(own, axis=1)) for file, own in found.items())


def _in_shard(query: Query, pairing: _Pairing, number: int) -> tuple[_Counted, dict[int, Longs]]:
    """What its whole documents have; and for each piece of a longer one, the phrases and their first tokens."""
    shard, names = query.lookup.shards[number], query.sequences
    lows, highs = query.ranges_in(shard, names.starts, names.sizes)
    phrases, suffixes = _expand(lows, highs)
    positions = shard.suffixes_between(lows, highs)[suffixes].astype(np.int64)
    order = np.argsort(positions)
    phrases, positions = phrases[order], positions[order]
    pieces, bases = shard.piece_at(positions), shard.arrays.piece_positions
    tokens, is_shared = positions - bases[pieces], shard.shared_pieces[pieces]
    shared = {}
    for piece in np.unique(pieces[is_shared]).tolist():
        own = slice(*np.searchsorted(pieces, [piece, piece + 1]))
        shared[piece] = np.stack([phrases[own], tokens[own]])
    phrases, tokens, pieces = phrases[~is_shared], tokens[~is_shared], pieces[~is_shared]
    orders, firsts = np.unique(shard.arrays.piece_orders[pieces].astype(np.int64), return_index=True)
    starts = shard.arrays.piece_orders[pieces].astype(np.int64) << _PIECE_BITS | tokens
    counted = pairing.count(phrases, starts, orders + 1 << _PIECE_BITS)
    listed_orders, listed_tokens = np.divmod(counted.firsts[:, 1], 1 << _PIECE_BITS)
    counted.firsts[:, 1] = bases[pieces[firsts[np.searchsorted(orders, listed_orders)]]] + listed_tokens
    return counted, shared


def _expand(starts: Longs, stops: Longs) -> tuple[Longs, Longs]:
    """Every number in these ranges, after the index of its range."""
    sizes = stops - starts
    return np.repeat(np.arange(len(sizes)), sizes), np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)
