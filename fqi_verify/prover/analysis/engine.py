"""The goals that speak of a limit or a derivative. Each is replaced by its value, where a rule finds one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial, reduce
from itertools import product
from typing import cast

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
    forall,
    generalise,
    lam,
    operands,
    unfold,
)
from fqi_verify.language import analysis
from fqi_verify.language.analysis import SEALED, along, eventually, tends_to
from fqi_verify.language.definitions import always
from fqi_verify.prover.analysis import bootstrap
from fqi_verify.prover.analysis.bootstrap import put_back
from fqi_verify.prover.analysis.series import Limits
from fqi_verify.prover.analysis.tendencies import Found, applied, is_available, line, new, tidy
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    by_premises,
    is_comparison,
    is_quantified,
    is_trivial,
    law,
    relation,
)
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import opened, subterms
from fqi_verify.prover.engine.goals import Engine
from fqi_verify.prover.engine.work import Trail
from fqi_verify.prover.tactics import arith, conjoin, every, for_all, split, transport, use

Finder = Callable[[App, Context], Found | None]

MAX_EXPANSION = 100  # of a formula once a value is put into it, in products
_VALUES = ("limit", "slope")
_GLANCE = 100_000  # of work in linear arithmetic


@cache
def _is_about(t: Term) -> bool:
    if isinstance(t, Lam):
        return _is_about(t.body)
    return isinstance(t, App) and (applied(t) in SEALED or any(map(_is_about, t.args)))


def _mapped(t: Term, change: Callable[[App, list[Var]], Term], bound: tuple[Var, ...] = ()) -> Term:
    """t with each limit and slope changed, from the inside out. `change` is told its bound variables."""
    if not _is_about(t):
        return t
    if isinstance(t, Lam):
        x = Var(f"~b{len(bound)}", t.domain)
        while x in t.free:
            x = Var(f"{x.name}'", x.sort)
        return abstract([x], _mapped(t(x), change, (*bound, x)))
    assert isinstance(t, App)
    u = t.head(*(_mapped(part, change, bound) for part in t.args))
    return change(u, [x for x in bound if x in u.free]) if applied(u) in _VALUES and isinstance(u, App) else u


def _families(t: Term) -> dict[Term, list[Var]]:
    """Each limit and slope in t, as a function of the bound variables in it."""
    found: dict[Term, list[Var]] = {}

    def note(u: App, bound: list[Var]) -> Term:
        found.setdefault(abstract(bound, u), bound)
        return u

    _mapped(t, note)
    return found


def _around(t: Term, family: Term) -> Term:
    """The function that gives t at this family."""
    z = Var("~family", family.sort)
    return abstract([z], _mapped(t, lambda u, bound: z(*bound) if abstract(bound, u) is family else u))


def _as_tendency(t: Term) -> Term | None:
    """That a sequence tends to what t says its limit is."""
    match t:
        case App(Primitive("eq"), parts):
            for one, other in (parts, parts[::-1]):
                if applied(one) == "limit" and isinstance(one, App) and not _is_about(other):
                    return tends_to(one.args[0], other)
        case App(Primitive("forall", over), (p,)) if over.is_finite:
            x = new(over, Context(), p)
            return None if (inner := _as_tendency(p(x))) is None else bind("forall", [x], inner)
    return None


def _large(c: Term) -> tuple[Term, Plan]:
    return lam([REAL], lambda n: c <= n), lambda: use(bootstrap.eventually_large(), c)


def _added(goal: Term, facts: list[Fact]) -> Theorem:
    return arith(goal, *(fact.theorem for fact in facts))


def _is_about_naturals(t: Term, n: Var) -> bool:
    return (
        applied(t) == "implies"
        and isinstance(t, App)
        and NAT(n) in operands(AND, t.args[0])
        and not is_quantified(t)
    )


def _for_naturals(q: Term, fact: Fact) -> Theorem:
    each = every([REAL], lambda n: discharge(use(fact.theorem, n), NAT(n)))
    return use(bootstrap.eventually_of_always(), q, each)


def _point(family: Term, count: int, context: Context) -> list[Var]:
    point: list[Var] = []
    for sort in family.sort.axes[:count]:
        point.append(new(sort, context, family, *point))
    return point


def _equal_to(limit: App, found: Found | None) -> Found | None:
    """From what a sequence tends to, that its limit is that."""
    if found is None or not is_available("limit_found"):
        return None
    rule, value = law("limit_found", limit.args[0], *found.values), tidy(found.values[0])
    return Found((value,), cache(lambda: arith(eq(limit, value), _granted(rule, found.plan))))


@cache
def _expansion(t: Term) -> int:
    """About how many products the largest polynomial in the normal form of t has."""
    if isinstance(t, Lam):
        return _expansion(t.body)
    if not isinstance(t, App):
        return 1
    inner = _expansion(body) if (body := opened(t)) is not None else max(map(_expansion, t.args))
    return max(inner, _products(t))


@cache
def _products(t: Term) -> int:
    match t:
        case App(Primitive("add" | "mul" as name), (a, b)):
            return _products(a) + _products(b) if name == "add" else _products(a) * _products(b)
        case App(Primitive("power"), (a, Num(k))) if k in range(9):
            return int(_products(a) ** int(k))
        case App(Primitive("sum" | "range_sum"), (*_, body)) | Lam(_, body):
            return _products(body)
    return 1 if (inner := opened(t)) is None else _products(inner)


def _at_naturals(goal: Term, n: Var, each: Fact) -> Theorem:
    """|- eventually(p), from a fact at n whose one premise is that n is natural."""
    assert isinstance(goal, App)
    always_so = generalise(discharge(arith(goal.args[0](n), each.theorem), NAT(n)), n)
    return bootstrap.together(goal.args[0], [], always_so)


def _later(q: Term, g: Term, c: Term, known: Plan, paced: Plan) -> Theorem:
    return use(bootstrap.eventually_along(), q, g, c, known(), paced())


def _granted(rule: Fact, *premises: Plan) -> Theorem:
    return rule.at({}, [plan() for plan in premises])


def _fact(formula: Term, plan: Plan) -> Fact:
    return Fact(formula, plan, cost=0.5)


class Analyst(Engine):
    """The engine, with the methods of analysis in front of it."""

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

    def condition(self, goal: Term, context: Context, level: int = 1) -> Plan | None:
        """A side condition of a rule."""
        left, self._nesting = self.left, self._nesting + 1
        try:
            plan = self.within(self.allowance * 0.5, partial(self.prove, tidy(goal), context, level))
        finally:
            self.left, self._nesting = left, self._nesting - 1
        return plan and (lambda: arith(goal, plan()))

    def _prove(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        if not _is_about(goal):
            if level > 1 and not (trail or self._nesting) and is_comparison(goal):
                context = self._evaluated(context)
            return super()._prove(goal, context, level, trail)
        if (fact := context.states(goal)) is not None:
            return lambda: fact.theorem
        if applied(goal) in SEALED and isinstance(goal, App):
            if not self._nesting and not trail:
                self.left, self.left_in = goal, context
            return self._sealed(goal, context, level) if level > 0 else None
        if applied(goal) == "and" and level > 0:
            context = self._with_targets(goal, context, level)
        if is_comparison(goal) and level > 0 and not trail and ("as it stands", goal) not in context.memo:
            return self._compared(goal, context, level)
        return super()._prove(goal, context, level, trail)

    def _with_targets(self, goal: Term, context: Context, level: int) -> Context:
        """That a limit exists is best shown with the value, or the bound, that the goal gives it."""
        for stronger in map(_as_tendency, operands(AND, goal)):
            if stronger is not None and (plan := self.condition(stronger, context, level)) is not None:
                context = context.extend([_fact(stronger, plan)])
        for part in operands(AND, goal):
            point: list[Var] = []
            while applied(part) == "forall" and isinstance(part, App) and part.args[0].sort.axes[0].is_finite:
                point.append(new(part.args[0].sort.axes[0], context, part, *point))
                part = part.args[0](point[-1])
            match part:
                case App(
                    Primitive("le"),
                    (App(Defined("limit"), (x,)), bound) | (bound, App(Defined("limit"), (x,))),
                ):
                    limits = Limits(self, context)
                    if not _is_about(bound) and not limits.of(x) and (found := limits.monotone(x, bound)):
                        holds = tends_to(x, found.values[0])
                        context = context.extend([_guarded(point, TRUE, holds, found.plan)])
        return context

    # Predicates

    def _sealed(self, goal: App, context: Context, level: int) -> Plan | None:
        limits, name = Limits(self, context), applied(goal)
        is_known = name in ("converges", "tends_to") and limits.of(goal.args[0])
        if name != "eventually" and not is_known and (changed := self._changed(goal, context)):
            around, family, value, equal = changed
            rest = self.prove(around(value), context, level)
            return rest and (lambda: put_back(around, family, value, equal(), rest()))
        match name, goal.args:
            case "eventually", (p,):
                return self.backward.by_predicate(goal, context, 0) or self._eventually(p, context, level)
            case "converges", (x,):
                found = limits.of(x) or limits.monotone(x) or limits.towards(x, analysis.limit(x))
                return found and (lambda: use(bootstrap.limit_chosen(), x, *found.values, found.plan()))
            case "tends_to", (x, v):
                found = limits.of(x)
                if found and (plan := self._agreeing(partial(tends_to, x), found, [v], context, level)):
                    return plan
                found = limits.towards(x, v)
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

    def _by_epsilon(self, x: Term, v: Term, context: Context, level: int) -> Plan | None:
        """By the definition, from what is known in the end for every tolerance."""
        eps = new(REAL, context, x, v)
        facts = [
            fact.instance({fact.variables[0]: eps})
            for fact in context.clauses
            if applied(fact.formula) == "eventually" and [y.sort for y in fact.variables] == [REAL]
        ]
        close = eventually(lam([REAL], lambda n: abs(x(n) - v) <= eps))
        plan = facts and self.condition(close, context.assuming(eps > 0).extend(facts), level)
        return (lambda: generalise(discharge(plan(), eps > 0), eps)) if plan else None

    def _known_eventually(self, context: Context, at: Iterable[Var] = ()) -> Iterator[tuple[Term, Plan]]:
        """A fact for each point is read at the points `at`."""
        for fact in context.clauses:
            if applied(fact.formula) == "eventually":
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
        plain = [f for f in context.known.values() if not (is_quantified(f.formula) or _is_about(f.formula))]

        def goal() -> Term:
            return NAT(n) >> reduce(lambda rest, q: q(n) >> rest, reversed(known), p(n))

        for fact in context.stated:  # What holds at every natural holds at this one.
            match fact.formula if not fact.variables and not fact.premises else None:
                case App(Defined("always"), (q,)) if not is_quantified(q(n)):
                    known[q] = partial(_granted, law(bootstrap.eventually_of_always, q), fact.derive)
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
            return []
        rule = law(name, x, *found.values)
        plan = by_premises(
            rule, lambda q: found.plan if applied(q) == "tends_to" else self.condition(q, context)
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

    # Values

    def _slope(self, p: Term, f: Term, context: Context) -> Found | None:
        """The derivative, with the theorem that it exists and is that."""
        return self._remembered(("slope", p, f), context, partial(self._differentiated, p, f, context))

    def _differentiated(self, p: Term, f: Term, context: Context) -> Found | None:
        h = new(analysis.SEQUENCE, context, p, f)
        given, scale = analysis.is_probe(h) & always(along(h, p)), lam([REAL], lambda n: 1 / h(n))
        probe = law("rate_of_probe", h)
        inner = context.assuming(given).extend([_fact(probe.formula, partial(probe.at, {}, None))])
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
                conjoin(whole, lambda q: near() if applied(q) == "nearby" else each),
            )

        return Found((d,), plan)

    def _value(self, t: App, context: Context) -> Found | None:
        """What a limit or a slope equals. That may be itself, for a limit that is only known to exist."""
        if applied(t) == "slope":
            slope = self._slope(t.args[0], t.args[1], context)
            return slope and Found(slope.values, lambda: split(slope.plan())[1])
        return _equal_to(t, Limits(self, context).of(t.args[0]))

    def _everywhere(self, family: Term, count: int, context: Context, find: Finder) -> Found | None:
        """A function that equals a family of limits or slopes at all its `count` arguments."""
        point = _point(family, count, context)
        if not isinstance(at := family(*point), App) or (found := find(at, context)) is None:
            return None
        return Found((abstract(point, found.values[0]),), cache(lambda: for_all(point, found.plan())))

    def _changed(self, t: Term, context: Context) -> tuple[Term, Term, Term, Plan] | None:
        """The first family in t that has a value everywhere: its context, itself, that value, and why."""
        families = _families(t)  # A limit may be known as it stands, whatever slopes it has inside.
        for family, bound in sorted(families.items(), key=lambda each: applied(each[0](*each[1])) == "slope"):
            find = partial(self._everywhere, family, len(bound), context, self._value)
            found = self._remembered(("value", family), context, find)
            if found is not None and family not in _families(value := found.values[0]):
                around = _around(t, family)
                if _expansion(around(value)) <= MAX_EXPANSION:
                    return around, family, value, found.plan
        return None

    def _evaluated(self, context: Context) -> Context:
        """The context with each fact about limits and slopes also in terms of their values."""
        if "evaluated" not in context.memo:
            context.memo["evaluated"] = context
            facts = [fact for stated in context.stated for fact in self._restated(stated, context)]
            if any(applied(fact.formula) in ("converges", "tends_to") for fact in context.clauses):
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
            name = {"le": "limit_le", "lt": "limit_le", "eq": "limit_eq"}.get(applied(fact.formula), "")
            if not (
                is_comparison(fact.formula) and name and is_available(name) and not _is_about(fact.formula)
            ):
                continue
            if [x.sort for x in indices] != [REAL] or fact.premises != (NAT(indices[0]),):
                continue
            point = _point(abstract(fact.variables, fact.formula), len(fact.variables), context)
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
                    proof = partial(_granted, rule, *map(plans.__getitem__, rule.premises))
                    yield _guarded([z for z in point if z is not n], TRUE, tidy(rule.formula), proof)

    def _restated(self, stated: Fact, context: Context) -> Iterator[Fact]:
        if stated.premises or stated.variables or not _is_about(stated.formula):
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

    def _compared(self, goal: Term, context: Context, level: int) -> Plan | None:
        plain = context.extend([])
        plain.memo["as it stands", goal] = True
        is_stated = any(
            not _families(fact.formula).keys().isdisjoint(_families(goal)) for fact in context.stated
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

    def _unrolled(self, t: App, context: Context) -> Found | None:
        terms = analysis.summed(t.args[0]) if applied(t) == "limit" else None
        return None if terms is None else _equal_to(t, Limits(self, context, guesses=False).unrolled(terms))

    def _facts_about(self, goal: Term, context: Context) -> Iterator[Fact]:
        """The values that hold at natural arguments only, and the equation and the bounds of each series."""
        lengths = [u.args[0] for u in subterms(goal) if applied(u) == "range_sum" and not movable(u.args[0])]
        for family, bound in _families(goal).items():
            point = _point(family, len(bound), context)
            at, guard = family(*point), conjunction(NAT(x) for x in point if x.sort == REAL)
            assert isinstance(at, App)
            inner = context if guard is TRUE else context.assuming(guard)
            for method in [self._unrolled, self._value][: 1 + (guard is not TRUE)]:
                found = self._remembered((method.__name__, at), inner, partial(method, at, inner))
                if found is not None and found.values[0] is not at:
                    yield _guarded(point, guard, eq(at, found.values[0]), found.plan)
            if (
                applied(at) == "limit"
                and applied(goal) != "eq"
                and (terms := analysis.summed(at.args[0])) is not None
            ):
                for fact in Limits(self, inner).tail_bounds(terms, list(dict.fromkeys([Num(0), *lengths]))):
                    yield _guarded(point, guard, fact.formula, fact.derive)

    def _passing(self, goal: Term, context: Context, level: int) -> Plan | None:
        """What holds of the terms in the end, and is not strict, holds of their limits."""
        n = new(REAL, context, goal)
        match goal:
            case App(Primitive("le" | "eq" as name), parts) if is_available(f"limit_{name}"):
                x, y = (
                    abstract([n], _mapped(part, lambda u, _: u.args[0](n) if applied(u) == "limit" else u))
                    for part in parts
                )
                rule = law(f"limit_{name}", x, y, *parts)
                return by_premises(rule, partial(self.condition, context=context, level=level))
        return None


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


def _guarded(point: list[Var], guard: Term, formula: Term, plan: Plan) -> Fact:
    def derive() -> Theorem:
        theorem = arith(formula, plan())
        return for_all(point, theorem if guard is TRUE else discharge(theorem, guard))

    return _fact(bind("forall", point, formula if guard is TRUE else guard >> formula), derive)
