"""The model behind a tabular Gymnasium environment."""

import warnings
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable

PREFIX = "gymnasium:"
TERMINAL_RULES = {
    "absorb": "the state in which an episode ends is never left",
    "reset": "the step that ends an episode leads to a fresh start from d0",
}


class _Outcome(NamedTuple):
    probability: Fraction
    successor: int
    reward: Fraction
    ends: bool


_Table = list[list[list[_Outcome]]]


def environment_parts(source: Any, terminal: str) -> dict[str, Any]:
    """Return the arguments of `Model` for `"gymnasium:ID"` or an environment."""
    if isinstance(source, str):
        name, environment = printable(source), _make(source)
    elif hasattr(source, "unwrapped"):
        name, environment = PREFIX + getattr(source.spec, "id", type(source.unwrapped).__name__), source
    else:
        raise InputError(
            f"a model comes from a path, 'gymnasium:ID' or an environment, not {excerpt(source)}."
        )
    table, d0 = _read_table(environment.unwrapped, name)
    notes = [f"Terminal rule {terminal}: {TERMINAL_RULES[terminal]}."]
    r = [[sum(o.probability * o.reward for o in row) for row in rows] for rows in table]
    if terminal == "reset":
        table = [[_resetting(row, d0) for row in rows] for rows in table]
    else:
        table, absorbing = _absorbing(table, d0)
        if len(table) > len(d0):
            notes.append(
                f"Some states end an episode only at times, so those ends lead to a new state {len(d0)}."
            )
            d0.append(Fraction(0))
        r = [[0] * len(rows) if s in absorbing else r[s] for s, rows in enumerate(table)]
    transitions = [
        [s, a, o.successor, o.probability]
        for s, rows in enumerate(table)
        for a, row in enumerate(rows)
        for o in row
    ]
    counts = {"states": len(table), "actions": len(table[0])}
    return {"name": name, "notes": tuple(notes), "transitions": transitions, "d0": d0, "r": r, **counts}


def _make(source: str) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            f'{printable(source)}: this needs Gymnasium. In the checkout, run: pip install ".[gymnasium]"'
        ) from None
    try:
        with warnings.catch_warnings(record=True):
            return gymnasium.make(source.removeprefix(PREFIX).strip())
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise InputError(printable(f"{source}: {error}")) from None


@lru_cache(maxsize=2**10)
def _intended(number: float) -> Fraction:
    """Return the fraction that a computed float stands for: (1 - 1/3) / 2 is 1/3, not 0.33333333333333337."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if abs(simple - Fraction(number)) <= abs(number) * 2**-50 else Fraction(repr(number))


def _read_table(environment: Any, name: str) -> tuple[_Table, list[Fraction]]:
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
        table: _Table = [[[] for _ in environment.P[0]] for _ in environment.P]
        for s, rows in enumerate(table):
            for a, row in enumerate(rows):
                place = f"P[{s}][{a}] (state {s}, action {a})"
                for p, t, reward, ends in environment.P[s][a]:
                    if p < 0 or t not in range(len(table)):
                        raise ValueError(
                            f"the probability {p} is negative" if p < 0 else f"there is no state {t}"
                        )
                    if p:
                        row.append(
                            _Outcome(_intended(float(p)), int(t), _intended(float(reward)), bool(ends))
                        )
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(printable(f"{name}: {place} of the environment cannot be read: {error}.")) from None
    if len(d0) != len(table):
        raise InputError(
            f"{name}: the start distribution has {len(d0)} states, but the table has {len(table)}."
        )
    return table, d0


def _resetting(row: list[_Outcome], d0: list[Fraction]) -> list[_Outcome]:
    ending = sum(o.probability for o in row if o.ends)
    fresh = [_Outcome(ending * p, s, Fraction(0), False) for s, p in enumerate(d0) if p] if ending else []
    return [o for o in row if not o.ends] + fresh


def _absorbing(table: _Table, d0: list[Fraction]) -> tuple[_Table, set[int]]:
    """Return the table with the ends of episodes made absorbing, and the states that were."""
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
    stay = {s: [[_Outcome(Fraction(1), s, Fraction(0), True)]] * len(table[0]) for s in final}
    return [stay.get(s, rows) for s, rows in enumerate(table)], final
