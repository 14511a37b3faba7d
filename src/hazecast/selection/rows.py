"""What every selector does first with its table."""

import numpy as np
from numpy.typing import ArrayLike

from hazecast.core.errors import InputError


def complete_rows(features: ArrayLike, target: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of (row, feature) and of a numeric target that have every value."""
    table, column = np.asarray(features, dtype=float), np.asarray(target, dtype=float)
    if table.ndim != 2 or table.shape[1] == 0 or column.shape != table.shape[:1]:
        raise InputError(
            f"Features of shape {table.shape} do not match a target of shape {column.shape}. "
            "Give a table with a column per feature, and one target per row."
        )
    complete = np.isfinite(table).all(axis=1) & np.isfinite(column)
    if complete.sum() < 2:
        raise InputError("Fewer than two rows have every value. Leave out the features that are mostly missing.")
    return table[complete], column[complete]


def scale_by_range(values: np.ndarray) -> np.ndarray:
    """Map each column onto 0 to 1; a constant one becomes 0."""
    spread = np.ptp(values, axis=0)
    return (values - values.min(axis=0)) / np.where(spread > 0, spread, 1)
