"""One pollutant's two committees, and how far the one that reads the weather ahead is trusted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hazecast.features.cases import Columns
from hazecast.features.network import Regression
from hazecast.models.default.committee import Committee, Inputs
from hazecast.models.distribution import KNOTS, MEDIAN


@dataclass(frozen=True)
class Trust:
    """The share of the weather's effect that is believed: `start` at first, fading over about `days`."""

    start: float = 0.85
    days: float = 8.0

    def at(self, reach_days: np.ndarray) -> np.ndarray:
        return np.asarray(self.start * np.exp(-((reach_days / self.days) ** 2)))

    @classmethod
    def estimate(cls, promised: np.ndarray, delivered: np.ndarray, reach_days: np.ndarray) -> "Trust":
        """Choose the curve under which the effects that runs promised best match those that followed."""
        known = ~np.isnan(promised + delivered)
        if known.sum() < 50:
            return cls()
        promised, delivered, reach_days = promised[known], delivered[known], reach_days[known]
        curves = [cls(float(start), float(days)) for start in np.arange(21) / 20 for days in np.geomspace(3, 24, 10)]
        return min(curves, key=lambda curve: np.abs(delivered - curve.at(reach_days) * promised).sum())


@dataclass(frozen=True)
class Pollutant:
    """`history` reads only the past. `weather` also reads the weather ahead, and learned from perfect weather."""

    history: Committee
    weather: Committee | None
    network: Regression | None
    trust: Trust

    def knots(self, columns: Columns, fold: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """Return quantiles at `KNOTS` for cases whose weather ahead is trusted from 0 to 1.

        If a share `a` of the weather's effect comes true, the median moves by that share, and a share `a²`
        of the variance that perfect weather would explain is explained.
        """
        median, variance = np.zeros((len(fold), 1)), np.zeros((len(fold), len(KNOTS)))
        for committee, inputs, rows in self._asked(columns, fold, trust):
            knots, share = committee.knots(inputs), trust[rows, None]
            median[rows] += self._weight(committee, share) * knots[:, [MEDIAN]]
            variance[rows] += self._weight(committee, share**2) * (knots - knots[:, [MEDIAN]]) ** 2
        return np.asarray(median + np.sign(KNOTS - 0.5) * np.sqrt(variance))

    def contributions(self, columns: Columns, trust: np.ndarray, causes: tuple[str, ...]) -> np.ndarray:
        """Return each cause's effect on the median, by (cause, case)."""
        effects = np.zeros((len(causes), len(trust)))
        for committee, inputs, rows in self._asked(columns, np.zeros(len(trust), int), trust):
            effects[:, rows] += self._weight(committee, trust[rows]) * committee.contributions(inputs, causes)
        return effects

    def _asked(
        self, columns: Columns, fold: np.ndarray, trust: np.ndarray
    ) -> Iterator[tuple[Committee, Inputs, np.ndarray]]:
        for committee, rows in ((self.history, trust < 1), (self.weather, trust > 0)):
            if committee and rows.any():
                yield committee, committee.read(columns, fold)[rows], rows

    def _weight(self, committee: Committee, trust: np.ndarray) -> np.ndarray:
        return trust if committee is self.weather else 1 - trust
