"""The L1 norm and total variation: Hölder's inequality, and what a step of the MDP does to them."""

# Tried with: l1

from collections.abc import Callable
from functools import partial

from fqi_verify.kernel import Term, Theorem, Var, eq, lam, total, variables
from fqi_verify.language.definitions import (
    KERNEL,
    PAIR,
    VFUNCTION,
    S,
    difference,
    expect,
    is_distribution,
    is_kernel,
    is_policy,
    l1,
    larger,
    largest,
    pairs,
    pointwise,
    smaller,
    smallest,
    span,
    step,
    sup_norm,
    tv,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.theory.distributions import kernel_row_is_distribution, policy_row_is_distribution
from fqi_verify.prover.theory.expectations import abs_expect_le, expect_constant, mass_nonnegative, mass_total
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_most,
    le_largest,
    smallest_le,
    sup_norm_le,
)
from fqi_verify.prover.theory.reals import abs_mul, abs_scale, times
from fqi_verify.prover.theory.setting import P, other, pi
from fqi_verify.prover.theory.sums import abs_sum_le, l1_nonnegative, summed
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove


@Result
def holder(X: Axes) -> Declaration:
    """abs(sum(f * g)) <= l1(f) * sup_norm(g)"""
    f, g = functions("f g", X)

    def term_by_term(*x: Term) -> Theorem:
        bound = times(cite(abs_le_sup_norm, g, *x), abs(f(*x)))
        return hence(abs(f(*x) * g(*x)) <= abs(f(*x)) * sup_norm(g), bound, cite(abs_mul, f(*x), g(*x)))

    return declare(
        [f, g],
        [],
        abs(expect(f, g)) <= l1(f) * sup_norm(g),
        lambda: [cite(abs_sum_le, pointwise(lambda x, y: x * y, f, g)), summed(X, term_by_term)],
    )


@Result
def expect_difference_le_tv_span(X: Axes) -> Declaration:
    """abs(E(p, g) - E(q, g)) <= tv(p, q) * span(g)"""
    p, q, g = functions("p q g", X)
    middle = (largest(g) + smallest(g)) / 2
    centred = pointwise(lambda x: x - middle, g)

    def proof() -> list[Theorem]:
        near = prove(
            at_most(pointwise(abs, centred), span(g) / 2),
            lambda *x: [cite(le_largest, g, *x), cite(smallest_le, g, *x)],
        )
        radius = times(cite(sup_norm_le, centred, span(g) / 2, near), cite(l1_nonnegative, difference(p, q)))
        return [
            cite(holder, difference(p, q), centred),
            radius,
            *(cite(expect_constant, nu, middle) for nu in (p, q)),
        ]

    goal = abs(expect(p, g) - expect(q, g)) <= tv(p, q) * span(g)
    return declare([p, q, g], [is_distribution(p), is_distribution(q)], goal, proof)


@Result
def tv_at_most_one(X: Axes) -> Declaration:
    """tv(p, q) <= 1"""
    p, q = functions("p q", X)

    def term_by_term(*x: Term) -> Theorem:
        return hence(abs(p(*x) - q(*x)) <= p(*x) + q(*x), *(cite(mass_nonnegative, nu, *x) for nu in (p, q)))

    return declare(
        [p, q],
        [is_distribution(p), is_distribution(q)],
        tv(p, q) <= 1,
        lambda: [summed(X, term_by_term), cite(mass_total, p), cite(mass_total, q)],
    )


def _by_masses(X: Axes, part: Callable[[Term, Term], Term], constant: int) -> Declaration:
    p, q = functions("p q", X)

    def at(*x: Term) -> Theorem:
        mean = (p(*x) + q(*x)) / 2
        return hence(eq(abs(p(*x) - q(*x)) / 2, part(p(*x), q(*x)) + mean - (1 - constant) * p(*x)))

    return declare(
        [p, q],
        [is_distribution(p), is_distribution(q)],
        eq(tv(p, q), constant + total(X, pointwise(part, p, q))),
        lambda: [summed(X, at), cite(mass_total, p), cite(mass_total, q)],
    )


