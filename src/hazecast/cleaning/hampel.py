"""The Hampel filter. It removes real episodes along with faults, so default cleaning does not use it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hazecast.core.errors import InputError

MAD_TO_SIGMA = 1.4826


def hampel(values: ArrayLike, half_width: int = 3, threshold: float = 3.0, *, trailing: bool = False) -> np.ndarray:
    """Replace each value that lies far from the median of its window with that median.

    Parameters
    ----------
    values : One series. Its NaNs are set aside for the filtering and then put back.
    half_width : The window holds 2 × `half_width` + 1 values, and fewer at the ends of the series.
    threshold : How far is far, in median absolute deviations scaled to a standard deviation.
    trailing : End each window at its value. A centred window reads the future, so a forecast needs this.

    References
    ----------
    Pearson, Neuvo, Astola and Gabbouj (2016), Generalized Hampel filters, EURASIP J. Adv. Signal Process. 87.

    Examples
    --------
    >>> hampel([50, 52, np.nan, 400, 49, 51]).tolist()
    [50.0, 52.0, nan, 51.0, 49.0, 51.0]
    """
    filtered = np.array(values, dtype=float)
    if filtered.ndim != 1 or half_width < 1 or threshold < 0:
        raise InputError("The Hampel filter needs one series, a half-width of 1 or more and a threshold of 0 or more.")
    present = ~np.isnan(filtered)
    if not present.any():
        return filtered
    series = filtered[present]
    margins = (2 * half_width, 0) if trailing else (half_width, half_width)
    around = sliding_window_view(np.pad(series, margins, constant_values=np.nan), 2 * half_width + 1)
    median = np.nanmedian(around, axis=1)
    sigma = MAD_TO_SIGMA * np.nanmedian(np.abs(around - median[:, None]), axis=1)
    filtered[present] = np.where(np.abs(series - median) > threshold * sigma, median, series)
    return filtered
