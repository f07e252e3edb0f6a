"""The graded rule: an item's score is the largest share of its own words that one place in one document covers.

- Shared wording counts for less. If ten of the benchmark's items have the five words around a word, that word weighs a
  tenth. All of a question's shared words together weigh seven at most, so an instruction flags nothing. Other
  benchmarks in the run change no weight.
- A number, a lone letter or a Chinese or Japanese character is half a word, and a Thai character a third.
- A question with under 16 own words is scored as if it had 16, unless its passage or its choices are there too. It also
  counts if it occurs whole, with the same digits and operators.
- A question of three words or fewer, or a short one that several items ask, needs its passage or its choices.
- Nine or more own words in one place are a fragment, which makes an item `partial`.
- A short question or a fragment is `shared` if 15 documents have it with no answer, choices, passage or other item.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ravenry.contamination.method.findings import (
    PARTIAL,
    QUESTION,
    QUESTION_AND_ANSWER,
    REWORDED,
    SHARED,
    Finding,
    Grade,
    Kind,
    Ranges,
    Tally,
)
from ravenry.contamination.method.operators import has_same_operators
from ravenry.contamination.method.own_words import PHRASE_WORDS
from ravenry.contamination.method.places import Place
from ravenry.contamination.method.questions import ENOUGH_WORDS, WeighedQuestions
from ravenry.contamination.method.surroundings import Surroundings, holds
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs
from ravenry.corpus.written import Written
from ravenry.search.align.aligner import Aligner, Alignments, Several
from ravenry.search.align.exact import exact_aligner
from ravenry.search.align.monotony import LONGEST_LOOP, least_lengths, word_bits
from ravenry.search.align.seeds import Seeds
from ravenry.search.questions import NearCopyRule, Span
from ravenry.search.similar.rewordings import Rewordings

if TYPE_CHECKING:
    from ravenry.search.align.stretches import Documents

MANY_DOCUMENTS = 15
"""A short question or a fragment that this many documents have is taken for a well-known line."""
FRAGMENT_WORDS = 9
_NEAR_COPIES = NearCopyRule(seed=4, min_words=4, min_identity=0.5)
"""With no more words than a seed, the aligner drops no stock phrase, so no text depends on the other benchmarks."""
_MOST_SHARERS_OF_A_SEED = 32
"""An instruction has no seeds, or else each copy of it would be aligned with every item."""
_LEAST_ANCHOR_TOKENS, _LEAST_OWN_WORDS = 7, 5
_SENTENCE_WORDS = 8


@dataclass
class GradedRule:
    questions: WeighedQuestions
    verbatim: Several
    """Its texts are the questions, passages and answers, and then the questions again for their cores."""
    tokenizer: Tokenizer
    threshold: float
    rewordings: Rewordings | None = None
    pools_documents: ClassVar[bool] = False

    @classmethod
    def of(cls, questions: WeighedQuestions, tokenizer: Tokenizer, threshold: float) -> GradedRule:
        texts, sought, items = questions.texts, questions.sought, np.fromiter(questions.cores, np.int64)
        is_rare, seed = questions.sharers <= _MOST_SHARERS_OF_A_SEED, _NEAR_COPIES.seed
        wanted = np.any(sliding_window_view(np.append(is_rare, [False] * seed), seed)[:-1], axis=1)
        ids, text_stops = texts.ids[: len(wanted)], texts.stops[:sought]
        enough = np.maximum(texts.sizes[:sought], ENOUGH_WORDS)
        least = least_lengths(ids, text_stops, word_bits(texts.words), seed, enough, LONGEST_LOOP)
        near = Aligner(Seeds.of(ids, text_stops, seed, wanted, least=least), _NEAR_COPIES)
        starts, stops = np.array(list(questions.cores.values()), np.int64).reshape(-1, 2).T
        base = texts.starts[items]
        whole = exact_aligner(texts.ids, base + starts, base + stops, sought + items, stops - starts)
        return cls(questions, Several((near, whole)), tokenizer, threshold)

    @property
    def texts(self) -> Sequences:
        return self.rewordings.sought.sequences if self.rewordings else self.questions.texts

    @property
    def aligner(self) -> Several:
        return Several((self.verbatim, self.rewordings.aligner)) if self.rewordings else self.verbatim

    def text_of(self, alignments: Alignments) -> Longs:
        texts = alignments.text % self.questions.sought
        if self.rewordings:
            is_reworded = alignments.text >= self.rewordings.first_number
            texts[is_reworded] = self.rewordings.text_of(alignments.text[is_reworded])
        return texts

    def findings(self, documents: Documents, alignments: Alignments) -> Iterator[Finding]:
        yield from self._verbatim_findings(documents, alignments.take(alignments.text < 2 * self.questions.sought))
        for match in self.rewordings.matches(documents, alignments) if self.rewordings else ():
            kind, size = Kind.REWORDED if match.is_accepted else Kind.DOUBTFUL, int(self.texts.sizes[match.text])
            yield Finding(kind, match.score, match.text, 0, size, match.document, match.source_start, match.source_stop)

    def _verbatim_findings(self, documents: Documents, alignments: Alignments) -> Iterator[Finding]:
        base, sums = self.texts.starts[self.text_of(alignments)], self._running_weights
        own = (sums[base + alignments.stop] - sums[base + alignments.start]).round(3)
        is_anchor = (alignments.words >= _LEAST_ANCHOR_TOKENS) & (own >= _LEAST_OWN_WORDS)
        is_anchor &= self._has_weight[self.text_of(alignments)]
        for row in np.column_stack(alignments.take(is_anchor | (alignments.text >= self.questions.sought))).tolist():
            place = Place.of(documents, row)
            is_core = place.finding.text >= self.questions.sought
            if finding := self._whole(place, documents) if is_core else self._near(place):
                yield finding

    def in_document(self, best: Sequence[Finding], covered: Sequence[Ranges]) -> list[Finding]:
        """Beside another item of its benchmark, a question is no well-known line."""
        by_benchmark: dict[int, list[Finding]] = defaultdict(list)
        for finding in best:
            if finding.kind >= Kind.QUOTED:
                by_benchmark[self.questions.benchmarks[finding.text]].append(finding)
        in_company = set()
        for own in by_benchmark.values():
            first_stop, last_start = min(one.source_stop for one in own), max(one.source_start for one in own)
            if first_stop <= last_start or any(one.kind > Kind.QUOTED for one in own):
                in_company |= {one.text for one in own if one.kind == Kind.QUOTED}
        return [finding._replace(kind=Kind.ASKED) if finding.text in in_company else finding for finding in best]

    def grades(self, tally: Tally) -> list[Grade]:
        return [self._grade(item, tally) for item in range(len(self.questions))]

    def grade_of_wording(self, item: int, spans: Sequence[Span]) -> Grade:
        """For an item that has no finding, given the exact overlaps of its question."""
        tokens = self.questions.tokens_of(item)
        shared = self.questions.sixths[tokens] / 6 * (self.questions.sharers[tokens] > 1)
        sizes = [shared[span.start : span.start + span.length].sum() for span in spans]
        if max(sizes, default=0) < PHRASE_WORDS:
            return Grade()
        span, weights = spans[sizes.index(max(sizes))], self.questions.weights[tokens].astype(float)
        start, stop = span.start, span.start + span.length
        score = round(float(weights[start:stop].sum() / max(weights.sum(), ENOUGH_WORDS)), 4)
        return Grade(SHARED, score, item, "question", wording=self._wording(item, start, stop), span=span)

    @cached_property
    def _running_weights(self) -> NDArray[np.float64]:
        return np.append(0, np.cumsum(self.questions.weights, dtype=float))

    @cached_property
    def _has_weight(self) -> NDArray[np.bool_]:
        """For each text, whether a near copy could be a finding. Items of one template are spared each other's."""
        questions = self.questions
        bounds = np.append(0, self.texts.stops[: questions.sought])
        alone = np.append(0, np.cumsum(questions.sixths * (questions.sharers == 1)))
        is_heavy = np.diff(self._running_weights[bounds]) > min(FRAGMENT_WORDS, self.threshold * ENOUGH_WORDS) - 0.01
        return is_heavy | (np.diff(alone[bounds]) >= 6 * _LEAST_OWN_WORDS)

    def _near(self, place: Place) -> Finding | None:
        finding, questions = place.finding, self.questions
        tokens = questions.tokens_of(finding.text)
        weights, sixths = questions.weights[tokens].astype(float), questions.sixths[tokens]
        covered, after = place.covered(questions.words_of(finding.text), sixths)
        own, whole = float(weights[covered].sum()), float(weights.sum())
        score = round(own / max(whole, ENOUGH_WORDS), 4)
        if finding.text >= len(questions):
            return finding._replace(score=score) if score >= self.threshold else None
        if own < FRAGMENT_WORDS and own < self.threshold * whole:
            return None
        parts = questions.parts_of(finding.text)
        if not covered.all() and (holds(parts.passage, place.source) or holds(parts.answer, place.source)):
            return None  # the question only repeats those
        place = place._replace(after=after)
        has_enough_alone = sixths[covered & (questions.sharers[tokens] == 1)].sum() >= 6 * _LEAST_OWN_WORDS
        if whole < ENOUGH_WORDS and has_enough_alone and self._around(place).has_telling_context(parts):
            score = round(own / whole, 4)
        if (quoted := questions.quoted.get(finding.text)) is not None:
            score = min(score, round(float(sixths[covered & ~quoted].sum() / sixths[~quoted].sum()), 4))
        if score < self.threshold:
            return finding._replace(score=score) if own >= FRAGMENT_WORDS else None
        is_one_run = covered.sum() == finding.stop - finding.start == len(place.source)
        return self._leak(place, finding._replace(score=score), is_one_run and sixths[~covered].sum() > 6)

    def _whole(self, place: Place, documents: Documents) -> Finding | None:
        item = place.finding.text - self.questions.sought
        start, stop = self.questions.cores[item]
        finding = place.finding._replace(text=item, start=start, stop=stop, score=1.0)
        words = self.questions.sixths[self.questions.tokens_of(item)][start:stop].sum() / 6
        if (finding := self._leak(place, finding, may_be_quoted=words < ENOUGH_WORDS)).kind == Kind.TEMPLATE:
            return finding
        source = documents.quote(finding.document, finding.source_start, finding.source_stop, 2).excerpt
        written = Written.of_text(self.questions.as_written[item], self.tokenizer)
        has_only_tokens = source.written.character is None  # as an index has
        if not has_same_operators(written, start, stop, source.written, source.start):
            return finding._replace(kind=Kind.FRAGMENT, score=0.0) if has_only_tokens else None
        if has_only_tokens:
            return finding
        rest = source.written.text[source.written.end_of(source.stop) :]
        if words < _SENTENCE_WORDS and written.text.rstrip().endswith("?") and rest[:1] == " " and rest[1:2].islower():
            return None  # these words are only part of a sentence
        return finding

    def _leak(self, place: Place, finding: Finding, may_be_quoted: bool) -> Finding:
        """The kind of a place that holds a question."""
        parts, around = self.questions.parts_of(finding.text), self._around(place)
        has_context = around.has_context(parts)
        if self.questions.needs_context[finding.text] and not has_context:
            return finding._replace(kind=Kind.TEMPLATE, score=0.0)
        if around.has_answer(parts):
            return finding._replace(kind=Kind.ANSWERED)
        return finding._replace(kind=Kind.QUOTED if may_be_quoted and not has_context else Kind.ASKED)

    def _around(self, place: Place) -> Surroundings:
        return Surroundings(place.before, place.after, *self.questions.answer_words)

    def _grade(self, item: int, tally: Tally) -> Grade:
        best, documents = tally.best.get(item), tally.documents[item].tolist()
        score = tally.scores.get(item, 0.0)
        if best and best.kind == Kind.REWORDED:
            return Grade(REWORDED, best.score, item, "question", documents=documents[Kind.REWORDED])
        if best and best.kind > Kind.TEMPLATE:
            least = Kind.ASKED if documents[Kind.QUOTED] >= MANY_DOCUMENTS else Kind.QUOTED
            if best.kind >= least:
                verdict = QUESTION_AND_ANSWER if best.kind == Kind.ANSWERED else QUESTION
                return Grade(verdict, score, item, "question", least, sum(documents[least:]) + documents[Kind.REWORDED])
            if documents[best.kind] < MANY_DOCUMENTS:
                return Grade(PARTIAL, score, item, "question", documents=documents[best.kind])
        for part, texts in (("passage", self.questions.passages), ("answer", self.questions.answers)):
            if (text := int(texts[item])) in tally.best:
                count = int(tally.documents[text].sum())
                return Grade(PARTIAL if count < MANY_DOCUMENTS else SHARED, score, text, part, documents=count)
        if best is None:
            return Grade()
        wording = self._wording(item, best.start, best.stop)
        return Grade(SHARED, score, item, "question", documents=documents[best.kind], wording=wording)

    def _wording(self, item: int, start: int, stop: int) -> str:
        base = int(self.texts.starts[item])
        first = base + start + int(self.questions.sharers[base + start : base + stop].argmax())
        return self.texts.text(first, min(first + PHRASE_WORDS, base + stop))
