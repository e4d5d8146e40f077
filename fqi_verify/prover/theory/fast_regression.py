"""The fit has a squared error of order log(len(F)) / n, by two arguments.

Both start from the excess loss Y. At the fit its sample mean is at most 0, and its mean is the squared error.
The first bounds the gap by Bernstein's inequality. The second bounds E exp(-Y / W**2) by Hoeffding's lemma.
"""

from collections.abc import Callable
from fractions import Fraction

from fqi_verify.kernel import (
    EXP,
    LOG,
    App,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    exists,
    forall,
    substitute,
    unfold,
)
from fqi_verify.language.definitions import (
    difference,
    expect,
    fit,
    is_complete,
    is_distribution,
    is_member,
    is_within,
    members,
    pointwise,
    size,
    variance,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, use
from fqi_verify.prover.theory import uniform
from fqi_verify.prover.theory.classes import backup_is_member, function_class, listed_member
from fqi_verify.prover.theory.events import chance, mgf, united, weakened
from fqi_verify.prover.theory.expectations import averaged, expect_within
from fqi_verify.prover.theory.exponential import above_taylor, exp_add, exp_convex, exp_positive, exp_zero
from fqi_verify.prover.theory.hoeffding import hoeffding_lemma
from fqi_verify.prover.theory.losses import (
    NOISE,
    NOISY,
    ROWS,
    SAMPLED,
    TARGET,
    TARGETS_BOUNDED,
    Y,
    backup_within_targets,
    bottom,
    excess_mean,
    excess_variance,
    fit_beats_member,
    fit_is_fit,
    m,
    outcome,
    outcome_is_distribution,
    rewards,
    target_mean,
    top,
)
from fqi_verify.prover.theory.moments import expect_square_nonnegative, norm_squared, variance_nonnegative
from fqi_verify.prover.theory.reals import (
    cancelled,
    div_le,
    divided,
    inverse_positive,
    mul_positive,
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
    excesses,
    fit_error,
    for_family,
    member_within,
    one_error,
    own_target,
    small_square,
)
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import MODEL, M, c, f, g, gamma, mu
from fqi_verify.prover.theory.sums import size_at_least_one
from fqi_verify.prover.theory.uniform import (
    LEVEL,
    b,
    by_mean,
    by_variance,
    chance_of_any,
    delta,
    level_sign,
    misleads,
    self_bounded,
    shared_level,
    v,
)
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, hence, prove

w = Var("w")
DROP = 1 - EXP(Fraction(-1, 2))


def _closed(F: Term) -> list[Term]:
    return [is_complete(*MODEL, F), is_member(F, g)]


@Result
def _fit_misleads(K: Sort) -> Declaration:
    """a fit with a squared error above e is a member whose Y has a mean above e and a sample mean at most 0"""
    F = function_class(K)
    event = misleads(ROWS, excesses(F), e)

    def at(D: Term, _: Theorem) -> list[Theorem]:
        best = fit(gamma, rewards, F, D, g)
        listed = unfold(best)
        assert isinstance(listed, App)
        return [
            suppose(forall([K], lambda i: ~event(i, D)), lambda none: use(none, *listed.args)),
            cite(
                fit_beats_member, F, D, best, g, M.T(g), cite(fit_is_fit, F, D), cite(backup_is_member, F, g)
            ),
            cite(excess_mean, best),
            cite(norm_squared, difference(best, M.T(g)), mu),
        ]

    def proof() -> Theorem:
        return weakened(
            ROWS, lambda D: fit_error(F, D, g) > e, lambda D: exists([K], lambda i: event(i, D)), at
        )

    return declare(
        [F, g, e, *DATA], [*DRAWN, *_closed(F)], one_error(F) <= chance_of_any(ROWS, (K,), event), proof
    )


def _excesses_small(F: Term, most: Term) -> Term:
    family = excesses(F)
    return forall(family.sort.axes, lambda *at: abs(family(*at)) <= most)


@Result
def excesses_within(K: Sort) -> Declaration:
    """abs(excess(f, g)) <= W**2 for f and g in F, if F and its targets lie in an interval of width W"""
    F = function_class(K)

    def proof() -> Theorem:
        targets = own_target(F)
        backups = cite(backup_within_targets, g, targets)

        def at(i: Term, *row: Term) -> list[Theorem]:
            y, ends = TARGET(*row), use(targets, *row)
            mine = small_square(F(i, *row[:2]) - y, ends, use(member_within(F, i), *row[:2]))
            return [*mine, *small_square(M.T(g)(*row[:2]) - y, ends, use(backups, *row[:2]))]

        return prove(_excesses_small(F, WIDTH**2), at)

    premises = [*NOISY, *bounded(F), is_member(F, g)]
    return declare([F, g, bottom, top, *NOISE], premises, _excesses_small(F, WIDTH**2), proof)


def _variances_small(F: Term, factor: Term) -> Term:
    family = excesses(F)
    return forall([members(F)], lambda i: variance(ROWS, family(i)) <= factor * expect(ROWS, family(i)))


@Result
def excess_variances(K: Sort) -> Declaration:
    """Var(Y) <= 4 * W**2 * E(Y) for Y = excess(f, g), for every f in F at once"""
    F = function_class(K)
    return declare(
        [F, g, bottom, top, mu, *NOISE],
        [*SAMPLED, *bounded(F), is_member(F, g)],
        _variances_small(F, 4 * WIDTH**2),
        lambda i: cite(excess_variance, F(i), own_target(F), member_within(F, i)),
    )


@Result
def excess_radius_defined(K: Sort) -> Declaration:
    """v >= 0 leaves no negative number under the root in Bernstein's radius, with Var(Y) or with v * E(Y)"""
    F, logarithm = function_class(K), LOG(size(K) / delta)
    family = excesses(F)

    def defined(spread: Term) -> Term:
        return 2 * spread * logarithm / n >= 0

    def proof(i: Term) -> list[Theorem]:
        miss, rate = difference(F(i), M.T(g)), divided(level_sign((K,)), n)
        mean = hence(
            expect(ROWS, family(i)) >= 0, cite(excess_mean, F(i)), cite(expect_square_nonnegative, mu, miss)
        )
        return [times(cite(variance_nonnegative, ROWS, family(i)), rate), times(times(mean, v), rate)]

    goal = forall([K], lambda i: defined(variance(ROWS, family(i))) & defined(v * expect(ROWS, family(i))))
    return declare([F, g, v, delta, *DATA], [*DRAWN, *LEVEL, v >= 0], goal, proof)


def _falls_short(F: Term, by: Callable[[Term, Axes], uniform.Radius]) -> Term:
    return uniform.some_shortfall(ROWS, excesses(F), by(ROWS, (members(F),)))


@Result
def excess_bernstein(K: Sort) -> Declaration:
    """abs(Y) <= b gives Bernstein's inequality for Y = excess(f, g) and every f in F, at log(len(F) / delta)"""
    F = function_class(K)
    return declare(
        [F, g, b, delta, *DATA],
        [*DRAWN, _excesses_small(F, b), *LEVEL],
        _falls_short(F, by_variance) <= delta,
        lambda: for_family(uniform.uniform_bernstein, excesses(F), [b, delta]),
    )


@Result
def excess_variance_to_mean(K: Sort) -> Declaration:
    """Var(Y) <= v * E(Y) for every f in F lets v * E(Y) stand for Var(Y) in that inequality"""
    F = function_class(K)
    return declare(
        [F, g, v, b, delta, *DATA],
        [*DRAWN, _variances_small(F, v), *LEVEL],
        _falls_short(F, by_mean) <= _falls_short(F, by_variance),
        lambda: for_family(uniform.uniform_variance_to_mean, excesses(F), [v, b, delta]),
    )


def _one_fit(F: Var, least: Term, proof: Callable[[], Facts]) -> Declaration:
    premises = [*DRAWN, *_closed(F), *bounded(F), bottom < top, *LEVEL, e >= least]
    return declare([F, g, e, bottom, top, delta, *DATA], premises, one_error(F) <= delta, proof)


def _by_bernstein(logarithm: Term) -> Term:
    return substitute(self_bounded(logarithm), {v: 4 * WIDTH**2, b: WIDTH**2})


def _by_hoeffdings_lemma(logarithm: Term, width: Term = WIDTH) -> Term:
    return width**2 * logarithm / (DROP * n)


@Result
def fit_error_bernstein(K: Sort) -> Declaration:
    """one fit has a squared error above 28/3 * W**2 * log(len(F) / delta) / n with probability at most delta"""
    F, most = function_class(K), WIDTH**2

    def proof() -> list[Theorem]:
        return [
            cite(_fit_misleads, F),
            for_family(
                uniform.uniform_self_bounding,
                excesses(F),
                [e, 4 * most, most, delta],
                cite(square_nonnegative, WIDTH),
            ),
            cite(excess_variance_to_mean, F, g, 4 * most, most, cite(excess_variances, F)),
            cite(excess_bernstein, F, g, most, cite(excesses_within, F)),
        ]

    return _one_fit(F, _by_bernstein(LOG(size(K) / delta)), proof)


@Result
def fast_rate_constant() -> Declaration:
    """exp(-1/2) < 1, and 0 < 1 / (1 - exp(-1/2)) <= 2.5415"""
    half, most = Fraction(1, 2), Fraction("2.5415")

    def proof() -> list[Theorem]:
        series = times(use(above_taylor(6), half, []), cite(exp_positive, -half))
        enough = hence(most * DROP >= 1, series, cite(exp_add, half, -half), cite(exp_zero))
        return [enough, cite(div_le, 1, most, DROP, enough), cite(inverse_positive, DROP, enough)]

    return declare([], [], (DROP > 0) & ~eq(DROP, 0) & (1 / DROP > 0) & (most >= 1 / DROP), proof)


@Result
def fast_rate_constant_scaled() -> Declaration:
    """c >= 0 gives c / (1 - exp(-1/2)) <= 2.5415 * c"""
    most = Fraction("2.5415")
    return declare(
        [c],
        [c >= 0],
        c / DROP <= most * c,
        lambda: times(hence(most >= 1 / DROP, cite(fast_rate_constant)), c),
    )


@Result
def _excess_mgf_at_a_pair(X: Axes) -> Declaration:
    """for y of mean m, and c, in [bottom, top]: the bound of excess_mgf on (c - y)**2 - (m - y)**2"""
    nu, y = functions("nu y", X)
    centred, share = eq(expect(nu, y), m), (c - m) ** 2 / WIDTH**2
    slope, offset = 2 * (c - m) / WIDTH**2, (m**2 - c**2) / WIDTH**2

    def proof() -> list[Theorem]:
        exponent = slope * expect(nu, y) + slope**2 * WIDTH**2 / 8
        unit = cancelled(WIDTH, 1 + WIDTH / WIDTH)
        sign, small = small_square(c - m, cite(expect_within, nu, y, bottom, top))
        ends = [divided(divided(known, WIDTH), WIDTH) for known in (sign, small)]
        return [
            averaged(nu, lambda *x: cite(exp_add, offset, slope * y(*x))),
            times(cite(hoeffding_lemma, nu, y, slope, bottom, top), cite(exp_positive, offset)),
            cite(exp_add, offset, exponent),
            times(assume(centred), slope),
            times(unit, share),
            cite(exp_convex, 0, Fraction(-1, 2), share, *ends, unit),
            times(cite(exp_zero), 1 - share),
        ]

    gap = pointwise(lambda z: (c - z) ** 2 - (m - z) ** 2, y)
    premises = [is_distribution(nu), centred, is_within(bottom, y, top), bottom <= c, c <= top, bottom < top]
    return declare(
        [nu, y, m, c, bottom, top], premises, mgf(nu, gap, -1 / WIDTH**2) <= 1 - DROP * share, proof
    )


def _light(family: Term, width: Term) -> Term:
    return mgf(ROWS, family, -1 / width**2) <= 1 - DROP * expect(ROWS, family) / width**2


@Result
def excess_mgf() -> Declaration:
    """f and target(g) in an interval of width W give E(exp(-Y / W**2)) <= 1 - (1 - exp(-1/2)) * E(Y) / W**2"""
    within = is_within(bottom, f, top)

    def at(*pair: Term) -> Theorem:
        facts = [
            cite(outcome_is_distribution, *pair),
            cite(target_mean, g, *pair),
            use(assume(TARGETS_BOUNDED), *pair),
            use(assume(within), *pair),
        ]
        return cite(_excess_mgf_at_a_pair, outcome(*pair), TARGET(*pair), M.T(g)(*pair), f(*pair), *facts)

    return declare(
        [f, g, mu, bottom, top, *NOISE],
        [*SAMPLED, within, TARGETS_BOUNDED, bottom < top],
        _light(Y, WIDTH),
        lambda: [averaged(mu, at), times(cite(excess_mean), DROP / WIDTH**2)],
    )


def _all_light(F: Term, width: Term) -> Term:
    return forall([members(F)], lambda i: _light(excesses(F)(i), width))


@Result
def excess_mgfs(K: Sort) -> Declaration:
    """excess_mgf, for every f in F at once"""
    F = function_class(K)
    return declare(
        [F, g, bottom, top, mu, *NOISE],
        [*SAMPLED, *bounded(F), is_member(F, g), bottom < top],
        _all_light(F, WIDTH),
        lambda i: cite(excess_mgf, F(i), own_target(F), member_within(F, i)),
    )


@Result
def fit_error_of_mgfs(K: Sort) -> Declaration:
    """those bounds for a width w give the fit a squared error of w**2 * log(len(F) / delta) / ((1 - exp(-1/2)) n)"""
    F, scale = function_class(K), 1 / w**2

    def proof() -> list[Theorem]:
        inverse = cite(inverse_positive, w)
        positive = cite(mul_positive, 1 / w, 1 / w, inverse)
        facts = [positive, cite(mul_positive, DROP, scale, positive, cite(fast_rate_constant))]
        tail = for_family(uniform.uniform_chernoff, excesses(F), [e, scale, DROP * scale, delta], *facts)
        return [cite(_fit_misleads, F), tail]

    premises = [
        *DRAWN,
        *_closed(F),
        _all_light(F, w),
        w > 0,
        *LEVEL,
        e >= _by_hoeffdings_lemma(LOG(size(K) / delta), w),
    ]
    return declare([F, g, e, w, delta, *DATA], premises, one_error(F) <= delta, proof)


@Result
def fit_error_sharp(K: Sort) -> Declaration:
    """fit_error_bernstein with 1 / (1 - exp(-1/2)) for 28/3"""
    F = function_class(K)
    least = _by_hoeffdings_lemma(LOG(size(K) / delta))
    return _one_fit(F, least, lambda: cite(fit_error_of_mgfs, F, g, e, WIDTH, cite(excess_mgfs, F)))


def _each_error_rare(F: Term) -> Term:
    return forall([members(F)], lambda j: one_error(F, F(j)) <= delta / size(members(F)))


@Result
def fit_errors_union(K: Sort) -> Declaration:
    """if each fit errs by more than e with probability at most delta / len(F), some does with at most delta"""
    F = function_class(K)
    each = _each_error_rare(F)

    def proof() -> list[Theorem]:
        parts = united(ROWS, (K,), lambda j, D: fit_error(F, D, F(j)) > e, lambda j: use(assume(each), j))
        return [*parts, cancelled(size(K), delta, cite(size_at_least_one, over=(K,)))]

    return declare([F, e, delta, *DATA], [*DRAWN, each], chance(ROWS, any_error(F)) <= delta, proof)


def _every_fit(F: Var, least: Callable[[Term], Term], goal: Term, proof: Callable[..., Facts]) -> Declaration:
    enough = e >= least(LOG(size(members(F)) ** 2 / delta))
    premises = [*DRAWN, is_complete(*MODEL, F), *bounded(F), bottom < top, *LEVEL, enough]
    return declare([F, e, bottom, top, delta, *DATA], premises, goal, proof)


def _each_fit(K: Sort, one: Result, least: Callable[[Term], Term]) -> Declaration:
    F = function_class(K)

    def proof(j: Term) -> Theorem:
        level, facts = shared_level((K,))
        return cite(one, F, F(j), listed_member(F, j), *facts, delta=level)

    return _every_fit(F, least, _each_error_rare(F), proof)


def _all_fits(K: Sort, each: Result, least: Callable[[Term], Term]) -> Declaration:
    F = function_class(K)
    return _every_fit(
        F, least, chance(ROWS, any_error(F)) <= delta, lambda: cite(fit_errors_union, F, cite(each, F))
    )


@Result
def each_fit_error_bernstein(K: Sort) -> Declaration:
    """fit_error_bernstein for each g in F, at the level delta / len(F)"""
    return _each_fit(K, fit_error_bernstein, _by_bernstein)


@Result
def each_fit_error_sharp(K: Sort) -> Declaration:
    """fit_error_sharp for each g in F, at the level delta / len(F)"""
    return _each_fit(K, fit_error_sharp, _by_hoeffdings_lemma)


@Result
def fit_errors_bernstein(K: Sort) -> Declaration:
    """fit_error_bernstein for the fits on all members at once, with log(len(F)**2 / delta)"""
    return _all_fits(K, each_fit_error_bernstein, _by_bernstein)


@Result
def fit_errors_sharp(K: Sort) -> Declaration:
    """fit_error_sharp for the fits on all members at once, with log(len(F)**2 / delta)"""
    return _all_fits(K, each_fit_error_sharp, _by_hoeffdings_lemma)
