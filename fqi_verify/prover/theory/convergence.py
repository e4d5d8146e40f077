"""How fast iterations converge, and what a small Bellman residual says when they stop.

X is the axes of a VFunction or of a QFunction. `x_star` is V_star or Q_star to match, and `x_pi` likewise.
"""

# Tried with: V, Q_star

from collections.abc import Callable

from fqi_verify.discounted import PAIR, S, is_greedy, is_policy
from fqi_verify.kernel import NAT, REAL, Term, Theorem, Var, assume, eq, function, lam
from fqi_verify.language.definitions import (
    all_below,
    difference,
    is_within,
    largest,
    pointwise,
    smallest,
    span,
    sup_norm,
)
from fqi_verify.language.symbols import recurse
from fqi_verify.prover.library import Declaration, Result, results
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.expectations import averaged
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_most,
    largest_le,
    largest_sub_le,
    le_largest,
    smallest_le,
    span_le_twice_sup_norm,
    span_le_width,
    sup_norm_le,
    sup_norm_triangle,
)
from fqi_verify.prover.theory.occupancy import PLAYING
from fqi_verify.prover.theory.operators import (
    OF_POLICY,
    OPTIMAL,
    Operator,
    backup_contracts,
    exceeds_by,
    greedy_backup,
    policy_backup_contracts,
    scores,
)
from fqi_verify.prover.theory.performance import LOSS
from fqi_verify.prover.theory.policies import greedy_avg
from fqi_verify.prover.theory.ranges import within_range
from fqi_verify.prover.theory.reals import divided, times
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.series import recursion_bound
from fqi_verify.prover.theory.setting import MODEL, M, c, gamma, horizon, k, other, pi
from fqi_verify.prover.theory.values import (
    equation,
    fixed_point,
    le_value,
    optimal_value_le,
    value_le_optimal,
)
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, hence, inside, prove


def _error(T: Operator, x: Term) -> Term:
    return sup_norm(difference(x, fixed_point(T, x.sort.axes)))


def _approaches(T: Operator, X: Axes) -> Declaration:
    [x] = functions("x", X)

    def proof() -> list[Theorem]:
        fixed = inside(lambda y: sup_norm(difference(T(x), y)), equation(T, X))
        return [fixed, T.cite(backup_contracts, policy_backup_contracts, x, fixed_point(T, X))]

    return T.declare([x], [], _error(T, T(x)) <= gamma * _error(T, x), proof)


def _iteration(T: Operator, X: Axes) -> Declaration:
    x = Var("x", function(REAL, *X, REAL))
    exact = all_below(k, lam([REAL], lambda i: eq(x(i + 1), T(x(i)))))

    def one_step(i: Term, bounds: Theorem) -> Theorem:
        same = inside(lambda y: _error(T, y), use(assume(exact), i, bounds))
        closer = T.cite(backup_approaches_optimal, policy_backup_approaches_value, x(i))
        return hence(_error(T, x(i + 1)) <= gamma * _error(T, x(i)), same, closer)

    def proof() -> Theorem:
        return cite(recursion_bound, lambda i: _error(T, x(i)), 0, k, within_range(k, one_step))

    return T.declare([x, k], [NAT(k), exact], _error(T, x(k)) <= gamma**k * _error(T, x(0)), proof)


def _iterated(T: Operator, X: Axes) -> Declaration:
    [x] = functions("x", X)
    rule, orbit = lam([REAL, x.sort], lambda _, y: T(y)), recurse(x, lambda _, y: T(y))

    def proof() -> list[Theorem]:
        exact = within_range(k, lambda i, bounds: cite(recursion_step, x, rule, i, bounds))
        start = inside(lambda y: gamma**k * _error(T, y), cite(recursion_start, x, rule))
        if T.policy is None:
            return [cite(value_iteration, orbit, exact, over=X), start]
        return [cite(policy_evaluation, pi, orbit, exact, over=X), start]

    return T.declare([x, k], [NAT(k)], _error(T, orbit(k)) <= gamma**k * _error(T, x), proof)


