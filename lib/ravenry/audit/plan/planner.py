"""Turning each audit's section of the config into steps, and gathering every mistake on the way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ravenry.audit.config import AUDITS, AuditConfig
from ravenry.audit.plan.stamps import locations, stamp_of
from ravenry.audit.plan.step import Command, Step
from ravenry.corpus.index.config import CorpusChoice
from ravenry.models.config import ModelOptions
from ravenry.models.interface import Method
from ravenry.models.model import open_backend
from ravenry.runtime.config import as_list, load_settings, named_as_fields, one_or_many, unknown
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.yaml_files import Unquoted

GENERATING = ("api", "causal", "sequence-to-sequence")
_SHARED = ("format", "seed")


class Planner:
    """What the sections share. `problems` are reported together, once all have been planned."""

    def __init__(self, config: AuditConfig, session: Session, out: str) -> None:
        self.config, self.session, self.out = config, session, out
        self.steps: list[Step] = []
        self.left_out: list[str] = []
        """Which models cannot take which audits."""
        self.problems: dict[str, str] = {}
        """Each message, and where in the config it first arose."""
        self.eos = config.eos
        self.identities: dict[str, dict[str, Any]] = {}
        """Of each model that could be opened."""
        self._known: dict[Any, Any] = {}

    @contextmanager
    def checking(self, where: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            for line in str(error).splitlines():
                self.problems.setdefault(line, where)

    def scratch_run(self) -> Run:
        """For readers that want to record what they read."""
        return Run("audit", self.config)

    def corpus_settings(self) -> dict[str, Any]:
        """Defaults are spelled out, unless an index is to supply them."""
        return self.config.model_dump(include=set(CorpusChoice.model_fields), exclude_unset=bool(self.config.index))

    def open_models(self, commands: Mapping[str, Mapping[str, Command]]) -> None:
        """Learn what kind each model is. Its settings must be flags of the audits' commands that run a model."""
        flags = {audit: _model_flags(own.values()) for audit, own in commands.items()}
        for name, given in self.config.models.items():
            with self.checking(f"models.{name}"):
                settings = named_as_fields(given)
                _refuse_unknown(settings, {"model", *flags}.union(*flags.values()))
                for audit in settings.keys() & flags.keys():
                    if not isinstance(settings[audit], Mapping):
                        raise InputError(f"{audit} must hold this model's own settings for that audit.")
                    _refuse_unknown(named_as_fields(settings[audit]), flags[audit])
                options = load_settings(
                    ModelOptions, {k: v for k, v in settings.items() if k in ModelOptions.model_fields}
                )
                try:
                    identity = self.identity(settings["model"], "generate", options)
                except InputError as error:
                    try:
                        identity = self.identity(settings["model"], "score_masked", options)
                    except InputError:
                        raise error from None
                self.identities[name] = identity

    def identity(self, model: str, method: Method, options: Any) -> dict[str, Any]:
        """Check that a model is there and can do `method`."""
        key = model, method, options.model_dump_json(include=set(ModelOptions.model_fields), exclude_defaults=True)
        return self._once(key, lambda: open_backend(model, method, options).identity)

    def add(self, step: Step, values: Mapping[str, Any], where: str) -> Step:
        """Check the step's settings, and that its inputs exist."""
        self.steps.append(step)
        with self.checking(where):
            given = {key: value for key, value in values.items() if value is not None}
            config = load_settings(step.command.settings, {**given, "out": step.out})
            for location in set(locations(config)) - {other.out for other in self.steps}:
                step.stamps[location] = self._once(location, lambda at=location: stamp_of(self.session, at))
            step.config = config
        return step

    def _once(self, key: Any, compute: Callable[..., Any]) -> Any:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]


