"""Proving a goal that is the very conclusion of a rule, from the premises of that rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from fqi_verify.inspection import name_of
from fqi_verify.kernel import (
    AND,
    NAT,
    REAL,
    App,
    Defined,
    Primitive,
    Term,
    Var,
    operands,
    specialise,
)
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Instances, as_rule, scene_of
from fqi_verify.prover.auto.citing.rules import Rule, Scene, candidates, is_predicate
from fqi_verify.prover.auto.comparisons.points import witnesses
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_comparison
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import is_equal, is_same
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.products import Values, movable
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.library import is_proving_a_claim


@lru_cache(maxsize=4096)
def conclusions(rule: Rule) -> list[Rule]:
    """A rule for the conclusion of a rule, and for each of its conjuncts and instances."""
    return [replace(rule, fact=fact) for fact in _weakenings(rule.fact)]


def _weakenings(fact: Fact) -> Iterator[Fact]:
    yield fact
    match fact.formula:
        case App(Primitive("and"), _):
            for part in operands(AND, fact.formula):
                yield from _weakenings(fact.conjunct(part))
        case App(Primitive("forall", over), (p,)):
            x = Var(f"!at{len(fact.variables)}", over)
            inner = replace(fact, formula=p(x), derive=lambda: specialise(fact.theorem, x))
            yield from _weakenings(replace(inner, variables=(*fact.variables, x)))
        case App(Primitive("implies"), _):
            yield from _weakenings(fact.given())
        case App(Defined("all_below" | "always"), _) if (body := opened(fact.formula)) is not None:
            yield from list(_weakenings(fact.hence(body)))[1:]


def _is_rate(premise: Term, fact: Fact) -> bool:
    """Whether a result about tables asks this of logarithms of mere numbers, as a count of rounds does."""
    return (
        is_comparison(premise)
        and "log" in map(name_of, catalogue.heads(premise))
        and not any(x.sort.parts for x in premise.free)
        and any(x.sort.parts for x in fact.formula.free)
    )


def _with_witness(rule: Rule, start: Values, goal: Term, context: Context) -> Iterator[Values]:
    """An element that only the premises mention may be one that a hypothesis says there is."""
    x, *others = (x for x in rule.fact.variables if x not in start)
    if not others and x.sort.is_finite and x not in rule.fact.formula.free and not is_proving_a_claim():
        yield from ({**start, x: y} for y in witnesses(goal, context) if y.sort == x.sort)


class Backward:
    """Finds rules by their conclusions."""

    def __init__(self, instances: Instances) -> None:
        self.instances, self.host = instances, instances.host

    def head_on(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a goal that is the very conclusion of something that the claim cites."""
        if not self.instances.citations:
            return None
        scene = scene_of(goal, context)
        return self.first(
            (rule for citation in self.instances.citations for rule in citation(scene)), goal, context, level
        )

    def by_predicate(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a goal that is the very conclusion of a hypothesis or a result, cited or not."""
        assert isinstance(goal, App)
        general = (fact for fact in context.predicates.get(goal.head, ()) if fact.variables or fact.premises)
        if (plan := self.first(map(as_rule, general), goal, context, level)) is not None:
            return plan
        if goal.head is NAT:
            return None
        if level < 1 and (plan := self.head_on(goal, context, level)) is not None:
            return plan
        is_property = name_of(goal.head).startswith("is_")
        return self.from_library(goal, context, level) if level > 0 or is_property else None

    def by_hypothesis(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a comparison that is an instance of a hypothesis about all numbers."""
        general = (
            as_rule(fact)
            for fact in context.clauses
            if fact.role == "hypothesis"
            and any(x.sort == REAL and NAT(x) not in fact.premises for x in fact.variables)
        )
        return self.first(general, goal, context, level)

    def from_library(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a goal that is the very conclusion of a result. Its premises are proved at `level`."""
        return self.first(self._concluding(goal, context), goal, context, level)

    def _concluding(self, goal: Term, context: Context) -> Iterator[Rule]:
        """The results of the library that have no word in their conclusion but those of the goal."""
        scene = Scene(goal, [])
        present, axes = set(map(name_of, scene.words)), catalogue.axes_in(scene_of(goal, context))
        outright = set(map(name_of, catalogue.heads(goal)))
        name = name_of(goal.head) if isinstance(goal, App) else ""
        modules = guidance.ROUTINE.topics if name in guidance.ROUTINE.words else None
        for entry in catalogue.entries(present, modules):
            is_about = (
                name in entry.predicates if is_predicate(goal) else 2 * len(entry.names) > len(outright)
            )
            if is_about and entry.names <= present:
                for sorts in catalogue.fitting(entry.result, scene, axes):
                    yield catalogue.as_rule(entry.result, sorts)

    def first(self, rules: Iterable[Rule], goal: Term, context: Context, level: int) -> Plan | None:
        for whole in rules:
            self.host.spend(0.2)
            for rule in conclusions(whole):
                for values in self._agreeing(rule, goal, context):
                    fact = rule.fact.instance(values)
                    if goal not in fact.premises and is_same(fact.formula, goal):
                        plan = self._apply(self.instances.recorded(fact, rule.name), context, level)
                        if plan is not None and is_equal(fact.formula, goal):
                            return plan
        return None

    def _agreeing(self, rule: Rule, goal: Term, context: Context) -> Iterator[Values]:
        """Values for all the variables of a rule, at which its conclusion may be the goal."""
        if is_comparison(goal) != is_comparison(rule.fact.formula):
            return
        for start in match(rule.fact.formula, goal):
            self.host.spend(1)
            if len(start) >= len(rule.fact.variables):
                yield start
            else:
                found = candidates(rule, scene_of(goal, context), start, eager=False)
                yield from (values for _, values in found[:3] if not any(map(movable, values.values())))
                yield from _with_witness(rule, start, goal, context)

    def _apply(self, fact: Fact, context: Context, level: int) -> Plan | None:
        """Prove the premises of a fact. Comparisons come last, as they are the dearest to fail."""
        for premise in sorted(fact.premises, key=lambda p: (is_comparison(p), _is_rate(p, fact))):
            efforts = dict.fromkeys((min(level, 0), level))
            if not any(self.host.establish(premise, context, effort) for effort in efforts):
                is_worth = _is_rate(premise, fact) and self.host.oracle.holds(premise, context) is not False
                if not (is_worth and self.host.establish(premise, context, 2)):
                    return None
        return by_premises(fact, lambda premise: self.host.establish(premise, context, level))
