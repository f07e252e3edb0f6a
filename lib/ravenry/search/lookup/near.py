"""Near copies by lookup. The suffix arrays give every seed's places, and the aligner reads only around those.

An alignment depends on nothing beyond a margin around its seeds, so the result is that of a pass over the corpus.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.census import Census
from ravenry.corpus.lookup.documents import Document
from ravenry.corpus.lookup.shard import Shard
from ravenry.corpus.places import Extent, Extents
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs, Origin, Part
from ravenry.runtime.checkpoints import checkpoint
from ravenry.search.align.aligner import Alignments, BlockAligner, LooseSeeds
from ravenry.search.align.chains import MARGIN
from ravenry.search.align.passes import Aligned, AlignmentPass, Rider
from ravenry.search.align.seeds import Seeds
from ravenry.search.align.stretches import Quotation
from ravenry.search.lookup.kernels import CELL_BITS, mark_cells, short_matches
from ravenry.search.lookup.query import Query, suffixes_of
from ravenry.search.lookup.workers import Workers

R = TypeVar("R")
_BATCH_TOKENS = 1 << 21
_MOST_SORTED_SHARE = 0.1


class Windows(NamedTuple):
    """Ranges of tokens that lie apart and in order: in pieces of one shard, or in one long document."""

    place: int | str
    """The shard's number, or the document's file."""
    pieces: Longs
    """All 0 in a long document."""
    starts: Longs
    stops: Longs

    @classmethod
    def merged(cls, place: int | str, pieces: Longs, starts: Longs, stops: Longs) -> Windows:
        """From ranges that may overlap."""
        order = np.argsort(firsts := pieces << 40 | starts, kind="stable")
        reached = np.maximum.accumulate((pieces << 40 | stops)[order])
        opens = np.flatnonzero(firsts[order] > np.append(-1, reached[:-1]))
        closes = np.append(opens[1:], len(order))[: len(opens)] - 1
        return cls(place, pieces[order[opens]], starts[order[opens]], reached[closes] & (1 << 40) - 1)

    @property
    def sizes(self) -> Longs:
        return self.stops - self.starts

    def batches(self) -> Iterator[Windows]:
        """A piece is never divided, since a document is counted once in each batch."""
        batch = (np.cumsum(self.sizes) - self.sizes) // _BATCH_TOKENS
        if isinstance(self.place, int):
            batch = batch[np.searchsorted(self.pieces, self.pieces)]
        for first, stop in pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)), len(batch)]):
            yield Windows(self.place, *(column[first:stop] for column in self[1:]))


class _Sought(NamedTuple):
    texts: Query
    length: int
    seeded: NDArray[np.bool_]
    """Whether a seed of that length starts at each of their tokens."""


def find_windows(query: Query, aligner: BlockAligner, workers: Workers) -> list[Windows]:
    """Around every place where one of the aligner's seeds occurs. The query must have the aligner's vocabulary."""
    lookup, words = query.lookup, query.sequences.words
    sought = [
        _Sought(Query(lookup, Sequences(own.ids, own.bounds[1:], words)), own.length, own.seeded[:-1])
        for own in aligner.all_seeds
        if isinstance(own, Seeds)
    ]
    loose = [own for own in aligner.all_seeds if not isinstance(own, Seeds)]
    reach = MARGIN + max(own.length for own in sought)
    found = workers.over_shards(lookup, partial(_seed_cells, sought, loose), len(query.sequences.ids))
    windows, in_long = [], defaultdict(list)
    for number, (shard, cells) in enumerate(zip(lookup.shards, found, strict=True)):
        firsts, lasts = shard.piece_at(cells), shard.piece_at(cells + (1 << CELL_BITS) - 1)
        firsts, lasts = np.maximum(firsts, 0), np.minimum(lasts, shard.piece_count - 1)
        counts = lasts - firsts + 1
        pieces = np.arange(counts.sum()) + np.repeat(lasts + 1 - np.cumsum(counts), counts)
        bounds, shared = shard.arrays.piece_positions, shard.shared_pieces[pieces]
        tokens, sizes = (
            np.repeat(cells, counts) - bounds[pieces],
            bounds[pieces + 1].astype(np.int64) - bounds[pieces] - 1,
        )
        starts, stops = np.maximum(tokens - reach, 0), np.minimum(tokens + (1 << CELL_BITS) + reach, sizes)
        windows.append(Windows.merged(number, pieces[~shared], starts[~shared], stops[~shared]))
        for piece in np.unique(pieces[shared]).tolist():
            document, before = lookup.place_of(shard, int(bounds[piece]))
            in_long[document.origin.part.file].append(
                tokens[slice(*np.searchsorted(pieces, [piece, piece + 1]))] + before
            )
    for texts, length, _ in sought:
        for seam, _, before, after in texts.crossings:
            if before + after >= length:
                in_long[seam.document.origin.part.file].append(np.array([seam.token - length]))
    for seeds, seam in product(loose, lookup.seams):
        around = np.arange(max(seam.token - 2 * seeds.reach, 0), seam.token + 2 * seeds.reach, 1 << CELL_BITS)
        in_long[seam.document.origin.part.file].append(around[around < seam.document.size])
    for file, own in in_long.items():
        tokens, size = np.concatenate(own), lookup.long_documents[file].size
        starts, stops = np.maximum(tokens - reach, 0), np.minimum(tokens + (1 << CELL_BITS) + reach, size)
        windows.append(Windows.merged(file, np.zeros(len(tokens), np.int64), starts, stops))
    return [batch for own in windows for batch in own.batches()]


def _seed_cells(sought: Sequence[_Sought], loose: Sequence[LooseSeeds], number: int) -> Longs:
    """The first position of each cell in which a seed starts, or which is within the reach of a loose one."""
    shard, ranges = sought[0].texts.lookup.shards[number], []
    for texts, length, seeded in sought:
        occurs = shard.file.run(short_matches, suffixes_of(shard), texts.ids_in(shard), texts.room, length) == length
        starts = np.flatnonzero(occurs & seeded)
        lows, highs = texts.ranges_in(shard, starts, np.full(len(starts), length))
        distinct = np.unique(lows, return_index=True)[1]
        ranges.append((lows[distinct], highs[distinct]))
    lows, highs = np.concatenate(ranges, axis=1)
    marked = mark_cells(shard.suffixes_between(lows, highs), lows, highs)
    for seeds in loose:
        starts, stops = _within_reach(seeds, sought[0].texts, shard)
        depths = np.bincount(starts >> CELL_BITS, minlength=len(marked) + 1)
        depths -= np.bincount((stops - 1 >> CELL_BITS) + 1, minlength=len(marked) + 1)
        marked |= np.cumsum(depths)[:-1] > 0
    return np.flatnonzero(marked) << CELL_BITS


def _within_reach(seeds: LooseSeeds, query: Query, shard: Shard) -> tuple[Longs, Longs]:
    """Ranges of positions. They are found from the places of the seeds' words, unless those are all over the shard."""
    words, bounds = seeds.words.astype(np.int32), shard.arrays.piece_positions.astype(np.int64)
    each = Query(query.lookup, Sequences(words, np.arange(1, len(words) + 1), query.sequences.words))
    lows, highs = each.ranges_in(shard, np.arange(len(words)), np.ones(len(words), np.int64))
    if (highs - lows).sum() > _MOST_SORTED_SHARE * bounds[-1]:
        return bounds[:-1], bounds[1:] - 1
    suffixes = shard.suffixes_between(lows, highs)
    positions = np.concatenate([suffixes[low:high] for low, high in zip(lows, highs, strict=True)]).astype(np.int64)
    places = np.sort(positions << 32 | np.repeat(words, highs - lows))
    starts, stops = seeds.sites((places >> 32).astype(np.int32), places.astype(np.int32), bounds[1:])
    pieces = shard.piece_at(starts)
    return np.maximum(starts - seeds.reach, bounds[pieces]), np.minimum(stops + seeds.reach, bounds[pieces + 1] - 1)


