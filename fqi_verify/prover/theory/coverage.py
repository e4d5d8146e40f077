"""Concentrability: C, its relaxation C_F, and the change of measure that each of them gives.

A bound `C <= c` is two premises: that C is finite, and that its finite value is at most c.
"""

# Tried with: peak, bounds_admissible

from collections.abc import Callable

from fqi_verify.discounted import (
    PAIR,
    A,
    S,
    covers,
    greedy,
    is_member,
    is_policy,
    members,
    pairs,
    reach,
    residual_means,
    stationary,
)
from fqi_verify.kernel import SQRT, Sort, Term, Theorem, assume, conjunction, eq, forall, lam
from fqi_verify.language.definitions import (
    below,
    constant,
    difference,
    expect,
    is_distribution,
    norm,
    point,
    pointwise,
    size,
    square,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, use
from fqi_verify.prover.theory.admissible import (
    AT_A_STEP,
    MOVING,
    admissible,
    at_worst,
    bound_peak,
    expect_le_peak,
    for_admissible,
    le_peak,
    norm_le_worst_norm,
    occupancy_le_peak,
    peak,
    peak_le,
    peak_square_nonnegative,
    worst_norm,
)
from fqi_verify.prover.theory.classes import function_class, of_members
from fqi_verify.prover.theory.distributions import point_is_distribution, states_at_start, states_at_step
from fqi_verify.prover.theory.expectations import (
    averaged,
    expect_constant,
    expect_le_of_dominated,
    mass_at_most_one,
    mass_nonnegative,
)
from fqi_verify.prover.theory.maxima import le_largest
from fqi_verify.prover.theory.moments import expect_square_nonnegative
from fqi_verify.prover.theory.ranges import induct
from fqi_verify.prover.theory.ratios import le_of_worst_ratio, ratio_at_most, scaled_above, worst_ratio_le
from fqi_verify.prover.theory.reals import (
    cancelled,
    divided,
    mul_positive,
    sqrt_le_scaled,
    square_nonnegative,
    times,
)
from fqi_verify.prover.theory.setting import (
    MODEL,
    STARTED,
    M,
    P,
    c,
    d0,
    f,
    g,
    gamma,
    h,
    mu,
    other,
    pi,
    pis,
    r,
    v,
)
from fqi_verify.prover.theory.sums import expect_point, nonnegative, size_at_least_one, summed
from fqi_verify.prover.theory.writing import cite, declare, points, prove

REACH = reach(P, d0)
DATA = [*MOVING, is_distribution(mu)]
COVERED = ratio_at_most(REACH, mu, c)


def class_covered(F: Term) -> list[Term]:
    return ratio_at_most(*residual_means(gamma, P, r, d0, mu, F), c)


def _signs(law: Term) -> Theorem:
    return every(PAIR, lambda s, a: cite(mass_nonnegative, law, s, a))


def _reach_nonnegative() -> Theorem:
    return every(
        PAIR, lambda s, a: cite(le_peak, point(s, a), 0, prove(nonnegative(point(s, a)), lambda _s, _a: ()))
    )


@Result
def reach_le_covered() -> Declaration:
    """concentrability(mu) <= c bounds the supremum of each pair's admissible mass by c * mu"""
    return declare(
        [mu, c, P, d0],
        [*DATA, *COVERED],
        scaled_above(REACH, mu),
        lambda: cite(le_of_worst_ratio, REACH, mu, _signs(mu)),
    )


def _mass_covered(law: Term, below_peak: Callable[[Term], Theorem]) -> Callable[[Term, Term], list[Theorem]]:
    return lambda s, a: [
        below_peak(point(s, a)),
        cite(expect_point, law, s, a),
        use(cite(reach_le_covered), s, a),
    ]


@Result
def admissible_le_covered() -> Declaration:
    """concentrability(mu) <= c gives pairs(d(pis, h), pi) <= c * mu"""
    law = pairs(M.d(pis, h), pi)
    premises = [*AT_A_STEP, is_policy(pi), is_distribution(mu), *COVERED]
    return declare(
        [mu, c, pis, h, pi, P, d0],
        premises,
        scaled_above(law, mu),
        _mass_covered(law, lambda x: cite(expect_le_peak, x)),
    )


@Result
def occupancy_le_covered() -> Declaration:
    """concentrability(mu) <= c gives pairs(d(pi), other) <= c * mu"""
    law = pairs(M.d(pi), other)
    premises = [*STARTED, is_policy(pi), is_policy(other), is_distribution(mu), *COVERED]
    proof = _mass_covered(law, lambda x: cite(occupancy_le_peak, x))
    return declare([mu, c, pi, other, gamma, P, d0], premises, scaled_above(law, mu), proof)


@Result
def concentrability_covers() -> Declaration:
    """concentrability(mu) <= c gives covers(mu, c)"""

    def proof(s: Term, a: Term) -> Theorem:
        def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
            return [
                cite(expect_le_peak, point(s, a), policies, when, policies(when), *facts),
                use(cite(reach_le_covered), s, a),
            ]

        return for_admissible(lambda law: expect(law, point(s, a)) <= c * mu(s, a), each)

    return declare([mu, c, P, d0], [*DATA, *COVERED], covers(P, d0, mu, c), proof)


@Result
def concentrability_le() -> Declaration:
    """covers(mu, c) gives concentrability(mu) <= c: it is the least such c"""
    covering = covers(P, d0, mu, c)

    def proof() -> Theorem:
        bounded = every(
            PAIR, lambda s, a: cite(peak_le, point(s, a), c * mu(s, a), use(assume(covering), s, a))
        )
        signs = _reach_nonnegative()
        masses = [summed(PAIR, lambda s, a, fact=fact: use(fact, s, a)) for fact in (bounded, signs)]
        return cite(
            worst_ratio_le, REACH, mu, bounded, signs, _signs(mu), *masses, cite(expect_constant, mu, c)
        )

    return declare([mu, c, P, d0], [*DATA, covering], conjunction(COVERED), proof)


@Result
def actions_le_concentrability() -> Declaration:
    """concentrability(mu) <= c gives 1 <= len(A) <= c, whatever mu is"""
    policies = stationary(greedy(mu))
    start = M.d(policies, 0)

    def played(s: Term, a: Term) -> Theorem:
        only = every([S], lambda _: cite(point_is_distribution, a, over=(A,)))
        return use(cite(admissible_le_covered, mu, c, policies, 0, lam([S], lambda _: point(a)), only), s, a)

    def proof() -> list[Theorem]:
        masses = [cite(expect_constant, start, size(A)), cite(expect_constant, mu, c)]
        return [summed(PAIR, played), *masses, cite(size_at_least_one, over=(A,))]

    return declare([mu, c, P, d0], [*DATA, *COVERED], (size(A) >= 1) & (size(A) <= c), proof)


@Result
def covers_of_lower_bound() -> Declaration:
    """c * mu >= 1 gives covers(mu, c)"""
    enough = forall(PAIR, lambda s, a: c * mu(s, a) >= 1)

    def proof(s: Term, a: Term) -> Theorem:
        def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
            law = admissible(policies, when)
            return [
                cite(expect_point, law, s, a),
                cite(mass_at_most_one, law, s, a, *facts),
                use(assume(enough), s, a),
            ]

        return for_admissible(lambda law: expect(law, point(s, a)) <= c * mu(s, a), each)

    return declare([mu, c, P, d0], [*MOVING, enough], covers(P, d0, mu, c), proof)


@Result
def covers_of_mixing() -> Declaration:
    """d0 <= v, every P[s, a] <= v, and v <= c * mu give covers(mu, c)"""
    rows = forall(PAIR, lambda s, a: below(P(s, a), v))
    enough = forall(PAIR, lambda s, a: v(s) <= c * mu(s, a))

    def proof(s: Term, a: Term) -> Theorem:
        def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
            def first() -> list[Theorem]:
                return [use(cite(states_at_start, policies), s), use(assume(below(d0, v)), s)]

            def later(i: Term, nat: Theorem, _: Theorem) -> list[Theorem]:
                mixed = averaged(
                    admissible(policies, i), lambda *pair: use(assume(rows), *pair, s), nat, *facts
                )
                return [use(cite(states_at_step, policies, i, nat), s), mixed]

            states = M.d(policies, when)
            at_most_one = cite(mass_at_most_one, policies(when, s), a, *facts)
            return [
                induct(lambda i: M.d(policies, i)(s) <= v(s), when, first, later, *facts),
                times(at_most_one, cite(mass_nonnegative, states, s, *facts)),
                cite(expect_point, admissible(policies, when), s, a),
                use(assume(enough), s, a),
            ]

        return for_admissible(lambda law: expect(law, point(s, a)) <= c * mu(s, a), each)

    return declare([mu, c, v, P, d0], [*MOVING, below(d0, v), rows, enough], covers(P, d0, mu, c), proof)


@Result
def uniform_covers() -> Declaration:
    """mu == 1 / (len(S) * len(A)) gives covers(mu, len(S) * len(A))"""
    count = size(S) * size(A)
    uniform = eq(mu, constant(PAIR, 1 / count))

    def enough(s: Term, a: Term) -> list[Theorem]:
        some = cite(mul_positive, size(S), size(A), *(cite(size_at_least_one, over=(X,)) for X in PAIR))
        return [times(use(assume(uniform), s, a), count), cancelled(count, 1, some)]

    def proof() -> Theorem:
        return cite(
            covers_of_lower_bound, mu, count, prove(forall(PAIR, lambda s, a: count * mu(s, a) >= 1), enough)
        )

    return declare([mu, P, d0], [*MOVING, uniform], covers(P, d0, mu, count), proof)


@Result
def peak_le_covered() -> Declaration:
    """concentrability(mu) <= c and g >= 0 give E(nu, g) <= c * E(mu, g) for every admissible nu"""

    def each(policies: Term, when: Term, *facts: Theorem) -> Theorem:
        dominated = cite(admissible_le_covered, mu, c, policies, when, policies(when), *facts)
        return cite(expect_le_of_dominated, admissible(policies, when), mu, g, dominated)

    bound = c * expect(mu, g)
    return declare(
        [g, mu, c, P, d0],
        [*DATA, *COVERED, nonnegative(g)],
        peak(g) <= bound,
        lambda: bound_peak(g, bound, each),
    )


def _squares_covered(x: Term) -> Theorem:
    return cite(peak_le_covered, square(x), every(PAIR, lambda s, a: cite(square_nonnegative, x(s, a))))


def rooted(x: Term, *facts: Theorem) -> Theorem:
    """|- worst_norm(x) <= sqrt(c) * norm(x, mu), from the same of the squares and c >= 0."""
    signs = [cite(peak_square_nonnegative, x), cite(expect_square_nonnegative, mu, x)]
    return cite(sqrt_le_scaled, peak(square(x)), expect(mu, square(x)), c, *signs, *facts)


@Result
def worst_norm_le_covered() -> Declaration:
    """concentrability(mu) <= c gives worst_norm(g) <= sqrt(c) * norm(g, mu)"""
    goal = worst_norm(g) <= SQRT(c) * norm(g, mu)
    return declare(
        [g, mu, c, P, d0],
        [*DATA, *COVERED],
        goal,
        lambda: rooted(g, _squares_covered(g), cite(actions_le_concentrability)),
    )


@Result
def change_of_measure() -> Declaration:
    """concentrability(mu) <= c gives norm(g, pairs(d(pis, h), pi)) <= sqrt(c) * norm(g, mu)"""
    return declare(
        [g, mu, c, pis, h, pi, P, d0],
        [*AT_A_STEP, is_policy(pi), is_distribution(mu), *COVERED],
        norm(g, pairs(M.d(pis, h), pi)) <= SQRT(c) * norm(g, mu),
        lambda: [at_worst(g, pis, h, pi), cite(worst_norm_le_covered)],
    )


@Result
def occupancy_change_of_measure() -> Declaration:
    """concentrability(mu) <= c gives norm(g, pairs(d(pi), other)) <= sqrt(c) * norm(g, mu)"""
    law = pairs(M.d(pi), other)
    return declare(
        [g, mu, c, pi, other, gamma, P, d0],
        [*STARTED, is_policy(pi), is_policy(other), is_distribution(mu), *COVERED],
        norm(g, law) <= SQRT(c) * norm(g, mu),
        lambda: [
            cite(norm_le_worst_norm, g, law, cite(occupancy_le_peak, square(g))),
            cite(worst_norm_le_covered),
        ],
    )


def _of_residuals(F: Term, proof: Callable[[Term], Theorem]) -> Theorem:
    return every([members(F)] * 2, lambda i, j: proof(difference(F(i), M.T(F(j)))))


@Result
def relaxed_le_concentrability(K: Sort) -> Declaration:
    """concentrability(mu) <= c gives relaxed_concentrability(mu, F) <= c"""
    F = function_class(K)

    def proof() -> Theorem:
        facts = [
            _of_residuals(F, lambda x: cite(peak_square_nonnegative, x)),
            _of_residuals(F, lambda x: cite(expect_square_nonnegative, mu, x)),
            _of_residuals(F, _squares_covered),
        ]
        return cite(
            worst_ratio_le, *residual_means(gamma, P, r, d0, mu, F), *facts, cite(actions_le_concentrability)
        )

    return declare([F, mu, c, *MODEL, d0], [*DATA, *COVERED], conjunction(class_covered(F)), proof)


@Result
def relaxed_concentrability_nonnegative(K: Sort) -> Declaration:
    """relaxed_concentrability(mu, F) <= c gives c >= 0"""
    F, at = function_class(K), points((K, K))
    residual = difference(F(at[0]), M.T(F(at[1])))

    def proof() -> list[Theorem]:
        ratios = pointwise(lambda y, z: y / z, *residual_means(gamma, P, r, d0, mu, F))
        sign = cite(expect_square_nonnegative, mu, residual)
        return [
            cite(le_largest, ratios, *at),
            divided(cite(peak_square_nonnegative, residual), expect(mu, square(residual)), sign),
        ]

    return declare([F, mu, c, *MODEL, d0], [*DATA, class_covered(F)[1]], c >= 0, proof)


@Result
def residual_change_of_measure(K: Sort) -> Declaration:
    """relaxed_concentrability(mu, F) <= c gives worst_norm(f - T(g)) <= sqrt(c) * norm(f - T(g), mu) in F"""
    F = function_class(K)

    def transfers(x: Term, y: Term) -> Term:
        residual = square(difference(x, M.T(y)))
        return peak(residual) <= c * expect(mu, residual)

    def proof() -> Theorem:
        signs = _of_residuals(F, lambda x: cite(expect_square_nonnegative, mu, x))
        listed = cite(le_of_worst_ratio, *residual_means(gamma, P, r, d0, mu, F), signs)
        known = of_members(transfers, F, [f, g], listed)
        return rooted(difference(f, M.T(g)), known, cite(relaxed_concentrability_nonnegative, F))

    residual = difference(f, M.T(g))
    premises = [*DATA, *class_covered(F), is_member(F, f), is_member(F, g)]
    return declare(
        [F, f, g, mu, c, *MODEL, d0], premises, worst_norm(residual) <= SQRT(c) * norm(residual, mu), proof
    )
