"""Putting questions of three kinds to a corpus in one pass: overlaps of texts, counts of phrases, and co-occurrence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ravenry.corpus.automaton import Automaton
from ravenry.corpus.cooccurrence import Pair, PairSearch, Phrase, Together
from ravenry.corpus.copies import Copies, CopyFinder
from ravenry.corpus.phrases import BATCH_TOKENS, Endings, PhraseCount, PhraseSearch
from ravenry.corpus.places import Source
from ravenry.corpus.scan import WARM, Matches, Recorder, Scanned, Search, scan
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


@dataclass
class Questions:
    """What to ask. Repeated questions cost nothing more, and an empty text or phrase is never found."""

    texts: list[Phrase] = field(default_factory=list)
    phrases: list[Phrase] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)


class Limits(NamedTuple):
    min_span: int = 8
    sources: int = 3
    window: int = 50
    batch_tokens: int = BATCH_TOKENS


class Span(NamedTuple):
    """A maximal run of a text's tokens that occurs in one document."""

    start: int
    length: int
    count: int  # type: ignore[assignment]
    sources: list[Source]


class Overlap(NamedTuple):
    whole: PhraseCount
    longest: int
    """The longest run that occurs, however short."""
    covered: int
    """Tokens in spans."""
    spans: Sequence[Span]
    """The runs of at least `min_span` tokens; or the whole text, if it is shorter than that and occurs."""

    @property
    def longest_span(self) -> Span | None:
        return max(self.spans, key=lambda span: span.length, default=None)


@dataclass
class Answers:
    overlaps: dict[Phrase, Overlap] = field(default_factory=lambda: {(): Overlap(PhraseCount(0, 0, []), 0, 0, ())})
    counts: dict[Phrase, int] = field(default_factory=lambda: {(): 0})
    together: dict[Pair, Together] = field(default_factory=dict)
    scanned: Scanned | None = None
    """None if there was nothing to ask."""


def inquire(session: Session, corpus: Corpus, questions: Questions, limits: Limits, run: Run) -> Answers:
    """One pass over the corpus for all questions, or one for each batch if they are very many."""
    answers, batches = Answers(), list(_batches(questions, limits.batch_tokens))
    for number, batch in enumerate(batches, 1):
        session.start([WARM])
        which = f", batch {number} of {len(batches)}" if len(batches) > 1 else ""
        with run.step(f"Indexing the items{which}"):
            import_module(WARM)  # or else the driver and each worker would compile the same kernels
            inquiry = _Inquiry(batch, corpus.tokenizer.eos, limits)
        spark = run.spark(session)
        with run.step(f"Scanning the corpus{which}", spark):
            found, answers.scanned = scan(spark, corpus, inquiry.search)
        with run.step(f"Locating the sources{which}"):
            inquiry.answer(answers, found, answers.scanned)
    if answers.scanned:
        run.skip(answers.scanned.skipped, "Part of the corpus was skipped", "Nothing is found there.")
    return answers


def _batches(questions: Questions, limit: int) -> Iterator[Questions]:
    batch, tokens = Questions(), 0
    for kind in ("texts", "phrases", "pairs"):
        for question in filter(None, dict.fromkeys(getattr(questions, kind))):
            size = sum(map(len, question.phrases)) if kind == "pairs" else len(question)
            if tokens and tokens + size > limit:
                yield batch
                batch, tokens = Questions(), 0
            getattr(batch, kind).append(question)
            tokens += size
    if tokens:
        yield batch


