"""Values for which a goal may hold, where it says that there is a number, a function or a subset."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from fqi_verify.kernel import (
    REAL,
    Num,
    Sort,
    Term,
    Theorem,
    Var,
    bind,
    discharge,
    generalise,
    lam,
    normal,
    polynomial,
)
from fqi_verify.language.meanings.definitions import is_boolean
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Instances, scene_of
from fqi_verify.prover.auto.citing.rules import candidates
from fqi_verify.prover.auto.comparisons.oracle import Oracle
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, negation, relation
from fqi_verify.prover.auto.reductions import hypotheses
from fqi_verify.prover.auto.reductions.optimisers import guesses
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms, word
from fqi_verify.prover.tactics import exhibit, obtain, use

MAX_AT_HAND, MAX_OBTAINED, MAX_NAMED = 6, 4, 2


def at_hand(p: Term, whole: Term, context: Context, oracle: Oracle) -> list[Term]:
    """Terms of the sort, the likeliest to make p false first. `whole` is the formula being proved."""
    over = p.sort.parts[0]
    formulas = [p, whole, *reversed(context.hypotheses)]
    inside = [t for formula in formulas for t, depth in subterms(formula).items() if depth < 2]
    terms = (x for t in inside for x in (word(t), *t.args) if x is not None and x.sort == over)
    found = [x for x in terms if not movable(x) and not isinstance(x, Num) and x.free <= _named(p, context)]
    if over == REAL:
        found = [*_solved(p), Num(0), *context.naturals, *found, Num(1)]
    elif over.result == REAL:
        found = [*list(dict.fromkeys(found))[: MAX_AT_HAND // 2], lam(over.axes, lambda *_: 0), *found]
    own = sorted((x for x in p.free if x.sort == over and _is_subset(x, context)), key=lambda x: x.name)
    found = list(dict.fromkeys([*own, *guesses(p, whole), *found]))[: 2 * MAX_AT_HAND]
    opinions = {x: oracle.holds(negation(p(x)), context, insist=True) for x in found}
    return sorted((x for x in found if opinions[x] is not False), key=lambda x: not opinions[x])[:MAX_AT_HAND]


def _is_subset(x: Var, context: Context) -> bool:
    return (
        x.sort.result == REAL
        and bool(x.sort.parts)
        and all(y.is_finite for y in x.sort.axes)
        and context.states(is_boolean(x)) is not None
    )


def _named(p: Term, context: Context) -> frozenset[Var]:
    return p.free | context.mentioned | context.fixed


def _solved(p: Term) -> Iterator[Term]:
    """Where a comparison is tight, if that is linear in the number."""
    x = Var("~sought")
    for t, depth in subterms(p(x)).items():
        if not depth and x in t.free and not movable(t) and (said := relation(t)) is not None:
            slope = polynomial(said.gap).get((x,))
            if slope and x not in (root := normal(x - said.gap / slope)).free:
                yield from [root] if said.kind != ">" else [root + 1 / slope, root - 1 / slope]


def _existence(fact: Fact, over: Sort) -> Term | None:
    p = hypotheses.denied(fact)
    return p if p is not None and p.sort.parts[0] == over else None


def by_obtaining(p: Term, goal: Term, context: Context, instances: Instances, prove: Reducer) -> Plan | None:
    """Take a value that a hypothesis or a result says there is."""
    over = p.sort.parts[0]
    x = eigenvariable(over, goal, context)
    for fact in list(_existences(over, goal, context, instances))[:MAX_OBTAINED]:
        denied = _existence(fact, over)
        assert denied is not None
        there = by_premises(fact, lambda premise: instances.host.establish(premise, context, 1))
        if there and (plan := prove(bind("forall", [x], negation(denied(x)) >> negation(p(x))), context)):
            return partial(_obtained, there, plan, p, goal)
    return None


def by_known_values(goal: Term, context: Context, instances: Instances, prove: Reducer) -> Plan | None:
    """Name the functions that results say there are, such as optima, for a hypothesis about all functions."""

    def naming(facts: list[Fact], context: Context) -> Plan | None:
        if not facts:
            return hypotheses.by_named_values(goal, context, prove)
        denied = _existence(facts[0], over)
        assert denied is not None
        there = by_premises(facts[0], lambda premise: instances.host.establish(premise, context, 1))
        if there is None:
            return naming(facts[1:], context)
        holds = negation(denied(x := eigenvariable(over, goal, context)))
        plan = naming(facts[1:], context.assuming(holds))
        return plan and (lambda: obtain(there(), goal, partial(use, generalise(discharge(plan(), holds), x))))

    for over in dict.fromkeys(p.sort.parts[0] for _, p in hypotheses.universals(goal, context)):
        known = list(islice(_existences(over, goal, context, instances), MAX_NAMED)) if over.parts else []
        if plan := naming([], context) or (known and naming(known, context)):
            return plan
    return None


def _obtained(there: Plan, plan: Plan, p: Term, goal: Term) -> Theorem:
    return obtain(there(), goal, lambda x, fact: exhibit(lambda y: negation(p(y)), x, use(plan(), x, fact)))


def _existences(over: Sort, goal: Term, context: Context, instances: Instances) -> Iterator[Fact]:
    stated = [fact for fact in context.clauses if not fact.variables and _existence(fact, over) is not None]
    vague = list(filter(hypotheses.is_vague, stated))
    yield from (fact for fact in stated if fact not in vague)
    scene = scene_of(goal, context)
    rules = [rule for citation in instances.citations for rule in citation(scene)]
    for entry in catalogue.entries({"any"}):
        if entry.is_existence:
            choices = catalogue.fitting(entry.result, scene, catalogue.axes_in(scene))
            rules += [catalogue.as_rule(entry.result, sorts) for sorts in choices]
    found = []
    for rule in (rule for rule in rules if _existence(rule.fact, over) is not None):
        instances.host.spend(5)
        found += [
            (fit, rule, values) for fit, values in candidates(rule, scene, {}, eager=True, guess=True)[:2]
        ]
    for _, rule, values in sorted(found, key=lambda each: -each[0]):
        if not any(map(movable, values.values())):
            yield instances.recorded(rule.fact.instance(values), rule.name)
    yield from vague
