"""The values of an exact instance, each in the form of its sort."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fqi_verify.kernel import Term
from fqi_verify.language.kinds import (
    Bool,
    Dist,
    Function,
    Kind,
    Number,
    Record,
    Set,
    Subset,
    Variable,
    function_of,
    indices_and_end,
    is_adapted,
)
from fqi_verify.search.witness.histories import by_history
from fqi_verify.search.worlds import ExactWorld


def value_of(variable: Variable, world: ExactWorld, read: Mapping[tuple[Term, int], int]) -> Any:
    """`read` says how many elements of each Seq a formula reads."""
    if isinstance(variable.sort, Set):
        return world.shape.size(variable.sort.sort)
    tables = [
        world.values[leaf.var][..., 0].transpose(np.argsort(leaf.order)).tolist() for leaf in variable.leaves
    ]
    needed = [max(read.get((part, i), 1) for part in variable.parts) for i in range(variable.depth)]
    if is_adapted(variable.sort) and world.paths:
        inner = function_of(*indices_and_end(variable.sort)[0][1:], to=indices_and_end(variable.sort)[1])
        rounds = [_value(inner, [table], needed[1:]) for table in tables[0]]
        return by_history(rounds, world.paths, max(len(rounds), len(world.paths.starts)))
    return _value(variable.sort, tables, needed)


def _value(kind: Kind, tables: Sequence[Any], needed: Sequence[int]) -> Any:
    match kind:
        case Function(_, Number()) if not kind.is_sequence:
            return tuple(tables[0])
        case Function(_, to):
            rows = tuple(_value(to, row, needed[kind.is_sequence :]) for row in zip(*tables, strict=True))
            return _written_out(rows, needed[0]) if kind.is_sequence else rows
        case Record(fields):
            return {name: _value(inner, [x], needed) for (name, inner), x in zip(fields, tables, strict=True)}
        case Dist(over):
            return _value(function_of(*over, to=Number.REAL), tables, needed)
        case Subset():
            return tuple(i for i, entry in enumerate(tables[0]) if entry > 0)
        case Bool():
            return tables[0] > 0
    return tables[0]


def _written_out(elements: tuple[Any, ...], needed: int) -> tuple[Any, ...]:
    """The last element of a Seq repeats, so it is written as often as an index needs it, and no more."""
    while len(elements) > 1 and elements[-1] == elements[-2]:
        elements = elements[:-1]
    return elements + elements[-1:] * (needed - len(elements))
