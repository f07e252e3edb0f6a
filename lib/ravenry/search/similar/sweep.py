"""A pass in which tasks embed the corpus's text in other languages, or all of it, and keep what is near to a text.

Each token is an alignment of its own, and a segment belongs to its first token. So `search/align/passes.py` hands each
segment to one recorder, whole and with the text before it, however the corpus is split.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.corpus.weights import script_sixths
from ravenry.models.interface import Backend, Embedded
from ravenry.models.model import Model
from ravenry.runtime.answers import Journal
from ravenry.runtime.devices import Share
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import local_cores
from ravenry.search.align.aligner import Alignments, BlockAlignments
from ravenry.search.align.chains import MARGIN
from ravenry.search.align.passes import AlignmentPass, align_corpus
from ravenry.search.align.stretches import Documents
from ravenry.search.interface import LocatingSearch
from ravenry.search.similar.lexicon import common_words
from ravenry.search.similar.meanings import BY_EMBEDDER, Meanings, Segment
from ravenry.search.similar.rewordings import CONTEXT
from ravenry.search.similar.segments import paragraph_bounds, segment_bounds
from ravenry.search.similar.shortlist import Pair, Shortlist

_VERSION = 1
"""Part of every key. Raise it with any change to what `Meanings.nearest` gives."""
_PASSAGE_REACH, _REACH = 800, 2000
"""In tokens. The second also holds a segment at each end of the first, and all that decides their cuts."""
_SEGMENTS_AT_ONCE = 512
_LEAST_TOKENS, _MOST_COMMON_SHARE, _MOST_SYMBOLS = 4, 0.2, 0.05
_SYMBOL, _LETTER = re.compile(r"[=(){}\[\]<>_;|/\\#]"), re.compile(r"[^\W\d_]")


class Swept(NamedTuple):
    pairs: list[Pair]
    tokens: int
    """Those of the corpus that the model has seen, in this run or in an earlier one."""


def sweep(search: LocatingSearch, model: Model, meanings: Meanings, embeds_all: bool, empty: Shortlist) -> Swept:
    """A task stores what it has found after every few hundred segments, under a key of their text."""
    spark, store, subjects = search.run.spark(search.session), model.store, meanings.subjects
    scope = work_key(_VERSION, model.backend.identity, list(subjects.written), list(subjects.passages))
    done, journal = (store.read_all(scope), store.journal()) if store else ({}, None)
    common = list(map(common_words, meanings.languages))
    backend = model.backend.for_executors(local_cores(spark) is not None)
    recorder = partial(_Sweeper, _Work(backend, meanings, embeds_all, common, scope, done, journal), empty)
    vocabulary = Vocabulary.of(Sequences.of_tokens([["any"]]).words, None)
    plan = AlignmentPass(search.corpus.tokenizer, vocabulary, _EveryToken(), recorder)
    with search.run.step("Embedding the corpus", spark):
        aligned = align_corpus(search.session, search.corpus, plan, _Found.merged)
    found = _Found.merged([aligned.in_parts, aligned.across_parts])
    if store:
        store.take_in_journals()
        store.add(found.unstored)
    model.count(found.counts["computed"], found.counts["reused"])
    return Swept(aligned.in_parts.pairs.settled(aligned.across_parts.pairs, aligned.extents), found.counts["tokens"])


class _EveryToken:
    all_seeds = ()

    def align_in_turns(self, ids: Ints, stops: Longs) -> Iterator[BlockAlignments]:
        sizes, zeros = np.diff(stops, prepend=0), np.zeros(len(ids), np.int64)
        documents, tokens = (
            np.repeat(np.arange(len(stops)), sizes),
            np.arange(len(ids)) - np.repeat(stops - sizes, sizes),
        )
        found = Alignments(zeros, documents, zeros, zeros, tokens, tokens, zeros, tokens - _REACH, tokens + _REACH)
        yield BlockAlignments(found, 2 * (_REACH + MARGIN) + 1, len(ids) - 2 * (_REACH + MARGIN) - 1)


class _Work(NamedTuple):
    backend: Backend
    meanings: Meanings
    embeds_all: bool
    common_words: Sequence[frozenset[str]]
    scope: str
    done: Mapping[str, Any]
    journal: Journal | None


@dataclass
class _Found:
    pairs: Shortlist
    counts: Counter[str] = field(default_factory=Counter)
    """The segments that were `computed` and `reused`, and their `tokens`."""
    unstored: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def merged(cls, several: Sequence[_Found]) -> _Found:
        unstored = {key: value for own in several for key, value in own.unstored.items()}
        counts = sum((own.counts for own in several), Counter[str]())
        return cls(Shortlist.merged([own.pairs for own in several]), counts, unstored)


class _Stretch(NamedTuple):
    document: int
    owned: range
    """The segments that start in these tokens are this recorder's. Those before them may be a question's passage."""
    segments: list[Segment]


class _Sweeper:
    def __init__(self, work: _Work, empty: Shortlist) -> None:
        self._work, self._found = work, _Found(Shortlist.merged([empty]))

    def record(self, documents: Documents, alignments: Alignments) -> None:
        tokens, waiting, count = alignments.source_start, [], 0
        is_first = np.append(True, (np.diff(alignments.document) != 0) | (np.diff(tokens) != 1))
        for first, stop in pairwise([*np.flatnonzero(is_first), len(tokens)]):
            document, owned = int(alignments.document[first]), range(tokens[first], tokens[stop - 1] + 1)
            segments = list(self._segments(documents, document, owned))
            if segments and segments[-1].start in owned:
                waiting.append(_Stretch(document, owned, segments))
                count += len(segments)
            if waiting and (count >= _SEGMENTS_AT_ONCE or stop == len(tokens)):
                self._settle(documents, waiting)
                waiting, count = [], 0

    def result(self) -> _Found:
        return self._found

    def _segments(self, documents: Documents, document: int, owned: range) -> Iterator[Segment]:
        written, before, _ = documents.quote(document, owned.start, owned.stop, _REACH).excerpt
        sequences, first = Sequences.of_texts([written.text], self._work.meanings.tokenizer), owned.start - before
        if len(sequences.ids) != len(written):  # it was cut within a tag
            sequences = Sequences.of_tokens([written.pieces(list(pairwise(range(len(written) + 1))))[1::2]])
        (tokens,) = sequences.as_tuples()
        bounds = segment_bounds(written, script_sixths(sequences.words)[sequences.ids], paragraph_bounds(written))
        for start, stop in pairwise(bounds.tolist()):
            if owned.start - _PASSAGE_REACH <= first + start < owned.stop:
                text = written.text[written.start_of(start) : written.start_of(stop)].strip()
                is_foreign = self._is_foreign(text, tokens[start:stop])
                if is_foreign or self._work.embeds_all:
                    yield Segment(text, first + start, first + stop, is_foreign)

    def _is_foreign(self, text: str, tokens: Sequence[str]) -> bool:
        """Whether it is prose that lacks the common words of one of the texts' languages."""
        common = min(sum(map(own.__contains__, tokens)) for own in self._work.common_words)
        if len(tokens) < _LEAST_TOKENS or common > _MOST_COMMON_SHARE * len(tokens):
            return False
        return len(_SYMBOL.findall(text)) <= _MOST_SYMBOLS * len(text) and 2 * len(_LETTER.findall(text)) >= len(text)

    def _settle(self, documents: Documents, stretches: Sequence[_Stretch]) -> None:
        work, found = self._work, self._found
        key = work.scope + work_key([own.segments for own in stretches])
        nearest = work.done[key] if key in work.done else self._computed(key, stretches)
        for (document, owned, segments), hits in zip(stretches, nearest, strict=True):
            sizes = [own.stop - own.start for own in segments if own.start in owned]
            found.counts.update({"reused" if key in work.done else "computed": len(sizes), "tokens": sum(sizes)})
            for number, text, similarity, decision in hits:
                _, start, stop, _ = segments[number]
                if start in owned:
                    (origin,), quotation = (
                        documents.origins(np.array([document])),
                        documents.quote(document, start, stop, CONTEXT),
                    )
                    place = origin, documents.offset + start, quotation
                    found.pairs.add([Pair(text, similarity, decision, *place, BY_EMBEDDER, similarity, is_swept=True)])

    def _computed(self, key: str, stretches: Sequence[_Stretch]) -> list[Any]:
        work = self._work
        texts = list(dict.fromkeys(segment.text for own in stretches for segment in own.segments))
        vectors = {texts[at]: Embedded(**result).vector for at, result, _ in work.backend.run("embed", texts, Share())}
        nearest = [
            list(work.meanings.nearest(segments, np.array([vectors[own.text] for own in segments]), _PASSAGE_REACH))
            for _, _, segments in stretches
        ]
        if work.journal and work.journal.reachable():
            with work.journal.appending() as append:
                append(key, nearest)
        else:
            self._found.unstored[key] = nearest
        return nearest
