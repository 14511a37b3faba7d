import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazecast.core.clock import parse_time, parse_zone, period_edges, shift, steps_between
from hazecast.core.errors import InputError
from hazecast.core.observations import Observations

START = pd.Timestamp("2025-01-01", tz="Asia/Shanghai")


def record(*rows):
    values = np.array(rows, float)[:, None]
    return Observations.from_values(values, "AB"[: len(rows)], ["pm25"], START, "hour")


def test_as_of_keeps_only_periods_that_have_ended():
    past = record([1, 2, 3, 4]).as_of(START + pd.Timedelta("2h 59min"))
    assert past.values.ravel().tolist() == [1, 2]


def test_as_of_does_not_reveal_a_station_that_opens_later():
    assert record([1, 2, 3], [np.nan, np.nan, 3]).as_of(START + pd.Timedelta("2h")).stations == ("A",)


@given(st.integers(-8, 8), st.integers(0, 8))
def test_a_window_is_the_same_periods_wherever_it_lies(first, length):
    window = record([0, 1, 2, 3]).window(first, first + length)
    expected = [period if 0 <= period < 4 else np.nan for period in range(first, first + length)]
    np.testing.assert_array_equal(window.values.ravel(), expected)
    assert window.start == START + pd.Timedelta(hours=first)


@pytest.mark.parametrize(
    ("zone", "date", "hours"),
    [("Australia/Sydney", "2025-10-04", [24, 23, 24]), ("Europe/London", "2025-10-25", [24, 25, 24]),
     ("America/Santiago", "2025-09-06", [24, 23, 24])],
)  # fmt: skip
def test_days_follow_the_local_clock(zone, date, hours):
    start = pd.Timestamp(date, tz=zone)
    edges = period_edges(start, 3, "day")
    assert ((edges[1:] - edges[:-1]) / pd.Timedelta("1h")).tolist() == hours
    assert [steps_between(start, edge, "day") for edge in edges] == [0, 1, 2, 3]
    assert [shift(start, days, "day") for days in range(4)] == list(edges)


def test_a_time_without_an_offset_is_local():
    assert parse_time("2025-01-01 08:00", parse_zone("+05:30")) == pd.Timestamp("2025-01-01T02:30Z")


@pytest.mark.parametrize("text", ["01/02/2025", "tomorrow", "2025-10-26T01:30"])
def test_a_doubtful_time_is_refused(text):
    with pytest.raises(InputError, match="ISO 8601"):
        parse_time(text, parse_zone("Europe/London"))
