"""The transition kernel of a model and its mean rewards, from each form in which people keep them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp.frames import is_frame, listed_transitions, plain
from fqi_verify.mdp.numbers import (
    Array,
    Numbers,
    Place,
    describe,
    extremes,
    flatten,
    is_list,
    namer,
    read_entries,
    read_numbers,
)
from fqi_verify.mdp.rows import Rows, dense_entries, make_rows
from fqi_verify.mdp.spaces import Space

MAX_COUNT = 10**8
LAYOUTS = {"sat": "P[s][a][t]", "ast": "P[a][s][t]"}


@dataclass(frozen=True, eq=False)
class Source:
    """A kernel as it was given, once its sizes and the order of its axes are known."""

    value: Any
    form: str
    """One of "listed", "sparse", "dense" and "rows", which needs no reading."""
    states: int
    actions: int
    layout: str | None
    """None if it was not stated and the shape does not show it."""
    notes: tuple[str, ...] = ()


def survey(P: Any, transitions: Any, given_states: Any, given_actions: Any, layout: Any) -> Source:
    states, actions = _read_count(given_states, "states"), _read_count(given_actions, "actions")
    if layout is not None and not (isinstance(layout, str) and layout in LAYOUTS):
        raise InputError(
            f'layout is {describe(layout)}, but needs to be "sat" for P[s][a][t] or "ast" for P[a][s][t].'
        )
    if (P is None) == (transitions is None):
        raise InputError(f"give either P or transitions; the model has {'neither' if P is None else 'both'}.")
    if isinstance(P, Rows) and states and actions:
        return Source(P, "rows", states, actions, layout)
    if transitions is not None:
        if states is None or actions is None:
            raise InputError(
                f"transitions needs the count {'states' if states is None else 'actions'} beside it."
            )
        return Source(transitions, "listed", states, actions, layout)
    if is_frame(P):
        raise InputError("P is a DataFrame. Give a table of transitions as transitions, with the counts.")
    if hasattr(P, "tocoo") or (is_list(P) and len(P) and all(hasattr(matrix, "tocoo") for matrix in P)):
        source = _survey_sparse(P, layout)
        if states not in (None, source.states) or actions not in (None, source.actions):
            raise InputError(
                f"P has {source.states} states and {source.actions} actions, which "
                "is not what the counts say."
            )
        return source
    shape = extent(P, 3)
    if len(shape) < 3:
        flatten(P, "P", {"state": states, "action": actions, "next state": None})  # Names the fault.
        raise InputError("P needs to be a list of lists of distributions.")
    notes: tuple[str, ...] = ()
    if layout is None and shape[0] != shape[1]:
        layout = "ast" if shape[1] == shape[2] and states != shape[0] else "sat"
        if layout == "ast":
            notes = (f"P has the shape {shape}, so it was read as P[a][s][t].",)
    found = shape[1::-1] if layout == "ast" else shape[:2]
    return Source(P, "dense", states or found[0], actions or found[1], layout, notes)


def extent(value: Any, depth: int) -> tuple[int, ...]:
    """Return the shape of the first entry that is nested deepest, up to `depth`: an idle row may be empty."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape if value.ndim <= depth and value.size else ()
    if not depth or not is_list(value) or not len(value):
        return ()
    best: tuple[int, ...] = ()
    for entry in value if depth > 1 else ():
        best = max(best, extent(entry, depth - 1), key=len)
        if len(best) == depth - 1:
            break
    return len(value), *best


def _read_count(value: Any, key: str) -> int | None:
    if value is None:
        return None
    if is_list(value):
        raise InputError(f"{key} is a list, but needs to be a count. Names go under {key[:-1]}_names.")
    count = read_numbers(value, key, {}).at()
    if count.denominator != 1 or not 1 <= count <= MAX_COUNT:
        raise InputError(
            f"{key} is {excerpt(value)}, but needs to be a whole number from 1 to {MAX_COUNT:,}."
        )
    return int(count)


