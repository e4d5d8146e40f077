"""What a piece of a formula denotes: a term, with the condition under which it is defined.

Division, roots and logarithms are total in the kernel. So each piece carries its own condition, and a formula
`holds` only where that is met.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from fqi_verify.kernel import (
    AND,
    BOOL,
    FALSE,
    ITE,
    REAL,
    TRUE,
    App,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    bind,
    conjunction,
    eq,
    operands,
    temporary,
)
from fqi_verify.language.kinds import (
    Bool,
    Dist,
    Kind,
    Number,
    Record,
    Set,
    Subset,
    indices_and_end,
    is_private,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.shapes import USUAL, element, extends, shape
from fqi_verify.language.sorts import CLASS, MODEL

Axes = tuple[Sort, ...]


class Refusal(Exception):
    """A piece of a formula makes no sense. The reader adds the place."""


@lru_cache(maxsize=4096)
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
    """A number, an element of a set, or a function with such values.

    `defined` and `finite` are formulas, or functions of the same point as `term` where they vary with it.
    The other fields record what is known without a condition.
    """

    term: Term
    defined: Term = TRUE
    finite: Term = TRUE  # where it is false, the value is +infinity and `term` means nothing
    mass_axes: int = 0  # it is a distribution over this many of its last axes
    natural: bool = False
    integer: bool = False
    is_boolean: bool = False  # each entry stands for the truth value of `entry > 0`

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
        """Whether arithmetic applies: it is a number or a real function on finite sets."""
        return self.term.sort.result == REAL and self.is_table and not self.is_boolean

    @property
    def is_table(self) -> bool:
        return _is_table(self.term.sort)

    @property
    def is_subset(self) -> bool:
        return self.is_boolean and len(self.axes) == 1 and self.is_table

    @property
    def is_class(self) -> bool:
        return self.axes[1:] == USUAL and is_private(self.axes[0])

    def at(self, *point: Term) -> Value:
        """The value at a point that gives every axis."""
        if not (point or self.term.sort.parts or self.mass_axes):
            return self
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
        if self.defined is TRUE and self.finite is TRUE:
            return TRUE
        point = [temporary(axis) for axis in self.axes]
        here = self.at(*point)
        return everywhere(point, both(here.defined, here.finite))

    def as_distributions(self) -> Value:
        """A function to the elements of a set, as the one to the distributions that are sure of each."""
        if not (self.axes and self.term.sort.result.is_finite):
            return self

        def mass(*x: Term) -> Value:
            here = self.at(*x[:-1])
            return replace(here, term=defs.indicator(eq(x[-1], here.term)))

        return replace(spread((*self.axes, self.term.sort.result), mass), mass_axes=1)

    def extended(self, axes: Axes) -> Value:
        """The same value as a function on `axes` that ignores the new ones."""
        if axes == self.axes and self.is_numeric:
            return self
        if not (self.is_numeric and extends(self.axes, axes)):
            raise Refusal(f"this is {describe(self)}, but {shape(axes)} is needed.")
        return spread(axes, lambda *x: self.at(*x[: len(self.axes)]))


@cache
def _is_table(sort: Sort) -> bool:
    return all(axis.is_finite and not is_private(axis) for axis in sort.axes)


@dataclass(frozen=True)
class Bundle:
    """A model, or a Seq of models or of random variables: several terms that are indexed together."""

    kind: Record
    parts: tuple[Term, ...]
    depth: int
    defined: Term = TRUE

    @property
    def terms(self) -> tuple[Term, ...]:
        return *self.parts, self.defined


@dataclass(frozen=True)
class Domain:
    """What a generator runs over: element(i) for each i of a sort, or below `length`, that it `visits`.

    A range also tells whether it `contains` a natural number.
    """

    sort: Sort
    element: Callable[[Term], Item]
    length: Term | None = None
    defined: Term = TRUE
    visits: Callable[[Term], Term] = lambda _: TRUE
    contains: Callable[[Term], Term] | None = None
    kind: Kind | None = None  # of a sort that is not a set

    @property
    def is_naturals(self) -> bool:
        return self.kind == Number.NATURAL

    @property
    def is_finite(self) -> bool:
        return self.sort.is_finite or self.length is not None

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.defined,) if self.length is None else (self.defined, self.length)


Item = Value | Truth | Bundle | Domain


def spread(axes: Axes, at: Callable[..., Value]) -> Value:
    """The function whose value at each point is `at(point)`."""
    point = [temporary(axis) for axis in axes]
    return bound(point, at(*point))


def bound(point: Sequence[Var], here: Value) -> Value:
    """The function that takes `point` to one number or element."""
    if not point:
        return here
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


def common_axes(*values: Value) -> Axes:
    for value in values:
        if not value.is_numeric:
            raise Refusal(f"{describe(value)} is not a number or a real function.")
    return widest_axes(*values)


def widest_axes(*values: Value) -> Axes:
    widest = max(values, key=lambda value: len(value.axes))
    for value in values:
        if not (value.is_table and extends(value.axes, widest.axes)):
            raise Refusal(f"{describe(value)} and {describe(widest)} cannot be combined.")
    return widest.axes


def alike(*values: Value) -> tuple[Value, ...]:
    """Beside a real function, one such as `X -> Y` is the table of its probabilities."""
    is_mixed = any(value.is_numeric and len(value.axes) > 1 for value in values)
    return tuple(value.as_distributions() for value in values) if is_mixed else values


def pointwise(operation: Callable[..., Value], *values: Value) -> Value:
    values = alike(*values)
    axes = common_axes(*values)
    return spread(axes, lambda *x: operation(*(value.at(*x[: len(value.axes)]) for value in values)))


def describe(item: Item) -> str:
    match item:
        case Truth():
            return "a statement"
        case Domain():
            return "a set to run over"
        case Bundle():
            return "a Seq or a function" if item.depth else f"an {MODEL}"
    if item.axes[:1] == (REAL,):
        return "a Seq"
    if item.is_class:
        return f"a {CLASS}"
    if item.is_boolean:
        return f"a Subset[{item.axes[0]}]" if item.is_subset else "a table of truth values"
    if (result := item.term.sort.result) != REAL:
        return (
            f"a function from {', '.join(map(str, item.axes))} to {result}" if item.axes else element(result)
        )
    return shape(item.axes)


def truth_of(entry: Value) -> Truth:
    """What an entry of a table of truth values says."""
    t = entry.term
    is_stored = isinstance(t, App) and t.head is ITE and t.args[1:] == (Num(1), Num(0))
    return Truth.of(t.args[0] if isinstance(t, App) and is_stored else t > 0, entry.defined)


def item_of(kind: Kind, parts: Sequence[Term]) -> Item:
    """What a variable denotes, given its kernel variables with their indices in the order typed."""
    indices, end = indices_and_end(kind)
    if isinstance(end, Set):
        return Domain(end.sort, Value)
    if isinstance(end, Record):
        return Bundle(end, tuple(parts), len(indices))
    if kind == Bool():
        return truth_of(Value(parts[0]))
    return Value(
        parts[0],
        mass_axes=len(end.over) if isinstance(end, Dist) else 0,
        natural=end == Number.NATURAL,
        integer=end in (Number.NATURAL, Number.INTEGER),
        is_boolean=isinstance(end, Bool | Subset),
    )


def as_value(item: Item) -> Value:
    if isinstance(item, Value):
        return item
    advice = " For its indicator, write where(..., 1, 0)." if isinstance(item, Truth) else ""
    raise Refusal(f"this is {describe(item)}, but a value is needed.{advice}")


def as_truth(item: Item) -> Truth:
    if isinstance(item, Truth):
        return item
    raise Refusal(f"this is {describe(item)}, but a statement is needed, such as a comparison.")
