"""What a sequence tends to, and at what rate: the algebra of limits, and a differentiator that proves.

Both apply one rule of the library at each operation. A rule concludes `tends_to(x, v)` or
`has_rate(x, v, d, scale)`. Matching finds its inputs, and its premises of the same form give its outputs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple, Protocol, cast

from fqi_verify.kernel import (
    ADD,
    AND,
    MUL,
    NAT,
    REAL,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    axiom,
    discharge,
    forall,
    from_polynomial,
    generalise,
    lam,
    normal,
    operands,
    specialise,
    substitute,
    unfold,
    unused,
)
from fqi_verify.language import analysis
from fqi_verify.language.analysis import SEALED
from fqi_verify.language.definitions import indicator
from fqi_verify.prover import library
from fqi_verify.prover.analysis.bootstrap import put_back
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Instances, as_rule, scene_of
from fqi_verify.prover.auto.citing.rules import Rule, candidates
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import elements, name_of, opened, replaced, subterms
from fqi_verify.prover.tactics import arith, characterised, for_all, induction, split, transport, use

_ZERO, _ONE = Num(0), Num(1)
_RATE = Var("!rate")  # the factor of a contraction, which its rule leaves to be guessed


class Host(Protocol):
    instances: Instances

    def spend(self, work: float) -> None: ...

    def condition(self, goal: Term, context: Context, level: int = 1) -> Plan | None: ...


class Found(NamedTuple):
    """The limit, and for a rate the derivative too, with a plan for the theorem that says so."""

    values: tuple[Term, ...]
    plan: Plan


def new(sort: Sort, context: Context, *terms: Term) -> Var:
    """A variable of which nothing is known."""
    return unused(sort, context.mentioned.union(context.fixed, *(t.free for t in terms)), "~n")


def applied(t: Term) -> str:
    return name_of(t.head) if isinstance(t, App) else ""


@cache
def tidy(t: Term) -> Term:
    """The same term without the terms 0 and the factors 1 that the rules leave."""
    if isinstance(t, Lam):
        x = unused(t.domain, t.free)
        return abstract([x], tidy(t(x)))
    if not isinstance(t, App):
        return t
    parts = [tidy(part) for part in t.args]
    if len(parts) == 2 and t.head in (ADD, MUL):
        if t.head is MUL and _ZERO in parts:
            return _ZERO
        if (unit := _ZERO if t.head is ADD else _ONE) in parts:
            return parts[parts[0] is unit]
    if applied(t) in ("sum", "range_sum") and isinstance(parts[-1], Lam) and parts[-1].body is _ZERO:
        return _ZERO
    return t.head(*parts)


def line(t: Term, n: Var) -> tuple[Term, Term] | None:
    """(a, b), if t is a * n + b."""
    parts = surface(t)
    rest = {m: c for m, c in parts.items() if n not in m}
    slope = {tuple(x for x in m if x is not n): c for m, c in parts.items() if m.count(n) == 1}
    a, b = from_polynomial(slope), from_polynomial(rest)
    return (a, b) if len(rest) + len(slope) == len(parts) and n not in a.free | b.free else None


def conclusions(fact: Fact) -> Iterator[Fact]:
    """What a fact says that a sequence tends to."""
    match fact.formula:
        case App(Defined("tends_to"), _):
            yield fact
        case App(Defined("has_rate"), _):
            yield from (fact, *conclusions(fact.hence(unfold(fact.formula))))
        case App(Defined("converges"), (x,)):
            yield fact.hence(analysis.tends_to(x, analysis.limit(x)))
        case App(Primitive("and"), _):
            for part in operands(AND, fact.formula):
                yield from conclusions(fact.conjunct(part))
        case App(Primitive("implies"), _):
            yield from conclusions(fact.given())
        case App(Primitive("forall", over), (p,)):
            x = Var(f"!at{len(fact.variables)}", over)
            inner = replace(fact, formula=p(x), derive=lambda: specialise(fact.theorem, x))
            yield from conclusions(replace(inner, variables=(*fact.variables, x)))


@cache
def _concluding(rule: Rule) -> list[Rule]:
    return [replace(rule, fact=fact) for fact in conclusions(rule.fact)]


def is_available(name: str) -> bool:
    return name in library.results() and library.may_cite(name)


def _is_flexible(pattern: Term) -> bool:
    head = pattern.body if isinstance(pattern, Lam) else pattern
    return (head.head if isinstance(head, App) else head) in unknowns(pattern)


def _read_backwards(pattern: Term, t: Term, own: tuple[Var, ...] = ()) -> dict[Var, Term]:
    """Match part by part. Unlike `match`, this solves for a sequence that a recursion reads at c - k."""
    if isinstance(pattern, Var) and unknowns(pattern):
        return {pattern: t} if t.free.isdisjoint(own) else {}
    if not unknowns(pattern):
        return {}
    if pattern.sort.parts and not (isinstance(pattern, App) and _is_flexible(pattern)):
        x = Var(f"~m{len(own)}", pattern.sort.parts[0])
        return _read_backwards(pattern(x), t(x), (*own, x))
    assert isinstance(pattern, App)
    if isinstance(pattern.head, Var) and _is_flexible(pattern):
        bound = [[x for x in own if x in argument.free] for argument in pattern.args]
        if any(len(each) != 1 for each in bound):
            return {}
        # The map from k to c - k is its own inverse. Any unknown in c stands for the variable of its name.
        named = {x: Var(x.name[1:], x.sort) for x in unknowns(pattern)}
        back = {x: substitute(argument, named) for [x], argument in zip(bound, pattern.args, strict=True)}
        t = substitute(t, back)
        for x, argument in back.items():
            t = replaced(t, substitute(argument, back), x)
        return {pattern.head: abstract(back, t)}
    if not (isinstance(t, App) and t.head is pattern.head):
        return {}
    parts = (_read_backwards(a, b, own) for a, b in zip(pattern.args, t.args, strict=False))
    return {x: value for found in parts for x, value in found.items()}


def _at_elements(pattern: Term, x: Term, n: Var) -> Iterator[dict[Var, Term]]:
    """The same, with each element that x names for one that is left open, such as a drawn action."""
    points = sorted((y for y in unknowns(pattern) if y.sort.is_finite), key=lambda y: y.name)
    own = tuple(Var(f"~at{i}", y.sort) for i, y in enumerate(points))
    options = ([z for z in elements(x(n)) if z.sort == y.sort and n not in z.free] for y in points)
    for chosen in islice(product(*options), 8):
        general = x
        for z, y in zip(chosen, own, strict=True):
            general = replaced(general, z, y)
        values = _read_backwards(substitute(pattern, dict(zip(points, own, strict=True))), general, own)
        yield values | dict(zip(points, chosen, strict=True))


@dataclass(eq=False)
class Tendencies:
    """In one context. With a `scale` it finds rates, and otherwise limits."""

    host: Host
    context: Context
    scale: Term | None = None
    guesses: bool = True  # at a limit, from what it is compared with, and at a name for a series

    def statement(self, x: Term, values: Sequence[Term]) -> Term:
        return (
            analysis.tends_to(x, *values) if self.scale is None else analysis.has_rate(x, *values, self.scale)
        )

    def of(self, x: Term) -> Found | None:
        if (key := ("tendency", x, self.scale, self.guesses)) not in self.context.memo:
            self.context.memo[key] = None
            self.host.spend(0.3)
            self.context.memo[key] = self.restated(x, self._find(x, new(REAL, self.context, x)))
        return cast("Found | None", self.context.memo[key])

    def restated(self, x: Term, found: Found | None) -> Found | None:
        """For a sequence with the same normal form."""
        return found and Found(
            found.values, cache(lambda: arith(self.statement(x, found.values), found.plan()))
        )

    def _find(self, x: Term, n: Var) -> Found | None:
        if n not in (t := x(n)).free:
            return self.by("constant", t)
        found = self.by_matching(x)
        if found is None or (found.values[0] is analysis.limit(x) and analysis.summed(x) is not None):
            return (
                self._by_structure(x, t, n) or found
            )  # A series that is known to converge may have a value.
        return found

    # Rules

    def rules(self, x: Term) -> Iterator[Rule]:
        """Those of the hypotheses, of the hints, and of the library's topics that are tried unasked."""
        name = "tends_to" if self.scale is None else "has_rate"
        if (key := ("tendency rules", name)) not in self.context.memo:
            stated = (
                f for facts in self.context.predicates.values() for f in facts if applied(f.formula) in SEALED
            )
            self.context.memo[key] = [part for fact in stated for part in _concluding(as_rule(fact))]
        found: list[Rule] = list(self.context.memo[key])
        scene = scene_of(analysis.tends_to(x, 0), self.context)
        whole = [rule for citation in self.host.instances.citations for rule in citation(scene)]
        for entry in catalogue.entries({name}) if self.guesses or analysis.summed(x) is None else ():
            if not entry.predicates.isdisjoint([name, "converges"]):
                choices = catalogue.sort_choices(entry.result, catalogue.axes_in(scene))
                whole += [catalogue.as_rule(entry.result, sorts) for sorts in choices]
        found += [part for rule in whole for part in _concluding(rule)]
        return (rule for rule in found if applied(rule.fact.formula) == name)

    def by_matching(
        self, x: Term, target: Term | None = None, rate: Term | None = None, *, is_unnamed: bool = False
    ) -> Found | None:
        """By a rule for this very form of sequence, or else by one for any sequence.

        That needs the `target` and a `rate`, or if x `is_unnamed` it must name the limit itself.
        """
        n = new(REAL, self.context, x)
        for rule in self.rules(x):
            assert isinstance(rule.fact.formula, App)
            pattern, value, *_ = rule.fact.formula.args
            if _is_flexible(pattern) != (target is not None or is_unnamed):
                continue
            if (_RATE in rule.fact.variables) != (rate is not None) or (is_unnamed and _is_flexible(value)):
                continue
            if rule.name and not _is_flexible(pattern) and applied(pattern(n)) != applied(x(n)):
                continue
            if rate is not None:
                rule = replace(rule, defaults={**rule.defaults, _RATE: rate})
            for values in match(pattern, x) or (_at_elements(pattern, x, n) if rule.name else []):
                for more in [{}] if target is None else match(substitute(value, values), target):
                    if (found := self._use(rule, {**values, **more}, x)) is not None:
                        return found
        return None

    def _use(self, rule: Rule, values: Mapping[Var, Term], x: Term) -> Found | None:
        assert isinstance(rule.fact.formula, App)
        pattern = substitute(rule.fact.formula.args[0], values)
        if (
            unknowns(pattern)
            or not is_same(pattern, x)
            or (pattern is not x and normal(pattern) is not normal(x))
        ):
            return None
        self.host.spend(1)
        return self._apply(rule, dict(values))

    def by(self, name: str, *values: Term, over: Sort | None = None) -> Found | None:
        """By the rule for one operation."""
        return self.by_result(f"{'limit' if self.scale is None else 'rate'}_of_{name}", *values, over=over)

    def by_result(self, name: str, *values: Term, over: Sort | None = None) -> Found | None:
        """`values` are those of its first variables."""
        if not is_available(name):
            return None
        rule = _concluding(catalogue.as_rule(library.results()[name], () if over is None else (over,)))[0]
        return self._apply(replace(rule, name=""), dict(zip(rule.fact.variables, values, strict=False)))

    def _apply(self, rule: Rule, values: dict[Var, Term]) -> Found | None:
        fact, plans = rule.fact, {}
        assert isinstance(fact.formula, App)
        if self.scale is not None:
            if not (scales := match(substitute(fact.formula.args[-1], values), self.scale)):
                return None
            values |= scales[0]
        for premise in fact.premises:
            if (wanted := self._wanted(substitute(premise, values))) is not None:
                if (solved := wanted()) is None:
                    return None
                values |= solved[0]
                plans[premise] = solved[1]
        if any(x not in values for x in fact.needed):
            values |= {x: value for x, value in rule.defaults.items() if x not in values}
        if any(x not in values for x in fact.needed):
            scene = scene_of(substitute(fact.formula, values), self.context)
            values = dict(next((found for _, found in candidates(rule, scene, values, eager=False)), values))
        if any(x not in values for x in fact.needed):
            return None
        is_guess = _is_flexible(fact.formula.args[0]) and _RATE not in fact.variables
        level = 2 if rule.name and not is_guess else 1
        for premise in fact.premises:
            if premise not in plans:
                if (plan := self.host.condition(substitute(premise, values), self.context, level)) is None:
                    return None
                plans[premise] = plan
        formula = substitute(fact.formula, values)
        assert isinstance(formula, App)
        instance = Fact(formula, lambda: fact.at(values, [plans[premise]() for premise in fact.premises]))
        recorded = self.host.instances.recorded(instance, rule.name)
        return Found(formula.args[1 : 2 if self.scale is None else 3], lambda: recorded.theorem)

    def _wanted(self, premise: Term) -> Callable[[], tuple[dict[Var, Term], Plan] | None] | None:
        """If the premise asks what a known sequence tends to, the way to find out."""
        inner = premise
        bound: list[Var] = []
        while applied(inner) in ("forall", "always", "all_below") and isinstance(inner, App):
            bound.append(new(inner.args[-1].sort.parts[0], self.context, inner, *bound))
            inner = inner.args[-1](bound[-1])
        if applied(inner) not in ("tends_to", "has_rate") or not isinstance(inner, App):
            return None
        if unknowns(inner.args[0]) or not unknowns(inner):
            return None
        return partial(self._solve, premise)

    def _solve(self, premise: Term) -> tuple[dict[Var, Term], Plan] | None:
        assert isinstance(premise, App)
        if applied(premise) in ("tends_to", "has_rate"):
            solver = replace(self, scale=premise.args[3] if applied(premise) == "has_rate" else None)
            if (found := solver.of(premise.args[0])) is None:
                return None
            values = {}
            for pattern, value in zip(premise.args[1:], found.values, strict=False):
                head, point = (pattern.head, pattern.args) if isinstance(pattern, App) else (pattern, ())
                assert isinstance(head, Var)
                values[head] = abstract([x for x in point if isinstance(x, Var)], value)
            return values, found.plan
        i = new(premise.args[-1].sort.parts[0], self.context, premise)
        guard = None if i.sort != REAL else NAT(i) & (i < premise.args[0]) if premise.args[1:] else NAT(i)
        inner = self if guard is None else replace(self, context=self.context.assuming(guard))
        if (solved := inner._solve(premise.args[-1](i))) is None:
            return None
        values, plan = solved

        def closed() -> Theorem:
            theorem = generalise(plan() if guard is None else discharge(plan(), guard), i)
            return arith(substitute(premise, values), theorem)

        return values, closed

    # Operations

    def _by_structure(self, x: Term, t: Term, n: Var) -> Found | None:
        def sequence(u: Term) -> Term:
            return abstract([n], u)

        match t:
            case App(Primitive("add" | "mul" as name), (a, b)):
                return self.by("sum" if name == "add" else "product", sequence(a), sequence(b))
            case App(Primitive("inverse" | "abs" | "exp" | "log" | "sqrt" as name), (a,)):
                return self.by(name, sequence(a))
            case App(Primitive("power"), (a, Num(k))) if k in range(9):
                return self.of(sequence(a ** (k - 1) * a if k > 1 else a if k else _ONE))
            case App(Primitive("power"), (a, b)):
                natural = None if n in b.free else self.by("power", sequence(a), b)
                return natural or self.by("real_power", sequence(a), sequence(b))
            case App(Primitive("sum" | "max" as name, over), (f,)):
                found = self.by("total" if name == "sum" else "maximum", sequence(f), over=over)
                return found and (self._collapsed(x, found, over) or found)
            case App(Primitive("range_sum"), (count, f)) if n not in count.free:
                return self.by("range_sum", sequence(f), count)
            case App(Primitive("ite"), (test, a, b)) if n not in test.free:
                found = self.of(sequence(indicator(test) * a + (1 - indicator(test)) * b))
                return found if a is not _ONE or b is not _ZERO else None
            case App(Defined("larger" | "smaller" as name), (a, b)):
                return self.by(name, sequence(a), sequence(b))
            case App(Defined(name), _) if name not in SEALED and (body := opened(t)) is not None:
                found = self.of(sequence(body))
                return found and self._folded(x, found, n)
            case App(Var("@recurse") as symbol, (first, rule, *point)) if not any(n in i.free for i in point):
                return self._recursion(symbol, sequence(first), sequence(rule), point)
        return None

    def _folded(self, x: Term, found: Found, n: Var) -> Found:
        """With the value of a word written as that word again, where a probe is all that moves in it."""
        if self.scale is None or not isinstance(scale := self.scale(n), App):
            return found
        probes = [u for u in subterms(scale) if isinstance(u.head, Var) and u.args == (n,)]
        value = tidy(replaced(x(n), probes[0], _ZERO)) if probes else n
        if n in value.free or not is_same(value, found.values[0]):
            return found
        return Found((value, *found.values[1:]), found.plan)

    def _collapsed(self, x: Term, found: Found, over: Sort) -> Found | None:
        """The derivative of a sum, where only one of its terms moves."""
        total = tidy(found.values[-1])
        if self.scale is None or applied(total) != "sum" or not isinstance(total, App):
            return None
        i = new(over, self.context, total)
        for u in subterms(body := total.args[0](i)):
            match u:
                case App(Primitive("ite"), (App(Primitive("eq"), (j, at)), Num(1), Num(0))) if j is i:
                    rest = abstract([i], tidy(replaced(body, u, _ONE)))
                    if i not in at.free and not movable(at) and is_same(body, u * rest(i)):
                        equal = partial(use, axiom("sum_delta", over), rest, at)
                        return self._with_value(x, found, sides(equal().conclusion)[0], rest(at), equal)
        return None

    def _with_value(self, x: Term, found: Found, old: Term, value: Term, equal: Plan) -> Found:
        holds = lam([REAL], lambda z: self.statement(x, [found.values[0], z]))
        return Found(
            (found.values[0], value),
            lambda: transport(holds, old, value, equal(), arith(holds(old), found.plan())),
        )

    def _family(self, x: Term) -> Found | None:
        """For a sequence of tables: tables of values, and a theorem about every point."""
        point: list[Var] = []
        for axis in x.sort.axes[1:]:
            point.append(new(axis, self.context, x, *point))
        if (found := self.of(lam([REAL], lambda n: x(n, *point)))) is None:
            return None
        return Found(
            tuple(abstract(point, value) for value in found.values), lambda: for_all(point, found.plan())
        )

    def _everywhere(self, x: Term, values: Sequence[Term]) -> Term:
        def at(*point: Term) -> Term:
            return self.statement(lam([REAL], lambda n: x(n, *point)), [value(*point) for value in values])

        return forall(x.sort.axes[1:], at)

    def _recursion(self, symbol: Var, first: Term, rule: Term, at: Sequence[Term]) -> Found | None:
        """By induction: the limits obey the limit of the rule, and the derivatives its derivative."""
        sort = symbol.sort.axes[0]
        if sort.result != REAL or (start := self._family(first)) is None:
            return None
        own: list[Var] = []
        for each in (REAL, first.sort, *[sort] * len(start.values)):
            own.append(new(each, self.context, rule, first, *at, *own))
        i, y, *ends = own
        known = NAT(i) & self._everywhere(y, ends)
        inner = replace(self, context=self.context.assuming(known))
        if (step := inner._family(lam([REAL], lambda n: rule(n, i, y(n))))) is None:
            return None
        if (natural := self.host.condition(NAT(at[0]), self.context)) is None:
            return None
        orbits: list[Term] = []
        for end, value, following in zip(ends, start.values, step.values, strict=True):
            earlier = {x: orbit(i) for x, orbit in zip(ends, orbits, strict=False)}
            orbits.append(symbol(value, abstract([i, end], substitute(following, earlier))))

        def iterates(k: Term) -> list[Term]:
            return [lam([REAL], lambda n: symbol(first(n), rule(n), k)), *(orbit(k) for orbit in orbits)]

        def holds(parts: Sequence[Term]) -> Term:
            return self._everywhere(parts[0], parts[1:])

        def folded(k: Term, theorem: Theorem, equation: Callable[[Term], Theorem]) -> Theorem:
            """From the statement about the right sides of the equations of the recursions."""
            n = new(REAL, self.context, rule, first, k)
            equations = [generalise(equation(symbol(first(n), rule(n))), n), *map(equation, orbits)]
            parts = [sides(each.conclusion)[1] for each in equations]
            theorem = arith(holds(parts), theorem)
            for place, (element, each) in enumerate(zip(iterates(k), equations, strict=True)):
                context = lam(
                    [element.sort], lambda z, place=place: holds([*parts[:place], z, *parts[place + 1 :]])
                )
                theorem, parts[place] = put_back(context, element, parts[place], each, theorem), element
            return theorem

        def equations_of(orbit: Term) -> list[Theorem]:
            assert isinstance(orbit, App)
            return split(use(characterised(symbol), *orbit.args))

        def passes(k: Var, nat: Theorem, before: Theorem) -> Theorem:
            general = use(for_all(own, discharge(step.plan(), known)), k, *iterates(k), [nat, before])
            return folded(k + 1, general, lambda orbit: use(equations_of(orbit)[1], k, nat))

        def plan() -> Theorem:
            base = folded(_ZERO, start.plan(), lambda orbit: equations_of(orbit)[0])
            return use(induction(lambda k: holds(iterates(k)), base, passes), at[0], natural(), *at[1:])

        return Found(tuple(orbit(*at) for orbit in orbits), plan)


def sides(equation: Term) -> tuple[Term, Term]:
    """The two numbers or functions that a formula equates."""
    assert isinstance(equation, App)
    if applied(equation) == "eq":
        return equation.args[0], equation.args[1]
    x = unused(equation.args[0].sort.parts[0], equation.free)
    left, right = sides(equation.args[0](x))
    return abstract([x], left), abstract([x], right)
