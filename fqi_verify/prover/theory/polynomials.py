"""A tactic: a polynomial in one variable is non-negative on [0, 1].

On [a, b], a polynomial of degree d is a combination of the products (x - a)**i * (b - x)**(d - i), which are
non-negative there. The interval is halved until the weights, Bernstein's coefficients, are non-negative too.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import comb

from fqi_verify.kernel import KernelError, Term, Theorem, assume, conjunction, polynomial, variables
from fqi_verify.prover.tactics import for_all, suppose, use
from fqi_verify.prover.theory.reals import mul_nonnegative
from fqi_verify.prover.theory.writing import cite, hence

MAX_HALVINGS = 20

Piece = tuple[Fraction, Fraction]


def _bernstein(p: Term, x: Term) -> list[Fraction]:
    """The coefficients of p in Bernstein's basis of [0, 1]."""
    if any(atom is not x for monomial in polynomial(p) for atom in monomial):
        raise KernelError(f"{p} is not a polynomial in {x}")
    powers = {len(monomial): c for monomial, c in polynomial(p).items()}
    degree = max(powers, default=0)
    return [
        sum((c * Fraction(comb(i, j), comb(degree, j)) for j, c in powers.items()), Fraction(0))
        for i in range(degree + 1)
    ]


def _pieces(weights: Sequence[Fraction], a: Fraction, b: Fraction) -> Iterator[Piece]:
    """Intervals that make up [a, b], each with non-negative weights. De Casteljau's rule halves one."""
    if min(weights) >= 0:
        yield a, b
        return
    if min(weights[0], weights[-1]) < 0 or (b - a) * 2**MAX_HALVINGS <= 1:
        raise KernelError(f"a polynomial is negative, or too near to it, between {a} and {b}")
    rows = [list(weights)]
    while len(rows[-1]) > 1:
        rows.append([(u + v) / 2 for u, v in pairwise(rows[-1])])
    yield from _pieces([row[0] for row in rows], a, (a + b) / 2)
    yield from _pieces([row[-1] for row in reversed(rows)], (a + b) / 2, b)


def _products(degree: int) -> Theorem:
    """|- forall u v. u >= 0 and v >= 0 => each u**i * v**(degree - i) >= 0."""
    u, v = variables("u v")
    signs = (u >= 0) & (v >= 0)

    def powers(base: Term) -> list[Theorem]:
        found = [hence(base**0 >= 0)]
        for i in range(degree):
            found.append(cite(mul_nonnegative, base**i, base, found[-1], hence(base >= 0, assume(signs))))
        return found

    left, right = powers(u), powers(v)
    each = [
        cite(mul_nonnegative, u**i, v ** (degree - i), left[i], right[degree - i]) for i in range(degree + 1)
    ]
    all_of_them = hence(conjunction(product.conclusion for product in each), *each)
    return for_all([u, v], suppose(signs, lambda _: all_of_them))


def on_unit_interval(p: Term, x: Term, *facts: Theorem) -> Theorem:
    """|- p >= 0, for a polynomial p in x with rational coefficients, from facts that give 0 <= x <= 1."""
    weights = _bernstein(p, x)
    products = _products(len(weights) - 1)

    def on(a: Fraction, b: Fraction) -> Theorem:
        return suppose((x >= a) & (x <= b), lambda here: hence(p >= 0, use(products, x - a, b - x, here)))

    return hence(p >= 0, *(on(a, b) for a, b in _pieces(weights, Fraction(0), Fraction(1))), *facts)
