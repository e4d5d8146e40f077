"""The engines against brute force, the LP, plain backward induction and each other."""

import math
from fractions import Fraction

import numpy as np
import pytest

from fqi_verify.coverage import (
    concentrability,
    exact_coverage,
    ratio_by_step,
    relaxed_concentrability,
    replay,
)
from fqi_verify.coverage.backups.rounded import Block, Graph, ceiling, floor
from fqi_verify.coverage.bounding import pruning, solver
from fqi_verify.coverage.dynamics import reachable
from fqi_verify.coverage.evidence import Budget, Rounded
from fqi_verify.coverage.targets import StateTargets
from fqi_verify.errors import InputError
from fqi_verify.mdp import Model, backup, step_distribution


def ratio(top, bottom):
    return top / bottom if bottom else math.inf if top else 0


def plain_induction(model, steps):
    """The largest ratio of each state at each step, for all targets at once."""
    matrix, u, rows = reachable(model).matrix(), np.eye(model.states), []
    for _ in range(steps + 1):
        rows.append(model.d0.floats @ u / model.mu.floats.min(axis=1))
        u = (matrix @ u).reshape(model.states, model.actions, -1).max(axis=1)
    return np.array(rows)


@pytest.mark.parametrize("seed", range(30))
def test_c_agrees_with_brute_force(seed, random_model, admissible):
    model = random_model(seed, most_states=3, missing_data=0.1)
    by_step = [
        max(max(map(ratio, nu.flat, model.mu.exact.flat)) for nu in layer) for layer in admissible(model, 3)
    ]
    result = concentrability(model, horizon=3, method="lp" if seed < 6 else "induction")
    assert (result.lower, result.upper, result.step) == (
        max(by_step),
        max(by_step),
        by_step.index(max(by_step)),
    )
    assert ratio_by_step(model, 3) == pytest.approx([float(value) for value in by_step])
    assert replay(result.certificate())
    if result.upper < math.inf:
        pair = result.state, result.action
        assert step_distribution(model, result.policy(), result.step, exact=True)[
            pair
        ] == result.lower * model.mu.at(*pair)
        assert seed >= 6 or result.lp.value == result.lower


@pytest.mark.parametrize("seed", range(20))
def test_c_f_agrees_with_brute_force(seed, random_model, admissible):
    model = random_model(seed, most_states=3, missing_data=0.3, r=True, F=True)
    errors = [(f - backup(model, previous)) ** 2 for f in model.F.exact for previous in model.F.exact]
    nus = [nu for layer in admissible(model, 2) for nu in layer]
    truth = max(ratio((nu * g).sum(), (model.mu.exact * g).sum()) for nu in nus for g in errors)
    result = relaxed_concentrability(model, horizon=2, method="induction")
    assert (
        result.lower == result.upper == truth <= concentrability(model, horizon=2, method="induction").upper
    )


@pytest.mark.parametrize("seed", range(120))
def test_all_steps_agree_between_the_engines_and_with_a_long_run(seed, random_model, floats_only):
    model = random_model(seed, most_states=6, most_actions=3)
    exact = exact_coverage(model.dense(exact=True), model.d0.exact, model.mu.exact)
    rounded = concentrability(model, method="induction")
    by_step = ratio_by_step(model, 600)
    for result in (exact, rounded):
        assert result.closed
        assert float(result.upper) == pytest.approx(max(by_step), rel=1e-8)
        assert max(by_step) <= result.upper * (1 + 1e-12)
        assert replay(result.certificate())
    assert max(exact.lower, rounded.lower) <= min(exact.upper, rounded.upper)
    if exact.attained is False:
        assert concentrability(model, horizon=8, method="induction").lower < exact.lower


@pytest.mark.parametrize("seed", range(40))
def test_settled_bounds_hold_for_any_step_and_period(seed, random_model):
    model = random_model(seed, most_states=5).with_mu("uniform")
    dynamics = reachable(model)
    targets, graph, rng = StateTargets(model, dynamics), Graph(dynamics), np.random.default_rng(seed)
    index, plan = (
        int(rng.integers(dynamics.size)),
        Rounded(int(rng.integers(6)), int(rng.integers(1, 4)), 2000),
    )
    u, values = targets.dense(index, dynamics.size), []
    for _ in range(1000):
        values.append(dynamics.d0.floats @ u)
        u = dynamics.action_values(u).max(axis=1)
    assert graph.mass_ceiling()[index] * (1 + 1e-12) >= max(values)
    block = Block(graph, wide=False)
    block.start(targets, [index])
    block.run(plan.step)
    assert ceiling(block, plan, Budget(1e9)) * (1 + 1e-12) >= max(values[plan.step :])
    assert floor(block, plan, Budget(1e9)) <= max(values[-60:]) * (1 + 1e-9)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_rounding_stays_within_its_bound(precision, grid):
    model = grid(4)
    dynamics = reachable(model)
    graph = Graph(dynamics).coarse() if precision == "single" else Graph(dynamics)
    block = Block(graph, wide=True)
    block.start(StateTargets(model, dynamics), range(graph.lanes))
    block.run(30)
    u = np.eye(16, dtype=int)[5].astype(object)
    for _ in range(30):
        u = dynamics.action_values(u).max(axis=1)
    truth, computed = model.d0.exact @ u, block.value[5]
    assert Fraction(float(graph.below(computed, 30))) < truth < Fraction(float(graph.above(computed, 30)))
    assert truth != Fraction(computed)


