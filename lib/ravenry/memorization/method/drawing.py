"""Drawing windows in two ways, neither of which depends on how the corpus is divided among tasks.

The uniform sample is the windows whose place has the least hash. For the sample by count, the windows whose content
has the least hash are counted: all copies of a window have the same one, so they are kept or dropped together.

A document that is shorter than a window is taken whole, as a window of its own. These have their own uniform sample,
since one long document has more windows than thousands of short records.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ravenry.corpus.model_ids import IdBlock
from ravenry.corpus.places import Extents
from ravenry.corpus.tokens import Longs, Origin, no_longs
from ravenry.memorization.method.hashing import NO_LIMIT, Hashes, content_hashes, document_hashes, place_hashes
from ravenry.runtime.seeding import stable_hash

SIZES = ("documents", "tokens", "windows", "short_documents", "tokens_in_short_documents", "untested_tokens")
"""What a survey counts."""
_MOST_BANDS = 14
_FILTER_SIZE = 1 << 20
_LEAST_SHARE = 0.2


class Draw(NamedTuple):
    """What to draw."""

    size: int
    """The tokens of a window."""
    samples: int
    candidates: int
    seed: int
    column: str | None
    extents: Extents
    shortest: int = sys.maxsize
    """The fewest tokens of a short document that is drawn."""

    def windows_in(self, block: IdBlock) -> tuple[Longs, Hashes]:
        return content_hashes(block.ids, block.stops, self.size, self._content_seed)

    def short_documents_in(self, block: IdBlock) -> tuple[Longs, Hashes]:
        sizes = _document_sizes(block)
        short = np.flatnonzero((self.shortest <= sizes) & (sizes < self.size))
        starts = block.stops[short] - sizes[short]
        return starts, document_hashes(block.ids, starts, block.stops[short], self._content_seed)

    @property
    def _content_seed(self) -> np.uint64:
        return np.uint64(stable_hash(self.seed, "windows"))


class Window(NamedTuple):
    ids: bytes
    """As 32-bit numbers."""
    content_hash: int
    origin: Origin
    offset: int
    group: str | None
    """Its document's value in the user's column."""

    @classmethod
    def at(cls, block: IdBlock, start: int, content_hash: int, draw: Draw) -> Window:
        document = int(np.searchsorted(block.stops, start, side="right"))
        offset = block.offset + start - (int(block.stops[document - 1]) if document else 0)
        ids = block.ids[start : min(start + draw.size, block.stops[document])].tobytes()
        return cls(ids, content_hash, block.origin(document), offset, block.extra(draw.column, document))

    @property
    def tokens(self) -> list[int]:
        return np.frombuffer(self.ids, np.int32).tolist()

    @property
    def order(self) -> tuple[object, ...]:
        return self.origin.order, self.offset


class Tally(NamedTuple):
    """Content hashes in ascending order, and the windows that have each."""

    hashes: Hashes
    counts: Longs

    @classmethod
    def least(cls, tallies: Sequence[Tally], most: int) -> Tally:
        hashes, numbers = np.unique(np.concatenate([own.hashes for own in tallies]), return_inverse=True)
        counts = np.bincount(numbers, np.concatenate([own.counts for own in tallies]), len(hashes))
        return cls(hashes[:most].copy(), counts[:most].astype(np.int64))


@dataclass
class Survey:
    """What the first pass learns of some documents."""

    uniform: list[tuple[int, Window]] = field(default_factory=list)
    """By the hash of their place."""
    short: list[tuple[int, Window]] = field(default_factory=list)
    """The same among the short documents."""
    tally: Tally = field(default_factory=lambda: Tally(np.zeros(0, np.uint64), no_longs()))
    documents: int = 0
    tokens: int = 0
    windows: int = 0
    longest: int = 0
    short_documents: int = 0
    tokens_in_short_documents: int = 0
    untested_tokens: int = 0
    """Those of the short documents' tokens that are in documents too short to be drawn."""


def survey(draw: Draw, blocks: Iterable[IdBlock]) -> Survey:
    found, pending = Survey(), list[Tally]()
    for block in blocks:
        starts, contents = draw.windows_in(block)
        short_starts, short_contents = draw.short_documents_in(block)
        _count_sizes(found, block, draw)
        found.windows += len(starts)
        found.short_documents += len(short_starts)
        found.uniform = _drawn_with(found.uniform, block, starts, contents, draw)
        found.short = _drawn_with(found.short, block, short_starts, short_contents, draw)
        if draw.candidates:
            limit = found.tally.hashes[-1] if len(found.tally.hashes) == draw.candidates else NO_LIMIT
            candidates = np.concatenate([own[own <= limit] for own in (contents, short_contents)])
            pending.append(Tally(*np.unique(candidates, return_counts=True)))
            if sum(len(own.hashes) for own in pending) > draw.candidates:
                found.tally, pending = Tally.least([found.tally, *pending], draw.candidates), []
    found.tally = Tally.least([found.tally, *pending], draw.candidates)
    return found


def _drawn_with(
    earlier: list[tuple[int, Window]], block: IdBlock, starts: Longs, contents: Hashes, draw: Draw
) -> list[tuple[int, Window]]:
    """A uniform sample, brought up to date with the windows of one more block."""
    if not len(starts):
        return earlier
    places = place_hashes(starts, contents, block.stops, _document_numbers(block, draw.extents), block.offset)
    limit = np.uint64(earlier[-1][0]) if len(earlier) == draw.samples else NO_LIMIT
    early = np.flatnonzero(places <= limit)
    early = early[np.argsort(places[early], kind="stable")[: draw.samples]]
    drawn = [(int(places[at]), Window.at(block, int(starts[at]), int(contents[at]), draw)) for at in early]
    return _first_drawn([*earlier, *drawn], draw) if drawn else earlier


