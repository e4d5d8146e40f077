"""Planning with a known model: what a greedy policy loses, and what a greedy step gains."""

# Tried with: V, Q_star

from fqi_verify.kernel import Term, Theorem, assume, eq, forall
from fqi_verify.language.definitions import (
    PAIR,
    S,
    avg,
    below,
    difference,
    expect,
    is_greedy,
    is_policy,
    pointwise,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.expectations import abs_expect_le_sup_norm, averaged
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_most,
    max_a_lipschitz,
    sup_norm_le,
)
from fqi_verify.prover.theory.occupancy import PLAYING
from fqi_verify.prover.theory.operators import (
    OPTIMAL,
    exceeds_by,
    greedy_backup,
    policy_backup_le_backup,
    policy_backup_monotone,
)
from fqi_verify.prover.theory.performance import LOSS, SHORTFALL
from fqi_verify.prover.theory.policies import greedy_avg, is_greedy_of_avg
from fqi_verify.prover.theory.reals import abs_scale, divided, times
from fqi_verify.prover.theory.setting import MODEL, M, P, c, f, gamma, horizon, other, pi, v
from fqi_verify.prover.theory.values import (
    bellman_equation,
    le_value,
    optimal_value_unique,
    optimality_equation,
    value_le_optimal,
)
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove


@Result
def loss_le_shortfall() -> Declaration:
    """V_star - avg(pi, Q_star) <= c gives sup_norm(V_star - V(pi)) <= c / (1 - gamma)"""
    premise = at_most(SHORTFALL, c)

    def proof() -> Theorem:
        facts = [assume(premise), inside(lambda x: avg(pi, x), cite(optimality_equation, over=PAIR))]
        close = prove(exceeds_by(M.V_star, M.T(M.V_star, pi), c), lambda s: [use(fact, s) for fact in facts])
        sides = [cite(le_value, pi, M.V_star, c, close, over=(S,)), cite(value_le_optimal, over=(S,))]
        near = prove(at_most(pointwise(abs, LOSS), horizon(c)), lambda s: [use(side, s) for side in sides])
        return cite(sup_norm_le, LOSS, horizon(c), near)

    return declare([pi, c, *MODEL], [*PLAYING, premise], sup_norm(LOSS) <= horizon(c), proof)


@Result
def greedy_loss() -> Declaration:
    """is_greedy(pi, f) gives sup_norm(V_star - V(pi)) <= 2 * sup_norm(f - Q_star) / (1 - gamma)"""
    error = difference(f, M.Q_star)

    def shortfall(s: Term) -> list[Theorem]:
        played = averaged(
            pi(s), lambda a: hence(error(s, a) <= sup_norm(error), cite(abs_le_sup_norm, error, s, a))
        )
        return [played, use(cite(max_a_lipschitz, f, M.Q_star), s), use(cite(greedy_avg), s)]

    return declare(
        [pi, f, *MODEL],
        [*PLAYING, is_greedy(pi, f)],
        sup_norm(LOSS) <= horizon(2 * sup_norm(error)),
        lambda: cite(
            loss_le_shortfall,
            pi,
            2 * sup_norm(error),
            prove(at_most(SHORTFALL, 2 * sup_norm(error)), shortfall),
        ),
    )


@Result
def lookahead_error_le() -> Declaration:
    """sup_norm(r + gamma * (P @ v) - Q_star) <= gamma * sup_norm(v - V_star)"""
    error, ahead = difference(v, M.V_star), difference(M.lookahead(v), M.Q_star)

    def near(s: Term, a: Term) -> list[Theorem]:
        mean = cite(abs_expect_le_sup_norm, P(s, a), error)
        scaled = cite(abs_scale, gamma, expect(P(s, a), error))
        return [times(mean, gamma), scaled, use(cite(optimality_equation, over=PAIR), s, a)]

    most = gamma * sup_norm(error)
    return OPTIMAL.declare(
        [v],
        [],
        sup_norm(ahead) <= most,
        lambda: cite(sup_norm_le, ahead, most, prove(at_most(pointwise(abs, ahead), most), near)),
    )


@Result
def lookahead_loss() -> Declaration:
    """pi greedy for r + gamma * (P @ v) loses at most 2 * gamma * sup_norm(v - V_star) / (1 - gamma)"""
    return declare(
        [pi, v, *MODEL],
        [*PLAYING, is_greedy(pi, M.lookahead(v))],
        sup_norm(LOSS) <= horizon(2 * gamma * sup_norm(difference(v, M.V_star))),
        lambda: [cite(greedy_loss, pi, M.lookahead(v)), divided(cite(lookahead_error_le), 1 - gamma)],
    )


@Result
def policy_improvement() -> Declaration:
    """is_greedy(other, Q(pi)) gives V(other) >= T(V(pi)) >= V(pi)"""
    value = M.V(pi)

    def proof(s: Term) -> list[Theorem]:
        attained = cite(greedy_backup, other, value, over=(S,))
        facts = [
            attained,
            cite(policy_backup_le_backup, pi, value, over=(S,)),
            cite(bellman_equation, over=(S,)),
        ]
        rises = prove(below(value, M.T(value, other)), lambda t: [use(fact, t) for fact in facts])
        better = cite(le_value, other, value, 0, rises, over=(S,))
        again = cite(policy_backup_monotone, other, value, M.V(other), better, over=(S,))
        return [use(fact, s) for fact in (rises, attained, again, cite(bellman_equation, other, over=(S,)))]

    goal = forall([S], lambda s: (value(s) <= M.T(value)(s)) & (M.T(value)(s) <= M.V(other)(s)))
    return declare([pi, other, *MODEL], [*PLAYING, is_policy(other), is_greedy(other, M.Q(pi))], goal, proof)


@Result
def self_greedy_is_optimal() -> Declaration:
    """is_greedy(pi, Q(pi)) gives V(pi) == V_star"""
    value = M.V(pi)

    def proof() -> Theorem:
        facts = [cite(greedy_backup, pi, value, over=(S,)), cite(bellman_equation, over=(S,))]
        return cite(
            optimal_value_unique,
            value,
            prove(eq(value, M.T(value)), lambda s: [use(fact, s) for fact in facts]),
        )

    return declare([pi, *MODEL], [*PLAYING, is_greedy(pi, M.Q(pi))], eq(value, M.V_star), proof)


@Result
def is_optimal_of_value() -> Declaration:
    """V(pi) == V_star gives is_optimal(pi)"""
    same = eq(M.V(pi), M.V_star)

    def proof() -> Theorem:
        facts = [
            assume(same),
            cite(bellman_equation, over=(S,)),
            inside(lambda x: M.T(x, pi), assume(same)),
            inside(lambda x: avg(pi, x), cite(optimality_equation, over=PAIR)),
        ]
        attains = prove(below(M.V_star, avg(pi, M.Q_star)), lambda s: [use(fact, s) for fact in facts])
        return cite(is_greedy_of_avg, pi, M.Q_star, attains)

    return declare([pi, *MODEL], [*PLAYING, same], is_greedy(pi, M.Q_star), proof)
