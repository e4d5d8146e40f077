"""The data distribution of a log, for a model whose states, actions and possible moves are known."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.mdp import cells
from fqi_verify.mdp.headings import normal, roles
from fqi_verify.mdp.numbers import Array, Numbers, read_entries
from fqi_verify.mdp.spaces import Space
from fqi_verify.mdp.steps import Steps, Tally, read_steps, summed
from fqi_verify.mdp.tables import Table
from fqi_verify.mdp.weights import Weighting

UNKNOWN = -1
"""The next state of a step that gives none."""

_UNORDERED = (
    " The next state is that of the next row: if the rows are not in order, keep only state and action."
)

ORDER_ROLES = frozenset(["episode", "time", "terminated", "truncated", "done"])


def logged_mu(
    table: Table, space: Space, possible_moves: Callable[[], Array], task: Space
) -> tuple[Numbers, str]:
    """Return the share of a log that each pair has, and a note. A step that the model rules out is refused.

    `task` tells where episodes end: a move from there is not compared with the model.
    """
    states, actions = space.shape
    found, weighting = roles([normal(heading) for heading in table.headings]), Weighting.of(table)
    columns: dict[str, int] = {
        role: found[role] for role in ("state", "action", "next state") if role in found
    }
    if weighting.column is not None:
        columns["weight"] = weighting.column

    def successor(text: str) -> int:
        absent = cells.is_absent(text) and space.states.find(text) is None
        return UNKNOWN if absent else cells.member(text, "next state", space.states)

    readers: dict[str, Callable[[str], Any]] = {
        "state": partial(cells.member, what="state", labels=space.states),
        "action": partial(cells.member, what="action", labels=space.actions),
        "next state": successor,
        "weight": weighting.read,
    }
    # Only where every end of an episode is marked is the next row known to hold the next state.
    marked = "episode" in found or {"terminated", "truncated"} <= found.keys()
    in_order = marked and "next state" not in found and weighting.column is None
    if in_order:
        columns |= {role: found[role] for role in sorted(ORDER_ROLES & found.keys())}
        readers |= {"episode": cells.episode, "time": cells.step_number}
        readers |= {role: partial(cells.flag, what=role) for role in ("terminated", "truncated", "done")}
    tally, rows, moves = Tally(), 0, possible_moves() if in_order or "next state" in columns else None
    for steps in read_steps(table, columns, readers):
        if in_order:
            steps["next state"] = _from_next_rows(steps)
        pairs = steps["state"] * actions + steps["action"]
        _refuse_impossible(table, task, steps, pairs, moves, states)
        tally.add(pairs * (states + 1) + steps.get("next state", UNKNOWN) + 1, steps.get("weight"))
        rows += len(pairs)
    keys, amounts = tally.sums()
    pairs, amounts = summed(keys // (states + 1), amounts)
    is_summary = rows == (len(pairs) if ORDER_ROLES & found.keys() else len(keys))
    source = weighting.checked(total_of(table, amounts), is_summary)
    return distribution(pairs, amounts, space.shape), f"mu is {source}."


def _from_next_rows(steps: Steps) -> Array:
    """Return the state of the next row, wherever that is the next step of the same episode."""
    follows = np.diff(steps["part"]) == 0
    for role, column in steps.items():
        if role in ("terminated", "truncated", "done"):
            follows &= ~column[:-1]
        elif role in ("episode", "time"):
            follows &= column[1:] == column[:-1] + (role == "time")
    return np.append(np.where(follows, steps["state"][1:], UNKNOWN), UNKNOWN)


def total_of(table: Table, amounts: Array) -> Fraction:
    if not (total := Fraction(sum(amounts.tolist()))):
        raise InputError(f"{table.name}: there are no transitions in the table.")
    return total


def distribution(positions: Array, amounts: Array, shape: tuple[int, ...]) -> Numbers:
    """Return the array that is in proportion to `amounts` at some flat positions, and 0 elsewhere."""
    distinct, inverse = np.unique(amounts, return_inverse=True)
    total = Fraction(sum(amounts.tolist()))
    numbers = read_entries([0, *(amount / total for amount in distinct.tolist())], str)
    codes = np.zeros(shape, dtype=np.intp)
    codes.flat[positions] = inverse + 1
    return numbers.take(codes)


def _refuse_impossible(
    table: Table, space: Space, steps: Steps, pairs: Array, moves: Array | None, states: int
) -> None:
    counted = steps["weight"] != 0 if "weight" in steps else True
    forbidden = counted & ~space.allowed.ravel()[pairs]
    if forbidden.any():
        at = int(forbidden.argmax())
        pair = space.pair(steps["state"][at], steps["action"][at])
        raise InputError(f"{table.place(steps['row'][at])}: the model does not allow {pair}.")
    if moves is None:
        return
    logged = pairs * states + steps["next state"]
    impossible = moves[np.searchsorted(moves[:-1], logged)] != logged
    impossible &= counted & (steps["next state"] != UNKNOWN) & space.active.ravel()[pairs]
    if impossible.any():
        at = int(impossible.argmax())
        pair = space.pair(steps["state"][at], steps["action"][at])
        raise InputError(
            f"{table.place(steps['row'][at])}: the model gives probability 0 to the move from {pair} to the "
            f"next {space.states.phrase(steps['next state'][at])}. Check that the "
            "log is of this model, and that "
            "both number from 0 in the same order." + _UNORDERED * bool(ORDER_ROLES & steps.keys())
        )
