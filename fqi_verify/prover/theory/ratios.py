"""The largest ratio of two non-negative functions, with 0/0 = 0."""

# Tried with: worst_ratio

from fqi_verify.kernel import INVERSE, SQRT, Term, Theorem, Var, assume, conjunction, eq, forall
from fqi_verify.language.definitions import (
    expect,
    is_distribution,
    is_dominated,
    norm,
    pointwise,
    square,
    worst_ratio,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, suppose, use
from fqi_verify.prover.theory.expectations import expect_constant, expect_le_of_dominated, mass_total
from fqi_verify.prover.theory.maxima import at_most, largest_le, le_largest
from fqi_verify.prover.theory.moments import abs_expect_le_norm, expect_square_nonnegative
from fqi_verify.prover.theory.reals import (
    cancelled,
    div_le,
    mul_zero,
    sqrt_le_scaled,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.sums import nonnegative, summed
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove

c = Var("c")


def ratio_at_most(top: Term, bottom: Term, most: Term) -> list[Term]:
    return [is_dominated(top, bottom), worst_ratio(top, bottom) <= most]


def scaled_above(top: Term, bottom: Term) -> Term:
    return forall(top.sort.axes, lambda *x: top(*x) <= c * bottom(*x))


@Result
def le_of_worst_ratio(X: Axes) -> Declaration:
    """bottom >= 0 and top / bottom <= c everywhere, with only 0 / 0 allowed, give top <= c * bottom"""
    top, bottom = functions("top bottom", X)
    premises = [nonnegative(bottom), *ratio_at_most(top, bottom, c)]

    def proof(*x: Term) -> list[Theorem]:
        sign = use(assume(premises[0]), *x)
        ratio = hence(
            top(*x) / bottom(*x) <= c, cite(le_largest, pointwise(lambda y, z: y / z, top, bottom), *x)
        )
        usual = suppose(~eq(bottom(*x), 0), lambda some: cancelled(bottom(*x), top(*x), some))
        return [times(ratio, sign), usual, use(assume(premises[1]), *x), cite(mul_zero, c, bottom(*x))]

    return declare([top, bottom, c], premises, scaled_above(top, bottom), proof)


@Result
def worst_ratio_le(X: Axes) -> Declaration:
    """0 <= top <= c * bottom, c >= 0 and bottom >= 0 make the largest top / bottom finite, and at most c"""
    top, bottom = functions("top bottom", X)
    premises = [nonnegative(top), nonnegative(bottom), scaled_above(top, bottom)]
    ratios = pointwise(lambda y, z: y / z, top, bottom)

    def here(*x: Term) -> list[Theorem]:
        return [*(use(assume(premise), *x) for premise in premises), cite(mul_zero, c, bottom(*x))]

    def ratio(*x: Term) -> list[Theorem]:
        return [
            *here(*x),
            use(div_le(), top(*x), c, bottom(*x)),
            cite(mul_zero, top(*x), INVERSE(bottom(*x))),
        ]

    def proof() -> list[Theorem]:
        return [
            prove(is_dominated(top, bottom), here),
            cite(largest_le, ratios, c, prove(at_most(ratios, c), ratio)),
        ]

    return declare([top, bottom, c], [*premises, c >= 0], conjunction(ratio_at_most(top, bottom, c)), proof)


@Result
def dominated_mean_le(X: Axes) -> Declaration:
    """nu <= c * mu gives c >= 1 and abs(E(nu, g)) <= sqrt(c) * norm(g, mu), for two distributions"""
    nu, mu, g = functions("nu mu g", X)
    dominated = scaled_above(nu, mu)

    def proof() -> list[Theorem]:
        masses = [summed(X, lambda *x: use(assume(dominated), *x)), cite(mass_total, nu)]
        large = hence(c >= 1, *masses, cite(expect_constant, mu, c))
        squares = every(X, lambda *x: cite(square_nonnegative, g(*x)))
        means = [cite(expect_square_nonnegative, law, g) for law in (nu, mu)]
        moved = cite(expect_le_of_dominated, nu, mu, square(g), squares)
        roots = cite(sqrt_le_scaled, expect(nu, square(g)), expect(mu, square(g)), c, moved, large, *means)
        return [large, roots, cite(abs_expect_le_norm, nu, g)]

    goal = (c >= 1) & (abs(expect(nu, g)) <= SQRT(c) * norm(g, mu))
    return declare([nu, mu, g, c], [is_distribution(nu), is_distribution(mu), dominated], goal, proof)
