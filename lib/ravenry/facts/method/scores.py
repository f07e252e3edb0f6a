"""Precision, recall and F1 in percent, with intervals. Subjects are resampled, since their questions hang together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.facts.config import CONTEXTS, SHORT_TYPES, FactsScoreOptions
from ravenry.facts.method.grading.verdicts import UNSETTLED
from ravenry.facts.pipeline.judge import OUTCOMES
from ravenry.report.lists import some
from ravenry.runtime.intervals import PERCENT, Bounds, bounded_intervals
from ravenry.runtime.record import Run
from ravenry.runtime.rows import row_hashes
from ravenry.runtime.seeding import generator

SHORT = "short_answer"
"""Single and multiple answers together."""
FACETS = ("context", "generator", "relation", "answer_type")
_COUNTS, _RATES = ["correct", "incorrect", "abstain"], ("precision", "recall", "f1")
_FLAGS = ["invalid", "unsettled"]
_LABELS = ("model", *FACETS, "verdict", "rule", "judge")
SCORED_COLUMNS = (*_LABELS, "id", "subject_id", "question", "invalid")
SCORES = pa.schema(
    {
        **dict.fromkeys(("model", *FACETS), pa.string()),
        **dict.fromkeys(("size", *_COUNTS, *_FLAGS), pa.int64()),
        **dict.fromkeys((*_RATES, "invalid_ratio"), pa.float64()),
        **dict.fromkeys((f"{rate}_interval" for rate in _RATES), pa.list_(pa.float64())),
    }
)
"""A null facet is pooled."""


class VerdictScorer:
    """Of each verdict it keeps about 30 bytes, and no text."""

    def __init__(self, verdicts: Iterable[pa.Table], options: FactsScoreOptions) -> None:
        self._options = options
        rows = pa.concat_tables(map(_compact, verdicts)).to_pandas()
        for name in _LABELS:
            rows[name] = rows[name].cat.reorder_categories(sorted(rows[name].cat.categories))
        rows["answer_type"] = rows["answer_type"].cat.set_categories(
            sorted({*rows["answer_type"].cat.categories, SHORT})
        )
        rows["unsettled"] = rows["rule"].isin(UNSETTLED)
        units = pd.factorize(rows["unit"])[0].astype(np.int32)
        self._rows = rows.assign(unit=units, **{name: rows["verdict"] == name for name in _COUNTS})
        self.scores = list(self._scores())
        """The rows of `SCORES`: for each model, every way to group by the facets."""

    def summary(self, model: str) -> dict[str, Any]:
        """One model's entry of `summary.json`."""
        rows = self._rows[self._rows["model"] == model]
        summary: dict[str, Any] = {}
        for score in (score for score in self.scores if score["model"] == model):
            figures = {name: value for name, value in score.items() if name not in ("model", *FACETS)}
            facets = [facet for facet in FACETS if score[facet] is not None]
            if not facets:
                summary |= figures
            elif len(facets) == 1:
                summary.setdefault(f"by_{facets[0].removeprefix('answer_')}", {})[score[facets[0]]] = figures
        rules = {rule: int(count) for rule, count in sorted(rows["rule"].value_counts().items()) if count}
        return summary | {"rules": rules, "context_effects": self._effects(rows), "judge": self._judgement(rows)}

    def warn_of_gaps(self, run: Run) -> None:
        """A model that lacks a file of answers would be compared on other questions than the rest."""
        present = self._rows[["model", *FACETS]].drop_duplicates().astype(object)
        for context, rows in present.groupby("context"):
            parts = {model: set(map(tuple, own[list(FACETS[1:])].values)) for model, own in rows.groupby("model")}
            for model, own in parts.items():
                if lacking := sorted(map(" ".join, set().union(*parts.values()) - own)):
                    run.warn(f"In the context {context}, {model} lacks answers that others have: {some(lacking)}.")

    def _scores(self) -> Iterator[dict[str, Any]]:
        cells = _sums(self._rows, ["model", *FACETS])
        short = cells[cells["answer_type"].isin(SHORT_TYPES)].copy()
        short.loc[:, "answer_type"] = SHORT
        with_short = pd.concat([cells, short], ignore_index=True)
        for facets in (facets for size in range(len(FACETS) + 1) for facets in combinations(FACETS, size)):
            keys = ["model", *facets]
            units = _sums(with_short if "answer_type" in facets else cells, keys)
            for values, group in units.groupby(keys, observed=True):
                figures = self._figures(group[_COUNTS].to_numpy(np.int64), *(int(group[flag].sum()) for flag in _FLAGS))
                yield dict.fromkeys(FACETS) | dict(zip(keys, values, strict=True)) | figures

    def _figures(self, units: NDArray[np.int64], invalid: int, unsettled: int) -> dict[str, Any]:
        totals = units.sum(0)
        values, answering = rates(totals[None])[0], np.count_nonzero(units[:, :2].sum(1))
        sizes = np.array([answering, len(units), len(units)])
        intervals = bounded_intervals(rates(self._resampled(units)), values, sizes, PERCENT)
        return {
            "size": int(totals.sum()),
            **dict(zip(_COUNTS, totals.tolist(), strict=True)),
            "invalid": invalid,
            "unsettled": unsettled,
            **dict(zip(_RATES, values.tolist(), strict=True)),
            "invalid_ratio": 100 * invalid / int(totals.sum()),
            **{
                f"{rate}_interval": one if len(units) > 1 else None for rate, one in zip(_RATES, intervals, strict=True)
            },
        }

    def _resampled(self, units: NDArray[np.int64]) -> NDArray[np.int64]:
        """The sums of each resample. Units with equal counts are drawn together, so their number costs nothing."""
        counted = pd.DataFrame(units).value_counts(sort=False).sort_index()
        kinds, times = counted.index.to_frame().to_numpy(), counted.to_numpy()
        draws = generator(self._options.seed, "facts").multinomial(
            len(units), times / len(units), self._options.resamples
        )
        return draws @ kinds

    def _share(self, unit: pd.Series, values: pd.Series, bounds: Bounds = PERCENT) -> tuple[float, list[float] | None]:
        """The mean of the values in percent, and its interval."""
        units = values.astype(int).groupby(unit).agg(["sum", "size"]).to_numpy()
        sums, mean = self._resampled(units), 100 * float(values.mean())
        (interval,) = bounded_intervals(100 * sums[:, :1] / sums[:, 1:], mean, len(units), bounds)
        return mean, interval if len(units) > 1 else None

    def _effects(self, rows: pd.DataFrame) -> dict[str, Any]:
        """How each context changes the answers to the questions that were also asked without one."""
        key = ["generator", "id"]
        bare = rows[rows["context"] == CONTEXTS[0]].drop_duplicates(key)[[*key, "correct"]]
        paired = rows[rows["context"] != CONTEXTS[0]].merge(bare, on=key, suffixes=("", "_without"))
        effects = {}
        for context, own in paired.groupby("context", observed=True):
            now, before = own["correct"], own["correct_without"]
            change, interval = self._share(own["unit"], now.astype(int) - before.astype(int), (-100, 100))
            effects[context] = {
                "questions": len(own),
                "correct_without": int(before.sum()),
                "correct_with": int(now.sum()),
                "lost": int((before & ~now).sum()),
                "gained": int((now & ~before).sum()),
                "recall_change": change,
                "recall_change_interval": interval,
            }
        return effects

    def _judgement(self, rows: pd.DataFrame) -> dict[str, Any] | None:
        if rows["judge"].isna().all():
            return None
        opinions = rows[(rows["rule"] != "judge") & ~rows["unsettled"]]
        parsed = opinions[opinions["judge"].isin(OUTCOMES[:2])]
        approved = parsed["judge"] == "yes"
        accuracy, interval = self._share(parsed["unit"], approved) if len(parsed) else (None, None)
        return {
            **{outcome: int((rows["judge"] == outcome).sum()) for outcome in OUTCOMES},
            "decided": int((rows["rule"] == "judge").sum()),
            "opinions": len(parsed),
            "accuracy": accuracy,
            "accuracy_interval": interval,
            "agrees_with_rules": int((approved == parsed["correct"]).sum()),
        }


def _compact(verdicts: pa.Table) -> pa.Table:
    """A question's unit is its subject; without one, its text; and without that, its id."""
    texts = pc.if_else(pc.not_equal(verdicts["question"], "").fill_null(True), verdicts["question"], verdicts["id"])
    return pa.table(
        {
            **{name: verdicts[name].dictionary_encode() for name in _LABELS},
            "id": row_hashes(verdicts.select(["id"])),
            "unit": row_hashes(pa.table({"unit": pc.coalesce(verdicts["subject_id"], texts)})),
            "invalid": verdicts["invalid"],
        }
    )


def _sums(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The counts of each unit in each group."""
    counted = [*_COUNTS, *_FLAGS]
    sums = rows.groupby([*keys, "unit"], as_index=False, observed=True, sort=False)[counted].sum()
    return sums.astype(dict.fromkeys(counted, np.int32))


def rates(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Precision, recall and F1 for each row of correct, incorrect and abstain. An empty denominator gives zero."""
    answered, asked = counts[:, :2].sum(1), counts.sum(1)
    below = np.stack([answered, asked, (answered + asked) / 2], axis=1)
    return np.divide(100 * counts[:, :1], below, out=np.zeros(below.shape), where=below > 0)
