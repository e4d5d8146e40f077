"""Moving a drawn value inside the bounds that the hypotheses put on its entries."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import Num, Term
from fqi_verify.search.draw.genes import HIGHEST, INSIDE, LOWEST
from fqi_verify.search.plan.recipes import Recipe
from fqi_verify.search.shapes import MAX_COUNT
from fqi_verify.search.worlds import World


@dataclass
class Bounds:
    """For each entry: its bounds, which may be infinite or strict, and the value of an equation, if any."""

    low: Array
    high: Array
    low_strict: Array
    high_strict: Array
    pinned: Array
    pin: Array

    def raise_low(self, edge: Array, strict: bool) -> None:
        self.low_strict = np.where(edge == self.low, self.low_strict | strict, self.low_strict)
        self.low_strict = np.where(edge > self.low, strict, self.low_strict)
        self.low = np.where(edge > self.low, edge, self.low)

    def lower_high(self, edge: Array, strict: bool) -> None:
        self.high_strict = np.where(edge == self.high, self.high_strict | strict, self.high_strict)
        self.high_strict = np.where(edge < self.high, strict, self.high_strict)
        self.high = np.where(edge < self.high, edge, self.high)


def bounds(world: World, recipe: Recipe, like: Array, index: int | None, low: Any, high: Any) -> Bounds:
    """The bounds on a part, or on element `index` of a Seq, given those of its sort."""
    no = np.zeros(like.shape, bool)
    found = Bounds(np.full_like(like, low), np.full_like(like, high), no, no, no, like)
    found.low_strict = no | (recipe.part.role == "bound")
    found.high_strict = no | (recipe.part.role == "discount")
    for rule in recipe.rules:
        length = max([_count(world, limit) for limit in rule.limits], default=world.shape.length)
        applies, coefficient, edge = (
            t if index is None else t(Num(index)) for t in (rule.applies, rule.coefficient, rule.edge)
        )
        active = world.truth(applies, length)
        if not active.any():
            continue
        sign, (under, over) = world.numbers(coefficient, length), world.enclosure(edge, length)
        extra = tuple(range(like.ndim - 1, like.ndim - 1 + rule.extra))
        if rule.relation == "==":
            value = np.where(active & (sign != 0), under, -np.inf).max(extra)
            found.pin = np.where(value > -np.inf, value, found.pin)
            found.pinned = found.pinned | (value > -np.inf)
            continue
        if (sign < 0).any():
            found.raise_low(np.where(active & (sign < 0), over, -np.inf).max(extra), rule.relation == "<")
        if (sign > 0).any():
            found.lower_high(np.where(active & (sign > 0), under, np.inf).min(extra), rule.relation == "<")
    return found


def _count(world: World, limit: Term) -> int:
    top = world.numbers(limit)
    return ceil(float(np.where(top < MAX_COUNT, top, 1).max(initial=1)))


def placed(world: World, x: Array, within: Bounds, place: Array, gap: Array, is_number: bool) -> Array:
    """Each entry at its nearest bound if it is outside them, or where `place` says."""
    has_low, has_high = within.low > -np.inf, within.high < np.inf
    both, either = has_low & has_high, has_low | has_high
    low = np.where(has_low, within.low, np.where(has_high, within.high, 0))
    high = np.where(has_high, within.high, low)
    size = abs(x)
    share = np.where(size > 1, world.divide(1, size), size)
    inside = np.where(both, low + (high - low) * share, np.where(has_low, low + size, high - size))
    outside = (x < within.low) | (x > within.high)
    x = np.where(either & (place == INSIDE) & (outside | is_number), inside, x)
    x = np.where(either & (place == LOWEST), low, np.where(either & (place == HIGHEST), high, x))
    x = np.where(x < within.low, low, np.where(x > within.high, high, x))
    if within.low_strict.any() or within.high_strict.any():
        room = gap * np.where(both, world.divide(high - low, 2 + 0 * low), np.where(low == 0, 1, abs(low)))
        x = np.where(within.low_strict & (x <= low), low + room, x)
        x = np.where(within.high_strict & (x >= high), high - room, x)
    return np.where(within.pinned, within.pin, x)


def counted(world: World, n: Array, within: Bounds, place: Array, least: int, most: int) -> Array:
    """Like `placed`, for an integer from `least` to `most`."""
    slop = 100 * world.tolerance
    has_low = within.low > -np.inf
    low = np.where(within.low < most, np.where(has_low, within.low, least), most)
    high = np.where(within.high < most, within.high, most + 1)
    low = np.where(within.low_strict, (low + slop) // 1 + 1, -((slop - low) // 1))
    high = np.where(within.high_strict, -((slop - high) // 1) - 1, (high + slop) // 1)
    lowest = np.where(has_low, low, n)
    n = np.where(place == LOWEST, lowest, np.where((place == INSIDE) & (n < low), low + abs(n), n))
    n = np.where(place == HIGHEST, np.where(high <= most, high, lowest), n)
    n = np.where(within.pinned, (within.pin + slop) // 1, np.minimum(np.maximum(n, low), high))
    return np.where(n > least, np.minimum(n, most), least)


def decided(truth: Array, within: Bounds) -> Array:
    """Like `placed`, for 1 as true and 0 as false."""
    return np.where(within.low_strict, 1, np.where(within.high > 0, truth, 0))


def spread(world: World, p: Array, within: Bounds, gap: Array, axes: tuple[int, ...]) -> Array:
    """A distribution near p inside the bounds, or p itself where they leave none."""
    low, high = (np.where(within.pinned, within.pin, side) for side in (within.low, within.high))
    if within.low_strict.any() or within.high_strict.any():
        free = 1 - low.sum(axes, keepdims=True)
        share = world.divide(gap * free, (1 + 0 * low).sum(axes, keepdims=True))
        room = np.minimum(share, world.divide(gap * (high - low), 2 + 0 * low))
        low = np.where(within.low_strict & (p <= low), low + room, low)
        high = np.where(within.high_strict, np.where(p < high, np.maximum(p, high - room), high - room), high)
    x = np.minimum(np.maximum(p, low), high)
    # Mass that is missing goes first to the entries that have some, so that a sparse draw stays sparse.
    for edge in (np.where(x > 0, high, x), high):
        missing = 1 - x.sum(axes, keepdims=True)
        way = np.where(missing > 0, edge, low) - x
        x = x + way * np.minimum(world.divide(missing, way.sum(axes, keepdims=True)), 1)
        if (abs(1 - x.sum(axes)) <= world.tolerance).all():
            break
    fits = (abs(1 - x.sum(axes, keepdims=True)) <= world.tolerance) & (x >= 0).all(axes, keepdims=True)
    return np.where(fits, x, p)
