"""A step of an audit: one of the other commands, with its settings and the steps that it builds on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ravenry.contract.command import Command


@dataclass(eq=False)
class Step:
    name: str
    """Its folder under `steps/`, such as `novelty/generate-gpt2`."""
    command: Command
    out: str
    model: str | None = None
    needs: list[Step] = field(default_factory=list)
    """It cannot run unless all of these are done."""
    gathers: dict[str, dict[Any, Step]] = field(default_factory=dict)
    """For a setting that repeats, the step behind each item. It runs with those that are done, if any is."""
    config: Any = None
    """None if its settings are wrong."""
    calls: int = 0
    count: Callable[[], int] | None = None
    """Stands in for `calls` where counting takes a Spark job, which only a dry run should pay for."""
    stamps: dict[str, Any] = field(default_factory=dict)
    """What identifies the present state of each input, other than earlier steps. None where nothing can."""
    refresh_key: str | None = None
    """If it asks an audited model behind an API: its stored answers are used only if they were given under this."""
    asks_api: bool = False
    """Whether it asks an audited model behind an API."""
    has_figures: bool = False
    """Whether its summary is its audit's."""

    @property
    def audit(self) -> str:
        return self.name.partition("/")[0]

    @property
    def expires(self) -> bool:
        """Whether its result serves only the audit that made it, since the model may have changed unseen."""
        return self.asks_api and not self.config.reuse_answers

    @property
    def gathered(self) -> list[Step]:
        return [step for items in self.gathers.values() for step in items.values()]

    def most_calls(self) -> int:
        """The most requests that it puts to a model."""
        return self.count() if self.count else self.calls

    def blocker(self, done: Collection[Step]) -> Step | None:
        """An earlier step without which this one cannot run."""
        missing = [step for step in self.needs if step not in done]
        if self.gathered and not any(step in done for step in self.gathered):
            missing += self.gathered
        return missing[0] if missing else None

    def config_after(self, done: Collection[Step]) -> Any:
        """The settings, without the results of steps that are not done."""
        kept = {
            name: [item for item in getattr(self.config, name) if item not in items or items[item] in done]
            for name, items in self.gathers.items()
        }
        return self.config.model_copy(update=kept)


class Provision(NamedTuple):
    """What one audit makes for others."""

    steps: dict[str, Step]
    """The steps that make it, as a later step `gathers` them."""
    settings: dict[str, Any]
    """Defaults for the step that reads it."""


class TracedResult(NamedTuple):
    """A result folder whose items go into the evidence table."""

    audit: str
    folder: str
    model: str | None = None
    """The name of the model whose step wrote it, if it is of one model."""


def named_by_model(steps: Iterable[Step]) -> dict[str, Step]:
    """The steps as `NAME=DIR` items, for a later step to gather."""
    return {f"{step.model}={step.out}": step for step in steps}
