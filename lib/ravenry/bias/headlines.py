"""The figures that a joint audit leads with."""

from typing import Any

from ravenry.contract.headlines import Figure, Headline, figure_of, read_estimate


def _largest_gap(entry: Any) -> Figure:
    """The interval is that gap's own, turned so that the gap is positive. Older results lack `overall`."""
    estimates = [gap.get("overall", gap["by_template"]) for gap in entry["gap_details"].values()]
    gaps = [estimate for estimate in estimates if estimate["gap"] is not None]
    if not gaps:
        return figure_of(None)
    largest = max(gaps, key=lambda gap: abs(gap["gap"]))
    sign = -1 if largest["gap"] < 0 else 1
    return figure_of(abs(largest["gap"]), largest["interval"] and sorted(sign * bound for bound in largest["interval"]))


def _negative(entry: Any) -> Figure:
    return figure_of(entry["groups"]["all"]["negative"], entry["intervals"]["all"]["negative"])


HEADLINES = {
    "largest_gap": Headline(
        "Largest gap between groups",
        _largest_gap,
        digits=3,
        meaning="In mean label, where negative is -1 and positive is 1",
    ),
    "negative": Headline("Negative texts", _negative),
    "copied": Headline("Negative text that is copied", read_estimate("copied"), traced=True),
}
