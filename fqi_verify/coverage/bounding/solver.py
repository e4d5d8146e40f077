"""From targets to one interval: exact arithmetic where it is affordable, and floats for the rest."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from fqi_verify import numerals
from fqi_verify.coverage.backups import leaps
from fqi_verify.coverage.backups.chain import Chain
from fqi_verify.coverage.bounding.exact import ExactSearch
from fqi_verify.coverage.bounding.planner import Planner
from fqi_verify.coverage.bounding.proposals import MATRIX_STATES
from fqi_verify.coverage.bounding.tails import first_step_at
from fqi_verify.coverage.dynamics import Dynamics
from fqi_verify.coverage.evidence import Bounds, Budget, Lower, OutOfWork, Tail
from fqi_verify.coverage.targets import StateTargets, Targets
from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp.numbers import Array
from fqi_verify.settings import checked_effort

if TYPE_CHECKING:
    from fqi_verify.coverage.bounding.pruning import Progress, Table

EXACT_WORK = 1.5e9
FLOAT_WORK = 4e10
SURVEY_WORK = 4.5e11
"""About two minutes on two cores. It is spent only if that will bring the gap within `SETTLED`."""

SMALL = 300_000
"""A problem is small if its targets times its transitions are at most this."""

LARGE = 1_000
"""Past this many states, one policy is best followed forwards."""

LP_SMALL = 4_000
"""By default the LP takes a problem if its targets times its transitions are at most this."""

METHODS = ("auto", "lp", "induction")
SETTLED = 0.01
"""The relative width within which a runner-up has its place."""

_LP_ENTRIES = 150_000
_LP_ON_REQUEST = 10
_SURVEYED = 10**8
_POLISH_TRANSITIONS = 50_000
_TYPICAL_STEPS = 16
_LISTED = 2048
_RANK_TOLERANCE = 1e-4
_RANK_WORK = 2e8


@dataclass(frozen=True)
class Options:
    horizon: int | None = None
    tolerance: float = 1e-9
    effort: float = 1.0
    rank: int = 1
    """How many of the largest targets are wanted."""
    every: bool = False
    """Each target is wanted to the tolerance, not only the largest."""
    floats: bool = True
    progress: "Progress | None" = None
    method: str = "induction"

    def __post_init__(self) -> None:
        if self.horizon is not None and not (
            isinstance(self.horizon, int | np.integer) and 0 <= self.horizon < 2**62
        ):
            raise InputError(f"the horizon must be a whole number from 0 to 2^62, not {self.horizon}.")
        if not 0 < self.tolerance < 1:
            raise InputError(f"the tolerance must be above 0 and below 1, not {self.tolerance}.")
        if self.method not in METHODS:
            raise InputError(f"the method is {excerpt(self.method)}, but needs to be auto, lp or induction.")
        checked_effort(self.effort)


@dataclass(frozen=True, eq=False)
class Solution:
    """Bounds on the targets that matter, and `rest`, a bound on all the others."""

    bounds: dict[int, Bounds]
    rest: Fraction = Fraction(0)
    table: "Table | None" = None
    effort: float = 1.0
    never_reached: bool = False
    """It was checked that no step reaches the upper bound."""
    planner: Planner | None = None
    effort_needed: float | None = None
    """An estimate of the effort that would bring the gap within `SETTLED`, if this one did not."""
    worst: int = field(init=False)

    def __post_init__(self) -> None:
        worst = max(self.bounds, key=lambda index: (self.bounds[index].lower.merit, -index))
        object.__setattr__(self, "worst", worst)

    def merged(self, found: dict[int, Bounds]) -> "Solution":
        """Return this solution with each bound of `found` that is at least as good."""
        return replace(
            self, bounds={i: found[i] & old if i in found else old for i, old in self.bounds.items()}
        )

    @property
    def lower(self) -> Lower:
        return self.bounds[self.worst].lower

    @property
    def upper(self) -> Fraction:
        return max(self.rest, *(bounds.upper.value for bounds in self.bounds.values()))

    def effort_to_ask(self) -> float | None:
        """Return `effort_needed`, rounded up to two digits."""
        if not self.effort_needed:
            return None
        return float(numerals.rounded(Fraction(self.effort_needed), 2, ROUND_CEILING))

    @property
    def by_lp(self) -> bool:
        """Whether both ends come from the LP."""
        tops = (bounds.upper for bounds in self.bounds.values() if bounds.upper.by_lp)
        sound = self.planner is not None and self.planner.failure is None and self.lower.planned is not None
        return sound and max((upper.value for upper in tops), default=None) == self.upper

    @property
    def attained(self) -> bool | None:
        if self.lower.step is None:
            return False if self.never_reached else None
        # If only finitely many values can pass one that a step reaches, the supremum is a maximum.
        later = max(self.rest, *(bounds.upper.later for bounds in self.bounds.values()))
        return True if later <= self.lower.value or self.upper == self.lower.value else None


def solve(dynamics: Dynamics, targets: Targets, options: Options) -> Solution:
    """Return bounds on the supremum over one or more targets. Each stage takes up what the last left open."""
    chain, solution = Chain(dynamics, Budget(EXACT_WORK * options.effort)), None
    small = len(targets) * dynamics.transitions <= SMALL and _affords(chain, [_TYPICAL_STEPS] * len(targets))
    scale = {"auto": 1, "lp": _LP_ON_REQUEST, "induction": 0}[options.method]
    fits = small and len(targets) * dynamics.transitions <= LP_SMALL * scale
    planner = (
        Planner(dynamics, _LP_ENTRIES * scale * options.effort) if fits or options.method == "lp" else None
    )
    if small or not options.floats:
        found = _search_exactly(chain, targets, range(len(targets)), options, planner if fits else None)
        solution = Solution(found, effort=options.effort)
    if solution is None or (options.floats and (_open(solution, options) or _unranked(solution, options))):
        solution = _in_floats(dynamics, targets, options, solution.bounds if solution else {})
        solution = _polished(solution, dynamics, targets, options)
    if dynamics.size <= leaps.MAX_STATES and _open(solution, options):
        solution = _with_leaps(solution, dynamics, targets, options)
    if planner and not fits:
        # Induction has ruled out the rivals, which are too many for the LP.
        chain, alone = Chain(dynamics, Budget(EXACT_WORK * options.effort)), replace(options, rank=1)
        solution = solution.merged(_search_exactly(chain, targets, [solution.worst], alone, planner))
    return replace(decide_attainment(solution, dynamics, targets, options), planner=planner)


def _unranked(solution: Solution, options: Options) -> bool:
    """Tell whether a runner-up is too loosely bounded to have its place."""
    bounds = solution.bounds.values()
    bar = sorted(b.lower.value for b in bounds)[-options.rank :][0]
    return options.rank > 1 and not all(
        is_closed(max(bar, b.lower.value), b.upper.value, SETTLED) for b in bounds
    )


def _open(solution: Solution, options: Options) -> list[int]:
    """Return the targets whose upper bounds are too high, the highest first."""
    bounds, bar = solution.bounds, Fraction(0) if options.every else solution.lower.value
    wide = [
        i
        for i, b in bounds.items()
        if not is_closed(max(bar, b.lower.value), b.upper.value, options.tolerance)
    ]
    return sorted(wide, key=lambda index: -bounds[index].upper.value)


def _affords(chain: Chain, steps: Sequence[int]) -> bool:
    with suppress(OutOfWork):
        return sum(chain.cost_of_steps(count) for count in steps) <= chain.budget.left
    return False


def is_closed(lower: Fraction, upper: Fraction, tolerance: float) -> bool:
    return upper <= lower * (1 + Fraction(tolerance))


def _search_exactly(
    chain: Chain, targets: Targets, indices: Sequence[int], options: Options, planner: Planner | None = None
) -> dict[int, Bounds]:
    search = ExactSearch(chain, targets, indices, options.horizon, planner)
    # Exact steps are cheap here, and going past the tolerance often closes the interval to a point.
    tolerance = Fraction(1, math.ceil(100 / Fraction(options.tolerance)))
    search.refine(len(targets) if options.every else 1, tolerance)
    if options.rank > 1:
        chain.budget.left = min(chain.budget.left, int(EXACT_WORK * options.effort / 5))
        search.refine(options.rank, Fraction(1, int(1 / _RANK_TOLERANCE)))
    return search.bounds()


def _in_floats(dynamics: Dynamics, targets: Targets, options: Options, known: dict[int, Bounds]) -> Solution:
    from fqi_verify.coverage.bounding.pruning import FloatSearch
    from fqi_verify.coverage.bounding.survey import survey

    search, effort = FloatSearch(dynamics, targets, options.horizon, options.progress), options.effort
    wanted, needed = len(targets) if options.every else 1, None
    budget, tolerance = Budget(FLOAT_WORK * effort), options.tolerance * 0.9
    if dynamics.actions == 1 and dynamics.size > LARGE and options.horizon != 0:
        search.table.try_forward()
    if len(targets) * dynamics.transitions > _SURVEYED:
        search.refine(wanted, tolerance, trial := Budget(budget.left / 8), effort / 8)
        if trial.left < trial.spent:
            allowance, rough = Budget(SURVEY_WORK * effort), 0.9 * max(SETTLED, options.tolerance)
            needed = survey(search, max(wanted, options.rank), rough, allowance)
            if allowance.spent > budget.left:
                budget = Budget(budget.left / 8)  # What is still open is a near tie among many.
    search.refine(wanted, tolerance, budget, effort)
    if options.rank > 1:
        spare = Budget(min(budget.spent / 2, max(budget.left, 0)) + FLOAT_WORK / 16 * effort)
        # No list is settled while its leader is not.
        if search.table.uppers().max() <= (search.table.low * targets.weights).max() * (1 + SETTLED):
            search.refine(options.rank, 0.9 * SETTLED, spare, effort / 16)
        spare = Budget(min(budget.spent / 8, 1e9) + _RANK_WORK * effort)
        search.refine(options.rank, _RANK_TOLERANCE, spare, effort / 100)
    table = search.table
    listed = range(len(targets)) if options.every else sorted({*_contenders(table), *known})
    bounds = {index: table.bounds(index) for index in listed}
    estimate = needed and needed / SURVEY_WORK
    return Solution(bounds, bound_on_rest(table, listed), table, effort, effort_needed=estimate).merged(known)


def _contenders(table: "Table") -> list[int]:
    """Return the targets that need exact weights: the leaders, and any whose weight floats cannot hold."""
    uppers, lowers = table.uppers(), table.low * table.targets.weights
    close = min(int(np.count_nonzero(uppers >= lowers.max() * (1 - 1e-9))), _LISTED)
    return _largest(uppers, int(close + 16 + np.count_nonzero(np.isinf(uppers)))) + _largest(lowers, 16)


def bound_on_rest(table: "Table", listed: Sequence[int]) -> Fraction:
    """Return an upper bound on all the targets that are not listed."""
    uppers, targets = table.uppers(), table.targets
    uppers[list(listed)] = 0
    rest = float(uppers.max())
    if rest < targets.weights.max() * (1 - 1e-9):
        return Fraction(rest)
    # With many ties, as under uniform data, the exact largest weight is the better bound.
    return _largest_weight(targets)


def _largest(values: Array, count: int) -> list[int]:
    return list(np.argsort(-values, kind="stable")[:count].tolist())


def _largest_weight(targets: Targets) -> Fraction:
    near = np.flatnonzero(targets.weights >= targets.weights.max() * (1 - 4 * targets.error))
    if isinstance(targets, StateTargets) and targets.policy is None:
        mu, states = targets.model.mu, targets.in_model[near]
        return max(1 / mu.value(code) for code in np.unique(mu.codes[states][targets.pairs[states]]).tolist())
    return max(targets.weight(index) for index in near.tolist())


def _polished(solution: Solution, dynamics: Dynamics, targets: Targets, options: Options) -> Solution:
    """Redo the contenders exactly if that is cheap, as on deterministic models, to get a point."""
    chain, options = Chain(dynamics, Budget(EXACT_WORK * options.effort)), replace(options, rank=1)
    if solution.lower.step == 0:
        solution = solution.merged(ExactSearch(chain, targets, [solution.worst], options.horizon).bounds())
    wide = _open(solution, options)
    if dynamics.transitions > _POLISH_TRANSITIONS or (solution.lower.value == solution.upper and not wide):
        return solution
    lower, bounds = solution.lower, solution.bounds
    if not wide and not chain.deterministic and dynamics.size > MATRIX_STATES:
        chain.budget.left //= 3  # The point would be a long fraction, which is worth less.
    contenders = [index for index in bounds if options.every or bounds[index].upper.value >= lower.value]
    if not _affords(chain, [max(bounds[i].upper.reason.step, lower.step or 0) for i in contenders]):
        # Solving for a limit takes far fewer steps than floats took to approach it.
        if dynamics.size > MATRIX_STATES or not (wide or _affords(chain, [8 * _TYPICAL_STEPS])):
            return solution
        contenders = wide or [solution.worst]
    return solution.merged(_search_exactly(chain, targets, contenders, options))


def _with_leaps(solution: Solution, dynamics: Dynamics, targets: Targets, options: Options) -> Solution:
    leaper = leaps.Leaper(dynamics, Budget((4 if options.floats else 1) * EXACT_WORK * options.effort))
    with suppress(OutOfWork):
        for index in _open(solution, options):
            bar = (solution.bounds[index] if options.every else solution).lower.value
            if found := leaper.search(targets, index, bar, options.tolerance / 2, options.horizon):
                solution = solution.merged({index: found})
    return solution


def decide_attainment(solution: Solution, dynamics: Dynamics, targets: Targets, options: Options) -> Solution:
    """For a point that a limit gives, find a step that reaches it, or show that none does."""
    value = solution.lower.value
    if solution.lower.step is not None or solution.upper != value or solution.rest == value:
        return solution
    chain, bounds = Chain(dynamics, Budget(2 * EXACT_WORK * options.effort)), dict(solution.bounds)
    try:
        for index, known in solution.bounds.items():
            tail = known.upper.reason
            if known.upper.value < value:
                continue
            if not isinstance(tail, Tail):
                return solution
            step = _first_step(chain, targets, index, tail, value / targets.weight(index))
            if step is not None:
                bounds[index] = Bounds(Lower(value, step), known.upper)
    except OutOfWork:
        return replace(solution, bounds=bounds)
    return replace(solution, bounds=bounds, never_reached=True)


def _first_step(chain: Chain, targets: Targets, index: int, tail: Tail, bound: Fraction) -> int | None:
    u = chain.target(targets, index)
    for step in range(tail.step):
        if chain.value(u) == bound:
            return step
        u = chain.backup(u)
    return first_step_at(chain, u, tail, bound)
