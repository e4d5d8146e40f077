"""The excess squared loss of a guess about a coin. Its polynomials are too large for a search."""

from fractions import Fraction

from fqi_verify.kernel import EXP, Term, Theorem, assume, eq, variables
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, use
from fqi_verify.prover.theory.exponential import (
    above_taylor,
    below_taylor,
    exp_above_tangent,
    exp_add,
    exp_positive,
    exp_zero,
    past_taylor,
    taylor,
)
from fqi_verify.prover.theory.polynomials import on_unit_interval
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.writing import cite, declare, hence

BEST, TILT = Fraction("2.157"), Fraction("1.04")
c, m, gap = variables("c m gap")


def _excess(guess: Term, mean: Term, y: Term | int) -> Term:
    return (guess - y) ** 2 - (mean - y) ** 2


def _of_a_coin(guess: Term, mean: Term) -> Term:
    """The bound on the mean of exp(-TILT * excess), for a target that is 1 with chance `mean`, else 0."""
    tails, heads = (EXP(-TILT * _excess(guess, mean, y)) for y in (0, 1))
    return (1 - mean) * tails + mean * heads <= 1 - (guess - mean) ** 2 / BEST


@Result
def _coin_overrated() -> Declaration:
    """that bound for a coin of mean m, and the guess m + gap"""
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
    """that bound for a coin of mean m, and any guess c in [0, 1]"""

    def proof() -> list[Theorem]:
        return [
            suppose(c >= m, lambda above: cite(_coin_overrated, m, c - m, above)),
            suppose(c <= m, lambda under: cite(_coin_overrated, 1 - m, m - c, under)),
        ]

    return declare([c, m], [m >= 0, m <= 1, c >= 0, c <= 1], _of_a_coin(c, m), proof)
