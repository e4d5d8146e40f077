"""Formulas whose proofs wait until they are needed, and the clauses that they break into."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple, TypeAlias

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import (
    AND,
    FALSE,
    IMPLIES,
    NOT,
    OR,
    TRUE,
    App,
    Defined,
    KernelError,
    Num,
    Operand,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    detach,
    discharge,
    eq,
    normal,
    operands,
    specialise,
    substitute,
    term,
)
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import Values, hole
from fqi_verify.prover.auto.terms.words import bulky, opened
from fqi_verify.prover.library import Result, results
from fqi_verify.prover.tactics import arith, conjoin, conjuncts, for_all, transport, use
from fqi_verify.prover.theory import automation

Plan: TypeAlias = Callable[[], Theorem]
Kind: TypeAlias = Literal[">=", ">", "==", "!="]


class Relation(NamedTuple):
    """A comparison of `gap`, which is in normal form, with 0."""

    kind: Kind
    gap: Term


def is_comparison(formula: Term) -> bool:
    match formula:
        case App(Primitive("not"), (inner,)):
            return is_comparison(inner)
        case App(Primitive("le" | "lt") | Primitive("eq", Sort("Real")), _):
            return True
    return False


@cache
def relation(formula: Term) -> Relation | None:
    match normal(formula) if is_comparison(formula) else None:
        case App(Primitive("le"), (_, gap)):
            return Relation(">=", gap)
        case App(Primitive("eq"), (_, gap)):
            return Relation("==", gap)
        case App(Primitive("not"), (App(Primitive("le"), (_, gap)),)):
            return Relation(">", normal(-gap))
        case App(Primitive("not"), (App(Primitive("eq"), (_, gap)),)):
            return Relation("!=", gap)
    return None


def compare(kind: Kind, gap: Term) -> Term:
    if kind in ("==", "!="):
        return eq(0, gap) if kind == "==" else ~eq(0, gap)
    return gap >= 0 if kind == ">=" else gap > 0


@cache
def is_quantified(formula: Term) -> bool:
    """Whether a quantifier, or a definition that may hide one, stands among the connectives."""
    match formula:
        case App(Primitive("not" | "and" | "or" | "implies"), parts):
            return any(map(is_quantified, parts))
        case App(Primitive("forall") | Defined(), _):
            return True
    return False


def is_membership(formula: Term) -> bool:
    return isinstance(formula, App) and name_of(formula.head) == guidance.MEMBERSHIP


def negation(formula: Term) -> Term:
    return formula.args[0] if isinstance(formula, App) and formula.head is NOT else ~formula


@dataclass(frozen=True, eq=False)
class Fact:
    """For all values of the variables, the premises give the formula.

    `derive` proves the formula and may assume the premises. `cost` is how reluctantly the search uses it.
    """

    formula: Term
    derive: Plan
    variables: tuple[Var, ...] = ()
    premises: tuple[Term, ...] = ()
    cost: float = 1
    role: Literal["hypothesis", "cited", "law", "structure", "single"] = "hypothesis"
    is_assumed: bool = False
    is_cleared: bool = False  # it is another fact, times its denominators

    @cached_property
    def theorem(self) -> Theorem:
        return arith(self.formula, self.derive())

    @cached_property
    def _closed(self) -> Theorem:
        theorem = self.theorem
        for premise in reversed(self.premises):
            theorem = discharge(theorem, premise)
        return for_all(self.variables, theorem)

    @cached_property
    def needed(self) -> tuple[Var, ...]:
        """The variables that the formula or a premise mentions."""
        return tuple(x for x in self.variables if any(x in t.free for t in (self.formula, *self.premises)))

    def is_settled_by(self, values: Values) -> bool:
        return all(x in values for x in self.needed)

    def at(self, values: Values, premises: Sequence[Theorem] | None = None) -> Theorem:
        """An instance, from theorems of its premises or else assuming them."""
        if not self.variables and not self.premises:
            return self.theorem
        if premises is None:
            premises = [assume(substitute(premise, values)) for premise in self.premises]
        return use(self._closed, *(values.get(x, x) for x in self.variables), *premises)

    def specialised(self, x: Term) -> Theorem:
        """Its formula, which is universal, at one value."""
        return specialise(self.theorem, x)

    def instance(self, values: Values, variables: tuple[Var, ...] = ()) -> Fact:
        premises = tuple(substitute(premise, values) for premise in self.premises)
        formula = substitute(self.formula, values)
        return Fact(formula, lambda: self.at(values), variables, premises, self.cost, self.role)

    def hence(self, formula: Term, *others: Fact, cost: float = 0) -> Fact:
        """A consequence of this fact and others by linear arithmetic."""
        everything = (self, *others)
        return replace(
            self,
            formula=formula,
            derive=lambda: arith(formula, *(fact.theorem for fact in everything)),
            premises=tuple(dict.fromkeys(premise for fact in everything for premise in fact.premises)),
            cost=self.cost + cost,
        )

    def conjunct(self, part: Term) -> Fact:
        return replace(self, formula=part, derive=lambda: conjuncts(self.theorem)[part])

    def then(self, implication: Fact, cost: float = 0) -> Fact:
        """The conclusion of a fact whose first premise this one states."""
        first, *others = implication.premises

        def derive() -> Theorem:
            return use(discharge(implication.theorem, first), self.theorem)

        premises = tuple(dict.fromkeys([*self.premises, *others]))
        return replace(
            self, formula=implication.formula, derive=derive, premises=premises, cost=self.cost + cost
        )

    def given(self) -> Fact:
        """The same fact, with the hypotheses of its formula among its premises."""
        if not (isinstance(self.formula, App) and self.formula.head is IMPLIES):
            return self
        hypothesis, conclusion = self.formula.args
        parts = [part for part in operands(AND, hypothesis) if part is not TRUE]

        def derive() -> Theorem:
            return detach(self.theorem, conjoin(hypothesis, assume))

        premises = tuple(dict.fromkeys([*self.premises, *parts]))
        return replace(self, formula=conclusion, derive=derive, premises=premises).given()


def by_premises(
    fact: Fact, prove: Callable[[Term], Plan | None], values: Values | None = None
) -> Plan | None:
    """A plan for an instance of a fact, if each premise can be proved. The last is mostly the plainest."""
    plans: list[Plan] = []
    for premise in reversed(fact.premises):
        if (plan := prove(substitute(premise, values or {}))) is None:
            return None
        plans.insert(0, plan)
    return lambda: fact.at(values or {}, [plan() for plan in plans])


def together(goal: Term, *plans: Plan) -> Theorem:
    """The goal, by linear arithmetic from what some plans prove."""
    return arith(goal, *(plan() for plan in plans))


def generalised(variables: Sequence[Var], plan: Plan) -> Theorem:
    """What a plan proves, for all values of the variables."""
    return for_all(variables, plan())


def transported(p: Term, old: Term, new: Term, equal: Plan, plan: Plan) -> Theorem:
    """p(new), from a plan that makes the two equal and a plan for p(old)."""
    return transport(p, old, new, arith(eq(old, new), equal()), plan())


def assumed(formula: Term, cost: float = 1) -> Fact:
    return Fact(formula, lambda: assume(formula), cost=cost, is_assumed=True)


def named(name: str) -> Result:
    return results()[name]


def law(rule: Result | str, *values: Operand, sorts: tuple[Sort | tuple[Sort, ...], ...] = ()) -> Fact:
    """A result at the given values of its variables. It is not proved unless the fact is used."""
    result = named(rule) if isinstance(rule, str) else rule
    variables, statement = result.statement(*sorts)
    formula = substitute(statement, dict(zip(variables, map(term, values), strict=True)))
    return Fact(formula, lambda: use(result(*sorts), *values), role="law").given()


def clauses(fact: Fact) -> Iterator[Fact]:
    """The fact, and all that follows from it by taking its formula apart."""
    yield fact
    formula = fact.formula
    match formula:
        case App(Primitive("le"), (App(Primitive("abs"), (x,)), bound)) if bulky(x) and not bulky(bound):
            yield fact.then(law(automation.bound_of_abs, x, bound))
    if is_comparison(formula) or (is_membership(formula) and (fact.variables or fact.role == "cited")):
        return
    if (body := opened(formula)) is not None:
        yield from clauses(fact.hence(body))
    match formula:
        case App(Primitive("and"), _):
            for part in operands(AND, formula):
                yield from clauses(fact.conjunct(part))
        case App(Primitive("forall", over), (p,)):
            x = hole(over, fact.variables)
            inner = replace(fact, formula=p(x), derive=lambda: specialise(fact.theorem, x))
            yield from clauses(replace(inner, variables=(*fact.variables, x)))
            if (of_members := _of_members(fact, p, x)) is not None:
                yield from clauses(of_members)
        case App(Primitive("implies"), _):
            yield from clauses(fact.given())
        case App(Primitive("or"), _):
            parts = operands(OR, formula)
            for part in parts:
                denials = [negation(other) for other in parts if other is not part]
                others = [replace(assumed(denied), premises=(denied,)) for denied in denials]
                yield from clauses(fact.hence(part, *others, cost=1))
        case App(Primitive("not"), (inner,)):
            if (pushed := denial(inner)) is not None:
                yield from clauses(fact.hence(pushed))
            elif (witnessed := _witnessed(fact, inner)) is not None:
                yield from clauses(witnessed)


def _of_members(fact: Fact, p: Term, k: Var) -> Fact | None:
    """From p(F[k]) for every k, p(f) for every f in F."""
    if not k.sort.name.startswith("#"):
        return None
    classes = [F for F in p.free if F.sort.axes[:1] == (k.sort,) and F.sort.axes[1:] and not is_symbol(F)]
    if len(classes) != 1:
        return None
    [F] = classes
    f = hole(F(k).sort, fact.variables)
    if k in (body := replaced(p(k), F(k), f)).free:
        return None
    try:
        rule = law(automation.of_member, abstract([f], body), F, f, sorts=(k.sort, f.sort.axes))
    except KernelError:  # a table over such a set need not be a class
        return None
    return replace(fact.then(rule), variables=(*fact.variables, f))


def denial(formula: Term) -> Term | None:
    """The negation of a formula, with `not` moved one level in."""
    match formula:
        case App(Primitive("not"), (a,)):
            return a
        case App(Primitive("or"), (a, b)):
            return negation(a) & negation(b)
        case App(Primitive("and"), (a, b)):
            return negation(a) | negation(b)
        case App(Primitive("implies"), (a, b)):
            return a & negation(b)
    body = opened(formula)
    return None if body is None else ~body


def _witnessed(fact: Fact, denied: Term) -> Fact | None:
    match denied:
        case App(Primitive("forall", over), (p,)) if over.is_finite:
            return fact.then(
                law(automation.counterexample, p, sorts=(over,)), cost=2 * over.name.startswith("#")
            )
    return None


def is_trivial(formula: Term) -> bool | None:
    """The truth of a formula without quantifiers, if its normal form shows it."""
    if is_quantified(formula) or bulky(formula):
        return None
    match reduced := normal(formula):
        case App(Primitive("nat"), (Num(value),)) if value.denominator != 1 or value < 0:
            return False
    return True if reduced is TRUE else False if reduced is FALSE else None