@Result
def tv_is_excess_mass(X: Axes) -> Declaration:
    """tv(p, q) == sum(max(p - q, 0))"""
    return _by_masses(X, lambda x, y: larger(x - y, 0), 0)


@Result
def tv_is_unshared_mass(X: Axes) -> Declaration:
    """tv(p, q) == 1 - sum(min(p, q))"""
    return _by_masses(X, lambda x, y: -smaller(x, y), 1)


@Result
def tv_triangle(X: Axes) -> Declaration:
    """tv(p, w) <= tv(p, q) + tv(q, w)"""
    p, q, w = functions("p q w", X)

    def term_by_term(*x: Term) -> Theorem:
        return hence(abs(p(*x) - w(*x)) <= abs(p(*x) - q(*x)) + abs(q(*x) - w(*x)))

    return declare([p, q, w], [], tv(p, w) <= tv(p, q) + tv(q, w), lambda: summed(X, term_by_term))


@Result
def tv_step_le() -> Declaration:
    """tv(step(nu), step(mu)) <= tv(nu, mu)"""
    nu, mu = functions("nu mu", PAIR)
    gap = difference(nu, mu)
    row = partial(cite, kernel_row_is_distribution)

    def arriving(t: Term) -> Theorem:
        sizes = summed(
            PAIR,
            lambda s, a: cite(
                abs_scale, P(s, a, t), gap(s, a), cite(mass_nonnegative, P(s, a), t, row(s, a))
            ),
        )
        triangle = cite(abs_sum_le, lam(PAIR, lambda s, a: gap(s, a) * P(s, a, t)))
        return hence(abs(step(P, gap)(t)) <= step(P, pointwise(abs, gap))(t), sizes, triangle)

    def proof() -> list[Theorem]:
        return [
            summed((S,), arriving),
            summed(PAIR, lambda s, a: cite(expect_constant, P(s, a), abs(gap(s, a)), row(s, a))),
        ]

    return declare([nu, mu, P], [is_kernel(P)], tv(step(P, nu), step(P, mu)) <= tv(nu, mu), proof)


@Result
def tv_pairs_le() -> Declaration:
    """tv(pairs(sigma, other), pairs(rho, pi)) <= tv(sigma, rho) + E(rho, lambda s: tv(other[s], pi[s]))"""
    sigma, rho = variables("sigma rho", VFUNCTION)
    left, right = pairs(sigma, other), pairs(rho, pi)
    row = partial(cite, policy_row_is_distribution, other)

    def term_by_term(s: Term, a: Term) -> Theorem:
        states, actions = sigma(s) - rho(s), other(s, a) - pi(s, a)
        first = cite(abs_scale, other(s, a), states, cite(mass_nonnegative, other(s), a, row(s)))
        second = cite(abs_scale, rho(s), actions, cite(mass_nonnegative, rho, s))
        return hence(
            abs(left(s, a) - right(s, a)) <= other(s, a) * abs(states) + rho(s) * abs(actions), first, second
        )

    return declare(
        [sigma, other, rho, pi],
        [is_distribution(rho), is_policy(other)],
        tv(left, right) <= tv(sigma, rho) + expect(rho, lam([S], lambda s: tv(other(s), pi(s)))),
        lambda: [
            summed(PAIR, term_by_term),
            summed((S,), lambda s: cite(expect_constant, other(s), abs(sigma(s) - rho(s)), row(s))),
        ],
    )


@Result
def tv_kernels_le() -> Declaration:
    """tv(M.step(nu), step(nu)) <= E(nu, lambda s, a: tv(M.P[s, a], P[s, a]))"""
    [nu], P2 = functions("nu", PAIR), Var("P2", KERNEL)

    def arriving(t: Term) -> Theorem:
        return cite(abs_expect_le, nu, lambda s, a: P2(s, a, t) - P(s, a, t))

    goal = tv(step(P2, nu), step(P, nu)) <= expect(nu, lam(PAIR, lambda s, a: tv(P2(s, a), P(s, a))))
    return declare([nu, P2, P], [is_distribution(nu)], goal, lambda: summed((S,), arriving))
