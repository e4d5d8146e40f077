"""What a search is after: a number that is positive on the instances that it wants."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fqi_verify.evaluation import TOLERANCE
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import TRUE, Term, Var
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.climb.margins import FLAT, Margins
from fqi_verify.search.climb.views import views
from fqi_verify.search.conditions import Comparison, Condition, Junction, Quantifier, condition, truths
from fqi_verify.search.witness.instance import Failure
from fqi_verify.search.worlds import FloatWorld

WORST = -4.0  # the least score of an instance that meets the hypotheses
TIED = -1e-12


@dataclass(frozen=True)
class Approach:
    """The two sides of `left relation right`, on the instance that came nearest to breaking it."""

    left: float
    right: float
    relation: str = "<="

    @property
    def slack(self) -> float:
        gap = self.right - self.left
        return {"==": 0.0 - abs(gap), "!=": abs(gap)}.get(self.relation, gap)

    @property
    def ratio(self) -> float | None:
        return self.left / self.right if self.relation in ("<=", "<") and self.right > 0 else None


@dataclass(eq=False)
class Goal:
    """An instance on which `formula` fails as `verdict` says. See Margins for `view` and `caution`."""

    formula: Formula
    verdict: Failure
    view: int = 0
    caution: int = 0

    @property
    def term(self) -> Term:
        return self.formula.fails if self.verdict == "refuted" else ~self.formula.defined

    @property
    def views(self) -> int:
        """How many different views there are."""
        comparisons = _comparisons(condition(self.formula.plain, False)) if self.verdict == "refuted" else ()
        return max((len(views(c.left, c.right)) for c in comparisons), default=1)

    def score(self, world: FloatWorld, tie: float = FLAT) -> Array:
        defined = np.ones(1) if self.formula.defined is TRUE else world.slack(self.formula.defined)
        if self.verdict == "ill-defined":
            return np.where((defined >= 0) & (defined < 10 * TOLERANCE), -1, -defined)
        margin = Margins(world, self.view, self.caution, tie).of(condition(self.formula.plain, False))
        return np.where(defined > 0, np.maximum(margin, WORST + 1), WORST)

    def approach(self, world: FloatWorld, statement: Statement) -> Approach | None:
        """The comparison that is nearest to failing, on one instance."""
        margins = Margins(world, 0, self.caution, TIED)
        return _nearest(condition(self.formula.plain, False), margins, truths(statement))


def _comparisons(c: Condition) -> Iterator[Comparison]:
    if isinstance(c, Comparison):
        yield c
    for part in c.parts if isinstance(c, Junction) else [c.body] if isinstance(c, Quantifier) else []:
        yield from _comparisons(part)


def _nearest(c: Condition, margins: Margins, unsided: frozenset[Var]) -> Approach | None:
    world = margins.world
    if isinstance(c, Comparison) and not c.reads(unsided):
        claimed, margin = c.negated(), margins.of(c)[0]
        left, right = (float(world.numbers(side)[0]) for side in (claimed.left, claimed.right))
        if not np.isfinite(left - right) or margin > 0:
            return None
        is_rounding = margin in (TIED, FLAT) and (left > right or claimed.relation == "==" or margin == TIED)
        return Approach(right if is_rounding else left, right, claimed.relation)
    if isinstance(c, Junction):
        parts = c.parts[::-1] if c.every else sorted(c.parts, key=lambda part: -margins.of(part)[0])
        return next(filter(None, (_nearest(part, margins, unsided) for part in parts)), None)
    if isinstance(c, Quantifier):
        by_point = margins.by_point(c)[:, 0]
        index = by_point.argmin() if c.every else by_point.argmax()
        world.assign(c.x, np.array([index], dtype=int if c.limit is None else float))
        is_inside = c.limit is None or index < world.numbers(c.limit)[0]
        return _nearest(c.body, margins, unsided) if is_inside else None
    return None
