"""The guarantees of Fitted Q-Iteration, given that each regression misses by at most e under the data.

The iterates `q` start at 0. Each `_bound` takes that miss as a premise, so that a sampling argument can
supply it. Each `_guarantee` starts from the lecture's own hypotheses, which give e = sqrt(2 * eps).
"""

# Tried with: is_member, loss, target, excess, transitions, fit

from collections.abc import Callable

from fqi_verify import discounted
from fqi_verify.discounted import (
    PAIR,
    QFUNCTION,
    fit,
    is_complete,
    is_discount,
    is_fit,
    is_greedy,
    is_member,
    is_policy,
    is_policy_sequence,
    pairs,
    stationary,
)
from fqi_verify.kernel import NAT, REAL, SQRT, Sort, Term, Theorem, Var, assume, eq, lam, range_sum, term
from fqi_verify.language import symbols
from fqi_verify.language.definitions import all_below, constant, expect, is_distribution, norm, span, square
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, transport, use
from fqi_verify.prover.theory.admissible import (
    admissible,
    at_worst,
    norm_le_worst_norm,
    occupancy_le_peak,
    worst_norm,
)
from fqi_verify.prover.theory.bellman_errors import countdown_against, countdown_loss, residuals_at_most
from fqi_verify.prover.theory.classes import function_class
from fqi_verify.prover.theory.coverage import (
    COVERED,
    actions_le_concentrability,
    class_covered,
    relaxed_concentrability_nonnegative,
    residual_change_of_measure,
    worst_norm_le_covered,
)
from fqi_verify.prover.theory.losses import (
    NOISE,
    NOISY,
    D,
    deviation_nonnegative,
    eps,
    fit_error_le,
    fit_is_fit,
    rewards,
    uniformly_close,
)
from fqi_verify.prover.theory.maxima import le_largest_below
from fqi_verify.prover.theory.moments import expect_square_nonnegative
from fqi_verify.prover.theory.policies import counts_down
from fqi_verify.prover.theory.propagation import (
    FROM_ZERO,
    SIZED,
    error,
    greedy_loss_le_worst_norm,
    residual,
    worst_error_unrolled,
)
from fqi_verify.prover.theory.ranges import within_range
from fqi_verify.prover.theory.ratios import dominated_mean_le, scaled_above
from fqi_verify.prover.theory.reals import divided, sqrt_monotone, sqrt_mul, sqrt_nonnegative, times
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.series import discounted_sum_le, geometric_sum
from fqi_verify.prover.theory.setting import (
    MODEL,
    REWARDS_BOUNDED,
    STARTED,
    M,
    c,
    d0,
    gamma,
    h,
    high,
    horizon,
    k,
    low,
    mu,
    other,
    pi,
    pis,
    q,
)
from fqi_verify.prover.theory.spread import greedy_iterate_loss, spread, spread_le_covered
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove

e = Var("e")
RUNNING = [*STARTED, is_distribution(mu), NAT(k), FROM_ZERO]
GREEDY = [is_policy(pi), is_greedy(pi, q(k))]
COUNTDOWN = [is_policy_sequence(pis), counts_down(pis, q, k)]


def misses_by(most: Term) -> Term:
    return all_below(k, lam([REAL], lambda i: norm(residual(i), mu) <= most))


def stays_in(F: Term) -> Term:
    return all_below(k + 1, lam([REAL], lambda i: is_member(F, q(i))))


def _fitted(F: Term, iterates: Term = q) -> Term:
    return all_below(k, lam([REAL], lambda i: is_fit(gamma, rewards, F, D, iterates(i + 1), iterates(i))))


def per_iterate(miss: Term) -> Term:
    return horizon(1 - gamma**k) * miss + gamma**k * horizon(high)


def sharp(miss: Term) -> Term:
    return horizon(SQRT(2) * horizon(1 - gamma**k) * miss + gamma**k * span(M.Q_star))


def nonstationary(miss: Term) -> Term:
    return horizon(1 - gamma**k) * 2 * miss + gamma**k * horizon(high - low)


