"""Comparing sums over the same steps term by term, once a theorem has turned the rest of a goal into one.

A gap between two returns is such a sum in several ways, which `guidance.toml` lists.
"""

from collections.abc import Callable
from functools import partial
from operator import itemgetter

from fqi_verify.inspection import arguments, name_of, word_of
from fqi_verify.kernel import (
    ADD,
    REAL,
    App,
    Num,
    Term,
    Var,
    abstract,
    from_polynomial,
    joined,
    normal,
    polynomial,
)
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import CITED_COST, Instances
from fqi_verify.prover.auto.citing.rules import Scene, candidates, instance
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, law, named, together
from fqi_verify.prover.auto.reductions.strategies import eigenvariable
from fqi_verify.prover.auto.reductions.unrolling import recursions
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import is_proving_a_claim

PER_RESULT = 3


def _gaps(formula: Term) -> list[Term]:
    """What a comparison says is not negative."""
    if word_of(formula) not in ("le", "eq"):
        return []
    low, high = arguments(formula)
    if word_of(formula) == "le" and word_of(low) == "abs":
        return [high - arguments(low)[0], high + arguments(low)[0]]
    return [high - low, low - high][: 1 + (word_of(formula) == "eq")]


def _termwise(gap: Term, i: Var) -> list[Fact] | None:
    """The laws by which a gap is not negative, if it is sums of n terms and a multiple of n."""
    lengths, terms, others = set[Term](), [], {}
    for m, c in surface(gap).items():
        if (total := next((x for x in m if word_of(x) == "range_sum"), None)) is not None:
            n, f = arguments(total)
            lengths.add(normal(n))
            terms.append(from_polynomial({tuple(x for x in m if x is not total): c}) * f(i))
        else:
            others[m] = c
    if len(lengths) != 1 or not isinstance(n := lengths.pop(), Var):
        return None
    rest = polynomial(from_polynomial(others))
    if not all(n in m and not any(x.sort.parts for atom in m for x in atom.free) for m in rest):
        return None
    least = -from_polynomial({m[: m.index(n)] + m[m.index(n) + 1 :]: c for m, c in rest.items()})
    f = abstract([i], joined(ADD, terms, Num(0)))
    return [law("range_sum_constant", least, n), law("range_sum_monotone", abstract([i], least), f, n)]


def _instances(goal: Term, context: Context, instances: Instances) -> list[Fact]:
    """Those come first that use most hypotheses, and then those that have most words of the claim."""
    given = [(formula, 0.9) for formula in context.hypotheses]
    scene, found = Scene(goal, given, indexed=True), []
    for name in guidance.SUMMED:
        rule = catalogue.as_rule(named(name), ())
        instances.host.spend(8)
        for fit, values in candidates(rule, scene, {}, eager=True)[:PER_RESULT]:
            if (fact := instance(rule, values, CITED_COST)) is not None and not fact.variables:
                found.append(((-len(fact.premises), -fit), instances.recorded(fact, name)))
    return [fact for _, fact in sorted(found, key=itemgetter(0))]


def _is_forward(t: App) -> bool:
    """Whether it is an element of a recursion that starts from a given function, as a law at some step is."""
    return name_of(t.head) == "@recurse" and isinstance(t.args[0], Var)


def by_rounds(
    goal: Term, context: Context, instances: Instances, prove: Callable[[Term, Context], Plan | None]
) -> Plan | None:
    is_at_start = any(isinstance(normal(t.args[2]), Var) for t in recursions(goal))
    formulas = (goal, *context.hypotheses)
    is_apt = is_at_start and any(_is_forward(t) for formula in formulas for t in subterms(formula))
    if is_proving_a_claim() or not is_apt or any(x.sort.is_finite for x in goal.free):
        return None
    facts, i = _instances(goal, context, instances), eigenvariable(REAL, goal, context)

    def shown(gap: Term) -> Plan | None:
        for fact in facts:
            for rules in filter(None, (_termwise(gap - known, i) for known in _gaps(fact.formula))):
                applies = by_premises(fact, partial(instances.host.establish, context=context, level=1))
                plans = [
                    applies and by_premises(rule, lambda premise: prove(premise, context)) for rule in rules
                ]
                if applies and all(plans):
                    return partial(together, gap >= 0, applies, *filter(None, plans))
        return None

    found = []
    for gap in _gaps(goal):
        if (plan := shown(gap)) is None:
            return None
        found.append(plan)
    return partial(together, goal, *found) if found else None
