"""What a page shows of a comparison. `templates/comparison.html` lays it out."""

from typing import Any

from ravenry import registry
from ravenry.audit.comparison.differences import Differences
from ravenry.report.charts import Axis, Series, interval_chart
from ravenry.report.figures import Chart
from ravenry.report.numbers import counted, some

_MOST_CHARTED = 7


def verdict(differences: Differences) -> str:
    clear = [f"{row['figure']} of {row['model']}" for row in differences.rows if row["differs"]]
    compared = f"{counted(len(differences.rows), 'comparison')} with {differences.baseline}"
    if not clear:
        return f"In {compared}, no difference is larger than chance explains. That does not show that there is none."
    return f"In {compared}, a difference is clear in {len(clear)}: {some(clear)}."


def report_values(differences: Differences) -> dict[str, Any]:
    headlines = registry.headlines()
    titles = {key: f"{registry.audit_of(key).capitalize()}: {own.title}" for key, own in headlines.items()}
    return {
        "baseline": differences.baseline,
        "confidence": differences.confidence,
        "pairing_note": differences.pairing_note(),
        "rows": differences.rows,
        "changes": sorted(differences.changes, key=lambda row: row["rank"]),
        "headlines": headlines,
        "titles": titles,
        "chart": _chart_of_shares(differences, titles),
    }


def _chart_of_shares(differences: Differences, titles: dict[str, str]) -> Chart | None:
    models, headlines = differences.by_model(), registry.headlines()
    shares = list(dict.fromkeys(row["figure"] for row in differences.rows if headlines[row["figure"]].digits is None))
    if not shares or len(models) > _MOST_CHARTED:
        return None
    series = []
    for model, figures in models.items():
        rows = [figures.get(key, {}) for key in shares]
        points = [100 * row["difference"] if row else None for row in rows]
        intervals = [[100 * end for end in row["interval"]] if row.get("interval") else None for row in rows]
        series.append(Series(model, points, intervals))
    axis = Axis(f"Difference from {differences.baseline}, in points")
    return interval_chart([titles[key] for key in shares], series, axis, reference=0)
