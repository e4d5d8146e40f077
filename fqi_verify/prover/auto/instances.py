"""Which instances of which rules the search is given at each level of effort."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from fqi_verify.kernel import App, Term, Theorem, normal
from fqi_verify.prover.auto import catalogue
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.facts import Fact, Plan, clauses, relation
from fqi_verify.prover.auto.matching import match
from fqi_verify.prover.auto.products import Values, movable
from fqi_verify.prover.auto.rules import Rule, Scene, candidates, instance, is_predicate
from fqi_verify.prover.auto.signs import Host
from fqi_verify.prover.auto.words import name_of

Citation = Callable[[Scene], Iterable[Rule]]  # an entry of `using`, at the sorts that suit a scene

PER_CITATION = 4
PER_RESULT = 4
MAX_UNASKED = 60

# Words that a result may bring in although the claim does not have them.
_AUXILIARY = frozenset(
    ["abs", "inverse", "sqrt", "sup_norm", "span", "largest", "smallest", "l1", "tv", "expect", "max_a", "ite"]
    + ["avg", "pairs", "next_value", "lookahead", "backup", "policy_backup", "power", "sum", "norm", "variance"]
    + ["is_distribution", "is_policy", "is_greedy", "exp", "log", "step", "is_policy_sequence"]
)
# The modules, and the words, of the results that give the range or the mass of each symbol.
_STANDING_MODULES = ("admissible", "distributions", "occupancy", "trajectories", "values")
_STANDING_WORDS = frozenset(
    ["@V", "@Q_star", "@d", "@V_from", "@recurse", "@peak", "advance", "max_a", "inverse", "lookahead", "greedy"]
)


class Chosen(NamedTuple):
    fit: float
    rule: Rule
    values: Values


@cache
def _as_rule(fact: Fact) -> Rule:
    return Rule.of("", fact, {}, {})


@cache
def _conclusions(rule: Rule) -> list[Rule]:
    """A rule for each predicate that a rule concludes."""
    found = []
    for clause in _predicate_clauses(rule.fact):
        inner = Rule.of(rule.name, replace(clause, variables=clause.variables), {}, {})
        renamed = dict(zip(clause.variables, inner.fact.variables, strict=True))
        found.append(replace(inner, defaults={renamed[x]: value for x, value in rule.defaults.items()}))
    return found


def _predicate_clauses(fact: Fact) -> Iterator[Fact]:
    if is_predicate(fact.formula):
        yield fact
    elif name_of(getattr(fact.formula, "head", fact.formula)) in ("and", "forall", "implies"):
        yield from (clause for clause in clauses(fact) if is_predicate(clause.formula))


class Instances:
    """The rules of one claim. `applied` names those whose instances have gone into a theorem."""

    def __init__(self, citations: Sequence[Citation], host: Host) -> None:
        self.citations, self.host = citations, host
        self.applied: dict[Theorem, str] = {}

    def scene(self, goal: Term, context: Context) -> Scene:
        return Scene(goal, [(fact.formula, 0.9 if fact.role == "hypothesis" else 0.7) for fact in context.stated])

    def enriched(self, goal: Term, context: Context, level: int) -> Context:
        """The context with the instances that are tried for a goal at a level, from 1 up."""
        key = ("enriched", goal, level)
        if key not in context.memo:
            base = context if level == 1 else self.enriched(goal, context, level - 1)
            facts = self._asked(goal, base, level)
            stage = level - 1
            facts += self._unasked(goal, base, stage)
            context.memo[key] = base.extend(facts) if facts else base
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
                for fit, values in self._candidates(rule, scene, eager=bool(rule.name))
            ]
            chosen.sort(key=lambda c: -c.fit)
            kept = [c for c in chosen[: PER_CITATION * level] if c.fit >= chosen[0].fit * 0.7**level]
            facts += self._new([c for c in kept if c.rule.name or c.fit > 0.3], context, 0.5)
        return facts

    def _candidates(self, rule: Rule, scene: Scene, *, eager: bool) -> list[tuple[float, Values]]:
        found = candidates(rule, scene, {}, eager=eager)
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
            if not (words and words - absent and absent <= _AUXILIARY):
                continue
            if len(absent - entry.predicates - {"inverse"}) > (0, 0, 2, 3)[min(stage, 3)]:
                continue
            if not stage and not (entry.is_plain and words <= _STANDING_WORDS):
                continue
            found = [
                Chosen(fit, rule, values)
                for sorts in catalogue.fitting(entry.result, scene, axes)
                for rule in [catalogue.as_rule(entry.result, sorts)]
                for fit, values in self._candidates(rule, scene, eager=False)
                if fit >= threshold
            ]
            ready = (c for c in sorted(found, key=lambda c: -c.fit) if self._readiness(c.rule, c.values, context) == 1)
            chosen += [c for c, _ in zip(ready, range(PER_RESULT * max(stage, 1)), strict=False)]
        chosen.sort(key=lambda c: -c.fit)
        return self._new(chosen, context, 1.5)[: MAX_UNASKED * max(stage, 1)]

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

    def backward(self, goal: App, context: Context, level: int) -> Plan | None:
        """Prove a predicate by a rule that concludes it."""
        scene: Scene | None = None
        for rule in self._concluding(goal, context):
            for start in match(rule.fact.formula, goal):
                options: list[Values] = [start]
                if len(start) < len(rule.fact.variables):
                    scene = scene or self.scene(goal, context)
                    options = [values for _, values in candidates(rule, scene, start, eager=False)[:4]]
                for values in options:
                    self.host.spend(1)
                    fact = rule.fact.instance(values)
                    if any(map(movable, values.values())) or goal in fact.premises:
                        continue
                    if fact.formula is goal or normal(fact.formula) is normal(goal):
                        if (plan := self._apply(self._recorded(fact, rule.name), context, level)) is not None:
                            return plan
        return None

    def _concluding(self, goal: App, context: Context) -> Iterator[Rule]:
        for fact in context.predicates.get(goal.head, ()):
            if fact.variables or fact.premises:
                yield _as_rule(fact)
        if not is_predicate(goal):
            return
        scene = Scene(goal, [])
        cited = [rule for citation in self.citations for rule in citation(self.scene(goal, context))]
        yield from (part for rule in cited for part in _conclusions(rule) if _concludes(part, goal))
        axes = catalogue.axes_in(scene)
        present = set(map(name_of, scene.words))
        for entry in catalogue.entries(present):
            if name_of(goal.head) in entry.predicates and entry.names - entry.predicates <= present:
                for sorts in catalogue.sort_choices(entry.result, axes):
                    if goal.head in catalogue.heads(entry.result.statement(*sorts)[1]):
                        rules = _conclusions(catalogue.as_rule(entry.result, sorts))
                        yield from (part for part in rules if _concludes(part, goal))

    def _apply(self, fact: Fact, context: Context, level: int) -> Plan | None:
        plans = []
        for premise in sorted(fact.premises, key=lambda premise: relation(premise) is not None):
            if (plan := self.host.establish(premise, context, level)) is None:
                return None
            plans.append((premise, plan))
        proofs = dict(plans)
        return lambda: fact.at({}, [proofs[premise]() for premise in fact.premises])


def _concludes(rule: Rule, goal: App) -> bool:
    return isinstance(rule.fact.formula, App) and rule.fact.formula.head is goal.head


def _is_whole(fact: Fact) -> bool:
    """Whether a clause about all functions is one to instantiate: its own parts then come with it."""
    return name_of(getattr(fact.formula, "head", fact.formula)) not in ("forall", "implies", "and") and (
        not any(x.sort.is_finite for x in fact.variables)
    )
