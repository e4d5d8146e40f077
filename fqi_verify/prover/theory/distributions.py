"""What is a distribution and what is a policy: the ways of building one from others."""

# Tried with: anything

from fqi_verify.discounted import (
    CHANCES,
    KERNEL,
    PAIR,
    POLICIES,
    QFUNCTION,
    REWARDS,
    TRANSITION,
    VFUNCTION,
    A,
    S,
    U,
    advance,
    greedy,
    is_greedy,
    is_kernel,
    is_noise,
    is_policy,
    is_policy_sequence,
    max_a,
    pairs,
    states_at,
    stationary,
    step,
    transitions,
)
from fqi_verify.kernel import INVERSE, NAT, Term, Theorem, Var, assume, eq, lam, total, variables
from fqi_verify.language.definitions import constant, indicator, is_distribution, point, pointwise
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, split, transport, use
from fqi_verify.prover.theory.expectations import averaged, expect_constant, mass_nonnegative, mass_total
from fqi_verify.prover.theory.maxima import maximiser
from fqi_verify.prover.theory.ranges import induct
from fqi_verify.prover.theory.reals import inverse_cancels, inverse_positive, times
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.sums import expect_point, nonnegative, size_at_least_one, term_le_sum
from fqi_verify.prover.theory.writing import (
    Axes,
    cite,
    declare,
    functions,
    hence,
    points,
    prove,
    routine,
)

h, alpha = variables("h alpha")
s, a = Var("s", S), Var("a", A)
P, pis, rho = Var("P", KERNEL), Var("pis", POLICIES), Var("rho", VFUNCTION)
pi, q, nu = variables("pi q nu", QFUNCTION)


@Result
def distribution_congruence(X: Axes) -> Declaration:
    """nu == mu, for a distribution mu, makes nu a distribution"""
    nu, mu = functions("nu mu", X)

    def proof() -> Theorem:
        return transport(is_distribution, mu, nu, assume(eq(nu, mu)), assume(is_distribution(mu)))

    return declare([nu, mu], [eq(nu, mu), is_distribution(mu)], is_distribution(nu), proof)


@Result
def point_is_distribution(X: Axes) -> Declaration:
    """point(x) is a distribution"""
    at = points(X)

    def proof() -> list[Theorem]:
        return [prove(nonnegative(point(*at)), lambda *_: []), cite(expect_point, constant(X, 1), *at)]

    return declare(at, [], is_distribution(point(*at)), proof)


@Result
def uniform_is_distribution(X: Axes) -> Declaration:
    """1 / len(X) at every point is a distribution"""
    count = total(X, lambda *_: 1)
    uniform = constant(X, INVERSE(count))

    def proof() -> list[Theorem]:
        some = cite(size_at_least_one, over=X)
        positive = cite(inverse_positive, count, some)
        return [prove(nonnegative(uniform), lambda *_: positive), cite(inverse_cancels, count, some)]

    return declare([], [], is_distribution(uniform), proof)


@Result
def mixture_is_distribution(X: Axes) -> Declaration:
    """0 <= alpha <= 1 makes (1 - alpha) * nu + alpha * mu a distribution"""
    nu, mu = functions("nu mu", X)
    mixed = pointwise(lambda x, y: (1 - alpha) * x + alpha * y, nu, mu)
    parts = [(nu, 1 - alpha), (mu, alpha)]

    def proof() -> list[Theorem]:
        signs = prove(
            nonnegative(mixed), lambda *x: [times(cite(mass_nonnegative, p, *x), w) for p, w in parts]
        )
        return [signs, *(cite(expect_constant, p, w) for p, w in parts)]

    premises = [is_distribution(nu), is_distribution(mu), alpha >= 0, alpha <= 1]
    return declare([nu, mu, alpha], premises, is_distribution(mixed), proof)


@routine
@Result
def kernel_row_is_distribution() -> Declaration:
    """P[s, a] is a distribution"""
    return declare(
        [s, a, P], [is_kernel(P)], is_distribution(P(s, a)), lambda: use(assume(is_kernel(P)), s, a)
    )


@routine
@Result
def policy_row_is_distribution() -> Declaration:
    """pi[s] is a distribution"""
    return declare([pi, s], [is_policy(pi)], is_distribution(pi(s)), lambda: use(assume(is_policy(pi)), s))


@routine
@Result
def sequence_element_is_policy() -> Declaration:
    """pis[h] is a policy, for a Seq[Policy]"""
    policies = is_policy_sequence(pis)
    return declare([pis, h], [policies, NAT(h)], is_policy(pis(h)), lambda: use(assume(policies), h))


@routine
@Result
def stationary_is_policy_sequence() -> Declaration:
    """playing pi at every step is a sequence of policies"""
    return declare([pi], [is_policy(pi)], is_policy_sequence(stationary(pi)), lambda _: [])


@Result
def mixture_is_policy() -> Declaration:
    """0 <= alpha <= 1 makes (1 - alpha) * pi + alpha * other a policy"""
    other = Var("other", QFUNCTION)
    return declare(
        [pi, other, alpha],
        [is_policy(pi), is_policy(other), alpha >= 0, alpha <= 1],
        is_policy(pointwise(lambda x, y: (1 - alpha) * x + alpha * y, pi, other)),
        lambda s: cite(mixture_is_distribution, pi(s), other(s), alpha),
    )


