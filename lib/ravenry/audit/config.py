"""Settings of `ravenry audit`.

Paths are relative to the working folder. `format` and `seed` go to every step. `corpus_encoding` at the top level is
for the training corpus alone, so a graph's encoding goes under its audit, as does the `passage_encoding` of `facts` and
`grammar`. A judge and a paraphraser take decoding flags only from under their steps, `grade` and `prompts`.

`trace` and `contamination` keep their own `tokenizer`, unless the corpus holds only tokens, and `memorization` reads
the corpus with each model's own.
"""

import os
import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ravenry import registry
from ravenry.contract.config import EvidenceOptions, PlanSettings, RequiredCorpus
from ravenry.contract.step import TracedResult
from ravenry.models.config import MODEL
from ravenry.registry import TracerSettings
from ravenry.runtime.config import (
    JobConfig,
    Location,
    NamedInputPaths,
    Repeated,
    Settings,
    as_list,
    one_or_many,
    option,
)
from ravenry.sample import resolve_sample_paths

_MODEL_NAME = re.compile(r"\w[\w.+-]{0,99}")
_Tag = Annotated[str, BeforeValidator(lambda value: value.isoformat() if isinstance(value, date) else value)]
"""Text, also where YAML has read it as a date."""


class EvidenceConfig(TracerSettings, EvidenceOptions, RequiredCorpus, JobConfig):
    """The last step of an audit."""

    results: list[TracedResult] = option([], "The result folders that hold the items.")


class Threshold(Settings):
    """The range in which a headline figure must stay."""

    min: float | None = Field(default=None, allow_inf_nan=False)
    max: float | None = Field(default=None, allow_inf_nan=False)
    min_difference: float | None = Field(default=None, allow_inf_nan=False)
    max_difference: float | None = Field(default=None, allow_inf_nan=False)
    """These two bound a model's figure minus the baseline's, on the items that both have."""
    models: Repeated = Field(default=[])
    """Empty for every model that the audit ran on, except the baseline."""

    @model_validator(mode="after")
    def _bounded(self) -> "Threshold":
        if not (self.bounds_value or self.bounds_difference):
            raise ValueError("Give min, max or both; or min_difference or max_difference.")
        for low, high in (("min", "max"), ("min_difference", "max_difference")):
            if None not in (getattr(self, low), getattr(self, high)) and getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} is more than {high}.")
        return self

    @property
    def bounds_value(self) -> bool:
        return (self.min, self.max) != (None, None)

    @property
    def bounds_difference(self) -> bool:
        return (self.min_difference, self.max_difference) != (None, None)


class CompareConfig(JobConfig):
    """The whole `ravenry compare` job."""

    results: NamedInputPaths = option([], "The result folders, of one audit or of joint ones.", metavar="[NAME=]DIR")
    baseline: str | None = option(None, "The model to compare the others with. Default: the first.", metavar="NAME")

    @field_validator("results", mode="before")
    @classmethod
    def _folders_of_results(cls, given: Any) -> Any:
        """In Python a result stands for its folder."""
        if isinstance(given, Mapping):
            return {name: _folder_of(result) for name, result in given.items()}
        return [_folder_of(result) for result in one_or_many(given)]

    @model_validator(mode="after")
    def _has_results(self) -> "CompareConfig":
        if not self.results:
            raise ValueError(
                "Give the result folders to compare, as in: ravenry compare out/before out/after --out DIR"
            )
        return self


def _folder_of(result: Any) -> Any:
    if not hasattr(result, "table_names"):
        return result
    folder = getattr(result, "folder", None) or result.record["settings"].get("out")
    if folder is None:
        raise ValueError("must be results that a run_* function or open_result gave, or their folders")
    return folder


def _entries(value: Any) -> list[tuple[str, dict[str, Any]]]:
    """The name and settings of each model in a mapping, or in a list whose models are named after their last part."""
    pairs = value.items() if isinstance(value, Mapping) else [("", entry) for entry in one_or_many(value)]
    entries = []
    for name, entry in pairs:
        settings = dict(entry) if isinstance(entry, Mapping) else {"model": entry}
        source = str(settings.get("model")).partition(":")[2]
        last_part = re.sub(r"[^\w.+-]", "-", source.rstrip("/").rpartition("/")[2])
        entries.append((str(settings.pop("name", name or last_part)), settings))
    return entries


