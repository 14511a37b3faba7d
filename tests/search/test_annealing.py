import math
from itertools import pairwise

import numpy as np
import pytest

from hazecast.search.annealing import Annealing
from hazecast.search.random_search import RandomSearch


class Line:
    """Whole numbers from -200 to 200, where a move goes up to five steps."""

    def sample(self, rng):
        return int(rng.integers(-200, 201))

    def neighbour(self, state, rng):
        return int(np.clip(state + rng.integers(-5, 6), -200, 200))


class Ladder:
    """Every move is one step up, so the states asked for show which moves were taken."""

    def sample(self, rng):
        return 0

    def neighbour(self, state, rng):
        return state + 1


def rugged(state):
    """A bowl with a pit every 20 steps, too far apart for one move."""
    return abs(state) / 10 + 3 * (1 - math.cos(state * math.pi / 10))


def taken(optimiser):
    """Say of each move, which costs 1, whether it was accepted."""
    asked = []
    optimiser.minimise(lambda state: asked.append(state) or state, Ladder())
    return np.array([after > before for before, after in pairwise(asked[-optimiser.moves * optimiser.temperatures :])])


@pytest.mark.parametrize("seed", range(3))
def test_heat_escapes_the_pits_that_hold_a_descent(seed):
    hot, cold = (Annealing(30, 600, 0.9, start).minimise(rugged, Line(), seed) for start in (4, 0))
    assert (hot.best, hot.value) == (0, 0)
    assert cold.value > 0


def test_worse_moves_are_taken_at_the_metropolis_rate_as_it_cools():
    moves = taken(Annealing(temperatures=2, moves=5000, cooling=0.25, start=2))
    assert moves[:5000].mean() == pytest.approx(math.exp(-1 / 2), abs=0.02)
    assert moves[5000:].mean() == pytest.approx(math.exp(-1 / 0.5), abs=0.02)


def test_a_calibrated_start_takes_the_usual_worse_move_half_of_the_time():
    assert taken(Annealing(temperatures=1, moves=4000)).mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("optimiser", [Annealing(), Annealing(start=100), RandomSearch(50)])
def test_the_best_state_seen_is_returned_at_the_stated_cost(optimiser):
    values = []
    result = optimiser.minimise(lambda state: values.append(rugged(state)) or values[-1], Line(), seed=4)
    assert result.evaluations == len(values) == optimiser.evaluations
    assert result.value == rugged(result.best) == min(values)
    assert optimiser.minimise(rugged, Line(), seed=4).trace == result.trace
    assert optimiser.minimise(rugged, Line(), seed=5).trace != result.trace


def test_a_flat_or_undefined_objective_ends_well():
    assert Annealing().minimise(lambda state: 1.0, Line()).value == 1
    assert Annealing().minimise(lambda state: math.nan if state % 2 else abs(state), Line()).best % 2 == 0
