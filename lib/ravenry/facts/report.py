"""The report of `facts grade`."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.facts.config import CONTEXTS, SHORT_TYPES
from ravenry.facts.method.grading.verdicts import RULES
from ravenry.facts.method.scores import SHORT
from ravenry.facts.tables import FACETS, VERDICTS
from ravenry.report.charts import Axis, Chart, Series, interval_chart, share_chart
from ravenry.report.items import in_turn
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of
from ravenry.runtime.seeding import stable_hash

_OUTCOMES = {"correct": "#0072B2", "abstain": "#b8bec6", "incorrect": "#D55E00"}
Score = Mapping[str, Any]


class WrongAnswers:
    """For each model and context, a seeded sample of each relation's wrong answers."""

    def __init__(self, seed: int, size: int) -> None:
        self._seed, self._size = seed, size
        self._samples: dict[tuple[str, ...], list[tuple[int, int, Score]]] = {}
        """The hash, the position and the row of each, by model, context and relation."""

    def add(self, piece: pa.Table) -> None:
        wrong = piece.select(VERDICTS.schema.names).filter(pc.field("verdict") == "incorrect")
        hashes = defaultdict(list)
        for at, (*group, id) in enumerate(rows_of(wrong, ["model", "context", "relation", "id"])):
            hashes[tuple(group)].append((stable_hash(self._seed, id), at))
        for key, own in hashes.items():
            sample = self._samples.get(key, [])
            bound = sample[-1][0] if sample and len(sample) == self._size else math.inf
            drawn = [one for one in heapq.nsmallest(self._size, own) if one[0] <= bound]
            rows = wrong.take(pa.array([at for _, at in drawn], pa.int64())).to_pylist()
            self._draw(key, [(hash, row["position"], row) for (hash, _), row in zip(drawn, rows, strict=True)])

    def update(self, other: WrongAnswers) -> None:
        for key, sample in other._samples.items():
            self._draw(key, sample)

    def by_run(self) -> dict[tuple[str, ...], list[Score]]:
        """The relations take turns."""
        by_relation = defaultdict(list)
        for key, sample in sorted(self._samples.items()):
            by_relation[key[:2]].append([row for _, _, row in sample])
        return {run: in_turn(own) for run, own in by_relation.items()}

    def _draw(self, key: tuple[str, ...], more: list[tuple[int, int, Score]]) -> None:
        self._samples[key] = heapq.nsmallest(self._size, self._samples.get(key, []) + more, key=itemgetter(0, 1))


def render(wrong: WrongAnswers, scores: Sequence[Score], summary: Mapping[str, Any], run: Run) -> str:
    def having(*facets: str) -> list[Score]:
        return [score for score in scores if {facet for facet in FACETS if score[facet] is not None} == set(facets)]

    models = list(summary)
    runs = sorted(having("context"), key=lambda score: (models.index(score["model"]), _place(score["context"])))
    breakdowns = {}
    for facet in ("answer_type", "generator", "relation"):
        cells: dict[str, dict[tuple[str, str], Score]] = defaultdict(dict)
        for score in having("context", facet):
            cells[score[facet]][score["model"], score["context"]] = score
        if facet == "answer_type" and not all(type in cells for type in SHORT_TYPES):
            cells.pop(SHORT, None)  # it would repeat the one type that it pools
        if len(cells) > 1:
            breakdowns[facet] = dict(sorted(cells.items()))
    return render_page(
        "ravenry.facts",
        "grade.html",
        run,
        summary=summary,
        runs=runs,
        breakdowns=breakdowns,
        outcomes_chart=_outcomes_chart(runs),
        contexts_chart=_contexts_chart(runs, models),
        wrong=wrong.by_run(),
        rules={rule: text for rule, text in RULES.items() if any(rule in own["rules"] for own in summary.values())},
    )


def _place(context: str) -> tuple[int, str]:
    return CONTEXTS.index(context) if context in CONTEXTS else len(CONTEXTS), context


def _outcomes_chart(runs: Sequence[Score]) -> Chart:
    several = len({run["context"] for run in runs}) > 1
    names = [f"{run['model']}, {run['context']}" if several else run["model"] for run in runs]
    parts = [Series(outcome, [run[outcome] / run["size"] for run in runs]) for outcome in _OUTCOMES]
    return share_chart(names, parts, "Share of the questions", list(_OUTCOMES.values()))


def _contexts_chart(runs: Sequence[Score], models: Sequence[str]) -> Chart | None:
    contexts = sorted({run["context"] for run in runs}, key=_place)
    if len(runs) == 1:
        return None
    by_name, series = {(run["model"], run["context"]): run for run in runs}, []
    for model in models:
        own = [by_name.get((model, context), {}) for context in contexts]
        series.append(Series(model, [run.get("f1") for run in own], [run.get("f1_interval") for run in own]))
    return interval_chart(contexts, series, Axis("F1"))
