"""Reading the JSON of a witness back into an exact instance."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

import numpy as np

from fqi_verify.discounted import A, S
from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, parse_number, printable
from fqi_verify.kernel import REAL, Sort
from fqi_verify.language.kinds import (
    OUTCOMES,
    Bool,
    Dist,
    Element,
    Function,
    Kind,
    Leaf,
    Number,
    Record,
    Set,
    Subset,
    function_of,
)
from fqi_verify.language.statement import Statement
from fqi_verify.search.shapes import Shape
from fqi_verify.search.witness.histories import by_situation
from fqi_verify.search.witness.instance import SIZE_KEYS
from fqi_verify.search.worlds import ExactWorld

MAX_STATED_SIZE = 10_000
MAX_ENTRIES = 5_000_000  # of one table, once its subsets and sequences are written out


def read_instance(statement: Statement, document: object, place: str) -> ExactWorld:
    """Raises an InputError if the document has the wrong form. It need not meet the hypotheses."""
    if not isinstance(document, Mapping):
        raise InputError(f"{place}: expected an object with a key for each variable.")
    reader = _Reader()
    document, cases = by_situation(statement.variables, document, place, _number)
    tables: list[tuple[Leaf, Any, str]] = []
    for variable in statement.variables:
        where = f"{place}, {printable(variable.name)}"
        if variable.name not in document:
            raise InputError(f"{place}: there is no value for {excerpt(variable.name)}.")
        value = document[variable.name]
        if isinstance(variable.sort, Set):
            reader.size(value, variable.sort.sort, where)
        tables += [(leaf, reader.table(value, variable.sort, leaf, where), where) for leaf in variable.leaves]
    for key, sort in size_keys(statement).items():
        if key in document:
            reader.size(document[key], sort, f"{place}, {key}")
    world = ExactWorld(Shape(tuple(({S: 1, A: 1, OUTCOMES: 1} | reader.settled_sizes()).items()), 0, 1))
    for leaf, table, where in tables:
        axes = (*leaf.indices, *leaf.own_axes)
        lengths = [
            _longest(table, i) if axis == REAL else world.shape.size(axis) for i, axis in enumerate(axes)
        ]
        if prod(lengths) > MAX_ENTRIES:
            raise InputError(f"{where}: this has more than {MAX_ENTRIES:,} entries.")
        world.assign(leaf.var, np.array(_filled(table, lengths), object).transpose(leaf.order)[..., None])
    world.draw(statement.experiment, cases=cases)
    return world


def size_keys(statement: Statement) -> dict[str, Sort]:
    """The keys that may give the size of a set. A variable named S or A hides that key."""
    keys = {key: sort for sort in SIZE_KEYS for key in (SIZE_KEYS[sort], sort.name)}
    for variable in statement.variables:
        keys.pop(variable.name, None)
        keys |= {variable.name: variable.sort.sort} if isinstance(variable.sort, Set) else {}
    return keys


class _Reader:
    def __init__(self) -> None:
        self._sizes: dict[Sort, int] = {}
        self._elements: dict[Sort, list[tuple[int, str]]] = {}

    def size(self, value: object, sort: Sort, where: str) -> None:
        size = _whole(value, where)
        if not 1 <= size <= MAX_STATED_SIZE:
            raise InputError(f"{where}: expected the size of a set, from 1 to {MAX_STATED_SIZE:,}.")
        if self._sizes.setdefault(sort, size) != size:
            raise InputError(f"{where}: {size} is not the size of this instance.")

    def settled_sizes(self) -> dict[Sort, int]:
        """A set whose size is not given is as small as its elements allow."""
        for sort, elements in self._elements.items():
            least = min(max(max(elements, default=(0, ""))[0] + 1, 1), MAX_STATED_SIZE)
            size = self._sizes.setdefault(sort, least)
            for index, where in elements:
                if not 0 <= index < size:
                    raise InputError(f"{where}: {index} is not one of 0 to {size - 1}.")
        return self._sizes

    def table(self, value: object, kind: Kind, leaf: Leaf, where: str) -> Any:
        """What `value` holds of one leaf, as nested lists."""
        match kind:
            case Function(index, to):
                if not isinstance(value, list | tuple) or not value:
                    raise InputError(f"{where}: expected a list that is not empty.")
                if index != REAL and self._sizes.setdefault(index, len(value)) != len(value):
                    raise InputError(
                        f"{where}: expected {self._sizes[index]} entries, but there are {len(value)}."
                    )
                return [self.table(entry, to, leaf, f"{where}[{i}]") for i, entry in enumerate(value)]
            case Record(fields):
                if not isinstance(value, Mapping) or leaf.field not in value:
                    raise InputError(f"{where}: expected an object with the key {leaf.field!r}.")
                return self.table(value[leaf.field], dict(fields)[leaf.field], leaf, f"{where}.{leaf.field}")
            case Dist(over):
                return self.table(value, function_of(*over, to=Number.REAL), leaf, where)
            case Subset(of):
                if not isinstance(value, list | tuple):
                    raise InputError(f"{where}: expected a list of the indices of its elements.")
                members = {self.table(x, Element(of), leaf, f"{where}[{i}]") for i, x in enumerate(value)}
                if len(members) < len(value):
                    raise InputError(f"{where}: expected the indices of its elements, each once.")
                return members
            case Element(of):
                self._elements.setdefault(of, []).append((_whole(value, where), where))
                return self._elements[of][-1][0]
            case Bool():
                if not isinstance(value, bool):
                    raise InputError(f"{where}: expected true or false.")
                return int(value)
        return _number(value, where)


def _longest(table: Any, depth: int) -> int:
    return max(_longest(row, depth - 1) for row in table) if depth else len(table)


def _filled(table: Any, lengths: Sequence[int]) -> Any:
    """The last element of a Seq repeats, and a Subset is 1 on its members and 0 elsewhere."""
    if isinstance(table, set):
        return [int(i in table) for i in range(lengths[0])]
    if not lengths:
        return table
    rows = [_filled(row, lengths[1:]) for row in table] if lengths[1:] else table
    return rows + rows[-1:] * (lengths[0] - len(rows))


def _number(value: object, where: str) -> Fraction:
    if isinstance(value, (str, float)):
        try:
            return parse_number(str(value))
        except ValueError as error:
            raise InputError(f"{where}: {error}.") from None
    if isinstance(value, bool) or not isinstance(value, (int, Fraction)):
        raise InputError(f"{where}: expected a number.")
    return Fraction(value)


def _whole(value: object, where: str) -> int:
    number = _number(value, where)
    if number.denominator != 1:
        raise InputError(f"{where}: expected a whole number.")
    return int(number)
