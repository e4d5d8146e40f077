"""Following the outline of a proof. Each goal that it leaves goes to the search, with the facts in play."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from fqi_verify.inspection import head_of
from fqi_verify.kernel import (
    NAT,
    NOT,
    REAL,
    App,
    Defined,
    KernelError,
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
from fqi_verify.prover.firm import Clue, Firm, confined, is_crowded
from fqi_verify.prover.known import Known, Stuck, conjuncts_of, given_together, proved
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.searches import Searches
from fqi_verify.prover.tactics import arith, characterised, conjoin, for_all, obtain, use


@dataclass(frozen=True)
class Witness:
    """A value that a step has obtained. Theorems assume that it has its property, until `forget`."""

    variable: Var
    holds: Term
    existence: Theorem
    facts: tuple[Fact, ...]  # as its property is known

    def forget(self, theorem: Theorem) -> Theorem:
        if theorem.hypotheses.isdisjoint(conjuncts_of(self.holds)):
            return theorem
        general = generalise(given_together(theorem, [self.holds]), self.variable)
        return obtain(self.existence, theorem.conclusion, lambda x, fact: use(general, x, fact))


@dataclass(frozen=True)
class Scope:
    """One place in a proof. `hints` are those of the nearest table that has any, and `hidden` the others."""

    searcher: Searches
    cite: Callable[[Hint], Citation]
    hypotheses: Known
    everything: Known
    hints: tuple[Hint, ...] = ()
    names: frozenset[Var] = frozenset()
    named: Mapping[str, tuple[Outline, Fact]] = field(default_factory=dict)
    witnesses: tuple[Witness, ...] = ()
    hidden: tuple[Hint, ...] = ()
    is_firm: bool = False  # its goals are proved as `firm` describes

    def assuming(self, *formulas: Term) -> Scope:
        return self._supposing(tuple(assumed(part) for formula in formulas for part in conjuncts_of(formula)))

    def _supposing(self, facts: tuple[Fact, ...]) -> Scope:
        if not facts:
            return self
        hypotheses, everything = (
            Known(facts, x, are_assumed=True) for x in (self.hypotheses, self.everything)
        )
        is_same = self.everything is self.hypotheses
        return replace(self, hypotheses=hypotheses, everything=hypotheses if is_same else everything)

    def after(self, outline: Outline, theorem: Theorem) -> Scope:
        """The place after a step that is proved."""
        fact = proved(theorem)
        named = {**self.named, outline.name: (outline, fact)} if outline.name else self.named
        if outline.obtained is None:
            return replace(self, everything=self.everything.adding(fact), named=named)
        variable, holds, existence = outline.obtained
        facts = tuple(map(assumed, conjuncts_of(holds)))
        witness = Witness(variable, holds, arith(existence, theorem), facts)
        return replace(
            self._supposing(facts),
            named=named,
            names=self.names | {variable},
            witnesses=(*self.witnesses, witness),
        )

    def prove(self, outline: Outline) -> Theorem:
        """|- outline.term, which may assume the hypotheses of this place."""
        return self.searcher.meter.follow(outline, partial(self._proved, outline))

    def _proved(self, outline: Outline) -> Theorem:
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
        return _first(
            lambda: self.searcher.solve(goal, known.context, ()),
            lambda: replace(self, everything=known).firmly(Outline("", goal)),
        )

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
        """An inner step that stays open is passed over, and is blamed if the goal stays open too."""
        scope, inner, failures = self.assuming(*premises), [], []
        if outline.hints:
            scope = replace(scope, hints=outline.hints, hidden=(*self.hidden, *self.hints))
        for step in outline.steps:
            try:
                scope = scope.after(step, line := scope.prove(step))
                inner.append(proved(line))
            except (Stuck, KernelError) as failure:
                if is_proving_a_claim():
                    raise
                failures.append(failure)
        try:
            written = partial(scope._as_written, outline, inner)
            theorem = _first(written, partial(scope.firmly, outline), partial(scope._unaided, outline))
        except (Stuck, KernelError) as failure:
            if isinstance(blamed := [*failures, failure][0], Stuck):
                blamed.is_crowded |= is_crowded([*scope._clues({}), *scope.hidden])
            raise blamed from None
        for witness in reversed(scope.witnesses[len(self.witnesses) :]):
            theorem = witness.forget(theorem)
        return given_together(theorem, premises)

    def _as_written(self, outline: Outline, inner: Sequence[Fact]) -> Theorem:
        if cited := [hint for hint in outline.hints if hint.name in self.named]:
            whole = (self.named[hint.name][1] for hint in cited if not (hint.arguments or hint.keywords))
            narrow = replace(self, everything=self.hypotheses.adding(*whole, *inner))
            with suppress(Stuck):
                return narrow._by_cases(outline, outline.cases)
        return self._by_cases(outline, outline.cases)

    def firmly(self, outline: Outline) -> Theorem:
        """The goal, in a way that no further step or hint can spoil."""
        scope = replace(self, hints=(*self.hints, *self.hidden), is_firm=True)
        return scope._by_cases(outline, outline.cases)

    def _unaided(self, outline: Outline) -> Theorem:
        """As it would be proved with no steps and no hints."""
        if not (clues := self._clues({})):
            raise Stuck(outline.goal, self.everything.context)
        known = confined(self.everything, outline.goal, (), clues, self._brought())
        return Scope(self.searcher.apart, self.cite, known, known, (), self.names)._by_cases(
            outline, outline.cases
        )

    def _clues(self, forms: Mapping[Fact, Fact]) -> list[Clue]:
        """Each hint at this place. A step comes with its other form, if it has one."""
        steps = (fact for fact in self.everything.all if not fact.is_assumed)
        return [
            *(Clue((fact.formula,), (fact, forms.get(fact, fact))) for fact in steps),
            *(Clue((witness.holds,)) for witness in self.witnesses),
            *(
                Clue((*hint.arguments, *(value for _, value in hint.keywords)), citations=(citation,))
                for hint, citation in self._citations()
            ),
        ]

    def _brought(self) -> dict[Fact, frozenset[Var]]:
        obtained = {fact: frozenset([each.variable]) for each in self.witnesses for fact in each.facts}
        return self.searcher.brought(self.everything.all) | obtained

    def _citations(self) -> Iterator[tuple[Hint, Citation]]:
        for hint in self.hints:
            if hint.name not in self.named:
                yield hint, self.cite(hint)
            elif (found := self.named[hint.name])[0].variables:
                yield hint, of_step(hint, found[0].variables, found[1])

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
        citations = [citation for _, citation in self._citations()]
        heads = [head_of(t) for t in uses]
        words = frozenset(head.name for head in heads if isinstance(head, Defined))
        known = self.everything.adding(
            *(_equation(t) for t in uses if isinstance(t, App) and isinstance(t.head, Var))
        )
        opened = ((fact, unfolded(fact.formula, words)) for fact in known.all)
        forms = {fact: fact.hence(t) for fact, t in opened if t is not fact.formula}
        known = known.adding(*forms.values())
        said = {fact.formula for fact in known.all}
        naturals = (x for x in self.names if x.sort == REAL and NAT(x) in said)
        own = sorted([*naturals, *(x for x in self.names if x.sort.is_finite)], key=lambda x: x.name)
        setting = (known, citations, self.names | goal.free, (*points, *own))
        direct = Direct(self.searcher, *setting)
        if self.is_firm:
            brought = self._brought()
            brought |= {forms[fact]: brought[fact] for fact in brought.keys() & forms}
            direct = Firm(self.searcher.apart, *setting, clues=self._clues(forms), brought=brought)
        return arith(goal, direct.prove(unfolded(goal, words)))


def _first(as_written: Callable[[], Theorem], *others: Callable[[], Theorem]) -> Theorem:
    """If all fail, the failure is that of the first. The library's proofs are to be as they are written."""
    try:
        return as_written()
    except (Stuck, KernelError):
        for prove in () if is_proving_a_claim() else others:
            with suppress(Stuck, KernelError):
                return prove()
        raise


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
