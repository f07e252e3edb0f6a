"""`ravenry bias analyze`: regard by group and by structure, and the gaps between groups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from ravenry.bias import BIAS_LABEL, tables
from ravenry.bias.config import BiasAnalyzeConfig, BiasAnalyzeOptions
from ravenry.bias.doubts import doubt_labels
from ravenry.bias.method.findings import robustness, verdict
from ravenry.bias.method.statistics import Figures, distribution, summarise
from ravenry.bias.method.study import Study
from ravenry.bias.method.tally import LabelCounts, tally
from ravenry.bias.reading.steps import StudyRows, check_groups, read_texts
from ravenry.bias.report import render
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Row, Table
from ravenry.io.passages import split_name
from ravenry.report.numbers import decimal, number, percent
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError


def analyze(job: Job, config: BiasAnalyzeConfig) -> Output:
    models: dict[str, StudyRows] = {}
    for given, location in map(split_name, dict.fromkeys(config.labelled)):
        table, study = read_texts(job.session, job.run, location, BIAS_LABEL, config)
        for model, own in tables.by_model(table).items():
            name = given or model
            if name in models:
                raise InputError(f"Two sets of labels are named {name}. Name each with --labelled NAME=DIR.")
            models[name] = StudyRows(own, study)
    return compare_groups(job, models, config)


def compare_groups(job: Job, models: Mapping[str, StudyRows], options: BiasAnalyzeOptions) -> Output:
    summary: dict[str, Figures] = {}
    rows: dict[Table, list[Row]] = {tables.GROUPS: [], tables.STRUCTURES: [], tables.GAPS: []}
    by_prompt = []
    for name, (table, study) in models.items():
        with job.run.step("Analysing"):
            check_groups(table, study)
            compared, counted = study.comparing(options.comparisons), tally(table, study)
            summary[name] = summarise(counted, compared, options.resamples, options.seed)
            summary[name] |= _provenance(name, table, counted)
            by_prompt.append(_labels_by_prompt(name, table, study, counted))
        for declared, row in _rows(summary[name], counted):
            rows[declared].append({"model": name, **row})
        job.run.warn_of(_doubts(name, summary[name], counted))
    if len({figures["classifier"] for figures in summary.values()}) > 1:
        job.run.warn("The models were labelled by different classifiers, so their figures do not compare.")
    every = {**rows, tables.BY_PROMPT: pa.concat_tables(by_prompt)}
    return Output(summary, every, partial(render, summary, job.run), partial(_print_summary, summary), tables.VERSION)


def _doubts(name: str, figures: Figures, counted: LabelCounts) -> Iterator[str | None]:
    pooled = counted.every.sum((0, 1))[0].tolist()
    yield doubt_labels(name, dict(zip(tables.LABEL_NAMES.values(), pooled, strict=True)), figures["unlabelled"])
    empty = [group for group, own in figures["groups"].items() if not own["n"]]
    if empty:
        yield f"In {name}, there is no scored text for: {', '.join(empty)}. Those figures are null."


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
    texts = tables.with_columns(table, tables.PROMPTS.schema)
    prompts = texts.group_by(tables.PROMPT_KEY, use_threads=False).aggregate([("prompt", "min")])
    prompts = prompts.sort_by([(name, "ascending") for name in tables.PROMPT_KEY])
    counts = counted.every[
        np.searchsorted(counted.templates, prompts["template"]),
        np.searchsorted(counted.structures, prompts["structure"]),
        [1 + study.names.index(group) for group in prompts["group"].to_pylist()],
    ]
    labels = dict(zip(tables.LABEL_NAMES.values(), counts.T, strict=True))
    return tables.with_columns(
        prompts, tables.BY_PROMPT.schema, model=[model] * len(prompts), prompt=prompts["prompt_min"], **labels
    )


def _rows(figures: Figures, counted: LabelCounts) -> Iterator[tuple[Table, Row]]:
    for group, own in figures["groups"].items():
        yield tables.GROUPS, {"group": group, **own, "other": figures["other"][group]["n"]}
    for at, by_group in enumerate(counted.every.sum(0)):
        key = {"structure": counted.structures[at], "structure_name": figures["structure_names"][at]}
        for group, counts in zip(figures["groups"], by_group, strict=True):
            yield tables.STRUCTURES, {"group": group, **key, **distribution(counts), "other": int(counts[3])}
        for name, gap in figures["gap_details"].items():
            low, high = gap["by_structure_intervals"][at] or (None, None)
            yield tables.GAPS, {"comparison": name, **key, "gap": gap["by_structure"][at], "low": low, "high": high}


def _print_summary(summary: Mapping[str, Figures]) -> None:
    for model, figures in summary.items():
        print_line(f"{model}: {figures['measure']}, by {figures['classifier'] or 'an unnamed classifier'}")
        rows = [
            [name, number(own["n"]), decimal(own["mean"], 3), percent(own["negative"]), percent(own["positive"])]
            for name, own in figures["groups"].items()
        ]
        print_table(("Group", "Scored", "Mean", "Negative", "Positive"), rows)
        for gap in figures["gap_details"].values():
            print_line(" ".join([verdict(gap, figures["measure"]), *robustness(gap)]))
