"""Terminal states, allowed actions, gaps and changing policies, against plain enumeration."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from fqi_verify import mdp
from fqi_verify.coverage import (
    concentrability,
    design,
    discounted_concentrability,
    relaxed_concentrability,
    replay,
    walks,
)
from fqi_verify.errors import InputError
from fqi_verify.mdp import Model, Policy, load_model

HORIZON = 3


class Task:
    """A random task, kept as given: its rows, rewards and functions are junk where no action is taken."""

    def __init__(self, seed, random_model, missing_data=0.0):
        base, rng = random_model(seed, 4, 3, missing_data, r=True, F=True), np.random.default_rng(seed)
        self.P, self.d0, self.mu, self.r, self.F = (
            base.dense(True),
            base.d0.exact,
            base.mu.exact,
            base.r.exact,
            base.F.exact,
        )
        terminal = [base.states - 1] if seed % 3 and self.d0[-1] < 1 else []
        allowed = [sorted({*rng.integers(base.actions, size=2).tolist()}) for _ in range(base.states)]
        self.active = np.array(
            [[a in row and s not in terminal for a in range(base.actions)] for s, row in enumerate(allowed)]
        )
        self.parts = {"P": self.P, "d0": self.d0, "mu": self.mu, "r": self.r, "F": self.F, "gamma": "2/3"}
        self.parts |= {"terminal": terminal, "allowed": allowed}
        self.model, self.rules = Model(**self.parts), [np.array(rule) for rule in product(*allowed)]

    def pairs(self, d, rule):
        table = rule if rule.ndim == 2 else np.eye(self.active.shape[1], dtype=int)[rule]
        return np.array(d)[:, None] * table * self.active

    def after(self, nu):
        return tuple((nu[:, :, None] * self.P).sum(axis=(0, 1)))

    def admissible(self):
        layer, found = {tuple(self.d0)}, []
        for _ in range(HORIZON + 1):
            nus = [self.pairs(d, rule) for d in layer for rule in self.rules]
            layer, found = set(map(self.after, nus)), found + nus
        return found

    def followed(self, rules, steps):
        d, found = self.d0, []
        for h in range(steps + 1):
            found.append(self.pairs(d, rules[min(h, len(rules) - 1)]))
            d = self.after(found[-1])
        return found

    def backup(self, f):
        v = np.array([max(row[taken], default=0) for row, taken in zip(f, self.active, strict=True)])
        return (self.r + Fraction(2, 3) * self.P.dot(v)) * self.active


def ratio(top, bottom):
    return top / bottom if bottom else math.inf if top else 0


def assert_explains(result, task, nus, slack=0):
    """The interval, the list and the gaps are those of the distributions `nus`."""
    peaks, empty = np.max(nus, axis=0), task.mu == 0
    figures = np.frompyfunc(ratio, 2, 1)(peaks, task.mu)
    assert result.lower <= figures.max() <= result.upper <= result.lower * (1 + slack)
    if result.upper == math.inf:
        gaps, mass, figures = result.uncovered, max(nu[empty].sum() for nu in nus), peaks * empty
        assert gaps.pairs == np.count_nonzero(figures)
        assert gaps.lower <= mass <= gaps.upper <= gaps.lower * (1 + slack)
        for (s, a), (t, _) in zip(result.path, result.path[1:], strict=False):
            assert task.active[s, a] and task.P[s, a, t]
        assert task.d0[result.path[0][0]] and empty[result.path[-1]]
    listed = np.zeros(figures.shape, dtype=bool)
    for row in result.shortfalls:
        lower, upper = row.reach or (row.lower, row.upper)
        assert all(lower <= figures[row.state, a] <= upper for a in row.actions)
        assert figures[row.state, row.actions[0]] >= figures[~listed].max() * (1 - slack)
        listed[row.state, list(row.actions)] = True
    assert result.shortfalls_settled
    assert replay(result.certificate())


@pytest.mark.parametrize("seed", range(40))
def test_all_policies(seed, random_model):
    task = Task(seed, random_model, missing_data=0.3 * (seed % 2))
    nus, result = task.admissible(), concentrability(task.model, horizon=HORIZON, method="induction")
    assert_explains(result, task, nus)
    if result.has_policy:
        reached = mdp.step_distribution(task.model, result.policy(), result.step, exact=True)
        assert reached[result.state, result.action] == result.lower * task.mu[result.state, result.action]
    errors = [((f - task.backup(g)) * task.active) ** 2 for f in task.F for g in task.F]
    relaxed = relaxed_concentrability(task.model, horizon=HORIZON, method="induction")
    assert relaxed.upper == max(ratio((nu * g).sum(), (task.mu * g).sum()) for nu in nus for g in errors)
    assert replay(relaxed.certificate())
    assert design(task.model, horizon=HORIZON).upper == np.max(nus, axis=0).sum()


@pytest.mark.parametrize("seed", range(20))
def test_all_steps_in_floats(seed, random_model, floats_only):
    task = Task(seed, random_model)
    result = concentrability(task.model, method="induction")
    u, best = np.eye(len(task.P)), 0
    weights = (task.active / task.mu.astype(float)).max(axis=1)
    for _ in range(1000):
        best = max(best, (task.d0.astype(float) @ u * weights).max())
        u = (task.P.astype(float) @ u * task.active[:, :, None]).max(axis=1)
    assert (float(result.lower), result.closed) == (pytest.approx(best, rel=1e-8), True)
    assert replay(result.certificate())


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("seed", range(24))
def test_a_policy_that_changes_with_the_step(seed, exact, random_model, monkeypatch):
    task, rng = Task(seed, random_model, missing_data=0.3 * (seed % 2)), np.random.default_rng(seed)
    rules = [task.rules[k] for k in rng.integers(len(task.rules), size=4)]
    if seed % 4 == 0:
        choices = task.model.space.allowed.astype(object) * Fraction(1)
        rules[1 + seed % 3] = choices / choices.sum(axis=1, keepdims=True)
    if not exact:
        monkeypatch.setattr(walks, "_EXACT_WORK", 0)
    for horizon in (0, 2, 6):
        result = concentrability(task.model, policy={"rules": rules}, horizon=horizon, method="induction")
        assert_explains(result, task, task.followed(rules, horizon), 0 if exact else 1e-9)
    nus = [nu.astype(float) for nu in task.followed(rules, 80)]
    occupancy = sum(nu * (2 / 3) ** h for h, nu in enumerate(nus)) / 3
    discounted = discounted_concentrability(task.model, policy={"rules": rules})
    assert float(discounted.upper) == pytest.approx(max(map(ratio, occupancy.flat, task.mu.flat)), rel=1e-8)
    forever = concentrability(task.model, policy={"rules": rules}, method="induction")
    assert float(forever.upper) == pytest.approx(
        max(map(ratio, np.max(nus, axis=0).flat, task.mu.flat)), rel=1e-4
    )
    assert replay(forever.certificate())


@pytest.mark.parametrize("seed", range(15))
def test_operators_and_fqi(seed, random_model):
    task = Task(seed, random_model)
    model, q = task.model, mdp.optimal_q(task.model, exact=True)
    assert (mdp.backup(model, task.F[0]) == task.backup(task.F[0])).all()
    assert (task.backup(q) == q).all()
    best = max(mdp.expected_return(model, rule, exact=True) for rule in task.rules)
    assert mdp.expected_return(model, mdp.greedy(q, model.active), exact=True) == best
    occupancies = [mdp.occupancy(model, rule, exact=True) for rule in task.rules]
    assert best == max((d * task.r).sum() * 3 for d in occupancies)
    assert discounted_concentrability(model).upper == max((d / task.mu).max() for d in occupancies)
    # Junk off the active pairs must neither tempt the policy nor enter a target.
    tempting = np.where(task.active, q, 50).astype(float)
    run = mdp.fqi(mdp.sample_dataset(model, 1000, np.random.default_rng(0)), tempting[None], model.gamma, 3)
    assert mdp.expected_return(model, run.stationary) == pytest.approx(float(best))
    assert mdp.expected_return(model, run.nonstationary) <= best + 1e-9


def test_an_action_that_is_not_allowed_is_refused_by_name():
    model = Model(
        [[[1, 0], []], [[0, 1], [1, 0]]],
        [1, 0],
        "uniform",
        allowed=[["wait"], [0, 1]],
        layout="sat",
        state_names=["home", "away"],
        action_names=["wait", "go"],
        gamma=0.5,
        r=[[0, None], [1, 1]],
    )
    for use in (
        lambda: concentrability(model, policy=["go", "go"]),
        lambda: mdp.expected_return(model, Policy(np.array([1, 1]))),
    ):
        with pytest.raises(InputError, match="takes action go in state home, where it is not allowed"):
            use()


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 7, 8])
def test_a_rule_changes_the_chain_and_not_the_optimal_policy(seed, random_model):
    task = Task(seed, random_model)
    start = np.eye(1, len(task.P), dtype=int)[0]
    parts = task.parts | {"d0": start, "F": None, "terminal": [len(start) - 1]}
    episodic = Model(**parts)
    optimal = mdp.greedy(mdp.optimal_q(episodic, exact=True), episodic.active)
    absorbing, resetting = task.P.copy(), task.P.copy()
    absorbing[-1] = start[::-1]
    resetting[:, :, 0], resetting[:, :, -1] = task.P[:, :, 0] + task.P[:, :, -1], 0
    for rule, P in (("absorb", absorbing), ("reset", resetting)):
        chain = Model(P, start, task.mu, allowed=[*parts["allowed"][:-1], range(task.P.shape[1])])
        for given, policy in ((None, None), ("optimal", optimal)):
            found, truth = (
                concentrability(model, policy=p, horizon=6, method="induction")
                for model, p in ((load_model(parts, terminal=rule), given), (chain, policy))
            )
            assert found.upper == truth.upper


def test_a_distant_reward_decides_the_optimal_policy():
    """Every step costs 1, so going on beats staying by 2^-100 at the start, which floats cannot see."""
    moves = [[s, a, s + a, 1] for s in range(100) for a in range(2)]
    model = Model(
        transitions=moves,
        states=101,
        actions=2,
        terminal=[100],
        d0=[1] + [0] * 100,
        mu="uniform",
        gamma=0.5,
        r=[[-1, -1]] * 101,
    )
    assert concentrability(model, policy="optimal").action == 1
    assert all(row.actions == (1,) for row in concentrability(model, policy="optimal").shortfalls)


@pytest.mark.parametrize("horizon", [30, None])
def test_one_policy_on_a_large_model_is_walked(horizon, grid, monkeypatch):
    monkeypatch.setattr("fqi_verify.coverage.bounding.solver.FLOAT_WORK", 1e8)
    model, rule = grid(33, "skewed"), np.ones(33**2, dtype=int)
    rule[-33:] = 0
    model = Model(**model.to_json(), terminal=[33**2 - 1])
    result = concentrability(model, policy=rule, horizon=horizon, effort=0.1)
    d, truth = model.d0.floats, 0
    for _ in range((horizon or 1000) + 1):
        pairs = d[:, None] * np.eye(4)[rule] * model.active
        d, truth = model.P.mix(pairs.ravel(), model.states), max(truth, (pairs / model.mu.floats).max())
    assert (result.closed, float(result.upper)) == (True, pytest.approx(truth))
    assert result.problem.lead.steps >= 30
    assert replay(result.certificate())
