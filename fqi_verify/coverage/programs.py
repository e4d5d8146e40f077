"""The linear programs that define coverage. A solver proposes a policy; exact arithmetic gives its value."""

import warnings
from contextlib import suppress
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from fqi_verify.coverage.chain import Chain
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Budget, OutOfWork
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.result import CrossCheck
from fqi_verify.coverage.solver import EXACT_WORK, Options, Solution
from fqi_verify.mdp.numbers import Array

_MAX_ENTRIES = 2 * 10**6
_MAX_VARIABLES = 20_000
_SURVEY_TARGETS = 8
_SURVEY_STEPS = 8


def _flows(dynamics: Dynamics) -> tuple[Any, Any]:
    """Return the matrices that take masses on pairs to the mass leaving each state, and entering it."""
    leaving = sparse.kron(sparse.eye_array(dynamics.size), np.ones((1, dynamics.actions)), format="csr")
    return leaving, dynamics.matrix().T


def _maximise(objective: Array, matrix: Any, supply: Array) -> Array:
    """Return the x >= 0 with matrix x <= supply that maximises objective . x, or zeros if the solver fails.

    Mass that is dropped can only lower a non-negative objective, so inequalities give the same optimum.
    """
    x = cp.Variable(len(objective), nonneg=True)
    with warnings.catch_warnings(), suppress(cp.SolverError):
        warnings.simplefilter("ignore")
        cp.Problem(cp.Maximize(objective @ x), [matrix @ x <= supply]).solve(solver=cp.SCIPY)
    return np.zeros(len(objective)) if x.value is None else np.asarray(x.value)


def best_flow(problem: Problem, index: int, step: int) -> Array | None:
    """Return the admissible nu[h, s, a], for h up to `step`, that maximises a target, unless too large.

    nu is admissible just when nu_0 leaves the states as d0 fills them, and nu_(h+1) as nu_h does. States on
    no path to the target are left out.
    """
    dynamics, count = problem.dynamics, step + 1
    if count * dynamics.transitions > _MAX_ENTRIES or count > _MAX_VARIABLES:
        return None
    rows = np.concatenate(problem.states_that_matter(index, step))
    kept = np.repeat(rows, dynamics.actions)
    if np.count_nonzero(kept) > _MAX_VARIABLES:
        return None
    leaving, entering = _flows(dynamics)
    matrix = sparse.kron(sparse.eye_array(count), leaving) - sparse.kron(
        sparse.eye_array(count, k=-1), entering
    )
    supply, objective = np.zeros((2, count, dynamics.size))
    supply[0], objective[-1] = dynamics.d0.floats, problem.targets.dense(index, dynamics.size)
    flow = np.zeros(len(kept))
    if kept.any():
        gains = np.repeat(objective.ravel(), dynamics.actions)[kept]
        flow[kept] = _maximise(gains, sparse.csr_array(matrix)[rows][:, kept], supply.ravel()[rows])
    return flow.reshape(count, dynamics.size, dynamics.actions)


def best_occupancy(dynamics: Dynamics, gamma: float, pair: int) -> Array:
    """Return the discounted occupancy d[s, a] that is largest at one pair."""
    leaving, entering = _flows(dynamics)
    objective = np.eye(1, len(dynamics.P), pair)[0]
    return _maximise(objective, leaving - gamma * entering, dynamics.d0.floats).reshape(dynamics.size, -1) * (
        1 - gamma
    )


def cross_check(problem: Problem, solution: Solution, options: Options, survey: bool) -> CrossCheck | None:
    """Solve the LP at the worst step and, for a `survey`, at the first steps of the leading targets too."""
    reason, bounds = solution.lower.reason, solution.bounds
    cases = {(solution.worst, reason if isinstance(reason, int) else reason.step): None}
    if survey:
        leaders = sorted(bounds, key=lambda index: -bounds[index].upper.value)[:_SURVEY_TARGETS]
        last = _SURVEY_STEPS if options.horizon is None else min(options.horizon, _SURVEY_STEPS)
        cases |= {(index, step): None for step in range(last + 1) for index in leaders}
    chain, values = Chain(problem.dynamics, Budget(2 * EXACT_WORK * options.effort)), []
    with suppress(OutOfWork):
        for index, step in cases:
            flow = best_flow(problem, index, step)
            if flow is not None:
                values.append(_policy_value(chain, problem, index, flow))
                if values[-1] > bounds[index].upper.value:
                    raise RuntimeError(
                        f"the LP's policy beats the upper bound of target {index} at step {step}"
                    )
    return CrossCheck(len(values), max(values)) if values else None


def _policy_value(chain: Chain, problem: Problem, index: int, flow: Array) -> Fraction:
    u = chain.target(problem.targets, index)
    for rule in flow[:-1].argmax(axis=2)[::-1]:
        u, _ = chain.best_actions(u, among=rule[:, None] == np.arange(problem.dynamics.actions))
    return chain.value(u) * problem.targets.weight(index)
