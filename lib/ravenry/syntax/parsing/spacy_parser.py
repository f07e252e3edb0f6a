"""spaCy: words, tags and dependency arcs."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ravenry.runtime.errors import InputError, first_line, require
from ravenry.syntax.parses import Arcs, Sentence, Tree

_UNUSED = ("ner", "entity_ruler", "lemmatizer", "attribute_ruler", "senter", "sentencizer", "textcat")
_MOST_WORDS = 200_000


@dataclass(frozen=True)
class SpacyModel:
    """An installed model or a model's folder, as the driver found it without loading it."""

    location: str
    name: str
    """It changes with the weights."""
    labels: Sequence[str]
    parses: bool

    @classmethod
    def find(cls, location: str, parses: bool) -> SpacyModel:
        require("spacy", "syntax", "Parsing")
        folder = Path(location).expanduser()
        package = importlib.util.find_spec(location) if location.isidentifier() and not folder.is_dir() else None
        try:
            meta = json.loads(((Path(package.origin or "").parent if package else folder) / "meta.json").read_bytes())
            name, labels = f"{meta['lang']}_{meta['name']} {meta['version']}", meta["labels"]
        except (OSError, ValueError, KeyError):
            raise InputError(
                f"The spaCy model {location} is not installed, and is not a model's folder. "
                f"Run: {sys.executable} -m spacy download {location}"
            ) from None
        if missing := [part for part in ("tagger", "parser")[: 1 + parses] if not labels.get(part)]:
            raise InputError(f"The spaCy model {location} has no {missing[0]}. Choose another with --spacy-model.")
        if package is None:
            location, name = os.path.abspath(folder), f"{name} {_digest(folder)}"
        return cls(location, name, labels.get("parser", ()), parses)

    def load(self, device: str) -> SpacyParser:
        return SpacyParser(self, device)


class SpacyParser:
    def __init__(self, model: SpacyModel, device: str) -> None:
        from thinc.api import NumpyOps, require_gpu, set_current_ops

        self._model = model
        if device == "cpu":
            set_current_ops(NumpyOps(use_blis=False))  # NumPy's BLAS is much the faster on batches
        else:
            try:
                require_gpu(int(device.partition(":")[2] or 0))
            except ValueError as error:
                raise InputError(
                    f"spaCy cannot use the GPU: {first_line(error)}. Install CuPy, or use --device cpu."
                ) from None
        self._load()

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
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
        import spacy

        location, unused = self._model.location, [*_UNUSED, *(() if self._model.parses else ("parser",))]
        try:
            self._nlp = spacy.load(location, exclude=unused)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot load the spaCy model {location}: {first_line(error)}. Every executor must have it."
            ) from None
        self._string = cache(self._nlp.vocab.strings.as_string)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
