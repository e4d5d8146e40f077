"""Reading the JSON of a witness back into an exact instance."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, parse_number, printable
from fqi_verify.kernel import REAL, Sort, Var
from fqi_verify.language.definitions import A, S
from fqi_verify.language.kinds import Variable
from fqi_verify.language.statement import Statement
from fqi_verify.search.shapes import Shape
from fqi_verify.search.worlds import ExactWorld

SIZE_KEYS = {S: "|S|", A: "|A|"}
MAX_STATED_SIZE = 10_000


def part_key(variable: Variable, part: Var) -> str:
    """The key of a part within a value that has several: "P", "r", "values" or "probs"."""
    return part.name.removeprefix(f"{variable.name}.")


def read_instance(statement: Statement, document: object, place: str) -> ExactWorld:
    """Raises an InputError if the document has the wrong form. It need not meet the hypotheses."""
    if not isinstance(document, Mapping):
        raise InputError(f"{place}: expected an object with a key for each variable.")
    reader = _Reader()
    tables: dict[Var, Any] = {}
    for variable in statement.variables:
        where = f"{place}, {printable(variable.name)}"
        if variable.name not in document:
            raise InputError(f"{place}: there is no value for {excerpt(variable.name)}.")
        for part in variable.parts:
            value, name = document[variable.name], where
            if len(variable.parts) > 1:
                key = part_key(variable, part)
                value, name = _picked(value, key, variable.depth, where), f"{where}.{key}"
            tables[part] = reader.table(value, part.sort, name)
    for sort, key in SIZE_KEYS.items():
        if key in document:
            size = _whole(document[key], f"{place}, {key}")
            if not 1 <= size <= MAX_STATED_SIZE or reader.sizes.setdefault(sort, size) != size:
                raise InputError(f"{place}, {key}: {size} is not the size of this instance.")
    for sort, index, where in reader.elements:
        reader.sizes.setdefault(
            sort, min(1 + max(i for s, i, _ in reader.elements if s == sort), MAX_STATED_SIZE)
        )
        if not 0 <= index < reader.sizes[sort]:
            raise InputError(f"{where}: {index} is not one of 0 to {reader.sizes[sort] - 1}.")
    world = ExactWorld(Shape(tuple(({S: 1, A: 1} | reader.sizes).items()), 0, 1))
    for part, table in tables.items():
        world.assign(part, np.array(table, dtype=object)[..., None])
    return world


class _Reader:
    def __init__(self) -> None:
        self.sizes: dict[Sort, int] = {}
        self.elements: list[tuple[Sort, int, str]] = []

    def table(self, value: object, sort: Sort, where: str) -> Any:
        if sort == REAL:
            return _number(value, where)
        if not sort.parts:
            self.elements.append((sort, _whole(value, where), where))
            return self.elements[-1][1]
        axis, rest = sort.parts
        if not isinstance(value, list | tuple) or not value:
            raise InputError(f"{where}: expected a list that is not empty.")
        if axis != REAL and self.sizes.setdefault(axis, len(value)) != len(value):
            raise InputError(f"{where}: expected {self.sizes[axis]} entries, but there are {len(value)}.")
        rows = [self.table(entry, rest, f"{where}[{i}]") for i, entry in enumerate(value)]
        if rest.parts and rest.parts[0] == REAL:  # the last element of a Seq repeats
            longest = max(map(len, rows))
            rows = [row + row[-1:] * (longest - len(row)) for row in rows]
        return rows


def _picked(value: object, key: str, depth: int, where: str) -> object:
    if depth and isinstance(value, list | tuple):
        return [_picked(entry, key, depth - 1, f"{where}[{i}]") for i, entry in enumerate(value)]
    if depth or not isinstance(value, Mapping) or key not in value:
        raise InputError(f"{where}: expected {'a list' if depth else f'an object with the key {key!r}'}.")
    return value[key]


def _number(value: object, where: str) -> Fraction:
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return Fraction(value)
    if not isinstance(value, str | float):
        raise InputError(f"{where}: expected a number.")
    try:
        return parse_number(str(value))
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from None


def _whole(value: object, where: str) -> int:
    number = _number(value, where)
    if number.denominator != 1:
        raise InputError(f"{where}: expected a whole number.")
    return int(number)
