"""Following the outline of a proof. Each goal that it leaves goes to the search, with the facts in play."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from fqi_verify.kernel import (
    NAT,
    NOT,
    REAL,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    conjunction,
    detach,
    discharge,
    generalise,
    specialise,
    substitute,
    unfold,
    unused,
)
from fqi_verify.language.statement import INDUCTION, Hint, Outline
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed, denial, negation
from fqi_verify.prover.citations import of_step
from fqi_verify.prover.direct import Direct, added_up
from fqi_verify.prover.known import Known, Searcher, Stuck, conjuncts_of, given_together, proved
from fqi_verify.prover.tactics import arith, characterised, conjoin, for_all, obtain, use


@dataclass(frozen=True)
class Witness:
    """A value that a step has obtained. Theorems assume that it has its property, until `forget`."""

    variable: Var
    holds: Term
    existence: Theorem

    def forget(self, theorem: Theorem) -> Theorem:
        if theorem.hypotheses.isdisjoint(conjuncts_of(self.holds)):
            return theorem
        general = generalise(given_together(theorem, [self.holds]), self.variable)
        return obtain(self.existence, theorem.conclusion, lambda x, fact: use(general, x, fact))


@dataclass(frozen=True)
class Scope:
    """One place in a proof. `hints` are those of the nearest table that has any."""

    searcher: Searcher
    cite: Callable[[Hint], Citation]
    hypotheses: Known
    everything: Known
    hints: tuple[Hint, ...] = ()
    names: frozenset[Var] = frozenset()
    named: Mapping[str, tuple[Outline, Fact]] = field(default_factory=dict)
    witnesses: tuple[Witness, ...] = ()

    def assuming(self, *formulas: Term) -> Scope:
        hypotheses = self.hypotheses.assuming(*formulas)
        everything = hypotheses if self.everything is self.hypotheses else self.everything.assuming(*formulas)
        return replace(self, hypotheses=hypotheses, everything=everything)

    def after(self, outline: Outline, theorem: Theorem) -> Scope:
        """The place after a step that is proved."""
        fact = proved(theorem)
        named = {**self.named, outline.name: (outline, fact)} if outline.name else self.named
        if outline.obtained is None:
            return replace(self, everything=self.everything.adding(fact), named=named)
        variable, holds, existence = outline.obtained
        witness = Witness(variable, holds, arith(existence, theorem))
        return replace(
            self.assuming(holds),
            named=named,
            names=self.names | {variable},
            witnesses=(*self.witnesses, witness),
        )

    def prove(self, outline: Outline) -> Theorem:
        """|- outline.term, which may assume the hypotheses of this place."""
        inner = replace(self, names=self.names.union(outline.variables))
        try:
            if outline.induction is None:
                return for_all(outline.variables, inner._implication(outline, outline.premises))
            return inner._by_induction(outline, outline.induction)
        except Stuck as stuck:
            stuck.place = stuck.place or outline.place
            raise

    def restated(self, goal: Term, outline: Outline, theorem: Theorem) -> Theorem:
        """The formula of a step, from the theorem of its outline. It binds the witnesses that it needs."""
        bound: list[Witness] = []
        for witness in reversed(self.witnesses):
            if any(witness.variable in t.free for t in (outline.term, *(w.holds for w in bound))):
                bound.insert(0, witness)
        instance = theorem if goal is outline.term else use(theorem, *outline.variables)
        for witness in reversed(self.witnesses):
            instance = instance if witness in bound else witness.forget(instance)
        if goal is outline.term:
            return instance
        for witness in bound:
            instance = given_together(instance, [witness.holds])
        return self._generalised(goal, [*(w.variable for w in bound), *outline.variables], instance, ())

    def _generalised(self, goal: Term, over: list[Var], fact: Theorem, given: tuple[Term, ...]) -> Theorem:
        if goal is fact.conclusion:
            return fact
        match unfold(goal) if over else None:
            case App(Primitive("and"), _):
                return arith(goal, conjoin(unfold(goal), lambda x: self._generalised(x, over, fact, given)))
            case App(Primitive("implies"), (p, q)):
                return arith(goal, discharge(self._generalised(q, over, fact, (*given, p)), p))
            case App(Primitive("forall", sort), (p,)) if sort == over[0].sort:
                return arith(goal, generalise(self._generalised(p(over[0]), over[1:], fact, given), over[0]))
        if not over and (theorem := added_up(goal, [proved(fact), *map(assumed, given)])) is not None:
            return theorem
        # What is left says that the hypotheses of the step are defined.
        known = self.everything.adding(*map(assumed, given), proved(fact))
        return self.searcher.solve(goal, known.context, ())

    def _by_induction(self, outline: Outline, n: Var) -> Theorem:
        others = tuple(x for x in outline.variables if x is not n)
        premises = [premise for premise in outline.premises if premise is not NAT(n)]
        each = replace(outline, name=INDUCTION, variables=others, premises=tuple(premises), induction=None)
        holds = abstract([n], each.term)

        def at(scope: Scope, index: Term, steps: tuple[Outline, ...]) -> Theorem:
            case = replace(each, goal=substitute(each.goal, {n: index}), steps=steps)
            theorem = scope._implication(case, [substitute(premise, {n: index}) for premise in premises])
            return arith(holds(index), for_all(others, theorem))

        base = at(self, Num(0), ())
        inner = self.assuming(NAT(n), each.term)
        inner = replace(inner, named={**inner.named, INDUCTION: (each, assumed(each.term))})
        step = generalise(discharge(given_together(at(inner, n + 1, outline.steps), [each.term]), NAT(n)), n)
        theorem = use(axiom("induction", REAL), holds, n, base, step, assume(NAT(n)), *others)
        theorem = detach(theorem, conjoin(conjunction(premises), assume)) if premises else theorem
        return for_all(outline.variables, given_together(theorem, outline.premises))

    def _implication(self, outline: Outline, premises: Sequence[Term]) -> Theorem:
        scope, inner = replace(self.assuming(*premises), hints=outline.hints or self.hints), []
        for step in outline.steps:
            scope = scope.after(step, line := scope.prove(step))
            inner.append(proved(line))
        theorem = None
        if cited := [hint for hint in outline.hints if hint.name in self.named]:
            whole = (self.named[hint.name][1] for hint in cited if not (hint.arguments or hint.keywords))
            narrow = replace(scope, everything=scope.hypotheses.adding(*whole, *inner))
            with suppress(Stuck):
                theorem = narrow._by_cases(outline, outline.cases)
        theorem = theorem or scope._by_cases(outline, outline.cases)
        for witness in reversed(scope.witnesses[len(self.witnesses) :]):
            theorem = witness.forget(theorem)
        return given_together(theorem, premises)

    def _by_cases(self, outline: Outline, cases: Sequence[Term]) -> Theorem:
        if not cases:
            direct = Direct(self.searcher, self.everything, (), self.names, outline.take)
            known = direct.at_a_glance(outline.goal) if outline.take else None
            return known or self._exhibited(outline.goal, outline.take, outline.unfold)
        yes, no = cases[0], negation(cases[0])
        first = given_together(self.assuming(yes)._by_cases(outline, ()), [yes])
        return arith(
            outline.goal, first, given_together(self.assuming(no)._by_cases(outline, cases[1:]), [no])
        )

    def _exhibited(self, goal: Term, values: Sequence[Term], words: Sequence[Term]) -> Theorem:
        """The goal, with `values` for the things that it says exist."""
        match goal if values else None:
            case App(Primitive("and"), _):
                return conjoin(goal, lambda part: self._exhibited(part, values, words))
            case App(Primitive("not"), (inner,)):
                match unfold(inner):
                    case App(Primitive("forall", over), (p,)) if over == values[0].sort:
                        there = self._exhibited(negation(p(values[0])), values[1:], words)
                        return arith(goal, discharge(specialise(assume(inner), values[0]), inner), there)
            case App(Defined(), _) if getattr(unfold(goal), "head", None) is NOT:
                return arith(goal, self._exhibited(unfold(goal), values, words))
        match goal:
            case App(Primitive("not"), (App(Primitive("not" | "implies"), _) as inner,)):
                pushed = denial(inner)
                assert pushed is not None
                return arith(goal, self._exhibited(pushed, values, words))
        return self._searched(goal, values, words)

    def _searched(self, goal: Term, points: Sequence[Term], uses: Sequence[Term]) -> Theorem:
        citations = []
        for hint in self.hints:
            if hint.name not in self.named:
                citations.append(self.cite(hint))
            elif (found := self.named[hint.name])[0].variables:
                citations.append(of_step(hint, found[0].variables, found[1]))
        heads = [t.head if isinstance(t, App) else t for t in uses]
        words = frozenset(head.name for head in heads if isinstance(head, Defined))
        known = self.everything.adding(
            *(_equation(t) for t in uses if isinstance(t, App) and isinstance(t.head, Var))
        )
        opened = ((fact, unfolded(fact.formula, words)) for fact in known.all)
        known = known.adding(*(fact.hence(t) for fact, t in opened if t is not fact.formula))
        said = {fact.formula for fact in known.all}
        naturals = (x for x in self.names if x.sort == REAL and NAT(x) in said)
        own = sorted([*naturals, *(x for x in self.names if x.sort.is_finite)], key=lambda x: x.name)
        direct = Direct(self.searcher, known, citations, self.names | goal.free, (*points, *own))
        return arith(goal, direct.prove(unfolded(goal, words)))


def _equation(t: App) -> Fact:
    """What characterises a symbol, at these arguments."""
    assert isinstance(t.head, Var)
    theorem = characterised(t.head)
    for argument in t.args:
        if getattr(theorem.conclusion, "head", None) is Primitive("forall", argument.sort):
            theorem = specialise(theorem, argument)
    return proved(theorem)


@cache
def unfolded(t: Term, words: frozenset[str]) -> Term:
    """With each of the words written out."""
    match t if words else None:
        case Defined(name, body) if name in words:
            return unfolded(body, words)
        case App(head, arguments):
            return unfolded(head, words)(*(unfolded(argument, words) for argument in arguments))
        case Lam(domain, _):
            x = unused(domain, t.free)
            return abstract([x], unfolded(t(x), words))
    return t
