"""Strategies that split a goal: by a condition, or into the parts of a maximum."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from fqi_verify.inspection import head_of, name_of, replaced
from fqi_verify.kernel import (
    ITE,
    REAL,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    argmax,
    axiom,
    bind,
    eq,
    maximum,
    normal,
    substitute,
)
from fqi_verify.language.meanings.definitions import larger, smaller
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    Relation,
    is_comparison,
    law,
    negation,
    together,
    transported,
)
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule, eigenvariable
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import bulky, elements, subterms
from fqi_verify.prover.tactics import exhibit, use

MAX_CONDITIONS = 2

_BOUNDS = {"sup_norm": "sup_norm_le", "largest": "largest_le"}


def by_parts(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A bound on a maximum, a norm or an absolute value is one on each of its parts."""
    if not (isinstance(goal, App) and name_of(goal.head) in ("le", "lt")):
        return None
    low, high = goal.args
    if isinstance(low, App) and name_of(low.head) in _BOUNDS and name_of(goal.head) == "le":
        return by_rule(
            law(_BOUNDS[name_of(low.head)], *low.args, high, sorts=(low.args[0].sort.axes,)), context, prove
        )
    if isinstance(low, App) and low.head is Primitive("abs"):
        parts = goal.head(low.args[0], high) & goal.head(-low.args[0], high)
    elif (both := larger.match(low)) is not None:
        parts = goal.head(both[0], high) & goal.head(both[1], high)
    elif (both := smaller.match(high)) is not None:
        parts = goal.head(low, both[0]) & goal.head(low, both[1])
    else:
        return None
    plan = prove(parts, context)
    return plan and partial(together, goal, plan)


def _conditions(goal: Term, context: Context) -> Iterator[Term]:
    """Those of the goal's indicators, and those on which a hypothesis speaks of the goal's elements."""
    yield from (x.args[0] for x in atoms_of(goal) if isinstance(x, App) and x.head is ITE)
    for fact in reversed(context.clauses):
        if (
            fact.role == "hypothesis"
            and len(fact.premises) == 1
            and not fact.formula.free.isdisjoint(goal.free)
        ):
            options = (
                [e for e in elements(goal) if e.sort == x.sort]
                for x in fact.variables
                if x in fact.premises[0].free
            )
            for chosen in islice(product(*options), 1) if is_comparison(fact.premises[0]) else ():
                names = (x for x in fact.variables if x in fact.premises[0].free)
                yield substitute(fact.premises[0], dict(zip(names, chosen, strict=True)))


def by_cases(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    unsettled = (
        c
        for c in dict.fromkeys(_conditions(goal, context))
        if not any(prove(side, context, briefly=True) for side in (c, negation(c)))
    )
    for condition in islice(unsettled, MAX_CONDITIONS):
        plans, indicator = [], ITE(condition, 1, 0)
        for case, value in ((condition, 1), (negation(condition), 0)):
            simpler = replaced(normal(goal), indicator, Num(value)) if indicator in atoms_of(goal) else goal
            if (plan := prove(case >> simpler, context)) is None:
                break
            plans.append(plan)
        else:
            return partial(together, goal, *plans)
    return None


def by_absurdity(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """The case at hand supposes that a number is 0, and it evidently is not."""
    for fact in context.supposed[-1:]:
        if not (fact.variables or fact.premises) and name_of(head_of(fact.formula)) == "eq":
            plan = is_comparison(fact.formula) and prove(negation(fact.formula), context, briefly=True)
            return partial(together, goal, plan, fact.derive) if plan else None
    return None


def by_settling(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Put in the value of a conditional, however deep, whose condition is evident."""
    for t in (t for t, depth in subterms(goal).items() if not depth and t.head is ITE and not movable(t)):
        condition, *values = t.args
        for case, value in zip((condition, negation(condition)), values, strict=True):
            if (known := prove(case, context, briefly=True)) is not None:
                x = Var("~place")
                around = abstract([x], replaced(goal, t, x))
                plan = prove(around(value), context)
                return plan and partial(transported, around, value, t, known, plan)
    return None


def _peaked(p: Term, context: Context) -> Iterator[Term]:
    """The functions whose extremes a property speaks of, those that it compares, and those of the facts."""
    x = Var("~point", p.sort.parts[0])

    def maximised(formula: Term) -> Iterator[Term]:
        maxima = (t for t in subterms(formula) if t.head is Primitive("max", x.sort))
        return (t.args[0] for t in maxima if not movable(t) and x not in t.free)

    yield from maximised(p(x))
    own = (t for t, depth in subterms(p(x)).items() if not depth and not movable(t) and x in t.args)
    yield from (abstract([x], t) for t in own if t.sort == REAL)
    for fact in (fact for fact in reversed(context.stated) if fact.role == "hypothesis"):
        yield from maximised(fact.formula)


def at_extreme(p: Term, goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """Show that p fails where some function at hand is largest."""
    over = p.sort.parts[0]
    x = eigenvariable(over, goal, context)
    for f in islice(dict.fromkeys(_peaked(p, context)), MAX_CONDITIONS):
        spread = law("_sum_le_size_times_max", f, sorts=((over,),))
        there = eq(f(x), maximum([over], f)) & spread.formula
        if (plan := prove(bind("forall", [x], there >> negation(p(x))), context)) is not None:
            return partial(_exhibited, p, f, spread, plan)
    return None


def _exhibited(p: Term, f: Term, spread: Fact, plan: Plan) -> Theorem:
    attained = use(axiom("maximum", p.sort.parts[0]), f, argmax(f))
    return exhibit(lambda y: negation(p(y)), argmax(f), use(plan(), argmax(f), [attained, spread.theorem]))


def deny(hypothesis: Term, context: Context, prove: Reducer) -> Plan | None:
    """Prove the opposite of a comparison. Results speak of a bulky word through its upper bounds."""
    match hypothesis:
        case App(Primitive("le" | "lt") as head, (low, high)) if bulky(low) and not bulky(high):
            c = eigenvariable(REAL, hypothesis, context)
            opposite = high < c if head.name == "le" else high <= c
            if (plan := prove(bind("forall", [c], (low <= c) >> opposite), context)) is not None:
                return lambda: use(plan(), low, [])
    return prove(negation(hypothesis), context)
