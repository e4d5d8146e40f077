"""Means under a distribution: they keep order and constants, and lie between the extreme values."""

from collections.abc import Callable

from fqi_verify.kernel import (
    Term,
    Theorem,
    abstract,
    assume,
    eq,
    forall,
    from_polynomial,
    polynomial,
    total,
    variables,
)
from fqi_verify.language.definitions import (
    below,
    constant,
    expect,
    is_distribution,
    is_within,
    largest,
    pointwise,
    smallest,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, for_all, fresh, split, use
from fqi_verify.prover.theory.maxima import (
    at_least,
    at_most,
    le_largest,
    negated,
)
from fqi_verify.prover.theory.reals import mul_nonnegative, mul_zero, times
from fqi_verify.prover.theory.sums import nonnegative, summed, term_le_sum
from fqi_verify.prover.theory.writing import (
    Axes,
    cite,
    declare,
    functions,
    hence,
    inside,
    points,
    slack,
)

c, low, high = variables("c low high")


@Result
def mass_nonnegative(X: Axes) -> Declaration:
    """nu[x] >= 0, for a distribution nu"""
    [nu], at = functions("nu", X), points(X)
    law = is_distribution(nu)
    return declare([nu, *at], [law], nu(*at) >= 0, lambda: use(split(assume(law))[0], *at))


@Result
def mass_total(X: Axes) -> Declaration:
    """sum(nu) == 1, for a distribution nu"""
    [nu] = functions("nu", X)
    law = is_distribution(nu)
    return declare([nu], [law], eq(total(X, nu), 1), lambda: split(assume(law))[1])


@Result
def mass_at_most_one(X: Axes) -> Declaration:
    """nu[x] <= 1, for a distribution nu"""
    [nu], at = functions("nu", X), points(X)

    def proof() -> list[Theorem]:
        signs, mass = split(assume(is_distribution(nu)))
        return [cite(term_le_sum, nu, *at, signs), mass]

    return declare([nu, *at], [is_distribution(nu)], nu(*at) <= 1, proof)


@Result
def expect_constant(X: Axes) -> Declaration:
    """E(nu, c) == c"""
    [nu] = functions("nu", X)
    goal = eq(expect(nu, constant(X, c)), c)
    return declare([nu, c], [is_distribution(nu)], goal, lambda: times(cite(mass_total, nu), c))


@Result
def expect_monotone(X: Axes) -> Declaration:
    """f <= g gives E(nu, f) <= E(nu, g)"""
    nu, f, g = functions("nu f g", X)

    def proof() -> Theorem:
        return summed(X, lambda *x: times(use(assume(below(f, g)), *x), cite(mass_nonnegative, nu, *x)))

    return declare([nu, f, g], [is_distribution(nu), below(f, g)], expect(nu, f) <= expect(nu, g), proof)


@Result
def expect_congruence(X: Axes) -> Declaration:
    """f == g gives E(nu, f) == E(nu, g)"""
    nu, f, g = functions("nu f g", X)
    goal = eq(expect(nu, f), expect(nu, g))
    return declare([nu, f, g], [eq(f, g)], goal, lambda: inside(lambda h: expect(nu, h), assume(eq(f, g))))


@Result
def le_expect(X: Axes) -> Declaration:
    """c <= g gives c <= E(nu, g)"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g, c],
        [is_distribution(nu), at_least(g, c)],
        c <= expect(nu, g),
        lambda: [cite(expect_monotone, nu, constant(X, c), g), cite(expect_constant, nu, c)],
    )


@Result
def expect_le(X: Axes) -> Declaration:
    """g <= c gives E(nu, g) <= c"""
    nu, g = functions("nu g", X)
    premises = [is_distribution(nu), at_most(g, c)]
    return declare([nu, g, c], premises, expect(nu, g) <= c, lambda: cite(le_expect, nu, negated(g), -c))


@Result
def expect_eq(X: Axes) -> Declaration:
    """g == c gives E(nu, g) == c"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g, c],
        [is_distribution(nu), eq(g, constant(X, c))],
        eq(expect(nu, g), c),
        lambda: [cite(expect_congruence, nu, g, constant(X, c)), cite(expect_constant, nu, c)],
    )


def averaged(nu: Term, proof: Callable[..., Theorem], *facts: Theorem) -> Theorem:
    """The mean under nu of a comparison that `proof` gives at an arbitrary point. Constants come out."""
    with fresh(*nu.sort.axes) as x:
        local = proof(*x)
        gap, is_zero = slack(local)
        fixed = from_polynomial(
            {m: k for m, k in polynomial(gap).items() if all(t.free.isdisjoint(x) for t in m)}
        )
        result = expect_eq if is_zero else le_expect
        return cite(result, nu, abstract(x, gap - fixed), -fixed, for_all(x, local), *facts)


