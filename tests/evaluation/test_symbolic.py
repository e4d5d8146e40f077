"""Closed forms, and comparisons that are decided by the range or the limit of a parameter."""

import pytest
import sympy

from fqi_verify.evaluation import Undecided
from fqi_verify.evaluation.symbolic import Regime
from tests.evaluation.support import formula, symbolic, term

t = sympy.Symbol("t")
HALF = sympy.Rational(1, 2)
# Stay for a reward of 1/2 a step, or pay one step for a reward of 1 from then on.
CHOICE = {"gamma": t, "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]], "r": [[HALF, 0], [1, 1]], "d0": [1, 0]}


@pytest.mark.parametrize(
    ("regime", "expected"),
    [
        (Regime(t, 0, HALF), HALF / (1 - t)),
        (Regime(t, HALF, 1), t / (1 - t)),
        (Regime(t, 0, 1, limit=0), HALF / (1 - t)),
        (Regime(t, 0, 1, limit=1), t / (1 - t)),
    ],
)
def test_the_optimal_action_follows_the_regime(regime, expected):
    assert sympy.cancel(symbolic(term("J_star"), CHOICE, regime) - expected) == 0


@pytest.mark.parametrize("regime", [Regime(t, 0, 1), None])
def test_an_action_that_changes_within_the_range_is_undecided(regime):
    with pytest.raises(Undecided):
        symbolic(term("J_star"), CHOICE, regime)


@pytest.mark.parametrize(
    ("text", "regime", "truth"),
    [
        ("(x - 1) ** 2 >= 0", Regime(t), True),
        ("(x - 1) ** 2 > 0", Regime(t), None),
        ("x ** 2 > 1000 * x", Regime(t, limit=sympy.oo), True),
        ("x ** 3 < 1000 * x", Regime(t, -sympy.oo, 0, limit=-sympy.oo), True),
        ("x > 0", Regime(t, -sympy.oo, sympy.oo), None),
        ("sqrt(x) > 1000 * x", Regime(t, 0, 1, limit=0), True),
        ("log(1 + x) >= x", Regime(t, 0, 1, limit=0), False),
        ("exp(x) > 0", Regime(t), True),
        ("sqrt((x - 1) ** 2 * 4) == 2 - 2 * x", Regime(t, 0, 1), True),
    ],
)
def test_comparisons(text, regime, truth):
    if truth is None:
        with pytest.raises(Undecided):
            symbolic(formula(text, x="Real"), {"x": t}, regime)
    else:
        assert symbolic(formula(text, x="Real"), {"x": t}, regime) is truth


def test_other_symbols_bring_their_own_assumptions():
    k, b = sympy.Symbol("k", integer=True, nonnegative=True), sympy.Symbol("b", positive=True)
    found = symbolic(
        term("abs(-b * x) * x ** k", x="Real", b="Real", k="Nat"), {"x": t, "b": b, "k": k}, Regime(t)
    )
    assert sympy.simplify(found - b * t ** (k + 1)) == 0


def test_a_coefficient_in_closed_form():
    values = {"P": [[[HALF, HALF]]] * 2, "d0": [1, 0], "mu": [[1 - t], [t]]}
    assert symbolic(term("concentrability(mu)", mu="PairDist"), values, Regime(t, 0, 1, limit=0)) == HALF / t


def test_floats_and_a_limit_inside_the_range_are_refused():
    with pytest.raises(ValueError, match="exact"):
        symbolic(term("x", x="Real"), {"x": 0.1})
    with pytest.raises(ValueError, match="end"):
        Regime(t, 0, 1, limit=HALF)
