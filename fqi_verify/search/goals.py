"""What a search is after: a number that is positive on the instances that it wants, and the exact test."""

from dataclasses import dataclass, field

import numpy as np

from fqi_verify.kernel import TRUE
from fqi_verify.language.statement import Formula
from fqi_verify.search.conditions import (
    Comparison,
    Condition,
    Junction,
    Quantifier,
    condition,
    head,
    subterms,
)
from fqi_verify.search.genes import Array
from fqi_verify.search.margins import FLAT, Margins
from fqi_verify.search.witness import Failure
from fqi_verify.search.worlds import FloatWorld

WORST = -4.0  # the least score of an instance that meets the hypotheses
MAX_FLOOR = 1e-6


@dataclass(frozen=True)
class Approach:
    """The two sides of a comparison `left relation right`, on the instance that came nearest to breaking it."""

    left: float
    right: float
    relation: str = "<="

    @property
    def slack(self) -> float:
        gap = self.right - self.left
        return {"==": -abs(gap), "!=": abs(gap)}.get(self.relation, gap)

    @property
    def ratio(self) -> float | None:
        return self.left / self.right if self.relation in ("<=", "<") and self.right > 0 else None


@dataclass(eq=False)
class Goal:
    """An instance on which `formula` fails as `verdict` says. Gaps below `floor` are taken for rounding."""

    formula: Formula
    verdict: Failure
    floor: float = field(init=False)

    def __post_init__(self) -> None:
        # A tail of 1e-30 is computed to full precision, but a value that small is what rounding left of 0.
        self.floor = 0.0 if any(head(t) == "over_samples" for t in subterms(self.formula.plain)) else 1e-12

    def score(self, world: FloatWorld, tie: float = FLAT) -> Array:
        defined = np.ones(1) if self.formula.defined is TRUE else world.slack(self.formula.defined)
        if self.verdict == "ill-defined":
            return np.where(abs(defined) < 1e-8, -1, -defined)
        margin = Margins(world, self.floor, tie).of(condition(self.formula.plain, False))
        return np.where(defined > 0, np.maximum(margin, WORST + 1), WORST)

    def distrust(self) -> None:
        """Exact arithmetic turned down what floats proposed, so take more for rounding."""
        self.floor = min(30 * self.floor if self.floor > 1e-20 else max(self.floor**0.5, 1e-160), MAX_FLOOR)

    def approach(self, world: FloatWorld) -> Approach | None:
        """The comparison that is nearest to failing, on one instance."""
        return _nearest(condition(self.formula.plain, False), Margins(world, self.floor, -1e-12))


def _nearest(c: Condition, margins: Margins) -> Approach | None:
    world = margins.world
    if isinstance(c, Comparison):
        claimed = c.negated()
        left, right = (float(world.numbers(side)[0]) for side in (claimed.left, claimed.right))
        if not np.isfinite(left - right) or margins.of(c)[0] > 0:
            return None
        is_tied = abs(left - right) <= 1e-9 * (abs(left) + abs(right)) + margins.floor
        return Approach(right if is_tied else left, right, claimed.relation)
    if isinstance(c, Junction):
        parts = c.parts[::-1] if c.every else sorted(c.parts, key=lambda part: -margins.of(part)[0])
        return next(filter(None, (_nearest(part, margins) for part in parts)), None)
    if isinstance(c, Quantifier):
        by_point = margins.by_point(c)[:, 0]
        index = by_point.argmin() if c.every else by_point.argmax()
        world.assign(c.x, np.array([index], dtype=int if c.limit is None else float))
        is_inside = c.limit is None or index < world.numbers(c.limit)[0]
        return _nearest(c.body, margins) if is_inside else None
    return None
