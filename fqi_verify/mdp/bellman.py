"""Bellman operators, policies and their values.

A function is an array `f[s, a]`. An array of `Fraction` (dtype `object`) is treated exactly, and an array of
floats in floating point. A decision rule is an integer array `rule[s]`, or a table `rule[s, a]` of
probabilities. Ties go to the lowest action.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array

_DENSE_STATES = 500


@dataclass(frozen=True, eq=False)
class Policy:
    """Follow `prefix[h]` at step h, and `tail` ever after."""

    tail: Array
    prefix: tuple[Array, ...] = ()

    def rule(self, step: int) -> Array:
        return self.prefix[step] if step < len(self.prefix) else self.tail


def greedy(f: Array) -> Array:
    """Return the decision rule pi_f."""
    return np.asarray(f.argmax(axis=-1))


def lookahead(model: Model, v: Array) -> Array:
    """Return r + gamma P v, for a function `v[s]` or a stack of them."""
    exact = v.dtype == object
    following = model.P.expect(v).reshape(*v.shape[:-1], model.states, model.actions)
    return np.asarray(model.r.view(exact) + following * (model.gamma if exact else float(model.gamma)))


def backup(model: Model, f: Array) -> Array:
    """Return T f, for a function or a stack of them."""
    return lookahead(model, f.max(axis=-1))


def policy_backup(model: Model, f: Array, rule: Array) -> Array:
    """Return T^pi f."""
    return lookahead(model, (_table(model, rule, f.dtype == object) * f).sum(axis=-1))


def _table(model: Model, rule: Array, exact: bool) -> Array:
    table = rule if rule.ndim == 2 else rule[:, None] == np.arange(model.actions)
    return table.astype(int if table.dtype == bool else table.dtype).astype(object if exact else float)


def solve_exactly(matrix: Array, vector: Array) -> Array:
    """Return the x with `matrix @ x == vector`, for arrays of rationals and a regular matrix."""

    def flint_matrix(array: Array) -> fmpq_mat:
        entries = [fmpq(x.numerator, x.denominator) for x in array.flat]
        return fmpq_mat(len(array), array.size // len(array), entries)

    solution = flint_matrix(matrix).solve(flint_matrix(vector))
    return np.array([Fraction(int(x.p), int(x.q)) for x in solution.entries()], dtype=object)


def _resolve(model: Model, table: Array, source: Array, forward: bool = False) -> Array:
    """Return (I - gamma P_pi)^-1 source, or with `forward` the same for the transpose."""
    exact, size = table.dtype == object, model.states
    entries = (
        table.ravel()[model.P.owners] * model.P.view(exact) * (model.gamma if exact else float(model.gamma))
    )
    index = (model.P.owners // model.actions, model.P.columns)[:: -1 if forward else 1]
    if exact or size <= _DENSE_STATES:
        matrix = np.eye(size, dtype=table.dtype)
        np.subtract.at(matrix, index, entries)
        return solve_exactly(matrix, source) if exact else np.linalg.solve(matrix, source)
    from scipy import sparse

    system = sparse.eye_array(size) - sparse.csc_array((entries, index), shape=(size, size))
    return np.asarray(sparse.linalg.spsolve(system, source))


def state_values(model: Model, policy: Policy | Array, exact: bool = False) -> Array:
    """Return V^pi at step 0."""
    policy = policy if isinstance(policy, Policy) else Policy(policy)
    table = _table(model, policy.tail, exact)
    values = _resolve(model, table, (table * model.r.view(exact)).sum(axis=1))
    for rule in reversed(policy.prefix):
        values = (_table(model, rule, exact) * lookahead(model, values)).sum(axis=1)
    return values


def expected_return(model: Model, policy: Policy | Array, exact: bool = False) -> Fraction | float:
    """Return J(pi)."""
    value = model.d0.view(exact).dot(state_values(model, policy, exact))
    return Fraction(value) if exact else float(value)


def optimal_q(model: Model, exact: bool = False) -> Array:
    """Return Q*, by policy iteration."""
    rule, seen = greedy(model.r.floats), set()
    while True:
        seen.add(rule.tobytes())
        q = lookahead(model, state_values(model, rule, exact))
        # In floats a gain of the size of rounding is no gain: ties would change places for ever.
        noise = 0 if exact else 1e-14 * np.abs(q).max()
        rule = np.where(q.max(axis=1) > q[np.arange(model.states), rule] + noise, greedy(q), rule)
        if rule.tobytes() in seen:
            return q


def step_distribution(model: Model, policy: Policy | Array, step: int, exact: bool = False) -> Array:
    """Return d_h^pi[s, a] for h = `step`."""
    policy = policy if isinstance(policy, Policy) else Policy(policy)
    pairs = model.d0.view(exact)[:, None] * _table(model, policy.rule(0), exact)
    for h in range(1, step + 1):
        pairs = model.P.mix(pairs.ravel(), model.states)[:, None] * _table(model, policy.rule(h), exact)
    return np.asarray(pairs)


def occupancy(model: Model, rule: Array, exact: bool = False) -> Array:
    """Return the discounted occupancy d^pi[s, a] of a stationary policy, which sums to 1."""
    table, rest = _table(model, rule, exact), 1 - model.gamma
    source = model.d0.view(exact) * (rest if exact else float(rest))
    return np.asarray(_resolve(model, table, source, forward=True)[:, None] * table)


def missing_backups(model: Model) -> list[int]:
    """Return each k for which T F[k] is not exactly in F. The class is complete if there is none."""
    members = {tuple(f.flat) for f in model.F.exact}
    return [k for k, f in enumerate(model.F.exact) if tuple(backup(model, f).flat) not in members]
