"""The simplex method of Dutertre and de Moura, in exact arithmetic, for a point or for Farkas's weights."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Literal, NamedTuple

from flint import fmpq

Sign = Literal["==", ">=", ">"]
Value = tuple[fmpq, fmpq]  # a number, and a multiple of a positive infinitesimal

ZERO, ONE = fmpq(0), fmpq(1)
NOTHING: Value = (ZERO, ZERO)


class Exhausted(Exception):
    """The search has used up its work."""


class Budget:
    """Work is counted, in units of about one operation on rationals, so the load changes no answer."""

    def __init__(self, work: float) -> None:
        self.left = work

    def spend(self, work: float) -> None:
        self.left -= work
        if self.left < 0:
            raise Exhausted


class Row(NamedTuple):
    """The constant, plus each unknown times its coefficient, compares so with 0."""

    coefficients: Mapping[Hashable, fmpq]
    constant: fmpq
    sign: Sign


class Simplex:
    """A tableau that keeps its rows and its point from one question to the next.

    Each unknown and each row is a numbered variable. Only the variables of the rows in question have bounds.
    The unknowns start at 0, or if `scattered` far apart, so that few sums of them are equal by chance.
    """

    def __init__(self, budget: Budget, *, scattered: bool = False) -> None:
        self._budget, self._scattered = budget, scattered
        self._unknowns: dict[Hashable, int] = {}
        self._rows: dict[int, Row] = {}
        self._values: list[Value] = []
        self._basic: dict[int, dict[int, fmpq]] = {}  # in terms of the variables that are not

    def add(self, row: Row) -> int:
        """The number by which to ask about a row."""
        combination: dict[int, fmpq] = {}
        a, b = row.constant, ZERO
        for unknown, c in row.coefficients.items():
            x = self._number(unknown)
            a, b = a + c * self._values[x][0], b + c * self._values[x][1]
            self._add_multiple(combination, c, self._basic.get(x, {x: ONE}))
        number = len(self._values)
        self._rows[number], self._basic[number] = row, combination
        self._values.append((a, b))
        return number

    def value(self, unknown: Hashable) -> Value:
        """At the point that the last question found."""
        return self._values[self._number(unknown)]

    def _number(self, unknown: Hashable) -> int:
        if unknown not in self._unknowns:
            self._unknowns[unknown] = len(self._values)
            self._values.append((fmpq((len(self._unknowns) + 9) ** 3), ZERO) if self._scattered else NOTHING)
        return self._unknowns[unknown]

    def contradiction(self, numbers: Iterable[int]) -> dict[int, fmpq] | None:
        """Weights with which the unknowns of these rows cancel and leave a falsehood, or None at a point."""
        least = {x: (ZERO, ONE) if self._rows[x].sign == ">" else NOTHING for x in sorted(numbers)}
        fixed = {x for x in least if self._rows[x].sign == "=="}
        values = self._values

        def is_off(x: int) -> bool:
            return values[x] != NOTHING if x in fixed else values[x] < least[x]

        for x in least:
            if x not in self._basic and is_off(x):
                self._move(x, least[x][0] - values[x][0], least[x][1] - values[x][1])
        # Bland's rule, the least variable each time, cannot cycle.
        while (x := next((x for x in least if x in self._basic and is_off(x)), -1)) >= 0:
            self._budget.spend(len(values))
            row, way = self._basic[x], ONE if values[x] < least[x] else -ONE
            free = [
                y
                for y, c in row.items()
                if y not in least or (y not in fixed and (c * way > 0 or values[y] > least[y]))
            ]
            if not free:
                return {x: way, **{y: -c * way for y, c in row.items()}}
            y = min(free, key=lambda y: (y in least, y))
            self._move(y, (least[x][0] - values[x][0]) / row[y], (least[x][1] - values[x][1]) / row[y])
            self._pivot(x, y)
        return None

    def _move(self, y: int, a: fmpq, b: fmpq) -> None:
        for x, c in [(y, ONE), *((x, row[y]) for x, row in self._basic.items() if y in row)]:
            self._values[x] = self._values[x][0] + c * a, self._values[x][1] + c * b

    def _pivot(self, x: int, y: int) -> None:
        old = self._basic.pop(x)
        scale = 1 / old.pop(y)
        new = {x: scale, **{z: -c * scale for z, c in old.items()}}
        for row in self._basic.values():
            if y in row:
                self._add_multiple(row, row.pop(y), new)
        self._basic[y] = new

    def _add_multiple(self, row: dict[int, fmpq], c: fmpq, other: Mapping[int, fmpq]) -> None:
        self._budget.spend(len(other) * (1 + c.height_bits() // 64))
        for x, d in other.items():
            if total := row.get(x, ZERO) + c * d:
                row[x] = total
            else:
                del row[x]
