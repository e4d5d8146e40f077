"""What a small change of the model does to values and occupancies. `M` is the second MDP, with P2 and r2."""

# Tried with: V, Q_star, d

from dataclasses import replace

from fqi_verify.kernel import Term, Theorem, Var, assume, eq, forall, lam, variables
from fqi_verify.language.definitions import (
    KERNEL,
    PAIR,
    QFUNCTION,
    S,
    difference,
    expect,
    is_greedy,
    is_kernel,
    is_within,
    l1,
    pairs,
    pointwise,
    span,
    step,
    sup_norm,
    tv,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.distances import (
    expect_difference_le_tv_span,
    tv_kernels_le,
    tv_pairs_le,
    tv_step_le,
    tv_triangle,
)
from fqi_verify.prover.theory.expectations import abs_expect_le_sup_norm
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
    visits,
)
from fqi_verify.prover.theory.operators import OF_POLICY, OPTIMAL, Operator
from fqi_verify.prover.theory.perturbation import occupancies_apart
from fqi_verify.prover.theory.reals import abs_scale, divided, times
from fqi_verify.prover.theory.setting import (
    MODEL,
    M,
    P,
    a,
    d0,
    gamma,
    high,
    horizon,
    low,
    pi,
    r,
    s,
    v,
)
from fqi_verify.prover.theory.sums import l1_nonnegative
from fqi_verify.prover.theory.values import (
    bellman_equation,
    optimal_policy_value,
    optimal_value_within,
    optimality_equation,
    residual_bounds_optimal_error,
    residual_bounds_policy_error,
    value_within,
)
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove

eps_r, eps_p = variables("eps_r eps_p")
P2, r2 = Var("P2", KERNEL), Var("r2", QFUNCTION)
M2 = replace(M, P=P2, r=r2)
REWARDS_CLOSE = sup_norm(difference(r, r2)) <= eps_r
TRANSITIONS_CLOSE = forall(PAIR, lambda s, a: l1(difference(P(s, a), P2(s, a))) <= eps_p)
CLOSE = [is_kernel(P2), is_within(low, r2, high), REWARDS_CLOSE, TRANSITIONS_CLOSE]
SIMULATION_ERROR = horizon(eps_r + gamma * eps_p * horizon(high - low) / 2)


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
    residual, gap = difference(T(value), value), difference(*ahead)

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
        CLOSE,
        sup_norm(difference(mine, value)) <= SIMULATION_ERROR,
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


@Result
def certainty_equivalence() -> Declaration:
    """a policy that is optimal in M loses at most twice the bound of simulation_lemma"""
    loss, most = difference(M.V_star, M.V(pi)), 2 * SIMULATION_ERROR

    def near(t: Term) -> list[Theorem]:
        sizes = [
            cite(abs_le_sup_norm, difference(*pair), t)
            for pair in [(M.V_star, M2.V_star), (M.V(pi), M2.V(pi))]
        ]
        optimal = use(cite(optimal_policy_value, P=P2, r=r2, over=(S,)), t)
        return [cite(optimal_simulation_lemma), cite(simulation_lemma), *sizes, optimal]

    return OF_POLICY.declare(
        [P2, r2, eps_r, eps_p, low, high],
        [*CLOSE, is_greedy(pi, M2.Q_star)],
        sup_norm(loss) <= most,
        lambda: cite(sup_norm_le, loss, most, prove(at_most(pointwise(abs, loss), most), near)),
    )


@Result
def occupancy_model_shift() -> Declaration:
    """tv(M.d(pi), d(pi)) <= gamma / (1 - gamma) * E(pairs(d(pi), pi), lambda s, a: tv(M.P[s, a], P[s, a]))"""
    new, old = M2.d(pi), M.d(pi)
    distance = expect(visits(pi), lam(PAIR, lambda s, a: tv(P2(s, a), P(s, a))))

    def proof() -> Theorem:
        chain = [
            cite(tv_triangle, step(P2, pairs(new, pi)), step(P2, visits(pi)), step(P, visits(pi))),
            cite(tv_step_le, pairs(new, pi), visits(pi), P2),
            cite(tv_pairs_le, new, pi, old, pi),
            cite(tv_kernels_le, visits(pi), P2),
        ]
        return occupancies_apart(P2, pi, distance, chain)

    premises = [*RUNNING, is_kernel(P2)]
    return declare([pi, P2, gamma, P, d0], premises, tv(new, old) <= horizon(gamma) * distance, proof)
