"""A term at one instance, as arithmetic in the entries of a few open variables.

Whatever cannot be written so becomes a further unknown, with the facts that are known of it. So a ground
formula that follows from `facts` is true of the term at every value of the open variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import product
from math import ceil, prod
from typing import TypeAlias

import numpy as np
from flint import fmpq

from fqi_verify.evaluation.meanings.spaces import MAX_CORNERS, Space
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import Value
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import (
    ADD,
    BOOL,
    FALSE,
    NAT,
    OR,
    REAL,
    TRUE,
    App,
    Defined,
    KernelError,
    Num,
    Primitive,
    Sort,
    Term,
    Var,
    joined,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.denoting.values import both, negated, provided
from fqi_verify.language.kinds import Dist, Number
from fqi_verify.language.meanings import analysis, optima, symbols
from fqi_verify.language.meanings import definitions as defs

Evaluate: TypeAlias = Callable[[Walk, Term], Value]
Index: TypeAlias = tuple[int, ...]
Coordinates: TypeAlias = Callable[[Index], Term]  # the entries of a table, but for the last of a distribution

MAX_TERMS, MAX_STEPS, MAX_VERTICES = 4000, 40, 512
_INSTANCES = 8  # of a quantifier within another
_GRID = 2**40  # of the bounds on an irrational number

# Moving one row of their last argument moves these along a segment, so they lie in the hull of the corners.
_IN_HULL = ("@V", "@d")
_MEANS = ("@peak",)  # each is a supremum of means of its last argument


class TooLong(Exception):
    """The ground term would be too long to be of use."""


def is_exactly(t: Term, definition: defs.Definition) -> bool:
    """Whether `t` applies this definition, and not another of its name."""
    arguments = definition.match(t)
    try:
        return arguments is not None and t is definition(*arguments)
    except KernelError:
        return False


def entry(space: Space, shape: Index, coordinates: Coordinates, index: Index) -> Term:
    rows, last = index[: len(index) - space.mass_axes], shape[len(index) - space.mass_axes :]
    if not space.mass_axes or index[len(rows) :] != tuple(n - 1 for n in last):
        return coordinates(index)
    return 1 - joined(ADD, [coordinates((*rows, *other)) for other in list(np.ndindex(last))[:-1]], Num(0))


def _fact_at(symbol: Var, arguments: Sequence[Term]) -> App:
    """That the guard of a symbol gives its equation, at these arguments."""
    fact = symbols.fact(symbol)
    for argument in arguments:
        assert isinstance(fact, App)
        fact = fact.args[0](argument)
    assert isinstance(fact, App)
    return fact


class Ground:
    def __init__(self, walk: Walk, evaluate: Evaluate) -> None:
        self.walk, self._evaluate = walk, evaluate
        self.facts: list[Term] = []
        self.unknowns: list[Var] = []
        self._simplices: list[tuple[str, list[Var]]] = []
        self._dependent = 0  # how many unknowns stand for something that varies with an open variable
        self._open: dict[Var, tuple[Space, Coordinates]] = {}
        self._done: dict[Term, Term] = {}
        self._solved: set[Term] = set()

    def variable(self, space: Space, coordinates: Coordinates) -> Var:
        """An open variable. Its coordinates must keep it within the space."""
        x = Var(f"#open{len(self.walk.values)}.{len(self._open)}", space.sort)
        self._open[x], self._done[space.guard(x)] = (space, coordinates), TRUE
        return x

    def anywhere(self, space: Space, name: str) -> Coordinates:
        """Unknown coordinates, each named for its index."""
        if not isinstance(space.end, Number | Dist):
            raise Undecided("the entries of this table are not numbers")
        shape = space.shape(self.walk.sizes)
        own = list(np.ndindex(shape[len(shape) - space.mass_axes :]))

        @cache
        def line(rows: Index) -> dict[Index, Var]:
            indices = [(*rows, *i) for i in (own[:-1] if space.mass_axes else own)]
            found = {index: Var(name + "".join(f".{i}" for i in index)) for index in indices}
            xs = list(found.values())
            self.unknowns += xs
            if space.mass_axes:
                self._simplices.append((name, xs))
                self.facts += [*(x >= 0 for x in xs), joined(ADD, xs, Num(0)) <= 1]
            elif space.end != Number.REAL:
                self.facts.append(NAT(xs[0]) if space.end == Number.NATURAL else optima.is_whole(xs[0]))
            return found

        return lambda index: line(index[: len(index) - space.mass_axes])[index]

    def given(self, sort: Sort, data: Array) -> Var:
        """A variable with this value."""
        x = Var(f"#given{len(self.walk.values)}", sort)
        self.walk.assign(x, data)
        return x

    def known(self, t: Term) -> object:
        """The value of a term that has no open variable."""
        if not t.free.isdisjoint(self._open):
            raise Undecided("an index depends on a quantified variable")
        return self._evaluate(self.walk, t).flat[0]

    def of(self, t: Term) -> Term:
        """A number or a formula."""
        if t not in self._done:
            if len(self._done) > MAX_TERMS:
                raise TooLong
            try:
                self._done[t] = self._constant(t) if t.free.isdisjoint(self._open) else self._varying(t)
            except Undecided:
                self._done[t] = self._unknown(t.sort)
        return self._done[t]

    def at_vertices(self, t: Term, name: str | None = None) -> Iterator[Term] | None:
        """A ground number at the corners of all simplices, or those of one name, if it is affine in each."""
        simplices = [xs for own, xs in self._simplices if name in (None, own) and not t.free.isdisjoint(xs)]
        for monomial, xs in product(polynomial(t), simplices):
            within = [atom for atom in monomial if not atom.free.isdisjoint(xs)]
            if len(within) > 1 or not set(within) <= set(xs):
                return None
        if prod(len(xs) + 1 for xs in simplices) > MAX_VERTICES:
            return None
        corners = product(*([None, *xs] for xs in simplices))
        return (
            normal(substitute(t, {x: Num(int(x in corner)) for xs in simplices for x in xs}))
            for corner in corners
        )

    def _unknown(self, sort: Sort, *, is_constant: bool = False) -> Var:
        self._dependent += not is_constant
        self.unknowns.append(Var(f"u{len(self.unknowns)}", sort))
        return self.unknowns[-1]

    def _constant(self, t: Term) -> Term:
        return self.number(self.known(t)) if t.sort == REAL else self._truth(self.known(t))

    def _truth(self, truth: reals.Real) -> Term:
        return TRUE if truth > 0 else FALSE if truth < 0 else self._unknown(BOOL, is_constant=True)

    def number(self, x: reals.Real) -> Term:
        if type(x) is fmpq:
            return Num(Fraction(int(x.p), int(x.q)))
        unknown = self._unknown(REAL, is_constant=True)
        if isinstance(x, reals.Surd | reals.Between):
            ends = reals.enclosed(x)
            for end, sign in ((ends.low, -1), (ends.high, 1)):
                mantissa, exponent = map(int, end.man_exp())
                if abs(exponent) < reals.MAX_BITS:
                    outward = ceil(sign * mantissa * Fraction(2) ** exponent * _GRID)
                    self.facts.append(sign * unknown <= Fraction(outward, _GRID))
        return unknown

    def _natural(self, t: Term) -> int:
        """An element of a set, or a natural number."""
        n: reals.Real = self.known(t)
        if t.sort == REAL and not (type(n) is fmpq and n.q == 1 and 0 <= n <= MAX_STEPS):
            raise Undecided("an index is not a small natural number")
        return int(n)

    def _elements(self, X: Sort) -> list[Var]:
        elements = [Var(f"#element{i}", X) for i in range(self.walk.sizes[X])]
        for i, x in enumerate(elements):
            self.walk.values.setdefault(x, np.array([i]))
        return elements

    def _below(self, n: Term, f: Term) -> list[Term]:
        return [self.of(f(i)) for i in range(self._natural(defs.larger(n, 0)))]

    def _varying(self, t: Term) -> Term:
        head, arguments = (t.head, t.args) if isinstance(t, App) else (t, ())
        if isinstance(head, Var) and head in self._open:
            space, coordinates = self._open[head]
            return entry(
                space, space.shape(self.walk.sizes), coordinates, tuple(map(self._natural, arguments))
            )
        if isinstance(head, Defined):
            if is_exactly(t, defs.all_below):
                return both(*self._below(*arguments))
            if any(is_exactly(t, d) for d in (optima.supremum, optima.has_supremum, optima.has_maximum)):
                return self._optimum(t.sort, *arguments)
            if head.name not in analysis.SEALED:
                return self.of(head.body(*arguments))
        if isinstance(head, Primitive):
            return self._primitive(head, arguments)
        if isinstance(head, Var) and head.sort.parts and head is symbols.recursion(head.sort.parts[0]):
            first, following, n, *at = arguments
            k = self._natural(n)
            return self.of((following(k - 1, head(first, following, k - 1)) if k else first)(*at))
        if isinstance(head, Var) and head.name in _IN_HULL and symbols.is_symbol(head):
            return self._solution(head, arguments)
        if isinstance(head, Var) and head.name in _MEANS and symbols.is_symbol(head):
            return self._among_entries(head, arguments)
        raise Undecided("nothing is known of this term")

    def _primitive(self, head: Primitive, arguments: Sequence[Term]) -> Term:
        match head.name, arguments:
            case "not", (p,):
                return negated(self.of(p))
            case "and" | "or" | "implies" as name, (p, q):
                first = negated(self.of(p)) if name == "or" else self.of(p)
                if first is FALSE:
                    return FALSE if name == "and" else TRUE
                return both(first, self.of(q)) if name == "and" else provided(first, self.of(q))
            case "ite", (p, yes, no) if self.of(p) in (TRUE, FALSE):
                return self.of(yes if self.of(p) is TRUE else no)
            case "range_sum", (n, f):
                return joined(ADD, self._below(n, f), Num(0))
            case "forall", (p,) if not head.over.is_finite:
                return self._universal(p)
            case "forall" | "sum" | "max" as name, (f,):
                parts = [self.of(f(x)) for x in self._elements(head.over)]
                if name == "max":
                    return self._largest(parts)
                return both(*parts) if name == "forall" else joined(ADD, parts, Num(0))
        if any(argument.sort not in (REAL, BOOL) for argument in arguments):
            raise Undecided("a choice depends on a quantified variable")
        return head(*map(self.of, arguments))

    def _largest(self, parts: list[Term]) -> Term:
        if len(parts := list(dict.fromkeys(parts))) == 1:
            return parts[0]
        top = self._unknown(REAL)
        self.facts += [*(part <= top for part in parts), joined(OR, [top <= part for part in parts], FALSE)]
        return top

    def _probes(self, space: Space, most: int) -> list[Var]:
        return [self.given(space.sort, data) for data in space.probes(self.walk).data[:most]]

    def _universal(self, p: Term) -> Term:
        """It gives its instances, and if it is false then so is some instance."""
        space = Space.of(lam(p.sort.axes, lambda x: ~p(x)))
        if space.is_finite:
            return both(*(self.of(p(x)) for x in self._probes(space, MAX_TERMS + 1)))
        holds = self._unknown(BOOL)
        self.facts.append(provided(holds, both(*(self.of(p(x)) for x in self._probes(space, _INSTANCES)))))
        failure = self.variable(space, self.anywhere(space, f"{holds.name}x"))
        self.facts.append(provided(self.of(p(failure)), holds))
        return holds

    def _optimum(self, sort: Sort, member: Term, f: Term) -> Term:
        """An affine function of distributions is largest at a corner."""
        space, name, dependent = Space.of(member), f"o{len(self._open)}", self._dependent
        if space.mass_axes:
            x = self.variable(space, self.anywhere(space, name))
            inside, value = self.of(member(x)), self.of(f(x))
            corners = self.at_vertices(value, name)
            if inside is TRUE and self._dependent == dependent and corners is not None:
                return TRUE if sort == BOOL else self._largest(list(corners))
        raise Undecided("an optimum depends on a quantified variable")

    def _among_entries(self, symbol: Var, arguments: Sequence[Term]) -> Term:
        """Where its guard holds, it lies between the least and the largest entry."""
        g, value = arguments[-1], self._unknown(REAL)
        entries = [self.of(g(*at)) for at in product(*map(self._elements, g.sort.axes))]
        below, above = ([value <= x for x in entries], [x <= value for x in entries])
        guard = self.of(_fact_at(symbol, arguments).args[0])
        self.facts.append(provided(guard, both(joined(OR, below, FALSE), joined(OR, above, FALSE))))
        return value

    def _solution(self, symbol: Var, arguments: Sequence[Term]) -> Term:
        """An entry of the solution of an equation."""
        *parameters, pi, at = arguments
        whole, elements = symbol(*parameters, pi), self._elements(at.sort)
        if whole not in self._solved:
            self._solved.add(whole)
            self._done |= {whole(x): self._unknown(REAL) for x in elements}
            self.facts.append(self.of(_fact_at(symbol, [*parameters, pi])))
            if (
                isinstance(pi, Var)
                and pi in self._open
                and all(t.free.isdisjoint(self._open) for t in parameters)
            ):
                with suppress(Undecided):
                    self._within_hull(symbol(*parameters), pi, elements)
        return self._done[whole(elements[self._natural(at)])]

    def _within_hull(self, f: Term, pi: Var, elements: Sequence[Var]) -> None:
        space = self._open[pi][0]
        rows, outcomes = space.shape(self.walk.sizes)
        if space.mass_axes != 1 or outcomes**rows > MAX_CORNERS:
            return
        corners = {x: self._unknown(REAL) for x in self._probes(space, outcomes**rows)}
        self.facts += [w >= 0 for w in corners.values()]
        sums: list[tuple[Term, list[Term]]] = [(Num(1), list(corners.values()))]
        sums += [(self.of(f(pi, s)), [w * self.of(f(x, s)) for x, w in corners.items()]) for s in elements]
        self.facts += [Primitive("eq")(value, joined(ADD, terms, Num(0))) for value, terms in sums]
