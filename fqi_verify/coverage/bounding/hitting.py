"""Ruling out pairs for the discounted coefficient of a large model, all the actions of a state at once.

Let h(s) be the largest mean of gamma^T, for the time T that it takes to get from s to a state t. The largest
occupancy of (t, a) is (1 - gamma) d0 . h / (1 - gamma E[h | t, a]), and backward induction on gamma P,
with h(t) held at 1, rises to h.
"""

from fractions import Fraction

import numpy as np

from fqi_verify.coverage.backups.rounded import Block, Graph
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Budget
from fqi_verify.coverage.targets import StateTargets
from fqi_verify.mdp.numbers import Array

_TOLERANCE = 3e-3
_LEADERS = 64
_STRIDE = 6
_LEAST_DISCOUNT = 1e-6


def narrow(
    dynamics: Dynamics,
    targets: StateTargets,
    gamma: Fraction,
    rows: Array,
    weights: Array,
    low: Array,
    high: Array,
    budget: Budget,
) -> None:
    """Tighten the bounds `low` and `high` on the occupancy of each row, in place, within the budget."""
    if not _LEAST_DISCOUNT < gamma < 1 - _LEAST_DISCOUNT:
        return
    # The caution also covers the roundings of gamma, and of the few operations below.
    graph, discount, rest = Graph(dynamics, caution=3), float(gamma), float(1 - gamma)
    graph.arrays = *graph.pattern, graph.matrix.data * discount, graph.actions
    block, states = Block(graph, wide=True), targets.states
    spans = np.searchsorted(rows // graph.actions, np.append(states, graph.size))

    def run(batch: Array, bar: float) -> float:
        own = np.concatenate([np.arange(spans[i], spans[i + 1]) for i in batch])
        lane, moves = np.repeat(np.arange(len(batch)), np.diff(spans)[batch]), graph.matrix[rows[own]]
        block.start(targets, batch.tolist())
        while block.step < graph.max_steps and block.work < budget.left:
            for _ in range(max(_STRIDE, block.step // 8)):
                block.take_steps(1)
                block.u[states[batch], np.arange(len(batch))] = 1
            seen = slice(None) if block.dense else block.order[: block.visited]
            u, steps = block.u[seen], block.step + 2
            rise = (u - block.spare[seen]).max(axis=0) + 3 * graph.step_error
            to_come = np.minimum(rise * discount / rest, discount**block.step)[lane] * (1 + 1e-6)
            start, back = (graph.d0[seen] @ u)[lane], (moves @ block.u)[np.arange(len(own)), lane]
            summing = 1 + graph.size * 2.0**-52
            ends = [
                (graph.below(start / summing, steps), graph.below(back, steps)),
                (graph.above(start * summing + to_come, steps), graph.above(back + to_come, steps)),
            ]
            least, most = (rest * x / (rest + discount * (1 - y)) for x, y in ends)
            low[own], high[own] = (
                np.maximum(low[own], least * (1 - 1e-12)),
                np.minimum(high[own], most * (1 + 1e-12)),
            )
            bar = max(bar, (low[own] * weights[own]).max())
            if (high[own] * weights[own] <= bar * (1 + _TOLERANCE)).all():
                break
        budget.record(block.work)
        return bar

    tops = np.maximum.reduceat(high * weights, spans[:-1])
    by_bound, near = np.argsort(-tops, kind="stable"), graph.neighbourly(targets)
    bar = 0.0
    for first in range(0, min(_LEADERS, len(tops)), graph.lanes):
        bar = run(by_bound[first : first + graph.lanes], bar)
    left = by_bound[_LEADERS:] if near is None else near[~np.isin(near, by_bound[:_LEADERS])]
    while len(left := left[tops[left] > bar * (1 + _TOLERANCE)]) and budget.left > 0:
        bar, left = run(left[: graph.lanes], bar), left[graph.lanes :]
