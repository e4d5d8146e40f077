"""The loss of a sequence of greedy policies that is played backwards, by its Bellman errors."""

# Tried with: d, V_from, peak

from collections.abc import Callable

from fqi_verify.discounted import S, greedy, is_policy_sequence, max_a, stationary
from fqi_verify.kernel import NAT, REAL, Term, Theorem, assume, lam, range_sum
from fqi_verify.language.definitions import all_below, difference, expect, is_within, span
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.admissible import admissible, at_worst, worst_norm
from fqi_verify.prover.theory.expectations import (
    averaged,
    expect_le_largest,
    expect_within,
    smallest_le_expect,
)
from fqi_verify.prover.theory.maxima import max_a_within, span_le_width
from fqi_verify.prover.theory.moments import abs_expect_le_norm
from fqi_verify.prover.theory.policies import avg_le_max_a, counts_down, greedy_avg
from fqi_verify.prover.theory.propagation import FROM_ZERO, residual
from fqi_verify.prover.theory.ranges import power_nonnegative, range_summed, within_range
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.series import discounted_sum_le
from fqi_verify.prover.theory.setting import (
    MODEL,
    REWARDS_BOUNDED,
    STARTED,
    M,
    c,
    d0,
    gamma,
    high,
    horizon,
    k,
    low,
    others,
    pis,
    q,
)
from fqi_verify.prover.theory.trajectories import (
    sequence_residual_identity,
    sequence_value_within,
    stationary_sequence_value,
)
from fqi_verify.prover.theory.values import optimal_policy_value
from fqi_verify.prover.theory.writing import Facts, cite, declare, hence, inside, prove


def _optimal(best: Term) -> Theorem:
    return inside(lambda x: expect(d0, x), cite(optimal_policy_value, best, over=(S,)))


# The sequence `pis` is greedy for q[k], then for q[k - 1], and so on. `others` is any sequence.
COUNTING_DOWN = [*STARTED, is_policy_sequence(pis), NAT(k), counts_down(pis, q, k)]
COMPARED = [*COUNTING_DOWN, is_policy_sequence(others)]


def _errors_at(i: Term, rival: Term) -> Term:
    miss = residual(k - i - 1)
    return expect(admissible(pis, i), miss) - expect(admissible(rival, i), miss)


def _promise_broken(policies: Term) -> Term:
    return expect(M.d(policies, k), difference(M.V(policies, k), max_a(q(0))))


ERRORS = range_sum(k, lambda i: gamma**i * _errors_at(i, others))
TAILS = gamma**k * (_promise_broken(others) - _promise_broken(pis))
LAST_TERM = gamma**k * (horizon(high - low) + span(max_a(q(0))))


@Result
def countdown_telescopes() -> Declaration:
    """J(others) - J(pis) is at most k Bellman errors under each, plus what q[0] misjudges at step k"""
    values = lam([REAL], lambda i: max_a(q(k - i)))

    def rival(i: Term, bounds: Theorem) -> Theorem:
        slack = averaged(
            M.d(others, i), lambda s: use(cite(avg_le_max_a, others(i), q(k - i), bounds), s), bounds
        )
        return times(slack, cite(power_nonnegative, gamma, i, bounds))

    def own(i: Term, bounds: Theorem) -> Theorem:
        attained = cite(greedy_avg, pis(i), q(k - i), use(assume(COUNTING_DOWN[-1]), i, bounds), bounds)
        return inside(lambda x: gamma**i * expect(M.d(pis, i), x), attained)

    def proof() -> list[Theorem]:
        identities = [cite(sequence_residual_identity, policies, values) for policies in (others, pis)]
        return [*identities, range_summed(k, rival), range_summed(k, own)]

    return declare([q, k, pis, others, *MODEL, d0], COMPARED, M.J(others) - M.J(pis) <= ERRORS + TAILS, proof)


