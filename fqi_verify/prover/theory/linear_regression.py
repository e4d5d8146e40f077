"""Least squares over a whole linear class, which is infinite. `linear_classes` defines it.

The values of a fit and of its target function at the d anchors make a point of a cube of dimension 2 d. Cut
each axis into m parts. Within one cell all the losses are nearly the same, so one Chernoff bound covers it.
"""

from collections.abc import Callable
from fractions import Fraction

from fqi_verify.discounted import PAIR, POLICIES, QFUNCTION, TRANSITION, loss
from fqi_verify.kernel import (
    EXP,
    ITE,
    LOG,
    NAT,
    REAL,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    exists,
    forall,
    function,
    lam,
    variables,
)
from fqi_verify.language.definitions import difference, expect, is_within
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, obtain, suppose, use
from fqi_verify.prover.theory import best_rate, grids, misspecified
from fqi_verify.prover.theory.events import chance, impossible, mgf, sample_chernoff, weakened
from fqi_verify.prover.theory.expectations import averaged
from fqi_verify.prover.theory.exponential import (
    exp_add,
    exp_monotone,
    exp_neg_log_div,
    exp_positive,
    one_add_le_exp,
    power_as_exp,
)
from fqi_verify.prover.theory.grids import each_case_implies, example, grid_union, in_cell
from fqi_verify.prover.theory.linear_classes import (
    FEATURES,
    INTERPOLATES,
    SHORT,
    actions,
    at_anchor,
    at_most_in_size,
    backup_near_span,
    d,
    eps,
    is_linear,
    leverage,
    linear_functions_close,
    nearly_linear_mdp,
    phi,
    shrunk,
    shrunk_interpolant,
    states,
)
from fqi_verify.prover.theory.loss_sensitivity import (
    RANGED,
    bounded_backup,
    errors_close,
    is_bounded,
    regrets_close,
)
from fqi_verify.prover.theory.losses import (
    ROWS,
    bottom,
    excess_mean,
    rewards,
    target_within,
    top,
)
from fqi_verify.prover.theory.maxima import negated, sup_norm_le
from fqi_verify.prover.theory.misspecified import comparison_mgf, mean_square, regret
from fqi_verify.prover.theory.ranges import range_summed, within_range
from fqi_verify.prover.theory.reals import (
    cancelled,
    divided,
    inverse_positive,
    mul_positive,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.regression import DATA, DRAWN, WIDTH, e
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import M, c, gamma, high, low
from fqi_verify.prover.theory.uniform import LEVEL, b, delta
from fqi_verify.prover.theory.writing import cite, declare, granted, hence, points, prove

m, s = variables("m s")
rival = Var("rival", function(QFUNCTION, QFUNCTION))

GRID = [NAT(d), SHORT, NAT(m), m >= 1]
LOGARITHM = 2 * d * LOG(m) + LOG(1 / delta)
ROUNDING = 18  # the share of leverage * W**2 / m that moving within a cell can cost


def in_class(member: Term) -> Term:
    return is_linear(member) & is_within(bottom, member, top)


def _is_unbeaten(D: Term, member: Term, previous: Term) -> Term:
    def is_no_better(h: Term) -> Term:
        return in_class(h) >> (
            loss(gamma, rewards, D, member, previous) <= loss(gamma, rewards, D, h, previous)
        )

    return forall([QFUNCTION], is_no_better)


def is_least_squares(D: Term, member: Term, previous: Term) -> Term:
    """That no function of the class has a smaller loss than this one of them."""
    return in_class(member) & _is_unbeaten(D, member, previous)


def errs(member: Term, previous: Term, D: Term) -> Term:
    return in_class(previous) & is_least_squares(D, member, previous) & (mean_square(member, previous) > e)


def some_fit_errs(D: Term) -> Term:
    return exists([QFUNCTION, QFUNCTION], lambda member, previous: errs(member, previous, D))


def _light(member: Term, against: Term, previous: Term, tilt: Term, rate: Term, cost: Term | int) -> Term:
    return mgf(ROWS, regret(member, against, previous), -tilt) <= EXP(
        rate * (cost - mean_square(member, previous))
    )


def _comparable(nearest: Term, tilt: Term, rate: Term, cost: Term | int) -> Term:
    """That each member g has a member nearest(g), to which members far from T(g) seldom compare well."""

    def holds(member: Term, previous: Term) -> Term:
        light = _light(member, nearest(previous), previous, tilt, rate, cost)
        return (in_class(member) & in_class(previous)) >> (in_class(nearest(previous)) & light)

    return forall([QFUNCTION, QFUNCTION], holds)


def _coordinates(z: Term) -> Term:
    """Those of the fit z[1] on z[0]."""
    return lam([REAL], lambda i: ITE(i < d, at_anchor(z(0), i), at_anchor(z(1), i - d)))


def _errs(z: Term, D: Term) -> Term:
    return errs(z(1), z(0), D)


_SIDE = WIDTH / m
_NEAR = leverage * _SIDE
_COMPARABLE = _comparable(rival, s, c, b)
_COMPARED = [*DRAWN, *RANGED, *GRID, *LEVEL, _COMPARABLE, s >= 0, c > 0]
_ENOUGH = e >= b + (LOGARITHM / n + 6 * s * WIDTH * _NEAR) / c + 4 * WIDTH * _NEAR
_SHARED = [rival, s, c, b, e, m, delta, leverage, bottom, top, low, high, *FEATURES, *DATA]


def _in_cell(corner: Term, z: Term) -> Term:
    return in_cell(corner, _coordinates(z), 0, 2 * d, _SIDE)


@Result
def _cell_seldom_errs() -> Declaration:
    """the fits in one cell err with probability at most delta / m**(2 * d)"""
    corner = Var("corner", grids.POINT)

    def here(z: Term, D: Term) -> Term:
        return _errs(z, D) & _in_cell(corner, z)

    def event(D: Term) -> Term:
        return exists([POLICIES], lambda z: here(z, D))

    def candidate(z: Term) -> Term:
        return in_class(z(0)) & in_class(z(1)) & _in_cell(corner, z)

    goal = chance(ROWS, event) <= EXP(-LOGARITHM)

    def close(z: Term, z0: Term, j: int, *facts: Theorem) -> Theorem:
        def at(i: Term, bounds: Theorem) -> Theorem:
            cells = [
                use(hence(_in_cell(corner, each), *facts), i + j * d, [bounds, assume(NAT(d))])
                for each in (z, z0)
            ]
            return hence(abs(at_anchor(z(j), i) - at_anchor(z0(j), i)) <= _SIDE, *cells, bounds)

        sign = divided(assume(bottom < top), m)
        return cite(linear_functions_close, z(j), z0(j), _SIDE, within_range(d, at), sign, *facts)

    def around(z0: Term, known: Theorem) -> Theorem:
        against = rival(z0(0))
        member, light = (
            hence(part, use(assume(_COMPARABLE), z0(1), z0(0), known))
            for part in (in_class(against), _light(z0(1), against, z0(0), s, c, b))
        )
        regrets, error = regret(z0(1), against, z0(0)), mean_square(z0(1), z0(0))
        slack, large = 6 * WIDTH * _NEAR, error + 4 * WIDTH * _NEAR >= e

        def misleads(D: Term) -> Term:
            return (expect(D, regrets) <= slack) & large

        def reasons(z: Term, D: Term, holds: Theorem, empirical: Theorem) -> list[Theorem]:
            facts = [holds, known, member, *(close(z, z0, j, holds, known) for j in (0, 1))]
            four = z(1), z(0), z0(1), z0(0)
            rows = cite(regrets_close, *four, against, _NEAR, *facts)
            least = hence(_is_unbeaten(D, z(1), z(0)), holds)
            return [
                averaged(D, lambda *row: use(rows, *row), empirical),
                use(least, against, member),
                cite(errors_close, *four, _NEAR, *facts),
            ]

        def seldom(far: Theorem) -> Theorem:
            exponent = c * (b - error)
            tail = cite(sample_chernoff, ROWS, negated(regrets), -slack, s, exponent, light)
            enough = times(times(hence(error >= b + (LOGARITHM / n + s * slack) / c, far), c), n)
            units = [cancelled(c, LOGARITHM * n / n + n * s * slack), cancelled(n, LOGARITHM)]
            decay = cite(exp_monotone, n * (exponent + s * slack), -LOGARITHM, enough, *units)
            wider = weakened(ROWS, misleads, lambda D: expect(D, regrets) <= slack, lambda *_: [])
            return hence(chance(ROWS, misleads) <= EXP(-LOGARITHM), tail, decay, wider)

        cases = [
            suppose(large, seldom),
            suppose(~large, lambda small: impossible(ROWS, misleads, lambda *_: small)),
        ]
        return hence(
            goal,
            each_case_implies(ROWS, (POLICIES,), here, misleads, reasons),
            *cases,
            cite(exp_positive, -LOGARITHM),
        )

    def empty(none: Theorem) -> Theorem:
        return impossible(
            ROWS, event, lambda D, _: every([POLICIES], lambda z: hence(~here(z, D), use(none, z)))
        )

    def proof() -> list[Theorem]:
        return [
            suppose(exists([POLICIES], candidate), lambda some: obtain(some, goal, around)),
            suppose(forall([POLICIES], lambda z: ~candidate(z)), empty),
            cite(exp_positive, -LOGARITHM),
        ]

    return declare([corner, *_SHARED], [*_COMPARED, _ENOUGH], goal, proof)


@Result
def _fits_seldom_err() -> Declaration:
    """a Chernoff bound against one rival for each target covers all the fits of the class"""

    def in_cube(z: Term, D: Term) -> Theorem:
        def at(i: Term, holds: Theorem) -> Theorem:
            ends = [
                use(hence(is_bounded(z(j)), holds), states(i - j * d), actions(i - j * d)) for j in (0, 1)
            ]
            value = _coordinates(z)(i)
            return hence((bottom <= value) & (value <= bottom + m * _SIDE), *ends, cancelled(m, WIDTH))

        return suppose(_errs(z, D), lambda holds: within_range(2 * d, lambda i, _: at(i, holds)))

    def as_one_case(member: Term, previous: Term, D: Term, *_: Theorem) -> list[Theorem]:
        return [
            example(
                lambda z: _errs(z, D),
                lam([REAL, *PAIR], lambda i, *at: ITE(i <= 0, previous(*at), member(*at))),
            )
        ]

    def proof() -> list[Theorem]:
        union = use(
            grid_union(TRANSITION, POLICIES),
            ROWS,
            _errs,
            lam([POLICIES], _coordinates),
            2 * d,
            m,
            _SIDE,
            bottom,
            EXP(-LOGARITHM),
            n,
        )
        cells = every([grids.POINT], lambda corner: cite(_cell_seldom_errs, corner))
        return [
            each_case_implies(
                ROWS,
                (QFUNCTION, QFUNCTION),
                errs,
                lambda D: exists([POLICIES], lambda z: _errs(z, D)),
                as_one_case,
            ),
            granted(union, cells, every([POLICIES, ROWS.sort], in_cube)),
            times(cite(power_as_exp, m, 2 * d), EXP(-LOGARITHM)),
            cite(exp_add, 2 * d * LOG(m), -LOGARITHM),
            cite(exp_neg_log_div, 1, delta),
        ]

    return declare(_SHARED, [*_COMPARED, _ENOUGH], chance(ROWS, some_fit_errs) <= delta, proof)


def squared_error_bound(constant: Fraction, cost: Term | int) -> Term:
    return cost + WIDTH**2 * (constant * LOGARITHM / n + ROUNDING * leverage / m)


def _all_fits(
    over: list[Var],
    premises: list[Term],
    nearest: Callable[[Term], Term],
    constants: tuple[Fraction, Fraction, Term | int],
    compare: Callable[[Term, Term, Theorem], list[Theorem]],
) -> Declaration:
    """`compare(f, g, |- both are members)` gives `_comparable` at them, for the tilt, constant and cost."""
    tilt, constant, cost = constants
    values = tilt / WIDTH**2, 1 / (constant * WIDTH**2), cost

    def proof() -> Theorem:
        def at(member: Term, previous: Term) -> Theorem:
            return suppose(
                in_class(member) & in_class(previous),
                lambda both: hence(
                    in_class(nearest(previous)) & _light(member, nearest(previous), previous, *values),
                    *compare(member, previous, both),
                ),
            )

        somewhere = use(assume(SHORT), *points(PAIR))
        sign = hence(
            leverage >= 0, somewhere, range_summed(d, lambda i, _: hence(abs(phi(i, *points(PAIR))) >= 0))
        )
        facts = [
            every([QFUNCTION, QFUNCTION], at),
            cite(mul_positive, 1 / WIDTH, 1 / WIDTH, cite(inverse_positive, WIDTH)),
            cancelled(WIDTH, (1 + WIDTH / WIDTH) * WIDTH * _NEAR),
            divided(times(cite(square_nonnegative, WIDTH), sign), m),
        ]
        return cite(_fits_seldom_err, lam([QFUNCTION], nearest), *values, *facts)

    return declare(
        [e, m, delta, *over, leverage, bottom, top, low, high, *FEATURES, *DATA],
        [*DRAWN, *RANGED, *GRID, *LEVEL, *premises, e >= squared_error_bound(constant, cost)],
        chance(ROWS, some_fit_errs) <= delta,
        proof,
    )


def _backup_near(previous: Term, most: Term | int, known: Theorem) -> Theorem:
    symmetric = prove(
        is_within(-top, previous, top), lambda *pair: use(hence(is_bounded(previous), known), *pair)
    )
    return cite(backup_near_span, previous, most, known, symmetric)


COMPLETE = [-top <= bottom, nearly_linear_mdp(0)]
NEARLY_COMPLETE = [eq(bottom, -top), INTERPOLATES, eps >= 0, nearly_linear_mdp(eps)]


def backup_is_member(previous: Term, known: Theorem) -> Theorem:
    """|- in_class(T(previous)), under COMPLETE, from |- in_class(previous)."""
    near_span = _backup_near(previous, 0, known)
    linear = prove(is_linear(M.T(previous)), lambda *pair: use(near_span, *pair))
    return hence(in_class(M.T(previous)), linear, bounded_backup(previous, known))


def backup_near_member(previous: Term, known: Theorem) -> Theorem:
    """|- shrunk(T(previous)) is a member within 2 * eps of T(previous), under NEARLY_COMPLETE."""
    backup, within = M.T(previous), bounded_backup(previous, known)
    symmetric = prove(is_within(-top, backup, top), lambda *pair: use(within, *pair))
    found = cite(shrunk_interpolant, backup, symmetric, _backup_near(previous, eps, known))
    ends = prove(
        is_bounded(shrunk(backup)),
        lambda *pair: use(hence(is_within(-top, shrunk(backup), top), found), *pair),
    )
    return hence(
        in_class(shrunk(backup)) & at_most_in_size(difference(shrunk(backup), backup), 2 * eps), found, ends
    )


@Result
def linear_fit_errors() -> Declaration:
    """in a linear MDP, Pr(some fit over the linear class has a squared error above e) <= delta

    Here e = W**2 * (2.157 * (2 * d * log(m) + log(1 / delta)) / n + 18 * leverage / m), for any m >= 1.
    """

    def compare(member: Term, previous: Term, both: Theorem) -> list[Theorem]:
        rate = 1 / (best_rate.BEST * WIDTH**2)
        return [
            backup_is_member(previous, both),
            cite(best_rate.excess_mgf_best, member, previous, both, cite(target_within, previous, both)),
            times(cite(excess_mean, member, previous), rate),
            cite(one_add_le_exp, -rate * mean_square(member, previous)),
        ]

    return _all_fits([], COMPLETE, M.T, (best_rate.TILT, best_rate.BEST, 0), compare)


MISFIT = misspecified.IN_SUP_NORM * (2 * eps) ** 2


@Result
def linear_fit_errors_misspecified() -> Declaration:
    """linear_fit_errors with 4.521 for 2.157, plus 3.391 * (2 * eps)**2, if the MDP is linear within eps"""

    def compare(member: Term, previous: Term, both: Theorem) -> list[Theorem]:
        nearest, found = shrunk(M.T(previous)), backup_near_member(previous, both)
        gap = cite(sup_norm_le, difference(nearest, M.T(previous)), 2 * eps, found)
        facts = [both, found, gap, cite(target_within, previous, both)]
        return [found, cite(comparison_mgf, member, nearest, previous, 2 * eps, *facts)]

    constants = (Fraction(1, 2), misspecified.SAMPLING, MISFIT)
    return _all_fits([eps], NEARLY_COMPLETE, lambda previous: shrunk(M.T(previous)), constants, compare)
