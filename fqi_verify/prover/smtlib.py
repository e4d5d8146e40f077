"""Formulas in normal form as SMT-LIB, for a solver that picks the facts to use or gives a second opinion.

All but arithmetic and propositional logic is an opaque symbol.
A linear query has one variable for each product of atoms, and knows that functions respect equality.
A nonlinear query has one variable for each atom, and knows what a product is.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import permutations

from fqi_verify.kernel import (
    NAT,
    REAL,
    App,
    Monomial,
    Num,
    Primitive,
    Sort,
    Term,
    conjunction,
    from_polynomial,
    normal,
    polynomial,
)

_CONNECTIVES = {"not": "not", "and": "and", "or": "or", "implies": "=>", "le": "<="}


class Query:
    """An SMT-LIB script under construction."""

    def __init__(self, *, nonlinear: bool) -> None:
        self.nonlinear = nonlinear
        self.lines: list[str] = []
        self.naturals: list[Term] = []
        self._names: dict[object, str] = {}

    def formula(self, t: Term) -> str:
        """Declare what a formula needs, and return its name."""
        return self._term(normal(t))

    def _term(self, t: Term) -> str:
        if t not in self._names:
            self._define(t, t.sort, self._polynomial(t) if t.sort == REAL else self._logic(t))
        return self._names[t]

    def _logic(self, t: Term) -> str:
        match t:
            case Primitive(name):
                return name
            case App(Primitive(name), args) if name in _CONNECTIVES:
                return f"({_CONNECTIVES[name]} {' '.join(map(self._term, args))})"
            case App(Primitive("eq", over), (a, b)) if not (self.nonlinear and over.is_finite):
                return f"(= {self._term(a)} {self._term(b)})"
            case App(Primitive("nat"), (a,)):
                self.naturals.append(a)
        return self._opaque(t)

    def _polynomial(self, t: Term) -> str:
        parts = [f"(* {numeral(c)} {self._monomial(m)})" for m, c in polynomial(t).items()]
        return f"(+ 0.0 0.0 {' '.join(parts)})"

    def _monomial(self, m: Monomial) -> str:
        if m not in self._names:
            self._define(m, REAL, self._product(m))
        return self._names[m]

    def _product(self, m: Monomial) -> str:
        if self.nonlinear and len(m) > 1:
            return f"(* {' '.join(self._monomial((atom,)) for atom in m)})"
        for atom in m:
            rest = tuple(other for other in m if other is not atom)
            match atom:
                case App(Primitive("ite"), (condition, _, _)):  # an indicator, which equals its powers
                    return f"(ite {self._term(condition)} {self._monomial(rest)} 0.0)"
                case App(Primitive("abs"), (a,)):
                    power = len(m) - len(rest)
                    signed = self._term(normal(from_polynomial({rest: Fraction(1)}) * a**power))
                    return f"(ite (>= {self._term(a)} 0.0) {signed} (- {signed}))" if power % 2 else signed
        if len(m) > 1:
            return self._declare(("product", m), [], REAL)
        return self._opaque(m[0]) if m else "1.0"

    def _opaque(self, t: Term) -> str:
        if self.nonlinear or not isinstance(t, App):
            return self._declare(("constant", t), [], t.sort)
        points = [argument for argument in t.args if not argument.sort.parts]
        key = ("function", t.head, *(argument for argument in t.args if argument.sort.parts))
        name = self._declare(key, [point.sort for point in points], t.sort)
        return f"({name} {' '.join(map(self._term, points))})" if points else name

    def _sort(self, sort: Sort) -> str:
        if sort.is_finite and ("sort", sort) not in self._names:
            self.lines.append(f"(declare-sort {self._name(('sort', sort))} 0)")
        return self._names[("sort", sort)] if sort.is_finite else sort.name

    def _declare(self, key: object, arguments: list[Sort], sort: Sort) -> str:
        if key not in self._names:
            signature = f"({' '.join(map(self._sort, arguments))}) {self._sort(sort)}"
            self.lines.append(f"(declare-fun {self._name(key)} {signature})")
        return self._names[key]

    def _define(self, key: object, sort: Sort, value: str) -> None:
        result = self._sort(sort)
        self.lines.append(f"(define-fun {self._name(key)} () {result} {value})")

    def _name(self, key: object) -> str:
        """Symbols are numbered, so no name that a user chose ever reaches the solver."""
        self._names[key] = f"x{len(self.lines)}"
        return self._names[key]


def numeral(c: int | Fraction) -> str:
    size = f"{abs(c.numerator)}.0" if c.denominator == 1 else f"(/ {abs(c.numerator)}.0 {c.denominator}.0)"
    return f"(- {size})" if c < 0 else size


def _natural_laws(mentioned: list[Term]) -> Iterator[Term]:
    """What the solver is told about `nat`. Its own integers are not used: mixed with reals, they diverge."""
    if not mentioned:
        return
    atoms = [atom for t in mentioned for m in polynomial(t) for atom in m]
    numbers = list(dict.fromkeys([Num(0), *mentioned, *atoms]))
    for t in numbers:
        if isinstance(t, Num):
            yield NAT(t) if t.value.denominator == 1 and t.value >= 0 else ~NAT(t)
        yield NAT(t) >> (t >= 0)
    for a, b in permutations(numbers, 2):
        yield (NAT(a) & NAT(b) & (a < b)) >> (a + 1 <= b)
        gap = polynomial(b - a)
        if all(c.denominator == 1 for c in gap.values()):
            yield conjunction([NAT(a), b >= 0, *(NAT(atom) for m in gap for atom in m)]) >> NAT(b)


def script(formulas: Iterable[Term], *, nonlinear: bool) -> str:
    """The SMT-LIB declarations and assertions which say that all of `formulas` hold."""
    query = Query(nonlinear=nonlinear)
    names = [query.formula(formula) for formula in formulas]
    names += [query.formula(law) for law in _natural_laws(query.naturals)]
    return "\n".join([*query.lines, *(f"(assert {name})" for name in names)])
