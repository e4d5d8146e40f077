"""The fast rate with the constant 2.157, which is the best to three places.

Hoeffding's lemma gives 2.5415, as it forgets that a member far from the backup leaves little room for noise.
Here convexity reduces the target to the two ends of its interval, which leaves an inequality in two numbers.
"""

from fractions import Fraction

from fqi_verify.kernel import EXP, LOG, Sort, Term, Theorem, assume, eq, variables
from fqi_verify.language.definitions import expect, is_distribution, is_within, pointwise, size
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, use
from fqi_verify.prover.theory.classes import function_class
from fqi_verify.prover.theory.events import mgf
from fqi_verify.prover.theory.expectations import averaged, expect_within
from fqi_verify.prover.theory.exponential import (
    above_taylor,
    below_taylor,
    exp_above_tangent,
    exp_add,
    exp_convex,
    exp_positive,
    exp_zero,
    past_taylor,
    taylor,
)
from fqi_verify.prover.theory.fast_regression import for_all_excesses, for_one_excess
from fqi_verify.prover.theory.losses import (
    ROWS,
    bottom,
    excess_mean,
    m,
    over_pairs,
    top,
)
from fqi_verify.prover.theory.polynomials import on_unit_interval
from fqi_verify.prover.theory.reals import cancelled, divided, inverse_positive, mul_positive, times
from fqi_verify.prover.theory.regression import (
    WIDTH,
    e,
    excesses,
    fit_misleads,
    for_all_fits,
    for_each_fit,
    for_family,
    for_one_fit,
)
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import c
from fqi_verify.prover.theory.uniform import delta, uniform_chernoff
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence

BEST, TILT = Fraction("2.157"), Fraction("1.04")
[gap] = variables("gap")


def _excess(guess: Term, mean: Term, y: Term | int) -> Term:
    return (guess - y) ** 2 - (mean - y) ** 2


def _of_a_coin(guess: Term, mean: Term) -> Term:
    """The bound, for a target that is 1 with probability `mean`, and else 0."""
    tails, heads = (EXP(-TILT * _excess(guess, mean, y)) for y in (0, 1))
    return (1 - mean) * tails + mean * heads <= 1 - (guess - mean) ** 2 / BEST


@Result
def _coin_overrated() -> Declaration:
    """the bound of excess_mgf_best for a coin of mean m, and the guess m + gap"""
    step, room = 2 * TILT * gap, 1 - gap**2 / BEST

    def exponent(mean: Term) -> Term:
        return TILT * _excess(mean + gap, mean, 0)

    # The claim is 1 + m (exp(step) - 1) <= room * exp(exponent(m)). A tangent makes both sides linear in m.
    # It touches at the worst m for the two gaps that matter: 1/2 for a small gap, and 0.353 for 0.647.
    touch = Fraction(1, 2) - Fraction("0.2272") * gap
    height, jump = taylor(exponent(touch), 7), past_taylor(step, 9)

    def tangent(mean: Term) -> Term:
        return 1 + exponent(mean) - exponent(touch)

    def margin(mean: Term) -> Term:
        return room * height * tangent(mean) - 1 - mean * (jump - 1)

    def proof() -> list[Theorem]:
        ends = [on_unit_interval(margin(end), gap) for end in (0 * gap, 1 - gap)]
        slope = margin(m + 1) - margin(m)
        between = [
            suppose(slope >= 0, lambda rising: times(rising, m)),
            suppose(slope <= 0, lambda falling: times(falling, 1 - gap - m)),
        ]
        sign = hence(tangent(m) >= 0, on_unit_interval(tangent(0 * gap), gap), times(assume(m >= 0), gap))
        series = use(above_taylor(7), exponent(touch), on_unit_interval(exponent(touch), gap))
        lower = hence(
            height * tangent(m) <= EXP(exponent(m)),
            times(series, sign),
            cite(exp_above_tangent, exponent(m), exponent(touch)),
        )
        cleared = hence(
            1 + m * (EXP(step) - 1) <= room * EXP(exponent(m)),
            hence(margin(m) >= 0, *ends, *between),
            times(lower, on_unit_interval(room, gap)),
            times(below_taylor(9, step), m),
        )
        unit = hence(
            eq(EXP(exponent(m)) * EXP(-exponent(m)), 1),
            cite(exp_add, exponent(m), -exponent(m)),
            cite(exp_zero),
        )
        return [
            times(cleared, cite(exp_positive, -exponent(m))),
            times(unit, room),
            times(cite(exp_add, -exponent(m), step), m),
        ]

    return declare([m, gap], [m >= 0, gap >= 0, m + gap <= 1], _of_a_coin(m + gap, m), proof)


