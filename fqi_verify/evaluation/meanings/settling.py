"""Settling one quantifier, or one optimum, over an infinite sort at one exact instance.

A `Settler` only proposes. The evaluator checks each point, and a formula counts only as a theorem.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from fqi_verify.evaluation.meanings.grounding import Coordinates, Evaluate, Ground, Index, entry
from fqi_verify.evaluation.meanings.spaces import Space
from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import (
    AND,
    FALSE,
    REAL,
    TRUE,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    conjunction,
    lam,
    normal,
    operands,
)
from fqi_verify.language.denoting.values import negated, provided
from fqi_verify.language.kinds import Number

Point: TypeAlias = Mapping[str, Fraction]  # by the names of unknowns. One that is missing is 0.

POINT, FREE = "p", "x"  # the names of the coordinates that are sought, and of those that are arbitrary
_GAIN = Fraction(1, 1000)


class Settler(Protocol):
    def theorem(self, formula: Term) -> Theorem | None:
        """That a formula of arithmetic holds for all values of its variables."""

    def points(self, wanted: Sequence[Var], formula: Term) -> Iterable[Point]:
        """Values of some variables at which the formula may hold for all values of the others."""


_SETTLER: ContextVar[Settler | None] = ContextVar("settler", default=None)


@contextmanager
def settled_by(settler: Settler | None) -> Iterator[None]:
    token = _SETTLER.set(settler)
    try:
        yield
    finally:
        _SETTLER.reset(token)


def has_settler() -> bool:
    return _SETTLER.get() is not None


class Optimum(NamedTuple):
    """Two truth values, and the supremum if it is known."""

    has_supremum: float = 0.0
    has_maximum: float = 0.0
    value: Array | None = None


class Question:
    """About the values of one space. The terms have no variable but those that `walk` has values for."""

    def __init__(self, walk: Walk, evaluate: Evaluate, space: Space) -> None:
        self.walk, self.evaluate, self.space = walk, evaluate, space
        self.settler = _SETTLER.get()

    def is_universal(self, p: Term) -> float:
        ground, x, _ = self._opened(FREE)
        claim = ground.of(p(x))
        if self._holds(ground, claim):
            return 1.0
        ground, x, _ = self._opened(POINT)
        failure = negated(ground.of(p(x)))
        points = self._points(ground.unknowns, conjunction([*ground.facts, failure]))
        return -1.0 if any(self.evaluate(self.walk, p(x))[0] < 0 for x, _ in points) else 0.0

    def optimum(self, member: Term, f: Term, best: Array | None) -> Optimum:
        """`best` is a member that may be the best."""
        known = None if best is None else self._ground().given(self.space.sort, best)
        if known is not None and self._is_best(member, f, known):
            return Optimum(1.0, 1.0, self.evaluate(self.walk, f(known)))
        for x, _ in self._sought(member, f, "best"):
            if self.evaluate(self.walk, member(x))[0] > 0 and self._is_best(member, f, x):
                return Optimum(1.0, 1.0, self.evaluate(self.walk, f(x)))
        ground, x, _ = self._opened(FREE)
        if known is None and self._holds(ground, negated(ground.of(member(x)))):
            return Optimum(-1.0, -1.0)
        ways = ["halfway"] * (self.space.end not in (Number.NATURAL, Number.INTEGER))
        for way in [*ways, *["onward", "better"] * (not self.space.mass_axes)]:
            for x, at in self._sought(member, f, way):
                ground = self._ground()
                claim = self._claim(ground, member, f, way, ground.variable(self.space, at), at)
                if self._holds(ground, claim):
                    if way == "halfway" and (known is not None or self._has_member(member)):
                        return Optimum(1.0, -1.0, self.evaluate(self.walk, f(x)))
                    return Optimum(-1.0 if way == "onward" else 0.0, -1.0)
        return Optimum()

    def _has_member(self, member: Term) -> bool:
        return self.is_universal(lam([self.space.sort], lambda x: ~member(x))) < 0

    def _is_best(self, member: Term, f: Term, x: Var) -> bool:
        ground, y, _ = self._opened(FREE)
        top = ground.of(f(x))
        if not isinstance(top, Num):  # Its irrational parts must be the same unknowns as those of f(y).
            top = ground.of(f(ground.variable(self.space, self._coordinates(ground, x))))
        return self._holds(ground, provided(ground.of(member(y)), ground.of(f(y)) <= top))

    def _coordinates(self, ground: Ground, x: Var) -> Coordinates:
        def at(index: Index) -> Term:
            data = self.walk.values[x]
            return ground.number(
                data[tuple(min(i, n - 1) for i, n in zip(index, data.shape, strict=False))][0]
            )

        return at

    def _claim(self, ground: Ground, member: Term, f: Term, way: str, b: Var, at: Coordinates) -> Term:
        """What a point b shows about every member x, in each of these ways.

        best     b is a member, and no worse than x.
        halfway  x is worse than b, and the point halfway to b is a member that makes up a quarter of that.
        onward   x + b is a member, and better than x by a fixed amount.
        better   x + b is a member, and better than x.
        """
        top, free = ground.of(f(b)), ground.anywhere(self.space, FREE)
        x = ground.variable(self.space, free)
        inside, here = ground.of(member(x)), ground.of(f(x))
        if way == "best":
            return ground.of(member(b)) & provided(inside, here <= top)
        share = Fraction(1, 2) if way == "halfway" else Fraction(1)
        y = ground.variable(self.space, cache(lambda index: share * (free(index) + at(index))))
        gain = ground.of(f(y)) - here
        enough = {
            "halfway": (here < top) & (4 * gain >= top - here),
            "onward": gain >= _GAIN,
            "better": gain > 0,
        }
        return provided(inside, ground.of(member(y)) & enough[way])

    def _sought(self, member: Term, f: Term, way: str) -> Iterator[tuple[Var, Coordinates]]:
        ground, b, at = self._opened(POINT)
        for t in (member(b), f(b)):
            ground.of(t)
        wanted, given = list(ground.unknowns), len(ground.facts)
        claim = self._claim(ground, member, f, way, b, at)
        facts = conjunction(ground.facts[given:])
        return self._points(wanted, conjunction([*ground.facts[:given], provided(facts, claim)]))

    def _ground(self) -> Ground:
        return Ground(self.walk, self.evaluate)

    def _opened(self, name: str) -> tuple[Ground, Var, Coordinates]:
        ground = self._ground()
        coordinates = ground.anywhere(self.space, name)
        return ground, ground.variable(self.space, coordinates), coordinates

    def _holds(self, ground: Ground, claim: Term) -> bool:
        if claim in (TRUE, FALSE):
            return claim is TRUE
        if all(_at_each_vertex(ground, part) for part in operands(AND, claim)):
            return True
        formula = provided(conjunction(ground.facts), claim)
        theorem = self.settler and self.settler.theorem(formula)
        return type(theorem) is Theorem and theorem.conclusion is formula and not theorem.hypotheses

    def _points(self, wanted: Sequence[Var], formula: Term) -> Iterator[tuple[Var, Coordinates]]:
        """Each proposed point that is in the space, as a variable with its value and as coordinates."""
        for point in self.settler.points(wanted, formula) if self.settler else ():
            # Past the last step that is read, a sequence repeats the element whose coordinates are 0.
            read = (int(i) for x in wanted if x.name.startswith(f"{POINT}.") for i in x.name.split(".")[1:])
            shape = self.space.shape(self.walk.sizes, max(read, default=0) + 2)
            own = {x.name: point[x.name] for x in wanted if x.name in point}

            def at(index: Index, own: Point = own) -> Term:
                return Num(own.get(POINT + "".join(f".{i}" for i in index), 0))

            entries = [self.evaluate(self.walk, entry(self.space, shape, at, i)) for i in np.ndindex(shape)]
            x = self._ground().given(self.space.sort, np.stack(entries).reshape(*shape, 1))
            if self.evaluate(self.walk, self.space.guard(x))[0] > 0:
                yield x, at


def _at_each_vertex(ground: Ground, claim: Term) -> bool:
    """A comparison that is affine in each of some distributions holds if it does at their corners."""
    match claim:
        case App(Primitive("le" | "lt" | "eq", over) as relation, (low, high)) if over == REAL:
            gaps = ground.at_vertices(high - low)
            return gaps is not None and all(normal(relation(0, gap)) is TRUE for gap in gaps)
    return False
