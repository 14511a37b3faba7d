"""Simulated annealing.

References
----------
Kirkpatrick, Gelatt and Vecchi (1983), Optimization by simulated annealing, Science 220, 671-680.
"""

import math
import statistics
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hazecast.core.progress import track
from hazecast.search.base import Objective, SearchResult, Space, State, Tally


@dataclass(frozen=True)
class Annealing:
    """From a random state, take every move that is no worse, and one worse by Δ with probability exp(−Δ/T).

    Attributes
    ----------
    temperatures : How many values T takes, each `cooling` times the one before.
    moves : How many moves are tried at each.
    start : The first T, in the objective's unit. None calibrates it on a random walk of `moves` steps,
        so that the walk's median change would be accepted uphill half of the time.

    Examples
    --------
    >>> Annealing(temperatures=180, moves=5000, cooling=0.95, start=100).evaluations
    900001
    """

    temperatures: int = 10
    moves: int = 15
    cooling: float = 0.5
    start: float | None = None

    @property
    def evaluations(self) -> int:
        """How often a search asks the objective."""
        return 1 + self.moves * (self.temperatures + (self.start is None))

    def minimise(self, objective: Objective[State], space: Space[State], seed: int = 0) -> SearchResult[State]:
        rng = np.random.default_rng(seed)
        tally = Tally(objective)
        tally(space.sample(rng))
        start = self._calibrate(tally, space, rng) if self.start is None else self.start
        temperatures = np.repeat(start * self.cooling ** np.arange(self.temperatures), self.moves)
        # Δ ≤ −T·ln r is the test r ≤ exp(−Δ/T), with no division by a temperature near zero.
        allowances = temperatures * rng.standard_exponential(len(temperatures))
        state, value = tally.best, tally.value
        for allowance in track(allowances.tolist(), "Annealing moves"):
            candidate = space.neighbour(state, rng)
            if (candidate_value := tally(candidate)) <= value + allowance:
                state, value = candidate, candidate_value
        return tally.result()

    def _calibrate(self, tally: Tally[State], space: Space[State], rng: np.random.Generator) -> float:
        state, values = tally.best, [tally.value]
        for _ in range(self.moves):
            state = space.neighbour(state, rng)
            values.append(tally(state))
        changes = [abs(after - before) for before, after in pairwise(values) if 0 < abs(after - before) < math.inf]
        return statistics.median(changes or [0.0]) / math.log(2)