def _given_models(items: Any) -> dict[str, dict[str, Any]]:
    """The items of `--model`, by name. One without a name is named after its last part."""
    given: dict[str, dict[str, Any]] = {}
    for item in map(str, as_list(items)):
        parts = MODEL.fullmatch(item)
        if not parts:
            raise ValueError(f"--model must be NAME=hf:NAME_OR_FOLDER or NAME=openai:NAME (got {item!r}).")
        source, revision = parts["source"], ""
        if parts["back_end"] == "hf" and not os.path.isdir(os.path.expanduser(source)):
            source, _, revision = source.partition("@")
        ((last_part, settings),) = _entries(f"{parts['back_end']}:{source}")
        name = parts["name"] or last_part
        if name in given:
            raise ValueError(f"--model is given twice for {name!r}.")
        given[name] = settings | {"revision": revision or None}
    return given


def _with_given_models(models: Any, items: Any) -> list[dict[str, Any]]:
    """A given model takes the place of the config's model of that name, and keeps all its settings but `revision`."""
    given = _given_models(items)
    entries = [settings | given.pop(name, {}) | {"name": name} for name, settings in _entries(models)]
    return entries + [settings | {"name": name} for name, settings in given.items()]


def _models(value: Any) -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {}
    for name, settings in _entries(value):
        if name and settings.get("model") is None:
            raise ValueError(f"{name} has no model; give it with --model {name}=MODEL, or under the key `model`")
        if not re.fullmatch("(hf|openai):.+", str(settings.get("model"))):
            raise ValueError(
                "each must be hf:NAME_OR_FOLDER or openai:NAME, alone or under the key `model` "
                f"(got {settings.get('model')!r})"
            )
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
    known = registry.audits()
    for name, settings in value.items():
        if name not in known:
            raise ValueError(f"there is no audit {name!r}; there are {', '.join(known)}")
        if not isinstance(settings, Mapping | bool | None):
            raise ValueError(f"{name} must hold `name: value` lines, named like its commands' flags")
    chosen = {name: value[name] for name in known if value.get(name, False) is not False}
    return {name: dict(settings) if isinstance(settings, Mapping) else {} for name, settings in chosen.items()}


class AuditConfig(TracerSettings, PlanSettings):
    """The whole `ravenry audit` job. `models`, `audits` and `thresholds` have no flags."""

    out: Location = option("out/audit", "The folder to write. Steps that it holds are reused.", metavar="DIR")
    models: Annotated[dict[str, dict[str, Any]], BeforeValidator(_models)] = option({}, "The models, by name.")
    model: Annotated[list[str], BeforeValidator(as_list)] = option(
        [],
        "Tonight's checkpoint. It replaces the config's model of that name, or is added. May repeat.",
        metavar="NAME=MODEL",
    )
    audits: Annotated[dict[str, dict[str, Any]], BeforeValidator(_audits)] = option({}, "Each audit's settings.")
    thresholds: dict[str, Any] = option({}, "For a headline figure: its bounds, and the models that they apply to.")
    baseline: str | None = option(
        None, "The model or texts to compare the others with, such as human. Thresholds spare it.", metavar="NAME"
    )
    history: Location | None = option(
        None, "A table to append the headline figures to: a folder, or table:NAME.", metavar="PATH"
    )
    label: _Tag | None = option(None, "What to call this run, such as a date or a step. Its report is kept.")
    mlflow: str | None = option(
        None, "An MLflow experiment to log the figures, settings and report to.", metavar="EXPERIMENT", min_length=1
    )
    refresh_key: _Tag | None = option(None, "Any text, such as a date. API models are asked once for each.")
    reuse_answers: bool = option(False, "Reuse what API models answered in the last audit, instead of asking afresh.")
    dry_run: bool = option(False, "Check the config, and print the plan with its number of model calls.")

    @model_validator(mode="before")
    @classmethod
    def _with_audits(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and not values.get("audits"):
            raise ValueError(
                "Give --config FILE, in which `audits` names at least one audit. See conf/audit-demo.yaml."
            )
        if isinstance(values, Mapping) and values.get("model"):
            values = {**values, "models": _with_given_models(values.get("models") or {}, values["model"])}
        return resolve_sample_paths(values)

    @property
    def given_models(self) -> list[str]:
        """The names of the models that `--model` gave."""
        return list(_given_models(self.model))
