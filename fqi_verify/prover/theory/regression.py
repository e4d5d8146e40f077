"""Least squares on n independent rows, for a finite class whose members and targets lie in [bottom, top].

W is top - bottom. Here are the setting, the slow rate, and what the two proofs of the fast rate share.
"""

# Tried with: is_member, loss, target, excess, transitions, fit

from collections.abc import Callable, Sequence

from fqi_verify.discounted import (
    TRANSITION,
    excess,
    fit,
    is_complete,
    is_discount,
    is_member,
    loss,
    members,
    squared_error,
    target,
)
from fqi_verify.kernel import (
    AND,
    LOG,
    NAT,
    App,
    Operand,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    conjunction,
    exists,
    forall,
    lam,
    operands,
    substitute,
    term,
    unfold,
)
from fqi_verify.language.definitions import difference, is_within, norm, size
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import conjuncts, every, suppose, use
from fqi_verify.prover.theory import hoeffding, losses, uniform
from fqi_verify.prover.theory.classes import backup_is_member, function_class, listed_member, of_members
from fqi_verify.prover.theory.events import Event, chance, united, weakened
from fqi_verify.prover.theory.exponential import (
    log_nonnegative,
)
from fqi_verify.prover.theory.losses import (
    NOISE,
    ROWS,
    SAMPLED,
    bottom,
    eps,
    excess_mean,
    fit_beats_member,
    fit_error_le,
    fit_is_fit,
    rewards,
    target_within,
    top,
    uniformly_close,
)
from fqi_verify.prover.theory.maxima import at_least, at_most
from fqi_verify.prover.theory.moments import norm_squared
from fqi_verify.prover.theory.reals import (
    cancelled,
    le_div,
    mul_positive,
    square_monotone,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.samples import n
from fqi_verify.prover.theory.setting import MODEL, M, g, gamma, high, low, mu
from fqi_verify.prover.theory.sums import size_at_least_one
from fqi_verify.prover.theory.uniform import (
    LEVEL,
    chance_of_any,
    delta,
    misleads,
    shared_level,
)
from fqi_verify.prover.theory.writing import Facts, cite, declare, granted, hence, prove

e = Var("e")
WIDTH = top - bottom
DRAWN = [*SAMPLED, NAT(n), n >= 1]
DATA = [mu, n, *NOISE]


def _between(least: Operand, x: Term, most: Term) -> Term:
    """least <= x <= most as the language writes it, so that a claim's hypothesis is the premise itself."""
    return at_least(x, term(least)) & at_most(x, most)


def _within(x: Term, between: Theorem) -> Theorem:
    return prove(
        is_within(bottom, x, top), lambda *at: [use(side, *at) for side in conjuncts(between).values()]
    )


def members_bounded(F: Term) -> Term:
    return forall([members(F)], lambda i: _between(bottom, F(i), top))


def targets_bounded(F: Term) -> Term:
    return forall([members(F)], lambda j: _between(bottom, target(gamma, rewards, F(j)), top))


def bounded(F: Term) -> list[Term]:
    return [members_bounded(F), targets_bounded(F)]


def member_within(F: Term, i: Term) -> Theorem:
    return _within(F(i), use(assume(members_bounded(F)), i))


def listed_target_within(F: Term, j: Term) -> Theorem:
    return _within(target(gamma, rewards, F(j)), use(assume(targets_bounded(F)), j))


def own_target(F: Term) -> Theorem:
    """|- the target of the member g is bounded."""
    listed = every([members(F)], lambda j: listed_target_within(F, j))
    return of_members(lambda x: is_within(bottom, target(gamma, rewards, x), top), F, [g], listed)


def _sides(between: Term, within: Theorem) -> list[Theorem]:
    """The two halves of `_between`, from the same as `is_within`."""
    return [prove(side, lambda *at: use(within, *at)) for side in operands(AND, between)]


def excesses(F: Term) -> Term:
    return lam([members(F)], lambda i: excess(*MODEL, rewards, F(i), g))


def fit_error(F: Term, D: Term, previous: Term) -> Term:
    return norm(difference(fit(gamma, rewards, F, D, previous), M.T(previous)), mu) ** 2


def one_error(F: Term, previous: Term = g) -> Term:
    """The chance that the regression on `previous` has a squared error above e."""
    return chance(ROWS, lambda D: fit_error(F, D, previous) > e)


def any_error(F: Term) -> Event:
    """That the regression on some member has a squared error above e."""
    return lambda D: exists([members(F)], lambda j: fit_error(F, D, F(j)) > e)


def for_family(result: Result, family: Term, values: Sequence[Operand], *facts: Theorem) -> Theorem:
    """The conclusion of a result of `uniform`, for a family of functions of a row."""
    theorem = use(result(TRANSITION, family.sort.axes[: -len(TRANSITION)]), ROWS, family, *values, n)
    return granted(theorem, *facts)


@Result
def class_levels(K: Sort) -> Declaration:
    """0 < delta <= 1 gives x / delta > 0 and log(x / delta) >= 0, for x = N, N**2 or 2 * N**2, N = len(F)"""
    counts = [size(K), size(K) ** 2, 2 * size(K) ** 2]

    def proof() -> list[Theorem]:
        some = cite(size_at_least_one, over=(K,))
        large = [cite(le_div, 1, x, delta, some, times(some, some)) for x in counts]
        return [*large, *(cite(log_nonnegative, x / delta, *large) for x in counts)]

    return declare(
        [delta], LEVEL, conjunction((x / delta > 0) & (LOG(x / delta) >= 0) for x in counts), proof
    )


@Result
def targets_within(K: Sort) -> Declaration:
    """if F lies in [bottom, top] and the rewards in (1 - gamma) times that, so does each target(g) of F"""
    F = function_class(K)
    premises = [
        is_discount(gamma),
        is_within(low, rewards, high),
        members_bounded(F),
        (1 - gamma) * bottom <= low,
        high <= (1 - gamma) * top,
    ]
    return declare(
        [F, bottom, top, low, high, rewards, gamma],
        premises,
        targets_bounded(F),
        lambda j: _sides(
            _between(bottom, target(gamma, rewards, F(j)), top),
            cite(target_within, F(j), member_within(F, j)),
        ),
    )


def small_square(x: Term, *facts: Theorem) -> list[Theorem]:
    """Facts that give 0 <= x**2 <= W**2, from facts that give abs(x) <= W."""
    return [cite(square_nonnegative, x), cite(square_monotone, x, WIDTH, *facts)]


def _squared_errors(F: Term) -> Term:
    return lam([members(F)] * 2, lambda i, j: unfold(squared_error(F(i), target(gamma, rewards, F(j)))))


@Result
def _squared_errors_small(K: Sort) -> Declaration:
    """squared_errors_within, with both ends at each row"""
    F = function_class(K)

    def proof(i: Term, j: Term, *row: Term) -> list[Theorem]:
        ends = [use(member_within(F, i), *row[:2]), use(listed_target_within(F, j), *row)]
        return small_square(F(i, *row[:2]) - target(gamma, rewards, F(j))(*row), *ends)

    return declare(
        [F, bottom, top, rewards, gamma], bounded(F), is_within(0, _squared_errors(F), WIDTH**2), proof
    )


@Result
def squared_errors_within(K: Sort) -> Declaration:
    """0 <= (f - target(g))**2 <= W**2 for f and g in F, if F and its targets lie in an interval of width W"""
    F = function_class(K)

    errors = _squared_errors(F)
    goal = forall([K, K], lambda i, j: _between(0, errors(i, j), WIDTH**2))

    def proof(i: Term, j: Term) -> list[Theorem]:
        return _sides(_between(0, errors(i, j), WIDTH**2), use(cite(_squared_errors_small, F), i, j))

    return declare([F, bottom, top, rewards, gamma], bounded(F), goal, proof)


def _any_deviation(F: Term) -> Event:
    def deviates(D: Term, i: Term, j: Term) -> Term:
        return abs(loss(gamma, rewards, D, F(i), F(j)) - loss(gamma, rewards, ROWS, F(i), F(j))) > eps

    # Nested as the language nests them, so that a claim's event is this very term.
    return lambda D: exists([members(F)], lambda i: exists([members(F)], lambda j: deviates(D, i, j)))


@Result
def loss_concentration(K: Sort) -> Declaration:
    """at eps = W**2 * sqrt(log(2 * len(F)**2 / delta) / (2 * n)), Pr(Assumption 1 fails) <= delta"""
    F = function_class(K)

    def proof() -> Theorem:
        facts = [cite(_squared_errors_small, F), cite(mul_positive, WIDTH, WIDTH)]
        return for_family(uniform.uniform_hoeffding, _squared_errors(F), [eps, 0, WIDTH**2, delta], *facts)

    enough = eps >= hoeffding.radius(2 * size(K) ** 2, WIDTH**2)
    premises = [*DRAWN, *bounded(F), bottom < top, *LEVEL, enough]
    return declare(
        [F, eps, bottom, top, delta, *DATA], premises, chance(ROWS, _any_deviation(F)) <= delta, proof
    )


@Result
def fit_errors_need_deviation(K: Sort) -> Declaration:
    """in a complete class, a squared error above 2 * eps needs a loss that is more than eps from its mean"""
    F = function_class(K)

    def at(D: Term, _: Theorem) -> Theorem:
        def close(none: Theorem) -> Theorem:
            def small(j: Term) -> Theorem:
                best = fit(gamma, rewards, F, D, F(j))
                facts = [none, listed_member(F, j), cite(fit_is_fit, F, D, F(j))]
                squared = cite(norm_squared, difference(best, M.T(F(j))), mu)
                return hence(
                    fit_error(F, D, F(j)) <= e, cite(fit_error_le, F, D, best, F(j), *facts), squared
                )

            return every([K], small)

        return suppose(substitute(uniformly_close(F), {losses.D: D}), close)

    def proof() -> Theorem:
        return weakened(ROWS, any_error(F), _any_deviation(F), at)

    premises = [*DRAWN, is_complete(*MODEL, F), e >= 2 * eps]
    return declare(
        [F, e, eps, *DATA], premises, chance(ROWS, any_error(F)) <= chance(ROWS, _any_deviation(F)), proof
    )


@Result
def fit_misleads(K: Sort) -> Declaration:
    """a fit with a squared error above e has an excess loss of mean above e and sample mean at most 0"""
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
        [F, g, e, *DATA],
        [*DRAWN, is_complete(*MODEL, F), is_member(F, g)],
        one_error(F) <= chance_of_any(ROWS, (K,), event),
        proof,
    )


