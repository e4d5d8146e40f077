"""The answer for one coefficient."""

import html
import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.programs import failure_note
from fqi_verify.coverage.bounding.solver import SETTLED, Options, Solution, is_closed, solve
from fqi_verify.coverage.certificates import certify
from fqi_verify.coverage.digits import Ratio
from fqi_verify.coverage.gaps import Uncovered, uncovered
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.ranking import Ranking, ranking
from fqi_verify.coverage.targets import StateTargets
from fqi_verify.coverage.text import describe
from fqi_verify.errors import InputError
from fqi_verify.mdp.bellman import Policy
from fqi_verify.mdp.spaces import Space

_LISTED_POLICY_ENTRIES = 50_000
_ABSORBED = (
    "Under the rule absorb, even a state that ends an episode needs data. Under --terminal stop it does not."
)
_PAST_THE_LP = "The LP did not close the gap within its share of the effort, so induction took over."


@dataclass(frozen=True)
class Shortfall:
    """Actions of one state with equally little data, and bounds on the ratio of each."""

    state: int
    actions: tuple[int, ...]
    lower: Ratio
    upper: Ratio
    reach: tuple[Fraction, Fraction] | None = None
    """If they have no data, bounds on the most probability that one step can put on each."""


@dataclass(frozen=True)
class Programs:
    """The linear programs solved, the pivots that made them exact, and their policy's exact value."""

    programs: int
    pivots: int
    value: Fraction


@dataclass(frozen=True, repr=False)
class Coverage:
    """A coefficient lies in [`lower`, `upper`], always. Each end is a `Fraction` or `math.inf`."""

    name: str
    lower: Ratio
    upper: Ratio
    attained: bool | None
    """Whether some step reaches the supremum; None if that is not known."""
    step: int | None
    """The step that reaches `lower`, or None if `lower` is a limit."""
    state: int | None
    action: int | None
    functions: tuple[int, ...] = ()
    """For a finite class, the places of the worst f and f'."""
    closed: bool = True
    """Whether the interval is as narrow as the tolerance asked."""
    horizon: int | None = None
    path: tuple[tuple[int, int], ...] = ()
    """For an infinite coefficient, the pairs of a path that ends where there is no data."""
    ranking: Ranking = field(default_factory=Ranking)
    uncovered: Uncovered | None = None
    """For an infinite C or C_pi, how much lacks data."""
    method: str = "induction"
    """Where the two ends come from: "lp" or "induction"."""
    lp: Programs | None = None
    effort_needed: float | None = None
    """If the interval is wider than 1%, about the effort that would make it not so, if that is known."""
    notes: tuple[str, ...] = ()
    problem: Problem | None = field(default=None, compare=False)
    solution: Solution | None = field(default=None, compare=False)
    space: Space | None = field(default=None, compare=False)
    """The names of the states and actions, if there is no `problem` to give them."""

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        """Where more data would help most, the worst first."""
        if self.uncovered:
            rows = self.uncovered.first.rows
            return tuple(Shortfall(r.state, r.actions, math.inf, math.inf, (r.lower, r.upper)) for r in rows)
        return tuple(Shortfall(r.state, r.actions, r.lower, r.upper) for r in self.ranking.rows)

    @property
    def shortfalls_settled(self) -> bool:
        """Whether their figures, and so their order, are known to within 1%."""
        return (self.uncovered.first if self.uncovered else self.ranking).settled

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    def policy(self, step: int | None = None) -> Policy:
        """Return a policy that reaches `lower`, or one that does best for the worst target at `step`."""
        step = self.step if step is None else step
        if self.problem is None or self.solution is None or self.problem.policy is not None or step is None:
            raise InputError(f"{self.name} has no worst step with a policy of its own here.")
        planned = self.solution.lower.planned if step == self.step else None
        return self.problem.best_policy(self.solution.worst, step, planned)

    @property
    def has_policy(self) -> bool:
        """Whether `policy()` has an answer."""
        return None not in (self.problem, self.solution, self.step) and self.name != "C_pi"

    def _listed_policy(self) -> Policy | None:
        """Return `policy()` if there is one that is short enough to print."""
        entries = (self.step or 0) * self.problem.model.states if self.problem else 0
        return self.policy() if self.has_policy and entries <= _LISTED_POLICY_ENTRIES else None

    def certificate(self) -> dict[str, Any]:
        """Return a JSON document from which `replay` rechecks the interval."""
        return certify(self)

    def summary(self) -> dict[str, Any]:
        return _ends(self.lower, self.upper) | {
            "attained": self.attained,
            "step": self.step,
            "state": self.state,
            "action": self.action,
        }

    def to_json(self) -> dict[str, Any]:
        policy, lp, gaps = self._listed_policy(), self.lp, self.uncovered
        shortfalls = [
            {"state": s.state, "actions": list(s.actions), **_ends(s.lower, s.upper)}
            | ({"reach": _ends(*s.reach)} if s.reach else {})
            for s in self.shortfalls
        ]
        status = {"closed": self.closed, "method": self.method}
        if shortfalls:
            status["shortfalls_settled"] = self.shortfalls_settled
        details = {
            "functions": list(self.functions),
            "path": [list(pair) for pair in self.path],
            "policy": policy and [rule.tolist() for rule in (*policy.prefix, policy.tail)],
            "shortfalls": shortfalls,
            "uncovered": gaps and {"pairs": gaps.pairs, "mass": _ends(gaps.lower, gaps.upper)},
            "lp": lp and vars(lp) | {"value": digits.spell(digits.tidy(lp.value, lp.value)[0])},
            "effort_needed": self.effort_needed,
            "notes": list(self.notes),
        }
        return self.summary() | status | {key: value for key, value in details.items() if value}

    def __repr__(self) -> str:
        return "\n".join(describe(self))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _ends(lower: Ratio, upper: Ratio) -> dict[str, Any]:
    return {"lower": digits.spell(lower), "upper": digits.spell(upper)}


