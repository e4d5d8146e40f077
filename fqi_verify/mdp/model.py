"""A finite MDP with a data distribution and, optionally, a function class."""

from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable
from fqi_verify.mdp.numbers import (
    Array,
    Numbers,
    describe,
    flatten,
    is_list,
    namer,
    read_distribution,
    read_entries,
    read_indices,
    read_numbers,
)
from fqi_verify.mdp.rows import Rows, make_rows, read_dense_rows

MAX_COUNT = 10**8


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Model:
    """A checked model. The arguments are the keys of a model file.

    `P` is `P[s][a][t]` as nested lists or an array; or a scipy sparse matrix whose row `s * actions + a` is
    `P[s][a]`; or a list with one sparse matrix for each action. In its place, `transitions` lists
    `[s, a, t, p]`. A number is an integer, a `Fraction`, text such as `"1/3"`, or a float, which means its
    shortest decimal.

    Each table has `.floats` and `.exact`. Asking for a part that was not given raises `InputError`; `has`
    tells.
    """

    name: str
    states: int
    actions: int
    P: Rows
    """Row `s * actions + a` is the distribution of the next state."""
    d0: Numbers
    notes: tuple[str, ...]
    """What was assumed or adjusted in reading the model."""
    _optional: dict[str, Any]

    def __init__(
        self,
        P: Any = None,
        d0: Any = None,
        mu: Any = None,
        *,
        transitions: Any = None,
        states: Any = None,
        actions: Any = None,
        gamma: Any = None,
        r: Any = None,
        F: Any = None,
        features: Any = None,
        name: str = "model",
        notes: tuple[str, ...] = (),
    ) -> None:
        name = printable(name)
        try:
            kernel, state_count, action_count = _read_kernel(P, transitions, states, actions)
            if d0 is None:
                raise InputError("d0, the start distribution, is missing.")
            start = _read_start_or_data(d0, "d0", {"state": state_count})
            optional = _read_optional(
                {"state": state_count, "action": action_count}, mu, gamma, r, F, features
            )
            notes += (
                _rescaled_rows(kernel, action_count)
                + _rescaled("d0", start)
                + _rescaled("mu", optional.get("mu"))
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        vars(self).update(
            name=name,
            states=state_count,
            actions=action_count,
            P=kernel,
            d0=start,
            notes=notes,
            _optional=optional,
        )

    def has(self, key: str) -> bool:
        """Tell whether `mu`, `gamma`, `r`, `F` or `features` was given."""
        return key in self._optional

    def _part(self, key: str, meaning: str) -> Numbers:
        if key not in self._optional:
            raise InputError(f"{self.name}: this needs {key}, {meaning}, which the model does not give.")
        part: Numbers = self._optional[key]
        return part

    @property
    def mu(self) -> Numbers:
        return self._part("mu", 'the data distribution (a table mu[s][a], or "uniform")')

    @property
    def gamma(self) -> Fraction:
        return self._part("gamma", "the discount factor").at()

    @property
    def r(self) -> Numbers:
        return self._part("r", "the rewards r[s][a]")

    @property
    def F(self) -> Numbers:
        return self._part("F", "a function class F[k][s][a]")

    @property
    def features(self) -> Numbers:
        return self._part("features", "the features[s][a][i] of a linear class")

    def with_mu(self, mu: Any, *notes: str) -> "Model":
        """Return this model with another data distribution."""
        pairs = {"state": self.states, "action": self.actions}
        data = mu if isinstance(mu, Numbers) else _read_start_or_data(mu, "mu", pairs)
        kept = tuple(note for note in self.notes if not note.startswith(("mu ", "No mu ")))
        model = copy(self)
        vars(model).update(
            _optional=self._optional | {"mu": data}, notes=kept + notes + _rescaled("mu", data)
        )
        return model

    def dense(self, exact: bool = False) -> Array:
        """Return `P[s, a, t]` as one array, whose size is quadratic in the number of states."""
        table = np.full((len(self.P), self.states), Fraction(0) if exact else 0.0)
        np.add.at(table, (self.P.owners, self.P.columns), self.P.view(exact))
        return table.reshape(self.states, self.actions, self.states)

    def to_json(self) -> dict[str, Any]:
        """Return the contents of a model file that holds exactly this model."""
        state, action = np.divmod(self.P.owners, self.actions)
        columns = state.tolist(), action.tolist(), self.P.columns.tolist(), self.P.weights.spelt()
        parts = {
            key: part.spelt() if part.shape else str(part.distinct[0]) for key, part in self._optional.items()
        }
        return {
            "states": self.states,
            "actions": self.actions,
            "transitions": [list(entry) for entry in zip(*columns, strict=True)],
            "d0": self.d0.spelt(),
            **parts,
        }

    def __repr__(self) -> str:
        sizes = {"state": self.states, "action": self.actions, "transition": len(self.P.columns)}
        return f"{self.name}: " + ", ".join(f"{n:,} {word}{'s' * (n != 1)}" for word, n in sizes.items())


def _read_count(value: Any, key: str) -> int | None:
    if value is None:
        return None
    count = read_numbers(value, key, {}).at()
    if count.denominator != 1 or not 1 <= count <= MAX_COUNT:
        raise InputError(
            f"{key} is {excerpt(value)}, but needs to be a whole number from 1 to {MAX_COUNT:,}."
        )
    return int(count)


def _read_kernel(P: Any, transitions: Any, given_states: Any, given_actions: Any) -> tuple[Rows, int, int]:
    states, actions = _read_count(given_states, "states"), _read_count(given_actions, "actions")
    if (P is None) == (transitions is None):
        raise InputError(f"give either P or transitions; the model has {'neither' if P is None else 'both'}.")
    if transitions is not None:
        if states is None or actions is None:
            raise InputError(
                f"transitions needs the count {'states' if states is None else 'actions'} beside it."
            )
        return _read_transitions(transitions, states, actions), states, actions
    if hasattr(P, "tocoo") or (is_list(P) and len(P) and all(hasattr(matrix, "tocoo") for matrix in P)):
        kernel, *found = _read_sparse(P)
        if states not in (None, found[0]) or actions not in (None, found[1]):
            raise InputError(
                f"P has {found[0]} states and {found[1]} actions, which is not what the counts say."
            )
        return kernel, found[0], found[1]
    states = states or (len(P) if is_list(P) else None)
    kernel, shape = read_dense_rows(P, "P", {"state": states, "action": actions, "next state": states})
    return kernel, shape[0], shape[1]


def _read_transitions(value: Any, states: int, actions: int) -> Rows:
    entries, _ = flatten(value, "transitions", {"transition": None, "of s, a, t and p": 4})

    def entry(index: int) -> str:
        return f"transitions[{index}]"

    def weight(index: int) -> str:
        return f"transitions[{index}] (state {state[index]}, action {action[index]})"

    def row(index: int) -> str:
        return f"the row of transitions from state {index // actions}, action {index % actions}"

    state = read_indices(entries[0::4], states, "state", entry)
    action = read_indices(entries[1::4], actions, "action", entry)
    successor = read_indices(entries[2::4], states, "next state", entry)
    weights = read_entries(entries[3::4], weight)
    return make_rows(state * actions + action, successor, weights, states * actions, weight, row)


def _read_sparse(value: Any) -> tuple[Rows, int, int]:
    parts = [matrix.tocoo() for matrix in ([value] if hasattr(value, "tocoo") else value)]
    shape, states = parts[0].shape, parts[0].shape[-1]
    if len(parts) == 1 and len(shape) == 3 and shape[0] == states:
        parts = [parts[0].reshape((states * shape[1], states))]
    height = parts[0].shape[0] if len(parts) == 1 else states
    if not states or not height or height % states or any(part.shape != (height, states) for part in parts):
        raise InputError(
            f"P has the shape {shape}, but a sparse P needs (states * actions, states), "
            "or one square matrix for each action."
        )
    actions = len(parts) * height // states
    rows = np.concatenate([part.row.astype(np.intp) * len(parts) + a for a, part in enumerate(parts)])
    columns = np.concatenate([part.col for part in parts]).astype(np.intp)
    place = namer("P", ["state", "action", "next state"], (states, actions, states))

    def entry(index: int) -> str:
        return place(int(rows[index] * states + columns[index]))

    weights = read_entries(np.concatenate([part.data for part in parts]), entry)
    row = namer("P", ["state", "action"], (states, actions))
    return make_rows(rows, columns, weights, states * actions, entry, row), states, actions


def _read_start_or_data(value: Any, key: str, axes: dict[str, Any]) -> Numbers:
    if not isinstance(value, str):
        return read_distribution(value, key, axes)
    if value.strip().lower() != "uniform":
        raise InputError(f'{key} is {describe(value)}, but needs to be a list or "uniform".')
    codes = np.zeros(tuple(axes.values()), dtype=np.intp)
    return Numbers(codes, [Fraction(1, codes.size)], np.array([1 / codes.size]))


def _read_optional(
    pairs: dict[str, Any], mu: Any, gamma: Any, r: Any, F: Any, features: Any
) -> dict[str, Numbers]:
    tables = {
        "gamma": (gamma, {}),
        "r": (r, pairs),
        "F": (F, {"function": None, **pairs}),
        "features": (features, {**pairs, "feature": None}),
    }
    parts = {
        key: read_numbers(value, key, axes) for key, (value, axes) in tables.items() if value is not None
    }
    if mu is not None:
        parts["mu"] = _read_start_or_data(mu, "mu", pairs)
    if gamma is not None and not 0 <= parts["gamma"].at() < 1:
        raise InputError(f"gamma is {excerpt(gamma)}, but needs to be at least 0 and below 1.")
    if F is not None and features is not None:
        raise InputError("give either F or features as the function class; the model has both.")
    return parts


def _rescaled(key: str, numbers: Numbers | None) -> tuple[str, ...]:
    if numbers is None or numbers.divisor == 1:
        return ()
    return (f"{key} did not sum to exactly 1, so it was divided by its sum.",)


def _rescaled_rows(kernel: Rows, actions: int) -> tuple[str, ...]:
    row = kernel.first_rescaled()
    if row is None:
        return ()
    return (
        "Each row of P that did not sum to exactly 1 was divided by its sum; "
        f"the first is state {row // actions}, action {row % actions}.",
    )
