"""The largest ratio of two non-negative functions, with 0/0 = 0. Both C and C_F are such ratios."""

from fqi_verify.kernel import INVERSE, Term, Theorem, assume, conjunction, eq, forall
from fqi_verify.language.definitions import (
    is_dominated,
    pointwise,
    worst_ratio,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, use
from fqi_verify.prover.theory.maxima import at_most, largest_le, le_largest
from fqi_verify.prover.theory.reals import (
    cancelled,
    div_le,
    mul_zero,
    times,
)
from fqi_verify.prover.theory.setting import (
    c,
)
from fqi_verify.prover.theory.sums import nonnegative
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove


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
