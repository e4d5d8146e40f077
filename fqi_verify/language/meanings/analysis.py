"""Limits and derivatives, as closed kernel terms.

A derivative is defined by sequences, as Heine did, so that the theory of sequences serves both.
"""

from fqi_verify.kernel import (
    REAL,
    App,
    Primitive,
    Term,
    choose,
    eq,
    exists,
    forall,
    function,
    lam,
    range_sum,
    temporary,
)
from fqi_verify.language.meanings.definitions import Definition, always

SEQUENCE = function(REAL, REAL)

# Their bodies alternate quantifiers, so neither the search nor the automatic prover looks inside.
SEALED = frozenset(
    {"eventually", "tends_to", "limit", "converges", "has_rate", "nearby", "slope", "differentiable"}
)


@Definition
def eventually(p: Term) -> Term:
    """p(n) for every natural n from some point on."""
    return exists([REAL], lambda start: always(lam([REAL], lambda n: (start <= n) >> p(n))))


@Definition
def at_every_term(p: Term) -> Term:
    """`always`, as the condition of a series, which the evaluator settles by the growth of its terms."""
    return always(p)


@Definition
def tends_to(x: Term, v: Term) -> Term:
    return forall([REAL], lambda eps: (eps > 0) >> eventually(lam([REAL], lambda n: abs(x(n) - v) <= eps)))


@Definition
def limit(x: Term) -> Term:
    return choose(REAL, lambda v: tends_to(x, v))


@Definition
def converges(x: Term) -> Term:
    return tends_to(x, limit(x))


def partial_sums(x: Term) -> Term:
    return lam([REAL], lambda n: range_sum(n, x))


def summed(x: Term) -> Term | None:
    """The terms of which x is the `partial_sums`, if it is written so."""
    match x(n := temporary(REAL)):
        case App(Primitive("range_sum"), (length, terms)) if length is n and n not in terms.free:
            return terms
    return None


@Definition
def has_rate(x: Term, v: Term, d: Term, scale: Term) -> Term:
    """x[n] = v + (d + o(1)) / scale[n], and x tends to v."""
    return tends_to(x, v) & tends_to(lam([REAL], lambda n: scale(n) * (x(n) - v)), d)


def is_probe(h: Term) -> Term:
    """h tends to 0, and is never 0."""
    return tends_to(h, 0) & always(lam([REAL], lambda n: ~eq(h(n), 0)))


def along(h: Term, f: Term) -> Term:
    return lam([REAL], lambda n: f(h(n)))


@Definition
def nearby(p: Term) -> Term:
    """p holds on an interval round 0."""
    return p(0) & forall([SEQUENCE], lambda h: is_probe(h) >> eventually(along(h, p)))


def quotients(f: Term, h: Term) -> Term:
    return lam([REAL], lambda n: 1 / h(n) * (f(h(n)) - f(0)))


def has_slope(p: Term, f: Term, d: Term) -> Term:
    """f, which is defined where p holds, has the derivative d at 0."""

    def on(h: Term) -> Term:
        return (is_probe(h) & always(along(h, p))) >> tends_to(quotients(f, h), d)

    return nearby(p) & forall([SEQUENCE], on)


@Definition
def slope(p: Term, f: Term) -> Term:
    return choose(REAL, lambda d: has_slope(p, f, d))


@Definition
def differentiable(p: Term, f: Term) -> Term:
    return has_slope(p, f, slope(p, f))
