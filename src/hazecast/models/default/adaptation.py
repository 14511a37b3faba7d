"""Corrections from the last weeks' errors, series by series.

Every forecast replays its recent predecessors, so it needs no ledger and a saved model adapts too.
Replayed arrays are by (issue, station, lead), oldest issue first; live ones by (station, lead).
"""

from dataclasses import dataclass

import numpy as np

from hazecast.features.windows import filled, mean_present
from hazecast.models.distribution import HIGH, LOW, MEDIAN, normal_scores

BIAS_GAIN = 0.3
WIDTH_GAIN = 0.5
CHEMISTRY_PRIOR = 0.25  # A chemistry model's weight until its own record says otherwise.


@dataclass(frozen=True)
class Replay:
    """Recent forecasts, with quantiles in a last axis, and what followed them (NaN if not yet known)."""

    knots: np.ndarray
    outcome: np.ndarray

    @property
    def errors(self) -> np.ndarray:
        return np.asarray(self.outcome - self.knots[..., MEDIAN])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average by station, favouring recent issues. Cases with no value count as zero, so thin evidence shrinks."""
        weights = np.geomspace(1 / 3, 1, len(values))[:, None, None]
        return np.asarray((filled(values, 0) * weights).sum(axis=(0, 2))[:, None] / (weights.sum() * values.shape[2]))


def adapted(knots: np.ndarray, replay: Replay) -> np.ndarray:
    """Take out part of the recent bias, and widen or narrow the range towards 80% coverage."""
    width, median = (replay.knots[..., HIGH] - replay.knots[..., LOW]) + 1e-9, knots[..., [MEDIAN]]
    bias = BIAS_GAIN * replay.mean((replay.errors / width).clip(-0.5, 0.5)) * (knots[..., HIGH] - knots[..., LOW])
    missed = (replay.outcome < replay.knots[..., LOW]) | (replay.outcome > replay.knots[..., HIGH])
    miss_rate = 0.2 + WIDTH_GAIN * replay.mean(np.where(np.isnan(replay.errors), np.nan, missed - 0.2))
    stretch = normal_scores(np.array([0.9])) / normal_scores(1 - miss_rate[:, 0] / 2)
    return np.asarray(median + bias[..., None] + (knots - median) * stretch[:, None, None])


def with_chemistry(
    knots: np.ndarray, chemistry: np.ndarray, replay: Replay, replayed: np.ndarray
) -> tuple[np.ndarray, Replay]:
    """Move the live and replayed forecasts towards a chemistry model's, as far as that would have helped lately.

    Its level is not believed, only its ups and downs: a grid cell is not a kerbside.
    """
    pull, past_pull = chemistry - knots[..., MEDIAN], replayed - replay.knots[..., MEDIAN]
    offset = mean_present(np.hstack([*past_pull, pull]), axis=1)[:, None]
    pull, past_pull = filled(pull - offset, 0), past_pull - offset
    evidence = replay.mean(past_pull**2 + 0 * replay.errors)
    doubt = 0.1 * (evidence + (pull**2).mean(axis=1, keepdims=True)) + 1e-9
    weight = ((replay.mean(past_pull * replay.errors) + doubt * CHEMISTRY_PRIOR) / (evidence + doubt)).clip(0, 1)
    moved = Replay(replay.knots + (weight * filled(past_pull, 0))[..., None], replay.outcome)
    return knots + (weight * pull)[..., None], moved
