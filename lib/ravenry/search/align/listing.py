"""Each text's near copies: a note of every one, and the source's text for the longest few that hold each word."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.places import Extent, Extents, Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs, Origin
from ravenry.runtime.jit import kernel
from ravenry.search.align.aligner import Aligner, Alignments
from ravenry.search.align.matches import Matcher
from ravenry.search.align.passes import Aligned, AlignmentPass
from ravenry.search.align.repeats import find_repeats, repeated
from ravenry.search.align.stretches import Documents, Quotation
from ravenry.search.questions import CopiedDocument, CopyPlace, Match, NearCopies, NearCopy, NearCopyRule

CONTEXT = 12
"""The tokens that are kept on each side of a source."""
_CELL_TOKENS = 1024
"""Entries are filed by cells of their document, so that each is compared only with its neighbours."""


class _Entry(NamedTuple):
    """A match in one place. Its source's tokens are counted in its origin."""

    match: Match
    origin: Origin
    source_start: int
    document_tokens: int | None
    """None in a file that is one document, whose size is known after the pass."""

    @property
    def source_stop(self) -> int:
        return self.source_start + self.match.source_length

    def rank(self) -> tuple[object, ...]:
        match = self.match
        place = self.origin.order, self.source_start, match.start, match.stop, match.source_length
        return match.from_prompt, -match.words, *place


@dataclass
class _Listing:
    """Both are by text."""

    entries: dict[int, list[_Entry]] = field(default_factory=dict)
    quoted: dict[int, dict[_Entry, Quotation]] = field(default_factory=dict)
    """The best of them."""


class NearCopyFinder:
    """One batch of texts. Equal ones are aligned once."""

    def __init__(
        self, texts: Sequences, counted: NDArray[np.bool_], tokenizer: Tokenizer, rule: NearCopyRule, limit: int
    ) -> None:
        numbers: dict[bytes, int] = {}
        marked = np.where(counted, texts.ids, ~texts.ids)
        keys = (marked[start:stop].tobytes() for start, stop in zip(texts.starts, texts.stops, strict=True))
        self._numbers = [numbers.setdefault(key, len(numbers)) for key in keys]
        is_first = np.zeros(len(texts), np.bool_)
        is_first[np.unique(self._numbers, return_index=True)[1]] = True
        kept = np.repeat(is_first, texts.sizes)
        self.texts = Sequences(texts.ids[kept], np.cumsum(texts.sizes[is_first]), texts.words)
        self._matcher = Matcher(self.texts, counted[kept], rule)
        self.plan = AlignmentPass.of(self.texts, tokenizer, rule, partial(_Lister, self._matcher, limit))
        self.merge = partial(_merge, limit)
        assert isinstance(self.plan.aligner, Aligner)
        self.aligner = self.plan.aligner

    def near_copies(self, aligned: Aligned[_Listing]) -> list[NearCopies]:
        listing = self.merge([_in_files(aligned.in_parts, aligned.extents), aligned.across_parts])
        document_of = cache(partial(_copied_document, aligned.extents))
        found = {}
        for text, entries in listing.entries.items():
            kept, quoted = _without_nested(entries), listing.quoted[text]
            twins = Counter(entry for entry in entries if entry.origin.part.is_table)
            places = [
                CopyPlace(entry.match, document_of(entry.origin, entry.document_tokens, twin), entry.source_start)
                for entry in kept
                for twin in range(twins.get(entry, 1))
            ]
            listed = {
                entry: _near_copy(
                    entry, quoted[entry], document_of(entry.origin, entry.document_tokens, 0), aligned.extents
                )
                for entry in _without_nested(quoted)
            }
            repeats = list(self._repeats(text, listed))
            places += [CopyPlace(own.match, own.document, own.source.token_offset) for own in repeats]
            found[text] = NearCopies(sorted([*listed.values(), *repeats], key=lambda own: -own.match.words), places)
        return [found.get(number, NearCopies([], [])) for number in self._numbers]

    def _repeats(self, text: int, listed: dict[_Entry, NearCopy]) -> Iterator[NearCopy]:
        """They are sought in the best source of each word, which is listed under any limit."""
        seeds, ids, first = self.aligner.seeds, self.texts.ids_of(text), self.texts.starts[text]
        if seeds.seeded[first : first + len(ids) - seeds.length + 1].all():
            return
        best = [listed[entry] for entry in _best(listed, 1)]
        for copy, start, stop, source_start, source_stop in find_repeats(ids, best, self.aligner.rule):
            if judged := self._matcher.match(text, start, stop, copy.match.source_ids[source_start:source_stop]):
                match, skipped = judged
                yield repeated(copy, match, source_start + skipped)


