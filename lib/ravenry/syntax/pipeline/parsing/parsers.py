"""Parsers behind one interface, chained into the one that a table records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ravenry.runtime.errors import InputError, first_line
from ravenry.syntax.config import ParserSettings, Scheme
from ravenry.syntax.method.labels import detect_scheme, sentence_to_stanford
from ravenry.syntax.method.parses import ParsedSentence
from ravenry.syntax.pipeline.parsing.spacy_parser import SpacyModel
from ravenry.syntax.pipeline.parsing.supar_parser import SuparModel
from ravenry.syntax.reading.table import write_row

_CPU_BATCH_CHARACTERS, _GPU_BATCH_CHARACTERS = 5_000, 20_000
_UNKNOWN_LABEL_TYPES = 0.2
_TRIAL = ParsedSentence("The parser works.")


class Parser(Protocol):
    def parse(self, sentences: Sequence[ParsedSentence]) -> list[ParsedSentence]:
        """The sentences with this parser's layers filled in. It may use the layers of the parsers before it."""


@dataclass(frozen=True)
class Pipeline:
    """The chosen models, checked on the driver and not yet loaded."""

    spacy: SpacyModel
    supar: tuple[SuparModel, ...]
    scheme: Scheme

    @classmethod
    def of(cls, settings: ParserSettings) -> Pipeline:
        spacy = SpacyModel.find(settings.spacy_model, parses=settings.dependency is None)
        trees = [SuparModel.find(settings.constituency, "constituency")] if settings.constituency else []
        arcs = [SuparModel.find(settings.dependency, "dependency")] if settings.dependency else []
        labels = dict.fromkeys(arcs[0].labels if arcs else spacy.files.labels["parser"], 1)
        source = f"The parser {settings.dependency or settings.spacy_model}"
        scheme = settings.labels or detect_scheme(labels, source, _UNKNOWN_LABEL_TYPES) or "stanford"
        return cls(spacy, (*trees, *arcs), scheme)

    @property
    def name(self) -> str:
        """Parses may be compared, and reused, only under the same name."""
        models = [f"spaCy {self.spacy.files.name}", *(f"supar {model.name}" for model in self.supar)]
        return f"{' + '.join(models)} ({self.scheme} labels)"

    def load(self, device: str) -> LoadedPipeline:
        parsers: list[Parser] = [self.spacy.load(device), *(model.load(device) for model in self.supar)]
        return LoadedPipeline(parsers, self.scheme, _CPU_BATCH_CHARACTERS if device == "cpu" else _GPU_BATCH_CHARACTERS)


class LoadedPipeline:
    def __init__(self, parsers: Sequence[Parser], scheme: Scheme, batch_characters: int) -> None:
        self._parsers, self._scheme, self._batch_characters = parsers, scheme, batch_characters
        if error := self._rows([_TRIAL])[0]["error"]:
            raise InputError(f"The parser fails even on the sentence {_TRIAL.text!r}: {error}. Choose another model.")

    def rows(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        """A table row for each text, shortest first. A text that breaks a parser gets an `error` instead of a parse."""
        batches = _batches(sorted(texts, key=lambda text: (len(text), text)), self._batch_characters)
        return [row for batch in batches for row in self._rows(batch)]

    def _rows(self, sentences: list[ParsedSentence]) -> list[dict[str, Any]]:
        try:
            parsed = sentences
            for parser in self._parsers:
                parsed = parser.parse(parsed)
            return [write_row(sentence_to_stanford(sentence, self._scheme)) for sentence in parsed]
        except Exception as error:  # whatever a parser raises, halving finds the sentence at fault
            if len(sentences) == 1:
                return [{"sentence": sentences[0].text, "error": f"{type(error).__name__}: {first_line(error)[:300]}"}]
        middle = len(sentences) // 2
        return self._rows(sentences[:middle]) + self._rows(sentences[middle:])


def _batches(texts: Sequence[str], characters: int) -> Iterator[list[ParsedSentence]]:
    """Runs of texts, which come shortest first, that take about the same memory once padded."""
    batch: list[ParsedSentence] = []
    for text in texts:
        if batch and (len(batch) + 1) * len(text) > characters:
            yield batch
            batch = []
        batch.append(ParsedSentence(text))
    if batch:
        yield batch
