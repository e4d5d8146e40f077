"""From recorded reasons back to bounds. Each reason says which backups to do, so nothing is searched for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from fqi_verify.coverage.backups.chain import Chain
from fqi_verify.coverage.backups.leaps import MAX_STATES, Leaper
from fqi_verify.coverage.bounding.exact import Trace
from fqi_verify.coverage.bounding.solver import (
    EXACT_WORK,
    FLOAT_WORK,
    SURVEY_WORK,
    Options,
    Solution,
    bound_on_rest,
    decide_attainment,
)
from fqi_verify.coverage.bounding.tails import check_tail, waiting_limit
from fqi_verify.coverage.evidence import Bounds, Budget, Leaps, Lower, OutOfWork, Rounded, Tail, Upper, Wait
from fqi_verify.coverage.problem import Problem
from fqi_verify.mdp.numbers import Array

if TYPE_CHECKING:
    from fqi_verify.coverage.bounding.pruning import Table

_ALLOWANCE = 10
"""A replay may take this many times the work that a search of the same effort has."""


class Unsound(Exception):
    """The evidence does not show what it is meant to."""


@dataclass(frozen=True, eq=False)
class Evidence:
    worst: int
    lower: int | Wait | Rounded | Leaps
    uppers: dict[int, Tail | Rounded | Leaps]
    depths: Array | None
    """For each target, the backups in floats that bound it if `uppers` has no reason for it."""
    forward: bool
    """Whether the forward ceiling is needed too."""


def recheck(problem: Problem, evidence: Evidence, options: Options) -> Solution:
    targets, horizon, reason = problem.targets, options.horizon, evidence.lower
    if horizon is not None and ((step := Lower(Fraction(0), reason).step) is None or step > horizon):
        raise Unsound("The lower end comes from past the horizon.")
    in_floats = isinstance(reason, Rounded) or any(isinstance(r, Rounded) for r in evidence.uppers.values())
    if evidence.worst not in evidence.uppers or (
        evidence.depths is None and (in_floats or len(evidence.uppers) < len(targets))
    ):
        raise Unsound("A target has no upper bound.")
    table, floor = (
        (None, None) if evidence.depths is None else _run_floats(problem, evidence, evidence.depths, options)
    )
    chain = Chain(problem.dynamics, Budget(_ALLOWANCE * EXACT_WORK * options.effort))

    def advanced(index: int, steps: int) -> Trace:
        chain.budget.require(steps * 25_000)
        trace = Trace(chain, targets, index, horizon)
        while trace.step < steps:
            trace.take_step()
        return trace

    def leapt(index: int, plan: Leaps) -> tuple[Lower, Upper]:
        small = problem.dynamics.size <= MAX_STATES
        bounds = (
            Leaper(problem.dynamics, chain.budget).follow(targets, index, plan, horizon) if small else None
        )
        if bounds is None:
            raise Unsound(f"A leap of target {index} passes a step where the best action may change.")
        return bounds

    def upper(index: int, tail: Tail | Rounded | Leaps) -> Upper:
        if table is not None and isinstance(tail, Rounded):
            return table.bounds(index).upper
        if isinstance(tail, Leaps):
            return leapt(index, tail)[1]
        trace = advanced(index, tail.step)
        checked = check_tail(chain, trace.u, tail) if isinstance(tail, Tail) else None
        if checked is None or not isinstance(tail, Tail):
            raise Unsound(f"The tail of target {index} does not bound its later steps.")
        return trace.bound(tail, *checked)

    if isinstance(reason, Rounded):
        value = Fraction(floor or 0)
    elif isinstance(reason, Leaps):
        value = leapt(evidence.worst, reason)[0].value / targets.weight(evidence.worst)
    elif isinstance(reason, Wait):
        value = waiting_limit(chain, advanced(evidence.worst, reason.step).u, reason)
    else:
        value = chain.value(advanced(evidence.worst, reason).u)
    lowers = {evidence.worst: Lower(value * targets.weight(evidence.worst), reason)}
    unclaimed = Lower(Fraction(-1), 0)
    bounds = {i: Bounds(lowers.get(i, unclaimed), upper(i, tail)) for i, tail in evidence.uppers.items()}
    solution = Solution(bounds, Fraction(0) if table is None else bound_on_rest(table, list(bounds)), table)
    return decide_attainment(solution, problem.dynamics, targets, options)


def _run_floats(
    problem: Problem, evidence: Evidence, depths: Array, options: Options
) -> tuple["Table", float]:
    """Return the bounds in floats on all targets, and the unweighted lower end if floats give it."""
    from fqi_verify.coverage.backups.rounded import Block, Graph, floor
    from fqi_verify.coverage.bounding.pruning import MAX_PHASE_STATES, Table

    graph, budget = (
        Graph(problem.dynamics),
        Budget((_ALLOWANCE * FLOAT_WORK + 2 * SURVEY_WORK) * options.effort),
    )
    table, single, wide = (
        Table(graph, problem.targets, options.horizon),
        Block(graph, False),
        Block(graph, True),
    )

    def run(block: Block, indices: list[int], plan: Rounded) -> Block:
        if plan.step > graph.max_steps or plan.period > max(MAX_PHASE_STATES // graph.size, 1):
            raise OutOfWork
        block.start(problem.targets, indices)
        block.run(plan.step, lambda block: block.work > budget.left)
        budget.spend(block.work)
        return block

    if evidence.forward:
        table.try_forward()
    depths = depths.copy()
    for index, plan in evidence.uppers.items():
        depths[index] = plan.step if isinstance(plan, Rounded) and not plan.period else 0
        if isinstance(plan, Rounded) and plan.period:
            table.try_ceiling(index, run(single, [index], plan), plan, budget)
    near = graph.neighbourly(problem.targets)
    order = np.arange(len(depths)) if near is None else near
    for depth in np.unique(depths).tolist():
        # With no backup at all, the table starts with all there is to know.
        indices = order[depths[order] == depth].tolist() if depth or options.horizon == 0 else []
        for first in range(0, len(indices), graph.lanes):
            batch = indices[first : first + graph.lanes]
            table.record(batch, run(wide if len(batch) > 1 else single, batch, Rounded(depth)).findings())
    if not isinstance(lower := evidence.lower, Rounded):
        return table, 0.0
    block = run(single, [evidence.worst], lower)
    return table, floor(block, lower, budget) if lower.period else float(
        graph.below(block.value[0], block.step)
    )
