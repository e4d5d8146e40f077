"""Which instances of which rules the search is given at each level of effort."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from fqi_verify.kernel import (
    AND,
    NAT,
    App,
    Defined,
    Primitive,
    Term,
    Theorem,
    Var,
    normal,
    operands,
    specialise,
)
from fqi_verify.prover.auto import catalogue
from fqi_verify.prover.auto.companions import companions
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.facts import Fact, Plan, is_comparison
from fqi_verify.prover.auto.likeness import is_same
from fqi_verify.prover.auto.matching import match
from fqi_verify.prover.auto.products import Values, movable
from fqi_verify.prover.auto.rules import Rule, Scene, candidates, instance, is_predicate, meets_goal
from fqi_verify.prover.auto.signs import Host
from fqi_verify.prover.auto.words import bulky, name_of, opened
from fqi_verify.prover.library import Result

Citation = Callable[[Scene], Iterable[Rule]]  # an entry of `using`, at the sorts that suit a scene

PER_CITATION = 4
PER_RESULT = 4
MAX_UNASKED = 60

# Words that a result may bring in although the claim does not have them.
_AUXILIARY = frozenset(
    [
        "abs",
        "inverse",
        "sqrt",
        "sup_norm",
        "span",
        "largest",
        "smallest",
        "l1",
        "tv",
        "expect",
        "max_a",
        "ite",
    ]
    + [
        "avg",
        "pairs",
        "next_value",
        "lookahead",
        "backup",
        "policy_backup",
        "power",
        "sum",
        "norm",
        "variance",
    ]
    + ["is_distribution", "is_policy", "is_greedy", "exp", "log", "step", "is_policy_sequence"]
)
# The modules, and the words, of the results that give the range or the mass of each symbol.
_STANDING_MODULES = ("admissible", "coverage", "distributions", "occupancy", "trajectories", "values")
_STANDING_WORDS = frozenset(
    [
        "@V",
        "@Q_star",
        "@d",
        "@V_from",
        "@recurse",
        "@peak",
        "advance",
        "max_a",
        "inverse",
        "lookahead",
        "greedy",
    ]
    + ["worst_ratio", "is_dominated", "is_distribution", "is_kernel", "sum", "ite", "expect", "backup"]
)
_ROUTINE = ("is_distribution", "is_policy", "is_policy_sequence", "is_kernel")
_ROUTINE_MODULES = ("distributions", "policies", "occupancy")


class Chosen(NamedTuple):
    fit: float
    rule: Rule
    values: Values


@cache
def _as_rule(fact: Fact) -> Rule:
    return Rule.of("", fact, {}, {})


@cache
def _conclusions(rule: Rule) -> list[Rule]:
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


class Instances:
    """The rules of one claim. `applied` names those whose instances have gone into a theorem."""

    def __init__(self, citations: Sequence[Citation], host: Host) -> None:
        self.citations, self.host = citations, host
        self.applied: dict[Theorem, str] = {}

    def scene(self, goal: Term, context: Context) -> Scene:
        if (key := ("scene", goal)) not in context.memo:
            stated = [(fact.formula, 0.9 if fact.role == "hypothesis" or "samples" in bulky(fact.formula) else 0.7) for fact in context.stated]
            context.memo[key] = Scene(goal, stated)
        scene: Scene = context.memo[key]
        return scene

    def enriched(self, goal: Term, context: Context, level: int) -> Context:
        """The context with the instances that are tried for a goal at a level, from 1 up."""
        key = ("enriched", goal, level)
        if key not in context.memo:
            base = context if level == 1 else self.enriched(goal, context, level - 1)
            if level == 1 and (restated := companions(goal, context)):
                base = base.extend(restated)
            facts = self._asked(goal, base, level)
            stage = level - 1
            facts += self._unasked(goal, base, stage)
            base = base.extend(facts) if facts else base
            near = [fact.formula for fact in base.stated if level > 2 or _is_near(fact, goal, level)]
            context.memo[key] = base.waking(frozenset().union(*map(bulky, near)))
        enriched: Context = context.memo[key]
        return enriched

    def _asked(self, goal: Term, context: Context, level: int) -> list[Fact]:
        """Instances of what the claim cites, and of its own hypotheses about all functions."""
        scene = self.scene(goal, context)
        groups = [list(citation(scene)) for citation in self.citations]
        groups += [[_as_rule(fact)] for fact in context.general if _is_whole(fact)]
        facts = []
        for rules in groups:
            chosen = [
                Chosen(fit * self._readiness(rule, values, context), rule, values)
                for rule in rules
                for fit, values in self._candidates(rule, scene, eager=bool(rule.name), guess=level > 1)
            ]
            chosen.sort(key=lambda c: -c.fit)
            kept = [c for c in chosen[: PER_CITATION * level] if c.fit >= chosen[0].fit * 0.7**level]
            facts += self._new(
                [c for c in kept if c.rule.name or (c.fit > 0.3 and _is_particular(c.values))], context, 0.5
            )
        return facts

    def _candidates(
        self, rule: Rule, scene: Scene, *, eager: bool, guess: bool = False
    ) -> list[tuple[float, Values]]:
        found = candidates(rule, scene, {}, eager=eager, guess=guess)
        self.host.spend(2 + 2 * len(found))
        return found

    def _readiness(self, rule: Rule, values: Values, context: Context) -> float:
        """1 if the premises that are predicates hold plainly, and much less if not."""
        for premise in rule.fact.instance(values).premises:
            if is_predicate(premise) and not any(x.sort.name == "Real" for x in movable(premise)):
                if name_of(getattr(premise, "head", premise)).startswith("is_"):
                    if self.host.establish(premise, context, 0) is None:
                        return 0.25
        return 1

    def _unasked(self, goal: Term, context: Context, stage: int) -> list[Fact]:
        """Instances of the library: at stage 0 what bounds the symbols, at 1 what fits fully, then more."""
        scene = self.scene(goal, context)
        present = {name_of(head) for head in scene.words}
        axes = catalogue.axes_in(scene)
        threshold = 0.79 if stage < 2 else 0.4
        chosen: list[Chosen] = []
        for entry in catalogue.entries(present, None if stage else _STANDING_MODULES):
            absent = entry.names - present
            words = entry.names - entry.predicates
            if not (words and words - absent and absent <= _AUXILIARY) or (entry.is_deep and stage < 2):
                continue
            if len(absent - entry.predicates - {"inverse"}) > (0, 1, 2, 3)[min(stage, 3)]:
                continue
            if not stage and not (entry.is_plain and words <= _STANDING_WORDS and _is_simple(entry.result)):
                continue
            found = [
                Chosen(fit, rule, values)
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
            chosen += [c for c, _ in zip(ready, range(PER_RESULT * max(stage, 1)), strict=False)]
        chosen.sort(key=lambda c: -c.fit)
        return self._new(chosen, context, 1.2)[: MAX_UNASKED * max(stage, 1)]

    def _new(self, chosen: Iterable[Chosen], context: Context, cost: float) -> list[Fact]:
        seen = {(fact.formula, fact.premises) for fact in context.stated}
        facts = []
        for fit, rule, values in chosen:
            fact = instance(rule, values, cost + 1.5 * max(1 - fit, 0))
            if fact is not None and (fact.formula, fact.premises) not in seen:
                seen.add((fact.formula, fact.premises))
                facts.append(self._recorded(replace(fact, role="cited"), rule.name))
        return facts

    def _recorded(self, fact: Fact, name: str) -> Fact:
        def derive() -> Theorem:
            theorem = fact.theorem
            self.applied[theorem] = name
            return theorem

        return replace(fact, derive=derive) if name else fact

    def head_on(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a goal that is the very conclusion of something that the claim cites."""
        if not self.citations:
            return None
        scene = self.scene(goal, context)
        return self._first(
            (rule for citation in self.citations for rule in citation(scene)), goal, context, level
        )

    def backward(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a goal that is the very conclusion of a hypothesis or a result, cited or not."""
        assert isinstance(goal, App)
        general = (fact for fact in context.predicates.get(goal.head, ()) if fact.variables or fact.premises)
        if (plan := self._first(map(_as_rule, general), goal, context, level)) is not None:
            return plan
        if goal.head is NAT:
            return None
        if level < 1 and (plan := self.head_on(goal, context, level)) is not None:
            return plan
        is_property = name_of(goal.head).startswith("is_")
        return self.from_library(goal, context, level) if level > 0 or is_property else None

    def from_library(self, goal: Term, context: Context, level: int) -> Plan | None:
        """Prove a goal that is the very conclusion of a result. Its premises are proved at `level`."""
        return self._first(self._concluding(goal, context), goal, context, level)

    def _concluding(self, goal: Term, context: Context) -> Iterator[Rule]:
        """The results of the library that have no word in their conclusion but those of the goal."""
        scene = Scene(goal, [])
        present, axes = set(map(name_of, scene.words)), catalogue.axes_in(self.scene(goal, context))
        outright = set(map(name_of, catalogue.heads(goal)))
        name = name_of(goal.head) if isinstance(goal, App) else ""
        modules = _ROUTINE_MODULES if name in _ROUTINE else None
        for entry in catalogue.entries(present, modules):
            is_about = name in entry.predicates if is_predicate(goal) else 2 * len(entry.names) > len(outright)
            if is_about and entry.names <= present:
                for sorts in catalogue.fitting(entry.result, scene, axes):
                    yield catalogue.as_rule(entry.result, sorts)

    def _first(self, rules: Iterable[Rule], goal: Term, context: Context, level: int) -> Plan | None:
        for whole in rules:
            self.host.spend(0.2)
            for rule in _conclusions(whole):
                for values in self._agreeing(rule, goal, context):
                    fact = rule.fact.instance(values)
                    if goal not in fact.premises and is_same(fact.formula, goal):
                        plan = self._apply(self._recorded(fact, rule.name), context, level)
                        if plan is not None and (
                            fact.formula is goal or normal(fact.formula) is normal(goal)
                        ):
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
                found = candidates(rule, self.scene(goal, context), start, eager=False)
                yield from (values for _, values in found[:3] if not any(map(movable, values.values())))

    def _apply(self, fact: Fact, context: Context, level: int) -> Plan | None:
        """Prove the premises of a fact: first all that are plain, so as to give up early."""
        plans = {premise: self.host.establish(premise, context, min(level, 0)) for premise in fact.premises}
        for premise in sorted((p for p in plans if plans[p] is None), key=is_comparison):
            plans[premise] = self.host.establish(premise, context, level)
            if plans[premise] is None:
                return None
        proofs = [plan for plan in plans.values() if plan is not None]
        by_premise = dict(zip(plans, proofs, strict=True))
        return lambda: fact.at({}, [by_premise[premise]() for premise in fact.premises])


@cache
def _is_simple(result: Result) -> bool:
    """Whether a result speaks of each point of a function, or of numbers: it takes no mean of a symbol."""
    conclusion = catalogue.conclusion_of(result.statement(*catalogue.example_sorts(result))[1])
    names = set(map(name_of, catalogue.heads(conclusion)))
    return names.isdisjoint(["expect", "worst_ratio", "backup", "ite"])


def _is_near(fact: Fact, goal: Term, level: int) -> bool:
    """Whether a bulky fact may bear on a goal: they share a number, such as a bound, that the claim names."""
    shared = (
        x for x in fact.formula.free & goal.free if not x.sort.parts and x.name not in ("gamma", "Rmax")
    )
    return level > 1 and next(shared, None) is not None


def _is_particular(values: Values) -> bool:
    """Whether an instance says more than the clause about every F[k] does."""
    functions = [value for value in values.values() if value.sort.parts]
    return not all(any(x.sort.name.startswith("#") for x in value.free) for value in functions)


def _is_whole(fact: Fact) -> bool:
    """Whether a clause about all functions is one to instantiate: its own parts then come with it."""
    return is_comparison(fact.formula) and not any(x.sort.name.startswith("#") for x in fact.variables)
