import numpy as np
import pytest

from hazecast.verify.events import DEFAULT_THRESHOLD, best_threshold


def csi(called, happened):
    return (called & happened).sum() / (called | happened).sum()


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_many_events_give_the_best_csi_however_the_probabilities_are_bent(power):
    rng = np.random.default_rng(0)
    chance = rng.beta(0.5, 3, 50_000)
    happened, stated = rng.random(len(chance)) < chance, chance**power
    best = max(csi(stated >= threshold, happened) for threshold in np.linspace(0, 1, 201))
    assert csi(stated >= best_threshold(stated, happened), happened) > best - 0.003


def test_a_few_events_barely_move_the_threshold():
    rng = np.random.default_rng(0)
    chances = rng.beta(0.3, 6, (100, 60))
    thresholds = np.array([best_threshold(chance, rng.random(60) < chance) for chance in chances])
    assert np.abs(thresholds - DEFAULT_THRESHOLD).mean() < 0.06


def test_no_events_and_unknown_cases_give_the_default():
    assert best_threshold([], []) == DEFAULT_THRESHOLD
    assert best_threshold([0.9, np.nan, 0.1], [np.nan, 1, 0]) == DEFAULT_THRESHOLD
