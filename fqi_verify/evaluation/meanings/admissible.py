"""The supremum of a mean over the admissible distributions, and the two quantifiers that it settles."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fqi_verify.evaluation.meanings.bellman import rows_are_distributions
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array
from fqi_verify.evaluation.values import Value, aligned, number
from fqi_verify.evaluation.walk import Walk


def backward_induction(a: Arithmetic, P: Array, g: Array) -> Iterator[Array]:
    """For h = 0, 1, ..., the largest mean of g at step h from each state."""
    while True:
        u = a.largest(g.swapaxes(0, 1))
        yield u
        g = a.dot(P, u, 2)


def _peak(walk: Walk, *arguments: Value) -> tuple[Array, Array, Array]:
    """The supremum, whether it is attained, and whether P and the start are what its fact needs."""
    a = walk.arithmetic
    P, start, g = aligned(*arguments)
    guard = np.minimum(rows_are_distributions(a, P, 2), rows_are_distributions(a, start, 0))
    cells = np.broadcast(P[0, 0, 0], start[0], g[0, 0])
    walk.spend(cells.size // cells.shape[-1] * len(P) * len(P[0]) * len(P))
    # Any model will do where the guard fails, as the result is not used there.
    uniform = a.constant(Fraction(1, len(P)))
    return *a.peak(np.where(guard > 0, P, uniform), np.where(guard > 0, start, uniform), g), guard


def peak(walk: Walk, P: Value, start: Value, g: Value) -> Array:
    top, _, guard = _peak(walk, P, start, g)
    a = walk.arithmetic
    return a.blur(np.where(guard > 0, top, a.constant(Fraction(0))), guard != 0)


def bounds_admissible(walk: Walk, P: Value, start: Value, g: Value, c: Value) -> Array:
    top, _, guard = _peak(walk, P, start, g)
    return np.where(guard > 0, walk.arithmetic.le(top, number(c)), 0.0)


def reaches(walk: Walk, P: Value, start: Value, g: Value, c: Value) -> Array:
    top, attained, guard = _peak(walk, P, start, g)
    le = walk.arithmetic.le
    return np.where(guard > 0, np.maximum(-le(top, number(c)), np.minimum(le(c, top), attained)), 0.0)
