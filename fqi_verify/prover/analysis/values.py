"""The values of limits and derivatives, and the facts that they give."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import cast

from fqi_verify.inspection import word_of
from fqi_verify.kernel import (
    AND,
    NAT,
    REAL,
    TRUE,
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
    bind,
    conjunction,
    discharge,
    eq,
    generalise,
    lam,
    operands,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings.analysis import along, tends_to
from fqi_verify.language.meanings.definitions import always
from fqi_verify.prover.analysis import bootstrap
from fqi_verify.prover.analysis.eventual import Eventual
from fqi_verify.prover.analysis.families import around_family, expansion, families_in, is_about, new_point
from fqi_verify.prover.analysis.sequences import Found, granted, is_available, new, tidy
from fqi_verify.prover.analysis.series import Limits
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, is_comparison, is_trivial, law
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.tactics import arith, conjoin, for_all, split, transport, use

Finder = Callable[[App, Context], Found | None]

MAX_EXPANSION = 100  # of a formula once a value is put into it, in products


def _equal_to(limit: App, found: Found | None) -> Found | None:
    """From what a sequence tends to, that its limit is that."""
    if found is None or not is_available("limit_found"):
        return None
    rule, value = law("limit_found", limit.args[0], *found.values), tidy(found.values[0])
    return Found((value,), cache(lambda: arith(eq(limit, value), granted(rule, found.plan))))


def _at_naturals(goal: Term, n: Var, each: Fact) -> Theorem:
    """|- eventually(p), from a fact at n whose one premise is that n is natural."""
    assert isinstance(goal, App)
    always_so = generalise(discharge(arith(goal.args[0](n), each.theorem), NAT(n)), n)
    return bootstrap.together(goal.args[0], [], always_so)


def found_fact(formula: Term, plan: Plan) -> Fact:
    return Fact(formula, plan, cost=0.5)


def _claims(t: Term) -> Iterator[Term]:
    """What a formula concludes, under its quantifiers."""
    match t:
        case Lam(_, body):
            yield from _claims(body)
        case App(Primitive("and"), parts):
            yield from (claim for part in parts for claim in _claims(part))
        case App(Primitive("forall" | "implies") | Defined("always" | "all_below"), parts):
            yield from _claims(parts[-1])
        case _:
            yield t


def _rewritten(fact: Fact, around: Term, family: Term, value: Term, equal: Plan) -> Fact:
    return replace(
        fact, formula=around(value), derive=lambda: transport(around, family, value, equal(), fact.theorem)
    )


def guarded(point: list[Var], guard: Term, formula: Term, plan: Plan) -> Fact:
    def derive() -> Theorem:
        theorem = arith(formula, plan())
        return for_all(point, theorem if guard is TRUE else discharge(theorem, guard))

    return found_fact(bind("forall", point, formula if guard is TRUE else guard >> formula), derive)


class Valuer(Eventual):
    """The engine, with the methods that find such values."""

    @cached_property
    def _findings(self) -> dict[Hashable, list[tuple[frozenset[Fact], Found]]]:
        return {}

    def _remembered(self, key: Hashable, context: Context, find: Callable[[], Found | None]) -> Found | None:
        """What is found in one context holds in each that has its facts."""
        if key not in context.memo:
            stated, earlier = frozenset(context.stated), self._findings.setdefault(key, [])
            context.memo[key] = next((found for facts, found in earlier if facts <= stated), None)
            if context.memo[key] is None and (found := find()) is not None:
                context.memo[key] = found
                earlier.append((stated, found))
        return cast("Found | None", context.memo[key])

    def _slope(self, p: Term, f: Term, context: Context) -> Found | None:
        """The derivative, with the theorem that it exists and is that."""
        return self._remembered(("slope", p, f), context, partial(self._differentiated, p, f, context))

    def _differentiated(self, p: Term, f: Term, context: Context) -> Found | None:
        h = new(analysis.SEQUENCE, context, p, f)
        given, scale = analysis.is_probe(h) & always(along(h, p)), lam([REAL], lambda n: 1 / h(n))
        probe = law("rate_of_probe", h)
        inner = context.assuming(given).extend([found_fact(probe.formula, partial(probe.at, {}, None))])
        found = Limits(self, inner, scale).of(along(h, f))
        if found is None or (near := self._nearby(p, context)) is None:
            return None
        d = tidy(found.values[1])

        @cache
        def plan() -> Theorem:
            rate = found.plan()
            for premise in probe.premises:
                rate = use(discharge(rate, premise), [assume(given)])
            each = generalise(discharge(arith(tends_to(analysis.quotients(f, h), d), rate), given), h)
            whole = analysis.has_slope(p, f, d)
            return use(
                bootstrap.slope_found(),
                p,
                f,
                d,
                conjoin(whole, lambda q: near() if word_of(q) == "nearby" else each),
            )

        return Found((d,), plan)

    def _value(self, t: App, context: Context) -> Found | None:
        """What a limit or a slope equals. That may be itself, for a limit that is only known to exist."""
        if word_of(t) == "slope":
            slope = self._slope(t.args[0], t.args[1], context)
            return slope and Found(slope.values, lambda: split(slope.plan())[1])
        return _equal_to(t, Limits(self, context).of(t.args[0]))

    def _everywhere(self, family: Term, count: int, context: Context, find: Finder) -> Found | None:
        """A function that equals a family of limits or slopes at all its `count` arguments."""
        point = new_point(family, count, context)
        if not isinstance(at := family(*point), App) or (found := find(at, context)) is None:
            return None
        return Found((abstract(point, found.values[0]),), cache(lambda: for_all(point, found.plan())))

    def _changed(self, t: Term, context: Context) -> tuple[Term, Term, Term, Plan] | None:
        """The first family in t that has a value everywhere: its context, itself, that value, and why."""
        families = families_in(t)  # A limit may be known as it stands, whatever slopes it has inside.
        for family, bound in sorted(families.items(), key=lambda each: word_of(each[0](*each[1])) == "slope"):
            find = partial(self._everywhere, family, len(bound), context, self._value)
            found = self._remembered(("value", family), context, find)
            if found is not None and family not in families_in(value := found.values[0]):
                around = around_family(t, family)
                if expansion(around(value)) <= MAX_EXPANSION:
                    return around, family, value, found.plan
        return None

    def _evaluated(self, context: Context) -> Context:
        """The context with each fact about limits and slopes also in terms of their values."""
        if "evaluated" not in context.memo:
            context.memo["evaluated"] = context
            facts = [fact for stated in context.stated for fact in self._restated(stated, context)]
            if any(word_of(fact.formula) in ("converges", "tends_to") for fact in context.clauses):
                facts += self._limiting(context)
            if facts := [fact for fact in facts if context.states(fact.formula) is None]:
                context.memo["evaluated"] = child = context.extend(facts)
                child.memo["evaluated"] = child
        evaluated: Context = context.memo["evaluated"]
        return evaluated

    def _limiting(self, context: Context) -> Iterator[Fact]:
        """Each comparison that is known at every n, with the limit taken on both sides."""
        for fact in context.clauses:
            indices = [x for x in fact.variables if not x.sort.is_finite]
            name = {"le": "limit_le", "lt": "limit_le", "eq": "limit_eq"}.get(word_of(fact.formula), "")
            if not (
                is_comparison(fact.formula) and name and is_available(name) and not is_about(fact.formula)
            ):
                continue
            if [x.sort for x in indices] != [REAL] or fact.premises != (NAT(indices[0]),):
                continue
            point = new_point(abstract(fact.variables, fact.formula), len(fact.variables), context)
            n, each = (
                point[fact.variables.index(indices[0])],
                fact.instance(dict(zip(fact.variables, point, strict=True))),
            )
            assert isinstance(each.formula, App)
            x, y = (abstract([n], side) for side in each.formula.args)
            left, right = (Limits(self, context, guesses=False).of(side) for side in (x, y))
            if left and right:
                rule = law(name, x, y, *left.values, *right.values)
                plans = {tends_to(x, *left.values): left.plan, tends_to(y, *right.values): right.plan}
                plans[rule.premises[-1]] = partial(_at_naturals, rule.premises[-1], n, each)
                if is_trivial(rule.formula) is None:
                    proof = partial(granted, rule, *map(plans.__getitem__, rule.premises))
                    yield guarded([z for z in point if z is not n], TRUE, tidy(rule.formula), proof)

    def _restated(self, stated: Fact, context: Context) -> Iterator[Fact]:
        if stated.premises or stated.variables or not is_about(stated.formula):
            return
        for part in operands(AND, stated.formula):
            fact = original = stated.conjunct(part)
            match part:
                case App(Defined("eventually"), (Lam(_, body),)) if not body.loose:
                    yield fact.then(law(bootstrap.eventually_constant, body))
            if any(map(is_comparison, _claims(part))):
                while (changed := self._changed(fact.formula, context)) is not None:
                    fact = _rewritten(fact, *changed)
                yield from [fact] * (fact is not original)

    def _unrolled(self, t: App, context: Context) -> Found | None:
        terms = analysis.summed(t.args[0]) if word_of(t) == "limit" else None
        return None if terms is None else _equal_to(t, Limits(self, context, guesses=False).unrolled(terms))

    def _facts_about(self, goal: Term, context: Context) -> Iterator[Fact]:
        """The values that hold at natural arguments only, and the equation and the bounds of each series."""
        lengths = [u.args[0] for u in subterms(goal) if word_of(u) == "range_sum" and not movable(u.args[0])]
        for family, bound in families_in(goal).items():
            point = new_point(family, len(bound), context)
            at, guard = family(*point), conjunction(NAT(x) for x in point if x.sort == REAL)
            assert isinstance(at, App)
            inner = context if guard is TRUE else context.assuming(guard)
            for method in [self._unrolled, self._value][: 1 + (guard is not TRUE)]:
                found = self._remembered((method.__name__, at), inner, partial(method, at, inner))
                if found is not None and found.values[0] is not at:
                    yield guarded(point, guard, eq(at, found.values[0]), found.plan)
            if (
                word_of(at) == "limit"
                and word_of(goal) != "eq"
                and (terms := analysis.summed(at.args[0])) is not None
            ):
                for fact in Limits(self, inner).tail_bounds(terms, list(dict.fromkeys([Num(0), *lengths]))):
                    yield guarded(point, guard, fact.formula, fact.derive)