def _survey_sparse(value: Any, layout: str | None) -> Source:
    single = hasattr(value, "tocoo")
    parts = [matrix.tocoo() for matrix in ([value] if single else value)]
    shape, states = parts[0].shape, parts[0].shape[-1]
    if len(parts) == 1 and len(shape) == 3 and shape[1 if layout == "ast" else 0] == states:
        parts = [parts[0].reshape((shape[0] * shape[1], states))]
    height = parts[0].shape[0] if len(parts) == 1 else states
    if not states or not height or height % states or any(part.shape != (height, states) for part in parts):
        raise InputError(
            f"P has the shape {shape}, but a sparse P needs (states * actions, states), "
            "or one square matrix for each action."
        )
    if len(parts) > 1 and layout == "sat":
        raise InputError('a list of sparse matrices has one for each action, so its layout is "ast".')
    return Source(parts, "sparse", states, len(parts) * height // states, "ast" if len(parts) > 1 else layout)


def read_kernel(source: Source, space: Space) -> Rows:
    """Return the kernel. Whatever was given for a pair that is not active, its row stays where it is."""
    if isinstance(source.value, Rows):
        return source.value
    states, actions = space.shape
    swapped = source.layout == "ast"
    words = ["action", "state"] if swapped else ["state", "action"]
    sizes = (actions, states) if swapped else (states, actions)

    def row(index: int) -> str:
        state, action = divmod(index, actions)
        if source.form == "listed":
            return f"the row of transitions from {space.pair(state, action)}"
        return namer("P", words, sizes)(action * states + state if swapped else index)

    if source.form == "listed":
        rows, columns, entries, entry = _listed(source.value, space)
    else:
        positions, entries = (
            _sparse(source) if source.form == "sparse" else _dense(source, space, words, sizes)
        )
        rows, columns = np.divmod(positions, states)
        if swapped:
            rows = rows % states * actions + rows // states
        place = namer("P", [*words, "next state"], (*sizes, states))

        def entry(index: int) -> str:
            return place(int(positions[index]))

    if space.mask is None:
        return make_rows(rows, columns, read_entries(entries, entry), states * actions, entry, row)
    kept, idle = np.flatnonzero(space.mask.ravel()[rows]), np.flatnonzero(~space.mask.ravel())

    def kept_entry(index: int) -> str:
        return entry(int(kept[index]))

    weights = read_entries(_chosen(entries, kept), kept_entry).extended(
        [1], np.zeros(len(idle), dtype=np.intp)
    )
    rows, columns = np.concatenate([rows[kept], idle]), np.concatenate([columns[kept], idle // actions])
    return make_rows(rows, columns, weights, states * actions, kept_entry, row)


def _chosen(entries: Sequence[Any] | Array, positions: Array) -> Sequence[Any] | Array:
    return entries[positions] if isinstance(entries, np.ndarray) else [entries[k] for k in positions.tolist()]


def _listed(value: Any, space: Space) -> tuple[Array, Array, Sequence[Any] | Array, Place]:
    value = listed_transitions(value) if is_frame(value) and value.ndim == 2 else value
    entries, _ = flatten(value, "transitions", {"transition": None, "of s, a, t and p": 4})

    def entry(index: int) -> str:
        return f"transitions[{index}]"

    def weight(index: int) -> str:
        return f"transitions[{index}] ({space.pair(state[index], action[index])})"

    state, action = space.states.indices(entries[0::4], entry), space.actions.indices(entries[1::4], entry)
    successor = space.states.indices(entries[2::4], entry, "next state")
    return state * space.actions.count + action, successor, entries[3::4], weight


def _sparse(source: Source) -> tuple[Array, Array]:
    states = source.states
    positions = [(a * states + m.row.astype(np.intp)) * states + m.col for a, m in enumerate(source.value)]
    return np.concatenate(positions), np.concatenate([matrix.data for matrix in source.value])


def _dense(source: Source, space: Space, words: list[str], sizes: tuple[int, int]) -> tuple[Array, Any]:
    axes: dict[str, int | None] = dict(zip(words, sizes, strict=True))
    table = _idle_as_zeros(source.value, space, source.layout == "ast")
    positions, entries, _ = dense_entries(table, "P", axes | {"next state": source.states})
    return positions, entries


def _idle_as_zeros(table: Any, space: Space, swapped: bool) -> Any:
    """Return nested lists over two states and an action with a row of zeros for each idle pair."""
    if space.mask is None or (isinstance(table, np.ndarray) and table.dtype != object):
        return table
    zeros = [0] * space.states.count
    if not swapped:
        return space.blanked(table, zeros)
    if len(table) != space.actions.count or any(
        not is_list(rows) or len(rows) != len(zeros) for rows in table
    ):
        return table
    return [
        [row if space.mask[s, a] else zeros for s, row in enumerate(rows)] for a, rows in enumerate(table)
    ]


def is_ambiguous(source: Source, kernel: Rows, space: Space) -> bool:
    """Tell whether the other order of the axes would give another valid model."""
    if source.form != "dense" or source.layout is not None:
        return False
    pairs = np.arange(len(kernel)).reshape(space.shape)
    other = kernel.take(pairs.T.ravel())
    return not all(
        np.array_equal(getattr(kernel, part), getattr(other, part))
        for part in ("starts", "columns", "floats")
    )


def read_rewards(
    value: Any, key: str, layout: str | None, kernel: Rows, space: Space
) -> tuple[Numbers, list[Fraction] | None, tuple[str, ...]]:
    """Return the mean rewards, from `r[s][a]` or a reward for each move. `R[s]` is pymdptoolbox's too.

    With them come the least and the largest reward of a possible move, if a pair's moves differ; and notes.
    """
    if isinstance(value, Numbers):
        return value, None, ()
    states, actions = space.shape
    value = plain(value, key, space.states, space.actions, idle=~space.active)
    if is_list(value) and len(value) and all(hasattr(matrix, "toarray") for matrix in value):
        value, layout = np.array([matrix.toarray() for matrix in value]), "ast"
    shape = extent(value, 3)
    if key == "R" and shape == (states,):
        value = [[entry] * actions for entry in value]
    if len(shape) < 3:
        value = value.toarray() if hasattr(value, "toarray") else value
        return read_numbers(space.blanked(value), key, space.axes), None, ()
    swapped = shape[:2] == (actions, states) if states != actions else layout == "ast"
    axes: dict[str, int | None] = dict(reversed(space.axes.items())) if swapped else space.axes
    entries, shape = flatten(_idle_as_zeros(value, space, swapped), key, axes | {"next state": states})
    # The reward of a move that cannot happen counts for nothing, so it is not even read.
    moves = np.flatnonzero(space.active.ravel()[kernel.owners])
    state, action = np.divmod(kernel.owners[moves], actions)
    positions = np.ravel_multi_index(
        (*((action, state) if swapped else (state, action)), kernel.columns[moves]), shape
    )
    place = namer(key, [*axes, "next state"], shape)
    rewards = read_entries(_chosen(entries, positions), lambda index: place(int(positions[index])))
    means, paying = [Fraction(0)] * len(kernel), np.flatnonzero(rewards.floats)
    for move, reward in zip(moves[paying].tolist(), rewards.take(paying).exact, strict=True):
        row = int(kernel.owners[move])
        means[row] += reward * kernel.weights.at(move)
    means = [mean and mean / kernel.total(row) for row, mean in enumerate(means)]
    note = f"{key} was read as {key}{'[a][s]' if swapped else '[s][a]'}[t], and r(s, a) is its mean under P."
    varied = ((np.diff(kernel.owners[moves]) == 0) & (np.diff(rewards.codes) != 0)).any()
    table = read_numbers(np.array(means, dtype=object).reshape(space.shape), key, space.axes)
    return table, extremes(rewards) if varied else None, (note,)
