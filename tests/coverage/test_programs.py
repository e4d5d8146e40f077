"""The LP and induction, held to each other."""

from fractions import Fraction

import cvxpy
import numpy as np
import pytest

from fqi_verify.coverage import concentrability, relaxed_concentrability, replay
from fqi_verify.coverage.backups.chain import Chain
from fqi_verify.coverage.bounding import programs, solver
from fqi_verify.mdp import Model, step_distribution


@pytest.mark.parametrize("horizon", [5, None])
@pytest.mark.parametrize("seed", range(25))
def test_the_two_methods_agree(seed, horizon, random_model):
    model = random_model(seed, most_states=5, most_actions=3, r=True, F=True)
    for coefficient in (relaxed_concentrability, concentrability):
        lp, induction = (coefficient(model, horizon=horizon, method=m) for m in ("auto", "induction"))
        assert (lp.to_json()["method"], induction.to_json()["method"]) == ("lp", "induction")
        assert (lp.summary(), lp.shortfalls) == (induction.summary(), induction.shortfalls)
        assert replay(lp.certificate())
    if lp.has_policy:
        reached = step_distribution(model, lp.policy(), lp.step, exact=True)[lp.state, lp.action]
        assert reached == lp.lower * model.mu.at(lp.state, lp.action)


def test_the_lp_needs_no_induction_up_to_a_horizon(grid, monkeypatch):
    truth = concentrability(grid(3, "skewed"), horizon=12, method="induction")
    monkeypatch.delattr(Chain, "backup")
    monkeypatch.delattr(Chain, "best_actions")
    monkeypatch.setattr("fqi_verify.coverage.bounding.exact.MATRIX_STATES", 0)
    found = concentrability(grid(3, "skewed"), horizon=12)
    assert (found.summary(), found.method, len(found.policy().prefix)) == (truth.summary(), "lp", truth.step)


def test_a_gain_below_the_solvers_tolerance_is_kept():
    tiny = Fraction(1, 10**30)
    for better in (0, 1):
        rows = [
            [0, Fraction(1, 2) + tiny * (a == better), Fraction(1, 2) - tiny * (a == better)] for a in (0, 1)
        ]
        model = Model(
            [rows, [[0, 0, 1]] * 2, [[0, 0, 1]] * 2], [1, 0, 0], [[0.24] * 2, [0.01] * 2, [0.25] * 2]
        )
        found = concentrability(model)
        assert (found.lower, found.upper, found.method) == (50 + 100 * tiny, 50 + 100 * tiny, "lp")
        assert found.policy().rule(0)[0] == better


def crash(self, **options):
    raise cvxpy.SolverError("out of order")


SOLVE = programs._maximise
FAULTS = {
    "crash": (cvxpy.Problem, "solve", crash),
    "no answer": (cvxpy.Problem, "solve", lambda self, **options: None),
    "wrong flow": (
        programs,
        "_maximise",
        lambda gains, *rest: (SOLVE(-gains, *rest)[0], SOLVE(gains, *rest)[1]),
    ),
    "wrong dual": (programs, "_maximise", lambda *program: (SOLVE(*program)[0], SOLVE(*program)[1] * np.nan)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_solver_failure_is_reported_and_induction_takes_over(fault, grid, monkeypatch):
    truth = concentrability(grid(3, "skewed"), horizon=6, method="induction")
    monkeypatch.setattr(*FAULTS[fault])
    found = concentrability(grid(3, "skewed"), horizon=6)
    assert (found.summary(), found.method) == (truth.summary(), "induction")
    assert "The LP solver failed" in str(found)


def test_a_large_model_takes_the_lp_only_on_request(grid, monkeypatch):
    monkeypatch.setattr(solver, "LP_SMALL", 10)
    usual, asked = (concentrability(grid(4, "skewed"), horizon=6, method=m) for m in ("auto", "lp"))
    assert (usual.method, asked.method, asked.summary()) == ("induction", "lp", usual.summary())
