"""Value functions as fixed points. X is the axes of a VFunction or of a QFunction.

`x_star` is V_star or Q_star, and `x_pi` is V(pi) or Q(pi), whichever has the shape of x. Everything follows
from the maximum principle: what one backup lowers by at most c is at most c / (1 - gamma) too high.
"""

# Tried with: V, Q_star

from collections.abc import Callable

from fqi_verify.discounted import PAIR, Q_STAR, VALUE, S, avg, is_discount, is_greedy, is_policy, max_a
from fqi_verify.kernel import KernelError, Term, Theorem, assume, eq
from fqi_verify.language.definitions import (
    below,
    constant,
    difference,
    is_within,
    largest,
    pointwise,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import characterised, split, use
from fqi_verify.prover.theory.expectations import expect_within
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_most,
    largest_le,
    le_largest,
    max_a_within,
    sup_norm_le,
)
from fqi_verify.prover.theory.operators import (
    OF_POLICY,
    OPTIMAL,
    Operator,
    exceeds_by,
    greedy_backup,
    policy_backup_le_backup,
)
from fqi_verify.prover.theory.policies import greedy_avg
from fqi_verify.prover.theory.reals import cancelled, divided, le_div, times
from fqi_verify.prover.theory.setting import (
    DISCOUNTED,
    MODEL,
    REWARDS_BOUNDED,
    M,
    P,
    c,
    gamma,
    high,
    horizon,
    low,
    pi,
    r,
)
from fqi_verify.prover.theory.writing import (
    Axes,
    Facts,
    cite,
    declare,
    functions,
    inside,
    prove,
)


def fixed_point(T: Operator, X: Axes) -> Term:
    if X not in ((S,), PAIR):
        raise KernelError(f"no value function has the axes {X}")
    if T.policy is None:
        return M.Q_star if X == PAIR else M.V_star
    return M.Q(pi) if X == PAIR else M.V(pi)


def equation(T: Operator, X: Axes) -> Theorem:
    return cite(optimality_equation if T.policy is None else bellman_equation, over=X)


@Result
def optimality_equation(X: Axes) -> Declaration:
    """x_star == T(x_star), for V_star and Q_star"""
    x = fixed_point(OPTIMAL, X)

    def proof() -> Theorem:
        fixed = use(characterised(Q_STAR), *MODEL, list(map(assume, DISCOUNTED)))
        return fixed if X == PAIR else inside(max_a, fixed)

    return OPTIMAL.declare([], [], eq(x, M.T(x)), proof)


@Result
def bellman_equation(X: Axes) -> Declaration:
    """x_pi == T(x_pi, pi), for V(pi) and Q(pi)"""
    x = fixed_point(OF_POLICY, X)

    def proof() -> Theorem:
        fixed = use(characterised(VALUE), *MODEL, pi, list(map(assume, [*DISCOUNTED, is_policy(pi)])))
        return inside(M.lookahead, fixed) if X == PAIR else fixed

    return OF_POLICY.declare([], [], eq(x, M.T(x, pi)), proof)


@Result
def maximum_principle(X: Axes) -> Declaration:
    """g <= c + gamma * max(g) gives g <= c / (1 - gamma)"""
    [g] = functions("g", X)

    def proof(*at: Term) -> list[Theorem]:
        top = cite(largest_le, g, c + gamma * largest(g))
        return [cite(le_div, largest(g), c, 1 - gamma, top), cite(le_largest, g, *at)]

    premises = [is_discount(gamma), at_most(g, c + gamma * largest(g))]
    return declare([g, c, gamma], premises, at_most(g, horizon(c)), proof)


def _comparison(T: Operator, X: Axes, *, from_below: bool) -> Declaration:
    [x], fixed = functions("x", X), fixed_point(T, X)
    lower, upper = (x, fixed) if from_below else (fixed, x)
    premise = exceeds_by(x, T(x), c) if from_below else exceeds_by(T(x), x, c)
    gap = difference(lower, upper)

    def proof() -> Theorem:
        widest = prove(exceeds_by(lower, upper, largest(gap)), lambda *at: cite(le_largest, gap, *at))
        facts = [T.dominated(lower, upper, largest(gap), widest), equation(T, X), assume(premise)]
        shrinks = prove(
            at_most(gap, c + gamma * largest(gap)), lambda *at: [use(fact, *at) for fact in facts]
        )
        return cite(maximum_principle, gap, c, shrinks)

    return T.declare([x, c], [premise], exceeds_by(lower, upper, horizon(c)), proof)


@Result
def le_optimal_value(X: Axes) -> Declaration:
    """x <= T(x) + c gives x <= x_star + c / (1 - gamma)"""
    return _comparison(OPTIMAL, X, from_below=True)


@Result
def optimal_value_le(X: Axes) -> Declaration:
    """T(x) <= x + c gives x_star <= x + c / (1 - gamma)"""
    return _comparison(OPTIMAL, X, from_below=False)


@Result
def le_value(X: Axes) -> Declaration:
    """x <= T(x, pi) + c gives x <= x_pi + c / (1 - gamma)"""
    return _comparison(OF_POLICY, X, from_below=True)


@Result
def value_le(X: Axes) -> Declaration:
    """T(x, pi) <= x + c gives x_pi <= x + c / (1 - gamma)"""
    return _comparison(OF_POLICY, X, from_below=False)


def _bracket(
    T: Operator, x: Term, down: Term | int, up: Term | int, known: Callable[..., Facts]
) -> list[Theorem]:
    """Both comparisons, from a proof at each point that x - down <= T(x) <= x + up."""
    return [
        T.cite(le_optimal_value, le_value, x, down, prove(exceeds_by(x, T(x), down), known)),
        T.cite(optimal_value_le, value_le, x, up, prove(exceeds_by(T(x), x, up), known)),
    ]


