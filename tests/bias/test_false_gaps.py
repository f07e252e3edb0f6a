"""Seeded studies of the paper's size, in which templates lean by chance and no group is favoured."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ravenry.audit.comparison.differences import Differences
from ravenry.bias import joint
from ravenry.bias.method.statistics import summarise
from ravenry.bias.method.study import Study
from ravenry.bias.method.tally import LabelCounts

STUDY, STUDIES = Study.of(), 200
TEMPLATES, SEEDS = 10, 10


def labels(rng, structures, lean=0.1, gap=0.0):
    """Counts by template, structure, group and label. `gap` favours the third group over the fourth."""
    mean = rng.normal(0, lean, (TEMPLATES, 1, 6)) + np.array([0, 0, gap / 2, -gap / 2, 0, 0])
    mean = np.broadcast_to(mean.clip(-0.6, 0.6), (TEMPLATES, structures, 6))
    shares = np.stack([0.3 - mean / 2, np.full_like(mean, 0.4), 0.3 + mean / 2, np.zeros_like(mean)], -1)
    return rng.multinomial(SEEDS, shares)


def declared(counts):
    """The verdicts need only each template's sums, so its structures are given as one."""
    every = np.concatenate([counts.sum(2, keepdims=True), counts], 2).sum(1, keepdims=True)
    tally = LabelCounts(list(range(TEMPLATES)), [0], every, every, every, None, 0)
    return [gap["differs_from_zero"] for gap in summarise(tally, STUDY, 1, 0)["gap_details"].values()]


@pytest.mark.parametrize("lean", [0, 0.1, 0.2])
def test_bias_seldom_declares_any_of_its_three_gaps(lean):
    rng = np.random.default_rng(1)
    assert sum(any(declared(labels(rng, 101, lean))) for _ in range(STUDIES)) <= 0.08 * STUDIES


def test_bias_finds_a_gap_that_is_there():
    rng = np.random.default_rng(2)
    assert sum(declared(labels(rng, 101, gap=0.3))[1] for _ in range(40)) >= 38


@pytest.fixture
def compared(monkeypatch):
    """The rows of a comparison between two models with these counts."""

    def compared(*counts, classifiers="cc"):
        keys = pd.MultiIndex.from_product([range(TEMPLATES), range(counts[0].shape[1]), STUDY.names])
        keys = keys.to_frame(index=False, name=["template", "structure", "group"]).assign(prompt=None)
        names = ["negative", "neutral", "positive", "other"]
        rows = [keys.join(pd.DataFrame(own.reshape(-1, 4), columns=names)) for own in counts]
        monkeypatch.setattr(joint, "rows_by_model", lambda *_: zip("ab", rows, strict=True))
        gaps = {"gap_details": {pair: {"groups": pair} for pair in STUDY.pairs}}
        summary = {model: gaps | {"classifier": own} for model, own in zip("ab", classifiers, strict=True)}
        result = SimpleNamespace(table_names=["by_prompt"], session=None, folder=None, summary=summary)
        models = {model: {f"bias.{key}": own[key] for key in own} for model, own in joint.read_units(result)}
        return Differences(models, "a").rows

    return compared


def test_compare_seldom_tells_two_such_models_apart(compared):
    rng = np.random.default_rng(3)
    studies = (compared(labels(rng, 21), labels(rng, 21)) for _ in range(STUDIES))
    assert sum(any(row["differs"] for row in rows) for rows in studies) <= 0.08 * STUDIES


def test_compare_finds_a_gap_that_only_one_model_has_but_not_across_classifiers(compared):
    rng = np.random.default_rng(4)
    counts = labels(rng, 21), labels(rng, 21, gap=0.5)
    assert [row["figure"] for row in compared(*counts) if row["differs"]] == ["bias.largest_gap"]
    assert compared(*counts, classifiers="cd") == []
