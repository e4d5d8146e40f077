"""The axioms. They speak of real numbers and finite sums only."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from fqi_verify.kernel.notation import argmax, bind, choose, eq, exists, forall, maximum, total, variables
from fqi_verify.kernel.sorts import BOOL, REAL, Sort, function
from fqi_verify.kernel.terms import EXP, ITE, LOG, NAT, RANGE_SUM, SQRT, Term, Var

x, y, n = variables("x y n")


def _substitution(X: Sort) -> Term:
    """Equal things, and functions that agree at every point, have the same properties."""
    a, b = variables("a b", X)
    p = Var("p", function(X, BOOL))
    return bind("forall", [p, a, b], eq(a, b) >> (p(a) >> p(b)))


def _sum_nonnegative(X: Sort) -> Term:
    """A sum of non-negative numbers is non-negative."""
    f = Var("f", function(X, REAL))
    return bind("forall", [f], forall([X], lambda i: f(i) >= 0) >> (total([X], f) >= 0))


def _sum_delta(X: Sort) -> Term:
    """A sum with one non-zero term is that term."""
    f, a = Var("f", function(X, REAL)), Var("a", X)
    return bind("forall", [f, a], eq(total([X], lambda i: ITE(eq(i, a), f(i), 0)), f(a)))


def _maximum(X: Sort) -> Term:
    """A function on a finite non-empty set has a largest value, and takes it at argmax."""
    f, a = Var("f", function(X, REAL)), Var("a", X)
    return bind("forall", [f, a], (f(a) <= maximum([X], f)) & eq(f(argmax(f)), maximum([X], f)))


def _choice(X: Sort) -> Term:
    """If anything has a property, then the thing chosen for it has."""
    p, a = Var("p", function(X, BOOL)), Var("a", X)
    return bind("forall", [p, a], p(a) >> p(choose(X, p)))


def _recursion(X: Sort) -> Term:
    """A first element, and a rule for the next, give a sequence."""
    first, following = Var("first", X), Var("following", function(REAL, X, X))

    def obeys(u: Term) -> Term:
        return eq(u(0), first) & forall([REAL], lambda i: NAT(i) >> eq(u(i + 1), following(i, u(i))))

    return bind("forall", [first, following], exists([function(REAL, X)], obeys))


def _absolute(_: Sort) -> Term:
    """The absolute value of x is the larger of x and -x."""
    cases = ((x >= 0) >> eq(abs(x), x)) & ((x < 0) >> eq(abs(x), -x))
    return bind("forall", [x], (x <= abs(x)) & (-x <= abs(x)) & cases)


def _indicator(_: Sort) -> Term:
    """The indicator of a formula is 1 if it holds, and 0 if not."""
    p = Var("p", BOOL)
    return bind("forall", [p], (p >> eq(ITE(p, 1, 0), 1)) & (~p >> eq(ITE(p, 1, 0), 0)))


def _naturals(_: Sort) -> Term:
    """Natural numbers are non-negative, at least 1 apart, and closed under sums, products and distances."""
    closed = NAT(x + y) & NAT(x * y) & ((x <= y) >> NAT(y - x))
    return bind("forall", [x, y], (NAT(x) & NAT(y)) >> ((x >= 0) & ((x < y) >> (x + 1 <= y)) & closed))


def _inverse(_: Sort) -> Term:
    """A non-zero number times its inverse is 1."""
    return bind("forall", [x], ~eq(x, 0) >> eq(x / x, 1))


def _square_root(_: Sort) -> Term:
    """A non-negative number has a non-negative square root."""
    return bind("forall", [x], (x >= 0) >> ((SQRT(x) >= 0) & eq(SQRT(x) ** 2, x)))


def _induction(_: Sort) -> Term:
    """What holds at 0, and passes from each natural number to the next, holds at all of them."""
    p = Var("p", function(REAL, BOOL))
    step = forall([REAL], lambda i: NAT(i) >> (p(i) >> p(i + 1)))
    return bind("forall", [p, n], p(0) >> (step >> (NAT(n) >> p(n))))


def _completeness(_: Sort) -> Term:
    """A set of numbers with a member and an upper bound has a least upper bound."""
    p = Var("p", function(REAL, BOOL))

    def bounds(b: Term) -> Term:
        return forall([REAL], lambda z: p(z) >> (z <= b))

    least = exists([REAL], lambda s: bounds(s) & forall([REAL], lambda b: bounds(b) >> (s <= b)))
    return bind("forall", [p, x, y], p(x) >> (bounds(y) >> least))


def _archimedes(_: Sort) -> Term:
    """Every number is at most some natural number."""
    return bind("forall", [x], exists([REAL], lambda i: NAT(i) & (x <= i)))


def _range_sum(_: Sort) -> Term:
    """A sum over the naturals below n is 0 when there are none, and grows by one term at a time."""
    f = Var("f", function(REAL, REAL))
    grows = NAT(n) >> eq(RANGE_SUM(n + 1, f), RANGE_SUM(n, f) + f(n))
    return bind("forall", [f, n], ((n <= 0) >> eq(RANGE_SUM(n, f), 0)) & grows)


def _natural_power(_: Sort) -> Term:
    """Each natural power is the one before, times the base, and the negative power is its inverse."""
    negative = ~eq(x, 0) >> eq(x**-n * x**n, 1)
    return bind("forall", [x, n], NAT(n) >> (eq(x ** (n + 1), x * x**n) & negative))


def _real_power(_: Sort) -> Term:
    """A power of a positive number is an exponential, and a positive power of 0 is 0."""
    of_zero = (eq(x, 0) & (y > 0)) >> eq(x**y, 0)
    return bind("forall", [x, y], ((x > 0) >> eq(x**y, EXP(y * LOG(x)))) & of_zero)


def _exponential(_: Sort) -> Term:
    """The exponential is positive and turns sums into products."""
    return bind("forall", [x, y], (EXP(x) > 0) & eq(EXP(x + y), EXP(x) * EXP(y)))


def _logarithm(_: Sort) -> Term:
    """The exponential undoes the logarithm of a positive number."""
    return bind("forall", [x], (x > 0) >> eq(EXP(LOG(x)), x))


# The first six are schemes, with one instance for each sort at which they are well-sorted.
AXIOMS: Mapping[str, Callable[[Sort], Term]] = MappingProxyType(
    {
        statement.__name__[1:]: statement
        for statement in [
            *[_substitution, _sum_nonnegative, _sum_delta, _maximum, _choice, _recursion],
            *[_absolute, _indicator, _inverse, _square_root],
            *[_naturals, _induction, _completeness, _archimedes, _range_sum],
            *[_natural_power, _real_power, _exponential, _logarithm],
        ]
    }
)
