"""The sorts that `given` can declare, as values with structure. The kernel's own are called `Sort`.

Whatever reads, draws, shrinks or shows a variable recurses over its `Kind`, or works on its flat `Leaf`s.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import TypeAlias

from fqi_verify.kernel import REAL, Sort, Var, finite, function


class Number(Enum):
    """A real number, with what is known of it."""

    REAL = "real"
    NATURAL = "natural"
    INTEGER = "integer"
    BOUND = "bound"  # positive: the unit in which other numbers are measured
    BOUNDED = "bounded"  # between the statement's `bounds`
    FRACTION = "fraction"  # at least 0 and below 1


@dataclass(frozen=True)
class Bool:
    """To the kernel it is a real number, which stands for true where it is positive."""


@dataclass(frozen=True)
class Element:
    of: Sort


@dataclass(frozen=True)
class Dist:
    over: tuple[Sort, ...]
    is_positive: bool = False


@dataclass(frozen=True)
class Subset:
    """To the kernel it is a function to `Bool`."""

    of: Sort


@dataclass(frozen=True)
class Function:
    """A function of one index: an element of a finite set, or for a sequence a natural number."""

    index: Sort
    to: Kind

    @property
    def is_sequence(self) -> bool:
        return self.index == REAL


@dataclass(frozen=True)
class Record:
    fields: tuple[tuple[str, Kind], ...]


@dataclass(frozen=True)
class Set:
    """A finite non-empty set of any size. It is a sort of the kernel, so it has no kernel variable."""

    sort: Sort


Scalar: TypeAlias = Number | Bool | Element | Dist | Subset
Kind: TypeAlias = Scalar | Function | Record | Set


def function_of(*indices: Sort, to: Kind) -> Kind:
    return Function(indices[0], function_of(*indices[1:], to=to)) if indices else to


def indices_and_end(kind: Kind) -> tuple[tuple[Sort, ...], Kind]:
    """The inverse of `function_of`."""
    if not isinstance(kind, Function):
        return (), kind
    rest, end = indices_and_end(kind.to)
    return (kind.index, *rest), end


OUTCOMES = finite("Ω'")  # of a claim's draws


def adapted(kind: Kind) -> Kind:
    """A sequence whose elements are random. See `Experiment.predictable` for what they may depend on."""
    return Function(REAL, Function(OUTCOMES, kind))


def is_adapted(kind: Kind) -> bool:
    return indices_and_end(kind)[0][:2] == (REAL, OUTCOMES)


def as_read(kind: Kind) -> Kind:
    """What a variable is on one outcome, as a formula reads it."""
    indices, end = indices_and_end(kind)
    return function_of(*(index for index in indices if index != OUTCOMES), to=end)


def private_set(owner: str) -> Sort:
    """A set that only one variable knows of: the members of a class, or the outcomes of a random variable."""
    return finite(f"#{owner}")


def is_private(sort: Sort) -> bool:
    return sort.name.startswith("#")


@dataclass(frozen=True)
class Leaf:
    """One kernel variable of a declared one: a table of `end`s, at `indices` as the user writes them.

    The kernel variable takes the indices of sequences first, then the others, then those of `end`.
    """

    name: str
    field: str  # of a Record
    indices: tuple[Sort, ...]
    end: Scalar

    @property
    def depth(self) -> int:
        """How many of its indices are those of sequences."""
        return self.indices.count(REAL)

    @property
    def own_axes(self) -> tuple[Sort, ...]:
        match self.end:
            case Dist(over):
                return over
            case Subset(of):
                return (of,)
        return ()

    @property
    def order(self) -> tuple[int, ...]:
        """For each axis of the kernel variable, its place among `indices` and `own_axes`."""
        axes = (*self.indices, *self.own_axes)
        return tuple(sorted(range(len(axes)), key=lambda i: axes[i] != REAL))

    @cached_property
    def var(self) -> Var:
        axes = (*self.indices, *self.own_axes)
        result = self.end.of if isinstance(self.end, Element) else REAL
        return Var(self.name, function(*(axes[i] for i in self.order), result))


@dataclass(frozen=True)
class Variable:
    """One key of a witness. It is `ambient` if it belongs to the claim's own model, and is not in `given`."""

    name: str
    sort: Kind
    is_ambient: bool = False

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(_leaves(self.sort, Leaf(self.name, "", (), Number.REAL)))

    @property
    def parts(self) -> tuple[Var, ...]:
        return tuple(leaf.var for leaf in self.leaves)

    @property
    def depth(self) -> int:
        return self.leaves[0].depth if self.leaves else 0


def _leaves(kind: Kind, above: Leaf) -> Iterator[Leaf]:
    match kind:
        case Function(index, to):
            yield from _leaves(to, replace(above, indices=(*above.indices, index)))
        case Record(fields):
            for name, inner in fields:
                yield from _leaves(inner, replace(above, name=f"{above.name}.{name}", field=name))
        case Set():
            return
        case _:
            yield replace(above, end=kind)
