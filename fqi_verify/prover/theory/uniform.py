"""Concentration for a finite family h[y] of variables at once, by the union bound.

These are the arguments of least-squares regression with the regression taken out. L is log(len(Y) / delta).
"""

# Tried with: over_samples

from collections.abc import Callable

from fqi_verify.kernel import EXP, LOG, Term, Theorem, assume, eq, exists, forall, lam, total, variables
from fqi_verify.language.definitions import expect, is_within, largest, variance
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, suppose, use
from fqi_verify.prover.theory import bernstein, hoeffding
from fqi_verify.prover.theory.events import chance, impossible, mgf, sample_chernoff, united, weakened
from fqi_verify.prover.theory.exponential import (
    exp_monotone,
    exp_neg_log_div,
    log_nonnegative,
    one_add_le_exp,
)
from fqi_verify.prover.theory.maxima import largest_le, le_largest, negated
from fqi_verify.prover.theory.moments import variance_nonnegative
from fqi_verify.prover.theory.reals import (
    am_gm,
    cancelled,
    div_le,
    divided,
    inverse_positive,
    le_div,
    mul_positive,
    sqrt_monotone,
    times,
)
from fqi_verify.prover.theory.samples import n, sampling
from fqi_verify.prover.theory.sums import size_at_least_one
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, granted, hence, prove

b, c, s, t, v, x, low, high, delta = variables("b c s t v x low high delta")

Radius = Callable[[Term], Term]

LEVEL = [delta > 0, delta <= 1]


def count(Y: Axes) -> Term:
    return total(Y, lambda *_: 1)


def shared_level(Y: Axes) -> tuple[Term, list[Theorem]]:
    """delta / len(Y), and that it is a level whose copies add up to delta."""
    some = cite(size_at_least_one, over=Y)
    positive = cite(mul_positive, delta, 1 / count(Y), cite(inverse_positive, count(Y), some))
    return delta / count(Y), [
        positive,
        cite(div_le, delta, 1, count(Y), some),
        cancelled(count(Y), delta, some),
    ]


def level_sign(Y: Axes) -> Theorem:
    """|- log(len(Y) / delta) >= 0."""
    return cite(
        log_nonnegative, count(Y) / delta, cite(le_div, 1, count(Y), delta, cite(size_at_least_one, over=Y))
    )


def chance_of_any(law: Term, Y: Axes, p: Callable[..., Term]) -> Term:
    """The probability that p(*y, D) holds for some y."""
    return chance(law, lambda D: exists(Y, lambda *y: p(*y, D)))


def each_weakened(
    law: Term, Y: Axes, p: Callable[..., Term], q: Callable[..., Term], reasons: Callable[..., Facts]
) -> Theorem:
    """|- chance_of_any(p) <= chance_of_any(q). `reasons(*y, D)` give that p(*y, D) implies q(*y, D)."""

    def at(D: Term, _: Theorem) -> Theorem:
        def none(absent: Theorem) -> Theorem:
            def here(*y: Term) -> Theorem:
                implied = prove(p(*y, D) >> q(*y, D), lambda: reasons(*y, D))
                return hence(~p(*y, D), implied, use(absent, *y))

            return every(Y, here)

        return suppose(forall(Y, lambda *y: ~q(*y, D)), none)

    return weakened(
        law, lambda D: exists(Y, lambda *y: p(*y, D)), lambda D: exists(Y, lambda *y: q(*y, D)), at
    )


@Result
def uniform_hoeffding(X: Axes, Y: Axes) -> Declaration:
    """hoeffding_confidence_two_sided for each of a bounded family at once, with log(2 * len(Y) / delta)"""
    [law], [h] = functions("law", X), functions("h", (*Y, *X))
    bounded = is_within(low, h, high)

    def error(*at: Term) -> Term:
        return abs(expect(at[-1], h(*at[:-1])) - expect(law, h(*at[:-1])))

    def proof() -> list[Theorem]:
        level, facts = shared_level(Y)

        def each(*y: Term) -> Theorem:
            return cite(
                hoeffding.hoeffding_confidence_two_sided,
                law,
                h(*y),
                t,
                low,
                high,
                level,
                use(assume(bounded), *y),
                *facts,
            )

        closed = each_weakened(law, Y, lambda *at: error(*at) > t, lambda *at: error(*at) >= t, lambda *_: [])
        return [closed, *united(law, Y, lambda *at: error(*at) >= t, each), *facts]

    premises = [*sampling(law), bounded, low < high, *LEVEL, t >= hoeffding.radius(2 * count(Y))]
    goal = chance_of_any(law, Y, lambda *at: error(*at) > t) <= delta
    return declare([law, h, t, low, high, delta, n], premises, goal, proof)


def _shortfall(law: Term, h: Term, by: Radius) -> Term:
    """For each y and D, how far the sample mean of g = h[y] is below its mean, less by(g)."""
    Y = h.sort.axes[: -len(law.sort.axes)]
    return lam([*Y, law.sort], lambda *at: expect(law, g := h(*at[:-1])) - expect(at[-1], g) - by(g))


