"""Placing readings on a grid of hours or days, and settling those that fall in the same cell."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hazecast.core.clock import Step, midnights
from hazecast.core.notes import Note
from hazecast.core.observations import Flag, Observations
from hazecast.core.variables import VARIABLES
from hazecast.readers import limits
from hazecast.readers.clocks import as_times, spell
from hazecast.readers.readings import Periods, Readings
from hazecast.readers.stamps import DAY_S, HOUR_S

CAPTURE = 0.75  # The share of its readings that an hour or a day should have.


def phase_of(zone: dt.tzinfo, instant: int) -> int:
    """Return how far into a UTC hour the hours of `zone` begin: 1800 for India. [s]"""
    offset = dt.datetime.fromtimestamp(max(instant, 0), zone).utcoffset()
    return -int(offset.total_seconds() if offset else 0) % HOUR_S


def to_grid(readings: Sequence[Readings], zone: dt.tzinfo, notes: list[str]) -> Observations:
    """Join readings of one step. Of two readings for the same time, the later in the sources is kept."""
    step, first_row = readings[0].step, readings[0].row[0]
    phase = phase_of(zone, int(readings[0].periods.wall[first_row]))
    places = {one.periods: _places(one.periods, step, phase) for one in {r.periods: r for r in readings}.values()}
    spans = np.array([(own.min(), own.max()) for one in readings for own in [places[one.periods][0][one.row]]])
    first, count = int(spans.min()), int(spans.max() - spans.min()) + 1
    stations = sorted({name for one in readings for name in one.names()})
    variables = [name for name in VARIABLES if any(one.variable == name for one in readings)]
    where = readings[int(spans[:, 1].argmax())].source
    limits.YEARS.check(count // (366 if step == "day" else 366 * 24), where)
    limits.VALUES.check(len(stations) * len(variables) * count, where)

    positions = {name: position for position, name in enumerate(stations)}
    lookup = {own: np.array([positions.get(n, 0) for n in own]) for own in {one.stations for one in readings}}
    values = np.full((len(stations), len(variables), count), np.nan)
    flags = np.full(values.shape, Flag.ABSENT, np.uint8)
    for column, variable in enumerate(variables):
        own = [one for one in readings if one.variable == variable]
        cells = {
            "station": np.concatenate([lookup[one.stations][one.station] for one in own]),
            "period": np.concatenate([places[one.periods][0][one.row] for one in own]) - first,
            "value": np.concatenate([one.values for one in own]),
            "flag": np.concatenate([one.flags for one in own]),
        }
        within = np.concatenate([places[one.periods][1][one.row] for one in own])
        if within.any() or np.bincount(cells["station"] * count + cells["period"]).max() > 1:
            source = np.arange(len(own)).repeat([len(one.row) for one in own])
            wall = np.concatenate([one.periods.wall[one.row] for one in own])
            rows = pd.DataFrame({**cells, "within": within, "source": source, "wall": wall})
            cells = _averaged(_last_of_repeats(rows, own, stations, notes), variable, notes)
        values[cells["station"], column, cells["period"]] = cells["value"]
        flags[cells["station"], column, cells["period"]] = cells["flag"]
    if step == "day":
        start = midnights(as_times(np.array([first * DAY_S])).as_unit("us"), zone)[0]
    else:
        start = pd.Timestamp(first * HOUR_S + phase, unit="s", tz=dt.UTC).as_unit("us").tz_convert(zone)
    return Observations(values, flags, tuple(stations), tuple(variables), start, step)


def _places(periods: Periods, step: Step, phase: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's period, counted from 1970, and its seconds past the hour."""
    if step == "day":
        return periods.wall // DAY_S, np.zeros(len(periods.wall), np.int16)
    seconds = periods.wall - periods.offset - phase
    return (seconds - (not periods.starts)) // HOUR_S, (seconds % HOUR_S).astype(np.int16)


