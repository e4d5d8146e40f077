"""Applying a rule that concludes `tends_to(x, v)` or `has_rate(x, v, d, scale)`.

Matching finds its inputs, and its premises of the same form give its outputs.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, product
from typing import Protocol, cast

from fqi_verify.inspection import arguments, head_of, replaced, word_of
from fqi_verify.kernel import (
    AND,
    NAT,
    REAL,
    App,
    Defined,
    Lam,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    discharge,
    generalise,
    lam,
    normal,
    operands,
    specialise,
    substitute,
    unfold,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings.analysis import SEALED
from fqi_verify.prover import library
from fqi_verify.prover.analysis.families import is_about
from fqi_verify.prover.analysis.sequences import Found, is_available, new
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Instances, as_rule, scene_of
from fqi_verify.prover.auto.citing.rules import Rule, candidates
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, transported
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import digest
from fqi_verify.prover.auto.terms.words import elements
from fqi_verify.prover.tactics import arith

_RATE = Var("!rate")  # the factor of a contraction, which its rule leaves to be guessed


class Host(Protocol):
    instances: Instances

    def spend(self, work: float) -> None: ...

    def condition(self, goal: Term, context: Context, level: int = 1) -> Plan | None: ...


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


def _is_flexible(pattern: Term) -> bool:
    head = pattern.body if isinstance(pattern, Lam) else pattern
    return head_of(head) in unknowns(pattern)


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
class Rules(ABC):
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
        found = self._as_stated(x, self.by_matching(x))
        if found is None or (found.values[0] is analysis.limit(x) and analysis.summed(x) is not None):
            return (
                self._by_structure(x, t, n) or found
            )  # A series that is known to converge may have a value.
        return found

    def _as_stated(self, x: Term, found: Found | None) -> Found | None:
        """With the value that a hypothesis gives the limit, in place of its name."""
        limit = analysis.limit(x)
        for fact in self.context.clauses if found and found.values == (limit,) else ():
            if word_of(fact.formula) == "eq" and not fact.premises and is_about(fact.formula):
                general = as_rule(fact).fact
                for values in match(arguments(general.formula)[0], limit):
                    left, value = arguments((equal := general.instance(values)).formula)
                    if found and left is limit and not unknowns(value) and not is_about(value):
                        holds = lam([REAL], partial(analysis.tends_to, x))
                        return Found(
                            (value,), partial(transported, holds, limit, value, equal.derive, found.plan)
                        )
        return found

    @abstractmethod
    def _by_structure(self, x: Term, t: Term, n: Var) -> Found | None:
        """By the rule for the operation at the head of t, which is x(n)."""

    def rules(self, x: Term) -> Iterator[Rule]:
        """Those of the hypotheses, of the hints, and of the library's topics that are tried unasked."""
        name = "tends_to" if self.scale is None else "has_rate"
        if (key := ("tendency rules", name)) not in self.context.memo:
            stated = (
                f for facts in self.context.predicates.values() for f in facts if word_of(f.formula) in SEALED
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
        return (rule for rule in found if word_of(rule.fact.formula) == name)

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
            if rule.name and not _is_flexible(pattern) and word_of(pattern(n)) != word_of(x(n)):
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
        for x in (x for x in fact.needed if x not in values and x.sort.is_finite):
            at_hand = [y for y in self.context.fixed if y.sort == x.sort]
            values |= {x: min(at_hand, key=digest)} if at_hand else {}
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
        while word_of(inner) in ("forall", "always", "all_below") and isinstance(inner, App):
            bound.append(new(inner.args[-1].sort.parts[0], self.context, inner, *bound))
            inner = inner.args[-1](bound[-1])
        if word_of(inner) not in ("tends_to", "has_rate") or not isinstance(inner, App):
            return None
        if unknowns(inner.args[0]) or not unknowns(inner):
            return None
        return partial(self._solve, premise)

    def _solve(self, premise: Term) -> tuple[dict[Var, Term], Plan] | None:
        assert isinstance(premise, App)
        if word_of(premise) in ("tends_to", "has_rate"):
            solver = replace(self, scale=premise.args[3] if word_of(premise) == "has_rate" else None)
            if (found := solver.of(premise.args[0])) is None:
                return None
            values = {}
            for pattern, value in zip(premise.args[1:], found.values, strict=False):
                head, point = (pattern.head, pattern.args) if isinstance(pattern, App) else (pattern, ())
                if not isinstance(head, Var):  # A hint has given this value.
                    return None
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
