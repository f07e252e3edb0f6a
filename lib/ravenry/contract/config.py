"""Settings that every audit can count on in a joint audit."""

from __future__ import annotations

from typing import Any

from pydantic import model_validator

from ravenry.corpus.config import ReadSettings
from ravenry.corpus.index.config import CorpusChoice, CorpusOptions
from ravenry.models.config import DecodingOptions, ModelName, ScoringModels, ScoringOptions
from ravenry.runtime.config import InputPath, InputPaths, JobConfig, Settings, option

MODELS_HELP = "hf:NAME, hf:NAME@REVISION, hf:FOLDER, a glob of checkpoint folders, or openai:NAME. May repeat."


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
        None, "A reviewer's yes or no to flags: the explorer's export, or a filled-in pairs.csv.", metavar="FILE"
    )
    max_new_tokens: int | None = option(None, "The judge's longest reply, its reasoning included.", ge=1)
    allow_failures: bool = option(False, "Succeed even if some requests to the judge failed.")

    @property
    def deciding_flags(self) -> list[str]:
        return [f"--{name}" for name in ("embedder", "judge") if getattr(self, name)]

    @model_validator(mode="after")
    def _has_rewordings_to_decide(self) -> RewordingOptions:
        if self.deciding_flags and not self.reworded:
            raise ValueError(f"{self.deciding_flags[0]} is for reworded copies. Leave it out, or else --no-reworded.")
        if self.embed_all and not self.embedder:
            raise ValueError("--embed-all needs an --embedder.")
        if self.embedder and not self.embedder.startswith("hf:"):
            raise ValueError("--embedder runs beside the corpus, on the executors, so it must be hf:NAME_OR_FOLDER.")
        return self


class ContinuationOptions(ScoringOptions, ReadSettings):
    """For a command that tests whether models continue the corpus's own text."""

    model: ScoringModels = option([], MODELS_HELP, metavar="[NAME=]MODEL")
    control: ModelName | None = option(
        None, "A model with the same tokenizer that was not trained on the corpus.", metavar="MODEL"
    )
    prefix_tokens: int = option(50, "The tokens that the model is given.", ge=1, le=1 << 20)
    chat: bool = option(True, "Put the corpus's conversations through the model's chat template. Default: yes.")
    as_of: int | None = option(None, "Use the index as it was at this version.", ge=0)

    @property
    def window(self) -> int:
        """The tokens that a model must be able to read at once."""
        return self.prefix_tokens + 1

    @property
    def window_flags(self) -> str:
        return "--prefix-tokens"

    @property
    def extra_column(self) -> str | None:
        """A column that every record must bring, which the text of an index cannot."""
        return None

    @property
    def needs_every_field(self) -> bool:
        """Whether a record's short fields are read too, which the text of an index lacks."""
        return False


class CorpusOrIndex(ContinuationOptions):
    """Where the training text is, for a command that reads it as it was written."""

    corpus: InputPaths = option([], "The training text: a file, folder, glob or table. May repeat.", metavar="PATH")
    index: InputPath | None = option(None, "An index of the training text, in place of --corpus.", metavar="DIR")

    @model_validator(mode="after")
    def _one_corpus(self) -> CorpusOrIndex:
        if bool(self.corpus) == bool(self.index):
            raise ValueError(
                "Give --corpus or --index, not both." if self.corpus else "--corpus or --index is required."
            )
        if self.as_of is not None and not self.index:
            raise ValueError("--as-of picks a version of an index, so it needs --index.")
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
