"""How values depend on the reward: they are monotone in it, and a reward of variances is bounded.

X is the axes of a VFunction or of a QFunction. `x_star` is V_star or Q_star to match, and `x_pi` likewise.
"""

# Tried with: V, Q_star

from dataclasses import replace
from fractions import Fraction

from fqi_verify.discounted import PAIR, QFUNCTION, S, is_discount
from fqi_verify.kernel import Term, Theorem, Var, assume, lam, substitute, variables
from fqi_verify.language.definitions import (
    difference,
    expect,
    is_within,
    pointwise,
    square,
    sup_norm,
    variance,
)
from fqi_verify.prover.library import Declaration, Helper, Result
from fqi_verify.prover.tactics import nonlinear, split, use
from fqi_verify.prover.theory.expectations import averaged, expect_within
from fqi_verify.prover.theory.maxima import abs_le_sup_norm, at_most, largest_le, largest_sub_le, sup_norm_le
from fqi_verify.prover.theory.moments import jensen_square, variance_identity
from fqi_verify.prover.theory.operators import OF_POLICY, OPTIMAL, Operator, exceeds_by
from fqi_verify.prover.theory.reals import cancelled, square_nonnegative, times
from fqi_verify.prover.theory.setting import M, P, c, gamma, high, horizon, pi, r
from fqi_verify.prover.theory.values import (
    bellman_equation,
    fixed_point,
    optimal_value_le,
    optimality_equation,
    value_le,
    value_within,
)
from fqi_verify.prover.theory.writing import Axes, cite, declare, hence, inside, prove

r2 = Var("r2", QFUNCTION)


def _paid(x: Term, reward: Term) -> Term:
    return substitute(x, {r: reward})


def _dominated(T: Operator, X: Axes) -> Declaration:
    mine, premise = fixed_point(T, X), exceeds_by(r, r2, c)
    theirs = _paid(mine, r2)

    def close(*at: Term) -> list[Theorem]:
        fixed = cite(optimality_equation if T.policy is None else bellman_equation, r=r2, over=X)
        gaps = use(assume(premise), *at)
        if X == PAIR:
            return [use(fixed, *at), gaps]
        if T.policy is not None:
            return [use(fixed, *at), averaged(pi(*at), lambda a: use(gaps, a))]
        rows = M.lookahead(theirs)(*at), replace(M, r=r2).lookahead(theirs)(*at)
        return [use(fixed, *at), cite(largest_sub_le, *rows), cite(largest_le, difference(*rows), c, gaps)]

    def proof() -> Theorem:
        return T.cite(optimal_value_le, value_le, theirs, c, prove(exceeds_by(T(theirs), theirs, c), close))

    return T.declare([r2, c], [premise], exceeds_by(mine, theirs, horizon(c)), proof)


def _lipschitz(T: Operator, X: Axes) -> Declaration:
    gap, most = difference(fixed_point(T, X), _paid(fixed_point(T, X), r2)), sup_norm(difference(r, r2))

    def one_way(first: Term, second: Term) -> Theorem:
        near = prove(
            exceeds_by(first, second, most), lambda *at: cite(abs_le_sup_norm, difference(r, r2), *at)
        )
        result = optimal_value_monotone_in_reward if T.policy is None else value_monotone_in_reward
        return cite(result, near, over=X, r=first, r2=second, c=most)

    def proof() -> Theorem:
        ways = [one_way(r, r2), one_way(r2, r)]
        near = prove(at_most(pointwise(abs, gap), horizon(most)), lambda *at: [use(way, *at) for way in ways])
        return cite(sup_norm_le, gap, horizon(most), near)

    return T.declare([r2], [], sup_norm(gap) <= horizon(most), proof)


@Result
def optimal_value_monotone_in_reward(X: Axes) -> Declaration:
    """r <= r2 + c makes x_star at most c / (1 - gamma) above its value for the reward r2"""
    return _dominated(OPTIMAL, X)


@Result
def value_monotone_in_reward(X: Axes) -> Declaration:
    """r <= r2 + c makes x_pi at most c / (1 - gamma) above its value for the reward r2"""
    return _dominated(OF_POLICY, X)


@Result
def optimal_value_lipschitz_in_reward(X: Axes) -> Declaration:
    """x_star moves by at most sup_norm(r - r2) / (1 - gamma) when the reward becomes r2"""
    return _lipschitz(OPTIMAL, X)


@Result
def value_lipschitz_in_reward(X: Axes) -> Declaration:
    """x_pi moves by at most sup_norm(r - r2) / (1 - gamma) when the reward becomes r2"""
    return _lipschitz(OF_POLICY, X)


@Helper
def _variance_budget() -> Declaration:
    """What one step can add to the variance, if the next value has mean m and is at most w."""
    x, m, w = variables("x m w")
    premises = [is_discount(gamma), x >= 0, x <= (1 - gamma) * w, m >= 0]
    goal = (x + gamma * m) ** 2 - m**2 + (1 - gamma) * w * m <= Fraction(5, 4) * (1 - gamma) * w**2
    return declare([x, m, w, gamma], premises, goal, lambda: nonlinear(goal, *map(assume, premises)))


@Result
def total_variance(X: Axes) -> Declaration:
    """0 <= r <= high makes x_pi at most 5/4 * (high / (1 - gamma))**2, for the reward Var(P[s, a], V(pi))"""
    value, top, paid = M.V(pi), horizon(high), is_within(0, r, high)
    risk = lam(PAIR, lambda s, a: variance(P(s, a), value))
    budget, floor = Fraction(5, 4) * top**2, pointwise(lambda x: -(x**2), M.Q(pi))

    def one_step(s: Term, a: Term) -> list[Theorem]:
        values, row = cite(value_within, pi, 0, high, over=(S,)), P(s, a)
        facts = [
            use(assume(paid), s, a),
            cite(expect_within, row, value, 0, top, values),
            cancelled(1 - gamma, high),
        ]

        def convex(t: Term) -> Theorem:
            squared = inside(lambda x: x**2, use(cite(bellman_equation, over=(S,)), t))
            return hence(
                value(t) ** 2 <= expect(pi(t), square(M.Q(pi)(t))),
                squared,
                cite(jensen_square, pi(t), M.Q(pi)(t)),
            )

        return [
            cite(_variance_budget, r(s, a), expect(row, value), top, *facts),
            cite(variance_identity, row, value),
            times(averaged(row, convex), gamma),
            times(averaged(row, lambda t: times(*split(use(values, t)))), 1 - gamma),
        ]

    def proof(*at: Term) -> list[Theorem]:
        if X != PAIR:
            mean = averaged(pi(*at), lambda a: use(cite(total_variance, over=PAIR), *at, a))
            return [mean, use(cite(bellman_equation, r=risk, over=X), *at)]
        slack = (1 - gamma) * budget
        grows = prove(exceeds_by(replace(M, r=risk).T(floor, pi), floor, slack), one_step)
        bound = cite(value_le, pi, floor, slack, grows, r=risk, over=X)
        return [use(bound, *at), cancelled(1 - gamma, budget), cite(square_nonnegative, M.Q(pi)(*at))]

    return OF_POLICY.declare([high], [paid], at_most(_paid(fixed_point(OF_POLICY, X), risk), budget), proof)
