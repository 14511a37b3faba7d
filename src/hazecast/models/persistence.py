"""The forecast that nothing will change."""

from dataclasses import dataclass

import numpy as np

from hazecast.core.forecast import HORIZON
from hazecast.core.observations import Observations
from hazecast.models.base import Targets, measured


class Persistence:
    """Each series' last valid value, at every lead."""

    def fit(self, history: Observations, targets: Targets) -> "FittedPersistence":
        return FittedPersistence(targets)


@dataclass(frozen=True)
class FittedPersistence:
    targets: Targets

    def predict(self, history: Observations) -> np.ndarray:
        last = self._last(history.window(max(len(history) - 200, 0), len(history)))
        if np.isnan(last).any():  # Only a long silence is worth a search of the whole record.
            last = self._last(history)
        return np.repeat(last, HORIZON[history.step], axis=2)

    def _last(self, history: Observations) -> np.ndarray:
        newest_first = measured(history, self.targets)[..., ::-1]
        return np.take_along_axis(newest_first, (~np.isnan(newest_first)).argmax(axis=2, keepdims=True), axis=2)