def _transferred(
    size: Callable[[Term], Term], factor: Term, sign: Theorem, transfer: Callable[[Term, Theorem], Theorem]
) -> Theorem:
    """|- size(residual) <= factor * e at each step, from a change of measure with that factor."""

    def at(i: Term, bounds: Theorem) -> Theorem:
        scaled = times(use(assume(misses_by(e)), i, bounds), sign)
        return hence(size(residual(i)) <= factor * e, transfer(i, bounds), scaled)

    return within_range(k, at)


def _moved(F: Term, i: Term, bounds: Theorem) -> Theorem:
    """|- worst_norm(residual(i)) <= sqrt(c) * norm(residual(i), mu), for iterates in F."""
    inside_class = [use(assume(stays_in(F)), j, [bounds, assume(NAT(k))]) for j in (i + 1, i)]
    return cite(residual_change_of_measure, F, q(i + 1), q(i), *inside_class)


def _propagated(
    K: Sort, over: list[Var], premises: list[Term], law: Term, worst: Callable[[Term], Theorem]
) -> Declaration:
    """`worst(x)` gives norm(x, law) <= worst_norm(x)."""
    F = function_class(K)

    def proof() -> list[Theorem]:
        small = within_range(k, lambda i, bounds: _moved(F, i, bounds))
        unrolled = cite(worst_error_unrolled, q, k, lambda i: SQRT(c) * norm(residual(i), mu), small)
        return [unrolled, worst(error(q(k)))]

    errors = range_sum(k, lambda j: gamma**j * norm(residual(k - j - 1), mu))
    return declare(
        [F, q, k, *over, mu, c, low, high, *MODEL, d0],
        [*RUNNING, *class_covered(F), stays_in(F), *SIZED, *premises],
        norm(error(q(k)), law) <= SQRT(c) * errors + gamma**k * horizon(high),
        proof,
    )


@Result
def class_error_propagation(K: Sort) -> Declaration:
    """error_propagation for iterates in F, if C_F <= c"""
    premises = [is_policy_sequence(pis), NAT(h)]
    return _propagated(K, [pis, h], premises, admissible(pis, h), lambda x: at_worst(x, pis, h, pis(h)))


@Result
def occupancy_error_propagation(K: Sort) -> Declaration:
    """class_error_propagation under pairs(d(pi), other), which is a mixture of admissible distributions"""
    law = pairs(M.d(pi), other)

    def worst(x: Term) -> Theorem:
        return cite(norm_le_worst_norm, x, law, cite(occupancy_le_peak, square(x)))

    return _propagated(K, [pi, other], [is_policy(pi), is_policy(other)], law, worst)


@Result
def residuals_covered(K: Sort) -> Declaration:
    """iterates in F that miss by e under mu miss by sqrt(c) * e under any admissible nu, if C_F <= c"""
    F = function_class(K)

    def proof() -> Theorem:
        sign = cite(sqrt_nonnegative, c, cite(relaxed_concentrability_nonnegative, F))
        return _transferred(worst_norm, SQRT(c), sign, lambda i, bounds: _moved(F, i, bounds))

    premises = [*RUNNING[:-1], *class_covered(F), stays_in(F), misses_by(e)]
    return declare([F, q, k, mu, c, e, *MODEL, d0], premises, residuals_at_most(SQRT(c) * e), proof)


def _hypotheses(F: Term) -> list[Term]:
    return [*RUNNING, *class_covered(F), stays_in(F), misses_by(e)]


@Result
def fqi_worst_error_bound(K: Sort) -> Declaration:
    """C_F <= c gives worst_norm(q[k] - Q_star) <= (1 - gamma**k) / (1 - gamma) * b + gamma**k * Vmax

    Here b = sqrt(c) * e, for iterates in F that miss by at most e under mu.
    """
    F, miss = function_class(K), SQRT(c) * e
    return declare(
        [F, q, k, mu, c, e, low, high, *MODEL, d0],
        [*_hypotheses(F), *SIZED],
        worst_norm(error(q(k))) <= per_iterate(miss),
        lambda: [
            cite(worst_error_unrolled, q, k, lambda _: miss, cite(residuals_covered, F)),
            times(cite(geometric_sum, gamma, k), miss),
        ],
    )