def for_one_fit(F: Var, least: Term, proof: Callable[[], Facts]) -> Declaration:
    premises = [
        *DRAWN,
        is_complete(*MODEL, F),
        is_member(F, g),
        *bounded(F),
        bottom < top,
        *LEVEL,
        e >= least,
    ]
    return declare([F, g, e, bottom, top, delta, *DATA], premises, one_error(F) <= delta, proof)


def each_error_rare(F: Term) -> Term:
    return forall([members(F)], lambda j: one_error(F, F(j)) <= delta / size(members(F)))


@Result
def fit_errors_union(K: Sort) -> Declaration:
    """Pr(squared error > e) <= delta / len(F) for each fit gives Pr(some squared error > e) <= delta"""
    F = function_class(K)
    each = each_error_rare(F)

    def proof() -> list[Theorem]:
        parts = united(ROWS, (K,), lambda j, D: fit_error(F, D, F(j)) > e, lambda j: use(assume(each), j))
        return [*parts, cancelled(size(K), delta, cite(size_at_least_one, over=(K,)))]

    return declare([F, e, delta, *DATA], [*DRAWN, each], chance(ROWS, any_error(F)) <= delta, proof)


def _every_fit(F: Var, least: Callable[[Term], Term], goal: Term, proof: Callable[..., Facts]) -> Declaration:
    enough = e >= least(LOG(size(members(F)) ** 2 / delta))
    premises = [*DRAWN, is_complete(*MODEL, F), *bounded(F), bottom < top, *LEVEL, enough]
    return declare([F, e, bottom, top, delta, *DATA], premises, goal, proof)


def for_each_fit(K: Sort, one: Result, least: Callable[[Term], Term]) -> Declaration:
    F = function_class(K)

    def proof(j: Term) -> Theorem:
        level, facts = shared_level((K,))
        return cite(one, F, F(j), listed_member(F, j), *facts, delta=level)

    return _every_fit(F, least, each_error_rare(F), proof)


def for_all_fits(K: Sort, each: Result, least: Callable[[Term], Term]) -> Declaration:
    F = function_class(K)
    return _every_fit(
        F, least, chance(ROWS, any_error(F)) <= delta, lambda: cite(fit_errors_union, F, cite(each, F))
    )
