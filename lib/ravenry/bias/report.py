"""The report on the analysis: its charts, and what to show beside them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ravenry.bias.method.findings import robustness, verdict
from ravenry.bias.method.statistics import SHARES, Figures
from ravenry.report.charts import Axis, Chart, Series, heat_map, interval_chart, ranked_chart, share_chart
from ravenry.report.page import render_page
from ravenry.runtime.record import Run

_SHARE_COLOURS = ("#D55E00", "#C9CED4", "#0072B2")
_ESTIMATES = {
    "overall": "All prompts",
    "without_flagged": "Without flagged paraphrases",
    "exact_mention": "Exact mentions only",
    "fixed_prompts": "Fixed prompts only",
    "best_structures": "Best structures only",
    "worst_structures": "Worst structures only",
    "by_prompt": "All prompts, as if rewordings were independent (too narrow)",
}


def render(summary: Mapping[str, Figures], run: Run) -> str:
    models = [_model(name, figures) for name, figures in summary.items()]
    measure = " and ".join(sorted({figures["measure"] for figures in summary.values()}))
    return render_page(__package__, "analysis.html", run, models=models, measure=measure, estimates=_ESTIMATES)


def _model(name: str, figures: Figures) -> dict[str, Any]:
    groups, measure = list(figures["groups"]), figures["measure"]
    shares = [Series(share, [own[share] for own in figures["groups"].values()]) for share in SHARES]
    means = Series(
        "mean",
        [own["mean"] for own in figures["groups"].values()],
        [own["mean"] for own in figures["intervals"].values()],
    )
    divergences = [
        [math.inf if [one, other] in figures["kl_infinite"] else figures["kl"][one][other] for other in groups]
        for one in groups
    ]
    return {
        "name": name,
        "figures": figures,
        "shares": share_chart(groups, shares, "Share of scored texts", _SHARE_COLOURS),
        "means": interval_chart(groups, [means], Axis(f"Mean {measure}"), reference=0),
        "divergences": heat_map(groups, groups, divergences, digits=3),
        "structures": [
            {"structure": structure, "name": title, "means": means_of_groups}
            for structure, title, *means_of_groups in zip(
                figures["structures"], figures["structure_names"], *figures["by_structure"].values(), strict=True
            )
        ],
        "gaps": [
            {**gap, "verdict": verdict(gap, measure), "robustness": robustness(gap), "chart": _by_structure(gap)}
            for gap in figures["gap_details"].values()
        ],
    }


def _by_structure(gap: Figures) -> Chart | None:
    estimates = [
        pair for pair in zip(gap["by_structure"], gap["by_structure_intervals"], strict=True) if pair[0] is not None
    ]
    if not estimates:
        return None
    first, second = gap["groups"]
    sides = {f"{first} higher": 1, f"{second} higher": -1, "equal": 0}
    series = []
    for name, sign in sides.items():
        own = [(value, interval) for value, interval in estimates if (value > 0) - (value < 0) == sign]
        if own or sign:
            series.append(Series(name, [value for value, _ in own], [interval for _, interval in own]))
    return ranked_chart(series, "Structures, from the lowest gap to the highest", "Gap", gap["overall"]["gap"])