@Result
def fqi_bound(K: Sort) -> Declaration:
    """pi greedy for q[k] loses at most 2 / (1 - gamma) times the bound of fqi_worst_error_bound"""
    F = function_class(K)
    return declare(
        [F, q, k, pi, mu, c, e, low, high, *MODEL, d0],
        [*_hypotheses(F), *SIZED, *GREEDY],
        M.J_star - M.J(pi) <= horizon(2 * per_iterate(SQRT(c) * e)),
        lambda: [
            cite(greedy_loss_le_worst_norm, pi, q(k)),
            divided(cite(fqi_worst_error_bound, F), 1 - gamma),
        ],
    )


@Result
def fqi_bound_sharp() -> Declaration:
    """fqi_bound with sqrt(2) for its 2, and span(Q_star) for 2 * Vmax, if concentrability(mu) <= c"""
    factor = SQRT(2) * SQRT(c)

    def proof() -> list[Theorem]:
        sign = times(cite(sqrt_nonnegative, 2), cite(sqrt_nonnegative, c, cite(actions_le_concentrability)))
        small = _transferred(spread, factor, sign, lambda i, _: cite(spread_le_covered, residual(i)))
        start = inside(lambda x: horizon(gamma**k * span(error(x))), assume(FROM_ZERO))
        return [cite(greedy_iterate_loss, q, k, pi, factor * e, small), start]

    premises = [*RUNNING, *COVERED, misses_by(e), *GREEDY]
    return declare(
        [q, k, pi, mu, c, e, *MODEL, d0], premises, M.J_star - M.J(pi) <= sharp(SQRT(c) * e), proof
    )


@Result
def nonstationary_fqi_bound(K: Sort) -> Declaration:
    """J_star - J(pis) <= (1 - gamma**k) / (1 - gamma) * 2 * b + gamma**k * (high - low) / (1 - gamma)

    Here pis is greedy for q[k], q[k - 1], ..., and b = sqrt(c) * e as in fqi_worst_error_bound.
    """
    F = function_class(K)
    return declare(
        [F, q, k, pis, mu, c, e, low, high, *MODEL, d0],
        [*_hypotheses(F), REWARDS_BOUNDED, *COUNTDOWN],
        M.J_star - M.J(pis) <= nonstationary(SQRT(c) * e),
        lambda: cite(countdown_loss, q, k, pis, SQRT(c) * e, cite(residuals_covered, F)),
    )


@Result
def misses_le_largest() -> Declaration:
    """each norm(q[i + 1] - T(q[i]), mu), for i < k, is at most the largest of them"""
    misses = lam([REAL], lambda i: norm(residual(i), mu))
    return declare(
        [q, k, mu, *MODEL],
        [NAT(k)],
        misses_by(symbols.largest_below(k, misses)),
        lambda: within_range(k, lambda i, bounds: cite(le_largest_below, misses, i, k, bounds)),
    )


@Result
def discounted_misses_le() -> Declaration:
    """k misses of at most e under mu, discounted from the last, add up to (1 - gamma**k) / (1 - gamma) * e"""
    misses = lam([REAL], lambda j: norm(residual(k - j - 1), mu))

    def proof() -> Theorem:
        each = within_range(
            k, lambda j, bounds: use(assume(misses_by(e)), k - j - 1, [bounds, assume(NAT(k))])
        )
        return cite(discounted_sum_le, misses, e, k, each)

    goal = range_sum(k, lambda j: gamma**j * misses(j)) <= horizon(1 - gamma**k) * e
    return declare([q, k, mu, e, *MODEL], [is_discount(gamma), NAT(k), misses_by(e)], goal, proof)


@Result
def nonstationary_bound() -> Declaration:
    """nonstationary_fqi_bound for any iterates, with no class, if concentrability(mu) <= c"""

    def proof() -> Theorem:
        sign = cite(sqrt_nonnegative, c, cite(actions_le_concentrability))
        small = _transferred(worst_norm, SQRT(c), sign, lambda i, _: cite(worst_norm_le_covered, residual(i)))
        return cite(countdown_loss, q, k, pis, SQRT(c) * e, small)

    premises = [*RUNNING, *COVERED, misses_by(e), REWARDS_BOUNDED, *COUNTDOWN]
    goal = M.J_star - M.J(pis) <= nonstationary(SQRT(c) * e)
    return declare([q, k, pis, mu, c, e, low, high, *MODEL, d0], premises, goal, proof)


