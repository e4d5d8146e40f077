"""How much is at stake when a coefficient is infinite."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.solver import Options, solve
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.ranking import Ranking, ranking
from fqi_verify.coverage.targets import FunctionTargets, StateTargets, integers
from fqi_verify.mdp.numbers import MAX_DENOMINATOR_BITS, Array

_ORDER_TOLERANCE = 1e-4
_SHARE_OF_EFFORT = 0.25


@dataclass(frozen=True)
class Uncovered:
    """The reachable pairs with no data. The most that one step can put on them lies in [`lower`, `upper`]."""

    mask: Array = field(compare=False, repr=False)
    lower: Fraction
    upper: Fraction
    first: Ranking
    """The pairs to collect first, by the most probability that one step can put on each."""

    @property
    def pairs(self) -> int:
        return int(np.count_nonzero(self.mask))


def uncovered(problem: Problem, options: Options) -> Uncovered:
    """Return the gaps of C or C_pi. Under uniform data a ratio is a probability times the number of pairs."""
    model, dynamics, policy = problem.model.with_mu("uniform"), problem.dynamics, problem.policy
    near = (
        dynamics.states if options.horizon is None else dynamics.states[dynamics.distance <= options.horizon]
    )
    shares = np.ones(model.mu.shape, dtype=object)
    if policy is not None:
        shares[:] = 0
        shares[policy.owners, policy.columns] = integers(policy.exact, 4 * MAX_DENOMINATOR_BITS)[0]
    mask = np.zeros(model.mu.shape, dtype=bool)
    mask[near] = ((problem.model.mu.floats == 0) & model.active & (shares != 0))[near]
    each = Fraction(1, int(np.count_nonzero(model.active)))
    options = replace(options, effort=options.effort * _SHARE_OF_EFFORT)

    g, scale = shares * mask, 1
    if policy is not None:
        g, scale = g.sum(axis=1, keepdims=True) * model.active, int(shares[0].sum())
    together = solve(dynamics, FunctionTargets(model, dynamics, [()], lambda _: g), replace(options, rank=1))
    mean = Fraction(int(g.sum()), scale) * each

    targets = StateTargets(model, dynamics, policy, mask)
    apart = solve(dynamics, targets, replace(options, tolerance=_ORDER_TOLERANCE, method="induction"))
    ends = digits.tidy(together.lower.value * mean, min(together.upper * mean, Fraction(1)))
    return Uncovered(mask, *ends, ranking(targets, apart).scaled(each, each))
