"""One audit's part of a joint audit: what its plan function works with."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ravenry.contract.command import Audit
from ravenry.contract.planner import Planner, refuse_unknown
from ravenry.contract.step import Provision, Step, TracedResult
from ravenry.models.interface import Method
from ravenry.runtime.config import as_list, named_as_fields, one_or_many
from ravenry.runtime.errors import InputError
from ravenry.runtime.yaml_files import Unquoted

GENERATING = ("api", "causal", "sequence-to-sequence")
_SHARED = ("format", "seed")
_DECODING = ("max_new_tokens", "temperature", "top_k", "top_p", "thinking", "request_field")


class Section:
    """One audit's settings. Each goes to every step that has such a flag, or under a step's name to that step alone."""

    def __init__(self, planner: Planner, audit: Audit) -> None:
        self.planner, self.session, self.audit, self.where = planner, planner.session, audit, f"audits.{audit.name}"
        self.values = named_as_fields(planner.config.audits[audit.name])
        self._steps = {command.name.split()[-1]: command for command in audit.steps}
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
            refuse_unknown(names, planner.config.models, "model")
            for name in filter(planner.identities.__contains__, names or planner.config.models):
                kind = planner.identities[name].get("kind", "api")
                why = f"{name} is {'behind an API' if kind == 'api' else f'a {kind} model'}"
                if kind in kinds:
                    able.append(name)
                elif names:
                    raise InputError(f"{why}, which this audit cannot run.")
                else:
                    planner.left_out.append(f"The {self.audit.name} audit leaves out a model: {why}.")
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
        helps: bool = False,
    ) -> Step:
        """Add a step. `fixed` are the settings that the audit decides; items that it `gathers` join the user's.

        A step that belongs to a `model` takes that model's settings, unless it runs some other model. One whose model
        only `helps`, as a judge does, takes its decoding only from under its own name.
        """
        planner, command = self.planner, self._steps[name]
        fields = set(command.settings.model_fields) - {"out", "spark_conf", *(fixed or ())}
        of_model = named_as_fields(planner.config.models[model]) if model and runs_model else {}
        given = {**planner.config.model_dump(include=set(_SHARED)), **(defaults or {})}
        given |= self._settings_for(name, fields, _DECODING if helps else ())
        given = _overridden(given, {key: value for key, value in of_model.items() if key not in planner.audits})
        given = _overridden(given, named_as_fields(of_model.get(self.audit.name, {})))
        values = {key: value for key, value in given.items() if key in fields} | dict(fixed or {})
        path = f"{self.audit.name}/{name}" + (f"-{model}" if model else "")
        out = f"{planner.out}/steps/{path}"
        gathered = {key: dict(items) for key, items in (gathers or {}).items()}
        for key, items in gathered.items():
            values[key] = [*items, *as_list(values.get(key, []))]
            if not values[key] and planner.problems:  # after a mistake, a stand-in lets the other settings be checked
                values[key] = [out]
        asks_api = of_model.get("model", "").startswith("openai:")
        refresh_key = planner.config.refresh_key if asks_api else None
        if refresh_key or (asks_api and planner.config.reuse_answers):
            values["reuse_answers"] = True
        step = Step(path, command, out, model, list(needs), gathered, refresh_key=refresh_key, asks_api=asks_api)
        return planner.add(step, values, self.where)

    def report_from(self, *steps: Step) -> None:
        """Read the audit's headline figures from the summaries of these steps."""
        for step in steps:
            step.has_figures = True

    def trace(self, *steps: Step) -> None:
        """Have the audit's tracer read the results of these steps."""
        self.planner.traced |= {TracedResult(self.audit.name, step.out, step.model): step for step in steps}

    def provide(self, kind: str, provision: Provision) -> None:
        assert kind in self.audit.provides, f"The audit {self.audit.name} does not declare that it provides {kind}"
        self.planner.provided[kind] = provision

    def use(self, kind: str) -> Provision | None:
        """None if no audit of the config provides it."""
        assert kind in self.audit.uses, f"The audit {self.audit.name} does not declare that it uses {kind}"
        return self.planner.provided.get(kind)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """An `InputError` in the block is noted, and planning goes on."""
        with self.planner.checking(self.where):
            yield

    def check_model(self, step: Step, setting: str, method: Method) -> None:
        """Open the model that a setting of the step names, if it names one."""
        with self.checking():
            if step.config and (model := getattr(step.config, setting)):
                step.stamps[setting] = self.planner.identity(model, method, step.config)

    def measure(self, step: Step, count: Callable[[Any], int]) -> int:
        """What `count` makes of the step's settings, reading its inputs on the way; 0 if something is wrong."""
        with self.checking():
            return count(step.config) if step.config else 0
        return 0

    def finish(self) -> None:
        """Refuse the settings that no step took. A step may be missing because of a mistake that is known already."""
        idle = {*self._steps, *(name for command in self._steps.values() for name in command.settings.model_fields)}
        unused = [name for name in self.values if name not in self._flags]
        with self.checking():
            refuse_unknown(unused, self._flags | idle)
            if unused and not self.planner.problems:
                raise InputError(
                    f"{unused[0]!r} has no effect here: the audit sets it itself, or runs no step that takes it."
                )

    def _settings_for(self, step: str, fields: set[str], own_only: Collection[str]) -> dict[str, Any]:
        """The section's settings for all steps, and over them those under this step's name."""
        by_step = {key: own for key, own in self.values.items() if key in self._steps and isinstance(own, Mapping)}
        own = named_as_fields(by_step.get(step, {}))
        with self.planner.checking(f"{self.where}.{step}"):
            refuse_unknown(own, fields)
        self._flags |= fields | ({step} & by_step.keys())
        return _overridden({key: value for key, value in self.values.items() if key not in (*by_step, *own_only)}, own)


def _overridden(general: Mapping[str, Any], specific: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with more specific ones over them. A key that was given beside one server does not go to another."""
    server = general.get("base_url")
    if server and specific.get("base_url", server) != server:
        general = {name: value for name, value in general.items() if name != "api_key_env"}
    return {**general, **specific}
