"""What a small change of the model or of the policy does to values and occupancies."""

from dataclasses import replace

from fqi_verify.kernel import NAT, Term, Theorem, Var, assume, eq, forall, lam, range_sum, term, variables
from fqi_verify.language.definitions import (
    KERNEL,
    PAIR,
    QFUNCTION,
    A,
    S,
    avg,
    difference,
    expect,
    is_distribution,
    is_kernel,
    is_policy,
    is_within,
    l1,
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
from fqi_verify.prover.theory.expectations import abs_expect_le_sup_norm, averaged
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_most,
    le_largest,
    max_a_lipschitz,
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
from fqi_verify.prover.theory.operators import OF_POLICY, OPTIMAL, Operator
from fqi_verify.prover.theory.ranges import range_sum_telescopes, range_summed
from fqi_verify.prover.theory.reals import abs_scale, divided, inverse_nonnegative, le_div, times
from fqi_verify.prover.theory.setting import (
    MODEL,
    M,
    P,
    a,
    d0,
    gamma,
    high,
    horizon,
    k,
    low,
    other,
    pi,
    r,
    s,
    v,
)
from fqi_verify.prover.theory.sums import l1_nonnegative, summed
from fqi_verify.prover.theory.values import (
    bellman_equation,
    optimal_value_within,
    optimality_equation,
    residual_bounds_optimal_error,
    residual_bounds_policy_error,
    value_within,
)
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove

eps_r, eps_p, alpha = variables("eps_r eps_p alpha")
P2, r2 = Var("P2", KERNEL), Var("r2", QFUNCTION)
M2 = replace(M, P=P2, r=r2)
REWARDS_CLOSE = sup_norm(difference(r, r2)) <= eps_r
TRANSITIONS_CLOSE = forall(PAIR, lambda s, a: l1(difference(P(s, a), P2(s, a))) <= eps_p)


@Result
def simulation_identity() -> Declaration:
    """J(pi) - M.J(pi) == E(pairs(d(pi), pi), r - M.r + gamma * ((P - M.P) @ M.V(pi))) / (1 - gamma)"""
    value = M2.V(pi)

    def proof() -> list[Theorem]:
        fixed = inside(lambda x: horizon(expect(M.d(pi), x)), cite(bellman_equation, P=P2, r=r2, over=(S,)))
        return [cite(bellman_residual_identity, pi, value), fixed]

    goal = eq(
        M.J(pi) - M2.J(pi), horizon(expect(visits(pi), difference(M.lookahead(value), M2.lookahead(value))))
    )
    return declare([pi, P2, r2, *MODEL, d0], [*PLAYING, is_kernel(P2)], goal, proof)


@Result
def lookahead_perturbed() -> Declaration:
    """the two models' r + gamma * (P @ v) differ by at most eps_r + gamma * eps_p * span(v) / 2"""
    gap, most = difference(M.lookahead(v), M2.lookahead(v)), eps_r + gamma * eps_p * span(v) / 2

    def near(s: Term, a: Term) -> list[Theorem]:
        rows = times(use(assume(TRANSITIONS_CLOSE), s, a), cite(span_nonnegative, v))
        return [
            times(cite(expect_difference_le_tv_span, P(s, a), P2(s, a), v), gamma),
            times(rows, gamma),
            cite(abs_scale, gamma, expect(P(s, a), v) - expect(P2(s, a), v)),
            cite(abs_le_sup_norm, difference(r, r2), s, a),
        ]

    return OPTIMAL.declare(
        [v, P2, r2, eps_r, eps_p],
        [is_kernel(P2), REWARDS_CLOSE, TRANSITIONS_CLOSE],
        sup_norm(gap) <= most,
        lambda: cite(sup_norm_le, gap, most, prove(at_most(pointwise(abs, gap), most), near)),
    )


def _simulation(T: Operator) -> Declaration:
    mine, value = (M.V_star, M2.V_star) if T.policy is None else (M.V(pi), M2.V(pi))
    results = (
        (optimality_equation, optimal_value_within) if T.policy is None else (bellman_equation, value_within)
    )
    ahead = M.lookahead(value), M2.lookahead(value)
    residual, gap, bounded = difference(T(value), value), difference(*ahead), is_within(low, r2, high)

    def over_actions(s: Term) -> list[Theorem]:
        if T.policy is None:
            return [use(cite(max_a_lipschitz, *ahead), s)]
        return [
            cite(abs_expect_le_sup_norm, pi(s), gap(s)),
            cite(le_largest, lambda t: sup_norm(gap(t)), s, over=(S,)),
        ]

    def proof() -> list[Theorem]:
        fixed, within = (cite(result, P=P2, r=r2, over=(S,)) for result in results)
        near = prove(
            at_most(pointwise(abs, residual), sup_norm(gap)), lambda s: [use(fixed, s), *over_actions(s)]
        )
        sign = hence(
            eps_p >= 0,
            use(assume(TRANSITIONS_CLOSE), s, a),
            cite(l1_nonnegative, difference(P(s, a), P2(s, a))),
        )
        width = times(cite(span_le_width, value, horizon(low), horizon(high), within), times(sign, gamma))
        chain = [cite(sup_norm_le, residual, sup_norm(gap), near), cite(lookahead_perturbed, value), width]
        error = T.cite(residual_bounds_optimal_error, residual_bounds_policy_error, value)
        return [error, *(divided(link, 1 - gamma) for link in chain)]

    return T.declare(
        [P2, r2, eps_r, eps_p, low, high],
        [is_kernel(P2), bounded, REWARDS_CLOSE, TRANSITIONS_CLOSE],
        sup_norm(difference(mine, value)) <= horizon(eps_r + gamma * eps_p * horizon(high - low) / 2),
        proof,
    )


@Result
def simulation_lemma() -> Declaration:
    """sup_norm(V(pi) - M.V(pi)) <= (eps_r + gamma * eps_p * (high - low) / (2 * (1 - gamma))) / (1 - gamma)

    The rewards differ by at most eps_r, each row of P by at most eps_p in L1, and low <= M.r <= high.
    """
    return _simulation(OF_POLICY)


@Result
def optimal_simulation_lemma() -> Declaration:
    """sup_norm(V_star - M.V_star) has the bound of simulation_lemma too"""
    return _simulation(OPTIMAL)


def _policy_distance(new: Term, when: Term | None = None) -> Term:
    return expect(M.d(pi, when), lam([S], lambda s: tv(new(s), pi(s))))


@Result
def occupancy_shift() -> Declaration:
    """tv(d(other), d(pi)) <= gamma / (1 - gamma) * E(d(pi), lambda s: tv(other[s], pi[s]))"""
    new, old = M.d(other), M.d(pi)

    def flows(t: Term) -> Theorem:
        onward = step(P, visits(other))(t) - step(P, visits(pi))(t)
        facts = [use(cite(occupancy_flow, policy), t) for policy in (other, pi)]
        return hence(abs(new(t) - old(t)) <= gamma * abs(onward), cite(abs_scale, gamma, onward), *facts)

    def proof() -> Theorem:
        chain = [cite(tv_step_le, visits(other), visits(pi)), cite(tv_pairs_le, new, other, old, pi)]
        facts = [summed((S,), flows), *(times(link, gamma) for link in chain)]
        return cite(le_div, tv(new, old), gamma * _policy_distance(other), 1 - gamma, *facts)

    goal = tv(new, old) <= horizon(gamma) * _policy_distance(other)
    return declare([pi, other, gamma, P, d0], [*RUNNING, is_policy(other)], goal, proof)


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
        scaled = cite(abs_scale, horizon(term(1)), shift, cite(inverse_nonnegative, 1 - gamma))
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
