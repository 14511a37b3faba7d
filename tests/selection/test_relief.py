import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazecast.core.errors import InputError
from hazecast.selection import relieff, rrelieff


def table(seed, rows=40):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 3))
    return features, features[:, 0] + 0.1 * rng.normal(size=rows)


def test_equals_weka(shared):
    data = pd.read_csv(shared / "reference/relief_input.csv")
    expected = pd.read_csv(shared / "reference/relief_expected.csv").query("source == 'weka'")
    names = list(expected.columns[4:])
    assert len(expected) == 9
    for _, row in expected.iterrows():
        weigh = rrelieff if row["target"] == "aqi" else relieff
        weights = weigh(data[names], data[row["target"]], row["k"], 2 if row["neighbours"] == "weighted" else None)
        np.testing.assert_allclose(weights, row[names].astype(float), rtol=0, atol=1e-12)


@given(st.integers(0, 1000), st.integers(1, 12))
def test_rrelieff_equals_the_formula_over_all_pairs(seed, count):
    features, target = table(seed)
    gaps = np.abs(features[:, None] - features) / np.ptp(features, axis=0)
    pairs = np.arange(40)[:, None], gaps.sum(axis=2).argsort(axis=1)[:, 1 : count + 1]
    d_a, d_c = gaps[pairs], (np.abs(target[:, None] - target) / np.ptp(target))[pairs][..., None]
    expected = (d_a * d_c).sum(axis=(0, 1)) / d_c.sum() - (d_a * (1 - d_c)).sum(axis=(0, 1)) / (1 - d_c).sum()
    np.testing.assert_allclose(rrelieff(features, target, count), expected, atol=1e-12)


def test_relieff_finds_an_interaction_that_no_feature_shows_alone():
    features = np.random.default_rng(0).normal(size=(400, 3))
    weights = relieff(features, (features[:, 0] > 0) ^ (features[:, 1] > 0))
    assert min(weights[:2]) > 0.03 > weights[2]


def test_units_constant_columns_and_incomplete_rows_change_nothing():
    features, target = table(0)
    messy = np.column_stack([np.vstack([features * [1000, 1, -2], [np.nan, 9, 9]]), np.full(41, 7)])
    np.testing.assert_allclose(rrelieff(messy, [*target, 99]), [*rrelieff(features, target), 0], atol=1e-12)
    np.testing.assert_allclose(relieff(messy, [*(target > 0), True]), [*relieff(features, target > 0), 0], atol=1e-12)


def test_copes_with_duplicates_and_with_classes_smaller_than_the_neighbourhood():
    assert relieff([[0]] * 30 + [[1]], ["a"] * 30 + ["b"]).tolist() == pytest.approx([1])
    assert np.isfinite(rrelieff([[0]] * 30 + [[1]] * 30, [0] * 30 + [1] * 30)).all()


@pytest.mark.parametrize(
    ("features", "classes", "message"),
    [([[1], [2]], [1, 1], "two classes"), ([[1], [2]], [1], "do not match"), ([[1], [np.nan]], [1, 2], "two rows")],
)
def test_says_what_is_wrong(features, classes, message):
    with pytest.raises(InputError, match=message):
        relieff(features, classes)
