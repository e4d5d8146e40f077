"""Rows: instances of facts, multiplied and summed until no index is left free."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul
from typing import NamedTuple

from fqi_verify.kernel import (
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    axiom,
    discharge,
    generalise,
    normal,
    substitute,
)
from fqi_verify.prover.auto.comparisons.solver import Atom, Connective, Tree
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, named, relation
from fqi_verify.prover.auto.terms.products import LENGTHS, Combination, Product, Values, expand, guard, summed
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory import automation

OPERATORS = {">=": ">=", ">": ">", "==": "="}


class Signed(NamedTuple):
    """A factor that is known to be positive, or at least not negative."""

    kind: Kind
    value: Term
    plan: Plan


@dataclass(frozen=True, eq=False)
class Row:
    """The sum over `indices` of the product of some instances of facts and other factors.

    The factors of an equation are arbitrary, and those of an inequality signed. A row with neither is
    one that the kernel knows by itself. `tree` is the row after its `supports` have simplified it.
    """

    tree: Tree
    instances: tuple[tuple[Fact, Values], ...] = ()
    factors: tuple[Term | Signed, ...] = ()
    indices: tuple[Var, ...] = ()
    supports: tuple[Row, ...] = ()

    @cached_property
    def premises(self) -> list[Term]:
        """What must be proved before the row may be used."""
        own = [substitute(premise, values) for fact, values in self.instances for premise in fact.premises]
        lengths = [Primitive("nat")(LENGTHS[x]) for x in self.indices if x in LENGTHS]
        return [*own, *lengths, *(premise for support in self.supports for premise in support.premises)]

    def theorems(self, proved: Callable[[Term], Theorem]) -> list[Theorem]:
        """Theorems from which the tree follows by linear arithmetic."""
        found = [theorem for support in self.supports for theorem in support.theorems(proved)]
        return [*found, self._derive(proved)] if self.instances or self.factors else found

    def _derive(self, proved: Callable[[Term], Theorem]) -> Theorem:
        def instance(fact: Fact, values: Values) -> Theorem:
            return fact.at(values, [proved(substitute(premise, values)) for premise in fact.premises])

        if len(self.instances) == 1 and not self.factors and not self.indices:
            return instance(*self.instances[0])
        parts: list[Term | _Known] = []
        for fact, values in self.instances:
            said = relation(fact.formula)
            assert said is not None
            parts.append(_Known(said.kind, substitute(said.gap, values), instance(fact, values)))
        parts += [_Known(f.kind, f.value, f.plan()) if isinstance(f, Signed) else f for f in self.factors]
        known, *others = parts
        assert isinstance(known, _Known)
        for other in others:
            known = _times(known, other)
        for x in reversed(self.indices):
            known = _summed(known, x, proved)
        return known.theorem


class _Known(NamedTuple):
    kind: Kind
    gap: Term
    theorem: Theorem

    def weakened(self) -> Theorem:
        return (
            use(automation.positive_is_nonnegative(), self.gap, self.theorem)
            if self.kind == ">"
            else self.theorem
        )


def _times(a: _Known, b: Term | _Known) -> _Known:
    if not isinstance(b, _Known):
        return _Known("==", b * a.gap, use(named("mul_congruence")(), 0, a.gap, b, a.theorem))
    if a.kind == b.kind == ">":
        return _Known(">", a.gap * b.gap, use(named("mul_positive")(), a.gap, b.gap, a.theorem, b.theorem))
    return _Known(
        ">=", a.gap * b.gap, use(named("mul_nonnegative")(), a.gap, b.gap, a.weakened(), b.weakened())
    )


def product_of(factors: Sequence[Signed]) -> Signed:
    def plan() -> Theorem:
        return reduce(_times, (_Known(f.kind, f.value, f.plan()) for f in factors)).theorem

    kind: Kind = ">" if all(f.kind == ">" for f in factors) else ">="
    return Signed(kind, reduce(mul, (f.value for f in factors)), plan)


def _summed(a: _Known, x: Var, proved: Callable[[Term], Theorem]) -> _Known:
    f, zero = abstract([x], a.gap), abstract([x], Num(0))
    kind: Kind = "==" if a.kind == "==" else ">="
    if x in LENGTHS:
        result = named("range_sum_congruence") if kind == "==" else named("range_sum_monotone")
        each = generalise(discharge(a.weakened(), guard(x)), x)
        theorem = use(result(), zero, f, LENGTHS[x], proved(Primitive("nat")(LENGTHS[x])), each)
    elif a.kind == ">":
        kind, theorem = ">", use(automation.sum_positive(x.sort), f, generalise(a.theorem, x))
    elif kind == "==":
        theorem = use(named("sum_congruence")((x.sort,)), zero, f, generalise(a.theorem, x))
    else:
        theorem = use(axiom("sum_nonnegative", x.sort), f, generalise(a.weakened(), x))
    return _Known(kind, summed([x], a.gap), theorem)


def as_tree(formula: Term, simplify: Callable[[Combination], Combination]) -> Tree:
    match reduced := normal(formula):
        case App(Primitive("not" | "and" | "or" | "implies" as name), parts):
            return Connective("=>" if name == "implies" else name, tuple(as_tree(p, simplify) for p in parts))
    said = relation(reduced)
    return reduced if said is None else Atom(OPERATORS[said.kind], simplify(dict(expand(said.gap))))


def cases(p: Product) -> Term | None:
    """The value of a product in each case of an absolute value or indicator that is outside its sums."""
    for n, atom in enumerate(p.atoms):
        if isinstance(atom, App) and atom.free.isdisjoint(p.indices):
            rest = Product(p.indices, p.atoms[:n] + p.atoms[n + 1 :]).term
            if atom.head is Primitive("abs"):
                [x] = atom.args
                return _either(x >= 0, p.term, rest * x, -rest * x)
            if atom.head is Primitive("ite"):
                return _either(atom.args[0], p.term, rest, Num(0))
    return None


def _either(condition: Term, value: Term, yes: Term, no: Term) -> Term:
    equal = Primitive("eq")
    return (condition & equal(value, yes)) | (~condition & equal(value, no))


def surviving(rows: Sequence[tuple[bool, Sequence[tuple[Product, int]]]]) -> list[int]:
    """The positions of the rows that can be part of a contradiction. Each row is (linear, its signs).

    A linear row cannot if it has a product that no other row has with the opposite sign.
    """
    holders: dict[tuple[Product, int], set[int]] = {}
    for n, (_, entries) in enumerate(rows):
        for entry in entries:
            holders.setdefault(entry, set()).add(n)
    alive = [True] * len(rows)
    pending = list(range(len(rows)))
    nobody: set[int] = set()
    while pending:
        n = pending.pop()
        linear, entries = rows[n]
        if not (alive[n] and linear):
            continue
        opposed: dict[Product, bool] = {}
        for p, sign in entries:
            others = holders.get((p, -sign), nobody)
            opposed[p] = opposed.get(p, False) or len(others) > (n in others)
        if not all(opposed.values()):
            alive[n] = False
            for p, sign in entries:
                holders[p, sign].discard(n)
                if len(holders[p, sign]) < 2:
                    pending += holders.get((p, -sign), nobody)
    return [n for n, lives in enumerate(alive) if lives]
