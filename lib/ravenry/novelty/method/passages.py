"""The passages under audit: each is a prompt followed by its generation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.written import Written
from ravenry.io.generations import Texts
from ravenry.io.metadata import Meta
from ravenry.runtime.spill import Spool

SOURCES = ("training", "context", "both")


class ModelPassages(NamedTuple):
    name: str
    file_name: str
    rows: slice
    """Its passages among those of all models."""
    ids: Sequence[str | None]
    """The user's own id of each of them."""
    reasoning: Sequence[str | None] = ()
    meta: Sequence[Meta] = ()

    def label(self, passage: int) -> str:
        """What to call a passage in a report."""
        return f"Passage {passage}" + (f" (id {self.ids[passage]})" if self.ids[passage] else "")


@dataclass
class Passages:
    """All models' passages laid end to end. Score arrays have one entry per token of `sequences`."""

    sequences: Sequences
    prompt_lengths: Longs
    models: list[ModelPassages]
    tokenizer: Tokenizer
    texts: Sequence[str] = ()
    """Alternating prompts and generations, as they were written. Pointwise files have only tokens."""

    @classmethod
    def tokenized(cls, inputs: Sequence[Texts], tokenizer: Tokenizer) -> Passages:
        texts = [
            text for model in inputs for pair in zip(model.prompts, model.generations, strict=True) for text in pair
        ]
        models = [(model.name, model.file_name, model.ids) for model in inputs]
        passages = cls.paired(Sequences.of_texts(texts, tokenizer), models, tokenizer)
        listed = [
            own._replace(reasoning=model.reasoning, meta=model.meta)
            for own, model in zip(passages.models, inputs, strict=True)
        ]
        return replace(passages, models=listed, texts=Spool(texts))

    @classmethod
    def paired(
        cls, halves: Sequences, models: Sequence[tuple[str, str, Sequence[str | None]]], tokenizer: Tokenizer
    ) -> Passages:
        """From alternating prompts and generations, and each model's name, file name and ids of passages."""
        stops = np.cumsum([len(ids) for _, _, ids in models]).tolist()
        listed = [
            ModelPassages(name, file, slice(stop - len(ids), stop), ids)
            for (name, file, ids), stop in zip(models, stops, strict=True)
        ]
        sequences = Sequences(halves.ids, halves.stops[1::2].copy(), halves.words)
        return cls(sequences, halves.sizes[::2].copy(), listed, tokenizer)

    @cached_property
    def generation_starts(self) -> Longs:
        return self.sequences.starts + self.prompt_lengths

    def written(self, row: int) -> Written:
        """A passage to show: its prompt and then its generation."""
        if not self.texts:
            tokens = self.sequences.tokens(self.sequences.starts[row], self.sequences.stops[row])
            return Written.of_tokens(tokens, self.tokenizer)
        prompt, generation = (Written.of_text(text, self.tokenizer) for text in self.texts[2 * row : 2 * row + 2])
        words_meet = (prompt.text[-1:].strip() and generation.text[:1].strip()) and not self.tokenizer.definition
        return Written.joined([replace(prompt, text=f"{prompt.text} ") if words_meet else prompt, generation])

    def decoded(self, row: int, start: int, stop: int) -> str | None:
        """The text of some subwords, if the passage has it just so. That is far quicker than placing all its tokens."""
        if not (self.tokenizer.definition and self.texts):
            return None
        text = self.tokenizer.shown(self.sequences.tokens(start, stop))[0].strip()
        return text if text and text in "".join(self.texts[2 * row : 2 * row + 2]) else None

    def as_texts(self) -> list[Texts]:
        """The passages as text again, with spaces between their tokens."""
        bounds = list(zip(self.sequences.starts, self.generation_starts, self.sequences.stops, strict=True))
        prompts = [self.sequences.text(start, middle) for start, middle, _ in bounds]
        generations = [self.sequences.text(middle, stop) for _, middle, stop in bounds]
        return [
            Texts(own.name, own.file_name, prompts[own.rows], generations[own.rows], list(own.ids))
            for own in self.models
        ]

    def token_range(self, model: ModelPassages) -> slice:
        return slice(int(self.sequences.starts[model.rows.start]), int(self.sequences.stops[model.rows.stop - 1]))

    def generation_sizes(self, rows: slice) -> Longs:
        return self.sequences.stops[rows] - self.generation_starts[rows]

    def generated(self, rows: slice) -> Generated:
        starts, sizes = self.generation_starts[rows], self.generation_sizes(rows)
        passages = np.repeat(np.arange(len(sizes)), sizes)
        offsets = np.arange(len(passages)) - (np.cumsum(sizes) - sizes)[passages]
        return Generated(self.sequences, starts[passages] + offsets, passages, offsets, sizes)


@dataclass
class Scored:
    """One model's passages, with the scores of all models against one source."""

    passages: Passages
    rows: slice
    scores: Ints
    _latest: tuple[slice, Generated, Longs] | None = None

    @cached_property
    def sizes(self) -> Longs:
        return self.passages.generation_sizes(self.rows)

    def pieces(self, own: slice = slice(None)) -> Iterator[tuple[Generated, Longs]]:
        """The generated tokens and their copied lengths, a few passages at a time. `own` counts within the model."""
        wanted = range(self.rows.start, self.rows.stop)[own]
        for rows, _ in self.passages.sequences.pieces(slice(wanted.start, wanted.stop)):
            if self._latest is None or self._latest[0] != rows:
                generated = self.passages.generated(rows)
                self._latest = rows, generated, generated.copied_lengths(self.scores)
            yield self._latest[1:]


class Generated(NamedTuple):
    """The generated tokens of some passages. Statistics index these, and never see the prompts."""

    sequences: Sequences
    positions: Longs
    """Where each token is in `sequences`."""
    passages: Longs
    offsets: Longs
    """Each token's position in its generation."""
    sizes: Longs

    def copied_lengths(self, scores: Ints) -> Longs:
        """Each token's score minus 1, cut so that no n-gram reaches into the prompt."""
        return np.minimum(scores[self.positions] - 1, self.offsets + 1)

    def text(self, token: int, start: int, stop: int) -> str:
        """The text from `start` to `stop` tokens after `token`, as far as its generation goes."""
        offset, position = int(self.offsets[token]), int(self.positions[token])
        size = int(self.sizes[self.passages[token]])
        return self.sequences.text(position + max(start, -offset), position + min(stop, size - offset))
