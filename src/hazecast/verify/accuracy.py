"""The hybrid paper's five measures of a point prediction (its eqs. 24-29).

Each takes two series in time order, skips the pairs with a missing value, and is NaN when none are left.
"""

import numpy as np
from numpy.typing import ArrayLike

from hazecast.core.errors import InputError


def mape(predicted: ArrayLike, observed: ArrayLike) -> float:
    """Mean absolute percentage error, without the observations of zero. [%]

    Examples
    --------
    >>> mape([110, 45, 3], [100, 50, 0])
    10.0
    """
    predicted, observed = aligned(predicted, observed)
    return 100 * _mean(np.abs(predicted - observed) / np.where(observed == 0, np.nan, np.abs(observed)))


def rmse(predicted: ArrayLike, observed: ArrayLike) -> float:
    """Root mean squared error, in the series' own unit."""
    return _mean(np.square(np.subtract(*aligned(predicted, observed)))) ** 0.5


def sdape(predicted: ArrayLike, observed: ArrayLike) -> float:
    """Symmetric MAPE, from 0 to 200, with 0/0 as 0. Nothing in the paper's "directional" error has a direction. [%]"""
    predicted, observed = aligned(predicted, observed)
    size = np.abs(predicted) + np.abs(observed)
    return 200 * _mean(np.abs(predicted - observed) / np.where(size == 0, 1, size))


def direction_accuracy(predicted: ArrayLike, observed: ArrayLike, last: ArrayLike | None = None) -> float:
    """The share of changes whose sign was right (DA). A tie is wrong.

    The paper compares successive predictions. For a forecast give `last`, the observation at each issue time,
    and both changes are taken from there.

    Examples
    --------
    >>> direction_accuracy([1, 2, 2], [5, 7, 9]), direction_accuracy([6, 6], [7, 9], last=[5, 7])
    (0.5, 0.5)
    """
    if last is None:
        changes = np.diff(aligned(predicted, observed))
    else:
        predicted, observed, last = aligned(predicted, observed, last)
        changes = np.array([predicted - last, observed - last])
    return _mean(np.heaviside(changes.prod(axis=0), 0))


def performance_parameter(predicted: ArrayLike, observed: ArrayLike) -> float:
    """PP: 1 less the RMSE over the observations' population standard deviation; NaN if they are constant.

    The paper's eq. 29 cannot be evaluated as printed. This form reproduces most of its tables.
    """
    predicted, observed = aligned(predicted, observed)
    observed = np.where(np.isnan(predicted), np.nan, observed)
    spread = rmse(np.full_like(observed, _mean(observed)), observed)
    return 1 - rmse(predicted, observed) / spread if spread > 1e-12 else np.nan


MEASURES = {"mape": mape, "rmse": rmse, "sdape": sdape, "da": direction_accuracy, "pp": performance_parameter}


def aligned(*series: ArrayLike) -> np.ndarray:
    """Stack series of one length, a row each."""
    arrays = [np.asarray(values, dtype=float) for values in series]
    if any(array.ndim != 1 or len(array) != arrays[0].size for array in arrays):
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise InputError(f"Series of shapes {shapes} cannot be compared. Give one value per period in each.")
    return np.array(arrays)


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
