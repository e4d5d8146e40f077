"""The tactic for polynomials on [0, 1], and the bound on exp that goes with it."""

from fractions import Fraction

import pytest

from fqi_verify.kernel import KernelError, Var, assume
from fqi_verify.prover.theory.exponential import below_taylor
from fqi_verify.prover.theory.polynomials import on_unit_interval

x = Var("x")
UNIT = (x >= 0) & (x <= 1)
NEAR_ZERO = (3 * x - 1) ** 2 * (1 + x**5)


@pytest.mark.parametrize("p", [x * (1 - x), x**2, 0 * x + 1, NEAR_ZERO + Fraction(1, 10**6)], ids=str)
def test_a_non_negative_polynomial_is_proved_so(p):
    theorem = on_unit_interval(p, x, assume(UNIT))
    assert theorem.conclusion is (p >= 0)
    assert theorem.hypotheses <= {UNIT}


@pytest.mark.parametrize("p", [x - Fraction(1, 100), NEAR_ZERO - Fraction(1, 10**6), x * Var("y")], ids=str)
def test_any_other_is_refused(p):
    with pytest.raises(KernelError):
        on_unit_interval(p, x, assume(UNIT))


def test_the_interval_is_needed():
    with pytest.raises(KernelError):
        on_unit_interval(x * (1 - x), x, assume(x >= 0))


def test_the_bound_on_exp_keeps_to_its_range():
    assert not below_taylor(4, 2).hypotheses
    with pytest.raises(KernelError):
        below_taylor(4, 3)
