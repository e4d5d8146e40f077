"""Strategies that split a goal: by a condition, or into the parts of a maximum."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from fqi_verify.kernel import ITE, App, Num, Primitive, Term, normal, substitute
from fqi_verify.language.definitions import larger, smaller
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.facts import Plan, Relation, is_comparison, law, negation, together
from fqi_verify.prover.auto.nonlinear import atoms_of
from fqi_verify.prover.auto.strategies import Reducer, by_rule
from fqi_verify.prover.auto.words import elements, name_of, replaced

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
