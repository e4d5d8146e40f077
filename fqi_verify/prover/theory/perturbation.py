"""What a small change of the policy does to returns and occupancies."""

# Tried with: V, Q_star, d

from dataclasses import replace

from fqi_verify.kernel import NAT, Term, Theorem, Var, assume, eq, forall, lam, range_sum
from fqi_verify.language.definitions import (
    PAIR,
    A,
    S,
    avg,
    difference,
    expect,
    is_distribution,
    is_kernel,
    is_policy,
    is_within,
    pairs,
    pointwise,
    span,
    step,
    sup_norm,
    tv,
)
from fqi_verify.language.symbols import stationary
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.distances import (
    expect_difference_le_tv_span,
    tv_at_most_one,
    tv_pairs_le,
    tv_step_le,
)
from fqi_verify.prover.theory.distributions import mixture_is_policy, states_at_start, states_at_step
from fqi_verify.prover.theory.expectations import abs_expect_le, averaged
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_most,
    span_le_width,
    span_nonnegative,
    sup_norm_le,
)
from fqi_verify.prover.theory.occupancy import (
    PLAYING,
    RUNNING,
    bellman_residual_identity,
    occupancy_flow,
    visits,
)
from fqi_verify.prover.theory.ranges import range_sum_telescopes, range_summed
from fqi_verify.prover.theory.reals import abs_div, abs_scale, divided, le_div, times
from fqi_verify.prover.theory.setting import (
    MODEL,
    REWARDS_BOUNDED,
    M,
    P,
    a,
    c,
    d0,
    gamma,
    high,
    horizon,
    k,
    low,
    other,
    pi,
    s,
)
from fqi_verify.prover.theory.sums import l1_nonnegative, summed
from fqi_verify.prover.theory.values import (
    bellman_equation,
    residual_bounds_policy_error,
    value_within,
)
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove

alpha = Var("alpha")


def _policy_distance(new: Term, when: Term | None = None) -> Term:
    return expect(M.d(pi, when), lam([S], lambda t: tv(new(t), pi(t))))


def occupancies_apart(kernel: Term, policy: Term, distance: Term, chain: list[Theorem]) -> Theorem:
    """|- tv(new, d(pi)) <= gamma / (1 - gamma) * distance, where `new` is d(policy) under a kernel.

    The inequalities of `chain` add up to this: one step takes the two at most `distance` further apart.
    """
    new, old = replace(M, P=kernel).d(policy), M.d(pi)

    def flows(t: Term) -> Theorem:
        onward = step(kernel, pairs(new, policy))(t) - step(P, visits(pi))(t)
        facts = [use(cite(occupancy_flow, policy, P=kernel), t), use(cite(occupancy_flow), t)]
        return hence(abs(new(t) - old(t)) <= gamma * abs(onward), cite(abs_scale, gamma, onward), *facts)

    facts = [summed((S,), flows), *(times(link, gamma) for link in chain)]
    return cite(le_div, tv(new, old), gamma * distance, 1 - gamma, *facts)


@Result
def occupancy_shift() -> Declaration:
    """tv(d(other), d(pi)) <= gamma / (1 - gamma) * E(d(pi), lambda s: tv(other[s], pi[s]))"""
    new, old = M.d(other), M.d(pi)

    def proof() -> Theorem:
        chain = [cite(tv_step_le, visits(other), visits(pi)), cite(tv_pairs_le, new, other, old, pi)]
        return occupancies_apart(P, other, _policy_distance(other), chain)

    goal = tv(new, old) <= horizon(gamma) * _policy_distance(other)
    return declare([pi, other, gamma, P, d0], [*RUNNING, is_policy(other)], goal, proof)


