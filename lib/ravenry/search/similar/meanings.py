"""What a sentence model's vectors say of a pair. Taking each source's nearest text follows Yang et al. (2023).

`similarity` is the cosine, rescaled so that unrelated sentences have 0. The thresholds were chosen for
`paraphrase-multilingual-MiniLM-L12-v2`.

- A doubtful pair is accepted from 0.78, or code from 0.68. Below 0.7, prose with a `score` under 0.6 becomes doubtful,
  or is rejected if it was doubtful.
- A paragraph in another language is a translation from 0.8. Each shared number lowers that, down to 0.6, and each other
  number raises it. A question needs its passage before it.
- With `--embed-all`, any other paragraph is a rewording from 0.88 to 0.9, if its numbers agree.

A paragraph of over 110 words is cut into pieces, and the model reads the start of each. On remote storage, a stopped
run keeps the embedder's pass over the corpus only if that had ended.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.fuzz import ratio

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs
from ravenry.corpus.weights import script_sixths
from ravenry.corpus.written import Written
from ravenry.search.similar.code import is_code
from ravenry.search.similar.lexicon import ENGLISH, in_digits, language_of, lexicon_of
from ravenry.search.similar.segments import paragraph_bounds, segment_bounds
from ravenry.search.similar.shortlist import ACCEPTED, DOUBTFUL, REJECTED, Pair

Vectors = NDArray[np.float32]
BY_EMBEDDER = "embedder"
_UNRELATED = (
    "The committee postponed its vote until the autumn.",
    "Add the flour and stir until the sauce thickens.",
    "Glaciers carve valleys as they move downhill.",
    "She plays the violin in a small orchestra.",
    "Restart the router if the light stays red.",
    "The striker scored twice in the second half.",
)
"""Models differ in how near they put any two sentences, so similarity is counted from that of these."""
_ALIKE, _ALIKE_CODE, _UNLIKE = 0.78, 0.68, 0.7
"""A doubtful pair is accepted from the first two on. Prose that its words got accepted is doubted below the third."""
_THOUSANDS = re.compile(r"(?<=\d)[,.\s](?=\d{3}(?!\d))")
_SURE_SCORE = 0.6
"""From this score on, the words outweigh the model, which reads formulas badly."""
_TIE = 0.04
_TRANSLATED, _LEAST_TRANSLATED, _BESIDE_PASSAGE, _SAME_PASSAGE = 0.8, 0.6, 0.7, 0.75
_PER_SHARED_DIGIT, _PER_OTHER_NUMBER, _SAME_LANGUAGE, _DOUBT = 0.04, 0.08, 0.1, 0.05
_LEAST_WORDS_ALONE, _LENGTH_RATIO, _UNCHANGED = 8, 2.5, 90


class Subjects(NamedTuple):
    """The texts whose rewordings are sought."""

    written: Sequence[str]
    groups: Longs
    passages: Sequence[str]
    """What each is a question about, or an empty text."""


class Segment(NamedTuple):
    """Of the corpus. Its tokens are counted in its document."""

    text: str
    start: int
    stop: int
    is_foreign: bool


class _Traits(NamedTuple):
    words: float
    in_digits: set[str]
    """Its numbers but 0 and 1, which translation brings and takes."""
    numbers: set[str]
    """Those, and the ones that it writes as words."""


@dataclass
class Meanings:
    """It is shipped to the executors."""

    subjects: Subjects
    tokenizer: Tokenizer
    vectors: Vectors
    baseline: float
    passage_vectors: Vectors
    """Of each segment of each distinct passage."""
    passage_starts: Longs
    passage_of: Longs
    """For each text, the number of its passage, or -1."""

    @classmethod
    def of(cls, subjects: Subjects, tokenizer: Tokenizer, embed: Callable[[Sequence[str]], Vectors]) -> Meanings:
        numbers = {own: number for number, own in enumerate(dict.fromkeys(filter(None, subjects.passages)))}
        segments = [_segments(passage, tokenizer) for passage in numbers]
        vectors = embed([*_UNRELATED, *subjects.written, *(own for some in segments for own in some)])
        unrelated, texts, of_passages = np.split(vectors, np.cumsum([len(_UNRELATED), len(subjects.written)]))
        baseline = float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())
        starts = np.cumsum([0, *map(len, segments)])[:-1]
        passage_of = np.array([numbers.get(own, -1) for own in subjects.passages], np.int64)
        return cls(subjects, tokenizer, texts, baseline, of_passages, starts, passage_of)

    @cached_property
    def languages(self) -> set[str]:
        texts = Sequences.of_texts(self.subjects.written, self.tokenizer).as_tuples()
        by_group: dict[int, list[str]] = {}
        for group, tokens in zip(self.subjects.groups.tolist(), texts, strict=True):
            by_group.setdefault(group, []).extend(tokens)
        return set(filter(None, map(language_of, by_group.values()))) or {ENGLISH}

    def judged(self, pair: Pair, vector: Vectors) -> Pair:
        """For a pair that its words suggested, given the vector of its source."""
        similarities = self._similarities(vector, self.vectors)
        own, groups = float(similarities[pair.text]), self.subjects.groups
        is_nearest = own + _TIE >= similarities[groups == groups[pair.text]].max()
        is_program, decision = is_code(self.subjects.written[pair.text]), pair.decision
        if is_nearest and own >= (_ALIKE_CODE if is_program else _ALIKE):
            decision = ACCEPTED
        elif own < _UNLIKE and pair.score < _SURE_SCORE and not is_program:
            decision = DOUBTFUL if decision == ACCEPTED else REJECTED
        decided_by = pair.decided_by if decision == pair.decision else BY_EMBEDDER
        return pair._replace(decision=decision, decided_by=decided_by, similarity=round(own, 3))

    def nearest(
        self, segments: Sequence[Segment], vectors: Vectors, reach: int
    ) -> Iterator[tuple[int, int, float, str]]:
        """Of one document's segments, each that may be a copy: its number, its text, their similarity and a decision.

        A text with a passage counts only if a segment within `reach` tokens before it is near to that passage.
        """
        of_passages = np.ones((len(segments), len(self.passage_starts) + 1), np.float32)
        if len(self.passage_starts):
            of_segments = self._similarities(vectors, self.passage_vectors)
            of_passages[:, :-1] = np.maximum.reduceat(of_segments, self.passage_starts, axis=1)
        starts = np.array([own.start for own in segments])
        for number, segment in enumerate(segments):
            before = of_passages[np.searchsorted(starts, segment.start - reach) : number]
            is_possible = (before.max(axis=0, initial=0)[self.passage_of] >= _SAME_PASSAGE) | (self.passage_of < 0)
            similarities = self._similarities(vectors[number], self.vectors) * is_possible
            best = similarities.max()
            for text in np.flatnonzero(similarities >= max(best, _LEAST_TRANSLATED - _DOUBT)).tolist():
                least = self._least_similarity(text, segment)
                if best + _DOUBT >= least:
                    yield number, text, round(float(best), 3), ACCEPTED if best >= least else DOUBTFUL

    def _similarities(self, vectors: Vectors, others: Vectors) -> Vectors:
        return ((vectors @ others.T - self.baseline) / (1 - self.baseline)).round(3).astype(np.float32)

    def _least_similarity(self, text: int, segment: Segment) -> float:
        """Each number that both have lowers it, and each that only one has raises it."""
        written, has_passage = self.subjects.written[text], self.passage_of[text] >= 0
        ours, theirs = self._traits(written), self._traits(segment.text)
        if not 1 / _LENGTH_RATIO < theirs.words / max(ours.words, 1) < _LENGTH_RATIO:
            return np.inf
        if (ours.words < _LEAST_WORDS_ALONE and not has_passage) or ratio(written, segment.text) >= _UNCHANGED:
            return np.inf
        digits = sum(min(len(number), 3) for number in ours.numbers & theirs.numbers)
        least = _BESIDE_PASSAGE if has_passage else max(_TRANSLATED - _PER_SHARED_DIGIT * digits, _LEAST_TRANSLATED)
        others = len(ours.in_digits - theirs.numbers) + len(theirs.in_digits - ours.numbers)
        return (
            least + _PER_OTHER_NUMBER * others
            if segment.is_foreign
            else max(least, _ALIKE) + _SAME_LANGUAGE * (1 + others)
        )

    def _traits(self, text: str) -> _Traits:
        sequences = Sequences.of_texts([_THOUSANDS.sub("", text)], self.tokenizer)
        (tokens,) = sequences.as_tuples()
        stems = lexicon_of(language_of(tokens) or ENGLISH).stems(tokens)
        written = {(in_digits(own) or "").lstrip("0") for own in tokens if own.isdecimal()} - {"", "1"}
        numbers = {own.lstrip("0") for own in stems if own.isdecimal()} - {"", "1"}
        return _Traits(script_sixths(sequences.words)[sequences.ids].sum() / 6, written, numbers)


def _segments(text: str, tokenizer: Tokenizer) -> list[str]:
    written, sequences = Written.of_text(text, tokenizer), Sequences.of_texts([text], tokenizer)
    bounds = segment_bounds(written, script_sixths(sequences.words)[sequences.ids], paragraph_bounds(written))
    return [text[written.start_of(start) : written.start_of(stop)].strip() for start, stop in pairwise(bounds)] or [
        text
    ]