@Result
def _coin() -> Declaration:
    """the bound of excess_mgf_best for a coin of mean m, and any guess c in [0, 1]"""

    def proof() -> list[Theorem]:
        return [
            suppose(c >= m, lambda above: cite(_coin_overrated, m, c - m, above)),
            suppose(c <= m, lambda under: cite(_coin_overrated, 1 - m, m - c, under)),
        ]

    return declare([c, m], [m >= 0, m <= 1, c >= 0, c <= 1], _of_a_coin(c, m), proof)


@Result
def _best_at_a_pair(X: Axes) -> Declaration:
    """for y of mean m, and c, in [bottom, top]: the bound of excess_mgf_best on (c - y)**2 - (m - y)**2"""
    nu, y = functions("nu y", X)
    centred, within = eq(expect(nu, y), m), is_within(bottom, y, top)

    def scaled(x: Term) -> Term:
        return (x - bottom) / WIDTH

    def in_unit_interval(x: Term, *facts: Theorem) -> list[Theorem]:
        ends = [divided(hence(side, *facts), WIDTH) for side in (x >= bottom, x <= top)]
        return [*ends, cancelled(WIDTH, 1)]

    def proof() -> list[Theorem]:
        tails, heads = (-TILT * _excess(scaled(c), scaled(m), end) for end in (0, 1))

        def chord(*x: Term) -> Theorem:
            return cite(
                exp_convex, tails, heads, scaled(y(*x)), *in_unit_interval(y(*x), use(assume(within), *x))
            )

        ends = [*in_unit_interval(c), *in_unit_interval(m, cite(expect_within, nu, y, bottom, top))]
        return [
            averaged(nu, chord),
            times(assume(centred), (EXP(heads) - EXP(tails)) / WIDTH),
            cite(_coin, scaled(c), scaled(m), *ends),
        ]

    moment = mgf(nu, pointwise(lambda z: _excess(c, m, z), y), -TILT / WIDTH**2)
    premises = [is_distribution(nu), centred, within, bottom <= c, c <= top, bottom < top]
    return declare(
        [nu, y, m, c, bottom, top], premises, moment <= 1 - (c - m) ** 2 / (BEST * WIDTH**2), proof
    )


def _light(excess: Term) -> Term:
    return mgf(ROWS, excess, -TILT / WIDTH**2) <= 1 - expect(ROWS, excess) / (BEST * WIDTH**2)


@Result
def excess_mgf_best() -> Declaration:
    """f and target(g) within a width W give E(exp(-1.04 * Y / W**2)) <= 1 - E(Y) / (2.157 * W**2)"""
    return for_one_excess(
        _light, lambda: [over_pairs(_best_at_a_pair), times(cite(excess_mean), 1 / WIDTH**2)]
    )


@Result
def excess_mgfs_best(K: Sort) -> Declaration:
    """excess_mgf_best, for every f in F at once"""
    return for_all_excesses(K, _light, excess_mgf_best)


def _least(logarithm: Term) -> Term:
    return BEST * WIDTH**2 * logarithm / n


@Result
def fit_error_best(K: Sort) -> Declaration:
    """Pr(norm(fit(F, D, g) - T(g), mu)**2 > 2.157 * W**2 * log(len(F) / delta) / n) <= delta"""
    F = function_class(K)

    def proof() -> list[Theorem]:
        positive = cite(mul_positive, 1 / WIDTH, 1 / WIDTH, cite(inverse_positive, WIDTH))
        values = [e, TILT / WIDTH**2, 1 / (BEST * WIDTH**2), delta]
        tail = for_family(uniform_chernoff, excesses(F), values, cite(excess_mgfs_best, F), positive)
        return [cite(fit_misleads, F), tail]

    return for_one_fit(F, _least(LOG(size(K) / delta)), proof)


@Result
def each_fit_error_best(K: Sort) -> Declaration:
    """fit_error_best for each g in F, at the level delta / len(F)"""
    return for_each_fit(K, fit_error_best, _least)


@Result
def fit_errors_best(K: Sort) -> Declaration:
    """fit_error_best for the fits on all members at once, with log(len(F)**2 / delta)"""
    return for_all_fits(K, each_fit_error_best, _least)
