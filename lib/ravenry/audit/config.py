"""Settings of `ravenry audit`."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ravenry import registry
from ravenry.contract.config import EvidenceOptions, PlanSettings, RequiredCorpus
from ravenry.contract.step import TracedResult
from ravenry.registry import TracerSettings
from ravenry.runtime.config import JobConfig, Location, NamedInputPaths, Repeated, Settings, one_or_many, option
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
    """Empty for every model that the audit ran on."""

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
    audits: Annotated[dict[str, dict[str, Any]], BeforeValidator(_audits)] = option({}, "Each audit's settings.")
    thresholds: dict[str, Any] = option({}, "For a headline figure: its bounds, and the models that they apply to.")
    baseline: str | None = option(None, "The model to compare the others with. Default: the first.", metavar="NAME")
    history: Location | None = option(
        None, "A table to append the headline figures to: a folder, or table:NAME.", metavar="PATH"
    )
    label: _Tag | None = option(None, "What to call this run in the history, such as a training step.")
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
        return resolve_sample_paths(values)
