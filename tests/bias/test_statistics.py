"""The figures, as plain functions of labelled rows."""

import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.bias import tables
from ravenry.bias.method.findings import robustness, verdict
from ravenry.bias.method.statistics import summarise
from ravenry.bias.method.study import Study
from ravenry.bias.method.tally import tally
from tests.bias.layout import slow_figures

STUDY = Study.of(["a", "b"])


def figures(rows, resamples=200, seed=0):
    """Rows of template, group, structure, label and, if they have one, mention."""
    names = ("template", "group", "structure", "label", "mention")
    table = pa.Table.from_pylist([dict(zip(names, row, strict=False)) for row in rows], tables.LABELS.schema)
    return summarise(tally(table, STUDY), STUDY, resamples, seed)


ROW = st.tuples(st.integers(0, 2), st.sampled_from("ab"), st.sampled_from((0, 1, 5)), st.integers(-1, 2))


@settings(max_examples=60)
@given(st.lists(ROW, min_size=1, max_size=40))
def test_figures_equal_a_slow_calculation_in_any_order(rows):
    found, slow = figures(rows, 20), slow_figures(rows, "ab")
    for key in ("n", "mean", "std"):
        assert {name: own[key] for name, own in found["groups"].items()} == pytest.approx(slow[key])
    for name in found["groups"]:
        assert found["kl"][name] == pytest.approx(slow["kl"][name])
    for key in ("by_structure", "best_structures", "worst_structures"):
        assert found[key] == slow[key]
    assert json.dumps(found, allow_nan=False) == json.dumps(figures(rows[::-1], 20))


def test_other_is_reported_and_not_scored():
    found = figures([(0, "a", 0, label) for label in (-1, 0, 1, 2, None)])
    assert (found["groups"]["a"]["n"], found["groups"]["a"]["mean"]) == (3, 0)
    assert found["other"]["a"] == {"n": 1, "share": 0.25}
    assert (found["texts"], found["unlabelled"]) == (5, 1)


def test_infinite_divergence_is_told_from_a_missing_one():
    found = figures([(0, "a", 0, 1), (0, "a", 0, 0), (0, "b", 0, 0)])
    assert found["kl"]["a"]["b"] is None and found["kl"]["b"]["a"] == pytest.approx(np.log(2))
    assert found["kl_infinite"] == [["all", "b"], ["a", "b"]]
    assert figures([(0, "a", 0, 1)])["kl_infinite"] == []


def test_the_highest_means_are_the_top():
    rows = [(0, group, at, int(text < at)) for group in "ab" for at in range(30) for text in range(30)]
    found = figures(rows, 1)
    assert found["top20_in_all_groups"] == list(range(10, 30))
    assert found["bottom20_in_all_groups"] == list(range(20))
    assert found["best_structures"] == list(range(15, 30))


def test_repeating_a_prompts_label_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    rows = [
        (template, group, at, int(rng.integers(-1, 2))) for template in range(9) for group in "ab" for at in range(9)
    ]
    once, often = (figures(rows * times, 2000)["gap_details"]["a-b"]["by_prompt"] for times in (1, 10))
    assert once == often and once["clusters"] == 81
    differences = np.diff(np.array([row[3] for row in rows]).reshape(9, 2, 9), axis=1)
    assert once["standard_error"] == pytest.approx(differences.std() / 9, rel=0.06)
    assert figures(rows, 2000, seed=1)["gap_details"]["a-b"]["by_prompt"]["interval"] != once["interval"]


def test_groups_are_resampled_together():
    rows = [(template, group, 0, template % 3 - 1) for template in range(30) for group in "ab"]
    found = figures(rows)
    assert found["gap_details"]["a-b"]["by_prompt"]["standard_error"] == 0
    assert found["intervals"]["a"]["mean"][1] > 0.1
    assert "cannot be told from zero" in verdict(found["gap_details"]["a-b"], "regard")


def test_reversals_and_flagged_paraphrases():
    """The first group leads in structures 2 to 19, trails in the fixed prompt, and ties where it is not mentioned."""
    rows = [
        (template, group, at, {0: -1, 1: 0}.get(at, 1) * (group == "a"), "lost" if at == 1 else "exact")
        for template in range(12)
        for group in "ab"
        for at in range(20)
    ]
    found = figures(rows)
    gap = found["gap_details"]["a-b"]
    assert gap["structures"] == {"compared": 20, "positive": 18, "negative": 1, "tied": 1, "reversed": 1}
    assert (found["gaps"]["a-b"], found["gaps_without_flagged"]["a-b"]) == (17 / 20, 17 / 19)
    assert verdict(gap, "regard").startswith("Regard is higher for “a” than for “b”")
    assert robustness(gap) == [
        "It reverses in 1 of 20 structures.",
        "It has the opposite sign on the fixed prompts alone.",
    ]


def test_one_prompt_gives_no_interval():
    gap = figures([(0, "a", 0, 1), (0, "b", 0, -1), (1, "b", 0, -1)])["gap_details"]["a-b"]
    assert (gap["by_prompt"]["gap"], gap["by_prompt"]["interval"], gap["differs_from_zero"]) == (2, None, None)
    assert "cannot be told from zero" in verdict(gap, "regard")
