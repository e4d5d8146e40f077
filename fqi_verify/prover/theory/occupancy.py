"""The discounted occupancy d(pi). It is dual to the value: a mean under it is a return."""

# Tried with: d

from dataclasses import replace

from fqi_verify.discounted import OCCUPANCY, PAIR, S, avg, is_policy, next_value, pairs, step
from fqi_verify.kernel import NAT, REAL, Term, Theorem, assume, eq, lam, range_sum
from fqi_verify.language.definitions import (
    always,
    constant,
    difference,
    expect,
    is_distribution,
    is_within,
    point,
    pointwise,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import characterised, split, use
from fqi_verify.prover.theory.expectations import (
    abs_expect_le_sup_norm,
    averaged,
    expect_constant,
    expect_within,
)
from fqi_verify.prover.theory.maxima import abs_le_sup_norm
from fqi_verify.prover.theory.ranges import for_naturals, power_nonnegative, range_summed
from fqi_verify.prover.theory.reals import cancelled, eq_div, mul_zero, times
from fqi_verify.prover.theory.series import le_zero_of_le_powers
from fqi_verify.prover.theory.setting import (
    DISCOUNTED,
    MODEL,
    STARTED,
    M,
    P,
    c,
    d0,
    f,
    gamma,
    horizon,
    k,
    pi,
    r,
    v,
)
from fqi_verify.prover.theory.sums import expect_point, nonnegative, summed
from fqi_verify.prover.theory.trajectories import solves, u, unrolled
from fqi_verify.prover.theory.values import bellman_equation, value_within
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove, routine

d = M.d(pi)
PLAYING = [*DISCOUNTED, is_policy(pi)]
RUNNING = [*STARTED, is_policy(pi)]


def visits(policy: Term) -> Term:
    """The occupancy of pairs."""
    return pairs(M.d(policy), policy)


@Result
def occupancy_flow() -> Declaration:
    """d(pi) == (1 - gamma) * d0 + gamma * step(pairs(d(pi), pi))"""
    return declare(
        [pi, gamma, P, d0],
        PLAYING,
        eq(d, pointwise(lambda x, y: (1 - gamma) * x + gamma * y, d0, step(P, visits(pi)))),
        lambda: use(characterised(OCCUPANCY), gamma, P, d0, pi, list(map(assume, PLAYING))),
    )


@Result
def occupancy_balance() -> Declaration:
    """E(d(pi), v - gamma * avg(pi, P @ v)) == (1 - gamma) * E(d0, v)"""
    net = pointwise(lambda x, y: x - gamma * y, v, avg(pi, next_value(P, v)))
    goal = eq(expect(d, net), (1 - gamma) * expect(d0, v))
    return declare(
        [pi, v, gamma, P, d0], PLAYING, goal, lambda: inside(lambda x: expect(x, v), cite(occupancy_flow))
    )


@Result
def occupancy_unrolled() -> Declaration:
    """v == u + gamma * avg(pi, P @ v) gives E(d0, v) == E(d(pi), u) / (1 - gamma)"""
    equation = solves(v, u, pi, v)

    def proof() -> Theorem:
        facts = [cite(occupancy_balance), inside(lambda x: expect(d, x), assume(equation))]
        return cite(eq_div, expect(d0, v), expect(d, u), 1 - gamma, *facts)

    goal = eq(expect(d0, v), horizon(expect(d, u)))
    return declare([v, u, pi, gamma, P, d0], [*PLAYING, equation], goal, proof)


@Result
def bellman_residual_identity() -> Declaration:
    """J(pi) - E(d0, v) == E(d(pi), T(v, pi) - v) / (1 - gamma)"""
    residual = difference(M.T(v, pi), v)
    return declare(
        [pi, v, *MODEL, d0],
        PLAYING,
        eq(M.J(pi) - expect(d0, v), horizon(expect(d, residual))),
        lambda: cite(occupancy_unrolled, difference(M.V(pi), v), residual, cite(bellman_equation, over=(S,))),
    )


@Result
def action_residual_identity() -> Declaration:
    """J(pi) - E(pairs(d0, pi), f) == E(pairs(d(pi), pi), T(f, pi) - f) / (1 - gamma)"""
    goal = eq(M.J(pi) - expect(pairs(d0, pi), f), horizon(expect(visits(pi), difference(M.T(f, pi), f))))
    return declare(
        [pi, f, *MODEL, d0], PLAYING, goal, lambda: cite(bellman_residual_identity, pi, avg(pi, f))
    )


@Result
def return_is_occupancy_mean() -> Declaration:
    """J(pi) == E(pairs(d(pi), pi), r) / (1 - gamma)"""
    goal = eq(M.J(pi), horizon(expect(visits(pi), r)))
    return declare([pi, *MODEL, d0], PLAYING, goal, lambda: cite(bellman_residual_identity, pi, lambda _: 0))


def _earned(gain: Term) -> tuple[Term, Term, Theorem]:
    """The reward that pays `gain` in each state, the value of pi for it, and the equation of that value."""
    reward = lam(PAIR, lambda s, _: gain(s))
    value, fixed = replace(M, r=reward).V(pi), cite(bellman_equation, r=reward, over=(S,))
    return (
        reward,
        value,
        prove(
            solves(value, gain, pi, value), lambda s: [use(fixed, s), cite(expect_constant, pi(s), gain(s))]
        ),
    )


@Result
def occupancy_mean_le() -> Declaration:
    """E(d(pi, h), u) <= c for every h gives E(d(pi), u) <= c"""
    stepwise = always(lam([REAL], lambda i: expect(M.d(pi, i), u) <= c))
    gain = pointwise(lambda x: x - c, u)

    def proof() -> list[Theorem]:
        _, value, equation = _earned(gain)

        def term(i: Term, bounds: Theorem) -> Theorem:
            facts = [use(assume(stepwise), i, [bounds]), cite(expect_constant, M.d(pi, i), c, bounds)]
            return times(
                hence(expect(M.d(pi, i), gain) <= 0, *facts), cite(power_nonnegative, gamma, i, bounds)
            )

        def remainder(k: Term, nat: Theorem) -> Theorem:
            last = hence(
                expect(M.d(pi, k), value) <= sup_norm(value),
                cite(abs_expect_le_sup_norm, M.d(pi, k), value, nat),
            )
            facts = [cite(unrolled, value, gain, pi, k, equation, nat), range_summed(k, term, nat)]
            return hence(
                expect(d0, value) <= gamma**k * sup_norm(value),
                *facts,
                times(last, cite(power_nonnegative, gamma, k, nat)),
            )

        vanishes = cite(le_zero_of_le_powers, expect(d0, value), sup_norm(value), for_naturals(remainder))
        balance = [cite(occupancy_balance, pi, value), inside(lambda x: expect(d, x), equation)]
        return [times(vanishes, 1 - gamma), *balance, times(_mass(), c)]

    return declare([pi, u, c, gamma, P, d0], [*RUNNING, stepwise], expect(d, u) <= c, proof)


def _mass() -> Theorem:
    """|- sum(d(pi)) == 1, by adding up the flow equation."""
    one = constant((S,), 1)
    onward = summed(PAIR, lambda s, a: cite(expect_constant, P(s, a), visits(pi)(s, a)))
    played = summed((S,), lambda s: cite(expect_constant, pi(s), d(s)))
    facts = [
        cite(occupancy_balance, pi, one),
        times(onward, gamma),
        times(played, gamma),
        cite(expect_constant, d0, 1 - gamma),
    ]
    return hence(eq(expect(d, one), 1), cite(mul_zero, 1 - gamma, expect(d, one) - 1), *facts)


@routine
@Result
def occupancy_is_distribution() -> Declaration:
    """d(pi) is a distribution"""

    def sign(t: Term) -> list[Theorem]:
        stepwise = for_naturals(lambda i, nat: averaged(M.d(pi, i), lambda s: hence(point(t)(s) >= 0), nat))
        return [cite(occupancy_mean_le, pi, lambda s: -point(t)(s), 0, stepwise), cite(expect_point, d, t)]

    return declare(
        [pi, gamma, P, d0], RUNNING, is_distribution(d), lambda: [prove(nonnegative(d), sign), _mass()]
    )


@Result
def occupancy_series() -> Declaration:
    """(1 - gamma) * sum(gamma**h * E(d(pi, h), u) for h < k) is E(d(pi), u), to gamma**k * sup_norm(u)"""
    series = (1 - gamma) * range_sum(k, lambda i: gamma**i * expect(M.d(pi, i), u))

    def proof() -> list[Theorem]:
        reward, value, equation = _earned(u)
        ends = -sup_norm(u), sup_norm(u)
        bounded = prove(is_within(ends[0], reward, ends[1]), lambda s, _: cite(abs_le_sup_norm, u, s))
        values = cite(value_within, pi, *ends, bounded, r=reward, over=(S,))
        last = split(cite(expect_within, M.d(pi, k), value, *map(horizon, ends), values))
        weight = times(cite(power_nonnegative, gamma, k), 1 - gamma)
        return [
            *(times(side, weight) for side in last),
            cancelled(1 - gamma, gamma**k * sup_norm(u)),
            times(cite(unrolled, value, u, equation), 1 - gamma),
            cite(occupancy_balance, pi, value),
            inside(lambda x: expect(d, x), equation),
        ]

    goal = abs(expect(d, u) - series) <= gamma**k * sup_norm(u)
    return declare([pi, u, k, gamma, P, d0], [*RUNNING, NAT(k)], goal, proof)
