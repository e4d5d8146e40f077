"""The chance of an event about a sample, and the union bound.

An event is a property of the empirical distribution D of n draws, for which the language has no sort.
"""

# Tried with: ite

from collections.abc import Callable

from fqi_verify.kernel import (
    BOOL,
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
from fqi_verify.language.meanings.definitions import constant, indicator, pointwise
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, suppose, use
from fqi_verify.prover.theory.samples import (
    is_empirical,
    mean_of,
    n,
    sample_constant,
    sample_linear,
    sample_monotone,
    sample_sum,
    sampling,
)
from fqi_verify.prover.theory.sums import nonnegative, summed, term_le_sum
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, hence, prove

c, s, t, y = variables("c s t y")

Event = Callable[[Term], Term]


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


@Result
def _chance_le_mean(X: Axes) -> Declaration:
    """Pr(p) is at most c times the mean of a statistic, if the indicator of p is at most c times that"""
    [law] = functions("law", X)
    [p], [f] = _events("p", law), functions("f", (law.sort,))
    above = forall([law.sort], lambda D: is_empirical(D, law) >> (indicator(p(D)) <= c * f(D)))

    def proof() -> list[Theorem]:
        bounded = compared(
            law, lambda D: indicator(p(D)), lambda D: c * f(D), lambda D, h: use(assume(above), D, h)
        )
        return [bounded, cite(sample_linear, law, f, f, c, 0, n)]

    return declare([law, p, f, c, n], [*sampling(law), above], chance(law, p) <= c * mean_of(law, f), proof)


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
