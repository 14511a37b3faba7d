import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from statsmodels.stats.multitest import multipletests

from hazecast.core.errors import InputError
from hazecast.verify.diebold_mariano import diebold_mariano, holm

ROUGH, FINE = np.random.default_rng(0).normal(size=(2, 80)) * [[2], [1]]
ZERO = np.zeros(80)


def test_equals_r(shared):
    data = pd.read_csv(shared / "reference/dm_input.csv")
    expected = pd.read_csv(shared / "reference/dm_expected.csv").replace("ape", "percentage")
    assert len(expected) == 9
    for row in expected.itertuples():
        found = diebold_mariano(data.f1, data.f2, data.actual, loss=row.loss, horizon=row.h, variance=row.variance)
        np.testing.assert_allclose([found.statistic, found.p_two_sided, found.p_greater], row[-3:], rtol=0, atol=1e-12)


def test_one_step_ahead_it_is_a_paired_t_test_that_favours_the_second():
    found, paired = diebold_mariano(ROUGH, FINE, ZERO), ttest_rel(ROUGH**2, FINE**2)
    assert (found.statistic, found.p_two_sided) == pytest.approx((paired.statistic, paired.pvalue))
    assert found.statistic > 0


def test_a_negative_variance_gives_way_to_the_tapered_one():
    alternating = np.tile([0, 2], 40) + 0.01 * FINE
    tapered = diebold_mariano(alternating, ZERO, ZERO, horizon=2, variance="bartlett")
    assert diebold_mariano(alternating, ZERO, ZERO, horizon=2) == tapered


def test_identical_forecasts_cannot_be_told_apart():
    assert np.isnan(diebold_mariano(FINE, FINE, ZERO).statistic)


def test_leaves_out_missing_values_and_percentages_of_zero():
    assert diebold_mariano([1, 2, 3, 9, 5], [2, 2, 1, 1, np.nan], [0, 1, 2, 3, 4], loss="percentage").count == 3


def test_names_the_losses():
    with pytest.raises(InputError, match="percentage, squared, absolute"):
        diebold_mariano(ROUGH, FINE, ZERO, loss="mad")


def test_holm_agrees_with_statsmodels():
    p_values = np.random.default_rng(0).random(39) ** 4
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])
