import numpy as np
import pandas as pd
import pytest

from hazecast.core.errors import InputError
from hazecast.wavelets import red_noise, wavelet_coherence


@pytest.fixture(scope="module")
def dongsi(shared):
    return pd.read_csv(shared / "reference/dongsi_daily.csv")


def test_bands_equal_pycwt(shared, dongsi):
    for name, expected in pd.read_csv(shared / "reference/wtc_expected.csv").groupby("series"):
        bands = wavelet_coherence(dongsi["aqi"], dongsi[name], octaves=8, surrogates=0).bands()
        columns = ["mean_reliable", "phase_rad", "cells_reliable"]
        np.testing.assert_allclose(bands[["coherence", "phase", "cells"]], expected[columns], rtol=0, atol=1e-9)


def test_cells_equal_pycwt_and_the_significance_is_near_its_true_red_noise(shared, dongsi):
    found = wavelet_coherence(dongsi["aqi"], dongsi["pm25"], octaves=8, surrogates=60)
    ours = [
        found.periods,
        found.squared.mean(axis=1),
        found.squared[:, 365],
        found.squared[:, 730],
        found.phase[:, 730],
    ]
    np.testing.assert_allclose(np.transpose(ours), pd.read_csv(shared / "reference/wtc_pm25_by_scale.csv"), atol=1e-8)
    level = pd.read_csv(shared / "reference/wtc_pm25_sig95.csv")["sig95"]
    np.testing.assert_allclose(found.significance[:48], level[:48], atol=0.04)


def test_a_shared_cycle_is_significant_and_the_phase_says_which_leads():
    rng, angle = np.random.default_rng(0), 2 * np.pi * np.arange(500) / 16
    found = wavelet_coherence(*(np.sin(angle - lag) + rng.normal(0, 0.3, 500) for lag in (0, np.pi / 2)), surrogates=30)
    row = np.abs(found.periods - 16).argmin()
    assert (found.squared[row, found.reliable[row]] > found.significance[row]).all()
    assert np.median(found.phase[row]) == pytest.approx(np.pi / 2, abs=0.1)


def test_unrelated_red_noise_is_significant_in_about_one_cell_in_twenty():
    rng = np.random.default_rng(1)
    found = wavelet_coherence(red_noise(0.7, 2000, rng), red_noise(0.7, 2000, rng), octaves=4, surrogates=40)
    assert 0.03 < found.bands()["significant"][0] < 0.07


def test_the_noise_is_red():
    noise = pd.Series(red_noise(0.7, 20_000, np.random.default_rng(0)))
    assert (noise.autocorr(), noise.std()) == pytest.approx((0.7, 1), abs=0.03)


def test_a_gap_is_bridged_but_not_relied_on():
    series = np.random.default_rng(0).normal(size=200)
    found = wavelet_coherence(series, np.where(np.arange(200) // 10 == 9, np.nan, series), surrogates=0)
    assert np.isfinite(found.squared).all() and not found.reliable[:, 90:100].any() and found.reliable[0, 100]


@pytest.mark.parametrize("second", [np.ones(100), np.arange(99), np.where(np.arange(100) < 9, np.arange(100), np.nan)])
def test_refuses_a_constant_short_or_mostly_missing_series(second):
    with pytest.raises(InputError, match="two series of one length that vary"):
        wavelet_coherence(np.arange(100), second)