class _Lister:
    def __init__(self, matcher: Matcher, limit: int) -> None:
        self._matcher, self._limit = matcher, limit
        self._listing = _Listing()
        self._judged: dict[tuple[int, int, int, bytes | None], tuple[Match, int] | None] = {}
        """Duplicated documents give the same alignment again and again, and then share one match."""

    def record(self, documents: Documents, alignments: Alignments) -> None:
        distinct = np.unique(alignments.document)
        origins = dict(zip(distinct.tolist(), documents.origins(distinct), strict=True))
        new: dict[int, dict[tuple[int, _Entry], None]] = defaultdict(dict)
        for text, number, start, stop, source_start, source_stop, words, *_ in np.column_stack(alignments).tolist():
            is_exact = words == stop - start == source_stop - source_start
            source = None if is_exact else documents.ids_between(number, source_start, source_stop)
            key = text, start, stop, None if source is None else source.tobytes()
            if key not in self._judged:
                self._judged[key] = self._matcher.match(text, start, stop, source)
            if judged := self._judged[key]:
                match, skipped = judged
                entry = _Entry(
                    match, origins[number], documents.offset + source_start + skipped, documents.size(number)
                )
                new[text][number, entry] = None
        unquoted = []
        for text, own in new.items():
            self._listing.entries.setdefault(text, []).extend(entry for _, entry in own)
            earlier, numbers = self._listing.quoted.get(text, {}), {entry: number for number, entry in own}
            best = _best(earlier.keys() | numbers.keys(), self._limit)
            self._listing.quoted[text] = {entry: earlier[entry] for entry in best if entry in earlier}
            unquoted += [(numbers[entry], text, entry) for entry in best if entry not in earlier]
        for number, text, entry in sorted(unquoted, key=lambda own: (own[0], own[2].source_start)):
            start, stop = entry.source_start - documents.offset, entry.source_stop - documents.offset
            self._listing.quoted[text][entry] = documents.quote(number, start, stop, CONTEXT)

    def result(self) -> _Listing:
        return self._listing


def _merge(limit: int, listings: list[_Listing]) -> _Listing:
    merged = _Listing()
    for listing in listings:
        for text, entries in listing.entries.items():
            merged.entries.setdefault(text, []).extend(entries)
            merged.quoted.setdefault(text, {}).update(listing.quoted[text])
    merged.quoted = {text: {entry: own[entry] for entry in _best(own, limit)} for text, own in merged.quoted.items()}
    return merged


def _best(entries: Iterable[_Entry], limit: int) -> list[_Entry]:
    """In order of rank, those that are among the first `limit` for one of their words."""
    ranked = sorted(entries, key=_Entry.rank)
    if len(ranked) <= limit:
        return ranked
    starts, stops = np.array([(entry.match.start, entry.match.stop) for entry in ranked], np.int64).T.copy()
    return [ranked[index] for index in np.flatnonzero(rank_within(starts, stops, limit))]


@kernel
def rank_within(starts: Longs, stops: Longs, limit: int) -> NDArray[np.bool_]:
    """Which ranges hold a position that fewer than `limit` of the ranges before them hold."""
    depths, kept = np.zeros(stops.max(), np.int32), np.zeros(len(starts), np.bool_)
    for index in range(len(starts)):
        own = depths[starts[index] : stops[index]]
        kept[index] = own.min() < limit
        own += 1
    return kept


def _without_nested(entries: Iterable[_Entry]) -> list[_Entry]:
    """In order of rank. A phrase that recurs within a copy starts a second alignment of the same two stretches."""
    kept: list[_Entry] = []
    by_place: dict[tuple[Origin, int], list[_Entry]] = defaultdict(list)
    for entry in sorted(entries, key=_Entry.rank):
        cells = range(entry.source_start // _CELL_TOKENS, entry.source_stop // _CELL_TOKENS + 1)
        places = [(entry.origin, cell) for cell in cells]
        if not any(_is_nested(entry, better) for place in places for better in by_place[place]):
            kept.append(entry)
            for place in places:
                by_place[place].append(entry)
    return kept


def _is_nested(entry: _Entry, better: _Entry) -> bool:
    sources_meet = entry.source_start < better.source_stop and better.source_start < entry.source_stop
    return sources_meet and better.match.start <= entry.match.start and entry.match.stop <= better.match.stop


def _in_files(listing: _Listing, extents: Extents) -> _Listing:
    """The listing as the driver records it: a long document's places are counted from the start of its file."""
    moved = _Listing()
    for text, entries in listing.entries.items():
        moved.entries[text] = [_in_file(entry, extents) for entry in entries]
        moved.quoted[text] = {}
        for entry, (excerpt, line) in listing.quoted[text].items():
            before = extents.before(entry.origin.part) if entry.origin.row is None else Extent()
            excerpt = excerpt._replace(written=excerpt.written.moved(before.characters))
            moved.quoted[text][_in_file(entry, extents)] = Quotation(excerpt, line + before.lines)
    return moved


def _in_file(entry: _Entry, extents: Extents) -> _Entry:
    part = entry.origin.part
    if entry.origin.row is not None or not part.split:
        return entry
    source_start = entry.source_start + extents.before(part).tokens
    return entry._replace(origin=Origin(extents.parts[part.file][0]), source_start=source_start)


def _copied_document(extents: Extents, origin: Origin, tokens: int | None, twin: int) -> CopiedDocument:
    if origin.row is None or tokens is None:
        source, last_part = Source.in_whole_file(origin, 0, 0), extents.parts[origin.part.file][-1]
        tokens = extents.before(last_part).tokens + extents.sizes[last_part].tokens
        return CopiedDocument(source.file, source.document, None, None, twin, tokens)
    source, row = extents.source_in_record(origin, 0), extents.before(origin.part).rows + origin.row
    return CopiedDocument(source.file, source.document, source.line, row, twin, tokens)


def _near_copy(entry: _Entry, quotation: Quotation, document: CopiedDocument, extents: Extents) -> NearCopy:
    if entry.origin.row is None:
        source = Source.in_whole_file(entry.origin, quotation.line, entry.source_start)
    else:
        source = extents.source_in_record(entry.origin, entry.source_start)
    return NearCopy(entry.match, source, quotation.excerpt, document)