@Result
def gain_le_policy_distance() -> Declaration:
    """abs(T(V(other), pi) - V(other))[s] <= tv(other[s], pi[s]) * (high - low) / (1 - gamma)"""
    value, distance = M.Q(other), tv(other(s), pi(s))

    def proof() -> list[Theorem]:
        bounded = use(cite(value_within, other, over=PAIR), s)
        narrow = cite(span_le_width, value(s), horizon(low), horizon(high), bounded)
        return [
            times(narrow, cite(l1_nonnegative, difference(other(s), pi(s)))),
            cite(expect_difference_le_tv_span, other(s), pi(s), value(s)),
            use(cite(bellman_equation, other, over=(S,)), s),
        ]

    goal = abs(avg(pi, value)(s) - M.V(other)(s)) <= distance * horizon(high - low)
    return declare(
        [pi, other, s, low, high, *MODEL], [*PLAYING, is_policy(other), REWARDS_BOUNDED], goal, proof
    )


@Result
def value_lipschitz_in_policy() -> Declaration:
    """all tv(other[s], pi[s]) <= c gives abs(V(other) - V(pi)) <= c * (high - low) / (1 - gamma)**2"""
    close, width = forall([S], lambda t: tv(other(t), pi(t)) <= c), horizon(high - low)
    gain = difference(M.T(M.V(other), pi), M.V(other))

    def small(t: Term) -> list[Theorem]:
        sign = divided(hence(low <= high, use(assume(REWARDS_BOUNDED), t, a)), 1 - gamma)
        return [cite(gain_le_policy_distance, s=t), times(use(assume(close), t), sign)]

    def proof() -> list[Theorem]:
        residual = cite(sup_norm_le, gain, c * width, prove(at_most(pointwise(abs, gain), c * width), small))
        return [cite(residual_bounds_policy_error, pi, M.V(other), over=(S,)), divided(residual, 1 - gamma)]

    goal = sup_norm(difference(M.V(other), M.V(pi))) <= horizon(c * width)
    return declare(
        [pi, other, c, low, high, *MODEL], [*PLAYING, is_policy(other), REWARDS_BOUNDED, close], goal, proof
    )


@Result
def imitation_loss() -> Declaration:
    """abs(J(pi) - J(other)) <= E(d(pi), lambda s: tv(other[s], pi[s])) * (high - low) / (1 - gamma)**2"""
    gain, width = difference(avg(pi, M.Q(other)), M.V(other)), horizon(high - low)

    def proof() -> list[Theorem]:
        chain = [
            cite(abs_expect_le, M.d(pi), gain),
            averaged(M.d(pi), lambda t: cite(gain_le_policy_distance, s=t)),
        ]
        scaled = cite(abs_div, expect(M.d(pi), gain), 1 - gamma)
        return [
            cite(bellman_residual_identity, pi, M.V(other)),
            scaled,
            *(divided(link, 1 - gamma) for link in chain),
        ]

    goal = abs(M.J(pi) - M.J(other)) <= horizon(_policy_distance(other) * width)
    return declare(
        [pi, other, low, high, *MODEL, d0], [*RUNNING, is_policy(other), REWARDS_BOUNDED], goal, proof
    )


@Result
def state_distribution_shift() -> Declaration:
    """tv(d(other, k), d(pi, k)) <= sum(E(d(pi, h), lambda s: tv(other[s], pi[s])) for h in range(k))"""

    def apart(i: Term) -> Term:
        return tv(M.d(other, i), M.d(pi, i))

    def one_step(i: Term, bounds: Theorem) -> Theorem:
        laws = [pairs(M.d(policy, i), policy) for policy in (other, pi)]
        facts = [
            inside(lambda x: tv(x, M.d(pi, i + 1)), cite(states_at_step, stationary(other), i, bounds)),
            inside(lambda x: tv(step(P, laws[0]), x), cite(states_at_step, stationary(pi), i, bounds)),
            cite(tv_step_le, *laws),
            cite(tv_pairs_le, M.d(other, i), other, M.d(pi, i), pi, bounds),
        ]
        return hence(apart(i + 1) - apart(i) <= _policy_distance(other, i), *facts)

    def proof() -> list[Theorem]:
        starts = [
            inside(lambda x: tv(x, M.d(pi, 0)), cite(states_at_start, stationary(other))),
            inside(lambda x: tv(d0, x), cite(states_at_start, stationary(pi))),
        ]
        return [*starts, range_summed(k, one_step), cite(range_sum_telescopes, apart, k)]

    premises = [is_kernel(P), is_distribution(d0), is_policy(pi), is_policy(other), NAT(k)]
    return declare(
        [pi, other, k, P, d0], premises, apart(k) <= range_sum(k, lambda i: _policy_distance(other, i)), proof
    )


