import numpy as np
import pytest

from ravenry.contract.config import IntervalOptions
from ravenry.contract.estimates import ratio
from ravenry.runtime.intervals import bounded_intervals, percentile_intervals, resample_ratios, student_quantile


@pytest.mark.parametrize("units", [400, 5000])
def test_the_interval_of_a_mean_is_the_normal_one(units):
    values = np.sort(np.random.default_rng(0).normal(size=(units, 1)), axis=0)  # sorted: blocks differ from each other
    samples = resample_ratios(units, lambda rows: (values[rows], np.ones_like(values[rows])), 1000, 0)
    margin = 1.96 * values.std() / units**0.5
    assert percentile_intervals(samples)[0] == pytest.approx(
        [values.mean() - margin, values.mean() + margin], abs=margin / 7
    )


def test_a_figure_with_no_denominator_has_no_interval():
    samples = resample_ratios(3, lambda rows: (np.ones((3, 2)), np.array([[2, 0]] * 3)), 10, 0)
    assert percentile_intervals(samples) == [None, None]
    assert bounded_intervals(samples, [0.5, np.nan], [3, 0]) == [pytest.approx([0.219, 0.781], abs=1e-3), None]


@pytest.mark.parametrize(
    ("right", "of", "expected"),
    [(9, 9, [0.7009, 1]), (0, 9, [0, 0.2991]), (8, 9, [0.565, 0.9801]), (1, 100, [0.0018, 0.0545])],
)
def test_a_share_at_an_edge_has_wilsons_interval(right, of, expected):
    estimate = ratio(np.arange(of) < right, 1, np.arange(of), IntervalOptions())
    assert estimate["interval"] == pytest.approx(expected, abs=1e-4)


def test_items_of_one_unit_do_not_narrow_the_interval_at_an_edge():
    estimate = ratio(np.ones(900), 1, np.arange(900) % 9, IntervalOptions())
    assert estimate["interval"] == pytest.approx([0.7009, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("freedom", "confidence", "tabled"),
    [(1, 0.95, 12.7062), (2, 0.999, 31.5991), (9, 0.95, 2.2622), (30, 0.99, 2.7500), (2_000_000, 0.95, 1.9600)],
)
def test_students_quantiles_are_the_tabled_ones(freedom, confidence, tabled):
    assert student_quantile(freedom, confidence) == pytest.approx(tabled, abs=2e-4)
