"""Putting equals for equals, in the forms that rewriting applies without a normal form."""

from fqi_verify.kernel import (
    NAT,
    RANGE_SUM,
    REAL,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    forall,
    total,
    variables,
)
from fqi_verify.language.meanings.definitions import constant, indicator
from fqi_verify.prover.library import Declaration, Helper, results
from fqi_verify.prover.tactics import congruence, nonlinear, suppose
from fqi_verify.prover.theory.writing import cite, declare, functions

a, b, c, d = variables("a b c d")


@Helper
def equal_gap() -> Declaration:
    return declare([a, b], [eq(a, b)], eq(a - b, 0), list)


@Helper
def equal_products() -> Declaration:
    premises, goal = [eq(a, b), eq(c, d)], eq(a * c, b * d)
    return declare([a, b, c, d], premises, goal, lambda: nonlinear(goal, *map(assume, premises)))


@Helper
def multiple_of_zero() -> Declaration:
    return declare([a, c], [eq(a, 0)], eq(c * a, 0), lambda: nonlinear(eq(c * a, 0), assume(eq(a, 0))))


@Helper
def sum_of_zeros(K: Sort) -> Declaration:
    [f], zero = functions("f", (K,)), constant((K,), 0)
    return declare(
        [f], [eq(f, zero)], eq(total([K], f), 0), lambda: cite(results()["sum_congruence"], f, zero)
    )


@Helper
def range_sum_of_zeros() -> Declaration:
    [f], n = functions("f", (REAL,)), Var("n")
    each = forall([REAL], lambda i: (NAT(i) & (i < n)) >> eq(f(i), 0))

    def proof() -> Theorem:
        return cite(results()["range_sum_congruence"], f, constant((REAL,), 0), n)

    return declare([f, n], [NAT(n), each], eq(RANGE_SUM(n, f), 0), proof)


@Helper
def at_equal_elements(K: Sort) -> Declaration:
    [f], (x, y) = functions("f", (K,)), variables("x y", K)
    same = eq(x, y)
    goal: Term = eq(indicator(same) * f(x), indicator(same) * f(y))
    return declare(
        [f, x, y], [], goal, lambda: nonlinear(goal, suppose(same, lambda h: congruence(f, x, y, h)))
    )