@Result
def nonstationary_bound_by_steps() -> Declaration:
    """nonstationary_bound, if c * mu bounds only the steps h < k of pis and of an optimal policy pi"""
    both = [stationary(pi), pis]
    covered = [all_below(k, lam([REAL], lambda i, x=x: scaled_above(admissible(x, i), mu))) for x in both]

    def moved(i: Term, bounds: Theorem) -> list[Theorem]:
        return [
            cite(
                dominated_mean_le,
                admissible(x, i),
                mu,
                residual(k - i - 1),
                use(assume(p), i, bounds),
                bounds,
            )
            for x, p in zip(both, covered, strict=True)
        ]

    def at(i: Term, bounds: Theorem) -> list[Theorem]:
        means, small = moved(i, bounds), use(assume(misses_by(e)), k - i - 1, [bounds, assume(NAT(k))])
        return [*means, times(small, cite(sqrt_nonnegative, c, *means))]

    def proof() -> list[Theorem]:
        return [*moved(term(0), hence(NAT(0) & (k > 0))), *countdown_against(pi, 2 * SQRT(c) * e, at)]

    optimal = [is_policy(pi), is_greedy(pi, M.Q_star)]
    return declare(
        [q, k, pis, pi, mu, c, e, low, high, *MODEL, d0],
        [*RUNNING, k >= 1, *optimal, *covered, misses_by(e), REWARDS_BOUNDED, *COUNTDOWN],
        (c >= 1) & (M.J_star - M.J(pis) <= nonstationary(SQRT(c) * e)),
        proof,
    )


ZERO = constant(PAIR, 0)


@Result
def fqi_iterates_are_fits(K: Sort) -> Declaration:
    """fqi(F, D) starts at 0, and each iterate is_fit to the one before"""
    F = function_class(K)
    iterates, rule = (
        discounted.fqi(gamma, rewards, F, D),
        lam([REAL, QFUNCTION], lambda _, x: fit(gamma, rewards, F, D, x)),
    )

    def at(i: Term, bounds: Theorem) -> Theorem:
        same, best = cite(recursion_step, ZERO, rule, i, bounds), cite(fit_is_fit, F, D, iterates(i))
        return transport(
            lambda x: is_fit(gamma, rewards, F, D, x, iterates(i)),
            rule(i, iterates(i)),
            iterates(i + 1),
            same,
            best,
        )

    goal = eq(iterates(0), ZERO) & _fitted(F, iterates)
    return declare(
        [F, D, k, rewards, gamma], [], goal, lambda: [cite(recursion_start, ZERO, rule), within_range(k, at)]
    )


@Result
def iterates_are_members(K: Sort) -> Declaration:
    """0 in F, q[0] == 0 and k fits give q[i] in F for every i <= k"""
    F = function_class(K)

    def at(i: Term, bounds: Theorem) -> Theorem:
        def first(zero: Theorem) -> Theorem:
            moved = inside(q, zero)
            same = prove(eq(ZERO, q(i)), lambda s, a: [use(moved, s, a), use(assume(FROM_ZERO), s, a)])
            return transport(lambda x: is_member(F, x), ZERO, q(i), same, assume(is_member(F, ZERO)))

        later = use(assume(_fitted(F)), i - 1)
        return hence(is_member(F, q(i)), suppose(eq(i, 0), first), later, bounds)

    premises = [NAT(k), is_member(F, ZERO), FROM_ZERO, _fitted(F)]
    return declare([F, D, q, k, rewards, gamma], premises, stays_in(F), lambda: within_range(k + 1, at))


def _run(F: Term) -> list[Term]:
    return [NOISY[1], is_complete(*MODEL, F), is_member(F, ZERO), _fitted(F), uniformly_close(F)]


