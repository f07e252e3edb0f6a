"""What the plans of all audits share: the models, the steps so far, and every mistake on the way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ravenry.contract.command import Audit, Command
from ravenry.contract.config import PlanSettings
from ravenry.contract.stamps import input_locations, stamp_of
from ravenry.contract.step import Provision, Step, TracedResult
from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.index.config import CorpusChoice
from ravenry.models.config import ModelOptions
from ravenry.models.interface import Method
from ravenry.models.model import open_backend
from ravenry.runtime.config import load_settings, named_as_fields, unknown_name_message
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


class Planner:
    """What the sections share. `problems` are reported together, once all have been planned."""

    def __init__(self, config: PlanSettings, audits: Mapping[str, Audit], session: Session, out: str) -> None:
        self.config, self.audits, self.session, self.out = config, audits, session, out
        self.steps: list[Step] = []
        self.traced: dict[TracedResult, Step] = {}
        self.provided: dict[str, Provision] = {}
        self.left_out: list[str] = []
        """Which models cannot take which audits."""
        self.problems: dict[str, str] = {}
        """Each message, and where in the config it first arose."""
        self.eos = config.eos
        self.corpus_has_text = True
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

    def reading_settings(self) -> dict[str, Any]:
        """Those of the corpus's settings that do not choose the tokenizer. The ones that are not given are None."""
        names = set(CorpusChoice.model_fields) - set(TokenizerSettings.model_fields)
        return dict.fromkeys(names) | self.config.model_dump(include=names, exclude_unset=True)

    def tokenizer_for_copies(self) -> dict[str, Any]:
        """The settings for a step that seeks copies. It needs the other audits' tokenizer only if there is no text."""
        names = set() if self.corpus_has_text else set(TokenizerSettings.model_fields)
        return self.config.model_dump(include=names, exclude_unset=True)

    def open_models(self) -> None:
        """Learn what kind each model is. Its settings must be flags of the audits' commands that run a model."""
        flags = {name: _model_flags(audit.steps) - set(self.audits) for name, audit in self.audits.items()}
        for name, given in self.config.models.items():
            with self.checking(f"models.{name}"):
                settings = named_as_fields(given)
                refuse_unknown(settings, {"model", *flags}.union(*flags.values()))
                for audit in settings.keys() & flags.keys():
                    if not isinstance(settings[audit], Mapping):
                        raise InputError(f"{audit} must hold this model's own settings for that audit.")
                    refuse_unknown(named_as_fields(settings[audit]), flags[audit])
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
            for location in set(input_locations(config)) - {other.out for other in self.steps}:
                step.stamps[location] = self._once(location, lambda at=location: stamp_of(self.session, at))
            step.config = config
        return step

    def _once(self, key: Any, compute: Callable[..., Any]) -> Any:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]


def _model_flags(commands: Iterable[Command]) -> set[str]:
    fields = [command.settings.model_fields for command in commands]
    return {name for own in fields if "model" in own for name in own} - {"model", "name", "out", "spark_conf"}


def refuse_unknown(names: Collection[str], known: Collection[str], what: str = "setting") -> None:
    if problems := [unknown_name_message(name, known, what) for name in names if name not in known]:
        raise InputError("\n".join(problems))
