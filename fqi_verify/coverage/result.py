"""The answer for one coefficient."""

import html
import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.coverage import digits
from fqi_verify.coverage.digits import Ratio
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.solver import Options, Solution, is_closed, solve
from fqi_verify.coverage.targets import StateTargets
from fqi_verify.errors import InputError
from fqi_verify.mdp.bellman import Policy

RANKED = 5
_LISTED_POLICY_ENTRIES = 50_000


@dataclass(frozen=True)
class Shortfall:
    """Actions of one state with equally little data, and bounds on the ratio of each."""

    state: int
    actions: tuple[int, ...]
    lower: Ratio
    upper: Ratio


@dataclass(frozen=True)
class CrossCheck:
    """How many linear programs were solved, and the best exact value of a policy read off one."""

    programs: int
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
    shortfalls: tuple[Shortfall, ...] = ()
    """Where more data would help most, the worst first."""
    cross_check: CrossCheck | None = None
    notes: tuple[str, ...] = ()
    problem: Problem | None = field(default=None, compare=False)
    solution: Solution | None = field(default=None, compare=False)

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    def policy(self, step: int | None = None) -> Policy:
        """Return a policy that reaches `lower`, or one that does best for the worst target at `step`."""
        step = self.step if step is None else step
        if self.problem is None or self.solution is None or self.problem.policy is not None or step is None:
            raise InputError(f"{self.name} has no worst step with a policy of its own here.")
        return self.problem.best_policy(self.solution.worst, step)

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
        from fqi_verify.coverage.certificates import certify

        return certify(self)

    def summary(self) -> dict[str, Any]:
        ends = {"lower": digits.spell(self.lower), "upper": digits.spell(self.upper)}
        return ends | {
            "attained": self.attained,
            "step": self.step,
            "state": self.state,
            "action": self.action,
        }

    def to_json(self) -> dict[str, Any]:
        policy, check = self._listed_policy(), self.cross_check
        shortfalls = [
            {
                "state": s.state,
                "actions": list(s.actions),
                "lower": digits.spell(s.lower),
                "upper": digits.spell(s.upper),
            }
            for s in self.shortfalls
        ]
        details = {
            "functions": list(self.functions),
            "path": [list(pair) for pair in self.path],
            "policy": policy and [rule.tolist() for rule in (*policy.prefix, policy.tail)],
            "shortfalls": shortfalls,
            "lp": check
            and {"programs": check.programs, "value": digits.spell(digits.tidy(check.value, check.value)[0])},
            "notes": list(self.notes),
        }
        return (
            self.summary() | {"closed": self.closed} | {key: value for key, value in details.items() if value}
        )

    def __repr__(self) -> str:
        from fqi_verify.coverage.text import describe

        return "\n".join(describe(self))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def measure(problem: Problem, options: Options) -> Coverage:
    """Return the coefficient of a problem."""
    return without_search(problem, options) or assemble(
        problem, solve(problem.dynamics, problem.targets, options), options
    )


def without_search(problem: Problem, options: Options) -> Coverage | None:
    """Return the coefficient if supports alone decide it."""
    name, horizon = problem.name, options.horizon
    if found := problem.path_without_data(horizon):
        path, where = found
        place = len(path) - 1, where.state, where.action, where.functions
        gaps = _pairs_without_data(problem, options) if name == "C" else ()
        return Coverage(name, math.inf, math.inf, True, *place, True, horizon, path, gaps, problem=problem)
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
    ranked = isinstance(targets, StateTargets) and options.rank > 1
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
        shortfalls=_shortfalls(targets, solution) if ranked else (),
        problem=problem,
        solution=solution,
    )


def _shortfalls(targets: Any, solution: Solution) -> tuple[Shortfall, ...]:
    """Return the pairs with the largest ratios. They lie in the states with the largest ratios."""
    bounds, rows = solution.bounds, []
    # A lower bound can lag far behind on a large model, where an upper bound that survived the race is sharp.
    for index in sorted(
        bounds, key=lambda i: (i != solution.worst, -bounds[i].upper.value, -bounds[i].lower.value)
    )[:RANKED]:
        weights = targets.pair_weights(index)
        for weight in sorted(set(weights.values()), reverse=True)[:RANKED]:
            share = weight / targets.weight(index)
            actions = tuple(action for action in weights if weights[action] == weight)
            ends = digits.tidy(bounds[index].lower.value * share, bounds[index].upper.value * share)
            rows.append(Shortfall(int(targets.in_model[index]), actions, *ends))
    return (rows[0], *sorted(rows[1:], key=lambda row: (-row.upper, -row.lower))[: RANKED - 1])


def _pairs_without_data(problem: Problem, options: Options) -> tuple[Shortfall, ...]:
    dynamics = problem.dynamics
    missing = problem.model.mu.floats[dynamics.states] == 0
    if options.horizon is not None:
        missing[dynamics.distance > options.horizon] = False
    states = np.flatnonzero(missing.any(axis=1))
    nearest = states[np.argsort(dynamics.distance[states], kind="stable")[:RANKED]]
    return tuple(
        Shortfall(int(dynamics.states[s]), tuple(np.flatnonzero(missing[s]).tolist()), math.inf, math.inf)
        for s in nearest
    )
