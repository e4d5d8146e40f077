"""Backward induction in floats, with bounds on its rounding error.

All terms are non-negative, so no sum cancels. If rows have at most k entries, one backup is therefore right
up to 3k + 8 roundings, which cover reading the probabilities too, plus a negligible amount for underflow. B
is monotone, homogeneous and adds constants unchanged, so over h steps both errors grow at most h-fold.
"""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from fqi_verify.coverage.backups import kernels
from fqi_verify.coverage.backups.lanes import ROW_BYTES
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Budget, Rounded
from fqi_verify.coverage.targets import StateTargets, Targets
from fqi_verify.mdp.numbers import Array

_CALL_TRANSITIONS = 2**24
_CALL_OVERHEAD = 40_000
_SWEEP_COST = 10
_LOCAL_STEPS = 16
_FORWARD_WORK = 10**8


class Graph:
    """The dynamics as the kernels read them. `caution` multiplies the allowance for rounding.

    The search allows three times the true error. A replay, which may sum in another order, then lands inside
    the interval that the search claimed.
    """

    def __init__(self, dynamics: Dynamics, caution: int = 1) -> None:
        P, self.size, self.actions, self.caution = dynamics.P, dynamics.size, dynamics.actions, caution
        self.matrix = dynamics.matrix()
        starts, columns = self.matrix.indptr.astype(np.uint32), self.matrix.indices.astype(np.uint32)
        self.pattern = starts, columns
        self.transitions = len(columns)
        links = (
            np.ones(self.transitions, dtype=bool),
            self.matrix.indices,
            self.matrix.indptr[:: self.actions],
        )
        self.links = sparse.csr_array(links, shape=(self.size, self.size), copy=True)
        self.links.sum_duplicates()
        backwards = self.links.tocsc()
        self.predecessors = backwards.indptr.astype(np.uint32), backwards.indices.astype(np.uint32)
        self.d0, self.all_states = dynamics.d0.floats, np.arange(self.size, dtype=np.uint32)
        self.longest_row = int(np.diff(P.starts).max())
        self._set_precision(np.float64, kernels.NEGLIGIBLE)

    def _set_precision(self, dtype: type[np.floating], negligible: float) -> None:
        unit = float(np.finfo(dtype).eps) / 2
        self.dtype, self.negligible, self.lanes = dtype, negligible, ROW_BYTES // np.dtype(dtype).itemsize
        self.arrays = *self.pattern, self.matrix.data.astype(dtype), self.actions
        self.start = self.d0.astype(dtype)
        self.step_error = (3 * self.longest_row + 8) * unit
        self.sum_error = (min(self.size, kernels.SUM_LENGTH) + self.size // kernels.SUM_LENGTH + 16) * unit
        self.max_steps = int(1e-2 / self.step_error)
        """Within this many steps, the terms of second order fit in the factor 1.1 of `error`."""

    def coarse(self) -> "Graph":
        """Return this graph in single precision, which is twice as fast and rules out all but near ties."""
        graph = copy(self)
        graph._set_precision(np.float32, 2.0**-80)
        return graph

    def error(self, steps: Array | int) -> Array:
        return np.asarray(1.1 * self.caution * (steps * self.step_error + self.sum_error))

    def above(self, computed: Array | float, steps: Array | int) -> Array:
        """Return a bound from above on a probability that was computed in `steps` backups."""
        return np.asarray(np.minimum(computed * (1 + self.error(steps)) + self._lost(steps), 1))

    def below(self, computed: Array | float, steps: Array | int) -> Array:
        return np.asarray(np.maximum(computed * (1 - self.error(steps)) - self._lost(steps), 0))

    def _lost(self, steps: Array | int) -> Array | float:
        return 4 * self.caution * (steps + 1) * self.negligible

    def mean(self, rows: Array, states: Array | slice = slice(None)) -> Array:
        """Return d0 . u for each row u, summed in runs as the kernel does."""
        terms = rows * self.d0[states]
        return np.asarray(
            np.add.reduceat(terms, np.arange(0, terms.shape[1], kernels.SUM_LENGTH), axis=1).sum(axis=1)
        )

    @cached_property
    def entering(self) -> Any:
        """The matrix of max_a P(t | s, a), with a row for each t."""
        largest = self.matrix[0 :: self.actions]
        for action in range(1, self.actions):
            largest = largest.maximum(self.matrix[action :: self.actions])
        return sparse.csr_array(largest.T)

    def neighbourly(self, targets: Targets) -> Array | None:
        """Return the targets with neighbours together, or None if a few steps cross much of the model."""
        if not isinstance(targets, StateTargets):
            return None
        probes = targets.states[:: max(len(targets) // 4, 1)]
        within = csgraph.dijkstra(self.links.T, indices=probes, unweighted=True, limit=_LOCAL_STEPS)
        if 8 * np.median(np.isfinite(within).sum(axis=1)) > self.size:
            return None
        # The model's own order is the best for memory, so it is kept if its neighbours are near already.
        if 2 * np.count_nonzero(self.links.diagonal(1) | self.links.diagonal(-1)) > self.size:
            return np.arange(len(targets))
        return np.argsort(np.argsort(csgraph.reverse_cuthill_mckee(self.links))[targets.states])

    def mass_ceiling(self) -> Array:
        """Bound each state's probability at every step, as mass never leaves a closed class."""
        count, classes = csgraph.connected_components(self.links, connection="strong")
        sources, successors = (classes[ends] for ends in self.links.nonzero())
        is_open = np.bincount(sources[sources != successors], minlength=count) > 0
        mass = np.bincount(classes, self.d0, count)
        bound = (mass[is_open].sum() + mass * ~is_open) * (1 + self.caution * self.size * 2.0**-52)
        return self.above(bound[classes], 0)

    def forward_ceiling(self) -> Array | None:
        """Return a bound on the probability of each state at every step, or None if none is found soon.

        Let (F y)(t) be the sum over s of y(s) max_a P(t | s, a). If y >= d0 and min(F y, 1) <= y, then y is
        one. Where mass only moves round, as in a long cycle, this settles every target at once.
        """
        entering, y = self.entering, self.above(self.d0, 0)
        sources = np.diff(entering.indptr)
        # A state with one source gets at most what that source had, with no rounding.
        single = np.flatnonzero(sources == 1)
        source, allowance = (
            entering.indices[entering.indptr[single]],
            1 + self.step_error + sources * 2.0**-52,
        )
        patience = min(self.size, _FORWARD_WORK // (self.transitions + 10_000))
        for round_ in range(2 * patience + 1):
            following = np.minimum(entering @ y * allowance + self.negligible, 1)
            following[single] = np.minimum(following[single], y[source])
            if (following <= y).all():
                return y
            # What still rises after mass has had time to go round will not stop short of 1.
            y = np.where(following > y, following if round_ < patience else 1, y)
        return None

    def first_peaks(self) -> Array:
        """Return, for each state t, the largest P(t | s, a): the peak of its indicator after one step."""
        peaks = np.zeros(self.size)
        np.maximum.at(peaks, self.matrix.indices, self.matrix.data)
        return peaks


class Findings(NamedTuple):
    """Bounds after `step` backups: on the value at `low_step`, on all values so far, and on later ones."""

    step: int
    low: Array
    low_step: Array
    head: Array
    later: Array


class Block:
    """Backward induction for one target, or for `graph.lanes` at once. A block is reused, to keep its memory.

    Only the states that can reach a target in the steps so far are visited, until those are many.
    """

    def __init__(self, graph: Graph, wide: bool) -> None:
        self.graph = graph
        self.lanes = graph.lanes if wide else 1
        self.shape: tuple[int, ...] = (graph.lanes,) if wide else ()
        self.u, self.spare = (_aligned((graph.size, *self.shape), graph.dtype) for _ in range(2))
        self.order, self.seen = np.empty(graph.size, dtype=np.uint32), np.zeros(graph.size, dtype=bool)
        self.visited = self.grown = self.step = self.work = 0
        self.dense, self.growth = False, 1.0

    def start(self, targets: Targets, indices: Sequence[int]) -> None:
        stale = slice(None) if self.dense else self.order[: self.visited]
        self.u[stale] = self.spare[stale] = self.seen[stale] = 0
        vectors = [targets.floats(index) for index in indices]
        for lane, (states, values) in enumerate(vectors):
            self.u.reshape(-1, self.lanes)[states, lane] = values
        support = np.unique(np.concatenate([states for states, _ in vectors]))
        self.order[: len(support)], self.seen[support] = support, True
        self.visited, self.grown, self.step, self.work = len(support), 0, 0, _CALL_OVERHEAD
        self.dense, self.growth = False, 1.0
        rows = self.u.reshape(-1, self.lanes)[support].astype(float)
        # For each lane: the largest value so far, its step, the latest value, and the largest entry of u.
        self.head = self.graph.mean(rows.T, support)
        self.head_step, self.value, self.peak = (
            np.zeros(self.lanes, dtype=int),
            self.head.copy(),
            rows.max(axis=0),
        )

    def findings(self) -> "Findings":
        """Return what the steps so far show, for each lane."""
        graph = self.graph
        low = graph.below(self.head, self.head_step)
        return Findings(
            self.step,
            low,
            self.head_step,
            graph.above(self.head, self.step),
            graph.above(self.peak, self.step),
        )

    def run(self, steps: int, done: Callable[["Block"], bool] = lambda block: False) -> None:
        """Go on to step `steps`, unless `done` says so sooner."""
        while self.step < steps and not done(self):
            # Strides grow with the steps, so that checks cost little, and stay short enough for Ctrl-C.
            stride = max(1, min(self.step // 8, _CALL_TRANSITIONS // self.graph.transitions))
            self.take_steps(min(stride if self.step else 2, steps - self.step))

    def take_steps(self, count: int) -> None:
        graph, sizes = self.graph, np.full(count, self.graph.size)
        # In their own order the states are read from memory several times as fast.
        self.dense = self.dense or 2 * self.visited * self.growth > graph.size
        if not self.dense:
            before = self.visited
            self.grown = kernels.widen(
                *graph.predecessors, self.order, self.seen, sizes, self.grown, self.visited
            )
            self.visited, self.growth = int(sizes[-1]), sizes[-1] / (sizes[-2] if count > 1 else before)
        values, peaks = np.empty((2, count, *self.shape), dtype=graph.dtype)
        order = graph.all_states if self.dense else self.order
        kernels.induct(
            *graph.arrays, graph.start, graph.negligible, order, sizes, self.u, self.spare, values, peaks
        )
        if count % 2:
            self.u, self.spare = self.spare, self.u
        values, peaks = values.reshape(count, -1).astype(float), peaks.reshape(count, -1).astype(float)
        highest = values.max(axis=0)
        self.head_step = np.where(highest > self.head, self.step + 1 + values.argmax(axis=0), self.head_step)
        self.head, self.value, self.peak = np.maximum(self.head, highest), values[-1], peaks[-1]
        self.step += count
        self.work += _CALL_OVERHEAD + int(sizes.sum()) * graph.transitions // graph.size * (
            1 if self.dense else 2
        )


def _aligned(shape: tuple[int, ...], dtype: type[np.floating]) -> Array:
    """Return zeros whose rows each lie in one cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + ROW_BYTES, dtype=np.uint8)
    offset = -buffer.ctypes.data % ROW_BYTES
    return buffer[offset : offset + size].view(dtype).reshape(shape)


def ceiling(block: Block, plan: Rounded, budget: Budget) -> float | None:
    """Return a bound on all steps from this one on, or None if the sweeps do not settle.

    u is raised until no phase j has B w[j - 1] above w[j], so that w[j] bounds u at all steps j, j + p, ...
    later.
    """
    graph, w = block.graph, np.zeros((plan.period, block.graph.size))
    # Lifting the smallest entries spares the sweeps that would settle digits which cannot matter.
    w[0] = np.maximum(graph.above(block.u, block.step), block.value[0] * 2.0**-60)
    if not _settle(graph, w, plan.sweeps, budget, rounding=1, raising=True):
        return None
    return float(graph.above(graph.mean(w).max(), 0))


def floor(block: Block, plan: Rounded, budget: Budget) -> float:
    """Return a value that the steps come arbitrarily close to, or pass.

    u is lowered to a z that a policy can hold for ever (z <= B^p z). From there backups only rise, towards a
    limit that later steps reach too, and sweeps that are rounded down stay below that limit.
    """
    graph, z = block.graph, np.ones((plan.period, block.graph.size))
    z[0] = graph.below(block.u, block.step)
    if not _settle(graph, z, plan.sweeps, budget, rounding=-1, raising=False):
        return 0.0
    _settle(graph, z, plan.sweeps, budget, rounding=-1, raising=True)
    return float(graph.below(graph.mean(z).max(), 0))


def _settle(graph: Graph, w: Array, sweeps: int, budget: Budget, rounding: int, raising: bool) -> bool:
    for sweep in range(sweeps):
        budget.spend(_CALL_OVERHEAD // 8 + _SWEEP_COST * len(w) * (graph.transitions + graph.size))
        if not kernels.relax(
            *graph.arrays, w, sweep % 2 == 0, float(rounding), 3 * graph.step_error, raising
        ):
            return True
    return False
