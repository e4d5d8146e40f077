"""Bernstein's inequality, for a variable that exceeds its mean by at most b."""

# Tried with: over_samples

from collections.abc import Callable

from fqi_verify.kernel import (
    EXP,
    LOG,
    REAL,
    SQRT,
    Operand,
    Term,
    Theorem,
    assume,
    eq,
    forall,
    lam,
    variables,
)
from fqi_verify.language.definitions import expect, is_distribution, pointwise, variance
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, split, suppose, use
from fqi_verify.prover.theory.calculus import convex_least_at_zero
from fqi_verify.prover.theory.events import chance, either_side, impossible, mgf, sample_chernoff, weakened
from fqi_verify.prover.theory.expectations import (
    averaged,
    expect_constant,
    mass_nonnegative,
    weighted_term_le_expect,
)
from fqi_verify.prover.theory.exponential import (
    exp_add,
    exp_neg_log_div,
    exp_positive,
    exp_zero,
    log_nonnegative,
    one_add_le_exp,
)
from fqi_verify.prover.theory.maxima import negated
from fqi_verify.prover.theory.moments import variance_nonnegative
from fqi_verify.prover.theory.reals import (
    cancelled,
    divided,
    le_div,
    mul_zero,
    root,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.samples import n, sampling
from fqi_verify.prover.theory.sums import summed
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove

a, b, c, s, t, x, delta = variables("a b c s t x delta")


@Result
def exp_le_rational() -> Declaration:
    """exp(x) * (6 - 2 * x) <= 6 + 4 * x + x**2"""

    def proof() -> list[Theorem]:
        gap = lam([REAL], lambda z: (6 + 4 * z + z**2) * EXP(-z) + 2 * z)
        one = cite(exp_zero)
        least = convex_least_at_zero(
            gap, x, [one], lambda z: [times(cite(square_nonnegative, z), cite(exp_positive, -z))]
        )
        unit = hence(eq(EXP(x) * EXP(-x), 1), cite(exp_add, x, -x), one)
        return [times(hence(gap(x) >= 6, *least, one), cite(exp_positive)), times(unit, 6 + 4 * x + x**2)]

    return declare([x], [], EXP(x) * (6 - 2 * x) <= 6 + 4 * x + x**2, proof)


@Result
def _exp_le_quadratic() -> Declaration:
    """c >= 0 and c * (1 - x / 3) >= 1 give exp(x) <= 1 + x + c * x**2 / 2"""
    enough = c * (1 - x / 3) >= 1

    def proof() -> list[Theorem]:
        return [times(cite(exp_le_rational), c), times(cite(one_add_le_exp), assume(enough))]

    return declare([x, c], [c >= 0, enough], EXP(x) <= 1 + x + c * x**2 / 2, proof)


def _exceeds_by_at_most(law: Term, g: Term, bound: Operand = b) -> Term:
    return forall(g.sort.axes, lambda *at: g(*at) - expect(law, g) <= bound)


def _excess_sign(law: Term, g: Term) -> Theorem:
    return hence(b >= 0, averaged(law, lambda *at: use(assume(_exceeds_by_at_most(law, g)), *at)))


@Result
def bernstein_mgf(X: Axes) -> Declaration:
    """X - E(X) <= b and c (1 - s b / 3) >= 1 give E(exp(s * X)) <= exp(s * E(X) + c * s**2 * Var(X) / 2)"""
    law, g = functions("law g", X)
    m, bounded = expect(law, g), _exceeds_by_at_most(law, g)
    exponent = c * s**2 * variance(law, g) / 2

    def at(*point: Term) -> Theorem:
        z = s * (g(*point) - m)
        near = cite(_exp_le_quadratic, z, c, times(times(use(assume(bounded), *point), s), c))
        facts = [times(near, cite(exp_positive, s * m)), cite(exp_add, z, s * m)]
        return times(
            hence(EXP(s * g(*point)) <= EXP(s * m) * (1 + z + c * z**2 / 2), *facts),
            cite(mass_nonnegative, law, *point),
        )

    def proof() -> list[Theorem]:
        constants = cite(expect_constant, law, EXP(s * m) * (1 - s * m))
        linear = times(cite(one_add_le_exp, exponent), cite(exp_positive, s * m))
        return [summed(X, at), constants, linear, cite(exp_add, s * m, exponent)]

    premises = [is_distribution(law), bounded, s >= 0, c >= 0, c * (1 - s * b / 3) >= 1]
    return declare([law, g, s, b, c], premises, mgf(law, g, s) <= EXP(s * m + exponent), proof)


@Result
def _bernstein_tail(X: Axes) -> Declaration:
    """Chernoff's bound at s = a / (Var(X) + b * a / 3), for any a >= 0"""
    law, g = functions("law g", X)
    m, v = expect(law, g), variance(law, g)
    scale = v + b * a / 3
    best = a / scale

    def proof() -> list[Theorem]:
        positive = hence(scale > 0, times(_excess_sign(law, g), a))
        sign, weight = divided(assume(a >= 0), scale, positive), scale / v
        units = [cancelled(scale, b * a / (3 * v), positive), cancelled(v, 1)]
        moment = cite(bernstein_mgf, law, g, best, b, weight, sign, divided(positive, v), *units)
        tail = cite(sample_chernoff, law, g, m + t, best, best * m + weight * best**2 * v / 2, sign, moment)
        return [tail, cancelled(v, n * scale * best**2 / 2), cancelled(scale, n * a * best / 2, positive)]

    premises = [*sampling(law), _exceeds_by_at_most(law, g), v > 0, a >= 0]
    goal = chance(law, lambda D: expect(D, g) - m >= t) <= EXP(n * best * (a / 2 - t))
    return declare([law, g, t, a, b, n], premises, goal, proof)


@Result
def _no_spread(X: Axes) -> Declaration:
    """Var(X) <= 0 and t >= 0 give Pr(mean(X, n) - E(X) > t) <= 0"""
    law, g = functions("law g", X)
    m = expect(law, g)
    squares = pointwise(lambda value: (value - m) ** 2, g)

    def exact(D: Term, empirical: Theorem) -> list[Theorem]:
        signs = every(X, lambda *at: cite(square_nonnegative, g(*at) - m))

        def at(*point: Term) -> Theorem:
            small = cite(weighted_term_le_expect, law, squares, *point, signs)
            sign = times(use(signs, *point), cite(mass_nonnegative, law, *point))
            gap = g(*point) - m
            zeros = [cite(mul_zero, *pair) for pair in [(law(*point), gap**2), (gap, gap), (D(*point), gap)]]
            return hence(eq(D(*point) * gap, 0), small, sign, *zeros, use(split(empirical)[1], *point))

        return [summed(X, at), cite(expect_constant, D, m, empirical)]

    def beyond(D: Term) -> Term:
        return expect(D, g) - m > t

    premises = [*sampling(law), variance(law, g) <= 0, t >= 0]
    return declare([law, g, t, n], premises, chance(law, beyond) <= 0, lambda: impossible(law, beyond, exact))


def _decay(law: Term, g: Term) -> Term:
    return EXP(-n * t**2 / (2 * (variance(law, g) + b * t / 3)))


@Result
def bernstein(X: Axes) -> Declaration:
    """X - E(X) <= b gives Pr(mean(X, n) - E(X) >= t) <= exp(-n * t**2 / (2 * (Var(X) + b * t / 3)))"""
    law, g = functions("law g", X)
    m, v = expect(law, g), variance(law, g)

    def proof() -> list[Theorem]:
        spread = suppose(v > 0, lambda h: cite(_bernstein_tail, law, g, t, t, h))
        none = suppose(v <= 0, lambda h: cite(_no_spread, law, g, 0, h))
        strict = weakened(law, lambda D: expect(D, g) - m >= t, lambda D: expect(D, g) - m > 0, lambda *_: [])
        return [spread, none, strict, cite(exp_positive, -n * t**2 / (2 * (v + b * t / 3)))]

    goal = chance(law, lambda D: expect(D, g) - m >= t) <= _decay(law, g)
    return declare([law, g, t, b, n], [*sampling(law), _exceeds_by_at_most(law, g), t > 0], goal, proof)


@Result
def bernstein_lower(X: Axes) -> Declaration:
    """E(X) - X <= b gives Pr(E(X) - mean(X, n) >= t) <= exp(-n * t**2 / (2 * (Var(X) + b * t / 3)))"""
    law, g = functions("law g", X)
    goal = chance(law, lambda D: expect(law, g) - expect(D, g) >= t) <= _decay(law, g)
    premises = [*sampling(law), _exceeds_by_at_most(law, negated(g)), t > 0]
    return declare([law, g, t, b, n], premises, goal, lambda: cite(bernstein, law, negated(g)))


@Result
def bernstein_two_sided(X: Axes) -> Declaration:
    """abs(X - E(X)) <= b gives twice that bound on Pr(abs(mean(X, n) - E(X)) >= t)"""
    law, g = functions("law g", X)
    near = forall(X, lambda *at: abs(g(*at) - expect(law, g)) <= b)
    error = lam([law.sort], lambda D: expect(D, g) - expect(law, g))

    def side(h: Term) -> Theorem:
        return cite(bernstein, law, h, prove(_exceeds_by_at_most(law, h), lambda *at: use(assume(near), *at)))

    def proof() -> list[Theorem]:
        return [*either_side(law, error, lambda value: value >= t), side(g), side(negated(g))]

    goal = chance(law, lambda D: abs(error(D)) >= t) <= 2 * _decay(law, g)
    return declare([law, g, t, b, n], [*sampling(law), near, t > 0], goal, proof)


def radius(v: Term, bound: Operand, logarithm: Term) -> Term:
    """Bernstein's deviation at the level exp(-logarithm), for the variance v."""
    return SQRT(2 * v * logarithm / n) + bound * logarithm / (3 * n)


@Result
def _bernstein_level(X: Axes) -> Declaration:
    """X - E(X) <= b puts mean(X, n) - E(X) beyond the radius for x with probability at most exp(-x)"""
    law, g = functions("law g", X)
    m, v = expect(law, g), variance(law, g)
    edge, main = radius(v, b, x), SQRT(2 * v * x / n)
    scale = v + b * main / 3

    def proof() -> list[Theorem]:
        sign, squared = root(2 * v * x / n, divided(times(cite(variance_nonnegative, law, g), x), n))
        linear = divided(times(_excess_sign(law, g), x), n)

        def spread(positive: Theorem) -> Theorem:
            tail = cite(_bernstein_tail, law, g, edge, main, positive, sign)
            unit = cancelled(scale, x, positive, times(_excess_sign(law, g), sign))
            exponent = [
                times(squared, n / scale),
                cancelled(n, x),
                unit,
                cancelled(n, x * (scale / scale - 1)),
            ]
            return hence(chance(law, lambda D: expect(D, g) - m >= edge) <= EXP(-x), tail, *exponent)

        closed = weakened(
            law, lambda D: expect(D, g) - m > t, lambda D: expect(D, g) - m >= edge, lambda *_: []
        )
        none = suppose(v <= 0, lambda h: cite(_no_spread, law, g, t, h, sign, linear))
        return [suppose(v > 0, spread), closed, none, cite(exp_positive, -x)]

    premises = [*sampling(law), _exceeds_by_at_most(law, g), x >= 0, t >= edge]
    return declare(
        [law, g, t, b, x, n], premises, chance(law, lambda D: expect(D, g) - m > t) <= EXP(-x), proof
    )


def _confidence(
    X: Axes,
    sign: int,
    bounded: Callable[[Term, Term], Term],
    bound: Term,
    proof: Callable[[Term, Term], Theorem | list[Theorem]],
) -> Declaration:
    """sign * (mean(X, n) - E(X)) exceeds Bernstein's radius for `bound` with probability at most delta."""
    law, g = functions("law g", X)
    premises = [
        *sampling(law),
        bounded(law, g),
        delta > 0,
        delta <= 1,
        t >= radius(variance(law, g), bound, LOG(1 / delta)),
    ]
    goal = chance(law, lambda D: sign * (expect(D, g) - expect(law, g)) > t) <= delta
    return declare([law, g, t, b, delta, n], premises, goal, lambda: proof(law, g))


@Result
def bernstein_confidence(X: Axes) -> Declaration:
    """X - E(X) <= b gives Pr(mean(X, n) - E(X) > t) <= delta at t = sqrt(2 Var(X) L / n) + b L / (3 n)

    Here L is log(1 / delta).
    """

    def proof(law: Term, g: Term) -> list[Theorem]:
        sign = cite(log_nonnegative, 1 / delta, cite(le_div, 1, 1, delta))
        return [cite(_bernstein_level, law, g, t, b, LOG(1 / delta), sign), cite(exp_neg_log_div, 1, delta)]

    return _confidence(X, 1, _exceeds_by_at_most, b, proof)


@Result
def bernstein_confidence_lower(X: Axes) -> Declaration:
    """E(X) - X <= b gives Pr(E(X) - mean(X, n) > t) <= delta at that t"""

    def bounded(law: Term, g: Term) -> Term:
        return _exceeds_by_at_most(law, negated(g))

    return _confidence(X, -1, bounded, b, lambda law, g: cite(bernstein_confidence, law, negated(g)))


def bernstein_for_size(X: Axes, factor: Operand, sign: int = -1) -> Declaration:
    """The bound with factor * b / 3 under abs(X) <= b. A value and the mean can be 2 b apart."""

    def small(_: Term, g: Term) -> Term:
        return forall(X, lambda *at: abs(g(*at)) <= b)

    def proof(law: Term, g: Term) -> Theorem:
        h, size = pointwise(lambda value: sign * value, g), assume(small(law, g))
        mean = averaged(law, lambda *at: hence(h(*at) >= -b, use(size, *at)))
        near = prove(_exceeds_by_at_most(law, h, factor * b), lambda *at: [mean, use(size, *at)])
        return cite(bernstein_confidence, law, h, t, factor * b, near)

    return _confidence(X, sign, small, factor * b, proof)


@Result
def bernstein_bounded(X: Axes) -> Declaration:
    """abs(X) <= b gives Pr(mean(X, n) - E(X) > t) <= delta at t = sqrt(2 Var(X) L / n) + 2 b L / (3 n)"""
    return bernstein_for_size(X, 2, 1)


@Result
def bernstein_bounded_lower(X: Axes) -> Declaration:
    """abs(X) <= b gives Pr(E(X) - mean(X, n) > t) <= delta at t = sqrt(2 Var(X) L / n) + 2 b L / (3 n)"""
    return bernstein_for_size(X, 2)
