"""Weather ahead, and past weather in a file of its own."""

import numpy as np
import pandas as pd
import pytest

from hazecast.core.errors import InputError
from hazecast.core.weather import EVERYWHERE
from hazecast.readers import ReadOptions, read, read_parts, read_weather
from tests.readers import samples
from tests.readers.helpers import assert_same, ends, notes, series
from tests.synthetic import city, plain_table

SHANGHAI = ReadOptions(timezone="Asia/Shanghai")


def hours(start, step="h", **columns):
    count = max(len(values) for values in columns.values() if isinstance(values, list))
    return pd.DataFrame({"time": pd.date_range(start, periods=count, freq=step), **columns})


def only_run(source, like, options=None):
    (run,) = read_weather(source, like, options).runs
    return run.values


def test_a_run_on_the_same_clock_is_unchanged():
    like = city(days=2)
    assert_same(only_run(plain_table(like), like), like)


def test_half_hour_offsets_are_interpolated_with_wind_as_a_vector():
    weather = hours("2024-01-03T04:00Z", temperature=[10, 12], wind_speed=3, wind_direction=[350, 10], rain=[0, 2])
    run = only_run(weather, city(days=2, zone="Asia/Kolkata"))
    assert (run.stations, ends(run)[0]) == ((EVERYWHERE,), "2024-01-03T10:00+05:30")
    assert [series(run, name)[0] for name in run.variables] == [11, 1, 3, 0]


def test_three_hourly_rows_fill_the_hours_between():
    run = only_run(hours("2024-01-03T00:00Z", "3h", temperature=[0, 3, None, 9], rain=[0, 6, 0, 0]), city(days=2))
    assert series(run, "temperature") == [0, 1, 2, 3, None, None, None, None, None, 9]
    assert series(run, "precipitation")[:5] == [0, 2, 2, 2, 0]


def test_nulls_at_the_end_of_a_reply_stay_missing(write):
    run = only_run(write(samples.OPEN_METEO_JSON), city(days=2, zone="Europe/London"))
    assert (series(run, "temperature"), ends(run)[0]) == ([5, 6, None, None], "2024-12-28T00:00+00:00")


def test_hours_become_the_measurements_days():
    weather = hours("2024-01-02T17:00Z", temperature=list(range(30)), rain=1, wind_direction=[350, 10] * 15)
    run = only_run(weather, city(days=2, step="day"))
    assert run.start.isoformat() == "2024-01-03T00:00:00+08:00"
    assert [series(run, name) for name in run.variables] == [[11.5, None], [24, None], [0, None]]


def test_days_serve_hourly_measurements():
    run = only_run(pd.DataFrame({"date": ["2024-01-03"], "temperature": 5, "rain": 12}), city(days=2))
    assert (series(run, "temperature"), series(run, "precipitation")) == ([5] * 24, [0.5] * 24)


def test_runs_are_told_by_their_issue_time_and_chemistry_is_kept():
    like = city(days=2)
    runs = [
        hours("2024-01-03 01:00", issue_time=issued, station="North", temperature=[value] * 3, pm25=10 * value)
        for issued, value in (("2024-01-02 20:00", 2), ("2024-01-02 08:00", 1))
    ]
    first, second = read_weather(pd.concat(runs), like, SHANGHAI).runs
    assert (first.issue_time.isoformat(), first.values.stations) == ("2024-01-02T08:00:00+08:00", ("North",))
    assert (series(first.values, "temperature"), series(second.values)) == ([1] * 3, [20] * 3)
    with pytest.raises(InputError, match="--weather"):
        read(pd.concat(runs))


def test_each_station_takes_the_nearest_grid_point():
    like = read(hours("2024-01-01T01:00Z", station="Pier", lat=50.1, lon=0.1, pm25=[1, 2]))
    points = [hours("2024-01-02T01:00Z", station=f"p{lat}", lat=lat, lon=0, temperature=[lat - 45]) for lat in (49, 50)]
    run = only_run(pd.concat(points), like)
    assert (run.stations, series(run, "temperature")) == (("Pier",), [5])


def test_clocks_that_cannot_be_lined_up_ask_for_a_zone():
    zoned, bare = hours("2024-01-03T01:00Z", temperature=[1, 2]), hours("2024-01-03 01:00", temperature=[1, 2])
    for weather, like in ((bare, city(days=2)), (zoned, read(hours("2024-01-01 01:00", pm25=[1, 2])))):
        for attempt in (read_weather, lambda weather, like: read([like, weather])):
            with pytest.raises(InputError, match="--timezone"):
                attempt(weather, like)


def test_past_weather_applies_to_every_station(write):
    air = [hours("2024-12-28T00:00Z", station=name, pm25=[1, 2, 3]) for name in "AB"]
    found = read([*air, write(samples.OPEN_METEO)])
    assert found.stations == ("A", "B")
    assert series(found, "temperature", "A") == series(found, "temperature", "B") == [6.5, 5.5, None]


def test_past_weather_by_station_and_hours_beside_days():
    air = pd.DataFrame({"date": "2024-01-01", "station": ["A", "B"], "pm25": 1})
    weather = [
        hours("2024-01-01 01:00", station=name, temperature=[value] * 24)
        for name, value in zip("BA", (2, 1), strict=True)
    ]
    assert read([air, *weather]).get("temperature").ravel().tolist() == [1, 2]


def test_a_forecast_never_sees_past_weather_from_after_its_hour():
    air = hours("2024-01-03T10:00+05:30", pm25=[1])
    weather = hours("2024-01-03T04:00Z", temperature=[10, 12])
    assert series(read_parts([air, weather])[0], "temperature") == [11]
    assert series(read([air, weather]), "temperature") == [10]
    found = read([air, pd.DataFrame({"date": ["2024-01-03"], "temperature": 5})], ReadOptions(timezone="+05:30"))
    assert np.isnan(found.get("temperature")).all() and "daily weather is not joined" in notes(found)
