"""Probabilities of an event, such as a heavy day: when to call it, and whether they can be believed."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

DEFAULT_THRESHOLD = 0.35  # Reliable probabilities are best cut at CSI / (1 + CSI), and good CSIs are near 0.55.
PULL = 30  # With this many events, moving 0.1 from the default must gain 0.01 in CSI.
RELIABILITY_BINS = 10


def best_threshold(probability: ArrayLike, happened: ArrayLike) -> float:
    """Return the threshold for which calling `probability >= threshold` had the best CSI on past cases.

    A few events can make any threshold look good, so distance from `DEFAULT_THRESHOLD` is charged for,
    less as events accumulate. With no event the default is returned. Cases with a NaN are left out.

    Examples
    --------
    >>> best_threshold([0.1, 0.2], [False, False])
    0.35
    >>> best_threshold([0.1, 0.2] * 100, [False, True] * 100)
    0.2
    """
    chance, outcome = np.asarray(probability, float).ravel(), np.asarray(happened, float).ravel()
    events, others = (np.sort(chance[(outcome == value) & ~np.isnan(chance)]) for value in (1, 0))
    if not len(events):
        return DEFAULT_THRESHOLD
    thresholds = np.arange(1, 100) / 100
    hits, false_alarms = (len(group) - np.searchsorted(group, thresholds) for group in (events, others))
    csi = hits / (len(events) + false_alarms)
    return float(thresholds[np.argmax(csi - PULL / len(events) * (thresholds - DEFAULT_THRESHOLD) ** 2)])


def reliability(days: pd.DataFrame) -> pd.DataFrame:
    """Compare `p_heavy` with how often a heavy day followed, by model, in bins a tenth wide.

    `probability` is the bin's mean forecast. Leads are pooled, and empty bins have no row.
    """
    days = days.dropna(subset=["p_heavy", "observed_heavy"])
    bins = (days["p_heavy"] * RELIABILITY_BINS // 1).clip(upper=RELIABILITY_BINS - 1).rename("bin")
    table = days.groupby(["model", bins], observed=True).agg(
        probability=("p_heavy", "mean"), frequency=("observed_heavy", "mean"), count=("p_heavy", "size")
    )
    return table.reset_index().drop(columns="bin").astype({"model": "str"})
