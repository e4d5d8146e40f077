"""What holds from some n on, or near a point."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import product

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    AND,
    NAT,
    REAL,
    App,
    Defined,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    discharge,
    forall,
    generalise,
    lam,
    operands,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings.analysis import along, eventually
from fqi_verify.prover.analysis import bootstrap
from fqi_verify.prover.analysis.families import is_about
from fqi_verify.prover.analysis.recurrences import Recurrences
from fqi_verify.prover.analysis.sequences import granted, is_available, new, tidy
from fqi_verify.prover.analysis.series import Limits
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    by_premises,
    is_quantified,
    law,
    relation,
)
from fqi_verify.prover.auto.terms.likeness import line
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.engine.goals import Engine
from fqi_verify.prover.tactics import arith, every, use

_GLANCE = 100_000  # of work in linear arithmetic


def _large(c: Term) -> tuple[Term, Plan]:
    return lam([REAL], lambda n: c <= n), lambda: use(bootstrap.eventually_large(), c)


def _added(goal: Term, facts: list[Fact]) -> Theorem:
    return arith(goal, *(fact.theorem for fact in facts))


def _is_about_naturals(t: Term, n: Var) -> bool:
    return (
        word_of(t) == "implies"
        and isinstance(t, App)
        and NAT(n) in operands(AND, t.args[0])
        and not is_quantified(t)
    )


def _for_naturals(q: Term, fact: Fact) -> Theorem:
    each = every([REAL], lambda n: discharge(use(fact.theorem, n), NAT(n)))
    return use(bootstrap.eventually_of_always(), q, each)


def _later(q: Term, g: Term, c: Term, known: Plan, paced: Plan) -> Theorem:
    return use(bootstrap.eventually_along(), q, g, c, known(), paced())


class Eventual(Engine):
    """The engine, with the methods for `eventually` and `nearby`."""

    def condition(self, goal: Term, context: Context, level: int = 1) -> Plan | None:
        """A side condition of a rule."""
        left, self._nesting = self.left, self._nesting + 1
        try:
            plan = self.within(self.allowance * 0.5, partial(self.prove, tidy(goal), context, level))
        finally:
            self.left, self._nesting = left, self._nesting - 1
        return plan and (lambda: arith(goal, plan()))

    def _by_epsilon(self, x: Term, v: Term, context: Context, level: int) -> Plan | None:
        """By the definition, from what is known in the end for every tolerance."""
        eps = new(REAL, context, x, v)
        facts = [
            fact.instance({fact.variables[0]: eps})
            for fact in context.clauses
            if word_of(fact.formula) == "eventually" and [y.sort for y in fact.variables] == [REAL]
        ]
        close = eventually(lam([REAL], lambda n: abs(x(n) - v) <= eps))
        plan = facts and self.condition(close, context.assuming(eps > 0).extend(facts), level)
        return (lambda: generalise(discharge(plan(), eps > 0), eps)) if plan else None

    def _known_eventually(self, context: Context, at: Iterable[Var] = ()) -> Iterator[tuple[Term, Plan]]:
        """A fact for each point is read at the points `at`."""
        for fact in context.clauses:
            if word_of(fact.formula) == "eventually":
                options = ([y for y in at if y.sort == x.sort and y.sort.is_finite] for x in fact.variables)
                for values in product(*options):
                    instance = fact.instance(dict(zip(fact.variables, values, strict=True)))
                    if plan := by_premises(instance, partial(self.condition, context=context, level=0)):
                        assert isinstance(instance.formula, App)
                        yield instance.formula.args[0], plan

    def _eventually(self, p: Term, context: Context, level: int) -> Plan | None:
        """From all that is known in the end, at one arbitrary n."""
        n = new(REAL, context, p)
        numbers = (u.value for t in subterms(p(n)) for u in t.args if isinstance(u, Num))
        known = dict([_large(Num(1 + max(map(abs, numbers), default=0)))])
        known |= self._known_eventually(context, sorted(p.free, key=lambda x: x.name))
        known |= self._moved(p(n), n, context)
        plain = [f for f in context.known.values() if not (is_quantified(f.formula) or is_about(f.formula))]

        def goal() -> Term:
            return NAT(n) >> reduce(lambda rest, q: q(n) >> rest, reversed(known), p(n))

        for fact in context.stated:  # What holds at every natural holds at this one.
            match fact.formula if not fact.variables and not fact.premises else None:
                case App(Defined("always"), (q,)) if not is_quantified(q(n)):
                    known[q] = partial(granted, law(bootstrap.eventually_of_always, q), fact.derive)
                case App(Primitive("forall"), (q,)) if q.sort.axes == (REAL,) and _is_about_naturals(q(n), n):
                    known[q] = partial(_for_naturals, q, fact)
        each: Plan | None = None
        if (evidence := find(goal(), tuple(f.formula for f in plain), False, _GLANCE)) is not None:
            each = partial(_added, goal(), [plain[i] for i in evidence.needed])
        for part in () if each else dict.fromkeys(operands(AND, p(n))):
            known |= self._in_the_limit(part, n, context, level)
        if (plan := each or self.prove(goal(), context, level)) is None:
            return None
        return lambda: bootstrap.together(p, [(q, why()) for q, why in known.items()], generalise(plan(), n))

    def _moved(self, goal: Term, n: Var, context: Context) -> Iterator[tuple[Term, Plan]]:
        """What is known in the end, at the other indices that the goal has."""
        indices = (x for t in subterms(goal) if isinstance(t.head, Var) for x in t.args if x.sort == REAL)
        for index in list(dict.fromkeys(x for x in indices if n in x.free and x is not n))[:2]:
            g, lag = abstract([n], index), Var("!lag")
            known = list(self._known_eventually(context))
            lags = [found[lag] for q, _ in known for found in match(bootstrap.keeps_up(g, lag), q)]
            for c in [-growth[1]] if (growth := line(index, n)) else lags[:1]:
                if known and (paced := self.condition(eventually(bootstrap.keeps_up(g, c)), context)):
                    for q, plan in known:
                        yield along(g, q), partial(_later, q, g, c, plan, paced)

    def _in_the_limit(self, part: Term, n: Var, context: Context, level: int) -> list[tuple[Term, Plan]]:
        """A comparison that is strict in the limit holds in the end, and so do finitely many."""
        match part:
            case App(Primitive("forall", over), (q,)) if over.is_finite and n in q.free:
                each = lam([over], lambda k: abstract([n], q(k)))
                all_of = self.condition(forall([over], lambda k: eventually(each(k))), context, level)
                if all_of is None:
                    return []
                return [
                    (abstract([n], part), lambda: use(bootstrap.eventually_everywhere(over), each, all_of()))
                ]
            case App(Primitive("le" | "lt"), (a, b)) if (growth := line(b - a, n)) and growth[0] is Num(1):
                return [_large(1 - growth[1])]
            case App(Primitive("nat"), (index,)) if (growth := line(index, n)) and growth[0] is Num(1):
                return [_large(-growth[1])]
            case App(Primitive("le" | "lt"), (a, b)):
                gap, name = b - a, "eventually_positive"
            case App(Primitive("not"), (App(Primitive("eq", over), (a, b)),)) if over == REAL:
                gap, name = a - b, "eventually_nonzero"
                if n in gap.free and (plan := self.condition(NAT(n) >> ((n >= 1) >> (gap > 0)), context)):
                    signed = abstract([n], (n >= 1) >> (gap > 0))
                    return [(signed, lambda: bootstrap.together(signed, [], generalise(plan(), n)))]
            case _:
                return []
        if n not in gap.free or not is_available(name):
            return []
        if outright := self.condition(NAT(n) >> part, context):
            holds = abstract([n], part)
            return [(holds, lambda: bootstrap.together(holds, [], generalise(outright(), n)))]
        if ("in the limit", key := abstract([n], gap)) in context.memo:
            return []
        context.memo["in the limit", key] = True
        found = Limits(self, context, guesses=False).of(x := abstract([n], tidy(gap)))
        del context.memo["in the limit", key]
        if found is None:
            is_bound = name == "eventually_positive" and n not in b.free
            fact = Recurrences(self, context).below(abstract([n], a), b) if is_bound else None
            return [(arguments(fact.formula)[0], fact.derive)] if fact else []
        rule = law(name, x, *found.values)
        plan = by_premises(
            rule, lambda q: found.plan if word_of(q) == "tends_to" else self.condition(q, context)
        )
        assert isinstance(rule.formula, App)
        return [] if plan is None else [(rule.formula.args[0], plan)]

    def _nearby(self, p: Term, context: Context) -> Plan | None:
        h = new(analysis.SEQUENCE, context, p)
        probe = analysis.is_probe(h)
        there = self.condition(p(0), context, 2)
        # The step is smaller in the end than the room that each strict hypothesis leaves.
        said = (relation(fact.formula) for fact in context.known.values() if fact.formula.free & p.free)
        rooms = [each.gap / 2 for each in said if each is not None and each.kind == ">"][:4]
        inner = context.assuming(probe).extend(law("eventually_close", h, 0, room) for room in rooms)
        close = there and self.condition(eventually(along(h, p)), inner, 2)
        if there is None or close is None:
            return None
        return lambda: arith(analysis.nearby(p), there(), generalise(discharge(close(), probe), h))
