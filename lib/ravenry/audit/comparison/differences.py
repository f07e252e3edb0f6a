"""Every model's differences from a baseline, with intervals that hold for all of them together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ravenry import registry
from ravenry.audit.comparison.models import Models
from ravenry.audit.comparison.paired import Paired, paired
from ravenry.audit.tables import CHANGES, DIFFERENCES
from ravenry.contract.tables import Row, Table
from ravenry.report.numbers import counted, some
from ravenry.runtime.intervals import CONFIDENCE

_CHANGES_PER_FIGURE = 1000


class _Comparison(NamedTuple):
    figure: str
    model: str
    baseline: str


class Differences:
    def __init__(self, models: Models, baseline: str) -> None:
        self.baseline = baseline
        self.unpaired: list[_Comparison] = []
        """Figures that both models have, but of other items."""
        self._by_row: list[_Comparison] = []
        self._pairs: dict[_Comparison, Paired] = {}
        for one in _comparisons(models, baseline):
            reference = models[one.baseline][one.figure]
            if (pair := paired(reference, models[one.model][one.figure])) is None:
                self.unpaired.append(one)
                continue
            self._pairs[one] = pair
            if reference.by_row:
                self._by_row.append(one)
        self.confidence = 1 - (1 - CONFIDENCE) / max(len(self._pairs), 1)
        """Of each interval, by Bonferroni's correction."""
        self.rows = [self._row(one, pair) for one, pair in self._pairs.items()]
        self.changes = [row for one, pair in self._pairs.items() for row in _changes(one, pair)]

    def by_model(self) -> dict[str, dict[str, Row]]:
        """For `summary.json`: each model's differences, by figure."""
        models: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in self.rows:
            models[row["model"]][row["figure"]] = {name: row[name] for name in row if name not in ("model", "figure")}
        return dict(models)

    def tables(self) -> dict[Table, list[Row]]:
        def ends(row: Row, prefix: str) -> Row:
            return dict(zip((f"{prefix}low", f"{prefix}high"), row[f"{prefix}interval"] or (None, None), strict=True))

        rows = [row | ends(row, "") | ends(row, "uncorrected_") for row in self.rows]
        return {DIFFERENCES: rows, CHANGES: self.changes}

    def doubts(self) -> Iterator[str]:
        if self.unpaired:
            yield f"Not compared, since they share no items with {self.baseline}: {_listed(self.unpaired)}."
        if partly := {one: pair.unshared for one, pair in self._pairs.items() if pair.unshared}:
            yield (
                f"Up to {counted(max(partly.values()), 'item')} that only one of two models has were left out of "
                f"{_listed(list(partly))}. These values may differ from those of the models' own reports."
            )

    def pairing_note(self) -> str | None:
        if not self._by_row:
            return None
        return (
            f"Texts were paired by their row in {_listed(self._by_row)}, since no prompts or ids are stored with "
            "them. Check that the same rows answer the same prompts."
        )

    def _row(self, one: _Comparison, pair: Paired) -> Row:
        of_shares, change = registry.headlines()[one.figure].digits is None, pair.changed().change
        interval = pair.interval(self.confidence, of_shares)
        return {
            **one._asdict(),
            "baseline_value": pair.baseline_value,
            "value": pair.value,
            "difference": pair.difference,
            "interval": interval,
            "uncorrected_interval": pair.interval(CONFIDENCE, of_shares),
            "differs": interval is not None and not interval[0] <= 0 <= interval[1],
            "items": len(pair.items),
            "units": pair.units,
            "higher": int((change > 0).sum()),
            "lower": int((change < 0).sum()),
            "unshared": pair.unshared,
        }


def _comparisons(models: Models, baseline: str) -> Iterator[_Comparison]:
    """A model with several decoding settings, as `NAME (SETTING)`, meets the baseline under the same setting."""
    for figure in registry.headlines():
        measured = [model for model, figures in models.items() if figure in figures]
        for model in measured:
            _, bracket, setting = model.partition(" (")
            reference = next((name for name in (baseline + bracket + setting, baseline) if name in measured), model)
            if reference != model:
                yield _Comparison(figure, model, reference)


def _changes(one: _Comparison, pair: Paired) -> Iterator[Row]:
    changed = pair.changed().head(_CHANGES_PER_FIGURE).drop(columns="weight").rename(columns={"label": "item"})
    for rank, row in enumerate(changed.to_dict("records"), 1):
        yield {**one._asdict(), "rank": rank, **row}


def _listed(comparisons: list[_Comparison]) -> str:
    return some([f"{one.figure} of {one.model}" for one in comparisons])
