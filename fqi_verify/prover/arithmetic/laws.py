"""Instances of the axioms that give equality, abs, indicators and the naturals their meaning."""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from itertools import combinations, permutations, product

from fqi_verify.kernel import (
    BOOL,
    ITE,
    LE,
    NAT,
    REAL,
    App,
    Monomial,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    axiom,
    eq,
    lam,
    normal,
    polynomial,
    specialise,
)

_LOGIC = ("not", "and", "or", "implies", "le", "eq", "ite", "abs")

_x, _p = Var("x"), Var("p", BOOL)
_RAMP = ITE(_x >= 0, _x, 0)


@cache
def _instance(name: str, *values: Term) -> Theorem:
    theorem = axiom(name, values[-1].sort if name == "substitution" else REAL)
    for value in values:
        theorem = specialise(theorem, value)
    return theorem


@cache
def pieces(atom: Term) -> tuple[Theorem, Term, tuple[Term, Term]] | None:
    """For abs or an indicator: its law, the condition that decides it, and the equation of each case."""
    match atom:
        case App(Primitive("abs"), (a,)):
            return _instance("absolute", a), normal(a >= 0), (normal(eq(atom, a)), normal(eq(atom, -a)))
        case App(Primitive("ite"), (p, _, _)):
            return _instance("indicator", p), p, (normal(eq(atom, 1)), normal(eq(atom, 0)))
    return None


class Survey:
    """What some literals mention outside binders, in an order that is the same in every process."""

    def __init__(self, literals: Iterable[Term]) -> None:
        self.monomials: dict[Monomial, None] = {}
        self.piecewise: list[Term] = []
        self._applications: dict[tuple[Term | None, ...], list[App]] = {}
        self._naturals: dict[Term, None] = {}
        self._seen: set[Term] = set()
        for literal in literals:
            self._visit(literal)

    def _visit(self, t: Term) -> None:
        for m in polynomial(t) if t.sort == REAL else [(t,)]:
            if t.sort == REAL:
                self.monomials[m] = None
            for atom in m:
                if atom not in self._seen and isinstance(atom, App):
                    self._seen.add(atom)
                    self._application(atom)

    def _application(self, t: App) -> None:
        for argument in t.args:
            if not argument.sort.parts:
                self._visit(argument)
        if pieces(t):
            self.piecewise.append(t)
        elif not (isinstance(t.head, Primitive) and t.head.name in _LOGIC):
            functions = (argument if argument.sort.parts else None for argument in t.args)
            self._applications.setdefault((t.head, *functions), []).append(t)
        if t.head is NAT:
            atoms = (atom for m in polynomial(t.args[0]) for atom in m)
            for number in [Num(0), t.args[0], *atoms]:
                self._naturals[number] = None
                self._visit(NAT(number))

    def shortcuts(self) -> Iterator[tuple[Term, Term]]:
        """Laws of one variable that spare a case for each term of a sum, and the value to take each at."""
        for atom in self.piecewise:
            match atom:
                case App(Primitive("abs"), (a,)) if any(m.count(atom) > 1 for m in self.monomials):
                    yield eq(abs(_x) ** 2, _x**2), a
                case App(Primitive("ite"), (condition, _, _)):
                    yield (ITE(_p, 1, 0) >= 0) & (ITE(_p, 1, 0) <= 1), condition
                    if isinstance(condition, App) and condition.head is LE:
                        yield (_RAMP >= 0) & (_x <= _RAMP), condition.args[1]

    def congruences(self, agree: Callable[[Term, Term], bool]) -> Iterator[Theorem]:
        """For the applications of one function whose arguments agree and whose values do not."""
        for group in self._applications.values():
            for s, t in combinations(group, 2):
                if all(a is b or agree(a, b) for a, b in zip(s.args, t.args, strict=True)) and not agree(
                    s, t
                ):
                    yield from _congruence(s, t)

    def gaps(self, holds: Callable[[Term], bool], *, every: bool) -> Iterator[Theorem]:
        """That naturals are non-negative and 1 apart: for every pair, or for those that are not."""
        for a, b in permutations([t for t in self._naturals if holds(NAT(t))], 2):
            if every or holds(normal((a < 0) | ((a < b) & (b < a + 1)))):
                yield _instance("naturals", a, b)

    def closures(self, holds: Callable[[Term], bool]) -> Iterator[Theorem]:
        """For a non-negative number that is not natural, though a whole polynomial in naturals from one."""
        for b in self._naturals:
            if not holds(NAT(b)) and holds(normal(b >= 0)):
                for a in filter(lambda a: holds(NAT(a)), self._naturals):
                    gap = polynomial(b - a)
                    if all(c.denominator == 1 and all(holds(NAT(x)) for x in m) for m, c in gap.items()):
                        yield from _closure(a, b)
                        break


def _closure(a: Term, b: Term) -> Iterator[Theorem]:
    """Build up the terms that b adds to a and those that it takes away, and then subtract."""
    sides = {True: a, False: Num(0)}
    for m, c in polynomial(b - a).items():
        part: Term = Num(abs(c))
        for atom in m:
            yield _instance("naturals", part, atom)
            part *= atom
        yield _instance("naturals", sides[c > 0], part)
        sides[c > 0] += part
    yield _instance("naturals", sides[False], sides[True])


def _congruence(s: App, t: App) -> Iterator[Theorem]:
    """Change the arguments of s into those of t, one at a time."""
    for n, (a, b) in enumerate(zip(s.args, t.args, strict=True)):
        if a is not b:
            same = lam([a.sort], lambda x, n=n: eq(s, s.head(*t.args[:n], x, *s.args[n + 1 :])))
            yield _instance("substitution", same, a, b)


def transitivities(true: Iterable[Term], known: Container[Term]) -> Iterator[Theorem]:
    """For the equations between elements of finite sets that have a side in common."""
    equations = [
        t.args
        for t in true
        if isinstance(t, App)
        and isinstance(t.head, Primitive)
        and t.head.name == "eq"
        and t.head.over.is_finite
    ]
    for first, second in combinations(equations, 2):
        for (a, b), (c, d) in product((first, first[::-1]), (second, second[::-1])):
            if b is c and normal(eq(a, d)) not in known:
                yield _instance("substitution", lam([a.sort], lambda x, a=a: eq(a, x)), b, d)
