"""The LP's solution, made exact.

The primal flow names an action for each state and each number of steps to go: that is the policy, and its
exact value is a lower bound. By complementary slackness the same actions fix the dual, which is worked out in
rationals and is an upper bound once it meets every constraint exactly. A solver may leave a constraint broken
by less than its tolerance. Such a one is mended by a simplex pivot, and a larger one is a failure.
"""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fqi_verify.coverage.backups.chain import Chain, Vector
from fqi_verify.coverage.bounding.programs import SolverFailure, best_flows
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.mdp.numbers import Array

_FEWEST_STEPS = 8
_SOLVER_TOLERANCE = 1e-5
_PROGRAM_COST = 3000


class Request(NamedTuple):
    u: Vector
    needed: int
    most: float
    """The steps that the horizon leaves."""


class _Layer(NamedTuple):
    rule: Array
    dual: Array
    """In units of the range of the vector from which its program began, above its least entry."""
    origin: Vector


class Planner:
    """Takes the steps of targets by the LP, until `entries` of constraint matrices are spent or it fails."""

    def __init__(self, dynamics: Dynamics, entries: float) -> None:
        self.dynamics, self.left = dynamics, entries
        self.programs = self.pivots = 0
        self.failure: SolverFailure | None = None
        self._layers: dict[int, deque[_Layer]] = {}

    def prepare(self, wanted: Mapping[int, Request]) -> None:
        """Solve one program for all the targets whose next steps are not yet known."""
        steps = {
            index: int(min(max(needed, _FEWEST_STEPS), most))
            for index, (_, needed, most) in wanted.items()
            if len(self._layers.get(index, ())) < needed
        }
        cost = _PROGRAM_COST + sum(steps.values()) * (self.dynamics.transitions + len(self.dynamics.P))
        if not steps or self.failure or cost > self.left:
            return
        self.left, self.programs = self.left - cost, self.programs + 1
        # B commutes with rescaling, which keeps differences above the solver's tolerance as u levels out.
        goals = [(_rescaled(wanted[index].u, wanted[index].u), count) for index, count in steps.items()]
        try:
            solved = best_flows(self.dynamics, goals)
        except SolverFailure as error:
            self.failure = error
            return
        for index, (flow, dual) in zip(steps, solved, strict=True):
            layers = zip(flow.argmax(axis=2), dual, strict=True)
            self._layers[index] = deque(_Layer(rule, prices, wanted[index].u) for rule, prices in layers)

    def step(self, chain: Chain, index: int, u: Vector) -> tuple[Vector, Array] | None:
        """Return the next layer of a target's exact dual and of its policy, or None if the LP has none."""
        if self.failure or not self._layers.get(index):
            return None
        q = chain.action_values(u)
        (rule, dual, origin), states = self._layers[index].popleft(), np.arange(chain.size)
        w = Vector(q.tops[states, rule], q.bottom)
        broken = np.flatnonzero((q.tops > w.tops[:, None]).any(axis=1))
        strays = np.abs(dual - _rescaled(w, origin))
        if len(broken):
            rule[broken] = q.tops[broken].argmax(axis=1)
            w = Vector(q.tops[states, rule], q.bottom)
            strays = np.maximum(strays, np.abs(dual - _rescaled(w, origin)))
        if not (strays <= _SOLVER_TOLERANCE).all():
            self.failure = SolverFailure("its solution is not optimal in exact arithmetic")
            return None
        self.pivots += len(broken)
        return w, rule


def _rescaled(u: Vector, origin: Vector) -> Array:
    """Return u in floats, on the scale that takes `origin` onto [0, 1]."""
    least, most = int(origin.tops.min()), int(origin.tops.max())
    factor = u.bottom // origin.bottom
    span = (most - least or 1) * factor
    return np.array([(top - least * factor) / span for top in u.tops.tolist()])
