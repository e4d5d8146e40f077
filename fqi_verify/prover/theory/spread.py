"""Error propagation that keeps signs, which saves a factor sqrt(2) on the route through norms.

A greedy policy loses where an estimate is too low under one distribution and too high under another. The
positive and the negative part of a residual share one norm under the data.
"""

# Tried with: peak, bounds_admissible

from fqi_verify.discounted import PAIR, greedy, is_greedy, step
from fqi_verify.kernel import (
    ITE,
    NAT,
    REAL,
    SQRT,
    Term,
    Theorem,
    assume,
    eq,
    lam,
)
from fqi_verify.language.definitions import (
    all_below,
    below,
    difference,
    expect,
    norm,
    pointwise,
    span,
    square,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.admissible import (
    admissible,
    bound_peak,
    expect_le_peak,
    occupancy_le_peak,
    peak,
    peak_le_largest,
    peak_le_worst_norm,
    propagated_le_peak,
)
from fqi_verify.prover.theory.coverage import COVERED, DATA, actions_le_concentrability, worst_norm_le_covered
from fqi_verify.prover.theory.expectations import averaged
from fqi_verify.prover.theory.maxima import negated
from fqi_verify.prover.theory.moments import expect_square_nonnegative
from fqi_verify.prover.theory.occupancy import RUNNING
from fqi_verify.prover.theory.performance import (
    greedy_shortfall_le_errors,
    suboptimality_identity,
)
from fqi_verify.prover.theory.policies import max_a_sub_le_greedy_avg
from fqi_verify.prover.theory.propagation import error, residual
from fqi_verify.prover.theory.ranges import power_nonnegative, within_range
from fqi_verify.prover.theory.reals import (
    divided,
    sqrt_add_le,
    sqrt_nonnegative,
    times,
)
from fqi_verify.prover.theory.series import recursion_bound
from fqi_verify.prover.theory.setting import (
    MODEL,
    STARTED,
    M,
    P,
    c,
    d0,
    f,
    g,
    gamma,
    horizon,
    k,
    mu,
    other,
    pi,
    q,
)
from fqi_verify.prover.theory.values import optimality_equation
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove


def spread(x: Term) -> Term:
    """The most by which the means of x under two admissible distributions differ."""
    return peak(x) + peak(negated(x))


@Result
def greedy_loss_le_spread() -> Declaration:
    """is_greedy(pi, f) gives J_star - J(pi) <= (peak(f - Q_star) + peak(Q_star - f)) / (1 - gamma)"""
    best = greedy(M.Q_star)

    def proof() -> list[Theorem]:
        chain = [
            averaged(M.d(pi), lambda t: use(cite(greedy_shortfall_le_errors, pi, f, best), t)),
            cite(occupancy_le_peak, negated(error(f)), pi, best),
            cite(occupancy_le_peak, error(f), pi, pi),
        ]
        return [cite(suboptimality_identity), *(divided(link, 1 - gamma) for link in chain)]

    goal = M.J_star - M.J(pi) <= horizon(spread(error(f)))
    return declare([pi, f, *MODEL, d0], [*RUNNING, is_greedy(pi, f)], goal, proof)


@Result
def peak_backup_le() -> Declaration:
    """peak(other + T(f) - T(g)) <= peak(other) + gamma * peak(f - g)"""
    moved = pointwise(lambda x, y, z: x + y - z, other, M.T(f), M.T(g))
    bound = peak(other) + gamma * peak(difference(f, g))

    def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
        onward = step(P, admissible(policies, when))
        chain = [
            averaged(onward, lambda t: use(cite(max_a_sub_le_greedy_avg, greedy(f)), t), *facts),
            cite(propagated_le_peak, difference(f, g), policies, when, greedy(f), *facts),
        ]
        return [
            cite(expect_le_peak, other, policies, when, policies(when), *facts),
            *(times(link, gamma) for link in chain),
        ]

    return declare(
        [other, f, g, *MODEL, d0], STARTED, peak(moved) <= bound, lambda: bound_peak(moved, bound, each)
    )


@Result
def spread_le_covered() -> Declaration:
    """concentrability(mu) <= c gives peak(g) + peak(-g) <= sqrt(2) * sqrt(c) * norm(g, mu)"""
    above, under = pointwise(lambda x: ITE(x >= 0, x, 0), g), pointwise(lambda x: ITE(x >= 0, 0, -x), g)

    def part(signed: Term, x: Term) -> list[Theorem]:
        return [
            cite(peak_le_worst_norm, signed, x, prove(below(signed, x), lambda _s, _a: ())),
            cite(worst_norm_le_covered, x),
        ]

    def proof() -> list[Theorem]:
        shared = averaged(mu, lambda *x: hence(eq(above(*x) ** 2 + under(*x) ** 2, g(*x) ** 2)))
        signs = [cite(expect_square_nonnegative, mu, x) for x in (above, under)]
        budget = cite(sqrt_add_le, *(expect(mu, square(x)) for x in (above, under, g)), shared, *signs)
        scale = cite(sqrt_nonnegative, c, cite(actions_le_concentrability))
        return [*part(g, above), *part(negated(g), under), times(budget, scale)]

    return declare([g, mu, c, P, d0], [*DATA, *COVERED], spread(g) <= SQRT(2) * SQRT(c) * norm(g, mu), proof)


@Result
def greedy_iterate_loss() -> Declaration:
    """J_star - J(pi) <= ((1 - gamma**k) / (1 - gamma) * c + gamma**k * span(q[0] - Q_star)) / (1 - gamma)

    Here pi is greedy for q[k], and each residual g has peak(g) + peak(-g) <= c.
    """
    small = all_below(k, lam([REAL], lambda i: spread(residual(i)) <= c))

    def one_step(i: Term, bounds: Theorem) -> Theorem:
        facts = [
            inside(lambda x: spread(difference(q(i + 1), x)), cite(optimality_equation, over=PAIR)),
            cite(peak_backup_le, residual(i), q(i), M.Q_star),
            cite(peak_backup_le, negated(residual(i)), M.Q_star, q(i)),
            use(assume(small), i, bounds),
        ]
        return hence(spread(error(q(i + 1))) <= c + gamma * spread(error(q(i))), *facts)

    def proof() -> list[Theorem]:
        start = error(q(0))
        first = hence(
            spread(start) <= span(start), cite(peak_le_largest, start), cite(peak_le_largest, negated(start))
        )
        chain = [
            cite(recursion_bound, lambda i: spread(error(q(i))), c, k, within_range(k, one_step)),
            times(first, cite(power_nonnegative, gamma, k)),
        ]
        return [cite(greedy_loss_le_spread, pi, q(k)), *(divided(link, 1 - gamma) for link in chain)]

    bound = horizon(horizon(1 - gamma**k) * c + gamma**k * span(error(q(0))))
    premises = [*RUNNING, NAT(k), small, is_greedy(pi, q(k))]
    return declare([q, k, pi, c, *MODEL, d0], premises, M.J_star - M.J(pi) <= bound, proof)
