"""Greedy policies, and sequences of policies that are pieced together from others."""

# Tried with: greedy, countdown, is_greedy, advance

from collections.abc import Callable

from fqi_verify.discounted import (
    PAIR,
    POLICIES,
    QFUNCTION,
    A,
    avg,
    countdown,
    greedy,
    is_greedy,
    is_policy,
    is_policy_sequence,
    max_a,
    pairs,
    preferred,
    states_at,
    step,
)
from fqi_verify.kernel import ITE, NAT, REAL, Term, Theorem, Var, assume, eq, lam
from fqi_verify.language.definitions import all_below, below, difference
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, transport, use
from fqi_verify.prover.theory.distributions import states_at_start, states_at_step
from fqi_verify.prover.theory.expectations import (
    expect_constant,
    expect_le_largest,
    expect_monotone_on_support,
    weighted_term_le_expect,
)
from fqi_verify.prover.theory.maxima import le_max_a, maximiser, smallest_le
from fqi_verify.prover.theory.ranges import for_naturals, induct, within_range
from fqi_verify.prover.theory.reals import mul_positive
from fqi_verify.prover.theory.setting import P, d0, f, g, h, k, others, pi, pis, q
from fqi_verify.prover.theory.sums import nonnegative
from fqi_verify.prover.theory.writing import cite, declare, establish, hence, inside, prove, routine

ties, rest = Var("ties", QFUNCTION), Var("rest", POLICIES)


@Result
def avg_le_max_a() -> Declaration:
    """avg(pi, f) <= max_a(f)"""
    return declare(
        [pi, f], [is_policy(pi)], below(avg(pi, f), max_a(f)), lambda s: cite(expect_le_largest, pi(s), f(s))
    )


@Result
def greedy_avg() -> Declaration:
    """is_greedy(pi, f) gives avg(pi, f) == max_a(f)"""

    def proof(s: Term) -> list[Theorem]:
        top = max_a(f)(s)
        played = cite(
            expect_monotone_on_support, pi(s), lambda _: top, f(s), use(assume(is_greedy(pi, f)), s)
        )
        return [played, cite(expect_constant, pi(s), top), use(cite(avg_le_max_a), s)]

    return declare([pi, f], [is_policy(pi), is_greedy(pi, f)], eq(avg(pi, f), max_a(f)), proof)


@Result
def is_greedy_of_avg() -> Declaration:
    """avg(pi, f) >= max_a(f) gives is_greedy(pi, f)"""
    attains = below(max_a(f), avg(pi, f))

    def proof(s: Term, a: Term) -> list[Theorem]:
        regret = lam([A], lambda b: max_a(f)(s) - f(s, b))
        weighted = cite(
            weighted_term_le_expect,
            pi(s),
            regret,
            a,
            prove(nonnegative(regret), lambda b: cite(le_max_a, f, s, b)),
        )
        positive = use(mul_positive(), pi(s, a), regret(a))
        return [weighted, positive, cite(expect_constant, pi(s), max_a(f)(s)), use(assume(attains), s)]

    return declare([pi, f], [is_policy(pi), attains], is_greedy(pi, f), proof)


@Result
def max_a_sub_le_greedy_avg() -> Declaration:
    """is_greedy(pi, f) gives max_a(f) - max_a(g) <= avg(pi, f - g)"""
    return declare(
        [pi, f, g],
        [is_policy(pi), is_greedy(pi, f)],
        below(difference(max_a(f), max_a(g)), avg(pi, difference(f, g))),
        lambda s: [use(cite(greedy_avg), s), use(cite(avg_le_max_a, pi, g), s)],
    )


@routine
@Result
def tie_breaking_is_greedy() -> Declaration:
    """is_greedy(greedy(f, ties), f)"""

    def proof(s: Term, a: Term) -> list[Theorem]:
        [best], attained = maximiser(f(s))
        return [*attained, cite(le_max_a, preferred(f, ties), s, best), cite(smallest_le, ties, s, best)]

    return declare([f, ties], [], is_greedy(greedy(preferred(f, ties)), f), proof)


def like(p: Callable[[Term], Term], policy: Term, model: Term, *facts: Theorem) -> Theorem:
    """|- p(policy), from facts that give p(model) and that make the two policies equal at every pair."""
    same = prove(eq(model, policy), lambda _s, _a: facts)
    return transport(p, model, policy, same, establish(p(model), *facts))


def _either(
    p: Callable[[Term], Term], policy: Term, condition: Term, first: Term, second: Term, *facts: Theorem
) -> Theorem:
    def where(case: Term, model: Term) -> Theorem:
        return suppose(case, lambda holds: like(p, policy, model, holds, *facts))

    return hence(p(policy), where(condition, first), where(~condition, second))


