"""Which instances of which rules the search is given at each level of effort."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from fqi_verify.inspection import name_of
from fqi_verify.kernel import REAL, App, Term, Theorem
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.rules import Rule, Scene, candidates, instance, meets_goal
from fqi_verify.prover.auto.comparisons.companions import bridges, companions
from fqi_verify.prover.auto.comparisons.points import of_elements
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.comparisons.singletons import collapsed
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, is_comparison
from fqi_verify.prover.auto.reductions.extremes import bounds
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import Values, movable
from fqi_verify.prover.auto.terms.words import bulky

Citation = Callable[[Scene], Iterable[Rule]]  # an entry of `using`, at the sorts that suit a scene

PER_CITATION = 4
PER_RESULT = 4
MAX_UNASKED = 60
MAX_BRIDGES = 8
CITED_COST, UNASKED_COST = 0.5, 1.3  # a result that bounds a word of the goal counts as cited


class Chosen(NamedTuple):
    fit: float
    rule: Rule
    values: Values
    cost: float


@lru_cache(maxsize=4096)
def as_rule(fact: Fact) -> Rule:
    return Rule.of("", fact, {}, {})


def scene_of(goal: Term, context: Context) -> Scene:
    if (key := ("scene", goal)) not in context.memo:
        context.memo[key] = Scene(goal, [(fact.formula, _weight(fact)) for fact in context.stated])
    scene: Scene = context.memo[key]
    return scene


def _weight(fact: Fact) -> float:
    """The words of an instance matter less than those of a hypothesis, unless they restate an event."""
    return 0.9 if fact.role == "hypothesis" or "samples" in bulky(fact.formula) else 0.7


class Instances:
    """The rules of one claim. `applied` names those whose instances have gone into a theorem."""

    def __init__(self, citations: Sequence[Citation], host: Host) -> None:
        self.citations, self.host = citations, host
        self.applied: dict[Theorem, str] = {}

    def enriched(self, goal: Term, context: Context, level: int) -> Context:
        """The context with the instances that are tried for a goal at a level, from 1 up."""
        key = ("enriched", goal, level)
        if key not in context.memo:
            base = context if level == 1 else self.enriched(goal, context, level - 1)
            if level == 1 and (
                restated := [
                    *companions(goal, context, self.host),
                    *collapsed(context, self.host),
                    *of_elements(goal, context),
                    *bounds(goal, context),
                ]
            ):
                base = base.extend(restated)
            facts = self._asked(goal, base, level)
            stage = level - 1
            facts += self._unasked(goal, base, stage)
            facts += islice(bridges(goal, facts), MAX_BRIDGES)
            base = base.extend(facts) if facts else base
            near = [fact.formula for fact in base.stated if level > 2 or _is_near(fact, goal, level)]
            context.memo[key] = base.waking(frozenset().union(*map(bulky, near)))
        enriched: Context = context.memo[key]
        return enriched

    def _asked(self, goal: Term, context: Context, level: int) -> list[Fact]:
        """Instances of what the claim cites, and of its own hypotheses about all functions."""
        scene = scene_of(goal, context)
        groups = [list(citation(scene)) for citation in self.citations]
        groups += [[as_rule(fact)] for fact in context.general if _is_whole(fact)]
        facts = []
        for rules in groups:
            chosen = [
                Chosen(fit * self._readiness(rule, values, context), rule, values, CITED_COST)
                for rule in rules
                for fit, values in self._candidates(rule, scene, eager=bool(rule.name), guess=level > 1)
            ]
            chosen.sort(key=lambda c: -c.fit)
            kept = [c for c in chosen[: PER_CITATION * level] if c.fit >= chosen[0].fit * 0.7**level]
            facts += self._new(
                [c for c in kept if c.rule.name or (c.fit > 0.3 and _is_particular(c.values))], context
            )
        return facts

    def _candidates(
        self, rule: Rule, scene: Scene, *, eager: bool, guess: bool = False
    ) -> list[tuple[float, Values]]:
        found = candidates(rule, scene, {}, eager=eager, guess=guess)
        self.host.spend(2 + 2 * len(found))
        return found

    def _readiness(self, rule: Rule, values: Values, context: Context) -> float:
        """1 if the premises that are properties or plain signs hold at a glance, and much less if not."""
        premises = rule.fact.instance(values).premises
        opinions = {t: self.host.oracle.holds(t, context) for t in premises if not movable(t)}
        if False in opinions.values():
            return 0.2
        for premise in (premise for premise in premises if not opinions.get(premise)):
            is_property = isinstance(premise, App) and name_of(premise.head).startswith("is_")
            is_closed = not any(x.sort == REAL for x in movable(premise))
            is_scalar = is_comparison(premise) and not catalogue.heads(premise) and premise.height < 4
            if (
                (is_property or (is_scalar and not movable(premise)))
                and is_closed
                and self.host.establish(premise, context, 0) is None
            ):
                return 0.25
        return 1

    def _unasked(self, goal: Term, context: Context, stage: int) -> list[Fact]:
        """Instances of the library: at stage 0 what bounds the symbols, at 1 what fits fully, then more."""
        scene = scene_of(goal, context)
        present = {name_of(head) for head in scene.words}
        axes = catalogue.axes_in(scene)
        threshold = 0.79 if stage < 2 else 0.4
        chosen: list[Chosen] = []
        for entry in catalogue.worth_trying(present, stage):
            found = [
                Chosen(fit, rule, values, CITED_COST if meets_goal(rule, values, scene) else UNASKED_COST)
                for sorts in catalogue.fitting(entry.result, scene, axes)
                for rule in [catalogue.as_rule(entry.result, sorts)]
                for fit, values in self._candidates(rule, scene, eager=False)
                if fit >= threshold or (stage and fit >= 0.4 and meets_goal(rule, values, scene))
            ]
            ready = (
                c
                for c in sorted(found, key=lambda c: -c.fit)
                if self._readiness(c.rule, c.values, context) == 1
            )
            chosen += islice(ready, PER_RESULT * max(stage, 1))
        chosen.sort(key=lambda c: -c.fit)
        return self._new(chosen, context)[: MAX_UNASKED * max(stage, 1)]

    def _new(self, chosen: Iterable[Chosen], context: Context) -> list[Fact]:
        seen = {(fact.formula, fact.premises) for fact in context.stated}
        facts = []
        for fit, rule, values, cost in chosen:
            fact = instance(rule, values, cost + 1.5 * max(1 - fit, 0))
            if fact is not None and (fact.formula, fact.premises) not in seen:
                seen.add((fact.formula, fact.premises))
                facts.append(self.recorded(replace(fact, role="cited"), rule.name))
        return facts

    def recorded(self, fact: Fact, name: str) -> Fact:
        """The same fact, which notes the name of its rule if it is ever proved."""

        def derive() -> Theorem:
            theorem = fact.theorem
            self.applied[theorem] = name
            return theorem

        return replace(fact, derive=derive) if name else fact


def _is_near(fact: Fact, goal: Term, level: int) -> bool:
    """Whether a bulky fact may bear on a goal: they share a number, such as a bound, that the claim names."""
    shared = (
        x for x in fact.formula.free & goal.free if not x.sort.parts and x.name not in guidance.CONSTANTS
    )
    return level > 1 and next(shared, None) is not None


def _is_particular(values: Values) -> bool:
    """Whether an instance says more than the clause about every F[k] does."""
    functions = [value for value in values.values() if value.sort.parts]
    return not all(any(x.sort.name.startswith("#") for x in value.free) for value in functions)


def _is_whole(fact: Fact) -> bool:
    """Whether a clause about all functions is one to instantiate: its own parts then come with it."""
    return is_comparison(fact.formula) and not any(x.sort.name.startswith("#") for x in fact.variables)
