"""The Kullback-Leibler divergence: its variational bound, its sign, and Pinsker's inequality."""

# Tried with: kl

from collections.abc import Callable

from fqi_verify.kernel import EXP, INVERSE, LOG, SQRT, Term, Theorem, assume, eq, total, variables
from fqi_verify.language.definitions import (
    constant,
    expect,
    indicator,
    is_distribution,
    is_dominated,
    is_within,
    kl,
    pointwise,
    tv,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, use
from fqi_verify.prover.theory.expectations import averaged, expect_constant, mass_nonnegative, mass_total
from fqi_verify.prover.theory.exponential import (
    exp_above_tangent,
    exp_add,
    exp_log,
    exp_positive,
    exp_zero,
    log_le_sub_one,
)
from fqi_verify.prover.theory.hoeffding import hoeffding_lemma
from fqi_verify.prover.theory.reals import abs_le_sqrt, cancelled, inverse_positive, mul_positive, times
from fqi_verify.prover.theory.sums import summed
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove

x, y, z, c = variables("x y z c")


def _both_masses(proof: Callable[[Theorem, Theorem], Theorem], at_zero: Term) -> list[Theorem]:
    """Split a fact about masses x and y into x > 0, where x / y > 0, and x == 0, where x * at_zero is 0."""

    def positive(sign: Theorem) -> Theorem:
        return proof(sign, cite(mul_positive, x, INVERSE(y), sign, cite(inverse_positive, y, sign)))

    return [suppose(x > 0, positive), suppose(eq(x, 0), lambda zero: times(zero, at_zero))]


_MASSES = [x >= 0, y >= 0, eq(y, 0) >> eq(x, 0)]


@Result
def _fenchel() -> Declaration:
    """x * z <= x * log(x / y) + y * exp(z) - x, for masses x and y"""
    ratio = LOG(x / y)
    goal = x * z <= x * ratio + y * EXP(z) - x

    def tangent(sign: Theorem, positive: Theorem) -> Theorem:
        height = times(cite(exp_log, x / y, positive), y * (1 + z - ratio))
        return hence(
            goal, times(cite(exp_above_tangent, z, ratio), y), height, cancelled(y, x * (1 + z - ratio), sign)
        )

    def proof() -> list[Theorem]:
        return [*_both_masses(tangent, z - ratio), times(cite(exp_positive, z), y)]

    return declare([x, y, z], _MASSES, goal, proof)


def _comparable(p: Term, q: Term) -> list[Term]:
    return [is_distribution(p), is_distribution(q), is_dominated(p, q)]


def _masses(p: Term, q: Term, *at: Term) -> list[Theorem]:
    return [
        cite(mass_nonnegative, p, *at),
        cite(mass_nonnegative, q, *at),
        use(assume(is_dominated(p, q)), *at),
    ]


@Result
def kl_variational(X: Axes) -> Declaration:
    """E(q, exp(g)) <= exp(c) gives E(p, g) <= kl(p, q) + c"""
    p, q, g = functions("p q g", X)
    small = expect(q, pointwise(EXP, g)) <= EXP(c)

    def proof() -> list[Theorem]:
        dual = summed(X, lambda *at: cite(_fenchel, p(*at), q(*at), g(*at) - c, *_masses(p, q, *at)))
        shifted = averaged(q, lambda *at: cite(exp_add, g(*at), -c))
        unit = [times(assume(small), cite(exp_positive, -c)), cite(exp_add, c, -c), cite(exp_zero)]
        return [dual, shifted, *unit, cite(expect_constant, p, c + 1)]

    return declare([p, q, g, c], [*_comparable(p, q), small], expect(p, g) <= kl(p, q) + c, proof)


@Result
def kl_nonnegative(X: Axes) -> Declaration:
    """kl(p, q) >= 0"""
    p, q = functions("p q", X)

    def proof() -> Theorem:
        return cite(kl_variational, p, q, constant(X, 0), 0, cite(expect_constant, q, EXP(0)))

    return declare([p, q], _comparable(p, q), kl(p, q) >= 0, proof)


@Result
def pinsker(X: Axes) -> Declaration:
    """2 * tv(p, q)**2 <= kl(p, q)"""
    p, q = functions("p q", X)
    ahead, s = pointwise(lambda u, v: indicator(u >= v), p, q), 4 * tv(p, q)

    def proof() -> list[Theorem]:
        parts = summed(
            X, lambda *at: hence(eq(abs(p(*at) - q(*at)), (2 * ahead(*at) - 1) * (p(*at) - q(*at))))
        )
        gap = hence(
            eq(expect(p, ahead) - expect(q, ahead), tv(p, q)), parts, cite(mass_total, p), cite(mass_total, q)
        )
        moment = cite(hoeffding_lemma, q, ahead, s, 0, 1, prove(is_within(0, ahead, 1), lambda *_: []))
        test = pointwise(lambda value: s * value, ahead)
        return [cite(kl_variational, p, q, test, s * expect(q, ahead) + s**2 / 8, moment), times(gap, s)]

    return declare([p, q], _comparable(p, q), 2 * tv(p, q) ** 2 <= kl(p, q), proof)


@Result
def pinsker_root(X: Axes) -> Declaration:
    """tv(p, q) <= sqrt(kl(p, q) / 2)"""
    p, q = functions("p q", X)
    goal = tv(p, q) <= SQRT(kl(p, q) / 2)
    return declare(
        [p, q],
        _comparable(p, q),
        goal,
        lambda: cite(abs_le_sqrt, tv(p, q), kl(p, q) / 2, cite(pinsker, p, q)),
    )


@Result
def _entropy_term_le() -> Declaration:
    """x * log(x / y) <= x**2 / y - x, for masses x and y"""
    ratio = x / y

    def proof() -> list[Theorem]:
        return _both_masses(
            lambda _, positive: times(cite(log_le_sub_one, ratio, positive), x), ratio - LOG(ratio)
        )

    return declare([x, y], _MASSES, x * LOG(ratio) <= x * ratio - x, proof)


@Result
def kl_le_chi_square(X: Axes) -> Declaration:
    """kl(p, q) <= sum(p**2 / q) - 1"""
    p, q = functions("p q", X)

    def proof() -> list[Theorem]:
        return [
            summed(X, lambda *at: cite(_entropy_term_le, p(*at), q(*at), *_masses(p, q, *at))),
            cite(mass_total, p),
        ]

    return declare(
        [p, q], _comparable(p, q), kl(p, q) <= total(X, lambda *at: p(*at) ** 2 / q(*at)) - 1, proof
    )
