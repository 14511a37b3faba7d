import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

from hazecast.search import Bat, Dragonfly, GreyWolf
from hazecast.selection import every_threshold, grey_grades, lasso_coefficients, principal_components, search_threshold


def test_grey_grades_rank_features_by_likeness_of_shape():
    target, noise = np.random.default_rng(0).random((2, 200))
    same, near, unrelated = grey_grades(np.column_stack([5 * target + 3, target + 0.2 * noise, noise]), target)
    assert same == pytest.approx(1) and same > near > unrelated > 1 / 3


def test_lasso_shrinks_each_coefficient_of_an_orthogonal_design_by_the_penalty():
    design = hadamard(8)[:, 1:4]
    found = lasso_coefficients(design * [1, 50, 0.1], 100 + design @ [20, -8, 3], penalty=5)
    np.testing.assert_allclose(found, [15, -3, 0], atol=1e-9)


def test_components_have_the_variances_of_the_correlation_matrix():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 7)) @ rng.normal(size=(7, 7))
    project = principal_components(rows)
    np.testing.assert_allclose(project(rows).var(axis=0), np.linalg.eigvalsh(np.corrcoef(rows.T))[::-1][:5])
    np.testing.assert_allclose(project(np.full((1, 7), np.nan)), 0, atol=1e-12)
    assert principal_components(rows[:, :2])(rows[:, :2]).shape == (300, 2)


def test_every_threshold_gives_nested_subsets_and_ties_go_together():
    choices = every_threshold([0.1, -0.1, 0.3, 0.1], len)
    assert [choice.subset for choice in choices] == [(0, 1, 2, 3), (0, 2, 3), (2,)]
    assert [choice.threshold for choice in choices] == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("swarm", [Bat(), GreyWolf(), Dragonfly()], ids=["bat", "wolf", "dragonfly"])
@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_each_swarm_finds_the_exhaustive_optimum_and_costs_each_subset_once(swarm, seed):
    rng = np.random.default_rng(seed)
    weights, costs, asked = rng.random(8) ** 6, rng.random(9), []  # Most of these weights nearly tie.

    def cost(subset):
        asked.append(subset)
        return costs[len(subset)]

    found = search_threshold(weights, cost, swarm, seed)
    assert len(asked) == len(set(asked))
    best = min(every_threshold(weights, cost), key=lambda choice: choice.cost)
    assert (found.threshold, found.subset, found.cost) == (best.threshold, best.subset, best.cost)
