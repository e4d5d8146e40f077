"""Sums over a finite set, or over a product of finite sets."""

from collections.abc import Callable

from fqi_verify.kernel import Term, Theorem, abstract, assume, axiom, eq, forall, total
from fqi_verify.language.meanings.definitions import below, constant, difference, expect, point
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, for_all, fresh, use
from fqi_verify.prover.theory.writing import (
    Axes,
    cite,
    declare,
    functions,
    hence,
    inside,
    points,
    slack,
)


def nonnegative(f: Term) -> Term:
    return forall(f.sort.axes, lambda *x: f(*x) >= 0)


@Result
def sum_nonnegative(X: Axes) -> Declaration:
    """f >= 0 gives sum(f) >= 0"""
    [f] = functions("f", X)

    def inner(x: Term) -> Theorem:
        here = use(assume(nonnegative(f)), x)
        return cite(sum_nonnegative, f(x), here) if X[1:] else here

    def proof() -> Theorem:
        if not X:
            return assume(nonnegative(f))
        return use(axiom("sum_nonnegative", X[0]), lambda x: total(X[1:], f(x)), every(X[:1], inner))

    return declare([f], [nonnegative(f)], total(X, f) >= 0, proof)


@Result
def sum_monotone(X: Axes) -> Declaration:
    """f <= g gives sum(f) <= sum(g)"""
    f, g = functions("f g", X)
    goal = total(X, f) <= total(X, g)
    return declare([f, g], [below(f, g)], goal, lambda: cite(sum_nonnegative, difference(g, f)))


@Result
def sum_congruence(X: Axes) -> Declaration:
    """f == g gives sum(f) == sum(g)"""
    f, g = functions("f g", X)
    goal = eq(total(X, f), total(X, g))
    return declare([f, g], [eq(f, g)], goal, lambda: inside(lambda h: total(X, h), assume(eq(f, g))))


def summed(X: Axes, proof: Callable[..., Theorem]) -> Theorem:
    """Add up an equation or an inequality that `proof` gives at an arbitrary point of X."""
    with fresh(*X) as x:
        local = proof(*x)
        gap, is_zero = slack(local)
        if is_zero:
            return cite(sum_congruence, abstract(x, gap), constant(X, 0), for_all(x, local))
        return cite(sum_nonnegative, abstract(x, gap), for_all(x, hence(gap >= 0, local)))


@Result
def expect_point(X: Axes) -> Declaration:
    """E(point(x), f) == f[x]"""
    [f], at = functions("f", X), points(X)

    def proof() -> list[Theorem]:
        if not X[1:]:
            return [use(axiom("sum_delta", X[0]), f, at[0])]
        rows = every(X[:1], lambda x: cite(expect_point, f(x), *at[1:]))
        outer = cite(expect_point, lambda x: f(x, *at[1:]), at[0], over=X[:1])
        return [inside(lambda g: expect(point(at[0]), g), rows), outer]

    return declare([f, *at], [], eq(expect(point(*at), f), f(*at)), proof)


@Result
def term_le_sum(X: Axes) -> Declaration:
    """f >= 0 gives f[x] <= sum(f)"""
    [f], at = functions("f", X), points(X)

    def proof() -> list[Theorem]:
        def term_by_term(*x: Term) -> Theorem:
            return hence(point(*at)(*x) * f(*x) <= f(*x), use(assume(nonnegative(f)), *x))

        return [summed(X, term_by_term), cite(expect_point, f, *at)] if X else []

    return declare([f, *at], [nonnegative(f)], f(*at) <= total(X, f), proof)
