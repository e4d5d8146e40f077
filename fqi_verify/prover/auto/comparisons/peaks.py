"""Comparing functions at the points where their differences peak.

Each pair of `aggregates` gives the largest value of a difference, and the point where that is taken. Every
fact holds at each of those points, which makes one linear program once the parameters are fixed at a sample.
So any argument by the triangle inequality, monotonicity and contraction is found at once, however long.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

import highspy
import numpy as np

from fqi_verify.inspection import arguments
from fqi_verify.kernel import ABS, TRUE, App, Num, Term, Var, abstract, normal, substitute
from fqi_verify.prover.auto.comparisons.aggregates import (
    Aggregate,
    Survey,
    below_top,
    excess,
    generic,
    holes,
    top_of,
)
from fqi_verify.prover.auto.comparisons.multipliers import Weighing
from fqi_verify.prover.auto.comparisons.parameters import Point, coefficient_variables
from fqi_verify.prover.auto.comparisons.rows import OPERATORS, Row, cases
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.comparisons.table import refutation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, Relation, assumed, relation
from fqi_verify.prover.auto.terms.products import ONE, Combination, Number, Product, add, digest, expand
from fqi_verify.prover.auto.terms.words import bulky, elements
from fqi_verify.prover.tactics import arith
from fqi_verify.prover.theory.maxima import maximiser

MAX_COLUMNS = 15_000
MAX_AGGREGATES = 30
MAX_CASES = 256
MAX_NAMED = 4  # the points that are made of the elements at hand
MAX_RETRIES = 6  # after a premise has failed, or the weights at a sample
CHOICE_COST = 20  # of a row that holds in one case only, so that a proof has few cases


@dataclass(frozen=True, eq=False)
class Peak:
    """The largest value of a function."""

    f: Term

    @cached_property
    def point(self) -> dict[Var, Term]:
        return dict(zip(generic(self.f), maximiser(self.f)[0], strict=True))

    def attained(self) -> Fact:
        formula = top_of(self.f) <= self.f(*self.point.values())
        return Fact(formula, lambda: arith(formula, *maximiser(self.f)[1]))


Place = Peak | tuple[tuple[Var, Term], ...]  # or some elements at hand, for the holes
Terms = Mapping[Product, Number]


@dataclass(frozen=True, eq=False)
class Line:
    """The terms, with a multiple of the top of a peak, compare so with 0 at each point."""

    kind: Kind
    terms: Terms
    fact: Callable[[], Fact]  # that it holds, or that one of some cases does
    peak: tuple[Peak, int] | None = None


class Column(NamedTuple):
    line: Line
    place: Place = ()

    @property
    def values(self) -> dict[Var, Term]:
        return self.place.point if isinstance(self.place, Peak) else dict(self.place)

    def atom(self) -> Atom:
        gap = sum((c * p.term for p, c in self.line.terms.items()), Num(0))
        if self.line.peak is not None:
            gap += self.line.peak[1] * top_of(self.line.peak[0].f)
        return Atom(OPERATORS[self.line.kind], expand(substitute(gap, self.values)))


@cache
def _own_holes(p: Product) -> frozenset[Var]:
    return frozenset(x for atom in p.atoms for x in holes(atom))


def _holes(terms: Terms) -> frozenset[Var]:
    return frozenset().union(*map(_own_holes, terms))


def _difference(high: Term, low: Term) -> Combination:
    total = dict(expand(high))
    for p, c in expand(low).items():
        add(total, p, -c)
    return total


def _line(fact: Fact, formula: Term | None = None) -> Line:
    said = relation(fact.formula if formula is None else formula)
    assert said is not None
    return Line(said.kind, expand(said.gap), lambda: fact)


def _signs(body: Term) -> list[Term]:
    return [body.args[0], -body.args[0]] if isinstance(body, App) and body.head is ABS else [body]


def _below(f: Term) -> Iterator[Line]:
    """A function is at most its maximum, and so is what it is the absolute value of."""
    for value in _signs(f(*generic(f))):
        formula = value <= top_of(f)
        yield _line(Fact(formula, partial(below_top, f, generic(f)), holes(formula)))


def _cases(products: Iterable[Product]) -> list[list[list[Column]]]:
    """For each comparison inside some products, their values on either side of it."""
    fact = Fact(TRUE, partial(arith, TRUE))  # the kernel knows them
    found: dict[Term, list[list[Column]]] = {}
    for formula in (formula for formula in map(cases, products) if formula is not None):
        sides = [side.args for side in arguments(formula) if isinstance(side, App)]
        if (said := relation(sides[0][0])) is not None and said.kind == ">=":
            choice = found.setdefault(said.gap, [[Column(_line(fact, condition))] for condition, _ in sides])
            for columns, (_, value) in zip(choice, sides, strict=True):
                columns.append(Column(_line(fact, value)))
    return list(found.values())


class Program:
    """The columns that always hold, and some `choices`, of each of which one alternative does."""

    def __init__(self, goal: Term, said: Relation, survey: Survey) -> None:
        self.peaks: dict[Hashable, Peak] = {}
        self.lines = [_line(fact) for fact in survey.facts.values()]
        gaps = [-said.gap, said.gap][: 1 + (said.kind == "==")]
        kind: Kind = ">=" if said.kind == ">" else ">"
        denials = [Line(kind, expand(gap), partial(assumed, ~goal)) for gap in gaps]
        self.choices = [[[Column(line)] for line in denials]]
        self.columns: list[Column] = []
        given = [*denials, *self.lines]
        closed = dict.fromkeys(p for line in given for p in line.terms if not _own_holes(p))
        self.choices += _cases(closed)
        for top, f in survey.peaks.items():
            self._add_peak(top, f, given)
        self._parts = [part for line in self.lines if (part := _narrower(line.terms)) is not None]
        self._parts += survey.sides
        for sort in dict.fromkeys(found.f.sort for found in survey.aggregates.values()):
            self._add_pairs([found for found in survey.aggregates.values() if found.f.sort == sort])
        formulas = [goal, *(fact.formula for fact in survey.facts.values())]
        self._spread(list(dict.fromkeys(x for t in formulas for x in elements(t))))

    def _add_peak(self, top: Term, f: Term, given: Sequence[Line]) -> None:
        self.lines += _below(f)
        if any(c > 0 or line.kind == "==" for line in given for p, c in line.terms.items() if top in p.atoms):
            peak = self.peaks[top] = Peak(f)
            options = [Line(">=", _difference(value, top), peak.attained) for value in _signs(f(*generic(f)))]
            self.choices.append([[Column(line, peak)] for line in options])

    def _add_pairs(self, alike: list[Aggregate]) -> None:
        at = generic(alike[0].f)
        self.lines += [line for found in alike if found.kind == "max" for line in _below(found.f)]
        plain = [normal(sign * t) for t in self._parts if t.free.isdisjoint(at) for sign in (1, -1)]
        alike += [Aggregate("plain", t, abstract(at, t)) for t in dict.fromkeys([Num(0), *plain])]
        for high, low in product(alike, alike):
            if high.may_exceed(low):
                self._add_pair(high, low)

    def _add_pair(self, high: Aggregate, low: Aggregate) -> None:
        terms, inside = _difference(low.value, high.value), _difference(high.body, low.body)
        if not (over := _holes(inside)):
            for p, c in inside.items():
                add(terms, p, c)
            self.lines.append(Line(">=", terms, lambda: excess(high, low, normal(high.body - low.body))))
            return
        if (key := frozenset(inside.items())) not in self.peaks:
            gap = sum((c * p.term for p, c in inside.items()), Num(0))
            peak = self.peaks[key] = Peak(abstract(sorted(over, key=digest), gap))
            self.columns.append(Column(Line(">=", inside, peak.attained, (peak, -1)), peak))
        peak = self.peaks[key]
        self.lines.append(Line(">=", terms, partial(excess, high, low, peak.f), (peak, 1)))

    def _spread(self, named: Sequence[Term]) -> None:
        """Each line at each place that has its holes. Fewer will do if some fact mixes such terms."""
        by_holes: dict[frozenset[Var], list[Line]] = {}
        for line in self.lines:
            by_holes.setdefault(_holes(line.terms), []).append(line)
        self.columns += map(Column, by_holes.pop(frozenset(), ()))
        for over, lines in by_holes.items():
            at = sorted(over, key=digest)
            options = islice(product(*([e for e in named if e.sort == x.sort] for x in at)), MAX_NAMED)
            places: list[Place] = [tuple(zip(at, chosen, strict=True)) for chosen in options]
            for peak in self.peaks.values():
                own = frozenset(generic(peak.f))
                places += [peak] * (over == own or (over < own and bool(self._parts)))
            self.columns += [Column(line, place) for place in places for line in lines]


def _narrower(terms: Terms) -> Term | None:
    """The part that lacks some of the holes, if it has any."""
    over = _holes(terms)
    part = [c * p.term for p, c in terms.items() if frozenset() < _own_holes(p) < over]
    return sum(part, Num(0)) if part else None


class Weights:
    """The linear program for weights with which the columns add up to a falsehood, at one sample."""

    def __init__(self, program: Program, point: Point, host: Host) -> None:
        self.point, self.host = point, host
        self._seen: dict[tuple[Line, Place], list[tuple[Product, bool, float]]] = {}
        self._options = [[list(side) for side in choice] for choice in program.choices]
        optional = [column for choice in program.choices for side in choice for column in side]
        self.columns = [*optional, *program.columns]
        self._places = {column: n for n, column in enumerate(optional)}
        keys: dict[Hashable, int] = {ONE: 0, "strict": 1}
        values, rows, starts = [1.0, 1.0], [0, 1], [0]  # the first column takes up what is to spare
        for line, place in self.columns:
            starts.append(len(rows))
            entries: list[tuple[Hashable, float]]
            entries = [((p, place) if moves else p, c) for p, moves, c in self._entries(line, place)]
            entries += [line.peak] if line.peak else []
            for key, c in (*entries, *[("strict", 1)] * (line.kind == ">")):
                rows.append(keys.setdefault(key, len(keys)))
                values.append(c)
        self._free = np.array([0, *(-np.inf if line.kind == "==" else 0 for line, _ in self.columns)])
        self._solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for option in {"output_flag": False, "threads": 1, "simplex_iteration_limit": 5000}.items():
            self._solver.setOptionValue(*option)
        low, high = np.zeros(len(keys)), np.zeros(len(keys))
        low[1], high[1] = 1e-3, np.inf
        self._solver.addRows(len(keys), low, high, 0, [], [], [])
        costs = np.where(self._free < 0, 0.0, 1.0)
        costs[1 : 1 + len(optional)] *= CHOICE_COST
        costs[0] = 0
        self._solver.addCols(
            len(starts), costs, self._free, np.full(len(starts), np.inf), len(values), starts, rows, values
        )
        host.spend(len(self.columns) / 40)

    def _entries(self, line: Line, place: Place) -> list[tuple[Product, bool, float]]:
        if (key := (line, () if isinstance(place, Peak) else place)) not in self._seen:
            terms = Column(replace(line, peak=None), place).atom().combination if key[1] else line.terms
            seen = self.point.combination(dict(terms))
            self._seen[key] = [(p, bool(_own_holes(p)), float(c)) for p, c in seen.items()]
        return self._seen[key]

    def forbid(self, line: Line) -> None:
        for n, column in enumerate(self.columns, 1):
            if column.line is line:
                self._solver.changeColBounds(n, 0, 0)

    def support(self, sides: Sequence[int]) -> list[Column] | None:
        """The columns with a weight, where each choice has gone one way. The first denies the goal."""
        for n, (choice, taken) in enumerate(zip(self._options, sides, strict=True)):
            for side, columns in enumerate(choice):
                for place in (self._places[column] + 1 for column in columns):
                    bounds = (0, 0) if side != taken else (self._free[place], np.inf) if n else (1, 1)
                    self._solver.changeColBounds(place, *bounds)
        self.host.spend(2 + len(self.columns) / 200)
        self._solver.run()
        if self._solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        weights = np.abs(self._solver.getSolution().col_value[1:])
        return [self.columns[n] for n in np.flatnonzero(weights > 1e-9)]


def by_peaks(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    """The premises of the facts that are used are proved at `level`."""
    said = None if bulky(goal) or is_scalar(goal) else relation(goal)
    if said is None or said.kind == "!=":
        return None
    survey = Survey(goal, context, host)
    host.spend(len(survey.facts) / 4)
    if not 1 < len(survey.aggregates) + len(survey.peaks) <= MAX_AGGREGATES:
        return None
    program = Program(goal, said, survey)
    if len(program.columns) > MAX_COLUMNS or prod(map(len, program.choices)) > MAX_CASES:
        return None
    optional = (column.line for choice in program.choices for side in choice for column in side)
    products = dict.fromkeys(p for line in (*program.lines, *optional) for p in line.terms)
    point = Point(coefficient_variables(products), context)
    point.prefer_moderate(products)
    return _Cover(program, point, context, level, host).plan(goal)


class _Cover:
    """Falsehoods that between them cover all cases."""

    def __init__(self, program: Program, point: Point, context: Context, level: int, host: Host) -> None:
        self.program, self.point, self.context, self.level, self.host = program, point, context, level, host
        self._weights = Weights(program, point, host)
        self._forbidden: list[Line] = []
        self.rows: list[Row] = []
        self.premises: dict[Term, Plan] = {}
        self.lemmas: list[Plan] = []

    def plan(self, goal: Term) -> Plan | None:
        choices = self.program.choices
        covered: list[dict[int, int]] = []
        for sides in product(*(range(len(choice)) for choice in choices)):
            if not any(all(sides[n] == side for n, side in case.items()) for case in covered):
                if (used := self._refuted(sides)) is None:
                    return None
                covered.append({n: k for n, k in enumerate(sides) if not used.isdisjoint(choices[n][k])})
        return refutation(goal, self.rows, self.premises, self.lemmas)

    def _refuted(self, sides: Sequence[int]) -> set[Column] | None:
        for _ in range(MAX_RETRIES):
            if (columns := self._weights.support(sides)) is None:
                return None
            rows = [Row(column.atom(), ((column.line.fact(), column.values),)) for column in columns]
            if failed := [c.line for c, row in zip(columns, rows, strict=True) if not self._is_granted(row)]:
                self._forbidden += failed
            else:
                weighing = Weighing(self.point, self.context, self.host)
                if (lemmas := weighing.lemmas([row.tree for row in rows])) is not None:
                    self.rows += rows
                    self.lemmas += lemmas
                    return set(columns)
                if not self.point.move(weighing.doubts):
                    return None
                self._weights = Weights(self.program, self.point, self.host)
            for line in self._forbidden:
                self._weights.forbid(line)
        return None

    def _is_granted(self, row: Row) -> bool:
        for premise in row.premises:
            if (plan := self.host.establish(premise, self.context, self.level)) is None:
                return False
            self.premises[premise] = plan
        return True
