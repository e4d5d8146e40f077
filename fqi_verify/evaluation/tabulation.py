"""Between the walk's values and plain arrays."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fqi_verify.evaluation.compiler import evaluate
from fqi_verify.evaluation.numbers.arithmetic import Array, signs
from fqi_verify.evaluation.values import Table, Value, data_of, is_tabular
from fqi_verify.evaluation.walk import Split, Walk
from fqi_verify.kernel import BOOL, REAL, Sort, Term, Var


def stored(variable: Var, value: object, convert: Callable[[Array], Array], *, batched: bool) -> Array:
    """The array that a walk keeps for a variable. `convert` makes numbers of the walk's own kind."""
    data = np.asarray(value, dtype=None if batched else object)
    data = data if batched else data[..., None]
    if data.ndim != len(variable.sort.axes) + 1:
        raise ValueError(f"{variable.name} has the sort {variable.sort}, which its array does not fit")
    if variable.sort.result == REAL:
        return convert(data)
    return signs(data.astype(bool)) if variable.sort.result == BOOL else data.astype(int)


def shape_of(walk: Walk, sort: Sort, length: int) -> tuple[int, ...]:
    return (*(length if X == REAL else walk.sizes[X] for X in sort.axes), walk.batch)


def tabulated(walk: Walk, t: Term, length: int) -> Array:
    """The value of a term at every point and instance, where a real argument is 0, ..., length - 1."""
    shape = shape_of(walk, t.sort, length)
    try:
        data = data_of(_table(walk, evaluate(walk, t), t.sort, length, 0), 0)
    except Split as split:
        data = walk.in_parts(split.groups, partial(tabulated, t=t, length=length))
    return data if data.shape == shape else np.broadcast_to(data, shape)


def _table(walk: Walk, value: Value, sort: Sort, length: int, level: int) -> Value:
    if is_tabular(sort):
        return value
    X, rest = sort.parts

    def at(i: Array) -> Value:
        argument = walk.arithmetic.integers(i) if X == REAL else i
        return _table(walk, walk.apply(value, argument), rest, length, level + 1)

    return Table(walk.over(level, length if X == REAL else walk.sizes[X], at)[0], sort.axes)