@Result
def expect_nonnegative(X: Axes) -> Declaration:
    """g >= 0 gives E(nu, g) >= 0"""
    nu, g = functions("nu g", X)
    premises = [is_distribution(nu), nonnegative(g)]
    return declare([nu, g], premises, expect(nu, g) >= 0, lambda: cite(le_expect, nu, g, 0))


@Result
def expect_within(X: Axes) -> Declaration:
    """low <= g <= high gives low <= E(nu, g) <= high"""
    nu, g = functions("nu g", X)
    bounded = is_within(low, g, high)

    def proof() -> list[Theorem]:
        return [averaged(nu, lambda *x, side=side: split(use(assume(bounded), *x))[side]) for side in (0, 1)]

    goal = (low <= expect(nu, g)) & (expect(nu, g) <= high)
    return declare([nu, g, low, high], [is_distribution(nu), bounded], goal, proof)


@Result
def expect_le_largest(X: Axes) -> Declaration:
    """E(nu, g) <= max(g)"""
    nu, g = functions("nu g", X)
    goal = expect(nu, g) <= largest(g)
    return declare(
        [nu, g], [is_distribution(nu)], goal, lambda: averaged(nu, lambda *x: cite(le_largest, g, *x))
    )


@Result
def smallest_le_expect(X: Axes) -> Declaration:
    """min(g) <= E(nu, g)"""
    nu, g = functions("nu g", X)
    goal = smallest(g) <= expect(nu, g)
    return declare([nu, g], [is_distribution(nu)], goal, lambda: cite(expect_le_largest, nu, negated(g)))


@Result
def abs_expect_le(X: Axes) -> Declaration:
    """abs(E(nu, g)) <= E(nu, abs(g))"""
    nu, g = functions("nu g", X)

    def proof() -> list[Theorem]:
        return [averaged(nu, lambda *x, h=h: hence(h(*x) <= abs(g(*x)))) for h in (g, negated(g))]

    return declare([nu, g], [is_distribution(nu)], abs(expect(nu, g)) <= expect(nu, pointwise(abs, g)), proof)


@Result
def abs_expect_le_sup_norm(X: Axes) -> Declaration:
    """abs(E(nu, g)) <= sup_norm(g)"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g],
        [is_distribution(nu)],
        abs(expect(nu, g)) <= sup_norm(g),
        lambda: [cite(abs_expect_le, nu, g), cite(expect_le_largest, nu, pointwise(abs, g))],
    )


@Result
def expect_monotone_on_support(X: Axes) -> Declaration:
    """f <= g wherever nu > 0 gives E(nu, f) <= E(nu, g)"""
    nu, f, g = functions("nu f g", X)
    ordered = forall(X, lambda *x: (nu(*x) > 0) >> (f(*x) <= g(*x)))

    def weighted(*x: Term) -> Theorem:
        signs = [use(result(), nu(*x), g(*x) - f(*x)) for result in (mul_nonnegative, mul_zero)]
        here = [use(assume(ordered), *x), cite(mass_nonnegative, nu, *x)]
        return hence(nu(*x) * f(*x) <= nu(*x) * g(*x), *signs, *here)

    goal = expect(nu, f) <= expect(nu, g)
    return declare([nu, f, g], [is_distribution(nu), ordered], goal, lambda: summed(X, weighted))


@Result
def weighted_term_le_expect(X: Axes) -> Declaration:
    """g >= 0 gives nu[x] * g[x] <= E(nu, g)"""
    (nu, g), at = functions("nu g", X), points(X)

    def proof() -> Theorem:
        signs = every(X, lambda *x: times(use(assume(nonnegative(g)), *x), cite(mass_nonnegative, nu, *x)))
        return cite(term_le_sum, pointwise(lambda p, y: p * y, nu, g), *at, signs)

    return declare(
        [nu, g, *at], [is_distribution(nu), nonnegative(g)], nu(*at) * g(*at) <= expect(nu, g), proof
    )


@Result
def expect_le_of_dominated(X: Axes) -> Declaration:
    """nu <= c * mu and g >= 0 give E(nu, g) <= c * E(mu, g)"""
    nu, mu, g = functions("nu mu g", X)
    dominated = forall(X, lambda *x: nu(*x) <= c * mu(*x))
    return declare(
        [nu, mu, g, c],
        [dominated, nonnegative(g)],
        expect(nu, g) <= c * expect(mu, g),
        lambda: summed(X, lambda *x: times(use(assume(dominated), *x), use(assume(nonnegative(g)), *x))),
    )
