"""Admissible distributions: those of the pair at some step, under some sequence of policies.

`peak(g)` is the least upper bound of the means of g under them, and `worst_norm(g)` that of its norms. Every
bound that holds "for any admissible nu" is a bound on one of these two numbers.
"""

# Tried with: peak, bounds_admissible

from collections.abc import Callable

from fqi_verify.discounted import (
    PAIR,
    PEAK,
    POLICIES,
    avg,
    bounds_admissible,
    greedy,
    is_kernel,
    is_policy,
    is_policy_sequence,
    pairs,
    stationary,
    step,
)
from fqi_verify.kernel import NAT, REAL, SQRT, Term, Theorem, assume, eq, forall, lam, term
from fqi_verify.language.definitions import (
    all_below,
    below,
    expect,
    is_distribution,
    largest,
    norm,
    square,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import characterised, every, split, suppose, use
from fqi_verify.prover.theory.distributions import states_at_step
from fqi_verify.prover.theory.expectations import expect_le_largest, expect_monotone, le_expect
from fqi_verify.prover.theory.maxima import at_least
from fqi_verify.prover.theory.moments import (
    abs_expect_le_norm,
    expect_square_nonnegative,
    norm_le_sup_norm,
    norm_nonnegative,
    norm_squared,
)
from fqi_verify.prover.theory.occupancy import occupancy_mean_le
from fqi_verify.prover.theory.policies import states_at_congruence, switch_is_admissible, switched
from fqi_verify.prover.theory.ranges import for_naturals
from fqi_verify.prover.theory.reals import sqrt_le, sqrt_monotone, square_monotone, square_nonnegative
from fqi_verify.prover.theory.setting import STARTED, M, P, c, d0, f, g, gamma, h, nu, other, others, pi, pis
from fqi_verify.prover.theory.writing import Facts, cite, declare, establish, inside, prove

MOVING = [is_kernel(P), is_distribution(d0)]
AT_A_STEP = [*MOVING, is_policy_sequence(pis), NAT(h)]


def admissible(policies: Term, when: Term) -> Term:
    return pairs(M.d(policies, when), policies(when))


def peak(x: Term) -> Term:
    return PEAK(P, d0, x)


def worst_norm(x: Term) -> Term:
    return SQRT(peak(square(x)))


def for_admissible(claim: Callable[[Term], Term], proof: Callable[..., Facts]) -> Theorem:
    """|- claim(nu) for every admissible nu. `proof` gets the policies, the step, and that they are such."""

    def at(policies: Term, when: Term) -> Theorem:
        def given(both: Theorem) -> Theorem:
            return prove(claim(admissible(policies, when)), lambda: proof(policies, when, *split(both)))

        return suppose(is_policy_sequence(policies) & NAT(when), given)

    return every([POLICIES, REAL], at)


def bound_peak(x: Term, bound: Term, proof: Callable[..., Facts]) -> Theorem:
    """|- peak(x) <= bound, from a proof as in `for_admissible` that E(nu, x) <= bound."""
    return cite(peak_le, x, bound, for_admissible(lambda law: expect(law, x) <= bound, proof))


def bound_worst_norm(x: Term, bound: Term, proof: Callable[..., Facts]) -> Theorem:
    """|- worst_norm(x) <= bound, from a proof as in `for_admissible` that norm(x, nu) <= bound."""
    return cite(worst_norm_le, x, bound, for_admissible(lambda law: norm(x, law) <= bound, proof))


def _least_upper_bound() -> list[Theorem]:
    return split(use(characterised(PEAK), P, d0, g, list(map(assume, MOVING))))


@Result
def peak_le() -> Declaration:
    """E(nu, g) <= c for every admissible nu gives peak(g) <= c: peak(g) is the supremum of those means"""
    bound = bounds_admissible(P, d0, g, c)
    return declare(
        [g, c, P, d0], [*MOVING, bound], peak(g) <= c, lambda: use(_least_upper_bound()[1], c, assume(bound))
    )


@Result
def expect_le_peak() -> Declaration:
    """E(pairs(d(pis, h), pi), g) <= peak(g)"""

    def proof() -> list[Theorem]:
        policies, same = split(cite(switch_is_admissible))
        bound = use(_least_upper_bound()[0], switched(pis, h, pi), h, [policies, assume(NAT(h))])
        return [bound, inside(lambda law: expect(law, g), same)]

    goal = expect(pairs(M.d(pis, h), pi), g) <= peak(g)
    return declare([g, pis, h, pi, P, d0], [*AT_A_STEP, is_policy(pi)], goal, proof)


ONWARD = pairs(step(P, admissible(pis, h)), pi)


@Result
def propagated_is_admissible() -> Declaration:
    """pairs(step(nu), pi) is admissible if nu is: it is step h + 1 of a sequence that goes on with pi"""
    agree = all_below(h + 1, lam([REAL], lambda i: eq(others(i), pis(i))))

    def proof(s: Term, a: Term) -> list[Theorem]:
        facts = [
            inside(lambda x: pairs(x, pi), cite(states_at_step)),
            inside(lambda x: pairs(x, pi), cite(states_at_congruence, others, pis, h + 1)),
            inside(lambda x: pairs(M.d(others, h + 1), x), assume(eq(others(h + 1), pi))),
        ]
        return [use(fact, s, a) for fact in facts]

    premises = [NAT(h), agree, eq(others(h + 1), pi)]
    return declare([pis, h, pi, others, P, d0], premises, eq(ONWARD, admissible(others, h + 1)), proof)


@Result
def propagated_le_peak() -> Declaration:
    """E(pairs(step(nu), pi), g) <= peak(g), for an admissible nu"""
    return declare(
        [g, pis, h, pi, P, d0],
        [*AT_A_STEP, is_policy(pi)],
        expect(ONWARD, g) <= peak(g),
        lambda: [
            cite(expect_le_peak, g, pis, h + 1),
            inside(lambda x: expect(pairs(x, pi), g), cite(states_at_step)),
        ],
    )


@Result
def occupancy_le_peak() -> Declaration:
    """E(pairs(d(pi), other), g) <= peak(g)"""

    def proof() -> Theorem:
        stepwise = for_naturals(lambda i, nat: cite(expect_le_peak, g, stationary(pi), i, other, nat))
        return cite(occupancy_mean_le, pi, avg(other, g), peak(g), stepwise)

    goal = expect(pairs(M.d(pi), other), g) <= peak(g)
    return declare([g, pi, other, gamma, P, d0], [*STARTED, is_policy(pi), is_policy(other)], goal, proof)


def _some_step() -> tuple[Term, Term]:
    return stationary(greedy(g)), term(0)


@Result
def le_peak() -> Declaration:
    """c <= g gives c <= peak(g)"""
    policies, when = _some_step()
    return declare(
        [g, c, P, d0],
        [*MOVING, at_least(g, c)],
        c <= peak(g),
        lambda: [
            cite(expect_le_peak, g, policies, when, policies(when)),
            cite(le_expect, admissible(policies, when), g),
        ],
    )


@Result
def peak_le_largest() -> Declaration:
    """peak(g) <= max(g)"""

    def mean(policies: Term, when: Term, *facts: Theorem) -> Theorem:
        return cite(expect_le_largest, admissible(policies, when), g, *facts)

    return declare([g, P, d0], MOVING, peak(g) <= largest(g), lambda: bound_peak(g, largest(g), mean))


@Result
def peak_square_nonnegative() -> Declaration:
    """peak(g**2) >= 0"""
    return declare(
        [g, P, d0],
        MOVING,
        peak(square(g)) >= 0,
        lambda: cite(le_peak, square(g), 0, every(PAIR, lambda s, a: cite(square_nonnegative, g(s, a)))),
    )


@Result
def norm_le_worst_norm() -> Declaration:
    """E(nu, g**2) <= peak(g**2) gives norm(g, nu) <= worst_norm(g), which is sqrt(peak(g**2))"""
    mean = expect(nu, square(g))
    return declare(
        [g, nu, P, d0],
        [is_distribution(nu), mean <= peak(square(g))],
        norm(g, nu) <= worst_norm(g),
        lambda: cite(sqrt_monotone, mean, peak(square(g)), cite(expect_square_nonnegative, nu, g)),
    )


def at_worst(x: Term, policies: Term, when: Term, policy: Term, *facts: Theorem) -> Theorem:
    """|- norm(x, pairs(d(policies, when), policy)) <= worst_norm(x)."""
    mean = cite(expect_le_peak, square(x), policies, when, policy, *facts)
    return cite(norm_le_worst_norm, x, pairs(M.d(policies, when), policy), mean, *facts)


@Result
def worst_norm_le() -> Declaration:
    """norm(g, nu) <= c for every admissible nu gives worst_norm(g) <= c"""
    bounded = forall(
        [POLICIES, REAL], lambda x, i: (is_policy_sequence(x) & NAT(i)) >> (norm(g, admissible(x, i)) <= c)
    )

    def squared(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
        law = admissible(policies, when)
        known = [use(assume(bounded), policies, when, facts), cite(norm_nonnegative, g, law, *facts)]
        return [cite(square_monotone, norm(g, law), c, *known), cite(norm_squared, g, law, *facts)]

    def proof() -> Theorem:
        policies, when = _some_step()
        some = use(assume(bounded), policies, when, [establish(is_policy_sequence(policies))])
        signs = [some, cite(norm_nonnegative, g, admissible(policies, when)), cite(peak_square_nonnegative)]
        return cite(sqrt_le, peak(square(g)), c, bound_peak(square(g), c**2, squared), *signs)

    return declare([g, c, P, d0], [*MOVING, bounded], worst_norm(g) <= c, proof)


@Result
def worst_norm_le_sup_norm() -> Declaration:
    """worst_norm(g) <= sup_norm(g)"""

    def each(policies: Term, when: Term, *facts: Theorem) -> Theorem:
        return cite(norm_le_sup_norm, g, admissible(policies, when), *facts)

    return declare(
        [g, P, d0], MOVING, worst_norm(g) <= sup_norm(g), lambda: bound_worst_norm(g, sup_norm(g), each)
    )


@Result
def peak_le_worst_norm() -> Declaration:
    """f <= g gives peak(f) <= worst_norm(g)"""

    def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
        law = admissible(policies, when)
        means = [cite(expect_monotone, law, f, g, *facts), cite(abs_expect_le_norm, law, g, *facts)]
        return [*means, at_worst(g, policies, when, policies(when), *facts)]

    return declare(
        [f, g, P, d0],
        [*MOVING, below(f, g)],
        peak(f) <= worst_norm(g),
        lambda: bound_peak(f, worst_norm(g), each),
    )
