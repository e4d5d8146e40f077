"""The first facts about exp, log and real powers, from the axioms and the rule of calculus."""

# Tried with: exp, log, power

from fractions import Fraction
from math import factorial

from fqi_verify.kernel import (
    EXP,
    LOG,
    REAL,
    SQRT,
    Num,
    Operand,
    Term,
    Theorem,
    axiom,
    eq,
    lam,
    term,
    variables,
)
from fqi_verify.prover.library import Declaration, Result, results
from fqi_verify.prover.tactics import every, nonlinear, suppose, use
from fqi_verify.prover.theory.calculus import least_at_zero, rises
from fqi_verify.prover.theory.ranges import power_nonnegative
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.writing import cite, declare, hence

x, y, c, t, n, k = variables("x y c t n k")


@Result
def exp_positive() -> Declaration:
    """exp(x) > 0"""
    return declare([x], [], EXP(x) > 0, lambda: use(axiom("exponential"), x, 0))


@Result
def exp_add() -> Declaration:
    """exp(x + y) == exp(x) * exp(y)"""
    return declare([x, y], [], eq(EXP(x + y), EXP(x) * EXP(y)), lambda: use(axiom("exponential"), x, y))


@Result
def exp_zero() -> Declaration:
    """exp(0) == 1"""
    goal = eq(EXP(0), 1)
    return declare([], [], goal, lambda: nonlinear(goal, use(axiom("exponential"), 0, 0)))


@Result
def exp_monotone() -> Declaration:
    """x <= y gives exp(x) <= exp(y)"""
    return declare(
        [x, y], [x <= y], EXP(x) <= EXP(y), lambda: rises(EXP, x, y, lambda z: [cite(exp_positive, z)])
    )


@Result
def one_add_le_exp() -> Declaration:
    """1 + x <= exp(x)"""

    def signs(z: Term) -> list[Theorem]:
        return [use(exp_monotone(), 0, z), use(exp_monotone(), z, 0), cite(exp_zero)]

    gap = lam([REAL], lambda z: EXP(z) - z)
    return declare([x], [], 1 + x <= EXP(x), lambda: [*least_at_zero(gap, x, signs), cite(exp_zero)])


@Result
def exp_above_tangent() -> Declaration:
    """exp(y) * (1 + x - y) <= exp(x)"""

    def proof() -> list[Theorem]:
        return [times(cite(one_add_le_exp, x - y), cite(exp_positive, y)), cite(exp_add, x - y, y)]

    return declare([x, y], [], EXP(y) * (1 + x - y) <= EXP(x), proof)


def taylor(z: Operand, degree: int) -> Term:
    return sum((term(z) ** j * Fraction(1, factorial(j)) for j in range(1, degree + 1)), Num(1))


def past_taylor(z: Operand, degree: int) -> Term:
    """Taylor's polynomial with its last term doubled."""
    return 2 * taylor(z, degree) - taylor(z, degree - 1)


def below_taylor(degree: int, z: Operand, *facts: Theorem) -> Theorem:
    """|- exp(z) <= past_taylor(z, degree), for 0 <= z <= degree / 2: up to there, their ratio rises."""
    z, ratio = term(z), lam([REAL], lambda w: EXP(-w) * past_taylor(w, degree))
    small = hence(2 * z <= degree, *facts)

    def reasons(w: Term) -> list[Theorem]:
        def inside_range(between: Theorem) -> Theorem:
            power = cite(power_nonnegative, w, degree - 1, between)
            return times(times(power, degree - 2 * w, between, small), cite(exp_positive, -w))

        return [suppose((w >= 0) & (w <= z), inside_range)]

    above = hence(ratio(z) >= 1, rises(ratio, 0, z, reasons), cite(exp_zero), *facts)
    unit = hence(eq(EXP(z) * EXP(-z), 1), cite(exp_add, z, -z), cite(exp_zero))
    scaled = [times(above, cite(exp_positive, z)), times(unit, past_taylor(z, degree))]
    return hence(EXP(z) <= past_taylor(z, degree), *scaled)


def above_taylor(degree: int) -> Theorem:
    """|- forall x. x >= 0 => taylor(x, degree) <= exp(x). Each gap is the derivative of the next."""
    if degree == 1:
        return every([REAL], lambda z: suppose(z >= 0, lambda _: cite(one_add_le_exp, z)))
    before, gap = above_taylor(degree - 1), lam([REAL], lambda z: EXP(z) - taylor(z, degree))

    def at(z: Term) -> Theorem:
        grows = rises(gap, 0, z, lambda w: [use(before, w)])
        return hence((z >= 0) >> (taylor(z, degree) <= EXP(z)), grows, cite(exp_zero))

    return every([REAL], at)


@Result
def quadratic_le_exp() -> Declaration:
    """x >= 0 gives 1 + x + x**2 / 2 <= exp(x)"""
    return declare([x], [x >= 0], 1 + x + x**2 / 2 <= EXP(x), lambda: use(above_taylor(2), x))


@Result
def exp_log() -> Declaration:
    """x > 0 gives exp(log(x)) == x"""
    return declare([x], [x > 0], eq(EXP(LOG(x)), x), lambda: use(axiom("logarithm"), x))


@Result
def power_as_exp() -> Declaration:
    """x > 0 gives x**y == exp(y * log(x))"""
    return declare([x, y], [x > 0], eq(x**y, EXP(y * LOG(x))), lambda: use(axiom("real_power"), x, y))


@Result
def real_power_nonnegative() -> Declaration:
    """x >= 0 and y > 0 give x**y >= 0"""

    def proof() -> list[Theorem]:
        return [use(axiom("real_power"), x, y), cite(exp_positive, y * LOG(x))]

    return declare([x, y], [x >= 0, y > 0], x**y >= 0, proof)


@Result
def half_power() -> Declaration:
    """x >= 0 gives x**(1/2) == sqrt(x)"""
    half = Fraction(1, 2)

    def proof() -> list[Theorem]:
        squares = [use(results()["real_power_add"](), x, half, half), use(axiom("real_power"), x, half)]
        at_zero = suppose(eq(x**half, 0), lambda zero: times(zero, x**half))
        return [
            *squares,
            at_zero,
            cite(results()["sqrt_of_square"], x**half),
            cite(real_power_nonnegative, x, half),
        ]

    return declare([x], [x >= 0], eq(x**half, SQRT(x)), proof)
