"""Optimisers behind one interface: `minimise(objective, space, seed)`."""

from hazecast.search.annealing import Annealing
from hazecast.search.base import Objective, Optimiser, SearchResult, Space, Tally
from hazecast.search.random_search import RandomSearch
from hazecast.search.swarms import Bat, Box, Dragonfly, GreyWolf

__all__ = [
    "Annealing",
    "Bat",
    "Box",
    "Dragonfly",
    "GreyWolf",
    "Objective",
    "Optimiser",
    "RandomSearch",
    "SearchResult",
    "Space",
    "Tally",
]
