"""Where a policy can act: the terminal states of a model, and the actions that each state allows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.numbers import Array, describe, is_list, read_only

MAX_PAIRS = 10**8


@dataclass(frozen=True, eq=False)
class Space:
    """The states and actions of a model. A pair is active if its action is allowed in its state."""

    states: Labels
    actions: Labels
    mask: Array | None = None
    """The active pairs, unless all are. A state with none is terminal."""
    added_end: bool = False
    """The last state is a terminal one that the source does not have, so a user's tables may leave it out."""

    @staticmethod
    def read(states: Labels, actions: Labels, terminal: Any, allowed: Any) -> "Space":
        if terminal is None and allowed is None:
            return Space(states, actions)
        if states.count * actions.count > MAX_PAIRS:
            raise InputError(
                f"there are more pairs of a state and an action than the limit of {MAX_PAIRS:,}."
            )
        ends = _read_subset([] if terminal is None else terminal, "terminal", states)
        mask = np.ones((states.count, actions.count), dtype=bool)
        if allowed is not None:
            if not is_list(allowed) or len(allowed) != states.count:
                found = f"has length {len(allowed)}" if is_list(allowed) else f"is {describe(allowed)}"
                raise InputError(
                    f"allowed {found}, but needs a list of actions for each of the {states.count} states."
                )
            for state in np.flatnonzero(~ends).tolist():
                mask[state] = _read_subset(allowed[state], f"allowed[{state}]", actions)
                if not mask[state].any():
                    raise InputError(
                        f"allowed[{state}] is empty. If {states.phrase(state)} ends an episode, "
                        "list it under terminal."
                    )
        if ends.all():
            raise InputError("every state is terminal, so no action is ever taken.")
        mask[ends] = False
        return Space(states, actions, None if mask.all() else read_only(mask))

    @property
    def shape(self) -> tuple[int, int]:
        return self.states.count, self.actions.count

    @property
    def axes(self) -> dict[str, Any]:
        return {"state": self.states.count, "action": self.actions.count}

    @cached_property
    def active(self) -> Array:
        return read_only(np.ones(self.shape, dtype=bool)) if self.mask is None else self.mask

    @cached_property
    def terminal(self) -> Array:
        return read_only(~np.asarray(self.active.any(axis=1)))

    @cached_property
    def allowed(self) -> Array:
        """The entries that a decision rule may hold. In a terminal state any will do, as none is taken."""
        return read_only(self.active | self.terminal[:, None])

    def pair(self, state: int, action: int) -> str:
        return f"{self.states.phrase(state)}, {self.actions.phrase(action)}"

    def legal(self, rules: Array) -> Array:
        """Return decision rules with the first allowed action in place of each that is not allowed."""
        if self.mask is None:
            return rules
        kept = self.allowed[np.arange(self.states.count), rules]
        return np.where(kept, rules, self.allowed.argmax(axis=1)).astype(rules.dtype)

    def refuse_forbidden(self, states: Array, actions: Array, who: str) -> None:
        if self.mask is not None and not (fine := self.allowed[states, actions]).all():
            first = int(fine.argmin())
            raise InputError(
                f"{who} takes {self.actions.phrase(actions[first])} in {self.states.phrase(states[first])}, "
                "where it is not allowed."
            )

    def padded(self, table: Any, blank: Any) -> Any:
        """Return a table over states with `blank` for an added end that it leaves out."""
        if not (self.added_end and is_list(table) and len(table) == self.states.count - 1):
            return table
        if isinstance(table, np.ndarray):
            return np.concatenate([table, np.zeros_like(table[:1])])
        return [*table, blank]

    def blanked(self, table: Any, blank: Any = 0) -> Any:
        """Return `table[s][a]` with `blank` at each pair that is not active, whatever was there."""
        table = self.padded(table, None)
        if self.mask is None or not is_list(table) or len(table) != self.states.count:
            return table
        if isinstance(table, np.ndarray) and table.dtype != object:
            if table.shape[:2] == self.shape:
                table = table.copy()
                table[~self.mask] = 0
            return table
        rows = list(table)
        for state in np.flatnonzero(~self.mask.all(axis=1)).tolist():
            if self.terminal[state]:
                rows[state] = [blank] * self.actions.count
            elif is_list(rows[state]) and len(rows[state]) == self.actions.count:
                rows[state] = [
                    x if kept else blank for x, kept in zip(rows[state], self.mask[state], strict=True)
                ]
        return rows

    def to_json(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"states": self.states.count, "actions": self.actions.count}
        parts |= {f"{x.what}_names": list(x.names) for x in (self.states, self.actions) if x.names}
        if self.terminal.any():
            parts["terminal"] = np.flatnonzero(self.terminal).tolist()
        if not self.allowed.all():
            parts["allowed"] = [np.flatnonzero(row).tolist() for row in self.active]
        return parts


def _read_subset(value: Any, key: str, labels: Labels) -> Array:
    """Return a mask from a list of members, or from a list of true and false."""
    value = list(value) if isinstance(value, set | frozenset | range) else value
    if not is_list(value):
        raise InputError(f"{key} is {describe(value)}, but needs to be a list of {labels.what}s.")
    if len(value) == labels.count and all(isinstance(entry, bool | np.bool_) for entry in value):
        return np.array(value, dtype=bool)
    mask = np.zeros(labels.count, dtype=bool)
    if len(value):
        members = labels.indices(list(value), lambda position: f"{key}[{position}]")
        mask[members] = True
        if np.count_nonzero(mask) < len(members):
            raise InputError(
                f"{key} lists {labels.phrase(int(np.bincount(members).argmax()))} twice. List each "
                f"{labels.what} once, or write true or false for every {labels.what}, not 1 or 0."
            )
    return mask
