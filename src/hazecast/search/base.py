"""What every optimiser offers: minimise an objective over a space, from a seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

State = TypeVar("State")
SpaceKind = TypeVar("SpaceKind", contravariant=True)

Objective = Callable[[State], float]


class Space(Protocol[State]):
    """The states that a search may visit."""

    def sample(self, rng: np.random.Generator) -> State:
        """Draw any state."""

    def neighbour(self, state: State, rng: np.random.Generator) -> State:
        """Draw a state one move away, leaving `state` as it is."""


@dataclass(frozen=True, eq=False)
class SearchResult(Generic[State]):
    """The best state seen, which need not be the last.

    Attributes
    ----------
    evaluations : How often the objective was asked, repeats included.
    trace : (evaluations so far, value) each time that the best value fell.
    """

    best: State
    value: float
    evaluations: int
    trace: tuple[tuple[int, float], ...]


class Optimiser(Protocol[SpaceKind, State]):
    """A method of search. The same seed gives the same result."""

    def minimise(self, objective: Objective[State], space: SpaceKind, seed: int = 0) -> SearchResult[State]: ...


class Tally(Generic[State]):
    """An objective that counts its calls and remembers the best state. NaN counts as the worst value.

    It keeps the state itself, so an optimiser must not change one that it has passed in.

    Examples
    --------
    >>> tally = Tally(abs)
    >>> [tally(state) for state in (3, -1, 2)]
    [3.0, 1.0, 2.0]
    >>> tally.result()
    SearchResult(best=-1, value=1.0, evaluations=3, trace=((1, 3.0), (2, 1.0)))
    """

    best: State

    def __init__(self, objective: Objective[State]) -> None:
        self.objective = objective
        self.value = math.inf
        self.evaluations = 0
        self.trace: list[tuple[int, float]] = []

    def __call__(self, state: State) -> float:
        value = float(self.objective(state))
        if math.isnan(value):
            value = math.inf
        self.evaluations += 1
        if value < self.value or not self.trace:
            self.best, self.value = state, value
            self.trace.append((self.evaluations, value))
        return value

    def result(self) -> SearchResult[State]:
        return SearchResult(self.best, self.value, self.evaluations, tuple(self.trace))
