"""What every forecaster offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from hazecast.core.forecast import Forecast
from hazecast.core.observations import Observations
from hazecast.core.weather import WeatherForecast


@dataclass(frozen=True)
class Targets:
    """What to forecast. A model may read every station and variable whatever is named here."""

    stations: tuple[str, ...]
    variables: tuple[str, ...]


class Fitted(Protocol):
    """A model ready to issue forecasts. `history` always ends at the issue time."""

    def predict(
        self, history: Observations, issue_time: pd.Timestamp, weather: WeatherForecast | None = None
    ) -> Forecast: ...


class Forecaster(Protocol):
    """A method of forecasting, before it has seen data."""

    def fit(self, history: Observations, targets: Targets, weather: WeatherForecast | None = None) -> Fitted: ...


class FittedPoint(Protocol):
    def predict(self, history: Observations) -> np.ndarray:
        """Return the targets' values after `history` ends, as (station, variable, `HORIZON[step]`).

        NaN means no opinion, and climatology stands in.
        """


class PointForecaster(Protocol):
    """A method that gives one value per lead. `Calibrated` makes a `Forecaster` of it."""

    def fit(self, history: Observations, targets: Targets) -> FittedPoint: ...
