"""One model's figures, intervals and examples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.contract.headlines import Estimate
from ravenry.runtime.intervals import Interval, bounded_intervals, resample_ratios
from ravenry.runtime.seeding import generator
from ravenry.syntax.config import SyntaxOptions
from ravenry.syntax.method.counting import Example, GeneratedItems, History, Tally
from ravenry.syntax.method.measures import CATEGORIES, MEASURES, Layer
from ravenry.syntax.method.parses import place_of
from ravenry.syntax.reading.generated import ModelParses


@dataclass
class Findings:
    model: ModelParses
    passages: NDArray[np.int64]
    tallies: dict[str, Tally]
    """Only for the measures that were computed."""
    not_computed: Mapping[Layer, str]
    """Why each missing layer is missing, and how to get it."""
    samples: dict[str, list[Example]] = field(default_factory=dict)
    """A seeded sample of each measure's novel items."""
    categories: dict[str, list[Example]] = field(default_factory=dict)
    """Every novel item in each category."""

    def gather_examples(self, items: GeneratedItems, history: History, options: SyntaxOptions) -> None:
        for measure, tally in self.tallies.items():
            if MEASURES[measure].has_examples:
                chosen = generator(options.seed, measure).permutation(tally.firsts)[: options.examples]
                self.samples[measure] = list(items.examples(measure, chosen))
            own = {name: category for name, category in CATEGORIES.items() if category.measure == measure}
            self.categories |= {name: [] for name in own}
            for example in items.examples(measure, tally.firsts) if own else ():
                for name, category in own.items():
                    if category.holds(example.item, history):
                        self.categories[name].append(example)

    def summary(self, options: SyntaxOptions) -> dict[str, Any]:
        """The model's entry in `summary.json`. What was not computed is null, never zero."""
        places = [place_of(sentence) for sentence in self.model.sentences]
        generated = sum(place.generated for place in places)
        intervals = self._intervals(np.isin(self.passages, [p.passage for p in places if p.generated]), options)
        return {
            "passages": len(self.passages),
            "sentences": {
                "generated": generated,
                "prompt": len(places) - generated,
                "unparsed": self.model.census.counts["unparsed"],
            },
            "measures": {name: self._figure(name, intervals.get(name)) for name in MEASURES},
            "examples": {name: len(self.categories[name]) if name in self.categories else None for name in CATEGORIES},
        }

    def _figure(self, measure: str, interval: Interval) -> dict[str, Any]:
        if measure not in self.tallies:
            reason = self.not_computed[MEASURES[measure].layer]
            return {"novel": None, "total": None, **Estimate().as_entry("rate"), "not_computed": reason}
        novel, total = int(self.tallies[measure].novel.sum()), int(self.tallies[measure].total.sum())
        return {"novel": novel, "total": total, **Estimate(novel / total if total else None, interval).as_entry("rate")}

    def _intervals(self, used: NDArray[np.bool_], options: SyntaxOptions) -> dict[str, Interval]:
        """Passages are the independent unit, so a single one gives no interval."""
        if used.sum() < 2 or not self.tallies:
            return {}
        novel = np.column_stack([tally.novel[used] for tally in self.tallies.values()])
        total = np.column_stack([tally.total[used] for tally in self.tallies.values()])
        samples = resample_ratios(len(novel), lambda rows: (novel[rows], total[rows]), options.resamples, options.seed)
        rates = novel.sum(0) / np.maximum(total.sum(0), 1)
        return dict(zip(self.tallies, bounded_intervals(samples, rates, np.count_nonzero(total, axis=0)), strict=True))
