"""The part of a model that a policy can reach. It is found from supports, never from floats."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import MAX_DENOMINATOR_BITS, Array, Numbers, common_denominator, read_entries
from fqi_verify.mdp.rows import Rows

_DENOMINATOR_WORK = 10**7


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The reachable states, numbered afresh: state i here is `states[i]` in the model."""

    states: Array
    actions: int
    P: Rows
    d0: Numbers
    distance: Array
    """The first step at which each state can be occupied."""
    parent: Array
    """The state before it on a shortest path."""

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def transitions(self) -> int:
        return len(self.P.columns)

    @cached_property
    def denominator(self) -> int | None:
        """The common denominator of the probabilities, or None if it is too long for exact steps to pay."""
        bits = min(MAX_DENOMINATOR_BITS, max(_DENOMINATOR_WORK // self.transitions, 64))
        return common_denominator((p for row in range(len(self.P)) for p in self.P.row(row)), bits)

    def path(self, state: int) -> list[int]:
        """Return the states, in the model's numbering, of a shortest path from the start to `state`."""
        path = [state]
        while self.distance[path[-1]]:
            path.append(self.parent[path[-1]])
        return [int(self.states[s]) for s in reversed(path)]

    def leading_to(self, mask: Array) -> Array:
        """Return a mask of the states from which some action can enter a state of `mask`."""
        return np.asarray(np.logical_or.reduceat(mask[self.P.columns], self.P.starts[: -1 : self.actions]))

    def matrix(self) -> Any:
        """Return P in floats as a scipy sparse matrix, with repeated entries added up."""
        from scipy import sparse

        P = self.P
        matrix = sparse.csr_array((P.floats, P.columns, P.starts), shape=(len(P), self.size), copy=True)
        matrix.sum_duplicates()
        return matrix

    def action_values(self, u: Array) -> Array:
        """Return E[u(next state)] for each pair, for a vector or a stack of them."""
        return self.P.expect(u).reshape(*u.shape, self.actions)


def reachable(model: Model, policy: Rows | None = None) -> Dynamics:
    """Return the dynamics under all policies, or the Markov chain that one policy induces."""
    P, actions = (_open_to_all(model), model.actions) if policy is None else (_induced(model, policy), 1)
    distance, parent = _breadth_first(P, actions, model.d0.floats > 0)
    states = np.flatnonzero(distance >= 0)
    if len(states) == model.states:
        return Dynamics(states, actions, P, model.d0, distance, parent)
    renumbered = np.cumsum(distance >= 0) - 1
    kept = P.take((states[:, None] * actions + np.arange(actions)).ravel())
    kept = replace(kept, columns=renumbered[kept.columns])
    return Dynamics(
        states, actions, kept, model.d0.take(states), distance[states], renumbered[parent[states]]
    )


def _open_to_all(model: Model) -> Rows:
    """Return the kernel with a row that can gain nothing in place of each action that is not allowed.

    A terminal state holds no target and is never left, so a move there is worthless. Without one, the
    first allowed action of the same state stands in, which is the one that `Space.legal` puts in a policy.
    """
    if model.space.mask is None or (allowed := model.space.allowed).all():
        return model.P
    pairs = np.arange(len(model.P)).reshape(allowed.shape)
    if model.terminal.any():
        return model.P.take(np.where(allowed, pairs, model.terminal.argmax() * model.actions).ravel())
    return model.P.take(np.where(allowed, pairs, pairs[:, :1] + allowed.argmax(axis=1)[:, None]).ravel())


def _breadth_first(P: Rows, actions: int, start: Array) -> tuple[Array, Array]:
    distance, parent = (start.astype(int) - 1).tolist(), [0] * len(start)
    if not start.all():
        queue, spans, columns = (
            np.flatnonzero(start).tolist(),
            P.starts[::actions].tolist(),
            P.columns.tolist(),
        )
        for state in queue:
            for successor in columns[spans[state] : spans[state + 1]]:
                if distance[successor] < 0:
                    distance[successor], parent[successor] = distance[state] + 1, state
                    queue.append(successor)
    return np.array(distance), np.array(parent)


def _induced(model: Model, policy: Rows) -> Rows:
    chosen = model.P.take(policy.owners * model.actions + policy.columns)
    if len(chosen) == model.states:
        return chosen
    products: list[Fraction] = [share * p for row, share in enumerate(policy.exact) for p in chosen.row(row)]
    return Rows(chosen.starts[policy.starts], chosen.columns, read_entries(products, str))
