"""What a coefficient maximises: a family of functions of the state, each with a weight.

Each coefficient is the supremum, over targets i and steps h, of weight_i * d0 . B^h v_i. Here 0 <= v_i <= 1,
and (B u)(s) is the largest mean of u at the next state that an action in s gives.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.errors import InputError
from fqi_verify.mdp.bellman import backup
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import MAX_DENOMINATOR_BITS, Array, common_denominator, scaled
from fqi_verify.mdp.rows import Rows

HUGE = 1e270
"""A weight in floats is cut off here, and then says nothing about the exact weight."""

MAX_CLASS_WORK = 10**8
_EXACT_BITS = 2**12
_GUARD_BITS = 100


@dataclass(frozen=True)
class Where:
    """The pair of the model at which a target is largest, and for C_F the places of f and f' in the class."""

    state: int
    action: int
    functions: tuple[int, ...] = ()


class Targets(ABC):
    weights: Array
    """The weights in floats, with a relative error below `error`, or `HUGE`."""
    error: float = 2.0**-50
    slack: Fraction = Fraction(0)
    """The relative error in the coefficient if the targets had to be rounded."""
    uncovered: tuple[int, Where] | None = None
    """The nearest state at which a target with no data is positive. Such a target is not among the others."""
    exposed: Array
    """A mask of all such states."""

    def __len__(self) -> int:
        return len(self.weights)

    @abstractmethod
    def weight(self, index: int) -> Fraction: ...

    @abstractmethod
    def vector(self, index: int) -> tuple[Array, Array]:
        """Return the states where v is positive, and integers in proportion to v there. v peaks at 1."""

    @abstractmethod
    def where(self, index: int) -> Where: ...

    @abstractmethod
    def last_rule(self, index: int) -> Array:
        """Return, for each state of the model, the action that meets the target."""

    def floats(self, index: int) -> tuple[Array, Array]:
        """Return `vector` with v in floats, each within one rounding or 2^-1074."""
        states, heights = self.vector(index)
        return states, (heights / heights.max()).astype(float)

    def dense(self, index: int, size: int) -> Array:
        states, values = self.floats(index)
        return np.bincount(states, values, size)


class StateTargets(Targets):
    """For C: the indicator of each state, weighted by the largest pi(a | s) / mu(s, a) possible.

    Only the pairs of the mask `pairs` count, or else the active ones.
    """

    def __init__(
        self, model: Model, dynamics: Dynamics, policy: Rows | None = None, pairs: Array | None = None
    ) -> None:
        self.model, self.policy, self.pairs = model, policy, model.active if pairs is None else pairs
        mu, shares = self.model.mu.floats[dynamics.states], np.ones(model.mu.shape)
        if policy is not None:
            shares[:] = 0
            shares[policy.owners, policy.columns] = policy.floats
            self.error = (model.actions + 10) * 2.0**-52
        shares = (shares * self.pairs)[dynamics.states]
        missing = (mu == 0) & (shares > 0)
        self.exposed = lacking = missing.any(axis=1)
        if lacking.any():
            state = int(np.flatnonzero(lacking)[dynamics.distance[lacking].argmin()])
            self.uncovered = state, Where(int(dynamics.states[state]), int(missing[state].argmax()))
        self.states = np.flatnonzero(~lacking & shares.any(axis=1))
        self.in_model = dynamics.states[self.states]
        self.weights = np.where((mu < 1 / HUGE) & (shares > 0), HUGE, shares / np.maximum(mu, 1 / HUGE))
        self.weights = self.weights[self.states].max(axis=1)

    def pair_weights(self, index: int) -> dict[int, Fraction]:
        """Return pi(a | s) / mu(s, a) for each action that can be taken in the target's state."""
        state, mu = int(self.in_model[index]), self.model.mu
        if self.policy is None:
            return {action: 1 / mu.at(state, action) for action in np.flatnonzero(self.pairs[state]).tolist()}
        shares = zip(self.policy.support(state).tolist(), self.policy.row(state), strict=True)
        return {a: share / mu.at(state, a) for a, share in shares if self.pairs[state, a]}

    def weight(self, index: int) -> Fraction:
        return max(self.pair_weights(index).values())

    def vector(self, index: int) -> tuple[Array, Array]:
        return self.states[index : index + 1], np.ones(1, dtype=np.int64)

    def floats(self, index: int) -> tuple[Array, Array]:
        return self.states[index : index + 1], np.ones(1)

    def where(self, index: int) -> Where:
        weights = self.pair_weights(index)
        return Where(int(self.in_model[index]), max(weights, key=weights.__getitem__))

    def last_rule(self, index: int) -> Array:
        return np.full(self.model.states, self.where(index).action)


