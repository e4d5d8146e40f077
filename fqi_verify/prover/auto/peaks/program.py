"""Each fact of a survey at each point where a difference peaks."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice, product
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of
from fqi_verify.kernel import ABS, TRUE, App, Num, Term, Var, abstract, normal, substitute
from fqi_verify.prover.auto.comparisons.rows import OPERATORS, cases
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Relation, assumed, relation
from fqi_verify.prover.auto.peaks.aggregates import (
    Aggregate,
    below_top,
    excess,
    generic,
    holes,
    top_of,
)
from fqi_verify.prover.auto.peaks.survey import Survey
from fqi_verify.prover.auto.terms.products import Combination, Number, Product, add, digest, expand
from fqi_verify.prover.auto.terms.words import elements
from fqi_verify.prover.tactics import arith
from fqi_verify.prover.theory.maxima import maximiser

MAX_NAMED = 4  # the points that are made of the elements at hand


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
def own_holes(p: Product) -> frozenset[Var]:
    return frozenset(x for atom in p.atoms for x in holes(atom))


def _holes(terms: Terms) -> frozenset[Var]:
    return frozenset().union(*map(own_holes, terms))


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


def _cases(products: Iterable[Product]) -> list[list[list[Line]]]:
    """For each comparison inside some products, their values on either side of it."""
    fact = Fact(TRUE, partial(arith, TRUE))  # the kernel knows them
    found: dict[Term, list[list[Line]]] = {}
    for formula in (formula for formula in map(cases, products) if formula is not None):
        sides = [side.args for side in arguments(formula) if isinstance(side, App)]
        if (said := relation(sides[0][0])) is not None and said.kind == ">=":
            choice = found.setdefault(said.gap, [[_line(fact, condition)] for condition, _ in sides])
            for lines, (_, value) in zip(choice, sides, strict=True):
                lines.append(_line(fact, value))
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
        for top, f in survey.peaks.items():
            self._add_peak(top, f, given)
        self._parts = [part for line in self.lines if (part := _narrower(line.terms)) is not None]
        self._parts += survey.sides
        for sort in dict.fromkeys(found.f.sort for found in survey.aggregates.values()):
            self._add_pairs([found for found in survey.aggregates.values() if found.f.sort == sort])
        formulas = [goal, *(fact.formula for fact in survey.facts.values())]
        self._named = list(dict.fromkeys(x for t in formulas for x in elements(t)))
        self._places: dict[frozenset[Var], list[Place]] = {}
        own = [column.line for column in self.columns]
        self.columns += [Column(line, place) for line in self.lines for place in self._at([line])]
        self.products = dict.fromkeys(p for line in (*denials, *self.lines, *own) for p in line.terms)
        raised = {
            p
            for line in (*denials, *self.lines, *own)
            for p, c in line.terms.items()
            if c > 0 or line.kind == "=="
        }
        for choice in _cases(p for p in self.products if p in raised or not _is_size(p)):
            places = self._at([line for side in choice for line in side])
            self.choices += [[[Column(line, at) for line in side] for side in choice] for at in places]
            self.products |= dict.fromkeys(p for side in choice for line in side for p in line.terms)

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

    def _at(self, lines: Iterable[Line]) -> list[Place]:
        """The places that have the holes of some lines. More will do if a fact mixes such terms."""
        over = frozenset[Var]().union(*(_holes(line.terms) for line in lines))
        if over not in self._places:
            at = sorted(over, key=digest)
            options = islice(product(*([e for e in self._named if e.sort == x.sort] for x in at)), MAX_NAMED)
            places = self._places[over] = [tuple(zip(at, chosen, strict=True)) for chosen in options]
            for peak in self.peaks.values() if over else ():
                own = frozenset(generic(peak.f))
                places += [peak] * (over == own or (over < own and bool(self._parts)))
        return self._places[over]


def _is_size(p: Product) -> bool:
    """Whether it is an absolute value at every point. A bound on that is there with both signs already."""
    return len(p.atoms) == 1 and head_of(p.atoms[0]) is ABS and bool(own_holes(p))


def _narrower(terms: Terms) -> Term | None:
    """The part that lacks some of the holes, if it has any."""
    over = _holes(terms)
    part = [c * p.term for p, c in terms.items() if frozenset() < own_holes(p) < over]
    return sum(part, Num(0)) if part else None
