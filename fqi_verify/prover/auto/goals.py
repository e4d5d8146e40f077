"""Taking a formula apart, and trying ever harder on each comparison that is left."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice, product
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
from fqi_verify.language.definitions import expect
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto import (
    cases,
    convexity,
    descent,
    extremes,
    generalising,
    integers,
    points,
    strategies,
    summands,
    witnesses,
)
from fqi_verify.prover.auto.abstraction import by_abstraction
from fqi_verify.prover.auto.backward import Backward
from fqi_verify.prover.auto.chains import Chains
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.elementary import (
    by_enclosure,
    by_logarithms,
    identities,
    is_elementary,
    is_logarithmic,
)
from fqi_verify.prover.auto.facts import (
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
from fqi_verify.prover.auto.instances import Citation, Instances
from fqi_verify.prover.auto.likeness import is_same
from fqi_verify.prover.auto.linear import by_addition
from fqi_verify.prover.auto.nonlinear import by_congruence, by_products
from fqi_verify.prover.auto.oracle import PATIENCE, Oracle
from fqi_verify.prover.auto.parameters import Point, parameters
from fqi_verify.prover.auto.products import LENGTHS, guard, movable
from fqi_verify.prover.auto.quotients import by_cancelling, by_factoring
from fqi_verify.prover.auto.sampling import is_scalar
from fqi_verify.prover.auto.saturation import Search
from fqi_verify.prover.auto.schedule import SCHEDULE, TOP_LEVEL, Turn
from fqi_verify.prover.auto.signs import EVIDENT, anything, by_factors, evidently
from fqi_verify.prover.auto.solver import Solver
from fqi_verify.prover.auto.strategies import Strategy, eigenvariable
from fqi_verify.prover.auto.words import bulky, elements, opened, subterms
from fqi_verify.prover.matrices.method import by_algebra, by_forms
from fqi_verify.prover.tactics import arith, conjoin, use

GLANCE = 10  # the needs that a search at level 0 may meet
WORK_PER_STEP = 12  # with all that a search spends on side conditions
PREMISE_WORK = 300  # for a side condition at level 1
WORTH_KEEPING = 40  # the work on one part of a conjunction above which the later parts may use it
WITNESS_WORK = 700  # for each element at hand that may be the one that a goal says there is
MAX_NESTING = 7  # of side conditions
MAX_GLANCES = 3  # deeper side conditions must be evident
MAX_STRATEGIES = 3  # applied one inside another

STRATEGIES: Sequence[Strategy] = (
    strategies.by_witness,
    strategies.both_ways,
    strategies.by_induction,
    descent.by_descent,
    strategies.maximum_principle,
    strategies.by_squares,
    strategies.under_mean,
    strategies.under_sum,
    cases.by_parts,
    cases.by_cases,
)
# Each of these applies to few goals, and is then likely to succeed.
SPECIAL: Sequence[Strategy] = (
    cases.by_settling,
    cases.by_sides,
    convexity.by_clearing,
    convexity.by_divergence,
    convexity.by_exponentials,
    convexity.by_slopes,
    generalising.by_shifting,
    generalising.by_tail,
)
_INDUCTIONS = (strategies.by_induction, descent.by_descent, generalising.by_shifting, generalising.by_tail)
_ONCE = (strategies.by_witness, strategies.maximum_principle, strategies.both_ways, convexity.by_exponentials)
_FREE = (cases.by_sides, cases.by_settling)  # they make the goal smaller, so any number may be applied

Trail = tuple[Strategy, ...]  # the strategies that led to a goal


class Exhausted(Exception):
    """The work that was allowed is done."""


class Stopped(Exception):
    """The search is cut short, wherever it is."""


@contextmanager
def _uncollected() -> Iterator[None]:
    """Nearly all that a search makes lives until it ends, so collecting before then only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _may_follow(strategy: Strategy, trail: Trail) -> bool:
    if (
        strategy in _INDUCTIONS
    ):  # After the maximum principle the point is fixed, which weakens the hypothesis.
        return not {*_INDUCTIONS, strategies.maximum_principle}.intersection(trail)
    return strategy not in trail or strategy not in _ONCE


def _contradiction(opposite: Plan, fact: Fact) -> Theorem:
    return arith(FALSE, opposite(), fact.theorem)


