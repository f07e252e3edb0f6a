"""Tagging a corpus on executors, and counting the wanted words by tag."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ravenry.corpus.tokens import Read, texts_in
from ravenry.grammar.reading.vocabulary import TAGS
from ravenry.models.spacy_models import SpacyFiles
from ravenry.runtime.errors import InputError
from ravenry.runtime.shipping import Shipped

_STRETCH = re.compile(r"\S(?:[^\r\n]{0,2000}(?![^\r\n])|[^\r\n]{500,2000}[.!?](?= )|[^\r\n]{0,2000}(?=\s)|\S{0,2000})")
"""A line; or of a long one, a part that ends with a sentence, or at least with a word."""
_BATCH = 64
_MOST_STRINGS = 500_000


@dataclass
class Counts:
    words: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By word and tag."""
    tokens: int = 0
    """All words, wanted or not."""


def find_tagger(location: str) -> SpacyFiles:
    tagger = SpacyFiles.find(location, "Tagging")
    if not set(TAGS) <= set(tagger.labels.get("tagger", ())):
        raise InputError(f"The spaCy model {location} does not give Penn tags. Choose another with --spacy-model.")
    return tagger


def count_words(tagger: SpacyFiles, wanted: Shipped[frozenset[str]], lower_case: bool, reads: Iterator[Read]) -> Counts:
    """A task's work. Each line is tagged by itself, so the counts do not depend on how the corpus was split."""
    counts = Counts()
    for _, block in reads:
        texts = texts_in(block)
        lines = Counter(" ".join(line.split()) for text in texts for line in _STRETCH.findall(text))
        nlp, words = _load(tagger), wanted.get()
        tagged: Counter[tuple[int, int]] = Counter()
        for document, times in zip(nlp.pipe(lines, batch_size=_BATCH), lines.values(), strict=True):
            for text, tag in document.to_array(["LOWER" if lower_case else "ORTH", "TAG"]).tolist():
                tagged[text, tag] += times
        counts.tokens += tagged.total()
        for (text, tag), times in tagged.items():
            if (word := nlp.vocab.strings[text]) in words:
                counts.words[word, nlp.vocab.strings[tag]] += times
        if len(nlp.vocab.strings) > _MOST_STRINGS:  # spaCy keeps every word that it meets
            _load.cache_clear()
    return counts


def merge_counts(parts: list[Counts]) -> Counts:
    return Counts(sum((part.words for part in parts), Counter()), sum(part.tokens for part in parts))


@cache
def _load(tagger: SpacyFiles) -> Any:
    return tagger.load(without=["parser"])
