"""Taking a formula apart, and trying ever harder on each comparison that is left."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from math import inf

from fqi_verify.kernel import (
    AND,
    FALSE,
    NAT,
    OR,
    REAL,
    App,
    Defined,
    KernelError,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    abstract,
    argmax,
    assume,
    axiom,
    bind,
    conjunction,
    detach,
    discharge,
    generalise,
    maximum,
    normal,
    operands,
    polynomial,
    specialise,
)
from fqi_verify.prover.auto.citing import witnesses
from fqi_verify.prover.auto.citing.abstraction import by_abstraction
from fqi_verify.prover.auto.citing.chains import written_gap
from fqi_verify.prover.auto.comparisons.elementary import by_enclosure
from fqi_verify.prover.auto.comparisons.linear import by_addition
from fqi_verify.prover.auto.comparisons.quotients import by_cancelling, by_factoring
from fqi_verify.prover.auto.comparisons.signs import EVIDENT, anything, by_factors, evidently
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    by_premises,
    compare,
    denial,
    is_comparison,
    is_membership,
    is_quantified,
    is_trivial,
    negation,
    relation,
)
from fqi_verify.prover.auto.reductions import cases, extremes, hypotheses, integers
from fqi_verify.prover.auto.reductions.neighbours import by_neighbours
from fqi_verify.prover.auto.reductions.strategies import eigenvariable
from fqi_verify.prover.auto.terms.likeness import is_equal
from fqi_verify.prover.auto.terms.products import LENGTHS, guard, movable
from fqi_verify.prover.auto.terms.words import bulky, elements, opened
from fqi_verify.prover.engine import moves
from fqi_verify.prover.engine.schedule import SCHEDULE
from fqi_verify.prover.engine.turns import Try, is_inducting
from fqi_verify.prover.engine.work import TOP_LEVEL, Exhausted, Searcher, Trail
from fqi_verify.prover.matrices.method import by_algebra, by_structure
from fqi_verify.prover.matrices.sequences import by_recursion
from fqi_verify.prover.tactics import arith, conjoin, use

GLANCE = 10  # the needs that a search at level 0 may meet
PREMISE_WORK = 300  # for a side condition at level 1
WORTH_KEEPING = 40  # the work on one part of a conjunction above which the later parts may use it
WITNESS_WORK = 700  # for each element at hand that may be the one that a goal says there is
MAX_NESTING = 7  # of side conditions
MAX_GLANCES = 3  # deeper side conditions must be evident


def _contradiction(opposite: Plan, fact: Fact) -> Theorem:
    return arith(FALSE, opposite(), fact.theorem)


class Engine(Searcher):
    """The prover of one claim."""

    def establish(self, premise: Term, context: Context, level: int) -> Plan | None:
        if (plan := context.proved.get(premise)) is not None:
            return plan
        if self._nesting >= MAX_NESTING or context.memo.get(("failed", premise, ()), EVIDENT - 1) >= level:
            return None
        closed, indices = premise, movable(premise)
        for x in reversed(indices):
            closed = bind("forall", [x], guard(x) >> closed if x in LENGTHS else closed)
        self._nesting += 1
        try:
            find = partial(
                self.prove, closed, context, level if self._nesting <= MAX_GLANCES or level > 0 else EVIDENT
            )
            general = (
                self.within(min(self.allowance * 0.4, PREMISE_WORK * level**2), find) if level > 0 else find()
            )
        finally:
            self._nesting -= 1
        if not indices:
            return general
        if general is None:
            context.memo["failed", premise, ()] = level
            return None

        @cache
        def particular() -> Theorem:
            theorem = general()
            for x in indices:
                theorem = specialise(theorem, x)
                theorem = detach(theorem, assume(guard(x))) if x in LENGTHS else theorem
            return theorem

        context.proved[premise] = particular
        return particular

    def prove(self, goal: Term, context: Context, level: int, trail: Trail = ()) -> Plan | None:
        if (plan := context.proved.get(goal)) is not None:
            return plan
        key = ("failed", goal, trail)
        if (before := context.memo.get(key, EVIDENT - 1)) >= level:
            return None
        context.memo[key] = TOP_LEVEL  # so that no goal waits on itself
        try:
            found = self._prove(goal, context, level, trail)
        except Exhausted:
            context.memo[key] = before
            raise
        context.memo[key] = level
        if found is None:
            return None
        context.proved[goal] = cache(lambda: arith(goal, found()))
        return context.proved[goal]

    def _prove(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        self.spend(0.1)
        if is_trivial(goal):
            return lambda: arith(goal)
        if (fact := context.states(goal)) is not None:
            return lambda: fact.theorem
        if level > EVIDENT and (self._nesting or trail) and self.oracle.holds(goal, context) is False:
            return None
        if level > 0 and (plan := self.backward.head_on(goal, context, level)) is not None:
            return plan

        def prove(subgoal: Term, inner: Context = context) -> Plan | None:
            return self.prove(subgoal, inner, level, trail)

        match goal:
            case App(Primitive("and"), _):
                return self._each(goal, context, prove)
            case App(Primitive("implies"), (hypothesis, conclusion)):
                inner = prove(conclusion, context.assuming(hypothesis))
                return inner and (lambda: discharge(inner(), hypothesis))
            case App(Primitive("forall", over), (p,)):
                x = eigenvariable(over, goal, context)
                each = prove(p(x))
                return each and (lambda: generalise(each(), x))
        if not self._nesting and not trail:
            self.left, self.left_in = goal, context
        match goal:
            case App(Primitive("nat"), (n,)):
                plan = self.backward.by_predicate(goal, context, level) or self._natural(n, context, level)
                return plan or integers.as_natural(n, context, self, min(level, 1))
            case App(Defined(), _):
                return self._predicate(goal, context, level, prove)
        if goal is FALSE and level > 1:
            return self.prove(goal, context.extend([]), 1, trail) or self._absurd(context, level, trail)
        if is_quantified(goal):
            find = partial(self._mixed, goal, context, level, prove)
        else:
            find = partial(self._comparison, goal, context, level, trail)
        left = self.left, self.left_in
        try:
            return find()
        finally:  # What is left is this goal, and not the last guess that was tried for it.
            self.left, self.left_in = left

    def _each(
        self, goal: Term, context: Context, prove: Callable[[Term, Context], Plan | None]
    ) -> Plan | None:
        plans = {}
        for part in operands(AND, goal):
            before = self._spent
            if (plan := prove(part, context)) is None:
                return None
            plans[part] = plan
            if self._spent - before > WORTH_KEEPING and not self._nesting:
                context = context.extend([Fact(part, plan, cost=0.5)])
        return lambda: conjoin(goal, lambda part: plans[part]())

    def _absurd(self, context: Context, level: int, trail: Trail) -> Plan | None:
        """Prove the opposite of a hypothesis, the latest first."""
        for fact in reversed(context.clauses):
            is_outright = not fact.premises and all(x.sort.is_finite for x in fact.variables)
            if is_outright and fact.role == "hypothesis" and is_comparison(fact.formula):
                instance = fact.instance({x: anything(x.sort) for x in fact.variables})
                find = partial(cases.deny, instance.formula, context, self.reducer(level, trail))
                if (opposite := self.within(self.allowance * 0.5, find)) is not None:
                    return partial(_contradiction, opposite, instance)
        return None

    def _natural(self, n: Term, context: Context, level: int) -> Plan | None:
        """A sum of whole multiples of naturals is natural if it is not negative."""
        p = polynomial(n)
        if any(c.denominator != 1 for c in p.values()):
            return None
        atoms = sorted({atom for m in p for atom in m}, key=hash)
        if atoms == [normal(n)]:
            return None
        if isinstance(normal(n), Num):
            return None if is_trivial(NAT(n)) is False else lambda: arith(NAT(n))
        plans = []
        for condition in (*map(NAT, atoms), n >= 0):
            if (plan := self.establish(condition, context, min(level, 1))) is None:
                return None
            plans.append(plan)
        return lambda: arith(NAT(n), *(plan() for plan in plans))

    def _predicate(
        self, goal: App, context: Context, level: int, prove: Callable[[Term], Plan | None]
    ) -> Plan | None:
        body = opened(goal)
        assert body is not None
        if (plan := self.backward.by_predicate(goal, context, 0)) is not None:
            return plan
        if (plan := extremes.from_maximum(goal, context, self.reducer(min(level, 1), ()))) is not None:
            return plan
        if level > 0 and (plan := self.backward.by_predicate(goal, context, 1)) is not None:
            return plan
        find = partial(extremes.by_target, goal, self._whole, context, self.reducer(level, ()))
        if level > 1 and (plan := self.within(self.allowance * 0.6, find)) is not None:
            return plan
        if level == TOP_LEVEL:
            find = partial(by_recursion, goal, context, self.reducer(2, ()))
            if (plan := self.within(self.allowance * 0.8, find)) is not None:
                return plan
        return None if level <= 0 and (bulky(body) or is_membership(goal)) else prove(body)

    def _mixed(
        self, goal: Term, context: Context, level: int, prove: Callable[..., Plan | None]
    ) -> Plan | None:
        """A disjunction or a negation with a quantifier in it."""
        if (
            level > 0
            and (plan := self._stated(goal, self.instances.enriched(goal, context, 1), level)) is not None
        ):
            return plan
        match goal:
            case App(Primitive("or"), _):
                parts = operands(OR, goal)
                for part in sorted(parts, key=lambda part: not is_quantified(part)):
                    others = [negation(other) for other in parts if other is not part]
                    if (plan := prove(conjunction(others) >> part)) is not None:
                        return plan
                return None
            case App(_, (inner,)) if (pushed := denial(inner)) is not None:
                return prove(pushed)
            case App(_, (App(Primitive("forall"), (p,)) as everywhere,)):
                find = partial(hypotheses.contraposed, goal, context, self.reducer(2, ()))
                plan = None
                if level > 1:
                    plan = moves.unequal(self, everywhere, context) or self.within(2 * WITNESS_WORK, find)
                return plan or self._exhibit(goal, p, context, level) or prove(everywhere >> FALSE)
        return None

    def _exhibit(self, goal: Term, p: Term, context: Context, level: int) -> Plan | None:
        """Show that p fails somewhere: at an element at hand, or where it comes nearest to failing."""
        over, everywhere = p.sort.parts[0], negation(goal)

        def refutes(x: Term, *facts: Theorem) -> Theorem:
            return arith(goal, discharge(specialise(assume(everywhere), x), everywhere), *facts)

        def tried(options: list[Term], effort: int, work: float) -> Plan | None:
            for x in options:
                find = partial(self.prove, negation(p(x)), context, effort)
                if (plan := self.within(self.allowance * 0.3 if work == inf else work, find)) is not None:
                    return partial(lambda x, plan: refutes(x, plan()), x, plan)
            return None

        if level > 1 and not over.is_finite:
            options = witnesses.at_hand(p, self._whole, context, self.oracle)
            obtain = partial(witnesses.by_obtaining, p, goal, context, self.instances, self.reducer(2, ()))
            plan = tried(options[:1], 1, WITNESS_WORK) or self.within(self.allowance * 0.5, obtain)
            plan = plan or tried(options, 1, inf) or tried(options, 2, inf)
        else:
            plan = tried(self._witnesses(goal, over, context), min(level, 1), WITNESS_WORK)
        if plan is not None:
            return plan
        find = partial(extremes.at_first, p, goal, context, self.reducer(1, ()))
        if over.is_finite and level > 1 and (plan := self.within(self.allowance * 0.4, find)) is not None:
            return plan
        at = eigenvariable(over, goal, context)
        said = relation(~p(at))
        if not over.is_finite or said is None or said.kind not in (">=", ">"):
            find = partial(cases.at_extreme, p, goal, context, self.reducer(2, ()))
            return self.within(self.allowance * 0.6, find) if over.is_finite and level > 1 else None
        written = written_gap(negation(p(at)))  # whose means the search can read
        gap = abstract([at], written if written is not None and is_equal(written, said.gap) else said.gap)
        best = self.prove(compare(said.kind, maximum([over], gap)), context, level)
        return best and (lambda: refutes(argmax(gap), best(), use(axiom("maximum", over), gap, argmax(gap))))

    def _stated(self, goal: Term, context: Context, level: int) -> Plan | None:
        """A goal that is, up to its premises, one of the facts."""
        for fact in context.clauses:
            if not fact.variables and is_equal(fact.formula, goal):
                plan = by_premises(fact, lambda premise: self.establish(premise, context, level))
                if plan is not None:
                    return plan
        return None

    def _witnesses(self, goal: Term, over: Sort, context: Context) -> list[Term]:
        if over == REAL:
            return [Num(0), *context.naturals][:4]
        formulas = [goal, *(fact.formula for fact in reversed(context.clauses))]
        return list(dict.fromkeys(x for formula in formulas for x in elements(formula) if x.sort == over))[:4]

    def _comparison(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        if (plan := by_factors(goal, context, self)) is not None:
            return plan
        if (plan := by_enclosure(goal)) is not None:
            return plan
        if level > 0 and (plan := by_addition(goal, context, 0, self)) is not None:
            return plan
        if (plan := by_algebra(goal, context, self, level)) is not None:
            return plan
        if level > 0 and (plan := self._at_once(goal, context, level, trail)) is not None:
            return plan
        if level > 1 and not trail:
            reducer = self.reducer(level, ())
            if plan := self.within(
                self.allowance * 0.8, partial(by_abstraction, goal, context, reducer, self.oracle.aliases)
            ):
                return plan
            if plan := self.besides(self.allowance * 0.6, partial(by_neighbours, goal, context, reducer)):
                return plan
        context = context.about(goal)
        if (said := relation(goal)) is not None and (
            plan := evidently(goal, said, context, self)
        ) is not None:
            return plan
        if level <= EVIDENT:
            return None
        here = Try(self, goal, context, level, trail, needs=GLANCE)
        plan = by_factoring(goal, context, self) or by_cancelling(goal, context, min(level, 1), self)
        if plan := plan or here.glance():
            return plan
        find = partial(by_structure, goal, context, self, self.reducer(2, trail))
        if level > 1 and (plan := self.within(self.allowance * 0.4, find)):
            return plan
        for turn in SCHEDULE:
            if turn.level <= level and (key := (turn, goal, trail, level)) not in context.memo:
                with suppress(KernelError):  # a fact is too large to expand, which later turns may not need
                    if (plan := turn.take(here)) is not None:
                        return plan
                context.memo[key] = None
        return None

    def _at_once(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        """The reductions that the goal or a hypothesis calls for. They lose nothing, so they come first."""
        if (said := relation(goal)) is None:
            return None
        if extremes.has_extreme(goal):
            find = partial(extremes.by_members, goal, said, context, self.reducer(level, trail))
        elif is_inducting(trail) and level > 1 and not self._nesting:
            return Try(self, goal, context, level, trail).step()
        else:
            find = partial(self.backward.by_hypothesis, goal, context, min(level - 1, 1))
        return self.within(self.allowance * 0.7, find)