@Result
def backup_approaches_optimal(X: Axes) -> Declaration:
    """sup_norm(T(x) - x_star) <= gamma * sup_norm(x - x_star)"""
    return _approaches(OPTIMAL, X)


@Result
def policy_backup_approaches_value(X: Axes) -> Declaration:
    """sup_norm(T(x, pi) - x_pi) <= gamma * sup_norm(x - x_pi)"""
    return _approaches(OF_POLICY, X)


@Result
def value_iteration(X: Axes) -> Declaration:
    """x[i + 1] == T(x[i]) for i < k gives sup_norm(x[k] - x_star) <= gamma**k * sup_norm(x[0] - x_star)"""
    return _iteration(OPTIMAL, X)


@Result
def policy_evaluation(X: Axes) -> Declaration:
    """x[i + 1] == T(x[i], pi) for i < k gives sup_norm(x[k] - x_pi) <= gamma**k * sup_norm(x[0] - x_pi)"""
    return _iteration(OF_POLICY, X)


@Result
def iterated_backup_converges(X: Axes) -> Declaration:
    """sup_norm(iterate(T, x, k) - x_star) <= gamma**k * sup_norm(x - x_star)"""
    return _iterated(OPTIMAL, X)


@Result
def iterated_policy_backup_converges(X: Axes) -> Declaration:
    """sup_norm(iterate(lambda y: T(y, pi), x, k) - x_pi) <= gamma**k * sup_norm(x - x_pi)"""
    return _iterated(OF_POLICY, X)


@Result
def approximate_value_iteration(X: Axes) -> Declaration:
    """k backups, each within c in sup norm, leave (1 - gamma**k) / (1 - gamma) * c + gamma**k of the error"""
    x = Var("x", function(REAL, *X, REAL))
    close = all_below(k, lam([REAL], lambda i: sup_norm(difference(x(i + 1), M.T(x(i)))) <= c))

    def error(i: Term | int) -> Term:
        return _error(OPTIMAL, x(i))

    def one_step(i: Term, bounds: Theorem) -> Theorem:
        parts = difference(x(i + 1), M.T(x(i))), difference(M.T(x(i)), fixed_point(OPTIMAL, X))
        facts = [cite(sup_norm_triangle, *parts), cite(backup_approaches_optimal, x(i))]
        return hence(error(i + 1) <= c + gamma * error(i), *facts, use(assume(close), i, bounds))

    goal = error(k) <= horizon(1 - gamma**k) * c + gamma**k * error(0)
    return OPTIMAL.declare(
        [x, k, c],
        [NAT(k), close],
        goal,
        lambda: cite(recursion_bound, error, c, k, within_range(k, one_step)),
    )


@Result
def policy_iteration_contracts() -> Declaration:
    """is_greedy(other, Q(pi)) gives sup_norm(V_star - V(other)) <= gamma * sup_norm(V_star - V(pi))"""
    left, most = difference(M.V_star, M.V(other)), gamma * sup_norm(LOSS)

    def near(s: Term) -> list[Theorem]:
        backed_up = cite(abs_le_sup_norm, difference(M.T(M.V(pi)), M.V_star), s)
        between = [cite(results()["policy_improvement"]), cite(value_le_optimal, other, over=(S,))]
        return [backed_up, cite(backup_approaches_optimal, M.V(pi)), *(use(fact, s) for fact in between)]

    return declare(
        [pi, other, *MODEL],
        [*PLAYING, is_policy(other), is_greedy(other, M.Q(pi))],
        sup_norm(left) <= most,
        lambda: cite(sup_norm_le, left, most, prove(at_most(pointwise(abs, left), most), near)),
    )


