"""Each text's near copies in bounded memory: the longest few for every word, and a count of the documents."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.places import Extents, Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs, Origin, Part
from ravenry.runtime.jit import kernel
from ravenry.search.align.aligner import Aligner, Alignments
from ravenry.search.align.passes import Aligned, AlignmentPass
from ravenry.search.align.repeats import add_repeats
from ravenry.search.align.stretches import Documents, Quotation
from ravenry.search.questions import NearCopies, NearCopy, NearCopyRule

CONTEXT = 12
"""The tokens that are kept on each side of a source."""


@dataclass(slots=True)
class _Entry:
    """An alignment. Its source's tokens are counted in its origin."""

    words: int
    origin: Origin
    source_start: int
    source_stop: int
    start: int
    stop: int
    quotation: Quotation | None = None
    """It is read only if the entry is among the best so far."""

    def rank(self) -> tuple[object, ...]:
        return -self.words, self.origin.order, self.source_start, self.start, self.stop, self.source_stop


@dataclass
class _Listing:
    entries: dict[int, list[_Entry]] = field(default_factory=dict)
    """By text."""
    documents: Counter[int] = field(default_factory=Counter)
    split_files: set[tuple[int, str]] = field(default_factory=set)
    """Texts with a document that several tasks may see, so that it cannot be counted yet."""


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
        counted_before = np.append(0, np.cumsum(counted[kept])).astype(np.int32)
        recorder = partial(_Lister, self.texts.starts, counted_before, rule.min_words, limit)
        self.plan, self.merge = AlignmentPass.of(self.texts, tokenizer, rule, recorder), partial(_merge, limit)
        assert isinstance(self.plan.aligner, Aligner)
        self.aligner = self.plan.aligner

    def near_copies(self, aligned: Aligned[_Listing]) -> list[NearCopies]:
        extents, seeds, rule = aligned.extents, self.aligner.seeds, self.aligner.rule
        for entries in aligned.in_parts.entries.values():
            entries[:] = [_in_file(entry, extents) for entry in entries]
        listing = self.merge([aligned.in_parts, aligned.across_parts])
        documents = listing.documents + Counter(text for text, _ in listing.split_files)
        found = {}
        for text, entries in listing.entries.items():
            copies = [_near_copy(entry, extents) for entry in _drop_nested(entries)]
            ids, first = self.texts.ids_of(text), self.texts.starts[text]
            if not seeds.seeded[first : first + len(ids) - seeds.length + 1].all():
                copies = add_repeats(ids, copies, rule)
            found[text] = NearCopies(copies, documents[text])
        return [found.get(number, NearCopies([], 0)) for number in self._numbers]


class _Lister:
    def __init__(self, text_starts: Longs, counted_before: NDArray[np.int32], min_words: int, limit: int) -> None:
        self._text_starts, self._counted_before = text_starts, counted_before
        self._min_words, self._limit = min_words, limit
        self._listing = _Listing()
        self._long_document: Part | None = None
        self._texts_in_it: set[int] = set()

    def record(self, documents: Documents, alignments: Alignments) -> None:
        distinct, indexes = np.unique(alignments.document, return_inverse=True)
        origins = documents.origins(distinct)
        self._count_documents(origins[0], alignments)
        new: dict[int, list[_Entry]] = defaultdict(list)
        numbers = dict(zip(origins, distinct.tolist(), strict=True))
        sources = alignments.source_start + documents.offset, alignments.source_stop + documents.offset
        columns = alignments.text, alignments.words, indexes, *sources, alignments.start, alignments.stop
        for text, words, index, *bounds in zip(*(column.tolist() for column in columns), strict=True):
            new[text].append(_Entry(words, origins[index], *bounds))
        unquoted = []
        for text, entries in new.items():
            best = self._listing.entries[text] = _best([*self._listing.entries.get(text, ()), *entries], self._limit)
            unquoted += [entry for entry in best if entry.quotation is None]
        for entry in sorted(unquoted, key=lambda entry: (numbers[entry.origin], entry.source_start)):
            start, stop = entry.source_start - documents.offset, entry.source_stop - documents.offset
            entry.quotation = documents.quote(numbers[entry.origin], start, stop, CONTEXT)

    def _count_documents(self, origin: Origin, alignments: Alignments) -> None:
        firsts = self._text_starts[alignments.text]
        counted = self._counted_before[firsts + alignments.stop] - self._counted_before[firsts + alignments.start]
        counting = alignments.take(counted >= self._min_words)
        texts = (np.unique(counting.text << 32 | counting.document) >> 32).tolist()
        if origin.row is not None:
            self._listing.documents.update(texts)
        elif origin.part.split:
            self._listing.split_files.update((text, origin.part.file) for text in texts)
        else:
            if origin.part != self._long_document:
                self._long_document, self._texts_in_it = origin.part, set()
            self._listing.documents.update(set(texts) - self._texts_in_it)
            self._texts_in_it.update(texts)

    def result(self) -> _Listing:
        return self._listing


