"""Warning tiers as data, and the days that they cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hazecast.standards import Standard
from hazecast.standards.model import Mark


@dataclass(frozen=True)
class Spell:
    """`days` or more in a row with the index above `above`; if given, `peak_days` in a row of them above `peak_above`.

    A threshold is a number, or a mark that each standard places on its own levels. Under China's,
    "elevated" is 150, "heavy" 200 and "severe" 300.
    """

    above: float | Mark
    days: int = 1
    peak_above: float | Mark | None = None
    peak_days: int = 1


@dataclass(frozen=True)
class Tier:
    """A warning that any one of its spells raises."""

    name: str
    spells: tuple[Spell, ...]


# From lowest to highest. Under China's index these are the tiers that its cities have used since 2023.
DEFAULT_TIERS = (
    Tier("yellow", (Spell("heavy"), Spell("elevated", days=2))),
    Tier("orange", (Spell("heavy", days=2), Spell("elevated", days=3))),
    Tier("red", (Spell("heavy", days=3, peak_above="severe"),)),
)


def warnings_for(index: np.ndarray, standard: Standard, tiers: Sequence[Tier] = DEFAULT_TIERS) -> np.ndarray:
    """Name the highest tier whose spell covers each day, or "". `index` has days first.

    Examples
    --------
    >>> from hazecast.standards import get_standard
    >>> warnings_for(np.array([210, 90, 160, 170, 180]), get_standard("cn")).tolist()
    ['yellow', '', 'orange', 'orange', 'orange']
    """

    def above(threshold: float | Mark) -> np.ndarray:
        return index > (standard.threshold(threshold) if isinstance(threshold, str) else threshold)

    names = np.full(index.shape, "", object)
    for tier in tiers:
        for spell in tier.spells:
            inside = above(spell.above)
            covered = _highest_in_run(_streaks(inside), inside) >= spell.days
            if spell.peak_above is not None:
                covered &= _highest_in_run(_streaks(inside & above(spell.peak_above)), inside) >= spell.peak_days
            names[covered & inside] = tier.name
    return names


def _streaks(flags: np.ndarray) -> np.ndarray:
    """Count the days in a row, up to each day, on which `flags` holds."""
    total = flags.cumsum(axis=0)
    return total - np.maximum.accumulate(np.where(flags, 0, total))


def _highest_in_run(values: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Give every day of each unbroken run of `inside` the run's highest value."""
    run = (~inside).cumsum(axis=0)
    return np.where(run[:, None] == run[None], values[None], 0).max(axis=1)
