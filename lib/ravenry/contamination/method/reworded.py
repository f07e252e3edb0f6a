"""The items as the search for rewordings looks for them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ravenry.contamination.method.items import Item
from ravenry.contamination.method.questions import WeighedQuestions
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.search.similar.meanings import Subjects
from ravenry.search.similar.rewordings import Rewordings
from ravenry.search.similar.shortlist import ACCEPTED, BY_WORDS, Pair
from ravenry.search.similar.sought import Sought

_MOST_SHARERS = 8
"""A phrase that more questions have is an instruction or a template, and has no weight."""


def subjects_of(benchmarks: Sequence[Sequence[Item]]) -> Subjects:
    items = [item for own in benchmarks for item in own]
    groups = np.repeat(np.arange(len(benchmarks)), list(map(len, benchmarks)))
    return Subjects([item.question for item in items], groups, [item.passage for item in items])


def with_decisions(rewordings: Rewordings, pairs: Sequence[Pair], tokenizer: Tokenizer) -> Rewordings:
    """The search that follows what a model or a reviewer has decided."""
    decided, rejected = [pair for pair in pairs if pair.decided_by != BY_WORDS], defaultdict(set)
    accepted = [pair for pair in decided if pair.decision == ACCEPTED]
    for pair in decided:
        if pair.decision != ACCEPTED:
            rejected[pair.text].add(pair.digest)
    tokens = Sequences.of_texts([pair.source_text for pair in accepted], tokenizer).as_tuples()
    stretches = [(pair.text, pair.score, own) for pair, own in zip(accepted, tokens, strict=True)]
    return rewordings.decided(stretches, dict(rejected))


def rewordings_of(questions: WeighedQuestions, items: Sequence[Item]) -> Rewordings:
    """A benchmark's questions are one group. Its passages, its answers and their short forms are three more."""
    texts, benchmarks = questions.texts, questions.benchmarks
    companions = np.column_stack([questions.passages, questions.answers, questions.labels])
    groups = np.full(len(texts), 4 * (benchmarks[-1] + 1))
    for part, numbers in enumerate([np.arange(len(questions)), *companions.T]):
        groups[numbers] = 4 * benchmarks + part
    is_own = np.ones(len(texts.ids), np.bool_)
    is_own[: len(questions.sharers)] = questions.sharers <= _MOST_SHARERS
    for item, quoted in questions.quoted.items():
        is_own[questions.tokens_of(item)] &= ~quoted
    sought = Sought(texts, [item.question for item in items], groups, is_own, ~questions.needs_context, companions)
    return Rewordings.of(sought, first_number=2 * questions.sought)