@pytest.mark.parametrize(("mu", "holes"), [("uniform", ()), ("skewed", ()), ("skewed", (17, 100, 130))])
@pytest.mark.parametrize("horizon", [0, 12, None])
def test_pruning_loses_no_target(mu, holes, horizon, grid, floats_only):
    model = grid(14, mu, holes)
    truths = plain_induction(model, 400 if horizon is None else horizon).max(axis=0)
    result = concentrability(model, horizon=horizon, method="induction")
    assert result.closed
    assert float(result.lower) == pytest.approx(truths.max(), rel=2e-9)
    for shortfall in result.shortfalls:
        truth = (
            truths[shortfall.state]
            * model.mu.floats[shortfall.state].min()
            / model.mu.floats[shortfall.state, shortfall.actions[0]]
        )
        assert shortfall.lower * (1 - 1e-9) <= truth <= shortfall.upper * (1 + 1e-9)
    assert replay(result.certificate())


@pytest.mark.parametrize("mu", ["uniform", "skewed"])
def test_a_survey_closes_what_pruning_cannot_or_says_what_effort_would(mu, grid, floats_only, monkeypatch):
    model = grid(40, mu)
    truth = plain_induction(model, 10).max()
    monkeypatch.setattr(solver, "_SURVEYED", 0)
    monkeypatch.setattr(solver, "FLOAT_WORK", 1e6)
    monkeypatch.setattr(solver, "SURVEY_WORK", 2e7)
    monkeypatch.setattr(solver, "_RANK_WORK", 0)
    hasty = concentrability(model, horizon=10)
    assert hasty.lower <= truth * (1 + 1e-12) and hasty.upper > 1.01 * truth
    assert f"--effort {hasty.effort_needed:g} would bring it within 1%" in str(hasty)
    full = concentrability(model, horizon=10, effort=hasty.effort_needed)
    assert full.lower * (1 - 1e-12) <= truth <= full.upper <= full.lower * 1.01
    assert replay(full.certificate())


def test_the_number_of_threads_changes_nothing(grid, floats_only, monkeypatch):
    documents = []
    for cores in (1, 3):
        monkeypatch.setattr(pruning, "_cores", lambda cores=cores: cores)
        documents.append(concentrability(grid(14, "skewed"), horizon=10, method="induction").certificate())
    assert documents[0] == documents[1]


def test_little_effort_gives_a_wide_interval_and_reports_progress(grid):
    reports = []
    full = concentrability(grid(24), progress=lambda *report: reports.append(report))
    hasty = concentrability(grid(24), effort=1e-5)
    assert hasty.lower <= full.lower <= full.upper <= hasty.upper
    assert full.closed
    assert not hasty.closed
    assert reports[-1][0] == pytest.approx(float(full.lower))


def test_a_class_on_rows_saved_as_floats(monkeypatch):
    monkeypatch.setattr("fqi_verify.coverage.targets._EXACT_BITS", 500)
    rng = np.random.default_rng(0)
    P, F, r = rng.dirichlet(np.ones(3), (60, 2)), rng.random((2, 60, 2)), rng.random((60, 2))
    moves = [
        [s, a, (s + k * (a + 1)) % 60, P[s, a, k]] for s in range(60) for a in range(2) for k in range(3)
    ]
    model = Model(transitions=moves, states=60, actions=2, d0="uniform", mu="uniform", gamma=0.9, r=r, F=F)
    result = relaxed_concentrability(model, horizon=20, method="induction")
    assert result.problem.targets.slack
    assert result.closed
    errors = np.array([(f - backup(model, previous)) ** 2 for f in F for previous in F])
    u, best = errors.max(axis=2) / errors.mean(axis=(1, 2))[:, None], 0
    for _ in range(21):
        u, best = np.einsum("sat,kt->ksa", model.dense(), u).max(axis=2), max(best, u.mean(axis=1).max())
    assert float(result.lower) == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize(
    "options", [{"horizon": -1}, {"horizon": 1.5}, {"tolerance": 0}, {"effort": 0}, {"method": "simplex"}]
)
def test_bad_options_are_refused(options, random_model):
    with pytest.raises(InputError, match=next(iter(options))):
        concentrability(random_model(0), **options)
