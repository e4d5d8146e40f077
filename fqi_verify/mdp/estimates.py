"""A model from a log alone: mu, P and d0 are the frequencies of its pairs, next states and first states."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp import cells
from fqi_verify.mdp.headings import normal, roles
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.logs import ORDER_ROLES, UNKNOWN, distribution, total_of
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array, Numbers, read_entries
from fqi_verify.mdp.rows import Rows
from fqi_verify.mdp.steps import Steps, Tally, read_steps, summed
from fqi_verify.mdp.tables import Table
from fqi_verify.mdp.weights import Weighting

MAX_STATES = 2**22
MAX_ACTIONS = 2**16
MAX_PAIRS = 2**24
_SPARE_NUMBERS = 1000
_OUTCOMES = 2 * (MAX_STATES + 1)


class _OneKind:
    """Reads a column that holds numbers or words. A stray one of the other kind is a slip."""

    def __init__(self, what: str, read: Callable[[str], int]) -> None:
        self.what, self.read = what, read
        self.first: tuple[bool, str] | None = None

    def __call__(self, text: str) -> int:
        found = self.read(text)
        numeric = (text.isascii() and text.isdigit()) or bool(cells.readings(text))
        self.first = self.first or (numeric, text)
        if numeric != self.first[0]:
            raise ValueError(
                f"the {self.what}s mix numbers and words, as in "
                f"{excerpt(self.first[1])} and {excerpt(text)}. "
                "Use one kind"
            )
        return found


class _Seen:
    """The states or the actions of a log, numbered as they turn up."""

    def __init__(self, what: str, limit: int) -> None:
        self.what, self.limit = what, limit
        self.numbers: dict[int | str, int] = {}
        self._spellings: dict[str, str] = {}

    def read(self, text: str) -> int:
        key: int | str = text
        if not text or text.lower() in ("nan", "<na>", "#n/a"):
            raise ValueError(f"the {self.what} is missing")
        if text.isascii() and text.isdigit() and len(text) < 19:
            key = int(text)
        elif found := cells.readings(text):
            if not (whole := [int(x) for x in found if x.denominator == 1]):
                raise ValueError(
                    f"the {self.what} {excerpt(text)} is not a whole number or a "
                    "name, so the log is not tabular"
                )
            key = whole[0] if len(whole) == 1 else cells.whole_number(text, self.what, cells.MAX_COUNT)
        elif len(text) > 1 and (other := self._spellings.setdefault(text.casefold(), text)) != text:
            raise ValueError(
                f"the {self.what} {excerpt(text)} is also spelt {excerpt(other)}. Use one spelling"
            )
        if self.numbers.setdefault(key, len(self.numbers)) == self.limit:
            raise ValueError(f"there are more {self.what}s than the limit of {self.limit:,}")
        return self.numbers[key]

    def read_next(self, text: str) -> int:
        return UNKNOWN if cells.is_absent(text) and text not in self.numbers else self.read(text)

    def labelled(self) -> tuple[Labels, Array]:
        """Return the labels, and the place of each thing seen. Small whole numbers stand for themselves."""
        keys = list(self.numbers)
        whole = [key for key in keys if isinstance(key, int) and key >= 0]
        if len(whole) == len(keys) and max(whole) < 2 * len(keys) + _SPARE_NUMBERS:
            return Labels(self.what, max(whole) + 1), np.array(whole)
        order = sorted(range(len(keys)), key=lambda k: (isinstance(keys[k], str), keys[k]))
        return Labels(self.what, len(keys), tuple(str(keys[k]) for k in order)), np.argsort(order)


class _Counts:
    """All that is kept of a log. An outcome is 2 (t + 1) for the next state t, plus 1 if the episode ends."""

    def __init__(self, table: Table) -> None:
        self.states, self.actions = _Seen("state", MAX_STATES), _Seen("action", MAX_ACTIONS)
        self.found, self.weighting = (
            roles([normal(heading) for heading in table.headings]),
            Weighting.of(table),
        )
        self.moves, self.starts, self.rewards = Tally(), Tally(), Tally()
        self.rows = self.jumps = 0
        self.reward_range: list[float] = []
        readers: dict[str, Callable[[str], Any]] = {
            "state": _OneKind("state", self.states.read),
            "action": _OneKind("action", self.actions.read),
            "next state": self.states.read_next,
            "reward": lambda text: float(cells.number(text, "reward", table.decimal_comma)),
            "episode": cells.episode,
            "time": cells.step_number,
        }
        readers |= {role: partial(cells.flag, what=role) for role in ("terminated", "truncated", "done")}
        columns = {role: self.found[role] for role in readers if role in self.found}
        if self.weighting.column is not None:
            columns["weight"], readers["weight"] = self.weighting.column, self.weighting.read
        for steps in _in_episodes(table, read_steps(table, columns, readers)):
            self._add(steps)

    def _add(self, steps: Steps) -> None:
        pairs, weight, first = (
            steps["state"] * MAX_ACTIONS + steps["action"],
            steps.get("weight"),
            steps["first"],
        )
        self.moves.add(pairs * _OUTCOMES + 2 * (steps["next state"] + 1) + steps["terminated"], weight)
        self.starts.add(steps["state"][first], None if weight is None else weight[first])
        if "reward" in steps:
            self.rewards.add(pairs, steps["reward"] * (1 if weight is None else weight.astype(float)))
            seen = np.append(
                steps["reward"] if weight is None else steps["reward"][weight != 0], self.reward_range
            )
            self.reward_range = [float(seen.min()), float(seen.max())] if len(seen) else []
        self.rows, self.jumps = self.rows + len(pairs), self.jumps + int(steps["jump"].sum())


def _in_episodes(table: Table, chunks: Iterator[Steps]) -> Iterator[Steps]:
    """Add to each step whether it is "first" or "terminated", and its next state, from the row after."""
    held: Steps | None = None
    opens = True
    for chunk in chunks:
        steps = chunk if held is None else {role: np.concatenate([held[role], chunk[role]]) for role in chunk}
        marked = _marked(table, steps, opens)
        held, opens = {role: column[-1:] for role, column in steps.items()}, marked["first"][-1]
        yield {role: column[:-1] for role, column in marked.items()}
    if held is not None:
        yield _marked(table, held, opens)


def _marked(table: Table, steps: Steps, opens: bool) -> Steps:
    never = np.zeros(len(steps["row"]), dtype=bool)
    truncated = steps.get("truncated", never)
    terminated = steps.get("terminated", steps.get("done", never) & ~truncated)
    ends = terminated | truncated | steps.get("done", never)
    new = ends[:-1] | (np.diff(steps["part"]) > 0)
    restarts = np.diff(steps["time"]) <= 0 if "time" in steps else never[1:]
    if "episode" in steps:
        new |= steps["episode"][1:] != steps["episode"][:-1]
        _refuse_disorder(table, steps, new, ends)
    else:
        new |= restarts
    following = np.append(np.where(new, UNKNOWN, steps["state"][1:]), UNKNOWN)
    given = steps.get("next state", following)
    successor = np.where(given == UNKNOWN, following, given)
    jump = (following != UNKNOWN) & (successor != following)
    return steps | {
        "first": np.append(opens, new),
        "terminated": terminated,
        "next state": successor,
        "jump": jump,
    }


def _refuse_disorder(table: Table, steps: Steps, new: Array, ends: Array) -> None:
    """Refuse episodes whose rows are mixed or reversed, as their first states would be wrong."""
    firsts = np.flatnonzero(np.append(True, new))
    lasts = np.append(firsts[1:], len(ends)) - 1
    order = np.lexsort((steps["episode"][firsts], steps["part"][firsts]))
    before, after = lasts[order[:-1]], firsts[order[1:]]
    resumed = ~ends[before] & (steps["episode"][before] == steps["episode"][after])
    resumed &= steps["part"][before] == steps["part"][after]
    faults = after[resumed]
    if "time" in steps:
        faults = after[resumed & ~(steps["time"][after] <= steps["time"][firsts[order[:-1]]])]
        faults = np.append(faults, 1 + np.flatnonzero(~new & (np.diff(steps["time"]) < 0)))
    if len(faults):
        raise InputError(
            f"{table.place(steps['row'][faults.min()])}: this step does not follow the one before it in its "
            "episode. Sort the log by episode and step, and give each episode its own number."
        )


def estimate(table: Table, with_start: bool = True) -> Model:
    """Return the model of a log. A step that terminates leads nowhere, as does a pair with no outcome."""
    counts = _Counts(table)
    keys, amounts = counts.moves.sums()
    total = total_of(table, amounts)
    ordered = bool(ORDER_ROLES & counts.found.keys())
    is_summary = counts.rows == (len(np.unique(keys // _OUTCOMES)) if ordered else len(keys))
    source = counts.weighting.checked(total, is_summary)
    if (
        counts.weighting.column is not None
        and not ordered
        and (with_start or "next state" not in counts.found)
    ):
        raise InputError(
            f"{table.name}: the rows are weighted and not in episodes, so they do not show a model. Give a "
            "next_state column and the start distribution (--d0), or give a model and this file as its --mu."
        )
    (states, state_of), (actions, action_of) = counts.states.labelled(), counts.actions.labelled()
    size, width = states.count, actions.count
    if size * width > MAX_PAIRS:
        raise InputError(
            f"{table.name}: {size:,} states and {width:,} actions make more pairs "
            f"than the limit of {MAX_PAIRS:,}."
        )

    def renumbered(pairs: Array) -> Array:
        return np.asarray(state_of[pairs // MAX_ACTIONS] * width + action_of[pairs % MAX_ACTIONS])

    keys, amounts = keys[amounts != 0], amounts[amounts != 0]
    pairs, ends = renumbered(keys // _OUTCOMES), keys % 2 == 1
    successors = np.append(UNKNOWN, state_of)[keys % _OUTCOMES // 2]
    seen, visits = summed(pairs, amounts)
    # Where episodes end and nothing else happens is a terminal state. Any other end needs a state of its own.
    terminal = np.setdiff1d(successors[ends], np.concatenate([[UNKNOWN], seen // width, successors[~ends]]))
    known = ends | (successors != UNKNOWN)
    successors = np.where(ends & ~np.isin(successors, terminal), size, successors)
    lost = np.setdiff1d(np.arange(size * width), pairs[known])
    lost = lost[~np.isin(lost // width, terminal)]
    added = bool(len(lost) or (successors == size).any())
    if added:
        size, terminal = size + 1, np.append(terminal, size)
        name = next(name for name in ("end" + "'" * k for k in range(size)) if states.find(name) is None)
        states = Labels("state", size, states.names and (*states.names, name))
    idle = (terminal[:, None] * width + np.arange(width)).ravel()
    moves = [pairs[known] * size + successors[known], lost * size + size - 1, idle * size + idle // width]
    kernel = _kernel(
        np.concatenate(moves), np.append(amounts[known], np.ones(len(lost) + len(idle), int)), size
    )
    starts, begun = counts.starts.sums()
    if with_start and not (begun != 0).any():
        raise InputError(
            f"{table.name}: every first step has the weight 0, so there is no start distribution."
        )
    model = Model(
        kernel,
        distribution(state_of[starts], begun, (size,)) if with_start else "uniform",
        states=size,
        actions=width,
        state_names=states.names or None,
        action_names=actions.names or None,
        terminal=terminal,
        r=_mean_rewards(counts.rewards, renumbered, seen, visits, (size, width))
        if "reward" in counts.found
        else None,
        reward_range=counts.reward_range or None,
        estimated=True,
        name=table.name,
        notes=tuple(_notes(counts, states, actions, added, int(sum(begun.tolist())) if with_start else None)),
    )
    model = model.changed(space=replace(model.space, added_end=added))
    return model.with_mu(distribution(seen, visits, (size, width)), f"mu is {source}.")


def _kernel(moves: Array, amounts: Array, size: int) -> Rows:
    moves, amounts = summed(moves, amounts)
    starts = np.append(np.flatnonzero(np.diff(moves // size, prepend=-1)), len(moves))
    totals = np.repeat(np.add.reduceat(amounts, starts[:-1]), np.diff(starts))
    # Few quotients differ, so each is made once.
    (tops, top), (bottoms, bottom) = (np.unique(column, return_inverse=True) for column in (amounts, totals))
    distinct, codes = np.unique(top * len(bottoms) + bottom, return_inverse=True)
    quotients = map(
        Fraction, tops[distinct // len(bottoms)].tolist(), bottoms[distinct % len(bottoms)].tolist()
    )
    return Rows(starts, moves % size, read_entries(list(quotients), str).take(codes))


def _mean_rewards(
    rewards: Tally, renumbered: Callable[[Array], Array], seen: Array, visits: Array, shape: tuple[int, int]
) -> Numbers:
    pairs, sums = rewards.sums()
    table = np.zeros(shape[0] * shape[1])
    table[renumbered(pairs)] = sums
    # Cutting off the digits that rounding has touched makes the mean of equal rewards that very reward.
    means = [
        Fraction(f"{x:.13g}") / n if x else 0
        for x, n in zip(table[seen].tolist(), visits.tolist(), strict=True)
    ]
    codes = np.zeros(shape, dtype=np.intp)
    codes.flat[seen] = 1 + np.arange(len(seen))
    return read_entries([0, *means], str).take(codes)


def _notes(
    counts: _Counts, states: Labels, actions: Labels, added: bool, episodes: int | None
) -> Iterator[str]:
    if episodes is not None and counts.weighting.column is None:
        yield f"d0 is the frequency of each first state in {episodes:,} episode{'s' * (episodes != 1)}."
    if episodes is not None and counts.jumps:
        yield (
            f"d0 may be wrong: {counts.jumps:,} rows do not start where the row "
            "before led, though no episode ends "
            "there. Mark the episodes, or give --d0."
        )
    if "done" in counts.found and not {"terminated", "truncated"} & counts.found.keys():
        yield "A step that is done was taken to terminate. If some were cut short, add a truncated column."
    if added:
        yield f"The terminal {states.phrase(states.count - 1)} was added, for the steps that lead nowhere."
    if unseen := [] if actions.names else sorted(set(range(actions.count)) - set(counts.actions.numbers)):
        yield f"Actions are numbered from 0, and the log never has action {unseen[0]}."