def _falls_short(law: Term, h: Term, by: Radius) -> Callable[..., Term]:
    return lambda *at: _shortfall(law, h, by)(*at) > 0


def _largest_positive(law: Term, f: Term) -> Term:
    return chance(law, lambda D: largest(lam(f.sort.axes[:-1], lambda *y: f(*y, D))) > 0)


def some_shortfall(law: Term, h: Term, by: Radius) -> Term:
    """The chance that some sample mean falls short by more than its radius.

    It is written with a maximum: whether a root under `any` is defined would depend on the sample.
    """
    return _largest_positive(law, _shortfall(law, h, by))


@Result
def _largest_or_any(X: Axes, Y: Axes) -> Declaration:
    """the largest of a family is positive exactly as often as any of it is"""
    [law] = functions("law", X)
    [f] = functions("f", (*Y, law.sort))

    def same(D: Term, _: Theorem) -> list[Theorem]:
        each = lam(Y, lambda *y: f(*y, D))
        none = forall(Y, lambda *y: each(*y) <= 0)
        small = suppose(largest(each) <= 0, lambda h: prove(none, lambda *y: [h, cite(le_largest, each, *y)]))
        return [small, use(largest_le(Y), each, 0)]

    def proof() -> list[Theorem]:
        events = [
            lambda D: largest(lam(Y, lambda *y: f(*y, D))) > 0,
            lambda D: exists(Y, lambda *y: f(*y, D) > 0),
        ]
        return [weakened(law, p, q, same) for p, q in (events, events[::-1])]

    goal = eq(_largest_positive(law, f), chance_of_any(law, Y, lambda *at: f(*at) > 0))
    return declare([law, f, n], sampling(law), goal, proof)


def _as_any(law: Term, h: Term, by: Radius) -> Theorem:
    gaps = _shortfall(law, h, by)
    return use(_largest_or_any(law.sort.axes, gaps.sort.axes[:-1]), law, gaps, n, *map(assume, sampling(law)))


def misleads(law: Term, h: Term, level: Term = t) -> Callable[..., Term]:
    """The event, for each y, that the sample mean of h[y] is at most 0 although its mean exceeds `level`."""
    return lambda *at: (expect(at[-1], h(*at[:-1])) <= 0) & (expect(law, h(*at[:-1])) > level)


def by_variance(law: Term, Y: Axes) -> Radius:
    return lambda g: bernstein.radius(variance(law, g), 2 * b, LOG(count(Y) / delta))


def by_mean(law: Term, Y: Axes) -> Radius:
    return lambda g: bernstein.radius(v * expect(law, g), 2 * b, LOG(count(Y) / delta))


@Result
def uniform_bernstein(X: Axes, Y: Axes) -> Declaration:
    """bernstein_bounded_lower for each of a family with abs(h) <= b at once, with log(len(Y) / delta)"""
    [law], [h] = functions("law", X), functions("h", (*Y, *X))
    small, radius = forall((*Y, *X), lambda *at: abs(h(*at)) <= b), by_variance(law, Y)

    def proof() -> list[Theorem]:
        level, facts = shared_level(Y)

        def each(*y: Term) -> Theorem:
            return cite(
                bernstein.bernstein_bounded_lower,
                law,
                h(*y),
                radius(h(*y)),
                b,
                level,
                use(assume(small), *y),
                *facts,
            )

        return [_as_any(law, h, radius), *united(law, Y, _falls_short(law, h, radius), each), *facts]

    goal = some_shortfall(law, h, radius) <= delta
    return declare([law, h, b, delta, n], [*sampling(law), small, *LEVEL], goal, proof)


@Result
def uniform_variance_to_mean(X: Axes, Y: Axes) -> Declaration:
    """if each Var(h[y]) <= v * E(h[y]), the right side may replace the left in Bernstein's radius"""
    [law], [h] = functions("law", X), functions("h", (*Y, *X))
    controlled = forall(Y, lambda *y: variance(law, h(*y)) <= v * expect(law, h(*y)))
    wide, narrow = by_mean(law, Y), by_variance(law, Y)

    def proof() -> list[Theorem]:
        rate, sign = 2 * LOG(count(Y) / delta) / n, divided(level_sign(Y), n)

        def reasons(*at: Term) -> Theorem:
            g = h(*at[:-1])
            signs = [
                times(cite(variance_nonnegative, law, g), sign),
                times(use(assume(controlled), *at[:-1]), sign),
            ]
            return cite(sqrt_monotone, rate * variance(law, g), rate * v * expect(law, g), *signs)

        implied = each_weakened(law, Y, _falls_short(law, h, wide), _falls_short(law, h, narrow), reasons)
        return [implied, _as_any(law, h, wide), _as_any(law, h, narrow)]

    goal = some_shortfall(law, h, wide) <= some_shortfall(law, h, narrow)
    return declare([law, h, v, b, delta, n], [*sampling(law), controlled, *LEVEL], goal, proof)


