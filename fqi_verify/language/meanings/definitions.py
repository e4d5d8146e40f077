"""What the general words of the language mean, as closed kernel terms. The prelude has those of a field.

A definition takes everything that it depends on as an argument. It has one kernel constant for each choice of
argument sorts: `expect` averages over one set or a product alike.
"""

from collections.abc import Callable
from functools import cache, update_wrapper

from fqi_verify.kernel import (
    EXP,
    ITE,
    LOG,
    NAT,
    REAL,
    SQRT,
    App,
    Defined,
    Operand,
    Sort,
    Term,
    eq,
    forall,
    lam,
    maximum,
    term,
    total,
)

DEFINITIONS: dict[str, "Definition"] = {}


class Definition:
    """A Python function of terms, turned into a named constant. Calling it applies that constant."""

    def __init__(self, body: Callable[..., Operand]) -> None:
        update_wrapper(self, body)
        name = body.__name__.lstrip("_")
        self._register(name, body.__code__.co_argcount, lambda sorts: Defined(name, lam(sorts, body)))

    def _register(self, name: str, arity: int, constant: Callable[[tuple[Sort, ...]], Term]) -> None:
        self.name, self.arity, self._constant = name, arity, cache(constant)
        DEFINITIONS[name] = self

    def __call__(self, *arguments: Operand) -> Term:
        terms = [term(argument) for argument in arguments]
        return self._constant(tuple(t.sort for t in terms[: self.arity]))(*terms)

    def match(self, t: Term) -> tuple[Term, ...] | None:
        """The arguments of `t`, and then the point that it is taken at, if it applies this definition."""
        applies = isinstance(t, App) and isinstance(t.head, Defined) and t.head.name == self.name
        return t.args if isinstance(t, App) and applies and len(t.args) >= self.arity else None


def pointwise(operation: Callable[..., Operand], *functions: Term) -> Term:
    """Apply an operation on numbers at each point of functions that have the same axes."""
    return lam(functions[0].sort.axes, lambda *x: operation(*(f(*x) for f in functions)))


def difference(f: Term, g: Term) -> Term:
    return pointwise(lambda x, y: x - y, f, g)


def square(f: Term) -> Term:
    return pointwise(lambda x: x**2, f)


def constant(axes: tuple[Sort, ...], value: Operand) -> Term:
    return lam(axes, lambda *_: value)


def below(f: Term, g: Term) -> Term:
    """f <= g at every point."""
    return forall(f.sort.axes, lambda *x: f(*x) <= g(*x))


def indicator(p: Term) -> Term:
    return ITE(p, 1, 0)


def size(X: Sort) -> Term:
    return total([X], lambda _: 1)


def partition(g: Term) -> Term:
    return total(g.sort.axes, lambda *x: EXP(g(*x)))


def point(*at: Term) -> Term:
    """The distribution with all its mass on one point."""

    def mass(*x: Term) -> Term:
        factors = [indicator(eq(here, there)) for here, there in zip(x, at, strict=True)]
        while len(factors) > 1:
            factors[:2] = [factors[0] * factors[1]]
        return factors[0]

    return lam([t.sort for t in at], mass)


# Numbers and sequences


@Definition
def larger(x: Term, y: Term) -> Term:
    return ITE(x <= y, y, x)


@Definition
def smaller(x: Term, y: Term) -> Term:
    return ITE(x <= y, x, y)


@Definition
def repeated(x: Term) -> Term:
    """The sequence x, x, ... Under a name, it still looks like a sequence to a result about one."""
    return lam([REAL], lambda _: x)


@Definition
def always(p: Term) -> Term:
    """p(i) for every natural i."""
    return forall([REAL], lambda i: NAT(i) >> p(i))


@Definition
def all_below(n: Term, p: Term) -> Term:
    """p(i) for every natural i < n."""
    return forall([REAL], lambda i: (NAT(i) & (i < n)) >> p(i))


# Functions on a finite set, or on a product of finite sets


@Definition
def largest(g: Term) -> Term:
    return maximum(g.sort.axes, g)


@Definition
def smallest(g: Term) -> Term:
    return -maximum(g.sort.axes, lambda *x: -g(*x))


@Definition
def sup_norm(g: Term) -> Term:
    return maximum(g.sort.axes, lambda *x: abs(g(*x)))


@Definition
def span(g: Term) -> Term:
    return largest(g) - smallest(g)


@Definition
def l1(g: Term) -> Term:
    return total(g.sort.axes, lambda *x: abs(g(*x)))


@Definition
def worst_ratio(top: Term, bottom: Term) -> Term:
    """The largest ratio, with 0/0 = 0. It is the true one where `is_dominated(top, bottom)`."""
    return maximum(top.sort.axes, lambda *x: top(*x) / bottom(*x))


@Definition
def is_dominated(top: Term, bottom: Term) -> Term:
    return forall(top.sort.axes, lambda *x: eq(bottom(*x), 0) >> eq(top(*x), 0))


@Definition
def is_boolean(g: Term) -> Term:
    """Each entry is 0 or 1, so that there is one such table for each table of truth values."""
    return forall(g.sort.axes, lambda *x: eq(g(*x), 0) | eq(g(*x), 1))


# Distributions


@Definition
def is_distribution(p: Term) -> Term:
    return forall(p.sort.axes, lambda *x: p(*x) >= 0) & eq(total(p.sort.axes, p), 1)


@Definition
def expect(nu: Term, g: Term) -> Term:
    return total(nu.sort.axes, lambda *x: nu(*x) * g(*x))


@Definition
def variance(nu: Term, g: Term) -> Term:
    return expect(nu, pointwise(lambda x: (x - expect(nu, g)) ** 2, g))


@Definition
def norm(g: Term, nu: Term) -> Term:
    return SQRT(expect(nu, square(g)))


@Definition
def tv(p: Term, q: Term) -> Term:
    return l1(difference(p, q)) / 2


@Definition
def kl(p: Term, q: Term) -> Term:
    """The divergence, where `is_dominated(p, q)`. A point with p = 0 adds 0, whatever log 0 is."""
    return expect(p, pointwise(lambda x, y: LOG(x / y), p, q))


def is_within(low: Operand, f: Term, high: Operand) -> Term:
    return forall(f.sort.axes, lambda *x: (f(*x) >= low) & (f(*x) <= high))
