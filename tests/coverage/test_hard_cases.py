"""Models with known answers, on which a truncated horizon, a tolerance or a plain double goes wrong."""

import json
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from fqi_verify.coverage import (
    concentrability,
    exact_coverage,
    exact_peak,
    ratio_by_step,
    relaxed_concentrability,
    replay,
)
from fqi_verify.coverage.bounding import solver
from fqi_verify.coverage.bounding.exact import ExactSearch
from fqi_verify.mdp import Model, load_model

MODELS = Path(__file__).parent / "models"
ANSWERS = json.loads((MODELS / "answers.json").read_text())
CASES = [(name, "C") for name in ANSWERS] + [(name, "C_F") for name in ANSWERS if ANSWERS[name]["C_F"]]


def corridor(length):
    moves = [[s, a, min(s + a, length), 1] for s in range(length + 1) for a in range(2)]
    mu = [[Fraction(1, 2 * length + 1)] * 2] * length + [[Fraction(1, 4 * length + 2)] * 2]
    return Model(transitions=moves, states=length + 1, actions=2, d0=[1] + [0] * length, mu=mu)


def measured(name, key):
    model = corridor(500) if name == "long_corridor" else load_model(MODELS / f"{name}.json")
    result = (concentrability if key == "C" else relaxed_concentrability)(model, method="induction")
    assert replay(result.certificate())
    return result, math.inf if ANSWERS[name][key] == "inf" else Fraction(ANSWERS[name][key])


def holds_tightly(result, truth):
    return result.lower <= truth <= result.upper <= result.lower * (1 + Fraction(1, 10**9))


@pytest.mark.parametrize(("name", "key"), CASES)
def test_the_answer_is_exact(name, key):
    result, truth = measured(name, key)
    prefix = "" if key == "C" else "C_F_"
    assert (result.lower, result.upper) == (truth, truth)
    assert (result.attained, result.step) == (
        ANSWERS[name][prefix + "attained"],
        ANSWERS[name][prefix + "step"],
    )


@pytest.mark.parametrize(("name", "key"), CASES)
def test_floats_alone_enclose_the_answer(name, key, floats_only):
    assert holds_tightly(*measured(name, key))


@pytest.mark.parametrize("rate", [Fraction(1, 4), Fraction(1, 10**6), Fraction(1, 10**30)])
def test_slow_mixing_from_below_closes_to_a_point(rate):
    result = exact_coverage([[[1 - rate, rate]], [[rate, 1 - rate]]], [1, 0], [["9/10"], ["1/10"]])
    assert (result.lower, result.upper, result.attained) == (5, 5, False)


def test_slow_mixing_between_two_clusters():
    e = Fraction(1, 10**8)
    rows = [
        ["1/3", Fraction(2, 3) - e, e, 0],
        ["1/2", "1/2", 0, 0],
        [e, 0, "1/3", Fraction(2, 3) - e],
        [0, 0, "1/2", "1/2"],
    ]
    result = concentrability(
        Model([[row] for row in rows], [1, 0, 0, 0], [[0.33], [0.33], [0.33], [0.01]]), method="induction"
    )
    # By symmetry each cluster ends with half the mass, split 1/2 : 2/3 - e.
    assert holds_tightly(result, 50 * (Fraction(2, 3) - e) / (Fraction(7, 6) - e))


def leak_or_gamble(e):
    """From state 0: gamble now for 1/2, or leak through state 1 for 9/10."""
    P = [
        [[0, 0, "1/2", "1/2"], [1 - e, e, 0, 0]],
        [[0, 1 - e, e * 9 / 10, e / 10]] * 2,
        [[0, 0, 1, 0]] * 2,
        [[0, 0, 0, 1]] * 2,
    ]
    return Model(P, [1, 0, 0, 0], [[0.2, 0.2], [0.1, 0.1], [0.01, 0.01], [0.19, 0.19]])


def test_a_slow_leak_beats_a_quick_gamble():
    result = concentrability(leak_or_gamble(Fraction(1, 10**12)), method="induction")
    assert (result.lower, result.upper, result.attained, result.step) == (90, 90, False, None)
    assert "s0 a1" in str(result)


def test_a_slow_leak_in_floats(floats_only):
    result = concentrability(leak_or_gamble(Fraction(1, 10**12)), method="induction")
    assert holds_tightly(result, 90)
    assert replay(result.certificate())


def test_a_slow_leak_into_a_cycle():
    e = Fraction(1, 10**7)
    rows = [
        [0, 1 - e, e / 3, 0, 2 * e / 3],
        [1, 0, 0, 0, 0],
        [0, 0, 0, 1, 0],
        [0, 0, 1, 0, 0],
        [0, 0, 0, 0, 1],
    ]
    result = exact_coverage([[row] for row in rows], [1, 0, 0, 0, 0], [[0.3], [0.3], [0.01], [0.09], [0.3]])
    assert (result.lower, result.upper, result.attained) == (Fraction(100, 3), Fraction(100, 3), False)


def test_a_limit_that_a_late_step_reaches_is_attained():
    moves = [[s, 0, min(s + 1, 9), 1] for s in range(10)]
    result = concentrability(
        Model(transitions=moves, states=10, actions=1, d0="uniform", mu="uniform"), method="induction"
    )
    assert (result.lower, result.upper, result.attained, result.step) == (10, 10, True, 9)


