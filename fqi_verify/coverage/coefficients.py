"""C and C_F of a model."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from fqi_verify.coverage.bounding.solver import Options
from fqi_verify.coverage.dynamics import reachable
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.ranking import RANKED
from fqi_verify.coverage.result import Coverage, measure
from fqi_verify.coverage.schedules import cover_policy
from fqi_verify.coverage.targets import listed_targets
from fqi_verify.errors import InputError
from fqi_verify.mdp.loaders import load_model
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array
from fqi_verify.mdp.policies import read_policy

if TYPE_CHECKING:
    from fqi_verify.coverage.bounding.pruning import Progress

MAX_LP_TRANSITIONS = 50_000
_TARGETS_AT_ONCE = 64


def as_model(model: Any) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def concentrability(
    model: Any,
    *,
    policy: Any = None,
    horizon: int | None = None,
    method: str = "auto",
    tolerance: float = 1e-9,
    effort: float = 1.0,
    progress: "Progress | None" = None,
) -> Coverage:
    """Return C, the supremum of d_h^pi(s, a) / mu(s, a) over all steps, pairs and non-stationary policies.

    `model` is a `Model`, or anything that `load_model` takes. With `policy` (see `read_policy`), only that
    policy is covered; with `horizon`, only steps 0 to it. The search stops once the relative width is below
    `tolerance`, or when its work, which `effort` scales, is spent. `method` is "lp" or "induction", or "auto"
    for the LP on small models.
    """
    model, options = (
        as_model(model),
        Options(horizon, tolerance, effort, RANKED, progress=progress, method=method),
    )
    if policy is None:
        return _measure(Problem.of_pairs(model), options)
    schedule = read_policy(policy, model)
    found = cover_policy(model, schedule, options, _measure)
    return replace(found, notes=(*schedule.notes, *found.notes))


def relaxed_concentrability(
    model: Any,
    *,
    horizon: int | None = None,
    method: str = "auto",
    tolerance: float = 1e-9,
    effort: float = 1.0,
    progress: "Progress | None" = None,
) -> Coverage:
    """Return C_F, the supremum of E_nu (f - T f')^2 / E_mu (f - T f')^2 over admissible nu and f, f' in F.

    0/0 counts as 0. For a linear class, given by `features`, the answer is a bracket. See `concentrability`.
    """
    model, options = as_model(model), Options(horizon, tolerance, effort, progress=progress, method=method)
    if model.has("features"):
        from fqi_verify.coverage.linear import linear_coverage

        return linear_coverage(model, options)
    return _measure(Problem.of_class(model), options)


def _measure(problem: Problem, options: Options) -> Coverage:
    transitions = problem.dynamics.transitions
    if options.method == "lp" and transitions > MAX_LP_TRANSITIONS:
        raise InputError(
            f"{problem.model.name}: the LP is for models of up to {MAX_LP_TRANSITIONS:,} transitions, "
            "and this has "
            f"{transitions:,}. Use the method auto or induction."
        )
    return measure(problem, options)


def exact_coverage(
    P: Any,
    d0: Any,
    mu: Any,
    targets: Sequence[Any] | None = None,
    *,
    tolerance: float = 1e-9,
    effort: float = 1.0,
) -> Coverage:
    """Return C of a tiny model, or the supremum of E_nu g / E_mu g over tables `g[s][a] >= 0` in `targets`.

    This is the quick way in: it uses exact arithmetic alone, and imports no solver.
    """
    model, options = Model(P, d0, mu), Options(tolerance=tolerance, effort=effort, floats=False)
    if targets is None:
        return measure(Problem.of_pairs(model), options)
    dynamics = reachable(model)
    return measure(Problem("C_g", model, dynamics, listed_targets(model, dynamics, targets)), options)


def exact_peak(P: Any, d0: Any, g: Any) -> tuple[Fraction, Fraction, bool | None]:
    """Return bounds on sup E_nu g over admissible nu, for `g[s][a] >= 0`, and whether it is attained."""
    ratio = exact_coverage(P, d0, "uniform", [g])
    mean = Fraction(sum(map(sum, g)), len(g) * len(g[0]))
    return Fraction(ratio.lower) * mean, Fraction(ratio.upper) * mean, ratio.attained


def ratio_by_step(model: Any, steps: int, *, relaxed: bool = False) -> list[float]:
    """Return the largest ratio of C, or of C_F, at each step from 0 to `steps`: in floats, for a plot.

    Every target is followed at every step, so this is for small models.
    """
    problem = Problem.of_class(as_model(model)) if relaxed else Problem.of_pairs(as_model(model))
    dynamics, targets = problem.dynamics, problem.targets
    ratios: Array = np.zeros(steps + 1)
    for first in range(0, len(targets), _TARGETS_AT_ONCE):
        indices = range(first, min(first + _TARGETS_AT_ONCE, len(targets)))
        u = np.array([targets.dense(index, dynamics.size) for index in indices])
        for step in range(steps + 1):
            ratios[step] = max(ratios[step], (u @ dynamics.d0.floats * targets.weights[indices]).max())
            u = dynamics.action_values(u).max(axis=-1)
    if targets.uncovered is not None:
        exposed = targets.exposed
        for step in range(steps + 1):
            if (exposed & (dynamics.d0.floats > 0)).any():
                ratios[step] = np.inf
            exposed = dynamics.leading_to(exposed)
    return [float(ratio) for ratio in ratios]
