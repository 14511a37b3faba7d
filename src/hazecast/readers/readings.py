"""Values on their way from a table to the grid."""

import datetime as dt
from dataclasses import dataclass, field, replace

import numpy as np

from hazecast.core.clock import Step
from hazecast.core.observations import Site


@dataclass(frozen=True, eq=False)
class Periods:
    """When each row of a table was measured, in seconds since 1970.

    Attributes
    ----------
    wall : An hour's stamp, or the midnight that begins a day, on the file's own clock.
    offset : How far that clock is ahead of UTC; 0 where it is not `known`.
    usable : False for a row that has been set aside.
    starts : Whether a stamp starts its hour.
    zone : The clock's zone, or None where only the offsets tell.
    issued : For a weather forecast, when each row's run became available, in UTC.
    """

    wall: np.ndarray
    offset: np.ndarray
    daily: np.ndarray
    usable: np.ndarray
    starts: bool
    known: bool
    zone: dt.tzinfo | None
    issued: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Readings:
    """Values of one variable from one table, all in one unit and for one step.

    Attributes
    ----------
    column : What the file calls the variable.
    row : For each value, its place in `periods`.
    station : For each value, its place in `stations`.
    checked : Whether the values are known to be plausible and in the canonical unit.
    """

    source: str
    column: str
    variable: str
    unit: str | None
    step: Step
    periods: Periods
    stations: tuple[str, ...]
    row: np.ndarray
    station: np.ndarray
    values: np.ndarray
    flags: np.ndarray
    checked: bool = False

    def take(self, kept: np.ndarray) -> "Readings":
        return replace(
            self, row=self.row[kept], station=self.station[kept], values=self.values[kept], flags=self.flags[kept]
        )

    def trimmed(self) -> "Readings":
        """Keep only these values' own periods, so that work on a small share of a table is small."""
        own = {name: getattr(self.periods, name)[self.row] for name in ("wall", "offset", "daily", "usable")}
        return replace(self, periods=replace(self.periods, issued=None, **own), row=np.arange(len(self.row)))

    def rows(self) -> np.ndarray:
        """Return the places in `periods` that have a value, each once."""
        return np.flatnonzero(np.bincount(self.row))

    def names(self) -> list[str]:
        """Return the stations that have a value."""
        return [self.stations[code] for code in np.flatnonzero(np.bincount(self.station))]


@dataclass
class Collection:
    """Everything found in the files of one reading.

    Attributes
    ----------
    unnamed : Stations that are called after their files.
    standards : By source, the index that its layout implies.
    """

    readings: list[Readings] = field(default_factory=list)
    sites: dict[str, Site] = field(default_factory=dict)
    unnamed: set[str] = field(default_factory=set)
    standards: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
