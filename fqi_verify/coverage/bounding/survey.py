"""Running every target that is left, when too many stay in the race for pruning to finish.

That happens on a large model when the targets are nearly tied, or when a bound falls only after it has spread
over the whole model. The cost is then regular, so a pilot can tell whether it is within the effort.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fqi_verify.coverage.backups.rounded import Graph
from fqi_verify.coverage.bounding.pruning import FloatSearch, kth_largest
from fqi_verify.coverage.evidence import Budget
from fqi_verify.coverage.targets import StateTargets
from fqi_verify.mdp.numbers import Array

_DEPTH = 256
_PILOT_BATCHES = 8
_WAVE_BATCHES = 32
_FORECAST_STEPS = 4
_MARGIN = 1.1


def survey(search: FloatSearch, rank: int, tolerance: float, budget: Budget) -> float | None:
    """Close the gaps of the `rank` largest targets if the budget allows, or return the work it would take.

    None means that they are closed, or that running them all would not close them.
    """
    table, weights = search.table, search.targets.weights
    depth = min(_DEPTH, search.last_step) if table.horizon != search.last_step else search.last_step
    fit = [graph for graph, _ in search.passes if graph.error(depth) <= tolerance / 3]
    if not fit:
        return None
    graph, order, rank, search.budget = fit[0], _order(search, fit[0]), min(rank, len(weights)), budget

    def bar() -> float:
        return kth_largest(table.low * weights, rank)

    def waiting(indices: Array) -> Array:
        floor = np.maximum(table.low[indices] * weights[indices], bar())
        return np.asarray(indices[table.high[indices] * weights[indices] > floor * (1 + tolerance)])

    def run(pool: ThreadPoolExecutor | None, indices: Array) -> None:
        search.run_wave(pool, graph, indices.tolist(), depth, bar() * (1 + tolerance / 2), tolerance / 4)

    if len(waiting(order)) <= _PILOT_BATCHES * graph.lanes or depth * graph.transitions * 30 > budget.left:
        return None
    # The likely leaders go first, as their values say how soon the others can stop.
    leaders = np.argsort(-weights * _forecast(search, graph), kind="stable")[: graph.lanes]
    run(None, leaders)
    left, before = waiting(order), budget.spent
    for first in np.linspace(0, len(left), 2 * _PILOT_BATCHES + 1).astype(int)[1::2].tolist():
        run(None, batch := left[first : first + graph.lanes])
        if 2 * len(waiting(batch)) > len(batch):
            return None
    needed = (budget.spent - before) / _PILOT_BATCHES * len(waiting(order)) / graph.lanes
    if needed > budget.left:
        return needed * _MARGIN + budget.spent
    with search.threads() as pool:
        while len(left := waiting(left)) and budget.left > -needed * (_MARGIN - 1):
            wave, left = np.split(left, [_WAVE_BATCHES * graph.lanes])
            run(pool, wave)
    return budget.spent + needed * len(left) / len(order) * _MARGIN if len(left) else None


def _forecast(search: FloatSearch, graph: Graph) -> Array:
    """Guess how high each target will go, from the mass that a few steps could bring to it."""
    if not isinstance(search.targets, StateTargets):
        return np.ones(len(search.targets))
    y = graph.d0 + 1 / graph.size
    for _ in range(_FORECAST_STEPS):
        y = graph.entering @ y
    return np.asarray(y[search.targets.states])


def _order(search: FloatSearch, graph: Graph) -> Array:
    """Group like targets: a batch costs what its slowest lane does, on all states that any lane visits."""
    near = graph.neighbourly(search.targets)
    return (
        np.argsort(-search.targets.weights * _forecast(search, graph), kind="stable")
        if near is None
        else near
    )
