"""What a term evaluates to.

A number, a truth value or an element of a finite sort is an array. Its last axis is the batch. Before that
it has one axis for each binder round it, the innermost first, so numpy's broadcasting does all the loops. An
axis of length 1 is one that the value does not depend on. The number of these axes is the value's depth.

A function of finite sorts is always a `Table`. Any other function may be a `Function`, which is called.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.kernel import Sort

Value: TypeAlias = Any  # an Array, a Table, a Function or a Far


@dataclass(slots=True, eq=False)
class Table:
    """A function, with one leading axis for each argument. Along a real axis the end entries repeat."""

    data: Array
    axes: tuple[Sort, ...]

    @property
    def depth(self) -> int:
        return self.data.ndim - len(self.axes) - 1


@dataclass(slots=True, eq=False)
class Probe:
    """A natural number i that stands for all from `start` on. Each use that needs i large raises `start`."""

    start: int = 0


@dataclass(slots=True, eq=False)
class Far:
    """The number slope * i + offset, where i is a probe and the slope is not 0.

    It can be compared, and it can index a sequence that becomes constant. Any other use is undecided. So what
    is computed from it holds for every i from the probe's start on.
    """

    probe: Probe
    slope: Fraction
    offset: Array

    @property
    def depth(self) -> int:
        return self.offset.ndim - 1


def is_tabular(sort: Sort) -> bool:
    return all(X.is_finite for X in sort.axes)


def depth_of(value: Value) -> int:
    depth: int = value.ndim - 1 if type(value) is np.ndarray else value.depth
    return depth


def number(value: Value) -> Array:
    if type(value) is Far:
        raise Undecided("no argument shows that a sequence becomes constant")
    array: Array = value
    return array


def data_of(value: Value, depth: int) -> Array:
    """The array of a number or of a table, with axes of length 1 put in so that it has this depth."""
    data, rank = (value.data, len(value.axes)) if type(value) is Table else (number(value), 0)
    missing = depth + rank + 1 - data.ndim
    return data[(slice(None),) * rank + (None,) * missing] if missing else data


def aligned(*values: Value) -> list[Array]:
    depth = max(map(depth_of, values))
    return [data_of(value, depth) for value in values]


def tabled(data: Array, axes: tuple[Sort, ...]) -> Value:
    return Table(data, axes) if axes else data


def stacked(arrays: Sequence[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*arrays))


@lru_cache(maxsize=1024)
def axis(level: int, length: int) -> Array:
    """The value of a variable that a binder at this depth binds to 0, 1, ..., length - 1."""
    return np.arange(length).reshape(length, *[1] * (level + 1))


def row(table: Table, index: Array) -> Value:
    """The table at the integers `index` of its first axis."""
    rest, level = table.axes[1:], index.ndim - 2
    if index.size == 1 or len(table.data) == 1:
        return tabled(table.data[index.flat[0] if index.size == 1 else 0], rest)
    depth = max(table.depth, level + 1)
    data = data_of(table, depth)
    if level >= 0 and index.size == len(index) and data.shape[-level - 2] == 1:
        # The index runs along one binder that the table does not depend on, so that axis takes its place.
        rows = data if index is axis(level, len(data)) else data[index.ravel()]
        return tabled(rows.swapaxes(0, -level - 2)[0], rest)
    return tabled(np.take_along_axis(data, index[(None,) * (data.ndim - index.ndim)], 0)[0], rest)
