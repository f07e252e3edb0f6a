"""Settings that every audit can count on in a joint audit."""

from __future__ import annotations

from typing import Any

from pydantic import model_validator

from ravenry.corpus.index.config import CorpusChoice, CorpusOptions
from ravenry.runtime.config import JobConfig, Settings, option


class IntervalOptions(Settings):
    seed: int = option(0, "Seeds the intervals and every sample.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)


class OverlapOptions(IntervalOptions, CorpusOptions):
    """How texts are looked up in a corpus."""

    min_span: int = option(8, "Count and place overlaps of at least this many tokens.", ge=1, le=1 << 30)
    max_sources: int = option(3, "How many places in the corpus to list for each.", ge=1, le=100_000)
    examples: int = option(10, "How many items of each kind the report shows beside their source.", ge=0, le=1000)
    batch_tokens: int = option(8_000_000, "The items' tokens per pass over the corpus.", ge=1, le=400_000_000)


class RequiredCorpus(CorpusChoice):
    @model_validator(mode="after")
    def _has_corpus(self) -> RequiredCorpus:
        if not self.corpus and not self.index:
            raise ValueError("--corpus or --index is required.")
        return self


class EvidenceOptions(OverlapOptions):
    """How the audits' items are traced."""

    window: int = option(50, "A subject and an object occur together within this many tokens.", ge=1, le=100_000)
    near_copy_words: int = option(
        20, "Also find near copies with this many words in common, in a second pass. 0 for none.", ge=0, le=1 << 30
    )


class PlanSettings(EvidenceOptions, RequiredCorpus, JobConfig):
    """What planning needs of a joint audit's config."""

    models: dict[str, dict[str, Any]] = option({}, "The models, by name.")
    audits: dict[str, dict[str, Any]] = option({}, "Each audit's settings.")
    refresh_key: str | None = None
    reuse_answers: bool = False
