"""Function classes: membership, completeness, and the linear class of a linear MDP."""

# Tried with: is_member, loss, target, excess, transitions, fit

from collections.abc import Callable, Sequence

from fqi_verify.discounted import PAIR, QFUNCTION, VFUNCTION, S, is_complete, is_member, max_a, members
from fqi_verify.kernel import (
    REAL,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    forall,
    function,
    lam,
    range_sum,
)
from fqi_verify.language.definitions import difference, expect, is_within, smallest, sup_norm
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, exhibit, obtain, split, transport, use
from fqi_verify.prover.theory.convergence import backup_approaches_optimal
from fqi_verify.prover.theory.maxima import (
    abs_le_sup_norm,
    at_least,
    at_most,
    maximiser,
    negated,
    smallest_le,
)
from fqi_verify.prover.theory.reals import mul_cancel, times
from fqi_verify.prover.theory.setting import DISCOUNTED, MODEL, M, P, f, gamma, r
from fqi_verify.prover.theory.writing import cite, declare, establish, hence, inside, prove


def function_class(K: Sort) -> Var:
    return Var("F", function(K, QFUNCTION))


def of_members(
    p: Callable[..., Term], F: Term, given: Sequence[Term], listed: Theorem, *facts: Theorem
) -> Theorem:
    """|- p(*given), from p of every choice of F(i), F(j), ..., and facts that make each of them a member."""
    if not given:
        return listed
    first, *rest = given

    def found(i: Term, same: Theorem) -> Theorem:
        holds = of_members(lambda *x: p(F(i), *x), F, rest, use(listed, i), *facts)
        return transport(lambda x: p(x, *rest), F(i), first, same, holds)

    return obtain(establish(is_member(F, first), *facts), p(*given), found)


def listed_member(F: Term, i: Term) -> Theorem:
    """|- F(i) is a member of F."""
    return exhibit(lambda j: eq(F(j), F(i)), i, prove(eq(F(i), F(i)), lambda _s, _a: ()))


@Result
def backup_is_member(K: Sort) -> Declaration:
    """is_complete(F) and f in F give T(f) in F"""
    F = function_class(K)
    complete = is_complete(*MODEL, F)
    return declare(
        [F, f, *MODEL],
        [complete, is_member(F, f)],
        is_member(F, M.T(f)),
        lambda: of_members(lambda x: is_member(F, M.T(x)), F, [f], assume(complete)),
    )


@Result
def member_within(K: Sort) -> Declaration:
    """all(bottom <= u <= top for u in F) and f in F give bottom <= f <= top"""
    F, bottom, top = function_class(K), Var("bottom"), Var("top")

    def between(x: Term) -> Term:
        return at_least(x, bottom) & at_most(x, top)

    bounded = forall([K], lambda i: between(F(i)))
    return declare(
        [F, f, bottom, top],
        [bounded, is_member(F, f)],
        is_within(bottom, f, top),
        lambda s, a: [use(side, s, a) for side in split(of_members(between, F, [f], assume(bounded)))],
    )


def _distance(x: Term) -> Term:
    return sup_norm(difference(x, M.Q_star))


def _distances(F: Term) -> Term:
    return lam([members(F)], lambda i: _distance(F(i)))


@Result
def nearest_member_contracts(K: Sort) -> Declaration:
    """is_complete(F) makes the least sup_norm(f - Q_star) over F at most gamma times itself"""
    F = function_class(K)
    least = smallest(_distances(F))

    def proof() -> list[Theorem]:
        [i], attained = maximiser(negated(_distances(F)))
        listed = every([K], lambda j: cite(smallest_le, _distances(F), j))
        backed_up = of_members(
            lambda x: least <= _distance(x), F, [M.T(F(i))], listed, use(assume(is_complete(*MODEL, F)), i)
        )
        return [
            backed_up,
            cite(backup_approaches_optimal, F(i)),
            times(hence(_distance(F(i)) <= least, *attained), gamma),
        ]

    return declare([F, *MODEL], [*DISCOUNTED, is_complete(*MODEL, F)], least <= gamma * least, proof)


@Result
def complete_is_realizable(K: Sort) -> Declaration:
    """is_complete(F) gives Q_star in F"""
    F = function_class(K)

    def proof() -> Theorem:
        [i], attained = maximiser(negated(_distances(F)))
        zero = cite(mul_cancel, smallest(_distances(F)), 0, 1 - gamma, cite(nearest_member_contracts, F))
        same = prove(
            eq(F(i), M.Q_star),
            lambda s, a: [zero, *attained, cite(abs_le_sup_norm, difference(F(i), M.Q_star), s, a)],
        )
        return exhibit(lambda j: eq(F(j), M.Q_star), i, same)

    return declare([F, *MODEL], [*DISCOUNTED, is_complete(*MODEL, F)], is_member(F, M.Q_star), proof)


@Result
def linear_backup() -> Declaration:
    """P and r linear in features phi make T(f) so, with weights theta[i] + gamma * (m[i] @ max_a(f))"""
    phi, m = Var("phi", function(REAL, QFUNCTION)), Var("m", function(REAL, VFUNCTION))
    theta, n = Var("theta", function(REAL, REAL)), Var("n")

    def combined(weight: Callable[[Term], Term]) -> Term:
        return lam(PAIR, lambda s, a: range_sum(n, lambda i: weight(i) * phi(i, s, a)))

    moves = forall((*PAIR, S), lambda s, a, t: eq(P(s, a, t), combined(lambda i: m(i, t))(s, a)))
    pays = eq(r, combined(theta))

    def proof(s: Term, a: Term) -> list[Theorem]:
        return [
            inside(lambda row: gamma * expect(row, max_a(f)), use(assume(moves), s, a)),
            use(assume(pays), s, a),
        ]

    goal = eq(M.T(f), combined(lambda i: theta(i) + gamma * expect(m(i), max_a(f))))
    return declare([f, phi, m, theta, n, *MODEL], [moves, pays], goal, proof)