def _extremes(x: Term, y: Term) -> list[tuple[Term, Term, Term, Theorem]]:
    """x <= y + max(x - y) and y <= x - min(x - y), each as its parts and its theorem."""
    gap = difference(x, y)
    ways = [(x, y, largest(gap), le_largest), (y, x, -smallest(gap), smallest_le)]
    return [
        (u, w, most, prove(exceeds_by(u, w, most), lambda *at, end=end: cite(end, gap, *at)))
        for u, w, most, end in ways
    ]


@Result
def backup_contracts_span(X: Axes) -> Declaration:
    """span(T(x) - T(y)) <= gamma * span(x - y)"""
    x, y = functions("x y", X)
    gap, moved = difference(x, y), difference(M.T(x), M.T(y))

    def proof() -> Theorem:
        ways, ends = (
            [OPTIMAL.dominated(*way) for way in _extremes(x, y)],
            (gamma * smallest(gap), gamma * largest(gap)),
        )
        return cite(
            span_le_width,
            moved,
            *ends,
            prove(is_within(ends[0], moved, ends[1]), lambda *at: [use(way, *at) for way in ways]),
        )

    return OPTIMAL.declare([x, y], [], span(moved) <= gamma * span(gap), proof)


def _stopped(X: Axes, size: Callable[[Term], Term], proof: Callable[[Term, Term], Facts]) -> Declaration:
    [x] = functions("x", X)
    bound = horizon((1 if X == PAIR else gamma) * size(difference(M.T(x), x)))
    return OF_POLICY.declare(
        [x], [is_greedy(pi, scores(x))], sup_norm(LOSS) <= bound, lambda: proof(x, bound)
    )


@Result
def greedy_loss_by_residual_span(X: Axes) -> Declaration:
    """pi greedy for x loses at most span(T(x) - x) / (1 - gamma), and gamma times that for a VFunction"""

    def proof(x: Term, bound: Term) -> Theorem:
        attained, (rise, fall) = cite(greedy_backup, pi, x, over=X), _extremes(M.T(x), x)
        played = prove(
            exceeds_by(x, M.T(x, pi), fall[2]), lambda *at: [use(fall[3], *at), use(attained, *at)]
        )
        above, under = (
            cite(optimal_value_le, x, rise[2], rise[3]),
            cite(le_value, pi, x, fall[2], played, over=X),
        )
        up, down = horizon(rise[2]), horizon(fall[2])

        def near(s: Term) -> list[Theorem]:
            facts = [use(cite(value_le_optimal, over=(S,)), s), use(equation(OF_POLICY, (S,)), s)]
            if X == PAIR:
                top = [
                    cite(largest_le, difference(M.Q_star(s), x(s)), up, use(above, s)),
                    cite(largest_sub_le, M.Q_star(s), x(s)),
                ]
                return [
                    *facts,
                    *top,
                    averaged(pi(s), lambda a: use(under, s, a)),
                    use(cite(greedy_avg, pi, x), s),
                ]
            again = [OPTIMAL.dominated(M.V_star, x, up, above), OF_POLICY.dominated(x, M.V(pi), down, under)]
            return [*facts, *(use(fact, s) for fact in (*again, attained, equation(OPTIMAL, X)))]

        return cite(sup_norm_le, LOSS, bound, prove(at_most(pointwise(abs, LOSS), bound), near))

    return _stopped(X, span, proof)


@Result
def greedy_loss_by_residual(X: Axes) -> Declaration:
    """pi greedy for x loses at most 2 * sup_norm(T(x) - x) / (1 - gamma), times gamma for a VFunction"""

    def proof(x: Term, _: Term) -> list[Theorem]:
        wider = divided(cite(span_le_twice_sup_norm, difference(M.T(x), x)), 1 - gamma)
        return [
            cite(greedy_loss_by_residual_span, pi, x, over=X),
            wider if X == PAIR else times(wider, gamma),
        ]

    return _stopped(X, lambda residual: 2 * sup_norm(residual), proof)
