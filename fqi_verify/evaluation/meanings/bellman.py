"""The symbols that are solutions of Bellman equations, in any arithmetic.

Where the guard of a symbol's fact fails, the kernel leaves its value open, and it is taken at gamma = 0.
"""

from fractions import Fraction

import numpy as np

from fqi_verify.discounted import PAIR, S
from fqi_verify.evaluation.meanings.sequences import settled
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array
from fqi_verify.evaluation.values import Table, Value, aligned, stacked
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL

_MAX_IMPROVEMENTS = 40


def optimal_value(walk: Walk, *arguments: Value) -> Table:
    """Policy iteration. For any v, the lookahead of V* is within |Tv - v| / (1 - gamma) of that of v."""
    a = walk.arithmetic
    gamma, P, r = aligned(*arguments)
    gamma, known = _guarded(a, gamma, rows_are_distributions(a, P, 2))
    actions = np.arange(r.shape[1]).reshape(-1, *[1] * (r.ndim - 2))
    choice = _best_action(a, r)
    for _ in range(_MAX_IMPROVEMENTS):
        walk.spend(len(P) ** 3)
        pi = a.integers(actions == choice[:, None])
        v = _policy_value(a, gamma, P, r, pi)
        q = _lookahead(a, gamma, P, r, v)
        gain = a.sub(a.largest(q.swapaxes(0, 1)), a.dot(pi, q, 1))
        better = a.is_nonnegative(a.negative(gain)) < 0
        if not better.any():
            break
        choice = np.where(better, _best_action(a, q), choice)
    radius = a.mul(a.largest(a.abs(gain)), a.inverse(_complement(a, gamma)))
    return Table(a.blur(a.widen(q, radius), known), PAIR)


def value(walk: Walk, *arguments: Value) -> Table:
    a = walk.arithmetic
    gamma, P, r, pi = aligned(*arguments)
    gamma, known = _guarded(a, gamma, rows_are_distributions(a, P, 2), rows_are_distributions(a, pi, 1))
    walk.spend(len(P) ** 3)
    return Table(a.blur(_policy_value(a, gamma, P, r, pi), known), (S,))


def value_from(walk: Walk, gamma: Value, P: Value, r: Value, policies: Value) -> Table:
    """The value of the stationary tail, backed up through the policies that come before it."""
    a = walk.arithmetic
    gamma, P, r, pis = aligned(gamma, P, r, settled(walk, policies))
    gamma, known = _guarded(a, gamma, rows_are_distributions(a, P, 2), rows_are_distributions(a, pis, 2))
    walk.spend(len(P) ** 3)
    values = [_policy_value(a, gamma, P, r, pis[-1])]
    for pi in pis[-2::-1]:
        walk.spend(len(P) ** 2)
        values.append(a.dot(pi, _lookahead(a, gamma, P, r, values[-1]), 1))
    return Table(a.blur(stacked(values[::-1]), known), (REAL, S))


def occupancy(walk: Walk, *arguments: Value) -> Table:
    a = walk.arithmetic
    gamma, P, start, pi = aligned(*arguments)
    gamma, known = _guarded(a, gamma, rows_are_distributions(a, P, 2), rows_are_distributions(a, pi, 1))
    walk.spend(len(P) ** 3)
    backwards = a.dot(pi[:, :, None], P, 1).swapaxes(0, 1)
    return Table(a.blur(_solve(a, gamma, backwards, a.mul(_complement(a, gamma), start)), known), (S,))


def rows_are_distributions(a: Arithmetic, x: Array, leading: int) -> Array:
    """Whether x is a distribution along the axis that follows the `leading` ones."""
    x = np.moveaxis(x, leading, 0)
    rows = np.minimum(a.is_nonnegative(x).min(0), a.eq(a.total(x), a.constant(Fraction(1))))
    truth: Array = rows.min(tuple(range(leading)))
    return truth


def _guarded(a: Arithmetic, gamma: Array, *guards: Array) -> tuple[Array, Array]:
    """The discount to compute with, and where the guards are decided."""
    guard = np.minimum(a.is_nonnegative(gamma), -a.le(a.constant(Fraction(1)), gamma))
    for other in guards:
        guard = np.minimum(guard, other)
    return np.where(guard > 0, gamma, a.constant(Fraction(0))), guard != 0


def _complement(a: Arithmetic, gamma: Array) -> Array:
    return a.sub(a.constant(Fraction(1)), gamma)


def _best_action(a: Arithmetic, q: Array) -> Array:
    """For each state, the first action that no other surely beats."""
    by_action = q.swapaxes(0, 1)
    best: Array = (a.is_nonnegative(a.sub(by_action, a.largest(by_action))) >= 0).argmax(0)
    return best


def _lookahead(a: Arithmetic, gamma: Array, P: Array, r: Array, v: Array) -> Array:
    return a.add(r, a.mul(gamma, a.dot(P, v, 2)))


def _policy_value(a: Arithmetic, gamma: Array, P: Array, r: Array, pi: Array) -> Array:
    return _solve(a, gamma, a.dot(pi[:, :, None], P, 1), a.dot(pi, r, 1))


def _solve(a: Arithmetic, gamma: Array, M: Array, b: Array) -> Array:
    """The x with x = b + gamma M x, for a stochastic M or its transpose.

    Each unknown in turn is solved from its own equation and put into the others. The only subtraction is
    from 1, of an entry below 1, so no pivot is 0 and floats keep their relative accuracy.
    """
    n = len(b)
    M, b = np.broadcast_arrays(a.mul(gamma, M), b[:, None])
    rows = np.concatenate([M, b[:, :1]], 1)
    for k in range(n):
        solved = a.mul(rows[k, 1:], a.inverse(_complement(a, rows[k, 0])))
        rows = a.add(rows[:, 1:], a.mul(rows[:, :1], solved)).copy()  # a result may be a shared view
        rows[k] = solved
    return rows[:, 0]
