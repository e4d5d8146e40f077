"""The Bellman operators. X is the axes of a VFunction or of a QFunction: each result holds for both.

One fact, that x <= y + c gives T(x) <= T(y) + gamma * c, yields monotonicity, contraction and translation.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fqi_verify.discounted import PAIR, VFUNCTION, S, is_greedy, is_policy, max_a
from fqi_verify.kernel import Operand, Term, Theorem, Var, assume, eq, forall
from fqi_verify.language.definitions import below, difference, pointwise, sup_norm
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, use
from fqi_verify.prover.theory.expectations import averaged
from fqi_verify.prover.theory.maxima import abs_le_sup_norm, at_most, largest_le, largest_sub_le, sup_norm_le
from fqi_verify.prover.theory.policies import avg_le_max_a, greedy_avg
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.setting import DISCOUNTED, MODEL, M, P, c, gamma, pi
from fqi_verify.prover.theory.writing import (
    Argument,
    Axes,
    Facts,
    cite,
    declare,
    functions,
    hence,
    inside,
    prove,
)


def exceeds_by(x: Term, y: Term, most: Operand) -> Term:
    """x <= y + most, at every point."""
    return forall(x.sort.axes, lambda *at: x(*at) <= y(*at) + most)


@dataclass(frozen=True)
class Operator:
    """T, or with a policy the operator of that policy, so that a proof is written once for the two."""

    policy: Var | None

    def __call__(self, x: Term) -> Term:
        return M.T(x, self.policy)

    def declare(
        self, over: list[Var], premises: list[Term], goal: Term, proof: Callable[..., Facts]
    ) -> Declaration:
        own = [] if self.policy is None else [self.policy]
        return declare([*own, *over, *MODEL], [*DISCOUNTED, *map(is_policy, own), *premises], goal, proof)

    def cite(
        self, optimal: Result, of_policy: Result, x: Term, *arguments: Argument, **named: Operand
    ) -> Theorem:
        if self.policy is None:
            return cite(optimal, x, *arguments, over=x.sort.axes, **named)
        return cite(of_policy, self.policy, x, *arguments, over=x.sort.axes, **named)

    def dominated(self, x: Term, y: Term, most: Operand, *facts: Theorem) -> Theorem:
        return self.cite(backup_dominated, policy_backup_dominated, x, y, most, *facts)


OPTIMAL, OF_POLICY = Operator(None), Operator(pi)


def _dominated(T: Operator, X: Axes) -> Declaration:
    x, y = functions("x y", X)
    premise = exceeds_by(x, y, c)

    def over_actions(first: Term, second: Term, most: Term, s: Term, known: Theorem) -> Theorem:
        if T.policy is not None:
            return averaged(pi(s), lambda a: use(known, s, a))
        largest = cite(largest_le, difference(first(s), second(s)), most, use(known, s))
        return hence(
            max_a(first)(s) <= max_a(second)(s) + most, largest, cite(largest_sub_le, first(s), second(s))
        )

    def over_states(known: Theorem) -> Theorem:
        return every(PAIR, lambda s, a: times(averaged(P(s, a), lambda t: use(known, t)), gamma))

    def proof() -> Theorem:
        if x.sort != VFUNCTION:
            return over_states(every([S], lambda s: over_actions(x, y, c, s, assume(premise))))
        ahead = over_states(assume(premise))
        return every([S], lambda s: over_actions(M.lookahead(x), M.lookahead(y), gamma * c, s, ahead))

    return T.declare([x, y, c], [premise], exceeds_by(T(x), T(y), gamma * c), proof)


def _monotone(T: Operator, X: Axes) -> Declaration:
    x, y = functions("x y", X)
    return T.declare([x, y], [below(x, y)], below(T(x), T(y)), lambda: T.dominated(x, y, 0))


def _contracts(T: Operator, X: Axes) -> Declaration:
    x, y = functions("x y", X)
    distance, moved = sup_norm(difference(x, y)), difference(T(x), T(y))

    def one_way(u: Term, w: Term) -> Theorem:
        near = prove(exceeds_by(u, w, distance), lambda *at: cite(abs_le_sup_norm, difference(x, y), *at))
        return T.dominated(u, w, distance, near)

    def proof() -> Theorem:
        ways = [one_way(x, y), one_way(y, x)]
        near = prove(
            at_most(pointwise(abs, moved), gamma * distance), lambda *at: [use(way, *at) for way in ways]
        )
        return cite(sup_norm_le, moved, gamma * distance, near)

    return T.declare([x, y], [], sup_norm(moved) <= gamma * distance, proof)


def _translates(T: Operator, X: Axes) -> Declaration:
    [x] = functions("x", X)
    raised = pointwise(lambda value: value + c, x)

    def proof(*at: Term) -> list[Theorem]:
        ways = [(raised, x, c), (x, raised, -c)]
        return [use(T.dominated(*way, prove(exceeds_by(*way), lambda *_: [])), *at) for way in ways]

    return T.declare([x, c], [], eq(T(raised), pointwise(lambda value: value + gamma * c, T(x))), proof)


@Result
def backup_dominated(X: Axes) -> Declaration:
    """x <= y + c gives T(x) <= T(y) + gamma * c"""
    return _dominated(OPTIMAL, X)


@Result
def policy_backup_dominated(X: Axes) -> Declaration:
    """x <= y + c gives T(x, pi) <= T(y, pi) + gamma * c"""
    return _dominated(OF_POLICY, X)


@Result
def backup_monotone(X: Axes) -> Declaration:
    """x <= y gives T(x) <= T(y)"""
    return _monotone(OPTIMAL, X)


@Result
def policy_backup_monotone(X: Axes) -> Declaration:
    """x <= y gives T(x, pi) <= T(y, pi)"""
    return _monotone(OF_POLICY, X)


@Result
def backup_contracts(X: Axes) -> Declaration:
    """sup_norm(T(x) - T(y)) <= gamma * sup_norm(x - y)"""
    return _contracts(OPTIMAL, X)


@Result
def policy_backup_contracts(X: Axes) -> Declaration:
    """sup_norm(T(x, pi) - T(y, pi)) <= gamma * sup_norm(x - y)"""
    return _contracts(OF_POLICY, X)


@Result
def backup_translates(X: Axes) -> Declaration:
    """T(x + c) == T(x) + gamma * c"""
    return _translates(OPTIMAL, X)


@Result
def policy_backup_translates(X: Axes) -> Declaration:
    """T(x + c, pi) == T(x, pi) + gamma * c"""
    return _translates(OF_POLICY, X)


@Result
def policy_backup_le_backup(X: Axes) -> Declaration:
    """T(x, pi) <= T(x)"""
    [x] = functions("x", X)

    def proof() -> Theorem:
        if x.sort == VFUNCTION:
            return cite(avg_le_max_a, pi, M.lookahead(x))
        return every(
            PAIR, lambda s, a: times(averaged(P(s, a), lambda t: use(cite(avg_le_max_a, pi, x), t)), gamma)
        )

    return OF_POLICY.declare([x], [], below(M.T(x, pi), M.T(x)), proof)


def scores(x: Term) -> Term:
    """The QFunction that a policy greedy for x maximises: x itself, or r + gamma * (P @ x)."""
    return M.lookahead(x) if x.sort == VFUNCTION else x


@Result
def greedy_backup(X: Axes) -> Declaration:
    """T(x, pi) == T(x), if pi is greedy for the QFunction x, or for r + gamma * (P @ x)"""
    [x] = functions("x", X)

    def proof() -> Theorem:
        attained = cite(greedy_avg, pi, scores(x))
        return attained if x.sort == VFUNCTION else inside(M.lookahead, attained)

    return declare([pi, x, *MODEL], [is_policy(pi), is_greedy(pi, scores(x))], eq(M.T(x, pi), M.T(x)), proof)
