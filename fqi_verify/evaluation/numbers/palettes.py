"""Large arrays of exact numbers, as codes into a palette of their distinct values.

A construction with hundreds of states has few distinct numbers, so each operation is done once for each
distinct choice of operands, and numpy spreads the results.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided

MAX_DISTINCT = 600_000
_SMALL = 8192  # cells, below which coding costs more than it saves


def palette(x: Array) -> tuple[Array, Array]:
    """Codes, which broadcast to the shape of x, and the values that they stand for."""
    x = x[tuple(slice(None) if stride else slice(1) for stride in x.strides)]
    flat = x.ravel()
    objects, chosen = classes(np.frombuffer(np.asarray(flat, object).tobytes(), np.intp))  # by address
    by_value: dict[object, int] = {}
    # An interval stands for one number, and equals itself only. Pairs of integers hash faster than fractions.
    keys = ((int(v.p), int(v.q)) if type(v) is fmpq else v for v in flat[chosen])
    codes = np.array([by_value.setdefault(key, len(by_value)) for key in keys], int)
    values = np.empty(len(by_value), x.dtype)
    values[codes] = flat[chosen]
    return _narrowed(codes[objects].reshape(x.shape)), values


def _narrowed(codes: Array) -> Array:
    """With length 1 along each axis that the codes do not vary on."""
    for axis in range(codes.ndim):
        first = codes.take([0], axis)
        codes = first if (codes == first).all() else codes
    return codes


def classes(keys: Array) -> tuple[Array, Array]:
    """The rank of each key among the distinct ones, and for each rank one flat position that has it."""
    ordered = np.sort(keys, axis=None)
    ranks = np.searchsorted(ordered[np.append(True, ordered[1:] != ordered[:-1])], keys)
    chosen = np.empty(ranks.max() + 1, int)
    chosen[ranks.ravel()] = np.arange(keys.size)
    return ranks, chosen


def jointly(arrays: Sequence[Array]) -> tuple[Array, list[Array]]:
    """One code for each distinct tuple of the arrays' entries, and each array's value by that code."""
    codes = np.zeros((), int)
    columns: list[Array] = []
    for own, values in map(palette, arrays):
        keys = np.asarray(codes * len(values) + own)
        codes, chosen = classes(keys)
        earlier, last = np.divmod(keys.ravel()[chosen], len(values))
        columns = [*(column[earlier] for column in columns), values[last]]
    return codes, columns


@dataclass(frozen=True)
class Shared:
    """A function of numbers, applied to each cell. Its value must depend on those numbers alone."""

    each: Any  # a ufunc on objects
    dtype: type = object

    @classmethod
    def of(cls, f: Callable[..., Any], arity: int, dtype: type = object) -> "Shared":
        return cls(np.frompyfunc(f, arity, 1), dtype)

    def __call__(self, *arrays: Array) -> Array:
        if prod(map(np.size, arrays)) <= _SMALL or (cells := np.broadcast(*arrays)).size <= _SMALL:
            return np.asarray(self.each(*arrays), self.dtype)
        codes, columns = jointly([np.asarray(x, object) for x in arrays])
        if len(columns[0]) > MAX_DISTINCT:
            raise Undecided("there are too many distinct numbers")
        result = self.each(*columns).astype(self.dtype)[codes]
        return np.broadcast_to(result, cells.shape)

    def reduce(self, x: Array, axis: int = 0) -> Array:
        """Fold an associative and commutative operation along an axis."""
        if x.shape[axis] == 1:
            return x.squeeze(axis)  # A copy would write out the axes that it does not vary on.
        if x.size <= _SMALL:
            return np.asarray(self.each.reduce(x, axis))
        codes, values = palette(np.moveaxis(x, axis, 0))
        shape = np.moveaxis(x, axis, 0).shape
        lines = np.broadcast_to(codes, (shape[0], *codes.shape[1:])).reshape(shape[0], -1)
        # The order does not matter, so lines with the same values are folded once.
        distinct, which = distinct_rows(np.sort(lines.T))
        if distinct.size > MAX_DISTINCT:
            raise Undecided("there are too many distinct numbers")
        folded = self.each.reduce(values[distinct], 1)[which].reshape(codes.shape[1:])
        return np.broadcast_to(folded, shape[1:])


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows of a matrix of integers, and which of them each row is."""
    seen: dict[object, int] = {}
    keys = map(tuple, rows) if rows.dtype == object else map(np.ndarray.tobytes, rows)
    which = np.array([seen.setdefault(key, len(seen)) for key in keys])
    return rows[classes(which)[1]], which
