"""The largest value over a finite set, and over `range(n)`."""

from fqi_verify.kernel import (
    NAT,
    REAL,
    Term,
    Theorem,
    Var,
    argmax,
    assume,
    axiom,
    eq,
    forall,
    function,
    lam,
    maximum,
    variables,
)
from fqi_verify.language.meanings.definitions import all_below, constant, larger, largest, pointwise
from fqi_verify.language.meanings.symbols import largest_below
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.ranges import induct
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, points

c, low, high, i, n = variables("c low high i n")


def maximiser(g: Term) -> tuple[list[Term], list[Theorem]]:
    """A point x, and facts that give g[x] == largest(g)."""
    X = g.sort.axes
    if not X:
        return [], []
    rows = lam(X[:1], lambda x: maximum(X[1:], g(x)))
    best = argmax(rows)
    rest, facts = maximiser(g(best))
    return [best, *rest], [use(axiom("maximum", X[0]), rows, best), *facts]


def negated(g: Term) -> Term:
    return pointwise(lambda x: -x, g)


def at_most(g: Term, bound: Term) -> Term:
    return forall(g.sort.axes, lambda *x: g(*x) <= bound)


def at_least(g: Term, bound: Term) -> Term:
    return forall(g.sort.axes, lambda *x: g(*x) >= bound)


@Result
def le_largest(X: Axes) -> Declaration:
    """g[x] <= max(g)"""
    [g], at = functions("g", X), points(X)

    def proof() -> list[Theorem]:
        if not X:
            return []
        outer = use(axiom("maximum", X[0]), lambda x: maximum(X[1:], g(x)), at[0])
        return [outer, cite(le_largest, g(at[0]), *at[1:])] if X[1:] else [outer]

    return declare([g, *at], [], g(*at) <= largest(g), proof)


@Result
def largest_le(X: Axes) -> Declaration:
    """g <= c gives max(g) <= c"""
    [g] = functions("g", X)

    def proof() -> list[Theorem]:
        best, attained = maximiser(g)
        return [*attained, use(assume(at_most(g, c)), *best)]

    return declare([g, c], [at_most(g, c)], largest(g) <= c, proof)


@Result
def _constant_largest(X: Axes) -> Declaration:
    """max(c) == c"""
    flat = constant(X, c)
    return declare([c], [], eq(largest(flat), c), lambda: maximiser(flat)[1])


def _running_maximum(f: Term, k: Term | None = None, *facts: Theorem) -> Theorem:
    """The equation that starts `largest_below`, or with k the one that takes in f[k + 1]."""
    rule = lam([REAL, REAL], lambda j, so_far: larger(so_far, f(j + 1)))
    if k is None:
        return cite(recursion_start, f(0), rule, over=())
    return cite(recursion_step, f(0), rule, k, *facts, over=())


@Result
def le_largest_below() -> Declaration:
    """i < n gives f[i] <= max(f[j] for j in range(n))"""
    f = Var("f", function(REAL, REAL))

    def proof() -> Theorem:
        return induct(
            lambda k: (i <= k) >> (f(i) <= largest_below(k + 1, f)),
            n - 1,
            lambda: _running_maximum(f),
            lambda k, nat, _: _running_maximum(f, k, nat),
        )

    return declare([f, i, n], [NAT(i), NAT(n), i < n], f(i) <= largest_below(n, f), proof)


@Result
def largest_below_le() -> Declaration:
    """n >= 1 and f[i] <= c for i in range(n) give max(f[i] for i in range(n)) <= c"""
    f = Var("f", function(REAL, REAL))
    bounded = all_below(n, lam([REAL], lambda j: f(j) <= c))

    def proof() -> Theorem:
        return induct(
            lambda k: (k < n) >> (largest_below(k + 1, f) <= c),
            n - 1,
            lambda: [_running_maximum(f), use(assume(bounded), 0)],
            lambda k, nat, _: [_running_maximum(f, k, nat), use(assume(bounded), k + 1)],
        )

    return declare([f, c, n], [NAT(n), n >= 1, bounded], largest_below(n, f) <= c, proof)