class Engine:
    """The prover of one claim. Work is counted in steps of search, so a busy machine changes nothing."""

    def __init__(self, citations: Sequence[Citation], statement: Statement | None = None) -> None:
        self.oracle = Oracle(statement, self.spend)
        self._spent, self._stop = 0.0, inf
        self.solver = Solver()
        self.instances = Instances(citations, self)
        self.backward = Backward(self.instances)
        self.allowance = self.work = 0.0  # what is left for the goal at hand, and what all have taken
        self.left: Term | None = None  # the part of the latest goal that is open
        self.left_in = Context()  # and what is known there
        self._nesting = 0
        self._whole: Term = FALSE  # the latest goal

    def spend(self, work: float) -> None:
        self.allowance -= work
        self.work += work
        self._spent += work
        self.oracle.is_awake |= self._spent > PATIENCE
        if self._spent > self._stop:
            raise Stopped
        if self.allowance < 0:
            raise Exhausted

    def attempt(self, goal: Term, context: Context, allowance: float, share: float = 1) -> Plan | None:
        """With a `share` below 1 it is the same search, but ends after that part of the work."""
        self._stop = allowance * share if share < 1 else inf
        self.allowance, self.left, self._nesting, self._spent = allowance, goal, 0, 0
        self.oracle.is_awake = False
        self.left_in = context
        self._whole = goal
        try:
            with _uncollected():
                return self.prove(goal, context, TOP_LEVEL)
        except (Exhausted, Stopped):
            return None
        finally:  # both are large, and a claim may be kept for long
            self._stop = inf
            self.solver.close()
            self.solver = Solver()
            context.memo.clear()

    def establish(self, premise: Term, context: Context, level: int) -> Plan | None:
        """Prove a side condition, for all values of the indices in it."""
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
                self._within(min(self.allowance * 0.4, PREMISE_WORK * level**2), find)
                if level > 0
                else find()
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
        """A plan for a theorem whose conclusion is exactly the goal."""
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
            plan = self._mixed(goal, context, level, prove)
            if not self._nesting and not trail:
                self.left, self.left_in = goal, context  # and not the last alternative that was tried
            return plan
        return self._comparison(goal, context, level, trail)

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
                find = partial(cases.deny, instance.formula, context, self._reducer(level, trail))
                if (opposite := self._within(self.allowance * 0.5, find)) is not None:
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
        if (plan := extremes.from_maximum(goal, context, self._reducer(min(level, 1), ()))) is not None:
            return plan
        if level > 0 and (plan := self.backward.by_predicate(goal, context, 1)) is not None:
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
                return self._exhibit(goal, p, context, level) or prove(everywhere >> FALSE)
        return None

    def _exhibit(self, goal: Term, p: Term, context: Context, level: int) -> Plan | None:
        """Show that p fails somewhere: at an element at hand, or where it comes nearest to failing."""
        over, everywhere = p.sort.parts[0], negation(goal)

        def refutes(x: Term, *facts: Theorem) -> Theorem:
            return arith(goal, discharge(specialise(assume(everywhere), x), everywhere), *facts)

        is_sought = level > 1 and not over.is_finite
        if is_sought:
            find = partial(witnesses.by_obtaining, p, goal, context, self.instances, self._reducer(2, ()))
            if (plan := self._within(self.allowance * 0.5, find)) is not None:
                return plan
        options = (
            witnesses.at_hand(p, self._whole, context) if is_sought else self._witnesses(goal, over, context)
        )
        for effort, x in product([1, 2] if is_sought else [min(level, 1)], options):
            find = partial(self.prove, negation(p(x)), context, effort)
            work = self.allowance * 0.3 if is_sought else WITNESS_WORK
            if (plan := self._within(work, find)) is not None:
                return partial(lambda x, plan: refutes(x, plan()), x, plan)
        at = eigenvariable(over, goal, context)
        said = relation(~p(at))
        if not over.is_finite or said is None or said.kind not in (">=", ">"):
            find = partial(cases.at_extreme, p, goal, context, self._reducer(2, ()))
            return self._within(self.allowance * 0.6, find) if over.is_finite and level > 1 else None
        gap = abstract([at], said.gap)
        best = self.prove(compare(said.kind, maximum([over], gap)), context, level)
        return best and (lambda: refutes(argmax(gap), best(), use(axiom("maximum", over), gap, argmax(gap))))

    def _stated(self, goal: Term, context: Context, level: int) -> Plan | None:
        """A goal that is, up to its premises, one of the facts."""
        for fact in context.clauses:
            if not fact.variables and is_same(fact.formula, goal):
                plan = by_premises(fact, lambda premise: self.establish(premise, context, level))
                if plan is not None and normal(fact.formula) is normal(goal):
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
            reducer, left = self._reducer(level, ()), (self.left, self.left_in)
            if plan := self._within(
                self.allowance * 0.8, partial(by_abstraction, goal, context, reducer, self.oracle.aliases)
            ):
                return plan
            self.left, self.left_in = left
        context = context.about(goal)
        if (said := relation(goal)) is not None and (
            plan := evidently(goal, said, context, self)
        ) is not None:
            return plan
        if level > EVIDENT and (plan := by_factoring(goal, context, self)) is not None:
            return plan
        if level > EVIDENT and (plan := by_cancelling(goal, context, min(level, 1), self)) is not None:
            return plan
        if level > EVIDENT and (plan := self._search(goal, context, 0, GLANCE, 0)) is not None:
            return plan
        for turn in SCHEDULE:
            if turn.level <= level and (key := (turn, goal, trail, level)) not in context.memo:
                with suppress(
                    KernelError
                ):  # some fact is too large to expand, which later turns may not need
                    if (plan := self._take(turn, goal, context, level, trail)) is not None:
                        return plan
                context.memo[key] = None
        return None

    def _at_once(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        """The reductions that the goal or a hypothesis calls for. They lose nothing, so they come first."""
        if (said := relation(goal)) is None:
            return None
        if extremes.has_extreme(goal):
            find = partial(extremes.by_members, goal, said, context, self._reducer(level, trail))
        elif descent.by_descent in trail and level > 1:
            find = partial(descent.by_unrolling, goal, context, self._reducer(level, trail))
        else:
            find = partial(self.backward.by_hypothesis, goal, context, min(level - 1, 1))
        return self._within(self.allowance * 0.7, find)

    def _take(self, turn: Turn, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        premises = min(turn.premises, level - 1)
        if turn.method in ("strategies", "principle"):
            options = STRATEGIES if turn.method == "strategies" else [strategies.maximum_principle]
            return self._reduce(goal, context, options, turn.stage, trail)
        if turn.method == "descent":
            options = [descent.by_descent] * bool(descent.counts_down(goal, context))
            return self._reduce(goal, context, options, turn.stage, trail)
        if turn.method == "induction":
            options = [strategies.by_induction] * strategies.is_inductive(goal, context)
            return self._reduce(goal, context, options, turn.stage, trail)
        if turn.method == "integers":
            said, reducer = relation(goal), self._reducer(min(level, 2), (*trail, strategies.both_ways))
            is_new = strategies.both_ways not in trail and integers.is_rounded(goal, context)
            return integers.by_integrality(goal, said, context, self, reducer) if said and is_new else None
        if turn.method == "library":
            return self.backward.from_library(goal, context, premises)
        if turn.method == "special":
            return self._reduce(goal, context, SPECIAL, turn.stage, trail)
        if turn.method == "terms":
            return summands.by_terms(goal, context, premises, self)
        if turn.method == "cauchy":
            return summands.by_cauchy_schwarz(goal, context, premises, self)
        if turn.method == "restated":
            return self._within(self.allowance * 0.4, partial(self._by_identity, goal, context, trail))
        if turn.method == "chains":
            return self._chained(goal, context, turn.size, premises)
        if turn.method == "logarithms":
            return by_logarithms(goal, context, turn.size, self) if is_elementary(goal, context) else None
        if turn.method == "identities":
            facts = identities(goal, context, self) if any(map(is_logarithmic, subterms(goal))) else []
            facts += convexity.tangents(goal)
            return self._search(goal, context.extend(facts), 1, turn.size, premises) if facts else None
        rich = self.instances.enriched(goal, context, turn.stage)
        match turn.method:
            case "addition":
                return by_addition(goal, rich, premises, self)
            case "search":
                return self._search(goal, rich, turn.stage, turn.size, premises)
            case "sampled":
                return self._sampled(goal, rich, turn.stage, turn.size, premises)
            case "forms":
                return self._by_forms(turn, goal, rich, trail)
            case "points":
                return (
                    points.by_instances(goal, rich, self) if points.is_about_points(goal, context) else None
                )
            case "congruence":
                return by_congruence(goal, rich, self)
        return by_products(goal, rich, turn.size, self)

    def _by_forms(self, turn: Turn, goal: Term, context: Context, trail: Trail) -> Plan | None:
        """A goal about matrices, as it reduces: by nonlinear arithmetic if the turn has a size."""

        def prove(reduced: Term, richer: Context) -> Plan | None:
            if turn.size:
                return by_addition(reduced, richer, 0, self) or by_products(reduced, richer, turn.size, self)
            return self._within(self.allowance * 0.4, partial(self.prove, reduced, richer, 1, trail))

        return by_forms(goal, context, self, prove)

    def _reduce(
        self, goal: Term, context: Context, options: Sequence[Strategy], level: int, trail: Trail
    ) -> Plan | None:
        if (said := relation(goal)) is None or sum(s not in _FREE for s in trail) >= MAX_STRATEGIES:
            return None
        for strategy in options:
            if _may_follow(strategy, trail):
                find = partial(strategy, goal, said, context, self._reducer(level, (*trail, strategy)))
                if (
                    plan := self._within(
                        self.allowance * (0.6 if len(options) == 1 or options is SPECIAL else 0.4), find
                    )
                ) is not None:
                    return plan
        return None

    def _within(self, allowance: float, find: Callable[[], Plan | None]) -> Plan | None:
        """Give up on one line of search while there is work left for others."""
        reserve = max(self.allowance - allowance, 0)
        self.allowance -= reserve
        try:
            return find()
        except Exhausted:
            if not reserve:
                raise
            return None
        finally:
            self.allowance += reserve

    def _reducer(self, level: int, trail: Trail) -> strategies.Reducer:
        def prove(goal: Term, context: Context, *, briefly: bool = False) -> Plan | None:
            return self.prove(goal, context, 0 if briefly else level, trail)

        return prove

    def _search(self, goal: Term, context: Context, stage: int, steps: int, level: int) -> Plan | None:
        if (key := ("search", goal, stage)) not in context.memo:
            self.spend(1)
            context.memo[key] = Search(goal, context, self, stage, None)
        search: Search = context.memo[key]
        return self._within(WORK_PER_STEP * steps, partial(search.run, steps, level))

    def _sampled(self, goal: Term, context: Context, stage: int, steps: int, level: int) -> Plan | None:
        """The same search, with the parameters fixed at a sample."""
        if (key := ("sampled", goal, stage)) not in context.memo:
            self.spend(3)
            variables = parameters(goal, context)
            point = None if variables is None else Point(variables, context)
            context.memo[key] = point and Search(goal, context, self, stage, point)
        search: Search | None = context.memo[key]
        if search is None:
            return None
        plan = self._within(WORK_PER_STEP * steps, partial(search.run, steps, level))
        return plan or (search.table.finish(2) if level else None)

    def _chained(self, goal: Term, context: Context, steps: int, level: int) -> Plan | None:
        if is_scalar(goal) or not self.oracle.holds(goal, context, insist=True):
            return None
        for facts in Chains(goal, self.instances.enriched(goal, context, 1), self.instances):
            rich = self.instances.enriched(goal, context.extend(facts), 1)
            search = self._search if parameters(goal, rich) is None else self._sampled
            if (plan := search(goal, rich, 2, steps, level)) is not None:
                return plan
        return None

    def _by_identity(self, goal: Term, context: Context, trail: Trail) -> Plan | None:
        """Turn the goal into a comparison of means by an identity, and show that point by point."""
        if trail or not any(map(expect.match, subterms(goal))) or not self.oracle.holds(goal, context):
            return None
        for link in islice(Chains(goal, context, self.instances).restated(), 2):
            if (plan := self._reduce(link.gap >= 0, context, [strategies.under_mean], 1, trail)) is not None:
                richer = context.extend([*link.facts, Fact(link.gap >= 0, plan, cost=0.5)])
                return self.prove(goal, richer, 1, trail)
        return None
