"""What the report shows of the history: a chart of the trend, and a table of the latest runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from ravenry import registry
from ravenry.audit.thresholds import Check
from ravenry.contract.tables import Row
from ravenry.report.charts import Line, Trend, trend_chart
from ravenry.report.figures import Chart

_MOST_RUNS, _MOST_PANELS, _MOST_MODELS = 30, 6, 7


def history_values(table: pa.Table, checks: Sequence[Check], out: str) -> dict[str, Any]:
    """The latest runs, with a row per run and model. The bounded figures are shown, or else the first few."""
    by_time: dict[Any, list[Row]] = defaultdict(list)
    for row in table.sort_by([("time", "ascending"), ("model", "ascending")]).to_pylist():
        by_time[row["time"]].append(row)
    runs = list(by_time.values())[-_MOST_RUNS:]
    measured = {row["figure"] for run in runs for row in run if row["value"] is not None}
    headlines = {key: headline for key, headline in registry.headlines().items() if key in measured}
    bounded = [key for key in headlines if any(check.figure == key for check in checks)]
    columns = {key: headlines[key] for key in bounded or list(headlines)[:_MOST_PANELS]}
    return {
        "rows": _table_rows(runs, out),
        "more": len(by_time) - len(runs),
        "columns": columns,
        "chart": _chart(runs, list(columns), checks) if len(runs) > 1 and columns else None,
    }


def _table_rows(runs: Sequence[Sequence[Row]], out: str) -> list[Row]:
    """The latest run is first. A label that was run again keeps only its last report, so only that run links to it."""
    rows, reports = [], set()
    for run in reversed(runs):
        report = run[0]["report"]
        is_here = report and report not in reports and run[0]["result"] == out
        reports.add(report)
        for model in dict.fromkeys(row["model"] for row in run):
            figures = {row["figure"]: row for row in run if row["model"] == model}
            link = report.removeprefix(f"{out}/") if is_here else None
            rows.append(next(iter(figures.values())) | {"figures": figures, "link": link})
    return rows


def _chart(runs: Sequence[Sequence[Row]], figures: Sequence[str], checks: Sequence[Check]) -> Chart:
    cells = [{(row["model"], row["figure"]): row for row in run} for run in runs]
    newest_first = (row["model"] for run in reversed(runs) for row in run if row["figure"] in figures)
    models = list(dict.fromkeys([*(check.model for check in checks), *newest_first]))[:_MOST_MODELS]
    names = [run[0]["label"] or run[0]["time"].strftime("%Y-%m-%d %H:%M") for run in runs]
    return trend_chart(names, [_trend(figure, models, cells, checks) for figure in figures])


def _trend(
    figure: str, models: Sequence[str], cells: Sequence[Mapping[tuple[str, str], Row]], checks: Sequence[Check]
) -> Trend:
    lines, crossings = [], []
    for model in models:
        rows = [run.get((model, figure), {}) for run in cells]
        intervals = [None if row.get("low") is None else (row["low"], row["high"]) for row in rows]
        lines.append(Line(model, range(len(rows)), [row.get("value") for row in rows], intervals))
        crossings += [(place, row["value"]) for place, row in enumerate(rows) if row.get("passed") is False]
    of_value = [check for check in checks if check.figure == figure and not check.baseline]
    bounds = {bound for check in of_value for bound in (check.min, check.max) if bound is not None}
    headline = registry.headlines()[figure]
    title = f"{registry.audit_of(figure).capitalize()}: {headline.title}"
    return Trend(title, lines, headline.digits is None, sorted(bounds), crossings)