class FunctionTargets(Targets):
    """For functions g >= 0 on pairs: v is the largest g(s, .), scaled, and the weight divides by E_mu g.

    `table(label)` gives g as integers, in any proportion. A g that is 0 on all reachable pairs is left out,
    so 0/0 counts as 0.
    """

    def __init__(
        self,
        model: Model,
        dynamics: Dynamics,
        labels: Sequence[tuple[int, ...]],
        table: Callable[[tuple[int, ...]], Array],
        slack: Fraction = Fraction(0),
    ) -> None:
        self.table, self.states, self.slack = table, dynamics.states, slack
        mu, scale = integers(model.mu.exact, 4 * MAX_DENOMINATOR_BITS)
        self.labels: list[tuple[int, ...]] = []
        self.exact_weights: list[Fraction] = []
        self.exposed = np.zeros(dynamics.size, dtype=bool)
        for label in labels:
            g = table(label)
            heights, mean = g[self.states].max(axis=1), mu.ravel().dot(g.ravel())
            if heights.any() and mean:
                self.labels.append(label)
                self.exact_weights.append(Fraction(heights.max() * scale, mean))
            elif heights.any():
                positive = np.flatnonzero(heights)
                self.exposed[positive] = True
                state = int(positive[dynamics.distance[positive].argmin()])
                if self.uncovered is None or dynamics.distance[state] < dynamics.distance[self.uncovered[0]]:
                    in_model = int(self.states[state])
                    self.uncovered = state, Where(in_model, int(g[in_model].argmax()), label)
        self.weights = np.array([max(clipped(weight), 1 / HUGE) for weight in self.exact_weights])

    def weight(self, index: int) -> Fraction:
        return self.exact_weights[index]

    def vector(self, index: int) -> tuple[Array, Array]:
        heights = self.table(self.labels[index])[self.states].max(axis=1)
        states = np.flatnonzero(heights)
        return states, heights[states]

    def where(self, index: int) -> Where:
        g = self.table(self.labels[index])[self.states]
        state, action = divmod(int(g.argmax()), g.shape[1])
        return Where(int(self.states[state]), action, self.labels[index])

    def last_rule(self, index: int) -> Array:
        return np.asarray(self.table(self.labels[index]).argmax(axis=1))


def clipped(weight: Fraction) -> float:
    return float(weight) if weight < HUGE else HUGE


def integers(numbers: Array, bits: int = MAX_DENOMINATOR_BITS) -> tuple[Array, int]:
    """Return rationals as integers over their common denominator."""
    scale = common_denominator(numbers.flat, bits)
    if scale is None:
        raise InputError(f"the common denominator of a table is past the limit of {bits} bits.")
    return scaled(numbers, scale), scale


def listed_targets(model: Model, dynamics: Dynamics, tables: Sequence[Any]) -> FunctionTargets:
    """Return the targets for given tables `g[s][a]` of non-negative rationals."""
    whole = [integers(np.array(table, dtype=object))[0] for table in tables]
    for k, g in enumerate(whole):
        if g.shape != (model.states, model.actions) or (g < 0).any():
            raise InputError(
                f"{model.name}: target {k} needs a number of at least 0 for each state and action."
            )
    return FunctionTargets(
        model, dynamics, [(k,) for k in range(len(whole))], lambda label: whole[label[0]] * model.active
    )


def class_targets(model: Model, dynamics: Dynamics) -> FunctionTargets:
    """Return the targets (f - T f')^2 for all f and f' in the model's finite class."""
    count = len(model.F)
    if count**2 * (model.states * model.actions + 200) > MAX_CLASS_WORK:
        raise InputError(
            f"{model.name}: C_F compares all pairs of the {count:,} functions, and "
            f"|F|^2 (|S||A| + 200) is past "
            f"the limit of {MAX_CLASS_WORK:,}."
        )
    both = np.concatenate([model.F.exact, [backup(model, f) for f in model.F.exact]])
    scale, slack = common_denominator(both.flat, _EXACT_BITS), Fraction(0)
    if scale is None:
        # Unequal rationals differ by at least 1 over the product of their denominators. So rounding this
        # finely keeps equal values equal, and moves each difference by a factor within 1 +- 2^-100.
        scale = 2 ** (2 * max(x.denominator for x in both.flat).bit_length() + _GUARD_BITS)
        slack = Fraction(8, 2**_GUARD_BITS)
    members, backups = np.split(scaled(both, scale), 2)

    def distinct(tables: Array) -> list[int]:
        return sorted({tuple(tables[k].flat): k for k in reversed(range(count))}.values())

    def squared_error(label: tuple[int, ...]) -> Array:
        error = members[label[0]] - backups[label[1]]
        return np.asarray(error * error)

    previous = distinct(backups)
    labels = [(k, j) for k in distinct(members) for j in previous]
    return FunctionTargets(model, dynamics, labels, squared_error, slack)
