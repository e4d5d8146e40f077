"""Induction, and the equations that define sums over `range(n)` and natural powers."""

# Tried with: range_sum, power

from collections.abc import Callable

from fqi_verify.kernel import (
    NAT,
    RANGE_SUM,
    REAL,
    Operand,
    Term,
    Theorem,
    Var,
    axiom,
    eq,
    function,
    lam,
    term,
    variables,
)
from fqi_verify.language.meanings.definitions import always
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, for_all, fresh, induction, suppose, use
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.writing import Facts, cite, declare, establish, hence, prove

x, y, c, m, n = variables("x y c m n")
f, g = variables("f g", function(REAL, REAL))


def induct(
    p: Callable[[Term], Term],
    at: Operand,
    base: Callable[..., Facts],
    step: Callable[[Term, Theorem, Theorem], Facts],
    *facts: Theorem,
) -> Theorem:
    """|- p(at). `base` is as for `prove`. `step` gets i, |- nat(i) and |- p(i), and gives p(i + 1)."""

    def passes(i: Term, nat: Theorem, known: Theorem) -> Theorem:
        found = step(i, nat, known)
        return hence(p(i + 1), nat, known, *([found] if isinstance(found, Theorem) else found))

    return use(induction(p, prove(p(term(0)), base), passes), at, establish(NAT(at), *facts))


def within_range(length: Operand, proof: Callable[[Term, Theorem], Theorem]) -> Theorem:
    """|- all_below(length, p), from a proof of p(i) that is handed i and |- nat(i) and i < length."""
    with fresh(REAL) as [i]:
        return for_all([i], suppose(NAT(i) & (i < length), lambda bounds: proof(i, bounds)))


@Result
def _archimedes() -> Declaration:
    """any(x <= n for n in Nat)"""
    below = always(lam([REAL], lambda i: ~(x <= i)))
    goal = ~below

    def proof() -> Theorem:
        never = suppose(
            ~goal, lambda h: every([REAL], lambda i: hence(~(NAT(i) & (x <= i)), use(hence(below, h), i)))
        )
        return hence(goal, never, use(axiom("archimedes"), x))

    return declare([x], [], goal, proof)


@Result
def range_sum_empty() -> Declaration:
    """n <= 0 gives sum(f[i] for i in range(n)) == 0"""
    return declare([f, n], [n <= 0], eq(RANGE_SUM(n, f), 0), lambda: use(axiom("range_sum"), f, n))


@Result
def range_sum_successor() -> Declaration:
    """sum(f[i] for i in range(n + 1)) == sum(f[i] for i in range(n)) + f[n]"""
    goal = eq(RANGE_SUM(n + 1, f), RANGE_SUM(n, f) + f(n))
    return declare([f, n], [NAT(n)], goal, lambda: use(axiom("range_sum"), f, n))


@Result
def power_successor() -> Declaration:
    """x**(n + 1) == x * x**n"""
    return declare([x, n], [NAT(n)], eq(x ** (n + 1), x * x**n), lambda: use(axiom("natural_power"), x, n))


def _by_induction(
    over: list[Var],
    premises: list[Term],
    p: Callable[[Term], Term],
    step: Callable[[Term, Theorem, Theorem], list[Theorem]],
) -> Declaration:
    """A fact about x**n, whose step has the next power at hand."""

    def proof() -> Theorem:
        return induct(
            p, n, lambda: (), lambda i, nat, h: [cite(power_successor, x, i, nat), *step(i, nat, h)]
        )

    return declare([*over, n], [*premises, NAT(n)], p(n), proof)


@Result
def power_nonnegative() -> Declaration:
    """x >= 0 gives x**n >= 0"""
    return _by_induction([x], [x >= 0], lambda i: x**i >= 0, lambda _, __, h: [times(h, x)])
