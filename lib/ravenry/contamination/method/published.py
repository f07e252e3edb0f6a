"""The rules of GPT-3, PaLM, Tülu 3 and Llama 2. Each reads the runs of tokens that an item shares with a document.

They look up an item's `text`, which is its question with its passage. Their tokenizer is `bare`, so Chinese, Japanese
and Thai need `--tokenizer standard`. A flagged item's verdict is `question`. An item is `partial` with a score of 0.2
or more, or under `gpt3` with 8 tokens in a row.

A match of `llama2` may not differ in its first 10 tokens or at its end. That rule and `palm` pool all documents, so
every document with one match counts as holding the item.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ravenry.contamination.method.findings import (
    CLEAN,
    PARTIAL,
    QUESTION,
    Finding,
    Grade,
    Kind,
    Ranges,
    Tally,
    count_covered,
)
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Longs
from ravenry.search.align.aligner import Alignments, Several
from ravenry.search.align.exact import exact_aligner

if TYPE_CHECKING:
    from ravenry.search.align.stretches import Documents

_NGRAM = 8
_LEAST_PARTIAL = 0.2


@dataclass
class PublishedRule:
    texts: Sequences
    aligner: Several
    least: int
    """An item needs this many tokens to be flagged."""
    pools_documents: ClassVar[bool] = False

    def text_of(self, alignments: Alignments) -> Longs:
        return alignments.text

    def findings(self, documents: Documents, alignments: Alignments) -> Iterator[Finding]:
        for text, document, start, stop, *source in zip(*(own.tolist() for own in alignments[:6]), strict=True):
            yield Finding(Kind.ASKED, 0.0, text, start, stop, document, *source)

    def in_document(self, best: Sequence[Finding], covered: Sequence[Ranges]) -> list[Finding]:
        return list(map(self._scored, best, covered))

    def _scored(self, best: Finding, covered: Ranges) -> Finding:
        score = self._score(best.text, covered)
        kind = Kind.ASKED if self.pools_documents or self._flags(score) else Kind.FRAGMENT
        return best._replace(kind=kind, score=score)

    def grades(self, tally: Tally) -> list[Grade]:
        grades = [Grade()] * len(self.texts)
        for text, best in tally.best.items():
            score = self._score(text, tally.covered[text]) if self.pools_documents else best.score
            verdict = QUESTION if self._flags(score) else PARTIAL if self._is_partial(score) else CLEAN
            grades[text] = Grade(verdict, score, text, "text", Kind.ASKED, int(tally.documents[text, best.kind]))
        return grades

    def _score(self, text: int, covered: Ranges) -> float:
        return count_covered(covered) / int(self.texts.sizes[text])

    def _flags(self, score: float) -> bool:
        raise NotImplementedError

    def _is_partial(self, score: float) -> bool:
        return score >= _LEAST_PARTIAL


class Gpt3(PublishedRule):
    """Brown et al. (2020). The score is the longest run, as a share of the length that flags."""

    def _score(self, text: int, covered: Ranges) -> float:
        longest = max(stop - start for start, stop in covered)
        return min(1.0, longest / min(self.least, int(self.texts.sizes[text])))

    def _flags(self, score: float) -> bool:
        return score == 1

    def _is_partial(self, score: float) -> bool:
        return True


class Palm(PublishedRule):
    """Chowdhery et al. (2022). The score is the share of the item's 8-grams that occur anywhere."""

    pools_documents = True

    def _score(self, text: int, covered: Ranges) -> float:
        starts = [(start, stop - _NGRAM + 1) for start, stop in covered]
        return count_covered(starts) / (int(self.texts.sizes[text]) - _NGRAM + 1)

    def _flags(self, score: float) -> bool:
        return score >= 0.7


class Tulu3(PublishedRule):
    """Lambert et al. (2024). The score is the share of the item's tokens that the 8-grams of one document cover."""

    def _flags(self, score: float) -> bool:
        return score > 0.5


class Llama2(PublishedRule):
    """Touvron et al. (2023). The score is the share of the item's tokens that lie in a match anywhere."""

    pools_documents = True
    EXACT_START, MISMATCHES = 10, 4

    def findings(self, documents: Documents, alignments: Alignments) -> Iterator[Finding]:
        return super().findings(documents, alignments.take(alignments.stop - alignments.start >= self.least))

    def _flags(self, score: float) -> bool:
        return score >= 0.8


def published_rule(name: str, texts: Sequences, longest: Longs, ngram: int) -> PublishedRule:
    """`longest` has each text's longest run in the corpus. Those with none to speak of are not looked for again."""

    def runs(least: Longs | int, mismatches: int = 0) -> Several:
        sought = np.flatnonzero((longest >= least) & (longest > 0))
        lengths = np.broadcast_to(least, len(texts))[sought]
        return exact_aligner(texts.ids, texts.starts[sought], texts.stops[sought], sought, lengths, mismatches)

    if name == "gpt3":
        return Gpt3(texts, runs(np.minimum(texts.sizes, min(ngram, _NGRAM))), ngram)
    if name == "llama2":
        return Llama2(texts, runs(Llama2.EXACT_START, Llama2.MISMATCHES), Llama2.EXACT_START + 1)
    return {"palm": Palm, "tulu3": Tulu3}[name](texts, runs(_NGRAM), _NGRAM)
