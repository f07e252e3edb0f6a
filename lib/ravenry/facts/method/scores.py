"""Precision, recall and F1 in percent, with intervals. Subjects are resampled, since their questions hang together.

Where rows name no subject, questions are resampled. A rate over no answers is 0. The type `short_answer` is single and
multiple answers together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.facts.config import CONTEXTS, SHORT_TYPES, FactsScoreOptions
from ravenry.facts.method.grading.verdicts import UNSETTLED
from ravenry.facts.pipeline.judge import OUTCOMES
from ravenry.facts.tables import COUNTS, FACETS, FLAGS, RATES
from ravenry.report.numbers import some
from ravenry.runtime import spill
from ravenry.runtime.intervals import PERCENT, Bounds, bounded_intervals
from ravenry.runtime.record import Run
from ravenry.runtime.rows import row_hashes
from ravenry.runtime.seeding import generator

SHORT = "short_answer"
"""Single and multiple answers together."""
_LABELS = ("model", *FACETS, "verdict", "rule", "judge")
SCORED_COLUMNS = (*_LABELS, "id", "subject_id", "question", "invalid", "position")


class ScoredRows:
    """What the scores need of each verdict. That is under 50 bytes, and no text."""

    def __init__(self) -> None:
        self._pieces: list[tuple[int, pa.Table]] = []

    def add(self, piece: pa.Table) -> None:
        verdicts = piece.select(SCORED_COLUMNS).filter(pc.field("verdict").is_valid())
        if len(verdicts):
            self._pieces.append((verdicts["position"][0].as_py() or 0, _compact(verdicts)))

    def update(self, other: ScoredRows) -> None:
        self._pieces += other._pieces

    def taken(self) -> pd.DataFrame:
        """The rows in order. None of them stays here."""
        table = pa.concat_tables(piece for _, piece in sorted(self._pieces, key=itemgetter(0)))
        self._pieces = []
        return table.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)


class VerdictScorer:
    """The scores of all the models, and the summary of each."""

    def __init__(self, scored: ScoredRows, options: FactsScoreOptions) -> None:
        self._options = options
        rows = scored.taken()
        spill.trim()
        self.models: list[str] = list(rows["model"].unique())
        for name in _LABELS:
            rows[name] = rows[name].cat.reorder_categories(sorted(rows[name].cat.categories))
        rows["unsettled"] = rows["rule"].isin(UNSETTLED)
        rows["unit"] = np.unique(rows["unit"], return_inverse=True)[1].astype(np.int32)
        for name in COUNTS:
            rows[name] = rows["verdict"] == name
        self._rows = rows
        self.scores = list(self._scores())
        """The rows of `SCORES`: for each model, every way to group by the facets."""

    def summary(self, model: str) -> dict[str, Any]:
        """One model's entry of `summary.json`."""
        rows = self._rows if len(self.models) == 1 else self._rows[self._rows["model"] == model]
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
        cells = [score for score in self.scores if None not in map(score.get, FACETS) and score["answer_type"] != SHORT]
        present = pd.DataFrame(cells, columns=["model", *FACETS])
        for context, rows in present.groupby("context"):
            parts = {model: set(map(tuple, own[list(FACETS[1:])].values)) for model, own in rows.groupby("model")}
            for model, own in parts.items():
                if lacking := sorted(map(" ".join, set().union(*parts.values()) - own)):
                    run.warn(f"In the context {context}, {model} lacks answers that others have: {some(lacking)}.")

    def _scores(self) -> Iterator[dict[str, Any]]:
        """A cell is the rows that share their model and every facet. Each group is a set of cells."""
        columns = ["model", *FACETS]
        cell_of_row = self._rows.groupby(columns, observed=True).ngroup().to_numpy()
        order = np.argsort(cell_of_row, kind="stable").astype(np.int32)
        cells = np.split(order, np.cumsum(np.bincount(cell_of_row))[:-1])
        del cell_of_row
        labels = self._rows.iloc[[cell[0] for cell in cells]][columns].to_dict("records")
        known: dict[tuple[int, ...], dict[str, Any]] = {}
        for facets in (facets for size in range(len(FACETS) + 1) for facets in combinations(FACETS, size)):
            keys = ["model", *facets]
            for values, members in sorted(_groups(labels, keys).items()):
                if members not in known:
                    known[members] = self._figures_of(np.concatenate([cells[number] for number in members]))
                yield dict.fromkeys(FACETS) | dict(zip(keys, values, strict=True)) | known[members]

    def _figures_of(self, places: NDArray[np.int32]) -> dict[str, Any]:
        units, unit_of_row = np.unique(self._rows["unit"].to_numpy()[places], return_inverse=True)
        marks = {name: self._rows[name].to_numpy()[places] for name in (*COUNTS, *FLAGS)}
        counts = [np.bincount(unit_of_row[marks[name]], minlength=len(units)) for name in COUNTS]
        return self._figures(np.stack(counts, axis=1), *(int(marks[flag].sum()) for flag in FLAGS))

    def _figures(self, units: NDArray[np.int64], invalid: int, unsettled: int) -> dict[str, Any]:
        totals = units.sum(0)
        values, answering = rates(totals[None])[0], np.count_nonzero(units[:, :2].sum(1))
        sizes = np.array([answering, len(units), len(units)])
        intervals = bounded_intervals(rates(self._resampled(units)), values, sizes, PERCENT)
        return {
            "size": int(totals.sum()),
            **dict(zip(COUNTS, totals.tolist(), strict=True)),
            "invalid": invalid,
            "unsettled": unsettled,
            **dict(zip(RATES, values.tolist(), strict=True)),
            "invalid_ratio": 100 * invalid / int(totals.sum()),
            **{f"{rate}_interval": one if len(units) > 1 else None for rate, one in zip(RATES, intervals, strict=True)},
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
        if (rows["context"] == CONTEXTS[0]).all():
            return {}
        key = ["generator", "id"]
        rows = rows[[*key, "context", "correct", "unit"]]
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
            **{name: verdicts[name].combine_chunks().dictionary_encode() for name in _LABELS},
            "id": row_hashes(verdicts.select(["id"])),
            "unit": row_hashes(pa.table({"unit": pc.coalesce(verdicts["subject_id"], texts)})),
            "invalid": verdicts["invalid"],
        }
    )


def _groups(labels: Sequence[Mapping[str, str]], keys: Sequence[str]) -> dict[tuple[str, ...], tuple[int, ...]]:
    """The cells that have each combination of values. A cell of short answers also belongs to `SHORT`."""
    groups = defaultdict(list)
    for number, cell in enumerate(labels):
        groups[tuple(cell[key] for key in keys)].append(number)
        if "answer_type" in keys and cell["answer_type"] in SHORT_TYPES:
            groups[tuple(SHORT if key == "answer_type" else cell[key] for key in keys)].append(number)
    return {values: tuple(members) for values, members in groups.items()}


def rates(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Precision, recall and F1 for each row of correct, incorrect and abstain. An empty denominator gives zero."""
    answered, asked = counts[:, :2].sum(1), counts.sum(1)
    below = np.stack([answered, asked, (answered + asked) / 2], axis=1)
    return np.divide(100 * counts[:, :1], below, out=np.zeros(below.shape), where=below > 0)
