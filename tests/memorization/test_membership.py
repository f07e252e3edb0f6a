import numpy as np
import pandas as pd
import pytest

from ravenry.memorization.method.membership import auc, blind_scores, shows_membership


def test_a_tie_counts_half_and_perfect_separation_keeps_a_width():
    assert auc(pd.Series([1, 2, 3]), pd.Series([0, 2]))["value"] == pytest.approx(4.5 / 6)
    assert auc(pd.Series(range(10, 19)), pd.Series(range(10)))["interval"] == pytest.approx([0.7009, 1], abs=1e-4)
    assert auc(pd.Series([5, 6], ["one", "one"]), pd.Series([0, 1]))["interval"] is None


def test_the_interval_allows_for_windows_of_one_passage():
    rng, passages, covered = np.random.default_rng(0), np.repeat(np.arange(40), 5), 0
    for _ in range(300):
        members, others = (pd.Series(rng.normal(size=40)[passages] + shift, passages) for shift in (1, 0))
        low, high = auc(members, others)["interval"]
        covered += low <= 0.7602 <= high  # the normal distribution at 1 / sqrt(2)
    assert 0.92 <= covered / 300 <= 0.98


@pytest.mark.parametrize(("topic_shift", "low", "high"), [(0, 0.4, 0.6), (150, 0.95, 1)])
def test_the_blind_baseline_sees_a_change_of_topic_and_nothing_else(topic_shift, low, high):
    rng, is_member = np.random.default_rng(0), np.arange(800) < 200
    passages = np.arange(800) // 2  # the two windows of a passage are alike, which must not leak
    tokens = rng.integers(500, size=(400, 40))[passages] + topic_shift * is_member[:, None]
    scores = pd.Series(blind_scores(tokens.tolist(), is_member, passages.astype(str)), passages)
    blind = auc(scores[is_member], scores[~is_member])
    assert low <= blind["value"] <= high
    assert shows_membership({"interval": [0.8, 0.9]}, blind) == (topic_shift == 0)
