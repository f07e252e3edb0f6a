"""Each text's near copies: a note of every one, and the source's text for the longest few that hold each word."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.places import Extent, Extents, Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs, Origin
from ravenry.runtime.checkpoints import checkpoint
from ravenry.runtime.jit import kernel
from ravenry.search.align.aligner import Aligner, Alignments, Several
from ravenry.search.align.matches import Matcher
from ravenry.search.align.monotony import Bits, word_bits
from ravenry.search.align.passes import Aligned, AlignmentPass
from ravenry.search.align.repeats import find_repeats, repeated
from ravenry.search.align.stretches import Documents, Quotation
from ravenry.search.questions import CopiedDocument, CopyGroup, CopyPlace, NearCopies, NearCopy, NearCopyRule
from ravenry.search.similar.passages import PassageBatch
from ravenry.search.similar.rewordings import Rewordings
from ravenry.search.similar.shortlist import Shortlist

CONTEXT = 12
"""The tokens that are kept on each side of a source."""
_CELL_TOKENS = 1024
"""Copies are filed by cells of their document, so that each is compared only with its neighbours."""
_Alignment = tuple[int, int, int, bytes | None]
"""Its bounds in the text, its start in the source, and the source's ids unless they are the text's."""


class _Key(NamedTuple):
    """One text's alignments with one document, or with the stretch of one that has this offset."""

    text: int
    offset: int
    alignments: tuple[_Alignment, ...]


class _Holder(NamedTuple):
    """A document with a copy. A file that is one document has None for its tokens, which are known after the pass."""

    origin: Origin
    tokens: int | None


class _Group(NamedTuple):
    """Documents that hold the same copies in the same places, counted in their origins. Duplicates are one group."""

    places: tuple[CopyPlace, ...]
    holders: list[_Holder]


class _Entry(NamedTuple):
    """A copy that may be listed."""

    place: CopyPlace
    holder: _Holder

    def rank(self) -> tuple[object, ...]:
        rank = _rank(self.place)
        return *rank[:2], self.holder.origin.order, *rank[2:]


@dataclass
class _Listing:
    pairs: Shortlist
    groups: dict[int, list[_Group]] = field(default_factory=dict)
    """By text. So are the quotations."""
    quoted: dict[int, dict[_Entry, Quotation]] = field(default_factory=dict)
    """The best copies."""


class NearCopyFinder:
    """One batch of texts. Equal ones are aligned once."""

    def __init__(
        self,
        texts: Sequences,
        counted: NDArray[np.bool_],
        tokenizer: Tokenizer,
        rule: NearCopyRule,
        limit: int,
        reworded: PassageBatch | None = None,
    ) -> None:
        numbers: dict[bytes, int] = {}
        marked = np.where(counted, texts.ids, ~texts.ids)
        keys = (marked[start:stop].tobytes() for start, stop in zip(texts.starts, texts.stops, strict=True))
        self._numbers = [numbers.setdefault(key, len(numbers)) for key in keys]
        is_first = np.zeros(len(texts), np.bool_)
        is_first[np.unique(self._numbers, return_index=True)[1]] = True
        kept = np.repeat(is_first, texts.sizes)
        self.texts = Sequences(texts.ids[kept], np.cumsum(texts.sizes[is_first]), texts.words)
        self._matcher, self._reworded = Matcher(self.texts, counted[kept], rule), reworded
        rewordings = reworded.rewordings(first_number=len(self.texts)) if reworded else None
        if rewordings:
            self.texts = replace(self.texts, words=rewordings.sought.sequences.words)
        self.plan = AlignmentPass.of(self.texts, tokenizer, rule, partial(_Lister, self._matcher, limit, rewordings))
        self.merge = partial(_merge, limit)
        assert isinstance(self.plan.aligner, Aligner)
        self.aligner = self.plan.aligner
        if rewordings:
            self.plan = replace(self.plan, aligner=Several((self.aligner, rewordings.aligner)))

    def near_copies(self, aligned: Aligned[_Listing]) -> list[NearCopies]:
        """The pairs of a passage and a rewording go to the batch of passages."""
        extents, found = aligned.extents, {}
        if self._reworded:
            self._reworded.note(aligned.in_parts.pairs.settled(aligned.across_parts.pairs, extents))
        listing = self.merge([_in_files(aligned.in_parts, extents), aligned.across_parts])
        for text, groups in listing.groups.items():
            groups, dropped = _with_whole_files(groups)
            quoted = (own for own in listing.quoted[text].items() if own[0] not in dropped)
            listed = {entry: _near_copy(entry, quotation, extents) for entry, quotation in quoted}
            repeats = list(self._repeats(text, listed))
            copies = list(_in_named_documents(groups, extents))
            copies += [CopyGroup((CopyPlace(own.match, own.source.token_offset),), [own.document]) for own in repeats]
            found[text] = NearCopies(sorted([*listed.values(), *repeats], key=lambda own: -own.match.words), copies)
        return [found.get(number, NearCopies([], [])) for number in self._numbers]

    @cached_property
    def _bits(self) -> Bits:
        return word_bits(self.texts.words)

    def _repeats(self, text: int, listed: dict[_Entry, NearCopy]) -> Iterator[NearCopy]:
        """They are sought in the best source of each word, which is listed under any limit."""
        seeds, ids, first = self.aligner.seeds, self.texts.ids_of(text), self.texts.starts[text]
        if seeds.seeded[first : first + len(ids) - seeds.length + 1].all():
            return
        best = [listed[entry] for entry in _best(listed, 1)]
        for copy, start, stop, source_start, source_stop in find_repeats(ids, best, self.aligner.rule, self._bits):
            if judged := self._matcher.match(text, start, stop, copy.match.source_ids[source_start:source_stop]):
                match, skipped = judged
                yield repeated(copy, match, source_start + skipped)


