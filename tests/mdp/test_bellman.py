from fractions import Fraction

import numpy as np
import pytest

from fqi_verify import mdp
from fqi_verify.errors import InputError
from fqi_verify.mdp import Model, Policy, bellman


def random_model(seed, states=4, actions=3):
    rng = np.random.default_rng(seed)
    P = rng.dirichlet(np.ones(states), (states, actions))
    mu = rng.dirichlet(np.ones(states * actions)).reshape(states, actions)
    return Model(P, rng.dirichlet(np.ones(states)), mu, gamma=0.8, r=rng.random((states, actions)))


@pytest.mark.parametrize("seed", range(3))
def test_the_optimum_is_an_exact_fixed_point_and_agrees_with_quantecon(seed):
    markov = pytest.importorskip("quantecon.markov")
    model = random_model(seed)
    q = mdp.optimal_q(model, exact=True)
    assert (mdp.backup(model, q) == q).all()
    assert (mdp.policy_backup(model, q, mdp.greedy(q)) == q).all()
    peer = markov.DiscreteDP(model.r.floats, model.dense(), 0.8).evaluate_policy(mdp.greedy(q))
    assert mdp.optimal_q(model).max(axis=1) == pytest.approx(peer)


def test_a_return_is_the_reward_under_the_occupancy(monkeypatch):
    model, rule = random_model(0), np.full((4, 3), Fraction(1, 3))
    exact = mdp.expected_return(model, rule, exact=True)
    assert exact * (1 - model.gamma) == (mdp.occupancy(model, rule, exact=True) * model.r.exact).sum()
    monkeypatch.setattr(bellman, "_DENSE_STATES", 0)
    assert mdp.expected_return(model, rule) == pytest.approx(float(exact))


def test_a_nonstationary_return_sums_its_steps():
    model, policy = (
        random_model(1),
        Policy(np.array([0, 1, 2, 0]), (np.array([2, 2, 1, 0]), np.array([1, 0, 0, 2]))),
    )
    steps = [0.8**h * (mdp.step_distribution(model, policy, h) * model.r.floats).sum() for h in range(100)]
    assert mdp.expected_return(model, policy) == pytest.approx(sum(steps))


def now_or_later():
    """Take 1/4 now, or 1 a step later. The class is 0, T 0 and T T 0 = Q*."""
    P = [[[0, 0, 1], [0, 1, 0]], [[0, 0, 1]] * 2, [[0, 0, 1]] * 2]
    r = [[0.25, 0], [1, 1], [0, 0]]
    return Model(P, [1, 0, 0], "uniform", gamma=0.5, r=r, F=[[[0, 0]] * 3, r, [[0.25, 0.5], [1, 1], [0, 0]]])


def test_completeness_names_the_function_whose_backup_is_missing():
    parts = now_or_later().to_json()
    assert mdp.missing_backups(Model(**parts)) == []
    assert mdp.missing_backups(Model(**parts | {"F": parts["F"][:2]})) == [1]


@pytest.mark.parametrize("exact", [False, True])
def test_fqi_with_much_data_is_value_iteration(exact):
    model = now_or_later()
    data = mdp.sample_dataset(model, 10**9, np.random.default_rng(0), noise=1, exact=exact)
    short, long = (mdp.fqi(data, model.F.view(exact), model.gamma, k) for k in (1, 4))
    assert (data.size, long.choices) == (10**9, (1, 2, 2, 2))
    assert mdp.expected_return(model, short.stationary, exact) == 0.25
    assert mdp.expected_return(model, long.stationary, exact) == 0.5
    assert [rule[0] for rule in long.nonstationary.prefix] == [1, 1, 1, 0]


def test_the_loss_is_the_mean_over_single_transitions():
    model, rng = random_model(2), np.random.default_rng(0)
    data, (f, previous) = mdp.sample_dataset(model, 50, rng, noise=Fraction(1, 2)), rng.random((2, 4, 3))
    rows = zip(
        *(np.repeat(column, data.count) for column in (data.state, data.action, data.reward, data.successor)),
        strict=True,
    )
    errors = [(f[s, a] - r - 0.8 * previous[t].max()) ** 2 for s, a, r, t in rows]
    assert mdp.empirical_loss(data, f, previous, model.gamma) == pytest.approx(np.mean(errors))


def test_samples_follow_mu_and_p():
    model = random_model(3)
    data, shares = mdp.sample_dataset(model, 10**12, np.random.default_rng(0)), np.zeros((4, 3, 4))
    np.add.at(shares, (data.state, data.action, data.successor), data.count / 10**12)
    assert shares == pytest.approx(model.mu.floats[:, :, None] * model.dense(), abs=1e-5)
    with pytest.raises(InputError, match="number of samples"):
        mdp.sample_dataset(model, 0, np.random.default_rng(0))
