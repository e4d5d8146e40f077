"""The search in floats: branch and bound over the targets.

No later step of a target can exceed the largest entry of its u, and that falls fast. So shallow sweeps, many
targets to a pass, find the one whose bound stays highest; only that leader is followed to the end, and its
value then rules out the rest. Batches are fixed in advance, so the number of threads changes no result.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cached_property, partial
from threading import Event, local
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from fqi_verify.coverage.backups.rounded import Block, Findings, Graph, ceiling, floor
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Bounds, Budget, Lower, OutOfWork, Rounded, Upper
from fqi_verify.coverage.targets import HUGE, StateTargets, Targets
from fqi_verify.mdp.numbers import Array

Progress = Callable[[float, float, float], None]
"""Called with the lower bound, the upper bound, and the share of the budget that is spent."""

MAX_PHASE_STATES = 2**23
_SWEEP_DEPTH = 64
_MAX_PERIOD = 2**12
_MANY = 64
_LARGEST_WAVE = 32
_COARSE_WORK = 10**7
_LEADER_STEPS = 2**20


class Table:
    """Bounds in floats on d0 . B^h v for every target, unweighted, with the reason for each."""

    def __init__(self, graph: Graph, targets: Targets, horizon: int | None) -> None:
        self.graph, self.targets, self.horizon, count = graph, targets, horizon, len(targets)
        self.low, self.high, self.later = np.zeros(count), np.ones(count), np.ones(count)
        self.low_step, self.depth = np.zeros(count, dtype=int), np.zeros(count, dtype=int)
        self.forward = False
        self.floors: dict[int, Rounded] = {}
        self.ceilings: dict[int, Rounded] = {}
        if isinstance(targets, StateTargets):
            start = graph.d0[targets.states]
            peaks = start if horizon == 0 else graph.first_peaks()[targets.states]
            self.low, self.later = graph.below(start, 0), graph.above(peaks, 1)
            self.high = np.maximum(graph.above(start, 0), self.later)

    def record(self, indices: Sequence[int], found: Findings) -> None:
        """Take in what a block found for some targets."""
        at, step = np.asarray(indices), found.step
        low, low_step, head, later = (column[: len(indices)] for column in found[1:])
        better = low > self.low[at]
        self.low[at[better]], self.low_step[at[better]] = low[better], low_step[better]
        later = later * (step != self.horizon)
        high = np.maximum(head, later)
        tighter = (high < self.high[at]) | ((high == self.high[at]) & (later < self.later[at]))
        self.high[at[tighter]], self.later[at[tighter]], self.depth[at[tighter]] = (
            high[tighter],
            later[tighter],
            step,
        )
        for plans, changed in ((self.floors, better), (self.ceilings, tighter)):
            for index in at[changed].tolist() if plans else ():
                plans.pop(index, None)

    def try_forward(self) -> None:
        self.forward = True
        if not isinstance(self.targets, StateTargets):
            return
        for y in (self.graph.mass_ceiling(), self.graph.forward_ceiling()):
            if y is not None:
                tighter = np.flatnonzero(y[self.targets.states] < self.high)
                self.high[tighter] = self.later[tighter] = y[self.targets.states][tighter]

    def try_ceiling(self, index: int, block: Block, plan: Rounded, budget: Budget) -> None:
        later = ceiling(block, plan, budget)
        high = None if later is None else max(float(self.graph.above(block.head[0], block.step)), later)
        if high is not None and high < self.high[index]:
            self.high[index], self.later[index], self.ceilings[index] = high, later, plan

    def try_floor(self, index: int, block: Block, plan: Rounded, budget: Budget) -> None:
        low = floor(block, plan, budget) if self.horizon is None else 0
        # A limit that only rounding lifts above a step would hide the step.
        if low > self.low[index] * (1 + 4 * self.graph.error(block.step)):
            self.low[index], self.floors[index] = low, plan

    def bounds(self, index: int) -> Bounds:
        weight = self.targets.weight(index)
        low, high, later = (Fraction(column[index]) * weight for column in (self.low, self.high, self.later))
        lower = Lower(low, self.floors.get(index, Rounded(int(self.low_step[index]))))
        return Bounds(lower, Upper(high, later, self.ceilings.get(index, Rounded(int(self.depth[index])))))

    def uppers(self) -> Array:
        """Return the weighted upper bounds, rounded up. A `HUGE` weight gives infinity."""
        weights = self.targets.weights
        rounded_up = self.high * weights * (1 + 2 * self.targets.error) + 1 / HUGE
        return np.asarray(np.where(weights < HUGE, rounded_up, np.inf))


class _Race(NamedTuple):
    rank: int
    tolerance: float
    depth: int
    given_up: Array


class FloatSearch:
    def __init__(
        self, dynamics: Dynamics, targets: Targets, horizon: int | None, progress: Progress | None
    ) -> None:
        self.graph, self.targets, self.progress = Graph(dynamics, caution=3), targets, progress
        self.table = Table(self.graph, targets, horizon)
        self.last_step = self.graph.max_steps if horizon is None else min(horizon, self.graph.max_steps)
        self.steps_run = np.zeros(len(targets), dtype=int)
        self.passes = [(self.graph, self.steps_run)]
        if len(targets) * self.graph.transitions > _COARSE_WORK:
            self.passes.insert(0, (self.graph.coarse(), self.steps_run.copy()))
        self.budget, self._cancelled, self._blocks = Budget(0), Event(), local()

    def refine(self, rank: int, tolerance: float, budget: Budget, effort: float) -> None:
        """Close the gaps of the `rank` largest targets to `tolerance`, or stop when the budget is spent."""
        table, weights, self.budget = self.table, self.targets.weights, budget
        rank = min(rank, len(weights))
        # A short horizon is simply run to its end, since the leader's bound says little about its value.
        depth = self.last_step if self.last_step <= 4 * _SWEEP_DEPTH else _SWEEP_DEPTH
        limit = min(self.last_step, max(int(_LEADER_STEPS * effort), depth))
        given_up = np.zeros(len(weights), dtype=bool)
        with self.threads() as pool, suppress(OutOfWork):
            while True:
                for graph, steps_run in self.passes[-1 if rank == len(weights) else 0 :]:
                    if depth <= graph.max_steps:
                        self._sweep(pool, graph, steps_run, _Race(rank, tolerance, depth, given_up))
                uppers, lowers = table.high * weights, table.low * weights
                bar = kth_largest(lowers, rank)
                racing = ~given_up & (uppers > np.maximum(lowers, bar) * (1 + tolerance))
                if not racing.any():
                    return
                if rank == len(weights) > _MANY and 8 * depth <= min(limit, _MANY**2) and self._mixes:
                    depth *= 8  # Nothing can be ruled out, and only more steps will help.
                    continue
                leader = int(np.where(racing, uppers, -1).argmax())
                racing[leader] = False
                rival = uppers[racing].max(initial=0) if rank == 1 else 0
                given_up[leader] = self._follow(leader, bar, rival, tolerance, limit)
        if rank == 1:
            # The sweeps took all the work, but the lower end should not rest on a shallow one.
            self.budget, best = Budget(budget.spent / 8), int((table.low * weights).argmax())
            with suppress(OutOfWork):
                self._follow(best, 0, 0, tolerance, limit)

    @contextmanager
    def threads(self) -> Iterator[ThreadPoolExecutor]:
        with ThreadPoolExecutor(_cores()) as pool:
            try:
                yield pool
            except BaseException:
                self._cancelled.set()
                raise
            finally:
                pool.shutdown(cancel_futures=True)
                self._cancelled.clear()

    def run_wave(
        self,
        pool: ThreadPoolExecutor | None,
        graph: Graph,
        chosen: list[int],
        depth: int,
        bar: float,
        tolerance: float,
    ) -> None:
        """Run some targets until they are below the bar, within the tolerance, or at the depth."""
        steps_run = next(steps for own, steps in self.passes if own is graph)
        batches = [chosen[first : first + graph.lanes] for first in range(0, len(chosen), graph.lanes)]
        run = partial(self._run_block, graph, depth, bar, tolerance)
        for batch, (found, work) in zip(batches, (pool.map if pool else map)(run, batches), strict=True):
            self.table.record(batch, found)
            self.budget.record(3 * work)
            steps_run[batch] = np.maximum(steps_run[batch], found.step)
        self._report()

    def _sweep(self, pool: ThreadPoolExecutor, graph: Graph, steps_run: Array, race: _Race) -> None:
        """Run, to the race's depth, each target whose bound is above that of all which have run so far."""
        table, weights, wave = self.table, self.targets.weights, 1
        rank, tolerance, depth, given_up = race
        while True:
            self.budget.spend(20_000 + 20 * len(weights))
            uppers, lowers = table.high * weights, table.low * weights
            swept = (steps_run >= depth) & ~given_up
            bar = kth_largest(np.where(swept, uppers, lowers), rank) if rank < len(weights) else 0
            waiting = np.flatnonzero(
                ~swept & ~given_up & (uppers > np.maximum(lowers, bar) * (1 + tolerance))
            )
            if not len(waiting):
                return
            chosen = waiting[np.argsort(-uppers[waiting], kind="stable")[: wave * graph.lanes]].tolist()
            # The first block runs here, where Ctrl-C can also stop the compiler.
            self.run_wave(
                pool if wave > 1 else None, graph, chosen, depth, bar * (1 + tolerance / 2), tolerance / 2
            )
            beaten = np.maximum(table.low[chosen] * weights[chosen], bar) * (1 + tolerance)
            stuck = np.array(chosen)[table.high[chosen] * weights[chosen] > beaten]
            steps_run[stuck] = np.maximum(steps_run[stuck], depth)
            wave = min(2 * wave, _LARGEST_WAVE, max(2, self.budget.left // (3 * depth * graph.transitions)))

    def _run_block(
        self, graph: Graph, depth: int, bar: float, tolerance: float, batch: list[int]
    ) -> tuple[Findings, int]:
        blocks: dict[int, Block] = vars(self._blocks).setdefault("by_width", {})
        if graph.lanes not in blocks:
            blocks[graph.lanes] = Block(graph, wide=True)
        block = blocks[graph.lanes]
        goals = np.zeros(graph.lanes)
        goals[: len(batch)] = bar / self.targets.weights[batch] * (1 - 2 * graph.error(depth))
        block.start(self.targets, batch)
        block.run(depth, partial(self._is_over, goals, max(tolerance, graph.step_error)))
        return block.findings(), block.work

    def _is_over(self, goals: Array | float, tolerance: float, block: Block) -> bool:
        """Tell whether each lane's later steps are below its goal, or too near its own value to matter."""
        return self._cancelled.is_set() or bool(
            (block.peak <= np.maximum(goals, block.head * (1 + tolerance))).all()
        )

    @cached_property
    def _single(self) -> Block:
        return Block(self.graph, wide=False)

    def _follow(self, index: int, bar: float, rival: float, tolerance: float, limit: int) -> bool:
        """Follow one target until it is settled or a rival's bound is higher. Tell if it is done with."""
        table, block, weight = self.table, self._single, self.targets.weights[index]
        # One target that never closes must leave the others their turn.
        reserve, at_least, attempt = self.budget.left // 3, 2 * self.steps_run[index], _SWEEP_DEPTH

        def closed() -> bool:
            return bool(table.high[index] * weight <= max(bar, table.low[index] * weight) * (1 + tolerance))

        over = partial(self._is_over, bar / weight, tolerance / 4)
        block.start(self.targets, [index])
        while True:
            before, paid = block.step, block.work
            stride = max(
                8, min(block.step // 4 + 2**20 // self.graph.transitions, 2**26 // self.graph.transitions)
            )
            block.run(min(block.step + stride, max(attempt, block.step + 1), limit), over)
            table.record([index], block.findings())
            self.steps_run[index] = max(self.steps_run[index], block.step)
            self.budget.spend(block.work - paid + 40_000)
            if block.step >= attempt and not closed():
                attempt = 2 * block.step if block.step == table.horizon else self._settle(index, closed)
            self._report()
            if closed() or block.step in (before, limit) or self.budget.left < reserve:
                return True
            if block.step >= at_least and table.high[index] * weight * (1 + tolerance) < rival:
                return False

    def _settle(self, index: int, closed: Callable[[], bool]) -> int:
        """Try bounds that keep apart the classes which cannot reach each other. Return when to try again."""
        table, block, graph = self.table, self._single, self.graph
        if self._mixes:
            return graph.max_steps + 1
        if not table.forward and block.step > _SWEEP_DEPTH:
            table.try_forward()
        # The period is guessed as the number of steps after which u comes nearest to where it was.
        anchor, paid, distances = block.u.copy(), block.work, []
        for _ in range(
            min(block.step // 4, _MAX_PERIOD, MAX_PHASE_STATES // graph.size, self.last_step - block.step)
        ):
            block.take_steps(1)
            distances.append(np.abs(block.u - anchor).max())
            if not distances[-1]:
                break
        self.budget.spend(2 * (block.work - paid))
        table.record([index], block.findings())
        period = int(np.argmin(distances)) + 1 if distances else 1
        plan = Rounded(block.step, period, max(block.step // (4 * period), 8))
        for attempt in (table.try_ceiling, table.try_floor):
            if not closed():
                attempt(index, block, plan, self.budget)
        return 2 * block.step

    @cached_property
    def _mixes(self) -> bool:
        """Tell whether all states communicate, with no period. The peak of u is then the best ceiling."""
        links = self.graph.links
        if csgraph.connected_components(links, connection="strong")[0] > 1:
            return False
        level = csgraph.shortest_path(links, method="D", unweighted=True, indices=0).astype(int)
        sources, successors = links.nonzero()
        return bool(np.gcd.reduce(level[sources] + 1 - level[successors]) == 1)

    def _report(self) -> None:
        if self.progress is not None:
            weights, budget = self.targets.weights, self.budget
            share = min(budget.spent / max(budget.spent + budget.left, 1), 1)
            self.progress((self.table.low * weights).max(), (self.table.high * weights).max(), share)


def kth_largest(values: Array, rank: int) -> float:
    return float(values.max() if rank == 1 else np.partition(values, -rank)[-rank])


def _cores() -> int:
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)
