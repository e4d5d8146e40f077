"""What follows the end of an episode."""

from fractions import Fraction

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array, exact_sum, read_only
from fqi_verify.mdp.rows import Rows
from fqi_verify.mdp.spaces import Space

RULES = {
    "stop": "nothing follows the end of an episode, so a final state needs no data",
    "absorb": "the state in which an episode ends is never left",
    "reset": "the step that ends an episode leads to a fresh start from d0",
}
MAX_RESTARTS = 2**23


def check_rule(rule: str | None) -> None:
    if rule is not None and rule not in RULES:
        raise InputError(f"terminal is {excerpt(rule)}, but needs to be stop, absorb or reset.")


def under_rule(task: Model, rule: str) -> Model:
    """Return the chain that a rule makes of an episodic task."""
    notes, space = (f"Terminal rule {rule}: {RULES[rule]}.", *task.notes), task.space
    if rule == "stop" or not task.terminal.any():
        return task.changed(notes=notes, rule=rule)
    # The rows of terminal states already stay where they are, with no reward.
    size = task.states - (rule == "reset" and space.added_end)
    allowed = space.allowed[:size]
    states = Labels("state", size, space.states.names[:size])
    space = Space(states, space.actions, None if allowed.all() else read_only(allowed))
    chain = task.changed(notes=notes, rule=rule, space=space, _episodic=task)
    if rule == "absorb":
        return chain
    if (task.d0.floats[task.terminal] > 0).any():
        state = task.space.states.phrase(int((task.terminal & (task.d0.floats > 0)).argmax()))
        raise InputError(f"{task.name}: d0 can start in the terminal {state}, so a reset is not defined.")
    chain = chain.changed(P=_restarting(task, size))
    if size == task.states:
        return chain
    parts = {
        key: part.take(slice(size)) if key in ("r", "mu") else part for key, part in task._optional.items()
    }
    return chain.changed(states=size, d0=task.d0.take(slice(size)), _optional=parts)


def _restarting(task: Model, size: int) -> Rows:
    P = task.P.take(np.arange(size * task.actions))
    ending = task.terminal[P.columns] & task.active.ravel()[P.owners]
    rows, firsts = np.unique(P.owners[ending], return_index=True)
    starts = np.flatnonzero(task.d0.floats)
    if len(rows) * len(starts) > MAX_RESTARTS:
        raise InputError(
            f"{task.name}: {len(rows):,} pairs can end an episode and "
            f"{len(starts):,} states can start one, so "
            f"reset would add more transitions than the limit of {MAX_RESTARTS:,}. Use the rule stop."
        )
    pieces = np.split(P.weights.codes[ending], firsts[1:]) if len(rows) else []
    masses, mass = _distinct([exact_sum(P.weights, codes, "a row of probabilities") for codes in pieces])
    chances, chance = _distinct(task.d0.exact[starts].tolist())
    weights = P.weights.take(~ending).extended(
        [m * p for m in masses for p in chances], (mass[:, None] * len(chances) + chance).ravel()
    )
    owners = np.concatenate([P.owners[~ending], np.repeat(rows, len(starts))])
    columns, order = (
        np.concatenate([P.columns[~ending], np.tile(starts, len(rows))]),
        np.argsort(owners, kind="stable"),
    )
    return Rows(np.searchsorted(owners[order], np.arange(len(P) + 1)), columns[order], weights.take(order))


def _distinct(numbers: list[Fraction]) -> tuple[list[Fraction], Array]:
    places: dict[Fraction, int] = {}
    codes = np.array([places.setdefault(number, len(places)) for number in numbers], dtype=np.intp)
    return list(places), codes
