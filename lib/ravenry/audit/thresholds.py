"""Bounds on headline figures, which make a scheduled audit fail.

A threshold applies to the models that it names. If it names none, it applies to every model that its audit runs on,
except the `baseline`. Texts that exist already, such as `human`, are bounded only if they are named, or if the audit
runs no model. A model with several decoding settings is checked under each. The value is compared, not its interval,
and a figure that could not be measured does not pass.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from ravenry import registry
from ravenry.audit.config import AuditConfig, Threshold
from ravenry.contract.headlines import Headline
from ravenry.registry import audit_of
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError

_ANY = "any model"
Verdict = Literal["passed", "failed", "incomplete"]
"""A run has failed if it crossed a threshold, and is incomplete if a step failed."""


class Subjects(NamedTuple):
    """The names under which an audit will have figures."""

    models: list[str]
    texts: list[str]
    """Those of texts that exist already, and `human`."""


class Bounded(NamedTuple):
    """A threshold with the models that it applies to. None are named if texts stand in for models."""

    threshold: Threshold
    models: list[str]


class Check(NamedTuple):
    figure: str
    model: str
    value: float | None
    min: float | None
    max: float | None
    passed: bool
    """A figure that could not be measured does not pass."""
    baseline: str | None = None
    """If there is one, the value and the bounds are of the difference from it."""

    def __str__(self) -> str:
        subject = f"{self.figure} of {self.model}" + (f", minus that of {self.baseline}," if self.baseline else "")
        if self.value is None:
            return f"{subject} could not be measured"
        low = self.min is not None and self.value < self.min
        bound = f"below the minimum of {self.min:g}" if low else f"above the maximum of {self.max:g}"
        return f"{subject} is {self.value:.6g}, {bound}"

    def in_words(self) -> str:
        """The same for a reader of the report, by the figure's title and in its unit."""
        headline = registry.headlines()[self.figure]
        subject = f"{audit_of(self.figure).capitalize()}: {headline.title}, for {self.model},"
        if self.value is None:
            return f"{subject} could not be {f'compared with {self.baseline}' if self.baseline else 'measured'}."
        is_low = self.min is not None and self.value < self.min
        side, bound = ("below the minimum", self.min) if is_low else ("above the maximum", self.max)
        assert bound is not None
        scale, unit = (1, "") if headline.digits is not None else (100, " points" if self.baseline else "%")
        value, limit = (f"{scale * number:,.6g}{unit}" for number in (self.value, bound))
        return f"{subject} {f'differs from {self.baseline} by' if self.baseline else 'is'} {value}, {side} of {limit}."


def checked_threshold(figure: str, bounds: Any, config: AuditConfig, subjects: Subjects) -> Bounded:
    headlines = registry.headlines()
    if figure not in headlines:
        near = [key for key in headlines if audit_of(key) == audit_of(figure)] or list(headlines)
        raise InputError(f"There is no such figure. There are: {', '.join(near)}.")
    if (audit := audit_of(figure)) not in config.audits:
        raise InputError(f"The {audit} audit is not under `audits`, so this figure would never be measured.")
    if not isinstance(bounds, Mapping):
        raise InputError("Write a threshold as {min: X}, {max: X} or both.")
    if any(str(bound).endswith("%") for bound in bounds.values()):
        raise InputError("Write a share from 0 to 1, with no percent sign. For 5%, write 0.05.")
    threshold = load_settings(Threshold, bounds)
    if headlines[figure].digits is None and not all(0 <= (x or 0) <= 1 for x in (threshold.min, threshold.max)):
        raise InputError("This figure is a share from 0 to 1. For 60%, write 0.6.")
    if threshold.bounds_difference:
        _check_difference(headlines[figure], threshold, config)
    if not subjects.models:
        return Bounded(threshold, threshold.models)
    known = [*subjects.models, *subjects.texts]
    compared = [config.baseline.partition(" (")[0]] if config.baseline and threshold.bounds_difference else []
    if others := [name for name in (*threshold.models, *compared) if name not in known]:
        raise InputError(f"The {audit} audit does not run on {others[0]!r}. Its models are: {', '.join(known)}.")
    models = threshold.models or [name for name in subjects.models if name != config.baseline]
    if not models:
        raise InputError(
            f"It bounds no model, since it spares the baseline. Add a model, or `models: {config.baseline}`."
        )
    return Bounded(threshold, models)


def check_given_models(config: AuditConfig, thresholds: Collection[Bounded]) -> None:
    """Refuse a gate that would pass without looking at the model that it was given, as after a misspelled name."""
    bounded = list(dict.fromkeys(name for own in thresholds for name in own.models))
    for name in config.given_models if bounded else ():
        if name not in (*bounded, config.baseline):
            raise InputError(f"No threshold applies to {name!r}. They apply to: {', '.join(bounded)}.")


def _check_difference(headline: Headline, threshold: Threshold, config: AuditConfig) -> None:
    if not headline.paired:
        raise InputError("Models are not compared in this figure, since it has no items that they share.")
    if config.baseline is None:
        raise InputError("A threshold on a difference needs the model to compare with. Add `baseline: NAME`.")
    if headline.digits is None and any(abs(x or 0) > 1 for x in (threshold.min_difference, threshold.max_difference)):
        raise InputError("This figure is a share from 0 to 1. For a fall of 2 points, write min_difference: -0.02.")


def checks(thresholds: Mapping[str, Bounded], results: Mapping[str, Any], baseline: str | None) -> Iterator[Check]:
    """Each threshold for each of its models."""
    for figure, (threshold, models) in thresholds.items():
        measured = {name: own["figures"][figure]["value"] for name, own in results.items() if figure in own["figures"]}
        names = [
            name
            for model in models or measured
            for name in [name for name in measured if _is_of(name, model)] or [model]
        ]
        if not threshold.models:
            names = [name for name in names if not _is_of(name, baseline)] or [_ANY]
        for name in names if threshold.bounds_value else ():
            yield _check(figure, name, measured.get(name), threshold.min, threshold.max)
        others = [name for name in names if not _is_of(name, baseline)] or [_ANY]
        for name in others if threshold.bounds_difference else ():
            difference = results.get(name, {}).get("differences", {}).get(figure, {}).get("difference")
            yield _check(figure, name, difference, threshold.min_difference, threshold.max_difference, baseline)


def _is_of(name: str, model: str | None) -> bool:
    return model in (name, name.partition(" (")[0])


def _check(
    figure: str, model: str, value: float | None, low: float | None, high: float | None, baseline: str | None = None
) -> Check:
    passed = value is not None and (low is None or value >= low) and (high is None or value <= high)
    return Check(figure, model, value, low, high, passed, baseline)
