"""The search through cases. It splits only on what the point of the simplex method gets wrong."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from flint import fmpq

from fqi_verify.kernel import (
    BOOL,
    REAL,
    TRUE,
    App,
    Case,
    Monomial,
    Num,
    Polynomial,
    Primitive,
    Step,
    Sum,
    Term,
    Theorem,
    deduce,
    eq,
    from_polynomial,
    generalise,
    normal,
    polynomial,
    specialise,
)
from fqi_verify.kernel.evidence import as_literal, meaning, opposite
from fqi_verify.kernel.normal import times
from fqi_verify.prover.arithmetic import elimination
from fqi_verify.prover.arithmetic.comparisons import compared, exact, rational
from fqi_verify.prover.arithmetic.laws import Survey, pieces, transitivities
from fqi_verify.prover.arithmetic.simplex import NOTHING, ONE, ZERO, Budget, Exhausted, Row, Simplex, Value

WORK = 5_000_000
FEW_CASES = 2  # of abs and indicators, for which splitting is as short as citing more laws

Support = frozenset[Term | int]  # what something rests on: cases, positions in the log, and -n for literal n
Clause = tuple[Sequence[Term], Support]
Known = dict[Term, Support]
Multiple = tuple[Term, Monomial]  # of a comparison

_FREE: Support = frozenset()


class Evidence(NamedTuple):
    """The instances of axioms that `deduce` needs beside the facts, and the steps."""

    laws: tuple[Theorem, ...]
    steps: tuple[Step, ...]
    needed: tuple[int, ...]  # the positions of the facts that it uses


@lru_cache(maxsize=20_000)
def find(goal: Term, facts: tuple[Term, ...], nonlinear: bool, work: float = WORK) -> Evidence | None:
    """Evidence that the facts give the goal. Unless `nonlinear`, each product of atoms is one unknown."""
    if goal in facts:
        return Evidence((), (), (facts.index(goal),))
    return _Search(goal, facts, Budget(work), nonlinear=nonlinear, shortcuts=True).evidence()


@cache
def _shortcut(law: Term) -> Theorem:
    """The law for all values of its one variable, from the axioms alone."""
    evidence = _Search(law, (), Budget(WORK), nonlinear=False, shortcuts=False).evidence()
    assert evidence
    return generalise(deduce(law, *evidence.laws, evidence=evidence.steps), *law.free)


class _Search:
    def __init__(
        self, goal: Term, facts: Iterable[Term], budget: Budget, *, nonlinear: bool, shortcuts: bool
    ) -> None:
        self.literals = [opposite(as_literal(goal)), *map(as_literal, facts)]
        self.budget, self.nonlinear, self.shortcuts = budget, nonlinear, shortcuts
        self.log: list[Step | Theorem] = []
        self._simplex = Simplex(budget, scattered=True)
        self._numbers: dict[Multiple, int] = {}

    def evidence(self) -> Evidence | None:
        try:
            given: list[Clause] = [((t,), frozenset([-n])) for n, t in enumerate(self.literals, 1)]
            support = self.refute({TRUE: _FREE}, given)
        except Exhausted:
            return None
        if support is None:
            return None
        used = dict.fromkeys(entry for position, entry in enumerate(self.log) if position in support)
        laws = tuple(entry for entry in used if isinstance(entry, Theorem))
        needed = tuple(n for n in range(len(self.literals) - 1) if -2 - n in support)
        return Evidence(laws, tuple(entry for entry in used if not isinstance(entry, Theorem)), needed)

    @cached_property
    def _piecewise_laws(self) -> list[Theorem]:
        laws = [parts[0] for atom in self._survey.piecewise if (parts := pieces(atom))]
        shortcuts = self._survey.shortcuts() if self.shortcuts and len(laws) > FEW_CASES else ()
        return laws + [specialise(_shortcut(law), value) for law, value in shortcuts]

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self.literals)

    def _logged(self, *entries: Step | Theorem) -> Support:
        self.log += entries
        self.budget.spend(len(entries) * len(self.log) / 2)  # the kernel checks a step against all before it
        return frozenset(range(len(self.log) - len(entries), len(self.log)))

    def refute(self, true: Known, clauses: list[Clause]) -> Support | None:
        """What a clash of the clauses rests on, or None if they can all hold as far as we can see."""
        while (clash := self._propagate(true, clauses)) is None and (clash := self._add_up(true)) is None:
            case = self._wrong(true, clauses)
            if case is None and (laws := self._laws(true)):
                clauses += [((as_literal(law.conclusion),), self._logged(law)) for law in laws]
                continue
            if case is None and (case := self._undecided(true, clauses)) is None:
                return self._multiply(true) if self.nonlinear else None
            clash = self.refute(dict(true), [((case,), frozenset([case])), *clauses])
            if clash is None or case not in clash:
                break
            step = Case(tuple(sorted((t for t in clash if isinstance(t, Term)), key=hash)))
            clauses.append(((opposite(case),), (clash - {case}) | self._logged(step)))
        return clash

    def _propagate(self, true: Known, clauses: list[Clause]) -> Support | None:
        """As the kernel does. It leaves in `clauses` those that are still open."""
        known = 0
        while known < len(true):
            known, pending = len(true), clauses[:]
            clauses.clear()
            for literals, support in pending:
                if true.keys().isdisjoint(literals):
                    left = [t for t in dict.fromkeys(literals) if opposite(t) not in true]
                    if len(left) < len(literals):
                        support = support.union(*(true.get(opposite(t), _FREE) for t in literals))
                    if not left:
                        return support
                    if len(left) > 1:
                        clauses.append((left, support))
                    else:
                        true[left[0]] = support
                        pending += [(clause, support) for clause in meaning(left[0])]
            self.budget.spend(10 * len(pending))
        return None

    def _add_up(self, true: Known) -> Support | None:
        """A contradiction by linear arithmetic."""
        multiples = [*((t, ()) for t in true if compared(t)), *self._multiples(true)]
        for multiple in multiples:
            if multiple not in self._numbers:
                self._numbers[multiple] = self._simplex.add(_row(*multiple))
        asked = {self._numbers[multiple]: multiple for multiple in multiples}
        if (weights := self._simplex.contradiction(asked)) is None:
            return None
        summands = [(from_polynomial({asked[n][1]: rational(c)}), asked[n][0]) for n, c in weights.items()]
        rest = -sum((c * _row(*asked[n]).constant for n, c in weights.items()), ZERO)
        step = Sum((*summands, *([(Num(rational(rest)),)] if rest else [])))
        return self._logged(step).union(*(true[literal] for _, literal in summands))

    def _multiples(self, true: Known) -> Iterator[Multiple]:
        """The value of abs or an indicator in the case at hand, times the rest of a product that has it."""
        if "_survey" not in self.__dict__:
            return
        equations = {x: t for x in self._survey.piecewise for t in _equations(x) if t in true}
        pending = list(self._survey.monomials) if equations else []
        seen = set(pending)
        for m in pending:
            n = next((n for n, atom in enumerate(m) if atom in equations), None)
            if n is not None and len(m) > 1:
                yield (multiple := (equations[m[n]], m[:n] + m[n + 1 :]))
                pending += (new := [other for other in _expanded(*multiple) if other not in seen])
                seen.update(new)

    def _multiply(self, true: Known) -> Support | None:
        found = elimination.refute([t for t in true if compared(t)], self.budget)
        return (
            None if found is None else self._logged(*found.steps).union(*map(true.__getitem__, found.given))
        )

    def _wrong(self, true: Known, clauses: Iterable[Clause]) -> Term | None:
        """A literal of the shortest clause that the point makes false."""
        false = (literals for literals, _ in clauses if not any(self._holds(t, true) for t in literals))
        return min(false, key=len, default=[None])[0]

    def _undecided(self, true: Known, clauses: list[Clause]) -> Term | None:
        """A case that the point says nothing about, since it knows no products."""
        for atom in self._survey.piecewise:
            if (parts := pieces(atom)) and parts[1] not in true and opposite(parts[1]) not in true:
                return parts[1]
        return clauses[0][0][0] if self.nonlinear and clauses else None

    def _laws(self, true: Known) -> list[Theorem]:
        """New laws, of the first kind that has some to offer."""

        def holds(t: Term) -> bool:
            return self._holds(t, true)

        def agree(a: Term, b: Term) -> bool:
            if a.sort == REAL:
                return self._value(polynomial(a)) == self._value(polynomial(b))
            return holds(a) == holds(b) if a.sort == BOOL else holds(normal(eq(a, b)))

        survey = self._survey
        kinds: list[Iterable[Theorem]] = [
            self._piecewise_laws,
            survey.gaps(holds, every=self.nonlinear),
            survey.closures(holds),
            transitivities(true, true),
            () if self.nonlinear else survey.congruences(agree),
        ]
        for laws in kinds:
            if new := [law for law in laws if as_literal(law.conclusion) not in true]:
                return new
        return []

    def _holds(self, literal: Term, true: Known) -> bool:
        """At the point. What is opaque holds only if it is known to."""
        self.budget.spend(5)
        if said := compared(literal):
            value = self._value(said[1])
            return (
                value == NOTHING
                if said[0] == "=="
                else value > NOTHING
                if said[0] == ">"
                else value >= NOTHING
            )
        match literal:
            case App(Primitive("not"), (denied,)):
                return not self._holds(denied, true)
            case App(Primitive("nat"), (Num(),)):
                return not meaning(literal)
        if clauses := meaning(literal):
            return all(any(self._holds(t, true) for t in clause) for clause in clauses)
        return literal in true

    def _value(self, p: Polynomial) -> Value:
        a = b = ZERO
        for m, c in p.items():
            x, y = self._simplex.value(m) if m else (ONE, ZERO)
            a, b = a + exact(c) * x, b + exact(c) * y
        return a, b


def _equations(atom: Term) -> Sequence[Term]:
    parts = pieces(atom)
    return parts[2] if parts else ()


def _expanded(literal: Term, multiplier: Monomial) -> Polynomial:
    said = compared(literal)
    assert said
    return times(said[1], {multiplier: Fraction(1)}) if multiplier else said[1]


@cache
def _row(literal: Term, multiplier: Monomial) -> Row:
    said = compared(literal)
    assert said
    coefficients: dict[Hashable, fmpq] = {m: exact(c) for m, c in _expanded(literal, multiplier).items()}
    return Row(coefficients, coefficients.pop((), ZERO), said[0])
