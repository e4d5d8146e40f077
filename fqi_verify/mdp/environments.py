"""The model behind a tabular Gymnasium environment."""

import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array
from fqi_verify.mdp.rollouts import Outcome, OutcomeTable, disagreement

PREFIX = "gymnasium:"


def environment_task(source: Any, options: Mapping[str, Any]) -> tuple[Model, Callable[[Model], Array]]:
    """Return the episodic task of `"gymnasium:ID"` or an environment, and its own `Model.possible_moves`."""
    if isinstance(source, str):
        name, environment = printable(source), _make(source, options)
    else:
        name, environment = PREFIX + getattr(source.spec, "id", type(source.unwrapped).__name__), source
    listed, d0 = _read_table(environment.unwrapped, name)
    notes = [f"Options: {_spelt(options)}."] if options else []
    notes += _check_dynamics(environment, listed, d0, name)
    table, final = _with_final_states(listed, d0)
    added = len(table) > len(d0)
    if added:
        notes.append(
            f"Some states end an episode only at times, so those ends lead to a new state {len(d0)}."
        )
    task = Model(
        transitions=[
            [s, a, o.successor, o.probability]
            for s, rows in enumerate(table)
            for a, row in enumerate(rows)
            for o in row
        ],
        states=len(table),
        actions=len(table[0]),
        d0=d0 + [Fraction(0)] * added,
        r=[[sum(o.probability * o.reward for o in row) for row in rows] for rows in table],
        reward_range=_reward_range([row for s, rows in enumerate(table) if s not in final for row in rows]),
        terminal=sorted(final),
        name=name,
        notes=tuple(notes),
    )

    def moves(model: Model) -> Array:
        rows = enumerate(row for rows in listed for row in rows)
        return np.unique([pair * model.states + o.successor for pair, row in rows for o in row])

    return task.changed(space=replace(task.space, added_end=added), rule="stop"), moves


def _reward_range(rows: list[list[Outcome]]) -> list[Fraction] | None:
    rewards = [{outcome.reward for outcome in row} for row in rows if row]
    return (
        [min(map(min, rewards)), max(map(max, rewards))] if any(len(each) > 1 for each in rewards) else None
    )


def _spelt(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{printable(key)}={excerpt(value, 60)}" for key, value in options.items())


def _make(source: str, options: Mapping[str, Any]) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            f'{printable(source)}: this needs Gymnasium. In the checkout, run: pip install ".[gymnasium]"'
        ) from None
    try:
        with warnings.catch_warnings(record=True):
            return gymnasium.make(source.removeprefix(PREFIX).strip(), **options)
    except Exception as error:  # The environment's own code may raise anything for a bad option.
        given = f" with {_spelt(options)}" if options else ""
        cause = f"there is no {error}" if isinstance(error, KeyError) else error
        raise InputError(printable(f"{source}{given}: {cause}")) from None


def _check_dynamics(environment: Any, table: OutcomeTable, d0: list[Fraction], name: str) -> list[str]:
    """Refuse an environment that does not follow its table. Return a note if it could not be played."""
    found = None
    if getattr(environment.unwrapped, "fickle_passenger", False):
        # Play would seldom get far enough to see this.
        found = "with fickle_passenger, step() changes the destination outside the table P"
    elif hasattr(environment, "step"):
        try:
            played = deepcopy(environment)
            played.unwrapped.render_mode = None
            found = disagreement(played, table, d0)
        except Exception as error:  # It is the user's code that runs.
            return [
                f"The table was not compared with step(), which could not be run: {excerpt(repr(error), 80)}."
            ]
    if found:
        raise InputError(printable(f"{name}: the table is not the environment's dynamics: {found}."))
    return []


@lru_cache(maxsize=2**10)
def _intended(number: float) -> Fraction:
    """Return the fraction that a computed float stands for: (1 - 1/3) / 2 is 1/3, not 0.33333333333333337."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if abs(simple - Fraction(number)) <= abs(number) * 2**-50 else Fraction(repr(number))


def _read_table(environment: Any, name: str) -> tuple[OutcomeTable, list[Fraction]]:
    if not hasattr(environment, "P"):
        raise InputError(
            f"{name}: the environment has no transition table (env.unwrapped.P), so it is not tabular."
        )
    if not hasattr(environment, "initial_state_distrib"):
        raise InputError(
            f"{name}: the environment has no start distribution (env.unwrapped.initial_state_distrib)."
        )
    place = "initial_state_distrib"
    try:
        d0 = [_intended(float(p)) for p in environment.initial_state_distrib]
        place = "P[0]"
        table: OutcomeTable = [[[] for _ in environment.P[0]] for _ in environment.P]
        for s, rows in enumerate(table):
            for a, row in enumerate(rows):
                place = f"P[{s}][{a}] (state {s}, action {a})"
                for p, t, reward, ends in environment.P[s][a]:
                    if p < 0 or t not in range(len(table)):
                        raise ValueError(
                            f"the probability {p} is negative" if p < 0 else f"there is no state {t}"
                        )
                    if p:
                        row.append(Outcome(_intended(float(p)), int(t), _intended(float(reward)), bool(ends)))
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(printable(f"{name}: {place} of the environment cannot be read: {error}.")) from None
    if len(d0) != len(table):
        raise InputError(
            f"{name}: the start distribution has {len(d0)} states, but the table has {len(table)}."
        )
    return table, d0


def _with_final_states(table: OutcomeTable, d0: list[Fraction]) -> tuple[OutcomeTable, set[int]]:
    """Return a table in which an episode ends just when it enters a final state, and those states."""
    queue = [s for s, p in enumerate(d0) if p]
    running, final = set(queue), set()
    for s in queue:
        for o in (o for row in table[s] for o in row):
            if o.ends:
                final.add(o.successor)
            elif o.successor not in running:
                running.add(o.successor)
                queue.append(o.successor)
    # A state that is also passed through must keep its transitions, so ending there needs a state of its own.
    if final & running:
        extra = len(table)
        table = [
            [
                [o._replace(successor=extra) if o.ends and o.successor in running else o for o in row]
                for row in rows
            ]
            for rows in [*table, table[0]]
        ]
        final = (final - running) | {extra}
    return table, final
