"""Seeded simulations of the paired interval, with a known true difference."""

import numpy as np
import pandas as pd
import pytest

from ravenry.audit.comparison.differences import Differences
from ravenry.audit.comparison.paired import paired
from ravenry.contract.units import Units

_RUNS = 400


def units(above, below=1, **more):
    return Units.of(pd.DataFrame({"item": range(len(above))}), "", above, below, **more)


def right_or_wrong(rng, size=100):
    ease = rng.random(size)
    again = np.where(rng.random(size) < 0.5, ease, rng.random(size))
    return units(ease < 0.6), units(again < 0.7), 0.1


def passages(rng, size=40):
    tokens, ease = rng.integers(20, 200, (2, size)), rng.uniform(0.2, 0.7, size)
    return units(rng.binomial(tokens[0], ease), tokens[0]), units(rng.binomial(tokens[1], ease + 0.02), tokens[1]), 0.02


def subjects(rng, size=50):
    subject = np.repeat(np.arange(size), rng.integers(1, 8, size))
    known, gain = rng.uniform(0.3, 0.6, size)[subject], rng.uniform(-0.25, 0.35, size)[subject]
    before, after = rng.random((2, len(subject))) < [known, known + gain]
    return units(before, unit=subject), units(after, unit=subject), 0.05


def paradigms(rng):
    part = np.repeat([0, 1, 2], [30, 60, 200])
    before, after = rng.random((2, len(part))) < np.array([[0.5, 0.7, 0.9], [0.8, 0.6, 0.85]])[:, part]
    return units(before, part=part), units(after, part=part), 0.05


@pytest.mark.parametrize("simulate", [right_or_wrong, passages, subjects, paradigms])
def test_the_interval_covers_the_true_difference(simulate):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(_RUNS):
        before, after, truth = simulate(rng)
        low, high = paired(before, after).interval(0.95, of_shares=True)
        covered += low <= truth <= high
    assert 0.93 <= covered / _RUNS <= 0.97


def test_a_model_does_not_differ_from_itself_but_may_on_unseen_items():
    own = units(np.arange(9) < 5)
    (row,) = Differences({"a": {"facts.f1": own}, "b": {"facts.f1": own}}, "a").rows
    assert (row["difference"], row["differs"], row["higher"], row["lower"]) == (0, False, 0, 0)
    assert row["interval"] == pytest.approx([-0.2991, 0.2991], abs=1e-4)


def test_pairing_finds_a_gap_that_overlapping_intervals_hide_and_more_comparisons_widen_it():
    before, after = units(np.arange(30) < 12), units(np.arange(30) < 20)
    (alone,) = Differences({"a": {"facts.f1": before}, "b": {"facts.f1": after}}, "a").rows
    assert alone["differs"] and alone["difference"] == pytest.approx(8 / 30) and alone["higher"] == 8
    many = Differences({"a": {"facts.f1": before}} | {str(name): {"facts.f1": after} for name in range(20)}, "a")
    assert many.confidence == 1 - 0.05 / 20 and many.rows[0]["uncorrected_interval"] == alone["interval"]
    assert not many.rows[0]["differs"]


def test_items_are_paired_by_what_they_are_and_not_by_their_order():
    def answers(prompts, right):
        return Units.of_passages(pd.DataFrame({"prompt": list(prompts), "passage": range(len(prompts))}), right)

    pair = paired(answers("abcc", [1, 0, 1, 0]), answers("xccba", [1, 1, 0, 1, 1]))
    assert (pair.difference, pair.unshared, pair.changed().label.tolist()) == (0.25, 1, ["b"])
    assert paired(answers("ab", [1, 0]), answers("xy", [1, 0])) is None
