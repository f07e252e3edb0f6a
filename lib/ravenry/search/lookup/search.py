"""Answering from a lookup index, or by a scan of its tokens where that is quicker. The answers are the same.

These always scan:

- Facts whose names are mentioned more than 5 million times in all.
- Benchmarks that more than 10,000 documents hold, so that executors can list them.
- The pass of an embedder.
- Texts whose seeds lie all over the corpus, and a long loop that the corpus has too.
- An index that is not on a local or mounted file system, since shards are mapped into memory.
- A job that needs another tokenizer than the index's. `trace`, the graded rule of `contamination` and a joint audit's
  near copies need `standard`, `plain` or `prose`, and a published rule needs `bare`. They read the index's text, and
  refuse an index that holds none until `--tokenizer` names its own. RAVEN's flags then use the index's own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.places import Source
from ravenry.corpus.sampling import look_up_sample
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.written import Excerpt
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session, local_cores
from ravenry.search.align.listing import CONTEXT, NearCopyFinder
from ravenry.search.align.passes import Aligned, Rider
from ravenry.search.interface import LongestMatches
from ravenry.search.lookup.exact import ExactMatches, LookupOccurrences
from ravenry.search.lookup.near import Windows, align_windows, find_windows
from ravenry.search.lookup.query import Query
from ravenry.search.lookup.together import PairLookup
from ravenry.search.lookup.workers import Workers
from ravenry.search.overlaps import overlaps_of
from ravenry.search.questions import Answers, Limits, NearCopies, NearCopy, NearCopyRule, PhraseCount, Questions
from ravenry.search.scan.search import ScanSearch
from ravenry.search.similar.passages import Passages

R = TypeVar("R")
# Rough costs on one core. They choose the method, and change no result.
_LOOKUP_SECONDS = 4e-7
"""For a token of the query, in one shard."""
_SCAN_START_SECONDS, _SCAN_SECONDS, _AUTOMATON_SECONDS = 8.0, 5e-8, 1e-6
"""To start Spark; for a token of the corpus; for a token of the query."""
_PATIENCE = 200_000_000
_MOST_MENTIONS = 5_000_000
"""Of names whose co-occurrence is looked up. Each takes about 200 bytes for a moment."""
_MOST_READ, _LONGEST_WINDOW = 200_000_000, 16_000_000
"""The tokens around seeds, in all and in one piece, beyond which near copies are sought by a scan."""


class LookupSearch(ScanSearch):
    """With `only`, it never scans where it can look up, and so needs no Spark."""

    method, keeps_text = "lookup", True

    def __init__(self, session: Session, corpus: IndexCorpus, run: Run, only: bool = False) -> None:
        super().__init__(session, corpus, run)
        assert corpus.lookup is not None
        self.lookup, self.census, self._only = corpus.lookup, corpus.version.census, only

    def is_quicker(self, tokens: int) -> bool:
        """Than a scan, for a query of this size."""
        assert self.census is not None
        scan = _SCAN_START_SECONDS + self.census.tokens * _SCAN_SECONDS + tokens * _AUTOMATON_SECONDS
        return self._only or tokens * len(self.lookup.shards) * _LOOKUP_SECONDS < scan

    def matches(self, sequences: Sequences) -> ExactMatches:
        return ExactMatches(Query(self.lookup, sequences), self._workers())

    def longest_matches(self, sequences: Sequences, limits: Limits) -> Iterator[LongestMatches]:
        for start, batch in sequences.batches(limits.batch_tokens):
            with self.run.step("Looking up the passages"):
                lengths = self._longest(matches := self.matches(batch))
            if lengths is None:
                self.method = ScanSearch.method
                yield from (own._replace(start=start) for own in super().longest_matches(batch, limits))
            else:
                yield LongestMatches(start, lengths, LookupOccurrences(matches, limits.sources))

    def count(self, phrases: Sequences, limits: Limits) -> list[PhraseCount]:
        if not self.is_quicker(2 * len(phrases)):
            return super().count(phrases, limits)
        return self.matches(phrases).find(phrases.starts, phrases.sizes, limits.sources)

    def answer(self, questions: Questions, limits: Limits) -> Answers:
        return self._look_up(questions, limits) or super().answer(questions, limits)

    def answer_and_align(
        self, questions: Questions, limits: Limits, texts: Sequences, rider: Rider[R]
    ) -> tuple[Answers, Aligned[R]]:
        """If either part takes a scan, that does both."""
        query = Query(self.lookup, texts)
        if (windows := self._windows(query, rider)) is not None and (answers := self._look_up(questions, limits)):
            return answers, self._align_windows(query, windows, rider)
        return super().answer_and_align(questions, limits, texts, rider)

    def align(self, texts: Sequences, rider: Rider[R]) -> Aligned[R]:
        query = Query(self.lookup, texts)
        if (windows := self._windows(query, rider)) is None:
            return super().align(texts, rider)
        return self._align_windows(query, windows, rider)

    def near_copies(
        self,
        texts: Sequences,
        counted: NDArray[np.bool_],
        rule: NearCopyRule,
        limits: Limits,
        passages: Passages | None = None,
    ) -> list[NearCopies]:
        results = []
        for start, batch in texts.batches(limits.batch_tokens):
            own = counted[start : start + len(batch.ids)]
            reworded = passages.batch(start, len(batch.ids)) if passages else None
            results += self._near_copies(
                NearCopyFinder(batch, own, self.corpus.tokenizer, rule, limits.sources, reworded)
            )
        return results

    def excerpts(self, matches: Sequence[tuple[Source, int]], context: int) -> list[Excerpt]:
        return [self._excerpt(source, length, context) for source, length in matches]

    def sample_ngrams(self, n: int, count: int, seed: int) -> list[list[str]]:
        return look_up_sample(self.lookup, n, count, seed)

    def _longest(self, matches: ExactMatches) -> NDArray[np.int32] | None:
        if not self.is_quicker(len(matches.query.sequences.ids)):
            return None
        return matches.longest(np.iinfo(np.int64).max if self._only else _PATIENCE)

    def _look_up(self, questions: Questions, limits: Limits) -> Answers | None:
        """None if a scan is quicker."""
        texts, phrases = (list(filter(None, dict.fromkeys(own))) for own in (questions.texts, questions.phrases))
        if not self.is_quicker(sum(map(len, texts)) + 2 * len(phrases)):
            return None
        answers = Answers()
        with self.run.step("Looking up the items"):
            if pairs := list(dict.fromkeys(questions.pairs)):
                names = PairLookup(self.lookup, pairs, limits, self._workers())
                if names.mentions > _MOST_MENTIONS:
                    return None
                answers.together.update(zip(pairs, names.together(), strict=True))
            if phrases:
                own = Sequences.of_tokens(phrases)
                counts = self.matches(own).counts(own.stops - 1, own.sizes)
                answers.counts.update(zip(phrases, counts.tolist(), strict=True))
            if texts:
                matches = self.matches(own := Sequences.of_tokens(texts))
                if (lengths := self._longest(matches)) is None:
                    return None
                wholes = matches.find(own.starts, own.sizes, limits.sources)
                occurrences = LookupOccurrences(matches, limits.sources)
                overlaps = overlaps_of(own.stops, lengths, occurrences, wholes, limits.min_span)
                answers.overlaps.update(zip(texts, overlaps, strict=True))
                answers.counts.update(zip(texts, (whole.count for whole in wholes), strict=True))
        return answers

    def _windows(self, query: Query, rider: Rider[Any]) -> list[Windows] | None:
        """None if a scan is quicker."""
        if not self.is_quicker(len(query.sequences.ids)):
            return None
        with self.run.step("Looking up the texts"):
            windows = find_windows(query, rider.plan.aligner, self._workers())
        sizes = np.concatenate([[0], *(own.sizes for own in windows)])
        return windows if self._only or (sizes.sum() <= _MOST_READ and sizes.max() <= _LONGEST_WINDOW) else None

    def _align_windows(self, query: Query, windows: list[Windows], rider: Rider[R]) -> Aligned[R]:
        with self.run.step("Aligning with their sources"):
            return align_windows(query, windows, rider, self._workers())

    def _near_copies(self, finder: NearCopyFinder) -> list[NearCopies]:
        query, rider = Query(self.lookup, finder.texts), Rider(finder.plan, finder.merge)
        if (windows := self._windows(query, rider)) is not None:
            return finder.near_copies(self._align_windows(query, windows, rider))
        scanned = finder.near_copies(super().align(finder.texts, rider))
        return [own._replace(listed=list(map(self._as_written, own.listed))) for own in scanned]

    def _as_written(self, copy: NearCopy) -> NearCopy:
        """A scan under a slow tokenizer reads the index's tokens, and not its text."""
        return copy._replace(excerpt=self._excerpt(copy.source, copy.excerpt.length, CONTEXT))

    def _excerpt(self, source: Source, length: int, context: int) -> Excerpt:
        return self.lookup.document_from(source.origin).excerpt(
            source.token_offset, source.token_offset + length, context
        )

    def _workers(self) -> Workers:
        if self._only or not self.session.provided or local_cores(self.session.get()) is not None:
            return Workers(keeps_pages=self._only)
        return Workers(self.session)
