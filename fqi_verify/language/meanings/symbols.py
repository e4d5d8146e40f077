"""The names that are characterised instead of defined, and what is built from them.

A symbol is a kernel variable whose name starts with "@", which no user's name can. Its fact says that it
solves an equation wherever a guard holds. The facts are the only hypotheses that the theorem behind a
`proved` may have. Each needs a proof in `tests/soundness/existence.py` that something satisfies it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from fqi_verify.kernel import (
    REAL,
    Operand,
    Sort,
    Term,
    Var,
    bind,
    eq,
    forall,
    function,
    lam,
    term,
    total,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings.definitions import Definition

SPECIFIED: list[Var] = []  # by the prelude. `recursion` is a symbol too, at each sort.


def recursion(X: Sort) -> Var:
    """recursion(X)(first, following, n) is x[n], where x[0] = first and x[i + 1] = following(i, x[i])."""
    return Var("@recurse", function(X, function(REAL, X, X), REAL, X))


def position(X: Sort) -> Var:
    """Where an element comes in its set, which has no fact of its own: proofs cover every order."""
    return Var("@position", function(X, REAL))


def rank(x: Term) -> Term:
    place = position(x.sort)
    return total([x.sort], lambda y: defs.indicator(place(y) < place(x)))


def is_ordered(X: Sort) -> Term:
    """That no two elements have one position. It is a hypothesis of each claim that compares them."""
    return forall([X, X], lambda x, y: eq(position(X)(x), position(X)(y)) >> eq(x, y))


def is_symbol(x: Var) -> bool:
    return x.name.startswith("@")


def recurse(first: Operand, following: Callable[[Term, Term], Operand]) -> Term:
    """The sequence that starts at `first` and goes from x at index i to following(i, x)."""
    X = term(first).sort
    return recursion(X)(first, lam([REAL, X], following))


def largest_below(n: Operand, f: Term) -> Term:
    """The largest of f(0), ..., f(n - 1), for n >= 1."""
    return recurse(f(0), lambda i, so_far: defs.larger(so_far, f(i + 1)))(term(n) - 1)


# A definition must be closed, so it takes the symbol for recursion as an argument.
@Definition
def _over_samples(recur: Term, law: Term, n: Term, statistic: Term) -> Term:
    axes, counts = law.sort.axes, law.sort

    def one_more(_: Term, rest: Term, seen: Term) -> Term:
        def after(*x: Term) -> Term:
            return rest(defs.pointwise(lambda old, new: old + new, seen, defs.point(*x)))

        return defs.expect(law, lam(axes, after))

    at_the_end = lam([counts], lambda seen: statistic(defs.pointwise(lambda count: count / n, seen)))
    return recur(at_the_end, lam([REAL, at_the_end.sort, counts], one_more), n, defs.constant(axes, 0))


def over_samples(law: Term, n: Operand, statistic: Term) -> Term:
    """The mean of statistic(D), where D is the empirical distribution of n independent draws from `law`.

    It is the n-fold iterated expectation, which keeps the count of each outcome so far. So nothing about
    independence is assumed: that expectations factorise is a theorem.
    """
    return _over_samples(recursion(function(law.sort, REAL)), law, n, statistic)


def _recursion(symbol: Var) -> Term:
    """A sequence is given by its first element and its rule."""
    first, following = Var("first", symbol.sort.axes[0]), Var("following", symbol.sort.axes[1])
    x = symbol(first, following)
    goes_on = defs.always(lam([REAL], lambda i: eq(x(i + 1), following(i, x(i)))))
    return bind("forall", [first, following], eq(x(0), first) & goes_on)


FACTS: dict[str, Callable[[Var], Term]] = {"@recurse": _recursion}


def specify(symbol: Var, fact: Callable[[Var], Term], meaning: str) -> None:
    fact.__doc__ = meaning
    FACTS[symbol.name] = fact
    SPECIFIED.append(symbol)


@cache
def fact(symbol: Var) -> Term:
    """All that is assumed of a symbol."""
    return FACTS[symbol.name](symbol)


def is_fact(hypothesis: Term) -> bool:
    """At another sort than its own, the name of a symbol is just a variable."""
    own = (x for x in hypothesis.free if x in SPECIFIED or (x.sort.parts and x is recursion(x.sort.parts[0])))
    return any(fact(x) is hypothesis for x in own)
