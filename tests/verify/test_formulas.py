"""References, intervals and FAIRMODE's objective, against plain computations of each."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from hazecast.core.observations import Observations
from hazecast.verify.bootstrap import Bootstrap, day_weights
from hazecast.verify.fairmode import percentile_90
from hazecast.verify.references import climatology, persistence
from tests.synthetic import city

HOUR = pd.Timedelta(hours=1)


def case(record, issue, lead):
    times = {"issue_time": [record.edges[issue]], "valid_time": [record.edges[issue + lead]]}
    return pd.DataFrame({"station": "South", "variable": "o3", **times})


def test_persistence_is_the_last_value_by_the_issue():
    record = city(5)
    record.values[1, 1, 48:50] = np.nan
    assert persistence(case(record, 50, 7), record)["q50"].item() == record.values[1, 1, 47]
    assert persistence(case(record, 0, 7), record)["q50"].isna().all()


def test_climatology_is_the_same_hour_in_the_same_season_of_every_year_so_far():
    record = city(500)
    issue, lead = 450 * 24 + 8, 30
    series = record.frame("South")["o3"][:issue]
    age_days = (record.edges[issue] - series.index) / pd.Timedelta(days=1)
    in_season = (age_days <= 30) | ((age_days > 335) & (age_days <= 395))
    sample = series[in_season & (series.index.hour == record.edges[issue + lead - 1].hour)]
    ours = climatology(case(record, issue, lead), record, heavy_above=100).iloc[0]
    assert ours[["q10", "q90", "mean", "p_heavy"]].tolist() == pytest.approx(
        [*np.sort(sample)[[len(sample) // 10, 9 * len(sample) // 10]], sample.mean(), (sample > 100).mean()]
    )


@pytest.mark.parametrize("step", ["hour", "day"])
@pytest.mark.parametrize("issue", [1, 26, 45])
def test_references_read_nothing_after_the_issue(step, issue):
    record = city(60, step=step)
    values = record.values.copy()
    values[..., issue:] = 999
    changed = Observations.from_values(values, record.stations, record.variables, record.start, step)
    cases = pd.concat([case(record, issue, lead) for lead in (1, 10)], ignore_index=True)
    pd.testing.assert_frame_equal(persistence(cases, record), persistence(cases, changed))
    pd.testing.assert_frame_equal(climatology(cases, record, 100), climatology(cases, changed, 100))


def errors(series):
    """Cases of a model per row of `series`, whose errors those are."""
    models, days = series.shape
    numbers = dict.fromkeys(["mean", "median", *(f"q{level}0" for level in range(1, 10))], series.ravel())
    return pd.DataFrame(
        {"model": np.arange(models).repeat(days), "date": np.tile(np.arange(days), models), **numbers}
    ).assign(observed=0.0, low=np.nan, high=np.nan, case=lambda rows: rows["date"])


def test_intervals_hold_the_truth_although_errors_run_on():
    noise = np.random.default_rng(0).normal(size=(250, 365))
    table = Bootstrap(errors(lfilter([1], [1, -0.6], noise))).score(["model"])
    # Resampling single days would cover about 67% here.
    assert 0.88 <= ((table["bias_low"] < 0) & (table["bias_high"] > 0)).mean() <= 0.98


def test_intervals_are_those_of_resampled_days_and_follow_the_seed():
    series = np.random.default_rng(0).normal(size=(1, 50))
    first, again, other = (Bootstrap(errors(series), seed).score(["model"]) for seed in (1, 1, 2))
    maes = [np.abs(series[0].repeat(counts.astype(int))).mean() for counts in day_weights(50, 1).T]
    assert first[["mae_low", "mae_high"]].iloc[0].tolist() == pytest.approx(
        np.quantile(maes, [0.025, 0.975]), abs=0.005
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_a_few_days_get_no_interval():
    table = Bootstrap(errors(np.ones((1, 9)))).score(["model"])
    assert table["mae"].item() == 1
    assert table["mae_low"].isna().all()


@pytest.mark.parametrize(("values", "expected"), [([2], 1.8), ([3, 1, 2], 2.7), (range(1, 11), 9)])
def test_fairmode_percentile(values, expected):
    assert percentile_90(pd.Series(values)) == pytest.approx(expected)
