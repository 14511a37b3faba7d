"""Persistence and climatology for forecasts that come without them, from what was measured by each issue."""

import numpy as np
import pandas as pd

from hazecast.core.clock import STEPS_PER_DAY
from hazecast.core.forecast import LEVELS, QUANTILES
from hazecast.core.observations import Observations
from hazecast.core.progress import track

SEASON_DAYS = 30  # Climatology reads this many days either side of the issue's date, in every year so far.
YEAR_DAYS = 365.25
CASE = ["station", "variable", "issue_time", "valid_time"]


def persistence(cases: pd.DataFrame, observations: Observations) -> pd.DataFrame:
    """Forecast the last value measured by the issue time; `measured` is when its period ended.

    `cases` has the columns `CASE`, with stations and variables that `observations` has.
    """
    station, variable, issue, _ = _cells(cases, observations)
    present = ~np.isnan(observations.values)
    latest = np.maximum.accumulate(np.where(present, np.arange(len(observations), dtype=np.int32), -1), axis=2)
    period = np.where(issue > 0, latest[station, variable, np.clip(issue, 1, len(observations)) - 1], -1)
    value = np.where(period >= 0, observations.values[station, variable, period], np.nan)
    return cases[CASE].assign(model="persistence", mean=value, q50=value, measured=observations.edges[period + 1])


def climatology(cases: pd.DataFrame, observations: Observations, heavy_above: float) -> pd.DataFrame:
    """Forecast the distribution of the same time of day and of year, as measured by the issue time.

    `p_heavy` is the share of that sample above `heavy_above`. With no sample, the last value stands in.
    """
    station, variable, issue, target = _cells(cases, observations)
    series, per_day = station * len(observations.variables) + variable, STEPS_PER_DAY[observations.step]
    values = observations.values.reshape(-1, len(observations))
    ages = np.arange(1, len(observations) // per_day + 2)
    ages = ages[np.abs((ages + YEAR_DAYS / 2) % YEAR_DAYS - YEAR_DAYS / 2) <= SEASON_DAYS]
    summary = np.full((len(cases), len(LEVELS) + 2), np.nan)
    for rows in track(pd.Series(issue).groupby(issue).indices.values(), "Climatology, issues"):
        now = issue[rows[0]]
        used, which = np.unique(series[rows], return_inverse=True)
        periods = now + np.arange(per_day)[:, None] - per_day * ages
        sample = values[used[:, None, None], periods.clip(0, len(observations) - 1)]
        sample[:, (periods < 0) | (periods >= len(observations))] = np.nan
        summary[rows] = _describe(sample, heavy_above)[which, (target[rows] - now) % per_day]
    table = pd.DataFrame(summary, cases.index, [*QUANTILES, "mean", "p_heavy"])
    if table["mean"].hasnans:
        table = table.fillna(persistence(cases, observations)[["mean", "q50"]])
    return cases[CASE].assign(model="climatology").join(table)


def _cells(cases: pd.DataFrame, observations: Observations) -> tuple[np.ndarray, ...]:
    """Return each case's station and variable, how many periods had ended at its issue, and its own period."""
    codes, issues = pd.factorize(cases["issue_time"])
    return (
        pd.Index(observations.stations).get_indexer(pd.Index(cases["station"])),
        pd.Index(observations.variables).get_indexer(pd.Index(cases["variable"])),
        np.array([observations.position(time) for time in pd.DatetimeIndex(issues)], int)[codes],
        observations.edges[1:].get_indexer(pd.Index(cases["valid_time"])),
    )


def _describe(sample: np.ndarray, heavy_above: float) -> np.ndarray:
    """Replace the last axis by its quantiles, its mean and its share above `heavy_above`, ignoring NaN."""
    count = np.count_nonzero(~np.isnan(sample), axis=-1, keepdims=True)
    quantiles = np.take_along_axis(np.sort(sample), (LEVELS * count).astype(int), axis=-1)
    totals = np.stack([np.nansum(sample, axis=-1), (sample > heavy_above).sum(axis=-1)], axis=-1)
    return np.concatenate([quantiles, totals / np.where(count, count, np.nan)], axis=-1)
