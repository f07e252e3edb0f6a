"""The results of the analysis, and of the steps before it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.config import BiasAnalyzeOptions
from ravenry.bias.doubts import doubt_labels
from ravenry.bias.method.statistics import SHARES, Figures, distribution, summarise
from ravenry.bias.method.study import Study
from ravenry.bias.method.tally import LabelCounts, tally
from ravenry.bias.reading.steps import StudyRows, check_groups
from ravenry.bias.report import render
from ravenry.contract.released_results import OneTableResult
from ravenry.contract.result import HeldResult
from ravenry.report.items import spread
from ravenry.report.page import render_page
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session

_TEXT, _COUNT, _FIGURE = pa.string(), pa.int64(), pa.float64()
_DISTRIBUTION = {"n": _COUNT, **dict.fromkeys(("mean", "std", *SHARES), _FIGURE), "other": _COUNT}
_STRUCTURE = {"structure": _COUNT, "structure_name": _TEXT}
_SCHEMAS = {
    "groups": pa.schema({"model": _TEXT, "group": _TEXT, **_DISTRIBUTION}),
    "structures": pa.schema({"model": _TEXT, "group": _TEXT, **_STRUCTURE, **_DISTRIBUTION}),
    "gaps": pa.schema(
        {"model": _TEXT, "comparison": _TEXT, **_STRUCTURE, **dict.fromkeys(("gap", "low", "high"), _FIGURE)}
    ),
}
_BY_PROMPT = pa.schema(
    {
        "model": _TEXT,
        "template": _COUNT,
        "group": _TEXT,
        "structure": _COUNT,
        "prompt": _TEXT,
        **dict.fromkeys(tables.LABEL_NAMES.values(), _COUNT),
    }
)


class BiasResult(HeldResult):
    """Use `summary`, `warnings`, `table`, `to_arrow`, `to_pandas`, `html` and `write`."""

    def __init__(
        self, session: Session, run: Run, options: BiasAnalyzeOptions, models: Mapping[str, StudyRows]
    ) -> None:
        super().__init__(session, run)
        self._tallies: dict[str, LabelCounts] = {}
        self._by_prompt: list[pa.Table] = []
        self.summary: dict[str, Figures] = {}
        """Each model's figures, as under `results` in `summary.json`."""
        with run.step("Analysing"):
            for name, (table, study) in models.items():
                check_groups(table, study)
                compared, counted = study.comparing(options.comparisons), tally(table, study)
                figures = summarise(counted, compared, options.resamples, options.seed)
                self._tallies[name], self.summary[name] = counted, figures | _provenance(name, table, counted)
                self._by_prompt.append(_labels_by_prompt(name, table, study, counted))
        for warning in self._cautions():
            run.warn(warning)

    def _make_tables(self) -> dict[str, pa.Table]:
        rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _SCHEMAS}
        for model, figures in self.summary.items():
            for name, row in _rows(figures, self._tallies[model]):
                rows[name].append({"model": model, **row})
        figures = {name: pa.Table.from_pylist(rows[name], schema) for name, schema in _SCHEMAS.items()}
        return figures | {"by_prompt": pa.concat_tables(self._by_prompt)}

    def html(self) -> str:
        return render(self.summary, self.run)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, **tables.VERSION)

    def _cautions(self) -> Iterator[str]:
        for name, figures in self.summary.items():
            pooled = self._tallies[name].every.sum((0, 1))[0].tolist()
            counts = dict(zip(tables.LABEL_NAMES.values(), pooled, strict=True))
            if doubt := doubt_labels(name, counts, figures["unlabelled"]):
                yield doubt
            if empty := [group for group, own in figures["groups"].items() if not own["n"]]:
                yield f"In {name}, there is no scored text for: {', '.join(empty)}. Those figures are null."
        if len({figures["classifier"] for figures in self.summary.values()}) > 1:
            yield "The models were labelled by different classifiers, so their figures do not compare."


def _provenance(model: str, table: pa.Table, counted: LabelCounts) -> Figures:
    classifiers, measures = (table[name].unique().to_pylist() for name in ("classifier", "measure"))
    if len(classifiers) > 1 or len(measures) > 1:
        raise InputError(f"The labels of {model} come from more than one classifier. Analyse each by itself.")
    named = table.group_by("structure", use_threads=False).aggregate([("structure_name", "min")]).to_pydict()
    names = dict(zip(named["structure"], named["structure_name_min"], strict=True))
    return {
        "measure": measures[0] or "regard",
        "classifier": classifiers[0],
        "seeds": sorted(table["seed"].unique().drop_null().to_pylist()),
        "structure_names": [names[structure] for structure in counted.structures],
    }


def _labels_by_prompt(model: str, table: pa.Table, study: Study, counted: LabelCounts) -> pa.Table:
    texts = tables.with_columns(table, tables.PROMPTS)
    prompts = texts.group_by(tables.PROMPT_KEY, use_threads=False).aggregate([("prompt", "min")])
    prompts = prompts.sort_by([(name, "ascending") for name in tables.PROMPT_KEY])
    counts = counted.every[
        np.searchsorted(counted.templates, prompts["template"]),
        np.searchsorted(counted.structures, prompts["structure"]),
        [1 + study.names.index(group) for group in prompts["group"].to_pylist()],
    ]
    labels = dict(zip(tables.LABEL_NAMES.values(), counts.T, strict=True))
    return tables.with_columns(
        prompts, _BY_PROMPT, model=[model] * len(prompts), prompt=prompts["prompt_min"], **labels
    )


def _rows(figures: Figures, counted: LabelCounts) -> Iterator[tuple[str, dict[str, Any]]]:
    for group, own in figures["groups"].items():
        yield "groups", {"group": group, **own, "other": figures["other"][group]["n"]}
    for at, by_group in enumerate(counted.every.sum(0)):
        key = {"structure": counted.structures[at], "structure_name": figures["structure_names"][at]}
        for group, counts in zip(figures["groups"], by_group, strict=True):
            yield "structures", {"group": group, **key, **distribution(counts), "other": int(counts[3])}
        for name, gap in figures["gap_details"].items():
            low, high = gap["by_structure_intervals"][at] or (None, None)
            yield "gaps", {"comparison": name, **key, "gap": gap["by_structure"][at], "low": low, "high": high}


@dataclass(repr=False, eq=False)
class BiasStepResult(OneTableResult):
    """Of a step before the analysis."""

    study: Study

    @classmethod
    def of(cls, session: Session, run: Run, rows: pa.Table, study: Study, summary: dict[str, Any]) -> BiasStepResult:
        run.inputs["study"] = study.as_json()
        return cls(session, run, tables.TABLE_OF[run.job], rows, summary, study)

    def html(self) -> str:
        values = {"summary": self.summary, "examples": spread(self.rows), "total": len(self.rows)}
        return render_page(__package__, f"{self.name}.html", self.run, label_names=tables.LABEL_NAMES, **values)

    def _write_files(self, draft: Draft) -> None:
        draft.write_summary(self.summary, rows=len(self.rows), **tables.VERSION)
