"""How much worse one policy is than another: the performance difference lemma, and what follows from it."""

# Tried with: V, Q_star

from collections.abc import Callable

from fqi_verify.discounted import (
    PAIR,
    QFUNCTION,
    S,
    avg,
    greedy,
    is_greedy,
    is_policy,
    is_policy_sequence,
    next_value,
    pairs,
)
from fqi_verify.kernel import NAT, Term, Theorem, Var, assume, eq, lam, range_sum
from fqi_verify.language.definitions import (
    below,
    difference,
    expect,
    is_distribution,
    norm,
    pointwise,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.expectations import abs_expect_le_sup_norm, averaged, expect_constant
from fqi_verify.prover.theory.maxima import at_most, sup_norm_le
from fqi_verify.prover.theory.moments import abs_expect_le_norm
from fqi_verify.prover.theory.occupancy import (
    PLAYING,
    RUNNING,
    occupancy_unrolled,
    visits,
)
from fqi_verify.prover.theory.operators import policy_backup_monotone
from fqi_verify.prover.theory.policies import greedy_avg, max_a_sub_le_greedy_avg
from fqi_verify.prover.theory.ranges import power_nonnegative, range_summed
from fqi_verify.prover.theory.reals import abs_scale, divided, times
from fqi_verify.prover.theory.setting import (
    DISCOUNTED,
    MODEL,
    REWARDS_BOUNDED,
    STARTED,
    M,
    P,
    d0,
    f,
    gamma,
    high,
    horizon,
    k,
    low,
    other,
    pi,
    pis,
    rho,
    v,
)
from fqi_verify.prover.theory.sums import summed
from fqi_verify.prover.theory.trajectories import (
    sequence_bellman_equation,
    sequence_value_le_optimal,
    solves,
    unrolled,
)
from fqi_verify.prover.theory.values import (
    bellman_equation,
    optimal_policy_value,
    optimal_value_within,
    optimality_equation,
    value_within,
)
from fqi_verify.prover.theory.writing import cite, declare, inside, prove

best = Var("best", QFUNCTION)
SHORTFALL = difference(M.V_star, avg(pi, M.Q_star))  # what pi gives away in one step
LOSS = difference(M.V_star, M.V(pi))


@Result
def value_difference_equation() -> Declaration:
    """V(other) - V(pi) == V(other) - avg(pi, Q(other)) + gamma * avg(pi, P @ (V(other) - V(pi)))"""
    delta, gap = difference(M.V(other), M.V(pi)), difference(M.V(other), avg(pi, M.Q(other)))
    return declare(
        [pi, other, *MODEL], PLAYING, solves(delta, gap, pi, delta), lambda: cite(bellman_equation, over=(S,))
    )


@Result
def performance_difference_by_states() -> Declaration:
    """J(other) - J(pi) == E(d(pi), V(other) - avg(pi, Q(other))) / (1 - gamma)"""
    delta, gap = difference(M.V(other), M.V(pi)), difference(M.V(other), avg(pi, M.Q(other)))
    return declare(
        [pi, other, *MODEL, d0],
        PLAYING,
        eq(M.J(other) - M.J(pi), horizon(expect(M.d(pi), gap))),
        lambda: cite(occupancy_unrolled, delta, gap, cite(value_difference_equation)),
    )


@Result
def performance_difference() -> Declaration:
    """J(other) - J(pi) == E(pairs(d(other), other), advantage(pi)) / (1 - gamma)"""
    advantage = lam(PAIR, lambda s, a: M.Q(pi)(s, a) - M.V(pi)(s))

    def proof() -> list[Theorem]:
        played = summed((S,), lambda s: cite(expect_constant, other(s), horizon(M.d(other)(s) * M.V(pi)(s))))
        return [cite(performance_difference_by_states, other, pi), played]

    goal = eq(M.J(other) - M.J(pi), horizon(expect(visits(other), advantage)))
    return declare([pi, other, *MODEL, d0], [*DISCOUNTED, is_policy(other)], goal, proof)


@Result
def loss_equation() -> Declaration:
    """V_star - V(pi) == V_star - avg(pi, Q_star) + gamma * avg(pi, P @ (V_star - V(pi)))"""

    def proof(s: Term) -> list[Theorem]:
        # Lemma 1, against an optimal policy.
        optimal = greedy(M.Q_star)
        states, actions = (cite(optimal_policy_value, optimal, over=X) for X in ((S,), PAIR))
        ahead = inside(lambda x: gamma * avg(pi, next_value(P, x))(s), states)
        return [
            use(cite(value_difference_equation, pi, optimal), s),
            ahead,
            inside(lambda x: avg(pi, x)(s), actions),
        ]

    return declare([pi, *MODEL], PLAYING, solves(LOSS, SHORTFALL, pi, LOSS), proof)


@Result
def suboptimality_identity() -> Declaration:
    """J_star - J(pi) == E(d(pi), V_star - avg(pi, Q_star)) / (1 - gamma)"""
    goal = eq(M.J_star - M.J(pi), horizon(expect(M.d(pi), SHORTFALL)))
    return declare(
        [pi, *MODEL, d0],
        PLAYING,
        goal,
        lambda: cite(occupancy_unrolled, LOSS, SHORTFALL, cite(loss_equation)),
    )


def _remainder(x: Term) -> Term:
    return gamma**k * expect(M.d(pi, k), x)


@Result
def suboptimality_series() -> Declaration:
    """J_star - J(pi) is the discounted V_star - avg(pi, Q_star) of k steps of pi, and then V_star - V(pi)"""
    series = range_sum(k, lambda i: gamma**i * expect(M.d(pi, i), SHORTFALL))
    goal = eq(M.J_star - M.J(pi), series + _remainder(LOSS))
    return declare(
        [pi, k, *MODEL, d0],
        [*PLAYING, NAT(k)],
        goal,
        lambda: cite(unrolled, LOSS, SHORTFALL, cite(loss_equation)),
    )


@Result
def remainder_le() -> Declaration:
    """abs(gamma**k * E(rho, v)) <= gamma**k * sup_norm(v)"""

    def proof() -> list[Theorem]:
        weight = cite(power_nonnegative, gamma, k)
        return [
            cite(abs_scale, gamma**k, expect(rho, v), weight),
            times(cite(abs_expect_le_sup_norm, rho, v), weight),
        ]

    goal = abs(gamma**k * expect(rho, v)) <= gamma**k * sup_norm(v)
    return declare([rho, v, k, gamma], [gamma >= 0, is_distribution(rho), NAT(k)], goal, proof)


def _apart(over: list[Var], value: Term, bounds: Callable[[], Theorem]) -> Declaration:
    gap, width = difference(value, M.V(pi)), horizon(high - low)

    def proof() -> Theorem:
        facts = [bounds(), cite(value_within, over=(S,))]
        return cite(
            sup_norm_le,
            gap,
            width,
            prove(at_most(pointwise(abs, gap), width), lambda s: [use(fact, s) for fact in facts]),
        )

    premises = [*PLAYING, *map(is_policy, over), REWARDS_BOUNDED]
    return declare([pi, *over, low, high, *MODEL], premises, sup_norm(gap) <= width, proof)


@Result
def value_difference_bounded() -> Declaration:
    """low <= r <= high gives sup_norm(V(other) - V(pi)) <= (high - low) / (1 - gamma)"""
    return _apart([other], M.V(other), lambda: cite(value_within, other, over=(S,)))


@Result
def loss_bounded() -> Declaration:
    """low <= r <= high gives sup_norm(V_star - V(pi)) <= (high - low) / (1 - gamma)"""
    return _apart([], M.V_star, lambda: cite(optimal_value_within, over=(S,)))


GREEDY = [is_policy(pi), is_greedy(pi, f), is_policy(best), is_greedy(best, M.Q_star)]
ERROR = difference(M.Q_star, f)


@Result
def greedy_shortfall_le_errors() -> Declaration:
    """V_star - avg(pi, Q_star) <= avg(best, Q_star - f) - avg(pi, Q_star - f)

    Here pi is greedy for f, and `best` is optimal.
    """
    return declare(
        [pi, f, best, *MODEL],
        GREEDY,
        below(SHORTFALL, difference(avg(best, ERROR), avg(pi, ERROR))),
        lambda s: [use(cite(max_a_sub_le_greedy_avg, best, M.Q_star, f), s), use(cite(greedy_avg), s)],
    )


def _error_norms(states: Term) -> Term:
    return norm(ERROR, pairs(states, best)) + norm(ERROR, pairs(states, pi))


@Result
def greedy_shortfall_le_norms() -> Declaration:
    """E(rho, V_star - avg(pi, Q_star)) is at most the norms of Q_star - f under pairs(rho, best) and pi"""

    def proof() -> list[Theorem]:
        means = [cite(abs_expect_le_norm, pairs(rho, policy), ERROR) for policy in (best, pi)]
        return [averaged(rho, lambda s: use(cite(greedy_shortfall_le_errors), s)), *means]

    return declare(
        [pi, f, best, rho, *MODEL],
        [*GREEDY, is_distribution(rho)],
        expect(rho, SHORTFALL) <= _error_norms(rho),
        proof,
    )


@Result
def greedy_loss_series() -> Declaration:
    """J_star - J(pi) is at most k steps of greedy_shortfall_le_norms, discounted, and a remainder"""

    def term(i: Term, bounds: Theorem) -> Theorem:
        return times(
            cite(greedy_shortfall_le_norms, bounds, rho=M.d(pi, i)), cite(power_nonnegative, gamma, i, bounds)
        )

    def proof() -> list[Theorem]:
        rest = [
            cite(remainder_le, M.d(pi, k), LOSS),
            times(cite(loss_bounded), cite(power_nonnegative, gamma, k)),
        ]
        return [cite(suboptimality_series), range_summed(k, term), *rest]

    series = range_sum(k, lambda i: gamma**i * _error_norms(M.d(pi, i)))
    return declare(
        [pi, f, best, k, low, high, *MODEL, d0],
        [*STARTED, *GREEDY, NAT(k), REWARDS_BOUNDED],
        M.J_star - M.J(pi) <= series + gamma**k * horizon(high - low),
        proof,
    )


@Result
def first_action_bounds_value() -> Declaration:
    """pis[0] == pi gives V(pis) <= avg(pi, Q_star)"""

    def proof(s: Term) -> list[Theorem]:
        facts = [
            cite(sequence_bellman_equation, pis, 0),
            inside(lambda x: M.T(M.V(pis, 1), x), assume(eq(pis(0), pi))),
            cite(
                policy_backup_monotone,
                pi,
                M.V(pis, 1),
                M.V_star,
                cite(sequence_value_le_optimal, pis, 1),
                over=(S,),
            ),
            inside(lambda x: avg(pi, x), cite(optimality_equation, over=PAIR)),
        ]
        return [use(fact, s) for fact in facts]

    premises = [*PLAYING, is_policy_sequence(pis), eq(pis(0), pi)]
    return declare([pi, pis, *MODEL], premises, below(M.V(pis), avg(pi, M.Q_star)), proof)


@Result
def stationary_loss_le_sequence_loss() -> Declaration:
    """pis[0] == pi gives J_star - J(pi) <= E(d(pi), V_star - V(pis)) / (1 - gamma)"""

    def proof() -> list[Theorem]:
        first = averaged(M.d(pi), lambda s: use(cite(first_action_bounds_value), s))
        return [cite(suboptimality_identity), divided(first, 1 - gamma)]

    goal = M.J_star - M.J(pi) <= horizon(expect(M.d(pi), difference(M.V_star, M.V(pis))))
    return declare([pi, pis, *MODEL, d0], [*RUNNING, is_policy_sequence(pis), eq(pis(0), pi)], goal, proof)