class _Inquiry:
    """One batch of questions as one automaton. Its sequences are the texts, the phrases, and then the pairs' names."""

    def __init__(self, questions: Questions, eos: str | None, limits: Limits) -> None:
        self._questions, self._min_span = questions, limits.min_span
        self._counted = list(dict.fromkeys(chain(questions.texts, questions.phrases)))
        names = {phrase: 0 for pair in questions.pairs for phrase in pair.phrases}
        self._sequences = Sequences.of_tokens([*self._counted, *names])
        self._finder = finder = CopyFinder(self._sequences, eos, limits.min_span, limits.sources)
        vocabulary, automaton = finder.search.vocabulary, finder.search.automaton
        counted, named = np.split(finder.reached[self._sequences.stops - 1], [len(self._counted)])
        searches: dict[str, Search[Any]] = {"copies": finder.search} if questions.texts else {}
        if self._counted:
            kept = limits.sources * (np.arange(len(counted), dtype=np.int64) < len(questions.texts))
            endings = Endings.of(automaton, finder.tree, counted)
            searches["phrases"] = self._phrases = PhraseSearch(vocabulary, automaton, endings, kept)
        if names:
            links = PairSearch.linked(questions.pairs, {phrase: number for number, phrase in enumerate(names)})
            endings = Endings.of(automaton, finder.tree, named)
            self._pairs = PairSearch(vocabulary, automaton, endings, *links, limits.window, limits.sources)
            searches["pairs"] = self._pairs
        self.search = _Searches(vocabulary, automaton, searches)

    def answer(self, answers: Answers, found: dict[str, Any], scanned: Scanned) -> None:
        texts, pairs = self._questions.texts, self._questions.pairs
        if self._counted:
            wholes = self._phrases.counts(found["phrases"], scanned)
            answers.counts.update(zip(self._counted, (whole.count for whole in wholes), strict=True))
        if texts:
            overlaps = self._overlaps(self._finder.copies(found["copies"], scanned), wholes[: len(texts)])
            answers.overlaps.update(zip(texts, overlaps, strict=True))
        if pairs:
            answers.together.update(zip(pairs, self._pairs.counts(found["pairs"], scanned), strict=True))

    def _overlaps(self, copies: Copies, wholes: Sequence[PhraseCount]) -> Iterable[Overlap]:
        starts, stops = self._sequences.starts[: len(wholes)], self._sequences.stops[: len(wholes)]
        matched = copies.lengths[: stops[-1]].astype(np.int64)
        ends = np.flatnonzero((matched >= self._min_span) & (np.diff(matched, append=0) <= 0))
        lengths, rows = matched[ends], np.searchsorted(stops, ends, side="right")
        covered = np.bincount(rows, np.minimum(lengths, np.diff(ends, prepend=-1)), len(wholes)).astype(np.int64)
        offsets, counts = ends - lengths + 1 - starts[rows], copies.counts(ends, lengths)
        spans = list(map(Span, offsets.tolist(), lengths.tolist(), counts.tolist(), copies.sources(ends, lengths)))
        bounds = np.searchsorted(rows, np.arange(len(wholes) + 1)).tolist()
        columns = zip(wholes, np.maximum.reduceat(matched, starts).tolist(), covered.tolist(), strict=True)
        for row, (whole, longest, tokens) in enumerate(columns):
            if whole.count and longest < self._min_span:
                yield Overlap(whole, longest, longest, [Span(0, longest, whole.count, whole.sources)])
            else:
                yield Overlap(whole, longest, tokens, spans[bounds[row] : bounds[row + 1]])


@dataclass
class _Searches:
    """Several searches of one automaton."""

    vocabulary: Vocabulary
    automaton: Automaton
    searches: dict[str, Search[Any]]

    def recorder(self) -> _Recorders:
        return _Recorders({name: search.recorder() for name, search in self.searches.items()})

    def merge(self, results: list[dict[str, Any]]) -> dict[str, Any]:
        return {name: search.merge([result[name] for result in results]) for name, search in self.searches.items()}


@dataclass
class _Recorders:
    recorders: dict[str, Recorder[Any]]

    def record(self, matches: Matches) -> None:
        for recorder in self.recorders.values():
            recorder.record(matches)

    def result(self) -> dict[str, Any]:
        return {name: recorder.result() for name, recorder in self.recorders.items()}
