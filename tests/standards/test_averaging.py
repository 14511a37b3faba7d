import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazecast.standards import get_standard
from hazecast.standards.averaging import Days, daily_statistic, nowcast, running_mean

NAN = np.nan


def daily(values, name="cn", pollutant="pm25", averaging="24h", start="2024-07-01", zone="UTC"):
    days = Days.of(pd.date_range(start, periods=len(values), freq="h", tz=zone))
    return daily_statistic(np.array(values, float), days, pollutant, averaging, get_standard(name).capture)


@given(st.lists(st.floats(0, 900) | st.just(NAN), min_size=1, max_size=60))
def test_running_mean_agrees_with_pandas(values):
    expected = pd.Series(values).rolling(8, min_periods=6).mean()
    np.testing.assert_allclose(running_mean(np.array(values), 8, 6), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("newest_first", "expected"),
    [
        ([40, NAN, 20, *[10] * 9], 31.6737),
        ([30] * 6 + [24] * 6, 28.7538),
        ([0] * 12, 0),
        ([20, 12], 17),
        ([40, NAN, NAN, *[10] * 9], NAN),
    ],
)
def test_nowcast(newest_first, expected):
    np.testing.assert_allclose(nowcast(np.array(newest_first[::-1], float))[-1], expected, atol=1e-4)


@pytest.mark.parametrize(("name", "hours"), [("cn", 20), ("us", 18), ("in", 16), ("uk", 18)])
def test_a_daily_mean_needs_enough_hours(name, hours):
    enough, too_few = ([10] * count + [NAN] * (24 - count) for count in (hours, hours - 1))
    np.testing.assert_equal(daily(enough + too_few, name), [10, NAN])


def test_days_have_23_or_25_hours_when_the_clocks_change():
    assert daily([10] * 23 + [50] * 24, start="2025-10-05", zone="Australia/Sydney").tolist() == [10, 50]
    assert daily([10] * 25 + [50] * 24, start="2025-04-06", zone="Australia/Sydney").tolist() == [10, 50]


def test_an_ozone_night_belongs_to_the_day_that_each_standard_gives_it():
    night = [0] * 20 + [80] * 8 + [0] * 20  # From 20:00 to 04:00.
    assert daily(night, "cn", "o3", "8h").tolist() == [40, 40]
    assert daily(night, "us", "o3", "8h").tolist() == [80, 0]
    assert daily(night, "uk", "o3", "8h").tolist() == [40, 80]


def test_a_short_ozone_day_counts_in_china_only_above_the_limit():
    low, high = ([NAN] * 10 + [level] * 8 + [NAN] * 6 for level in (150, 170))
    np.testing.assert_equal(daily(low + high, "cn", "o3", "8h"), [NAN, 170])
