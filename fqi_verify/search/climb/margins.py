"""How near a batch of instances comes to meeting a condition, as a number that can be climbed."""

from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from fqi_verify.discounted import Mdp
from fqi_verify.evaluation import TOLERANCE
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import arguments, subterms
from fqi_verify.kernel import REAL, Num, Term, Var, abstract, maximum
from fqi_verify.search.climb.views import has_tail, views
from fqi_verify.search.conditions import Comparison, Condition, Junction, Opaque, Quantifier, head
from fqi_verify.search.shapes import MAX_COUNT
from fqi_verify.search.worlds import FloatWorld

FLAT = -2.0  # nothing to climb: a tie, an empty range, or a value that is not a number

Axes: TypeAlias = tuple[tuple[Var, int], ...]  # the variables that are bound so far, and their ranges

_ROUNDING = 1e-11
_GAMMA = Mdp().gamma


@dataclass(frozen=True)
class Margins:
    """A margin is positive where the condition is met, and otherwise nearer 0 the closer the two sides are.

    It is relative, in the way that `view` picks, so that scaling an instance down gains nothing. A tie that
    does not meet the condition has the margin `tie`: most are degenerate, so by default they do not attract
    the climb. Each step of `caution` takes a larger gap for rounding, and None takes no gap for it.
    """

    world: FloatWorld
    view: int = 0
    caution: int | None = 0
    tie: float = FLAT

    def of(self, c: Condition, axes: Axes = ()) -> Array:
        """An array with one axis for each bound variable, and then the batch."""
        if isinstance(c, Opaque):
            return np.where(self._table(c.term, axes) > 0, 1.0, -1.0)
        if isinstance(c, Comparison):
            return self._compared(_with_slope(c), axes)
        if isinstance(c, Junction):
            return _folded(np.stack(np.broadcast_arrays(*(self.of(p, axes) for p in c.parts)), -2), c.every)
        return _folded(self.by_point(c, axes), c.every)

    def by_point(self, c: Quantifier, axes: Axes = ()) -> Array:
        if c.limit is None:
            return self.of(c.body, (*axes, (c.x, self.world.size(c.x.sort))))
        limit = self._table(c.limit, axes)[..., None, :]
        count = int(np.ceil(np.where(limit <= MAX_COUNT, limit, 1).max(initial=1)))
        inside = np.arange(count)[:, None] < limit
        return np.where(inside, self.of(c.body, (*axes, (c.x, count))), 1.0 if c.every else FLAT)

    def _table(self, t: Term, axes: Axes) -> Array:
        used = [(x, n) for x, n in axes if x in t.free]
        length = max([n for x, n in used if x.sort == REAL], default=1)
        table = self.world.numbers(_function(tuple(x for x, _ in used), t), length)
        table = table[tuple(slice(n) for _, n in used)]
        sizes = iter(table.shape)
        return table.reshape(*(next(sizes) if x in t.free else 1 for x, _ in axes), -1)

    def _compared(self, c: Comparison, axes: Axes) -> Array:
        options = views(c.left, c.right)
        view = options[self.view % len(options)]
        left, right = self._table(view.left, axes), self._table(view.right, axes)
        gap = right - left
        distance, size = abs(gap), abs(left) + abs(right)
        if view.unit is not None:
            apart = distance / abs(self._table(view.unit, axes))
        else:  # the logarithm of the ratio tells 1e-40 from 1e-20
            apart = abs(np.log(np.log(left) / np.log(right) if view.exponents else left / right))
        margin = np.where(apart < np.inf, apart / (2 + apart), 1.5 - 0.5 / (1 + distance))
        if c.relation == "==":
            margin = -margin
        elif c.relation != "!=":
            margin = np.copysign(margin, gap)
        if c.relation in ("<=", "=="):
            margin = np.where(distance <= (1e-15 if self.caution else 1e-12) * size, 1.0, margin)
        else:
            margin = np.where(distance > self._noise(c), margin, FLAT)
            # 0 <= 0 says nothing of how sharp a bound is, unless 0 is the bound.
            is_tied = (distance <= TOLERANCE * size) & ((size > 0) | (Num(0) in (c.left, c.right)))
            margin = np.where(is_tied, self.tie, margin)
        return np.where(size < np.inf, margin, FLAT)

    def _noise(self, c: Comparison) -> Array | float:
        """The largest gap that rounding could account for."""
        if self.caution is None or has_tail(
            c.term
        ):  # computed to full precision, however small, until it underflows
            return 1e-290
        if not self.caution and not any(x.sort.parts for x in c.term.free):
            return 1e-290
        noise = 30.0 ** min(self.caution, 3)
        if _GAMMA in c.term.free and any(x.name in ("@V", "@Q_star", "@V_from") for x in c.term.free):
            # An action within the tolerance of the best counts as greedy, and may lose that at every step.
            noise *= 4 * TOLERANCE / _ROUNDING if _is_greedy(c.term) else 4
            return np.asarray(noise * _ROUNDING / (1 - self.world.numbers(_GAMMA)) ** 2)
        return noise * _ROUNDING


@cache
def _with_slope(c: Comparison) -> Comparison:
    """That a greedy policy plays an action has no slope. How far its score is from the best has one."""
    if c.relation == "<" and c.left is Num(0) and head(c.right) == "greedy" and len(arguments(c.right)) == 3:
        q, s, a = arguments(c.right)
        return Comparison(c.term, "<=", maximum([a.sort], q(s)), q(s, a))
    return c


@cache
def _is_greedy(t: Term) -> bool:
    return any(head(part) == "greedy" for part in subterms(t))


def _folded(margins: Array, every: bool) -> Array:
    """Reduce the last axis before the batch. What is not met adds up, so that each part has a slope."""
    if not every:
        return np.asarray(margins.max(-2))
    least = margins.min(-2)
    return np.asarray(np.where(least > 0, least, np.minimum(margins, 0).sum(-2)))


@cache
def _function(variables: tuple[Var, ...], body: Term) -> Term:
    return abstract(variables, body)
