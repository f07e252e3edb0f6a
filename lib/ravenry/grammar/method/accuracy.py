"""From the scores of pairs to accuracies in percent, with intervals.

`overall` and `macro` are the mean of the paradigms, and `micro` is the share of all pairs. `mean_of_phenomena` gives
each phenomenon, which is a group of paradigms, the same weight. The frequency baseline counts a tie as half a win.
Models whose names differ only in a step, such as `checkpoint-500` or `@step1000`, form a series.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.contract.headlines import Estimate
from ravenry.grammar.config import Ties
from ravenry.grammar.reading.pairs import Pair
from ravenry.models.naming import step_of
from ravenry.runtime.intervals import PERCENT, bounded_intervals
from ravenry.runtime.seeding import generator

Figures = dict[str, Any]


class Judged(NamedTuple):
    """A pair with its scores. They are compared as they are, never rounded."""

    pair: Pair
    score_good: float
    score_bad: float
    lower_wins: bool = False

    @property
    def margin(self) -> float:
        """By how much the grammatical sentence won."""
        return self.score_bad - self.score_good if self.lower_wins else self.score_good - self.score_bad

    @property
    def outcome(self) -> str:
        return "won" if self.margin > 0 else "tied" if self.margin == 0 else "lost"


@dataclass(frozen=True)
class Estimator:
    """Accuracy over strata of pairs. The bootstrap redraws the pairs of each stratum, which is a multinomial draw."""

    ties: Ties = "loss"
    resamples: int = 1000
    seed: int = 0

    def figures(self, strata: Mapping[str, Counter[str]], *, pooled: bool = False) -> Figures:
        """The mean of the strata's accuracies; if `pooled`, the accuracy over all their pairs."""
        sizes = [counts.total() for counts in strata.values()]
        credits = np.array([self._credits(name, counts) for name, counts in strata.items()])
        shares = credits.sum(0) / sum(sizes) if pooled else (credits / np.array(sizes)[:, None]).mean(0)
        return {
            "accuracy": round(100 * float(shares[0]), 9),
            "interval": bounded_intervals(100 * shares[1:, None], 100 * shares[0], sum(sizes), PERCENT)[0],
            "pairs": sum(sizes),
            "won": sum(counts["won"] for counts in strata.values()),
            "ties": sum(counts["tied"] for counts in strata.values()),
        }

    def _credits(self, name: str, counts: Counter[str]) -> NDArray[np.float64]:
        """The credit that the pairs earned, followed by that of each resample."""
        seen = np.array([counts["won"], counts["tied"], counts["lost"]])
        drawn = generator(self.seed, name).multinomial(seen.sum(), seen / seen.sum(), self.resamples)
        return np.vstack([seen, drawn]) @ np.array([1, 0.5 * (self.ties == "half"), 0])


def summarise(judged: Sequence[Judged], estimator: Estimator) -> Figures:
    """One model's entry in `summary.json`."""
    paradigms: dict[str, Counter[str]] = defaultdict(Counter)
    templates: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    features: dict[tuple[str, str], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    phenomena: dict[str, dict[str, Counter[str]]] = defaultdict(dict)
    for one in judged:
        pair, outcome = one.pair, one.outcome
        paradigms[pair.paradigm][outcome] += 1
        phenomena[pair.phenomenon][pair.paradigm] = paradigms[pair.paradigm]
        if pair.template is not None:
            templates[pair.paradigm][pair.template][outcome] += 1
        for feature in pair.features.items():
            features[feature][pair.paradigm][outcome] += 1

    def by_feature(names: Mapping[str, Any]) -> Figures:
        nested: Figures = {}
        for (feature, value), strata in sorted(features.items()):
            if own := {name: counts for name, counts in strata.items() if name in names}:
                nested.setdefault(feature, {})[value] = estimator.figures(own)
        return nested

    by_phenomenon = {name: estimator.figures(own) for name, own in sorted(phenomena.items())}
    by_paradigm = {
        name: {
            "phenomenon": phenomenon,
            **estimator.figures({name: counts}),
            "templates": {id: estimator.figures({name: part}) for id, part in sorted(templates[name].items())},
            "features": by_feature({name: counts}),
        }
        for phenomenon, own in sorted(phenomena.items())
        for name, counts in sorted(own.items())
    }
    macro, micro = estimator.figures(paradigms), estimator.figures(paradigms, pooled=True)
    return {
        "overall": macro["accuracy"],
        "overall_interval": macro["interval"],
        "macro": macro["accuracy"],
        "micro": micro["accuracy"],
        "micro_interval": micro["interval"],
        "mean_of_phenomena": round(float(np.mean([own["accuracy"] for own in by_phenomenon.values()])), 9),
        **{key: macro[key] for key in ("pairs", "won", "ties")},
        "ties_count_as": estimator.ties,
        "paradigms": {name: own["accuracy"] for name, own in by_paradigm.items()},
        "phenomena": {name: own["accuracy"] for name, own in by_phenomenon.items()},
        "by_phenomenon": by_phenomenon,
        "by_paradigm": by_paradigm,
        "by_feature": by_feature(paradigms),
    }


def accuracy_rows(model: str, summary: Figures) -> Iterator[Figures]:
    """A model's entry as rows of `tables/accuracy`."""

    def row(figures: Figures, level: str, paradigm: Any = None, name: Any = None, value: Any = None) -> Figures:
        low, high = figures["interval"]
        place = {"model": model, "level": level, "paradigm": paradigm, "name": name, "value": value}
        return {**figures, **place, "low": low, "high": high}

    def feature_rows(nested: Figures, paradigm: str | None) -> Iterator[Figures]:
        for feature, values in nested.items():
            yield from (row(figures, "feature", paradigm, feature, value) for value, figures in values.items())

    for name, key in (("macro", "overall"), ("micro", "micro")):
        yield row({**summary, **Estimate.read(summary, key).as_entry("accuracy")}, "overall", name=name)
    yield from (row(figures, "phenomenon", name=name) for name, figures in summary["by_phenomenon"].items())
    yield from feature_rows(summary["by_feature"], None)
    for paradigm, own in summary["by_paradigm"].items():
        yield row(own, "paradigm", paradigm, paradigm)
        yield from (row(figures, "template", paradigm, id) for id, figures in own["templates"].items())
        yield from feature_rows(own["features"], paradigm)


def series_of(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """The name at each step, in order, of every series that has several checkpoints."""
    series: dict[str, dict[int, str]] = {}
    for (title, step), name in sorted((found, name) for name in names if (found := step_of(name))):
        series.setdefault(title, {})[step] = name
    return {title: steps for title, steps in series.items() if len(steps) > 1}
