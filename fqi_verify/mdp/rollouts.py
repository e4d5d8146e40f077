"""Playing an environment, to see whether its table is what `step` really does."""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

STEPS = 4000
_LONGEST_EPISODE = 200
_SURPRISE = 40
"""A count is at odds with the table if its chance is below exp(-_SURPRISE)."""


class Outcome(NamedTuple):
    probability: Fraction
    successor: int
    reward: Fraction
    ends: bool


OutcomeTable = list[list[list[Outcome]]]


def disagreement(environment: Any, table: OutcomeTable, d0: Sequence[Fraction]) -> str | None:
    """Return something that seeded play shows and the table rules out, if there is any."""
    rng, tried = np.random.default_rng(0), np.zeros((len(table), len(table[0])))
    seen: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    state, age, starts = None, 0, Counter[int]()
    with warnings.catch_warnings(record=True):
        for step in range(STEPS):
            if state is None:
                state, age = _state(environment, environment.reset(seed=None if step else 0)[0]), 0
                if state not in range(len(d0)) or not d0[state]:
                    return f"reset() gave state {state}, to which initial_state_distrib gives probability 0"
                starts[state] += 1
            action = int((tried[state] + rng.random(tried.shape[1])).argmin())
            tried[state, action] += 1
            observation, reward, ends, cut, _ = environment.step(action)
            successor, age = _state(environment, observation), age + 1
            if not any(
                (o.successor, o.ends) == (successor, bool(ends))
                and math.isclose(o.reward, reward, rel_tol=1e-6, abs_tol=1e-9)
                for o in table[state][action]
            ):
                return (
                    f"step() went from state {state}, action {action} to state "
                    f"{successor} with reward {reward}"
                    f"{', ending the episode' * bool(ends)}, which the table P does not list"
                )
            seen[state, action][successor] += 1
            state = None if ends or cut or age == _LONGEST_EPISODE else successor
    for (state, action), counts in seen.items():
        chances: dict[int, float] = defaultdict(float)
        for outcome in table[state][action]:
            chances[outcome.successor] += float(outcome.probability)
        if _at_odds(counts, chances):
            return (
                f"the frequencies of step() from state {state}, action {action} are not those of the table P"
            )
    if _at_odds(starts, {state: float(p) for state, p in enumerate(d0) if p}):
        return "the frequencies of reset() are not those of initial_state_distrib"
    return None


def _state(environment: Any, observation: Any) -> int:
    """A wrapper may encode the observation, as one-hot say, and leave the state as it is."""
    plain = isinstance(observation, int | np.integer)
    return int(observation if plain else getattr(environment.unwrapped, "s", observation))


def _at_odds(counts: Counter[int], chances: dict[int, float]) -> bool:
    """By Chernoff's bound, a frequency f of n draws has chance at most exp(-n KL(f, p))."""
    n = counts.total()
    for outcome, p in chances.items():
        sides = ((counts[outcome], p), (n - counts[outcome], max(1 - p, 1e-6)))
        if sum(k * math.log(k / (n * q)) for k, q in sides if k) > _SURPRISE:
            return True
    return False
