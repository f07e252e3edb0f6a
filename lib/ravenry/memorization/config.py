"""Settings of the memorization audit."""

from __future__ import annotations

from pydantic import field_validator, model_validator

from ravenry.contract.config import IntervalOptions
from ravenry.corpus.config import ReadSettings
from ravenry.io.config import SplitNames
from ravenry.models.config import ModelName, ScoringModels, ScoringOptions
from ravenry.runtime.config import InputPath, InputPaths, JobConfig, option

_SHORTEST_SUFFIX = 5
"""Any model may guess fewer tokens than this."""


class MemorizationOptions(IntervalOptions, ScoringOptions, ReadSettings):
    """How to measure. `measure_memorization` takes these as keyword arguments."""

    model: ScoringModels = option(
        ...,
        "hf:NAME, hf:NAME@REVISION, hf:FOLDER, a glob of checkpoint folders, or openai:NAME. May repeat.",
        metavar="[NAME=]MODEL",
    )
    control: ModelName | None = option(
        None, "A model with the same tokenizer that was not trained on the corpus.", metavar="MODEL"
    )
    samples: int = option(1000, "Windows to test. Up to half are drawn by duplicate count.", ge=1, le=1_000_000)
    prefix_tokens: int = option(50, "The tokens that the model is given.", ge=1, le=1 << 20)
    suffix_tokens: int = option(50, "The tokens that it must continue with.", ge=1, le=1 << 20)
    chat: bool = option(True, "Put the corpus's conversations through the model's chat template. Default: yes.")
    by: str | None = option(None, "A column of the corpus to give totals by. Default: the file.", metavar="COLUMN")
    candidates: int = option(
        1_000_000,
        "Distinct windows to count in search of duplicated ones. A task holds about 100 bytes for each.",
        ge=1,
        le=100_000_000,
    )
    held_out_split: SplitNames = option(
        [], "The splits of the held-out text to read. Default: test.", metavar="NAME,..."
    )
    as_of: int | None = option(None, "Use the index as it was at this version.", ge=0)

    @field_validator("model")
    @classmethod
    def _has_model(cls, models: list[str]) -> list[str]:
        if not models:
            raise ValueError("must name a model")
        return models

    @property
    def window(self) -> int:
        return self.prefix_tokens + self.suffix_tokens

    @property
    def shortest_document(self) -> int:
        """The fewest tokens with which a document is tested."""
        return min(2 * _SHORTEST_SUFFIX, self.window)

    def suffix_of(self, tokens: int) -> int:
        """The length of a window's suffix. A short document is divided in the same proportion as a whole window."""
        return max(tokens * self.suffix_tokens // self.window, min(_SHORTEST_SUFFIX, self.suffix_tokens))


class MemorizationConfig(MemorizationOptions, JobConfig):
    """The whole `ravenry memorization` job."""

    corpus: InputPaths = option([], "The training text: a file, folder, glob or table. May repeat.", metavar="PATH")
    index: InputPath | None = option(None, "An index of the training text, in place of --corpus.", metavar="DIR")
    held_out: InputPaths = option(
        [], "Text like the corpus that the model never saw, to test the membership scores. May repeat.", metavar="PATH"
    )

    @model_validator(mode="after")
    def _one_corpus(self) -> MemorizationConfig:
        if bool(self.corpus) == bool(self.index):
            raise ValueError(
                "Give --corpus or --index, not both." if self.corpus else "--corpus or --index is required."
            )
        return self
