"""Making a drawn matrix symmetric or definite, and a drawn vector short enough."""

from fractions import Fraction

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.kernel import Num
from fqi_verify.search.plan.cones import BALL, DEFINITE, SYMMETRIC
from fqi_verify.search.plan.requirements import Rule
from fqi_verify.search.worlds import World

_GRID = 1024  # an exact vector is scaled by a multiple of its inverse, unless its norm is rational


def shaped(world: World, rule: Rule, x: Array, index: int | None, gap: Array) -> Array:
    """A definite matrix is B @ B.T + gap * I, for the drawn B. `index` is that of x in its Seq."""
    length = world.shape.length
    applies, coefficient, edge = (
        t if index is None else t(Num(index)) for t in (rule.applies, rule.coefficient, rule.edge)
    )
    world.charge(12 + x.shape[-2], x)
    if rule.relation == BALL:
        before = world.values.get(rule.target)
        world.assign(rule.target, x if index is None else x[None])
        (low, high), radius = world.enclosure(coefficient, length), world.numbers(edge, length)
        if before is not None:
            world.assign(rule.target, before)
        factor = world.divide(radius, high)
        if x.dtype == object:
            factor = np.where(low == high, factor, factor * _GRID // 1 * Fraction(1, _GRID))
        new = np.where(high > radius, x * factor, x)
    else:
        n = x.shape[-2]
        if rule.relation == SYMMETRIC:
            inner = np.where(np.tri(n, dtype=bool)[..., None], x.swapaxes(-2, -3), x)
        else:
            inner = (x[..., :, None, :, :] * x[..., None, :, :, :]).sum(-2)
        if rule.relation == DEFINITE:
            inner = inner + np.eye(n, dtype=int)[..., None] * gap
        new = world.numbers(edge, length) - world.divide(inner, world.numbers(coefficient, length))
    return np.where(world.truth(applies, length), new, x)