def _merge(limit: int, listings: list[_Listing]) -> _Listing:
    entries: dict[int, list[_Entry]] = defaultdict(list)
    for listing in listings:
        for text, own in listing.entries.items():
            entries[text] += own
    return _Listing(
        {text: _best(own, limit) for text, own in entries.items()},
        sum((listing.documents for listing in listings), Counter()),
        set().union(*(listing.split_files for listing in listings)),
    )


def _best(entries: list[_Entry], limit: int) -> list[_Entry]:
    """In order of rank, those that are among the first `limit` for one of their words."""
    entries = sorted(entries, key=_Entry.rank)
    if len(entries) <= limit:
        return entries
    starts, stops = np.array([(entry.start, entry.stop) for entry in entries], np.int64).T.copy()
    kept = rank_within(starts, stops, limit)
    return [entries[index] for index in np.flatnonzero(kept)]


@kernel
def rank_within(starts: Longs, stops: Longs, limit: int) -> NDArray[np.bool_]:
    """Which ranges hold a position that fewer than `limit` of the ranges before them hold."""
    depths, kept = np.zeros(stops.max(), np.int32), np.zeros(len(starts), np.bool_)
    for index in range(len(starts)):
        own = depths[starts[index] : stops[index]]
        kept[index] = own.min() < limit
        own += 1
    return kept


def _drop_nested(ranked: Iterable[_Entry]) -> list[_Entry]:
    """A phrase that recurs within a copy starts a second alignment of the same two stretches."""
    kept: list[_Entry] = []
    by_origin: dict[Origin, list[_Entry]] = defaultdict(list)
    for entry in ranked:
        if not any(_is_nested(entry, better) for better in by_origin[entry.origin]):
            by_origin[entry.origin].append(entry)
            kept.append(entry)
    return kept


def _is_nested(entry: _Entry, better: _Entry) -> bool:
    sources_meet = entry.source_start < better.source_stop and better.source_start < entry.source_stop
    return sources_meet and better.start <= entry.start and entry.stop <= better.stop


def _in_file(entry: _Entry, extents: Extents) -> _Entry:
    """An entry of a long document as the driver records them: counted from the start of the file."""
    part, quotation = entry.origin.part, entry.quotation
    if entry.origin.row is not None or not part.split:
        return entry
    assert quotation is not None
    before = extents.before(part)
    excerpt = quotation.excerpt._replace(written=quotation.excerpt.written.moved(before.characters))
    return replace(
        entry,
        origin=Origin(extents.parts[part.file][0]),
        source_start=entry.source_start + before.tokens,
        source_stop=entry.source_stop + before.tokens,
        quotation=quotation._replace(excerpt=excerpt, line=quotation.line + before.lines),
    )


def _near_copy(entry: _Entry, extents: Extents) -> NearCopy:
    assert entry.quotation is not None
    excerpt, ids, line, document_tokens = entry.quotation
    if document_tokens is None:
        source = Source.in_whole_file(entry.origin, line, entry.source_start)
        last_part = extents.parts[source.file][-1]
        document_tokens = extents.before(last_part).tokens + extents.sizes[last_part].tokens
    else:
        source = extents.source_in_record(entry.origin, entry.source_start)
    return NearCopy(entry.start, entry.stop, source, excerpt, ids, document_tokens)