def _last_of_repeats(rows: pd.DataFrame, own: list[Readings], stations: list[str], notes: list[str]) -> pd.DataFrame:
    """Keep one reading for each station and time. An empty cell does not replace a value, but a rejection does."""
    time = (rows["station"].to_numpy() * (rows["period"].max() + 1) + rows["period"].to_numpy()) * HOUR_S
    time += rows["within"].to_numpy()
    speaks = (rows["flag"].to_numpy() < Flag.MISSING) | (rows["flag"].to_numpy() == Flag.REJECTED)
    order = np.argsort(time * 2 + speaks, kind="stable")
    ends = np.flatnonzero(np.append(np.diff(time[order]), 1))
    winner = order[ends].repeat(np.diff(ends, prepend=-1))
    values = rows["value"].to_numpy()
    differing = np.flatnonzero(~np.isnan(values[order]) & ~np.isclose(values[order], values[winner], atol=1e-9))
    if differing.size:
        lost, kept = rows.iloc[order[differing[0]]], rows.iloc[winner[differing[0]]]
        note = Note(
            "{variable} has {count} conflicting repeats, and the later one is kept each time. The first: {station} at "
            "{time} is {old} in {old_source} and {new} in {new_source}.",
            variable=own[0].variable,
            count=differing.size,
            station=stations[int(kept["station"])],
            time=spell(int(kept["wall"])),
            old=f"{lost['value']:g}",
            old_source=own[int(lost["source"])].source,
            new=f"{kept['value']:g}",
            new_source=own[int(kept["source"])].source,
        )
        notes.append(note)
    elif len(ends) < len(rows):
        notes.append(Note("Readings that are given more than once are counted once."))
    return rows.iloc[order[ends]]


def _averaged(rows: pd.DataFrame, variable: str, notes: list[str]) -> dict[str, np.ndarray]:
    """Combine the readings within each hour. `rows` are in order of station and period."""
    cells = {name: rows[name].to_numpy() for name in ("station", "period", "value", "flag")}
    if not rows["within"].any():
        return cells
    notes.append(Note("Readings within an hour are averaged. An hour with under 75% of them is flagged few_readings."))
    firsts = np.flatnonzero((np.diff(cells["station"], prepend=-1) != 0) | (np.diff(cells["period"], prepend=-1) != 0))
    value, count = combined(cells["value"], firsts, VARIABLES[variable].combine)
    gaps = rows.sort_values(["station", "wall"]).groupby("station")["wall"].diff()
    usual_gap = gaps.where(gaps > 0).groupby(rows["station"]).median().reindex(cells["station"][firsts]).to_numpy()
    flag = np.minimum.reduceat(cells["flag"], firsts)
    flag[(flag == Flag.OK) & (count < CAPTURE * HOUR_S / usual_gap)] = Flag.FEW_READINGS
    return {"station": cells["station"][firsts], "period": cells["period"][firsts], "value": value, "flag": flag}


def combined(values: np.ndarray, firsts: np.ndarray, how: str) -> tuple[np.ndarray, np.ndarray]:
    """Combine the runs that begin at `firsts` along the last axis, and count the values in each.

    Examples
    --------
    >>> combined(np.array([350, 10, np.nan, 90]), np.array([0, 3]), "direction")
    (array([ 0., 90.]), array([2, 1]))
    """
    count = np.add.reduceat(~np.isnan(values), firsts, axis=-1, dtype=np.int64)
    if how in ("max", "min"):
        return (np.fmax if how == "max" else np.fmin).reduceat(values, firsts, axis=-1), count
    total = np.add.reduceat(np.nan_to_num(as_vectors(values) if how == "direction" else values), firsts, axis=-1)
    result = as_degrees(total) if how == "direction" else total / (1 if how == "sum" else np.maximum(count, 1))
    return np.where(count > 0, result, np.nan), count


def as_vectors(degrees: np.ndarray) -> np.ndarray:
    return np.exp(1j * np.radians(degrees))


def as_degrees(vectors: np.ndarray) -> np.ndarray:
    return np.round(np.angle(vectors, deg=True), 6) % 360
