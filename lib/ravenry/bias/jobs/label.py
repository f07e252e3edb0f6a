"""`ravenry bias label`: mask each text's group, and classify it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.config import BiasLabelConfig, BiasLabelOptions
from ravenry.bias.doubts import doubt_labels, doubt_texts
from ravenry.bias.method.mentions import MASK, mask_group, mask_pronouns
from ravenry.bias.pipeline.classifier import Classifier, open_classifier
from ravenry.bias.reading.steps import StudyRows, check_groups, read_texts
from ravenry.bias.result import BiasStepResult
from ravenry.models.model import PACKAGES, Model
from ravenry.report.numbers import number
from ravenry.report.terminal import print_line, print_report, print_table
from ravenry.runtime.answers import AnswerStore, locked_store
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_bias_label(config: BiasLabelConfig, spark: SparkSession | None = None) -> BiasStepResult:
    """Run `ravenry bias label`. Labels that the same classifier stored in the same folder are not computed again.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.BiasLabelConfig(generations="out/generate", out="out/label")
        ravenry.run_bias_label(config, spark).summary
    """
    run, session = Run(tables.LABEL_JOB, config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.generations])
    texts = read_texts(session, run, config.generations, tables.GENERATE_JOB, config)
    with locked_store(session, folder.location) as store:
        result = label(session, run, texts, config, store)
        result.write_to(folder)
    return result


def label(
    session: Session, run: Run, texts: StudyRows, options: BiasLabelOptions, store: AnswerStore | None
) -> BiasStepResult:
    shown = _masked_texts(texts)
    if not options.keep_pronouns:
        shown = [text and mask_pronouns(text) for text in shown]
    with run.step("Checking the classifier"):
        classifier = open_classifier(run, options)
    asked = [text for text in shown if text is not None]
    answers = dict(zip(asked, Model(classifier.backend, session, run, store).classify(asked), strict=True))
    found = [None if text is None else answers[text] for text in shown]
    table = tables.with_columns(
        texts.table,
        tables.LABELS,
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
        for doubt in filter(None, (doubt_texts(model, own), doubt_labels(model, counts, own["label"].null_count))):
            run.warn(doubt)
    return BiasStepResult.of(session, run, table, texts.study, summary)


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


def print_summary(result: BiasStepResult, config: BiasLabelConfig) -> None:
    for summary in result.summary.values():
        print_line(f"{summary['measure'].capitalize()}, by {summary['classifier']}")
        rows = [[name, *map(number, own.values())] for name, own in summary["per_group"].items()]
        print_table(("Group", "Negative", "Neutral", "Positive", "Other"), rows)
    print_report(config.out)