def self_bounded(logarithm: Term) -> Term:
    """Where AM-GM puts an x that is at most Bernstein's radius for the variance v * x."""
    return (2 * v + 4 * b / 3) * logarithm / n


@Result
def uniform_self_bounding(X: Axes, Y: Axes) -> Declaration:
    """a sample mean at most 0 falls short by that radius, if the mean exceeds (2 v + 4 b / 3) L / n"""
    [law], [h] = functions("law", X), functions("h", (*Y, *X))
    radius = by_mean(law, Y)

    def proof() -> list[Theorem]:
        rate = divided(level_sign(Y), n)
        signs, weight = [times(rate, v), times(rate, b)], 2 * v * LOG(count(Y) / delta) / n
        implied = each_weakened(
            law,
            Y,
            misleads(law, h),
            _falls_short(law, h, radius),
            lambda *at: [use(am_gm(), expect(law, h(*at[:-1])), weight), *signs],
        )
        return [implied, _as_any(law, h, radius)]

    goal = chance_of_any(law, Y, misleads(law, h)) <= some_shortfall(law, h, radius)
    premises = [*sampling(law), v >= 0, b >= 0, *LEVEL, t >= self_bounded(LOG(count(Y) / delta))]
    return declare([law, h, t, v, b, delta, n], premises, goal, proof)


def hides(h: Term, u: Term, level: Term = t) -> Callable[..., Term]:
    """The event, for each y, that the sample mean of h[y] is at most 0 although u[y] exceeds `level`."""
    return lambda *at: (expect(at[-1], h(*at[:-1])) <= 0) & (u(*at[:-1]) > level)


@Result
def uniform_selection(X: Axes, Y: Axes) -> Declaration:
    """if each E(exp(-s * h[y])) <= exp(b - c * u[y]), a sample mean at most 0 seldom hides a large u[y]

    Some u[y] above (b + log(len(Y) / delta) / n) / c is hidden with probability at most delta.
    """
    [law], [h], [u] = functions("law", X), functions("h", (*Y, *X)), functions("u", Y)
    logarithm, event = LOG(count(Y) / delta), hides(h, u)
    light = forall(Y, lambda *y: mgf(law, h(*y), -s) <= EXP(b - c * u(*y)))
    large_enough = t >= (b + logarithm / n) / c

    def proof() -> list[Theorem]:
        level, facts = shared_level(Y)
        enough = [
            times(times(assume(large_enough), c), n),
            cancelled(c, (b + logarithm / n) * n),
            cancelled(n, logarithm),
        ]
        at_level = cite(exp_neg_log_div, count(Y), delta, cite(size_at_least_one, over=Y))

        def each(*y: Term) -> Theorem:
            g, mine, rate = h(*y), lambda D: event(*y, D), b - c * u(*y)

            def large(above: Theorem) -> Theorem:
                tail = cite(sample_chernoff, law, negated(g), 0, s, rate, use(assume(light), *y))
                decay = cite(exp_monotone, n * rate, -logarithm, times(times(above, c), n), *enough)
                wider = weakened(law, mine, lambda D: expect(D, g) <= 0, lambda *_: [])
                return hence(chance(law, mine) <= level, wider, tail, decay, at_level)

            def small(under: Theorem) -> Theorem:
                return impossible(law, mine, lambda *_: under)

            cases = [suppose(u(*y) > t, large), suppose(u(*y) <= t, small)]
            return hence(chance(law, mine) <= level, *cases, *facts)

        return [*united(law, Y, event, each), *facts]

    premises = [*sampling(law), light, s >= 0, c > 0, *LEVEL, large_enough]
    return declare([law, h, u, t, s, b, c, delta, n], premises, chance_of_any(law, Y, event) <= delta, proof)


@Result
def uniform_chernoff(X: Axes, Y: Axes) -> Declaration:
    """if each E(exp(-s * h[y])) <= 1 - c * E(h[y]), a sample mean at most 0 seldom hides a large mean

    Some mean above log(len(Y) / delta) / (c * n) is hidden with probability at most delta.
    """
    [law], [h] = functions("law", X), functions("h", (*Y, *X))
    means = lam(Y, lambda *y: expect(law, h(*y)))
    light = forall(Y, lambda *y: mgf(law, h(*y), -s) <= 1 - c * means(*y))

    def proof() -> Theorem:
        lighter = prove(
            forall(Y, lambda *y: mgf(law, h(*y), -s) <= EXP(-c * means(*y))),
            lambda *y: [use(assume(light), *y), cite(one_add_le_exp, -c * means(*y))],
        )
        return granted(use(uniform_selection(X, Y), law, h, means, t, s, 0, c, delta, n), lighter)

    premises = [*sampling(law), light, s >= 0, c > 0, *LEVEL, t >= LOG(count(Y) / delta) / (c * n)]
    goal = chance_of_any(law, Y, misleads(law, h)) <= delta
    return declare([law, h, t, s, c, delta, n], premises, goal, proof)
