"""The supremum of d^pi(s, a) / mu(s, a), for the discounted occupancy d^pi = (1 - gamma) sum gamma^h d_h.

For one pair this is an MDP with reward 1 - gamma there, so a stationary policy attains it. Value iteration in
floats rules out most pairs. For the rest the LP proposes a policy, and exact policy iteration confirms it.
One policy on a large model, or one that changes with the step, is walked forwards instead.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.programs import SolverFailure, best_occupancy, failure_note
from fqi_verify.coverage.bounding.solver import EXACT_WORK, FLOAT_WORK, Options, is_closed
from fqi_verify.coverage.coefficients import as_model
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Budget, OutOfWork
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.result import Coverage, Programs, without_search
from fqi_verify.coverage.schedules import WALK_WORK, follow, walk_cost
from fqi_verify.coverage.targets import HUGE, StateTargets, clipped
from fqi_verify.coverage.walks import LOST, Walk, ranked
from fqi_verify.mdp.bellman import solve_exactly
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array
from fqi_verify.mdp.policies import Schedule, read_policy

_EXACT_STATES = 500
_SCREENING_STEPS = 2_000
_AT_ONCE = 32
_HITTING_WORK = 3 * 10**7


def discounted_concentrability(
    model: Any, *, policy: Any = None, tolerance: float = 1e-9, effort: float = 1.0
) -> Coverage:
    """Return the coverage of the discounted occupancies of all policies, or of one. It is at most C."""
    model, options = as_model(model), Options(tolerance=tolerance, effort=effort)
    gamma, schedule = model.gamma, None if policy is None else read_policy(policy, model)
    name, steps = (
        "C_discounted" if schedule is None else "C_pi_discounted",
        replace(options, horizon=None if gamma else 0),
    )
    if schedule is None or len(schedule.rules) == 1:
        problem = Problem.of_pairs(model, schedule.rules[0] if schedule else None)
        decided = without_search(problem, steps)
    else:
        decided = follow(model, schedule, len(schedule.rules) - 1 if gamma else 0, steps, _by_supports)
        decided, problem = decided if decided.path else None, Problem.of_pairs(model, schedule.rules[-1])
    if decided:
        return replace(
            decided,
            name=name,
            horizon=None,
            step=None,
            uncovered=None,
            problem=None,
            solution=None,
            space=model.space,
        )
    if schedule and (len(schedule.rules) > 1 or problem.dynamics.size > _EXACT_STATES):
        return _walked(model, schedule, options)
    dynamics = problem.dynamics
    rows, places, weights = _pairs(problem)
    small = dynamics.size <= _EXACT_STATES
    rough = np.array([clipped(weight) for weight in weights])
    low, high = _screen(problem, gamma, rows, rough, options, _SCREENING_STEPS if small else 10**7)
    lower = [Fraction(bound) * weight for bound, weight in zip(low.tolist(), weights, strict=True)]
    upper = [Fraction(bound) * weight for bound, weight in zip(high.tolist(), weights, strict=True)]
    failures: list[SolverFailure] = []
    proposed, best, budget = [], max(lower), Budget(4 * EXACT_WORK * effort)
    with suppress(OutOfWork):
        for k in sorted(range(len(rows)), key=lambda k: -upper[k]) if small else ():
            if upper[k] <= best:
                break
            first, optimum = _confirm(dynamics, gamma, int(rows[k]), budget, failures)
            proposed.append(first * weights[k])
            lower[k] = upper[k] = optimum * weights[k]
            best = max(best, lower[k])
    ends, closed = digits.tidy(best, max(upper)), is_closed(best, max(upper), tolerance)
    lp = Programs(len(proposed), 0, max(proposed)) if proposed and not failures else None
    about: dict[str, Any] = {
        "method": "lp" if lp else "induction",
        "lp": lp,
        "notes": tuple(map(failure_note, failures[:1])),
    }
    return Coverage(
        name, *ends, True, None, *places[lower.index(best)], closed=closed, space=model.space, **about
    )


def _by_supports(problem: Problem, options: Options) -> Coverage:
    """Return a coefficient that is right if it is infinite."""
    return without_search(problem, options) or Coverage(
        problem.name, Fraction(0), Fraction(0), None, 0, None, None
    )


def _walked(model: Model, schedule: Schedule, options: Options) -> Coverage:
    """Return the coverage of one policy by summing its steps, until those to come cannot matter."""
    walk, data, gamma = Walk(model, schedule, exact=False), model.mu.floats.ravel(), model.gamma
    least = min(
        model.mu.value(code) for code in np.unique(model.mu.codes.ravel()[data == data[data > 0].min()])
    )
    total, weight, best = np.zeros(len(data)), 1.0, 0.0
    while walk_cost(model, walk.step) < WALK_WORK * options.effort and weight > max(
        best * float(least) * options.tolerance / 4, 1e-250
    ):
        pairs, masses = walk.pairs()
        total[pairs] += masses * (weight * float(1 - gamma))
        best = max(best, (total[pairs] / np.maximum(data[pairs], 1 / HUGE)).max(initial=0))
        weight *= float(gamma)
        walk.advance()
    found = ranked(total.reshape(model.mu.shape), model.mu, 2 * walk.error)
    to_come = (Fraction(weight) * (1 + walk.error) + LOST) / least
    lower, upper = (
        max((row.lower for row in found.rows), default=Fraction(0)),
        max([found.rest, *(row.upper for row in found.rows)]) + to_come,
    )
    state, action = (found.rows[0].state, found.rows[0].actions[0]) if found.rows else (None, None)
    closed = is_closed(lower, upper, options.tolerance)
    return Coverage(
        "C_pi_discounted",
        *digits.tidy(lower, upper),
        True,
        None,
        state,
        action,
        closed=closed,
        space=model.space,
    )


def _pairs(problem: Problem) -> tuple[Array, list[tuple[int, int]], list[Fraction]]:
    """Return the row in the dynamics, the pair in the model, and the weight of each pair with data."""
    targets: Any = problem.targets
    rows, places, weights = [], [], []
    for index, state in enumerate(targets.states.tolist()):
        for action, weight in targets.pair_weights(index).items():
            rows.append(state if problem.policy is not None else state * problem.model.actions + action)
            places.append((int(targets.in_model[index]), action))
            weights.append(weight)
    return np.array(rows), places, weights


def _screen(
    problem: Problem, gamma: Fraction, rows: Array, weights: Array, options: Options, steps: int
) -> tuple[Array, Array]:
    """Return certain bounds on the largest occupancy of each row.

    For any V, the optimal value lies between TV + min(TV - V) gamma / (1 - gamma) and the same with max. So
    only the rounding of the last backup counts.
    """
    dynamics, targets = problem.dynamics, problem.targets
    P, n, d0 = dynamics.P, dynamics.size, dynamics.d0.floats
    matrix = dynamics.matrix()
    discount, rest, reach = float(gamma), float(1 - gamma), clipped(1 / (1 - gamma))
    unit = (3 * int(np.diff(P.starts).max()) + 32) * 2.0**-52
    summing = (n + 32) * 2.0**-52
    states = rows // dynamics.actions
    high = (rest * d0 + discount * matrix.max(axis=0).toarray().ravel())[states] * (1 + unit) + 1 / HUGE
    low, high, budget = np.zeros(len(rows)), np.minimum(high, 1), Budget(FLOAT_WORK * options.effort)
    if len(rows) * dynamics.transitions > _HITTING_WORK and isinstance(targets, StateTargets):
        from fqi_verify.coverage.bounding.hitting import narrow

        narrow(dynamics, targets, gamma, rows, weights, low, high, first_pass := Budget(budget.left))
        if first_pass.left <= 0:
            budget = Budget(budget.left / 16)
    queue = np.argsort(-high * weights, kind="stable") if reach < HUGE else np.arange(0)
    with suppress(OutOfWork):
        for first in range(0, len(queue), _AT_ONCE):
            live, bar = queue[first : first + _AT_ONCE], (low * weights).max()
            if high[live[0]] * weights[live[0]] <= bar:
                break
            v = np.zeros((n, len(live)))
            for _ in range(steps):
                racing = high[live] * weights[live] > bar * (1 + options.tolerance / 2)
                live, v = (live, v) if racing.all() else (live[racing], v[:, racing])
                if not len(live):
                    break
                budget.spend(100_000 + 3 * dynamics.transitions * len(live))
                q = discount * (matrix @ v)
                q[rows[live], np.arange(len(live))] += rest
                following = q.reshape(n, dynamics.actions, -1).max(axis=1)
                change, mean, v = following - v, d0 @ following, following
                noise = (unit * v.max(axis=0) + 2.0**-1000) * reach + summing * mean
                low[live] = np.maximum(low[live], mean + change.min(axis=0) * discount * reach - noise)
                high[live] = np.minimum(high[live], mean + change.max(axis=0) * discount * reach + noise)
                bar = max(bar, (low[live] * weights[live]).max())
    return low, high


def _confirm(
    dynamics: Dynamics, gamma: Fraction, row: int, budget: Budget, failures: list[SolverFailure]
) -> tuple[Fraction, Fraction]:
    """Return the exact occupancy of a row under the LP's policy, and the exact optimum."""
    n, P, values = dynamics.size, dynamics.P, []
    budget.spend(20_000_000 + 10_000 * dynamics.transitions)
    try:
        rule = best_occupancy(dynamics, float(gamma), row).argmax(axis=1)
    except SolverFailure as error:
        rule = np.zeros(n, dtype=int)
        failures.append(error)
    bits = max(p.denominator.bit_length() for p in P.exact) + gamma.denominator.bit_length()
    while True:
        budget.spend(2_000 * n * n + 40 * dynamics.transitions * n * bits)
        chosen = np.arange(n) * dynamics.actions + rule
        taken = np.isin(P.owners, chosen)
        system = np.eye(n, dtype=object)
        np.subtract.at(
            system, (P.owners[taken] // dynamics.actions, P.columns[taken]), P.exact[taken] * gamma
        )
        v = solve_exactly(system, (chosen == row).astype(int).astype(object) * (1 - gamma))
        values.append(dynamics.d0.exact.dot(v))
        q = dynamics.action_values(v) * gamma
        q.flat[row] += 1 - gamma
        gaining = q.max(axis=1) > v
        if not gaining.any():
            return values[0], values[-1]
        rule = np.where(gaining, q.argmax(axis=1), rule)