def measure(problem: Problem, options: Options) -> Coverage:
    """Return the coefficient of a problem."""
    found = without_search(problem, options)
    if found is None:
        return assemble(problem, solve(problem.dynamics, problem.targets, options), options)
    # Supports have decided it, so by default no solver is loaded for the rest.
    method = "lp" if options.method == "lp" else "induction"
    if not (found.path and options.rank > 1):
        return replace(found, method=method)
    gaps, model = uncovered(problem, replace(options, method=method)), problem.model
    at_ends = model.rule == "absorb" and gaps.mask[model.episodic.terminal].any()
    return replace(found, uncovered=gaps, method=method, notes=(_ABSORBED,) * bool(at_ends))


def without_search(problem: Problem, options: Options) -> Coverage | None:
    """Return the coefficient if supports alone decide it."""
    name, horizon = problem.name, options.horizon
    if found := problem.path_without_data(horizon):
        path, where = found
        place = len(path) - 1, where.state, where.action, where.functions
        return Coverage(name, math.inf, math.inf, True, *place, True, horizon, path, problem=problem)
    if not len(problem.targets):
        notes = ("Every error is 0 wherever a policy can go, and 0/0 counts as 0.",)
        return Coverage(
            name, Fraction(0), Fraction(0), True, 0, None, None, horizon=horizon, notes=notes, problem=problem
        )
    return None


def assemble(problem: Problem, solution: Solution, options: Options) -> Coverage:
    targets, where = problem.targets, problem.targets.where(solution.worst)
    lower, upper = solution.lower.value * (1 - targets.slack), solution.upper * (1 + targets.slack)
    attained = True if options.horizon is not None else None if targets.slack else solution.attained
    closed = is_closed(lower, upper, options.tolerance)
    lower, upper = digits.tidy(lower, upper)
    planner, notes = solution.planner, list[str]()
    if planner and not solution.by_lp:
        notes.append(failure_note(planner.failure) if planner.failure else _PAST_THE_LP)
    lp = (
        Programs(planner.programs, planner.pivots, solution.lower.value)
        if planner and solution.by_lp
        else None
    )
    return Coverage(
        problem.name,
        lower,
        upper,
        attained,
        solution.lower.step,
        where.state,
        where.action,
        where.functions,
        closed=closed,
        horizon=options.horizon,
        ranking=ranking(targets, solution)
        if isinstance(targets, StateTargets) and options.rank > 1
        else Ranking(),
        method="lp" if lp else "induction",
        lp=lp,
        effort_needed=None if is_closed(lower, upper, SETTLED) else solution.effort_to_ask(),
        notes=tuple(notes),
        problem=problem,
        solution=solution,
    )
