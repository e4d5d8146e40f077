"""Probabilities of events: the union bound, and the inequalities of Markov, Chebyshev and Chernoff.

An event is about one draw from `law`, or about the empirical distribution D of n draws.
"""

# Tried with: ite

from collections.abc import Callable

from fqi_verify.kernel import (
    BOOL,
    EXP,
    INVERSE,
    Operand,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    exists,
    forall,
    function,
    lam,
    total,
    variables,
)
from fqi_verify.language.definitions import constant, expect, indicator, is_distribution, pointwise, variance
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, suppose, use
from fqi_verify.prover.theory.expectations import (
    averaged,
    expect_constant,
    expect_nonnegative,
    mass_nonnegative,
)
from fqi_verify.prover.theory.exponential import exp_add, exp_positive, exp_power, one_add_le_exp
from fqi_verify.prover.theory.moments import variance_nonnegative
from fqi_verify.prover.theory.ranges import power_monotone
from fqi_verify.prover.theory.reals import (
    cancelled,
    inverse_positive,
    mul_nonnegative,
    mul_positive,
    square_monotone,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.samples import (
    is_empirical,
    mean_of,
    n,
    sample_constant,
    sample_linear,
    sample_mean_unbiased,
    sample_mean_variance,
    sample_mgf,
    sample_monotone,
    sample_sum,
    sampling,
)
from fqi_verify.prover.theory.sums import nonnegative, summed, term_le_sum
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, establish, functions, hence, prove

c, s, t, y = variables("c s t y")

Event = Callable[[Term], Term]


def probability(law: Term, g: Term, event: Event) -> Term:
    """The probability of an event about the value of g at one draw."""
    return expect(law, pointwise(lambda value: indicator(event(value)), g))


def chance(law: Term, event: Event) -> Term:
    """The probability of an event about the empirical distribution of n draws."""
    return mean_of(law, lambda D: indicator(event(D)))


def compared(
    law: Term,
    f: Callable[[Term], Operand],
    g: Callable[[Term], Operand],
    reasons: Callable[[Term, Theorem], Facts],
    *facts: Theorem,
) -> Theorem:
    """|- mean_of(law, f) <= mean_of(law, g). `reasons(D, is_empirical)` give f(D) <= g(D)."""
    low, high = lam([law.sort], f), lam([law.sort], g)

    def at(D: Term) -> Theorem:
        return suppose(is_empirical(D, law), lambda h: prove(low(D) <= high(D), lambda: reasons(D, h)))

    return cite(sample_monotone, law, low, high, n, every([law.sort], at), *facts)


def weakened(
    law: Term, p: Event, q: Event, reasons: Callable[[Term, Theorem], Facts], *facts: Theorem
) -> Theorem:
    """|- chance(law, p) <= chance(law, q). `reasons(D, is_empirical)` give that p(D) implies q(D)."""
    return compared(law, lambda D: indicator(p(D)), lambda D: indicator(q(D)), reasons, *facts)


def scaled(law: Term, f: Callable[[Term], Operand], by: Operand) -> Theorem:
    return cite(sample_linear, law, f, f, by, 0, n)


def _events(names: str, law: Term) -> list[Var]:
    return variables(names, function(law.sort, BOOL))


@Result
def chance_monotone(X: Axes) -> Declaration:
    """Pr(p) <= Pr(q), if p implies q at each distribution D within the support of the law"""
    [law] = functions("law", X)
    p, q = _events("p q", law)
    implied = forall([law.sort], lambda D: is_empirical(D, law) >> (p(D) >> q(D)))

    def proof() -> Theorem:
        return weakened(law, p, q, lambda D, h: use(assume(implied), D, h))

    return declare([law, p, q, n], [*sampling(law), implied], chance(law, p) <= chance(law, q), proof)


@Result
def chance_complement(X: Axes) -> Declaration:
    """Pr(not p) == 1 - Pr(p), for a sample"""
    [law] = functions("law", X)
    [p] = _events("p", law)

    def proof() -> list[Theorem]:
        return [
            cite(sample_linear, law, lambda _: 1, lambda D: indicator(p(D)), 1, -1),
            cite(sample_constant, law, 1),
        ]

    return declare([law, p, n], sampling(law), eq(chance(law, lambda D: ~p(D)), 1 - chance(law, p)), proof)


@Result
def chance_within(X: Axes) -> Declaration:
    """0 <= Pr(p) <= 1, for a sample"""
    [law] = functions("law", X)
    [p] = _events("p", law)

    def proof() -> list[Theorem]:
        sides = [constant((law.sort,), 0), pointwise(indicator, p), constant((law.sort,), 1)]
        ordered = [compared(law, sides[i], sides[i + 1], lambda *_: []) for i in (0, 1)]
        return [*ordered, cite(sample_constant, law, 0), cite(sample_constant, law, 1)]

    return declare([law, p, n], sampling(law), (chance(law, p) >= 0) & (chance(law, p) <= 1), proof)


def impossible(law: Term, p: Event, reasons: Callable[[Term, Theorem], Facts]) -> Theorem:
    """|- chance(law, p) <= 0. `reasons(D, is_empirical)` give that p(D) fails."""
    never = compared(law, lambda D: indicator(p(D)), lambda _: 0, reasons)
    return hence(chance(law, p) <= 0, never, cite(sample_constant, law, 0))


@Result
def chance_zero(X: Axes) -> Declaration:
    """Pr(p) == 0, if p fails at each distribution D within the support of the law"""
    [law] = functions("law", X)
    [p] = _events("p", law)
    never = forall([law.sort], lambda D: is_empirical(D, law) >> ~p(D))

    def proof() -> list[Theorem]:
        return [impossible(law, p, lambda D, h: use(assume(never), D, h)), cite(chance_within, law, p)]

    return declare([law, p, n], [*sampling(law), never], eq(chance(law, p), 0), proof)


@Result
def chance_of_either(X: Axes) -> Declaration:
    """Pr(p or q) <= Pr(p) + Pr(q), for a sample"""
    [law] = functions("law", X)
    p, q = _events("p q", law)

    def proof() -> list[Theorem]:
        either = compared(
            law, lambda D: indicator(p(D) | q(D)), lambda D: indicator(p(D)) + indicator(q(D)), lambda *_: []
        )
        return [either, cite(sample_linear, law, lambda D: indicator(p(D)), lambda D: indicator(q(D)), 1, 1)]

    goal = chance(law, lambda D: p(D) | q(D)) <= chance(law, p) + chance(law, q)
    return declare([law, p, q, n], sampling(law), goal, proof)


def either_side(law: Term, error: Term, beyond: Event) -> list[Theorem]:
    """Facts that bound the chance of beyond(abs(error(D))) by the chances for error(D) and for -error(D)."""
    above, under = (lam([law.sort], lambda D, sign=sign: beyond(sign * error(D))) for sign in (1, -1))
    covered = weakened(law, lambda D: beyond(abs(error(D))), lambda D: above(D) | under(D), lambda *_: [])
    return [covered, cite(chance_of_either, law, above, under)]


@Result
def _indicator_of_any(Y: Axes) -> Declaration:
    """the indicator of any(p) is at most the sum of the indicators"""
    p = Var("p", function(*Y, BOOL))
    each = pointwise(indicator, p)

    def proof() -> list[Theorem]:
        signs = prove(nonnegative(each), lambda *_: [])

        def none(small: Theorem) -> Theorem:
            return every(Y, lambda *y: hence(~p(*y), small, cite(term_le_sum, each, *y, signs)))

        return [suppose(total(Y, each) < 1, none), summed(Y, lambda *y: use(signs, *y))]

    return declare([p], [], indicator(exists(Y, p)) <= total(Y, each), proof)


@Result
def union_bound(X: Axes, Y: Axes) -> Declaration:
    """Pr(any(p[y] for y in Y)) <= sum(Pr(p[y]) for y in Y), for a sample"""
    [law] = functions("law", X)
    p = Var("p", function(*Y, law.sort, BOOL))

    def some(D: Term) -> Term:
        return exists(Y, lambda *y: p(*y, D))

    def proof() -> list[Theorem]:
        counted = compared(
            law,
            lambda D: indicator(some(D)),
            lambda D: total(Y, lambda *y: indicator(p(*y, D))),
            lambda D, _: cite(_indicator_of_any, lam(Y, lambda *y: p(*y, D))),
        )
        return [counted, use(sample_sum(X, Y), law, lambda *at: indicator(p(*at)), n)]

    goal = chance(law, some) <= total(Y, lambda *y: chance(law, p(*y)))
    return declare([law, p, n], sampling(law), goal, proof)


def united(
    law: Term, Y: Axes, p: Callable[..., Term], each: Callable[..., Theorem], *facts: Theorem
) -> list[Theorem]:
    """Facts that bound the chance of any p(*y, D) by the sum of the bounds that `each(*y)` proves."""
    premises = [establish(premise, *facts) for premise in sampling(law)]
    return [use(union_bound(law.sort.axes, Y), law, p, n, *premises), summed(Y, each)]


@Result
def _markov_at_a_point() -> Declaration:
    """y >= 0 and t > 0 give that the indicator of y >= t is at most y / t"""

    def proof() -> list[Theorem]:
        sign = cite(inverse_positive, t)
        return [cancelled(t, 1), times(sign, y), suppose(y >= t, lambda past: times(past, sign))]

    return declare([y, t], [y >= 0, t > 0], indicator(y >= t) <= y / t, proof)


@Result
def _chebyshev_at_a_point() -> Declaration:
    """t > 0 gives that the indicator of abs(y) >= t is at most y**2 / t**2"""

    def proof() -> list[Theorem]:
        squared = cite(_markov_at_a_point, y**2, t**2, cite(square_nonnegative, y), cite(mul_positive, t, t))
        return [squared, use(square_monotone(), t, y)]

    return declare([y, t], [t > 0], indicator(abs(y) >= t) <= y**2 / t**2, proof)


@Result
def _chernoff_at_a_point() -> Declaration:
    """s >= 0 gives that the indicator of y >= t is at most exp(-s * t) * exp(s * y)"""

    def proof() -> list[Theorem]:
        gap = s * (y - t)
        return [
            cite(exp_add, -s * t, s * y),
            cite(exp_positive, gap),
            cite(one_add_le_exp, gap),
            use(mul_nonnegative(), s, y - t),
        ]

    return declare([y, t, s], [s >= 0], indicator(y >= t) <= EXP(-s * t) * EXP(s * y), proof)


@Result
def markov(X: Axes) -> Declaration:
    """X >= 0 and t > 0 give Pr(X >= t) <= E(X) / t"""
    law, g = functions("law g", X)

    def proof() -> Theorem:
        return averaged(law, lambda *x: cite(_markov_at_a_point, g(*x), t, use(assume(nonnegative(g)), *x)))

    goal = probability(law, g, lambda value: value >= t) <= expect(law, g) / t
    return declare([law, g, t], [is_distribution(law), nonnegative(g), t > 0], goal, proof)


@Result
def chebyshev(X: Axes) -> Declaration:
    """t > 0 gives Pr(abs(X - E(X)) >= t) <= Var(X) / t**2"""
    law, g = functions("law g", X)
    m = expect(law, g)

    def proof() -> Theorem:
        return summed(
            X, lambda *x: times(cite(_chebyshev_at_a_point, g(*x) - m, t), cite(mass_nonnegative, law, *x))
        )

    goal = probability(law, g, lambda value: abs(value - m) >= t) <= variance(law, g) / t**2
    return declare([law, g, t], [is_distribution(law), t > 0], goal, proof)


def _one_sided(X: Axes, sign: int) -> Declaration:
    """Chebyshev's argument, for the square of t * error + Var(X)."""
    law, g = functions("law g", X)
    m, v = expect(law, g), variance(law, g)
    edge = t**2 + v

    def proof() -> list[Theorem]:
        positive = hence(edge > 0, cite(variance_nonnegative, law, g), cite(mul_positive, t, t))

        def at(*x: Term) -> Theorem:
            error = sign * (g(*x) - m)
            facts = [
                cite(_chebyshev_at_a_point, t * error + v, edge, positive),
                use(mul_nonnegative(), t, error - t),
            ]
            bounded = hence(indicator(error >= t) <= (t * error + v) ** 2 / edge**2, *facts)
            return times(bounded, cite(mass_nonnegative, law, *x))

        constants = cite(expect_constant, law, (v**2 - 2 * sign * t * v * m) / edge**2)
        return [summed(X, at), constants, cancelled(edge, v / edge, positive)]

    goal = probability(law, g, lambda value: sign * (value - m) >= t) <= v / edge
    return declare([law, g, t], [is_distribution(law), t > 0], goal, proof)


@Result
def cantelli(X: Axes) -> Declaration:
    """t > 0 gives Pr(X - E(X) >= t) <= Var(X) / (Var(X) + t**2)"""
    return _one_sided(X, 1)


@Result
def cantelli_lower(X: Axes) -> Declaration:
    """t > 0 gives Pr(E(X) - X >= t) <= Var(X) / (Var(X) + t**2)"""
    return _one_sided(X, -1)


@Result
def chernoff(X: Axes) -> Declaration:
    """s >= 0 gives Pr(X >= t) <= exp(-s * t) * E(exp(s * X))"""
    law, g = functions("law g", X)
    goal = probability(law, g, lambda value: value >= t) <= EXP(-s * t) * mgf(law, g, s)
    premises = [is_distribution(law), s >= 0]
    return declare(
        [law, g, t, s], premises, goal, lambda: averaged(law, lambda *x: cite(_chernoff_at_a_point, g(*x)))
    )


def mgf(law: Term, g: Term, at: Operand) -> Term:
    return expect(law, pointwise(lambda value: EXP(at * value), g))


@Result
def sample_markov(X: Axes) -> Declaration:
    """X >= 0 and t > 0 give Pr(mean(X, n) >= t) <= E(X) / t"""
    law, g = functions("law g", X)

    def at(D: Term, empirical: Theorem) -> Theorem:
        return cite(_markov_at_a_point, expect(D, g), t, cite(expect_nonnegative, D, g, empirical))

    def proof() -> list[Theorem]:
        bounded = compared(law, lambda D: indicator(expect(D, g) >= t), lambda D: expect(D, g) / t, at)
        unbiased = times(cite(sample_mean_unbiased, law, g), INVERSE(t))
        return [bounded, scaled(law, lambda D: expect(D, g), INVERSE(t)), unbiased]

    goal = chance(law, lambda D: expect(D, g) >= t) <= expect(law, g) / t
    return declare([law, g, t, n], [*sampling(law), nonnegative(g), t > 0], goal, proof)


@Result
def sample_chebyshev(X: Axes) -> Declaration:
    """t > 0 gives Pr(abs(mean(X, n) - E(X)) >= t) <= Var(X) / (n * t**2)"""
    law, g = functions("law g", X)

    def error(D: Term) -> Term:
        return expect(D, g) - expect(law, g)

    def proof() -> list[Theorem]:
        bounded = compared(
            law,
            lambda D: indicator(abs(error(D)) >= t),
            lambda D: error(D) ** 2 / t**2,
            lambda D, _: cite(_chebyshev_at_a_point, error(D), t),
        )
        spread = times(cite(sample_mean_variance, law, g), INVERSE(t**2))
        return [bounded, scaled(law, lambda D: error(D) ** 2, INVERSE(t**2)), spread]

    goal = chance(law, lambda D: abs(error(D)) >= t) <= variance(law, g) / (n * t**2)
    return declare([law, g, t, n], [*sampling(law), t > 0], goal, proof)


@Result
def sample_chernoff(X: Axes) -> Declaration:
    """s >= 0 and E(exp(s * X)) <= exp(c) give Pr(mean(X, n) >= t) <= exp(n * (c - s * t))"""
    law, g = functions("law g", X)
    moment, discount = mgf(law, g, s), EXP(-n * s * t)

    def proof() -> list[Theorem]:
        def growth(D: Term) -> Term:
            return EXP(n * s * expect(D, g))

        rate = cite(mul_nonnegative, n, s)
        bounded = compared(
            law,
            lambda D: indicator(expect(D, g) >= t),
            lambda D: discount * growth(D),
            lambda D, _: cite(_chernoff_at_a_point, expect(D, g), t, n * s, rate),
        )
        sign = averaged(law, lambda *x: hence(EXP(s * g(*x)) >= 0, cite(exp_positive, s * g(*x))))
        powers = [cite(power_monotone, moment, EXP(c), n, sign), cite(exp_power, c, n)]
        factorised = cite(sample_mgf, law, pointwise(lambda value: s * value, g))
        small = hence(mean_of(law, growth) <= EXP(n * c), factorised, *powers)
        product = [times(small, cite(exp_positive, -n * s * t)), cite(exp_add, n * c, -n * s * t)]
        return [bounded, scaled(law, growth, discount), *product]

    goal = chance(law, lambda D: expect(D, g) >= t) <= EXP(n * (c - s * t))
    return declare([law, g, t, s, c, n], [*sampling(law), s >= 0, moment <= EXP(c)], goal, proof)
