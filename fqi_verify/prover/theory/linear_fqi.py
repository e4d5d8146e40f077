"""The guarantees of FQI over a whole linear class, and so over all bounded tables.

They cover every run: any minimiser of each regression, and any greedy policy. The coefficient c need bound
only the change of measure for linear functions, so it is at most C.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from fqi_verify.discounted import POLICIES, QFUNCTION, is_greedy, is_policy, is_policy_sequence
from fqi_verify.kernel import (
    AND,
    NAT,
    REAL,
    SQRT,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    exists,
    forall,
    lam,
    operands,
    substitute,
    term,
)
from fqi_verify.language.definitions import all_below, difference, expect, is_distribution, norm, square
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, transport, use
from fqi_verify.prover.theory import best_rate, misspecified
from fqi_verify.prover.theory.admissible import admissible, at_worst, bound_worst_norm, peak, worst_norm
from fqi_verify.prover.theory.bellman_errors import countdown_loss
from fqi_verify.prover.theory.coverage import rooted
from fqi_verify.prover.theory.events import chance
from fqi_verify.prover.theory.fqi import ZERO, nonstationary, per_iterate
from fqi_verify.prover.theory.grids import each_case_implies
from fqi_verify.prover.theory.linear_classes import (
    FEATURES,
    at_most_in_size,
    eps,
    is_linear,
    leverage,
    shrunk,
)
from fqi_verify.prover.theory.linear_regression import (
    COMPLETE,
    GRID,
    MISFIT,
    NEARLY_COMPLETE,
    backup_is_member,
    backup_near_member,
    errs,
    in_class,
    is_least_squares,
    linear_fit_errors,
    linear_fit_errors_misspecified,
    m,
    some_fit_errs,
    squared_error_bound,
)
from fqi_verify.prover.theory.loss_sensitivity import RANGED
from fqi_verify.prover.theory.losses import ROWS, bottom, top
from fqi_verify.prover.theory.maxima import negated, sup_norm_le
from fqi_verify.prover.theory.moments import expect_square_nonnegative, minkowski, norm_le_sup_norm
from fqi_verify.prover.theory.policies import counts_down
from fqi_verify.prover.theory.propagation import SIZED, greedy_loss_le_worst_norm, worst_error_unrolled
from fqi_verify.prover.theory.ranges import within_range
from fqi_verify.prover.theory.reals import divided, sqrt_monotone, sqrt_nonnegative, times
from fqi_verify.prover.theory.regression import DATA, DRAWN, e
from fqi_verify.prover.theory.series import geometric_sum
from fqi_verify.prover.theory.setting import (
    STARTED,
    M,
    P,
    c,
    d0,
    f,
    g,
    gamma,
    high,
    horizon,
    k,
    low,
    mu,
    other,
)
from fqi_verify.prover.theory.uniform import LEVEL, delta
from fqi_verify.prover.theory.writing import cite, declare, hence, prove

eta = Var("eta")
COVERS_SPAN = [
    c >= 0,
    forall([QFUNCTION], lambda x: is_linear(x) >> (peak(square(x)) <= c * expect(mu, square(x)))),
]


def _worst_miss(error: Term, distance: Term | int) -> Term:
    return SQRT(c) * (SQRT(error) + distance) + distance


@Result
def nearly_linear_change_of_measure() -> Declaration:
    """linear f and g within eta of linear give worst_norm(f - g) <= sqrt(c) * (sqrt(e) + eta) + eta

    Here E(mu, (f - g)**2) <= e.
    """
    miss, linear, rest = difference(f, g), difference(f, other), difference(other, g)

    def proof() -> Theorem:
        spanned = prove(
            is_linear(linear), lambda *pair: [use(assume(is_linear(x)), *pair) for x in (f, other)]
        )
        small = cite(sup_norm_le, rest, eta)
        under_data = hence(
            norm(linear, mu) <= SQRT(e) + eta,
            cite(minkowski, miss, negated(rest), mu),
            cite(sqrt_monotone, expect(mu, square(miss)), e, cite(expect_square_nonnegative, mu, miss)),
            cite(norm_le_sup_norm, rest, mu),
            small,
        )
        moved = [
            rooted(linear, use(assume(COVERS_SPAN[1]), linear, spanned)),
            times(under_data, cite(sqrt_nonnegative, c)),
        ]

        def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
            law = admissible(policies, when)
            parts = [
                at_worst(linear, policies, when, policies(when), *facts),
                cite(norm_le_sup_norm, rest, law, *facts),
            ]
            return [cite(minkowski, linear, rest, law, *facts), *parts, *moved, small]

        return bound_worst_norm(miss, _worst_miss(e, eta), each)

    premises = [
        *STARTED[1:],
        is_distribution(mu),
        *COVERS_SPAN,
        is_linear(f),
        is_linear(other),
        at_most_in_size(rest, eta),
        expect(mu, square(miss)) <= e,
    ]
    return declare(
        [f, g, other, e, eta, mu, c, *FEATURES, P, d0],
        premises,
        worst_norm(miss) <= _worst_miss(e, eta),
        proof,
    )


@dataclass(frozen=True)
class Fit:
    """How well the class holds its backups: each is within `distance` of nearest(g), as `near` proves."""

    over: list[Var]
    premises: list[Term]
    constant: Fraction
    cost: Term | int
    errors: Result
    distance: Term
    nearest: Callable[[Term], Term]
    near: Callable[[Term, Theorem], Theorem]

    @property
    def error(self) -> Term:
        return squared_error_bound(self.constant, self.cost)


@dataclass(frozen=True)
class Output:
    """The policies that FQI may return from the iterates q, and their loss if each residual is at most b."""

    sort: Sort
    plays: Callable[[Term, Term], Term]
    bound: Callable[[Term], Term]
    proof: Callable[..., list[Theorem]]


def _exactly_near(previous: Term, known: Theorem) -> Theorem:
    same = at_most_in_size(difference(M.T(previous), M.T(previous)), term(0))
    return hence(
        in_class(M.T(previous)) & same, backup_is_member(previous, known), prove(same, lambda *_: [])
    )


def _greedy_loss(q: Term, pi: Term, miss: Term, *facts: Theorem) -> list[Theorem]:
    unrolled = [
        cite(worst_error_unrolled, q, k, lambda _: miss, *facts),
        times(cite(geometric_sum, gamma, k), miss),
    ]
    error = hence(worst_norm(difference(q(k), M.Q_star)) <= per_iterate(miss), *unrolled)
    return [cite(greedy_loss_le_worst_norm, pi, q(k), *facts), divided(error, 1 - gamma)]


EXACT = Fit([], COMPLETE, best_rate.BEST, 0, linear_fit_errors, term(0), M.T, _exactly_near)
APPROXIMATE = Fit(
    [eps],
    NEARLY_COMPLETE,
    misspecified.SAMPLING,
    MISFIT,
    linear_fit_errors_misspecified,
    2 * eps,
    lambda previous: shrunk(M.T(previous)),
    backup_near_member,
)
STATIONARY = Output(
    QFUNCTION,
    lambda q, pi: is_policy(pi) & is_greedy(pi, q(k)),
    lambda miss: horizon(2 * per_iterate(miss)),
    _greedy_loss,
)
NONSTATIONARY = Output(
    POLICIES,
    lambda q, pis: is_policy_sequence(pis) & counts_down(pis, q, k),
    nonstationary,
    lambda q, pis, miss, *facts: [cite(countdown_loss, q, k, pis, miss, *facts)],
)


def _fitted(q: Term, D: Term) -> Term:
    return all_below(k, lam([REAL], lambda i: is_least_squares(D, q(i + 1), q(i))))


def loss_bound(fit: Fit, output: Output) -> Term:
    return output.bound(_worst_miss(fit.error, fit.distance))


def _guarantee(fit: Fit, output: Output) -> Declaration:
    miss = _worst_miss(fit.error, fit.distance)

    def loses(q: Term, policy: Term, D: Term) -> Term:
        run = eq(q(0), ZERO) & _fitted(q, D) & output.plays(q, policy)
        return run & (M.J_star - M.J(policy) > loss_bound(fit, output))

    def fails(D: Term) -> Term:
        return substitute(some_fit_errs(D), {e: fit.error})

    def reasons(q: Term, policy: Term, D: Term, holds: Theorem, _: Theorem) -> list[Theorem]:
        fitted, start = hence(_fitted(q, D), holds), hence(eq(q(0), ZERO), holds)
        zero = hence(in_class(ZERO), *(prove(part, lambda *_: []) for part in operands(AND, in_class(ZERO))))
        first = transport(
            in_class,
            ZERO,
            q(0),
            prove(eq(ZERO, q(0)), lambda *pair: use(start, *pair)),
            hence(in_class(ZERO), zero),
        )

        def at(i: Term, bounds: Theorem, none: Theorem) -> Theorem:
            at_zero = suppose(
                eq(i, 0), lambda equal: transport(lambda j: in_class(q(j)), term(0), i, equal, first)
            )
            before, now = hence(in_class(q(i)), at_zero, use(fitted, i - 1), bounds), use(fitted, i, bounds)
            facts = [before, now, fit.near(q(i), before), use(none, q(i + 1), q(i))]
            return cite(
                nearly_linear_change_of_measure,
                q(i + 1),
                M.T(q(i)),
                fit.nearest(q(i)),
                fit.error,
                fit.distance,
                *facts,
            )

        def accurate(none: Theorem) -> Theorem:
            small = within_range(k, lambda i, bounds: at(i, bounds, none))
            return hence(
                M.J_star - M.J(policy) <= loss_bound(fit, output),
                *output.proof(q, policy, miss, small, holds),
            )

        never = substitute(forall([QFUNCTION, QFUNCTION], lambda x, y: ~errs(x, y, D)), {e: fit.error})
        return [suppose(never, accurate)]

    cases = (POLICIES, output.sort)
    return declare(
        [k, m, delta, c, *fit.over, leverage, bottom, top, low, high, *FEATURES, *DATA, d0],
        [
            *DRAWN,
            *RANGED,
            *GRID,
            *LEVEL,
            is_distribution(d0),
            NAT(k),
            *SIZED,
            bottom <= 0,
            top >= 0,
            *COVERS_SPAN,
            *fit.premises,
        ],
        chance(ROWS, lambda D: exists(cases, lambda q, policy: loses(q, policy, D))) <= delta,
        lambda: [each_case_implies(ROWS, cases, loses, fails, reasons), cite(fit.errors, fit.error)],
    )


@Result
def linear_fqi() -> Declaration:
    """in a linear MDP, FQI on the linear class loses at most fqi_bound at the e of linear_fit_errors"""
    return _guarantee(EXACT, STATIONARY)


@Result
def linear_fqi_nonstationary() -> Declaration:
    """linear_fqi for the non-stationary output, with the bound of nonstationary_fqi_bound"""
    return _guarantee(EXACT, NONSTATIONARY)


@Result
def linear_fqi_misspecified() -> Declaration:
    """linear_fqi for an MDP that is linear within eps, with b = sqrt(c) * (sqrt(e) + 2 * eps) + 2 * eps"""
    return _guarantee(APPROXIMATE, STATIONARY)


@Result
def linear_fqi_misspecified_nonstationary() -> Declaration:
    """linear_fqi_misspecified for the non-stationary output"""
    return _guarantee(APPROXIMATE, NONSTATIONARY)
