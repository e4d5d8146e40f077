"""The fast rate for a class that need not be complete.

The fit is compared with the member nearest to the backup, and pays for the distance between those two. The
largest such distance in F is its inherent Bellman error: in the sup norm, or as a mean square under the data.
"""

from collections.abc import Callable
from fractions import Fraction

from fqi_verify.discounted import fit, members, squared_error, target
from fqi_verify.kernel import EXP, LOG, App, Sort, Term, Theorem, Var, assume, eq, exists, forall, lam, unfold
from fqi_verify.language.definitions import (
    difference,
    expect,
    is_distribution,
    is_within,
    largest,
    pointwise,
    size,
    smaller,
    smallest,
    square,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, split, suppose, use
from fqi_verify.prover.theory.classes import function_class
from fqi_verify.prover.theory.events import chance, mgf, weakened
from fqi_verify.prover.theory.expectations import averaged, expect_within
from fqi_verify.prover.theory.exponential import (
    above_taylor,
    below_taylor,
    exp_add,
    exp_below_chord,
    exp_monotone,
    exp_positive,
    exp_zero,
    one_add_le_exp,
)
from fqi_verify.prover.theory.hoeffding import hoeffding_lemma
from fqi_verify.prover.theory.losses import (
    NOISE,
    ROWS,
    SAMPLED,
    TARGET,
    TARGETS_BOUNDED,
    backup_within_targets,
    bottom,
    fit_is_fit,
    m,
    outcome,
    outcome_is_distribution,
    rewards,
    target_mean,
    top,
)
from fqi_verify.prover.theory.maxima import abs_le_sup_norm, le_largest, maximiser, negated
from fqi_verify.prover.theory.moments import expect_square_nonnegative, norm_squared
from fqi_verify.prover.theory.reals import (
    cancelled,
    divided,
    inverse_positive,
    mul_positive,
    square_monotone,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.regression import (
    DATA,
    DRAWN,
    WIDTH,
    any_error,
    bounded,
    e,
    fit_error,
    fit_errors_union,
    for_family,
    listed_target_within,
    member_within,
    one_error,
    small_square,
)
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import MODEL, M, c, f, g, gamma, mu, other
from fqi_verify.prover.theory.uniform import LEVEL, b, delta, hides, shared_level, uniform_selection
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, hence

eta, rival = Var("eta"), Var("rival")

# 1 / (1 - exp(-1/4)), and that times 3/4 and times exp(3/4) - 1, each rounded up.
SAMPLING, IN_SUP_NORM, IN_MEAN = Fraction("4.521"), Fraction("3.391"), Fraction("5.05")
TILT = 1 / (2 * WIDTH**2)
COMPARED = [*SAMPLED, is_within(bottom, f, top), is_within(bottom, other, top), TARGETS_BOUNDED, bottom < top]


def _share(x: Term) -> Term:
    return x**2 / WIDTH**2


def _share_within(x: Term, *facts: Theorem) -> list[Theorem]:
    """Facts that give 0 <= _share(x) <= 1, from facts that give abs(x) <= W."""
    ends = [divided(divided(known, WIDTH), WIDTH) for known in small_square(x, *facts)]
    return [*ends, cancelled(WIDTH, 1 + WIDTH / WIDTH)]


def _fall(x: Term) -> Term:
    return 1 - _share(x) / SAMPLING


def _rise(x: Term) -> Term:
    return EXP(3 * _share(x) / 4)


@Result
def _comparison_mgf_at_a_pair(X: Axes) -> Declaration:
    """for y of mean m, Hoeffding's lemma on (c - y)**2 - (rival - y)**2: one factor for each miss of m"""
    nu, y = functions("nu y", X)
    centred, quarter = eq(expect(nu, y), m), Fraction(1, 4)
    slope, offset = 2 * TILT * (c - rival), TILT * (rival**2 - c**2)

    def proof() -> list[Theorem]:
        exponent, mine, its = (
            slope * expect(nu, y) + slope**2 * WIDTH**2 / 8,
            _share(c - m),
            _share(rival - m),
        )
        ends = _share_within(c - m, cite(expect_within, nu, y, bottom, top))
        separated = [
            times(assume(centred), slope),
            cancelled(WIDTH, (1 + WIDTH / WIDTH) * _share(c - rival)),
            cite(square_nonnegative, (c + rival - 2 * m) / WIDTH),
        ]
        series = times(use(above_taylor(4), quarter, []), cite(exp_positive, -quarter))
        drop = hence(
            SAMPLING * (1 - EXP(-quarter)) >= 1, series, cite(exp_add, quarter, -quarter), cite(exp_zero)
        )
        falls = hence(
            EXP(-mine / 4) <= _fall(c - m),
            cite(exp_below_chord, -quarter, mine, *ends),
            times(drop, mine, *ends),
        )
        return [
            averaged(nu, lambda *x: cite(exp_add, offset, slope * y(*x))),
            times(cite(hoeffding_lemma, nu, y, slope, bottom, top), cite(exp_positive, offset)),
            cite(exp_add, offset, exponent),
            cite(exp_monotone, offset + exponent, (3 * its - mine) / 4, *separated),
            cite(exp_add, -mine / 4, 3 * its / 4),
            times(falls, cite(exp_positive, 3 * its / 4)),
        ]

    gap = pointwise(lambda z: (c - z) ** 2 - (rival - z) ** 2, y)
    premises = [is_distribution(nu), centred, is_within(bottom, y, top), bottom <= c, c <= top, bottom < top]
    goal = mgf(nu, gap, -TILT) <= _fall(c - m) * _rise(rival - m)
    return declare([nu, y, m, c, rival, bottom, top], premises, goal, proof)


def regret(x: Term, y: Term, previous: Term = g) -> Term:
    """The squared error of x less that of y, for each row."""
    targets = target(gamma, rewards, previous)
    return difference(squared_error(x, targets), squared_error(y, targets))


def mean_square(x: Term, previous: Term = g) -> Term:
    return expect(mu, square(difference(x, M.T(previous))))


def _largest_gap(x: Term, previous: Term = g) -> Term:
    return sup_norm(difference(x, M.T(previous)))


def _light(x: Term, y: Term, cost: Term, previous: Term = g) -> Term:
    exponent = (cost - mean_square(x, previous)) / (SAMPLING * WIDTH**2)
    return mgf(ROWS, regret(x, y, previous), -TILT) <= EXP(exponent)


def _at_a_pair(*pair: Term) -> tuple[Theorem, list[tuple[Term, list[Theorem]]]]:
    """The bound given the pair. For f and for `other`, the miss there, and that its share is in [0, 1]."""
    backup, between = M.T(g)(*pair), use(cite(backup_within_targets), *pair)
    ends = [use(assume(is_within(bottom, x, top)), *pair) for x in (f, other)]
    facts = [
        cite(outcome_is_distribution, *pair),
        cite(target_mean, g, *pair),
        use(assume(TARGETS_BOUNDED), *pair),
    ]
    values = outcome(*pair), TARGET(*pair), backup, f(*pair), other(*pair)
    misses = [x(*pair) - backup for x in (f, other)]
    bound = cite(_comparison_mgf_at_a_pair, *values, *facts, *ends)
    return bound, [(miss, _share_within(miss, between, *ends)) for miss in misses]


@Result
def comparison_mgf() -> Declaration:
    """sup_norm(other - T(g)) <= eta bounds E(exp(-Z / (2 * W**2))), for Z the loss of f less that of other

    The bound is exp((3.391 * eta**2 - E(mu, (f - T(g))**2)) / (4.521 * W**2)).
    """
    worst = IN_SUP_NORM * _share(eta) / SAMPLING

    def at(*pair: Term) -> Theorem:
        bound, [(mine, ends), (its, signs)] = _at_a_pair(*pair)
        near = cite(square_monotone, its, eta, cite(abs_le_sup_norm, difference(other, M.T(g)), *pair))
        larger = cite(exp_monotone, 3 * _share(its) / 4, worst, divided(divided(near, WIDTH), WIDTH), *signs)
        given = mgf(outcome(*pair), regret(f, other)(*pair), -TILT)
        return hence(given <= _fall(mine) * EXP(worst), bound, times(larger, _fall(mine), *ends))

    def proof() -> list[Theorem]:
        fall = -mean_square(f) / (SAMPLING * WIDTH**2)
        line = times(cite(one_add_le_exp, fall), cite(exp_positive, worst))
        return [averaged(mu, at), line, cite(exp_add, fall, worst)]

    premises = [*COMPARED, _largest_gap(other) <= eta]
    goal = _light(f, other, IN_SUP_NORM * eta**2)
    return declare([f, other, g, eta, mu, bottom, top, *NOISE], premises, goal, proof)


@Result
def comparison_mgf_in_mean() -> Declaration:
    """comparison_mgf with 5.05 * eta for 3.391 * eta**2, if E(mu, (other - T(g))**2) <= eta"""
    near, slope, end = mean_square(other) <= eta, IN_MEAN / SAMPLING, Fraction(3, 4)

    def at(*pair: Term) -> Theorem:
        bound, [(mine, ends), (its, signs)] = _at_a_pair(*pair)
        chord = [
            cite(exp_below_chord, end, _share(its), *signs),
            times(below_taylor(8, end), _share(its), *signs),
        ]
        rises = hence(_rise(its) <= 1 + slope * _share(its), *chord, *signs)
        given = mgf(outcome(*pair), regret(f, other)(*pair), -TILT)
        facts = [bound, times(rises, _fall(mine), *ends), times(ends[0], signs[0])]
        return hence(given <= _fall(mine) + slope * _share(its), *facts)

    def proof() -> list[Theorem]:
        line = cite(one_add_le_exp, (IN_MEAN * eta - mean_square(f)) / (SAMPLING * WIDTH**2))
        return [averaged(mu, at), line, divided(divided(assume(near), WIDTH), WIDTH)]

    goal = _light(f, other, IN_MEAN * eta)
    return declare([f, other, g, eta, mu, bottom, top, *NOISE], [*COMPARED, near], goal, proof)


def _enough(cost: Term, count: Term) -> Term:
    return e >= cost + SAMPLING * WIDTH**2 * LOG(count / delta) / n


@Result
def fit_error_by_comparison(K: Sort) -> Declaration:
    """comparison_mgf against one member, with b for 3.391 * eta**2, bounds the squared error of the fit

    It exceeds b + 4.521 * W**2 * log(len(F) / delta) / n with probability at most delta.
    """
    F, j = function_class(K), Var("j", K)
    regrets, errors = lam([K], lambda i: regret(F(i), F(j))), lam([K], lambda i: mean_square(F(i)))
    event, rate = hides(regrets, errors, e), 1 / (SAMPLING * WIDTH**2)

    def hidden(D: Term, _: Theorem) -> list[Theorem]:
        best = fit(gamma, rewards, F, D, g)
        listed = unfold(best)
        assert isinstance(listed, App)
        return [
            suppose(forall([K], lambda i: ~event(i, D)), lambda none: use(none, *listed.args)),
            use(split(cite(fit_is_fit, F, D))[1], j),
            cite(norm_squared, difference(best, M.T(g)), mu),
        ]

    def proof() -> list[Theorem]:
        signs = cite(mul_positive, 1 / WIDTH, 1 / WIDTH, cite(inverse_positive, WIDTH))
        unit = cancelled(WIDTH, b * (1 + WIDTH / WIDTH))
        return [
            for_family(uniform_selection, regrets, [errors, e, TILT, b * rate, rate, delta], signs, unit),
            weakened(
                ROWS, lambda D: fit_error(F, D, g) > e, lambda D: exists([K], lambda i: event(i, D)), hidden
            ),
        ]

    light = forall([K], lambda i: _light(F(i), F(j), b))
    premises = [*DRAWN, light, bottom < top, *LEVEL, _enough(b, size(K))]
    return declare([F, g, j, b, e, bottom, top, delta, *DATA], premises, one_error(F) <= delta, proof)


Distance = Callable[[Term, Term], Term]


def _distances(F: Term, distance: Distance) -> Term:
    """For each member j, the distance of each member i from its backup."""
    return lam([members(F)] * 2, lambda j, i: distance(F(i), F(j)))


def _nearest(F: Term, distance: Distance) -> Term:
    return lam([members(F)], lambda j: smallest(_distances(F, distance)(j)))


@Result
def inherent_error_nonnegative(K: Sort) -> Declaration:
    """max(min(E(mu, (u - T(v))**2) for u in F) for v in F) >= 0"""
    F, j = function_class(K), Var("j", K)
    nearest = _nearest(F, mean_square)

    def proof() -> list[Theorem]:
        [best], attained = maximiser(negated(_distances(F, mean_square)(j)))
        sign = cite(expect_square_nonnegative, mu, difference(F(best), M.T(F(j))))
        return [*attained, sign, cite(le_largest, nearest, j)]

    return declare([F, mu, *MODEL], [is_distribution(mu)], largest(nearest) >= 0, proof)


def _every_fit(
    F: Var, over: list[Var], near: list[Term], cost: Term, proof: Callable[[], Facts]
) -> Declaration:
    premises = [*DRAWN, *bounded(F), bottom < top, *LEVEL, *near, _enough(cost, size(members(F)) ** 2)]
    return declare(
        [F, *over, e, bottom, top, delta, *DATA], premises, chance(ROWS, any_error(F)) <= delta, proof
    )


def _by_nearest(K: Sort, distance: Distance, cost: Term, comparison: Result) -> Declaration:
    F = function_class(K)
    distances, nearest = _distances(F, distance), _nearest(F, distance)

    def one(j: Term) -> Theorem:
        [best], attained = maximiser(negated(distances(j)))
        near = hence(distances(j, best) <= eta, *attained, cite(le_largest, nearest, j))
        facts = [near, member_within(F, best), listed_target_within(F, j)]
        light = every([K], lambda i: cite(comparison, F(i), F(best), F(j), member_within(F, i), *facts))
        level, shared = shared_level((K,))
        return cite(fit_error_by_comparison, F, F(j), best, cost, light, *shared, delta=level)

    return _every_fit(
        F, [eta], [largest(nearest) <= eta], cost, lambda: cite(fit_errors_union, F, every([K], one))
    )


@Result
def fit_errors_misspecified(K: Sort) -> Declaration:
    """if each T(g) of F is within eta of F, Pr(some fit has a squared error above e) <= delta

    Here e = 3.391 * eta**2 + 4.521 * W**2 * log(len(F)**2 / delta) / n, and eta is in the sup norm.
    """
    return _by_nearest(K, _largest_gap, IN_SUP_NORM * eta**2, comparison_mgf)


@Result
def fit_errors_misspecified_in_mean(K: Sort) -> Declaration:
    """fit_errors_misspecified with 5.05 * eta for 3.391 * eta**2, if eta is a mean square under mu"""
    return _by_nearest(K, mean_square, IN_MEAN * eta, comparison_mgf_in_mean)


@Result
def fit_errors_misspecified_either(K: Sort) -> Declaration:
    """fit_errors_misspecified or fit_errors_misspecified_in_mean, whichever has the smaller e"""
    F = function_class(K)
    worst, mean = (largest(_nearest(F, distance)) for distance in (_largest_gap, mean_square))
    first, second = IN_SUP_NORM * worst**2, IN_MEAN * mean

    def proof() -> list[Theorem]:
        return [
            suppose(first <= second, lambda less: cite(fit_errors_misspecified, F, worst, less)),
            suppose(first > second, lambda less: cite(fit_errors_misspecified_in_mean, F, mean, less)),
        ]

    return _every_fit(F, [], [], smaller(first, second), proof)