def underflowing():
    """The last state holds 10^-600 at step 3, against data of 10^-603."""
    e, mu = Fraction(1, 10**200), Fraction(1, 10**603)
    moves = [[s, 0, t, p] for s in range(3) for t, p in [(s + 1, e), (4, 1 - e)]] + [
        [3, 0, 4, 1],
        [4, 0, 4, 1],
    ]
    return Model(
        transitions=moves,
        states=5,
        actions=1,
        d0=[1, 0, 0, 0, 0],
        mu=[["1/4"]] * 3 + [[mu], [Fraction(1, 4) - mu]],
    )


def test_masses_that_underflow():
    result = concentrability(underflowing())
    assert (result.lower, result.upper, result.step) == (1000, 1000, 3)


def test_floats_never_lose_a_mass_that_underflows(floats_only):
    result = concentrability(underflowing(), method="induction")
    assert result.lower <= 1000 <= result.upper
    assert not result.closed
    assert "did not close" in str(result)


def test_a_horizon_stops_short_of_a_pair_without_data():
    model = load_model(MODELS / "infinite_by_1e-400.json")
    assert concentrability(model, horizon=0).upper == 1
    assert concentrability(model, horizon=1).path == ((0, 0), (1, 0))
    assert ratio_by_step(model, 2) == [1, math.inf, math.inf]


def test_the_ratio_by_step():
    assert ratio_by_step(MODELS / "not_attained.json", 3) == [1, 1.5, 1.75, 1.875]


def test_the_peak_of_one_function():
    assert exact_peak([[["1/2", "1/2"]], [[0, 1]]], [1, 0], [[0], [3]]) == (3, 3, False)


def test_the_exact_entry_imports_no_solver():
    code = (
        "import sys; from fqi_verify.coverage import exact_coverage;"
        "print(exact_coverage([[[0.5, 0.5]], [[0, 1]]], [0.5, 0.5], 'uniform').upper,"
        "{'cvxpy', 'numba', 'scipy', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2 set()\n"


@pytest.mark.parametrize(
    ("name", "terminal", "truth"),
    [
        ("FrozenLake-v1", "absorb", 64),
        ("FrozenLake8x8-v1", "absorb", 256),
        ("CliffWalking-v1", "absorb", 192),
        ("Taxi-v4", "absorb", 750),
        ("Taxi-v4", "reset", 3000),
    ],
)
def test_gymnasium(name, terminal, truth):
    pytest.importorskip("gymnasium")
    result = concentrability(load_model(f"gymnasium:{name}", terminal=terminal), method="induction")
    assert (result.lower, result.upper) == (truth, truth)
    assert replay(result.certificate())


@pytest.fixture
def no_floats(monkeypatch):
    """Pass from the exact search straight to the leaps."""
    monkeypatch.setattr(
        solver, "_in_floats", lambda dynamics, targets, options, known: solver.Solution(known)
    )
    monkeypatch.setattr(solver, "_polished", lambda solution, *rest: solution)
    monkeypatch.setattr(
        solver,
        "_search_exactly",
        lambda chain, targets, indices, options, planner: ExactSearch(
            chain, targets, indices, options.horizon
        ).bounds(),
    )


def test_two_slow_modes_and_a_choice(no_floats):
    e = Fraction(1, 10**10)
    slow = [[1 - e, e, 0], [e, 1 - 2 * e, e], [0, e, 1 - e]]
    P = [[row, [1, 0, 0]] for row in slow]
    result = concentrability(
        Model(P, [1, 0, 0], [[0.25, 0.25], [0.24, 0.24], [0.01, 0.01]]), method="induction"
    )
    assert holds_tightly(result, Fraction(100, 3))
    assert replay(result.certificate())


def test_a_peak_after_a_billion_steps(no_floats):
    e = Fraction(1, 10**9)
    model = Model([[[1 - e, e, 0]], [[0, 1 - e, e]], [[0, 0, 1]]], [1, 0, 0], [[0.5], [0.01], [0.49]])
    result = concentrability(model, method="induction")
    # State 1 holds h e (1 - e)^(h - 1), which is largest at h = 1/e.
    assert holds_tightly(
        result, Fraction(100 * math.exp((10**9 - 1) * math.log1p(-1e-9))) * (1 + Fraction(1, 10**15))
    )
    assert result.step == pytest.approx(10**9, rel=1e-4)
    assert replay(result.certificate())


@pytest.mark.parametrize("seed", range(12))
def test_leaps_agree_with_single_steps(seed, random_model, no_floats):
    quick = random_model(seed, most_states=4)
    lazy = quick.dense(exact=True) / 20 + np.eye(quick.states, dtype=int)[:, None] * Fraction(19, 20)
    model = Model(lazy, quick.d0.exact, quick.mu.exact)
    result = concentrability(model, horizon=300, method="induction", tolerance=1e-4)
    truth = max(ratio_by_step(model, 300))
    assert result.closed
    assert result.lower * (1 - 1e-12) <= truth <= result.upper * (1 + 1e-12)
    assert replay(result.certificate())


def test_a_long_cycle_rotates_the_start():
    size = 700
    shares = [Fraction(2 * s, size * (size + 1)) for s in range(1, size + 1)]
    moves = [[s, 0, (s + 1) % size, 1] for s in range(size)]
    result = concentrability(
        Model(transitions=moves, states=size, actions=1, d0=shares, mu=[[x] for x in shares])
    )
    assert (result.lower, result.upper, result.step) == (size, size, 1)
    assert replay(result.certificate())
