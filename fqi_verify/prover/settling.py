"""Theorems and points for the questions that the exact evaluator asks about a quantifier at one instance."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property, reduce
from math import ceil
from operator import mul
from typing import Any

import z3

from fqi_verify.kernel import (
    BOOL,
    INVERSE,
    NAT,
    REAL,
    SQRT,
    App,
    KernelError,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    axiom,
    deduce,
    normal,
    polynomial,
    specialise,
)
from fqi_verify.prover.analysis.engine import Analyst
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.knowledge.context import Context

Point = dict[str, Fraction]

QUESTIONS = 400  # of one claim at effort 1. One that needs the prover counts as several.
PER_PROOF, PER_FAILED_PROOF = 1, 40
SOLVER_LIMIT, PROVER_WORK = 150_000, 250
_DIGITS = 12
_AXIOMS: dict[Term, str] = {INVERSE: "inverse", SQRT: "square_root"}


class Proposer:
    """z3 says which formulas are worth a proof, and finds the points. It gives up after a count of work."""

    def __init__(self, effort: float = 1.0) -> None:
        self.left = QUESTIONS * max(effort, 0.25)
        self._theorems: dict[Term, Theorem | None] = {}
        self._points: dict[Term, list[Point]] = {}

    @cached_property
    def _context(self) -> z3.Context:
        return z3.Context()

    def theorem(self, formula: Term) -> Theorem | None:
        if formula not in self._theorems and self.left > 0:
            self._theorems[formula] = None
            with suppress(KernelError):
                self._theorems[formula] = self._proof(formula)
        return self._theorems.get(formula)

    def points(self, wanted: Sequence[Var], formula: Term) -> Iterable[Point]:
        if formula not in self._points and self.left > 0:
            self._points[formula] = []
            with suppress(KernelError):
                self._points[formula] = self._solutions(wanted, formula)
        return self._points.get(formula, ())

    def _proof(self, formula: Term) -> Theorem | None:
        script = _Script(self._context)
        is_arithmetic = self._model(script.of(~formula), script, [])[0] == z3.unsat
        if not (is_arithmetic or script.is_transcendental):
            return None
        self.left -= PER_PROOF
        atoms = (t for t in script.atoms if isinstance(t, App) and t.head in _AXIOMS)
        laws = [specialise(axiom(_AXIOMS[t.head]), *t.args) for t in atoms]
        for nonlinear in (False, True) if is_arithmetic else ():
            if evidence := find(formula, tuple(law.conclusion for law in laws), nonlinear):
                return deduce(formula, *laws, *evidence.laws, evidence=evidence.steps)
        plan = Analyst([]).attempt(formula, Context(), PROVER_WORK)
        self.left -= PER_FAILED_PROOF / (4 if plan else 1)
        return plan() if plan else None

    def _solutions(self, wanted: Sequence[Var], formula: Term) -> list[Point]:
        script = _Script(self._context)
        body = script.of(formula)
        others = [x for x in formula.free if x not in wanted]
        arbitrary = [atom for atom in script.atoms if not atom.free.isdisjoint(others)]
        _, model = self._model(body, script, arbitrary)
        if model is None:
            return []
        values = {
            x.name: model.eval(script.atoms[x], True) for x in wanted if x in script.atoms and x.sort == REAL
        }
        whole = {x.name for x in wanted if x.sort == REAL and NAT(x) in script.atoms}
        point = {name: _fraction(value) for name, value in values.items()}
        return [point | {name: Fraction(ceil(point[name])) for name in whole & point.keys()}]

    def _model(self, body: Any, script: "_Script", arbitrary: list[Term]) -> tuple[Any, Any]:
        self.left -= 1
        if arbitrary:
            known = z3.And(*(script.laws[t] for t in arbitrary if t in script.laws), True, self._context)
            body = z3.ForAll([script.atoms[t] for t in arbitrary], z3.Implies(known, body))
        tactic = (
            ("nlqsat" if arbitrary else "qfnra-nlsat")
            if script.is_nonlinear
            else ("qsat" if arbitrary else "smt")
        )
        solver = z3.Then("simplify", "cofactor-term-ite", tactic, ctx=self._context).solver()
        solver.set("rlimit", SOLVER_LIMIT, "ctrl_c", False)
        solver.add(body, *(law for t, law in script.laws.items() if t not in arbitrary))
        answer = solver.check()
        self.left -= PER_FAILED_PROOF / 2 * (answer == z3.unknown)
        return answer, solver.model() if answer == z3.sat else None


def _fraction(value: Any) -> Fraction:
    near = value.approx(_DIGITS) if z3.is_algebraic_value(value) else value
    return Fraction(near.numerator_as_long(), near.denominator_as_long())


class _Script:
    """Ground terms for z3. Each atom is an unknown, and `laws` are what it is told of those."""

    def __init__(self, context: z3.Context) -> None:
        self.context, self.of = context, cache(lambda t: self._translated(normal(t)))
        self.atoms: dict[Term, Any] = {}
        self.laws: dict[Term, Any] = {}
        self.is_nonlinear = self.is_transcendental = False

    def _translated(self, t: Term) -> Any:
        if t.sort == REAL:
            terms = sorted(polynomial(t).items(), key=lambda item: hash(item[0]))
            return z3.Sum([self._number(0), *(self._product(m, c) for m, c in terms)])
        match t:
            case Primitive(name):
                return z3.BoolVal(name == "true", self.context)
            case App(Primitive("not" | "and" | "or" | "implies" as name), parts):
                return getattr(z3, name.capitalize())(*map(self.of, parts))
            case App(Primitive("le" | "eq" as name), (a, b)):
                return self.of(a) <= self.of(b) if name == "le" else self.of(a) == self.of(b)
        return self._atom(t)

    def _number(self, c: Fraction | int) -> Any:
        return z3.RealVal(str(c), self.context)

    def _product(self, atoms: Sequence[Term], c: Fraction) -> Any:
        for n, atom in enumerate(atoms):
            if isinstance(atom, App) and atom.head is Primitive("ite"):
                rest = self._product([*atoms[:n], *atoms[n + 1 :]], c)
                return z3.If(self.of(atom.args[0]), rest, self._number(0))
        self.is_nonlinear |= len(atoms) > 1
        return reduce(mul, map(self._atom, atoms), self._number(c))

    def _atom(self, t: Term) -> Any:
        name = getattr(t.head, "name", "") if isinstance(t, App) else ""
        x: Any = self.of(t.args[0]) if isinstance(t, App) else None
        if name == "abs":
            return z3.If(x >= 0, x, -x)
        if name == "nat" and isinstance(t, App) and isinstance(n := t.args[0], Num):
            return z3.BoolVal(n.value >= 0 and n.value.denominator == 1, self.context)
        if t not in self.atoms:
            y = self.atoms[t] = (z3.Bool if t.sort == BOOL else z3.Real)(f"a{len(self.atoms)}", self.context)
            if name == "inverse":
                self.laws[t] = z3.If(x == 0, y == 0, x * y == 1)
            elif name == "sqrt":
                self.laws[t] = z3.And(y >= 0, z3.Implies(x >= 0, y * y == x))
            elif name == "nat":
                self.laws[t] = z3.Implies(y, z3.Or(x == 0, x >= 1))
            self.is_nonlinear |= name in ("inverse", "sqrt")
            self.is_transcendental |= name in ("exp", "log", "power")
        return self.atoms[t]