@Result
def iterates_miss_little(K: Sort) -> Declaration:
    """norm(q[i + 1] - T(q[i]), mu) <= sqrt(2 * eps), for FQI on a complete class with deviation eps"""
    F = function_class(K)

    def at(i: Term, bounds: Theorem) -> Theorem:
        facts = [use(cite(iterates_are_members, F), i, [bounds]), use(assume(_fitted(F)), i, bounds)]
        squared = cite(fit_error_le, F, D, q(i + 1), q(i), *facts)
        return cite(
            sqrt_monotone,
            expect(mu, square(residual(i))),
            2 * eps,
            squared,
            cite(expect_square_nonnegative, mu, residual(i)),
        )

    premises = [NOISY[0], is_distribution(mu), NAT(k), FROM_ZERO, *_run(F)]
    return declare(
        [F, D, q, k, mu, eps, *NOISE], premises, misses_by(SQRT(2 * eps)), lambda: within_range(k, at)
    )


def _guarantee(
    F: Var,
    over: list[Var],
    premises: list[Term],
    lost: Term,
    bound: Callable[[Term], Term],
    proof: Callable[..., list[Theorem]],
) -> Declaration:
    """`proof` gives the bound at sqrt(c) * sqrt(2 * eps), from the facts that a run of FQI provides."""

    def run() -> list[Theorem]:
        signs = [cite(deviation_nonnegative, F), sign()]
        roots = inside(bound, cite(sqrt_mul, c, 2 * eps, *signs))
        return [roots, *proof(cite(iterates_are_members, F), cite(iterates_miss_little, F))]

    def sign() -> Theorem:
        return (
            cite(actions_le_concentrability)
            if COVERED[1] in premises
            else cite(relaxed_concentrability_nonnegative, F)
        )

    variables = [F, D, q, k, *over, mu, c, eps, *NOISE, d0]
    return declare(variables, [*RUNNING, *_run(F), *premises], lost <= bound(SQRT(2 * c * eps)), run)


@Result
def fqi_iterate_guarantee(K: Sort) -> Declaration:
    """norm(q[k] - Q_star, nu) <= (1 - gamma**k) / (1 - gamma) * sqrt(2 * c * eps) + gamma**k * Vmax"""
    F = function_class(K)

    def proof(*run: Theorem) -> list[Theorem]:
        return [cite(fqi_worst_error_bound, F, *run, e=SQRT(2 * eps)), at_worst(error(q(k)), pis, h, pis(h))]

    premises = [*class_covered(F), *SIZED, is_policy_sequence(pis), NAT(h)]
    return _guarantee(
        F, [pis, h, low, high], premises, norm(error(q(k)), admissible(pis, h)), per_iterate, proof
    )


@Result
def fqi_guarantee(K: Sort) -> Declaration:
    """Theorem 3: J_star - J(pi) is at most 2 / (1 - gamma) times the bound of fqi_iterate_guarantee"""
    F = function_class(K)
    return _guarantee(
        F,
        [pi, low, high],
        [*class_covered(F), *SIZED, *GREEDY],
        M.J_star - M.J(pi),
        lambda miss: horizon(2 * per_iterate(miss)),
        lambda *run: [cite(fqi_bound, F, *run, e=SQRT(2 * eps))],
    )


@Result
def fqi_guarantee_sharp(K: Sort) -> Declaration:
    """Theorem 3 with sqrt(2) for its 2, and span(Q_star) for 2 * Vmax, if concentrability(mu) <= c"""
    return _guarantee(
        function_class(K),
        [pi],
        [*COVERED, *GREEDY],
        M.J_star - M.J(pi),
        sharp,
        lambda *run: [cite(fqi_bound_sharp, *run, e=SQRT(2 * eps))],
    )


@Result
def nonstationary_fqi_guarantee(K: Sort) -> Declaration:
    """nonstationary_fqi_bound for a run of FQI, with sqrt(2 * c * eps) for sqrt(c) * e"""
    F = function_class(K)
    return _guarantee(
        F,
        [pis, low, high],
        [*class_covered(F), REWARDS_BOUNDED, *COUNTDOWN],
        M.J_star - M.J(pis),
        nonstationary,
        lambda *run: [cite(nonstationary_fqi_bound, F, *run, e=SQRT(2 * eps))],
    )
