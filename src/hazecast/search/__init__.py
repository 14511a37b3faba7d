"""Optimisers behind one interface: `minimise(objective, space, seed)`."""

from hazecast.search.base import Objective, Optimiser, SearchResult, Space, Tally

__all__ = ["Objective", "Optimiser", "SearchResult", "Space", "Tally"]
