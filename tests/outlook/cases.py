"""Small measurements and forecasts with known answers."""

import numpy as np
import pandas as pd

from hazecast.core.forecast import HORIZON, LEVELS, Forecast
from hazecast.core.observations import Observations


def measured(step="hour", start="2024-01-01", zone="Asia/Shanghai", stations=("A",), **series):
    """Each series is by period, or by station and period."""
    count = max(np.shape(values)[-1] for values in series.values())
    cube = np.stack([np.broadcast_to(np.array(values, float), (len(stations), count)) for values in series.values()], 1)
    return Observations.from_values(cube, stations, tuple(series), pd.Timestamp(start, tz=zone), step)


def forecast_after(history, stations=None, drivers=None, conditions=None, count=10, **series):
    """Each series broadcasts to (station, lead, path)."""
    stations = stations or history.stations
    shape = (len(stations), HORIZON[history.step], count)
    paths = np.stack([np.broadcast_to(np.array(values, float), shape) for values in series.values()], 1)
    mean = paths.mean(axis=3)
    return Forecast(
        "test",
        history.end,
        history.step,
        stations,
        tuple(series),
        mean,
        np.moveaxis(np.quantile(paths, LEVELS, axis=3), 0, 3),
        paths.astype(np.float32),
        {cause: np.broadcast_to(size, mean.shape) for cause, size in (drivers or {}).items()},
        {name: np.broadcast_to(values, shape[:2]) for name, values in (conditions or {}).items()},
    )
