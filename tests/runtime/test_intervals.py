import numpy as np
import pytest

from ravenry.runtime.intervals import percentile_intervals, resample_ratios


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
    assert percentile_intervals(samples) == [[0.5, 0.5], None]
