"""How complete the measurements behind a forecast are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hazecast.core.clock import STEPS_PER_DAY
from hazecast.core.observations import Observations

RECENT_DAYS = 30


@dataclass(frozen=True)
class StationQuality:
    """`capture` is each variable's share of recent periods with a value; None if the station never measured it."""

    station: str
    capture: list[float | None]
    last_value: pd.Timestamp | None


def station_quality(history: Observations, variables: Sequence[str]) -> list[StationQuality]:
    """Describe each station's last `RECENT_DAYS` days, the least complete station first."""
    present = np.stack([~np.isnan(history.get(name)) for name in variables], axis=1)
    measured = np.asarray(present.any(axis=2))
    capture = present[..., -RECENT_DAYS * STEPS_PER_DAY[history.step] :].mean(axis=2)
    periods_silent = np.flip(present.any(axis=1), axis=1).argmax(axis=1)
    overall = capture.sum(axis=1) / np.maximum(measured.sum(axis=1), 1)
    return [
        StationQuality(
            history.stations[row],
            [share if ever else None for share, ever in zip(capture[row], measured[row], strict=True)],
            history.edges[len(history) - periods_silent[row]] if measured[row].any() else None,
        )
        for row in np.argsort(overall, kind="stable")
    ]
