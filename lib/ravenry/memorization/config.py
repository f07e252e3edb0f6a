"""Settings of the memorization audit."""

from __future__ import annotations

from pydantic import field_validator

from ravenry.contract.config import MODELS_HELP, ContinuationOptions, CorpusOrIndex, IntervalOptions
from ravenry.io.config import SplitNames
from ravenry.models.config import ScoringModels
from ravenry.runtime.config import InputPaths, JobConfig, option

_SHORTEST_SUFFIX = 5
"""Any model may guess fewer tokens than this."""


class MemorizationOptions(IntervalOptions, ContinuationOptions):
    """How to measure. `measure_memorization` takes these as keyword arguments."""

    model: ScoringModels = option(..., MODELS_HELP, metavar="[NAME=]MODEL")
    samples: int = option(1000, "Windows to test. Up to half are drawn by duplicate count.", ge=1, le=1_000_000)
    suffix_tokens: int = option(50, "The tokens that it must continue with.", ge=1, le=1 << 20)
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
    def window_flags(self) -> str:
        return "--prefix-tokens or --suffix-tokens"

    @property
    def extra_column(self) -> str | None:
        return self.by

    @property
    def shortest_document(self) -> int:
        """The fewest tokens with which a document is tested."""
        return min(2 * _SHORTEST_SUFFIX, self.window)

    def suffix_of(self, tokens: int) -> int:
        """The length of a window's suffix. A short document is divided in the same proportion as a whole window."""
        return max(tokens * self.suffix_tokens // self.window, min(_SHORTEST_SUFFIX, self.suffix_tokens))


class MemorizationConfig(MemorizationOptions, CorpusOrIndex, JobConfig):
    """The whole `ravenry memorization` job."""

    held_out: InputPaths = option(
        [], "Text like the corpus that the model never saw, to test the membership scores. May repeat.", metavar="PATH"
    )