def align_windows(query: Query, windows: Sequence[Windows], rider: Rider[R], workers: Workers) -> Aligned[R]:
    """As `align_corpus`, but with no census."""
    tokens = max((int(own.sizes.sum()) for own in windows), default=0) // 20
    results = workers.map(partial(_align, query, rider.plan), windows, tokens)
    sizes = {part: size for _, own in results for part, size in own.items()}
    found = rider.merge_found([rider.plan.recorder().result(), *(found for found, _ in results)])
    return Aligned(found, rider.plan.recorder().result(), Census(), Extents(sizes), Counter(), by_scan=False)


def _align(query: Query, plan: AlignmentPass[R], windows: Windows) -> tuple[R, dict[Part, Extent]]:
    """What was recorded, and the size of each file that is one document and has an alignment."""
    checkpoint(tokens=int(windows.sizes.sum()))
    recorder, sizes = plan.recorder(), {}
    turns = plan.aligner.align_in_turns(_read(query, windows), np.cumsum(windows.sizes))
    found = Alignments.joined([turn.alignments for turn in turns])
    before = windows.starts[found.document]
    moved = {
        name: getattr(found, name) + before for name in ("source_start", "source_stop", "chain_start", "chain_stop")
    }
    found = found._replace(document=windows.pieces[found.document], **moved)
    documents = _Documents(query, windows.place)
    is_file = documents.are_files(found.document)
    if not is_file.all():
        recorder.record(documents, found.take(~is_file))
    for piece in np.unique(found.document[is_file]).tolist():
        own, file = found.take(found.document == piece), replace(documents, first_piece=piece)
        recorder.record(file, own._replace(document=own.document - piece))
        sizes[file.get(0).origin.part] = Extent(file.get(0).size)
    return recorder.result(), sizes