@routine
@Result
def countdown_is_policy_sequence() -> Declaration:
    """playing pis[k], ..., pis[0] and then `rest` is a sequence of policies"""
    joined = countdown(pis, k, rest)

    def at(i: Term, nat: Theorem) -> Theorem:
        return _either(is_policy, joined(i), i <= k, pis(k - i), rest(i), nat)

    premises = [is_policy_sequence(pis), is_policy_sequence(rest), NAT(k)]
    return declare([pis, k, rest], premises, is_policy_sequence(joined), lambda: for_naturals(at))


def counts_down(policies: Term, functions: Term, length: Term) -> Term:
    """At each step i < length, the policy is greedy for functions[length - i]."""
    return all_below(length, lam([REAL], lambda i: is_greedy(policies(i), functions(length - i))))


def _nonstationary(over: list[Var], choose: Callable[[Term], Term]) -> Declaration:
    policies = lam([REAL], lambda i: choose(q(i)))
    joined = countdown(policies, k, rest)

    def proof() -> list[Theorem]:
        each = for_naturals(lambda i, _: establish(is_policy(policies(i))))
        order = within_range(
            k, lambda i, bounds: like(lambda x: is_greedy(x, q(k - i)), joined(i), policies(k - i), bounds)
        )
        return [cite(countdown_is_policy_sequence, policies, each), order]

    goal = is_policy_sequence(joined) & counts_down(joined, q, k)
    return declare([q, k, rest, *over], [is_policy_sequence(rest), NAT(k)], goal, proof)


@Result
def nonstationary_is_greedy() -> Declaration:
    """nonstationary(q, k, rest) is a Seq[Policy] that is greedy for q[k - h] at each step h < k"""
    return _nonstationary([], greedy)


@Result
def nonstationary_with_ties_is_greedy() -> Declaration:
    """nonstationary(q, k, rest, ties) is a Seq[Policy] that is greedy for q[k - h] at each step h < k"""
    return _nonstationary([ties], lambda x: greedy(preferred(x, ties)))


@Result
def states_at_congruence() -> Declaration:
    """pis[i] == others[i] for i in range(h) gives d(pis, h) == d(others, h)"""
    agree = all_below(h, lam([REAL], lambda i: eq(pis(i), others(i))))

    def same(i: Term | int) -> Term:
        return eq(states_at(P, d0, pis, i), states_at(P, d0, others, i))

    def onward(i: Term, nat: Theorem, known: Theorem) -> Theorem:
        def earlier(bound: Theorem) -> Theorem:
            equations = [
                *(cite(states_at_step, policies, i, nat) for policies in (pis, others)),
                inside(lambda x: step(P, pairs(x, pis(i))), hence(same(i), known, bound)),
                inside(
                    lambda x: step(P, pairs(states_at(P, d0, others, i), x)),
                    use(assume(agree), i, [nat, bound]),
                ),
            ]
            return prove(same(i + 1), lambda s: [use(equation, s) for equation in equations])

        return suppose(i + 1 <= h, earlier)

    def proof() -> Theorem:
        start = prove(
            same(0), lambda s: [use(cite(states_at_start, policies), s) for policies in (pis, others)]
        )
        return induct(lambda i: (i <= h) >> same(i), h, lambda: start, onward)

    return declare([pis, others, h, d0, P], [NAT(h), agree], same(h), proof)


def switched(policies: Term, when: Term, policy: Term) -> Term:
    """Follow `policies` before step `when`, and `policy` from then on."""
    return lam([REAL, *PAIR], lambda i, s, a: ITE(i < when, policies(i, s, a), policy(s, a)))


@Result
def switch_is_admissible() -> Declaration:
    """pairs(d(pis, h), pi) is admissible: it comes from following pis for h steps and then pi"""
    joined = switched(pis, h, pi)

    def proof() -> list[Theorem]:
        policies = for_naturals(lambda i, nat: _either(is_policy, joined(i), i < h, pis(i), pi, nat))
        agree = within_range(h, lambda i, bounds: prove(eq(pis(i), joined(i)), lambda _s, _a: bounds))
        return [policies, inside(lambda x: pairs(x, pi), cite(states_at_congruence, pis, joined, agree))]

    goal = is_policy_sequence(joined) & eq(
        pairs(states_at(P, d0, pis, h), pi), pairs(states_at(P, d0, joined, h), joined(h))
    )
    return declare([pis, h, pi, d0, P], [is_policy_sequence(pis), is_policy(pi), NAT(h)], goal, proof)
