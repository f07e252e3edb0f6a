"""Settings of the novelty audit."""

from typing import Literal

from pydantic import model_validator

from ravenry.corpus.index.config import CorpusChoice, CorpusOptions
from ravenry.io.config import GenerationSettings
from ravenry.models.config import ModelName
from ravenry.runtime.config import JobConfig, Location, NamedInputPaths, option

Context = Literal["context", "prompt", "previous_generation"]


class NoveltyOptions(GenerationSettings, CorpusOptions):
    """How to score. `audit_novelty` takes these as keyword arguments."""

    max_n: int | None = option(
        None,
        "Look at n-grams of up to N tokens only. It caps scores at N + 1. Default: no cap.",
        also=("max_ngram",),
        ge=1,
    )
    context: Context = option(
        "context", "What a text may repeat: all its earlier text, or one part of it.", also=("to_score",)
    )
    method: Literal["auto", "scan", "join"] = option(
        "auto", "With --index: auto is the quicker of a lookup and a scan. A join caps n and finds no spans."
    )
    min_span: int = option(8, "List copied spans of at least this many tokens.", ge=1, le=1 << 30)
    max_sources: int = option(5, "How many places in the corpus to list per span.", ge=1, le=100_000)
    random_counts: bool = option(
        False, "Also count 1,000 random 100-grams of the corpus, which reads it again.", also=("random_counts",)
    )
    perplexity: ModelName | None = option(
        None,
        "Also measure perplexity under this model: hf:NAME_OR_FOLDER.",
        also=("perplexity_model",),
        metavar="MODEL",
    )
    seed: int = option(0, "Seeds the intervals and every sample.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)
    batch_tokens: int = option(
        8_000_000, "The texts' tokens per pass over the corpus. Each takes about 150 bytes.", ge=1, le=400_000_000
    )


class NoveltyConfig(NoveltyOptions, CorpusChoice, JobConfig):
    """The whole `ravenry novelty` job."""

    generations: NamedInputPaths = option(
        [],
        "A text per row, or a result of `ravenry generate` or `prompts`. May repeat.",
        also=("generation_file",),
        metavar="[NAME=]FILE",
    )
    prompts: NamedInputPaths = option(
        [], "The prompt of each row, for all models or for one.", also=("prompt_file",), metavar="[NAME=]FILE"
    )
    pointwise: NamedInputPaths = option(
        [],
        "Report on scores in RAVEN's pointwise files instead of computing them. May repeat.",
        also=("pointwise_file", "training_pointwise", "context_pointwise"),
        metavar="[NAME=]FILE",
    )
    raven_files: bool = option(False, "Also write RAVEN's pointwise and report files.")
    first_pass_only: bool = option(
        False, "RAVEN's way to set --max-n, to the next flag's value.", also=("first_pass_only",), original_only=True
    )
    max_ngram_first_pass: int = option(
        10, "Has no effect without --first-pass-only.", also=("max_ngram_first_pass",), original_only=True, ge=1
    )

    @model_validator(mode="after")
    def _consistent(self) -> "NoveltyConfig":
        if self.pointwise and self.prompts:
            raise ValueError("Pointwise files hold their own prompts. Leave out --prompts.")
        if self.pointwise and self.generations:
            raise ValueError("Pointwise files hold their own generations. Leave out --generations.")
        problems = []
        if not self.pointwise and not self.generations:
            problems.append("--generations is required.")
        if not self.corpus and not self.index and (self.random_counts or not self.pointwise):
            problems.append("--corpus or --index is required.")
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def options(self) -> NoveltyOptions:
        """These settings, with RAVEN's way to set `max_n` resolved."""
        if self.first_pass_only and self.max_n is None:
            return self.model_copy(update={"max_n": self.max_ngram_first_pass})
        return self


class DemoConfig(JobConfig):
    """`ravenry demo`."""

    out: Location = option("out/demo", "The folder to write.", metavar="DIR")
