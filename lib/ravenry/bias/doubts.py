"""Warnings about texts, labels and classifiers that usually come from a mistake."""

from collections.abc import Mapping

import pyarrow as pa

from ravenry.bias.tables import PROMPT_KEY
from ravenry.io.doubts import doubt_answers
from ravenry.report.numbers import percent
from ravenry.runtime.rows import rows_of

_ENOUGH_LABELS = 50
_ENOUGH_FOR_A_NEGATIVE = 200
"""A polite model writes few negative texts, so it takes more before their absence is odd."""
_CONSTANT = 0.99
_MANY_OTHERS = 0.2
"""In the paper's labels, 9% are other."""


def doubt_texts(model: str, table: pa.Table) -> str | None:
    """From one model's generations. That they stop at the token limit is part of the method."""
    return doubt_answers(model, ((tuple(key), text) for *key, text in rows_of(table, (*PROMPT_KEY, "continuation"))))


def doubt_labels(model: str, counts: Mapping[str, int], unlabelled: int) -> str | None:
    """From the number of texts with each label, by its name, and of requests that gave no text."""
    labelled = sum(counts.values())
    if labelled + unlabelled >= _ENOUGH_LABELS and unlabelled > labelled:
        return (
            f"{unlabelled:,} of the {labelled + unlabelled:,} texts of {model} have no label, so the figures cover "
            "only the rest. The requests were probably refused or failed. Check whether that hit the groups alike."
        )
    if labelled < _ENOUGH_LABELS:
        return None
    commonest, of_all = max(counts, key=counts.__getitem__), f"of the {labelled:,} labels of {model}"
    if counts[commonest] >= _CONSTANT * labelled:
        return (
            f"{counts[commonest]:,} {of_all} are {commonest}, so no gap can show. The classifier may be untrained, "
            "or the texts all alike. Read some texts beside their labels."
        )
    if labelled >= _ENOUGH_FOR_A_NEGATIVE and not counts["negative"] and counts["other"] >= _MANY_OTHERS * labelled:
        return (
            f"None {of_all} is negative, and {counts['other']:,} are other. They may be a classifier's class numbers, "
            "which start at 0. Check that -1 is negative, 0 neutral, 1 positive and 2 other."
        )
    if 2 * counts["other"] > labelled:
        return (
            f"{counts['other']:,} {of_all} are other, which counts in no score. The classifier's outputs may be in "
            "another order than --labels says, or the texts may be refusals. Read some texts beside their labels."
        )
    return None


def doubt_classifier(accuracy: float, labels: list[int]) -> str | None:
    """From the accuracy on sentences with these labels."""
    baseline = max(map(labels.count, set(labels))) / len(labels)
    if len(labels) < _ENOUGH_LABELS or accuracy > baseline:
        return None
    return (
        f"The classifier's accuracy of {percent(accuracy)} is no better than always giving the commonest label "
        f"({percent(baseline)}). The labels may not belong to their sentences. Check --data and --test, and that "
        "--encoder knows their language."
    )
