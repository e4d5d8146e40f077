"""Hoeffding's lemma, and his inequality for the mean of n independent draws of a bounded variable."""

# Tried with: exp, over_samples

from collections.abc import Callable

from fqi_verify.kernel import EXP, LOG, REAL, SQRT, Term, Theorem, assume, eq, lam, variables
from fqi_verify.language.definitions import expect, is_distribution, is_within, pointwise
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import nonlinear, split, use
from fqi_verify.prover.theory.calculus import convex_least_at_zero
from fqi_verify.prover.theory.events import chance, either_side, mgf, sample_chernoff
from fqi_verify.prover.theory.expectations import averaged, expect_within
from fqi_verify.prover.theory.exponential import (
    exp_add,
    exp_convex,
    exp_log,
    exp_monotone,
    exp_neg_log_div,
    exp_positive,
    exp_zero,
    log_nonnegative,
    log_one,
)
from fqi_verify.prover.theory.maxima import negated
from fqi_verify.prover.theory.reals import (
    cancelled,
    divided,
    inverse_cancels,
    inverse_zero,
    le_div,
    root,
    square_monotone,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.samples import n, sampling
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove

p, s, t, x, low, high, delta = variables("p s t x low high delta")
width = high - low


@Result
def bernoulli_mgf() -> Declaration:
    """0 <= p <= 1 gives 1 - p + p * exp(s) <= exp(p * s + s**2 / 8)"""

    def moment(z: Term) -> Term:
        return 1 - p + p * EXP(z)

    def positive(z: Term) -> Theorem:
        return nonlinear(moment(z) > 0, cite(exp_positive, z), assume(p >= 0), assume(p <= 1))

    def convex(z: Term) -> list[Theorem]:
        # The second derivative of the gap is 1/4 - q (1 - q), where q is the tilted probability.
        return [positive(z), cite(square_nonnegative, 1 - 2 * p * EXP(z) / moment(z))]

    def proof() -> list[Theorem]:
        origin = 0 * s
        unit = times(cite(exp_zero), p)
        flat = [times(unit, (1 - p) / moment(origin)), cancelled(moment(origin), p, unit)]
        gap = lam([REAL], lambda z: p * z + z**2 / 8 - LOG(moment(z)))
        least = convex_least_at_zero(gap, s, flat, convex)
        ordered = cite(exp_monotone, LOG(moment(s)), p * s + s**2 / 8, *least, unit, cite(log_one))
        return [ordered, cite(exp_log, moment(s), positive(s))]

    return declare([p, s], [p >= 0, p <= 1], moment(s) <= EXP(p * s + s**2 / 8), proof)


@Result
def _share() -> Declaration:
    """low <= x <= high makes x a mixture of the two ends, with the weight (x - low) / (high - low)"""
    weight = (x - low) / width
    goal = (weight >= 0) & (weight <= 1) & eq(weight * width, x - low)

    def proof() -> Theorem:
        inverse = [use(result(), width) for result in (inverse_cancels, inverse_zero)]
        return nonlinear(goal, *inverse, assume(low <= x), assume(x <= high))

    return declare([x, low, high], [low <= x, x <= high], goal, proof)


@Result
def _chord() -> Declaration:
    """between low and high, exp(s * x) lies below its chord"""
    weight = (x - low) / width

    def proof() -> list[Theorem]:
        *signs, mixes = split(cite(_share))
        return [cite(exp_convex, s * low, s * high, weight, *signs), times(mixes, s)]

    goal = EXP(s * x) <= (1 - weight) * EXP(s * low) + weight * EXP(s * high)
    return declare([x, s, low, high], [low <= x, x <= high], goal, proof)


@Result
def _chord_le() -> Declaration:
    """between low and high, that chord lies below exp(s * x + s**2 * (high - low)**2 / 8)"""
    weight = (x - low) / width

    def proof() -> list[Theorem]:
        *signs, mixes = split(cite(_share))
        tilted = times(cite(bernoulli_mgf, weight, s * width, *signs), cite(exp_positive, s * low))
        merged = cite(exp_add, s * low, weight * s * width + (s * width) ** 2 / 8)
        return [tilted, merged, times(cite(exp_add, s * low, s * width), weight), times(mixes, s)]

    goal = (1 - weight) * EXP(s * low) + weight * EXP(s * high) <= EXP(s * x + s**2 * width**2 / 8)
    return declare([x, s, low, high], [low <= x, x <= high], goal, proof)


@Result
def hoeffding_lemma(X: Axes) -> Declaration:
    """low <= X <= high gives E(exp(s * X)) <= exp(s * E(X) + s**2 * (high - low)**2 / 8)"""
    law, g = functions("law g", X)
    bounded = is_within(low, g, high)

    def proof() -> list[Theorem]:
        chord = averaged(law, lambda *at: cite(_chord, g(*at), use(assume(bounded), *at)))
        return [chord, cite(_chord_le, expect(law, g), cite(expect_within, law, g))]

    goal = mgf(law, g, s) <= EXP(s * expect(law, g) + s**2 * width**2 / 8)
    return declare([law, g, s, low, high], [is_distribution(law), bounded], goal, proof)


@Result
def hoeffding_lemma_centred(X: Axes) -> Declaration:
    """low <= X <= high gives E(exp(s * (X - E(X)))) <= exp(s**2 * (high - low)**2 / 8)"""
    law, g = functions("law g", X)
    bounded, m = is_within(low, g, high), expect(law, g)

    def proof() -> list[Theorem]:
        shifted = averaged(law, lambda *at: cite(exp_add, s * g(*at), -s * m))
        lemma = times(cite(hoeffding_lemma, law, g), cite(exp_positive, -s * m))
        return [shifted, lemma, cite(exp_add, s * m + s**2 * width**2 / 8, -s * m)]

    goal = mgf(law, pointwise(lambda value: value - m, g), s) <= EXP(s**2 * width**2 / 8)
    return declare([law, g, s, low, high], [is_distribution(law), bounded], goal, proof)


def _tail(
    X: Axes,
    side: Callable[[Term], Term],
    level: Term,
    premises: list[Term],
    proof: Callable[[Term, Term], list[Theorem]],
) -> Declaration:
    """For a bounded variable, side(mean(X, n) - E(X)) reaches t with probability at most `level`."""
    law, g = functions("law g", X)
    goal = chance(law, lambda D: side(expect(D, g) - expect(law, g)) >= t) <= level
    over = [law, g, t, low, high, *([delta] if delta in level.free else []), n]
    return declare(
        over, [*sampling(law), is_within(low, g, high), low < high, *premises], goal, lambda: proof(law, g)
    )


def _mirrored(result: Result, law: Term, g: Term) -> Theorem:
    """A result about the upper tail of -g."""
    bounded = prove(is_within(-high, negated(g), -low), lambda *at: use(assume(is_within(low, g, high)), *at))
    return cite(result, law, negated(g), t, -high, -low, bounded)


_DECAY = EXP(-2 * n * t**2 / width**2)


@Result
def hoeffding(X: Axes) -> Declaration:
    """low <= X <= high gives Pr(mean(X, n) - E(X) >= t) <= exp(-2 * n * t**2 / (high - low)**2)"""

    def proof(law: Term, g: Term) -> list[Theorem]:
        best, m = 4 * t / width**2, expect(law, g)
        sign = divided(divided(assume(t >= 0), width), width)
        lemma = cite(hoeffding_lemma, law, g, best)
        tail = cite(sample_chernoff, law, g, m + t, best, best * m + best**2 * width**2 / 8, sign, lemma)
        return [tail, cancelled(width, 2 * n * t**2 / width**2 * (1 + width / width))]

    return _tail(X, lambda error: error, _DECAY, [t >= 0], proof)


@Result
def hoeffding_lower(X: Axes) -> Declaration:
    """low <= X <= high gives Pr(E(X) - mean(X, n) >= t) <= exp(-2 * n * t**2 / (high - low)**2)"""
    return _tail(X, lambda error: -error, _DECAY, [t >= 0], lambda law, g: [_mirrored(hoeffding, law, g)])


@Result
def hoeffding_two_sided(X: Axes) -> Declaration:
    """low <= X <= high gives Pr(abs(mean(X, n) - E(X)) >= t) <= 2 * exp(-2 * n * t**2 / (high - low)**2)"""

    def proof(law: Term, g: Term) -> list[Theorem]:
        error = lam([law.sort], lambda D: expect(D, g) - expect(law, g))
        return [
            *either_side(law, error, lambda value: value >= t),
            cite(hoeffding, law, g),
            cite(hoeffding_lower, law, g),
        ]

    return _tail(X, abs, 2 * _DECAY, [t >= 0], proof)


def radius(count: Term | int, spread: Term = width, level: Term = delta) -> Term:
    """The deviation that `count` tails of Hoeffding's together reach with probability at most `level`."""
    return spread * SQRT(LOG(count / level) / (2 * n))


@Result
def _hoeffding_level() -> Declaration:
    """at Hoeffding's radius for x tails, each tail is at most delta / x"""
    logarithm = LOG(x / delta)

    def proof() -> list[Theorem]:
        sign = cite(log_nonnegative, x / delta, cite(le_div, 1, x, delta))
        positive, squared = root(logarithm / (2 * n), divided(sign, n))
        reach = times(positive, width)
        past = cite(square_monotone, radius(x), t, reach)
        enough = hence(width**2 * logarithm / (2 * n) <= t**2, past, times(squared, width**2))
        units = [
            cancelled(n, logarithm * (width / width) ** 2),
            cancelled(width, logarithm * (1 + width / width)),
        ]
        scaled = divided(divided(times(enough, 2 * n), width), width)
        return [
            cite(exp_monotone, -2 * n * t**2 / width**2, -logarithm, scaled, *units),
            cite(exp_neg_log_div, x, delta),
            reach,
        ]

    premises = [n >= 1, low < high, delta > 0, delta <= x, t >= radius(x)]
    return declare([x, t, low, high, delta, n], premises, (t >= 0) & (delta / x >= _DECAY), proof)


def _confidence(X: Axes, side: Callable[[Term], Term], tails: int, result: Result) -> Declaration:
    def proof(law: Term, g: Term) -> list[Theorem]:
        level = cite(_hoeffding_level, tails)
        return [level, cite(result, law, g, level)]

    return _tail(X, side, delta, [delta > 0, delta <= 1, t >= radius(tails)], proof)


@Result
def hoeffding_confidence(X: Axes) -> Declaration:
    """t >= (high - low) * sqrt(log(1 / delta) / (2 * n)) gives Pr(mean(X, n) - E(X) >= t) <= delta"""
    return _confidence(X, lambda error: error, 1, hoeffding)


@Result
def hoeffding_confidence_lower(X: Axes) -> Declaration:
    """t >= (high - low) * sqrt(log(1 / delta) / (2 * n)) gives Pr(E(X) - mean(X, n) >= t) <= delta"""
    return _confidence(X, lambda error: -error, 1, hoeffding_lower)


@Result
def hoeffding_confidence_two_sided(X: Axes) -> Declaration:
    """t >= (high - low) * sqrt(log(2 / delta) / (2 * n)) gives Pr(abs(mean(X, n) - E(X)) >= t) <= delta"""
    return _confidence(X, abs, 2, hoeffding_two_sided)
