"""Sorts: the reals, the booleans, arbitrary finite non-empty sets, and functions between them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class KernelError(Exception):
    """A term is ill-sorted, or a rule does not apply."""


class Sort(NamedTuple):
    """`parts` is (domain, range) for a function sort and empty otherwise."""

    name: str
    parts: tuple[Sort, ...] = ()

    @property
    def is_finite(self) -> bool:
        return not self.parts and self not in (REAL, BOOL)

    @property
    def axes(self) -> tuple[Sort, ...]:
        """The sorts of all arguments of a curried function."""
        return (self.parts[0], *self.parts[1].axes) if self.parts else ()

    @property
    def result(self) -> Sort:
        """The sort that is left once all arguments are given."""
        return self.parts[1].result if self.parts else self

    def at(self, sets: Mapping[Sort, Sort]) -> Sort:
        """With other sorts in the place of some finite ones."""
        return function(*(part.at(sets) for part in self.parts)) if self.parts else sets.get(self, self)

    def __repr__(self) -> str:
        return f"({self.parts[0]} -> {self.parts[1]})" if self.parts else self.name


REAL = Sort("Real")
BOOL = Sort("Bool")


def finite(name: str) -> Sort:
    """The finite non-empty set called `name`. Nothing else is known of it, so theorems hold at every size."""
    sort = Sort(name)
    if not sort.is_finite:
        raise KernelError(f"{name} is not finite")
    return sort


def function(*sorts: Sort) -> Sort:
    """The curried sort `sorts[0] -> ... -> sorts[-1]`."""
    return sorts[0] if len(sorts) == 1 else Sort("->", (sorts[0], function(*sorts[1:])))
