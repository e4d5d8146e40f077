"""A finite MDP with a data distribution and, optionally, a function class."""

from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable
from fqi_verify.mdp.frames import is_frame, plain
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.logs import logged_mu
from fqi_verify.mdp.numbers import (
    Array,
    Numbers,
    describe,
    extremes,
    is_list,
    read_distribution,
    read_numbers,
)
from fqi_verify.mdp.rows import Rows
from fqi_verify.mdp.spaces import Space
from fqi_verify.mdp.tables import is_log, memory_table
from fqi_verify.mdp.transitions import extent, is_ambiguous, read_kernel, read_rewards, survey

_ESTIMATE = "This model is an estimate from a log. Each figure is for the estimate, not for the true task."
_ASSUMED_LAYOUT = (
    'With as many states as actions, P was read as P[s][a][t]. For P[a][s][t], set the layout to "ast".'
)
_UNKNOWN_LAYOUT = (
    "the key R suggests pymdptoolbox's order P[a][s][t], but with as many states as actions the shape cannot "
    'confirm it. Add the key layout: "ast" for that order, or "sat" for P[s][a][t].'
)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Model:
    """A checked model. The arguments are the keys of a model file.

    `P` is `P[s][a][t]` as nested lists or an array; or a scipy sparse matrix whose row `s * actions + a` is
    `P[s][a]`; or a list with one sparse matrix for each action. In its place, `transitions` lists
    `[s, a, t, p]`. A number is an integer, a `Fraction`, text such as `"1/3"`, or a float, which means its
    shortest decimal.

    No action is taken in a `terminal` state, and none that `allowed` leaves out. Other pairs are `active`.
    Off those, `r`, `F` and `features` are 0, and the row of `P` is a placeholder that stays where it is.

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
    space: Space
    estimated: bool
    """Whether the model was estimated from a log."""
    rule: str | None
    """What follows the end of an episode, if the task has episodes: "stop", "absorb" or "reset"."""
    _episodic: "Model | None"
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
        layout: Any = None,
        state_names: Any = None,
        action_names: Any = None,
        terminal: Any = None,
        allowed: Any = None,
        gamma: Any = None,
        r: Any = None,
        R: Any = None,
        reward_range: Any = None,
        F: Any = None,
        features: Any = None,
        estimated: Any = False,
        name: str = "model",
        notes: tuple[str, ...] = (),
    ) -> None:
        name = printable(name)
        try:
            if transitions is not None:
                states = len(state_names) if states is None and is_list(state_names) else states
                actions = len(action_names) if actions is None and is_list(action_names) else actions
            source = survey(P, transitions, states, actions, layout)
            space = Space.read(
                Labels.read("state", source.states, state_names),
                Labels.read("action", source.actions, action_names),
                terminal,
                allowed,
            )
            kernel = read_kernel(source, space)
            ambiguous = is_ambiguous(source, kernel, space)
            if R is not None and (ambiguous or r is not None):
                raise InputError(_UNKNOWN_LAYOUT if r is None else "give either r or R; the model has both.")
            if d0 is None:
                raise InputError("d0, the start distribution, is missing.")
            optional = _read_parts(space, gamma, F, features)
            if r is not None or R is not None:
                key, given = ("r", r) if R is None else ("R", R)
                order = source.layout or ("ast" if key == "R" else "sat")
                optional["r"], observed, remarks = read_rewards(given, key, order, kernel, space)
                notes += remarks
                ends = [*(observed or ())]
                if reward_range is not None:
                    ends += read_numbers(reward_range, "reward_range", {"end": 2}).exact.tolist()
                if ends:
                    optional["reward_range"] = read_numbers(
                        [min(ends), max(ends)], "reward_range", {"end": 2}
                    )
            if not isinstance(estimated, bool | np.bool_ | None):
                raise InputError(f"estimated is {describe(estimated)}, but needs to be true or false.")
            notes = (_ESTIMATE,) * bool(estimated) + notes + source.notes + (_ASSUMED_LAYOUT,) * ambiguous
            notes += _rescaled_rows(kernel, space)
            vars(self).update(name=name, states=source.states, actions=source.actions, P=kernel)
            vars(self).update(notes=notes, space=space, estimated=bool(estimated), _optional=optional)
            vars(self).update(rule="stop" if space.terminal.any() else None, _episodic=None)
            vars(self).update(vars(self.with_d0(d0)))
            if mu is not None:
                vars(self).update(vars(self.with_mu(mu)))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    @property
    def active(self) -> Array:
        """A mask of the pairs that a policy may take."""
        return self.space.active

    @property
    def terminal(self) -> Array:
        """A mask of the states that end an episode."""
        return self.space.terminal

    @property
    def episodic(self) -> "Model":
        """The task that stops where an episode ends. It is this model, unless a rule absorbs or resets."""
        return self._episodic or self

    def changed(self, **fields: Any) -> "Model":
        """Return a copy with other fields, which are not checked."""
        model = copy(self)
        vars(model).update(fields)
        return model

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
    def reward_range(self) -> tuple[Fraction, Fraction] | None:
        """The least and the largest reward that can be observed, or None if each one is its mean r(s, a)."""
        if not self.has("reward_range"):
            return None
        ends = [*self._optional["reward_range"].exact, *extremes(self.r.take(self.active))]
        return min(ends), max(ends)

    @property
    def F(self) -> Numbers:
        return self._part("F", "a function class F[k][s][a]")

    @property
    def features(self) -> Numbers:
        return self._part("features", "the features[s][a][i] of a linear class")

    def with_mu(self, mu: Any, *notes: str) -> "Model":
        """Return this model with another data distribution: "uniform", a table, or a log in memory."""
        if is_log(mu):
            return self.with_mu(
                *logged_mu(memory_table(mu), self.space, self.possible_moves, self.episodic.space)
            )
        data = mu if isinstance(mu, Numbers) else _read_data(mu, self.space)
        kept = tuple(note for note in self.notes if not note.startswith(("mu ", "No mu ")))
        if self.space.mask is not None:
            if isinstance(mu, str):
                notes += ("mu is uniform over the pairs that a policy may take.",)
            elif wasted := data.floats[~self.active].sum():
                notes += (f"mu puts {wasted:.3g} of the data on pairs that no policy takes.",)
        return self.changed(
            _optional=self._optional | {"mu": data}, notes=kept + notes + _rescaled("mu", data)
        )

    def with_d0(self, d0: Any) -> "Model":
        """Return this model with another start distribution."""
        if self.rule == "reset":
            raise InputError("under reset the transitions depend on d0, so give it to load_model.")
        start = _read_start(d0, self.space)
        if self.space.mask is not None and not start.floats[~self.terminal].any():
            raise InputError("d0 starts only in terminal states, so no action is ever taken.")
        kept = tuple(note for note in self.notes if not note.startswith("d0 ")) + _rescaled("d0", start)
        if isinstance(d0, str) and self.terminal.any():
            kept += ("d0 is uniform over the states that are not terminal.",)
        return self.changed(d0=start, notes=kept)

    def with_parts(self, *, gamma: Any = None, F: Any = None, features: Any = None) -> "Model":
        """Return this model with another discount factor, or with a function class in place of its own."""
        try:
            parts = _read_parts(self.space, gamma, F, features)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        outdated = () if F is None and features is None else ("F", "features")
        kept = {key: part for key, part in self._optional.items() if key not in outdated}
        task = self._episodic and self._episodic.with_parts(gamma=gamma)
        return self.changed(_optional=kept | parts, _episodic=task)

    def possible_moves(self) -> Array:
        """Return (s * actions + a) * states + t for each move that can happen, before any reset, in order."""
        P = self.episodic.P
        return np.unique((P.owners * self.states + P.columns)[P.columns < self.states])

    def dense(self, exact: bool = False) -> Array:
        """Return `P[s, a, t]` as one array, whose size is quadratic in the number of states."""
        table = np.full((len(self.P), self.states), Fraction(0) if exact else 0.0)
        np.add.at(table, (self.P.owners, self.P.columns), self.P.view(exact))
        return table.reshape(self.states, self.actions, self.states)

    def to_json(self) -> dict[str, Any]:
        """Return the contents of a model file that holds exactly this model."""
        state, action = np.divmod(self.P.owners, self.actions)
        columns = state.tolist(), action.tolist(), self.P.columns.tolist(), self.P.weights.spelt()
        entries = compress(zip(*columns, strict=True), self.active[state, action].tolist())
        parts = {
            key: part.spelt() if part.shape else str(part.distinct[0]) for key, part in self._optional.items()
        }
        return {
            **self.space.to_json(),
            "transitions": [list(entry) for entry in entries],
            "d0": self.d0.spelt(),
            **parts,
            **({"estimated": True} if self.estimated else {}),
        }

    def __repr__(self) -> str:
        moves = int(np.count_nonzero(self.active.ravel()[self.P.owners]))
        sizes = {"state": self.states, "action": self.actions, "transition": moves}
        if self.terminal.any():
            sizes["terminal state"] = int(np.count_nonzero(self.terminal))
        return f"{self.name}: " + ", ".join(f"{n:,} {word}{'s' * (n != 1)}" for word, n in sizes.items())


def _uniform(value: str, key: str, support: Array) -> Numbers:
    if value.strip().lower() != "uniform":
        raise InputError(f'{key} is {describe(value)}, but needs to be a list or "uniform".')
    count = int(np.count_nonzero(support))
    return Numbers((~support).astype(np.intp), [Fraction(1, count), 0], np.array([1 / count, 0]))


def _read_start(value: Any, space: Space) -> Numbers:
    if isinstance(value, Numbers):
        return value
    if isinstance(value, str):
        return _uniform(value, "d0", ~space.terminal)
    table = space.padded(plain(value, "d0", space.states, idle=...), 0)
    return read_distribution(table, "d0", {"state": space.states.count})


def _read_data(value: Any, space: Space) -> Numbers:
    if isinstance(value, str):
        return _uniform(value, "mu", space.active)
    table = plain(value, "mu", space.states, space.actions, idle=...)
    return read_distribution(space.padded(table, [0] * space.actions.count), "mu", space.axes)


def _read_parts(space: Space, gamma: Any, F: Any, features: Any) -> dict[str, Numbers]:
    parts = {}
    if gamma is not None:
        parts["gamma"] = read_numbers(gamma, "gamma", {})
        if not 0 <= parts["gamma"].at() < 1:
            raise InputError(f"gamma is {excerpt(gamma)}, but needs to be at least 0 and below 1.")
    if F is not None and features is not None:
        raise InputError("give either F or features as the function class; the model has both.")
    if F is not None:
        if is_list(F) and (space.mask is not None or any(map(is_frame, F))):
            F = [space.blanked(plain(f, "F", space.states, space.actions, idle=~space.active)) for f in F]
        parts["F"] = read_numbers(F, "F", {"function": None, **space.axes})
    if features is not None:
        if is_frame(features) and features.ndim == 2:
            columns = (
                plain(column, "features", space.states, space.actions, idle=~space.active)
                for _, column in features.items()
            )
            features = np.stack(list(columns), axis=-1)
        zeros = [0] * (extent(features, 3) or (0,))[-1]
        parts["features"] = read_numbers(
            space.blanked(features, zeros), "features", {**space.axes, "feature": None}
        )
    return parts


def _rescaled(key: str, numbers: Numbers | None) -> tuple[str, ...]:
    if numbers is None or numbers.divisor == 1:
        return ()
    return (f"{key} did not sum to exactly 1, so it was divided by its sum.",)


def _rescaled_rows(kernel: Rows, space: Space) -> tuple[str, ...]:
    row = kernel.first_rescaled()
    if row is None:
        return ()
    return (
        "Each row of P that did not sum to exactly 1 was divided by its sum; "
        f"the first is {space.pair(*divmod(row, space.actions.count))}.",
    )
