"""Finite sums and maxima. `X` is a tuple of finite sorts, and a function on X has one argument for each."""

from fqi_verify.kernel import (
    REAL,
    Sort,
    Term,
    Theorem,
    Var,
    arith,
    assume,
    axiom,
    eq,
    forall,
    function,
    lam,
    total,
    variables,
)
from fqi_verify.language.definitions import below, difference, expect, point
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import congruence, every, use

Axes = tuple[Sort, ...]


def functions(names: str, X: Axes) -> list[Var]:
    return variables(names, function(*X, REAL))


def points(X: Axes) -> list[Var]:
    return [Var(f"x{i}", sort) for i, sort in enumerate(X)]


@Result
def sum_nonnegative(X: Axes) -> Declaration:
    """f >= 0 gives sum(f) >= 0"""
    [f] = functions("f", X)
    premise = forall(X, lambda *x: f(*x) >= 0)

    def proof() -> Theorem:
        def inner(x: Term) -> Theorem:
            here = use(assume(premise), x)
            return use(sum_nonnegative(X[1:]), f(x), here) if X[1:] else here

        return use(axiom("sum_nonnegative", X[0]), lambda x: total(X[1:], f(x)), every(X[:1], inner))

    return [f], premise >> (total(X, f) >= 0), proof


@Result
def sum_monotone(X: Axes) -> Declaration:
    """f <= g gives sum(f) <= sum(g)"""
    f, g = functions("f g", X)

    def proof() -> Theorem:
        return use(sum_nonnegative(X), difference(g, f), assume(below(f, g)))

    return [f, g], below(f, g) >> (total(X, f) <= total(X, g)), proof


@Result
def expect_point(X: Axes) -> Declaration:
    """E(point(x), f) == f[x]"""
    [f], at = functions("f", X), points(X)

    def proof() -> Theorem:
        if not X[1:]:
            return use(axiom("sum_delta", X[0]), f, at[0])
        rows = lam(X[:1], lambda x: expect(point(*at[1:]), f(x)))
        each = every(X[:1], lambda x: use(expect_point(X[1:]), f(x), *at[1:]))
        inner = congruence(lambda g: expect(point(at[0]), g), rows, lam(X[:1], lambda x: f(x, *at[1:])), each)
        outer = use(expect_point(X[:1]), lambda x: f(x, *at[1:]), at[0])
        return arith(eq(expect(point(*at), f), f(*at)), inner, outer)

    return [f, *at], eq(expect(point(*at), f), f(*at)), proof