@routine
@Result
def pairs_is_distribution() -> Declaration:
    """pairs(rho, pi) is a distribution"""

    def proof() -> list[Theorem]:
        signs = every(
            PAIR, lambda s, a: times(cite(mass_nonnegative, rho, s), cite(mass_nonnegative, pi(s), a))
        )
        return [signs, averaged(rho, lambda s: cite(mass_total, pi(s)))]

    return declare([rho, pi], [is_distribution(rho), is_policy(pi)], is_distribution(pairs(rho, pi)), proof)


@routine
@Result
def step_is_distribution() -> Declaration:
    """step(nu) is a distribution"""

    def proof() -> list[Theorem]:
        signs = every([S], lambda t: averaged(nu, lambda s, a: cite(mass_nonnegative, P(s, a), t)))
        return [signs, averaged(nu, lambda s, a: cite(mass_total, P(s, a)))]

    return declare([nu, P], [is_kernel(P), is_distribution(nu)], is_distribution(step(P, nu)), proof)


@routine
@Result
def transitions_is_distribution() -> Declaration:
    """transitions(mu) is a distribution"""
    mu, r = variables("mu r", QFUNCTION)
    chances, rewards = CHANCES, REWARDS
    noise = is_noise(chances, rewards, r)

    def noise_at(s: Term, a: Term) -> Theorem:
        return split(use(assume(noise), s, a))[0]

    def sign(s: Term, a: Term, u: Term, t: Term) -> Theorem:
        first = times(
            cite(mass_nonnegative, mu, s, a), cite(mass_nonnegative, chances(s, a), u, noise_at(s, a))
        )
        return times(first, cite(mass_nonnegative, P(s, a), t))

    def row(s: Term, a: Term) -> Theorem:
        both = cite(expect_constant, chances(s, a), total([S], P(s, a)), noise_at(s, a))
        return hence(eq(total([U], chances(s, a)) * total([S], P(s, a)), 1), both, cite(mass_total, P(s, a)))

    return declare(
        [mu, P, chances, rewards, r],
        [is_kernel(P), noise, is_distribution(mu)],
        is_distribution(transitions(P, chances, mu)),
        lambda: [every(TRANSITION, sign), averaged(mu, row)],
    )


def _ties(s: Term) -> tuple[Term, Theorem]:
    """The number of maximisers of q[s], and that it is at least 1."""
    best = lam([A], lambda a: indicator(q(s, a) >= max_a(q)(s)))
    one, attained = maximiser(q(s))
    counted = cite(term_le_sum, best, *one, prove(nonnegative(best), lambda _: []))
    return total([A], best), hence(total([A], best) >= 1, counted, *attained)


@routine
@Result
def greedy_is_policy() -> Declaration:
    """greedy(q) is a policy"""

    def proof(s: Term) -> list[Theorem]:
        count, some = _ties(s)
        signs = prove(nonnegative(greedy(q)(s)), lambda _: cite(inverse_positive, count, some))
        return [signs, cite(inverse_cancels, count, some)]

    return declare([q], [], is_policy(greedy(q)), proof)


@routine
@Result
def greedy_is_greedy() -> Declaration:
    """is_greedy(greedy(q), q)"""
    return declare([q], [], is_greedy(greedy(q), q), lambda _s, _a: [])


@Result
def states_at_start() -> Declaration:
    """d(pis, 0) == d0"""
    d0 = Var("d0", VFUNCTION)
    goal = eq(states_at(P, d0, pis, 0), d0)
    return declare([pis, d0, P], [], goal, lambda: cite(recursion_start, d0, advance(P, pis)))


@Result
def states_at_step() -> Declaration:
    """d(pis, h + 1) == step(pairs(d(pis, h), pis[h]))"""
    d0 = Var("d0", VFUNCTION)
    goal = eq(states_at(P, d0, pis, h + 1), step(P, pairs(states_at(P, d0, pis, h), pis(h))))
    return declare([pis, h, d0, P], [NAT(h)], goal, lambda: cite(recursion_step, d0, advance(P, pis), h))


@routine
@Result
def states_at_is_distribution() -> Declaration:
    """d(pis, h) is a distribution"""
    d0 = Var("d0", VFUNCTION)

    def at(i: Term | int) -> Term:
        return states_at(P, d0, pis, i)

    def onward(i: Term, nat: Theorem, law: Theorem) -> Theorem:
        moved = step(P, pairs(at(i), pis(i)))
        return cite(distribution_congruence, at(i + 1), moved, cite(states_at_step, pis, i, nat), nat, law)

    def proof() -> Theorem:
        start = cite(distribution_congruence, at(0), d0, cite(states_at_start))
        return induct(lambda i: is_distribution(at(i)), h, lambda: start, onward)

    premises = [is_kernel(P), is_distribution(d0), is_policy_sequence(pis), NAT(h)]
    return declare([pis, h, d0, P], premises, is_distribution(at(h)), proof)
