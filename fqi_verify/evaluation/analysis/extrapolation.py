"""The limit of a sequence of floats, guessed from its first elements. Replay never relies on it."""

from functools import cache

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.evaluation.values import Value, data_of, depth_of
from fqi_verify.evaluation.walk import Walk

_LENGTH = 64
_AGREED, _NEGLIGIBLE = 1e-10, 1e-11  # relative to the largest element


def throughout(walk: Walk, p: Value, *, is_late: bool) -> Array:
    """Whether p holds at the first naturals, or at some late ones."""
    truth: Array = walk.prefix(p, _LENGTH // 2)[0][-6 if is_late else 0 :].min(0)
    return truth


@cache
def _towards_infinity(last: int) -> tuple[Array, Array]:
    """Some indices, and the weights that extend a polynomial in 1 / n through them to 0."""
    n = np.arange(last, 12, -6)
    return n, np.array([np.prod([i / (i - j) for j in n if j != i]) for i in n])


def _aitken(x: Array, last: int) -> Array:
    """Exact for a geometric error."""
    step, before = x[last] - x[last - 1], x[last - 1] - x[last - 2]
    return np.where(np.abs(step) < np.abs(before) * (1 - 1e-6), x[last] + step**2 / (before - step), np.nan)


def guess(walk: Walk, sequence: Value, *, is_series: bool) -> tuple[Array, Array]:
    """Whether it converges, and the limit. An estimate counts if a second one, from other indices, agrees."""
    x = walk.prefix(sequence, _LENGTH + 1)[0]
    x = x.cumsum(0) if is_series else x
    size, steps = np.abs(x).max(0), np.abs(np.diff(x, axis=0))
    late, early = steps[-6:].max(0), steps[_LENGTH // 2 - 6 : _LENGTH // 2].max(0)
    ends = (_LENGTH, _LENGTH - 5)
    estimates = [
        [x[_LENGTH], np.where(late <= _AGREED * size, x[ends[1]], np.nan)],
        [_aitken(x, last) for last in ends],
        [np.tensordot(weights, x[n], 1) for n, weights in map(_towards_infinity, ends)],
    ]
    limit = _agreed(estimates, size)
    if not is_series and (is_open := np.isnan(limit) & (late < 0.9 * early)).any():
        far = [data_of(walk.apply(sequence, np.array([n])), depth_of(sequence)) for n in (1e60, 1e120)]
        limit = np.where(is_open, _agreed([far], size), limit)
    # A sequence diverges if its steps do not shrink, or if each doubling of n adds about as much as the last.
    gains = [x[_LENGTH >> i] - x[_LENGTH >> (i + 1)] for i in range(3)]
    ratios = gains[0] / gains[1], gains[1] / gains[2]
    creeps = (ratios[0] > 0.98) & (ratios[0] < 1.7) & (np.abs(ratios[0] - ratios[1]) < 0.1)
    diverges = ((late > (1 - 1e-6) * early) | creeps) & (late > 1e-6 * size)
    converges = np.where(np.isnan(limit), np.where(diverges, -1.0, 0.0), 1.0)
    return converges, np.where(np.abs(limit) <= _NEGLIGIBLE * size, 0.0, limit)


def _agreed(estimates: list[list[Array]], size: Array) -> Array:
    limit = np.full(size.shape, np.nan)
    for first, second in reversed(estimates):
        limit = np.where((np.abs(first - second) <= _AGREED * size) & (size < np.inf), first, limit)
    return limit
