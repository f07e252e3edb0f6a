"""Putting questions of three kinds to a corpus in one pass: overlaps of texts, counts of phrases, and co-occurrence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.search.align.passes import Rider
from ravenry.search.overlaps import overlaps_of
from ravenry.search.questions import Answers, Limits, Questions
from ravenry.search.scan.automaton import Automaton
from ravenry.search.scan.cooccurrence import PairScanner
from ravenry.search.scan.copies import CopyFinder
from ravenry.search.scan.passes import BlockMatches, Recorder, Scanned, Scanner
from ravenry.search.scan.phrases import Endings, PhraseScanner

RIDER = "rider"
"""Its key in what a scan has found."""


def question_batches(questions: Questions, limit: int) -> Iterator[Questions]:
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


class Inquiry:
    """One batch of questions as one automaton. Its sequences are the texts, the phrases, and then the pairs' names."""

    def __init__(self, questions: Questions, eos: str | None, limits: Limits, rider: Rider[Any] | None = None) -> None:
        self._questions, self._min_span = questions, limits.min_span
        self._counted = list(dict.fromkeys(chain(questions.texts, questions.phrases)))
        names = {phrase: 0 for pair in questions.pairs for phrase in pair.phrases}
        self._sequences = Sequences.of_tokens([*self._counted, *names])
        self._finder = finder = CopyFinder(self._sequences, eos, limits.min_span, limits.sources)
        vocabulary, automaton = finder.scanner.vocabulary, finder.scanner.automaton
        counted, named = np.split(finder.reached[self._sequences.stops - 1], [len(self._counted)])
        scanners: dict[str, Scanner[Any]] = {"copies": finder.scanner} if questions.texts else {}
        if self._counted:
            kept = limits.sources * (np.arange(len(counted), dtype=np.int64) < len(questions.texts))
            endings = Endings.of(automaton, finder.tree, counted)
            scanners["phrases"] = self._phrases = PhraseScanner(vocabulary, automaton, endings, kept)
        if names:
            links = PairScanner.linked(questions.pairs, {phrase: number for number, phrase in enumerate(names)})
            endings = Endings.of(automaton, finder.tree, named)
            self._pairs = PairScanner(vocabulary, automaton, endings, *links, limits.window, limits.sources)
            scanners["pairs"] = self._pairs
        self.scanner = _Scanners(vocabulary, automaton, {**scanners, RIDER: rider} if rider else {**scanners})

    def answer(self, answers: Answers, found: dict[str, Any], scanned: Scanned) -> None:
        texts, pairs = self._questions.texts, self._questions.pairs
        if self._counted:
            wholes = self._phrases.counts(found["phrases"], scanned)
            answers.counts.update(zip(self._counted, (whole.count for whole in wholes), strict=True))
        if texts:
            copies, stops = self._finder.copies(found["copies"], scanned), self._sequences.stops[: len(texts)]
            overlaps = overlaps_of(stops, copies.lengths, copies, wholes[: len(texts)], self._min_span)
            answers.overlaps.update(zip(texts, overlaps, strict=True))
        if pairs:
            answers.together.update(zip(pairs, self._pairs.counts(found["pairs"], scanned), strict=True))


@dataclass
class _Scanners:
    """Several scanners of one automaton."""

    vocabulary: Vocabulary
    automaton: Automaton
    scanners: dict[str, Scanner[Any] | Rider[Any]]

    def recorder(self) -> _Recorders:
        return _Recorders({name: scanner.recorder() for name, scanner in self.scanners.items()})

    def merge(self, results: list[dict[str, Any]]) -> dict[str, Any]:
        return {name: scanner.merge([result[name] for result in results]) for name, scanner in self.scanners.items()}


@dataclass
class _Recorders:
    recorders: dict[str, Recorder[Any]]

    def record(self, matches: BlockMatches) -> None:
        for recorder in self.recorders.values():
            recorder.record(matches)

    def result(self) -> dict[str, Any]:
        return {name: recorder.result() for name, recorder in self.recorders.items()}
