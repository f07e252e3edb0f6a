"""spaCy: words, tags and dependency arcs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ravenry.models.spacy_models import SpacyFiles
from ravenry.runtime.errors import InputError
from ravenry.syntax.method.parses import Arcs, ParsedSentence, Tree

_MOST_WORDS = 200_000


@dataclass(frozen=True)
class SpacyModel:
    files: SpacyFiles
    parses: bool

    @classmethod
    def find(cls, location: str, parses: bool) -> SpacyModel:
        files = SpacyFiles.find(location, "Parsing")
        if missing := [part for part in ("tagger", "parser")[: 1 + parses] if not files.labels.get(part)]:
            raise InputError(f"The spaCy model {location} has no {missing[0]}. Choose another with --spacy-model.")
        return cls(files, parses)

    def load(self, device: str) -> SpacyParser:
        return SpacyParser(self, device)


class SpacyParser:
    def __init__(self, model: SpacyModel, device: str) -> None:
        self._model, self._device = model, device
        self._load()

    def parse(self, sentences: Sequence[ParsedSentence]) -> list[ParsedSentence]:
        if len(self._nlp.vocab) > _MOST_WORDS:  # it keeps every word it meets, which is what makes tokenizing fast
            self._load()
        documents = [self._nlp.make_doc(sentence.text) for sentence in sentences]
        for document in documents:
            starts: Any = np.full(len(document), -1, np.int64)  # no later word starts a sentence: one parse each
            starts[0] = 1
            document.from_array(["SENT_START"], starts.view(np.uint64))
        parsed = []
        for sentence, document in zip(sentences, self._nlp.pipe(documents, batch_size=len(documents)), strict=True):
            columns: Any = document.to_array(["ORTH", "TAG", "DEP", "HEAD"]).T
            words, tags, labels = (list(map(self._string, column)) for column in columns[:3].tolist())
            heads = [at + step if step else 0 for at, step in enumerate(columns[3].astype(np.int64).tolist(), 1)]
            arcs = [Arcs(words, heads, labels)] if self._model.parses else []
            parsed.append(sentence._replace(trees=[Tree(words, tags)], arcs=arcs))
        return parsed

    def _load(self) -> None:
        self._nlp = self._model.files.load(self._device, without=() if self._model.parses else ("parser",))
        self._string = cache(self._nlp.vocab.strings.as_string)
