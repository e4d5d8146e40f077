"""Linear classes, discounted occupancies, one policy, and the best mu."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import linalg

from fqi_verify.coverage import (
    concentrability,
    design,
    discounted,
    discounted_concentrability,
    relaxed_concentrability,
    replay,
)
from fqi_verify.coverage.bounding import hitting
from fqi_verify.coverage.evidence import Budget
from fqi_verify.coverage.problem import Problem
from fqi_verify.mdp import Model, occupancy, step_distribution

CHOICE = {"P": [[[1, 0], [0, 1]], [[1, 0], [0, 1]]], "d0": [1, 0]}


def deterministic_rules(model):
    return [np.array(rule) for rule in product(range(model.actions), repeat=model.states)]


@pytest.mark.parametrize("seed", range(15))
def test_the_linear_bracket_holds_the_largest_eigenvalue(seed, random_model, admissible):
    model = random_model(seed, most_states=3, features=True)
    phi = model.features.floats.reshape(-1, 2)
    phi = phi @ linalg.orth(phi.T)

    def covariance(nu):
        return phi.T @ (nu.astype(float).reshape(-1, 1) * phi)

    nus = [nu for layer in admissible(model, 2) for nu in layer]
    truth = max(linalg.eigvalsh(covariance(nu), covariance(model.mu.floats)).max() for nu in nus)
    result = relaxed_concentrability(model, horizon=2)
    assert 0.9 * truth <= result.lower <= truth * (1 + 1e-9)
    assert truth * (1 - 1e-9) <= result.upper <= 2 * truth * (1 + 1e-9)


def test_one_feature_for_each_pair_gives_c():
    result = relaxed_concentrability(
        Model(**CHOICE, mu=[[0.4, 0.3], [0.2, 0.1]], features=np.eye(4).reshape(2, 2, 4))
    )
    assert (result.lower, result.upper) == (10, 10)


@pytest.mark.parametrize(
    ("last", "truth"),
    [([2, 4], 4), ([1, 2 + Fraction(1, 10**30)], math.inf), ([0, 0], 1)],
    ids=["in", "out", "zero"],
)
def test_a_singular_covariance_matters_only_where_a_policy_leaves_its_range(last, truth):
    features = [[[1, 2], [1, 2]], [[1, 2], last]]
    result = relaxed_concentrability(Model(**CHOICE, mu=[[0.5, 0.25], [0.25, 0]], features=features))
    assert (result.lower, result.upper) == (truth, truth)


def test_features_outside_the_range_on_an_unreachable_state_are_harmless():
    model = Model([[[1, 0]], [[0, 1]]], [1, 0], [[1], [0]], features=[[[1, 0]], [[0, 1]]])
    assert relaxed_concentrability(model).upper == 1
    assert relaxed_concentrability(Model(**CHOICE, mu="uniform", features=np.zeros((2, 2, 3)))).upper == 0


@pytest.mark.parametrize("seed", range(10))
def test_discounted_coverage_agrees_with_brute_force(seed, random_model, monkeypatch):
    model = random_model(seed)
    ratios = [
        (occupancy(model, rule, exact=True) / model.mu.exact).max() for rule in deterministic_rules(model)
    ]
    result = discounted_concentrability(model)
    assert result.lower == result.upper == result.lp.value == max(ratios)
    assert result.upper <= concentrability(model, method="induction").upper
    assert discounted_concentrability(model, policy=deterministic_rules(model)[-1]).upper == ratios[-1]
    monkeypatch.setattr(discounted, "_EXACT_STATES", 0)
    in_floats = discounted_concentrability(model)
    assert in_floats.lower <= max(ratios) <= in_floats.upper
    assert in_floats.closed


@pytest.mark.parametrize("seed", range(12))
def test_hitting_times_bound_every_occupancy(seed, random_model):
    model = random_model(seed, most_states=5)
    problem = Problem.of_pairs(model)
    rows, places, _ = discounted._pairs(problem)
    truth = np.max([occupancy(model, rule, exact=True) for rule in deterministic_rules(model)], axis=0)
    truth = np.array([truth[place] for place in places])
    low, high = np.zeros(len(rows)), np.ones(len(rows))
    hitting.narrow(
        problem.dynamics, problem.targets, model.gamma, rows, 1 / truth.astype(float), low, high, Budget(1e9)
    )
    assert (low <= truth).all()
    assert (truth <= high).all()
    assert (high <= truth * 1.004).all()


def test_ruling_out_pairs_first_changes_no_discounted_coefficient(grid, monkeypatch):
    monkeypatch.setattr(discounted, "_EXACT_STATES", 0)
    plain = discounted_concentrability(grid(10, "skewed"))
    monkeypatch.setattr(discounted, "_HITTING_WORK", 0)
    quick = discounted_concentrability(grid(10, "skewed"))
    assert quick.closed
    assert max(plain.lower, quick.lower) <= min(plain.upper, quick.upper)


def test_with_no_discount_only_the_start_needs_data():
    assert discounted_concentrability(Model(**CHOICE, mu=[[0.5, 0.5], [0, 0]], gamma=0)).upper == 2
    assert discounted_concentrability(Model(**CHOICE, mu=[[0.5, 0.5], [0, 0]], gamma=1e-9)).lower == math.inf


@pytest.mark.parametrize("seed", range(10))
def test_one_policy_agrees_with_its_distributions(seed, random_model):
    model, rng = random_model(seed, most_actions=3), np.random.default_rng(seed)
    weights = rng.integers(0, 3, model.mu.shape) + np.eye(1, model.actions, dtype=int)
    policy = weights.astype(object) * Fraction(1) / weights.sum(axis=1, keepdims=True)
    truth = max((step_distribution(model, policy, h, exact=True) / model.mu.exact).max() for h in range(6))
    result = concentrability(model, policy=policy, horizon=5, method="induction")
    assert (result.name, result.lower, result.upper) == ("C_pi", truth, truth)
    assert replay(result.certificate())


def test_one_policy_needs_no_data_where_it_never_goes():
    model = Model(**CHOICE, mu=[[0.5, 0.25], [0.25, 0]])
    assert concentrability(model, policy=[1, 0], method="induction").upper == 4
    assert concentrability(model, policy=[1, 1]).path == ((0, 1), (1, 1))


@pytest.mark.parametrize("seed", range(15))
def test_the_design_has_the_c_that_it_claims_and_beats_other_data(seed, random_model):
    model = random_model(seed)
    best = design(model)
    achieved = concentrability(model.with_mu(best.mu), method="induction")
    assert best.closed
    assert sum(map(sum, best.mu)) == 1
    assert max(achieved.lower, best.lower) <= min(achieved.upper, best.upper)
    assert best.lower <= concentrability(model, method="induction").upper


def test_the_design_of_a_large_model(grid):
    model = grid(14)
    best = design(model)
    assert best.closed
    assert float(concentrability(model.with_mu(best.mu), tolerance=1e-6).lower) == pytest.approx(
        float(best.upper), rel=1e-6
    )


def test_the_design_gives_nothing_to_states_past_the_horizon():
    assert design(Model(**CHOICE), horizon=0).mu == ((0.5, 0.5), (0, 0))
