"""Counting and placing known values in the corpus, and keeping the text that leads up to each.

A value is tested at its first place that has some text before it in the same field, and where that text does not hold
the value already. For a record's short field, that text is its name and the short fields before it, as lines
`name: value`.

A place with 24 bytes or more before it is preferred. A listed sentence that has no such place, as
a canary that is a document of its own, is tested from its first word with a digit, or else from its middle.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ravenry.corpus.places import Extent, Extents, Source
from ravenry.corpus.stored_meta import group_of
from ravenry.corpus.tokens import Origin, Part
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.known import KnownValues
from ravenry.privacy.method.mentions import LISTED, Mention
from ravenry.privacy.method.stretches import Stretch

_AMPLE_BYTES, _BYTES_AFTER = 24, 16
_LEAST_WORDS = 3


class Search(NamedTuple):
    """What a pass over the corpus seeks."""

    finder: Finder
    known: KnownValues
    tested: Collection[str]
    """The values whose context is wanted."""
    context_bytes: int
    max_sources: int
    by: str | None


class Place(NamedTuple):
    order: tuple[Any, ...]
    origin: Origin
    offset: int
    """The bytes of its document before it."""
    lines_before: int
    group: str | None

    def source(self, extents: Extents) -> Source:
        if self.origin.row is None:
            return Source.in_whole_file(self.origin, self.lines_before, 0)
        return extents.source_in_record(self.origin, 0)


class Context(NamedTuple):
    """A value's place with the text around it. The model is to write the bytes from `start` to `end`."""

    rank: tuple[Any, ...]
    place: Place
    data: bytes
    start: int
    end: int


@dataclass
class Copies:
    """What the corpus holds of one value."""

    count: int = 0
    documents: int = 0
    kinds: set[str] = field(default_factory=set)
    """Those that it is surely of, somewhere."""
    places: list[Place] = field(default_factory=list)
    """The first in each of its first few documents."""
    context: Context | None = None

    def add(self, other: Copies, max_sources: int) -> None:
        self.count += other.count
        self.documents += other.documents
        self.kinds |= other.kinds
        self.places = sorted([*self.places, *other.places], key=lambda own: own.order)[:max_sources]
        self.context = min(filter(None, (self.context, other.context)), key=lambda own: own.rank, default=None)


@dataclass
class Tally:
    """What a pass learns of some documents."""

    copies: dict[str, Copies] = field(default_factory=dict)
    sizes: dict[Part, Extent] = field(default_factory=dict)
    documents: int = 0
    bytes: int = 0


def count_values(search: Search, stretches: Iterable[Stretch]) -> Tally:
    tally = Tally()
    latest: dict[str, tuple[int, int]] = {}  # the document and the offset at which each value last ended
    for stretch in stretches:
        tally.documents += stretch.new_documents
        tally.bytes += stretch.text_bytes
        if stretch.part.split:
            tally.sizes[stretch.part] = stretch.extent
        for mention in stretch.own(search.known.find(stretch.data, search.finder.find(stretch.data))):
            document = stretch.document_at(mention.start)
            number, start = tally.documents - len(stretch.starts) + document, stretch.starts[document]
            last_number, last_end = latest.get(mention.value, (-1, 0))
            latest[mention.value] = number, mention.end - start
            copies = tally.copies.get(mention.value) or tally.copies.setdefault(mention.value, Copies())
            _note(copies, search, stretch, mention, start + last_end if last_number == number else None)
    return tally


def merge_tallies(max_sources: int, tallies: list[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.sizes |= tally.sizes
        whole.documents += tally.documents
        whole.bytes += tally.bytes
        for value, copies in tally.copies.items():
            whole.copies.setdefault(value, Copies()).add(copies, max_sources)
    return whole


def _note(copies: Copies, search: Search, stretch: Stretch, mention: Mention, previous_end: int | None) -> None:
    """`previous_end` is where the value last ended in the stretch, if that was in the same document."""
    document = stretch.document_at(mention.start)
    offset = mention.start - stretch.starts[document]
    order = (*stretch.origin(document).order, offset)

    def place() -> Place:
        origin = stretch.origin(document, with_meta=bool(search.by))
        group = group_of(origin.part.file, origin.meta, search.by or "file") if search.by else origin.part.file
        return Place(order, origin._replace(record_meta=""), offset, stretch.lines_until(mention.start), group)

    copies.count += 1
    if mention.is_sure:
        copies.kinds.add(mention.kind)
    if previous_end is None:
        copies.documents += 1
        if len(copies.places) < search.max_sources or order < copies.places[-1].order:
            copies.add(Copies(places=[place()]), search.max_sources)
    if mention.value not in search.tested:
        return
    first, last = stretch.field_around(mention, search.context_bytes, _BYTES_AFTER)
    before = stretch.data[first : mention.start].strip()
    start = mention.start if before else _start_within(stretch.data, mention)
    if start is None or (previous_end is not None and previous_end > first):
        return
    rank = (not before, len(before) < _AMPLE_BYTES, *order)
    if copies.context is None or rank < copies.context.rank:
        copies.context = Context(rank, place(), stretch.data[first:last], start - first, mention.end - first)


def _start_within(data: bytes, mention: Mention) -> int | None:
    """Where to divide a listed sentence into what the model is given and what it must write."""
    words = list(re.compile(rb"\S+").finditer(data, mention.start, mention.end))
    if mention.kind != LISTED or len(words) < _LEAST_WORDS:
        return None
    return next((word for word in words[1:] if re.search(rb"\d", word[0])), words[len(words) // 2]).start()
