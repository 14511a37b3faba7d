import numpy as np
import pytest
from sklearn import metrics

from hazecast.core.errors import InputError
from hazecast.verify.accuracy import MEASURES, direction_accuracy, mape, performance_parameter, rmse, sdape

PREDICTED, OBSERVED = np.random.default_rng(0).uniform(20, 300, (2, 50))


def test_agrees_with_scikit_learn():
    assert mape(PREDICTED, OBSERVED) == pytest.approx(100 * metrics.mean_absolute_percentage_error(OBSERVED, PREDICTED))
    assert rmse(PREDICTED, OBSERVED) == pytest.approx(metrics.root_mean_squared_error(OBSERVED, PREDICTED))
    r2 = metrics.r2_score(OBSERVED, PREDICTED)
    assert performance_parameter(PREDICTED, OBSERVED) == pytest.approx(1 - np.sqrt(1 - r2))


def test_sdape_is_symmetric_and_counts_two_zeros_as_no_error():
    assert sdape([30, 0], [10, 0]) == sdape([10, 0], [30, 0]) == 50


def test_direction_is_not_taken_across_a_gap():
    assert direction_accuracy([1, 2, 3, 4], [1, 2, np.nan, 0]) == 1


@pytest.mark.parametrize("measure", MEASURES.values())
def test_missing_pairs_are_skipped_and_nothing_left_is_nan(measure):
    assert measure([*PREDICTED, np.nan, 5], [*OBSERVED, 999, np.nan]) == pytest.approx(measure(PREDICTED, OBSERVED))
    assert np.isnan(measure([np.nan], [1])) and np.isnan(measure([], []))
    with pytest.raises(InputError, match="cannot be compared"):
        measure([1, 2], [1])


def test_pp_is_undefined_for_constant_observations():
    assert np.isnan(performance_parameter([1, 2, 3], [0.1, 0.1, 0.1]))
