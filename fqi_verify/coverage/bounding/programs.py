"""The linear programs that define coverage, solved by cvxpy in floats."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.files import excerpt
from fqi_verify.mdp.numbers import Array


class SolverFailure(Exception):
    """The solver gave no optimum, or one that exact arithmetic does not bear out."""


def failure_note(error: SolverFailure) -> str:
    return f"The LP solver failed, so induction took over: {error}."


def _balance(dynamics: Dynamics) -> tuple[Any, Any]:
    """Return the matrices that take masses on pairs to the mass leaving each state, and entering it."""
    from scipy import sparse

    leaving = sparse.kron(sparse.eye_array(dynamics.size), np.ones((1, dynamics.actions)), format="csr")
    return leaving, dynamics.matrix().T


def _maximise(gains: Array, matrix: Any, supply: Array) -> tuple[Array, Array]:
    """Return the x >= 0 with matrix x = supply that maximises gains . x, and the price of each equation."""
    import cvxpy as cp

    x = cp.Variable(len(gains), nonneg=True)
    balance = matrix @ x == supply
    program = cp.Problem(cp.Maximize(gains @ x), [balance])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            program.solve(solver=cp.SCIPY)
    except (cp.SolverError, ValueError, ArithmeticError, RuntimeError) as error:
        raise SolverFailure(excerpt(error, 100).rstrip(".")) from None
    if program.status != cp.OPTIMAL or x.value is None or balance.dual_value is None:
        raise SolverFailure(f"its status is {program.status}")
    return np.asarray(x.value), np.asarray(balance.dual_value)


def best_flows(dynamics: Dynamics, goals: Sequence[tuple[Array, int]]) -> list[tuple[Array, Array]]:
    """For each function v of the state and number of steps H, return a flow nu[j, s, a] and a dual w[j, s].

    nu[j] is the mass that has j + 1 steps to go. A flow is admissible just when each layer leaves the states
    as the layer before it and the supply fill them. The objective is the mean of v where nu[0] leads. d0 is
    supplied to each layer, so one program holds the flows of all lengths up to H. So is a unit at each state:
    that changes no best action, and it fixes the dual off the paths from d0, where the tail needs it.

    The dual asks for the least w with w[0](s) >= E[v | s, a] and w[j + 1](s) >= E[w[j] | s, a].
    """
    from scipy import sparse

    (leaving, entering), lengths = _balance(dynamics), [steps for _, steps in goals]
    firsts, layers = np.cumsum([0, *lengths[:-1]]), sum(lengths)
    fed = np.setdiff1d(np.arange(layers), firsts)
    feeding = sparse.csr_array((np.ones(len(fed)), (fed - 1, fed)), shape=(layers, layers))
    matrix = sparse.kron(sparse.eye_array(layers), leaving, format="csr") - sparse.kron(
        feeding, entering, format="csr"
    )
    gains = np.zeros((layers, len(dynamics.P)))
    gains[firsts] = [entering.T @ v for v, _ in goals]
    flow, dual = _maximise(gains.ravel(), matrix, np.tile(dynamics.d0.floats + 1, layers))
    flows, duals = flow.reshape(layers, dynamics.size, -1), dual.reshape(layers, -1)
    return list(zip(np.split(flows, firsts[1:]), np.split(duals, firsts[1:]), strict=True))


def best_occupancy(dynamics: Dynamics, gamma: float, pair: int) -> Array:
    """Return the discounted occupancy d[s, a] that is largest at one pair."""
    leaving, entering = _balance(dynamics)
    flow, _ = _maximise(np.eye(1, len(dynamics.P), pair)[0], leaving - gamma * entering, dynamics.d0.floats)
    return flow.reshape(dynamics.size, -1) * (1 - gamma)
