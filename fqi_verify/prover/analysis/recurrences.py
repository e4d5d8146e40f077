"""Limits of a sequence whose next element a rule or a hypothesis gives, or bounds, in terms of the last.

The factor by which that step contracts is read off its formula. A result of the library then turns one
inequality about one step into the limit, and the search proves that inequality.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, name_of, replaced, word_of
from fqi_verify.kernel import (
    ADD,
    MUL,
    NAT,
    REAL,
    App,
    Lam,
    Num,
    Operand,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    discharge,
    eq,
    from_polynomial,
    generalise,
    joined,
    normal,
    operands,
    substitute,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings.definitions import always, sup_norm
from fqi_verify.prover.analysis.sequences import Found, is_available, new, tidy
from fqi_verify.prover.analysis.series import Limits
from fqi_verify.prover.auto.comparisons.quotients import cancelled
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_comparison, law, relation
from fqi_verify.prover.auto.reductions.unrolling import definitions, reads, recursions
from fqi_verify.prover.auto.terms.likeness import line, surface
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import opened, subterms
from fqi_verify.prover.tactics import arith, characterised, split, use

_ZERO: Term = Num(0)
_ONE: Term = Num(1)


class Rule(NamedTuple):
    """`formula` compares the element after `element` with it."""

    element: App
    formula: Term

    @property
    def following(self) -> Term:
        return self.element.head(*self.element.args[:-1], self.element.args[-1] + 1)


@cache
def _stretch(t: Term, y: Var) -> Term:
    """A guess at the most by which t moves if y moves by 1. A factor that has an index is a weight."""
    if y not in t.free:
        return _ZERO
    if isinstance(t, Lam):
        return _stretch(t(Var(f"~weight{t.height}", t.domain)), y)
    if head_of(t) is y:
        return _ONE
    if (body := opened(t)) is not None and word_of(t) not in ("larger", "smaller"):
        return _stretch(body, y)
    parts = [_stretch(part, y) for part in arguments(t) if y in part.free]
    if word_of(t) == "mul":
        fixed = [x for x in operands(MUL, t) if y not in x.free and not any(z.sort.is_finite for z in x.free)]
        moving = [_stretch(x, y) for x in operands(MUL, t) if y in x.free]
        return joined(MUL, [*(Num(abs(x.value)) if isinstance(x, Num) else x for x in fixed), *moving], _ONE)
    return joined(ADD, parts, _ZERO) if word_of(t) in ("add", "eq", "le", "lt") else parts[-1]


def _factor(formula: Term, element: Term) -> Term:
    """The same for an element of a sequence. Its plain terms are collected first, as in x + a * (v - x)."""
    y = Var("~element", element.sort)
    hollow = replaced(formula, element, y)
    if word_of(hollow) != "eq":
        return cancelled(_stretch(hollow, y))
    left, right = arguments(hollow)
    terms = surface(right if y in right.free else left).items()
    plain = {m: c for m, c in terms if any(head_of(x) is y for x in m)}
    parts = [from_polynomial({tuple(x for x in m if head_of(x) is not y): c}) for m, c in plain.items()]
    parts += [_stretch(from_polynomial({m: c}), y) for m, c in terms if m not in plain]
    total = cancelled(joined(ADD, parts, _ZERO))
    return Num(abs(total.value)) if isinstance(total, Num) else total


def _size(f: Term) -> Term:
    return sup_norm(f) if f.sort.axes else abs(f)


def _apart(f: Term, g: Term) -> Term:
    at = [Var(f"~axis{i}", sort) for i, sort in enumerate(f.sort.axes)]
    return _size(abstract(at, f(*at) - g(*at)))


class Recurrences(Limits):
    """Adds the rules for such sequences. They are dear, so only a goal asks for them."""

    def _shown(self, premise: Term) -> Plan | None:
        """What holds at every n is tried at one. Far out, the examples would show nothing but rounding."""
        if word_of(premise) != "always" or self.context.states(premise):
            return self.host.condition(premise, self.context, 2)
        n = new(REAL, self.context, premise)
        plan = self.host.condition(arguments(premise)[0](n), self.context.assuming(NAT(n)), 2)
        return plan and (lambda: arith(premise, generalise(discharge(plan(), NAT(n)), n)))

    def _granted(self, name: str, *values: Operand, known: Mapping[Term, Plan] | None = None) -> Fact | None:
        """A result whose premises are proved, the first first."""
        if not is_available(name):
            return None
        rule, plans = law(name, *values), dict(known or {})
        for premise in rule.premises:
            if (plan := plans.get(premise) or self._shown(premise)) is None:
                return None
            plans[premise] = plan
        plan = by_premises(rule, plans.get)
        return plan and self.host.instances.recorded(Fact(rule.formula, plan, cost=0.5), name)

    def _rules(self, t: Term, n: Var) -> Iterator[Rule]:
        """Those of the elements at n that t has."""
        for element in (u for u in recursions(t) if u.args[2] is n):
            at = [Var(f"~axis{i}", sort) for i, sort in enumerate(element.sort.axes)]
            following = element.head(*element.args[:2], n + 1, *at)
            yield Rule(element, eq(following, element.args[1](n, element, *at)))
        for element, fact in product((u for u in reads(t) if u.args[0] is n), self.context.clauses):
            counts = [k for k in fact.needed if not k.sort.is_finite]
            is_counted = [k.sort for k in counts] == [REAL] and fact.premises == (NAT(counts[0]),)
            if is_counted and is_comparison(fact.formula):
                at = [Var(f"~axis{i}", x.sort) for i, x in enumerate(fact.needed)]
                formula = substitute(fact.formula, dict(zip(fact.needed, at, strict=True)) | {counts[0]: n})
                if {element, element.head(n + 1)} <= set(reads(formula)):
                    yield Rule(element, formula)

    def _diverging(self, a: Term, n: Var) -> dict[Term, Plan]:
        """That step sizes add up to infinity, by a hypothesis in one of its usual forms or by their own."""
        own = reads(a)
        if len(own) != 1:
            found = self._granted(
                "harmonic_sums_diverge", abstract([n], a), normal(substitute(a, {n: _ZERO}))
            )
            return {found.formula: found.derive} if found else {}
        base, scale = abstract([n], own[0]), cancelled(replaced(a, own[0], _ONE))
        ways: list[tuple[str, list[int]]] = [("unbounded_sums_diverge", []), ("sums_converge_or_diverge", [])]
        ways += [("sums_with_vanishing_reciprocal", [j]) for j in (0, 1)]
        known = law("multiples_diverge", base, base, 1).premises[0]
        plan = self.host.condition(known, self.context, 0)
        facts = (self._granted(name, base, *more) for name, more in ways)
        plan = plan or next((fact.derive for fact in facts if fact), None)
        found = plan and self._granted(
            "multiples_diverge", abstract([n], a), base, scale, known={known: plan}
        )
        return {found.formula: found.derive} if found else {}

    def _rate(self, rule: Rule, n: Var) -> Term:
        """A number may also swing round its limit."""
        rate = _factor(rule.formula, rule.element)
        is_signed = (
            n in rate.free or rule.element.sort != REAL or self.host.condition(rate >= 0, self.context)
        )
        return rate if is_signed else abs(rate)

    def solving(self, x: Term, target: Term) -> Found | None:
        """The same where each element solves an equation, by how nearly the target solves that."""
        n = new(REAL, self.context, x, target)
        t = x(n)
        at = [z for z in arguments(t)[1:] if isinstance(z, Var)]
        for element in (
            u for u in reads(t) if u.args[0] is n and len(u.sort.axes) == len(at) and u(*at) is t
        ):
            for fact, left, right in definitions(element.head, self.context):
                names = [z for z in left.args if isinstance(z, Var)]
                if len(names) == len(left.args) and fact.premises == (NAT(names[0]),):
                    value, goal = abstract(names, right)(n, *at), abstract(at, target)
                    rate = _factor(eq(_ZERO, value), element)
                    miss = _apart(abstract(at, replaced(value, element, goal)), goal)
                    values = (abstract([n], _apart(element, goal)), abstract([n], miss), x, target)
                    if n not in rate.free and (found := self._granted("solutions_converge", rate, *values)):
                        return Found((target,), found.derive)
        return None

    def _errors(self, rule: Rule, rate: Term, n: Var) -> Term:
        """What one step adds: the rest of a bound on a number, or how far others are from their limits."""
        if word_of(rule.formula) == "le" and arguments(rule.formula)[0] is rule.following:
            return from_polynomial(surface(replaced(arguments(rule.formula)[1], rule.element, _ZERO)))
        others = [u for u in reads(rule.formula) if u.args[0] is n and u.head not in rate.free]
        parts: list[Term] = []
        for u in (u for u in others if u.head is not rule.element.head and u.sort.result == REAL):
            if (found := self._family(abstract([n], u))) is not None:
                parts.append(_factor(rule.formula, u) * _apart(u, found.values[0]))
        terms = (
            from_polynomial({m: c}) for side in arguments(rule.formula) for m, c in surface(side).items()
        )
        parts += [abs(u) for u in terms if n in u.free and not any(x.sort.parts for x in u.free)]
        return tidy(joined(ADD, parts, _ZERO))

    def nearing(self, x: Term, target: Term) -> Found | None:
        """That x, which is one entry of such a sequence, tends to the same entry of a target."""
        n = new(REAL, self.context, x, target)
        for rule in self._rules(t := x(n), n):
            at = [z for z in arguments(t)[len(rule.element.args) :] if isinstance(z, Var)]
            if len(at) < len(rule.element.sort.axes) or head_of(t) is not rule.element.head:
                continue
            distance = abstract([n], _apart(rule.element, abstract(at, target)))
            rate = self._rate(rule, n)
            errors = self._errors(rule, rate, n)
            if n not in rate.free:
                found = self._granted(
                    "contraction_vanishes", rate, distance, abstract([n], errors), x, target
                )
            else:
                a = normal(1 - rate)
                values = (abstract([n], a), distance, abstract([n], cancelled(errors / a)), x, target)
                known = self._diverging(a, n)
                found = self._granted("relaxation_vanishes", *values, known=known) if known else None
            if found is not None:
                return Found((target,), found.derive)
        return None

    def settling(self, x: Term) -> Found | None:
        """Banach's argument: each step is shorter than the last by a factor."""
        n = new(REAL, self.context, x)
        for rule in self._rules(x(n), n):
            rate = self._rate(rule, n)
            is_apt = word_of(rule.formula) == "eq" or rule.element.head(n + 2) in reads(rule.formula)
            if is_apt and n not in rate.free and head_of(x(n)) is rule.element.head:
                length = abstract([n], _apart(rule.following, rule.element))
                if (found := self._granted("shrinking_steps_converge", rate, length, x)) is not None:
                    return Found(
                        (analysis.limit(x),),
                        lambda: found.hence(self.statement(x, [analysis.limit(x)])).theorem,
                    )
        return None

    def below(self, u: Term, bound: Term) -> Fact | None:
        """That u is below a bound in the end, which leaves room for the first error to die away."""
        n = new(REAL, self.context, u, bound)
        positive = (relation(fact.formula) for fact in self.context.known.values())
        rooms = [
            x.gap for x in positive if x and x.kind == ">" and isinstance(x.gap, Var) and x.gap in bound.free
        ]
        rates = [*(_factor(rule.formula, rule.element) for rule in self._rules(u(n), n)), *self._rates(u)]
        for room, rate in product(sorted(rooms, key=digest), list(dict.fromkeys(rates))[:2]):
            if n not in rate.free and (parts := line(bound, room)) and isinstance(parts[0], Num):
                error = cancelled((1 - rate) * parts[1])
                if (found := self._granted("contraction_settles", u, rate, error, bound)) is not None:
                    return found
        return None

    def descents(self, limited: list[Term]) -> Iterator[Fact]:
        """What follows where a hypothesis says that a number falls, up to errors that are summable."""
        n = new(REAL, self.context)
        own = sorted((x for x in self.context.fixed if x.sort == analysis.SEQUENCE), key=digest)
        for rule in (rule for x in dict.fromkeys([*own, *limited]) for rule in self._rules(x(n), n)):
            said = relation(rule.formula) if rule.element.sort == REAL else None
            if said is None or said.kind == "!=" or any(z.sort.is_finite for z in said.gap.free):
                continue
            gap = arguments(rule.formula)[1] - arguments(rule.formula)[0] + rule.following - rule.element
            if (parts := line(replaced(gap, rule.element, last := Var("~last")), last)) is None:
                continue
            growth, rest = parts[0], surface(parts[1])
            if rule.element.head in parts[1].free:
                continue
            rises = from_polynomial({m: c for m, c in rest.items() if c > 0})
            falls = [(m, -c) for m, c in rest.items() if c < 0]
            c, z = _ONE, joined(ADD, [from_polynomial({m: k}) for m, k in falls], _ZERO)
            if len(falls) == 1:
                c = from_polynomial({tuple(x for x in falls[0][0] if n not in x.free): falls[0][1]})
                z = joined(MUL, [x for x in falls[0][0] if n in x.free], _ONE)
            x, y = abstract([n], rule.element), abstract([n], rises)
            if (total := self.of(tidy(analysis.partial_sums(y)))) is None:
                continue
            if growth is not _ZERO:
                if grown := self.of(analysis.partial_sums(a := abstract([n], growth))):
                    values = (a, x, y, abstract([n], z), c, *total.values, *grown.values)
                    yield from filter(None, [self._granted("almost_decreasing_with_growth", *values)])
                continue
            for low in dict.fromkeys([*self._sizes(x), _ZERO]):
                if found := self._granted("almost_decreasing", x, y, abstract([n], z), c, low, *total.values):
                    yield found
                    break


def equations(t: Term) -> Iterator[Fact]:
    """The rule of each recursion of which t takes a limit, as a hypothesis would state it."""
    for u in subterms(t):
        if name_of(u.head) == "@recurse" and isinstance(u.head, Var) and u.args[2:] and movable(u.args[2]):
            if any(map(movable, u.args[:2])):
                continue
            symbol, (first, rule) = u.head, u.args[:2]
            n, at = Var("~count"), [Var(f"~axis{i}", sort) for i, sort in enumerate(first.sort.axes)]
            step = eq(symbol(first, rule, n + 1, *at), rule(n, symbol(first, rule, n), *at))
            yield Fact(always(abstract([n], bind("forall", at, step))), partial(_step, symbol, first, rule))


def _step(symbol: Var, first: Term, rule: Term) -> Theorem:
    return split(use(characterised(symbol), first, rule))[1]
