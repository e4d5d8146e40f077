"""Reasoning at the elements of sets that a goal names: what is known of each, and every fact read at them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice, permutations, product
from math import prod

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import REAL, App, Primitive, Sort, Term, argmax, discharge
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.definitions import largest, smallest
from fqi_verify.prover.auto.comparisons.nonlinear import LINEAR_LIMIT, ask, atoms_of
from fqi_verify.prover.auto.comparisons.quotients import atoms_in
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_quantified, is_trivial, law
from fqi_verify.prover.auto.knowledge.laws import laws, subject
from fqi_verify.prover.auto.terms.products import hole, movable
from fqi_verify.prover.auto.terms.words import bulky, choices, elements, subterms
from fqi_verify.prover.library import may_cite

MAX_POINTS, MAX_OF_ONE_FACT, MAX_INSTANCES = 5, 81, 400


def _near(goal: Term, context: Context) -> list[Term]:
    """The goal, and what is assumed of the variables in it that the proof has introduced."""
    return [goal, *(fact.formula for fact in reversed(context.supposed) if not fact.variables)]


def of_elements(goal: Term, context: Context) -> Iterator[Fact]:
    """That each argmax in a goal is best, and how the ranks in it compare."""
    outright = [t for t, depth in subterms(goal).items() if not depth and not movable(t)]
    for t in outright if may_cite("argmax_is_best") else ():
        if isinstance(t.head, Primitive) and t.head.name == "argmax":
            k = hole(t.sort, ())
            yield replace(law("argmax_is_best", t.args[0], k, sorts=(t.sort,)), variables=(k,), role="cited")
    if any(x.name == "@position" for x in goal.free) and may_cite("rank_within"):
        ranked = [x for x in elements(goal) if symbols.rank(x) in outright][:MAX_POINTS]
        facts = [law("rank_within", x, sorts=(x.sort,)) for x in ranked]
        for x, y in (pair for pair in permutations(ranked, 2) if pair[0].sort == pair[1].sort):
            facts += [
                law(name, x, y, sorts=(x.sort,)) for name in ("rank_monotone", "rank_strictly_monotone")
            ]
        yield from (replace(fact, role="cited") for fact in facts)


def is_about_points(goal: Term, context: Context) -> bool:
    """Whether elements are compared, in a goal or in the premises of what is assumed."""
    formulas = (goal, *(premise for fact in context.clauses for premise in fact.premises))
    return bool(elements(goal)) and any(x.name == "@position" for t in formulas for x in t.free)


def by_instances(goal: Term, context: Context, host: Host) -> Plan | None:
    """Linear arithmetic on every fact about elements, at each choice of those at hand and the latest step."""
    named = [x for formula in _near(goal, context) for x in elements(formula)]
    return _at_points(goal, named, context.clauses, context, host)


def _witnesses(fact: Fact) -> Iterator[Term]:
    """The elements that a hypothesis says there are, and those at which its maxima and minima lie."""
    yield from (x for x in elements(fact.formula) if word_of(x) == "argmax")
    written = (t for t, depth in subterms(fact.formula).items() if not depth and not movable(t))
    for t in (t for t in written if largest.match(t) or smallest.match(t)):
        yield from (argmax(arguments(top)[0]) for top in atoms_in(t) if word_of(top) == "max")


def _about_points(context: Context) -> list[Fact]:
    stated = (f for f in context.clauses if f.role == "hypothesis" and not is_quantified(f.formula))
    return [f for f in stated if not bulky(f.formula) and all(x.sort.is_finite for x in f.variables)]


def witnesses(goal: Term, context: Context) -> list[Term]:
    """Those of the hypotheses that bear on a goal, when they are read at its elements."""
    named, found = elements(goal), dict[Term, None]()
    for fact in (f for f in _about_points(context) if not f.formula.free.isdisjoint(goal.free)):
        for chosen in islice(choices((y.sort for y in fact.variables), named), 1):
            found |= dict.fromkeys(_witnesses(fact.instance(dict(zip(fact.variables, chosen, strict=True)))))
    return [x for x in found if x not in named]


def by_witnesses(goal: Term, context: Context, host: Host) -> Plan | None:
    """Read the hypotheses, and the terms of the goal's sums, at the witnesses of other hypotheses."""
    found, stated, terms = witnesses(goal, context), _about_points(context), []
    sums = (t for t in subterms(goal) if word_of(t) == "sum" and not movable(t))
    for t, x in product(sums, found):
        if t.args[0].sort.axes == (x.sort,):
            rule = law("term_le_sum", t.args[0], x, sorts=((x.sort,),))
            plan = by_premises(rule, lambda premise: host.establish(premise, context, 0))
            terms += [Fact(rule.formula, plan)] if plan else []
    functions, sorts = {x for x in goal.free if x.sort.parts}, {x.sort for x in found}
    general = (f for f in stated if not functions.isdisjoint(f.formula.free))
    if not terms and not any(x.sort in sorts for fact in general for x in fact.variables):
        return None
    return _at_points(goal, [*elements(goal), *found], [*stated, *terms], context, host)


def _at_points(
    goal: Term, named: Sequence[Term], facts: Sequence[Fact], context: Context, host: Host
) -> Plan | None:
    points: dict[Sort, list[Term]] = {}
    for x in dict.fromkeys(named):
        points[x.sort] = [*points.get(x.sort, ()), x][:MAX_POINTS]
    points[REAL] = [n for n in context.naturals if any(n in t.free for t in _near(goal, context))][-1:]
    found: dict[Term, Fact] = {}

    def read(fact: Fact) -> None:
        options = [points.get(x.sort, []) for x in fact.variables]
        premises = [p for p in fact.premises if not context.states(p)]
        is_plain = not any(is_quantified(t) or bulky(t) for t in (fact.formula, *premises))
        if is_plain and prod(map(len, options)) <= MAX_OF_ONE_FACT:
            for chosen in product(*options):
                whole = _as_implication(
                    fact.instance(dict(zip(fact.variables, chosen, strict=True))), context
                )
                if (
                    len(found) < MAX_INSTANCES
                    and not movable(whole.formula)
                    and not is_trivial(whole.formula)
                ):
                    found.setdefault(whole.formula, whole)

    for fact in reversed(facts):
        read(fact)
    atoms = (atom for formula in [goal, *found] for atom in atoms_of(formula))
    for t in dict.fromkeys(subject(atom) for atom in atoms if isinstance(atom, App)):
        for fact in laws(t) if isinstance(t, App) and getattr(t.head, "name", "") == "max" else ():
            read(fact)
    return ask(
        goal,
        {formula: ((fact, {}), []) for formula, fact in found.items()},
        LINEAR_LIMIT,
        host,
        nonlinear=False,
    )


def _as_implication(fact: Fact, context: Context) -> Fact:
    for premise in fact.premises:
        if (known := context.states(premise)) is not None:
            others = tuple(p for p in fact.premises if p is not premise)
            fact = known.then(replace(fact, premises=(premise, *others)))
    formula = reduce(lambda rest, premise: premise >> rest, fact.premises, fact.formula)
    return Fact(formula, lambda: reduce(discharge, fact.premises, fact.theorem))
