"""How near a batch of instances comes to meeting a condition, as a number that can be climbed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from fqi_verify.kernel import ADD, REAL, Num, Term, Var, abstract, joined
from fqi_verify.search.conditions import Comparison, Condition, Junction, Opaque, Quantifier, arguments, head
from fqi_verify.search.genes import Array
from fqi_verify.search.shapes import MAX_COUNT
from fqi_verify.search.worlds import FloatWorld

FLAT = -2.0  # nothing to climb: a tie, an empty range, or a value that is not a number
TOLERANCE = 1e-9

Axes: TypeAlias = tuple[tuple[Var, int], ...]  # the variables that are bound so far, and their ranges


@dataclass(frozen=True)
class Margins:
    """A margin is positive where the condition is met, and otherwise nearer 0 the closer the two sides are.

    It depends on the ratio of the sides, so that scaling an instance down gains nothing. Sides within
    `floor` of each other are tied. A tie that does not meet the condition has the margin `tie`: most are
    degenerate, so by default they do not attract the climb.
    """

    world: FloatWorld
    floor: float = 0.0
    tie: float = FLAT

    def of(self, c: Condition, axes: Axes = ()) -> Array:
        """An array with one axis for each bound variable, and then the batch."""
        if isinstance(c, Opaque):
            return np.where(self._table(c.term, axes) > 0, 1.0, -1.0)
        if isinstance(c, Comparison):
            return self._compared(c, axes)
        if isinstance(c, Junction):
            return _folded(np.stack(np.broadcast_arrays(*(self.of(p, axes) for p in c.parts)), -2), c.every)
        return _folded(self.by_point(c, axes), c.every)

    def by_point(self, c: Quantifier, axes: Axes = ()) -> Array:
        if c.limit is None:
            return self.of(c.body, (*axes, (c.x, self.world.shape.size(c.x.sort))))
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
        left, right = (self._table(side, axes) for side in _balanced(c.left, c.right))
        gap = right - left
        distance, size = abs(gap), abs(left) + abs(right)
        # With one sign on both sides, the logarithm of their ratio tells 1e-40 from 1e-20.
        apart = abs(np.log(left / right))
        distance, is_tied = (
            np.where(apart < np.inf, apart / (2 + apart), 1.5 - 0.5 / (1 + distance)),
            distance <= TOLERANCE * size + self.floor,
        )
        if c.relation in ("==", "!="):
            margin = -distance if c.relation == "==" else distance
        else:
            margin = np.copysign(distance, gap)
        tied = 1.0 if c.relation in ("<=", "==") else np.where(size > 0, self.tie, FLAT)
        return np.where(size < np.inf, np.where(is_tied, tied, margin), FLAT)


def _folded(margins: Array, every: bool) -> Array:
    """Reduce the last axis before the batch. What is not met adds up, so that each part has a slope."""
    if not every:
        return margins.max(-2)  # type: ignore[no-any-return]
    least = margins.min(-2)
    return np.where(least > 0, least, np.minimum(margins, 0).sum(-2))


@cache
def _function(variables: tuple[Var, ...], body: Term) -> Term:
    return abstract(variables, body)


@cache
def _balanced(left: Term, right: Term) -> tuple[Term, Term]:
    """Against 0 there is no ratio, so x - y <= 0 is measured as x <= y."""
    if Num(0) not in (left, right):
        return left, right
    pieces = [*_signed(left, True), *_signed(right, False)]
    plus, minus = ([t for sign, t in pieces if sign == wanted] for wanted in (True, False))
    return joined(ADD, plus, Num(0)), joined(ADD, minus, Num(0))


def _signed(t: Term, sign: bool) -> Iterator[tuple[bool, Term]]:
    if head(t) == "add":
        for part in arguments(t):
            yield from _signed(part, sign)
    elif head(t) == "mul" and arguments(t)[0] is Num(-1):
        yield from _signed(arguments(t)[1], not sign)
    elif isinstance(t, Num):
        yield from [(sign == (t.value > 0), Num(abs(t.value)))] if t.value else []
    else:
        yield sign, t
