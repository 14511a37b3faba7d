"""One station's record as a table of days, whatever the step of its files."""

import pandas as pd

from hazecast.core.clock import local_dates
from hazecast.core.observations import Observations
from hazecast.core.variables import POLLUTANTS, VARIABLES, WEATHER
from hazecast.outlook import observed_days
from hazecast.outlook.inputs import inputs_for
from hazecast.standards import Standard
from hazecast.standards.engine import assess

WEATHER_HOURS = 18  # A day's weather needs this many hours.


def fullest_station(observations: Observations) -> str:
    """Name the station with the most values of the pollutants and the index."""
    air = [name for name in observations.variables if name in (*POLLUTANTS, "aqi")]
    return observations.stations[pd.notna(observations.select(variables=air).values).sum(axis=(1, 2)).argmax()]


def station_days(observations: Observations, station: str, standard: Standard, reported: bool = True) -> pd.DataFrame:
    """Return a column per variable, `aqi` among them, and a row for every date from the first to the last.

    Hourly pollutants become the statistics that the standard's daily index reads, on the days that have an index.
    With `reported`, a daily file's own `aqi` is kept; otherwise the index is computed.
    """
    own = observations.select([station])
    periods = own.frame(station)
    periods.index = local_dates(own.edges[:-1]).rename("date")
    periods = periods.dropna(axis=1, how="all")
    if own.step == "day":
        return periods if reported and "aqi" in periods else periods.assign(aqi=index_of(periods, standard))
    weather = {
        name: periods[name].groupby("date").agg(VARIABLES[name].combine).where(hours >= WEATHER_HOURS)
        for name, hours in periods.groupby("date").count().items()
        if name in WEATHER and VARIABLES[name].combine != "direction"
    }
    days = pd.concat([_indexed_days(own, standard), pd.DataFrame(weather)], axis=1, sort=True)
    return days.reindex(periods.index.unique())


def hourly_index_of(days: pd.DataFrame, standard: Standard) -> pd.Series:
    """Read a table of days' means on the standard's hourly scales: near to the day's mean of the hourly index."""
    scales = (scale for edition in standard.editions for scale in edition.hourly if scale.pollutant in days)
    statistics = {(scale.pollutant, scale.averaging): days[[scale.pollutant]].to_numpy() for scale in scales}
    return pd.Series(assess(standard, "hour", statistics, days.index.to_numpy()).index[:, 0], days.index)


def index_of(days: pd.DataFrame, standard: Standard) -> pd.Series:
    """Apply the standard's formula to a table of days; NaN where it gives no index."""
    return _indexed_days(as_observations(days, "formula"), standard)["aqi"].reindex(days.index)


def as_observations(days: pd.DataFrame, station: str) -> Observations:
    """Wrap a table of days as one station's observations, on UTC's calendar."""
    return Observations.from_values(
        days.to_numpy().T[None], [station], list(days.columns), days.index[0].tz_localize("UTC"), "day"
    )


def _indexed_days(observations: Observations, standard: Standard) -> pd.DataFrame:
    if not inputs_for(observations.variables, observations.step, standard, "day"):
        return pd.DataFrame({"aqi": []}, index=pd.DatetimeIndex([]), dtype=float)
    table = observed_days(observations, standard)
    table.index = pd.DatetimeIndex(table["date"])
    # A statistic such as co_8h stands as its pollutant's daily value.
    table = table.rename(columns=lambda name: name if name in VARIABLES else name.partition("_")[0])
    return table[[name for name in table if name in VARIABLES]].astype(float)
