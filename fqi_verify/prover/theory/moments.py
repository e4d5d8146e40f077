"""Second moments: the variance, and the L2 norm under a distribution."""

# Tried with: expect

from fqi_verify.kernel import Term, Theorem, assume, eq, variables
from fqi_verify.language.definitions import (
    below,
    expect,
    is_distribution,
    is_within,
    largest,
    norm,
    pointwise,
    smallest,
    span,
    square,
    sup_norm,
    variance,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import split, use
from fqi_verify.prover.theory.expectations import averaged, expect_constant
from fqi_verify.prover.theory.maxima import abs_le_sup_norm, le_largest, smallest_le, sup_norm_nonnegative
from fqi_verify.prover.theory.reals import (
    abs_le_sqrt,
    root,
    sqrt_le,
    sqrt_monotone,
    sqrt_mul,
    sqrt_of_square,
    square_monotone,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove

c, low, high = variables("c low high")


def _product(f: Term, g: Term) -> Term:
    return pointwise(lambda x, y: x * y, f, g)


def _deviation(g: Term, centre: Term) -> Term:
    return pointwise(lambda x: x - centre, g)


@Result
def expect_square_nonnegative(X: Axes) -> Declaration:
    """E(nu, g**2) >= 0"""
    nu, g = functions("nu g", X)
    goal = expect(nu, square(g)) >= 0
    return declare(
        [nu, g], [is_distribution(nu)], goal, lambda: averaged(nu, lambda *x: cite(square_nonnegative, g(*x)))
    )


@Result
def variance_nonnegative(X: Axes) -> Declaration:
    """Var(nu, g) >= 0"""
    nu, g = functions("nu g", X)
    centred = _deviation(g, expect(nu, g))
    return declare(
        [nu, g],
        [is_distribution(nu)],
        variance(nu, g) >= 0,
        lambda: cite(expect_square_nonnegative, nu, centred),
    )


@Result
def variance_identity(X: Axes) -> Declaration:
    """Var(nu, g) == E(nu, g**2) - E(nu, g)**2"""
    nu, g = functions("nu g", X)
    goal = eq(variance(nu, g), expect(nu, square(g)) - expect(nu, g) ** 2)
    return declare(
        [nu, g], [is_distribution(nu)], goal, lambda: cite(expect_constant, nu, expect(nu, g) ** 2)
    )


@Result
def bias_variance(X: Axes) -> Declaration:
    """E(nu, (g - c)**2) == Var(nu, g) + (E(nu, g) - c)**2"""
    nu, g = functions("nu g", X)
    mean = expect(nu, g)
    goal = eq(expect(nu, square(_deviation(g, c))), variance(nu, g) + (mean - c) ** 2)
    return declare([nu, g, c], [is_distribution(nu)], goal, lambda: cite(expect_constant, nu, c**2 - mean**2))


@Result
def jensen_square(X: Axes) -> Declaration:
    """E(nu, g)**2 <= E(nu, g**2)"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g],
        [is_distribution(nu)],
        expect(nu, g) ** 2 <= expect(nu, square(g)),
        lambda: [cite(variance_identity, nu, g), cite(variance_nonnegative, nu, g)],
    )


@Result
def variance_le_second_moment(X: Axes) -> Declaration:
    """Var(nu, g) <= E(nu, g**2)"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g],
        [is_distribution(nu)],
        variance(nu, g) <= expect(nu, square(g)),
        lambda: [cite(variance_identity, nu, g), cite(square_nonnegative, expect(nu, g))],
    )


@Result
def bhatia_davis(X: Axes) -> Declaration:
    """low <= g <= high gives Var(nu, g) <= (high - E(nu, g)) * (E(nu, g) - low)"""
    nu, g = functions("nu g", X)
    bounded, mean = is_within(low, g, high), expect(nu, g)
    return declare(
        [nu, g, low, high],
        [is_distribution(nu), bounded],
        variance(nu, g) <= (high - mean) * (mean - low),
        lambda: [
            averaged(nu, lambda *x: times(*split(use(assume(bounded), *x)))),
            cite(variance_identity, nu, g),
        ],
    )


@Result
def popoviciu(X: Axes) -> Declaration:
    """low <= g <= high gives Var(nu, g) <= (high - low)**2 / 4"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g, low, high],
        [is_distribution(nu), is_within(low, g, high)],
        variance(nu, g) <= (high - low) ** 2 / 4,
        lambda: [cite(bhatia_davis, nu, g), cite(square_nonnegative, high + low - 2 * expect(nu, g))],
    )


@Result
def variance_le_span(X: Axes) -> Declaration:
    """Var(nu, g) <= span(g)**2 / 4"""
    nu, g = functions("nu g", X)

    def proof() -> Theorem:
        ends = smallest(g), largest(g)
        bounded = prove(
            is_within(ends[0], g, ends[1]), lambda *x: [cite(smallest_le, g, *x), cite(le_largest, g, *x)]
        )
        return cite(popoviciu, nu, g, *ends, bounded)

    return declare([nu, g], [is_distribution(nu)], variance(nu, g) <= span(g) ** 2 / 4, proof)


@Result
def norm_nonnegative(X: Axes) -> Declaration:
    """norm(g, nu) >= 0"""
    g, nu = functions("g nu", X)
    return declare([g, nu], [is_distribution(nu)], norm(g, nu) >= 0, lambda: _root(g, nu))


@Result
def norm_squared(X: Axes) -> Declaration:
    """norm(g, nu)**2 == E(nu, g**2)"""
    g, nu = functions("g nu", X)
    return declare(
        [g, nu], [is_distribution(nu)], eq(norm(g, nu) ** 2, expect(nu, square(g))), lambda: _root(g, nu)
    )


def _root(g: Term, nu: Term) -> list[Theorem]:
    return root(expect(nu, square(g)), cite(expect_square_nonnegative, nu, g))


@Result
def cauchy_schwarz_squared(X: Axes) -> Declaration:
    """E(nu, f * g)**2 <= E(nu, f**2) * E(nu, g**2)"""
    nu, f, g = functions("nu f g", X)

    def lagrange(*x: Term) -> Theorem:
        return cite(expect_square_nonnegative, nu, pointwise(lambda u, v: f(*x) * v - g(*x) * u, f, g))

    goal = expect(nu, _product(f, g)) ** 2 <= expect(nu, square(f)) * expect(nu, square(g))
    return declare([nu, f, g], [is_distribution(nu)], goal, lambda: averaged(nu, lagrange))


@Result
def cauchy_schwarz(X: Axes) -> Declaration:
    """abs(E(nu, f * g)) <= norm(f, nu) * norm(g, nu)"""
    nu, f, g = functions("nu f g", X)
    inner, first, second = (expect(nu, h) for h in (_product(f, g), square(f), square(g)))

    def proof() -> list[Theorem]:
        signs = [cite(expect_square_nonnegative, nu, h) for h in (f, g)]
        squared = cite(cauchy_schwarz_squared, nu, f, g)
        return [cite(abs_le_sqrt, inner, first * second, squared), cite(sqrt_mul, first, second, *signs)]

    return declare([nu, f, g], [is_distribution(nu)], abs(inner) <= norm(f, nu) * norm(g, nu), proof)


@Result
def minkowski(X: Axes) -> Declaration:
    """norm(f + g, nu) <= norm(f, nu) + norm(g, nu)"""
    f, g, nu = functions("f g nu", X)
    both = pointwise(lambda x, y: x + y, f, g)

    def proof() -> Theorem:
        facts = [
            *_root(f, nu),
            *_root(g, nu),
            cite(expect_square_nonnegative, nu, both),
            cite(cauchy_schwarz, nu, f, g),
        ]
        return cite(sqrt_le, expect(nu, square(both)), norm(f, nu) + norm(g, nu), *facts)

    return declare([f, g, nu], [is_distribution(nu)], norm(both, nu) <= norm(f, nu) + norm(g, nu), proof)


@Result
def abs_expect_le_norm(X: Axes) -> Declaration:
    """abs(E(nu, g)) <= norm(g, nu)"""
    nu, g = functions("nu g", X)
    return declare(
        [nu, g],
        [is_distribution(nu)],
        abs(expect(nu, g)) <= norm(g, nu),
        lambda: cite(abs_le_sqrt, expect(nu, g), expect(nu, square(g)), cite(jensen_square, nu, g)),
    )


@Result
def norm_monotone(X: Axes) -> Declaration:
    """abs(f) <= abs(g) gives norm(f, nu) <= norm(g, nu)"""
    f, g, nu = functions("f g nu", X)
    ordered = below(pointwise(abs, f), pointwise(abs, g))

    def proof() -> Theorem:
        squares = averaged(nu, lambda *x: cite(square_monotone, f(*x), g(*x), use(assume(ordered), *x)))
        return cite(
            sqrt_monotone,
            expect(nu, square(f)),
            expect(nu, square(g)),
            squares,
            cite(expect_square_nonnegative, nu, f),
        )

    return declare([f, g, nu], [is_distribution(nu), ordered], norm(f, nu) <= norm(g, nu), proof)


@Result
def expect_abs_le_norm(X: Axes) -> Declaration:
    """E(nu, abs(g)) <= norm(g, nu)"""
    nu, g = functions("nu g", X)
    sizes = pointwise(abs, g)

    def proof() -> list[Theorem]:
        same = averaged(nu, lambda *x: hence(eq(sizes(*x) ** 2, g(*x) ** 2)))
        return [cite(abs_expect_le_norm, nu, sizes), same]

    return declare([nu, g], [is_distribution(nu)], expect(nu, sizes) <= norm(g, nu), proof)


@Result
def norm_scale(X: Axes) -> Declaration:
    """norm(c * g, nu) == abs(c) * norm(g, nu)"""
    g, nu = functions("g nu", X)

    def proof() -> list[Theorem]:
        signs = [cite(square_nonnegative, c), cite(expect_square_nonnegative, nu, g)]
        return [
            cite(sqrt_mul, c**2, expect(nu, square(g)), *signs),
            times(cite(sqrt_of_square, c), norm(g, nu)),
        ]

    goal = eq(norm(pointwise(lambda x: c * x, g), nu), abs(c) * norm(g, nu))
    return declare([g, nu, c], [is_distribution(nu)], goal, proof)


@Result
def norm_le_sup_norm(X: Axes) -> Declaration:
    """norm(g, nu) <= sup_norm(g)"""
    g, nu = functions("g nu", X)

    def proof() -> Theorem:
        squares = averaged(
            nu, lambda *x: cite(square_monotone, g(*x), sup_norm(g), cite(abs_le_sup_norm, g, *x))
        )
        signs = [cite(expect_square_nonnegative, nu, g), cite(sup_norm_nonnegative, g)]
        return cite(sqrt_le, expect(nu, square(g)), sup_norm(g), squares, *signs)

    return declare([g, nu], [is_distribution(nu)], norm(g, nu) <= sup_norm(g), proof)
