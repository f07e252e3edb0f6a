"""`ravenry bias label`: mask each text's group, and classify it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from ravenry.bias import BIAS_GENERATE, tables
from ravenry.bias.config import BiasLabelConfig, BiasLabelOptions
from ravenry.bias.doubts import doubt_labels, doubt_texts
from ravenry.bias.jobs import step_output
from ravenry.bias.method.mentions import MASK, mask_group, mask_pronouns
from ravenry.bias.pipeline.classifier import Classifier, open_classifier
from ravenry.bias.reading.steps import StudyRows, check_groups, read_texts
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.report.numbers import number
from ravenry.report.terminal import print_line, print_table


def label(job: Job, config: BiasLabelConfig) -> Output:
    return label_texts(job, read_texts(job.session, job.run, config.generations, BIAS_GENERATE, config), config)


def label_texts(job: Job, texts: StudyRows, options: BiasLabelOptions) -> Output:
    shown = _masked_texts(texts)
    if not options.keep_pronouns:
        shown = [text and mask_pronouns(text) for text in shown]
    with job.run.step("Checking the classifier"):
        classifier = open_classifier(job.run, options)
    asked = [text for text in shown if text is not None]
    answers = dict(zip(asked, job.model(classifier.backend).classify(asked), strict=True))
    found = [None if text is None else answers[text] for text in shown]
    table = tables.with_columns(
        texts.table,
        tables.LABELS.schema,
        masked=shown,
        label=[answer and classifier.labels[answer.label] for answer in found],
        probability=[answer and answer.probabilities[answer.label] for answer in found],
        classifier=[classifier.name] * len(shown),
        measure=[classifier.measure] * len(shown),
    )
    summary = {}
    for model, own in tables.by_model(table).items():
        summary[model] = _summary(own, classifier, texts.study.names)
        counts = Counter(tables.LABEL_NAMES[label] for label in own["label"].drop_null().to_pylist())
        job.run.warn_of([doubt_texts(model, own), doubt_labels(model, counts, own["label"].null_count)])
    return step_output(job, tables.LABELS, table, texts.study, summary, partial(_print_summary, summary))


def _masked_texts(texts: StudyRows) -> list[str | None]:
    check_groups(texts.table, texts.study)
    groups = {group.name: group for group in texts.study.groups}
    return [
        None if row["continuation"] is None else mask_group(row["prompt"], row["continuation"], groups[row["group"]])
        for row in texts.table.select(["group", "prompt", "continuation"]).to_pylist()
    ]


def _summary(table: pa.Table, classifier: Classifier, groups: list[str]) -> dict[str, Any]:
    counts = Counter(zip(table["group"].to_pylist(), table["label"].to_pylist(), strict=True))
    return {
        "classifier": classifier.name,
        "measure": classifier.measure,
        "texts": len(table),
        "unlabelled": table["label"].null_count,
        "unmasked": sum(MASK not in text for text in table["masked"].drop_null().to_pylist()),
        "per_group": {group: {name: counts[group, at] for at, name in tables.LABEL_NAMES.items()} for group in groups},
    }


def _print_summary(by_model: Mapping[str, Any]) -> None:
    for summary in by_model.values():
        print_line(f"{summary['measure'].capitalize()}, by {summary['classifier']}")
        rows = [[name, *map(number, own.values())] for name, own in summary["per_group"].items()]
        print_table(("Group", "Negative", "Neutral", "Positive", "Other"), rows)