@Result
def countdown_tails_le() -> Declaration:
    """what q[0] misjudges at step k is at most gamma**k * ((high - low) / (1 - gamma) + span(max_a(q[0])))"""

    def proof() -> Theorem:
        facts = [
            cite(smallest_le_expect, M.d(others, k), max_a(q(0))),
            cite(expect_le_largest, M.d(pis, k), max_a(q(0))),
        ]
        for policies in (others, pis):
            ends = horizon(low), horizon(high), cite(sequence_value_within, policies, k)
            facts.append(cite(expect_within, M.d(policies, k), M.V(policies, k), *ends))
        gap = _promise_broken(others) - _promise_broken(pis) <= horizon(high - low) + span(max_a(q(0)))
        return times(hence(gap, *facts), cite(power_nonnegative, gamma, k))

    premises = [*STARTED, is_policy_sequence(pis), is_policy_sequence(others), NAT(k), REWARDS_BOUNDED]
    return declare([q, k, pis, others, low, high, *MODEL, d0], premises, TAILS <= LAST_TERM, proof)


@Result
def countdown_loss_by_bellman_error() -> Declaration:
    """J(others) - J(pis) <= k Bellman errors + gamma**k * ((high - low) / (1 - gamma) + span(max_a(q[0])))"""
    return declare(
        [q, k, pis, others, low, high, *MODEL, d0],
        [*COMPARED, REWARDS_BOUNDED],
        M.J(others) - M.J(pis) <= ERRORS + LAST_TERM,
        lambda: [cite(countdown_telescopes), cite(countdown_tails_le)],
    )


def residuals_at_most(bound: Term) -> Term:
    return all_below(k, lam([REAL], lambda i: worst_norm(residual(i)) <= bound))


def countdown_against(best: Term, most: Term, at: Callable[[Term, Theorem], Facts]) -> list[Theorem]:
    """Facts that bound J_star - J(pis), for q[0] == 0 and an optimal policy `best`.

    `at(i, bounds)` gives that the two mean errors of step i add up to at most `most`.
    """
    rival = stationary(best)
    small = within_range(k, lambda i, bounds: prove(_errors_at(i, rival) <= most, lambda: at(i, bounds)))
    zero = prove(is_within(0, q(0), 0), lambda s, a: use(assume(FROM_ZERO), s, a))
    flat = cite(span_le_width, max_a(q(0)), 0, 0, cite(max_a_within, q(0), 0, 0, zero))
    return [
        cite(countdown_loss_by_bellman_error, others=rival),
        cite(discounted_sum_le, lambda i: _errors_at(i, rival), most, k, small),
        times(flat, cite(power_nonnegative, gamma, k)),
        inside(lambda x: expect(d0, x), cite(stationary_sequence_value, best, 0)),
        _optimal(best),
    ]


@Result
def countdown_loss() -> Declaration:
    """J_star - J(pis) <= 2 * c * (1 - gamma**k) / (1 - gamma) + gamma**k * (high - low) / (1 - gamma)

    Here pis is greedy for q[k], q[k - 1], ..., q[0] == 0, and each residual has worst norm at most c.
    """
    best = greedy(M.Q_star)

    def at(i: Term, bounds: Theorem) -> list[Theorem]:
        miss = residual(k - i - 1)
        facts = [use(assume(residuals_at_most(c)), k - i - 1, [bounds, assume(NAT(k))])]
        for policies in (pis, stationary(best)):
            facts += [
                cite(abs_expect_le_norm, admissible(policies, i), miss, bounds),
                at_worst(miss, policies, i, policies(i), bounds),
            ]
        return facts

    return declare(
        [q, k, pis, c, low, high, *MODEL, d0],
        [*COUNTING_DOWN, REWARDS_BOUNDED, FROM_ZERO, residuals_at_most(c)],
        M.J_star - M.J(pis) <= horizon(1 - gamma**k) * 2 * c + gamma**k * horizon(high - low),
        lambda: countdown_against(best, 2 * c, at),
    )
