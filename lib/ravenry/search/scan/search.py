"""Answering by passes over the corpus: one for all questions, or one for each batch if they are very many."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.excerpts import read_excerpts
from ravenry.corpus.places import Extents, Source
from ravenry.corpus.sampling import sample_ngrams
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus, start_for_corpus
from ravenry.corpus.written import Excerpt
from ravenry.runtime.session import Session
from ravenry.runtime.spill import trim
from ravenry.search.align.listing import NearCopyFinder
from ravenry.search.align.passes import WARM as ALIGN_WARM
from ravenry.search.align.passes import Aligned, Rider, align_corpus
from ravenry.search.interface import LocatingSearch, LongestMatches
from ravenry.search.questions import Answers, Limits, NearCopies, NearCopyRule, PhraseCount, Questions
from ravenry.search.scan.copies import CopyFinder
from ravenry.search.scan.inquiry import RIDER, Inquiry, question_batches
from ravenry.search.scan.passes import WARM, Scanned, Scanner, scan
from ravenry.search.scan.phrases import phrase_scanner
from ravenry.search.similar.passages import Passages

T = TypeVar("T")
_SCANS_PER_ALIGNMENT = 3
"""A search for near copies and rewordings takes about as long as this many scans for exact matches."""


def start_for_scan(session: Session, corpus: Corpus, kernels: Sequence[str]) -> None:
    """Let Spark come up in the background, unless a pass with these kernels is done sooner without it."""
    start_for_corpus(session, corpus, kernels, _SCANS_PER_ALIGNMENT if ALIGN_WARM in kernels else 1)


class ScanSearch(LocatingSearch):
    method = "scan"
    _extents: Extents
    """The sizes of the corpus's splits, from the last pass."""

    def longest_matches(self, sequences: Sequences, limits: Limits) -> Iterator[LongestMatches]:
        for which, (start, batch) in _label_batches(sequences.batches(limits.batch_tokens)):
            start_for_scan(self.session, self.corpus, [WARM])
            with self.run.step(f"Indexing the passages{which}"):
                self._compile(WARM)
                trim()
                finder = CopyFinder(batch, self.corpus.tokenizer.eos, limits.min_span, limits.sources)
            with self.run.step(f"Scanning the corpus{which}", self.run.spark_if_used(self.session)):
                copies = finder.copies(*self._scan(finder.scanner))
            del finder  # or else two automata would be in memory at once
            yield LongestMatches(start, copies.lengths, copies)
            del copies

    def count(self, phrases: Sequences, limits: Limits) -> list[PhraseCount]:
        results = []
        start_for_scan(self.session, self.corpus, [WARM])
        for _, batch in phrases.batches(limits.batch_tokens):
            scanner, numbers = phrase_scanner(batch, self.corpus.tokenizer.eos, limits.sources)
            counts = scanner.counts(*self._scan(scanner))
            results += [counts[number] for number in numbers.tolist()]
        return results

    def answer(self, questions: Questions, limits: Limits) -> Answers:
        return self._answer(questions, limits, None)[0]

    def answer_and_align(
        self, questions: Questions, limits: Limits, texts: Sequences, rider: Rider[T]
    ) -> tuple[Answers, Aligned[T]]:
        start_for_scan(self.session, self.corpus, [WARM, ALIGN_WARM])
        self._compile(ALIGN_WARM)
        answers, aligned = self._answer(questions, limits, rider)
        assert aligned is not None
        return answers, aligned

    def align(self, texts: Sequences, rider: Rider[T]) -> Aligned[T]:
        start_for_scan(self.session, self.corpus, [ALIGN_WARM])
        self._compile(ALIGN_WARM)
        with self.run.step("Aligning with the corpus", self.run.spark_if_used(self.session)):
            return align_corpus(self.session, self.corpus, rider.plan, rider.merge_found)

    def _answer(
        self, questions: Questions, limits: Limits, rider: Rider[T] | None
    ) -> tuple[Answers, Aligned[T] | None]:
        answers, aligned = Answers(), None
        for which, batch in _label_batches(question_batches(questions, limits.batch_tokens)):
            start_for_scan(self.session, self.corpus, [WARM])
            with self.run.step(f"Indexing the items{which}"):
                self._compile(WARM)
                inquiry = Inquiry(batch, self.corpus.tokenizer.eos, limits, rider)
            with self.run.step(f"Scanning the corpus{which}", self.run.spark_if_used(self.session)):
                found, scanned = self._scan(inquiry.scanner)
            with self.run.step(f"Locating the sources{which}"):
                inquiry.answer(answers, found, scanned)
                if rider:  # it rides with the first batch
                    aligned, rider = rider.aligned(found[RIDER], scanned.skipped), None
        return answers, aligned

    def near_copies(
        self,
        texts: Sequences,
        counted: NDArray[np.bool_],
        rule: NearCopyRule,
        limits: Limits,
        passages: Passages | None = None,
    ) -> list[NearCopies]:
        results = []
        for which, (start, batch) in _label_batches(texts.batches(limits.batch_tokens)):
            start_for_scan(self.session, self.corpus, [ALIGN_WARM])
            with self.run.step(f"Indexing the texts{which}"):
                self._compile(ALIGN_WARM)
                own = counted[start : start + len(batch.ids)]
                reworded = passages.batch(start, len(batch.ids)) if passages else None
                finder = NearCopyFinder(batch, own, self.corpus.tokenizer, rule, limits.sources, reworded)
            with self.run.step(f"Aligning with the corpus{which}", self.run.spark_if_used(self.session)):
                aligned = align_corpus(self.session, self.corpus, finder.plan, finder.merge)
            self.census, self.skipped = aligned.census, aligned.skipped
            results += finder.near_copies(aligned)
        return results

    def excerpts(self, matches: Sequence[tuple[Source, int]], context: int) -> list[Excerpt]:
        if not matches:
            return []
        with self.run.step("Reading the source passages", self.run.spark_if_used(self.session)):
            return read_excerpts(self.session, self.corpus, self._extents, matches, context)

    def sample_ngrams(self, n: int, count: int, seed: int) -> list[list[str]]:
        return sample_ngrams(self.session, self.corpus, self._extents, n, count, seed)

    def _compile(self, kernels: str) -> None:
        """Load these kernels before any worker does, or else each would compile them."""
        if self.session.uses_spark:
            import_module(kernels)

    def _scan(self, scanner: Scanner[T]) -> tuple[T, Scanned]:
        found, scanned = scan(self.session, self.corpus, scanner)
        self.census, self.skipped, self._extents = scanned.census, scanned.skipped, scanned.extents
        return found, scanned


def _label_batches(batches: Iterable[T]) -> Iterator[tuple[str, T]]:
    """Each batch, after the words that tell it from the others in a step's label."""
    every = list(batches)
    for number, batch in enumerate(every, 1):
        yield f", batch {number} of {len(every)}" if len(every) > 1 else "", batch
