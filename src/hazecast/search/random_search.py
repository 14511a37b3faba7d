"""Random search: what any cleverer optimiser has to beat at equal cost."""

from dataclasses import dataclass

import numpy as np

from hazecast.core.progress import track
from hazecast.search.base import Objective, SearchResult, Space, State, Tally


@dataclass(frozen=True)
class RandomSearch:
    """Draw `evaluations` states independently, and keep the best."""

    evaluations: int

    def minimise(self, objective: Objective[State], space: Space[State], seed: int = 0) -> SearchResult[State]:
        rng = np.random.default_rng(seed)
        tally = Tally(objective)
        for _ in track(range(self.evaluations), "Random search"):
            tally(space.sample(rng))
        return tally.result()
