"""The report of `grammar score`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ravenry.contract.headlines import Estimate
from ravenry.grammar.config import GrammarScoreOptions
from ravenry.grammar.method.accuracy import Figures, Judged, series_of
from ravenry.report.charts import Axis, Chart, Line, Series, interval_chart, line_chart
from ravenry.report.page import render_page
from ravenry.runtime.record import Run

BASELINE = "frequency baseline"
_ACCURACY = Axis("Accuracy", percent=True)
_PANELS = 3
_CHANCE = 0.5
_LOG_STEPS = (10, 1000)
"""Checkpoints that span these steps are drawn on a logarithmic axis."""


def render(
    results: Mapping[str, Figures], judged: Mapping[str, Sequence[Judged]], options: GrammarScoreOptions, run: Run
) -> str:
    """The tables show a series of checkpoints by its last one; the curves show them all."""
    series = series_of(judged)
    earlier = {name for steps in series.values() for name in list(steps.values())[:-1]}
    shown = {name: figures for name, figures in results.items() if name not in earlier}
    outline = next(iter(results.values()))
    phenomena = list(outline["by_phenomenon"])
    points = [Series(name, *_shares([own["by_phenomenon"][one] for one in phenomena])) for name, own in shown.items()]
    values: dict[str, Any] = {
        "results": results,
        "shown": shown,
        "outline": outline,
        "baseline": results.get(BASELINE),
        "chart": interval_chart(phenomena, points, _ACCURACY, reference=_CHANCE),
        "curves": _curves(results, series, phenomena) if series else [],
        "lost": {name: _worst(own, options.examples) for name, own in judged.items() if name in shown},
        "all_lost": {name: _lost(own) for name, own in judged.items() if name in shown and options.examples},
    }
    return render_page("ravenry.grammar", "score.html", run, options=options, **values)


def _curves(
    results: Mapping[str, Figures], series: Mapping[str, Mapping[int, str]], phenomena: list[str]
) -> list[Chart]:
    """A chart of the overall accuracy, and then rows of charts by phenomenon."""
    steps = sorted({step for own in series.values() for step in own})
    axis = Axis("Training step", log=0 < steps[0] <= _LOG_STEPS[0] and steps[-1] >= _LOG_STEPS[1], whole=True)

    def lines(phenomenon: str | None) -> list[Line]:
        def figures(name: str) -> Figures:
            own = results[name]
            overall = Estimate.read(own, "overall").as_entry("accuracy")
            return own["by_phenomenon"][phenomenon] if phenomenon else overall

        drawn = [Line(title, list(own), *_shares(list(map(figures, own.values())))) for title, own in series.items()]
        if BASELINE in results:
            drawn.append(Line(BASELINE, [steps[0], steps[-1]], _shares([figures(BASELINE)] * 2)[0]))
        return drawn

    rows = [phenomena[start : start + _PANELS] for start in range(0, len(phenomena), _PANELS)]
    panels = [{"Overall": lines(None)}, *({name: lines(name) for name in row} for row in rows if len(phenomena) > 1)]
    return [line_chart(own, axis, _ACCURACY) for own in panels]


def _shares(figures: Sequence[Figures]) -> tuple[list[float], list[list[float]]]:
    return [one["accuracy"] / 100 for one in figures], [[bound / 100 for bound in one["interval"]] for one in figures]


def _lost(judged: Sequence[Judged]) -> list[Judged]:
    """Those that were lost by most come first."""
    return sorted((one for one in judged if one.margin < 0), key=lambda one: one.margin)


def _worst(judged: Sequence[Judged], count: int) -> dict[str, list[Judged]]:
    """The pairs of each paradigm that were lost by most."""
    worst: dict[str, list[Judged]] = {}
    for one in _lost(judged):
        if len(own := worst.setdefault(one.pair.paradigm, [])) < count:
            own.append(one)
    return worst
