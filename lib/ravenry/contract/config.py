"""Settings that every audit can count on in a joint audit."""

from __future__ import annotations

from typing import Any

from pydantic import model_validator

from ravenry.corpus.index.config import CorpusChoice, CorpusOptions
from ravenry.models.config import DecodingOptions, ModelName
from ravenry.runtime.config import InputPath, JobConfig, Settings, option


class IntervalOptions(Settings):
    seed: int = option(0, "Seeds the intervals and every sample.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)


class OverlapOptions(IntervalOptions, CorpusOptions):
    """How texts are looked up in a corpus."""

    min_span: int = option(8, "Count and place overlaps of at least this many tokens.", ge=1, le=1 << 30)
    max_sources: int = option(5, "How many places in the corpus to list per item.", ge=1, le=100_000)
    examples: int = option(10, "How many items of each kind the report shows beside their source.", ge=0, le=1000)
    batch_tokens: int = option(8_000_000, "The items' tokens per pass over the corpus.", ge=1, le=400_000_000)


class RewordingOptions(DecodingOptions):
    """Whether reworded copies are sought, and who decides what the words alone cannot."""

    reworded: bool = option(True, "Also find copies in other words, by the rare words and numbers that they keep.")
    embedder: ModelName | None = option(
        None, "A sentence model, hf:NAME_OR_FOLDER, that judges rewordings and finds translations.", metavar="MODEL"
    )
    embed_all: bool = option(False, "Embed all of the corpus, and not only its text in other languages.")
    judge: ModelName | None = option(
        None, "A model that decides the doubtful pairs: hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL"
    )
    verdicts: InputPath | None = option(
        None, "A copy of an earlier result's pairs.csv, with yes or no in its column verdict.", metavar="FILE"
    )
    max_new_tokens: int | None = option(None, "The judge's longest reply, its reasoning included.", ge=1)
    allow_failures: bool = option(False, "Succeed even if some requests to the judge failed.")

    @property
    def deciding_flags(self) -> list[str]:
        return [f"--{name}" for name in ("embedder", "judge", "verdicts") if getattr(self, name)]

    @model_validator(mode="after")
    def _has_rewordings_to_decide(self) -> RewordingOptions:
        if self.deciding_flags and not self.reworded:
            raise ValueError(f"{self.deciding_flags[0]} is for reworded copies. Leave it out, or else --no-reworded.")
        if self.embed_all and not self.embedder:
            raise ValueError("--embed-all needs an --embedder.")
        if self.embedder and not self.embedder.startswith("hf:"):
            raise ValueError("--embedder runs beside the corpus, on the executors, so it must be hf:NAME_OR_FOLDER.")
        return self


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
