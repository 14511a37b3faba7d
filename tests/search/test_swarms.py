import numpy as np
import pytest

from hazecast.core.errors import InputError
from hazecast.search import Annealing, Bat, Box, Dragonfly, GreyWolf, Tally

SWARMS = [Bat, GreyWolf, Dragonfly]
OPTIMUM = np.array([1.3, -0.7])  # Off centre, so that a pull towards the middle of the box cannot pass.
FUNCTIONS = {
    "sphere": lambda x: x @ x,
    "rosenbrock": lambda x: 100 * (x[1] + 1 - (x[0] + 1) ** 2) ** 2 + x[0] ** 2,
    "rastrigin": lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(),
    "ackley": lambda x: 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(x @ x / 2)) - np.exp(np.cos(2 * np.pi * x).mean()),
}
BOX = Box([-5, -5], [5, 5])


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("swarm", SWARMS)
def test_finds_the_optimum_of_a_standard_function(swarm, function):
    # Any one flight may settle in a neighbouring valley; benchmarks/hybrid_parts.py counts how often.
    flights = [swarm(40, 150).minimise(lambda x: FUNCTIONS[function](x - OPTIMUM), BOX, seed) for seed in range(3)]
    np.testing.assert_allclose(min(flights, key=lambda found: found.value).best, OPTIMUM, atol=0.05)


@pytest.mark.parametrize("swarm", SWARMS)
def test_reports_what_it_saw_and_stays_in_the_box(swarm):
    seen = []

    def downhill(x):
        seen.append(x.copy())
        return x.sum()

    found = swarm(agents=5, iterations=60).minimise(downhill, Box([2, -300], [3, 100]))
    assert found.evaluations == len(seen) == 5 * 61
    assert (np.array(seen) >= [2, -300]).all() and (np.array(seen) <= [3, 100]).all()
    assert found.value == found.best.sum() == min(x.sum() for x in seen)
    assert [seen[count - 1].sum() for count, _ in found.trace] == [value for _, value in found.trace]


@pytest.mark.parametrize("swarm", SWARMS)
def test_the_seed_decides_the_flight(swarm):
    first, again, other = (swarm(iterations=5).minimise(FUNCTIONS["sphere"], BOX, seed) for seed in (1, 1, 2))
    assert first.trace == again.trace != other.trace


@pytest.mark.parametrize("swarm", SWARMS)
def test_an_undefined_value_is_never_the_best(swarm):
    found = swarm(iterations=30).minimise(lambda x: np.nan if x[0] < 1 else x[0], Box(-5, 5))
    assert found.best[0] == pytest.approx(1, abs=0.05)


def test_annealing_searches_a_box_too():
    assert Annealing().minimise(FUNCTIONS["sphere"], BOX).value < 0.1


def test_a_tally_keeps_the_first_of_equal_states():
    tally = Tally(abs)
    for state in (2, -2):
        tally(state)
    assert tally.result().best == 2


@pytest.mark.parametrize(("low", "high"), [(1, 0), ([0, 0], [1]), (0, np.inf)])
def test_refuses_what_is_not_a_box(low, high):
    with pytest.raises(InputError, match="not a box"):
        Box(low, high)