def shared_out(found: Survey, samples: int) -> tuple[list[Window], list[Window]]:
    """So many whole windows and short documents together, by their shares of the tokens. Each gets a fifth at least."""
    short_share = (found.tokens_in_short_documents - found.untested_tokens) / (found.tokens - found.untested_tokens)
    wanted = round(samples * min(max(short_share, _LEAST_SHARE), 1 - _LEAST_SHARE))
    short = found.short[: max(wanted, samples - len(found.uniform))]
    uniform = found.uniform[: samples - len(short)]
    return [window for _, window in uniform], [window for _, window in short]


def merge_surveys(draw: Draw, surveys: list[Survey]) -> Survey:
    return Survey(
        _first_drawn([drawn for own in surveys for drawn in own.uniform], draw),
        _first_drawn([drawn for own in surveys for drawn in own.short], draw),
        Tally.least([own.tally for own in surveys], draw.candidates),
        longest=max(own.longest for own in surveys),
        **{name: sum(getattr(own, name) for own in surveys) for name in SIZES},
    )


def bands_of(counts: Longs) -> Longs:
    """0 for one copy, 1 for two or three, 2 for four to seven, and so on."""
    return np.minimum(np.frexp(np.asarray(counts, float))[1] - 1, _MOST_BANDS - 1)


def band_name(band: int) -> str:
    least = 1 << band
    return "1" if band == 0 else f"{least}+" if band == _MOST_BANDS - 1 else f"{least}-{2 * least - 1}"


def stratified(tally: Tally, samples: int) -> list[int]:
    """The hashes of about equally many windows from each band of counts. A thin band leaves its share to the rest."""
    bands, turns = bands_of(tally.counts), np.zeros(len(tally.counts), np.int64)
    for band in np.unique(bands):
        turns[bands == band] = np.arange(np.count_nonzero(bands == band))
    return tally.hashes[np.lexsort((-bands, turns))[:samples]].tolist()


Copies = dict[bytes, tuple[int, Window]]
"""By a window's ids: how often it occurs, and its first place."""


def find_copies(draw: Draw, wanted: Hashes, blocks: Iterable[IdBlock]) -> Copies:
    """Of all windows that have one of these hashes. They are told apart by their ids, so no count rests on a hash."""
    maybe, mask = np.zeros(_FILTER_SIZE, np.bool_), np.uint64(_FILTER_SIZE - 1)
    maybe[wanted & mask] = True
    found: Copies = {}
    for block in blocks:
        data, width = block.ids.tobytes(), block.ids.itemsize
        for starts, contents in (draw.windows_in(block), draw.short_documents_in(block)):
            hits = np.flatnonzero(maybe.take((contents & mask).view(np.int64)))
            hits = hits[wanted.take(np.searchsorted(wanted, contents[hits]), mode="clip") == contents[hits]]
            stops = np.minimum(starts[hits] + draw.size, block.stops[block.stops.searchsorted(starts[hits], "right")])
            seen: dict[bytes, list[int]] = {}
            for hit, start, stop in zip(hits.tolist(), starts[hits].tolist(), stops.tolist(), strict=True):
                seen.setdefault(data[width * start : width * stop], [0, hit])[0] += 1
            for count, hit in seen.values():
                _add(found, count, Window.at(block, int(starts[hit]), int(contents[hit]), draw))
    return found


def merge_copies(parts: list[Copies]) -> Copies:
    merged: Copies = {}
    for part in parts:
        for count, window in part.values():
            _add(merged, count, window)
    return merged


def _add(copies: Copies, count: int, window: Window) -> None:
    known, first = copies.get(window.ids, (0, window))
    copies[window.ids] = known + count, min(first, window, key=lambda own: own.order)


def _first_drawn(drawn: list[tuple[int, Window]], draw: Draw) -> list[tuple[int, Window]]:
    drawn.sort(key=lambda own: own[0])
    return drawn[: draw.samples]


def _document_numbers(block: IdBlock, extents: Extents) -> Hashes:
    """They stay the same when the corpus moves to another folder, or into an index."""
    file, records = np.uint64(stable_hash(os.path.basename(block.part.file))), block.records
    if records is None or records.rows is None:
        return np.array([file])
    numbers = file + (records.rows + extents.before(block.part).rows).view(np.uint64)
    if block.part.is_table and records.ids is not None:
        numbers += np.array([stable_hash(id) for id in records.ids.to_pylist()], np.uint64)
    return numbers


def _document_sizes(block: IdBlock) -> Longs:
    """Of the documents that end in the block."""
    return no_longs() if block.goes_on else np.diff(block.stops, prepend=0) + block.offset


def _count_sizes(found: Survey, block: IdBlock, draw: Draw) -> None:
    sizes = _document_sizes(block)
    found.documents += len(sizes)
    found.tokens += int(sizes.sum())
    found.longest = max(found.longest, int(sizes.max(initial=0)))
    found.tokens_in_short_documents += int(sizes[sizes < draw.size].sum())
    found.untested_tokens += int(sizes[sizes < min(draw.shortest, draw.size)].sum())