def _gain(new: Term) -> Term:
    return difference(avg(new, M.Q(pi)), M.V(pi))


@Result
def surrogate_error() -> Declaration:
    """J(other) - J(pi) is E(d(pi), gain) / (1 - gamma), for gain = avg(other, Q(pi)) - V(pi), nearly

    It is off by at most gamma * E(d(pi), lambda s: tv(other[s], pi[s])) * span(gain) / (1 - gamma)**2.
    """
    gain = _gain(other)

    def proof() -> list[Theorem]:
        moved = times(cite(occupancy_shift), cite(span_nonnegative, gain))
        means = cite(expect_difference_le_tv_span, M.d(other), M.d(pi), gain)
        shift = expect(M.d(other), gain) - expect(M.d(pi), gain)
        scaled = cite(abs_div, shift, 1 - gamma)
        return [
            cite(bellman_residual_identity, other, M.V(pi)),
            scaled,
            *(divided(link, 1 - gamma) for link in (moved, means)),
        ]

    error = M.J(other) - M.J(pi) - horizon(expect(M.d(pi), gain))
    goal = abs(error) <= horizon(horizon(gamma * _policy_distance(other) * span(gain)))
    return declare([pi, other, *MODEL, d0], [*RUNNING, is_policy(other)], goal, proof)


@Result
def conservative_update() -> Declaration:
    """mixing in alpha of `other` gains alpha * E(d(pi), gain) / (1 - gamma), less a term in alpha**2

    That term is 2 * gamma * alpha**2 * sup_norm(gain) / (1 - gamma)**2, for gain = avg(other, Q(pi)) - V(pi).
    """
    mixed, gain = pointwise(lambda x, y: (1 - alpha) * x + alpha * y, pi, other), _gain(other)
    most = alpha * sup_norm(gain)

    def scaled(s: Term) -> Theorem:
        own = times(use(cite(bellman_equation, over=(S,)), s), 1 - alpha)
        return hence(eq(_gain(mixed)(s), alpha * gain(s)), own)

    def close(s: Term) -> Theorem:
        sizes = summed((A,), lambda a: cite(abs_scale, alpha, other(s, a) - pi(s, a)))
        return hence(tv(mixed(s), pi(s)) <= alpha, sizes, times(cite(tv_at_most_one, other(s), pi(s)), alpha))

    def small(s: Term) -> list[Theorem]:
        return [scaled(s), cite(abs_scale, alpha, gain(s)), times(cite(abs_le_sup_norm, gain, s), alpha)]

    def proof() -> list[Theorem]:
        width = cite(
            span_le_width, _gain(mixed), -most, most, prove(is_within(-most, _gain(mixed), most), small)
        )
        product = [times(averaged(M.d(pi), close), cite(span_nonnegative, _gain(mixed))), times(width, alpha)]
        return [
            cite(surrogate_error, pi, mixed, cite(mixture_is_policy)),
            divided(averaged(M.d(pi), scaled), 1 - gamma),
            *(divided(divided(times(link, gamma), 1 - gamma), 1 - gamma) for link in product),
        ]

    bound = horizon(alpha * expect(M.d(pi), gain)) - horizon(horizon(2 * gamma * alpha * most))
    premises = [*RUNNING, is_policy(other), alpha >= 0, alpha <= 1]
    return declare([pi, other, alpha, *MODEL, d0], premises, M.J(mixed) - M.J(pi) >= bound, proof)