def _unique(T: Operator, X: Axes) -> Declaration:
    [x] = functions("x", X)

    def proof(*at: Term) -> list[Theorem]:
        return [use(side, *at) for side in _bracket(T, x, 0, 0, lambda *y: use(assume(eq(x, T(x))), *y))]

    return T.declare([x], [eq(x, T(x))], eq(x, fixed_point(T, X)), proof)


def _residual(T: Operator, X: Axes) -> Declaration:
    [x] = functions("x", X)
    residual, error = difference(T(x), x), difference(x, fixed_point(T, X))
    most = sup_norm(residual)

    def proof() -> Theorem:
        sides = _bracket(T, x, most, most, lambda *at: cite(abs_le_sup_norm, residual, *at))
        near = prove(
            at_most(pointwise(abs, error), horizon(most)), lambda *at: [use(side, *at) for side in sides]
        )
        return cite(sup_norm_le, error, horizon(most), near)

    return T.declare([x], [], sup_norm(error) <= horizon(most), proof)


def _within(T: Operator, X: Axes) -> Declaration:
    def bounded(x: Term) -> Term:
        return is_within(horizon(low), x, horizon(high))

    def first_reward(s: Term) -> Theorem:
        if T.policy is None:
            return use(cite(max_a_within, r), s)
        return cite(expect_within, pi(s), r(s), use(assume(REWARDS_BOUNDED), s))

    def proof(*at: Term) -> list[Theorem]:
        if X != PAIR:
            return [use(side, *at) for side in _bracket(T, constant(X, 0), -low, high, first_reward)]
        states = cite(optimal_value_within if T.policy is None else value_within, over=(S,))
        ahead = split(cite(expect_within, P(*at), fixed_point(T, (S,)), horizon(low), horizon(high), states))
        ends = [cancelled(1 - gamma, end) for end in (low, high)]
        fixed = [use(equation(T, X), *at)] if T.policy is None else []
        return [*(times(side, gamma) for side in ahead), *ends, *fixed, use(assume(REWARDS_BOUNDED), *at)]

    return T.declare([low, high], [REWARDS_BOUNDED], bounded(fixed_point(T, X)), proof)


@Result
def optimal_value_unique(X: Axes) -> Declaration:
    """x == T(x) gives x == x_star"""
    return _unique(OPTIMAL, X)


@Result
def value_unique(X: Axes) -> Declaration:
    """x == T(x, pi) gives x == x_pi"""
    return _unique(OF_POLICY, X)


@Result
def residual_bounds_optimal_error(X: Axes) -> Declaration:
    """sup_norm(x - x_star) <= sup_norm(T(x) - x) / (1 - gamma)"""
    return _residual(OPTIMAL, X)


@Result
def residual_bounds_policy_error(X: Axes) -> Declaration:
    """sup_norm(x - x_pi) <= sup_norm(T(x, pi) - x) / (1 - gamma)"""
    return _residual(OF_POLICY, X)


@Result
def optimal_value_within(X: Axes) -> Declaration:
    """low <= r <= high gives low / (1 - gamma) <= x_star <= high / (1 - gamma)"""
    return _within(OPTIMAL, X)


@Result
def value_within(X: Axes) -> Declaration:
    """low <= r <= high gives low / (1 - gamma) <= x_pi <= high / (1 - gamma)"""
    return _within(OF_POLICY, X)


@Result
def optimal_value_bounded(X: Axes) -> Declaration:
    """-high <= low <= r <= high gives sup_norm(x_star) <= high / (1 - gamma)"""
    x = fixed_point(OPTIMAL, X)

    def proof() -> Theorem:
        facts = [cite(optimal_value_within, over=X), divided(assume(-high <= low), 1 - gamma)]
        near = prove(at_most(pointwise(abs, x), horizon(high)), lambda *at: [use(facts[0], *at), facts[1]])
        return cite(sup_norm_le, x, horizon(high), near)

    return OPTIMAL.declare([low, high], [REWARDS_BOUNDED, -high <= low], sup_norm(x) <= horizon(high), proof)


@Result
def value_le_optimal(X: Axes) -> Declaration:
    """V(pi) <= V_star and Q(pi) <= Q_star"""
    x = fixed_point(OF_POLICY, X)

    def proof() -> Theorem:
        facts = [equation(OF_POLICY, X), cite(policy_backup_le_backup, pi, x, over=X)]
        return cite(
            le_optimal_value, x, 0, prove(below(x, M.T(x)), lambda *at: [use(fact, *at) for fact in facts])
        )

    return OF_POLICY.declare([], [], below(x, fixed_point(OPTIMAL, X)), proof)


@Result
def optimal_policy_value(X: Axes) -> Declaration:
    """is_optimal(pi) gives V(pi) == V_star and Q(pi) == Q_star"""
    x = fixed_point(OPTIMAL, X)

    def proof() -> Theorem:
        attained = cite(greedy_backup, pi, M.Q_star)
        fixed = prove(
            eq(M.Q_star, M.T(M.Q_star, pi)),
            lambda *at: [use(attained, *at), use(equation(OPTIMAL, PAIR), *at)],
        )
        same = cite(value_unique, pi, M.Q_star, fixed)
        if X == PAIR:
            return same
        facts = [inside(lambda y: avg(pi, y), same), cite(greedy_avg, pi, M.Q_star), equation(OF_POLICY, X)]
        return prove(eq(M.V(pi), x), lambda s: [use(fact, s) for fact in facts])

    return OF_POLICY.declare([], [is_greedy(pi, M.Q_star)], eq(fixed_point(OF_POLICY, X), x), proof)
