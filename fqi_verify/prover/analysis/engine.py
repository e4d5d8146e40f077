"""The goals that speak of a limit or a derivative. Each is replaced by its value, where a rule finds one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fqi_verify.inspection import replaced, word_of
from fqi_verify.kernel import (
    AND,
    ITE,
    REAL,
    TRUE,
    App,
    Defined,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    eq,
    lam,
    operands,
    unfold,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings.analysis import SEALED, tends_to
from fqi_verify.prover.analysis import bootstrap
from fqi_verify.prover.analysis.bootstrap import put_back
from fqi_verify.prover.analysis.families import families_in, is_about, mapped
from fqi_verify.prover.analysis.iterates import Iterates
from fqi_verify.prover.analysis.recurrences import Recurrences, equations
from fqi_verify.prover.analysis.sequences import Found, granted, is_available, new, tidy
from fqi_verify.prover.analysis.series import Limits
from fqi_verify.prover.analysis.values import found_fact, guarded
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, by_premises, is_comparison, law
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.engine.work import TOP_LEVEL, Trail
from fqi_verify.prover.tactics import arith, split, use


def _as_tendency(t: Term) -> Term | None:
    """That a sequence tends to what t says its limit is."""
    match t:
        case App(Primitive("eq"), parts):
            for one, other in (parts, parts[::-1]):
                if word_of(one) == "limit" and isinstance(one, App) and not is_about(other):
                    return tends_to(one.args[0], other)
        case App(Primitive("forall", over), (p,)) if over.is_finite:
            x = new(over, Context(), p)
            return None if (inner := _as_tendency(p(x))) is None else bind("forall", [x], inner)
    return None


def _counted(x: Term) -> Term:
    """A product counts max(n, 0) factors, which is n where a limit looks."""
    n = Var("~count")
    return abstract([n], replaced(x(n), ITE(n >= 0, n, 0), n)) if is_available("limit_congruence") else x


class Analyst(Iterates):
    """The engine, with the methods of analysis in front of it."""

    def _prove(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        if not is_about(goal):
            if level > 1 and not (trail or self._nesting) and is_comparison(goal):
                context = self._evaluated(context)
            return super()._prove(goal, context, level, trail)
        if (fact := context.states(goal)) is not None:
            return lambda: fact.theorem
        if goal is self._whole and level == TOP_LEVEL:
            context = self._with_rules(goal, context)
        if word_of(goal) in SEALED and isinstance(goal, App):
            if not self._nesting and not trail:
                self.left, self.left_in = goal, context
            return self._sealed(goal, context, level) if level > 0 else None
        if word_of(goal) == "and" and level > 0:
            context = self._with_targets(goal, context, level)
        if is_comparison(goal) and level > 0 and not trail and ("as it stands", goal) not in context.memo:
            return self._compared(goal, context, level)
        return super()._prove(goal, context, level, trail)

    def _with_rules(self, goal: Term, context: Context) -> Context:
        """With the equation of each recursion under a limit, and what follows for sequences that fall."""
        limited = (t for t in subterms(goal) if word_of(t) == "limit" and analysis.summed(t.args[0]) is None)
        facts = {fact.formula: fact for t in limited for fact in equations(t)}
        sequences = [
            _counted(t.args[0]) for t in subterms(goal) if word_of(t) == "converges" and not movable(t)
        ]
        facts |= {fact.formula: fact for fact in Recurrences(self, context).descents(sequences)}
        return context.extend(facts.values()) if facts else context

    def _with_targets(self, goal: Term, context: Context, level: int) -> Context:
        """That a limit exists is best shown with the value, or the bound, that the goal gives it."""
        for stronger in map(_as_tendency, operands(AND, goal)):
            if stronger is not None and (plan := self.condition(stronger, context, level)) is not None:
                context = context.extend([found_fact(stronger, plan)])
        for part in operands(AND, goal):
            point: list[Var] = []
            while word_of(part) == "forall" and isinstance(part, App) and part.args[0].sort.axes[0].is_finite:
                point.append(new(part.args[0].sort.axes[0], context, part, *point))
                part = part.args[0](point[-1])
            match part:
                case App(
                    Primitive("le"),
                    (App(Defined("limit"), (x,)), bound) | (bound, App(Defined("limit"), (x,))),
                ):
                    limits = Limits(self, context)
                    if not is_about(bound) and not limits.of(x) and (found := limits.monotone(x, bound)):
                        holds = tends_to(x, found.values[0])
                        context = context.extend([guarded(point, TRUE, holds, found.plan)])
        return context

    def _sealed(self, goal: App, context: Context, level: int) -> Plan | None:
        limits, name = Recurrences(self, context), word_of(goal)
        is_known = name in ("converges", "tends_to") and limits.of(goal.args[0])
        if name != "eventually" and not is_known and (changed := self._changed(goal, context)):
            around, family, value, equal = changed
            rest = self.prove(around(value), context, level)
            return rest and (lambda: put_back(around, family, value, equal(), rest()))
        plain = _counted(goal.args[0]) if name in ("converges", "tends_to") and not is_known else goal.args[0]
        if plain is not goal.args[0]:
            return self._as_sequence(goal, plain, context, level)
        match name, goal.args:
            case "eventually", (p,):
                return self.backward.by_predicate(goal, context, 0) or self._eventually(p, context, level)
            case "converges", (x,):
                found = limits.of(x) or limits.settling(x) or limits.monotone(x)
                return found and (lambda: use(bootstrap.limit_chosen(), x, *found.values, found.plan()))
            case "tends_to", (x, v):
                found = limits.of(x)
                if found and (plan := self._agreeing(partial(tends_to, x), found, [v], context, level)):
                    return plan
                found = limits.nearing(x, v) or limits.solving(x, v) or limits.towards(x, v)
                return found.plan if found else self._by_epsilon(x, v, context, level)
            case "has_rate", (x, *values, scale):
                found = Limits(self, context, scale).of(x)
                plan = found and self._agreeing(
                    lambda *z: analysis.has_rate(x, *z, scale), found, values, context, level
                )
                return plan or self.prove(unfold(goal), context, level)
            case "differentiable", (p, f):
                found = self._slope(p, f, context)
                return found and (lambda: split(found.plan())[0])
            case "nearby", (p,):
                return self._nearby(p, context)
        return None

    def _as_sequence(self, goal: App, plain: Term, context: Context, level: int) -> Plan | None:
        """A goal about a limit, from the same about a sequence with the same terms."""
        x, v = goal.args[0], goal.args[1] if goal.args[1:] else analysis.limit(plain)
        there = self.prove(goal.head(plain, *goal.args[1:]), context, level)
        rule = law("limit_congruence", x, plain, v)
        same = there and self.condition(rule.premises[-1], context)
        if there is None or same is None:
            return None
        found = partial(granted, rule, lambda: arith(tends_to(plain, v), there()), same)
        return found if goal.args[1:] else lambda: use(bootstrap.limit_chosen(), x, v, found())

    def _agreeing(
        self, holds: Callable[..., Term], found: Found, wanted: list[Term], context: Context, level: int
    ) -> Plan | None:
        """holds(wanted), as those are equal to what was found."""
        plans = []
        for mine, theirs in zip(wanted, map(tidy, found.values), strict=True):
            if (plan := self.prove(eq(mine, theirs), context, level)) is None:
                return None
            plans.append(plan)

        def conclude() -> Theorem:
            now = list(map(tidy, found.values))
            theorem = arith(holds(*now), found.plan())
            for i, plan in enumerate(plans):
                around = lam([REAL], lambda z, i=i: holds(*now[:i], z, *now[i + 1 :]))
                theorem, now[i] = put_back(around, wanted[i], now[i], plan(), theorem), wanted[i]
            return theorem

        return conclude

    def _compared(self, goal: Term, context: Context, level: int) -> Plan | None:
        if (plan := self.backward.from_library(goal, context, 0)) is not None:
            return plan
        plain = context.extend([])
        plain.memo["as it stands", goal] = True
        is_stated = any(
            not families_in(fact.formula).keys().isdisjoint(families_in(goal)) for fact in context.stated
        )
        if is_stated and (plan := self.within(self.allowance * 0.1, partial(self.prove, goal, plain, 1))):
            return plan
        if (changed := self._changed(goal, context)) is not None:
            around, family, value, equal = changed
            rest = self.within(
                self.allowance * 0.9, partial(self.prove, around(value), self._evaluated(context), level)
            )
            if rest is not None:
                return lambda: put_back(around, family, value, equal(), rest())
            return self.prove(goal, plain, level)
        plain = self._evaluated(context).extend(self._facts_about(goal, context))
        plain.memo["as it stands", goal] = True
        return (
            self.within(self.allowance * 0.2, partial(self.prove, goal, plain, 1))
            or self.within(self.allowance * 0.5, partial(self._passing, goal, context, level))
            or self.prove(goal, plain, level)
        )

    def _passing(self, goal: Term, context: Context, level: int) -> Plan | None:
        """What holds of the terms in the end, and is not strict, holds of their limits."""
        n = new(REAL, context, goal)
        match goal:
            case App(Primitive("le" | "eq" as name), parts) if is_available(f"limit_{name}"):
                x, y = (
                    abstract([n], mapped(part, lambda u, _: u.args[0](n) if word_of(u) == "limit" else u))
                    for part in parts
                )
                rule = law(f"limit_{name}", x, y, *parts)
                return by_premises(rule, partial(self.condition, context=context, level=level))
        return None
