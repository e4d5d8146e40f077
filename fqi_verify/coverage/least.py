"""The data distribution that makes C least."""

import html
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.solver import Options, is_closed, solve
from fqi_verify.coverage.coefficients import as_model
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.text import prospect
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.numbers import common_denominator

if TYPE_CHECKING:
    from fqi_verify.coverage.bounding.pruning import Progress

_SHOWN_STATES = 12
_EXACT_BITS = 1000


@dataclass(frozen=True, repr=False)
class Design:
    """The least C over all data distributions lies in [`lower`, `upper`], and so does C under `mu`."""

    mu: tuple[tuple[Fraction, ...], ...]
    lower: Fraction
    upper: Fraction
    closed: bool
    horizon: int | None = None
    labels: Labels | None = field(default=None, compare=False)
    effort_needed: float | None = None

    def to_json(self) -> dict[str, Any]:
        ends = {"lower": digits.spell(self.lower), "upper": digits.spell(self.upper), "closed": self.closed}
        return {"C": ends, "method": "induction", "mu": [[digits.spell(x) for x in row] for row in self.mu]}

    def __repr__(self) -> str:
        lines = [f"least C {digits.show(self.lower, self.upper)}, with this mu for each action of a state"]
        shown = sorted(sorted(range(len(self.mu)), key=lambda state: -max(self.mu[state]))[:_SHOWN_STATES])
        for state in shown:
            share, word = max(self.mu[state]), self.labels.word(state) if self.labels else str(state)
            lines.append(
                f"  state {word:<6} {share if share.denominator < 10**6 else format(float(share), '.6g')}"
            )
        if len(shown) < len(self.mu):
            lines.append(
                f"  and {len(self.mu) - len(shown):,} states with no more than these; --json lists all"
            )
        if not self.closed:
            lines.append(
                f"  The gap did not close within the effort. The interval is certain{prospect(self)}"
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def design(
    model: Any,
    *,
    horizon: int | None = None,
    tolerance: float = 1e-9,
    effort: float = 1.0,
    progress: "Progress | None" = None,
) -> Design:
    """Return the mu that minimises C, and that C.

    Let m(s) be the supremum of the probability of s over steps and policies. C >= m(s) / mu(s, a) for every
    pair, so C >= the sum of m(s) over the active pairs, with equality when mu(s, a) is in proportion to m(s).
    """
    problem = Problem.of_pairs(as_model(model).with_mu("uniform"))
    model, dynamics, targets = problem.model, problem.dynamics, problem.targets
    solution = solve(dynamics, targets, Options(horizon, tolerance, effort, every=True, progress=progress))
    ends = np.full((model.states, 2), Fraction(0))
    for index, bounds in solution.bounds.items():
        state = targets.vector(index)[0][0]
        if horizon is None or dynamics.distance[state] <= horizon:
            ends[dynamics.states[state]] = digits.tidy(bounds.lower.value, bounds.upper.value)
    if common_denominator(ends.flat, _EXACT_BITS) is None:
        ends = np.array([digits.rounded(*pair) for pair in ends], dtype=object)
    # Each bound is m(s) times the weight that uniform data gives, which is the number of active pairs.
    choices = model.active.sum(axis=1).astype(object)
    lower, upper = choices @ ends / choices.sum()
    shares = ends[:, 1] / (upper * choices.sum())
    rows = zip(shares, model.active.tolist(), strict=True)
    mu = tuple(tuple(share if taken else Fraction(0) for taken in row) for share, row in rows)
    return Design(
        mu,
        *digits.tidy(lower, upper),
        is_closed(lower, upper, tolerance),
        horizon,
        model.space.states,
        solution.effort_to_ask(),
    )
