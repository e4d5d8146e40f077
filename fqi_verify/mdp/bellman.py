"""Bellman operators, policies and their values.

A function is an array `f[s, a]`. An array of `Fraction` (dtype `object`) is treated exactly, and an array of
floats in floating point. A decision rule is an integer array `rule[s]`, or a table `rule[s, a]` of
probabilities. Ties go to the lowest action.

A maximum over actions runs over those allowed. Values and distributions are 0 at a terminal state, and so is
every function that is returned here at a pair that is not active.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array

_DENSE_STATES = 500
_KRYLOV_STEPS = 400
_ITERATION_WORK = 5 * 10**8


@dataclass(frozen=True, eq=False)
class Policy:
    """Follow `prefix[h]` at step h, and `tail` ever after."""

    tail: Array
    prefix: tuple[Array, ...] = ()

    def rule(self, step: int) -> Array:
        return self.prefix[step] if step < len(self.prefix) else self.tail


def greedy(f: Array, active: Array | None = None) -> Array:
    """Return the decision rule pi_f. Pass `model.active` if the model has terminal states or `allowed`."""
    return np.asarray((f if active is None else np.where(active, f, -np.inf)).argmax(axis=-1))


def best_values(f: Array, active: Array | None = None) -> Array:
    """Return V_f: the largest entry of f among the active pairs of each state, or 0 if it has none."""
    if active is None:
        return np.asarray(f.max(axis=-1))
    return np.asarray(np.take_along_axis(f, greedy(f, active)[..., None], -1)[..., 0] * active.any(axis=-1))


def lookahead(model: Model, v: Array) -> Array:
    """Return r + gamma P v, for a function `v[s]` or a stack of them."""
    exact, mask = v.dtype == object, model.space.mask
    following = model.P.expect(v if mask is None else v * ~model.terminal)
    following = following.reshape(*v.shape[:-1], model.states, model.actions)
    q = model.r.view(exact) + following * (model.gamma if exact else float(model.gamma))
    return np.asarray(q if mask is None else q * mask)


def backup(model: Model, f: Array) -> Array:
    """Return T f, for a function or a stack of them."""
    return lookahead(model, best_values(f, model.space.mask))


def policy_backup(model: Model, f: Array, rule: Array) -> Array:
    """Return T^pi f."""
    return lookahead(model, (_table(model, rule, f.dtype == object) * f).sum(axis=-1))


def _table(model: Model, rule: Array, exact: bool) -> Array:
    table = rule if rule.ndim == 2 else rule[:, None] == np.arange(model.actions)
    if model.space.mask is not None:
        states, actions = np.nonzero(table)
        model.space.refuse_forbidden(states, actions, who=f"{model.name}: the policy")
        table = table * model.active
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
    # A model that mixes fast fills in when it is factored, and one that mixes slowly does not.
    values, failed = sparse.linalg.bicgstab(system, source, rtol=1e-15, atol=0, maxiter=_KRYLOV_STEPS)
    if failed or not np.abs(system @ values - source).max() <= 1e-14 * np.abs(values).max():
        values = sparse.linalg.spsolve(system, source)
    return np.asarray(values)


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


def _iterated(model: Model) -> Array:
    """Return a Q near Q*, by value iteration, which carries a distant reward faster than solves do."""
    q = model.r.floats
    for _ in range(min(model.states, _ITERATION_WORK // len(model.P.columns))):
        previous, q = q, backup(model, q)
        if (np.abs(q - previous) <= 1e-14 * np.abs(q)).all():
            break
    return q


def optimal_q(model: Model, exact: bool = False) -> Array:
    """Return Q*, by policy iteration."""
    mask, seen = model.space.mask, set()
    # Floats find a rule that leaves few exact solves to do.
    rule = greedy(optimal_q(model) if exact else _iterated(model), mask)
    while True:
        seen.add(rule.tobytes())
        q = lookahead(model, state_values(model, rule, exact))
        # In floats a gain of the size of rounding is no gain: ties would change places for ever.
        noise = 0 if exact else 1e-14 * np.abs(q).max()
        rule = np.where(
            best_values(q, mask) > q[np.arange(model.states), rule] + noise, greedy(q, mask), rule
        )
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
    """Return the discounted occupancy d^pi[s, a] of a stationary policy, which sums to at most 1."""
    table, rest = _table(model, rule, exact), 1 - model.gamma
    source = model.d0.view(exact) * (rest if exact else float(rest))
    return np.asarray(_resolve(model, table, source, forward=True)[:, None] * table)


def missing_backups(model: Model) -> list[int]:
    """Return each k for which T F[k] is not exactly in F. The class is complete if there is none."""
    members = {tuple(f.flat) for f in model.F.exact}
    return [k for k, f in enumerate(model.F.exact) if tuple(backup(model, f).flat) not in members]