class _Lister:
    def __init__(self, matcher: Matcher, limit: int, rewordings: Rewordings | None) -> None:
        self._matcher, self._limit, self._rewordings = matcher, limit, rewordings
        self._listing = _Listing(Shortlist(limit, by_document=True))
        self._groups: dict[_Key, _Group] = {}
        """The alignments of duplicated documents are judged once."""

    def record(self, documents: Documents, alignments: Alignments) -> None:
        if self._rewordings:
            for match in self._rewordings.matches(documents, alignments):
                self._listing.pairs.note(documents, match)
            alignments = alignments.take(alignments.text < self._rewordings.first_number)
        checkpoint(alignments=len(alignments.text))
        distinct = np.unique(alignments.document)
        origins = zip(distinct.tolist(), documents.origins(distinct), strict=True)
        holders = {number: _Holder(origin, documents.size(number)) for number, origin in origins}
        alike: dict[_Key, list[int]] = defaultdict(list)
        for text, number, own in _by_text_and_document(documents, alignments):
            key = _Key(text, documents.offset, tuple(own))
            alike[key].append(number)
        candidates: dict[int, dict[_Entry, int]] = defaultdict(dict)
        for key, numbers in alike.items():
            if key not in self._groups:
                self._groups[key] = self._new_group(*key)
            if (group := self._groups[key]).places:
                group.holders.extend(map(holders.__getitem__, numbers))
                firsts = sorted({holders[own]: own for own in numbers}.items(), key=lambda own: own[0].origin.order)
                for holder, number in firsts[: self._limit]:
                    candidates[key.text] |= {_Entry(place, holder): number for place in group.places}
        self._quote_best(documents, candidates)

    def result(self) -> _Listing:
        return self._listing

    def _new_group(self, text: int, offset: int, alignments: Sequence[_Alignment]) -> _Group:
        places = []
        for start, stop, source_start, source in alignments:
            checkpoint()
            source_ids = None if source is None else np.frombuffer(source, np.int32)
            if judged := self._matcher.match(text, start, stop, source_ids):
                match, skipped = judged
                places.append(CopyPlace(match, offset + source_start + skipped))
        group = _Group(_without_nested(places), [])
        if places:
            self._listing.groups.setdefault(text, []).append(group)
        return group

    def _quote_best(self, documents: Documents, candidates: dict[int, dict[_Entry, int]]) -> None:
        """`candidates` has each text's new entries, with the numbers of their documents."""
        unquoted = []
        for text, numbers in candidates.items():
            earlier = self._listing.quoted.get(text, {})
            best = _best(earlier.keys() | numbers.keys(), self._limit)
            self._listing.quoted[text] = {entry: earlier[entry] for entry in best if entry in earlier}
            unquoted += [(numbers[entry], text, entry) for entry in best if entry not in earlier]
        for number, text, entry in sorted(unquoted, key=lambda own: (own[0], own[2].place.start)):
            start, stop = entry.place.start - documents.offset, entry.place.stop - documents.offset
            self._listing.quoted[text][entry] = documents.quote(number, start, stop, CONTEXT)


def _by_text_and_document(documents: Documents, alignments: Alignments) -> Iterator[tuple[int, int, list[_Alignment]]]:
    ordered = alignments.take(np.lexsort((alignments.document, alignments.text)))
    for (text, number), rows in groupby(np.column_stack(ordered).tolist(), key=itemgetter(0, 1)):
        own = []
        for _, _, start, stop, source_start, source_stop, words, _, _ in rows:
            is_exact = words == stop - start == source_stop - source_start
            source = None if is_exact else documents.ids_between(number, source_start, source_stop).tobytes()
            own.append((start, stop, source_start, source))
        yield text, number, own


def _merge(limit: int, listings: list[_Listing]) -> _Listing:
    merged = _Listing(Shortlist.merged([own.pairs for own in listings]))
    for listing in listings:
        for text, groups in listing.groups.items():
            merged.groups.setdefault(text, []).extend(groups)
            merged.quoted.setdefault(text, {}).update(listing.quoted[text])
    merged.quoted = {text: {entry: own[entry] for entry in _best(own, limit)} for text, own in merged.quoted.items()}
    return merged


