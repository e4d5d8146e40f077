"""What a piece of a formula denotes: a term, with the condition under which it is defined.

Division, roots and logarithms are total in the kernel. So each piece carries its own condition, and a formula
`holds` only where that is met.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from fqi_verify.kernel import (
    AND,
    BOOL,
    FALSE,
    NAT,
    REAL,
    TRUE,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    bind,
    conjunction,
    operands,
    temporary,
)
from fqi_verify.language import definitions as defs
from fqi_verify.language.definitions import PAIR, TRANSITION, A, S
from fqi_verify.language.kinds import Record

Axes = tuple[Sort, ...]

_SHAPES = {
    (): "a number",
    (S,): "a VFunction",
    (A,): "a function of the action",
    PAIR: "a QFunction",
    (S, A, S): "a function of (s, a, t)",
    TRANSITION: "a function of a row of data",
}


class Refusal(Exception):
    """A piece of a formula makes no sense. The reader adds the place."""


def both(*parts: Term) -> Term:
    return FALSE if FALSE in parts else conjunction(parts)


def negated(p: Term) -> Term:
    return FALSE if p is TRUE else TRUE if p is FALSE else ~p


def provided(p: Term, q: Term) -> Term:
    """p => q"""
    return q if p is TRUE or q is TRUE else TRUE if p is FALSE else p >> q


def everywhere(bound: Sequence[Var], condition: Term) -> Term:
    """The condition at all values of `bound`, where a real variable ranges over the naturals."""
    parts = operands(AND, condition)
    varying = conjunction(part for part in parts if part.free.intersection(bound))
    for x in reversed(bound if varying is not TRUE else []):
        varying = defs.always(abstract([x], varying)) if x.sort == REAL else bind("forall", [x], varying)
    return both(*(part for part in parts if part.free.isdisjoint(bound)), varying)


@dataclass(frozen=True)
class Truth:
    """See `Formula`.

    One that compares functions speaks of all their points. It can also be read at one point: `compared` are
    those functions, and `locally` gives that reading.
    """

    plain: Term
    defined: Term
    holds: Term
    compared: tuple[Value, ...] = ()
    locally: Callable[..., Truth] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, plain: Term, defined: Term = TRUE) -> Truth:
        return cls(plain, defined, both(defined, plain))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.plain, self.defined, self.holds

    def at(self, *point: Term) -> Truth:
        return self.locally(*point) if self.locally else self

    def given(self, condition: Term) -> Truth:
        def guarded(x: Truth) -> Truth:
            return Truth(x.plain, both(condition, x.defined), both(condition, x.holds))

        return connected(guarded, self)

    def is_same(self, other: Truth) -> Truth:
        same = (self.plain >> other.plain) & (other.plain >> self.plain)
        return Truth.of(same, both(self.defined, other.defined))

    def negation(self) -> Truth:
        return Truth.of(negated(self.plain), self.defined)

    def and_then(self, other: Truth) -> Truth:
        defined = both(self.defined, provided(self.plain, other.defined))
        return Truth(both(self.plain, other.plain), defined, both(self.holds, other.holds))

    def or_else(self, other: Truth) -> Truth:
        defined = both(self.defined, provided(negated(self.plain), other.defined))
        return Truth(self.plain | other.plain, defined, both(self.defined, self.plain | other.holds))

    def implies(self, other: Truth) -> Truth:
        defined = both(self.defined, provided(self.plain, other.defined))
        return Truth(self.plain >> other.plain, defined, both(self.defined, self.plain >> other.holds))

    def throughout(self, bound: Sequence[Var]) -> Truth:
        """True at every point, and defined only if it is defined at every point."""
        return Truth.of(bind("forall", bound, self.plain), everywhere(bound, self.defined))


@dataclass(frozen=True)
class Value:
    """A number, an element of S or A, or a function with such values.

    `defined` and `finite` are formulas, or functions of the same point as `term` where they vary with it.
    The other fields record what is known without a condition.
    """

    term: Term
    defined: Term = TRUE
    finite: Term = TRUE  # where it is false, the value is +infinity and `term` means nothing
    mass_axes: int = 0  # it is a distribution over this many of its last axes
    natural: bool = False
    integer: bool = False

    @classmethod
    def number(cls, n: Num, defined: Term = TRUE) -> Value:
        whole = n.value.denominator == 1
        return cls(n, defined, natural=whole and n.value >= 0, integer=whole)

    @property
    def axes(self) -> Axes:
        return self.term.sort.axes

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.term, self.defined, self.finite

    @property
    def is_numeric(self) -> bool:
        """Whether arithmetic applies: it is a number or a real function of states and actions."""
        return self.term.sort.result == REAL and all(axis in TRANSITION for axis in self.axes)

    @property
    def is_class(self) -> bool:
        return self.axes[1:] == PAIR and self.axes[0] not in (REAL, *TRANSITION)

    def at(self, *point: Term) -> Value:
        """The value at a point that gives every axis."""
        defined, finite = (p if p.sort == BOOL else p(*point) for p in (self.defined, self.finite))
        return replace(self, term=self.term(*point), defined=defined, finite=finite, mass_axes=0)

    def given(self, condition: Term) -> Value:
        if condition is TRUE:
            return self

        def guarded(*x: Term) -> Value:
            return replace(self.at(*x), defined=both(condition, self.at(*x).defined))

        return replace(spread(self.axes, guarded), mass_axes=self.mass_axes)

    def usable(self) -> Term:
        """The condition that it is defined and finite at every point."""
        point = [temporary(axis) for axis in self.axes]
        here = self.at(*point)
        return everywhere(point, both(here.defined, here.finite))

    def extended(self, axes: Axes) -> Value:
        """The same value as a function on `axes` that ignores the new ones."""
        if axes == self.axes and self.is_numeric:
            return self
        if not (self.is_numeric and extends(self.axes, axes)):
            raise Refusal(f"this is {describe(self)}, but {shape(axes)} is needed.")
        return spread(axes, lambda *x: self.at(*x[: len(self.axes)]))


@dataclass(frozen=True)
class Bundle:
    """An MDP, or a Seq of MDPs or of random variables: several terms that are indexed together."""

    kind: Record
    parts: tuple[Term, ...]
    depth: int
    defined: Term = TRUE

    @property
    def terms(self) -> tuple[Term, ...]:
        return *self.parts, self.defined


@dataclass(frozen=True)
class Domain:
    """What a generator runs over: a finite sort, or element(i) for every `stride`-th i below `length`."""

    sort: Sort
    element: Callable[[Term], Value]
    length: Term | None = None
    defined: Term = TRUE
    stride: int = 1

    def visits(self, i: Term) -> Term:
        return TRUE if self.stride == 1 else NAT(i / self.stride)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.defined,) if self.length is None else (self.defined, self.length)


Item = Value | Truth | Bundle | Domain


def spread(axes: Axes, at: Callable[..., Value]) -> Value:
    """The function whose value at each point is `at(point)`."""
    point = [temporary(axis) for axis in axes]
    here = at(*point)
    defined, finite = (abstract(point, p) if p.free.intersection(point) else p for p in here.terms[1:])
    return replace(here, term=abstract(point, here.term), defined=defined, finite=finite)


def connected(connective: Callable[..., Truth], *parts: Truth) -> Truth:
    """The connective of whole statements, which at a point is the connective of their readings there."""
    whole, compared = connective(*parts), {value.axes: value for part in parts for value in part.compared}
    if not compared:
        return whole
    locally = cache(lambda *x: connective(*(part.at(*x) for part in parts)))
    return replace(whole, compared=tuple(compared.values()), locally=locally)


def where_positive(weights: Value, g: Value) -> Term:
    """That g is defined and finite wherever a distribution on the same axes, or each of several, has mass."""
    point = [temporary(axis) for axis in g.axes]
    parts = operands(AND, both(*g.at(*point).terms[1:]))
    varying = both(*(part for part in parts if part.free.intersection(point)))
    constant = (part for part in parts if part.free.isdisjoint(point))
    return both(*constant, everywhere(point, provided(weights.term(*point) > 0, varying)))


def extends(axes: Axes, wider: Axes) -> bool:
    """A VFunction beside P[s, a, t] could be a function of s or of t, so only a number extends to that."""
    return not axes or axes == wider or (wider in (PAIR, TRANSITION) and wider[: len(axes)] == axes)


def common_axes(*values: Value) -> Axes:
    widest = max(values, key=lambda value: len(value.axes))
    for value in values:
        if not value.is_numeric:
            raise Refusal(f"{describe(value)} is not a number or a real function.")
        if not extends(value.axes, widest.axes):
            raise Refusal(f"{describe(value)} and {describe(widest)} cannot be combined.")
    return widest.axes


def pointwise(operation: Callable[..., Value], *values: Value) -> Value:
    axes = common_axes(*values)
    return spread(axes, lambda *x: operation(*(value.at(*x[: len(value.axes)]) for value in values)))


def shape(axes: Axes) -> str:
    return _SHAPES.get(axes, f"a function of {len(axes)} indices")


def describe(item: Item) -> str:
    match item:
        case Truth():
            return "a statement"
        case Domain():
            return "a set to run over"
        case Bundle():
            return "a Seq" if item.depth else "an MDP"
    if item.axes[:1] == (REAL,):
        return "a Seq"
    if item.is_class:
        return "a FunctionClass"
    return {S: "a State", A: "an Action"}.get(item.term.sort) or shape(item.axes)
