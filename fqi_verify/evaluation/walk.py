"""The state of one evaluation, and its two basic steps: applying a function, and binding a variable."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod

import numpy as np

from fqi_verify.evaluation import far
from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided
from fqi_verify.evaluation.values import (
    Far,
    Table,
    Value,
    axis,
    data_of,
    depth_of,
    row,
)
from fqi_verify.kernel import BOOL, REAL, Sort, Term, Var

_MAX_DEPTH = 24  # numpy broadcasts 32 axes, and a table needs some


class Split(Exception):
    """The batch would be cheaper in parts. `groups` labels each instance with its part."""

    def __init__(self, groups: Array) -> None:
        self.groups = groups


class Walk:
    def __init__(
        self, arithmetic: Arithmetic, sizes: Mapping[Sort, int], values: Mapping[Var, Array]
    ) -> None:
        self.arithmetic, self.sizes, self.values = arithmetic, sizes, dict(values)
        self.batch = max((data.shape[-1] for data in values.values()), default=1)
        self.memo: dict[int, tuple[Term, Value]] = {}  # of the terms with no loose bound variable, by id
        self.work = 0
        self._lengths: tuple[int, ...] = ()  # of the binders that are open, by level

    def assign(self, variable: Var, data: Array) -> None:
        if variable in self.values:
            self.memo = {key: entry for key, entry in self.memo.items() if variable not in entry[0].free}
        self.values[variable] = data
        self.batch = max(self.batch, data.shape[-1])

    def afford(self, cells: int) -> None:
        if cells > self.arithmetic.max_cells:
            raise Undecided("the sums and ranges are nested too deeply")

    def spend(self, cells: int) -> None:
        """Account for an array with this many cells for each instance."""
        if cells * self.batch > self.arithmetic.max_cells:
            self.afford(cells)
            raise Split(np.arange(self.batch) // (self.arithmetic.max_cells // cells))
        self.work += cells + 10
        if self.work > self.arithmetic.max_work:
            raise Undecided("the evaluation is too long")

    def apply(self, function: Value, *arguments: Value) -> Value:
        for argument in arguments:
            if type(function) is not Table:
                function = function.apply(self, argument)
            elif function.axes[0] == REAL:
                function = row(function, self.index(argument, len(function.data) - 1))
            elif function.axes[0] == BOOL:
                self.arithmetic.insist(argument != 0)
                function = row(function, (argument > 0).astype(int))
            else:
                function = row(function, argument)
        return function

    def index(self, at: Value, last: int) -> Array:
        """Where a real number falls in a sequence that is constant up to index 0 and from index `last`."""
        if not last:
            return np.zeros(1, int)
        if type(at) is Far:
            return np.array([far.index(self.arithmetic, at, last)])
        floor = self.arithmetic.floor(at)
        self.arithmetic.insist(floor == floor)
        index: Array = np.fmin(np.fmax(floor, 0), last).astype(int)
        return index

    def over(self, level: int, length: int, body: Callable[[Array], Value]) -> tuple[Array, tuple[Sort, ...]]:
        """Bind a variable to 0, ..., length - 1, where all that `body` uses has at most the depth `level`.

        Returns the values along a new first axis, at depth `level`, and the axes that each has of its own.
        """
        outer = self._lengths
        lengths = (*outer[:level], *[1] * (level - len(outer)), length)
        if level > _MAX_DEPTH:
            raise Undecided("the binders are nested too deeply")
        self.spend(prod(lengths))
        self._lengths = lengths
        try:
            value = body(axis(level, length))
        finally:
            self._lengths = outer
        axes = value.axes if type(value) is Table else ()
        data = data_of(value, level + 1)
        if axes:
            rank = len(axes)
            data = data.transpose(rank, *range(rank), *range(rank + 1, data.ndim))
        return (data if len(data) == length else np.broadcast_to(data, (length, *data.shape[1:]))), axes

    def prefix(self, sequence: Value, length: int, depth: int = 0) -> tuple[Array, tuple[Sort, ...]]:
        """The first elements of a sequence, as `over` gives them, at no less than this depth."""
        level = max(depth, depth_of(sequence))
        return self.over(level, length, lambda i: self.apply(sequence, self.arithmetic.integers(i)))

    def in_parts(self, groups: Array, evaluate: Callable[[Walk], Array]) -> Array:
        """Evaluate each group of instances apart, and put the results together along the batch axis."""
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        parts, done = [], 0
        for chosen in members:
            values = {x: data[..., chosen] if data.shape[-1] > 1 else data for x, data in self.values.items()}
            if self.arithmetic.is_approximate and done > 2 * self.arithmetic.max_work:
                raise Undecided("the evaluation is too long")
            part = evaluate(own := Walk(self.arithmetic, self.sizes, values))
            done += own.work * len(chosen)
            parts.append(np.broadcast_to(part, (*part.shape[:-1], len(chosen))))
        self.work += done // self.batch
        return np.concatenate(parts, -1)[..., np.argsort(np.concatenate(members))]
