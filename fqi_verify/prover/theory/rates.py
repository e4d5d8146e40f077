"""FQI on a sample loses much only if one of its regressions errs by much.

Its iterates depend on the data, but they are members of F. So one event, that the fit on some member errs,
covers every iteration, and no union bound over the iterations is needed.
"""

# Tried with: is_member, loss, target, excess, transitions, fit

from collections.abc import Callable

from fqi_verify import discounted
from fqi_verify.discounted import (
    QFUNCTION,
    countdown,
    fit,
    greedy,
    is_discount,
    is_member,
    is_policy_sequence,
    members,
    preferred,
)
from fqi_verify.kernel import (
    LOG,
    NAT,
    REAL,
    SQRT,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    eq,
    forall,
    lam,
    variables,
)
from fqi_verify.language import symbols
from fqi_verify.language.definitions import difference, is_distribution, norm
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import split, suppose, use
from fqi_verify.prover.theory.classes import function_class, of_members
from fqi_verify.prover.theory.coverage import (
    COVERED,
    actions_le_concentrability,
    class_covered,
    relaxed_concentrability_nonnegative,
)
from fqi_verify.prover.theory.events import chance, weakened
from fqi_verify.prover.theory.exponential import (
    enough_iterations,
    log_div,
    log_le_sub_one,
    log_mul,
    log_nonnegative,
)
from fqi_verify.prover.theory.fqi import (
    ZERO,
    fqi_bound,
    fqi_bound_sharp,
    fqi_iterates_are_fits,
    iterates_are_members,
    nonstationary,
    nonstationary_fqi_bound,
    per_iterate,
    sharp,
)
from fqi_verify.prover.theory.losses import ROWS, rewards
from fqi_verify.prover.theory.maxima import largest_below_le
from fqi_verify.prover.theory.policies import nonstationary_with_ties_is_greedy, tie_breaking_is_greedy
from fqi_verify.prover.theory.propagation import SIZED
from fqi_verify.prover.theory.ranges import power_nonnegative, within_range
from fqi_verify.prover.theory.reals import (
    abs_le_sqrt,
    inverse_positive,
    mul_positive,
    root,
    sqrt_mul,
    sqrt_positive,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.recursions import recursion_step
from fqi_verify.prover.theory.regression import DATA, DRAWN, any_error, e, fit_error
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import REWARDS_BOUNDED, M, c, d0, gamma, high, horizon, k, low, mu
from fqi_verify.prover.theory.writing import cite, declare, hence, inside

t, x, y, z, delta = variables("t x y z delta")
ties, rest = Var("ties", QFUNCTION), Var("rest", discounted.POLICIES)


def _misses(F: Term, D: Term, small: Theorem) -> Theorem:
    """|- each iterate misses by at most sqrt(e), from that no fit on a member errs by more than e."""
    q, rule = (
        discounted.fqi(gamma, rewards, F, D),
        lam([REAL, QFUNCTION], lambda _, g: fit(gamma, rewards, F, D, g)),
    )
    inside_class = _run(F, D)[1]

    def at(i: Term, bounds: Theorem) -> Theorem:
        def miss(following: Term) -> Term:
            return norm(difference(following, M.T(q(i))), mu)

        fitted = of_members(
            lambda g: fit_error(F, D, g) <= e, F, [q(i)], small, use(inside_class, i, [bounds])
        )
        same = inside(miss, cite(recursion_step, ZERO, rule, i, bounds))
        return hence(miss(q(i + 1)) <= SQRT(e), same, cite(abs_le_sqrt, miss(rule(i, q(i))), e, fitted))

    return within_range(k, at)


def _run(F: Term, D: Term) -> tuple[Theorem, Theorem]:
    """|- the iterates start at 0, and |- they stay in F."""
    start, fitted = split(cite(fqi_iterates_are_fits, F, D))
    return start, cite(iterates_are_members, F, D, discounted.fqi(gamma, rewards, F, D), k, start, fitted)


def _accurate(F: Term, D: Term) -> Term:
    return forall([members(F)], lambda j: fit_error(F, D, F(j)) <= e)


def _loss(output: Callable[[Term], Term], F: Term, D: Term) -> Term:
    return M.J_star - M.J(output(discounted.fqi(gamma, rewards, F, D)))


def _loses_little(
    F: Term,
    D: Term,
    small: Theorem,
    bound: Callable[[Term], Term],
    sign: Theorem,
    proof: Callable[..., Theorem],
) -> list[Theorem]:
    """Facts that bound the loss by bound(sqrt(c * e)), from |- _accurate(F, D) and |- c >= 0."""
    j = Var("j", members(F))
    miss = norm(difference(fit(gamma, rewards, F, D, F(j)), M.T(F(j))), mu)
    roots = inside(bound, cite(sqrt_mul, c, e, sign, use(small, j), cite(square_nonnegative, miss)))
    return [roots, proof(discounted.fqi(gamma, rewards, F, D), *_run(F, D), _misses(F, D, small))]


def _running(F: Term) -> list[Term]:
    return [*DRAWN, is_discount(gamma), is_distribution(d0), NAT(k), is_member(F, ZERO)]


def _failure(
    F: Var,
    over: list[Var],
    premises: list[Term],
    output: Callable[[Term], Term],
    bound: Callable[[Term], Term],
    sign: Callable[[], Theorem],
    proof: Callable[..., Theorem],
) -> Declaration:
    """`proof(q, *facts)` gives that output(q) loses at most bound(sqrt(c) * sqrt(e)), for the iterates q."""

    def loses(D: Term) -> Term:
        return _loss(output, F, D) > t

    def at(D: Term, _: Theorem) -> Theorem:
        return suppose(
            _accurate(F, D), lambda small: hence(~loses(D), *_loses_little(F, D, small, bound, sign(), proof))
        )

    return declare(
        [F, k, t, e, c, ties, *over, *DATA, d0],
        [*_running(F), *premises, t >= bound(SQRT(c * e))],
        chance(ROWS, loses) <= chance(ROWS, any_error(F)),
        lambda: weakened(ROWS, loses, any_error(F), at),
    )


def _greedy(q: Term) -> Term:
    return greedy(preferred(q(k), ties))


def _countdown(q: Term) -> Term:
    return countdown(lam([REAL], lambda i: greedy(preferred(q(i), ties))), k, rest)


def _by_theorem_3(miss: Term) -> Term:
    return horizon(2 * per_iterate(miss))


def _theorem_3(F: Term) -> Callable[..., Theorem]:
    return lambda q, *run: cite(
        fqi_bound, F, q, k, _greedy(q), *run, cite(tie_breaking_is_greedy, q(k)), e=SQRT(e)
    )


@Result
def fqi_failure(K: Sort) -> Declaration:
    """C_F <= c gives Pr(FQI loses more than fqi_bound at sqrt(e)) <= Pr(some squared error > e)"""
    F = function_class(K)
    return _failure(
        F,
        [low, high],
        [*class_covered(F), *SIZED],
        _greedy,
        _by_theorem_3,
        lambda: cite(relaxed_concentrability_nonnegative, F),
        _theorem_3(F),
    )


@Result
def _accurate_fits_lose_little(K: Sort) -> Declaration:
    """on data for which no fit has a squared error above e, FQI loses at most fqi_bound at sqrt(e)"""
    F, D = function_class(K), Var("D", ROWS.sort)

    def proof() -> list[Theorem]:
        sign = cite(relaxed_concentrability_nonnegative, F)
        return _loses_little(F, D, assume(_accurate(F, D)), _by_theorem_3, sign, _theorem_3(F))

    return declare(
        [F, D, k, e, c, ties, low, high, *DATA, d0],
        [*_running(F), *class_covered(F), *SIZED, _accurate(F, D)],
        _loss(_greedy, F, D) <= _by_theorem_3(SQRT(c * e)),
        proof,
    )


@Result
def fqi_failure_ever(K: Sort) -> Declaration:
    """fqi_failure for all the iterations up to k at once, so that the data may choose when to stop"""
    F = function_class(K)

    def overshoots(D: Term) -> Term:
        return abstract([k], _loss(_greedy, F, D) - _by_theorem_3(SQRT(c * e)))

    def loses(D: Term) -> Term:
        return symbols.largest_below(k + 1, overshoots(D)) > 0

    def at(D: Term, _: Theorem) -> Theorem:
        def never(small: Theorem) -> Theorem:
            each = within_range(
                k + 1, lambda i, bounds: cite(_accurate_fits_lose_little, F, D, i, bounds, small)
            )
            return cite(largest_below_le, overshoots(D), 0, k + 1, each)

        return suppose(_accurate(F, D), never)

    return declare(
        [F, k, e, c, ties, low, high, *DATA, d0],
        [*_running(F), *class_covered(F), *SIZED],
        chance(ROWS, loses) <= chance(ROWS, any_error(F)),
        lambda: weakened(ROWS, loses, any_error(F), at),
    )


@Result
def fqi_failure_sharp(K: Sort) -> Declaration:
    """fqi_failure with the bound of fqi_bound_sharp, if concentrability(mu) <= c"""
    return _failure(
        function_class(K),
        [],
        COVERED,
        _greedy,
        sharp,
        lambda: cite(actions_le_concentrability),
        lambda q, *run: cite(
            fqi_bound_sharp, q, k, _greedy(q), *run, cite(tie_breaking_is_greedy, q(k)), e=SQRT(e)
        ),
    )


@Result
def nonstationary_failure(K: Sort) -> Declaration:
    """fqi_failure for the non-stationary output, with the bound of nonstationary_fqi_bound"""
    F = function_class(K)

    def proof(q: Term, *run: Theorem) -> Theorem:
        plays = split(cite(nonstationary_with_ties_is_greedy, q=q))
        return cite(nonstationary_fqi_bound, F, q, k, _countdown(q), *run, *plays, e=SQRT(e))

    premises = [*class_covered(F), REWARDS_BOUNDED, is_policy_sequence(rest)]
    return _failure(
        F,
        [rest, low, high],
        premises,
        _countdown,
        nonstationary,
        lambda: cite(relaxed_concentrability_nonnegative, F),
        proof,
    )


@Result
def iterations_for_samples() -> Declaration:
    """k >= log(n) / (2 * (1 - gamma)) and x >= 0 give gamma**k * x <= x / sqrt(n)"""
    enough = k >= LOG(n) / (2 * (1 - gamma))

    def proof() -> Theorem:
        positive = cite(sqrt_positive, n)
        halved = hence(eq(LOG(n), 2 * LOG(SQRT(n))), cite(log_mul, SQRT(n), SQRT(n), positive), *root(n))
        facts = [times(halved, 1 / (1 - gamma)), cite(inverse_positive, SQRT(n), positive)]
        return times(cite(enough_iterations, k, 1, 1 / SQRT(n), *facts), x)

    premises = [is_discount(gamma), NAT(k), n > 0, x >= 0, enough]
    return declare([k, n, x, gamma], premises, gamma**k * x <= x / SQRT(n), proof)


@Result
def settled_bound() -> Declaration:
    """x >= 0, c >= 0 and gamma**k * y <= z give (1 - gamma**k) * x + c * gamma**k * y <= x + c * z"""
    small = gamma**k * y <= z
    return declare(
        [k, x, c, y, z, gamma],
        [gamma >= 0, NAT(k), x >= 0, c >= 0, small],
        (1 - gamma**k) * x + c * gamma**k * y <= x + c * z,
        lambda: [times(cite(power_nonnegative, gamma, k), x), times(assume(small), c)],
    )


@Result
def log_of_square_level() -> Declaration:
    """x >= 1 and 0 < delta <= 1 give 0 <= log(x**2 / delta) <= 2 * log(x / delta)"""

    def proof() -> list[Theorem]:
        positive = cite(mul_positive, x, x)
        parts = [cite(log_div, x**2, delta, positive), cite(log_div, x, delta), cite(log_mul, x, x)]
        return [*parts, cite(log_le_sub_one, delta), cite(log_nonnegative, x)]

    goal = (LOG(x**2 / delta) >= 0) & (LOG(x**2 / delta) <= 2 * LOG(x / delta))
    return declare([x, delta], [x >= 1, delta > 0, delta <= 1], goal, proof)
