"""The exponential, the logarithm and real powers."""

# Tried with: exp, log, power

from fractions import Fraction
from math import factorial

from fqi_verify.discounted import is_discount
from fqi_verify.kernel import (
    EXP,
    INVERSE,
    LOG,
    NAT,
    REAL,
    SQRT,
    Num,
    Operand,
    Term,
    Theorem,
    assume,
    axiom,
    eq,
    lam,
    term,
    variables,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, nonlinear, suppose, use
from fqi_verify.prover.theory.calculus import least_at_zero, rises
from fqi_verify.prover.theory.ranges import induct, power_monotone, power_nonnegative, power_successor
from fqi_verify.prover.theory.reals import (
    cancelled,
    eq_div,
    inverse_cancels,
    inverse_positive,
    mul_positive,
    sqrt_of_square,
    times,
)
from fqi_verify.prover.theory.writing import cite, declare, hence

x, y, c, t, n, k, gamma = variables("x y c t n k gamma")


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
def exp_negation() -> Declaration:
    """exp(-x) == 1 / exp(x)"""

    def proof() -> Theorem:
        return cite(eq_div, EXP(-x), 1, EXP(x), cite(exp_positive), cite(exp_add, x, -x), cite(exp_zero))

    return declare([x], [], eq(EXP(-x), INVERSE(EXP(x))), proof)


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


@Result
def exp_strictly_monotone() -> Declaration:
    """x < y gives exp(x) < exp(y)"""

    def proof() -> list[Theorem]:
        return [cite(exp_above_tangent, y, x), cite(mul_positive, EXP(x), y - x, cite(exp_positive))]

    return declare([x, y], [x < y], EXP(x) < EXP(y), proof)


@Result
def exp_convex() -> Declaration:
    """0 <= t <= 1 gives exp((1 - t) * x + t * y) <= (1 - t) * exp(x) + t * exp(y)"""
    between = (1 - t) * x + t * y

    def proof() -> list[Theorem]:
        return [times(cite(exp_above_tangent, end, between), weight) for end, weight in [(x, 1 - t), (y, t)]]

    return declare([x, y, t], [t >= 0, t <= 1], EXP(between) <= (1 - t) * EXP(x) + t * EXP(y), proof)


@Result
def exp_below_chord() -> Declaration:
    """0 <= t <= 1 gives exp(t * x) <= 1 + t * (exp(x) - 1)"""
    return declare(
        [x, t],
        [t >= 0, t <= 1],
        EXP(t * x) <= 1 + t * (EXP(x) - 1),
        lambda: [cite(exp_convex, 0, x, t), times(cite(exp_zero), 1 - t)],
    )


@Result
def exp_power() -> Declaration:
    """exp(x)**n == exp(n * x)"""

    def step(i: Term, nat: Theorem, known: Theorem) -> list[Theorem]:
        return [cite(power_successor, EXP(x), i, nat), times(known, EXP(x)), cite(exp_add, i * x, x)]

    def claim(i: Term) -> Term:
        return eq(EXP(x) ** i, EXP(i * x))

    return declare([x, n], [NAT(n)], claim(n), lambda: induct(claim, n, lambda: cite(exp_zero), step))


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
def log_le() -> Declaration:
    """0 < x <= exp(y) gives log(x) <= y"""
    premises = [x > 0, x <= EXP(y)]
    return declare(
        [x, y], premises, LOG(x) <= y, lambda: [cite(exp_log), use(exp_strictly_monotone(), y, LOG(x))]
    )


@Result
def le_log() -> Declaration:
    """exp(y) <= x gives y <= log(x)"""

    def proof() -> list[Theorem]:
        return [cite(exp_log, x, cite(exp_positive, y)), use(exp_strictly_monotone(), LOG(x), y)]

    return declare([x, y], [EXP(y) <= x], y <= LOG(x), proof)


def logarithm(of: Operand, value: Operand, *facts: Theorem) -> list[Theorem]:
    """Facts that give log(of) == value, from facts that give of == exp(value)."""
    return [cite(result, of, value, cite(exp_positive, value), *facts) for result in (log_le, le_log)]


@Result
def log_exp() -> Declaration:
    """log(exp(x)) == x"""
    return declare([x], [], eq(LOG(EXP(x)), x), lambda: logarithm(EXP(x), x))


@Result
def log_one() -> Declaration:
    """log(1) == 0"""
    return declare([], [], eq(LOG(1), 0), lambda: [cite(log_exp, 0), cite(exp_zero)])


@Result
def log_monotone() -> Declaration:
    """0 < x <= y gives log(x) <= log(y)"""
    return declare([x, y], [x > 0, x <= y], LOG(x) <= LOG(y), lambda: cite(le_log, y, LOG(x), cite(exp_log)))


@Result
def log_strictly_monotone() -> Declaration:
    """0 < x < y gives log(x) < log(y)"""

    def proof() -> list[Theorem]:
        return [cite(exp_log, x), cite(exp_log, y), use(exp_monotone(), LOG(y), LOG(x))]

    return declare([x, y], [x > 0, x < y], LOG(x) < LOG(y), proof)


@Result
def log_nonnegative() -> Declaration:
    """x >= 1 gives log(x) >= 0"""
    return declare([x], [x >= 1], LOG(x) >= 0, lambda: cite(le_log, x, 0, cite(exp_zero)))


@Result
def log_positive() -> Declaration:
    """x > 1 gives log(x) > 0"""
    return declare([x], [x > 1], LOG(x) > 0, lambda: [cite(log_strictly_monotone, 1, x), cite(log_one)])


@Result
def log_le_sub_one() -> Declaration:
    """x > 0 gives log(x) <= x - 1"""
    return declare([x], [x > 0], LOG(x) <= x - 1, lambda: [cite(exp_log), cite(one_add_le_exp, LOG(x))])


@Result
def log_mul() -> Declaration:
    """x > 0 and y > 0 give log(x * y) == log(x) + log(y)"""

    def proof() -> list[Theorem]:
        product = [times(cite(exp_log, x), EXP(LOG(y))), times(cite(exp_log, y), x)]
        return [cite(log_exp, LOG(x) + LOG(y)), cite(exp_add, LOG(x), LOG(y)), *product]

    return declare([x, y], [x > 0, y > 0], eq(LOG(x * y), LOG(x) + LOG(y)), proof)


@Result
def log_inverse() -> Declaration:
    """x > 0 gives log(1 / x) == -log(x)"""

    def proof() -> list[Theorem]:
        return [cite(log_mul, x, INVERSE(x), cite(inverse_positive)), cite(inverse_cancels), cite(log_one)]

    return declare([x], [x > 0], eq(LOG(INVERSE(x)), -LOG(x)), proof)


@Result
def log_div() -> Declaration:
    """x > 0 and y > 0 give log(x / y) == log(x) - log(y)"""

    def proof() -> list[Theorem]:
        return [cite(log_mul, x, INVERSE(y), cite(inverse_positive, y)), cite(log_inverse, y)]

    return declare([x, y], [x > 0, y > 0], eq(LOG(x / y), LOG(x) - LOG(y)), proof)


@Result
def one_sub_inverse_le_log() -> Declaration:
    """x > 0 gives 1 - 1 / x <= log(x)"""

    def proof() -> list[Theorem]:
        return [cite(log_le_sub_one, INVERSE(x), cite(inverse_positive)), cite(log_inverse)]

    return declare([x], [x > 0], 1 - INVERSE(x) <= LOG(x), proof)


@Result
def exp_neg_log_div() -> Declaration:
    """x > 0 and y > 0 give exp(-log(x / y)) == y / x"""

    def proof() -> list[Theorem]:
        ratio = cite(mul_positive, y, INVERSE(x), cite(inverse_positive))
        return [cite(exp_log, y / x, ratio), cite(log_div, x, y), cite(log_div, y, x)]

    return declare([x, y], [x > 0, y > 0], eq(EXP(-LOG(x / y)), y / x), proof)


@Result
def power_as_exp() -> Declaration:
    """x > 0 gives x**y == exp(y * log(x))"""
    return declare([x, y], [x > 0], eq(x**y, EXP(y * LOG(x))), lambda: use(axiom("real_power"), x, y))


@Result
def real_power_positive() -> Declaration:
    """x > 0 gives x**y > 0"""
    return declare([x, y], [x > 0], x**y > 0, lambda: [cite(power_as_exp), cite(exp_positive, y * LOG(x))])


@Result
def real_power_nonnegative() -> Declaration:
    """x >= 0 and y > 0 give x**y >= 0"""

    def proof() -> list[Theorem]:
        return [use(axiom("real_power"), x, y), cite(exp_positive, y * LOG(x))]

    return declare([x, y], [x >= 0, y > 0], x**y >= 0, proof)


@Result
def log_power() -> Declaration:
    """x > 0 gives log(x**y) == y * log(x)"""
    return declare(
        [x, y], [x > 0], eq(LOG(x**y), y * LOG(x)), lambda: [cite(power_as_exp), cite(log_exp, y * LOG(x))]
    )


@Result
def real_power_add() -> Declaration:
    """x > 0 gives x**(y + c) == x**y * x**c"""

    def proof() -> list[Theorem]:
        product = [times(cite(power_as_exp, x, y), x**c), times(cite(power_as_exp, x, c), EXP(y * LOG(x)))]
        return [cite(power_as_exp, x, y + c), cite(exp_add, y * LOG(x), c * LOG(x)), *product]

    return declare([x, y, c], [x > 0], eq(x ** (y + c), x**y * x**c), proof)


@Result
def real_power_monotone() -> Declaration:
    """0 < x <= y and c >= 0 give x**c <= y**c"""

    def proof() -> list[Theorem]:
        ordered = cite(exp_monotone, c * LOG(x), c * LOG(y), times(cite(log_monotone), c))
        return [ordered, cite(power_as_exp, x, c), cite(power_as_exp, y, c)]

    return declare([x, y, c], [x > 0, x <= y, c >= 0], x**c <= y**c, proof)


@Result
def real_power_antitone() -> Declaration:
    """0 < x <= 1 and y <= c give x**c <= x**y"""

    def proof() -> list[Theorem]:
        scaled = times(assume(y <= c), -LOG(x), cite(log_le_sub_one))
        return [
            cite(exp_monotone, c * LOG(x), y * LOG(x), scaled),
            cite(power_as_exp, x, c),
            cite(power_as_exp),
        ]

    return declare([x, y, c], [x > 0, x <= 1, y <= c], x**c <= x**y, proof)


@Result
def half_power() -> Declaration:
    """x >= 0 gives x**(1/2) == sqrt(x)"""
    half = Fraction(1, 2)

    def proof() -> list[Theorem]:
        squares = [use(real_power_add(), x, half, half), use(axiom("real_power"), x, half)]
        at_zero = suppose(eq(x**half, 0), lambda zero: times(zero, x**half))
        return [*squares, at_zero, cite(sqrt_of_square, x**half), cite(real_power_nonnegative, x, half)]

    return declare([x], [x >= 0], eq(x**half, SQRT(x)), proof)


@Result
def geometric_decay() -> Declaration:
    """gamma**k <= exp(-(1 - gamma) * k)"""

    def proof() -> list[Theorem]:
        larger = cite(power_monotone, gamma, EXP(gamma - 1), k, cite(one_add_le_exp, gamma - 1))
        return [larger, cite(exp_power, gamma - 1, k)]

    return declare([k, gamma], [gamma >= 0, NAT(k)], gamma**k <= EXP(-(1 - gamma) * k), proof)


@Result
def enough_iterations() -> Declaration:
    """x > 0, y > 0 and k >= log(x / y) / (1 - gamma) give gamma**k * x <= y"""
    enough = k >= LOG(x / y) / (1 - gamma)

    def proof() -> list[Theorem]:
        scaled = [times(assume(enough), 1 - gamma), cancelled(1 - gamma, LOG(x / y))]
        decay = [cite(geometric_decay), cite(exp_monotone, -(1 - gamma) * k, -LOG(x / y), *scaled)]
        return [times(hence(gamma**k <= y / x, *decay, cite(exp_neg_log_div)), x), cancelled(x, y)]

    premises = [is_discount(gamma), NAT(k), x > 0, y > 0, enough]
    return declare([k, x, y, gamma], premises, gamma**k * x <= y, proof)
