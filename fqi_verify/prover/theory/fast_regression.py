"""The fit has a squared error of order log(len(F)) / n, by two arguments.

Both start from the excess loss Y. At the fit its sample mean is at most 0, and its mean is the squared error.
The first bounds the gap by Bernstein's inequality. The second bounds E exp(-Y / W**2) by Hoeffding's lemma.
"""

# Tried with: is_member, loss, target, excess, transitions, fit

from collections.abc import Callable
from fractions import Fraction

from fqi_verify.discounted import is_member, members
from fqi_verify.kernel import (
    EXP,
    LOG,
    Sort,
    Term,
    Theorem,
    assume,
    eq,
    forall,
    substitute,
)
from fqi_verify.language.definitions import (
    difference,
    expect,
    is_distribution,
    is_within,
    pointwise,
    size,
    variance,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory import uniform
from fqi_verify.prover.theory.classes import function_class
from fqi_verify.prover.theory.events import mgf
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
    m,
    over_pairs,
    top,
)
from fqi_verify.prover.theory.moments import expect_square_nonnegative, variance_nonnegative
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
    bounded,
    e,
    excesses,
    fit_misleads,
    for_all_fits,
    for_each_fit,
    for_family,
    for_one_fit,
    member_within,
    own_target,
    small_square,
)
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import M, c, f, g, mu
from fqi_verify.prover.theory.uniform import (
    LEVEL,
    b,
    by_mean,
    by_variance,
    delta,
    level_sign,
    self_bounded,
    v,
)
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove

DROP = 1 - EXP(Fraction(-1, 2))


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
    """abs(Y) <= b gives Bernstein's inequality for Y = excess(f, g), for every f in F at once"""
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
        [*DRAWN, _variances_small(F, v), *LEVEL, _falls_short(F, by_variance) <= delta],
        _falls_short(F, by_mean) <= delta,
        lambda: for_family(uniform.uniform_variance_to_mean, excesses(F), [v, b, delta]),
    )


def _by_bernstein(logarithm: Term) -> Term:
    return substitute(self_bounded(logarithm), {v: 4 * WIDTH**2, b: WIDTH**2})


def _by_hoeffdings_lemma(logarithm: Term) -> Term:
    return WIDTH**2 * logarithm / (DROP * n)


@Result
def fit_error_bernstein(K: Sort) -> Declaration:
    """Pr(norm(fit(F, D, g) - T(g), mu)**2 > 28/3 * W**2 * log(len(F) / delta) / n) <= delta"""
    F, most = function_class(K), WIDTH**2

    def proof() -> list[Theorem]:
        first = cite(excess_bernstein, F, g, most, cite(excesses_within, F))
        return [
            cite(fit_misleads, F),
            for_family(
                uniform.uniform_self_bounding,
                excesses(F),
                [e, 4 * most, most, delta],
                cite(square_nonnegative, WIDTH),
            ),
            cite(excess_variance_to_mean, F, g, 4 * most, most, cite(excess_variances, F), first),
        ]

    return for_one_fit(F, _by_bernstein(LOG(size(K) / delta)), proof)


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


def _light(family: Term) -> Term:
    return mgf(ROWS, family, -1 / WIDTH**2) <= 1 - DROP * expect(ROWS, family) / WIDTH**2


def for_one_excess(light: Callable[[Term], Term], proof: Callable[[], list[Theorem]]) -> Declaration:
    """That the excess loss of a bounded f is `light`."""
    premises = [*SAMPLED, is_within(bottom, f, top), TARGETS_BOUNDED, bottom < top]
    return declare([f, g, mu, bottom, top, *NOISE], premises, light(Y), proof)


def for_all_excesses(K: Sort, light: Callable[[Term], Term], of_one: Result) -> Declaration:
    """The same for every member of a class."""
    F = function_class(K)
    return declare(
        [F, g, bottom, top, mu, *NOISE],
        [*SAMPLED, *bounded(F), is_member(F, g), bottom < top],
        forall([K], lambda i: light(excesses(F)(i))),
        lambda i: cite(of_one, F(i), own_target(F), member_within(F, i)),
    )


@Result
def excess_mgf() -> Declaration:
    """f and target(g) within a width W give E(exp(-Y / W**2)) <= 1 - (1 - exp(-1/2)) * E(Y) / W**2"""
    return for_one_excess(
        _light, lambda: [over_pairs(_excess_mgf_at_a_pair), times(cite(excess_mean), DROP / WIDTH**2)]
    )


@Result
def excess_mgfs(K: Sort) -> Declaration:
    """excess_mgf, for every f in F at once"""
    return for_all_excesses(K, _light, excess_mgf)


@Result
def fit_error_sharp(K: Sort) -> Declaration:
    """fit_error_bernstein with 1 / (1 - exp(-1/2)) for 28/3"""
    F, scale = function_class(K), 1 / WIDTH**2

    def proof() -> list[Theorem]:
        positive = cite(mul_positive, 1 / WIDTH, 1 / WIDTH, cite(inverse_positive, WIDTH))
        signs = [positive, cite(mul_positive, DROP, scale, positive, cite(fast_rate_constant))]
        values = [e, scale, DROP * scale, delta]
        tail = for_family(uniform.uniform_chernoff, excesses(F), values, cite(excess_mgfs, F), *signs)
        return [cite(fit_misleads, F), tail]

    return for_one_fit(F, _by_hoeffdings_lemma(LOG(size(K) / delta)), proof)


@Result
def each_fit_error_bernstein(K: Sort) -> Declaration:
    """fit_error_bernstein for each g in F, at the level delta / len(F)"""
    return for_each_fit(K, fit_error_bernstein, _by_bernstein)


@Result
def each_fit_error_sharp(K: Sort) -> Declaration:
    """fit_error_sharp for each g in F, at the level delta / len(F)"""
    return for_each_fit(K, fit_error_sharp, _by_hoeffdings_lemma)


@Result
def fit_errors_bernstein(K: Sort) -> Declaration:
    """fit_error_bernstein for the fits on all members at once, with log(len(F)**2 / delta)"""
    return for_all_fits(K, each_fit_error_bernstein, _by_bernstein)


@Result
def fit_errors_sharp(K: Sort) -> Declaration:
    """fit_error_sharp for the fits on all members at once, with log(len(F)**2 / delta)"""
    return for_all_fits(K, each_fit_error_sharp, _by_hoeffdings_lemma)
