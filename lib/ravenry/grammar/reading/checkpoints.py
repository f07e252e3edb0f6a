"""From the names of models to series of checkpoints."""

from collections.abc import Iterable

from ravenry.models.naming import step_of


def series_of(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """The name at each step, in order, of every series that has several checkpoints."""
    series: dict[str, dict[int, str]] = {}
    for (title, step), name in sorted((found, name) for name in names if (found := step_of(name))):
        series.setdefault(title, {})[step] = name
    return {title: steps for title, steps in series.items() if len(steps) > 1}
