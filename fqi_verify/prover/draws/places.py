"""A point in a proof: the context of the search, with some more variables and assumptions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from itertools import product
from typing import Protocol

from fqi_verify.kernel import (
    AND,
    NAT,
    NOT,
    TRUE,
    App,
    KernelError,
    Operand,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    deduce,
    detach,
    discharge,
    eq,
    generalise,
    operands,
    polynomial,
    unfold,
    unused,
)
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.citing.instances import Instances
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    assumed,
    by_premises,
    is_comparison,
    is_quantified,
    law,
)
from fqi_verify.prover.draws.ranks import order_facts
from fqi_verify.prover.library import results
from fqi_verify.prover.tactics import arith, conjoin, for_all, use

WORK = 60_000  # of arithmetic on indices
MAX_SUMMANDS = 5
SMALL = 8  # the height of a fact that may bear on an index


class Searcher(Protocol):
    allowance: float
    instances: Instances

    def spend(self, work: float) -> None: ...

    def prove(self, goal: Term, context: Context, level: int) -> Plan | None: ...

    def afresh(self, find: Callable[[], Fact | None]) -> Fact | None: ...

    def within(self, allowance: float, find: Callable[[], Plan | None]) -> Plan | None: ...


@dataclass(frozen=True)
class Place:
    """A plan that is made here may assume each of `local`."""

    searcher: Searcher
    base: Context
    taken: frozenset[Var]
    local: tuple[Term, ...] = ()

    def fresh(self, sort: Sort) -> tuple[Place, Var]:
        x = unused(sort, self.taken, f"~draw{len(self.taken)}")
        return replace(self, taken=self.taken | {x}), x

    def assuming(self, *formulas: Term) -> Place:
        return replace(self, local=(*self.local, *(p for p in formulas if p is not TRUE)))

    def knowing(self, *facts: Fact) -> Place:
        return replace(self, base=self.base.extend(facts)) if facts else self

    @cached_property
    def context(self) -> Context:
        return reduce(Context.assuming, self.local, self.base)

    def plainly(self, goal: Term) -> Plan | None:
        """By linear arithmetic, from the short facts that share a variable with the goal."""
        if goal in self.local:
            return partial(assume, goal)
        self.searcher.spend(0.3)
        own = [assumed(p).conjunct(part) for p in self.local for part in operands(AND, p)]
        facts = [*own, *self.base.known.values()]
        facts = [
            f
            for f in facts
            if f.formula.height <= max(SMALL, goal.height + 2) + SMALL * (f in own)
            and not is_quantified(f.formula)
        ]
        near = goal.free.union(*(f.formula.free for f in facts if f.formula.free & goal.free))
        facts = [*(f for f in facts if f.formula.free & near), *order_facts(goal)]
        with suppress(KernelError):
            if (evidence := find(goal, tuple(f.formula for f in facts), False, WORK)) is not None:
                needed = [facts[n] for n in evidence.needed]
                return lambda: deduce(
                    goal, *(f.theorem for f in needed), *evidence.laws, evidence=evidence.steps
                )
        return None

    def prove(self, goal: Term, level: int = 1, share: float = 0.3) -> Plan | None:
        """By the search, with a share of the work that is left."""
        if goal in self.local:
            return partial(assume, goal)
        if (fact := self.base.states(goal)) is not None:
            return lambda: arith(goal, fact.theorem)
        if not is_quantified(goal) and (plan := self.plainly(goal)) is not None:
            return plan
        search = partial(self.searcher.prove, goal, self.context, level)
        return self.searcher.within(self.searcher.allowance * share, search)

    def opening(self, goal: Term, leaf: Callable[[Place, Term], Plan | None]) -> Plan | None:
        """Take a formula apart, and give each part that is left to `leaf`."""
        match unfold(goal) if is_quantified(goal) else goal:
            case App(Primitive("and"), _) as whole:
                plans = every(operands(AND, whole), lambda part: self.opening(part, leaf))
                if plans is None:
                    return None
                return lambda: arith(goal, conjoin(whole, lambda part: plans[part]()))
            case App(Primitive("implies"), (p, q)):
                inner = self.assuming(p).opening(q, leaf)
                return inner and (lambda: arith(goal, discharge(inner(), p)))
            case App(Primitive("forall", over), (p,)):
                place, x = self.fresh(over)
                each = place.opening(p(x), leaf)
                return each and (lambda: arith(goal, generalise(each(), x)))
        return leaf(self, goal)

    def granted(self, fact: Fact, level: int = 1, share: float = 0.3) -> Fact | None:
        """The fact without its premises, each of which is proved here."""
        plan = by_premises(fact, partial(self.prove, level=level, share=share))
        return plan and Fact(fact.formula, plan)


def every(goals: Iterable[Term], prove: Callable[[Term], Plan | None]) -> dict[Term, Plan] | None:
    plans = {}
    for goal in goals:
        if (plan := prove(goal)) is None:
            return None
        plans[goal] = plan
    return plans


def lemma(name: str, *values: Operand, over: Sequence[Sort] = (OUTCOMES,)) -> Fact:
    """A result of the library whose sets are `over`, with its premises."""
    result = results()[name]
    sorts = [(X,) if _takes_axes(p) else X for p, X in zip(result.sort_parameters, over, strict=False)]
    return law(result, *values, sorts=tuple(sorts))


def _takes_axes(parameter: str) -> bool:
    return parameter in ("X", "Y", "Z")


def supplied(fact: Fact, *plans: Plan) -> Fact:
    """The fact without its last premises, which the plans prove up to normal forms."""
    cut = len(fact.premises) - len(plans)

    def derive() -> Theorem:
        theorem = fact.theorem
        for premise, plan in zip(fact.premises[cut:], plans, strict=True):
            theorem = detach(discharge(theorem, premise), plan())
        return theorem

    return Fact(fact.formula, derive, premises=fact.premises[:cut])


def follows(goal: Term, *facts: Fact) -> Fact:
    """What linear arithmetic is known to give."""
    return Fact(goal, lambda: added_up(goal, *(fact.theorem for fact in facts)))


def added_up(goal: Term, *facts: Theorem) -> Theorem:
    """Like `arith`. Where one sum runs as far as the index of another, a normal form is not its own normal
    form, and `arith` can lose sight of a term. So then each side is added or subtracted as a whole.
    """
    try:
        return arith(goal, *facts)
    except KernelError:
        stated = [goal, *(fact.conclusion for fact in facts)]
        comparisons = [p for p in stated if isinstance(p, App) and is_comparison(p) and p.head is not NOT]
        if len(comparisons) < len(stated) or len(facts) > MAX_SUMMANDS:
            raise
    sides = [side for p in comparisons for side in p.args]
    names = [Var(f"side{n}") for n in range(len(sides))]
    wanted, *given = (p.head(*names[2 * n : 2 * n + 2]) for n, p in enumerate(comparisons))
    balances: list[Theorem] = []
    for signs in product((1, -1, 0), repeat=len(facts)):
        rest, named = (
            sum((s * (x[2 * n + 3] - x[2 * n + 2]) for n, s in enumerate(signs)), x[0] - x[1])
            for x in (sides, names)
        )
        if not polynomial(rest):
            given.insert(0, eq(named, 0))
            balances.insert(0, arith(eq(rest, 0)))
            with suppress(KernelError):
                general = arith(reduce(lambda p, q: q >> p, reversed(given), wanted))
                return use(for_all(names, general), *sides, *balances, *facts)
    raise KernelError(f"the facts do not add up to {goal}")


def in_range(i: Term, n: Term) -> Term:
    return NAT(i) & (i < n)


def for_each(x: Var, guard: Term, plan: Plan) -> Plan:
    """From a plan that may assume the guard, one for all x that meet it."""
    return cache(lambda: generalise(plan() if guard is TRUE else discharge(plan(), guard), x))
