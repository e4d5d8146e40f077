"""Numbers that are whole by their form: sums, products and extremes of integers, counts and integer parts."""

from collections.abc import Iterator
from functools import cache

from fqi_verify.inspection import name_of
from fqi_verify.kernel import NAT, REAL, App, Num, Primitive, Term, Theorem, normal
from fqi_verify.language.meanings import optima
from fqi_verify.language.meanings.optima import is_whole
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation, law
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.terms.words import opened, subterms
from fqi_verify.prover.library import may_cite
from fqi_verify.prover.tactics import arith, use
from fqi_verify.prover.theory.optima import floor_is_whole, whole_is_natural, whole_numbers


def wholeness(t: Term, context: Context, host: Host) -> Plan | None:
    """That a term, as it is written, is an integer."""
    goal = is_whole(t)

    def parts(*terms: Term) -> list[Plan] | None:
        plans = [wholeness(part, context, host) for part in terms]
        return None if None in plans else [plan for plan in plans if plan]

    if isinstance(t, Num):
        return (lambda: arith(goal)) if t.value.denominator == 1 else None
    if (fact := context.states(NAT(t)) or context.states(goal)) is not None:
        return lambda: arith(goal, fact.theorem)
    match t:
        case App(_, (x,)) if optima.floor.match(t):
            return lambda: arith(goal, use(floor_is_whole(), x))
        case App(Primitive("add" | "mul"), (x, y)) if both := parts(x, y):
            return cache(lambda: arith(goal, use(whole_numbers(), x, y, *(plan() for plan in both))))
        case App(Primitive("ite"), (_, x, y)) if cases := parts(x, y):
            return lambda: arith(goal, *(plan() for plan in cases))
        case App(Primitive("sum", over), (f,)) if may_cite("sum_natural"):
            rule = law("sum_natural", f, sorts=(over,))
            each = host.establish(rule.premises[0], context, 1)
            return each and (lambda: arith(goal, rule.at({}, [each()])))
    if (body := opened(t)) is not None and name_of(getattr(t, "head", t)) in ("larger", "smaller"):
        return wholeness(body, context, host)
    return None


def as_natural(n: Term, context: Context, host: Host, level: int) -> Plan | None:
    """An integer that is not negative."""
    if (whole := wholeness(n, context, host)) is None:
        return None
    sign = host.establish(n >= 0, context, level) or host.establish(n > -1, context, level)
    return sign and (lambda: arith(NAT(n), use(whole_is_natural(), n, whole(), sign())))


def is_rounded(goal: Term, context: Context) -> bool:
    """Whether a goal has an integer that need not be natural, or asks that a count be at least 1."""
    if any(normal(goal) is normal(n >= 1) for n in goal.free if n in context.naturals):
        return True
    return any(map(optima.floor.match, subterms(goal))) or any(
        context.states(is_whole(x)) for x in goal.free if x.sort == REAL
    )


def by_integrality(goal: Term, said: Relation, context: Context, host: Host, prove: Reducer) -> Plan | None:
    """An integer is not negative if it is above -1."""
    gaps = {">=": [said.gap], ">": [said.gap - 1], "==": [said.gap, -said.gap]}.get(said.kind, [])
    written = next(_as_written(goal, said.gap), None)
    whole = None if written is None else wholeness(written, context, host)
    if whole is None or not gaps:
        return None
    plans = []
    for gap in gaps:
        if (plan := prove(gap > -1, context)) is None:
            return None
        plans.append(plan)

    def conclude() -> Theorem:
        less_one = use(whole_numbers(), said.gap, -1, whole(), [])
        pairs = zip(gaps, plans, strict=True)
        return arith(
            goal, *(use(whole_is_natural(), gap, [whole(), less_one], plan()) for gap, plan in pairs)
        )

    return conclude


def _as_written(goal: Term, gap: Term) -> Iterator[Term]:
    while isinstance(goal, App) and name_of(goal.head) == "not":
        goal = goal.args[0]
    assert isinstance(goal, App)
    a, b = goal.args
    return (t for t in (b - a, a - b) if normal(t) is gap)
