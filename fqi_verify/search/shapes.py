"""The sizes of an instance, and the sets that they belong to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from fqi_verify.discounted import A, S, U
from fqi_verify.inspection import subterms
from fqi_verify.kernel import REAL, Lam, Primitive, Sort, Term, Var
from fqi_verify.language.kinds import Set, is_private
from fqi_verify.language.statement import Statement

MAX_CELLS = 12_000  # of one table, apart from the indices of a Seq
MAX_COUNT = 2000
MAX_LENGTH = 130


@dataclass(frozen=True)
class Shape:
    """The size of each finite sort, the bound on the Nats that count steps, and the length of each Seq."""

    sizes: tuple[tuple[Sort, int], ...]
    limit: int
    length: int
    most_steps: int = 0  # if not 0, floats pass over the instances that compute a larger count

    def size(self, sort: Sort) -> int:
        return self.length if sort == REAL else dict(self.sizes)[sort]

    def cells(self, axes: Sequence[Sort]) -> int:
        return prod(self.size(axis) for axis in axes if axis != REAL)

    def resized(self, sort: Sort, size: int) -> Shape:
        if sort == REAL:
            return replace(self, length=size)
        return replace(self, sizes=tuple((s, size if s == sort else n) for s, n in self.sizes))


def is_declared(sort: Sort) -> bool:
    """Whether it is a `Set` of the user's own."""
    return sort.is_finite and sort not in (S, A, U) and not is_private(sort)


def finite_sorts(terms: Sequence[Term]) -> list[Sort]:
    """The finite sorts that the terms depend on, with S and A first."""
    found: set[Sort] = set()
    for t in subterms(*terms):
        pending = [t.over if isinstance(t, Primitive) else t.domain if isinstance(t, Lam) else t.sort]
        while pending:
            sort = pending.pop()
            pending += sort.parts
            found.update([sort] if sort.is_finite else [])
    return sorted(found, key=lambda sort: (sort != S, sort != A, sort.name))


def sets_of(statement: Statement, terms: Sequence[Term]) -> list[Sort]:
    """The sets that an instance has: those of the terms and of the variables, and those that are declared."""
    declared = [Var(v.name, v.sort.sort) for v in statement.variables if isinstance(v.sort, Set)]
    return finite_sorts([*terms, *declared, *(part for v in statement.variables for part in v.parts)])