class Section:
    """One audit's settings. Each goes to every step that has such a flag, or under a step's name to that step alone."""

    def __init__(self, planner: Planner, audit: str, steps: Mapping[str, Command]) -> None:
        self.planner, self.audit, self.where, self._steps = planner, audit, f"audits.{audit}", steps
        self.values = named_as_fields(planner.config.audits[audit])
        self._flags = {"models"}

    def take(self, name: str) -> Any:
        """A setting that decides which steps there are, or None."""
        self._flags.add(name)
        return value.meaning if isinstance(value := self.values.get(name), Unquoted) else value

    def models(self, kinds: Collection[str] = GENERATING) -> list[str]:
        """The models that the section names; or else all that are of a kind that the audit can run."""
        planner, listed = self.planner, self.values.get("models", [])
        names = [str(name) for name in one_or_many(listed) if name != ""]
        able = []
        with planner.checking(self.where):
            _refuse_unknown(names, planner.config.models, "model")
            for name in filter(planner.identities.__contains__, names or planner.config.models):
                kind = planner.identities[name].get("kind", "api")
                why = f"{name} is {'behind an API' if kind == 'api' else f'a {kind} model'}"
                if kind in kinds:
                    able.append(name)
                elif names:
                    raise InputError(f"{why}, which this audit cannot run.")
                else:
                    planner.left_out.append(f"The {self.audit} audit leaves out a model: {why}.")
            if not able and len(planner.identities) == len(planner.config.models):
                raise InputError(
                    f"There is no model for this audit. Under `models`, name one that is {' or '.join(kinds)}."
                )
        return able

    def step(
        self,
        name: str,
        fixed: Mapping[str, Any] | None = None,
        *,
        model: str | None = None,
        needs: Sequence[Step] = (),
        gathers: Mapping[str, Mapping[str, Step]] | None = None,
        defaults: Mapping[str, Any] | None = None,
        runs_model: bool = True,
    ) -> Step:
        """Add a step. `fixed` are the settings that the audit decides; items that it `gathers` join the user's.

        A step that belongs to a `model` takes that model's settings, unless it runs some other model.
        """
        planner, command = self.planner, self._steps[name]
        fields = set(command.settings.model_fields) - {"out", "spark_conf", *(fixed or ())}
        own = self.values.get(name)
        own = named_as_fields(own) if isinstance(own, Mapping) else {}
        with planner.checking(f"{self.where}.{name}"):
            _refuse_unknown(own, fields)
        self._flags |= fields | ({name} if isinstance(self.values.get(name), Mapping) else set())
        flat = {
            key: value for key, value in self.values.items() if not (key in self._steps and isinstance(value, Mapping))
        }
        shared = planner.config.model_dump(include=set(_SHARED))
        of_model = named_as_fields(planner.config.models[model]) if model and runs_model else {}
        for_audit = named_as_fields(of_model.get(self.audit, {}))
        layers = shared, defaults or {}, flat, own, _without(of_model, AUDITS), for_audit
        values = {key: value for layer in layers for key, value in layer.items() if key in fields} | dict(fixed or {})
        path = f"{self.audit}/{name}" + (f"-{model}" if model else "")
        out = f"{planner.out}/steps/{path}"
        for key, items in (gathers or {}).items():  # after a mistake, a stand-in lets the other settings be checked
            values[key] = [*items, *as_list(values.get(key, []))] or [out] * bool(planner.problems)
        gathered = {key: dict(items) for key, items in (gathers or {}).items()}
        refresh_key = planner.config.refresh_key if of_model.get("model", "").startswith("openai:") else None
        step = Step(path, command, out, model, list(needs), gathered, refresh_key=refresh_key)
        return planner.add(step, values, self.where)

    @contextmanager
    def checking(self) -> Iterator[None]:
        with self.planner.checking(self.where):
            yield

    def check_model(self, step: Step, setting: str, method: Method) -> None:
        """Open the model that a setting of the step names, if it names one."""
        with self.checking():
            if step.config and (model := getattr(step.config, setting)):
                step.stamps[setting] = self.planner.identity(model, method, step.config)

    def measured(self, step: Step, measure: Callable[[Any], int]) -> int:
        """What `measure` makes of the step's settings, reading its inputs on the way; 0 if something is wrong."""
        with self.checking():
            return measure(step.config) if step.config else 0
        return 0

    def finish(self) -> None:
        """Refuse the settings that no step took. A step may be missing because of a mistake that is known already."""
        idle = {*self._steps, *(name for command in self._steps.values() for name in command.settings.model_fields)}
        unused = [name for name in self.values if name not in self._flags]
        with self.checking():
            _refuse_unknown(unused, self._flags | idle)
            if unused and not self.planner.problems:
                raise InputError(
                    f"{unused[0]!r} has no effect here: the audit sets it itself, or runs no step that takes it."
                )


def _model_flags(commands: Iterable[Command]) -> set[str]:
    fields = [command.settings.model_fields for command in commands]
    return {name for own in fields if "model" in own for name in own} - {"model", "name", "out", "spark_conf", *AUDITS}


def _without(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in names}


def _refuse_unknown(names: Collection[str], known: Collection[str], what: str = "setting") -> None:
    if problems := [unknown(name, known, what) for name in names if name not in known]:
        raise InputError("\n".join(problems))
