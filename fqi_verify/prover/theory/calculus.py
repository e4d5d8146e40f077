"""Tactics for the kernel's rule of calculus: a function with a non-negative derivative does not decrease."""

from collections.abc import Callable, Sequence

from fqi_verify.kernel import REAL, Operand, Term, Theorem, Var, abstract, lam, monotone, term
from fqi_verify.kernel.calculus import derivative
from fqi_verify.prover.tactics import every, fresh, suppose, use
from fqi_verify.prover.theory.writing import hence

Reasons = Callable[[Term], Sequence[Theorem]]


def slope(f: Term) -> Term:
    """The derivative of a real function."""
    with fresh(REAL) as [x]:
        return abstract([x], derivative(f(x), x)[0])


def rises(f: Term, a: Operand, b: Operand, reasons: Reasons) -> Theorem:
    """|- a <= b => f(a) <= f(b). `reasons(x)` give that f has a non-negative derivative at x in [a, b]."""

    def at(x: Var) -> Theorem:
        rate, smooth = derivative(f(x), x)
        between = (x >= a) & (x <= b)
        return suppose(between, lambda h: hence(smooth & (rate >= 0), h, *reasons(x)))

    throughout = every([REAL], at)
    return suppose(term(a) <= b, lambda ordered: use(monotone(f), a, b, ordered, throughout))


def least_at_zero(f: Term, x: Term, reasons: Reasons) -> list[Theorem]:
    """Facts that give f(0) <= f(x). `reasons(y)` give that the derivative at y has the sign of y."""
    return [rises(f, 0, x, reasons), rises(lam([REAL], lambda y: -f(y)), x, 0, reasons)]


def convex_least_at_zero(f: Term, x: Term, flat: Sequence[Theorem], reasons: Reasons) -> list[Theorem]:
    """Facts that give f(0) <= f(x). `flat` give f'(0) == 0, and `reasons(y)` give f''(y) >= 0."""
    rate = slope(f)
    ordered = every([REAL, REAL], lambda a, b: rises(rate, a, b, reasons))
    return least_at_zero(f, x, lambda y: [use(ordered, 0, y), use(ordered, y, 0), *flat, *reasons(y)])