def _rank(place: CopyPlace) -> tuple[int, ...]:
    match = place.match
    return match.from_prompt, -match.words, place.start, match.start, match.stop, place.stop


def _best(entries: Iterable[_Entry], limit: int) -> list[_Entry]:
    """In order of rank, those that are among the first `limit` for one of their words."""
    ranked = sorted(entries, key=_Entry.rank)
    if len(ranked) <= limit:
        return ranked
    starts, stops = np.array([(own.place.match.start, own.place.match.stop) for own in ranked], np.int64).T.copy()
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


def _without_nested(places: Iterable[CopyPlace]) -> tuple[CopyPlace, ...]:
    """Of one document. A phrase that recurs within a copy starts a second alignment of the same two stretches."""
    kept: list[CopyPlace] = []
    by_cell: dict[int, list[CopyPlace]] = defaultdict(list)
    for place in sorted(places, key=_rank):
        checkpoint()
        cells = range(place.start // _CELL_TOKENS, place.stop // _CELL_TOKENS + 1)
        if not any(_is_nested(place, better) for cell in cells for better in by_cell[cell]):
            kept.append(place)
            for cell in cells:
                by_cell[cell].append(place)
    return tuple(kept)


def _is_nested(place: CopyPlace, better: CopyPlace) -> bool:
    sources_meet = place.start < better.stop and better.start < place.stop
    return sources_meet and better.match.start <= place.match.start and place.match.stop <= better.match.stop


def _in_files(listing: _Listing, extents: Extents) -> _Listing:
    """The listing as the driver records it: a long document's places are counted from the start of its file."""
    moved = _Listing(listing.pairs)
    for text, groups in listing.groups.items():
        moved.groups[text] = [
            _Group(places, [own for own in holders if not _is_split(own)]) for places, holders in groups
        ]
        for places, holders in groups:
            for holder in filter(_is_split, holders):
                entries = [_in_file(_Entry(place, holder), extents) for place in places]
                moved.groups[text].append(_Group(tuple(own.place for own in entries), [entries[0].holder]))
        moved.quoted[text] = {}
        for entry, (excerpt, line) in listing.quoted[text].items():
            before = extents.before(entry.holder.origin.part) if _is_split(entry.holder) else Extent()
            excerpt = excerpt._replace(written=excerpt.written.moved(before.characters))
            moved.quoted[text][_in_file(entry, extents)] = Quotation(excerpt, line + before.lines)
    return moved


def _is_split(holder: _Holder) -> bool:
    return holder.origin.row is None and holder.origin.part.split


def _in_file(entry: _Entry, extents: Extents) -> _Entry:
    if not _is_split(entry.holder):
        return entry
    part = entry.holder.origin.part
    place = entry.place._replace(start=entry.place.start + extents.before(part).tokens)
    return _Entry(place, _Holder(Origin(extents.parts[part.file][0]), None))


def _with_whole_files(groups: Sequence[_Group]) -> tuple[list[_Group], set[_Entry]]:
    """A file that is one document is in a group for each of its blocks. It gets one, without the nested copies."""
    in_files: dict[_Holder, set[CopyPlace]] = defaultdict(set)
    joined, dropped = [], set[_Entry]()
    for places, holders in groups:
        joined.append(_Group(places, [own for own in holders if own.origin.row is not None]))
        for holder in holders:
            if holder.origin.row is None:
                in_files[holder].update(places)
    for holder, found in in_files.items():
        joined.append(_Group(_without_nested(found), [holder]))
        dropped |= {_Entry(place, holder) for place in found.difference(joined[-1].places)}
    return [group for group in joined if group.holders], dropped


def _in_named_documents(groups: Iterable[_Group], extents: Extents) -> Iterator[CopyGroup]:
    twins: Counter[Origin] = Counter()
    for places, holders in groups:
        documents = []
        for holder in holders:
            documents.append(_copied_document(holder, twins[holder.origin], extents))
            if holder.origin.part.is_table:
                twins[holder.origin] += 1
        yield CopyGroup(places, documents)


def _copied_document(holder: _Holder, twin: int, extents: Extents) -> CopiedDocument:
    origin, tokens = holder
    if origin.row is None or tokens is None:
        source, last_part = Source.in_whole_file(origin, 0, 0), extents.parts[origin.part.file][-1]
        tokens = extents.before(last_part).tokens + extents.sizes[last_part].tokens
        return CopiedDocument(source.file, source.document, None, None, twin, tokens, origin.meta)
    source, row = extents.source_in_record(origin, 0), extents.before(origin.part).rows + origin.row
    return CopiedDocument(source.file, source.document, source.line, row, twin, tokens, origin.meta)


def _near_copy(entry: _Entry, quotation: Quotation, extents: Extents) -> NearCopy:
    (match, start), origin = entry.place, entry.holder.origin
    if origin.row is None:
        source = Source.in_whole_file(origin, quotation.line, start)
    else:
        source = extents.source_in_record(origin, start)
    return NearCopy(match, source, quotation.excerpt, _copied_document(entry.holder, 0, extents))