def _read(query: Query, windows: Windows) -> Ints:
    if isinstance(windows.place, int):
        shard = query.lookup.shards[windows.place]
        bases = shard.arrays.piece_positions[windows.pieces]
        return query.translate(shard, shard.ids_between(windows.starts + bases, windows.stops + bases))
    parts = []
    for piece, _, _ in query.lookup.long_documents[windows.place].shares(windows.starts[0], windows.stops[-1]):
        shard, base = piece.shard, int(piece.shard.arrays.piece_positions[piece.number])
        starts = np.maximum(windows.starts - piece.before.tokens, 0)
        stops = np.minimum(windows.stops - piece.before.tokens, piece.size)
        parts.append(query.translate(shard, shard.ids_between(starts + base, stops + base)))
    return np.concatenate(parts)


@dataclass
class _Documents:
    """Those of some windows, as a recorder sees them. Positions count the tokens of whole documents."""

    query: Query
    place: int | str
    first_piece: int = 0
    """Documents are numbered from this one. A recorder expects a file that is one document to be number 0."""
    offset: int = 0
    _opened: dict[int, Document] = field(default_factory=dict)
    """By piece."""

    def get(self, number: int) -> Document:
        lookup, piece = self.query.lookup, self.first_piece + number
        if isinstance(self.place, str):
            return lookup.long_documents[self.place]
        if piece not in self._opened:
            self._opened[piece] = lookup.document_of(lookup.shards[self.place], piece)
        return self._opened[piece]

    def are_files(self, numbers: Longs) -> np.ndarray:
        if isinstance(self.place, str):
            return np.ones(len(numbers), np.bool_)
        return self.query.lookup.shards[self.place].are_stretches(numbers)

    def origins(self, documents: Longs) -> list[Origin]:
        return [self.get(number).origin for number in documents.tolist()]

    def ids_between(self, document: int, start: int, stop: int) -> Ints:
        return self.query.read(self.get(document), start, stop)

    def quote(self, document: int, start: int, stop: int, context: int) -> Quotation:
        own = self.get(document)
        return Quotation(own.excerpt(start, stop, context), own.line_of(start) if own.origin.row is None else 0)

    def size(self, document: int) -> int | None:
        own = self.get(document)
        return None if own.origin.row is None else own.size
