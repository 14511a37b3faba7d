import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazecast.cleaning.hampel import hampel
from hazecast.core.errors import InputError

SERIES = st.lists(st.integers(0, 500), max_size=30)


@given(SERIES, st.integers(1, 5))
def test_equals_a_plain_loop(values, half_width):
    expected = []
    for position, value in enumerate(values):
        window = values[max(position - half_width, 0) : position + half_width + 1]
        median = statistics.median(window)
        deviation = statistics.median(abs(other - median) for other in window)
        expected.append(median if abs(value - median) > 3 * 1.4826 * deviation else value)
    assert hampel(values, half_width).tolist() == expected


@given(SERIES, SERIES)
def test_a_trailing_window_never_reads_the_future(past, future):
    assert hampel(past + future, trailing=True)[: len(past)].tolist() == hampel(past, trailing=True).tolist()


def test_sets_gaps_aside_and_leaves_its_input_alone():
    values = np.array([10, np.nan, 11, np.nan, np.nan, 300, 12, 9])
    np.testing.assert_array_equal(hampel(values, trailing=True), [10, np.nan, 11, np.nan, np.nan, 11, 12, 9])
    assert values[5] == 300


def test_removes_real_episodes(shared):
    aqi = pd.read_csv(shared / "reference/dongsi_daily.csv")["aqi"]
    assert [(hampel(aqi, half_width) != aqi)[aqi > 300].sum() for half_width in (3, 7)] == [7, 22]


def test_refuses_a_table():
    with pytest.raises(InputError, match="one series"):
        hampel([[1, 2], [3, 4]])
