"""The coverage of one policy whose first steps are walked forwards. The rest is a problem like any other."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.solver import LARGE, Options, is_closed
from fqi_verify.coverage.evidence import OutOfWork
from fqi_verify.coverage.gaps import Uncovered
from fqi_verify.coverage.problem import Lead, Problem
from fqi_verify.coverage.result import Coverage
from fqi_verify.coverage.walks import LOST, Walk, ranked
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array
from fqi_verify.mdp.policies import Schedule

Search = Callable[[Problem, Options], Coverage]

WALK_WORK = 2 * 10**9
_DRAINING_STEPS = 4096
_STEP_OVERHEAD = 20_000
_NEAR_TIE = Fraction(1, 10**10)


def walk_cost(model: Model, steps: int) -> int:
    return steps * (len(model.P.columns) + _STEP_OVERHEAD)


def cover_policy(model: Model, schedule: Schedule, options: Options, search: Search) -> Coverage:
    """Return C_pi. The steps before the last rule must be walked, and on a large model more are worth it."""
    horizon, changing = options.horizon, len(schedule.rules) - 1
    fewest = changing if horizon is None else min(horizon, changing)
    affordable = int(WALK_WORK * options.effort) // walk_cost(model, 1)
    if model.states <= LARGE:
        return follow(model, schedule, fewest, options, search)
    if horizon is not None and horizon <= affordable:
        return follow(model, schedule, horizon, options, search)
    quick = follow(model, schedule, fewest, replace(options, effort=options.effort / 32), search)
    if quick.closed and quick.shortfalls_settled:
        return quick
    # Once the mass has left the states that it only passes through, one forward bound rules them all out.
    return follow(
        model, schedule, max(fewest, min(affordable, int(_DRAINING_STEPS * options.effort))), options, search
    )


class _Peaks:
    """What the first steps of a walk show."""

    def __init__(self, model: Model, schedule: Schedule, steps: int, exact: bool) -> None:
        self.walk = walk = Walk(model, schedule, exact)
        self.mass = np.zeros(model.mu.codes.size, dtype=walk.mass.dtype)
        """The most that a step puts on each pair."""
        self.step, self.supports = np.zeros(len(self.mass), dtype=int), []
        self.first_gap: tuple[int, int] | None = None
        self.gap_mass, self.gaps = Fraction(0), np.zeros(len(self.mass), dtype=bool)
        empty = model.mu.floats.ravel() == 0
        while walk.step < steps:
            pairs, masses = walk.pairs()
            self.supports.append(np.packbits(walk.mass != 0))
            higher = masses > self.mass[pairs]
            self.mass[pairs[higher]], self.step[pairs[higher]] = masses[higher], walk.step
            if (lacking := empty[pairs]).any():
                self.first_gap = self.first_gap or (walk.step, int(pairs[lacking][0]))
                self.gap_mass, self.gaps[pairs[lacking]] = (
                    max(self.gap_mass, Fraction(masses[lacking].sum())),
                    True,
                )
            walk.advance()

    def path(self, step: int, state: int) -> list[tuple[int, int]]:
        """Return the pairs of a path that is in `state` at `step`."""
        model, rules, path = self.walk.model, self.walk.rules, []
        for h in reversed(range(step)):
            rule = rules[min(h, len(rules) - 1)]
            into = np.zeros(len(model.P), dtype=bool)
            into[model.P.owners[model.P.columns == state]] = True
            there = np.unpackbits(self.supports[h], count=model.states).astype(bool)
            entry = (there[rule.owners] & into[rule.owners * model.actions + rule.columns]).argmax()
            state = int(rule.owners[entry])
            path.append((state, int(rule.columns[entry])))
        return path[::-1]


def follow(
    model: Model,
    schedule: Schedule,
    steps: int,
    options: Options,
    search: Search,
) -> Coverage:
    """Return C_pi. `search` covers the last rule, from where the first `steps` steps lead."""
    if not steps:
        return search(Problem.of_pairs(model, schedule.rules[0]), options)
    peaks = None
    with suppress(OutOfWork):
        peaks = _Peaks(model, schedule, steps, exact=True)
    peaks = peaks or _Peaks(model, schedule, steps, exact=False)
    walk, shape = peaks.walk, model.mu.shape
    problem = replace(
        Problem.of_pairs(model.changed(d0=walk.start()), walk.rule), lead=Lead(model, schedule, steps)
    )
    left = None if options.horizon is None else options.horizon - steps
    tail = replace(search(problem, replace(options, horizon=left)), horizon=options.horizon)
    error, masses = walk.error, peaks.mass.reshape(shape)
    low, high, lost = 1 - error, 1 + 4 * error, LOST if error else Fraction(0)
    if peaks.first_gap is not None or tail.path:
        step, pair = peaks.first_gap or (steps, tail.path[0][0] * model.actions)
        ending = [divmod(pair, model.actions)] if peaks.first_gap else tail.path
        path = (*peaks.path(step, pair // model.actions), *ending)
        mask: Array = peaks.gaps.reshape(shape)
        ends, first = (peaks.gap_mass, peaks.gap_mass), ranked(masses * mask, None, error)
        if tail.uncovered:
            mask, first = mask | tail.uncovered.mask, first | tail.uncovered.first.scaled(low, high, lost)
            ends = max(ends[0], tail.uncovered.lower), max(ends[1], tail.uncovered.upper)
        ends = digits.tidy(max(ends[0] * low - lost, Fraction(0)), min(ends[1] * high + lost, Fraction(1)))
        gaps = Uncovered(mask, *ends, first.scaled(Fraction(1), Fraction(1)))
        place = len(path) - 1, path[-1][0], path[-1][1]
        return Coverage(
            "C_pi",
            math.inf,
            math.inf,
            True,
            *place,
            horizon=options.horizon,
            path=path,
            uncovered=gaps,
            problem=problem,
            solution=tail.solution,
        )

    data = model.mu.floats
    lost = lost and lost / min(
        model.mu.value(code) for code in np.unique(model.mu.codes[data == data[data > 0].min()])
    )
    early = ranked(masses, model.mu, error)
    lower, upper = max(Fraction(tail.lower) * low - lost, Fraction(0)), Fraction(tail.upper) * high + lost
    found = replace(tail, step=None if tail.step is None else tail.step + steps)
    attained = None if error else tail.attained
    if early.rows:
        top, highest = early.rows[0], max(early.rest, *(row.upper for row in early.rows))
        # An early step wins a near tie, so that rounding in a replay cannot change the winner.
        if top.lower * (1 + (error and 8 * error + _NEAR_TIE)) >= lower:
            lower = top.lower
            attained = True if top.lower >= upper or attained else None
            step = int(peaks.step.reshape(shape)[top.state, top.actions[0]])
            found = replace(found, step=step, state=top.state, action=top.actions[0])
        upper = max(upper, highest)
    closed, (lower, upper) = is_closed(lower, upper, options.tolerance), digits.tidy(lower, upper)
    return replace(
        found,
        lower=lower,
        upper=upper,
        attained=True if options.horizon is not None else attained,
        closed=closed,
        ranking=(early | tail.ranking.scaled(low, high, lost)).scaled(Fraction(1), Fraction(1)),
        method="induction",
        lp=None,
        notes=tail.notes if tail.solution else (),
    )
