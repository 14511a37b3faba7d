"""The bat, grey wolf and dragonfly optimisers, over a box of real numbers.

The defaults are the hybrid paper's (its Table 1). Every swarm flies in the unit cube, which is stretched
onto the box, so that its steps mean the same whatever the units.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hazecast.core.errors import InputError
from hazecast.search.base import Objective, SearchResult, Tally

Evaluate = Callable[[np.ndarray], np.ndarray]  # Positions of shape (agent, dimension) to their values.

LEVY_INDEX = 1.5
LEVY_SIGMA = (
    math.gamma(1 + LEVY_INDEX)
    * math.sin(math.pi * LEVY_INDEX / 2)
    / (math.gamma((1 + LEVY_INDEX) / 2) * LEVY_INDEX * 2 ** ((LEVY_INDEX - 1) / 2))
) ** (1 / LEVY_INDEX)


class Box:
    """All vectors from `low` to `high`, ends included. It is a `Space`, so annealing can search it too."""

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.low, self.high = np.array(low, dtype=float, ndmin=1), np.array(high, dtype=float, ndmin=1)
        if self.low.shape != self.high.shape or not (np.isfinite(self.high - self.low) & (self.low <= self.high)).all():
            raise InputError(
                f"{self.low} to {self.high} is not a box. Give finite bounds of one length, the lower first."
            )

    def stretch(self, position: np.ndarray) -> np.ndarray:
        """Map a position in the unit cube into the box."""
        return np.minimum(self.low + position * (self.high - self.low), self.high)

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        return self.stretch(rng.random(len(self.low)))

    def neighbour(self, state: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.clip(rng.normal(state, 0.1 * (self.high - self.low)), self.low, self.high)


@dataclass(frozen=True)
class Swarm(ABC):
    """Agents that are each evaluated once at the start and once in every iteration.

    They start on a Latin hypercube, evenly spaced along each axis, so no wide stretch of an axis goes untried.
    """

    agents: int = 20
    iterations: int = 100

    def minimise(self, objective: Objective[np.ndarray], space: Box, seed: int = 0) -> SearchResult[np.ndarray]:
        if self.agents < 3:
            raise InputError(f"A swarm needs at least 3 agents, not {self.agents}.")
        rng, tally = np.random.default_rng(seed), Tally(objective)
        slots = np.column_stack([rng.permutation(self.agents) for _ in space.low])
        start = (slots + rng.random(len(space.low))) / self.agents
        self.fly(start, lambda positions: np.array([tally(state) for state in space.stretch(positions)]), rng)
        return tally.result()

    @abstractmethod
    def fly(self, positions: np.ndarray, evaluate: Evaluate, rng: np.random.Generator) -> None:
        """Move the agents about the unit cube, and evaluate them."""


@dataclass(frozen=True)
class Bat(Swarm):
    """The bat algorithm as the hybrid paper prints it (eqs. 3-5): with inertia, and drawn towards the best.

    A bat walks near the best instead of flying when a draw exceeds `pulse_rate`, and moves to a position
    no worse than its own when a draw is below `loudness`. Each walk's length is log-uniform from 1e-4 of
    the box to all of it, since constant loudness would otherwise fix the precision.

    References
    ----------
    Yang (2010), A new metaheuristic bat-inspired algorithm, in Nature Inspired Cooperative Strategies for Optimization.
    """

    agents: int = 10
    loudness: float = 0.2
    pulse_rate: float = 0.5
    inertia: float = 0.7
    frequencies: tuple[float, float] = (0, 2)

    def fly(self, positions: np.ndarray, evaluate: Evaluate, rng: np.random.Generator) -> None:
        values, velocities, each = evaluate(positions), np.zeros_like(positions), (self.agents, 1)
        best, lowest = positions[values.argmin()].copy(), values.min()
        for _ in range(self.iterations):
            velocities = self.inertia * velocities + (best - positions) * rng.uniform(*self.frequencies, each)
            walks = best + 10 ** rng.uniform(-4, 0, each) * rng.uniform(-1, 1, positions.shape)
            trials = np.where(rng.random(each) > self.pulse_rate, walks, positions + velocities).clip(0, 1)
            heard = evaluate(trials)
            moves = (heard <= values) & (rng.random(self.agents) < self.loudness)
            positions[moves], values[moves] = trials[moves], heard[moves]
            if heard.min() <= lowest:
                best, lowest = trials[heard.argmin()], heard.min()


@dataclass(frozen=True)
class GreyWolf(Swarm):
    """Each wolf moves to the mean of three points, one about each of the three best positions so far.

    References
    ----------
    Mirjalili, Mirjalili and Lewis (2014), Grey Wolf Optimizer, Advances in Engineering Software 69.
    """

    def fly(self, positions: np.ndarray, evaluate: Evaluate, rng: np.random.Generator) -> None:
        known, values = positions, evaluate(positions)
        for reach in np.linspace(2, 0, self.iterations, endpoint=False):
            top = np.argsort(values, kind="stable")[:3]
            leaders, shape = known[top, None] - 0.5, (3, *positions.shape)  # The step scales with distance from 0.
            distances = np.abs(rng.uniform(0, 2, shape) * leaders - (positions - 0.5))
            positions = ((leaders - rng.uniform(-reach, reach, shape) * distances).mean(axis=0) + 0.5).clip(0, 1)
            known, values = np.vstack([known[top], positions]), np.concatenate([values[top], evaluate(positions)])


@dataclass(frozen=True)
class Dragonfly(Swarm):
    """Separation, alignment and cohesion among neighbours, towards the best position and away from the worst.

    The neighbourhood widens and the swarming fades, so the last half of the flight closes on the best.
    A dragonfly with no neighbour takes a Lévy flight.

    References
    ----------
    Mirjalili (2016), Dragonfly algorithm, Neural Computing and Applications 27.
    """

    def fly(self, positions: np.ndarray, evaluate: Evaluate, rng: np.random.Generator) -> None:
        known, values, steps = positions, evaluate(positions), np.zeros_like(positions)
        for progress in np.linspace(0, 1, self.iterations):
            ends = [values.argmin(), values.argmax()]
            food, enemy = known[ends]
            offsets = positions - positions[:, None]
            near = (np.abs(offsets).max(axis=2) <= 0.25 + 2 * progress) & ~np.eye(self.agents, dtype=bool)
            counts = near.sum(axis=1, keepdims=True)
            towards = (near[..., None] * offsets).sum(axis=1)
            fading = max(0.1 - 0.2 * progress, 0)
            separation, alignment, cohesion, appetite = rng.uniform(0, 2, (4, *positions.shape))
            swarming = (alignment * (near @ steps) + cohesion * towards) / np.maximum(counts, 1) - separation * towards
            steps = (
                (0.9 - 0.5 * progress) * steps + fading * (swarming + positions - enemy) + appetite * (food - positions)
            )
            steps = np.where(counts > 0, steps.clip(-0.1, 0.1), 0)
            positions = (positions + np.where(counts > 0, steps, _levy(positions.shape, rng))).clip(0, 1)
            known, values = np.vstack([known[ends], positions]), np.concatenate([values[ends], evaluate(positions)])


def _levy(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Draw heavy-tailed steps by Mantegna's method."""
    return 0.01 * rng.normal(0, LEVY_SIGMA, shape) / np.abs(rng.normal(size=shape)) ** (1 / LEVY_INDEX)
