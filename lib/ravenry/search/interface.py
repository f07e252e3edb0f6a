"""The one interface through which audits search a corpus, whatever method answers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.census import Census
from ravenry.corpus.places import Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus, Ints, Longs
from ravenry.corpus.written import Excerpt
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.align.passes import Aligned, Rider
from ravenry.search.questions import Answers, Limits, NearCopies, NearCopyRule, PhraseCount, Questions
from ravenry.search.similar.passages import Passages

R = TypeVar("R")


class Occurrences(Protocol):
    """Of the n-grams that end at these positions of a batch, with these lengths. None may be under `min_span`."""

    def counts(self, ends: Longs, lengths: Longs) -> Longs:
        """How often each occurs."""

    def sources(self, ends: Longs, lengths: Longs) -> list[list[Source]]:
        """The first places of each. It must be maximal: one more token would make it novel."""


class LongestMatches(NamedTuple):
    """For a batch of whole sequences."""

    start: int
    """Where the batch starts among the tokens of all sequences."""
    lengths: Ints
    """For each token, the length of the longest n-gram that ends there and occurs in one document."""
    occurrences: Occurrences | None = None
    """A `LocatingSearch` gives them."""


class Search(ABC):
    """Tells which n-grams a corpus holds."""

    method: str
    """How it found the longest matches, for `run.json`."""

    def __init__(self, session: Session, corpus: Corpus, run: Run) -> None:
        self.session, self.corpus, self.run = session, corpus, run
        self.census: Census | None = None
        """The size and style of the corpus. It is known at the latest once a question has been answered."""
        self.skipped: Counter[str] = Counter()
        """What could not be read of the corpus, by kind."""

    def corpus_size(self) -> dict[str, Any]:
        """The corpus's name, size and digest, as a summary has them. A question must have been answered."""
        assert self.census is not None
        size = {"tokens": self.census.tokens, "documents": self.census.documents}
        return {"name": self.corpus.name, **size, "digest": self.corpus.digest.value}

    @abstractmethod
    def longest_matches(self, sequences: Sequences, limits: Limits) -> Iterator[LongestMatches]:
        """Every token's longest match, batch by batch."""


class LocatingSearch(Search):
    """Also tells how often and where."""

    keeps_text = False
    """Whether `excerpts` reads the documents as they were written, and with no pass over the corpus."""

    @abstractmethod
    def count(self, phrases: Sequences, limits: Limits) -> list[PhraseCount]:
        """Each phrase's occurrences, overlapping ones included. There must be a phrase, and none may be empty."""

    @abstractmethod
    def answer(self, questions: Questions, limits: Limits) -> Answers:
        """Overlaps, counts and co-occurrences together."""

    @abstractmethod
    def answer_and_align(
        self, questions: Questions, limits: Limits, texts: Sequences, rider: Rider[R]
    ) -> tuple[Answers, Aligned[R]]:
        """`answer` and `align` in one pass. Some question must have a token."""

    @abstractmethod
    def align(self, texts: Sequences, rider: Rider[R]) -> Aligned[R]:
        """An alignment with the whole corpus. Its aligner must have a seed, and the vocabulary of the texts."""

    @abstractmethod
    def near_copies(
        self,
        texts: Sequences,
        counted: NDArray[np.bool_],
        rule: NearCopyRule,
        limits: Limits,
        passages: Passages | None = None,
    ) -> list[NearCopies]:
        """Of each text. One counts if it matches at least `rule.min_words` of the tokens that are `counted`.

        The same pass notes the rewordings of the texts' `passages` in them.
        """

    @abstractmethod
    def excerpts(self, matches: Sequence[tuple[Source, int]], context: int) -> list[Excerpt]:
        """The text at sources that this search gave, given their tokens, with `context` tokens on each side."""

    @abstractmethod
    def sample_ngrams(self, n: int, count: int, seed: int) -> list[list[str]]:
        """N-grams from `count` distinct places, drawn uniformly. Some other question must have been answered first."""
