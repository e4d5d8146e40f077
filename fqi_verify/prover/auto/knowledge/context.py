"""What is known at one place in a proof, indexed for the search."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from fqi_verify.kernel import AND, IMPLIES, NAT, NOT, OR, App, Defined, Primitive, Term, Var, normal
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Kind,
    Plan,
    assumed,
    clauses,
    is_quantified,
    law,
    relation,
)
from fqi_verify.prover.auto.knowledge.laws import laws, single_terms, square_law, subject, unrounded
from fqi_verify.prover.auto.knowledge.variants import variants
from fqi_verify.prover.auto.terms.division import families, holes
from fqi_verify.prover.auto.terms.likeness import fingerprint, is_equal
from fqi_verify.prover.auto.terms.products import ONE, Number, Product, expand, multiply
from fqi_verify.prover.auto.terms.words import bulky, squared
from fqi_verify.prover.theory import automation

T = TypeVar("T")


class Trigger(NamedTuple):
    """A product of a fact, by which the fact is found. `kind` is None for a formula that is no comparison."""

    fact: Fact
    kind: Kind | None
    gap: Term
    product: Product
    coefficient: Number
    families: frozenset[Hashable]


Index = dict[Hashable, tuple[Trigger, ...]]


def comparisons(formula: Term) -> Iterator[Term]:
    """The gaps of the comparisons that stand among the connectives of a formula."""
    if (said := relation(formula)) is not None:
        yield said.gap
    elif isinstance(formula, App) and formula.head in (NOT, AND, OR, IMPLIES):
        for part in formula.args:
            yield from comparisons(part)


def _repeated(p: Product, name: str) -> App | None:
    pairs = zip(p.atoms, p.atoms[1:], strict=False)
    return next((a for a, b in pairs if a is b and isinstance(a, App) and a.head is Primitive(name)), None)


@cache
def _products(gap: Term) -> dict[Product, Number]:
    """The products of a gap, with those that it has once squared roots and absolute values are simplified."""
    found = dict(expand(gap))
    for p, c in expand(gap).items():
        for name, power in (("sqrt", 1), ("abs", 2)):
            if (atom := _repeated(p, name)) is not None and not p.indices:
                rest = list(p.atoms)
                del rest[rest.index(atom) : rest.index(atom) + 2]
                for q, d in multiply([(atom.args[0] ** power, {})], rest, ()).items():
                    found.setdefault(q, c * d)
    return found


def _simplified_by(fact: Fact, gap: Term) -> Product | None:
    """The product that an equation should always replace."""
    products = [p for p in expand(gap) if p is not ONE]
    if len(products) == 1 and (products[0].indices or fact.role == "law") and products[0].size > 1:
        return products[0]
    if fact.role == "law":
        squares = (p for p in products if len(p.atoms) == 2 and not p.indices)
        tallest = max(squares, key=lambda p: p.atoms[0].height, default=None)
        if tallest is not None and any(
            _repeated(tallest, name) is not None for name in ("sqrt", "abs", "ite")
        ):
            return tallest
    return None


@lru_cache(maxsize=4096)
def triggers(fact: Fact) -> tuple[tuple[Trigger, ...], Trigger | None]:
    """How a clause is found, and how it simplifies if it does."""
    said = relation(fact.formula)
    if said is None and (fact.role == "law" or is_quantified(fact.formula)):
        return (), None
    kind = None if said is None or said.kind == "!=" else said.kind
    found = [
        Trigger(fact, kind, gap, p, c, frozenset(families(p)))
        for gap in comparisons(fact.formula)
        for p, c in _products(gap).items()
        if p is not ONE and not any(isinstance(atom, Var) and holes(atom) for atom in p.atoms)
    ]
    simplified = _simplified_by(fact, said.gap) if said is not None and kind == "==" else None
    return tuple(found), next((trigger for trigger in found if trigger.product is simplified), None)


def file(index: Index, trigger: Trigger) -> None:
    key = families(trigger.product)[0]
    index[key] = (*index.get(key, ()), trigger)


def lookup(index: Index, p: Product) -> Iterator[Trigger]:
    """The triggers that may divide a product."""
    present = families(p)
    for key in present:
        for trigger in index.get(key, ()):
            if trigger.product.size <= p.size and trigger.families.issubset(present):
                yield trigger


class Context:
    """Facts, and what has been settled from them. `extend` leaves a context as it is."""

    def __init__(self) -> None:
        self.stated: tuple[Fact, ...] = ()  # as they were added, before they were taken apart
        self.hypotheses: tuple[Term, ...] = ()  # the formulas of those that have this role
        self.clauses: tuple[Fact, ...] = ()  # of the stated facts, without the laws
        self.supposed: tuple[Fact, ...] = ()  # of the hypotheses of the goal, which may be absurd
        self.known: dict[int, Fact] = {}  # by fingerprint, those with no variable and no premise
        self.predicates: dict[Term, tuple[Fact, ...]] = {}  # by the definition at the head
        self.general: tuple[Fact, ...] = ()  # those that quantify over functions
        self.triggers: Index = {}
        self.simplifiers: Index = {}
        self.naturals: dict[Term, Fact] = {}
        self.fixed: frozenset[Var] = frozenset()  # the variables that a hypothesis mentions
        self.mentioned: frozenset[Var] = frozenset()  # and those that any fact does
        self.proved: dict[Term, Plan] = {}
        self._dormant: tuple[Fact, ...] = ()
        self._awake: frozenset[str] = frozenset()
        self._seen: set[object] = set()
        self.memo: dict[Hashable, Any] = {}

    def extend(self, facts: Iterable[Fact]) -> Context:
        child = copy(self)
        for name in ("known", "predicates", "triggers", "simplifiers", "naturals", "proved", "_seen"):
            setattr(child, name, getattr(self, name).copy())
        child.memo = {}
        new = tuple(facts)
        parts = tuple(clause for fact in new for clause in clauses(fact))
        parts += tuple(weaker for clause in parts for weaker in unrounded(clause))
        child.stated += new
        child.hypotheses += tuple(fact.formula for fact in new if fact.role == "hypothesis")
        child.clauses += parts
        child.mentioned = self.mentioned.union(*(fact.formula.free for fact in new))
        for clause in parts:
            child._note(clause)
        child._dormant += parts
        child._wake()
        return child

    def _wake(self) -> None:
        """Index the clauses whose bulky words are at issue."""
        waiting, self._dormant = self._dormant, ()
        for clause in waiting:
            if self._awake.issuperset(bulky(clause.formula)):
                self.add(clause)
                if not is_quantified(clause.formula):
                    self._add_squares(clause.formula)
            else:
                self._dormant += (clause,)

    def waking(self, topics: frozenset[str]) -> Context:
        if topics <= self._awake:
            return self
        if topics not in self.memo:
            child = self.memo[topics] = self.extend([])
            child._awake |= topics
            child._wake()
        woken: Context = self.memo[topics]
        return woken

    def states(self, goal: Term) -> Fact | None:
        """The fact, with no variable and no premise, that is the goal."""
        fact = self.known.get(fingerprint(goal))
        return fact if fact is not None and is_equal(fact.formula, goal) else None

    def assuming(self, hypothesis: Term) -> Context:
        if (key := ("assuming", hypothesis)) not in self.memo:
            self.memo[key] = self.extend([assumed(hypothesis)])
            self.memo[key].fixed |= hypothesis.free
            self.memo[key].supposed += self.memo[key].clauses[len(self.clauses) :]
        child: Context = self.memo[key]
        return child

    def about(self, goal: Term) -> Context:
        """This context, with the laws of the atoms of a goal."""
        if (woken := self.waking(bulky(goal))) is not self:
            return woken.about(goal)
        products = [p for gap in comparisons(goal) for p in expand(gap)]
        subjects = [subject(atom) for p in products for atom in p.atoms]
        news = (t for t in (*subjects, *squared(goal)) if t is not None and t not in self._seen)
        if not (key := tuple(dict.fromkeys(news))):
            return self
        if key not in self.memo:
            child = self.memo[key] = self.extend([])
            child._add_laws(products)
            child._add_squares(goal)
        extended: Context = self.memo[key]
        return extended

    def _note(self, fact: Fact) -> None:
        if any(x.sort.parts for x in fact.variables):
            self.general += (fact,)
        elif not fact.variables and not fact.premises:
            self.known.setdefault(fingerprint(fact.formula), fact)
        match fact.formula:
            case App(Primitive("nat"), (n,)) if not fact.variables and not fact.premises:
                self.naturals.setdefault(normal(n), fact)
            case App(Defined() | Primitive("nat") as head, _):
                self.predicates[head] = (*self.predicates.get(head, ()), fact)

    def add(self, fact: Fact, *, varied: bool = True) -> list[Trigger]:
        """Index a clause, its variants and the laws of its atoms. Return the new triggers."""
        if any(x.sort.parts for x in fact.variables) or (key := (fact.formula, fact.premises)) in self._seen:
            return []
        self._seen.add(key)
        if isinstance(fact.formula, App) and fact.formula.head is NAT:
            return self.add(fact.then(law(automation.natural_is_nonnegative, *fact.formula.args)))
        found, simplifier = triggers(fact)
        for trigger in found:
            file(self.triggers, trigger)
        if simplifier is not None:
            file(self.simplifiers, simplifier)
        new = list(found)
        if varied and (said := relation(fact.formula)) is not None:
            for variant in variants(fact, said, self.naturals):
                new += self.add(variant, varied=False)
        if fact.role == "hypothesis" or (fact.role == "cited" and simplifier is not None):
            new += self.add_all(single for trigger in found for single in single_terms(trigger.product))
        return new + self._add_laws(trigger.product for trigger in found)

    def add_all(self, facts: Iterable[Fact]) -> list[Trigger]:
        return [trigger for fact in facts for trigger in self.add(fact)]

    def _add_laws(self, products: Iterable[Product]) -> list[Trigger]:
        new = []
        for t in [subject(atom) for p in products for atom in p.atoms]:
            if t is not None and t not in self._seen:
                self._seen.add(t)
                new += self.add_all(laws(t))
        return new

    def _add_squares(self, formula: Term) -> None:
        for base in squared(formula):
            if base not in self._seen:
                self._seen.add(base)
                self.add_all(square_law(base))
