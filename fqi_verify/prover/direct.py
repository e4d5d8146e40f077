"""Taking the hints of a step at their word, before any search.

The goal is opened at arbitrary points. Each hint is applied, and a variable that it leaves out stands for
itself. Each fact is read at those points, and equations are put into the terms of the goal. If all that does
not add up to the goal, the search goes on from there.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice, product

from fqi_verify.inspection import replaced
from fqi_verify.kernel import (
    NAT,
    REAL,
    App,
    Defined,
    KernelError,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    deduce,
    detach,
    discharge,
    eq,
    from_polynomial,
    generalise,
    substitute,
    unfold,
    unused,
)
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.citing.rules import Rule, Scene
from fqi_verify.prover.auto.comparisons.companions import equated
from fqi_verify.prover.auto.knowledge.facts import Fact, denial, is_comparison, is_quantified
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.products import Values
from fqi_verify.prover.auto.terms.words import elements, opened
from fqi_verify.prover.choice import by_choice
from fqi_verify.prover.known import Known, Stuck, conjuncts_of, given_together, proved
from fqi_verify.prover.searches import Searches
from fqi_verify.prover.tactics import arith, congruence, conjoin

MAX_INSTANCES = 24  # of one fact or hint
REWRITES, MAX_REWRITTEN = 2, 60  # one after another, and of terms in each
WORK = 400_000  # of arithmetic
PREMISE_SHARE = 0.05  # of the work of a step


@dataclass(frozen=True)
class Direct:
    """`points` are the values that a general fact is read at, and `names` the variables at hand."""

    searcher: Searches
    known: Known
    citations: Sequence[Citation]
    names: frozenset[Var]
    points: tuple[Term, ...]
    share: float = 1

    def prove(self, goal: Term) -> Theorem:
        if (theorem := self._stated(goal)) is not None:
            return theorem
        match goal:
            case App(Primitive("and"), _):
                return self._each(goal)
            case App(Primitive("implies"), (p, q)):
                return given_together(replace(self, known=self.known.assuming(p)).prove(q), [p])
            case App(Primitive("forall", over), (p,)):
                x = unused(over, [*self.names, *goal.free], "~")
                inner = replace(self, names=self.names | {x}, points=(x, *self.points))
                return generalise(inner.prove(p(x)), x)
            case App(Defined("always" | "all_below"), _):
                return arith(goal, self.prove(unfold(goal)))
            case App(Primitive("not"), (App(Primitive("not"), _) as inner,)):
                return self.at_a_glance(goal) or arith(goal, self.prove(inner.args[0]))
        if theorem := by_choice(goal, self.known.all, self.names | goal.free, self.prove):
            return arith(goal, theorem)
        return self._leaf(goal)

    def _each(self, goal: Term) -> Theorem:
        """Conditions of definedness come first. They may rest on each other, but seldom on hints."""
        here, shown = self, {}
        for part in (parts := conjuncts_of(goal)):
            if self.citations and is_quantified(part) and part is not parts[-1]:
                with suppress(Stuck):
                    shown[part] = replace(here, citations=(), share=PREMISE_SHARE).prove(part)
            if part not in shown:
                shown[part] = here.prove(part)
            if isinstance(part, App) and part.head is NAT:
                here = replace(here, known=here.known.adding(proved(shown[part])))
        return conjoin(goal, shown.__getitem__)

    def at_a_glance(self, goal: Term) -> Theorem | None:
        return added_up(goal, self._read(self.known))

    def _stated(self, goal: Term) -> Theorem | None:
        """A fact or a hint that says just this, as a quantified goal may be."""
        if not is_quantified(goal):
            return None
        if goal in self.searcher.withheld:
            return assume(goal)
        for fact in self.known.all:
            if fact.formula is goal:
                return fact.theorem
        for rule, values in self._instances(goal):
            fact = rule.fact.instance(values)
            if fact.formula is goal and (found := self._granted(rule, values, self.known)) is not None:
                return found.theorem
        return None

    def _from_nearby(self, goal: Term) -> Theorem | None:
        """A step has many conditions of definedness. Most follow from the few facts on their variables."""
        near = (f for f in self.known.all if all(x.sort == REAL for x in f.formula.free - goal.free))
        return added_up(goal, [f for f in near if not is_quantified(f.formula)])

    def _leaf(self, goal: Term) -> Theorem:
        if (theorem := self._from_nearby(goal)) is not None:
            return theorem
        here = replace(self, points=tuple(dict.fromkeys([*self.points, *elements(goal)])))
        known, cited = self.known, []
        for rule, values in here._instances(goal):
            if (fact := here._granted(rule, values, known)) is not None:
                known = known.adding(fact)
                cited.append(fact)
        facts = here._read(known)
        if (theorem := added_up(goal, facts)) is not None:
            return theorem
        formulas = [goal, *(fact.formula for fact in cited)]
        equal: dict[Term, Fact] = {}
        for _ in range(REWRITES):
            new = {fact.formula: fact for fact in islice(rewritten(formulas, facts), MAX_REWRITTEN)}
            if new and (theorem := added_up(goal, [*facts, *(equal := equal | new).values()])) is not None:
                return theorem
            formulas = list(new)
        if (body := opened(goal)) is not None:
            with suppress(Stuck):
                return self.searcher.solve(goal, known.context, (), PREMISE_SHARE)
            return arith(goal, replace(self, known=known).prove(body))
        if self.citations:
            with suppress(Stuck):
                return self.searcher.solve(goal, known.context, (), self.share / 2)
        return self.searcher.solve(goal, known.context, self.citations, self.share)

    def _instances(self, goal: Term) -> Iterator[tuple[Rule, Values]]:
        if self.citations:
            scene = Scene(goal, [(fact.formula, 0.9) for fact in self.known.all])
            scene.variables |= self.names
            for rule in (rule for citation in self.citations for rule in citation(scene)):
                starts = [*match(rule.fact.formula, goal)[:1], {}] if rule.fact.variables else [{}]
                if len(starts[0]) >= len(rule.fact.variables):
                    starts = starts[:1] if is_same(substitute(rule.fact.formula, starts[0]), goal) else starts
                found = {tuple(v.items()): v for start in starts for v in self._completed(rule, start)}
                yield from ((rule, values) for values in found.values())

    def _completed(self, rule: Rule, start: Values) -> Iterator[Values]:
        def options(x: Var) -> Sequence[Term]:
            own = Var(x.name.removeprefix("!"), x.sort)
            if x in start:
                return [start[x]]
            if not x.sort.is_finite and (own in self.names or x in rule.defaults):
                return [own if own in self.names else rule.defaults[x]]
            is_index = x.sort.is_finite or (x.sort == REAL and NAT(x) in rule.fact.premises)
            return [t for t in self.points if t.sort == x.sort] if is_index else []

        variables = rule.fact.variables
        chosen = islice(product(*map(options, variables)), MAX_INSTANCES)
        return (dict(zip(variables, values, strict=True)) for values in chosen)

    def _granted(self, rule: Rule, values: Values, known: Known) -> Fact | None:
        """An instance without its premises. One with no quantifier that is not shown stays as a condition."""
        fact = rule.fact.instance(values)
        if any(each.formula is fact.formula for each in known.all):
            return None
        inner = replace(self, known=known, citations=(), share=PREMISE_SHARE)
        shown: dict[Term, Theorem] = {}
        for premise in fact.premises:
            try:
                shown[premise] = inner.prove(premise)
            except Stuck:
                if is_quantified(premise):
                    return None
        left = [premise for premise in fact.premises if premise not in shown]
        self.searcher.note(rule.name, theorem := fact.theorem)
        for premise, proof in shown.items():
            theorem = detach(discharge(theorem, premise), proof)
        return replace(proved(given_together(theorem, left)), role="cited")

    def _read(self, known: Known) -> list[Fact]:
        parts = (each for fact in known.all for each in islice(self._parts(fact), 4 * MAX_INSTANCES))
        return list({each.formula: each for each in parts}.values())

    def _parts(self, fact: Fact) -> Iterator[Fact]:
        """The fact, and each of its instances at the points."""
        yield fact
        match fact.formula if is_quantified(fact.formula) else None:
            case App(Primitive("and"), parts):
                for part in parts:
                    yield from self._parts(fact.hence(part))
            case App(Primitive("forall", over), (p,)):
                for x in (x for x in self.points if x.sort == over):
                    yield from self._parts(Fact(p(x), partial(fact.specialised, x)))
            case App(Primitive("implies"), (p, q)) if is_quantified(q):
                plain = [each for each in self.known.all if not is_quantified(each.formula)]
                if (granted := added_up(p, self.known.all if is_quantified(p) else plain)) is not None:
                    yield from self._parts(Fact(q, lambda: detach(fact.theorem, granted)))
            case App(Defined(), _) if (body := opened(fact.formula)) is not None:
                yield from self._parts(fact.hence(body))
            case App(Primitive("not"), (inner,)) if (pushed := denial(inner)) is not None:
                yield from self._parts(fact.hence(pushed))


def added_up(goal: Term, facts: Sequence[Fact]) -> Theorem | None:
    """By linear arithmetic. The theorem rests only on the facts that it needs."""
    for fact in facts:
        if fact.formula is goal:
            return fact.theorem
    with suppress(KernelError):  # some product is too large to expand
        if (evidence := find(goal, tuple(fact.formula for fact in facts), False, WORK)) is not None:
            needed = (facts[n].theorem for n in evidence.needed)
            return deduce(goal, *needed, *evidence.laws, evidence=evidence.steps)
    return None


def _terms(formula: Term) -> Iterator[Term]:
    """The products that a formula compares, and the properties that it states."""
    match formula:
        case App(Primitive("not" | "and" | "or" | "implies"), parts):
            for part in parts:
                yield from _terms(part)
        case App(_, sides) if is_comparison(formula):
            yield from (from_polynomial({m: Fraction(1)}) for side in sides for m in surface(side) if m)
        case _:
            yield formula


def rewritten(formulas: Iterable[Term], facts: Iterable[Fact]) -> Iterator[Fact]:
    """That each term of the formulas keeps its value if one side of an equation is put for the other."""
    terms = list(dict.fromkeys(t for formula in formulas for t in _terms(formula)))
    for fact in facts:
        if (sides := equated(fact.formula)) is not None:
            for old, new in (sides, sides[::-1]):
                x = Var("~place", old.sort)
                for t in terms if not isinstance(old, Num) else ():
                    if t is not old and x in (hollow := replaced(t, old, x)).free:
                        around = abstract([x], hollow)
                        yield Fact(eq(t, around(new)), partial(_congruent, around, old, new, fact))


def _congruent(around: Term, old: Term, new: Term, equal: Fact) -> Theorem:
    return congruence(around, old, new, equal.theorem)
