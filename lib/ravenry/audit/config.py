"""Settings of `ravenry audit` and `ravenry contamination`."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from ravenry.corpus.config import TOKENIZERS
from ravenry.corpus.index.config import CorpusChoice, CorpusOptions
from ravenry.io.config import FileFormat, PassageEncoding, SplitNames
from ravenry.runtime.config import JobConfig, Location, Repeated, Settings, option
from ravenry.sample import resolved

AUDITS = ("novelty", "syntax", "books", "facts", "grammar", "bias")
_MODEL_NAME = re.compile(r"\w[\w.+-]{0,99}")
_Tag = Annotated[str, BeforeValidator(lambda value: value.isoformat() if isinstance(value, date) else value)]
"""Text, also where YAML has read it as a date."""


class TraceOptions(CorpusOptions):
    """How texts are looked up in a corpus."""

    min_span: int = option(8, "Count and place overlaps of at least this many tokens.", ge=1, le=1 << 30)
    max_sources: int = option(3, "How many places in the corpus to list for each.", ge=1, le=100_000)
    examples: int = option(10, "How many items of each kind the report shows beside their source.", ge=0, le=1000)
    seed: int = option(0, "Seeds the intervals and every sample.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)
    batch_tokens: int = option(8_000_000, "The items' tokens per pass over the corpus.", ge=1, le=400_000_000)


class _NeedsCorpus(CorpusChoice):
    @model_validator(mode="after")
    def _has_corpus(self) -> "_NeedsCorpus":
        if not self.corpus and not self.index:
            raise ValueError("--corpus or --index is required.")
        return self


class ContaminationOptions(PassageEncoding, TraceOptions):
    """How to check a benchmark. `find_contamination` takes these as keyword arguments."""

    tokenizer: str = option("bare", f"{TOKENIZERS}. An index brings its own.", metavar="NAME")
    casefold: bool = option(True, "Ignore letter case. Default: yes.")
    column: Repeated = option(
        [], "A column of the benchmark to look up. Several are joined. Default: detected.", metavar="NAME"
    )
    benchmark_format: FileFormat | None = option(None, "The format of the benchmark, if its files' names do not say.")
    benchmark_split: SplitNames = option(
        [], "The splits of a benchmark's folder to check, or all. Default: test.", metavar="NAME,..."
    )
    ngram: int = option(13, "Flag an item that shares this many tokens in a row with the corpus.", ge=1, le=1 << 30)


class ContaminationConfig(ContaminationOptions, _NeedsCorpus, JobConfig):
    """The whole `ravenry contamination` job."""

    benchmark: Repeated = option(
        ..., "An item per row: a file, folder, glob or table. May repeat.", metavar="[NAME=]PATH", min_length=1
    )


class EvidenceOptions(TraceOptions):
    """How the audits' items are traced."""

    tokenizer: str = option("word", f"{TOKENIZERS}. An index brings its own.", metavar="NAME")
    window: int = option(50, "A subject and an object occur together within this many tokens.", ge=1, le=100_000)
    grammar_ngram: int = option(2, "The size of the n-grams whose counts favour one sentence of a pair.", ge=1)


class EvidenceConfig(EvidenceOptions, _NeedsCorpus, JobConfig):
    """The last step of an audit. Each audit's setting lists the result folders that hold its items."""

    novelty: Repeated = option([], "A result of `novelty`.", metavar="DIR")
    books: Repeated = option([], "A result of `books match`.", metavar="DIR")
    facts: Repeated = option([], "A result of `facts grade`.", metavar="DIR")
    grammar: Repeated = option([], "Results of `grammar score`.", metavar="DIR")
    bias: Repeated = option([], "Results of `bias label`.", metavar="NAME=DIR")


class Threshold(Settings):
    """The range in which a headline figure must stay."""

    min: float | None = Field(default=None, allow_inf_nan=False)
    max: float | None = Field(default=None, allow_inf_nan=False)
    models: Repeated = Field(default=[])
    """Empty for every model that the audit ran on."""

    @model_validator(mode="after")
    def _bounded(self) -> "Threshold":
        if self.min is None and self.max is None:
            raise ValueError("Give min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is more than max.")
        return self


def _models(value: Any) -> dict[str, dict[str, Any]]:
    """A mapping of names to models, or a list of models that are named after their last part."""
    if isinstance(value, Mapping):
        entries = [(str(name), entry) for name, entry in value.items()]
    else:
        entries = [("", entry) for entry in (value if isinstance(value, list | tuple) else [value])]
    models: dict[str, dict[str, Any]] = {}
    for name, entry in entries:
        settings = dict(entry) if isinstance(entry, Mapping) else {"model": entry}
        if not re.fullmatch("(hf|openai):.+", str(settings.get("model"))):
            raise ValueError("each must be hf:NAME_OR_FOLDER or openai:NAME, alone or under the key `model`")
        last_part = re.sub(r"[^\w.+-]", "-", settings["model"].partition(":")[2].rstrip("/").rpartition("/")[2])
        name = str(settings.pop("name", name or last_part))
        if not _MODEL_NAME.fullmatch(name):
            raise ValueError(f"the name {name!r} must be made of letters, digits and . + - _")
        if name.casefold() in map(str.casefold, models):
            raise ValueError(f"two would be called {name!r}; write them as `NAME: MODEL`")
        models[name] = settings
    return models


def _audits(value: Any) -> dict[str, dict[str, Any]]:
    """A mapping of audits to their settings, or a list of audits that need none. `false` leaves one out."""
    if not isinstance(value, Mapping):
        value = dict.fromkeys(map(str, value if isinstance(value, list | tuple) else [value]))
    for name, settings in value.items():
        if name not in AUDITS:
            raise ValueError(f"there is no audit {name!r}; there are {', '.join(AUDITS)}")
        if not isinstance(settings, Mapping | bool | None):
            raise ValueError(f"{name} must hold `name: value` lines, named like its commands' flags")
    chosen = {name: value[name] for name in AUDITS if value.get(name, False) is not False}
    return {name: dict(settings) if isinstance(settings, Mapping) else {} for name, settings in chosen.items()}


class AuditConfig(EvidenceOptions, _NeedsCorpus, JobConfig):
    """The whole `ravenry audit` job. `models`, `audits` and `thresholds` have no flags."""

    out: Location = option("out/audit", "The folder to write. Steps that it holds are reused.", metavar="DIR")
    models: Annotated[dict[str, dict[str, Any]], BeforeValidator(_models)] = option({}, "The models, by name.")
    audits: Annotated[dict[str, dict[str, Any]], BeforeValidator(_audits)] = option({}, "Each audit's settings.")
    thresholds: dict[str, Any] = option({}, "For a headline figure: min, max, and the models that it applies to.")
    history: Location | None = option(
        None, "A table to append the headline figures to: a folder, or table:NAME.", metavar="PATH"
    )
    label: _Tag | None = option(None, "What to call this run in the history, such as a training step.")
    refresh_key: _Tag | None = option(None, "Any text, such as a date. A new one asks API models afresh.")
    dry_run: bool = option(False, "Check the config, and print the plan with its number of model calls.")

    @model_validator(mode="before")
    @classmethod
    def _with_audits(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and not values.get("audits"):
            raise ValueError(
                "Give --config FILE, in which `audits` names at least one audit. See conf/audit-demo.yaml."
            )
        return resolved(values)
