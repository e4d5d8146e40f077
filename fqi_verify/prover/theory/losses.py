"""The squared loss of one regression, its excess over that of the backup, and the member that minimises it.

A row of data is a pair, a reward and a next state. Given the pair, the target has mean T(g).
"""

# Tried with: is_member, loss, target, excess, transitions, fit

from collections.abc import Callable
from fractions import Fraction

from fqi_verify.discounted import (
    CHANCES,
    REWARDS,
    TRANSITION,
    S,
    U,
    excess,
    fit,
    is_complete,
    is_discount,
    is_fit,
    is_kernel,
    is_member,
    is_noise,
    loss,
    max_a,
    members,
    target,
    transitions,
)
from fqi_verify.kernel import Sort, Term, Theorem, assume, eq, forall, lam, total, variables
from fqi_verify.language.definitions import (
    difference,
    expect,
    is_distribution,
    is_within,
    pointwise,
    square,
    variance,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, nonlinear, split, use
from fqi_verify.prover.theory.classes import backup_is_member, function_class, listed_member, of_members
from fqi_verify.prover.theory.expectations import (
    averaged,
    expect_constant,
    expect_within,
    mass_nonnegative,
    mass_total,
)
from fqi_verify.prover.theory.maxima import at_most, le_largest, max_a_within, maximiser
from fqi_verify.prover.theory.moments import (
    expect_square_nonnegative,
    variance_le_second_moment,
    variance_nonnegative,
)
from fqi_verify.prover.theory.reals import square_nonnegative, times
from fqi_verify.prover.theory.setting import MODEL, M, P, a, c, f, g, gamma, high, low, mu, other, r, s
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, points, prove

bottom, top, eps, m = variables("bottom top eps m")
chances, rewards = CHANCES, REWARDS
[D] = functions("D", TRANSITION)
NOISE = [chances, rewards, *MODEL]
NOISY = [is_kernel(P), is_noise(chances, rewards, r)]
SAMPLED = [*NOISY, is_distribution(mu)]
ROWS, TARGET, MISS = transitions(P, chances, mu), target(gamma, rewards, g), difference(f, M.T(g))
Y = excess(gamma, P, r, rewards, f, g)


def outcome(state: Term, action: Term) -> Term:
    """The law of the rest of a row, given its pair."""
    return lam([U, S], lambda u, t: chances(state, action, u) * P(state, action, t))


def _loss(data: Term, x: Term, y: Term = g) -> Term:
    return loss(gamma, rewards, data, x, y)


@Result
def outcome_is_distribution() -> Declaration:
    """at each pair, the reward and the next state have a joint distribution"""

    def proof() -> list[Theorem]:
        law = split(use(assume(NOISY[1]), s, a))[0]
        signs = every(
            [U, S],
            lambda u, t: times(
                cite(mass_nonnegative, chances(s, a), u, law), cite(mass_nonnegative, P(s, a), t)
            ),
        )
        return [
            signs,
            cite(expect_constant, P(s, a), total([U], chances(s, a))),
            cite(mass_total, chances(s, a), law),
        ]

    return declare([s, a, chances, rewards, P, r], NOISY, is_distribution(outcome(s, a)), proof)


@Result
def target_mean() -> Declaration:
    """at each pair, the mean of target(g) is T(g)"""

    def proof() -> list[Theorem]:
        law, mean = split(use(assume(NOISY[1]), s, a))
        first = cite(expect_constant, P(s, a), expect(chances(s, a), rewards(s, a)))
        return [mean, first, cite(expect_constant, chances(s, a), gamma * expect(P(s, a), max_a(g)), law)]

    return declare([g, s, a, *NOISE], NOISY, eq(expect(outcome(s, a), TARGET(s, a)), M.T(g)(s, a)), proof)


def _of_pair(x: Term) -> Term:
    return lam(TRANSITION, lambda state, action, _u, _t: x(state, action))


@Result
def rows_mean() -> Declaration:
    """E(transitions(mu), f) == E(mu, f), for a QFunction f"""

    def at(state: Term, action: Term) -> Theorem:
        return cite(
            expect_constant,
            outcome(state, action),
            f(state, action),
            cite(outcome_is_distribution, state, action),
        )

    return declare(
        [f, mu, chances, rewards, P, r],
        SAMPLED,
        eq(expect(ROWS, _of_pair(f)), expect(mu, f)),
        lambda: averaged(mu, at),
    )


@Result
def cross_term_vanishes() -> Declaration:
    """E(transitions(mu), f * (target(g) - T(g))) == 0, for a QFunction f"""
    product = pointwise(lambda x, y, z: x * (y - z), _of_pair(f), TARGET, _of_pair(M.T(g)))

    def proof() -> list[Theorem]:
        means = averaged(
            mu, lambda state, action: times(cite(target_mean, g, state, action), f(state, action))
        )
        return [means, cite(rows_mean, pointwise(lambda x, y: x * y, f, M.T(g)))]

    return declare([f, g, mu, *NOISE], SAMPLED, eq(expect(ROWS, product), 0), proof)


@Result
def loss_decomposition() -> Declaration:
    """loss(transitions(mu), f, g) == E(mu, (f - T(g))**2) + loss(transitions(mu), T(g), g)"""
    return declare(
        [f, g, mu, *NOISE],
        SAMPLED,
        eq(_loss(ROWS, f), expect(mu, square(MISS)) + _loss(ROWS, M.T(g))),
        lambda: [cite(cross_term_vanishes, MISS), cite(rows_mean, square(MISS))],
    )


@Result
def backup_minimises_loss() -> Declaration:
    """loss(transitions(mu), T(g), g) <= loss(transitions(mu), f, g)"""
    goal = _loss(ROWS, M.T(g)) <= _loss(ROWS, f)
    return declare(
        [f, g, mu, *NOISE],
        SAMPLED,
        goal,
        lambda: [cite(loss_decomposition), cite(expect_square_nonnegative, mu, MISS)],
    )


@Result
def excess_mean() -> Declaration:
    """E(transitions(mu), excess(f, g)) == E(mu, (f - T(g))**2)"""
    return declare(
        [f, g, mu, *NOISE],
        SAMPLED,
        eq(expect(ROWS, Y), expect(mu, square(MISS))),
        lambda: cite(loss_decomposition),
    )


@Result
def target_within() -> Declaration:
    """bottom <= g <= top keeps target(g) there too, if the rewards lie in (1 - gamma) * [bottom, top]"""
    paid = is_within(low, rewards, high)

    def proof(state: Term, action: Term, u: Term, t: Term) -> list[Theorem]:
        sides = split(use(cite(max_a_within, g, bottom, top), t))
        return [use(assume(paid), state, action, u), *(times(side, gamma) for side in sides)]

    premises = [
        is_discount(gamma),
        paid,
        is_within(bottom, g, top),
        (1 - gamma) * bottom <= low,
        high <= (1 - gamma) * top,
    ]
    return declare(
        [g, bottom, top, low, high, rewards, gamma], premises, is_within(bottom, TARGET, top), proof
    )


TARGETS_BOUNDED = is_within(bottom, TARGET, top)


@Result
def backup_within_targets() -> Declaration:
    """bottom <= target(g) <= top gives bottom <= T(g) <= top"""

    def proof(state: Term, action: Term) -> list[Theorem]:
        facts = [cite(outcome_is_distribution, state, action), use(assume(TARGETS_BOUNDED), state, action)]
        mean = cite(expect_within, outcome(state, action), TARGET(state, action), bottom, top, *facts)
        return [mean, cite(target_mean, g, state, action)]

    return declare([g, bottom, top, *NOISE], [*NOISY, TARGETS_BOUNDED], is_within(bottom, M.T(g), top), proof)


@Result
def excess_factor_le() -> Declaration:
    """f and target(g) in an interval of width W give abs(f + T(g) - 2 * target(g)) <= 2 * W"""
    premises = [is_within(bottom, f, top), TARGETS_BOUNDED]
    factor = pointwise(lambda x, y, z: abs(x + y - 2 * z), _of_pair(f), _of_pair(M.T(g)), TARGET)

    def proof(*row: Term) -> list[Theorem]:
        at_pair = [use(fact, *row[:2]) for fact in (assume(premises[0]), cite(backup_within_targets))]
        return [*at_pair, use(assume(TARGETS_BOUNDED), *row)]

    goal = at_most(factor, 2 * (top - bottom))
    return declare([f, g, bottom, top, *NOISE], [*NOISY, *premises], goal, proof)


@Result
def excess_square_le(X: Axes) -> Declaration:
    """y of mean m gives E(nu, ((c - y)**2 - (m - y)**2)**2) <= 4/3 * W**2 * (c - m)**2

    Both y and c lie in [bottom, top], an interval of width W.
    """
    nu, y = functions("nu y", X)
    bounded, centred, miss = is_within(bottom, y, top), eq(expect(nu, y), m), (c - m) ** 2
    ends = [bottom <= c, c <= top]

    def proof() -> list[Theorem]:
        # The mean is miss * (miss + 4 Var y), and Var y is at most (m - bottom) (top - m).
        weight = cite(square_nonnegative, c - m)
        spread = averaged(nu, lambda *x: times(times(*split(use(assume(bounded), *x))), weight))
        worst = nonlinear(
            miss + 4 * (m - bottom) * (top - m) <= Fraction(4, 3) * (top - bottom) ** 2, *map(assume, ends)
        )
        linear = times(assume(centred), miss * (top + bottom - c - m))
        return [spread, linear, times(worst, weight), cite(expect_constant, nu, (c**2 - m**2) ** 2)]

    gap = pointwise(lambda z: (c - z) ** 2 - (m - z) ** 2, y)
    goal = expect(nu, square(gap)) <= Fraction(4, 3) * (top - bottom) ** 2 * miss
    return declare([nu, y, m, c, bottom, top], [is_distribution(nu), centred, bounded, *ends], goal, proof)


def over_pairs(at_a_pair: Result) -> Theorem:
    """The mean under mu of a result about the target at one pair, its mean T(g), and the guess f there."""

    def at(*pair: Term) -> Theorem:
        facts = [
            cite(outcome_is_distribution, *pair),
            cite(target_mean, g, *pair),
            use(assume(TARGETS_BOUNDED), *pair),
            use(assume(is_within(bottom, f, top)), *pair),
        ]
        return cite(at_a_pair, outcome(*pair), TARGET(*pair), M.T(g)(*pair), f(*pair), *facts)

    return averaged(mu, at)


def _moment_bound(moment: Term, factor: Fraction | int, proof: Callable[[], Facts]) -> Declaration:
    premises = [*SAMPLED, is_within(bottom, f, top), TARGETS_BOUNDED]
    return declare(
        [f, g, mu, bottom, top, *NOISE],
        premises,
        moment <= factor * (top - bottom) ** 2 * expect(ROWS, Y),
        proof,
    )


@Result
def excess_second_moment() -> Declaration:
    """f and target(g) in an interval of width W give E(Y**2) <= 4/3 * W**2 * E(Y), for Y = excess(f, g)"""
    return _moment_bound(
        expect(ROWS, square(Y)),
        Fraction(4, 3),
        lambda: [over_pairs(excess_square_le), times(cite(excess_mean), (top - bottom) ** 2)],
    )


@Result
def excess_variance_sharp() -> Declaration:
    """f and target(g) in an interval of width W give Var(Y) <= 4/3 * W**2 * E(Y), for Y = excess(f, g)"""
    return _moment_bound(
        variance(ROWS, Y),
        Fraction(4, 3),
        lambda: [cite(excess_second_moment), cite(variance_le_second_moment, ROWS, Y)],
    )


@Result
def excess_variance() -> Declaration:
    """f and target(g) in an interval of width W give Var(Y) <= 4 * W**2 * E(Y), for Y = excess(f, g)"""
    return _moment_bound(
        variance(ROWS, Y), 4, lambda: [cite(excess_variance_sharp), cite(variance_nonnegative, ROWS, Y)]
    )


@Result
def fit_is_fit(K: Sort) -> Declaration:
    """is_fit(fit(F, D, g), F, D, g)"""
    F = function_class(K)
    merits = lam([K], lambda i: -_loss(D, F(i)))

    def proof() -> list[Theorem]:
        [best], attained = maximiser(merits)
        least = prove(
            forall([K], lambda i: _loss(D, F(best)) <= _loss(D, F(i))),
            lambda i: [*attained, cite(le_largest, merits, i)],
        )
        return [listed_member(F, best), least]

    return declare(
        [F, D, g, rewards, gamma], [], is_fit(gamma, rewards, F, D, fit(gamma, rewards, F, D, g), g), proof
    )


@Result
def fit_beats_member(K: Sort) -> Declaration:
    """is_fit(f, F, D, g) and other in F give loss(D, f, g) <= loss(D, other, g)"""
    F, fitted = function_class(K), is_fit(gamma, rewards, function_class(K), D, f, g)
    return declare(
        [F, D, f, g, other, rewards, gamma],
        [fitted, is_member(F, other)],
        _loss(D, f) <= _loss(D, other),
        lambda: of_members(lambda x: _loss(D, f) <= _loss(D, x), F, [other], split(assume(fitted))[1]),
    )


def deviates_little(x: Term, y: Term) -> Term:
    return abs(_loss(D, x, y) - _loss(ROWS, x, y)) <= eps


def uniformly_close(F: Term) -> Term:
    """Assumption 1 of the lecture."""
    return forall([members(F)] * 2, lambda i, j: deviates_little(F(i), F(j)))


@Result
def deviation_nonnegative(K: Sort) -> Declaration:
    """a uniform deviation of eps over F gives eps >= 0"""
    F = function_class(K)
    close = uniformly_close(F)
    over = [F, D, mu, eps, chances, rewards, gamma, P]
    return declare(over, [close], eps >= 0, lambda: use(assume(close), *points((K, K))))


@Result
def member_loss_close(K: Sort) -> Declaration:
    """a uniform deviation of eps over F gives abs(loss(D, f, g) - loss(transitions(mu), f, g)) <= eps in F"""
    F = function_class(K)
    return declare(
        [F, D, f, g, mu, eps, chances, rewards, gamma, P],
        [uniformly_close(F), is_member(F, f), is_member(F, g)],
        deviates_little(f, g),
        lambda: of_members(deviates_little, F, [f, g], assume(uniformly_close(F))),
    )


@Result
def fit_error_le(K: Sort) -> Declaration:
    """is_fit(f, F, D, g), in a complete F that holds g, gives E(mu, (f - T(g))**2) <= 2 * eps

    Here eps bounds the deviation of the loss on D from its mean, over all pairs of members.
    """
    F, fitted = function_class(K), is_fit(gamma, rewards, function_class(K), D, f, g)

    def proof() -> list[Theorem]:
        facts = [cite(backup_is_member, F, g), split(assume(fitted))[0]]
        close = [cite(member_loss_close, F, D, x, *facts) for x in (f, M.T(g))]
        return [cite(loss_decomposition), *close, cite(fit_beats_member, F, *facts, other=M.T(g))]

    premises = [*SAMPLED, is_complete(*MODEL, F), is_member(F, g), fitted, uniformly_close(F)]
    return declare([F, D, f, g, mu, eps, *NOISE], premises, expect(mu, square(MISS)) <= 2 * eps, proof)
